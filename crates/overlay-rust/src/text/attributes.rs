//! Reads attributes, with `cfg_attr` unwrapped, and `cfg` predicates.

use super::lexer::{Cursor, Kind, flat, string_value};
use super::{Span, SyntaxError};

#[derive(Clone, Debug)]
pub struct Attribute<'a> {
    /// The last segment of its path.
    pub name: &'a str,
    pub path: Span,
    /// What is inside its brackets, or what follows its `=`.
    pub arguments: Span,
    /// The predicates of the `cfg_attr`s round it.
    pub predicates: Vec<Span>,
}

/// Reads a run of `#[..]`.
pub fn outer(text: &str, span: Span) -> Vec<Attribute<'_>> {
    if span.is_empty() {
        return Vec::new();
    }
    let mut cursor = Cursor::new(text, span);
    let insides = std::iter::from_fn(|| {
        cursor.eat(Kind::Punct(b'#'))?;
        Some(cursor.eat_group()?.inside())
    });
    read(text, insides)
}

/// Reads the `#![..]` at the start of a body.
pub fn inner(text: &str, body: Span) -> Vec<Attribute<'_>> {
    let mut at = body.start;
    let insides = std::iter::from_fn(|| {
        let rest = Span {
            start: at,
            end: body.end,
        };

        let mut marks = flat(text, rest).map(|token| token.kind);
        [b'#', b'!']
            .iter()
            .all(|&it| marks.next() == Some(Kind::Punct(it)))
            .then_some(())?;
        let group = Cursor::new(text, rest).bumped().bumped().token;
        at = group.span.end;
        (group.kind == Kind::Group(b'[')).then(|| group.inside())
    });
    read(text, insides)
}

/// Reads attributes, given what is inside their square brackets.
pub fn read(text: &str, insides: impl IntoIterator<Item = Span>) -> Vec<Attribute<'_>> {
    let mut found = Vec::new();
    for inside in insides {
        unwrap(text, inside, &[], &mut found);
    }
    found
}

fn unwrap<'a>(text: &'a str, span: Span, predicates: &[Span], found: &mut Vec<Attribute<'a>>) {
    let mut cursor = Cursor::new(text, span);
    let start = cursor.token.span.start;
    cursor.eat_operator("::");
    let Some(mut name) = cursor.eat_name() else {
        return;
    };
    while cursor.eat_operator("::") {
        name = cursor.eat_name().unwrap_or_default();
    }
    let path = cursor.since(start);
    let arguments = match cursor.eat_group() {
        Some(group) => group.inside(),
        None => cursor.bumped().rest(),
    };
    if name == "cfg_attr" {
        let mut parts = split_at_commas(text, arguments);
        let predicates = [predicates, parts.next().as_slice()].concat();
        parts.for_each(|part| unwrap(text, part, &predicates, found));
    } else {
        found.push(Attribute {
            name,
            path,
            arguments,
            predicates: predicates.to_vec(),
        });
    }
}

/// The attributes that decide whether a token inside an item is compiled.
#[derive(Default)]
pub struct Guards<'a> {
    /// Those of the statements, fields and inner items round the token.
    pub around: Vec<Attribute<'a>>,
    /// The one that the token is a part of.
    pub within: Option<Attribute<'a>>,
}

/// Finds the guards of the token at `offset` in `span`. An attribute is taken to reach to the next
/// `;`, `,` or block, so a guard may be missed but is never made up.
pub fn guards(text: &str, span: Span, offset: u32) -> Guards<'_> {
    let (mut guards, mut pending) = (Guards::default(), Vec::new());
    let (mut cursor, mut previous) = (Cursor::new(text, span), Kind::End);
    while !cursor.is_done() {
        let token = cursor.token;
        let is_reached = offset < token.span.end;
        match token.kind {
            Kind::Group(b'[') if previous == Kind::Punct(b'#') => {
                let attributes = read(text, [token.inside()]);
                if is_reached {
                    guards.within = attributes.into_iter().rfind(|it| it.path.start <= offset);
                    break;
                }
                pending.extend(attributes);
            }
            Kind::Group(_) if is_reached => {
                guards.around.append(&mut pending);
                (cursor, previous) = (cursor.enter(token), Kind::End);
                continue;
            }
            _ if is_reached => break,
            Kind::Punct(b';' | b',') | Kind::Group(b'{') => pending.clear(),
            _ => {}
        }
        previous = token.kind;
        cursor.bump();
    }
    guards.around.append(&mut pending);
    guards
}

pub fn split_at_commas(text: &str, span: Span) -> impl Iterator<Item = Span> {
    let mut cursor = Cursor::new(text, span);
    std::iter::from_fn(move || {
        let start = (!cursor.is_done()).then_some(cursor.token.span.start)?;
        while !cursor.is_done() && cursor.kind() != Kind::Punct(b',') {
            cursor.bump();
        }
        let part = cursor.since(start);
        cursor.bump();
        Some(part)
    })
}

/// Whether rustc or a tool handles the attribute, so that it leaves its item as it is.
pub fn is_inert(text: &str, path: Span) -> bool {
    const BUILT_IN: &str = "allow automatically_derived bench cfg cold collapse_debuginfo coverage \
        crate_name crate_type debugger_visualizer deny deprecated derive doc expect export_name \
        feature forbid global_allocator ignore inline instruction_set link link_name link_ordinal \
        link_section macro_export macro_use must_use naked no_builtins no_implicit_prelude no_link \
        no_main no_mangle no_std non_exhaustive optimize panic_handler path proc_macro \
        proc_macro_attribute proc_macro_derive recursion_limit repr should_panic target_feature \
        test track_caller type_length_limit unsafe used warn windows_subsystem";
    let mut cursor = Cursor::new(text, path);
    let first = cursor.eat_name().unwrap_or_default();
    if cursor.is_done() {
        BUILT_IN.split(' ').any(|name| name == first)
    } else {
        matches!(
            first,
            "clippy" | "diagnostic" | "miri" | "rust_analyzer" | "rustfmt"
        )
    }
}

#[derive(Debug)]
pub enum Predicate<'a> {
    Option {
        name: &'a str,
        value: Option<String>,
    },
    All(Vec<Predicate<'a>>),
    Any(Vec<Predicate<'a>>),
    Not(Box<Predicate<'a>>),
}

impl<'a> Predicate<'a> {
    /// Several with commas between must all hold, as in some versions of `cfg_if!`.
    pub fn read(text: &'a str, span: Span) -> Result<Self, SyntaxError> {
        Self::list(text, span).map(Predicate::All)
    }

    fn list(text: &'a str, span: Span) -> Result<Vec<Self>, SyntaxError> {
        split_at_commas(text, span)
            .map(|part| Self::one(text, part))
            .collect()
    }

    fn one(text: &'a str, span: Span) -> Result<Self, SyntaxError> {
        let malformed = || SyntaxError::new(span, "this is not a `cfg` predicate");
        let mut cursor = Cursor::new(text, span);
        let word = cursor.word();
        let name = cursor.eat_name().ok_or_else(malformed)?;
        let predicate = if let Some(group) = cursor.eat(Kind::Group(b'(')) {
            let mut parts = Self::list(text, group.inside())?;
            match name {
                "all" => Predicate::All(parts),
                "any" => Predicate::Any(parts),
                "not" if parts.len() == 1 => Predicate::Not(Box::new(parts.remove(0))),
                _ => return Err(malformed()),
            }
        } else if cursor.eat_operator("=") {
            let value = cursor
                .eat(Kind::Literal)
                .and_then(|it| string_value(it.span.of(text)));
            Predicate::Option {
                name,
                value: Some(value.ok_or_else(malformed)?),
            }
        } else {
            match word {
                "true" => Predicate::All(Vec::new()),
                "false" => Predicate::Any(Vec::new()),
                _ => Predicate::Option { name, value: None },
            }
        };
        if cursor.is_done() {
            Ok(predicate)
        } else {
            Err(malformed())
        }
    }
}
