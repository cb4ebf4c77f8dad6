//! The code for one override: its body, its layer, and its entry in the table.

use device_overlay_syntax::{Instance, Route, find_ident, instance, mentions_next};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{GenericParam, Generics, ItemFn, Path, Result, Visibility, WherePredicate, parse_quote};

use crate::chain::generated_at;
use crate::description::{Function, Interface, Table};
use crate::forward::{Forwarder, device, on_device, parameter_names};
use crate::{identity, runtime};

pub struct Layer<'a> {
    pub runtime: &'a TokenStream,
    pub table: &'a Table,
    pub table_path: &'a Path,
    pub interface: &'a Interface,
    /// With the arguments of the instance.
    pub interface_path: &'a Path,
    pub function: Function<'a>,
}

impl Layer<'_> {
    pub fn expand(&self, mut item: ItemFn) -> Result<TokenStream> {
        let Layer {
            runtime,
            interface,
            interface_path: path,
            ..
        } = *self;
        let (instance, mut names) = match instance(path, &item.sig.generics)? {
            Instance::One => (runtime::instance(runtime, interface, path), Vec::new()),
            Instance::All(names) => (quote!(#runtime::AllInstances), names),
        };
        let declared = parameter_names(&item.sig.generics);
        names.sort_by_key(|name| declared.iter().position(|it| *it == name));
        let Hoisted {
            parameters,
            bounds,
            device_bounds,
        } = hoist(&mut item.sig.generics, &names);
        let has_next = mentions_next(item.block.to_token_stream());
        let sig = item.sig.clone();
        let (span, device) = (generated_at(sig.ident.span()), device());
        let forwarder = Forwarder::new(&sig, self.function.is_unsafe);
        let (lower_trait, lower_function) = self.as_lower(&forwarder, &sig.ident);

        // Without `Next`, a layer forgets what lies below it.
        let (mut next, mut lower, mut lower_bound, mut below) = Default::default();
        if has_next {
            next = Some(quote!(Next: __Below<#(#names),*>));
            lower = Some(quote!(#runtime::Below<__Lower, #device>));
            lower_bound = Some(quote!(__Lower: #lower_trait,));
            let (header, call) = (forwarder.header(), forwarder.to(lower_function));
            below = Some(quote_spanned! {span=>
                trait __Below<#parameters> where #bounds { #header; }
                #[allow(deprecated)]
                impl<#parameters #device: #path, __Lower> __Below<#(#names),*> for #lower
                where #bounds #lower_bound
                {
                    #call
                }
            });
        }
        let next_name = has_next.then(|| quote!(Next));
        let on_device_bounds = on_device(&device_bounds);

        item.vis = Visibility::Inherited;
        item.sig.ident = format_ident!("__override_{}", sig.ident, span = span);
        let body_name = &item.sig.ident;
        let supply = self.supply(
            &forwarder,
            &sig.ident,
            quote!(#parameters #device: #path, __Lower),
            quote!(#bounds #on_device_bounds #lower_bound),
            quote_spanned!(span=> <#device as __Body<#(#names,)* #lower>>::#body_name),
        );
        let entry = self.entry(&instance, has_next, span);
        Ok(quote_spanned! {span=>
            #below
            trait __Body<#parameters #next>: #path where #bounds #device_bounds { #item }
            impl<#parameters #device: #path, #next> __Body<#(#names,)* #next_name> for #device
            where #bounds #on_device_bounds {}

            #[doc(hidden)]
            pub struct __Layer<#device, __Lower> { _types: #runtime::Type<(#device, __Lower)> }
            #supply
            #entry
        })
    }

    fn points_arguments(&self) -> TokenStream {
        let (path, name) = (self.interface_path, self.function.name);
        runtime::points_arguments(self.runtime, self.interface, path, name, &device())
    }

    /// The bound on the layer below, and the path of its function.
    fn as_lower(&self, forwarder: &Forwarder, name: &Ident) -> (TokenStream, TokenStream) {
        let runtime = self.runtime;
        if self.interface.route == Route::Pointer {
            let (points, pointer) = (self.points_arguments(), forwarder.pointer());
            (
                quote!(#runtime::Points<#points, Pointer = #pointer>),
                quote!(__Lower::TO),
            )
        } else {
            let layer_trait = runtime::layer_trait(self.interface, self.interface_path, &device());
            (
                quote!(#layer_trait),
                quote!(<__Lower as #layer_trait>::#name),
            )
        }
    }

    /// Makes the layer supply `body`, in a way that has rustc check the signature.
    fn supply(
        &self,
        forwarder: &Forwarder,
        name: &Ident,
        parameters: TokenStream,
        bounds: TokenStream,
        body: TokenStream,
    ) -> TokenStream {
        let Layer {
            runtime,
            interface_path: path,
            ..
        } = *self;
        let (span, device) = (forwarder.span(), device());
        if self.interface.route == Route::Pointer {
            let (points, pointer) = (self.points_arguments(), forwarder.pointer());
            quote_spanned! {span=>
                #[allow(deprecated)]
                impl<#parameters> #runtime::Points<#points> for __Layer<#device, __Lower> where #bounds {
                    type Pointer = #pointer;
                    const TO: Self::Pointer = {
                        let _: #pointer = <#device as #path>::#name;
                        #body
                    };
                }
            }
        } else {
            let layer_trait = runtime::layer_trait(self.interface, path, &device);
            let call = forwarder.to(body);
            quote_spanned! {span=>
                impl<#device, __Lower, const __ID: u64, __Instance>
                    #runtime::Generated<__ID, __Instance> for __Layer<#device, __Lower> {}
                impl<#parameters> #layer_trait for __Layer<#device, __Lower> where #bounds { #call }
            }
        }
    }

    fn entry(
        &self,
        instance: &TokenStream,
        has_next: bool,
        span: proc_macro2::Span,
    ) -> TokenStream {
        let Layer {
            runtime,
            table_path,
            ..
        } = *self;
        let table = self.table.id;
        let function = identity::function(self.interface.id, self.function.name);
        let (kept, after) = if has_next {
            (quote!(__Lower), quote!(__Before))
        } else {
            (quote!(()), quote!(#runtime::Complete))
        };
        let once = self.table.sealed_in.map(|_| {
            let mut table_path = table_path.clone();
            for segment in &mut table_path.segments {
                segment
                    .ident
                    .set_span(segment.ident.span().located_at(span));
            }
            quote_spanned! {span=>
                #[allow(non_local_definitions)]
                impl #runtime::OverriddenOnce<#function, #instance> for #table_path {}
            }
        });
        quote_spanned! {span=>
            impl<__Device, __Lower, __Before>
                #runtime::Registers<__Layer<__Device, #kept>, __Device, __Lower, __Before, #after>
                for #runtime::Slot<#table, #function, #instance> {}
            #once
        }
    }
}

/// The part of an override's generics that belongs to its `impl`. Each entry ends in a comma.
#[derive(Default)]
struct Hoisted {
    /// Those that stand for the interface's parameters.
    parameters: TokenStream,
    bounds: TokenStream,
    /// The bounds that mention `Self`.
    device_bounds: TokenStream,
}

/// Takes the parameters in `names` out of `generics`, with every bound that needs no other.
fn hoist(generics: &mut Generics, names: &[Ident]) -> Hoisted {
    let mut hoisted = Hoisted::default();
    let clause = generics.where_clause.take();
    let mut predicates: Vec<WherePredicate> =
        clause.into_iter().flat_map(|it| it.predicates).collect();
    let mut own = Vec::new();
    for parameter in std::mem::take(&mut generics.params) {
        let name = match &parameter {
            GenericParam::Type(it) => it.ident.clone(),
            GenericParam::Const(it) => it.ident.clone(),
            GenericParam::Lifetime(it) => it.lifetime.ident.clone(),
        };
        match parameter {
            parameter if !names.contains(&name) => {
                own.push(name);
                generics.params.push(parameter);
            }
            GenericParam::Type(parameter) => {
                let bounds = parameter.bounds.iter();
                predicates
                    .extend(bounds.map(|bound| -> WherePredicate { parse_quote!(#name: #bound) }));
                hoisted.parameters.extend(quote!(#name,));
            }
            parameter => hoisted.parameters.extend(quote!(#parameter,)),
        }
    }
    for predicate in predicates {
        let tokens = quote!(#predicate,);
        let mentions =
            |wanted: &dyn Fn(&Ident) -> bool| find_ident(tokens.clone(), wanted).is_some();
        if mentions(&|ident| own.contains(ident)) {
            generics.make_where_clause().predicates.push(predicate);
        } else if mentions(&|ident| ident == "Self") {
            hoisted.device_bounds.extend(tokens);
        } else {
            hoisted.bounds.extend(tokens);
        }
    }
    hoisted
}
