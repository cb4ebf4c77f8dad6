//! What one declaration tells the attributes that name it, and how that travels as tokens.
//!
//! Every override receives its table's description, so an interface's functions are one sorted
//! string: it is passed on as a single token, and searched without being split.

use std::fmt::Display;

use device_overlay_syntax::{Route, messages, path_text, type_arguments};
use proc_macro2::{Literal, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Error, Path, Result};

pub enum Description {
    Interface(Interface),
    Table(Table),
    Stack(Stack),
}

pub struct Stack {
    /// Highest first.
    pub tables: Vec<Table>,
    pub for_tests: bool,
}

#[derive(Clone)]
pub struct Interface {
    pub id: u64,
    /// Its declared name. In a table, the name by which the table lists it.
    pub name: String,
    pub route: Route,
    /// An unsized type may leave out the associated types of a trait, which a layer cannot give.
    pub has_unsized_layers: bool,
    pub parameters: Vec<Parameter>,
    functions: String,
    facts: String,
}

/// What other attributes need to know of an interface, besides its functions.
#[derive(Clone, Copy)]
pub enum Fact {
    /// It declares the associated type of this name.
    Type,
    /// A stack has to give the type or the constant of this name.
    Required,
    /// Its signatures mention a supertrait's type of this name.
    BorrowedType,
    /// A function has the bound on `Self` that has this number.
    Bound,
}

#[derive(Clone)]
pub enum Parameter {
    Type,
    /// Holds the name of its primitive type.
    Constant(String),
}

#[derive(Clone, Copy)]
pub struct Function<'a> {
    /// Without `r#`.
    pub name: &'a str,
    pub has_base: bool,
    pub is_unsafe: bool,
    pub tracks_caller: bool,
    /// With the receiver. `None` if a parameter has a condition, or there are very many.
    pub arity: Option<u32>,
}

#[derive(Clone)]
pub struct Table {
    pub id: u64,
    pub name: String,
    /// The crate that declares it.
    pub home: u64,
    /// Whether other crates may register in it.
    pub is_shared: bool,
    pub interfaces: Vec<Interface>,
}

impl Interface {
    pub fn new(
        id: u64,
        name: String,
        route: Route,
        has_types: bool,
        parameters: Vec<Parameter>,
    ) -> Self {
        Interface {
            id,
            name,
            route,
            has_unsized_layers: has_types && route == Route::Trait,
            parameters,
            functions: String::new(),
            facts: String::new(),
        }
    }

    /// This with more members, each the [word](Function::word) of a function or of a [`Fact`].
    pub fn with_members<'a>(&'a self, words: impl IntoIterator<Item = &'a str>) -> Self {
        let known = self.functions.split(' ').chain(self.facts.split(' '));
        let words = known.chain(words).filter(|word| !word.is_empty());
        let (mut functions, facts): (Vec<&str>, Vec<&str>) =
            words.partition(|word| Function::from_word(word).is_some());
        functions.sort_unstable_by_key(|word| &word[2..]);
        Interface {
            functions: functions.join(" "),
            facts: facts.join(" "),
            ..self.clone()
        }
    }

    /// The subjects of all the facts of one kind.
    pub fn subjects(&self, fact: Fact) -> impl Iterator<Item = &str> {
        self.facts
            .split(' ')
            .filter_map(move |word| word.strip_prefix(fact.letter()))
    }

    pub fn has(&self, fact: Fact, subject: impl Display) -> bool {
        let subject = subject.to_string();
        self.subjects(fact).any(|it| it == subject)
    }

    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        self.functions.split(' ').filter_map(Function::from_word)
    }

    /// A binary search, so that an override's cost does not grow with its interface.
    pub fn function(&self, name: &str) -> Option<Function<'_>> {
        let mut rest = self.functions.as_str();
        loop {
            let first_half = &rest.as_bytes()[..rest.len() / 2];
            let space = first_half.iter().rposition(|&byte| byte == b' ');
            let start = space.map_or(0, |space| space + 1);
            let (word, after) = rest[start..]
                .split_once(' ')
                .unwrap_or((&rest[start..], ""));
            let function = Function::from_word(word)?;
            rest = match name.cmp(function.name) {
                std::cmp::Ordering::Equal => return Some(function),
                std::cmp::Ordering::Less => &rest[..start.saturating_sub(1)],
                std::cmp::Ordering::Greater => after,
            };
        }
    }

    /// Checks that `path` gives this interface as many arguments as it takes.
    pub fn check_arguments(&self, path: &Path) -> Result<()> {
        let (expected, given) = (self.parameters.len(), type_arguments(path).len());
        if expected == given {
            return Ok(());
        }
        let message = messages::wrong_argument_count(&self.name, expected, given);
        Err(Error::new_spanned(path, message))
    }

    fn read(mut parts: impl Iterator<Item = TokenTree>, header: &[&str]) -> Option<Self> {
        let [id, name, route, has_unsized_layers, parameters @ ..] = header else {
            return None;
        };
        let parameter = |word: &&str| match *word {
            "type" => Parameter::Type,
            ty => Parameter::Constant(ty.to_owned()),
        };
        Some(Interface {
            id: id.parse().ok()?,
            name: (*name).to_owned(),
            route: if *route == "pointer" {
                Route::Pointer
            } else {
                Route::Trait
            },
            has_unsized_layers: has_unsized_layers.parse().ok()?,
            parameters: parameters.iter().map(parameter).collect(),
            functions: read_text(&parts.next()?)?,
            facts: read_text(&parts.next()?)?,
        })
    }
}

impl ToTokens for Interface {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let word = |parameter: &Parameter| match parameter {
            Parameter::Type => " type".to_owned(),
            Parameter::Constant(ty) => format!(" {ty}"),
        };
        let parameters: String = self.parameters.iter().map(word).collect();
        let route = match self.route {
            Route::Trait => "trait",
            Route::Pointer => "pointer",
        };
        let Interface {
            id,
            name,
            has_unsized_layers,
            ..
        } = self;
        let header = text(&format!(
            "interface {id} {name} {route} {has_unsized_layers}{parameters}"
        ));
        let (functions, facts) = (text(&self.functions), text(&self.facts));
        tokens.extend(quote!({ #header #functions #facts }));
    }
}

impl<'a> Function<'a> {
    /// One word, which may also end an identifier: a digit for the flags, one for the arity, and the name.
    pub fn word(&self) -> String {
        let flags = u8::from(self.has_base)
            | (u8::from(self.is_unsafe) << 1)
            | (u8::from(self.tracks_caller) << 2);
        let arity = self
            .arity
            .and_then(|it| char::from_digit(it, 36))
            .unwrap_or('_');
        format!("{flags}{arity}{}", self.name)
    }

    fn from_word(word: &'a str) -> Option<Self> {
        let mut letters = word.chars();
        let flags = letters.next()?.to_digit(8)?;
        let arity = letters.next()?.to_digit(36);
        Some(Function {
            name: letters.as_str(),
            arity,
            has_base: flags & 1 != 0,
            is_unsafe: flags & 2 != 0,
            tracks_caller: flags & 4 != 0,
        })
    }
}

impl Fact {
    /// One word, which may also end an identifier.
    pub fn word(self, subject: impl Display) -> String {
        format!("{}{subject}", self.letter())
    }

    fn letter(self) -> char {
        match self {
            Fact::Type => 't',
            Fact::Required => 'c',
            Fact::BorrowedType => 's',
            Fact::Bound => 'b',
        }
    }
}

impl Table {
    pub fn lists(&self, interface: &Interface) -> bool {
        self.interfaces.iter().any(|it| it.id == interface.id)
    }

    fn read(parts: impl Iterator<Item = TokenTree>, header: &[&str]) -> Option<Self> {
        let [id, name, home, is_shared] = header else {
            return None;
        };
        let interfaces = parts.map(|part| match Description::read(part)? {
            Description::Interface(interface) => Some(interface),
            _ => None,
        });
        Some(Table {
            id: id.parse().ok()?,
            name: (*name).to_owned(),
            home: home.parse().ok()?,
            is_shared: is_shared.parse().ok()?,
            interfaces: interfaces.collect::<Option<_>>()?,
        })
    }
}

impl ToTokens for Table {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Table {
            id,
            name,
            home,
            is_shared,
            interfaces,
        } = self;
        let header = text(&format!("table {id} {name} {home} {is_shared}"));
        tokens.extend(quote!({ #header #(#interfaces)* }));
    }
}

impl Description {
    pub fn read(tokens: TokenTree) -> Option<Self> {
        let TokenTree::Group(group) = tokens else {
            return None;
        };
        let mut parts = group.stream().into_iter();
        let header = read_text(&parts.next()?)?;
        match &header.split(' ').collect::<Vec<_>>()[..] {
            ["interface", header @ ..] => Interface::read(parts, header).map(Self::Interface),
            ["table", header @ ..] => Table::read(parts, header).map(Self::Table),
            ["stack", for_tests] => {
                let tables = parts.map(|part| match Self::read(part)? {
                    Self::Table(table) => Some(table),
                    _ => None,
                });
                Some(Self::Stack(Stack {
                    tables: tables.collect::<Option<_>>()?,
                    for_tests: for_tests.parse().ok()?,
                }))
            }
            _ => None,
        }
    }

    /// This as the interface that `path` should name.
    pub fn interface(&self, path: &Path) -> Result<&Interface> {
        match self {
            Self::Interface(interface) => Ok(interface),
            _ => Err(refuse(path, messages::not_an_interface)),
        }
    }

    /// This as the table that `path` should name.
    pub fn table(&self, path: &Path) -> Result<&Table> {
        match self {
            Self::Table(table) => Ok(table),
            Self::Stack(_) => Err(refuse(path, messages::stack_is_not_a_table)),
            Self::Interface(_) => Err(refuse(path, messages::not_a_table)),
        }
    }

    /// This as the stack that `path` should name.
    pub fn stack(&self, path: &Path) -> Result<&Stack> {
        match self {
            Self::Stack(stack) => Ok(stack),
            _ => Err(refuse(path, messages::not_a_stack)),
        }
    }

    /// The tables that `path` stands for in a stack.
    pub fn tables(&self, path: &Path) -> Result<&[Table]> {
        match self {
            Self::Stack(stack) => Ok(&stack.tables),
            _ => self.table(path).map(std::slice::from_ref),
        }
    }
}

impl ToTokens for Description {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Self::Interface(interface) => interface.to_tokens(tokens),
            Self::Table(table) => table.to_tokens(tokens),
            Self::Stack(Stack { tables, for_tests }) => {
                let header = text(&format!("stack {for_tests}"));
                tokens.extend(quote!({ #header #(#tables)* }));
            }
        }
    }
}

fn refuse(path: &Path, message: fn(&str) -> String) -> Error {
    Error::new_spanned(path, message(&path_text(path)))
}

/// A raw string, so that reading it back needs no unescaping.
fn text(words: &str) -> Literal {
    let literal = format!("r\"{words}\"").parse();
    literal.expect("names and numbers hold no quotation mark")
}

fn read_text(token: &TokenTree) -> Option<String> {
    let literal = token.to_string();
    Some(literal.strip_prefix("r\"")?.strip_suffix('"')?.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_exactly_the_functions_of_an_interface() {
        let names = [
            "a",
            "ab",
            "abs",
            "b",
            "sqrt",
            "z_long_name_at_the_end",
            "ड़ी",
            "面积",
        ];
        for count in 0..=names.len() {
            let functions = names[..count].iter().rev().map(|name| {
                Function {
                    name,
                    has_base: true,
                    is_unsafe: false,
                    tracks_caller: true,
                    arity: Some(1),
                }
                .word()
            });
            let words = Vec::from_iter(functions.chain([Fact::Type.word("aa")]));
            let interface = Interface::new(1, "Math".to_owned(), Route::Trait, true, Vec::new())
                .with_members(words.iter().map(String::as_str));
            let tokens = interface.to_token_stream().into_iter().next().unwrap();
            let Some(Description::Interface(interface)) = Description::read(tokens) else {
                panic!("the description did not survive");
            };
            for (index, name) in names.iter().enumerate() {
                let found = interface.function(name).map(|function| function.name);
                assert_eq!(found, (index < count).then_some(*name));
            }
            assert!(interface.function("aa").is_none());
            assert!(interface.has(Fact::Type, "aa"));
        }
    }
}
