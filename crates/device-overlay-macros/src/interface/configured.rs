//! Exports the members that the interface's own crate is configured to have.
//!
//! A derive, unlike an attribute, sees its item with `#[cfg]` applied. So the members that have one
//! are written down as the variants of an enum, and a derive exports those that remain.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::{Data, DeriveInput, Error, Result, Visibility};

use super::Expansion;
use crate::chain::generated_at;
use crate::description::Description;
use crate::export;

impl Expansion<'_> {
    pub(super) fn export(&self) -> TokenStream {
        let Expansion {
            runtime,
            item,
            description,
            ..
        } = self;
        let (vis, name) = (&item.vis, &item.ident);
        let members = self.members();
        let (always, conditional): (Vec<_>, Vec<_>) = members
            .iter()
            .partition(|(conditions, _)| conditions.is_empty());
        let description = description.with_members(always.iter().map(|(_, word)| word.as_str()));
        if conditional.is_empty() {
            return export::described(runtime, vis, name, description.id, &description);
        }
        let variants = conditional
            .iter()
            .enumerate()
            .map(|(index, (conditions, word))| {
                let variant = format_ident!("M{index}_{word}");
                quote!(#(#conditions)* #variant)
            });
        let members = format_ident!("__Members{:x}", description.id);
        quote_spanned! {generated_at(name.span())=>
            #[derive(#runtime::Export)]
            #[overlay_export(#description #vis #name #runtime)]
            #[doc(hidden)]
            enum #members { #(#variants),* }
        }
    }
}

pub fn export_configured(input: TokenStream) -> Result<TokenStream> {
    let input: DeriveInput = syn::parse2(input)?;
    let misuse = || Error::new_spanned(&input.ident, "this derive is private to device-overlay");
    let attr = input
        .attrs
        .iter()
        .find(|it| it.path().is_ident("overlay_export"));
    let (description, vis, name, runtime): (TokenTree, Visibility, Ident, TokenStream) = attr
        .ok_or_else(misuse)?
        .parse_args_with(|input: ParseStream| {
            Ok((
                input.parse()?,
                input.parse()?,
                input.parse()?,
                input.parse()?,
            ))
        })?;
    let (Some(Description::Interface(interface)), Data::Enum(data)) =
        (Description::read(description), &input.data)
    else {
        return Err(misuse());
    };
    let variants: Vec<String> = data
        .variants
        .iter()
        .map(|it| it.ident.to_string())
        .collect();
    let words = variants.iter().filter_map(|it| Some(it.split_once('_')?.1));
    let interface = interface.with_members(words);
    Ok(export::described(
        &runtime,
        &vis,
        &name,
        interface.id,
        &interface,
    ))
}
