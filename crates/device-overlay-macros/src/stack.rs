//! `#[overlay_stack]`.

use std::collections::BTreeSet;

use device_overlay_syntax::{Route, StackArgs, check_stack, messages, path_text};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Error, Item, ItemStruct, Path, Result};

use crate::chain::{self, Answers, Asker, generated_at};
use crate::description::{Description, Function, Interface, Table};
use crate::{export, identity, runtime};

pub fn start(tokens: TokenStream, item: &Item) -> Result<TokenStream> {
    let args: StackArgs = syn::parse2(tokens.clone())?;
    check_stack(&args, item)?;
    let tables = args.tables.iter();
    let tables = tables.map(|path| chain::expect_declaration(path, messages::not_a_table));
    let interfaces = args.implements.iter();
    let interfaces = interfaces.map(|it| chain::expect_declaration(it, messages::not_an_interface));
    let paths = args.tables.iter().chain(&args.implements);
    let question = chain::ask(paths, Asker::Stack, tokens, item, export::silent(item));
    Ok(quote! {
        #[allow(dead_code)]
        #item
        #(#tables)*
        #(#interfaces)*
        #question
    })
}

pub fn finish(answers: &Answers, args: TokenStream, item: &ItemStruct) -> Result<TokenStream> {
    let args: StackArgs = syn::parse2(args)?;
    let mut descriptions = answers.descriptions.iter();
    let mut tables: Vec<Table> = Vec::new();
    for (path, description) in args.tables.iter().zip(&mut descriptions) {
        for table in description.tables(path)? {
            if tables.iter().any(|earlier| earlier.id == table.id) {
                return Err(Error::new_spanned(path, messages::table_twice(&table.name)));
            }
            tables.push(table.clone());
        }
    }

    let (runtime, name) = (&answers.runtime, &item.ident);
    let mut impls = TokenStream::new();
    let mut implemented = Vec::new();
    for (path, description) in args.implements.iter().zip(descriptions) {
        let interface = description.interface(path)?;
        interface.check_arguments(path)?;
        if interface.parameters.is_empty() && implemented.contains(&interface.id) {
            let message = messages::interface_twice(&path_text(path));
            return Err(Error::new_spanned(path, message));
        }
        implemented.push(interface.id);
        let implementation = Implementation {
            runtime,
            interface,
            path,
            tables: tables.iter().filter(|it| it.lists(interface)).collect(),
            span: generated_at(name.span()),
        };
        impls.extend(implementation.expand(name));
    }

    let id = identity::declaration(name);
    let export = export::described(runtime, &item.vis, name, id, Description::Stack(tables));
    Ok(quote!(#impls #export))
}

/// One entry of `implements(..)`.
struct Implementation<'a> {
    runtime: &'a TokenStream,
    interface: &'a Interface,
    path: &'a Path,
    /// Those that list the interface, highest first.
    tables: Vec<&'a Table>,
    span: Span,
}

impl Implementation<'_> {
    fn expand(&self, stack: &Ident) -> TokenStream {
        let Implementation {
            runtime,
            interface,
            path,
            span,
            ..
        } = *self;
        let (id, instance) = (interface.id, runtime::instance(runtime, interface, path));
        let (slots, probes) = self.slots(&instance);
        let has_shared = self.tables.iter().any(|table| table.sealed_in.is_none());
        let is_named = |function: &Function| has_shared || !function.has_base;
        let lookups = interface.functions().map(|function| {
            let name = is_named(&function).then(|| Ident::new_raw(function.name, span));
            let name = name.map_or(quote!(()), |name| quote!(__function::#name));
            self.lookup(function, &name, &instance, &probes)
        });
        // Types of the right names, for rustc to put in its errors.
        let functions = interface
            .functions()
            .filter(is_named)
            .map(|it| Ident::new_raw(it.name, span));
        let tables: BTreeSet<_> = self
            .tables
            .iter()
            .map(|it| Ident::new_raw(&it.name, span))
            .collect();
        quote_spanned! {span=>
            #[allow(unreachable_code)]
            const _: () = {
                use #runtime::{FilledSealed as _, FilledShared as _};
                mod __function { #(pub enum #functions {})* }
                mod __table { #(pub enum #tables {})* }
                type __Slots = #slots;
                #[doc(hidden)]
                impl #runtime::Generated<#id, #instance> for #stack {}
                impl #path for #stack { #(#lookups)* }
            };
        }
    }

    /// The list of slots to probe, and the calls that probe them. They go from the lowest table up,
    /// and within a table from all instances to this one.
    fn slots(&self, instance: &TokenStream) -> (TokenStream, TokenStream) {
        let (runtime, span) = (self.runtime, self.span);
        let all = (!self.interface.parameters.is_empty()).then(|| quote!(#runtime::AllInstances));
        let (mut slots, mut probes) = (quote!(()), TokenStream::new());
        for table in &self.tables {
            for instance in [instance].into_iter().chain(&all) {
                let (id, name) = (table.id, Ident::new_raw(&table.name, span));
                if table.sealed_in.is_some() {
                    slots = quote!(#runtime::Sealed<#id, #instance, #slots>);
                    probes = quote_spanned!(span=> .probe_sealed() #probes);
                } else {
                    slots = quote!(#runtime::Shared<#id, __table::#name, #instance, #slots>);
                    probes = quote_spanned! {span=>
                        .probe_shared(if false { #runtime::Some(loop {}) } else { #runtime::None })
                        #probes
                    };
                }
            }
        }
        (slots, probes)
    }

    fn lookup(
        &self,
        function: Function,
        name: &TokenStream,
        instance: &TokenStream,
        probes: &TokenStream,
    ) -> TokenStream {
        let Implementation {
            runtime,
            interface,
            path,
            span,
            ..
        } = *self;
        let (lookup, device) = (runtime::lookup_name(function.name), quote!(Self));
        let (base, result, finish) = if interface.route == Route::Pointer {
            let bases = runtime::bases_name(interface);
            let points =
                runtime::points_arguments(runtime, interface, path, function.name, &device);
            let result = quote!(<Self::#bases as #runtime::Points<#points>>::Pointer);
            (
                quote!(Self::#bases),
                result,
                quote_spanned!(span=> pointer::<#instance>),
            )
        } else {
            let layer_trait = runtime::layer_trait(interface, path, &device);
            let result = quote_spanned!(span=> #runtime::Type<impl #layer_trait>);
            (
                quote!(#runtime::Base<Self>),
                result,
                quote_spanned!(span=> layer),
            )
        };
        // The trait that rustdoc sees has no guard, and so no way to name the base bodies.
        let condition = (interface.route == Route::Pointer).then(|| quote!(#[cfg(not(doc))]));
        let id = identity::function(interface.id, function.name);
        let start = if function.has_base {
            quote!(Complete)
        } else {
            quote!(Incomplete)
        };
        quote_spanned! {span=>
            #condition
            #[doc(hidden)]
            #[inline(always)]
            fn #lookup() -> #result {
                <#runtime::Lookup<Self, #id, #name, __Slots, #base, #runtime::#start>>::START
                    #probes
                    .#finish()
            }
        }
    }
}
