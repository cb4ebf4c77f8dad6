//! Reads the `compile_error!` guards of the dependencies that the survey leaves out.
//!
//! Such a guard matters where it forbids a combination of the project's own features. Every run
//! reads the [`likely`] ones. [`behind`] looks further, for overrides that would otherwise collide.

use std::collections::{BTreeMap, BTreeSet};

use overlay_cargo::{Influence, PackageId};
use overlay_model::Cond;

use super::dependencies::{Dependencies, Guard};
use crate::items::{Items, modules};

/// Reads a guard if the project's features turn on at least two of those that it names, through
/// any number of others.
pub(super) fn likely(items: &mut Items, dependencies: &Dependencies, surveyed: &[PackageId]) {
    let mut guards = dependencies.guards();
    guards.retain(|_, guards| guards.iter().any(|it| it.features.len() >= 2));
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
    // Round by round, so that manifests are read side by side.
    while !pending.is_empty() {
        pending.retain(|(id, feature)| forwarded.entry(*id).or_default().insert(feature.clone()));
        let packages = BTreeSet::from_iter(pending.iter().map(|it| it.0));
        (items.project).open_all(&Vec::from_iter(packages), items.tree);
        let next = (pending.iter()).flat_map(|(id, feature)| enabled(items, *id, Some(feature)));
        pending = next.collect();
    }
    forwarded.retain(|id, _| guards.contains_key(id));
    for (package, features) in forwarded {
        for guard in guards[&package]
            .iter()
            .filter(|it| it.features.intersection(&features).count() >= 2)
        {
            open(items, package, guard);
        }
    }
}

/// Reads the guards that the features in `cond` may set off, also by way of optional dependencies.
pub fn behind(items: &mut Items, dependencies: &Dependencies, cond: Cond) {
    let guards = dependencies.guards();
    let mut leading = dependencies.built_on(items, &guards.keys().copied().collect());
    let features = loop {
        let Influence {
            features,
            mut closed,
        } = items.project.influence(cond);
        closed
            .retain(|id| leading.remove(id) && items.project.source_dir(*id, items.tree).is_some());
        if closed.is_empty() {
            break features;
        }
        items.project.open_all(&closed, items.tree);
    };
    // The search of their macros has already cleared the rest of these packages.
    let unread = items.unread.facts.len();
    for (package, features) in features.into_iter().filter(|it| it.1.len() >= 2) {
        for guard in guards.get(&package).copied().unwrap_or_default() {
            // The modules round a guard may name the features that it does not.
            if guard.features.intersection(&features).count() >= guard.features.len().min(2) {
                open(items, package, guard);
            }
        }
    }
    items.unread.facts.truncate(unread);
}

fn open(items: &mut Items, package: PackageId, guard: &Guard) {
    const WORD: &str = "compile_error";
    if items.project.open(package, items.tree).is_ok()
        && let Some(library) = items.project.library(package, items.tree)
    {
        modules::open_crate(items, library);
        if items.project.krate(library).root.ends_with(&guard.file) {
            modules::open_where(items, library, |items, id| {
                items.item(id).span.of(&items.text(id)).contains(WORD)
            });
        } else {
            modules::open_mentioning(items, library, WORD);
        }
    }
}
