//! Parses an item that has one of the four attributes, with the grammar that the macros use.

use device_overlay_syntax as grammar;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, quote};

use super::types::name;
use super::{Function, Generics, ImplHeader, Path, Reader, Trait, Type, parse};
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
    StackImpl(StackImpl),
}

impl Arguments {
    pub fn allow(&self) -> &[Listed] {
        match self {
            Arguments::Override(it, _) => &it.allow,
            Arguments::Stack(it) => &it.allow,
            Arguments::Interface(_) | Arguments::Table(_) | Arguments::StackImpl(_) => &[],
        }
    }
}

pub struct TableArguments {
    pub interfaces: Vec<Path>,
    pub is_shared: bool,
}

pub struct OverrideArguments {
    pub table: Path,
    /// For an `impl`, the interface in its header.
    pub of: Option<Path>,
    /// For each argument of `of`, whether it depends on the device.
    pub open: Vec<bool>,
    /// `None` unless the attribute is on an `impl`.
    pub header: Option<Box<ImplHeader>>,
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
    /// Those of the struct or enum.
    pub generics: Generics,
    pub tables: Vec<ConditionalPath>,
    pub implements: Vec<ConditionalPath>,
    pub lacks: Vec<Listed>,
    pub allow: Vec<Listed>,
    pub for_tests: bool,
}

pub struct ConditionalPath {
    /// The predicate of each `#[cfg]` before it.
    pub conditions: Vec<Span>,
    pub path: Path,
}

/// The long form of an entry of `implements(..)`.
pub struct StackImpl {
    pub header: ImplHeader,
    /// The types and constants that it gives.
    pub given: Vec<Given>,
}

pub struct Given {
    pub name: Name,
    pub span: Span,
    /// The inside of each attribute that may be a condition.
    pub attributes: Vec<Span>,
    /// `None` for a constant, and for a type with parameters.
    pub ty: Option<Type>,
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
        let (arguments, item) = reader.take_attribute(tokens, role, arguments);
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
    /// Of a `cfg_attr` there is kept only the name of the attribute that may share an `impl`.
    fn take_attribute(
        self,
        tokens: TokenStream,
        role: Role,
        arguments: Span,
    ) -> (TokenStream, TokenStream) {
        let partner = match role {
            Role::Stack => quote!(device_override),
            _ => quote!(overlay_stack),
        };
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
                let is_conditional = matches!(group.stream().into_iter().next(),
                    Some(TokenTree::Ident(it)) if it == "cfg_attr");
                if is_ours || is_conditional {
                    match is_conditional && group.to_string().contains(&partner.to_string()) {
                        true => kept.extend(quote!([#partner])),
                        false => drop(kept.pop()),
                    }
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
        Ok(match role {
            Role::Interface => {
                let read = match item {
                    syn::Item::Trait(it) => Some(Arguments::Interface(self.read_trait(it))),
                    _ => None,
                };
                (read, grammar::check_interface(arguments, item))
            }
            Role::Table => {
                let arguments: grammar::TableArgs = syn::parse2(arguments)?;
                let read = Arguments::Table(TableArguments {
                    interfaces: self.paths(&arguments.interfaces),
                    is_shared: arguments.shared,
                });
                (
                    matches!(item, syn::Item::Struct(_)).then_some(read),
                    grammar::check_table(&arguments, item),
                )
            }
            Role::Stack => {
                let arguments: grammar::StackArgs = syn::parse2(arguments)?;
                (
                    self.stack(&arguments, item),
                    grammar::check_stack(&arguments, item),
                )
            }
            Role::Override => {
                let arguments: grammar::OverrideArgs = syn::parse2(arguments)?;
                (
                    Some(self.overrides(&arguments, item)),
                    grammar::check_override(&arguments, item),
                )
            }
        })
    }

    fn paths(self, paths: &[syn::Path]) -> Vec<Path> {
        paths.iter().map(|path| self.path(path)).collect()
    }

    fn listed(self, names: &[syn::Ident]) -> Vec<Listed> {
        let listed = names.iter().map(|it| Listed {
            name: name(it),
            span: self.span(it.span()),
        });
        listed.collect()
    }

    fn entries(self, entries: &[grammar::StackEntry]) -> Vec<ConditionalPath> {
        let entries = entries.iter().map(|it| ConditionalPath {
            conditions: it.conditions.iter().map(|it| self.span_of(it)).collect(),
            path: self.path(&it.path),
        });
        entries.collect()
    }

    fn stack(self, arguments: &grammar::StackArgs, item: &syn::Item) -> Option<Arguments> {
        let generics = match item {
            syn::Item::Struct(it) => &it.generics,
            syn::Item::Enum(it) => &it.generics,
            syn::Item::Impl(it) => {
                let given = it.items.iter().filter_map(|member| {
                    let (ident, attributes, ty) = match member {
                        syn::ImplItem::Type(it) => {
                            let ty = it.generics.params.is_empty().then(|| self.ty(&it.ty));
                            (&it.ident, &it.attrs, ty)
                        }
                        syn::ImplItem::Const(it) => (&it.ident, &it.attrs, None),
                        _ => return None,
                    };
                    Some(Given {
                        name: name(ident),
                        span: self.span(ident.span()),
                        attributes: self.conditions(attributes).collect(),
                        ty,
                    })
                });
                return Some(Arguments::StackImpl(StackImpl {
                    header: self.impl_header(it),
                    given: given.collect(),
                }));
            }
            _ => return None,
        };
        Some(Arguments::Stack(StackArguments {
            generics: self.generics(generics),
            tables: self.entries(&arguments.tables),
            implements: self.entries(&arguments.implements),
            lacks: self.listed(&arguments.lacks),
            allow: self.listed(&arguments.allow),
            for_tests: arguments.for_tests,
        }))
    }

    /// Leaves out the functions for which the interface's arguments select no instance.
    fn overrides(self, arguments: &grammar::OverrideArgs, item: &syn::Item) -> Arguments {
        let of = arguments.of.as_ref();
        let mentions_self = |it: &&syn::GenericArgument| {
            grammar::find_ident(it.to_token_stream(), |it| it == "Self").is_some()
        };
        let of_arguments = of.map(grammar::type_arguments).unwrap_or_default();
        let mut read = OverrideArguments {
            table: self.path(&arguments.table),
            of: of.map(|of| self.path(of)),
            open: of_arguments.iter().map(mentions_self).collect(),
            header: None,
            hides: self.paths(&arguments.hides),
            allow: self.listed(&arguments.allow),
        };
        let alone = |it: &syn::ItemFn| {
            let instance = of.map(|of| grammar::instance(of, &it.sig.generics));
            let instance = instance.unwrap_or(Ok(grammar::Instance::One)).ok()?;
            Some(self.overriding(&it.attrs, &it.sig, &it.block, &instance, &[]))
        };
        let functions = match item {
            syn::Item::Fn(it) => Vec::from_iter(alone(it)),
            syn::Item::Mod(it) => grammar::module_overrides(it).filter_map(alone).collect(),
            syn::Item::Impl(it) => {
                let header = self.impl_header(it);
                (read.of, read.open) = (header.of_trait.clone(), grammar::open_arguments(it));
                let mut of_device = Vec::from_iter(header.generics.names().cloned());
                of_device.retain(|it| header.for_type.mentions(it));
                read.header = Some(Box::new(header));
                let instance = grammar::impl_instance(it).ok();
                let instance = instance.filter(|_| it.trait_.is_some());
                let functions = it.items.iter().filter_map(|member| match member {
                    syn::ImplItem::Fn(it) => Some(self.overriding(
                        &it.attrs,
                        &it.sig,
                        &it.block,
                        instance.as_ref()?,
                        &of_device,
                    )),
                    _ => None,
                });
                functions.collect()
            }
            _ => Vec::new(),
        };
        Arguments::Override(read, functions)
    }

    fn overriding(
        self,
        attributes: &[syn::Attribute],
        signature: &syn::Signature,
        block: &syn::Block,
        instance: &grammar::Instance,
        of_device: &[Name],
    ) -> Overriding {
        let function = self.function(attributes, signature, Some(block), of_device);
        let has_macros = function.body.as_ref().is_some_and(|body| body.has_macros());
        Overriding {
            function,
            instance_parameters: match instance {
                grammar::Instance::All(parameters) => parameters.iter().map(name).collect(),
                grammar::Instance::One => Vec::new(),
            },
            has_next: has_macros && grammar::mentions_next(block.to_token_stream()),
        }
    }
}
