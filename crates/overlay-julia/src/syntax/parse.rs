//! Parses one file.
//!
//! 1. [`outline`](super::outline) scans the text, and masks what the parser is not to see.
//! 2. `fatou-parser` makes a concrete tree of it, recovering from errors.
//! 3. [`lower`] turns that into expressions, with an `error` node for each broken statement.

use std::ops::Range;
use std::sync::Arc;

use super::cst::Origin;
use super::lower::{self, Deferrals};
use super::outline::Outline;
use super::{Directive, Expr, comments};
use overlay_model::{FileId, Place};

/// Larger files are not parsed.
const MAX_FILE_BYTES: usize = 16 << 20;
/// Brackets, blocks and operators that may be open at once.
const MAX_NESTING: usize = 1000;
/// Enough for the deepest input that is accepted. Only the part that is used is ever touched.
const STACK_BYTES: usize = 128 << 20;

pub struct Parsed {
    pub statements: Vec<Expr>,
    /// One for each piece of text that is missing from the statements, in order.
    pub faults: Vec<Fault>,
    pub directives: Vec<Directive>,
    /// The paths that `include` is given in plain text.
    pub includes: Vec<String>,
}

pub struct Fault {
    pub stopped: Place,
    pub why: String,
    /// The text that may be missing or misread. `None` if the file's text cannot even be searched.
    pub unread: Option<Place>,
}

impl Parsed {
    pub(super) fn new(statements: Vec<Expr>, faults: Vec<Fault>, text: &str) -> Parsed {
        let has_includes = memchr::memmem::find(text.as_bytes(), b"include").is_some();
        Parsed {
            directives: Vec::new(),
            includes: plain_includes(if has_includes { &statements } else { &[] }),
            statements,
            faults,
        }
    }

    pub fn failed(stopped: Place, why: String) -> Parsed {
        let fault = Fault {
            stopped,
            why,
            unread: None,
        };
        Parsed::new(Vec::new(), vec![fault], "")
    }
}

/// Parses all of `saved` now.
pub fn parse(file: FileId, saved: &str) -> Parsed {
    parse_piece(Origin::of_file(file, saved), None)
}

/// Leaves the plain function bodies to be parsed when they are looked into.
pub fn parse_lazily(file: FileId, saved: &Arc<String>) -> Parsed {
    let parsed = parse_piece(Origin::of_file(file, saved), Some(saved));
    // Around broken code, the outline may have put a function's end in the wrong place.
    match parsed.faults.is_empty() {
        true => parsed,
        false => parse(file, saved),
    }
}

/// The statements of the `function` block at `place`, or one `error` node where parsing stopped.
pub(super) fn body(file_text: &str, place: Place) -> Vec<Expr> {
    let origin = Origin {
        file: place.file,
        text: &file_text[place.range()],
        offset: place.start as usize,
    };
    let parsed = parse_piece(origin, None);
    if let [function] = &parsed.statements[..]
        && let ("function", [_, block]) = function.parts()
    {
        return block.parts().1.to_vec();
    }
    let stopped = parsed.faults.first().map_or(place, |it| it.stopped);
    vec![Expr::node("error", Vec::new(), stopped)]
}

/// Bodies are deferred if there is a `shared_text` for them to keep.
fn parse_piece(origin: Origin, shared_text: Option<&Arc<String>>) -> Parsed {
    let refuse = |at, why| Parsed::failed(origin.place(at, at), why);
    if origin.text.len() > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return refuse(0, format!("it is larger than the limit of {limit} MiB"));
    }
    let mut outline = match Outline::of(origin.text, MAX_NESTING) {
        Ok(outline) => outline,
        Err(at) => {
            return refuse(
                at,
                format!("it nests deeper than the limit of {MAX_NESTING}"),
            );
        }
    };
    if shared_text.is_none() {
        outline.plain_functions.clear();
    }
    stacker::maybe_grow(STACK_BYTES, STACK_BYTES, || {
        let output = fatou_parser::parser::parse(&outline.masked(origin.text));
        // UTF-16 has a zero byte between the letters of each word, so a search would find none.
        if !output.diagnostics.is_empty() && origin.text.contains('\0') {
            return refuse(0, "it has zero bytes: save it as UTF-8, not UTF-16".into());
        }
        // It says so of a struct's field with a docstring too, and its tree is right either way.
        let diagnostics = (output.diagnostics.into_iter())
            .filter(|it| it.message != "expected assignment after `const`");
        let mut stops: Vec<Stop> = diagnostics
            .map(|it| (it.start..it.end, it.message))
            .collect();
        let deferrals = shared_text.map(|text| Deferrals::new(text, &outline.plain_functions));
        let lower = |stops: &mut [Stop]| {
            stops.sort_by_key(|it| it.0.start);
            let starts: Vec<usize> = stops.iter().map(|it| it.0.start).collect();
            lower::file(output.cst.green(), origin, &starts, deferrals.as_ref())
        };
        let (mut statements, invalid) = lower(&mut stops);
        if !invalid.is_empty() {
            let why = "invalid character or number";
            stops.extend(invalid.into_iter().map(|it| (it, why.to_owned())));
            statements = lower(&mut stops).0;
        }
        if deferrals.is_some_and(|it| !it.were_all_met()) {
            return refuse(0, "the parser ends a function elsewhere".into());
        }
        let faults = faults(&statements, &stops, origin);
        Parsed {
            directives: comments::directives(&output.cst, origin),
            ..Parsed::new(statements, faults, origin.text)
        }
    })
}

/// Where the parser stopped, and why.
type Stop = (Range<usize>, String);

/// The first stop in each broken statement. One outside them all, such as a module's missing
/// `end`, may have its cause anywhere in the file.
fn faults(statements: &[Expr], stops: &[Stop], origin: Origin) -> Vec<Fault> {
    let mut broken = Vec::new();
    for statement in statements.iter().filter(|_| !stops.is_empty()) {
        statement.walk(&mut |expr| {
            broken.extend(expr.place().filter(|_| expr.parts().0 == "error"));
            matches!(expr.parts().0, "module" | "block")
        });
    }
    let fault = |(range, why): &Stop| {
        let point = origin.place(range.start, range.start);
        let earlier = &broken[..broken.partition_point(|it| it.start <= point.start)];
        let around = earlier.last().copied().filter(|it| it.contains(point));
        Fault {
            stopped: origin.place(range.start, range.end),
            why: why.clone(),
            unread: around.or(Some(origin.place(0, origin.text.len()))),
        }
    };
    let mut seen = rustc_hash::FxHashSet::default();
    let faults = stops.iter().map(fault);
    faults.filter(|it| seen.insert(it.unread)).collect()
}

fn plain_includes(statements: &[Expr]) -> Vec<String> {
    let mut paths = Vec::new();
    for statement in statements {
        statement.walk(&mut |expr| {
            !expr.is_deferred() && {
                paths.extend(expr.included_path());
                true
            }
        });
    }
    paths
}
