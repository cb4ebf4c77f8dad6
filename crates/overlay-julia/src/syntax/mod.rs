//! Julia source as the expressions that Julia's own macros see.

mod comments;
mod cst;
mod lower;
mod outline;
mod print;
mod signature;

use std::sync::Arc;

use smol_str::SmolStr;

pub use comments::{Directive, Entry};
pub use signature::{Parameter, Signature};

use overlay_model::{FileId, Place};

/// Larger files are not parsed.
pub const MAX_FILE_BYTES: usize = 16 << 20;
/// Brackets, blocks and operators that may be open at once.
pub const MAX_NESTING: usize = 1000;

#[derive(Clone, Debug)]
pub enum Expr {
    Nothing,
    Bool(bool),
    Int(i64),
    Text(SmolStr),
    /// Any other literal, as written.
    Literal(SmolStr),
    Symbol(SmolStr),
    /// A value that was interpolated, by its number in the evaluator.
    Value(u32),
    Node(Arc<Node>),
}

#[derive(Debug)]
pub struct Node {
    /// As in Julia's `Expr`. A statement that does not parse has the head `error`.
    pub head: SmolStr,
    pub args: Vec<Expr>,
    /// All of its text, but only the function's name for a call.
    pub place: Place,
    /// The nodes in it, counting shared ones each time.
    pub size: u32,
    pub depth: u32,
    pub has_dollar: bool,
    pub has_macro: bool,
}

impl Expr {
    pub fn node(head: impl Into<SmolStr>, args: Vec<Expr>, place: Place) -> Expr {
        let head = head.into();
        let (mut size, mut depth) = (1 + args.len() as u32, 0);
        let (mut has_dollar, mut has_macro) = (head == "$", head == "macrocall");
        for child in args.iter().filter_map(Expr::as_node) {
            size = size.saturating_add(child.size);
            depth = depth.max(child.depth + 1);
            has_dollar |= child.has_dollar;
            has_macro |= child.has_macro;
        }
        Expr::Node(Arc::new(Node {
            head,
            args,
            place,
            size,
            depth,
            has_dollar,
            has_macro,
        }))
    }

    pub fn symbol(name: &str) -> Expr {
        Expr::Symbol(name.into())
    }

    pub fn as_node(&self) -> Option<&Node> {
        match self {
            Expr::Node(node) => Some(node),
            _ => None,
        }
    }

    pub fn as_symbol(&self) -> Option<&SmolStr> {
        match self {
            Expr::Symbol(name) => Some(name),
            _ => None,
        }
    }

    /// The head and arguments, for matching. A leaf has an empty head.
    pub fn parts(&self) -> (&str, &[Expr]) {
        self.as_node()
            .map_or(("", &[]), |node| (&node.head, &node.args))
    }

    pub fn place(&self) -> Option<Place> {
        self.as_node().map(|node| node.place)
    }

    /// The `c` of `c` or of `a.b.c`.
    pub fn last_name(&self) -> Option<&SmolStr> {
        match self.parts() {
            (".", [_, field]) => field.last_name(),
            ("quote", [name]) => name.as_symbol(),
            _ => self.as_symbol(),
        }
    }

    /// Whether `test` holds for this expression or one inside it.
    pub fn contains(&self, test: &mut impl FnMut(&Expr) -> bool) -> bool {
        test(self) || self.parts().1.iter().any(|child| child.contains(test))
    }

    pub fn mentions(&self, test: impl Fn(&str) -> bool) -> bool {
        self.contains(&mut |it| it.as_symbol().is_some_and(|name| test(name)))
    }

    /// Visits expressions from the outside in, and enters those for which `enter` says so.
    pub fn walk<'a>(&'a self, enter: &mut impl FnMut(&'a Expr) -> bool) {
        if enter(self) {
            self.parts().1.iter().for_each(|child| child.walk(enter));
        }
    }

    /// The signature and body of a method's definition.
    pub fn as_method(&self) -> Option<(&Expr, &Expr)> {
        match self.parts() {
            ("function" | "=", [signature, body]) if signature.is_signature() => {
                Some((signature, body))
            }
            _ => None,
        }
    }

    /// The path that an `include` is given, as far as it is plain text.
    pub fn included_path(&self) -> Option<String> {
        let ("call", [function, .., path]) = self.parts() else {
            return None;
        };
        function.last_name().filter(|it| *it == "include")?;
        let mut parts = Vec::new();
        path.walk(&mut |part| {
            if let Expr::Text(text) = part {
                parts.push(text.as_str());
            }
            part.parts().0 == "call"
        });
        Some(parts.join("/"))
    }

    fn is_signature(&self) -> bool {
        match self.parts() {
            ("where", [inner, ..]) | ("::", [inner, _]) => inner.is_signature(),
            (head, _) => head == "call",
        }
    }
}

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
