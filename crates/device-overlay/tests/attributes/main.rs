//! Runs the dispatch, and asserts which body ran.
#![deny(warnings)]

mod functions;
mod generic;
mod lookup;
mod placement;
mod supertraits;
