//! What the linter knows about Cargo and git, held to the real programs.
#![cfg(unix)]

mod conditions;
mod features;
mod files;
mod hooks;
mod manifests;
mod naming;
mod scratch;
mod sources;
