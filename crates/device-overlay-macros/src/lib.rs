//! The attributes of [device-overlay](https://docs.rs/device-overlay). Depend on that crate.
//!
//! A procedural macro sees only its own item, so each interface, table and stack exports a
//! `macro_rules!` under its own name, which hands out its description. The last three attributes
//! therefore expand in two steps: `start` checks the syntax and asks the declarations that it
//! names (see `chain`), and `finish` gets their answers and writes the code.
//!
//! The code that they write works like this:
//!
//! - An interface (`interface`) gains a last parameter for the device, which defaults to `Self`.
//!   Each function becomes a forwarder to a hidden *twin*, in which the receiver is an ordinary
//!   parameter, and gets a hidden *lookup*, whose result is the type whose twin to call.
//! - An override (`overrides`) is a *layer*: a type that implements the interface for a device,
//!   replaces one twin, and registers itself in a slot of its table.
//! - A stack (`stack`) implements the lookups, by probing the slots of its tables.
//!
//! A layer cannot have the device's supertraits. Where users should keep those as they are, a
//! function pointer takes the twin's place: see `device_overlay_syntax::Route`.
//!
//! rustc's time goes to each generated item alike, so the expansions leave out what they can. An
//! `impl` of overrides is one layer, and so costs much less than as many separate functions.

mod attrs;
mod chain;
mod description;
mod device;
mod export;
mod forward;
mod generics;
mod identity;
mod interface;
mod overrides;
mod parse;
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
