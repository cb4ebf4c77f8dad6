//! The trait that users see.

use device_overlay_syntax::{Route, messages};
use proc_macro2::{Delimiter, Group, TokenStream};
use quote::{format_ident, quote};
use syn::parse_quote;

use super::{Expansion, Function};
use crate::forward::{device, on_device, parameter_names, turbofish};
use crate::{attrs, runtime};

impl Expansion<'_> {
    pub(super) fn public_trait(&self) -> TokenStream {
        let Expansion {
            runtime,
            item,
            supertraits,
            description,
            ..
        } = self;
        let (attrs, vis, name) = (attrs::relaxed(&item.attrs), &item.vis, &item.ident);
        let (trait_token, id) = (item.trait_token, description.id);
        let mut generics = self.generics.clone();
        let mut where_clause = generics.where_clause.take().map(|clause| quote!(#clause));
        let mut bounds = quote!(#(#supertraits +)* #runtime::Sized);
        if description.route == Route::TraitForDevice {
            let (device, supertraits) = (device(), on_device(quote!(#(#supertraits)+*)));
            generics.params.push(parse_quote!(#device = Self));
            where_clause = where_clause.map(on_device);
            bounds = quote!(#runtime::Implies<#device, Device: #supertraits> + #runtime::Sized);
        }
        let header = quote!(#(#attrs)* #vis #trait_token #name #generics: #bounds);

        let bases = (description.route == Route::Pointer).then(|| runtime::bases_name(description));
        let bases = Vec::from_iter(bases);
        let members: TokenStream = self.functions.iter().map(|it| self.members(it)).collect();
        let mut body = Group::new(Delimiter::Brace, members);
        body.set_span(item.brace_token.span.join());

        // Only stacks and layers get the guard. rustdoc would show it, so it sees a copy without.
        let guard = format_ident!("__Stack{id:x}");
        let instance = runtime::instance(runtime, description, &self.path);
        let message = messages::hand_written_impl(&description.name);
        quote! {
            #[cfg(not(doc))]
            #header + #guard<#instance> #where_clause #body
            #[cfg(doc)]
            #header #where_clause #body

            #[doc(hidden)]
            #[diagnostic::on_unimplemented(message = #message, label = "implemented by hand here")]
            #vis trait #guard<Instance> { #(type #bases;)* }
            #[doc(hidden)]
            #[diagnostic::do_not_recommend]
            impl<T: #runtime::Generated<#id, Instance>, Instance> #guard<Instance> for T {
                #(type #bases = #bases;)*
            }
            #(#[doc(hidden)] #vis enum #bases {})*
        }
    }

    /// What stands for `function` in the trait: a forwarder, and the lookup that stacks replace.
    fn members(&self, function: &Function) -> TokenStream {
        let (runtime, forwarder) = (&self.runtime, &function.forwarder);
        let lookup = runtime::lookup_name(&function.name);
        let (forward, result, placeholder) = if self.description.route == Route::Pointer {
            // A supertrait may have a function of the same name.
            let (path, name) = (&self.path, &function.item.sig.ident);
            let forward = forwarder.to(quote!(<Self as #path>::#lookup()));
            (forward, forwarder.pointer(), quote!(<Self as #path>::#name))
        } else {
            let layer_trait = self.layer_trait();
            let result = quote!(#runtime::Type<impl #layer_trait>);
            (
                self.forward_to_layer(function),
                result,
                quote!(#runtime::Type::<Self>),
            )
        };
        let attrs = attrs::for_callers(&function.item.attrs);
        let conditions = attrs::conditions(&function.item.attrs);
        let lint_levels = attrs::for_generated(&function.item.attrs);
        // rustdoc lists every forwarder as provided. Undocumented ones are left to `missing_docs`.
        let is_documented = attrs.iter().any(|attr| attr.path().is_ident("doc"));
        let note = (is_documented && function.item.default.is_none())
            .then(|| quote!(#[doc = "\n\n*No base definition: every stack has to supply one.*"]));
        quote! {
            #(#attrs)*
            #note
            #(#lint_levels)*
            #forward

            #(#conditions)*
            #(#lint_levels)*
            #[doc(hidden)]
            fn #lookup() -> #result { #placeholder }
        }
    }

    /// Goes through an inner function, the only way to name the type that the lookup returns.
    fn forward_to_layer(&self, function: &Function) -> TokenStream {
        let (runtime, forwarder, sig) = (&self.runtime, &function.forwarder, &function.item.sig);
        let (device, layer_trait) = (device(), self.layer_trait());
        let mut generics = sig.generics.clone();
        generics.params.extend(self.generics.params.iter().cloned());
        if let Some(clause) = &self.generics.where_clause {
            let predicates = on_device(&clause.predicates);
            let clause: syn::WhereClause = parse_quote!(where #predicates);
            generics
                .make_where_clause()
                .predicates
                .extend(clause.predicates);
        }
        if self.description.route == Route::TraitForDevice {
            generics.params.push(parse_quote!(#device));
        }

        let (known, arguments) = (parameter_names(&generics), &forwarder.arguments);
        let known = (!known.is_empty()).then(|| quote!(::<#(#known,)* _>));
        let lookup = runtime::lookup_name(&function.name);
        let call = quote!(__call #known (Self::#lookup(), #arguments));

        generics.params.push(parse_quote!(__Layer: #layer_trait));
        let (name, own, parameters) = (&sig.ident, turbofish(&sig.generics), &forwarder.parameters);
        let parameters = quote!(_: #runtime::Type<__Layer>, #parameters);
        let inner = forwarder.define(
            forwarder.header_with(&format_ident!("__call"), &generics, &parameters),
            TokenStream::new(),
            quote!(<__Layer as #layer_trait>::#name #own (#arguments)),
        );
        forwarder.define(forwarder.header(), inner, call)
    }
}
