//! The Rust front end: from a Cargo project to the model.
//!
//! `survey` finds the files that mention an attribute, `crates` follows module trees and macros to
//! them, `syntax` parses the items found, and `lower` resolves them into the model.

pub mod crates;
pub mod expand;
pub mod limits;
mod lower;
mod sources;
mod survey;
pub mod syntax;
pub mod text;

use overlay_cargo::Project;
use overlay_model::Model;
use overlay_model::tree::Tree;

use crates::Crates;

pub fn load(project: Project, tree: &Tree) -> miette::Result<Model> {
    let mut crates = Crates::new(project, tree);
    if crates.project.may_use_overlays() {
        crates.hunt();
    }
    lower::lower(crates)
}
