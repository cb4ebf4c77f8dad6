//! Finds collisions between the override tables of GPU back-ends, without building them.

pub mod cargo;
pub mod lints;
pub mod model;
pub mod tree;
