//! Expressions, shaped as Julia's `Expr`.

use std::sync::Arc;

use smol_str::SmolStr;

use super::deferred::Args;
use overlay_model::Place;

/// Trees are most of a run's memory. With `SmolStr` in one variant only, this is no larger than that.
#[derive(Clone, Debug)]
pub enum Expr {
    Nothing,
    Bool(bool),
    Int(i64),
    Text(Arc<str>),
    /// Any other literal, as written.
    Literal(Arc<str>),
    Symbol(SmolStr),
    /// A value that was interpolated, by its number in the evaluator.
    Value(u32),
    Node(Arc<Node>),
}

#[derive(Debug)]
pub struct Node {
    /// As in Julia's `Expr`. A statement that does not parse has the head `error`.
    pub head: SmolStr,
    pub args: Args,
    /// All of its text, but only the function's name for a call.
    pub place: Place,
    /// The nodes in it, counting shared ones each time. An estimate for a deferred body.
    pub size: u32,
    pub depth: u32,
    pub has_dollar: bool,
    /// False only if it has no macro call.
    pub has_macro: bool,
    pub has_value: bool,
}

impl Expr {
    pub fn node(head: impl Into<SmolStr>, args: Vec<Expr>, place: Place) -> Expr {
        let head = head.into();
        let (mut size, mut depth) = (1 + args.len() as u32, 0);
        let (mut has_dollar, mut has_macro) = (head == "$", head == "macrocall");
        let mut has_value = args.iter().any(|it| matches!(it, Expr::Value(_)));
        for child in args.iter().filter_map(Expr::as_node) {
            size = size.saturating_add(child.size);
            depth = depth.max(child.depth + 1);
            has_dollar |= child.has_dollar;
            has_macro |= child.has_macro;
            has_value |= child.has_value;
        }
        Expr::Node(Arc::new(Node {
            head,
            args: Args::parsed(args),
            place,
            size,
            depth,
            has_dollar,
            has_macro,
            has_value,
        }))
    }

    /// The body at `place` of the plain function at `function`.
    pub(super) fn deferred(file_text: &Arc<String>, function: Place, place: Place) -> Expr {
        const BYTES_PER_NODE: u32 = 4;
        let text = file_text[place.range()].as_bytes();
        Expr::Node(Arc::new(Node {
            head: SmolStr::new_static("block"),
            args: Args::deferred(file_text, function),
            place,
            size: 1 + text.len() as u32 / BYTES_PER_NODE,
            depth: 0,
            has_dollar: false,
            has_macro: memchr::memchr3(b'@', b'"', b'`', text).is_some(),
            has_value: false,
        }))
    }

    /// Whether it is a function's body that is parsed only when its arguments are asked for. Such a
    /// body has no definition, interpolation, quotation, `eval`, `include`, import or directive, so
    /// a search for those is much faster if it stops here.
    pub fn is_deferred(&self) -> bool {
        (self.as_node()).is_some_and(|node| node.args.as_deferred().is_some())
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

    /// Whether `test` holds for a value that was interpolated into it.
    pub fn has_value(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        match self {
            Expr::Value(_) => test(self),
            Expr::Node(node) => node.has_value && node.args.iter().any(|it| it.has_value(test)),
            _ => false,
        }
    }

    /// Whether `test` holds for a name in it. Operators in a deferred body are not seen.
    pub fn mentions(&self, test: impl Fn(&str) -> bool) -> bool {
        fn search(expr: &Expr, test: &impl Fn(&str) -> bool) -> bool {
            match expr {
                Expr::Symbol(name) => test(name),
                Expr::Node(node) => {
                    let deferred = node.args.as_deferred();
                    deferred.is_none_or(|body| body.may_mention(node.place, test))
                        && node.args.iter().any(|it| search(it, test))
                }
                _ => false,
            }
        }
        search(self, &test)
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
                parts.push(&**text);
            }
            part.parts().0 == "call"
        });
        Some(parts.join("/"))
    }

    pub(super) fn is_signature(&self) -> bool {
        match self.parts() {
            ("where", [inner, ..]) | ("::", [inner, _]) => inner.is_signature(),
            (head, _) => head == "call",
        }
    }
}
