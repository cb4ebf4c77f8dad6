//! Which packages can name the attributes at all. Unread code in any other declares nothing.

use overlay_cargo::{CrateId, PackageId};
use overlay_model::closure;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::items::{ItemId, modules};
use crate::resolve::{Def, Namespace, Resolver, search};
use crate::syntax::Role;
use crate::text::imports::{Name, NamePath, imports};
use crate::text::outline::Shape;

#[derive(Default)]
pub struct Exposure {
    exposed: FxHashMap<PackageId, bool>,
    re_exporting: FxHashMap<PackageId, bool>,
}

impl Exposure {
    /// Whether `package` depends on `device-overlay` itself, mentions a word, or reaches a package
    /// that re-exports the attributes.
    pub fn has(&mut self, resolver: &mut Resolver, package: PackageId) -> bool {
        let project = &resolver.items.project;
        let files = resolver.items.survey.files_of(package);
        *self.exposed.entry(package).or_insert_with(|| {
            project.package(package).depends_on_overlay() || files.iter().any(|it| it.may_declare())
        }) || {
            let reaches = |&it: &PackageId| project.package(it).reaches_overlay;
            let next = |id| project.dependencies(id).iter().copied().filter(reaches);
            let mut below = Vec::from_iter(closure(next(package), next));
            below.retain(|&it| {
                project.package(it).depends_on_overlay() && !project.package(it).is_ours()
            });
            below.sort_unstable();
            let known = &mut self.re_exporting;
            (below.into_iter())
                .any(|id| *known.entry(id).or_insert_with(|| re_exports(resolver, id)))
        }
    }
}

/// Follows the imports of `device-overlay` in the package's library, until one is public.
fn re_exports(resolver: &mut Resolver, package: PackageId) -> bool {
    let items = &mut *resolver.items;
    let Some(library) = items.project.library(package, items.tree) else {
        return false;
    };
    modules::open_crate(items, library);
    let mut pending = starting_names(resolver, library);
    let mut seen = FxHashSet::from_iter(pending.clone());
    while let Some(word) = pending.pop() {
        for id in imports_with(resolver, library, &word) {
            let names = imported_from_overlay(resolver, id);
            let (item, text) = (resolver.items.item(id), resolver.items.text(id));
            if !names.is_empty() && item.visibility.of(&text) == "pub" {
                return true;
            }
            pending.extend(names.into_iter().filter(|it| seen.insert(it.clone())));
        }
    }
    false
}

/// The imports of `krate` that may have `word`, perhaps among other items.
fn imports_with(resolver: &mut Resolver, krate: CrateId, word: &str) -> Vec<ItemId> {
    if Role::from_name(word).is_none() {
        return search::items_with(resolver, krate, word);
    }
    // The survey has searched for the attributes' names already.
    let items = &mut *resolver.items;
    modules::open_wanted(items, krate);
    let has_word = |&id: &ItemId| {
        items.item(id).shape == Shape::Use && items.item(id).span.of(&items.text(id)).contains(word)
    };
    items.crates[&krate]
        .items
        .iter()
        .copied()
        .filter(has_word)
        .collect()
}

/// The crate's names for `device-overlay`, and those of the attributes.
fn starting_names(resolver: &mut Resolver, krate: CrateId) -> Vec<Name> {
    let externs = resolver.items.project.externs(krate);
    let ours = externs
        .iter()
        .filter(|it| it.package_name.starts_with("device-overlay"));
    let names = ours
        .map(|it| it.name.as_str())
        .chain(Role::NAMES.map(|it| it.0));
    names.map(Name::from).collect()
}

/// The names that the item gives to `device-overlay` or to its attributes.
fn imported_from_overlay(resolver: &mut Resolver, id: ItemId) -> Vec<Name> {
    let (item, text) = (resolver.items.item(id), resolver.items.text(id));
    let mut found = Vec::new();
    match item.shape {
        Shape::Use => found.extend(imports(&text, item.inside()).into_iter().map(|it| {
            // A glob has no name, but it brings the module `prelude`.
            (it.path, it.name.unwrap_or("prelude".into()))
        })),
        Shape::ExternCrate => {
            let name = item.content.unwrap_or(item.name).of(&text);
            found.push((NamePath::single(name), name.into()));
        }
        _ => {}
    }
    found.retain(|(path, _)| {
        let namespaces = [Namespace::Type, Namespace::Macro].into_iter();
        let mut meanings = namespaces.flat_map(|it| resolver.resolve_import(id, path, it).0);
        meanings.any(|(def, _)| matches!(def, Def::Overlay | Def::Attribute(_)))
    });
    found.into_iter().map(|it| it.1).collect()
}
