//! Which sources are missing behind a name.

use std::collections::BTreeSet;

use la_arena::Arena;
use overlay_model::{Cause, closure};
use rustc_hash::FxHashSet;

use crate::library::is_standard;
use crate::packages::{Package, PackageId};
use crate::term::{Outside, root};

/// The packages that are not at hand, among the one that `user` knows as `name` and those that it
/// needs. One that is at hand and not evaluated has been searched, and leads to no overlay.
pub fn absent_behind(packages: &Arena<Package>, user: PackageId, name: &str) -> Vec<String> {
    if needs_no_source(name) || packages[user].declares(name) {
        return Vec::new();
    }
    // A name that `user` does not list came to it through another package's import.
    let by_name = || {
        packages
            .iter()
            .find(|(_, it)| it.name == name)
            .map(|it| it.0)
    };
    match packages[user]
        .dependencies
        .get(name)
        .copied()
        .unwrap_or_else(by_name)
    {
        Some(id) if packages[id].is_read => Vec::new(),
        Some(id) => absent_below(packages, id),
        None => vec![name.to_owned()],
    }
}

/// `package` and all that loading it loads, as far as they are at hand.
pub fn loaded_by(packages: &Arena<Package>, package: PackageId) -> FxHashSet<PackageId> {
    let at_hand = |id: PackageId| required(&packages[id]).filter_map(|(_, it)| it);
    closure([package], at_hand).into_iter().collect()
}

pub fn absent_below(packages: &Arena<Package>, package: PackageId) -> Vec<String> {
    let loaded = loaded_by(packages, package).into_iter();
    let absent = loaded.flat_map(|id| absent_dependencies(&packages[id]));
    Vec::from_iter(BTreeSet::from_iter(absent.cloned()))
}

pub fn absent_dependencies(package: &Package) -> impl Iterator<Item = &String> {
    required(package)
        .filter_map(|(name, it)| (it.is_none() && !needs_no_source(name)).then_some(name))
}

fn required(package: &Package) -> impl Iterator<Item = (&String, Option<PackageId>)> {
    let all = package.dependencies.iter().map(|(name, it)| (name, *it));
    all.filter(|(name, _)| package.requires(name))
}

/// Julia's own libraries have no overlays, and a JLL only names the files of a C library.
fn needs_no_source(name: &str) -> bool {
    is_standard(name) || name == "Main" || name.ends_with("_jll")
}

/// The packages that `name` may be from, or may lead to, and that are not at hand.
pub fn absent_homes(packages: &Arena<Package>, user: PackageId, name: &Outside) -> Vec<String> {
    let homes = name
        .paths
        .iter()
        .flat_map(|it| absent_behind(packages, user, root(it)));
    Vec::from_iter(BTreeSet::from_iter(homes))
}

pub fn absent_cause(packages: impl IntoIterator<Item = String>) -> Option<Cause> {
    let packages = Vec::from_iter(packages);
    (!packages.is_empty()).then_some(Cause::Absent {
        packages,
        detail: None,
    })
}
