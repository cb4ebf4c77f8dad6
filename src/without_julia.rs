//! Stands in for `julia.rs` when the `julia` feature is off, so that a Julia project is refused
//! rather than passed over.

use std::path::{Path, PathBuf};

use miette::bail;
use overlay_model::tree::Tree;

use crate::workspace::Workspace;

pub fn project_file(tree: &Tree, folder: &Path) -> Option<PathBuf> {
    let files = ["JuliaProject.toml", "Project.toml"].map(|name| folder.join(name));
    files.into_iter().find(|file| tree.is_file(file))
}

pub fn package_around<'d>(_: &Tree, _: &'d Path) -> Option<&'d Path> {
    None
}

pub fn load(folders: &[PathBuf], _: &Tree) -> miette::Result<Workspace> {
    bail!(
        help = "turn the feature on, or name a `Cargo.toml` to check its workspace alone",
        "`{}` is a Julia project, and `cargo-overlay-lint` was built without its `julia` feature",
        folders[0].display()
    )
}
