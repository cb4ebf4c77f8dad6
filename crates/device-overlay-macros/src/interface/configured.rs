//! Exports the functions that the interface's own crate is configured to have.
//!
//! A derive, unlike an attribute, sees its item with `#[cfg]` applied. So the functions are written
//! down as the variants of an enum, and a derive exports those that remain.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::{Data, DeriveInput, Error, Result, Visibility};

use super::Expansion;
use crate::chain::generated_at;
use crate::description::{Description, Function};
use crate::{attrs, export};

impl Expansion<'_> {
    pub(super) fn export(&self) -> TokenStream {
        let Expansion {
            runtime,
            item,
            description,
            ..
        } = self;
        let (vis, name) = (&item.vis, &item.ident);
        let variants = self.functions.iter().enumerate().map(|(index, it)| {
            let (name, has_base, is_unsafe) = (&it.name, it.item.default.is_some(), it.is_unsafe);
            let variant = format_ident!(
                "F{index}_{}",
                Function {
                    name,
                    has_base,
                    is_unsafe
                }
                .word()
            );
            let conditions = attrs::conditions(&it.item.attrs);
            quote!(#(#conditions)* #variant)
        });
        let functions = format_ident!("__Functions{:x}", description.id);
        quote_spanned! {generated_at(name.span())=>
            #[derive(#runtime::Export)]
            #[overlay_export(#description #vis #name #runtime)]
            #[doc(hidden)]
            enum #functions { #(#variants),* }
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
    let functions = variants
        .iter()
        .map(|it| Function::from_word(it.split_once('_')?.1));
    let interface = interface.with_functions(functions.collect::<Option<_>>().ok_or_else(misuse)?);
    Ok(export::described(
        &runtime,
        &vis,
        &name,
        interface.id,
        &interface,
    ))
}
