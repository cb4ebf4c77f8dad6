//! Lists the items in a text: their kinds, names and extents.

use super::attributes::{self, Attribute};
use super::lexer::{Cursor, Kind};
use super::scan::skip_trivia;
use super::{Span, SyntaxError, skip};
use crate::limits;

const BRACE: Kind = Kind::Group(b'{');

#[derive(Debug, Default)]
pub struct Outline {
    pub inner_attributes: Vec<Span>,
    pub items: Vec<Item>,
    pub errors: Vec<SyntaxError>,
}

#[derive(Clone, Copy, Debug)]
pub struct Item {
    /// From the first attribute to the last token.
    pub span: Span,
    pub attributes: Span,
    pub visibility: Span,
    pub shape: Shape,
    /// The name, or the path of a macro call. Empty if there is neither.
    pub name: Span,
    /// The tree of a `use`, the new name of an `extern crate`, or the inside of the last brackets.
    pub content: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Module,
    Use,
    ExternCrate,
    Function,
    /// A struct, enum or union.
    Type,
    Alias,
    Trait,
    /// A `const` or a `static`.
    Constant,
    Impl,
    ExternBlock,
    MacroRules,
    MacroCall,
    /// Part of a block that is no item.
    Statement,
}

impl Item {
    /// Its outer attributes, and the inner ones of an inline body.
    pub fn all_attributes<'a>(&self, text: &'a str) -> Vec<Attribute<'a>> {
        let mut all = attributes::outer(text, self.attributes);
        if matches!(
            self.shape,
            Shape::Module | Shape::Function | Shape::Impl | Shape::Trait | Shape::ExternBlock
        ) {
            all.extend(
                self.content
                    .into_iter()
                    .flat_map(|body| attributes::inner(text, body)),
            );
        }
        all
    }

    /// False if it certainly has no `cfg`, `test` or `bench` attribute. This is a quick look.
    pub fn may_have_condition(&self, text: &str) -> bool {
        let (outer, body) = (self.attributes.of(text), self.inside());
        let first = skip_trivia(text, body.start as usize, body.end as usize);
        outer.contains("cfg")
            || outer.contains("test")
            || outer.contains("bench")
            || text[first..body.end as usize].starts_with('#')
    }

    /// The content, or nothing.
    pub fn inside(&self) -> Span {
        self.content.unwrap_or_default()
    }

    /// What follows the attributes.
    pub fn proper(&self) -> Span {
        Span {
            start: self.attributes.end,
            end: self.span.end,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Surroundings {
    Module,
    /// Anything may stand between the items.
    Block,
}

/// After an error it goes on at the next unindented line, so that one half-typed item hides no other.
pub fn outline(text: &str, span: Span, surroundings: Surroundings) -> Outline {
    let mut outline = Outline::default();
    let mut cursor = Cursor::new(text, span);
    let mut item_start = span.start;
    while cursor.kind() != Kind::End {
        if !cursor.is_done() {
            item_start = cursor.token.span.start;
        }
        if cursor.eat_operator(";") {
            continue;
        }
        if cursor.operator() == "#" && cursor.bumped().operator() == "!" {
            let mut after = cursor.bumped().bumped();
            if let Some(attribute) = after.eat(Kind::Group(b'[')) {
                outline.inner_attributes.push(attribute.inside());
                cursor = after;
                continue;
            }
        }
        let start = cursor;
        if let Some(item) = item(&mut cursor) {
            outline.items.push(item);
        } else if surroundings == Surroundings::Block && !start.is_done() {
            cursor = start;
            outline.items.push(statement(&mut cursor));
        } else {
            let unexpected = || match cursor.kind() {
                Kind::End => SyntaxError::new(start.token.span, "this item is not finished"),
                _ => SyntaxError::new(cursor.token.span, "this is not expected in an item"),
            };
            outline
                .errors
                .push(cursor.token.error().unwrap_or_else(unexpected));
            match next_unindented_line(
                text,
                Span {
                    start: item_start,
                    end: span.end,
                },
            ) {
                Some(start) if outline.errors.len() < limits::SYNTAX_ERRORS => {
                    item_start = start;
                    cursor = Cursor::new(
                        text,
                        Span {
                            start,
                            end: span.end,
                        },
                    );
                }
                _ => break,
            }
        }
    }
    outline
}

fn next_unindented_line(text: &str, span: Span) -> Option<u32> {
    let bytes = span.of(text).as_bytes();
    let starts_item = |&at: &usize| {
        bytes
            .get(at)
            .is_some_and(|&it| it == b'#' || it.is_ascii_alphabetic())
    };
    let found = memchr::memchr_iter(b'\n', bytes)
        .map(|at| at + 1)
        .find(starts_item)?;
    Some(span.start + found as u32)
}

fn outer_attributes(cursor: &mut Cursor) -> Span {
    let start = cursor.token.span.start;
    while cursor.kind() == Kind::Punct(b'#') {
        let mut after = cursor.bumped();
        if after.eat(Kind::Group(b'[')).is_none() {
            break;
        }
        *cursor = after;
    }
    cursor.since(start)
}

/// Ends at `;`, `,` or a block, which is as far as a `#[cfg]` before it can certainly reach.
fn statement(cursor: &mut Cursor) -> Item {
    let attributes = outer_attributes(cursor);
    while !cursor.is_done() {
        let kind = cursor.bump().kind;
        if matches!(kind, Kind::Punct(b';' | b',')) || kind == BRACE && cursor.word() != "else" {
            break;
        }
    }
    let nothing = Span {
        start: attributes.end,
        end: attributes.end,
    };
    let span = cursor.since(attributes.start);
    Item {
        span,
        attributes,
        visibility: nothing,
        shape: Shape::Statement,
        name: nothing,
        content: None,
    }
}

/// On failure the cursor is left where the text stopped making sense.
pub fn item(cursor: &mut Cursor) -> Option<Item> {
    let attributes = outer_attributes(cursor);
    let start = cursor.token.span.start;
    skip::visibility(cursor);
    let visibility = cursor.since(start);
    let shape = keywords(cursor)?;
    let start = cursor.token.span.start;
    match shape {
        Shape::Use | Shape::Impl | Shape::ExternBlock => {}
        Shape::MacroCall => {
            cursor.eat_operator("::");
            cursor.eat_name()?;
            while cursor.eat_operator("::") {
                cursor.eat_name()?;
            }
        }
        _ => _ = cursor.eat_name()?,
    }
    let name = cursor.since(start);
    let content = content(cursor, shape)?;
    Some(Item {
        span: cursor.since(attributes.start),
        attributes,
        visibility,
        shape,
        name,
        content,
    })
}

/// Steps over the keywords that tell what an item is.
fn keywords(cursor: &mut Cursor) -> Option<Shape> {
    loop {
        let word = cursor.word();
        if word.is_empty() {
            return (cursor.operator() == "::").then_some(Shape::MacroCall);
        }
        let mut next = cursor.bumped();
        let shape = match (word, next.word()) {
            ("extern", "crate") => next.eat_word("crate").then_some(Shape::ExternCrate),
            ("extern", _) => {
                next.eat(Kind::Literal);
                (next.kind() == BRACE).then_some(Shape::ExternBlock)
            }
            ("const", "fn" | "unsafe" | "async" | "extern" | "trait" | "impl") => None,
            ("unsafe" | "async" | "default" | "safe" | "auto", following)
                if !following.is_empty() =>
            {
                None
            }
            ("macro_rules", _) if next.operator() == "!" && next.bumped().kind() == Kind::Word => {
                next.eat_operator("!").then_some(Shape::MacroRules)
            }
            ("static", _) => {
                next.eat_word("mut");
                Some(Shape::Constant)
            }
            ("const", _) => Some(Shape::Constant),
            ("mod", _) => Some(Shape::Module),
            ("use", _) => Some(Shape::Use),
            ("fn", _) => Some(Shape::Function),
            ("struct" | "enum", _) => Some(Shape::Type),
            ("union", following) if !following.is_empty() => Some(Shape::Type),
            ("type", _) => Some(Shape::Alias),
            ("trait", _) => Some(Shape::Trait),
            ("impl", _) => Some(Shape::Impl),
            // A declarative macro of the unstable kind: stepped over like a type.
            ("macro", following) if !following.is_empty() => Some(Shape::Type),
            _ => return (!skip::is_reserved(word)).then_some(Shape::MacroCall),
        };
        *cursor = next;
        if shape.is_some() {
            return shape;
        }
    }
}

fn content(cursor: &mut Cursor, shape: Shape) -> Option<Option<Span>> {
    let start = cursor.token.span.start;
    match shape {
        Shape::MacroCall | Shape::MacroRules => {
            (shape == Shape::MacroRules || cursor.eat_operator("!")).then_some(())?;
            let arguments = cursor.eat_group()?;
            cursor.eat_operator(";");
            Some(Some(arguments.inside()))
        }
        Shape::Module | Shape::ExternBlock => match cursor.eat(BRACE) {
            Some(body) => Some(Some(body.inside())),
            None => cursor.eat_operator(";").then_some(None),
        },
        Shape::ExternCrate => {
            let alias = if cursor.eat_word("as") {
                Some(cursor.eat(Kind::Word)?.span)
            } else {
                None
            };
            cursor.eat_operator(";").then_some(alias)
        }
        Shape::Use => {
            while matches!(cursor.kind(), Kind::Word | Kind::Punct(b':' | b'*') | BRACE) {
                (!starts_item(cursor)).then(|| cursor.bump())?;
            }
            let tree = cursor.since(start);
            cursor.eat_operator(";").then_some(Some(tree))
        }
        Shape::Constant | Shape::Alias => {
            while !cursor.eat_operator(";") {
                (!cursor.is_done() && !starts_item(cursor)).then(|| cursor.bump())?;
            }
            Some(None)
        }
        _ => loop {
            match cursor.kind() {
                BRACE => return Some(Some(cursor.bump().inside())),
                Kind::Punct(b';') => return Some(cursor.eat(Kind::Punct(b';')).and(None)),
                Kind::Punct(b'<') => skip::angles(cursor)?,
                // The braces of a macro call in a type are not the item's body.
                Kind::Word if !skip::is_reserved(cursor.word()) => {
                    cursor.bump();
                    if cursor.eat_operator("!") {
                        cursor.eat_group();
                    }
                }
                _ => (!cursor.is_done() && !starts_item(cursor)).then(|| cursor.bump_tree())?,
            }
        },
    }
}

/// An unfinished item must not swallow the one after it.
fn starts_item(cursor: &Cursor) -> bool {
    match cursor.word() {
        "pub" | "mod" | "struct" | "enum" | "trait" => true,
        "fn" | "use" => cursor.bumped().kind() == Kind::Word,
        _ => {
            cursor.kind() == Kind::Punct(b'#')
                && cursor.text[..cursor.token.span.start as usize].ends_with('\n')
        }
    }
}
