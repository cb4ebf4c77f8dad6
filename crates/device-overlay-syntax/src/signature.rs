//! The functions that cannot be dispatched through a stack.

use quote::ToTokens;
use syn::{Attribute, FnArg, Safety, Signature, WherePredicate};

use crate::check::Refusals;
use crate::find_ident;

/// Where a function stands.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Interface,
    Override,
}

pub(crate) fn check(refusals: &mut Refusals, role: Role, attrs: &[Attribute], sig: &Signature) {
    if let Some(token) = &sig.asyncness {
        let message = "an overridable function cannot be `async`: return a named future type";
        refusals.add(token, message);
    }
    if let Some(token) = &sig.constness {
        let message = "an overridable function cannot be `const`: remove it, or keep the value \
                       as a constant in a plain supertrait";
        refusals.add(token, message);
    }
    if let Some(abi) = &sig.abi {
        let message = "an overridable function cannot be `extern`: call an `extern` function \
                       from its body";
        refusals.add(abi, message);
    }
    if let Some(variadic) = &sig.variadic {
        let message = "an overridable function cannot be variadic: take a slice";
        refusals.add(variadic, message);
    }
    if let Some(token) = find_ident(sig.output.to_token_stream(), |ident| ident == "impl") {
        let message = "an overridable function cannot return `impl Trait`, since each override \
                       would return another type: name the type";
        refusals.add(token, message);
    }
    let target_feature = attrs.iter().find(|it| it.path().is_ident("target_feature"));
    if let Some(attr) = target_feature.filter(|_| !matches!(sig.safety, Safety::Unsafe(_))) {
        let message = "`#[target_feature]` cannot be on a safe overridable function: put it on a \
                       helper, and call that in an `unsafe` block";
        refusals.add(attr, message);
    }
    check_self(refusals, role, sig);
}

fn check_self(refusals: &mut Refusals, role: Role, sig: &Signature) {
    let mut parts = sig.generics.params.to_token_stream();
    for input in &sig.inputs {
        match input {
            FnArg::Receiver(receiver) => refusals.add(
                receiver,
                "an overridable function cannot take `self`, since a device is a type and has no \
                 value: pass the data as an ordinary parameter",
            ),
            FnArg::Typed(input) => input.ty.to_tokens(&mut parts),
        }
    }
    sig.output.to_tokens(&mut parts);
    let mut message = "`Self` cannot appear in an overridable function's signature: make the \
                       function or its interface generic over that type";
    let mut found = find_ident(parts, |ident| ident == "Self");
    if role == Role::Interface && found.is_none() {
        let predicates = sig.generics.where_clause.iter();
        found = predicates
            .flat_map(|clause| &clause.predicates)
            .map(WherePredicate::to_token_stream)
            .find_map(|tokens| find_ident(tokens, |ident| ident == "Self"));
        message = "an interface's function cannot have a bound on `Self`: make it a supertrait";
    }
    if let Some(ident) = found {
        refusals.add(ident, message);
    }
}
