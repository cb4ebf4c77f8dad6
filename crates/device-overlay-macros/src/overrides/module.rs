//! `#[device_override]` on an inline module.

use device_overlay_syntax::{OverrideArgs, is_module_override, messages, own_override_condition};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::{Item, ItemFn, ItemMod, Path, parse_quote};

use crate::attrs;
use crate::chain::{self, Asker, without_arguments};
use crate::overrides::{self, Inside};

pub fn expand(args: &OverrideArgs, mut module: ItemMod) -> TokenStream {
    let table_check = chain::expect_declaration(&args.table, messages::not_a_table);
    let checks = overrides::path_checks(args);
    // Wrong arguments are refused even in a build that has none of the functions.
    let question = overrides::ask(Asker::Override, args, None, TokenStream::new());

    let mut scope = Scope::new();
    let inner_args = OverrideArgs {
        table: scope.reach(&args.table),
        of: args.of.as_ref().map(|path| scope.reach(path)),
        hides: args.hides.iter().map(|path| scope.reach(path)).collect(),
        allow: Vec::new(),
    };
    let inside = Inside {
        args: inner_args,
        scope: scope.name.clone(),
    };
    if let Some((_, items)) = &mut module.content {
        for item in items.iter_mut() {
            match item {
                Item::Fn(function) if is_module_override(function) => {
                    *item = Item::Verbatim(register(args, &inside, function));
                }
                _ => {}
            }
        }
        items.push(Item::Verbatim(scope.define()));
    }
    quote!(#table_check #(#checks)* const _: () = { #question }; #module)
}

fn register(args: &OverrideArgs, inside: &Inside, function: &ItemFn) -> TokenStream {
    let (mut conditions, mut on_its_own) = (attrs::conditions(&function.attrs), None);
    if let Some(condition) = own_override_condition(&function.attrs) {
        conditions.push(parse_quote!(#[cfg(not(#condition))]));
        on_its_own = Some(quote!(#[cfg(#condition)] #function));
    }
    let ask = |asker| overrides::ask(asker, args, Some(inside), function);
    let is_documented = !attrs::docs(&function.attrs).is_empty();
    let docs = is_documented.then(|| ask(Asker::OverrideDocs));
    let blocks = overrides::blocks(&conditions, &function.attrs, ask(Asker::Override), docs);
    quote!(#on_its_own #blocks)
}

/// A hidden module inside the user's, which sees the names both inside and around it.
struct Scope {
    name: Ident,
    imports: Vec<TokenStream>,
}

impl Scope {
    fn new() -> Self {
        Scope {
            name: format_ident!("__overlay_scope"),
            imports: Vec::new(),
        }
    }

    /// How to spell, inside the user's module, a path that is written outside it.
    fn reach(&mut self, path: &Path) -> Path {
        let (scope, first) = (&self.name, &path.segments[0].ident);
        if path.leading_colon.is_some() || first == "crate" || first == "$crate" {
            return path.clone();
        }
        if first == "super" {
            return parse_quote!(super::#path);
        }
        if first == "self" {
            let rest = path.segments.iter().skip(1);
            return parse_quote!(super #(::#rest)*);
        }
        if path.segments.len() == 1 {
            return parse_quote!(#scope::#path);
        }
        // The first segment may be another crate, which no path through the scope would find.
        let alias = format_ident!("__Path{}", self.imports.len());
        let imported = without_arguments(path);
        self.imports
            .push(quote!(pub(super) use #imported as #alias;));
        let arguments = path.segments.last().map(|last| &last.arguments);
        parse_quote!(#scope::#alias #arguments)
    }

    fn define(&self) -> TokenStream {
        let Scope { name, imports } = self;
        quote! {
            #[doc(hidden)]
            mod #name {
                pub(super) use super::*;
                pub(super) use super::super::*;
                #(#imports)*
            }
        }
    }
}
