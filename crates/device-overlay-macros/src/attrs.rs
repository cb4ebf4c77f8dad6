//! Sorts a function's attributes among the items generated from it.

use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token, parse_quote};

const LINT_LEVELS: &[&str] = &["allow", "warn", "deny", "forbid", "expect"];
const FOR_CALLERS: &[&str] = &["doc", "deprecated", "must_use"];

/// The attributes that decide whether the item exists.
pub fn conditions(attrs: &[Attribute]) -> Vec<Attribute> {
    select(attrs, &|meta| is(meta, &["cfg"]).then(|| meta.clone()))
}

/// The lint levels for code that repeats the item's signature, or that calls it.
pub fn for_generated(attrs: &[Attribute]) -> Vec<Attribute> {
    select(attrs, &|meta| match meta {
        _ if is(meta, &["deprecated"]) => Some(parse_quote!(allow(deprecated))),
        _ => is(meta, LINT_LEVELS).then(|| relax(meta)),
    })
}

/// The attributes of an interface's function that concern its callers.
pub fn for_callers(attrs: &[Attribute]) -> Vec<Attribute> {
    select(attrs, &|meta| {
        (is(meta, FOR_CALLERS) || is(meta, &["cfg"])).then(|| meta.clone())
    })
}

/// The attributes of an interface's function that concern its base body.
pub fn for_body(attrs: &[Attribute]) -> Vec<Attribute> {
    select(attrs, &|meta| (!is(meta, FOR_CALLERS)).then(|| relax(meta)))
}

/// The attributes, with each `expect` made an `allow`.
pub fn relaxed(attrs: &[Attribute]) -> Vec<Attribute> {
    select(attrs, &|meta| Some(relax(meta)))
}

fn is(meta: &Meta, names: &[&str]) -> bool {
    names.iter().any(|name| meta.path().is_ident(name))
}

/// A copied `expect` would be fulfilled on only one of the copies.
fn relax(meta: &Meta) -> Meta {
    let mut meta = meta.clone();
    if let Meta::List(list) = &mut meta
        && list.path.is_ident("expect")
    {
        list.path = parse_quote!(allow);
    }
    meta
}

fn select(attrs: &[Attribute], keep: &dyn Fn(&Meta) -> Option<Meta>) -> Vec<Attribute> {
    let kept = attrs.iter().filter_map(|attr| {
        Some(Attribute {
            meta: select_meta(&attr.meta, keep)?,
            style: syn::AttrStyle::Outer,
            ..attr.clone()
        })
    });
    kept.collect()
}

fn select_meta(meta: &Meta, keep: &dyn Fn(&Meta) -> Option<Meta>) -> Option<Meta> {
    let list = match meta {
        Meta::List(list) if list.path.is_ident("cfg_attr") => list,
        _ => return keep(meta),
    };
    let parts = list.parse_args_with(|input: syn::parse::ParseStream| {
        let mut predicate = Vec::<proc_macro2::TokenTree>::new();
        while !input.peek(Token![,]) {
            predicate.push(input.parse()?);
        }
        input.parse::<Token![,]>()?;
        let inner = Punctuated::<Meta, Token![,]>::parse_terminated(input)?;
        Ok((predicate, inner))
    });
    // rustc has the better words for a malformed one.
    let Ok((predicate, inner)) = parts else {
        return Some(meta.clone());
    };
    let kept: Vec<Meta> = inner
        .iter()
        .filter_map(|it| select_meta(it, keep))
        .collect();
    (!kept.is_empty()).then(|| parse_quote!(cfg_attr(#(#predicate)*, #(#kept),*)))
}
