//! Records the definitions that the interpreter meets.

pub mod base_macros;
pub mod methods;
pub mod overlays;
pub mod signatures;
pub mod stacks;
pub mod structs;
