//! `#[device_override]`: finds the function that it overrides, or the reason to refuse it.

mod batch;
mod docs;
mod entry;
mod layer;
mod module;
mod next;

use device_overlay_syntax::{
    OverrideArgs, Route, check_override, is_stack_attribute, messages, path_text, track_caller,
};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{
    Attribute, Error, ImplItem, Item, ItemFn, ItemImpl, Path, Result, Safety, Signature,
    parenthesized, token,
};

use self::batch::{Batch, Override};
use self::layer::Layer;
use crate::chain::{self, Answers, Asker, generated_at};
use crate::description::{Function, Interface, Table};
use crate::{attrs, forward, identity, parse};

pub fn start(args: TokenStream, tokens: TokenStream) -> Result<TokenStream> {
    let args: OverrideArgs = syn::parse2(args)?;
    let item = parse::item(tokens.clone())?;
    check_override(&args, &item)?;
    match item {
        Item::Mod(item) => Ok(module::expand(&args, item)),
        Item::Impl(item) => Ok(start_impl(args, item)),
        Item::Fn(item) => {
            let is_documented = !attrs::docs(&item.attrs).is_empty();
            Ok(register(&args, &item.attrs, is_documented, tokens))
        }
        _ => unreachable!("only a function, an `impl` or a module passes the check"),
    }
}

/// An `impl` that also has `#[overlay_stack]` is split, and that attribute gets its other members.
fn start_impl(mut args: OverrideArgs, mut item: ItemImpl) -> TokenStream {
    let members = std::mem::take(&mut item.items).into_iter();
    let (functions, others) = members.partition(|member| matches!(member, ImplItem::Fn(_)));
    item.items = others;
    let stack = item
        .attrs
        .iter()
        .any(is_stack_attribute)
        .then(|| item.to_token_stream());
    item.attrs.retain(|attr| !is_stack_attribute(attr));
    item.items = functions;

    args.of = item.trait_.as_ref().map(|(interface, _)| interface.clone());
    let has_docs = |member: &ImplItem| matches!(member, ImplItem::Fn(it) if !attrs::docs(&it.attrs).is_empty());
    let overrides = register(
        &args,
        &item.attrs,
        item.items.iter().any(has_docs),
        item.to_token_stream(),
    );
    quote!(#stack #overrides)
}

fn register(
    args: &OverrideArgs,
    attrs: &[Attribute],
    is_documented: bool,
    item: TokenStream,
) -> TokenStream {
    let checks = path_checks(args);
    let message = messages::not_a_table(&path_text(&args.table));
    let docs = is_documented.then(|| ask(Asker::OverrideDocs, args, None, &item));
    let question = ask(Asker::Override, args, None, item);
    let blocks = blocks(
        &[],
        attrs,
        chain::if_declared(&args.table, None, &message, question),
        docs,
    );
    quote!(#(#checks)* #blocks)
}

/// The scopes for the second step of an override with `attrs`, and for that of its docs.
fn blocks(
    conditions: &[Attribute],
    attrs: &[Attribute],
    code: TokenStream,
    docs: Option<TokenStream>,
) -> TokenStream {
    let lint_levels = attrs::for_generated(attrs);
    let docs = docs.map(|docs| quote!(#(#conditions)* #[cfg(doc)] const _: () = { #docs };));
    quote!(#(#conditions)* #[cfg(not(doc))] #(#lint_levels)* const _: () = { #code }; #docs)
}

/// Errors in plain words for the paths in `of` and `hides`.
fn path_checks(args: &OverrideArgs) -> impl Iterator<Item = TokenStream> {
    let of = args.of.iter();
    let hides = args.hides.iter();
    of.map(|path| chain::expect_declaration(path, messages::not_an_interface))
        .chain(hides.map(|path| chain::expect_declaration(path, messages::not_a_table)))
}

/// How to reach, from inside a module, what the attribute on it names.
struct Inside {
    args: OverrideArgs,
    /// Where to find the interface if there is no `of`.
    scope: Ident,
}

/// Starts the second step for `item`. With no tokens for it, only the arguments are checked.
fn ask(
    asker: Asker,
    args: &OverrideArgs,
    inside: Option<&Inside>,
    item: impl ToTokens,
) -> TokenStream {
    let tokens = |args: &OverrideArgs| {
        let (table, of, hides) = (&args.table, args.of.iter(), &args.hides);
        quote!(table = #table, #(of = #of,)* hides(#(#hides),*))
    };
    let written = tokens(args);
    let (reachable, passed) = match inside {
        Some(Inside { args, scope }) => {
            let reachable = tokens(args);
            (args, quote!((#scope #reachable) #written))
        }
        None => (args, written),
    };
    let paths = [&reachable.table]
        .into_iter()
        .chain(&reachable.of)
        .chain(&reachable.hides);
    chain::ask(paths, asker, passed, item, TokenStream::new())
}

fn read_passed(input: ParseStream) -> Result<(Option<Inside>, OverrideArgs)> {
    let mut inside = None;
    if input.peek(token::Paren) {
        let content;
        parenthesized!(content in input);
        inside = Some(Inside {
            scope: content.parse()?,
            args: content.parse()?,
        });
    }
    Ok((inside, input.parse()?))
}

pub fn finish(answers: &Answers, passed: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let Some(Resolved {
        table,
        table_path,
        batch,
        is_implied,
        errors,
        place,
    }) = resolve(answers, passed, item)?
    else {
        return Ok(TokenStream::new());
    };
    let layer = Layer::new(&answers.runtime, &batch, generated_at(place));
    let (definition, entries) = (layer.expand(), entry::register(&layer, table, &table_path));
    let code = quote!(#errors #definition #entries);
    if !is_implied {
        return Ok(code);
    }
    let message = messages::interface_not_in_scope(&batch.interface.name, &table.name);
    Ok(chain::if_declared(
        &batch.device.path,
        Some(batch.interface.id),
        &message,
        code,
    ))
}

/// The second step under rustdoc.
pub fn document(answers: &Answers, passed: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let docs = resolve(answers, passed, item)?.map(|it| {
        let is_own = it.table.home == identity::current_crate();
        docs::expand(&it.batch, is_own.then_some(&it.table_path))
    });
    Ok(docs.unwrap_or_default())
}

/// Overrides, with what their attribute names.
struct Resolved<'a> {
    table: &'a Table,
    table_path: Path,
    batch: Batch<'a>,
    /// Whether the interface was picked by the function's name, and so may not be in scope.
    is_implied: bool,
    /// For the functions of an `impl` that are refused, each under its own conditions.
    errors: TokenStream,
    /// The function's name, or the `impl`'s keyword.
    place: Span,
}

fn resolve(
    answers: &Answers,
    passed: TokenStream,
    item: TokenStream,
) -> Result<Option<Resolved<'_>>> {
    let (inside, args) = read_passed.parse2(passed)?;
    let mut descriptions = answers.descriptions.iter();
    let mut answer = || descriptions.next().expect("each path asked has answered");

    let table = answer().table(&args.table)?;
    if !table.is_shared && table.home != identity::current_crate() {
        return Err(Error::new_spanned(
            &args.table,
            messages::sealed_table(&table.name),
        ));
    }
    let mut named = None;
    if let Some(path) = &args.of {
        let interface = answer().interface(path)?;
        interface.check_arguments(path)?;
        named = Some(interface);
    }
    for path in &args.hides {
        answer().table(path)?;
    }
    if item.is_empty() {
        return Ok(None);
    }
    if let Some(interface) = named.filter(|interface| !table.lists(interface)) {
        let message = messages::interface_not_in_table(&interface.name, &table.name);
        return Err(Error::new_spanned(&args.of, message));
    }

    let (scope, reachable) = match inside {
        Some(Inside { args, scope }) => (Some(scope), args),
        None => (None, args),
    };
    let mut errors = TokenStream::new();
    let (place, batch) = match (parse::item(item)?, named.zip(reachable.of)) {
        (Item::Impl(item), Some((interface, path))) => {
            let overrides = members(&item, interface, &mut errors);
            (
                item.impl_token.span,
                Batch::of_impl(&item, interface, &path, overrides)?,
            )
        }
        (Item::Fn(item), of) => {
            let (interface, path) = match of {
                Some(of) => of,
                None => implied_interface(&item, table, scope.as_ref())?,
            };
            let function = overridden(&item.attrs, &item.sig, interface)?;
            (
                item.sig.ident.span(),
                Batch::of_function(item, interface, &path, function)?,
            )
        }
        _ => unreachable!("`ask` passes a function, or an `impl` with its interface"),
    };
    Ok(Some(Resolved {
        table,
        table_path: reachable.table,
        batch,
        is_implied: named.is_none(),
        errors,
        place,
    }))
}

/// The overrides in `item`. A function that this build leaves out need not be in the interface.
fn members<'a>(
    item: &ItemImpl,
    interface: &'a Interface,
    errors: &mut TokenStream,
) -> Vec<Override<'a>> {
    let mut overrides = Vec::new();
    for member in &item.items {
        let ImplItem::Fn(it) = member else { continue };
        match overridden(&it.attrs, &it.sig, interface) {
            Ok(function) => overrides.push(Override::new(
                it.attrs.clone(),
                it.sig.clone(),
                &it.block,
                function,
            )),
            Err(error) => {
                let (conditions, error) =
                    (attrs::conditions(&it.attrs), error.into_compile_error());
                errors.extend(quote!(#(#conditions)* #error));
            }
        }
    }
    overrides
}

/// The function of `interface` that one with `sig` overrides.
fn overridden<'a>(
    attrs: &[Attribute],
    sig: &Signature,
    interface: &'a Interface,
) -> Result<Function<'a>> {
    let name = sig.ident.unraw().to_string();
    let function = interface.function(&name).ok_or_else(|| {
        let nearest = messages::nearest(&name, interface.functions().map(|it| it.name));
        let message = messages::not_in_interface(&name, &interface.name, nearest);
        Error::new(sig.ident.span(), message)
    })?;
    // rustc would count the twin's parameters.
    if let Some((expected, given)) = function
        .arity
        .zip(forward::arity(sig))
        .filter(|(a, b)| a != b)
    {
        let message =
            messages::wrong_parameter_count(function.name, &interface.name, expected, given);
        return Err(Error::new(sig.ident.span(), message));
    }
    if let (Safety::Unsafe(token), false) = (&sig.safety, function.is_unsafe) {
        let message = messages::unsafe_override(function.name, &interface.name);
        return Err(Error::new_spanned(token, message));
    }
    if let Some(attr) = track_caller(attrs).filter(|_| interface.route == Route::Pointer) {
        let message = messages::untracked_function(function.name, &interface.name);
        return Err(Error::new_spanned(attr, message));
    }
    Ok(function)
}

/// The interface of `table` that has a function of this name, and the path by which it should be in
/// scope.
fn implied_interface<'a>(
    item: &ItemFn,
    table: &'a Table,
    scope: Option<&Ident>,
) -> Result<(&'a Interface, Path)> {
    let (name, span) = (item.sig.ident.unraw().to_string(), item.sig.ident.span());
    let mut matches = table
        .interfaces
        .iter()
        .filter(|it| it.function(&name).is_some());
    let message = match (matches.next(), matches.next()) {
        (Some(interface), None) if interface.parameters.is_empty() => {
            let names = scope
                .cloned()
                .into_iter()
                .chain([Ident::new_raw(&interface.name, span)]);
            let segments = names.map(syn::PathSegment::from).collect();
            return Ok((
                interface,
                Path {
                    leading_colon: None,
                    segments,
                },
            ));
        }
        (Some(interface), None) => messages::generic_needs_of(&name, &interface.name),
        (Some(first), Some(second)) => {
            messages::ambiguous_function(&name, &first.name, &second.name)
        }
        (None, _) => {
            let functions = table.interfaces.iter().flat_map(Interface::functions);
            let nearest = messages::nearest(&name, functions.map(|it| it.name));
            messages::no_such_function(&name, &table.name, nearest)
        }
    };
    Err(Error::new(span, message))
}
