//! Finds collisions between the override tables of GPU back-ends, without building them.
//!
//! This is the library behind `cargo overlay-lint`. Its one call, [`audit`], runs the same check
//! from a test.

mod audit;
mod cargo;
mod check;
mod cli;
mod fix;
mod hook;
mod julia;
mod lints;
mod model;
mod report;
mod rust;
mod shell;
mod store;
mod tables;
mod tree;

pub use audit::audit;

/// For this package's own command, tests, fuzzers and benchmarks. It can change in any release.
#[doc(hidden)]
pub mod internal {
    macro_rules! expose {
        ($($module:ident)*) => {
            $(pub mod $module {
                pub use crate::$module::*;
            })*
        };
    }

    expose!(cargo check cli hook julia lints model report rust tree);
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExample;
