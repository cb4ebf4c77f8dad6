//! `#[overridable]`.
//!
//! Each function of the trait becomes a forwarder to the top layer, whose type a hidden function
//! gives. Base bodies move to a private trait, where `Self` is still the device.

use device_overlay_syntax::{check_interface, messages};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{
    DeriveInput, Error, GenericParam, Generics, Item, ItemTrait, Path, Result, Safety, TraitItem,
    TraitItemFn, Type, TypeParamBound, Visibility, WherePredicate, parse_quote,
};

use crate::description::{Description, Function, Interface, Parameter};
use crate::forward::{Forwarder, device, on_device, parameter_names};
use crate::{attrs, export, identity, runtime};

struct Expansion<'a> {
    runtime: TokenStream,
    item: &'a ItemTrait,
    description: Interface,
    /// The trait with its own parameters as arguments.
    path: Path,
    /// Without the bounds on `Self`, which are among the supertraits.
    generics: Generics,
    supertraits: Vec<TypeParamBound>,
    functions: Vec<&'a TraitItemFn>,
}

pub fn expand(args: TokenStream, item: &Item) -> Result<TokenStream> {
    check_interface(args, item)?;
    let Item::Trait(item) = item else {
        unreachable!("only a trait passes the check")
    };
    let expansion = Expansion::new(item);
    let parts = [
        expansion.public_trait(),
        expansion.base_layer(),
        expansion.export(),
    ];
    Ok(parts.into_iter().collect())
}

impl<'a> Expansion<'a> {
    fn new(item: &'a ItemTrait) -> Self {
        let mut generics = item.generics.clone();
        let mut supertraits: Vec<_> = item.supertraits.iter().cloned().collect();
        for predicate in std::mem::take(&mut generics.make_where_clause().predicates) {
            match predicate {
                WherePredicate::Type(it) if is_self(&it.bounded_ty) && it.lifetimes.is_none() => {
                    supertraits.extend(it.bounds);
                }
                other => generics.make_where_clause().predicates.push(other),
            }
        }
        supertraits
            .retain(|it| !matches!(it, TypeParamBound::Trait(it) if it.path.is_ident("Sized")));
        let parameters = generics.params.iter().map(|parameter| match parameter {
            GenericParam::Const(it) => Parameter::Constant(it.ty.to_token_stream().to_string()),
            _ => Parameter::Type,
        });
        let (name, names) = (&item.ident, parameter_names(&generics));
        let functions = item.items.iter().filter_map(|member| match member {
            TraitItem::Fn(function) => Some(function),
            _ => None,
        });
        Expansion {
            runtime: runtime::locate(),
            item,
            description: Interface::new(
                identity::declaration(name),
                name.unraw().to_string(),
                !supertraits.is_empty(),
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

    fn public_trait(&self) -> TokenStream {
        let Expansion { runtime, item, .. } = self;
        let (attrs, vis, name) = (attrs::relaxed(&item.attrs), &item.vis, &item.ident);
        let (trait_token, id) = (item.trait_token, self.description.id);
        let mut generics = self.generics.clone();
        let mut bounds = quote!(#runtime::Sized);
        if self.description.takes_device {
            let (device, supertraits) = (device(), &self.supertraits);
            let supertraits = on_device(quote!(#(#supertraits)+*));
            generics.params.push(parse_quote!(#device = Self));
            bounds.extend(quote!(+ #runtime::Implies<#device, Device: #supertraits>));
        }
        let where_clause = &generics.where_clause;
        let guard = format_ident!("__Stack{id:x}");
        let instance = runtime::instance(runtime, &self.description, &self.path);
        let message = messages::hand_written_impl(&self.description.name);
        let members: TokenStream = self.functions.iter().map(|it| self.members(it)).collect();
        let mut body = proc_macro2::Group::new(proc_macro2::Delimiter::Brace, members);
        body.set_span(item.brace_token.span.join());
        let header = quote!(#(#attrs)* #vis #trait_token #name #generics: #bounds);
        quote! {
            #[cfg(not(doc))]
            #header + #guard<#instance> #where_clause #body
            #[cfg(doc)]
            #header #where_clause #body

            #[doc(hidden)]
            #[diagnostic::on_unimplemented(message = #message, label = "not a stack of it")]
            #vis trait #guard<Instance> {}
            #[doc(hidden)]
            #[diagnostic::do_not_recommend]
            impl<T: #runtime::Generated<#id, Instance>, Instance> #guard<Instance> for T {}
        }
    }

    /// What stands for `function` in the public trait.
    fn members(&self, function: &TraitItemFn) -> TokenStream {
        let (runtime, sig) = (&self.runtime, &function.sig);
        let forwarder = Forwarder::new(sig, is_unsafe(function));
        let (name, parameters, arguments) =
            (&sig.ident, &forwarder.parameters, &forwarder.arguments);
        let lookup = runtime::lookup_name(&name.unraw().to_string());
        let layer_trait = self.layer_trait();

        // An inner function is the only way to name the type that the lookup returns.
        let mut generics = sig.generics.clone();
        generics.params.extend(self.generics.params.iter().cloned());
        let predicates = self
            .generics
            .where_clause
            .iter()
            .flat_map(|it| &it.predicates);
        generics
            .make_where_clause()
            .predicates
            .extend(predicates.cloned());
        if self.description.takes_device {
            generics.params.push(GenericParam::Type(
                format_ident!("{}", device().to_string()).into(),
            ));
        }
        let known = parameter_names(&generics);
        let call = quote!(__call::<#(#known,)* _>(Self::#lookup(), #arguments));
        generics.params.push(parse_quote!(__Layer: #layer_trait));
        let own = parameter_names(&sig.generics);
        let inner = forwarder.define(
            forwarder.header_with(
                &format_ident!("__call"),
                &generics,
                &quote!(_: #runtime::Type<__Layer>, #parameters),
            ),
            TokenStream::new(),
            quote!(<__Layer as #layer_trait>::#name::<#(#own),*>(#arguments)),
        );

        let outer = forwarder.define(forwarder.header(), inner, call);
        let (attrs, conditions) = (
            attrs::for_callers(&function.attrs),
            attrs::conditions(&function.attrs),
        );
        quote! {
            #(#attrs)*
            #outer

            #(#conditions)*
            #[doc(hidden)]
            fn #lookup() -> #runtime::Type<impl #layer_trait> {
                #runtime::Type::<Self>
            }
        }
    }

    fn base_layer(&self) -> TokenStream {
        let Expansion { runtime, path, .. } = self;
        let (device, layer_trait) = (device(), self.layer_trait());
        let parameters: Vec<_> = self.generics.params.iter().collect();
        let (names, supertraits) = (parameter_names(&self.generics), &self.supertraits);
        let where_clause = &self.generics.where_clause;
        let bodies_trait = quote!(__Base<#(#names),*>);
        let (mut bodies, mut forwarders) = (TokenStream::new(), TokenStream::new());
        for function in &self.functions {
            let Some(block) = &function.default else {
                continue;
            };
            let forwarder = Forwarder::new(&function.sig, is_unsafe(function));
            let mut sig = function.sig.clone();
            sig.ident = format_ident!("__base_{}", sig.ident, span = forwarder.span());
            let (attrs, name) = (attrs::for_body(&function.attrs), &sig.ident);
            bodies.extend(quote!(#(#attrs)* #sig #block));
            let conditions = attrs::conditions(&function.attrs);
            let forwarder = forwarder.to(quote!(<#device as #bodies_trait>::#name));
            forwarders.extend(quote!(#(#conditions)* #forwarder));
        }
        let lint_levels = attrs::lint_levels(&self.item.attrs);
        quote! {
            #(#lint_levels)*
            #[allow(deprecated)]
            const _: () = {
                trait __Base<#(#parameters),*>: #path #(+ #supertraits)* #where_clause { #bodies }
                impl<#(#parameters,)* #device: #path> #bodies_trait for #device #where_clause {}
                impl<#(#parameters,)* #device: #path> #layer_trait for #runtime::Base<#device>
                #where_clause
                {
                    #forwarders
                }
            };
        }
    }

    /// A derive sees its item with `#[cfg]` applied, so an enum with a variant for each function
    /// shows which of them this crate's configuration keeps.
    fn export(&self) -> TokenStream {
        let Expansion { runtime, item, .. } = self;
        let (vis, name, description) = (&item.vis, &item.ident, &self.description);
        let variants = self.functions.iter().enumerate().map(|(index, function)| {
            let conditions = attrs::conditions(&function.attrs);
            let (has_base, is_unsafe) = (function.default.is_some(), is_unsafe(function));
            let (variant, name) = (format_ident!("F{index}"), &function.sig.ident);
            quote!(#(#conditions)* #[overlay_export(#name #has_base #is_unsafe)] #variant)
        });
        let functions = format_ident!("__Functions{:x}", description.id);
        quote_spanned! {crate::chain::generated_at(name.span())=>
            #[derive(#runtime::Export)]
            #[overlay_export(#description #vis #name #runtime)]
            #[doc(hidden)]
            #[allow(dead_code)]
            enum #functions { #(#variants),* }
        }
    }
}

/// Exports the interface that [`Expansion::export`] wrote down as an enum.
pub fn export_configured(input: TokenStream) -> Result<TokenStream> {
    let input: DeriveInput = syn::parse2(input)?;
    let misuse = || Error::new_spanned(&input.ident, "this derive is private to device-overlay");
    let export_attribute = |attrs: &[syn::Attribute]| {
        let attr = attrs.iter().find(|it| it.path().is_ident("overlay_export"));
        attr.cloned().ok_or_else(misuse)
    };
    let (description, vis, name, runtime): (TokenTree, Visibility, Ident, TokenStream) =
        export_attribute(&input.attrs)?.parse_args_with(|input: ParseStream| {
            Ok((
                input.parse()?,
                input.parse()?,
                input.parse()?,
                input.parse()?,
            ))
        })?;
    let (Some(Description::Interface(interface)), syn::Data::Enum(data)) =
        (Description::read(description), &input.data)
    else {
        return Err(misuse());
    };
    let mut configured = Vec::new();
    for variant in &data.variants {
        let parts: (Ident, syn::LitBool, syn::LitBool) = export_attribute(&variant.attrs)?
            .parse_args_with(|input: ParseStream| {
                Ok((input.parse()?, input.parse()?, input.parse()?))
            })?;
        configured.push((parts.0.unraw().to_string(), parts.1.value, parts.2.value));
    }
    let functions = configured
        .iter()
        .map(|(name, has_base, is_unsafe)| Function {
            name,
            has_base: *has_base,
            is_unsafe: *is_unsafe,
        });
    let interface = interface.with_functions(functions.collect());
    Ok(export::described(
        &runtime,
        &vis,
        &name,
        interface.id,
        &interface,
    ))
}

fn is_unsafe(function: &TraitItemFn) -> bool {
    matches!(function.sig.safety, Safety::Unsafe(_))
}

fn is_self(ty: &Type) -> bool {
    ty.to_token_stream().to_string() == "Self"
}
