//! Gives an interface, a table or a stack the macro that travels under its name.

use proc_macro2::{Ident, Punct, Spacing, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Item, Result, Visibility};

use crate::chain::{Answers, generated_at};
use crate::{identity, parse};

/// Runs the first step of a declaring attribute. If that refuses, a declaration stays as written.
pub fn declare(
    args: TokenStream,
    item: TokenStream,
    start: fn(TokenStream, &Item) -> Result<TokenStream>,
) -> TokenStream {
    let parsed = match parse::item(item.clone()) {
        Ok(parsed) => parsed,
        Err(error) => return error.into_compile_error(),
    };
    start(args, &parsed).unwrap_or_else(|error| {
        let (error, silent) = (error.into_compile_error(), silent(&parsed));
        // An `impl` that stayed would be refused again, as one written by hand.
        let item = (!matches!(parsed, Item::Impl(_))).then_some(item);
        quote!(#error #item #silent)
    })
}

/// Runs the second step of a declaring attribute.
pub fn finish(
    answers: &Answers,
    args: TokenStream,
    item: TokenStream,
    step: fn(&Answers, TokenStream, &Item) -> Result<TokenStream>,
) -> Result<TokenStream> {
    let item = parse::item(item)?;
    Ok(step(answers, args, &item).unwrap_or_else(|error| {
        let (error, silent) = (error.into_compile_error(), silent(&item));
        quote!(#error #silent)
    }))
}

/// The macro that hands out `description`.
pub fn described(
    runtime: &TokenStream,
    vis: &Visibility,
    name: &Ident,
    id: u64,
    description: impl ToTokens,
) -> TokenStream {
    let dollar = Punct::new('$', Spacing::Alone);
    named(
        vis,
        name,
        id,
        |attrs, hidden| quote!(#runtime::export! { #dollar #attrs #hidden #id #description }),
    )
}

/// The macro of a refused declaration. It answers nothing, so that one mistake is one error.
pub fn silent(item: &Item) -> TokenStream {
    let (vis, name) = match item {
        Item::Struct(it) => (&it.vis, &it.ident),
        Item::Enum(it) => (&it.vis, &it.ident),
        Item::Trait(it) => (&it.vis, &it.ident),
        _ => return TokenStream::new(),
    };
    named(vis, name, identity::declaration(name), |attrs, hidden| {
        quote! {
            #attrs
            macro_rules! #hidden {
                (if $id:tt { $($items:tt)* }) => { $($items)* };
                ($next:tt { $($otherwise:tt)* } $($state:tt)*) => { $($otherwise)* };
            }
        }
    })
}

fn named(
    vis: &Visibility,
    name: &Ident,
    id: u64,
    define: impl FnOnce(TokenStream, &Ident) -> TokenStream,
) -> TokenStream {
    // Exported macros share the crate's root, where two of one name would collide.
    let hidden = format_ident!("__overlay_{id:x}");
    let (attrs, inner_vis) = match vis {
        Visibility::Public(_) => (quote!(#[macro_export]), quote!(pub)),
        _ => (quote!(), quote!(pub(crate))),
    };
    // In a function, this raises `non_local_definitions`, which a crate may forbid by name.
    let definition = define(quote!(#[doc(hidden)] #[allow(warnings)] #attrs), &hidden);
    let mut name = name.clone();
    name.set_span(generated_at(name.span()));
    let vis = vis.to_token_stream().into_iter().map(|mut token| {
        token.set_span(name.span());
        token
    });
    // The macro is named where no glob of the user's can bring in its exported twin.
    quote! {
        #definition
        #[doc(hidden)]
        mod #hidden { #inner_vis use #hidden as describe; }
        #[doc(hidden)]
        #(#vis)* use #hidden::describe as #name;
    }
}
