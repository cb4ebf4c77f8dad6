//! What rustdoc sees of an override: a function of its table, with the same doc comment.

use device_overlay_syntax::{find_ident, type_arguments};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{GenericParam, Generics, Path, parse_quote};

use super::batch::{Batch, Override};
use crate::attrs;
use crate::description::Fact;
use crate::device::{self, Device, replace_self};
use crate::forward::{Detached, Forwarder};
use crate::parse::with_content;

/// `table` is `None` if it is another crate's. Its page cannot be added to, but the examples in the
/// doc comments are still tests.
pub fn expand(batch: &Batch, table: Option<&Path>) -> TokenStream {
    let documented = batch
        .overrides
        .iter()
        .filter(|it| !attrs::docs(&it.attrs).is_empty());
    let functions = documented.map(|it| function(batch, it));
    match table {
        Some(table) => quote!(impl #table { #(#functions)* }),
        None => quote!(#(const _: () = { #functions };)*),
    }
}

fn function(batch: &Batch, it: &Override) -> TokenStream {
    let forwarder = Forwarder::new(&it.sig, it.function.is_unsafe);
    let Detached {
        generics,
        this,
        output,
    } = forwarder.detached();
    let Device {
        ty,
        path,
        is_parameter,
        ..
    } = &batch.device;

    // rustdoc resolves signatures, so a type that only the device's `impl` can name becomes a parameter.
    let mut stand_ins = Vec::<Ident>::new();
    let mut spell = |tokens: TokenStream| {
        replace_self(tokens, &mut |_, member| match member {
            None => ty.clone(),
            Some(name) if batch.interface.has(Fact::Type, name.unraw()) => {
                quote!(<#ty as #path>::#name)
            }
            Some(name)
                if *is_parameter && !batch.interface.has(Fact::BorrowedType, name.unraw()) =>
            {
                quote!(#ty::#name)
            }
            Some(name) => {
                stand_ins.extend((!stand_ins.contains(name)).then(|| name.clone()));
                quote!(#name)
            }
        })
    };
    let parameters = &forwarder.parameters;
    let (parameters, output) = (spell(quote!(#this #parameters)), spell(quote!(#output)));
    let own = it
        .sig
        .generics
        .where_clause
        .iter()
        .flat_map(|it| &it.predicates);
    let outer = batch.parameters.predicates();
    let mut bounds = spell(quote!(#outer #(#own,)*));
    let mut generics: Generics = syn::parse2(spell(generics)).unwrap_or_default();

    // The device is shown where it says something: in the signature, or as a generic instance.
    let shown = quote!(#generics #parameters #output #bounds);
    let shows_device = find_ident(shown, |it| *it == device::parameter()).is_some()
        || !type_arguments(path).is_empty();
    let is_shown = |it: &&GenericParam| {
        shows_device || !matches!(it, GenericParam::Type(it) if it.ident == device::parameter())
    };
    let declared = batch.parameters.declared.iter().filter(is_shown).cloned();
    generics.params = declared
        .chain(generics.params)
        .chain(stand_ins.iter().map(|it| parse_quote!(#it)))
        .collect();
    if *is_parameter && (shows_device || device::parameter() != ty.to_string()) {
        bounds = quote!(#ty: #path, #bounds);
    }

    let (asyncness, unsafety, name) = (&it.sig.asyncness, forwarder.unsafety(), &it.sig.ident);
    let signature = readable(quote!(#generics (#parameters) #output where #bounds));
    let (conditions, docs) = (attrs::conditions(&it.attrs), attrs::docs(&it.attrs));
    quote!(#(#conditions)* #(#docs)* pub #asyncness #unsafety fn #name #signature { loop {} })
}

/// Calls the device `D`, or the nearest name that is free.
fn readable(signature: TokenStream) -> TokenStream {
    let mut name = "D".to_owned();
    while find_ident(signature.clone(), |it| *it == name).is_some() {
        name.push('_');
    }
    rename(signature, &name)
}

fn rename(tokens: TokenStream, name: &str) -> TokenStream {
    let renamed = tokens.into_iter().map(|token| match token {
        TokenTree::Ident(it) if it == device::parameter() => {
            Ident::new(name, it.span()).into_token_stream()
        }
        TokenTree::Group(it) => with_content(&it, rename(it.stream(), name)).into_token_stream(),
        other => other.into_token_stream(),
    });
    renamed.collect()
}
