//! The base bodies, and the lowest layer, which runs them.

use device_overlay_syntax::Route;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::{Expansion, Function};
use crate::forward::{device, on_device, parameter_names};
use crate::{attrs, runtime};

impl Expansion<'_> {
    pub(super) fn base_layer(&self) -> TokenStream {
        let Expansion {
            runtime,
            path,
            supertraits,
            ..
        } = self;
        let (device, where_clause) = (device(), &self.generics.where_clause);
        let (parameters, names) = (self.generics.params.iter(), parameter_names(&self.generics));
        let parameters = quote!(#(#parameters,)*);
        let (header, device_clause) = (
            quote!(#[doc(hidden)] impl<#parameters #device: #path>),
            on_device(where_clause),
        );

        let bodies = self.functions.iter().filter_map(|function| {
            let (attrs, block) = (
                attrs::for_body(&function.item.attrs),
                function.item.default.as_ref()?,
            );
            let mut sig = function.item.sig.clone();
            sig.ident = body_name(function);
            Some(quote!(#(#attrs)* #sig #block))
        });
        let supplies = self.functions.iter().map(|function| {
            let (attrs, name) = (&function.item.attrs, body_name(function));
            let (conditions, lint_levels) = (attrs::conditions(attrs), attrs::for_generated(attrs));
            let body = function
                .item
                .default
                .as_ref()
                .map(|_| quote!(<#device as __Base<#(#names),*>>::#name));
            let supply = if self.description.route == Route::Pointer {
                self.point_to(function, body, &header, &device_clause)
            } else {
                function.forwarder.to(body?)
            };
            Some(quote!(#(#conditions)* #(#lint_levels)* #supply))
        });
        let mut layer: TokenStream = supplies.flatten().collect();
        if self.description.route != Route::Pointer {
            let layer_trait = self.layer_trait();
            layer =
                quote!(#header #layer_trait for #runtime::Base<#device> #device_clause { #layer });
        }

        let lint_levels = attrs::for_generated(&self.item.attrs);
        quote! {
            #(#lint_levels)*
            const _: () = {
                trait __Base<#parameters>: #path #(+ #supertraits)* #where_clause { #(#bodies)* }
                #header __Base<#(#names),*> for #device #device_clause {}
                #layer
            };
        }
    }

    /// Without a `body`, the pointer is never used, but still tells a stack its type.
    fn point_to(
        &self,
        function: &Function,
        body: Option<TokenStream>,
        header: &TokenStream,
        where_clause: &TokenStream,
    ) -> TokenStream {
        let Expansion {
            runtime,
            description,
            path,
            ..
        } = self;
        let (device, name) = (device(), &function.item.sig.ident);
        let points = runtime::points_arguments(runtime, description, path, &function.name, &device);
        let (bases, pointer) = (
            runtime::bases_name(description),
            function.forwarder.pointer(),
        );
        let body = body.unwrap_or_else(|| quote!(<#device as #path>::#name));
        quote! {
            #header #runtime::Points<#points> for #bases #where_clause {
                type Pointer = #pointer;
                const TO: Self::Pointer = #body;
            }
        }
    }
}

fn body_name(function: &Function) -> Ident {
    format_ident!("__base_{}", function.name, span = function.forwarder.span())
}
