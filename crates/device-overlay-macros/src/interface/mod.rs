//! `#[overridable]`.
//!
//! Each function of the trait becomes a forwarder to the top layer, which a hidden function gives.
//! Base bodies move to a private trait, where `Self` is still the device.

mod base;
mod configured;
mod public;

use device_overlay_syntax::{check_interface, route, supertraits};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{
    GenericParam, Generics, Item, ItemTrait, Path, Result, Safety, TraitItem, TraitItemFn,
    TypeParamBound, parse_quote,
};

pub use configured::export_configured;

use crate::description::{Interface, Parameter};
use crate::forward::{Forwarder, device, parameter_names};
use crate::{identity, runtime};

struct Expansion<'a> {
    runtime: TokenStream,
    item: &'a ItemTrait,
    description: Interface,
    /// The trait with its own parameters as arguments.
    path: Path,
    /// Without the bounds on `Self`, which are among the supertraits.
    generics: Generics,
    supertraits: Vec<TypeParamBound>,
    functions: Vec<Function<'a>>,
}

struct Function<'a> {
    item: &'a TraitItemFn,
    /// Without `r#`.
    name: String,
    is_unsafe: bool,
    forwarder: Forwarder<'a>,
}

pub fn expand(args: TokenStream, item: &Item) -> Result<TokenStream> {
    check_interface(args, item)?;
    let Item::Trait(item) = item else {
        unreachable!("only a trait passes the check")
    };
    let it = Expansion::new(item);
    let (public, base, export) = (it.public_trait(), it.base_layer(), it.export());
    Ok(quote!(#public #base #export))
}

impl<'a> Expansion<'a> {
    fn new(item: &'a ItemTrait) -> Self {
        let (supertraits, generics) = supertraits(item);
        let parameters = generics.params.iter().map(|parameter| match parameter {
            GenericParam::Const(it) => Parameter::Constant(it.ty.to_token_stream().to_string()),
            _ => Parameter::Type,
        });
        let (name, names) = (&item.ident, parameter_names(&generics));
        let functions = item.items.iter().filter_map(|member| match member {
            TraitItem::Fn(function) => Some(Function::new(function)),
            _ => None,
        });
        Expansion {
            runtime: runtime::locate(),
            item,
            description: Interface::new(
                identity::declaration(name),
                name.unraw().to_string(),
                route(item),
                parameters.collect(),
            ),
            path: parse_quote!(#name<#(#names),*>),
            generics,
            supertraits,
            functions: functions.collect(),
        }
    }

    fn layer_trait(&self) -> Path {
        runtime::layer_trait(&self.description, &self.path, &device())
    }
}

impl<'a> Function<'a> {
    fn new(item: &'a TraitItemFn) -> Self {
        let is_unsafe = matches!(item.sig.safety, Safety::Unsafe(_));
        Function {
            item,
            name: item.sig.ident.unraw().to_string(),
            is_unsafe,
            forwarder: Forwarder::new(&item.sig, is_unsafe),
        }
    }
}
