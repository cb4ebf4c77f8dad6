//! Which attribute a function or an associated item follows, where an item has more than one.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Attribute, Item, ItemFn, ItemMod, Meta, Token};

/// Whether `attr` is `#[device_override]`, going by the last segment of its path.
pub fn is_override_attribute(attr: &Attribute) -> bool {
    is_named(&attr.meta, "device_override")
}

/// Whether `attr` is `#[overlay_stack]`, going by the last segment of its path.
pub fn is_stack_attribute(attr: &Attribute) -> bool {
    is_named(&attr.meta, "overlay_stack")
}

/// The functions that a `#[device_override]` on `module` applies to in some build.
pub fn module_overrides(module: &ItemMod) -> impl Iterator<Item = &ItemFn> {
    let items = module.content.iter().flat_map(|(_, items)| items);
    items.filter_map(|item| match item {
        Item::Fn(function) if is_module_override(function) => Some(function),
        _ => None,
    })
}

/// Whether a `#[device_override]` on the module around `function` applies to it in some build.
pub fn is_module_override(function: &ItemFn) -> bool {
    !function.attrs.iter().any(is_override_attribute)
}

/// The `cfg` predicate under which `cfg_attr` gives a function a `#[device_override]` of its own.
/// The attribute on its module applies in the other builds.
pub fn own_override_condition(attrs: &[Attribute]) -> Option<TokenStream> {
    any_override(attrs.iter().map(|attr| &attr.meta))
}

/// The predicate and the attributes of a well-formed `cfg_attr`.
pub fn split_cfg_attr(meta: &Meta) -> Option<(TokenStream, Punctuated<Meta, Token![,]>)> {
    let Meta::List(list) = meta else { return None };
    let parts = |input: ParseStream| {
        let mut predicate = TokenStream::new();
        while !input.peek(Token![,]) {
            predicate.extend([input.parse::<TokenTree>()?]);
        }
        input.parse::<Token![,]>()?;
        Ok((predicate, Punctuated::parse_terminated(input)?))
    };
    list.path
        .is_ident("cfg_attr")
        .then(|| list.parse_args_with(parts).ok())?
}

fn any_override<'a>(metas: impl Iterator<Item = &'a Meta>) -> Option<TokenStream> {
    let conditions = metas
        .filter_map(split_cfg_attr)
        .filter_map(|(predicate, inner)| {
            if inner.iter().any(|meta| is_named(meta, "device_override")) {
                return Some(predicate);
            }
            let nested = any_override(Vec::from_iter(&inner).into_iter())?;
            Some(quote!(all(#predicate, #nested)))
        });
    let conditions = Vec::from_iter(conditions);
    (!conditions.is_empty()).then(|| quote!(any(#(#conditions),*)))
}

fn is_named(meta: &Meta, name: &str) -> bool {
    meta.path()
        .segments
        .last()
        .is_some_and(|it| it.ident == name)
}
