//! Finds collisions between the override tables of GPU back-ends, without building them.
//!
//! This is the library behind `cargo overlay-lint`. Its one call, [`audit`], runs the same check
//! from a test.

mod audit;
mod check;
mod cli;
mod fix;
mod hook;
mod levels;
mod program;
mod project;
mod report;
mod selector;
mod settings;
mod tables;
mod workspace;

pub use audit::audit;

/// The command's entry point, for this package's binary.
#[doc(hidden)]
pub use cli::main;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExample;
