//! The grammar of device-overlay's attributes, shared by the macros and the linter.
//!
//! The `*Args` types parse what stands between an attribute's parentheses, and fail only when its
//! shape is wrong. The `check_*` functions make every other refusal that needs no name resolution,
//! and [`messages`] words those that do.
//!
//! # What must be in scope at an override
//!
//! - The paths in `table`, `of` and `hides` are resolved where the attribute is written. They may
//!   lead through any imports, but not through a `type` alias.
//! - With `of`, nothing else is needed.
//! - Without it, the function's name picks one of the table's interfaces. That interface must be in
//!   scope under the name that ends its path in `#[overlay_table(..)]`.
//!
//! # An override on an inline module
//!
//! - It applies to every `fn` directly in the module, whatever its visibility: see
//!   [`module_overrides`]. Like any override, those are no longer functions of the module.
//! - A function with a `#[device_override]` of its own follows that one alone, resolved inside the
//!   module. If that is under `cfg_attr`, the module's applies in the other builds.
//! - Neither another override nor a nested module may name an override as a function of the module,
//!   since a glob import could silently supply that name.
//! - Nested modules and all other items stay as they are, so helpers go in a nested module.
//! - A macro call in item position is refused, since the attribute cannot see its functions.
//! - Without `of`, the interface may be in scope either inside the module or in its parent module.
//!   The type arguments of `of` are resolved at each function, like its signature.
//!
//! # An `impl`
//!
//! - Under `#[overlay_stack]`, it is one more entry of `implements(..)` for the stack that
//!   [`device_path`] names, and gives that interface's types and constants.
//! - Under `#[device_override]`, each of its functions is an override. The device is no part of an
//!   override's key: see [`impl_instance`] and [`open_arguments`] for what is.
//! - Under both, the functions are overrides and the other members are the stack's.
//!
//! # `Self` and `Next`
//!
//! `Self` is the device. It implements the override's interface, that interface's supertraits and
//! whatever `where Self: ..` adds. For a generic interface it implements the instance in `of`, so
//! `Self::f` means that instance; if bounds add other instances, type inference chooses, and
//! `<Self as Pow<f64>>::f` is explicit. In a base body the instance is the trait's own parameters.
//!
//! `Next::f` is always the same function and instance. Below an override for one instance comes the
//! same table's override for all instances, then the lower tables, then the base body. `Next`
//! exists only if the body's own tokens have it ([`mentions_next`]), and such an override needs
//! something below it.

mod args;
mod check;
mod instance;
pub mod messages;
mod placement;
mod route;
mod siblings;
mod signature;
mod tokens;

pub use args::{OverrideArgs, StackArgs, StackEntry, TableArgs};
pub use check::{check_interface, check_override, check_stack, check_table};
pub use instance::{
    Instance, device_path, generic_names, impl_instance, instance, open_arguments, type_arguments,
};
pub use placement::{
    is_module_override, is_override_attribute, is_stack_attribute, module_overrides,
    own_override_condition, split_cfg_attr,
};
pub use route::{Route, route, supertraits, track_caller};
pub use tokens::{code_text, find_ident, is_punct, mentions_next, path_text};

/// The types that `lacks(..)` accepts.
pub const LACKABLE_TYPES: &[&str] = &["f64"];
