//! Asks other declarations for their descriptions.
//!
//! Each declaration's macro appends its description and calls the next one. The last calls
//! [`resume`], which gets the path of the run-time crate, the asking attribute's input, and the
//! descriptions in order.

use device_overlay_syntax::path_text;
use proc_macro2::{Ident, Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Path, PathArguments, Result};

use crate::description::Description;
use crate::{export, overrides, stack, table};

/// The step that gets the answers.
#[derive(Clone, Copy)]
pub enum Asker {
    Table,
    Override,
    OverrideDocs,
    StackConditions,
    Stack,
}

const ASKERS: [Asker; 5] = [
    Asker::Table,
    Asker::Override,
    Asker::OverrideDocs,
    Asker::StackConditions,
    Asker::Stack,
];

impl ToTokens for Asker {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        Literal::u8_unsuffixed(*self as u8).to_tokens(tokens);
    }
}

/// What the second step of an attribute works from.
pub struct Answers {
    /// The path of `device_overlay::__private`.
    pub runtime: TokenStream,
    /// One for each path asked.
    pub descriptions: Vec<Description>,
}

/// Asks each of `paths`, then passes `args` and `item` to the second step of `asker`. If one of
/// them names a refused declaration, the expansion is `otherwise`.
pub fn ask<'a>(
    paths: impl IntoIterator<Item = &'a Path>,
    asker: Asker,
    args: impl ToTokens,
    item: impl ToTokens,
    otherwise: TokenStream,
) -> TokenStream {
    let mut paths = paths.into_iter().map(without_arguments);
    let first = paths.next();
    quote!(#first! { [#({ #paths })*] { #otherwise } #asker { #args } { #item } })
}

/// Passes `args` and `item` to the second step of `asker`, with no description.
pub fn ask_nothing(
    runtime: &TokenStream,
    asker: Asker,
    args: impl ToTokens,
    item: impl ToTokens,
) -> TokenStream {
    quote!(#runtime::ask_nothing! { #asker { #args } { #item } })
}

pub fn resume(input: TokenStream) -> Result<TokenStream> {
    let misuse = || Error::new(Span::call_site(), "this macro is private to device-overlay");
    let mut input = input.into_iter();
    let (Some(root), Some(asker), Some(TokenTree::Group(args)), Some(TokenTree::Group(item))) =
        (input.next(), input.next(), input.next(), input.next())
    else {
        return Err(misuse());
    };
    let descriptions = input.map(Description::read).collect::<Option<_>>();
    let answers = Answers {
        runtime: quote!(#root::__private),
        descriptions: descriptions.ok_or_else(misuse)?,
    };
    let asker = asker
        .to_string()
        .parse()
        .ok()
        .and_then(|index: usize| ASKERS.get(index));
    let (args, item) = (args.stream(), item.stream());
    match asker.ok_or_else(misuse)? {
        Asker::Table => export::finish(&answers, args, item, table::finish),
        Asker::Override => overrides::finish(&answers, args, item),
        Asker::OverrideDocs => overrides::document(&answers, args, item),
        Asker::StackConditions => export::finish(&answers, args, item, stack::settle_conditions),
        Asker::Stack => export::finish(&answers, args, item, stack::finish),
    }
}

/// Reports `message` about `path` unless it names an interface, a table or a stack.
///
/// For anything else rustc can only say that it finds no macro of that name.
pub fn expect_declaration(path: &Path, message: fn(&str) -> String) -> TokenStream {
    let check = if_declared(path, None, &message(&path_text(path)), TokenStream::new());
    quote!(const _: () = { #check };)
}

/// Items for a block: `items` if `path` names a declaration, with `id` if that is given, and an
/// error with `message` otherwise.
pub fn if_declared(path: &Path, id: Option<u64>, message: &str, items: TokenStream) -> TokenStream {
    let message = message.replace('{', "{{").replace('}', "}}");
    let path = without_arguments(path);
    let span = generated_at(path.segments.last().span());
    let unresolved = "not declared, or declared in terms of itself or of something undeclared";
    let (found, id, label) = match id {
        Some(id) => (
            Ident::new("__InScope", span),
            quote!(#id),
            "needed by this override",
        ),
        None => (Ident::new("__Declared", span), quote!(_), unresolved),
    };
    quote_spanned! {span=>
        #[diagnostic::on_unimplemented(message = #message, label = #label)]
        trait #found where (): #found {}
        #path! { if #id { impl #found for () {} #items } }
    }
}

/// A span that errors show at `place`, and that lints know to be generated.
pub fn generated_at(place: Span) -> Span {
    Span::call_site().located_at(place)
}

pub fn without_arguments(path: &Path) -> Path {
    let mut path = path.clone();
    if let Some(last) = path.segments.last_mut() {
        last.arguments = PathArguments::None;
    }
    path
}
