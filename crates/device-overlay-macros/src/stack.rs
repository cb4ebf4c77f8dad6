//! `#[overlay_stack]`.

use device_overlay_syntax::{StackArgs, check_stack, messages, path_text};
use proc_macro2::{Span, TokenStream};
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
    let question = chain::ask(paths, Asker::Stack, tokens, item);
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
    Ok(quote! {
        #[allow(deprecated, unreachable_code, unused_imports, non_camel_case_types)]
        const _: () = {
            use #runtime::Vacant as _;
            #impls
        };
        #export
    })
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
    fn expand(&self, stack: &syn::Ident) -> TokenStream {
        let Implementation {
            runtime,
            interface,
            path,
            ..
        } = self;
        let (id, instance) = (interface.id, runtime::instance(runtime, interface, path));
        let mut instances = vec![instance.clone()];
        if !interface.parameters.is_empty() {
            instances.insert(0, quote!(#runtime::AllInstances));
        }
        let layer_trait = runtime::layer_trait(interface, path, &quote!(Self));
        let lookups = interface.functions().map(|function| {
            let (name, body) = (
                runtime::lookup_name(function.name),
                self.lookup(function, &instances),
            );
            quote_spanned! {self.span=>
                #[doc(hidden)]
                #[inline(always)]
                fn #name() -> #runtime::Type<impl #layer_trait> { #body }
            }
        });
        quote_spanned! {self.span=>
            #[doc(hidden)]
            impl #runtime::Generated<#id, #instance> for #stack {}
            impl #path for #stack { #(#lookups)* }
        }
    }

    /// Lays each override of `function` over the base, from the lowest table up. Within a table,
    /// `instances` goes from the general to the specific.
    fn lookup(&self, function: Function, instances: &[TokenStream]) -> TokenStream {
        let (runtime, span) = (self.runtime, self.span);
        let function_id = identity::function(self.interface.id, function.name);
        // Types with the right names, for rustc to put in its errors.
        let function_name = crate::forward::ident(function.name, span);
        let mut names = Vec::new();

        let start = if function.has_base {
            quote!(Complete)
        } else {
            quote!(Incomplete)
        };
        let mut lookup =
            quote_spanned!(span=> #runtime::Lookup::<Self, _, #runtime::#start>::START);
        for table in self.tables.iter().rev() {
            for instance in instances {
                let id = table.id;
                let slot = quote!(#runtime::Slot<#id, #function_id, #instance>);
                lookup = if table.sealed_in.is_some() {
                    quote_spanned!(span=> <#runtime::Probe<#slot, _>>::sealed(#lookup))
                } else {
                    let table_name = crate::forward::ident(&table.name, span);
                    names.extend([function_name.clone(), table_name.clone()]);
                    quote_spanned! {span=>
                        <#runtime::Probe<(#slot, __::#function_name, __::#table_name), _>>::shared(
                            #lookup,
                            if false { ::core::option::Option::Some(loop {}) } else { ::core::option::Option::None },
                        )
                    }
                };
            }
        }
        let reported = if function.has_base {
            quote!(())
        } else {
            names.push(function_name.clone());
            quote!(__::#function_name)
        };
        names.sort();
        names.dedup();
        let names = (!names.is_empty()).then(|| quote!(mod __ { #(pub enum #names {})* }));
        quote_spanned!(span=> #names #lookup.finish::<#reported>())
    }
}
