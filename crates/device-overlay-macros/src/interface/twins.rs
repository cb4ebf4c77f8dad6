//! An interface on [`Route::Trait`]: layers implement it, and a lookup gives a layer.
//!
//! `Self` may be a layer, so whatever the user said of `Self` is said of the parameter for the
//! device. For a device the two are one type.

use device_overlay_syntax::{Route, find_ident, is_punct};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{TraitItem, TraitItemConst, TraitItemType, TypeParamBound, WherePredicate};

use super::{Expansion, Function};
use crate::description::{Fact, Interface};
use crate::device::{self, Device, member_after, mentions_self};
use crate::generics::bounds_self;
use crate::{attrs, runtime};

struct Twins<'a> {
    it: &'a Expansion<'a>,
    device: Device<'a>,
    /// `Self`, in a function that only a device can call.
    caller: Device<'a>,
    /// What such a function says of `Self`.
    caller_bounds: TokenStream,
    /// The result of every lookup.
    layer: TokenStream,
}

pub(super) fn expand(it: &Expansion) -> TokenStream {
    let Expansion {
        runtime,
        path,
        supertraits,
        parameters,
        description,
        ..
    } = it;
    let device = Device::new(
        device::parameter().into_token_stream(),
        true,
        description,
        path,
    );
    let caller = Device::new(quote!(Self), true, description, path);
    let on_self = parameters.bounds.iter().filter(|it| mentions_self(it));
    let (ty, maybe_sized) = (&device.ty, runtime::maybe_sized(runtime, description));
    let layer_trait = runtime::layer_trait(path, ty);
    let twins = Twins {
        it,
        caller_bounds: caller
            .spell(quote!(Self: #path #(+ #supertraits)* + #runtime::Sized, #(#on_self,)*)),
        caller,
        layer: quote!(#runtime::Type<impl #layer_trait #maybe_sized>),
        device,
    };

    let declared = parameters.declaration();
    let bounds = parameters.predicates();
    let ty = &twins.device.ty;
    let bounds = twins
        .device
        .spell(quote!(Self: #path #(+ #supertraits)*, #bounds));
    let (lender, lent) = twins.lender().unzip();
    let header = twins.supertraits();
    let header = quote!(<#declared #ty = Self>: #header #lent where #bounds);

    let mut members = TokenStream::new();
    for member in &it.item.items {
        match member {
            TraitItem::Type(item) => members.extend(twins.associated_type(item)),
            TraitItem::Const(item) => members.extend(twins.constant(item)),
            _ => {}
        }
    }
    let mut moved = Vec::new();
    for function in &it.functions {
        members.extend([
            twins.forwarder(function),
            twins.twin(function, &mut moved),
            twins.lookup(function),
        ]);
    }

    let (public, bodies) = (it.declare(header, members), it.bodies(&moved, &bounds));
    let id = description.id;
    let instance = it.instance();
    let base = runtime::base(runtime, description);
    let lint_levels = attrs::for_generated(&it.item.attrs);
    quote! {
        #public
        #lender
        #bodies
        #[cfg(not(doc))]
        #[doc(hidden)]
        #(#lint_levels)*
        impl<#declared #ty: #runtime::Stack<#id, #instance>> #layer_trait for #base where #bounds {}
    }
}

/// Each `Self::Type` in a signature that is a supertrait's. One with parameters, or in a function
/// with a condition, is left out, since [`Twins::lender`] could not declare it.
pub(super) fn borrowed_types(interface: &Interface, functions: &[Function]) -> Vec<Ident> {
    let mut pending = Vec::new();
    for Function {
        item, forwarder, ..
    } in functions
    {
        if interface.route == Route::Trait
            && forwarder.mentions_self
            && attrs::conditions(&item.attrs).is_empty()
        {
            // A bound on `Self` may bring in types that are no supertrait's.
            let mut bounds = item
                .sig
                .generics
                .where_clause
                .iter()
                .flat_map(|it| &it.predicates);
            if !bounds.any(bounds_self) {
                pending.push(item.sig.to_token_stream());
            }
        }
    }
    let mut names = Vec::new();
    while let Some(tokens) = pending.pop() {
        let tokens = Vec::from_iter(tokens);
        for (index, token) in tokens.iter().enumerate() {
            match (token, member_after(&tokens[index + 1..])) {
                (TokenTree::Group(group), _) => pending.push(group.stream()),
                (TokenTree::Ident(keyword), Some(name)) if keyword == "Self" => {
                    let has_arguments = tokens.get(index + 4).is_some_and(|it| is_punct(it, '<'));
                    if !has_arguments
                        && !interface.has(Fact::Type, name.unraw())
                        && !names.contains(name)
                    {
                        names.push(name.clone());
                    }
                }
                _ => {}
            }
        }
    }
    names
}

impl<'a> Twins<'a> {
    fn supertraits(&self) -> TokenStream {
        let Expansion {
            runtime,
            supertraits,
            description,
            ..
        } = self.it;
        let (guard, instance, ty) = (self.it.guard_name(), self.it.instance(), &self.device.ty);
        let mut bounds = quote!(#guard<#instance, #ty>);
        if !description.has_unsized_layers {
            bounds.extend(quote!(+ #runtime::Sized));
        }
        if description.has_unsized_layers || !supertraits.is_empty() {
            let implied = self
                .device
                .spell(quote!(#runtime::Sized #(+ #supertraits)*));
            bounds.extend(quote!(+ #runtime::Implies<#ty, Device: #implied>));
        }
        bounds
    }

    /// A trait that gives the borrowed types other names, and the supertrait that brings it in.
    /// An override could not otherwise repeat a signature that has one: see [`Device::aliases`].
    fn lender(&self) -> Option<(TokenStream, TokenStream)> {
        let Expansion {
            runtime,
            item,
            description,
            parameters,
            borrowed,
            supertraits,
            ..
        } = self.it;
        borrowed.first()?;
        let vis = &item.vis;
        let lender = format_ident!("__Lends{:x}", description.id);
        let ty = &self.device.ty;
        let names = Vec::from_iter(
            borrowed
                .iter()
                .map(|name| runtime::borrowed_name(description, name)),
        );
        let (declared, instance) = (parameters.declaration(), self.it.instance());
        let bounds = parameters.predicates();
        let bounds = self.device.spell(quote!(Self: #(#supertraits +)*, #bounds));
        let definition = quote! {
            #[doc(hidden)]
            #vis trait #lender<Instance, D> { #(type #names: ?#runtime::Sized;)* }
            #[cfg(not(doc))]
            #[doc(hidden)]
            impl<#declared __Any: ?#runtime::Sized, #ty> #lender<#instance, #ty> for __Any where #bounds {
                #(type #names = #ty::#borrowed;)*
            }
        };
        Some((definition, quote!(+ #lender<#instance, #ty>)))
    }

    fn associated_type(&self, item: &TraitItemType) -> TokenStream {
        let TraitItemType {
            attrs,
            ident,
            generics,
            bounds,
            ..
        } = item;
        let predicates = Vec::from_iter(generics.where_clause.iter().flat_map(|it| &it.predicates));
        // rustc asks for `Self: 'a` wherever a method lends the type for `'a`.
        let outlives = predicates
            .iter()
            .filter(|it| bounds_self(it) && only_lifetimes(it));
        let rest = self
            .device
            .spell(quote!(#generics: #bounds where #(#predicates,)*));
        let runtime = &self.it.runtime;
        quote!(#(#attrs)* type #ident #rest #(#outlives,)* Self: #runtime::Sized;)
    }

    /// A layer takes the device's value. The stack's attribute sees that the device has one.
    fn constant(&self, item: &TraitItemConst) -> TokenStream {
        let TraitItemConst {
            attrs,
            ident,
            ty,
            default,
            ..
        } = item;
        let path = &self.it.path;
        let value = default
            .as_ref()
            .map_or_else(|| quote!(<Self as #path>::#ident), |(_, it)| quote!(#it));
        let rest = self.device.spell(quote!(#ty = #value));
        let allow = default
            .is_none()
            .then(|| attrs::for_generated(attrs))
            .into_iter()
            .flatten();
        quote!(#(#attrs)* #(#allow)* const #ident: #rest;)
    }

    fn forwarder(&self, function: &Function) -> TokenStream {
        let (runtime, path, forwarder) = (&self.it.runtime, &self.it.path, &function.forwarder);
        let generics = &forwarder.sig.generics;
        let receiver = forwarder.receiver();
        let parameters = &forwarder.parameters;
        let output = forwarder.returned(runtime, &forwarder.sig.output);
        let predicates = generics.where_clause.iter().flat_map(|it| &it.predicates);
        let signature = quote!(#generics (#receiver #parameters) #output where #(#predicates,)*);
        let mut signature = forwarder.on(&self.caller, signature);
        let mut device = &self.device.ty;
        if forwarder.mentions_self {
            signature.extend(self.caller_bounds.clone());
            device = &self.caller.ty;
        }
        let twin = runtime::twin_name(&forwarder.name, forwarder.span);
        let turbofish = forwarder.turbofish(None);
        let lookup = runtime::lookup_name(&forwarder.name);
        let this = function.self_argument();
        let layer_trait = runtime::layer_trait(path, device);
        let call = forwarder.call(
            quote!(<_ as #layer_trait>::#twin #turbofish),
            quote!(<#device as #path>::#lookup(), #this),
        );
        function.public(signature, call)
    }

    /// The twin, whose default is the base body. Adds to `moved` if that has to stand elsewhere.
    fn twin(&self, function: &'a Function<'a>, moved: &mut Vec<&'a Function<'a>>) -> TokenStream {
        let Function {
            item,
            forwarder,
            shared,
        } = function;
        let runtime = &self.it.runtime;
        let body = item.default.to_token_stream();
        if item.default.is_some() && forwarder.can_host(&item.attrs, &body) {
            let attrs = attrs::for_body(&item.attrs);
            let twin = forwarder.twin(runtime, &self.device, &item.sig.inputs);
            return quote!(#(#attrs)* #[doc(hidden)] #twin #body);
        }
        let turbofish = forwarder.turbofish(None);
        let body = if item.default.is_some() {
            moved.push(function);
            let callee = self.it.body_path(function);
            forwarder.call(quote!(#callee #turbofish), forwarder.this())
        } else {
            self.no_body(function)
        };
        // Every layer's twin inherits `#[track_caller]` from this one, so it is not added.
        let tracking = attrs::tracking(&item.attrs);
        let twin = forwarder.twin(runtime, &self.device, &forwarder.parameters);
        quote!(#shared #(#tracking)* #[doc(hidden)] #[inline(always)] #twin #body)
    }

    fn no_body(&self, function: &Function) -> TokenStream {
        let (runtime, forwarder) = (&self.it.runtime, &function.forwarder);
        let (name, sig) = (&forwarder.name, forwarder.sig);
        let stop = quote!({ #runtime::no_body(#name) });
        if sig.asyncness.is_none()
            && find_ident(sig.output.to_token_stream(), |it| it == "impl").is_none()
        {
            return stop;
        }
        // An `impl Trait` needs some type that has the trait.
        let (Device { ty, path, .. }, ident, turbofish) =
            (&self.device, &sig.ident, forwarder.turbofish(None));
        let call = forwarder.call(quote!(<#ty as #path>::#ident #turbofish), forwarder.this());
        quote!({ if true #stop else #call })
    }

    /// The lookup, which stacks replace. Layers keep a default that nothing calls.
    fn lookup(&self, function: &Function) -> TokenStream {
        let (runtime, layer, shared) = (&self.it.runtime, &self.layer, &function.shared);
        let lookup = runtime::lookup_name(&function.forwarder.name);
        quote!(#shared #[doc(hidden)] fn #lookup() -> #layer { #runtime::Type::<Self> })
    }
}

fn only_lifetimes(predicate: &WherePredicate) -> bool {
    let WherePredicate::Type(predicate) = predicate else {
        return false;
    };
    predicate
        .bounds
        .iter()
        .all(|it| matches!(it, TypeParamBound::Lifetime(_)))
}
