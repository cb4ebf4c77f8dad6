//! The dependencies that were not read in full, where that could change a verdict.
//!
//! A package can write only in the tables of packages that it loads. So a table is out of other
//! packages' reach until it is *shared*: written in or stacked by a package other than its own.

use std::collections::BTreeSet;

use overlay_model::{Cause, Model, Place, Subject, Unread};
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
    let written = found
        .overlays
        .iter()
        .map(|it| (it.table, it.definition.origin));
    let stacked =
        (found.stacks.iter()).flat_map(|it| it.tables.iter().map(|&table| (table, it.origin)));
    // The name of a shared table's package, and a package that shares it.
    let mut shared: FxHashSet<(&str, PackageId)> = FxHashSet::default();
    for (table, origin) in written.chain(stacked) {
        let path = &found.tables[table].path;
        if !packages[origin.package].declares(path) {
            shared.insert((root(path), origin.package));
        }
    }
    for (id, package) in packages.iter().filter(|(_, it)| it.in_workspace) {
        let loaded = loaded_by(packages, id);
        let in_reach = shared.iter().filter(|(_, user)| loaded.contains(user));
        let owners = BTreeSet::from_iter(in_reach.map(|(owner, _)| *owner));
        let mut suspects = possible_writers(program, &loaded, &owners);
        suspects.extend(installed_together(package));
        if has_general_overlay(overrides, id, model) {
            suspects.extend(absent_dependencies(package).cloned());
        }
        for name in suspects {
            let origin = Origin::always(id, place_in_project(package, &name, sources));
            model.unread.push(absence(program, origin, name));
        }
    }
    // A trigger is loaded by someone else, so it is not among the dependencies above.
    let missing = found
        .tables
        .values()
        .filter(|it| it.source == TableSource::Missing);
    for table in missing {
        let owner = root(&table.path).to_owned();
        model.unread.push(absence(program, table.origin, owner));
    }
}

fn absence(program: &Program, origin: Origin, name: String) -> Unread {
    let cause = Cause::Absent {
        packages: vec![name.clone()],
        detail: None,
    };
    program.unread(origin, Subject::Dependency(name), cause)
}

/// The absent dependencies of the `loaded` packages that may write in a table of one of `owners`.
fn possible_writers(
    program: &Program,
    loaded: &FxHashSet<PackageId>,
    owners: &BTreeSet<&str>,
) -> BTreeSet<String> {
    let (packages, mut writers) = (program.packages, BTreeSet::new());
    for &owner in owners {
        // What a table's package depends on cannot depend on it in turn.
        let id = loaded.iter().find(|&&it| packages[it].name == owner);
        let below = id.map_or_else(Vec::new, |&id| absent_below(packages, id));
        for package in loaded.iter().map(|&it| &packages[it]) {
            let may_load_owner = |name: &String| {
                let listed = package.behind_absent.get(name);
                name == owner || listed.is_none_or(|all| all.contains(owner))
            };
            let absent = absent_dependencies(package);
            writers.extend(
                absent
                    .filter(|it| may_load_owner(it) && !below.contains(it))
                    .cloned(),
            );
        }
    }
    writers
}

/// The absent packages of an environment, or of a manifest that has several. They may share a table
/// that nothing at hand names.
fn installed_together(package: &Package) -> Vec<String> {
    let is_environment = package.entry.is_none();
    let listed = absent_dependencies(package)
        .filter(|it| is_environment || package.behind_absent.contains_key(*it));
    let listed = Vec::from_iter(listed.cloned());
    if is_environment || listed.len() > 1 {
        listed
    } else {
        Vec::new()
    }
}

/// An overlay for many types of another package's function may skip any package's method.
fn has_general_overlay(overrides: &Overrides, package: PackageId, model: &Model) -> bool {
    overrides.all.iter().any(|(id, it)| {
        it.definition.origin.package == package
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
