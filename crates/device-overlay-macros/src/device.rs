//! Spells out `Self` for the places where it is not the device.

use device_overlay_syntax::{find_ident, is_punct, type_arguments};
use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Path;
use syn::ext::IdentExt;

use crate::chain::without_arguments;
use crate::description::{Fact, Interface, Parameter};
use crate::parse::with_content;
use crate::runtime;

/// The type parameter for the device.
pub fn parameter() -> Ident {
    Ident::new("__Device", Span::call_site())
}

pub fn mentions_self(tokens: impl ToTokens) -> bool {
    find_ident(tokens.into_token_stream(), |ident| ident == "Self").is_some()
}

/// How to name the device, and its associated types.
pub struct Device<'a> {
    pub ty: TokenStream,
    /// Whether `ty` is a type parameter. Only those have the short form `D::Type`.
    pub is_parameter: bool,
    /// The interface, with the arguments of the instance and no `Self` among them.
    pub path: Path,
    interface: &'a Interface,
}

impl<'a> Device<'a> {
    pub fn new(ty: TokenStream, is_parameter: bool, interface: &'a Interface, path: &Path) -> Self {
        let mut device = Device {
            ty,
            is_parameter,
            path: path.clone(),
            interface,
        };
        if !interface.parameters.is_empty() {
            device.path = syn::parse2(device.spell(path)).unwrap_or_else(|_| path.clone());
        }
        device
    }

    /// `tokens`, with this in place of `Self`.
    pub fn spell(&self, tokens: impl ToTokens) -> TokenStream {
        let Device { ty, path, .. } = self;
        replace_self(
            tokens.into_token_stream(),
            &mut |keyword, member| match member {
                None => self.at(keyword.span()),
                Some(name) if self.interface.has(Fact::Type, name.unraw()) => {
                    quote!(<#ty as #path>::#name)
                }
                Some(name) if self.is_borrowed(name) => self.alias(name),
                Some(name) if self.is_parameter => quote!(#ty::#name),
                Some(name) => quote!(#keyword::#name),
            },
        )
    }

    /// `tokens`, for a place where `Self` is the device but is not known to have the supertraits.
    pub fn lend_types(&self, tokens: TokenStream) -> TokenStream {
        if self.interface.subjects(Fact::BorrowedType).next().is_none() {
            return tokens;
        }
        replace_self(tokens, &mut |keyword, member| match member {
            None => quote!(#keyword),
            Some(name) if self.is_borrowed(name) => self.alias(name),
            Some(name) => quote!(#keyword::#name),
        })
    }

    /// An alias for each supertrait's type that the interface lends, for the methods above.
    ///
    /// Only the interface can be named here, and only a type parameter has the short form that
    /// looks into its hidden supertrait. Every type has that one, so `()` serves as the argument.
    pub fn aliases(&self, runtime: &TokenStream) -> TokenStream {
        let aliases = self.interface.subjects(Fact::BorrowedType).map(|name| {
            let name =
                runtime::borrowed_name(self.interface, &Ident::new_raw(name, Span::call_site()));
            let kinds = self.interface.parameters.iter().enumerate();
            let (names, declared): (Vec<_>, Vec<_>) = kinds
                .map(|(index, kind)| {
                    let name = format_ident!("__P{index}");
                    let declared = match kind {
                        Parameter::Type => quote!(#name: ?#runtime::Sized),
                        Parameter::Constant(ty) => {
                            let ty = format_ident!("{ty}");
                            quote!(const #name: #ty)
                        }
                    };
                    (name, declared)
                })
                .unzip();
            let interface = without_arguments(&self.path);
            quote! {
                #[allow(type_alias_bounds)]
                type #name<__Any: #interface<#(#names,)* __D>, #(#declared,)* __D> = __Any::#name;
            }
        });
        aliases.collect()
    }

    fn is_borrowed(&self, name: &Ident) -> bool {
        self.interface.has(Fact::BorrowedType, name.unraw())
    }

    fn alias(&self, name: &Ident) -> TokenStream {
        let alias = runtime::borrowed_name(self.interface, name);
        let arguments = type_arguments(&self.path);
        let ty = &self.ty;
        quote!(#alias::<(), #(#arguments,)* #ty>)
    }

    /// A parameter is shown where `Self` stood, so that errors point there.
    fn at(&self, span: Span) -> TokenStream {
        let respan = |mut token: TokenTree| {
            token.set_span(token.span().located_at(span));
            token
        };
        let ty = self.ty.clone();
        if self.is_parameter {
            ty.into_iter().map(respan).collect()
        } else {
            quote_spanned!(span=> #ty)
        }
    }
}

/// Replaces each `Self` and each `Self::member`. The bodies of nested items have their own `Self`.
pub fn replace_self(
    tokens: TokenStream,
    replace: &mut dyn FnMut(&Ident, Option<&Ident>) -> TokenStream,
) -> TokenStream {
    let tokens = Vec::from_iter(tokens);
    let (mut rest, mut output) = (&tokens[..], TokenStream::new());
    let mut in_header = false;
    while let [token, after @ ..] = rest {
        rest = after;
        match token {
            TokenTree::Ident(keyword) if keyword == "Self" => {
                let member = member_after(rest);
                rest = &rest[if member.is_some() { 3 } else { 0 }..];
                output.extend(replace(keyword, member));
            }
            TokenTree::Group(group) if in_header && group.delimiter() == Delimiter::Brace => {
                in_header = false;
                output.extend([token.clone()]);
            }
            TokenTree::Group(group) => {
                let content = replace_self(group.stream(), replace);
                output.extend([TokenTree::from(with_content(group, content))]);
            }
            _ => {
                in_header |= matches!(token, TokenTree::Ident(it) if it == "impl" || it == "trait");
                output.extend([token.clone()]);
            }
        }
    }
    output
}

/// The `name` of a `::name` that `tokens` start with.
pub fn member_after(tokens: &[TokenTree]) -> Option<&Ident> {
    match tokens {
        [a, b, TokenTree::Ident(name), ..] if is_punct(a, ':') && is_punct(b, ':') => Some(name),
        _ => None,
    }
}
