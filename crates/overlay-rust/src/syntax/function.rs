//! Signatures, generics and traits as they are written.

use syn::visit::Visit;
use syn::{FnArg, GenericParam, Pat, ReturnType, TraitItem, WherePredicate};

use super::locals::Locals;
use super::types::name;
use super::{Body, Path, Reader, Type};
use crate::text::Span;
use crate::text::imports::Name;

#[derive(Clone, Debug, Default)]
pub struct Generics {
    /// Without lifetimes.
    pub parameters: Vec<Parameter>,
    /// Each trait that a named type, such as `T` or `Self`, is bound by.
    pub bounds: Vec<(Name, Path)>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Name,
    /// The type of a constant parameter.
    pub constant: Option<Type>,
    pub default: Option<Type>,
}

impl Generics {
    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.parameters.iter().map(|it| &it.name)
    }

    pub fn bounds_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Path> {
        self.bounds
            .iter()
            .filter(move |(bound, _)| **bound == *name)
            .map(|(_, path)| path)
    }
}

#[derive(Debug)]
pub struct Function {
    pub name: Name,
    pub name_span: Span,
    /// From the name to the end of the result type.
    pub written: Span,
    /// The inside of each attribute that may be a condition.
    pub attributes: Vec<Span>,
    pub is_unsafe: bool,
    pub tracks_caller: bool,
    pub generics: Generics,
    pub parameters: Vec<(Option<Name>, Type)>,
    pub has_conditional_parameter: bool,
    pub result: Type,
    pub body: Option<Body>,
}

#[derive(Debug, Default)]
pub struct Trait {
    /// The supertraits are among the bounds of `Self`.
    pub generics: Generics,
    pub functions: Vec<Function>,
    pub route: device_overlay_syntax::Route,
}

impl Reader {
    pub(super) fn generics(self, generics: &syn::Generics) -> Generics {
        let mut read = Generics::default();
        for parameter in &generics.params {
            let (ident, constant, default) = match parameter {
                GenericParam::Lifetime(_) => continue,
                GenericParam::Type(it) => {
                    read.bounds.extend(
                        self.bounds(&it.bounds)
                            .into_iter()
                            .map(|path| (name(&it.ident), path)),
                    );
                    (
                        &it.ident,
                        None,
                        it.default.as_ref().map(|(_, ty)| self.ty(ty)),
                    )
                }
                GenericParam::Const(it) => (
                    &it.ident,
                    Some(self.ty(&it.ty)),
                    it.default.as_ref().map(|(_, value)| self.constant(value)),
                ),
            };
            read.parameters.push(Parameter {
                name: name(ident),
                constant,
                default,
            });
        }
        for predicate in generics
            .where_clause
            .iter()
            .flat_map(|clause| &clause.predicates)
        {
            if let WherePredicate::Type(it) = predicate
                && let Some(bound) = self.ty(&it.bounded_ty).as_name()
            {
                read.bounds.extend(
                    self.bounds(&it.bounds)
                        .into_iter()
                        .map(|path| (bound.into(), path)),
                );
            }
        }
        read
    }

    pub(super) fn conditions(self, attributes: &[syn::Attribute]) -> impl Iterator<Item = Span> {
        let conditions = attributes
            .iter()
            .filter(|it| it.path().is_ident("cfg") || it.path().is_ident("cfg_attr"));
        conditions.map(move |it| self.inside(it.bracket_token.span))
    }

    pub(super) fn inside(self, brackets: proc_macro2::extra::DelimSpan) -> Span {
        let whole = self.span(brackets.join());
        Span {
            start: whole.start + 1,
            end: whole.end - 1,
        }
    }

    pub(super) fn function(
        self,
        attributes: &[syn::Attribute],
        signature: &syn::Signature,
        body: Option<&syn::Block>,
    ) -> Function {
        let mut locals = Locals::default();
        let (mut parameters, mut has_conditional_parameter) = (Vec::new(), false);
        for input in &signature.inputs {
            let FnArg::Typed(input) = input else { continue };
            locals.visit_pat(&input.pat);
            let ident = if let Pat::Ident(it) = &*input.pat {
                Some(name(&it.ident))
            } else {
                None
            };
            has_conditional_parameter |= self.conditions(&input.attrs).next().is_some();
            parameters.push((ident, self.ty(&input.ty)));
        }
        let result = match &signature.output {
            ReturnType::Default => None,
            ReturnType::Type(_, ty) => Some((self.ty(ty), &**ty)),
        };
        let name_span = self.span(signature.ident.span());
        let end = match &result {
            None => self.span(signature.paren_token.span.join()),
            Some((Type::Path(path), _)) => path.span,
            Some((_, ty)) => self.span_of(ty),
        };
        Function {
            name: name(&signature.ident),
            name_span,
            written: name_span.to(end),
            attributes: self.conditions(attributes).collect(),
            is_unsafe: matches!(signature.safety, syn::Safety::Unsafe(_)),
            tracks_caller: device_overlay_syntax::track_caller(attributes).is_some(),
            generics: self.generics(&signature.generics),
            parameters,
            has_conditional_parameter,
            result: result.map_or_else(Type::unit, |(ty, _)| ty),
            body: body
                .map(|body| self.body(self.inside(body.brace_token.span), &body.stmts, locals)),
        }
    }

    pub(super) fn read_trait(self, item: &syn::ItemTrait) -> Trait {
        let mut generics = self.generics(&item.generics);
        generics.bounds.extend(
            self.bounds(&item.supertraits)
                .into_iter()
                .map(|path| ("Self".into(), path)),
        );
        let functions = item.items.iter().filter_map(|item| match item {
            TraitItem::Fn(it) => Some(self.function(&it.attrs, &it.sig, it.default.as_ref())),
            _ => None,
        });
        Trait {
            generics,
            functions: functions.collect(),
            route: device_overlay_syntax::route(item),
        }
    }
}
