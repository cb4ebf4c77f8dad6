//! `#[device_override]`: finds the function that it overrides, or the reason to refuse it.

use device_overlay_syntax::{
    OverrideArgs, Route, check_override, messages, path_text, track_caller,
};
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Expr, Item, ItemFn, Path, Result, Safety, Stmt, parenthesized, token};

use crate::chain::{self, Answers, Asker};
use crate::description::{Function, Interface, Table};
use crate::layer::Layer;
use crate::{attrs, identity, module};

pub fn start(args: TokenStream, tokens: TokenStream) -> Result<TokenStream> {
    let args: OverrideArgs = syn::parse2(args)?;
    let item = parse_item(tokens.clone())?;
    check_override(&args, &item)?;
    match item {
        Item::Mod(item) => Ok(module::expand(&args, item)),
        Item::Fn(item) => {
            let lint_levels = attrs::for_generated(&item.attrs);
            let checks = path_checks(&args);
            let message = messages::not_a_table(&path_text(&args.table));
            let question = ask(&args, None, tokens);
            let question = chain::if_declared(&args.table, None, &message, question);
            Ok(quote!(#(#checks)* #(#lint_levels)* const _: () = { #question };))
        }
        _ => unreachable!("only a function or a module passes the check"),
    }
}

/// Errors in plain words for the paths in `of` and `hides`.
pub fn path_checks(args: &OverrideArgs) -> impl Iterator<Item = TokenStream> {
    let of = args.of.iter();
    let hides = args.hides.iter();
    of.map(|path| chain::expect_declaration(path, messages::not_an_interface))
        .chain(hides.map(|path| chain::expect_declaration(path, messages::not_a_table)))
}

/// How to reach, from inside a module, what the attribute on it names.
pub struct Inside {
    pub args: OverrideArgs,
    /// Where to find the interface if there is no `of`.
    pub scope: Ident,
}

/// Starts the second step for `function`. With no tokens for it, only the arguments are checked.
pub fn ask(args: &OverrideArgs, inside: Option<&Inside>, function: impl ToTokens) -> TokenStream {
    let tokens = |OverrideArgs {
                      table, of, hides, ..
                  }: &OverrideArgs| {
        let of = of.iter();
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
    chain::ask(paths, Asker::Override, passed, function, TokenStream::new())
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
    let (inside, args) = read_passed.parse2(passed)?;
    let reachable = inside.as_ref().map_or(&args, |inside| &inside.args);
    let mut descriptions = answers.descriptions.iter();
    let mut answer = || descriptions.next().expect("each path asked has answered");

    let table = answer().table(&args.table)?;
    if table
        .sealed_in
        .is_some_and(|it| it != identity::current_crate())
    {
        return Err(Error::new_spanned(
            &args.table,
            messages::sealed_table(&table.name),
        ));
    }
    let mut of = None;
    if let Some(path) = &args.of {
        let interface = answer().interface(path)?;
        interface.check_arguments(path)?;
        of = Some((interface, path));
    }
    for path in &args.hides {
        answer().table(path)?;
    }
    if item.is_empty() {
        return Ok(item);
    }

    let Item::Fn(item) = parse_item(item)? else {
        unreachable!("`ask` passes a function")
    };
    let (interface, function) = match of {
        Some((interface, path)) => in_interface(&item, table, interface, path)?,
        None => in_table(&item, table)?,
    };
    if let Safety::Unsafe(token) = &item.sig.safety
        && !function.is_unsafe
    {
        let message = messages::unsafe_override(function.name, &interface.name);
        return Err(Error::new_spanned(token, message));
    }

    if let Some(attr) = track_caller(&item.attrs).filter(|_| interface.route == Route::Pointer) {
        let message = messages::untracked_function(function.name, &interface.name);
        return Err(Error::new_spanned(attr, message));
    }

    let path = reachable.of.clone().unwrap_or_else(|| {
        let name = Ident::new_raw(&interface.name, item.sig.ident.span());
        let scope = inside.iter().map(|inside| &inside.scope);
        syn::parse_quote!(#(#scope::)* #name)
    });
    let layer = Layer {
        runtime: &answers.runtime,
        table,
        table_path: &reachable.table,
        interface,
        interface_path: &path,
        function,
    };
    let layer = layer.expand(item)?;
    if args.of.is_some() {
        return Ok(layer);
    }
    let message = messages::interface_not_in_scope(&interface.name, &table.name);
    Ok(chain::if_declared(
        &path,
        Some(interface.id),
        &message,
        layer,
    ))
}

fn in_interface<'a>(
    item: &ItemFn,
    table: &Table,
    interface: &'a Interface,
    of: &Path,
) -> Result<(&'a Interface, Function<'a>)> {
    if !table.lists(interface) {
        let message = messages::interface_not_in_table(&interface.name, &table.name);
        return Err(Error::new_spanned(of, message));
    }
    let name = item.sig.ident.unraw().to_string();
    let function = interface.function(&name).ok_or_else(|| {
        let nearest = messages::nearest(&name, interface.functions().map(|it| it.name));
        let message = messages::not_in_interface(&name, &interface.name, nearest);
        Error::new(item.sig.ident.span(), message)
    })?;
    Ok((interface, function))
}

fn in_table<'a>(item: &ItemFn, table: &'a Table) -> Result<(&'a Interface, Function<'a>)> {
    let name = item.sig.ident.unraw().to_string();
    let interfaces = table.interfaces.iter();
    let mut matches = interfaces.filter_map(|it| Some((it, it.function(&name)?)));
    let message = match (matches.next(), matches.next()) {
        (Some(found), None) if found.0.parameters.is_empty() => return Ok(found),
        (Some((interface, _)), None) => messages::generic_needs_of(&name, &interface.name),
        (Some((first, _)), Some((second, _))) => {
            messages::ambiguous_function(&name, &first.name, &second.name)
        }
        (None, _) => {
            let functions = table.interfaces.iter().flat_map(Interface::functions);
            let nearest = messages::nearest(&name, functions.map(|it| it.name));
            messages::no_such_function(&name, &table.name, nearest)
        }
    };
    Err(Error::new(item.sig.ident.span(), message))
}

/// Parses an item, but leaves a function's body as tokens. That is faster, and keeps an editor's
/// help alive while the body is half typed.
fn parse_item(tokens: TokenStream) -> Result<Item> {
    let mut head: Vec<TokenTree> = tokens.clone().into_iter().collect();
    if let Some(TokenTree::Group(last)) = head.last_mut()
        && last.delimiter() == Delimiter::Brace
    {
        let body = last.stream();
        let mut empty = Group::new(Delimiter::Brace, TokenStream::new());
        empty.set_span(last.span());
        *last = empty;
        if let Ok(mut function) = syn::parse2::<ItemFn>(head.into_iter().collect()) {
            function
                .block
                .stmts
                .push(Stmt::Expr(Expr::Verbatim(body), None));
            return Ok(Item::Fn(function));
        }
    }
    syn::parse2(tokens)
}
