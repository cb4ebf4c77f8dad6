//! Runs the dispatch, and asserts which body ran.
#![deny(warnings)]

mod conditions;
mod devices;
mod functions;
mod generic;
mod instances;
mod lookup;
mod misuse;
mod placement;
mod results;
mod supertraits;
