//! Gives an interface, a table or a stack the macro that travels under its name.

use proc_macro2::{Ident, Punct, Spacing, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Item, ItemStruct, Result, Visibility};

use crate::chain::{Answers, generated_at};
use crate::identity;

/// Runs the first step of a declaring attribute. If that refuses, the item stays as written.
pub fn declare(
    args: TokenStream,
    item: TokenStream,
    start: fn(TokenStream, &Item) -> Result<TokenStream>,
) -> TokenStream {
    let parsed = match syn::parse2(item.clone()) {
        Ok(parsed) => parsed,
        Err(error) => return error.into_compile_error(),
    };
    start(args, &parsed).unwrap_or_else(|error| {
        let silent = match &parsed {
            Item::Struct(it) => silent(&it.vis, &it.ident),
            Item::Trait(it) => silent(&it.vis, &it.ident),
            _ => TokenStream::new(),
        };
        let error = error.into_compile_error();
        quote!(#error #item #silent)
    })
}

/// Runs the second step of an attribute on a struct.
pub fn finish(
    answers: &Answers,
    args: TokenStream,
    item: TokenStream,
    step: fn(&Answers, TokenStream, &ItemStruct) -> Result<TokenStream>,
) -> Result<TokenStream> {
    let item: ItemStruct = syn::parse2(item)?;
    Ok(step(answers, args, &item).unwrap_or_else(|error| {
        let (error, silent) = (error.into_compile_error(), silent(&item.vis, &item.ident));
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
fn silent(vis: &Visibility, name: &Ident) -> TokenStream {
    named(vis, name, identity::declaration(name), |attrs, hidden| {
        quote! {
            #attrs
            macro_rules! #hidden {
                (if $id:tt { $($items:tt)* }) => { $($items)* };
                ($($question:tt)*) => {};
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
    let export = matches!(vis, Visibility::Public(_)).then(|| quote!(#[macro_export]));
    let attrs = quote!(#[doc(hidden)] #[allow(unused_macros, non_local_definitions)] #export);
    let definition = define(attrs, &hidden);
    let mut name = name.clone();
    name.set_span(generated_at(name.span()));
    quote! {
        #definition
        #[doc(hidden)]
        #[allow(unused_imports, unreachable_pub)]
        #vis use #hidden as #name;
    }
}
