//! The Rust front end, on small workspaces whose expected findings are marked in the source.

#[path = "../support/mod.rs"]
mod support;

mod bodies;
mod conditions;
mod declarations;
mod dependencies;
mod devices;
mod harness;
mod limits;
mod macros;
mod members;
mod modules;
mod names;
mod porting;
mod solver;
