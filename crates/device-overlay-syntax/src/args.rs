//! The arguments of each attribute.

use proc_macro2::{Ident, Span, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, Path, Result, Token, parenthesized, token};

/// The arguments of `#[overlay_table(..)]`.
#[derive(Clone)]
pub struct TableArgs {
    /// The interfaces whose functions it may override.
    pub interfaces: Vec<Path>,
    /// Whether other crates may register in it.
    pub shared: bool,
}

/// The arguments of `#[device_override(..)]`.
#[derive(Clone)]
pub struct OverrideArgs {
    /// The table to register in.
    pub table: Path,
    /// The interface, with its type arguments.
    pub of: Option<Path>,
    /// Tables whose override of the same function is hidden on purpose.
    pub hides: Vec<Path>,
    /// Lints to keep quiet.
    pub allow: Vec<Ident>,
}

/// The arguments of `#[overlay_stack(..)]`.
#[derive(Clone)]
pub struct StackArgs {
    /// Tables and stacks, highest first.
    pub tables: Vec<StackEntry>,
    /// Interfaces, with their type arguments.
    pub implements: Vec<StackEntry>,
    /// Types that the device cannot compute in.
    pub lacks: Vec<Ident>,
    /// Lints to keep quiet.
    pub allow: Vec<Ident>,
    /// Whether the stack is for unit tests, and so may lack bodies.
    pub for_tests: bool,
}

/// An entry of `tables(..)` or `implements(..)`.
#[derive(Clone)]
pub struct StackEntry {
    /// The predicate of each `#[cfg(..)]` before it. It is there only if they all hold.
    pub conditions: Vec<TokenStream>,
    /// What it names.
    pub path: Path,
}

impl Parse for StackEntry {
    fn parse(input: ParseStream) -> Result<Self> {
        let condition = |attr: Attribute| match attr.meta.require_list() {
            Ok(list) if list.path.is_ident("cfg") => Ok(list.tokens.clone()),
            _ => Err(Error::new_spanned(
                attr,
                "only `#[cfg(..)]` can stand before an entry",
            )),
        };
        let attrs = Attribute::parse_outer(input)?;
        Ok(StackEntry {
            conditions: attrs.into_iter().map(condition).collect::<Result<_>>()?,
            path: path(input)?,
        })
    }
}

impl Parse for TableArgs {
    fn parse(input: ParseStream) -> Result<Self> {
        let (flags, interfaces): (Vec<Path>, _) = input
            .parse_terminated(path, Token![,])?
            .into_iter()
            .partition(|path| path.is_ident("shared"));
        Ok(TableArgs {
            interfaces,
            shared: !flags.is_empty(),
        })
    }
}

impl Parse for OverrideArgs {
    fn parse(input: ParseStream) -> Result<Self> {
        const EXPECTED: &str = "expected `table = ..`, `of = ..`, `hides(..)` or `allow(..)`";
        let (mut table, mut of) = (None, None);
        let (mut hides, mut allow) = (Vec::new(), Vec::new());
        each_argument(input, EXPECTED, |key| {
            match key.to_string().as_str() {
                "table" => assign(input, key, &mut table)?,
                "of" => assign(input, key, &mut of)?,
                "hides" => hides.extend(list(input, key, path)?),
                "allow" => allow.extend(list(input, key, lint_name)?),
                _ => return Err(unknown_argument(key, EXPECTED)),
            }
            Ok(())
        })?;
        let message = "an override needs a table: write `#[device_override(table = MyTable)]`";
        Ok(OverrideArgs {
            table: table.ok_or_else(|| Error::new(Span::call_site(), message))?,
            of,
            hides,
            allow,
        })
    }
}

impl Parse for StackArgs {
    fn parse(input: ParseStream) -> Result<Self> {
        const EXPECTED: &str =
            "expected `tables(..)`, `implements(..)`, `lacks(..)`, `allow(..)` or `for_tests`";
        let (mut tables, mut implements) = (Vec::new(), Vec::new());
        let (mut lacks, mut allow, mut for_tests) = (Vec::new(), Vec::new(), false);
        each_argument(input, EXPECTED, |key| {
            match key.to_string().as_str() {
                "tables" => tables.extend(list(input, key, StackEntry::parse)?),
                "implements" => implements.extend(list(input, key, StackEntry::parse)?),
                "for_tests" => for_tests = true,
                "lacks" => lacks.extend(list(input, key, Ident::parse)?),
                "allow" => allow.extend(list(input, key, lint_name)?),
                _ => return Err(unknown_argument(key, EXPECTED)),
            }
            Ok(())
        })?;
        Ok(StackArgs {
            tables,
            implements,
            lacks,
            allow,
            for_tests,
        })
    }
}

fn each_argument(
    input: ParseStream,
    expected: &str,
    mut parse_value: impl FnMut(&Ident) -> Result<()>,
) -> Result<()> {
    while !input.is_empty() {
        let key = Ident::parse_any(input).map_err(|error| Error::new(error.span(), expected))?;
        parse_value(&key)?;
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(())
}

fn unknown_argument(key: &Ident, expected: &str) -> Error {
    Error::new(key.span(), format!("unknown argument `{key}`: {expected}"))
}

fn assign(input: ParseStream, key: &Ident, slot: &mut Option<Path>) -> Result<()> {
    if !input.peek(Token![=]) {
        return Err(Error::new(key.span(), format!("expected `{key} = Path`")));
    }
    input.parse::<Token![=]>()?;
    match slot.replace(path(input)?) {
        Some(_) => Err(Error::new(key.span(), format!("`{key}` is given twice"))),
        None => Ok(()),
    }
}

fn list<T>(input: ParseStream, key: &Ident, entry: fn(ParseStream) -> Result<T>) -> Result<Vec<T>> {
    if !input.peek(token::Paren) {
        return Err(Error::new(key.span(), format!("expected `{key}(..)`")));
    }
    let entries;
    parenthesized!(entries in input);
    let entries = entries.parse_terminated(entry, Token![,])?;
    Ok(entries.into_iter().collect())
}

fn path(input: ParseStream) -> Result<Path> {
    if input.peek(syn::LitStr) {
        return Err(input.error("expected a path, without quotes"));
    }
    input.parse()
}

fn lint_name(input: ParseStream) -> Result<Ident> {
    let name: Ident = input.parse()?;
    if input.peek(Token![-]) {
        return Err(input.error("inside `allow(..)`, a lint's name is written with `_`"));
    }
    Ok(name)
}
