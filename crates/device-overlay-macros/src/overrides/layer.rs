//! The layer of a batch of overrides: the type that supplies their functions.
//!
//! A body that could mean the device goes in a private trait, `__Body`, which the device implements.
//! There `Self` and `self` are what the user expects, and the layer's function only forwards.

use device_overlay_syntax::Route;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Safety, Signature, parse_quote};

use super::batch::{Batch, Override};
use super::next::Next;
use crate::chain::{generated_at, without_arguments};
use crate::device::Device;
use crate::forward::Forwarder;
use crate::generics::bounds_self;
use crate::{attrs, identity, runtime};

pub struct Layer<'a> {
    pub runtime: &'a TokenStream,
    pub batch: &'a Batch<'a>,
    /// Those of the batch, each followed by a comma.
    pub declared: TokenStream,
    pub arguments: TokenStream,
    pub bounds: TokenStream,
    /// The type that stands for the instance.
    pub instance: TokenStream,
    /// The parameter for the layer below, if some function calls it.
    next: Option<Ident>,
    pub span: Span,
}

/// What the overrides add to each generated item.
#[derive(Default)]
struct Parts {
    declarations: TokenStream,
    definitions: TokenStream,
    /// The twins, or an `impl` for each pointer.
    supplies: TokenStream,
    /// Items that stand beside the layer.
    helpers: TokenStream,
}

impl<'a> Layer<'a> {
    pub fn new(runtime: &'a TokenStream, batch: &'a Batch<'a>, span: Span) -> Self {
        let has_next = batch.overrides.iter().any(|it| it.has_next);
        Layer {
            runtime,
            batch,
            declared: batch.parameters.declaration(),
            arguments: batch.parameters.arguments(),
            bounds: batch.bounds(),
            instance: runtime::instance(runtime, batch.interface, &batch.device.path),
            next: has_next.then(|| Ident::new("Next", span)),
            span,
        }
    }

    /// The layer's type when it lies over `lower`, or over nothing that it keeps.
    pub fn over(&self, lower: Option<TokenStream>) -> TokenStream {
        let lower = self.next.as_ref().map(|_| {
            lower.unwrap_or_else(|| match self.batch.interface.route {
                Route::Trait => runtime::base(self.runtime, self.batch.interface),
                Route::Pointer => quote!(()),
            })
        });
        quote_spanned!(self.span=> __Layer<#lower>)
    }

    pub fn expand(&self) -> TokenStream {
        let Layer {
            runtime,
            batch,
            declared,
            bounds,
            instance,
            ..
        } = self;
        let mut parts = Parts::default();
        for it in &batch.overrides {
            let forwarder = Forwarder::new(&it.sig, it.function.is_unsafe);
            match batch.interface.route {
                Route::Trait => self.add_twin(it, &forwarder, &mut parts),
                Route::Pointer => self.add_pointer(it, &forwarder, &mut parts),
            }
        }
        let (body_trait, mut supplies, helpers) =
            (self.body_trait(&parts), parts.supplies, parts.helpers);
        let next = Vec::from_iter(&self.next);
        if batch.interface.route == Route::Trait {
            let (ty, id) = (&batch.device.ty, batch.interface.id);
            let (layer_trait, below) = (self.layer_trait(), self.below());
            let lower = self.next.as_ref().map(|next| {
                let bound = self.lower_bound();
                quote!(#next: #bound)
            });
            supplies = quote_spanned! {self.span=>
                #below
                impl<#declared #lower> #layer_trait for __Layer<#(#next)*>
                where #bounds #ty: #runtime::Stack<#id, #instance> { #supplies }
            };
        }
        let aliases = batch.device.aliases(runtime);
        let tail = batch
            .interface
            .has_unsized_layers
            .then(|| quote!(_tail: [()]));
        quote_spanned! {self.span=>
            pub struct __Layer<#(#next: ?#runtime::Sized)*> { #(_lower: #runtime::Type<#next>,)* #tail }
            #aliases
            #helpers
            #body_trait
            #supplies
        }
    }

    fn layer_trait(&self) -> TokenStream {
        runtime::layer_trait(&self.batch.device.path, &self.batch.device.ty)
    }

    /// On [`Route::Trait`], the bound on `Next`.
    fn lower_bound(&self) -> TokenStream {
        let arguments = &self.arguments;
        let maybe_sized = runtime::maybe_sized(self.runtime, self.batch.interface);
        let bound = if self.batch.device.is_parameter {
            self.layer_trait()
        } else {
            quote!(__Below<#arguments>)
        };
        quote!(#bound + 'static #maybe_sized)
    }

    /// For a known device, the interface bounds an associated type of `Next`. As a bound on `Next`
    /// itself it would imply the device's supertraits, which hides what their types are.
    fn below(&self) -> Option<TokenStream> {
        let Layer {
            runtime,
            declared,
            arguments,
            bounds,
            ..
        } = self;
        (self.next.is_some() && !self.batch.device.is_parameter).then(|| {
            let layer_trait = self.layer_trait();
            let maybe_sized = runtime::maybe_sized(runtime, self.batch.interface);
            quote_spanned! {self.span=>
                trait __Below<#declared> where #bounds { type Layer: #layer_trait #maybe_sized; }
                impl<#declared __Lower: #layer_trait #maybe_sized> __Below<#arguments> for __Lower
                where #bounds { type Layer = __Lower; }
            }
        })
    }

    fn add_twin(&self, it: &Override, forwarder: &Forwarder, parts: &mut Parts) {
        let (runtime, device, layer_trait) = (self.runtime, &self.batch.device, self.layer_trait());
        let callee = |next: &Ident, name: &Ident| {
            let twin = runtime::twin_name(&forwarder.name, name.span());
            let layer = (!device.is_parameter).then(|| quote!(::Layer));
            quote!(<#next #layer as #layer_trait>::#twin)
        };
        let rewritten = with_next(it, &callee, Some(quote!(#runtime::Type,)));
        let can_host =
            attrs::are_built_in(&self.batch.attrs) && forwarder.can_host(&it.attrs, &it.body);
        if let (Some(body), true) = (&rewritten, can_host) {
            let attrs = attrs::for_body(&it.attrs);
            let twin = forwarder.twin(runtime, device, &it.sig.inputs);
            parts.supplies.extend(quote!(#(#attrs)* #twin #body));
            return;
        }
        let (body, bound) = match rewritten {
            Some(body) => (body, it.has_next.then(|| self.lower_bound())),
            None => {
                let (lower, turbofish) = (self.lower_parameter(), forwarder.turbofish(None));
                let (callee, this) = (callee(&lower, &it.sig.ident), forwarder.this());
                let call =
                    forwarder.call(quote!(#callee #turbofish), quote!(#runtime::Type, #this));
                let bound = self.add_next_trait(it, forwarder, self.lower_bound(), call, parts);
                let maybe_sized = runtime::maybe_sized(runtime, self.batch.interface);
                (it.body.clone(), Some(quote!(#bound + 'static #maybe_sized)))
            }
        };
        let callee = self.add_body(it, forwarder, body, bound.clone().zip(bound), parts);
        let shared = shared(it);
        let twin = forwarder.twin(runtime, device, &forwarder.parameters);
        let call = forwarder.call(callee, forwarder.this());
        parts
            .supplies
            .extend(quote!(#shared #[inline(always)] #[track_caller] #twin #call));
    }

    fn lower_parameter(&self) -> Ident {
        Ident::new("__Lower", self.span)
    }

    /// Gives each layer that meets `bound` a function with the override's own name and signature,
    /// and returns its trait. It is for a body that does more with `Next` than call it, where a
    /// closure could not be cast, and would fix the lifetimes of its parameters.
    fn add_next_trait(
        &self,
        it: &Override,
        forwarder: &Forwarder,
        bound: TokenStream,
        call: TokenStream,
        parts: &mut Parts,
    ) -> TokenStream {
        let Layer {
            runtime,
            batch,
            declared,
            arguments,
            bounds,
            ..
        } = self;
        let (span, shared, lower) = (forwarder.span, shared(it), self.lower_parameter());
        // The function's own name would not be in camel case.
        let name = format_ident!(
            "__Next{}",
            identity::function(batch.interface.id, &forwarder.name)
        );
        let mut ident = it.sig.ident.clone();
        ident.set_span(span);
        let sig = forwarder.free(runtime, &batch.device, &ident, None, &forwarder.parameters);
        parts.helpers.extend(quote_spanned! {span=>
            #shared
            #[allow(clippy::all, clippy::pedantic)]
            trait #name<#declared> where #bounds { #sig; }
            #shared
            impl<#declared #lower: #bound> #name<#arguments> for #lower where #bounds {
                #[inline(always)] #[track_caller] #sig #call
            }
        });
        quote!(#name<#arguments>)
    }

    /// The pointer's type is named in `__Body`, since only there does `Self` have the supertraits.
    fn add_pointer(&self, it: &Override, forwarder: &Forwarder, parts: &mut Parts) {
        let Layer {
            runtime,
            batch,
            declared,
            arguments,
            bounds,
            instance,
            ..
        } = self;
        let (Device { ty, path, .. }, span, shared) = (&batch.device, forwarder.span, shared(it));
        let id = identity::function(batch.interface.id, &forwarder.name);
        let points =
            |pointer: &TokenStream| quote!(#runtime::Points<#id, #instance, #ty, #pointer>);

        let alias = format_ident!("__Pointer_{}", forwarder.name);
        let written = forwarder.pointer();
        parts.declarations.extend(quote!(#shared type #alias;));
        parts
            .definitions
            .extend(quote!(#shared type #alias = #written;));
        let spelled = || points(&forwarder.on(&batch.device, &written));
        let (body, bound) = match with_next(it, &|next, _| quote!(#next::TO), None) {
            Some(body) => (body, it.has_next.then(|| (spelled(), points(&written)))),
            None => {
                let lower = self.lower_parameter();
                let call = forwarder.call(quote!(#lower::TO), forwarder.this());
                let bound = self.add_next_trait(it, forwarder, spelled(), call, parts);
                (it.body.clone(), Some((bound.clone(), bound)))
            }
        };
        let callee = self.add_body(it, forwarder, body, bound, parts);

        let pointer = quote!(<#ty as __Body<#arguments>>::#alias);
        let (points, name, next) = (points(&pointer), &it.sig.ident, &self.next);
        let lower = it.has_next.then(|| quote!(#next: #points));
        parts.supplies.extend(quote_spanned! {span=>
            #shared
            #[allow(deprecated)]
            impl<#declared #next> #points for __Layer<#next> where #bounds #lower {
                const TO: #pointer = {
                    // This has rustc check the signature.
                    let _: #pointer = <#ty as #path>::#name;
                    #callee
                };
            }
        });
    }

    /// Puts `body` in `__Body`, and returns its path. `lower` is the bound on `Next`, as the trait
    /// and as its `impl` have to write it.
    fn add_body(
        &self,
        it: &Override,
        forwarder: &Forwarder,
        body: TokenStream,
        lower: Option<(TokenStream, TokenStream)>,
        parts: &mut Parts,
    ) -> TokenStream {
        let (device, arguments) = (&self.batch.device, &self.arguments);
        let name = format_ident!("__body_{}", forwarder.name, span = forwarder.span);
        let next = self.next.as_ref().filter(|_| it.has_next);
        let with_lower = |bound: Option<TokenStream>| {
            let mut sig = it.sig.clone();
            sig.ident = name.clone();
            sig.generics
                .params
                .extend(bound.map(|bound| -> syn::GenericParam { parse_quote!(#next: #bound) }));
            sig
        };
        let (declared, defined) = lower.unzip();

        let Signature {
            asyncness,
            safety,
            generics,
            output,
            ..
        } = &with_lower(declared);
        let unsafety = matches!(safety, Safety::Unsafe(_)).then(|| quote!(unsafe));
        let receiver = forwarder.receiver();
        let parameters = forwarder.on(device, &forwarder.parameters);
        let where_clause = &generics.where_clause;
        let generics = forwarder.on(device, generics);
        let rest = forwarder.on(device, quote!(#output #where_clause));
        let shared = shared(it);
        parts.declarations.extend(quote_spanned! {forwarder.span=>
            #shared #asyncness #unsafety fn #name #generics (#receiver #parameters) #rest;
        });

        // As in a plain trait, an override inherits `#[track_caller]`.
        let inherits = it.function.tracks_caller && attrs::tracking(&it.attrs).is_empty();
        let attrs = attrs::for_body(&it.attrs);
        let tracking = inherits.then(|| quote!(#[track_caller]));
        let sig = device.lend_types(with_lower(defined).into_token_stream());
        let body = device.lend_types(body);
        parts
            .definitions
            .extend(quote!(#(#attrs)* #tracking #sig #body));

        let (ty, turbofish) = (&device.ty, forwarder.turbofish(next));
        quote_spanned!(forwarder.span=> <#ty as __Body<#arguments>>::#name #turbofish)
    }

    fn body_trait(&self, parts: &Parts) -> Option<TokenStream> {
        let Parts {
            declarations,
            definitions,
            ..
        } = parts;
        if definitions.is_empty() {
            return None;
        }
        let Layer {
            runtime,
            batch,
            declared,
            arguments,
            bounds,
            ..
        } = self;
        let Device {
            ty,
            path,
            is_parameter,
            ..
        } = &batch.device;
        // In an `impl`, `Self::Type` is looked up in the supertraits of its trait.
        let supertraits = batch.parameters.bounds.iter().filter(|it| bounds_self(it));
        // An `impl` of the interface itself would bring its methods into scope.
        let import = (!is_parameter && path.segments.len() > 1).then(|| {
            let mut path = without_arguments(path);
            // As generated code it raises no warning if unused. `$crate` has to keep its origin.
            for segment in path.segments.iter_mut().filter(|it| it.ident != "$crate") {
                segment.ident.set_span(generated_at(segment.ident.span()));
            }
            quote!(use #path as _;)
        });
        let attrs = attrs::for_body(&batch.attrs);
        Some(quote_spanned! {self.span=>
            #import
            // The interface chose these signatures, and clippy blames no `impl` for that.
            #[allow(clippy::all, clippy::pedantic)]
            trait __Body<#declared>: #path + #runtime::Sized where #bounds #(#supertraits,)* { #declarations }
            #(#attrs)*
            impl<#declared> __Body<#arguments> for #ty where #bounds { #definitions }
        })
    }
}

/// The `#[cfg]`s and lint levels of an override.
pub fn shared(it: &Override) -> TokenStream {
    let conditions = attrs::conditions(&it.attrs);
    let lint_levels = attrs::for_generated(&it.attrs);
    quote!(#(#conditions)* #(#lint_levels)*)
}

fn with_next(
    it: &Override,
    callee: &dyn Fn(&Ident, &Ident) -> TokenStream,
    marker: Option<TokenStream>,
) -> Option<TokenStream> {
    let body = it.body.clone();
    if it.has_next {
        Next { callee, marker }.rewrite(body)
    } else {
        Some(body)
    }
}
