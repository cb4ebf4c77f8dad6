//! Reads the `compile_error!` guards of the dependencies that the survey leaves out.
//!
//! Such a guard matters where it forbids a combination of the project's own features. Every run
//! reads the [`likely`] ones. [`all`] opens far more, and is for a run that would otherwise fail.

use std::collections::{BTreeMap, BTreeSet};

use overlay_cargo::PackageId;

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
            open(items, package, guard);
        }
    }
}

/// Reads every guard that may depend on a feature, and every manifest on the way to one.
pub fn all(items: &mut Items, dependencies: &Dependencies) {
    let guards = dependencies.guards();
    let leading = dependencies.built_on(items, &guards.keys().copied().collect());
    let mut leading = Vec::from_iter(leading);
    leading.sort_unstable();
    leading.retain(|&id| items.project.source_dir(id, items.tree).is_some());
    items.project.open_all(&leading, items.tree);
    // The search of their macros has already cleared the rest of these packages.
    let unread = items.unread.facts.len();
    for (package, guards) in guards {
        guards.iter().for_each(|it| open(items, package, it));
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
