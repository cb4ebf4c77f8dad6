//! The shapes in which generated code repeats a function's signature.

use device_overlay_syntax::is_punct;
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{
    Attribute, FnArg, Lifetime, Pat, ReceiverKind, ReturnType, Safety, Signature, Type, parse_quote,
};

use crate::chain::generated_at;
use crate::device::{self, Device};
use crate::generics::{name_elided, parameter_names};
use crate::parse::with_content;
use crate::{attrs, runtime};

/// A signature with a plain name for each parameter.
pub struct Forwarder<'a> {
    pub sig: &'a Signature,
    /// Without `r#`.
    pub name: String,
    /// Whether the interface's function is.
    pub is_unsafe: bool,
    pub mentions_self: bool,
    pub span: Span,
    /// Without the receiver. Each is followed by a comma, as are the arguments.
    pub parameters: TokenStream,
    pub arguments: TokenStream,
}

/// The parts of a signature whose receiver has become an ordinary parameter.
pub struct Detached {
    pub generics: TokenStream,
    /// The parameter for the receiver and a comma, if there is one.
    pub this: TokenStream,
    pub output: ReturnType,
}

impl<'a> Forwarder<'a> {
    pub fn new(sig: &'a Signature, is_unsafe: bool) -> Self {
        let (mut parameters, mut arguments) = (TokenStream::new(), TokenStream::new());
        let mut names = Vec::new();
        for (index, input) in sig.inputs.iter().enumerate() {
            let FnArg::Typed(input) = input else { continue };
            // The user's own name is kept for editors.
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
            name: sig.ident.unraw().to_string(),
            is_unsafe,
            mentions_self: sig.receiver().is_some() || device::mentions_self(sig),
            span: generated_at(sig.ident.span()),
            parameters,
            arguments,
        }
    }

    /// Whether `body` can be the twin's own, because nothing in it could mean the device. A macro
    /// might, since `Self` is not hygienic. Any other body needs a trait, which takes time to check.
    pub fn can_host(&self, attrs: &[Attribute], body: &TokenStream) -> bool {
        self.sig.receiver().is_none()
            && self.sig.asyncness.is_none()
            && self.is_unsafe == matches!(self.sig.safety, Safety::Unsafe(_))
            && attrs::are_built_in(attrs)
            && !could_mean_device(body.clone())
    }

    /// The receiver as a declaration has it, and a comma.
    pub fn receiver(&self) -> Option<TokenStream> {
        let mut receiver = self.sig.receiver()?.clone();
        receiver.mutability = None;
        Some(quote!(#receiver,))
    }

    /// The twin's parameter for the receiver, and a comma.
    pub fn this(&self) -> Option<TokenStream> {
        self.sig
            .receiver()
            .map(|_| quote_spanned!(self.span=> this_device,))
    }

    pub fn unsafety(&self) -> Option<TokenStream> {
        self.is_unsafe.then(|| quote_spanned!(self.span=> unsafe))
    }

    /// `output`, as a function that is not `async` has to write it.
    pub fn returned(&self, runtime: &TokenStream, output: &ReturnType) -> TokenStream {
        match (&self.sig.asyncness, output) {
            (None, _) => output.to_token_stream(),
            (_, ReturnType::Default) => {
                quote_spanned!(self.span=> -> impl #runtime::Future<Output = ()>)
            }
            (_, ReturnType::Type(_, ty)) => {
                quote_spanned!(self.span=> -> impl #runtime::Future<Output = #ty>)
            }
        }
    }

    /// `tokens` of this signature, with `device` in place of `Self`.
    pub fn on(&self, device: &Device, tokens: impl ToTokens) -> TokenStream {
        if self.mentions_self {
            device.spell(tokens)
        } else {
            tokens.into_token_stream()
        }
    }

    /// The twin's signature. Its first parameter lets a caller infer the layer from a lookup.
    pub fn twin(
        &self,
        runtime: &TokenStream,
        device: &Device,
        parameters: impl ToTokens,
    ) -> TokenStream {
        let name = runtime::twin_name(&self.name, self.span);
        let marker = quote_spanned!(self.span=> _: #runtime::Type<Self>,);
        self.free(runtime, device, &name, Some(marker), parameters)
    }

    /// The signature for a type other than the device, with `marker` before the parameters.
    pub fn free(
        &self,
        runtime: &TokenStream,
        device: &Device,
        name: &Ident,
        marker: Option<TokenStream>,
        parameters: impl ToTokens,
    ) -> TokenStream {
        let Detached {
            generics,
            this,
            output,
        } = self.detached();
        let unsafety = self.unsafety();
        let output = self.returned(runtime, &output);
        let where_clause = &self.sig.generics.where_clause;
        let generics = self.on(device, generics);
        let parameters = self.on(device, quote!(#this #parameters));
        let rest = self.on(device, quote!(#output #where_clause));
        quote_spanned!(self.span=> #unsafety fn #name #generics (#marker #parameters) #rest)
    }

    /// The type of a pointer to the function.
    pub fn pointer(&self) -> TokenStream {
        let Detached {
            generics,
            this,
            output,
        } = self.detached();
        let binder = (!generics.is_empty()).then(|| quote!(for #generics));
        let (unsafety, parameters) = (self.unsafety(), &self.parameters);
        let pointer = quote_spanned!(self.span=> #binder #unsafety fn(#this #parameters) #output);
        // The type may stand in the function's own bounds, where these names are taken.
        let own = Vec::from_iter(self.sig.generics.lifetimes().map(|it| &it.lifetime.ident));
        if own.is_empty() {
            pointer
        } else {
            rename_lifetimes(pointer, &own)
        }
    }

    /// Lifetimes that the result borrows from `&self` get a name, since elision favours only `self`.
    pub fn detached(&self) -> Detached {
        let (mut generics, mut output) = (self.sig.generics.clone(), self.sig.output.clone());
        let Some(receiver) = self.sig.receiver() else {
            return Detached {
                generics: generics.into_token_stream(),
                this: TokenStream::new(),
                output,
            };
        };
        let mut ty: Type = match &receiver.kind {
            ReceiverKind::Reference(and, lifetime, mutability) => {
                parse_quote!(#and #lifetime #mutability Self)
            }
            ReceiverKind::Typed(_, ty) => (**ty).clone(),
            _ => parse_quote!(Self),
        };
        let (fresh, mut named) = (Lifetime::new("'this_device", self.span), ty.clone());
        name_elided(&mut named, || fresh.clone());
        if let (Some(lifetime), ReturnType::Type(_, result)) =
            (first_lifetime(named.to_token_stream()), &mut output)
        {
            let mut is_borrowed = false;
            name_elided(result, || {
                is_borrowed = true;
                lifetime.clone()
            });
            if is_borrowed && lifetime == fresh {
                generics.params.insert(0, parse_quote!(#fresh));
                ty = named;
            }
        }
        let this = quote_spanned!(self.span=> this_device: #ty,);
        Detached {
            generics: generics.into_token_stream(),
            this,
            output,
        }
    }

    /// Passes on the type and constant parameters, which the arguments alone may not determine.
    pub fn turbofish(&self, more: Option<&Ident>) -> Option<TokenStream> {
        let mut names = parameter_names(&self.sig.generics);
        names.extend(more);
        (!names.is_empty()).then(|| quote!(::<#(#names),*>))
    }

    /// A body that calls `callee` with `first` and then the arguments.
    pub fn call(&self, callee: TokenStream, first: impl ToTokens) -> TokenStream {
        let arguments = &self.arguments;
        let call = quote_spanned!(self.span=> { #callee(#first #arguments) });
        if self.is_unsafe {
            quote!({ unsafe #call })
        } else {
            call
        }
    }
}

/// How many parameters there are, if that is the same in every build.
pub fn arity(sig: &Signature) -> Option<u32> {
    let has_attrs = |input: &FnArg| matches!(input, FnArg::Typed(it) if !it.attrs.is_empty());
    u32::try_from(sig.inputs.len())
        .ok()
        .filter(|_| !sig.inputs.iter().any(has_attrs))
}

fn could_mean_device(body: TokenStream) -> bool {
    let mut pending = vec![body];
    while let Some(tokens) = pending.pop() {
        let mut after_bang = false;
        for token in tokens {
            match &token {
                TokenTree::Ident(ident) if ident == "Self" => return true,
                TokenTree::Group(_) if after_bang => return true,
                TokenTree::Group(group) => pending.push(group.stream()),
                _ => {}
            }
            after_bang = is_punct(&token, '!');
        }
    }
    false
}

fn rename_lifetimes(tokens: TokenStream, names: &[&Ident]) -> TokenStream {
    let mut is_lifetime = false;
    let renamed = tokens.into_iter().map(|token| {
        let follows_apostrophe = std::mem::replace(&mut is_lifetime, is_punct(&token, '\''));
        match token {
            TokenTree::Ident(name) if follows_apostrophe && names.contains(&&name) => {
                format_ident!("__{name}").into()
            }
            TokenTree::Group(group) => {
                with_content(&group, rename_lifetimes(group.stream(), names)).into()
            }
            other => other,
        }
    });
    renamed.collect()
}

fn first_lifetime(ty: TokenStream) -> Option<Lifetime> {
    let mut tokens = ty.into_iter().skip_while(|token| !is_punct(token, '\''));
    syn::parse2(TokenStream::from_iter([tokens.next()?, tokens.next()?])).ok()
}
