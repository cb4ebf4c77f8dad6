//! What the linter knows about Cargo and git, held to the real programs.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod conditions;
mod features;
mod files;
mod hooks;
mod manifests;
mod naming;
mod ownership;
mod project;
mod registry;
mod resolution;
mod sources;
