//! The dependencies that were not read in full, where that could change a verdict.
//!
//! A package can write only in the tables of packages that it loads. So a table is out of other
//! packages' reach until it is *shared*: written in or stacked by a package other than its own.

use std::collections::BTreeSet;

use overlay_model::{Cause, Model, Place, Subject};
use rustc_hash::FxHashSet;

use super::Program;
use super::overrides::Overrides;
use crate::eval::absent::{absent_below, absent_dependencies, loaded_by};
use crate::eval::found::{Origin, TableSource};
use crate::packages::{Package, PackageId};
use crate::sources::Sources;
use crate::term::root;

pub(super) fn lower(
    program: &Program,
    overrides: &Overrides,
    sources: &mut Sources,
    model: &mut Model,
) {
    let (packages, found) = (program.packages, program.found);
    let uses = found
        .overlays
        .iter()
        .map(|it| (it.table, it.definition.origin));
    let stacked =
        (found.stacks.iter()).flat_map(|it| it.tables.iter().map(|&table| (table, it.origin)));
    let mut shared: FxHashSet<(&str, PackageId)> = FxHashSet::default();
    for (table, origin) in uses.chain(stacked) {
        let owner = root(&found.tables[table].path);
        shared.extend((owner != packages[origin.package].name).then_some((owner, origin.package)));
    }
    for (id, package) in packages.iter().filter(|(_, it)| it.in_workspace) {
        let loaded = loaded_by(packages, id);
        let owners = BTreeSet::from_iter(
            shared
                .iter()
                .filter(|it| loaded.contains(&it.1))
                .map(|it| it.0),
        );
        let mut suspects = suspects(program, id, &loaded, &owners);
        if has_general_overlay(program, overrides, id, model) {
            suspects.extend(absent_dependencies(package).cloned());
        }
        for name in suspects {
            let origin = Origin::always(id, place_in_project(package, &name, sources));
            let cause = Cause::Absent {
                packages: vec![name.clone()],
                detail: None,
            };
            (model.unread).push(program.unread(origin, Subject::Dependency(name), cause));
        }
    }
    // A trigger is loaded by someone else, so it is not among the dependencies above.
    let missing = found
        .tables
        .values()
        .filter(|it| it.source == TableSource::Missing);
    for table in missing {
        let owner = root(&table.path).to_owned();
        let cause = Cause::Absent {
            packages: vec![owner.clone()],
            detail: None,
        };
        (model.unread).push(program.unread(table.origin, Subject::Dependency(owner), cause));
    }
}

/// The absent packages that `user` loads, and that may write in a shared table of one of `owners`.
/// Two packages that are installed together may also share a table that nothing at hand names.
fn suspects(
    program: &Program,
    user: PackageId,
    loaded: &FxHashSet<PackageId>,
    owners: &BTreeSet<&str>,
) -> BTreeSet<String> {
    let (packages, mut suspects) = (program.packages, BTreeSet::new());
    let by_name = |name: &str| loaded.iter().copied().find(|&it| packages[it].name == name);
    // What a table's package depends on cannot depend on it in turn.
    let below = Vec::from_iter(owners.iter().map(|it| {
        (
            *it,
            by_name(it).map_or_else(Vec::new, |id| absent_below(packages, id)),
        )
    }));
    for package in loaded.iter().map(|&it| &packages[it]) {
        for name in absent_dependencies(package) {
            let needs = package.behind_absent.get(name);
            let may_load =
                |owner: &str| name == owner || needs.is_none_or(|all| all.contains(owner));
            if below
                .iter()
                .any(|(owner, below)| may_load(owner) && !below.contains(name))
            {
                suspects.insert(name.clone());
            }
        }
    }
    let package = &packages[user];
    let listed = absent_dependencies(package)
        .filter(|it| package.entry.is_none() || package.behind_absent.contains_key(*it));
    let listed = Vec::from_iter(listed.cloned());
    if listed.len() > 1 || package.entry.is_none() {
        suspects.extend(listed);
    }
    suspects
}

/// An overlay for many types of another package's function may skip any package's method.
fn has_general_overlay(
    program: &Program,
    overrides: &Overrides,
    package: PackageId,
    model: &Model,
) -> bool {
    let name = &program.packages[package].name;
    overrides.all.iter().any(|(id, it)| {
        it.definition.origin.package == package
            && root(&it.calls.function) != name
            && !model.dispatch.self_contained.contains(id)
            && !model.overrides[*id].domain.is_exact()
    })
}

/// Where the project file lists `name`, or else its start.
fn place_in_project(package: &Package, name: &str, sources: &mut Sources) -> Place {
    let path = crate::packages::project_file(sources.tree, &package.dir).unwrap_or_default();
    let known = sources
        .files
        .iter()
        .rev()
        .find(|(_, it)| it.path == path)
        .map(|it| it.0);
    let file = known.unwrap_or_else(|| {
        let text = sources.tree.read(&path).unwrap_or_default().into();
        sources.files.alloc(overlay_model::File { path, text })
    });
    let text = &sources.files[file].text;
    let is_key = |&(at, _): &(usize, &str)| {
        text[..at].ends_with('\n') && text[at + name.len()..].trim_start().starts_with('=')
    };
    let (start, key) = text.match_indices(name).find(is_key).unwrap_or((0, ""));
    Place {
        file,
        start: start as u32,
        end: (start + key.len()) as u32,
    }
}
