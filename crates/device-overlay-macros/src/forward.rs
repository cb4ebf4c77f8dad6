//! Functions that only pass their arguments on.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{FnArg, GenericParam, Generics, Pat, Signature};

use crate::attrs;
use crate::chain::generated_at;

const DEVICE: &str = "__Device";

/// A signature with a plain name for each parameter.
pub struct Forwarder<'a> {
    sig: &'a Signature,
    is_unsafe: bool,
    /// Each followed by a comma, as are the arguments.
    pub parameters: TokenStream,
    pub arguments: TokenStream,
}

impl<'a> Forwarder<'a> {
    pub fn new(sig: &'a Signature, is_unsafe: bool) -> Self {
        let (mut parameters, mut arguments) = (TokenStream::new(), TokenStream::new());
        let mut names = Vec::new();
        for (index, input) in sig.inputs.iter().enumerate() {
            let FnArg::Typed(input) = input else { continue };
            // The user's own name is kept for rustdoc.
            let mut name = match &*input.pat {
                Pat::Ident(pat) if !names.contains(&pat.ident) => pat.ident.clone(),
                _ => format_ident!("_{index}"),
            };
            name.set_span(generated_at(name.span()));
            let (conditions, ty) = (attrs::conditions(&input.attrs), &input.ty);
            parameters.extend(quote!(#(#conditions)* #name: #ty,));
            arguments.extend(quote!(#(#conditions)* #name,));
            names.push(name);
        }
        Forwarder {
            sig,
            is_unsafe,
            parameters,
            arguments,
        }
    }

    pub fn span(&self) -> Span {
        generated_at(self.sig.ident.span())
    }

    /// The signature, under the user's name for the function.
    pub fn header(&self) -> TokenStream {
        self.header_with(&self.sig.ident, &self.sig.generics, &self.parameters)
    }

    pub fn header_with(
        &self,
        name: &Ident,
        generics: &Generics,
        parameters: &TokenStream,
    ) -> TokenStream {
        let unsafety = self.is_unsafe.then(|| quote_spanned!(self.span()=> unsafe));
        let (output, where_clause) = (&self.sig.output, &generics.where_clause);
        quote_spanned!(self.span()=> #unsafety fn #name #generics (#parameters) #output #where_clause)
    }

    /// The type of a pointer to the function.
    pub fn pointer(&self) -> TokenStream {
        let unsafety = self.is_unsafe.then(|| quote_spanned!(self.span()=> unsafe));
        let (parameters, output) = (&self.parameters, &self.sig.output);
        let lifetimes = self.sig.generics.lifetimes();
        quote_spanned!(self.span()=> for<#(#lifetimes),*> #unsafety fn(#parameters) #output)
    }

    /// A function of this signature that calls `callee`, which has the same generics.
    pub fn to(&self, callee: TokenStream) -> TokenStream {
        let (turbofish, arguments) = (turbofish(&self.sig.generics), &self.arguments);
        let call = quote_spanned!(self.span()=> #callee #turbofish (#arguments));
        self.define(self.header(), TokenStream::new(), call)
    }

    /// `#[track_caller]` is on every forwarder, so that it works on any body at the end.
    pub fn define(
        &self,
        header: TokenStream,
        items: TokenStream,
        call: TokenStream,
    ) -> TokenStream {
        let call = if self.is_unsafe {
            quote!(unsafe { #call })
        } else {
            call
        };
        quote_spanned! {self.span()=>
            #[inline(always)]
            #[track_caller]
            #header { #items #call }
        }
    }
}

/// The names of the type and constant parameters.
pub fn parameter_names(generics: &Generics) -> Vec<&Ident> {
    let names = generics
        .params
        .iter()
        .filter_map(|parameter| match parameter {
            GenericParam::Type(parameter) => Some(&parameter.ident),
            GenericParam::Const(parameter) => Some(&parameter.ident),
            GenericParam::Lifetime(_) => None,
        });
    names.collect()
}

/// Passes on the type and constant parameters, which the arguments alone may not determine.
pub fn turbofish(generics: &Generics) -> Option<TokenStream> {
    let names = parameter_names(generics);
    (!names.is_empty()).then(|| quote!(::<#(#names),*>))
}

/// The type parameter for the device, where `Self` is a layer.
pub fn device() -> TokenStream {
    Ident::new(DEVICE, Span::call_site()).into_token_stream()
}

/// `tokens` with [`device`] in place of `Self`.
pub fn on_device(tokens: impl ToTokens) -> TokenStream {
    let replace = |token| match token {
        TokenTree::Ident(ident) if ident == "Self" => Ident::new(DEVICE, ident.span()).into(),
        TokenTree::Group(group) => {
            let mut replaced = Group::new(group.delimiter(), on_device(group.stream()));
            replaced.set_span(group.span());
            replaced.into()
        }
        other => other,
    };
    tokens
        .into_token_stream()
        .into_iter()
        .map(replace)
        .collect()
}
