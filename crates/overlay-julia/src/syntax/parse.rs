//! Parses one file.

use super::{Directive, Expr, comments, cst, lower, outline};
use overlay_model::{FileId, Place};

/// Larger files are not parsed.
const MAX_FILE_BYTES: usize = 16 << 20;
/// Brackets, blocks and operators that may be open at once.
const MAX_NESTING: usize = 1000;

pub struct Parsed {
    pub statements: Vec<Expr>,
    /// Where parsing first failed, and why.
    pub error: Option<(Place, String)>,
    /// The text that may be missing from the statements, or misread.
    pub unread: Vec<Place>,
    pub directives: Vec<Directive>,
    /// The paths that `include` is given in plain text.
    pub includes: Vec<String>,
}

impl Parsed {
    pub fn failed(place: Place, why: String) -> Parsed {
        Parsed {
            statements: Vec::new(),
            error: Some((place, why)),
            unread: Vec::new(),
            directives: Vec::new(),
            includes: Vec::new(),
        }
    }
}

/// Needs a stack of some tens of megabytes for the deepest input that it accepts.
pub fn parse(file: FileId, saved: &str) -> Parsed {
    let text = saved.strip_prefix('\u{feff}').unwrap_or(saved);
    let origin = cst::Origin {
        file,
        text,
        offset: saved.len() - text.len(),
    };
    if text.len() > MAX_FILE_BYTES {
        let why = format!(
            "it is larger than the limit of {} MiB",
            MAX_FILE_BYTES >> 20
        );
        return Parsed::failed(origin.place(0, 0), why);
    }
    let text = &*match outline::scan(text, MAX_NESTING) {
        Ok(bodies) => outline::without_foreign_calls(text, &bodies),
        Err(at) => {
            let why = format!("it nests deeper than the limit of {MAX_NESTING}");
            return Parsed::failed(origin.place(at, at), why);
        }
    };
    let origin = cst::Origin { text, ..origin };
    let output = fatou_parser::parser::parse(text);
    let mut faults: Vec<usize> = output.diagnostics.iter().map(|it| it.start).collect();
    faults.sort_unstable();
    let first = output.diagnostics.iter().min_by_key(|it| it.start);
    let statements = lower::file(output.cst.green(), origin, &faults);
    Parsed {
        error: first.map(|it| (origin.place(it.start, it.end), it.message.to_string())),
        unread: unread(&statements, &faults, origin),
        directives: comments::directives(&output.cst, origin),
        includes: if text.contains("include(") {
            plain_includes(&statements)
        } else {
            Vec::new()
        },
        statements,
    }
}

/// A fault outside every broken statement, such as a module's missing `end`, may be anywhere.
fn unread(statements: &[Expr], faults: &[usize], origin: cst::Origin) -> Vec<Place> {
    let mut broken = Vec::new();
    for statement in statements.iter().filter(|_| !faults.is_empty()) {
        statement.walk(&mut |expr| {
            broken.extend(expr.place().filter(|_| expr.parts().0 == "error"));
            matches!(expr.parts().0, "module" | "block")
        });
    }
    let is_inside = |&at: &usize| {
        let fault = origin.place(at, at);
        let earlier = broken.partition_point(|it| it.start <= fault.start);
        broken[..earlier]
            .last()
            .is_some_and(|it| it.contains(fault))
    };
    if faults.iter().all(is_inside) {
        broken
    } else {
        vec![origin.place(0, origin.text.len())]
    }
}

fn plain_includes(statements: &[Expr]) -> Vec<String> {
    let mut paths = Vec::new();
    for statement in statements {
        statement.walk(&mut |expr| {
            paths.extend(expr.included_path());
            true
        });
    }
    paths
}
