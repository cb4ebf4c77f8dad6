//! How calls of an interface reach its overrides.

use quote::ToTokens;
use syn::{
    Attribute, Generics, Ident, ItemTrait, Meta, TraitItem, TraitItemFn, TypeParamBound,
    WherePredicate,
};

use crate::find_ident;

/// An override is a type that implements a trait, and it can name no trait of the interface's
/// crate but the interface. It does not have that interface's supertraits: only the device does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Route {
    /// The override implements the interface, whose supertraits become bounds on a hidden parameter
    /// for the device. They are still implied, but their types lose the short form `D::Type`.
    #[default]
    Trait,
    /// The supertraits stay as they are, and the override is a constant function pointer, which
    /// cannot be generic, `async` or `#[track_caller]`.
    Pointer,
}

/// The route of `interface`.
pub fn route(interface: &ItemTrait) -> Route {
    let needs_trait = |member: &TraitItem| matches!(member, TraitItem::Fn(it) if !fits_pointer(it));
    if supertraits(interface).0.is_empty() || interface.items.iter().any(needs_trait) {
        Route::Trait
    } else {
        Route::Pointer
    }
}

/// The bounds on `Self` other than `Sized`, wherever they stand, and the generics without them.
pub fn supertraits(interface: &ItemTrait) -> (Vec<TypeParamBound>, Generics) {
    let mut generics = interface.generics.clone();
    let mut bounds: Vec<_> = interface.supertraits.iter().cloned().collect();
    for predicate in generics
        .where_clause
        .take()
        .into_iter()
        .flat_map(|it| it.predicates)
    {
        match predicate {
            WherePredicate::Type(it)
                if it.lifetimes.is_none()
                    && it.bounded_ty.to_token_stream().to_string() == "Self" =>
            {
                bounds.extend(it.bounds);
            }
            other => generics.make_where_clause().predicates.push(other),
        }
    }
    bounds.retain(|it| !matches!(it, TypeParamBound::Trait(it) if it.path.is_ident("Sized")));
    (bounds, generics)
}

/// The attribute that is `#[track_caller]`, or may become it.
pub fn track_caller(attrs: &[Attribute]) -> Option<&Attribute> {
    let is_name = |name: &Ident| name == "track_caller";
    attrs.iter().find(|attr| match &attr.meta {
        Meta::List(it) if it.path.is_ident("cfg_attr") => {
            find_ident(it.tokens.clone(), is_name).is_some()
        }
        meta => meta.path().get_ident().is_some_and(is_name),
    })
}

fn fits_pointer(function: &TraitItemFn) -> bool {
    let sig = &function.sig;
    sig.generics.params.is_empty()
        && sig.generics.where_clause.is_none()
        && sig.asyncness.is_none()
        && find_ident(sig.to_token_stream(), |ident| ident == "impl").is_none()
        && track_caller(&function.attrs).is_none()
}
