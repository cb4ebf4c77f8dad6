//! An interface on [`Route::Pointer`](device_overlay_syntax::Route): a lookup gives a function.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::TraitItem;

use super::{Expansion, Function};
use crate::device::{self, Device};
use crate::{attrs, identity, runtime};

pub(super) fn expand(it: &Expansion) -> TokenStream {
    let Expansion {
        runtime,
        path,
        supertraits,
        parameters,
        ..
    } = it;
    let (declared, bounds) = (parameters.declaration(), parameters.predicates());
    let (guard, instance) = (it.guard_name(), it.instance());
    let header = quote! {
        <#declared>: #(#supertraits +)* #runtime::Sized + #guard<#instance, Self> where #bounds
    };
    let others = it
        .item
        .items
        .iter()
        .filter(|it| !matches!(it, TraitItem::Fn(_)));
    let functions = it.functions.iter().map(|function| members(it, function));
    let public = it.declare(header, quote!(#(#others)* #(#functions)*));

    let device = Device::new(
        device::parameter().into_token_stream(),
        true,
        &it.description,
        path,
    );
    let device_bounds = device.spell(quote!(Self: #path, #bounds));
    let provided = Vec::from_iter(it.functions.iter().filter(|it| it.item.default.is_some()));
    let bodies = it.bodies(&provided, &device_bounds);
    let bases = it
        .functions
        .iter()
        .map(|function| base(it, function, &device, &device_bounds));
    let lint_levels = attrs::for_generated(&it.item.attrs);
    quote! {
        #public
        #[cfg(not(doc))]
        #(#lint_levels)*
        const _: () = { #bodies #(#bases)* };
    }
}

/// What stands for `function` in the trait: a forwarder, and the lookup that stacks replace.
fn members(it: &Expansion, function: &Function) -> TokenStream {
    let Function {
        forwarder,
        shared,
        item,
    } = function;
    let (path, name, output) = (&it.path, &item.sig.ident, &item.sig.output);
    let (receiver, parameters) = (forwarder.receiver(), &forwarder.parameters);
    let (lookup, pointer) = (runtime::lookup_name(&forwarder.name), forwarder.pointer());
    // A supertrait may have a function of the same name.
    let call = forwarder.call(quote!(<Self as #path>::#lookup()), function.self_argument());
    let public = function.public(quote!((#receiver #parameters) #output), call);
    quote! {
        #public
        #shared
        #[doc(hidden)]
        fn #lookup() -> #pointer { <Self as #path>::#name }
    }
}

fn base(it: &Expansion, function: &Function, device: &Device, bounds: &TokenStream) -> TokenStream {
    let Expansion {
        runtime,
        description,
        ..
    } = it;
    let Function {
        forwarder,
        shared,
        item,
    } = function;
    let body = if item.default.is_some() {
        it.body_path(function)
    } else {
        let (this, arguments, name) = (forwarder.this(), &forwarder.arguments, &forwarder.name);
        quote!(|#this #arguments| #runtime::no_body(#name))
    };
    let (declared, instance) = (it.parameters.declaration(), it.instance());
    let id = identity::function(description.id, &forwarder.name);
    let bases = runtime::bases_name(description);
    let (ty, pointer) = (&device.ty, forwarder.on(device, forwarder.pointer()));
    quote! {
        #shared
        impl<#declared #ty> #runtime::Declares<#id, #instance, #ty> for #bases where #bounds {
            type Pointer = #pointer;
            const BASE: Self::Pointer = #body;
        }
    }
}
