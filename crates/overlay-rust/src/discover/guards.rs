//! Reads the `compile_error!` guards of the dependencies that the survey leaves out.
//!
//! Such a guard matters where it forbids a combination of the project's own features. So it is read
//! if those turn on at least two of the features that it names, through any number of others.

use std::collections::{BTreeMap, BTreeSet};

use overlay_cargo::PackageId;

use super::dependencies::Dependencies;
use crate::items::{Items, modules};

pub(super) fn read(items: &mut Items, dependencies: &Dependencies, surveyed: &[PackageId]) {
    let guards = dependencies.guards();
    if guards.is_empty() {
        return;
    }
    // Only the manifests on the way to a guard are opened.
    let leading = dependencies.built_on(items, &guards.keys().copied().collect());
    let enabled = |items: &Items, id: PackageId, only: Option<&str>| {
        let all =
            (items.project.package(id)).enabled_features(|it| only.is_none_or(|only| only == it));
        let all = all
            .into_iter()
            .map(|it| (it.0.unwrap_or(id), it.1.to_owned()));
        Vec::from_iter(all.filter(|it| leading.contains(&it.0)))
    };
    let mut pending = Vec::from_iter(surveyed.iter().flat_map(|&id| enabled(items, id, None)));
    let mut forwarded: BTreeMap<PackageId, BTreeSet<String>> = BTreeMap::new();
    while let Some((id, feature)) = pending.pop() {
        if forwarded.entry(id).or_default().insert(feature.clone()) {
            items.project.open_all(&[id], items.tree);
            pending.extend(enabled(items, id, Some(&feature)));
        }
    }
    forwarded.retain(|id, _| guards.contains_key(id));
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
