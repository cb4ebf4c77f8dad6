//! Flattens a `use` tree, and reads plain paths.

use unicode_normalization::UnicodeNormalization;

use super::Span;
use super::lexer::{Cursor, Kind};

pub type Name = Box<str>;

/// An identifier as rustc compares it, in Unicode's composed form.
pub fn to_name(word: &str) -> Name {
    if word.is_ascii() {
        word.into()
    } else {
        word.nfc().collect::<String>().into()
    }
}

/// A path with no type arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NamePath {
    /// It starts with `::`.
    pub is_global: bool,
    pub segments: Vec<Name>,
}

impl NamePath {
    pub fn single(name: &str) -> NamePath {
        NamePath {
            is_global: false,
            segments: vec![name.into()],
        }
    }

    pub fn read(text: &str, span: Span) -> NamePath {
        let mut path = NamePath::default();
        path.extend(&mut Cursor::new(text, span));
        path
    }

    pub fn last(&self) -> &str {
        self.segments.last().map_or("", |name| name)
    }

    fn extend(&mut self, cursor: &mut Cursor) {
        self.is_global |= cursor.eat_operator("::");
        while let Some(name) = cursor.eat_name() {
            self.segments.push(to_name(name));
            if !cursor.eat_operator("::") {
                break;
            }
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Import {
    pub path: NamePath,
    /// The name that it binds; `None` for a glob.
    pub name: Option<Name>,
    /// It is written `a::{self}`, which brings only a module or a type.
    pub is_self: bool,
}

pub fn imports(text: &str, tree: Span) -> Vec<Import> {
    let mut found = Vec::new();
    flatten(Cursor::new(text, tree), &NamePath::default(), &mut found);
    found
}

fn flatten(mut cursor: Cursor, prefix: &NamePath, found: &mut Vec<Import>) {
    while !cursor.is_done() {
        let mut path = prefix.clone();
        path.extend(&mut cursor);
        if let Some(group) = cursor.eat(Kind::Group(b'{')) {
            flatten(cursor.enter(group), &path, found);
        } else if cursor.eat_operator("*") {
            found.push(Import {
                path,
                name: None,
                is_self: false,
            });
        } else if path.segments.len() > prefix.segments.len() {
            let is_self = path.last() == "self" && path.segments.len() > 1;
            if is_self {
                path.segments.pop();
            }
            let alias = if cursor.eat_word("as") {
                cursor.eat_name()
            } else {
                None
            };
            let name = Some(to_name(alias.unwrap_or(path.last())));
            found.push(Import {
                path,
                name,
                is_self,
            });
        }
        if !cursor.eat_operator(",") {
            break;
        }
    }
}
