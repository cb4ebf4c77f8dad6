//! Names the run-time crate and its types.

use device_overlay_syntax::{Route, type_arguments};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::Path;

use crate::chain::without_arguments;
use crate::description::{Interface, Parameter};

/// The path of `device_overlay::__private` for an attribute that names no declaration. The others
/// learn it from one.
///
/// If the dependency is renamed, or is only a dependency's dependency, the attribute's own path
/// leads there: the crate has a module of the attribute's name.
pub fn locate() -> TokenStream {
    let is_own_name =
        |argument: std::ffi::OsString| argument.as_encoded_bytes().starts_with(b"device_overlay=");
    match written_attribute().filter(|_| !std::env::args_os().any(is_own_name)) {
        Some(path) => quote!(#path::__private),
        None => quote!(::device_overlay::__private),
    }
}

fn written_attribute() -> Option<Path> {
    let text = Span::call_site().source_text()?;
    let text = text.trim_start_matches(|c: char| c.is_whitespace() || "#[".contains(c));
    syn::parse_str(text.split(['(', ']']).next()?).ok()
}

/// The hidden function of an interface that gives the top layer of `function`.
pub fn lookup_name(function: &str) -> Ident {
    format_ident!("__lookup_{function}")
}

/// The hidden function of an interface that a layer replaces to override `function`.
pub fn twin_name(function: &str, span: Span) -> Ident {
    format_ident!("__override_{function}", span = span)
}

/// The name under which a layer reaches a supertrait's type that `interface` mentions.
pub fn borrowed_name(interface: &Interface, name: &Ident) -> Ident {
    format_ident!("__{}{:x}", name, interface.id, span = name.span())
}

/// On [`Route::Pointer`], the hidden associated type that points to the base bodies.
pub fn bases_name(interface: &Interface) -> Ident {
    format_ident!("__Bases{:x}", interface.id)
}

/// The type that stands for the instance of `interface` in `path`.
pub fn instance(runtime: &TokenStream, interface: &Interface, path: &Path) -> TokenStream {
    let parts = instance_parts(runtime, interface, path);
    quote!((#(#parts,)*))
}

/// The types that stand for the arguments in `path`.
pub fn instance_parts(
    runtime: &TokenStream,
    interface: &Interface,
    path: &Path,
) -> Vec<TokenStream> {
    let arguments = interface.parameters.iter().zip(type_arguments(path));
    let parts = arguments.map(|(parameter, argument)| match parameter {
        Parameter::Type => quote!(#runtime::Type<#argument>),
        Parameter::Constant(ty) => {
            let wrapper = format_ident!("{ty}");
            quote!(#runtime::constant::#wrapper<#argument>)
        }
    });
    parts.collect()
}

/// On [`Route::Trait`], the trait that a layer implements to serve `path` on `device`.
pub fn layer_trait(path: &Path, device: &TokenStream) -> TokenStream {
    let (name, arguments) = (without_arguments(path), type_arguments(path));
    quote!(#name<#(#arguments,)* #device>)
}

/// `+ ?Sized`, if the layers of `interface` are unsized.
pub fn maybe_sized(runtime: &TokenStream, interface: &Interface) -> Option<TokenStream> {
    interface
        .has_unsized_layers
        .then(|| quote!(+ ?#runtime::Sized))
}

/// The lowest layer of `interface`. On [`Route::Pointer`], `Self` has to be the device.
pub fn base(runtime: &TokenStream, interface: &Interface) -> TokenStream {
    if interface.route == Route::Pointer {
        let bases = bases_name(interface);
        quote!(#runtime::Base<Self::#bases>)
    } else if interface.has_unsized_layers {
        quote!(#runtime::Base<[()]>)
    } else {
        quote!(#runtime::Base<()>)
    }
}
