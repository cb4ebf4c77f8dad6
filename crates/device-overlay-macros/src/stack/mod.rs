//! `#[overlay_stack]`, on a device or on an `impl` for one.

mod implementation;

use device_overlay_syntax::{
    StackArgs, StackEntry, check_stack, device_path, is_override_attribute, messages, path_text,
};
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::{
    Error, Fields, Generics, ImplItem, Item, ItemImpl, Path, Result, Visibility, parse_quote,
};

use crate::chain::{self, Answers, Asker};
use crate::description::{Description, Stack, Table};
use crate::{export, identity, runtime};

pub fn start(tokens: TokenStream, item: &Item) -> Result<TokenStream> {
    let args: StackArgs = syn::parse2(tokens)?;
    check_stack(&args, item)?;
    if let Item::Impl(item) = item {
        return Ok(start_impl(item.clone()));
    }
    let expect = |entries: &[StackEntry], message| -> TokenStream {
        let checks = entries.iter().map(|StackEntry { conditions, path }| {
            let check = chain::expect_declaration(path, message);
            quote!(#(#[cfg(#conditions)])* #check)
        });
        checks.collect()
    };
    let tables = expect(&args.tables, messages::not_a_table);
    let interfaces = expect(&args.implements, messages::not_an_interface);
    let name = declaration(item).1;
    let only_tests = args.for_tests.then(|| {
        let message = messages::only_for_tests(&name.to_string());
        quote_spanned!(name.span()=> #[cfg(not(test))] ::core::compile_error!(#message);)
    });
    // Nothing need ever make a value of a device that has no fields.
    let is_unit = matches!(item, Item::Struct(it) if matches!(it.fields, Fields::Unit));
    let allow = is_unit.then(|| quote!(#[allow(dead_code)]));

    let (passed, silent) = (passed(&args), export::silent(item));
    let question = match entries(&args).find(|entry| entry.conditions.is_empty()) {
        None => chain::ask_nothing(&runtime::locate(), Asker::StackConditions, passed, item),
        Some(_) if entries(&args).all(|entry| entry.conditions.is_empty()) => {
            ask_entries(&args, item)
        }
        // This asks only for the path of the run-time crate.
        Some(entry) => chain::ask([&entry.path], Asker::StackConditions, passed, item, silent),
    };
    Ok(quote!(#allow #item #tables #interfaces #only_tests #question))
}

/// Has rustc choose between the arguments with and without their first conditional entry.
pub fn settle_conditions(answers: &Answers, args: TokenStream, item: &Item) -> Result<TokenStream> {
    let mut args: StackArgs = syn::parse2(args)?;
    let is_conditional = |entry: &StackEntry| !entry.conditions.is_empty();
    let list: fn(&mut StackArgs) -> &mut Vec<StackEntry> = if args.tables.iter().any(is_conditional)
    {
        |args| &mut args.tables
    } else {
        |args| &mut args.implements
    };
    let Some(index) = list(&mut args).iter().position(is_conditional) else {
        return match entries(&args).next() {
            Some(_) => Ok(ask_entries(&args, item)),
            None => finish(answers, passed(&args), item),
        };
    };
    let again = |args: &StackArgs| {
        chain::ask_nothing(&answers.runtime, Asker::StackConditions, passed(args), item)
    };
    let conditions = std::mem::take(&mut list(&mut args)[index].conditions);
    let with = again(&args);
    list(&mut args).remove(index);
    let without = again(&args);
    Ok(quote! {
        #[cfg(all(#(#conditions),*))] #with
        #[cfg(not(all(#(#conditions),*)))] #without
    })
}

pub fn finish(answers: &Answers, args: TokenStream, item: &Item) -> Result<TokenStream> {
    if let Item::Impl(item) = item {
        return finish_impl(answers, item);
    }
    let args: StackArgs = syn::parse2(args)?;
    let mut descriptions = answers.descriptions.iter();
    let mut tables: Vec<Table> = Vec::new();
    for (StackEntry { path, .. }, description) in args.tables.iter().zip(&mut descriptions) {
        for table in description.tables(path)? {
            if tables.iter().any(|earlier| earlier.id == table.id) {
                return Err(Error::new_spanned(path, messages::table_twice(&table.name)));
            }
            tables.push(table.clone());
        }
    }
    let stack = Stack {
        tables,
        for_tests: args.for_tests,
    };

    let (runtime, (vis, name, generics)) = (&answers.runtime, declaration(item));
    let (declared, arguments, where_clause) = generics.split_for_impl();
    let (mut impls, mut implemented) = (TokenStream::new(), Vec::new());
    for (StackEntry { path, .. }, description) in args.implements.iter().zip(descriptions) {
        let interface = description.interface(path)?;
        if interface.parameters.is_empty() && implemented.contains(&interface.id) {
            let message = messages::interface_twice(&path_text(path));
            return Err(Error::new_spanned(path, message));
        }
        implemented.push(interface.id);
        let item = parse_quote!(impl #declared #path for #name #arguments #where_clause {});
        impls.extend(implementation::expand(
            runtime,
            &stack,
            interface,
            path,
            &item,
            name.span(),
        )?);
    }

    let id = identity::declaration(name);
    let export = export::described(runtime, vis, name, id, Description::Stack(stack));
    Ok(quote!(#impls #export))
}

/// An `impl` that also has `#[device_override]` is split, and that attribute gets its functions.
fn start_impl(mut item: ItemImpl) -> TokenStream {
    let overrides = item.attrs.iter().any(is_override_attribute).then(|| {
        let mut overrides = item.clone();
        overrides
            .items
            .retain(|member| matches!(member, ImplItem::Fn(_)));
        overrides
    });
    item.attrs.retain(|attr| !is_override_attribute(attr));
    item.items
        .retain(|member| !matches!(member, ImplItem::Fn(_)));
    let Some((device, interface)) = impl_paths(&item) else {
        // The other attribute says what is wrong.
        return quote!(#overrides);
    };
    let is_stack = chain::expect_declaration(&device, messages::not_a_stack);
    let is_interface = chain::expect_declaration(interface, messages::not_an_interface);
    let question = chain::ask(
        [&device, interface],
        Asker::Stack,
        quote!(),
        &item,
        quote!(),
    );
    quote!(#is_stack #is_interface #question #overrides)
}

fn finish_impl(answers: &Answers, item: &ItemImpl) -> Result<TokenStream> {
    let (Some((device, path)), [stack, interface]) = (impl_paths(item), &answers.descriptions[..])
    else {
        unreachable!("`start_impl` has asked the device and the interface")
    };
    let (stack, interface) = (stack.stack(&device)?, interface.interface(path)?);
    let place = device
        .segments
        .last()
        .map_or(item.impl_token.span, |last| last.ident.span());
    implementation::expand(&answers.runtime, stack, interface, path, item, place)
}

fn impl_paths(item: &ItemImpl) -> Option<(Path, &Path)> {
    Some((device_path(item)?, &item.trait_.as_ref()?.0))
}

fn entries(args: &StackArgs) -> impl Iterator<Item = &StackEntry> {
    args.tables.iter().chain(&args.implements)
}

fn ask_entries(args: &StackArgs, item: &Item) -> TokenStream {
    let paths = entries(args).map(|entry| &entry.path);
    chain::ask(
        paths,
        Asker::Stack,
        passed(args),
        item,
        export::silent(item),
    )
}

/// The arguments that the next step needs.
fn passed(args: &StackArgs) -> TokenStream {
    let list = |entries: &[StackEntry]| -> TokenStream {
        let entries = entries.iter();
        entries
            .map(|StackEntry { conditions, path }| quote!(#(#[cfg(#conditions)])* #path,))
            .collect()
    };
    let (tables, implements) = (list(&args.tables), list(&args.implements));
    let for_tests = args.for_tests.then(|| quote!(for_tests));
    quote!(tables(#tables), implements(#implements), #for_tests)
}

fn declaration(item: &Item) -> (&Visibility, &Ident, &Generics) {
    match item {
        Item::Struct(it) => (&it.vis, &it.ident, &it.generics),
        Item::Enum(it) => (&it.vis, &it.ident, &it.generics),
        _ => unreachable!("only a struct, an enum or an `impl` passes the check"),
    }
}
