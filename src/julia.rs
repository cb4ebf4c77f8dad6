//! Loads Julia projects as one workspace.

use std::collections::BTreeSet;
use std::path::PathBuf;

pub use overlay_julia::{package_around, project_file};
use overlay_model::tree::Tree;

use crate::settings::{IN_PROJECT_TOML, Settings};
use crate::workspace::{Member, Workspace};

pub fn load(folders: &[PathBuf], tree: &Tree) -> miette::Result<Workspace> {
    let (model, members) = overlay_julia::load(
        folders,
        tree,
        &overlay_julia::Installation::from_environment(),
    )?;
    // An environment has settings too, though it is no member.
    let named = folders.iter().filter_map(|it| project_file(tree, it));
    let projects =
        BTreeSet::from_iter(named.chain(members.iter().map(|it| it.project_file.clone())));
    let settings = projects
        .iter()
        .map(|it| Settings::read(it, IN_PROJECT_TOML, tree));
    let settings = settings.collect::<miette::Result<_>>()?;
    let members = members.into_iter().map(|it| Member {
        name: it.name,
        version: it.version,
        manifest: it.project_file,
        cargo_id: None,
        targets: Vec::new(),
        selected: true,
    });
    let root = folders[0]
        .ancestors()
        .find(|root| folders.iter().all(|it| it.starts_with(root)));
    Ok(Workspace::new(
        root.unwrap_or(&folders[0]).to_owned(),
        model,
        members.collect(),
        settings,
    ))
}
