//! What one declaration tells the attributes that name it, and how that travels as tokens.
//!
//! Every override receives its table's description, so an interface's functions are one sorted
//! string: it is passed on as a single token, and searched without being split.

use device_overlay_syntax::{Route, messages, path_text, type_arguments};
use proc_macro2::{Literal, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Error, Path, Result};

const ROUTES: [Route; 3] = [Route::Trait, Route::Pointer, Route::TraitForDevice];

pub enum Description {
    Interface(Interface),
    Table(Table),
    /// The tables of a stack, highest first.
    Stack(Vec<Table>),
}

#[derive(Clone)]
pub struct Interface {
    pub id: u64,
    /// Its declared name. In a table, the name by which the table lists it.
    pub name: String,
    pub route: Route,
    pub parameters: Vec<Parameter>,
    functions: String,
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
}

#[derive(Clone)]
pub struct Table {
    pub id: u64,
    pub name: String,
    /// The crate that alone may register in it, unless it is shared.
    pub sealed_in: Option<u64>,
    pub interfaces: Vec<Interface>,
}

impl Interface {
    pub fn new(id: u64, name: String, route: Route, parameters: Vec<Parameter>) -> Self {
        Interface {
            id,
            name,
            route,
            parameters,
            functions: String::new(),
        }
    }

    pub fn with_functions(&self, mut functions: Vec<Function>) -> Self {
        functions.sort_unstable_by_key(|function| function.name);
        let words: Vec<String> = functions.iter().map(Function::word).collect();
        Interface {
            functions: words.join(" "),
            ..self.clone()
        }
    }

    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        self.functions.split(' ').filter_map(Function::from_word)
    }

    /// A binary search, so that an override's cost does not grow with its interface.
    pub fn function(&self, name: &str) -> Option<Function<'_>> {
        let mut rest = self.functions.as_str();
        loop {
            let middle = rest.floor_char_boundary(rest.len() / 2);
            let start = rest[..middle].rfind(' ').map_or(0, |space| space + 1);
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
        let [id, name, route, parameters @ ..] = header else {
            return None;
        };
        let parameter = |word: &&str| match *word {
            "type" => Parameter::Type,
            ty => Parameter::Constant(ty.to_owned()),
        };
        Some(Interface {
            id: id.parse().ok()?,
            name: (*name).to_owned(),
            route: ROUTES
                .into_iter()
                .find(|it| (*it as u8).to_string() == *route)?,
            parameters: parameters.iter().map(parameter).collect(),
            functions: read_text(&parts.next()?)?,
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
        let (id, name, route) = (self.id, &self.name, self.route as u8);
        let header = text(&format!("interface {id} {name} {route}{parameters}"));
        let functions = text(&self.functions);
        tokens.extend(quote!({ #header #functions }));
    }
}

impl<'a> Function<'a> {
    /// One word, which may also end an identifier.
    pub fn word(&self) -> String {
        let (has_base, is_unsafe) = (u8::from(self.has_base), u8::from(self.is_unsafe));
        format!("{has_base}{is_unsafe}{}", self.name)
    }

    pub fn from_word(word: &'a str) -> Option<Self> {
        let (flags, name) = word.split_at_checked(2)?;
        Some(Function {
            name,
            has_base: flags.starts_with('1'),
            is_unsafe: flags.ends_with('1'),
        })
    }
}

impl Table {
    pub fn lists(&self, interface: &Interface) -> bool {
        self.interfaces.iter().any(|it| it.id == interface.id)
    }

    fn read(parts: impl Iterator<Item = TokenTree>, header: &[&str]) -> Option<Self> {
        let [id, name, sealed_in] = header else {
            return None;
        };
        let interfaces = parts.map(|part| match Description::read(part)? {
            Description::Interface(interface) => Some(interface),
            _ => None,
        });
        Some(Table {
            id: id.parse().ok()?,
            name: (*name).to_owned(),
            sealed_in: sealed_in.parse().ok(),
            interfaces: interfaces.collect::<Option<_>>()?,
        })
    }
}

impl ToTokens for Table {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let sealed_in = self
            .sealed_in
            .map_or("shared".to_owned(), |it| it.to_string());
        let header = text(&format!("table {} {} {sealed_in}", self.id, self.name));
        let interfaces = &self.interfaces;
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
            ["stack"] => {
                let tables = parts.map(|part| match Self::read(part)? {
                    Self::Table(table) => Some(table),
                    _ => None,
                });
                tables.collect::<Option<_>>().map(Self::Stack)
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

    /// The tables that `path` stands for in a stack.
    pub fn tables(&self, path: &Path) -> Result<&[Table]> {
        match self {
            Self::Stack(tables) => Ok(tables),
            _ => self.table(path).map(std::slice::from_ref),
        }
    }
}

impl ToTokens for Description {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Self::Interface(interface) => interface.to_tokens(tokens),
            Self::Table(table) => table.to_tokens(tokens),
            Self::Stack(tables) => {
                let header = text("stack");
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
            let functions = names[..count].iter().rev().map(|name| Function {
                name,
                has_base: true,
                is_unsafe: false,
            });
            let interface = Interface::new(1, "Math".to_owned(), Route::Trait, Vec::new())
                .with_functions(functions.collect());
            let tokens = interface.to_token_stream().into_iter().next().unwrap();
            let Some(Description::Interface(interface)) = Description::read(tokens) else {
                panic!("the description did not survive");
            };
            for (index, name) in names.iter().enumerate() {
                let found = interface.function(name).map(|function| function.name);
                assert_eq!(found, (index < count).then_some(*name));
            }
            assert!(interface.function("aa").is_none());
        }
    }
}
