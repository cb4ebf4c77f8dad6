//! Records the definitions that the interpreter meets.

pub mod base_macros;
mod constructors;
pub mod layouts;
mod local_functions;
pub mod methods;
pub mod ordinary;
pub mod overlays;
pub mod package_macros;
mod rivals;
mod self_calls;
pub mod signatures;
pub mod stacks;
pub mod structs;
