//! Holds the attributes and the analyzer to rustc.

mod across_crates;
mod analyzer;
mod assembly;
mod builds;
mod compiler;
mod fixing;
mod hiding;
mod packaging;
mod plan;
mod porting;
mod random;
mod source;
mod spirv_backends;
#[path = "../support/mod.rs"]
mod support;
mod wording;
