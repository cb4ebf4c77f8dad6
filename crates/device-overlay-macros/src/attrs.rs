//! Sorts a function's attributes among the items generated from it.

use device_overlay_syntax::split_cfg_attr;
use syn::{Attribute, Meta, parse_quote};

const LINT_LEVELS: &[&str] = &["allow", "warn", "deny", "forbid", "expect"];
const FOR_CALLERS: &[&str] = &["doc", "deprecated", "must_use"];
const FOR_CODEGEN: &[&str] = &["cfg", "inline", "cold", "track_caller", "target_feature"];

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

/// The doc comments.
pub fn docs(attrs: &[Attribute]) -> Vec<Attribute> {
    select(attrs, &|meta| is(meta, &["doc"]).then(|| meta.clone()))
}

/// `#[track_caller]`, under whatever condition it has.
pub fn tracking(attrs: &[Attribute]) -> Vec<Attribute> {
    select(attrs, &|meta| {
        is(meta, &["track_caller"]).then(|| meta.clone())
    })
}

/// Whether all the attributes are rustc's own. A macro should see the function as it was written.
pub fn are_built_in(attrs: &[Attribute]) -> bool {
    let known = [LINT_LEVELS, FOR_CALLERS, FOR_CODEGEN];
    attrs
        .iter()
        .all(|attr| known.iter().any(|names| is(&attr.meta, names)))
}

/// The attributes, with each `expect` made an `allow`.
pub fn relaxed(attrs: &[Attribute]) -> Vec<Attribute> {
    select(attrs, &|meta| Some(relax(meta)))
}

fn is(meta: &Meta, names: &[&str]) -> bool {
    let name = meta.path().get_ident().map(ToString::to_string);
    name.is_some_and(|name| names.contains(&name.as_str()))
}

/// A copied `expect` would be fulfilled on only one of the copies.
fn relax(meta: &Meta) -> Meta {
    let mut meta = meta.clone();
    match &mut meta {
        Meta::List(list) if list.path.is_ident("expect") => list.path = parse_quote!(allow),
        _ => {}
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
    let Some((predicate, inner)) = split_cfg_attr(meta) else {
        return keep(meta);
    };
    let kept: Vec<Meta> = inner
        .iter()
        .filter_map(|it| select_meta(it, keep))
        .collect();
    (!kept.is_empty()).then(|| parse_quote!(cfg_attr(#predicate, #(#kept),*)))
}
