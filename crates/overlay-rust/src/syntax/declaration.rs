//! Parses an item that has one of the four attributes, with the grammar that the macros use.

use device_overlay_syntax as grammar;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;

use super::types::name;
use super::{Function, Path, Reader, Trait, parse};
use crate::text::imports::Name;
use crate::text::{Span, SyntaxError};

/// Which of the four attributes an item has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Interface,
    Table,
    Override,
    Stack,
}

impl Role {
    pub const NAMES: [(&str, Role); 4] = [
        ("overridable", Role::Interface),
        ("overlay_table", Role::Table),
        ("device_override", Role::Override),
        ("overlay_stack", Role::Stack),
    ];

    pub fn from_name(name: &str) -> Option<Role> {
        Some(Role::NAMES.iter().find(|known| known.0 == name)?.1)
    }
}

#[derive(Default)]
pub struct Declaration {
    /// `None` if the arguments, or the kind of item, leave nothing to go on.
    pub arguments: Option<Arguments>,
    /// What the macro would refuse.
    pub refusals: Vec<SyntaxError>,
}

pub enum Arguments {
    Interface(Trait),
    Table(TableArguments),
    Override(OverrideArguments, Vec<Overriding>),
    Stack(StackArguments),
}

impl Arguments {
    pub fn allow(&self) -> &[Listed] {
        match self {
            Arguments::Override(it, _) => &it.allow,
            Arguments::Stack(it) => &it.allow,
            Arguments::Interface(_) | Arguments::Table(_) => &[],
        }
    }
}

pub struct TableArguments {
    pub interfaces: Vec<Path>,
    pub is_shared: bool,
}

pub struct OverrideArguments {
    pub table: Path,
    pub of: Option<Path>,
    pub hides: Vec<Path>,
    pub allow: Vec<Listed>,
}

pub struct Overriding {
    pub function: Function,
    /// For an override of all instances, its parameters that stand for the interface's.
    pub instance_parameters: Vec<Name>,
    /// `Next` stands among the tokens of a body that has macro calls, which may hide it.
    pub has_next: bool,
}

pub struct StackArguments {
    pub tables: Vec<Path>,
    pub implements: Vec<Path>,
    pub lacks: Vec<Listed>,
    pub allow: Vec<Listed>,
}

pub struct Listed {
    pub name: Name,
    pub span: Span,
}

/// `arguments` are those of the attribute, which is part of the `item`.
pub fn declaration(
    text: &str,
    item: Span,
    role: Role,
    arguments: Span,
) -> Result<Declaration, SyntaxError> {
    parse(text, item, |reader, tokens| {
        let (arguments, item) = reader.take_attribute(tokens, arguments);
        let (arguments, checked) = match reader.declaration(role, arguments, &syn::parse2(item)?) {
            Ok((arguments, checked)) => (arguments, checked.err()),
            Err(error) => (None, Some(error)),
        };
        Ok(Declaration {
            arguments,
            refusals: checked
                .into_iter()
                .flatten()
                .map(|it| reader.error(it))
                .collect(),
        })
    })
}

impl Reader {
    /// Splits an item as rustc does before it calls the attribute, which never sees a `cfg_attr`.
    fn take_attribute(self, tokens: TokenStream, arguments: Span) -> (TokenStream, TokenStream) {
        let (mut found, mut kept) = (TokenStream::new(), Vec::new());
        for token in tokens {
            if let (TokenTree::Group(group), Some(TokenTree::Punct(mark))) = (&token, kept.last())
                && mark.as_char() == '#'
                && group.delimiter() == Delimiter::Bracket
            {
                let is_ours = self.span(group.span()).contains(arguments);
                if is_ours {
                    found = self.find_arguments(group.stream(), arguments);
                }
                if is_ours
                    || matches!(group.stream().into_iter().next(), Some(TokenTree::Ident(it)) if it == "cfg_attr")
                {
                    kept.pop();
                    continue;
                }
            }
            kept.push(token);
        }
        (found, kept.into_iter().collect())
    }

    fn find_arguments(self, tokens: TokenStream, arguments: Span) -> TokenStream {
        let inner = tokens.into_iter().find_map(|token| match token {
            TokenTree::Group(group) if self.span(group.span()).contains(arguments) => Some(group),
            _ => None,
        });
        match inner {
            Some(group) if self.inside(group.delim_span()) == arguments => group.stream(),
            Some(group) => self.find_arguments(group.stream(), arguments),
            None => TokenStream::new(),
        }
    }

    fn declaration(
        self,
        role: Role,
        arguments: TokenStream,
        item: &syn::Item,
    ) -> syn::Result<(Option<Arguments>, syn::Result<()>)> {
        let paths = |paths: &[syn::Path]| paths.iter().map(|path| self.path(path)).collect();
        let entries = |list: &[grammar::Entry]| list.iter().map(|it| self.path(&it.path)).collect();
        let listed = |names: &[syn::Ident]| {
            names
                .iter()
                .map(|it| Listed {
                    name: name(it),
                    span: self.span(it.span()),
                })
                .collect()
        };
        let is_struct = matches!(item, syn::Item::Struct(_));
        Ok(match role {
            Role::Interface => {
                let read = if let syn::Item::Trait(it) = item {
                    Some(Arguments::Interface(self.read_trait(it)))
                } else {
                    None
                };
                (read, grammar::check_interface(arguments, item))
            }
            Role::Table => {
                let arguments: grammar::TableArgs = syn::parse2(arguments)?;
                let read = Arguments::Table(TableArguments {
                    interfaces: paths(&arguments.interfaces),
                    is_shared: arguments.shared,
                });
                (
                    is_struct.then_some(read),
                    grammar::check_table(&arguments, item),
                )
            }
            Role::Stack => {
                let arguments: grammar::StackArgs = syn::parse2(arguments)?;
                let read = StackArguments {
                    tables: entries(&arguments.tables),
                    implements: entries(&arguments.implements),
                    lacks: listed(&arguments.lacks),
                    allow: listed(&arguments.allow),
                };
                (
                    is_struct.then_some(Arguments::Stack(read)),
                    grammar::check_stack(&arguments, item),
                )
            }
            Role::Override => {
                let arguments: grammar::OverrideArgs = syn::parse2(arguments)?;
                let overriding = |function| self.overriding(function, arguments.of.as_ref());
                let functions = match item {
                    syn::Item::Fn(function) => overriding(function).into_iter().collect(),
                    syn::Item::Mod(module) => grammar::module_overrides(module)
                        .filter_map(overriding)
                        .collect(),
                    _ => Vec::new(),
                };
                let read = OverrideArguments {
                    table: self.path(&arguments.table),
                    of: arguments.of.as_ref().map(|of| self.path(of)),
                    hides: paths(&arguments.hides),
                    allow: listed(&arguments.allow),
                };
                (
                    Some(Arguments::Override(read, functions)),
                    grammar::check_override(&arguments, item),
                )
            }
        })
    }

    /// `None` if `of` selects no instance that can be named.
    fn overriding(self, item: &syn::ItemFn, of: Option<&syn::Path>) -> Option<Overriding> {
        let instance_parameters = match of
            .map(|of| grammar::instance(of, &item.sig.generics))
            .transpose()
            .ok()?
        {
            Some(grammar::Instance::All(parameters)) => parameters.iter().map(name).collect(),
            _ => Vec::new(),
        };
        let function = self.function(&item.attrs, &item.sig, Some(&item.block));
        let has_macros = function.body.as_ref().is_some_and(|body| body.has_macros());
        let has_next = has_macros && grammar::mentions_next(item.block.to_token_stream());
        Some(Overriding {
            function,
            instance_parameters,
            has_next,
        })
    }
}
