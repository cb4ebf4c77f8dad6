//! Names the run-time crate and its types.

use device_overlay_syntax::{Route, type_arguments};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Path, PathArguments, parse_quote};

use crate::description::{Interface, Parameter};
use crate::identity;

/// The path of `device_overlay::__private` where `#[overridable]` is being expanded. The other
/// attributes learn it from an interface.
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
    syn::parse_str(text.trim_matches(|c: char| c.is_whitespace() || "#[]()".contains(c))).ok()
}

/// The hidden function of an interface that gives the top layer of `function`.
pub fn lookup_name(function: &str) -> Ident {
    format_ident!("__lookup_{function}")
}

/// On [`Route::Pointer`], the hidden associated type that points to the base bodies.
pub fn bases_name(interface: &Interface) -> Ident {
    format_ident!("__Bases{:x}", interface.id)
}

/// On [`Route::Pointer`], the arguments of `Points` for `function` of the instance in `path`.
pub fn points_arguments(
    runtime: &TokenStream,
    interface: &Interface,
    path: &Path,
    function: &str,
    device: &TokenStream,
) -> TokenStream {
    let (function, instance) = (
        identity::function(interface.id, function),
        instance(runtime, interface, path),
    );
    quote!(#function, #instance, #device)
}

/// The type that stands for the instance of `interface` in `path`.
pub fn instance(runtime: &TokenStream, interface: &Interface, path: &Path) -> TokenStream {
    let arguments = interface.parameters.iter().zip(type_arguments(path));
    let parts = arguments.map(|(parameter, argument)| match parameter {
        Parameter::Type => quote!(#runtime::Type<#argument>),
        Parameter::Constant(ty) => {
            let wrapper = format_ident!("{ty}");
            quote!(#runtime::constant::#wrapper<#argument>)
        }
    });
    quote!((#(#parts,)*))
}

/// The trait that a layer implements to serve `path` on `device`.
pub fn layer_trait(interface: &Interface, path: &Path, device: &TokenStream) -> Path {
    let mut with_device = path.clone();
    if let Some(last) = with_device.segments.last_mut()
        && interface.route == Route::TraitForDevice
    {
        let arguments = type_arguments(path);
        last.arguments = PathArguments::AngleBracketed(parse_quote!(<#(#arguments,)* #device>));
    }
    with_device
}
