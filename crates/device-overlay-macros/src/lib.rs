//! The attributes of [device-overlay](https://docs.rs/device-overlay). Depend on that crate.
//!
//! A procedural macro sees only its own item, so each interface, table and stack exports a
//! `macro_rules!` under its own name, which hands out its description. The last three attributes
//! therefore expand in two steps: `start` checks the syntax and asks the declarations that it
//! names (see `chain`), and `finish` gets their answers and writes the code.

mod attrs;
mod chain;
mod description;
mod export;
mod forward;
mod identity;
mod interface;
mod layer;
mod module;
mod overrides;
mod runtime;
mod stack;
mod table;

use proc_macro::TokenStream;
use syn::Error;

#[proc_macro_attribute]
pub fn overridable(args: TokenStream, item: TokenStream) -> TokenStream {
    export::declare(args.into(), item.into(), interface::expand).into()
}

#[proc_macro_attribute]
pub fn overlay_table(args: TokenStream, item: TokenStream) -> TokenStream {
    export::declare(args.into(), item.into(), table::start).into()
}

#[proc_macro_attribute]
pub fn overlay_stack(args: TokenStream, item: TokenStream) -> TokenStream {
    export::declare(args.into(), item.into(), stack::start).into()
}

#[proc_macro_attribute]
pub fn device_override(args: TokenStream, item: TokenStream) -> TokenStream {
    overrides::start(args.into(), item.into())
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

#[doc(hidden)]
#[proc_macro]
pub fn __resume(input: TokenStream) -> TokenStream {
    chain::resume(input.into())
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

#[doc(hidden)]
#[proc_macro_derive(__Export, attributes(overlay_export))]
pub fn __export(input: TokenStream) -> TokenStream {
    interface::export_configured(input.into())
        .unwrap_or_else(Error::into_compile_error)
        .into()
}
