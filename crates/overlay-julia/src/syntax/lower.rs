//! Turns the parser's tree into expressions.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;

use fatou_parser::parser::string_value;
use fatou_parser::syntax::SyntaxKind::*;
use rowan::GreenNodeData;

use super::cst::{Item, Origin};
use super::outline::PlainFunction;
use super::{Expr, names, parse};

/// `faults` holds the sorted offsets at which parsing failed.
///
/// Beside the statements it returns the invalid tokens in them, which the parser passes off as
/// literals.
pub fn file(
    root: &GreenNodeData,
    origin: Origin,
    faults: &[usize],
    deferrals: Option<&Deferrals>,
) -> (Vec<Expr>, Vec<Range<usize>>) {
    let lowering = Lowering {
        origin,
        faults,
        deferrals,
        invalid: RefCell::default(),
    };
    let statements = lowering.statements(Item::root(root));
    (statements, lowering.invalid.take())
}

/// The functions whose bodies were blank when the text was parsed.
pub struct Deferrals<'a> {
    file_text: &'a Arc<String>,
    functions: &'a [PlainFunction],
    met: Cell<usize>,
}

impl<'a> Deferrals<'a> {
    pub fn new(file_text: &'a Arc<String>, functions: &'a [PlainFunction]) -> Self {
        Deferrals {
            file_text,
            functions,
            met: Cell::new(0),
        }
    }

    /// Whether the parser found each function to start and end where the outline did.
    pub fn were_all_met(&self) -> bool {
        self.met.get() == self.functions.len()
    }
}

struct Lowering<'a> {
    origin: Origin<'a>,
    faults: &'a [usize],
    deferrals: Option<&'a Deferrals<'a>>,
    invalid: RefCell<Vec<Range<usize>>>,
}

impl Lowering<'_> {
    fn text(&self, item: Item) -> &str {
        &self.origin.text[item.start..item.end]
    }

    fn symbol(&self, item: Item) -> Expr {
        Expr::Symbol(names::normalize(self.text(item)))
    }

    fn node(&self, head: &str, args: Vec<Expr>, item: Item) -> Expr {
        Expr::node(head, args, self.origin.place(item.start, item.end))
    }

    fn all<'i>(&self, items: impl Iterator<Item = Item<'i>>) -> Vec<Expr> {
        items.map(|item| self.expr(item)).collect()
    }

    fn only<'i>(&self, mut items: impl Iterator<Item = Item<'i>>) -> Expr {
        items.next().map_or(Expr::Nothing, |item| self.expr(item))
    }

    /// The parser's guess at a broken statement is not worth judging.
    fn statements(&self, block: Item) -> Vec<Expr> {
        let statement = |item: Item| {
            let next = self.faults.partition_point(|&at| at < item.start);
            let is_broken = self.faults.get(next).is_some_and(|&at| at <= item.end);
            let is_module = |it: Item| it.kind == MODULE_DEF;
            if is_broken && !is_module(item) && !(item.kind == DOC && item.nodes().any(is_module)) {
                self.node("error", Vec::new(), item)
            } else {
                self.expr(item)
            }
        };
        block.nodes().map(statement).collect()
    }

    fn expr(&self, item: Item) -> Expr {
        let nodes = |head| self.node(head, self.all(item.nodes()), item);
        let after_keyword = |head| self.node(head, self.all(item.operands().skip(1)), item);
        match item.kind {
            LITERAL | INTEGER | TRUE_KW | FALSE_KW => self.literal(item),
            NAME | OPERATOR_ATOM | END_MARKER | BEGIN_MARKER => self.symbol(item),
            _ if !item.is_node() => self.symbol(item),
            NONSTANDARD_IDENTIFIER => {
                let content = item.children().find(|it| it.kind == STRING_CONTENT);
                content.map_or(Expr::symbol(""), |it| self.symbol(it))
            }
            STRING_LITERAL => self.string(item),
            CMD_LITERAL => self.command(item),
            ARG | PAREN_EXPR | SIGNATURE | CONDITION | ELSE_CLAUSE | BEGIN_EXPR => {
                let inner = item.nodes().next().or_else(|| item.operands().next());
                self.only(inner.into_iter())
            }
            DOC => self.documented(item),
            BLOCK | TOPLEVEL_SEMICOLON | LET_BINDINGS => nodes("block"),
            PAREN_BLOCK => {
                let parts = item.nodes().flat_map(|it| match it.kind {
                    PARAMETERS => it.nodes().collect(),
                    _ => vec![it],
                });
                self.node("block", parts.map(|it| self.assignment(it)).collect(), item)
            }
            BINARY_EXPR | ASSIGNMENT_EXPR | RANGE_EXPR => self.infix(item),
            UNARY_EXPR => {
                let parts = self.all(item.children());
                match parts
                    .first()
                    .and_then(Expr::as_symbol)
                    .map(|it| it.as_str())
                {
                    Some(head @ ("<:" | ">:")) => self.node(head, parts[1..].to_vec(), item),
                    _ => self.node("call", parts, item),
                }
            }
            JUXTAPOSE_EXPR => {
                let factors = self.all(item.nodes());
                self.node("call", [vec![Expr::symbol("*")], factors].concat(), item)
            }
            COMPARISON_EXPR => self.node("comparison", self.all(item.children()), item),
            TUPLE_EXPR | BARE_TUPLE_EXPR | DO_PARAMS => self.node(
                "tuple",
                item.operands().map(|it| self.assignment(it)).collect(),
                item,
            ),
            CALL_EXPR => self.applied("call", item),
            CURLY_EXPR => self.applied("curly", item),
            INDEX_EXPR => self.indexed(item),
            DOT_CALL_EXPR => self.applied("broadcast", item),
            WHERE_EXPR => {
                let mut args = self.all(item.nodes());
                if let Some(("braces", variables)) = args.get(1).map(Expr::parts) {
                    args = [&args[..1], variables].concat();
                }
                // The parser binds a leading `::` tighter than `where`, and Julia does not.
                if let Some(("::", [ty])) = args.first().map(Expr::parts) {
                    args[0] = ty.clone();
                    return self.node("::", vec![self.node("where", args, item)], item);
                }
                self.node("where", args, item)
            }
            QUOTE_SYM => after_keyword("quote"),
            INTERPOLATION => after_keyword("$"),
            EXPORT_STMT => after_keyword("export"),
            PUBLIC_STMT => after_keyword("public"),
            USING_STMT => self.import("using", item),
            IMPORT_STMT => self.import("import", item),
            IMPORT_PATH => self.import_path(item),
            IMPORT_ALIAS => {
                let ends = item
                    .children()
                    .next()
                    .into_iter()
                    .chain(item.children().last());
                self.node("as", self.all(ends), item)
            }
            MACRO_CALL => self.macro_call(item),
            MACRO_NAME => self.macro_name(item),
            IF_EXPR => self.conditional(item),
            FOR_EXPR => {
                let mut parts = item.nodes();
                let ranges = parts.next().map_or(Vec::new(), |it| self.ranges(it));
                self.node(
                    "for",
                    vec![self.node("block", ranges, item), self.only(parts)],
                    item,
                )
            }
            GENERATOR => self.generator(item),
            COMPREHENSION => self.node("comprehension", vec![self.generator(item)], item),
            TYPED_COMPREHENSION => self.node("comprehension", self.all(item.nodes().skip(1)), item),
            MODULE_DEF => {
                let name = self.only(item.nodes());
                let body = item.nodes().find(|it| it.kind == BLOCK);
                let body = self.node(
                    "block",
                    body.map_or(Vec::new(), |it| self.statements(it)),
                    item,
                );
                let uses_base = item.children().all(|it| it.kind != BAREMODULE_KW);
                self.node("module", vec![Expr::Bool(uses_base), name, body], item)
            }
            FUNCTION_DEF => self.function(item),
            STRUCT_DEF => {
                let is_mutable = item.children().any(|it| it.kind == MUTABLE_KW);
                let args = [vec![Expr::Bool(is_mutable)], self.all(item.nodes())].concat();
                self.node("struct", args, item)
            }
            DO_EXPR => {
                let mut args = self.all(item.nodes());
                if args.len() == 2 {
                    args.insert(1, self.node("tuple", Vec::new(), item));
                }
                let function = args.split_off(args.len().min(1));
                args.push(self.node("->", function, item));
                self.node("do", args, item)
            }
            LET_EXPR if item.nodes().count() == 1 => {
                let none = self.node("block", Vec::new(), item);
                self.node("let", vec![none, self.only(item.nodes())], item)
            }
            LET_EXPR => nodes("let"),
            KEYWORD_ARG => nodes("kw"),
            PARAMETERS => nodes("parameters"),
            TYPE_ANNOTATION => nodes("::"),
            SPLAT_EXPR => nodes("..."),
            ARROW_EXPR => nodes("->"),
            TERNARY_EXPR => nodes("if"),
            VECT_EXPR => nodes("vect"),
            MATRIX_EXPR => nodes("vcat"),
            MATRIX_ROW => nodes("row"),
            BRACES => nodes("braces"),
            QUOTE_EXPR => nodes("quote"),
            MACRO_DEF => self.node("macro", self.definition(item), item),
            ABSTRACT_DEF => nodes("abstract"),
            PRIMITIVE_DEF => nodes("primitive"),
            WHILE_EXPR => nodes("while"),
            TRY_EXPR => nodes("try"),
            CATCH_CLAUSE => nodes("catch"),
            FINALLY_CLAUSE => nodes("finally"),
            RETURN_EXPR => nodes("return"),
            BREAK_EXPR => nodes("break"),
            CONTINUE_EXPR => nodes("continue"),
            CONST_STMT => nodes("const"),
            GLOBAL_STMT => nodes("global"),
            LOCAL_STMT => nodes("local"),
            _ => nodes("other"),
        }
    }

    fn function(&self, item: Item) -> Expr {
        let mut args = self.definition(item);
        match &mut args[..] {
            [name, ..] if matches!(name.parts().0, "" | "." | "$") => args.truncate(1),
            [_, body] => self.restore_body(body, item),
            _ => {}
        }
        self.node("function", args, item)
    }

    /// Fills in the body of `function`, if it was blank for the parser.
    fn restore_body(&self, body: &mut Expr, function: Item) {
        let Some(Deferrals {
            file_text,
            functions,
            met,
        }) = self.deferrals
        else {
            return;
        };
        let key = |it: &PlainFunction| (it.whole.start, it.whole.end);
        let Ok(found) = functions.binary_search_by_key(&(function.start, function.end), key) else {
            return;
        };
        met.set(met.get() + 1);
        let whole = self.origin.place(function.start, function.end);
        let lines = self
            .origin
            .place(functions[found].body.start, functions[found].body.end);
        *body = match body.parts() {
            (_, []) => Expr::deferred(file_text, whole, lines),
            // It starts on the signature's line, where the outline has not looked.
            _ => Expr::node("block", parse::body(file_text, whole), lines),
        };
    }

    /// The parser takes `macro m(x) :(code) end` for a range with no body.
    fn definition(&self, item: Item) -> Vec<Expr> {
        let parts = self.all(item.nodes());
        if let [signature, body] = &parts[..]
            && let ("call", [Expr::Symbol(colon), signature, code]) = signature.parts()
            && colon == ":"
            && signature.parts().0 == "call"
        {
            let statements = [
                &[self.node("quote", vec![code.clone()], item)],
                body.parts().1,
            ]
            .concat();
            return vec![signature.clone(), self.node("block", statements, item)];
        }
        parts
    }

    fn literal(&self, item: Item) -> Expr {
        let invalid = item.children().filter(|it| {
            matches!(
                it.kind,
                ERROR_UNKNOWN_CHAR
                    | ERROR_IDENTIFIER_START
                    | ERROR_INVALID_NUMBER
                    | ERROR_HEX_FLOAT_NO_P
            )
        });
        (self.invalid.borrow_mut()).extend(invalid.map(|it| it.start..it.end));
        match self.text(item) {
            "true" => Expr::Bool(true),
            "false" => Expr::Bool(false),
            text if text.starts_with('\'') => Expr::Literal(text.into()),
            text => (text.replace('_', "").parse())
                .map_or_else(|_| Expr::Literal(text.into()), Expr::Int),
        }
    }

    fn string(&self, item: Item) -> Expr {
        let prefix = item.children().find(|it| it.kind == STRING_PREFIX);
        let parts = item.children().filter_map(|part| match part.kind {
            STRING_CONTENT => Some(Expr::Text(characters(self.text(part), prefix.is_some()))),
            INTERPOLATION => Some(self.only(part.children().skip(1))),
            _ => None,
        });
        let mut parts: Vec<Expr> = parts.collect();
        let text = match parts[..] {
            [] => Expr::Text("".into()),
            [Expr::Text(_)] => parts.remove(0),
            _ => self.node("string", parts, item),
        };
        let Some(prefix) = prefix else { return text };
        let name = Expr::symbol(&format!("@{}_str", names::normalize(self.text(prefix))));
        self.node("macrocall", vec![name, Expr::Nothing, text], item)
    }

    /// Its interpolations are for the macro to parse.
    fn command(&self, item: Item) -> Expr {
        let name = match item.children().find(|it| it.kind == STRING_PREFIX) {
            Some(prefix) => format!("@{}_cmd", names::normalize(self.text(prefix))),
            None => "@cmd".to_owned(),
        };
        let edge = |kind| item.children().find(|it| it.kind == kind);
        let start = edge(CMD_DELIM_OPEN).map_or(item.start, |it| it.end);
        let end = edge(CMD_DELIM_CLOSE).map_or(item.end, |it| it.start);
        let text = Expr::Text(self.origin.text[start..end].into());
        self.node(
            "macrocall",
            vec![Expr::symbol(&name), Expr::Nothing, text],
            item,
        )
    }

    /// A docstring on a bare name, call or macro does not evaluate it.
    fn documented(&self, item: Item) -> Expr {
        let target = self.only(item.nodes().skip(1));
        match target.parts() {
            ("" | "call" | "where", _) | ("macrocall", [_, _]) => Expr::Nothing,
            _ => target,
        }
    }

    /// Outside a call, `a = b` among brackets is an assignment.
    fn assignment(&self, item: Item) -> Expr {
        match item.kind {
            KEYWORD_ARG => self.node("=", self.all(item.nodes()), item),
            _ => self.expr(item),
        }
    }

    fn infix(&self, item: Item) -> Expr {
        let Some(operator) = item.children().nth(1) else {
            return self.node("other", Vec::new(), item);
        };
        let mut operands = self.all(item.children().step_by(2));
        match self.text(operator) {
            "." => {
                if let Some(field) = operands.last_mut().filter(|it| it.parts().0 != "quote") {
                    *field = self.node("quote", vec![field.clone()], item);
                }
                self.node(".", operands, item)
            }
            head @ ("&&" | "||" | "<:" | ">:") => self.node(head, operands, item),
            head if item.kind == ASSIGNMENT_EXPR => {
                self.node(&names::normalize(head), operands, item)
            }
            _ => {
                operands.insert(0, self.symbol(operator));
                self.node("call", operands, operator)
            }
        }
    }

    fn applied(&self, head: &str, item: Item) -> Expr {
        let (Some(callee), Some(list)) = (item.children().next(), item.nodes().last()) else {
            return self.node("other", Vec::new(), item);
        };
        let mut args = vec![self.expr(callee)];
        match list.kind {
            ARG_LIST => args.extend(list.nodes().map(|it| self.expr(it))),
            _ => args.push(self.expr(list)),
        }
        if args.last().is_some_and(|it| it.parts().0 == "parameters") {
            args[1..].rotate_right(1);
        }
        self.node(head, args, if head == "call" { callee } else { item })
    }

    /// The parser takes the quotation `:[a, b]` for an index into `:`.
    fn indexed(&self, item: Item) -> Expr {
        let indexed = self.applied("ref", item);
        match indexed.parts().1 {
            [Expr::Symbol(colon), elements @ ..] if colon == ":" => self.node(
                "quote",
                vec![self.node("vect", elements.to_vec(), item)],
                item,
            ),
            _ => indexed,
        }
    }

    fn macro_call(&self, item: Item) -> Expr {
        let mut args = vec![self.only(item.nodes()), Expr::Nothing];
        for argument in item.children().skip(1) {
            match argument.kind {
                ARG_LIST => args.extend(argument.nodes().map(|it| self.assignment(it))),
                _ => args.push(self.expr(argument)),
            }
        }
        self.node("macrocall", args, item)
    }

    /// `@A.m` and `A.@m` are the same name.
    fn macro_name(&self, item: Item) -> Expr {
        let mut path = self.all(item.children().filter(|it| !matches!(it.kind, AT | DOT)));
        let name = path.pop();
        let name = name
            .as_ref()
            .and_then(Expr::as_symbol)
            .map_or(".", |it| it.as_str());
        path.push(Expr::symbol(&format!("@{name}")));
        let field = |of, name| self.node(".", vec![of, self.node("quote", vec![name], item)], item);
        path.into_iter().reduce(field).unwrap_or(Expr::Nothing)
    }

    fn import(&self, head: &str, item: Item) -> Expr {
        let mut paths = self.all(item.nodes());
        if item.children().any(|it| it.kind == COLON) {
            paths = vec![self.node(":", paths, item)];
        }
        self.node(head, paths, item)
    }

    fn import_path(&self, item: Item) -> Expr {
        let is_dots = |it: &Item| matches!(it.kind, DOT | DOT_DOT | DOT_DOT_DOT);
        let dots: usize = item
            .children()
            .take_while(is_dots)
            .map(|it| it.end - it.start)
            .sum();
        let mut path = vec![Expr::symbol("."); dots];
        for part in item.children().filter(|it| !is_dots(it)) {
            path.push(match part.kind {
                QUOTE_SYM => self.only(part.children().skip(1)),
                // In `import Base.+`, the dot and the operator are one token.
                _ => match self.text(part).strip_prefix('.') {
                    Some(operator) => Expr::Symbol(names::normalize(operator)),
                    None => self.expr(part),
                },
            });
        }
        self.node(".", path, item)
    }

    fn conditional(&self, item: Item) -> Expr {
        let clauses: Vec<Item> = item.nodes().collect();
        let (first, later) = clauses.split_at(clauses.len().min(2));
        let mut otherwise = None;
        for &clause in later.iter().rev() {
            otherwise = Some(match clause.kind {
                ELSEIF_CLAUSE => {
                    let args = self.all(clause.nodes()).into_iter().chain(otherwise);
                    self.node("elseif", args.collect(), clause)
                }
                _ => self.expr(clause),
            });
        }
        let args = self.all(first.iter().copied()).into_iter().chain(otherwise);
        self.node("if", args.collect(), item)
    }

    /// Each `pattern in values` of a loop, as an assignment.
    fn ranges(&self, binding: Item) -> Vec<Expr> {
        let mut ranges = Vec::new();
        let mut parts = binding.nodes();
        while let Some(part) = parts.next() {
            ranges.push(match (part.kind, parts.by_ref()) {
                (ASSIGNMENT_EXPR, _) => self.expr(part),
                (_, rest) => {
                    let values = rest.next().unwrap_or(part);
                    self.node("=", vec![self.expr(part), self.expr(values)], values)
                }
            });
        }
        ranges
    }

    /// The element, then ranges and `filter`s in the order written.
    fn generator(&self, item: Item) -> Expr {
        let mut args = Vec::new();
        for part in item.nodes() {
            match part.kind {
                FOR_BINDING => args.extend(self.ranges(part)),
                COMPREHENSION_IF => args.push(self.node("filter", self.all(part.nodes()), part)),
                _ => args.push(self.expr(part)),
            }
        }
        self.node("generator", args, item)
    }
}

/// What a piece of a string stands for. Julia reads every line ending as `\n`, and in a string
/// with a prefix, such as `raw"..."`, it has no escapes but the quote's.
fn characters(written: &str, has_prefix: bool) -> Arc<str> {
    if memchr::memchr2(b'\\', b'\r', written.as_bytes()).is_none() {
        return written.into();
    }
    let text = written.replace("\r\n", "\n");
    if !has_prefix {
        return string_value(&text).unwrap_or(text).into();
    }
    // Backslashes before a quote, the closing one too, count half.
    let pieces = text.split('"').map(|piece| {
        let backslashes = piece.len() - piece.trim_end_matches('\\').len();
        &piece[..piece.len() - backslashes.div_ceil(2)]
    });
    pieces.collect::<Vec<_>>().join("\"").into()
}
