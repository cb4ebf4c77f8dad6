//! Reads the `compile_error!` guards of the dependencies that the survey leaves out.
//!
//! Such a guard matters where it forbids a combination of the project's own features. So it is read
//! if those turn on at least two of the features that it names.

use std::collections::{BTreeMap, BTreeSet};

use overlay_cargo::PackageId;

use super::dependencies::Dependencies;
use crate::items::{Items, modules};

pub(super) fn read(items: &mut Items, dependencies: &Dependencies, surveyed: &[PackageId]) {
    let guards = dependencies.guards();
    let mut forwarded: BTreeMap<PackageId, BTreeSet<String>> = BTreeMap::new();
    for &id in surveyed.iter().filter(|_| !guards.is_empty()) {
        for (dependency, feature) in items.project.package(id).forwarded_features() {
            if guards.contains_key(&dependency) {
                forwarded
                    .entry(dependency)
                    .or_default()
                    .insert(feature.into());
            }
        }
    }
    for (package, features) in forwarded {
        for guard in guards[&package]
            .iter()
            .filter(|it| it.features.intersection(&features).count() >= 2)
        {
            if items.project.open(package, items.tree).is_ok()
                && let Some(library) = items.project.library(package, items.tree)
            {
                modules::open_crate(items, library);
                if !items.project.krate(library).root.ends_with(&guard.file) {
                    modules::open_mentioning(items, library, "compile_error");
                }
            }
        }
    }
}
