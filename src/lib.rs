//! Finds collisions between the override tables of GPU back-ends, without building them.

pub mod cargo;
pub mod hook;
pub mod lints;
pub mod model;
pub mod rust;
mod shell;
pub mod tree;
