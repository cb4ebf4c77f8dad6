//! Signatures, generics and traits as they are written.

use std::sync::Arc;

use syn::{FnArg, GenericParam, Pat, ReceiverKind, ReturnType, TraitItem, WherePredicate};

use super::locals::{Inputs, Locals, Value};
use super::types::name;
use super::{Body, Path, Reader, Type};
use crate::text::Span;
use crate::text::imports::{Name, NamePath};

#[derive(Clone, Debug, Default)]
pub struct Generics {
    /// Without lifetimes.
    pub parameters: Vec<Parameter>,
    /// Each trait that a named type, such as `T` or `Self`, is bound by. The `impl Trait` of a
    /// parameter goes by [`anonymous`].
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
    /// The inside of each attribute but for doc comments.
    pub attributes: Vec<Span>,
    pub is_unsafe: bool,
    pub is_async: bool,
    pub tracks_caller: bool,
    pub generics: Generics,
    /// A receiver is the first, with the name `self`.
    pub parameters: Vec<(Option<Name>, Type)>,
    pub has_conditional_parameter: bool,
    pub result: Type,
    pub body: Option<Body>,
}

impl Function {
    pub fn has_receiver(&self) -> bool {
        matches!(self.parameters.first(), Some((Some(name), _)) if &**name == "self")
    }

    /// The index of the parameter that a store's `target` stands for, if it does.
    pub fn lent(target: &NamePath) -> Option<usize> {
        target.last().strip_prefix(LENT)?.parse().ok()
    }

    /// The name of the type parameter that the parameter at `index` has or points to, if that
    /// may be one.
    pub fn type_parameter(&self, index: usize) -> Option<Name> {
        let ty = declared(&self.parameters.get(index)?.1, index).ty?;
        (ty.segments.len() == 1).then(|| ty.last().into())
    }
}

/// Starts the name of what a parameter refers to, which no identifier can be.
const LENT: &str = "Parameter ";

/// A name for the `impl Trait` of the parameter at `index`, which no identifier can be.
fn anonymous(index: usize) -> Name {
    format!("Impl {index}").into()
}

/// The value of the parameter at `index`, whose type is `ty`.
fn declared(ty: &Type, index: usize) -> Value {
    let mut value = Value::of_type(ty);
    value.inputs = Inputs::parameter(index);
    if value.ty.is_some() && matches!(ty, Type::Built(name, _) if &**name == "&") {
        value.of_static = Some(Arc::new(NamePath::single(&format!("{LENT}{index}"))));
    }
    if let Type::Impl(_) = ty.without_references() {
        value.ty = Some(Arc::new(NamePath::single(&anonymous(index))));
    }
    value
}

/// A type or a constant of a trait.
#[derive(Debug)]
pub struct Member {
    pub name: Name,
    pub has_default: bool,
    /// The inside of each attribute that may be a condition.
    pub attributes: Vec<Span>,
}

#[derive(Debug, Default)]
pub struct Trait {
    /// The supertraits are among the bounds of `Self`.
    pub generics: Generics,
    pub functions: Vec<Function>,
    pub members: Vec<Member>,
    /// A macro call among its items may declare more.
    pub has_macro_calls: bool,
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

    /// `of_device` are the type parameters round it that differ from device to device.
    pub(super) fn function(
        self,
        attributes: &[syn::Attribute],
        signature: &syn::Signature,
        body: Option<&syn::Block>,
        of_device: &[Name],
    ) -> Function {
        let (mut locals, mut generics) = (Locals::default(), self.generics(&signature.generics));
        locals.add_types(of_device, Inputs::DEVICE);
        locals.add_types(generics.names(), Inputs::TYPES);
        let (mut parameters, mut has_conditional_parameter) = (Vec::new(), false);
        for (index, input) in signature.inputs.iter().enumerate() {
            let (attributes, ident, ty) = match input {
                FnArg::Receiver(it) => {
                    let ty = self.receiver(it);
                    let value = Value {
                        inputs: Inputs::DEVICE,
                        ..Value::of_type(&ty)
                    };
                    locals.add("self".into(), value);
                    (&it.attrs, Some("self".into()), ty)
                }
                FnArg::Typed(it) => {
                    let ty = self.ty(&it.ty);
                    locals.bind(&it.pat, declared(&ty, index));
                    let ident = match &*it.pat {
                        Pat::Ident(it) => Some(name(&it.ident)),
                        _ => None,
                    };
                    (&it.attrs, ident, ty)
                }
            };
            if let Type::Impl(bounds) = ty.without_references() {
                (generics.bounds).extend(bounds.iter().map(|it| (anonymous(index), it.clone())));
            }
            has_conditional_parameter |= self.conditions(attributes).next().is_some();
            parameters.push((ident, ty));
        }
        let is_async = signature.asyncness.is_some();
        let attributes_but_docs = attributes.iter().filter(|it| !it.path().is_ident("doc"));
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
            attributes: Vec::from_iter(
                attributes_but_docs.map(|it| self.inside(it.bracket_token.span)),
            ),
            is_async,
            is_unsafe: matches!(signature.safety, syn::Safety::Unsafe(_)),
            tracks_caller: device_overlay_syntax::track_caller(attributes).is_some(),
            generics,
            parameters,
            has_conditional_parameter,
            result: result.map_or_else(Type::unit, |(ty, _)| ty),
            body: body.map(|body| {
                self.body(
                    self.inside(body.brace_token.span),
                    &body.stmts,
                    locals,
                    is_async,
                )
            }),
        }
    }

    fn receiver(self, it: &syn::Receiver) -> Type {
        let own = Type::Path(Path {
            names: NamePath::single("Self"),
            arguments: Vec::new(),
            outer_arguments: 0,
            fixed: Vec::new(),
            span: self.span(it.self_token.span),
        });
        match &it.kind {
            ReceiverKind::Value => own,
            ReceiverKind::Reference(_, _, None) => Type::Built("&".into(), vec![own]),
            ReceiverKind::Reference(..) => Type::Built("&mut".into(), vec![own]),
            ReceiverKind::Typed(_, ty) => self.ty(ty),
            _ => Type::Other(self.span_of(it)),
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
            TraitItem::Fn(it) => Some(self.function(&it.attrs, &it.sig, it.default.as_ref(), &[])),
            _ => None,
        });
        let members = item.items.iter().filter_map(|item| {
            let (ident, has_default, attributes) = match item {
                TraitItem::Type(it) => (&it.ident, it.default.is_some(), &it.attrs),
                TraitItem::Const(it) => (&it.ident, it.default.is_some(), &it.attrs),
                _ => return None,
            };
            Some(Member {
                name: name(ident),
                has_default,
                attributes: self.conditions(attributes).collect(),
            })
        });
        Trait {
            generics,
            functions: functions.collect(),
            members: members.collect(),
            has_macro_calls: (item.items.iter()).any(|it| matches!(it, TraitItem::Macro(_))),
            route: device_overlay_syntax::route(item),
        }
    }
}
