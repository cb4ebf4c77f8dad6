//! Finds collisions between the override tables of GPU back-ends, without building them.
//!
//! This is the library behind `cargo overlay-lint`. Its one call, [`audit`], runs the same check
//! from a test. Turn the default features off for that: they bring the command's argument parser
//! and allocator, and the Julia front end, which the feature `julia` brings alone.

// The reports and fixes have parts that only the command calls.
#![cfg_attr(not(feature = "command"), allow(dead_code, unused_imports))]

mod audit;
mod check;
#[cfg(feature = "command")]
mod cli;
mod fix;
#[cfg(feature = "command")]
mod hook;
#[cfg_attr(not(feature = "julia"), path = "without_julia.rs")]
mod julia;
mod levels;
mod program;
mod project;
mod report;
mod selector;
mod settings;
#[cfg(feature = "command")]
mod tables;
mod workspace;

pub use audit::audit;

/// The command's entry point, for this package's binary.
#[cfg(feature = "command")]
#[doc(hidden)]
pub use cli::main;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExample;
