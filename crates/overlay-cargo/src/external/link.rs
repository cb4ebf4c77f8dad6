//! Reads off a lock file which package each dependency means, and adds those to the graph.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use semver::Version;

use super::CargoSetup;
use super::lock::{Lock, LockFile, LockedPackage};
use crate::config::Supplier;
use crate::dependency::{Dependency, Patch, PatchTable, Remote, Source};
use crate::graph::{Graph, Package, PackageId, is_ours};

/// A local package's dependency on a package from git or a registry.
pub(super) struct Need {
    pub owner: PackageId,
    /// Among the owner's dependencies.
    pub position: usize,
    pub remote: Remote,
}

/// What a lock file and the patches say about a [`Need`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LockedAs {
    Entry(usize),
    /// The lock file has nothing for it, but a patch leads to this local package.
    Patched(PackageId),
    /// Cargo locks a non-member's optional dependency only if something turns it on.
    TurnedOff,
    Missing,
}

/// Where an external package comes from.
pub(crate) struct Origin {
    pub remote: Arc<Remote>,
    /// Whether its files are the user's to edit.
    is_vendored: bool,
    /// The lock file that pins it.
    pub(super) lock: Arc<LockFile>,
    position: usize,
}

impl Origin {
    pub(super) fn entry(&self) -> &LockedPackage {
        &self.lock.package[self.position]
    }

    pub fn content_id(&self) -> Option<&str> {
        let id = self.entry().checksum.as_deref().or(self.entry().commit());
        id.filter(|_| !self.is_vendored)
    }
}

impl Need {
    pub fn all(cx: &CargoSetup, graph: &Graph) -> Vec<Need> {
        let of_package = |owner: PackageId| {
            let dependencies = graph[owner].dependencies().iter().enumerate();
            dependencies.filter_map(move |(position, it)| match &it.source {
                Source::Remote(remote) if !is_ours(it.package_name()) => Some(Need {
                    owner,
                    position,
                    remote: cx.config.locate(remote),
                }),
                _ => None,
            })
        };
        graph.ids().flat_map(of_package).collect()
    }

    pub fn dependency<'a>(&self, graph: &'a Graph) -> &'a Dependency {
        &graph[self.owner].dependencies()[self.position]
    }

    pub fn look_up(&self, cx: &CargoSetup, graph: &Graph, lock: &Lock) -> LockedAs {
        let (owner, dependency) = (&graph[self.owner], self.dependency(graph));
        let name = dependency.package_name();
        let own = lock
            .named(&owner.name)
            .filter(|&it| lock.entries()[it].source.is_none());
        let own = own.max_by_key(|&it| lock.entries()[it].version == owner.version);
        let chosen = own.map_or(&[][..], |it| lock.dependencies(it));
        let patches = || patches_of(cx, name, &self.remote);
        let rank = |position: usize| {
            let entry = &lock.entries()[position];
            let is_patch = patches().any(|it| is_patch(cx, graph, lock, it, entry));
            let is_asked = lock.remote(entry).is_some_and(|it| it.is(&self.remote));
            // The entry that the owner is locked to, or else a patch, or else the newest.
            let rank = (
                chosen.contains(&position),
                is_patch,
                &entry.version,
                position,
            );
            ((is_patch || is_asked) && dependency.accepts(&entry.version)).then_some(rank)
        };
        if let Some((.., position)) = lock.named(name).filter_map(rank).max() {
            return LockedAs::Entry(position);
        }
        let mut patched = patches().filter_map(|it| it.with.resolved);
        match patched.find(|&it| dependency.accepts(&graph[it].version)) {
            Some(id) => LockedAs::Patched(id),
            None if dependency.optional && !owner.is_member && own.is_some() => LockedAs::TurnedOff,
            None => LockedAs::Missing,
        }
    }
}

/// The entries of `[patch]` for the package `name` from `remote`.
fn patches_of<'a>(
    cx: &'a CargoSetup,
    name: &'a str,
    remote: &'a Remote,
) -> impl Iterator<Item = &'a Patch> {
    cx.all_patches().filter(move |it| {
        it.with.package_name() == name
            && matches!(&it.table, PatchTable::Patch(of) if cx.config.is_patch_of(of, remote))
    })
}

/// Whether `entry`, which has the patch's name, is the package that the patch leads to.
fn is_patch(
    cx: &CargoSetup,
    graph: &Graph,
    lock: &Lock,
    patch: &Patch,
    entry: &LockedPackage,
) -> bool {
    match (&patch.with.source, lock.remote(entry)) {
        (Source::Remote(remote), Some(its)) => its.is(&cx.config.locate(remote)),
        (Source::Path(_), None) => {
            (patch.with.resolved).is_none_or(|it| graph[it].version == entry.version)
        }
        _ => false,
    }
}

/// Adds packages to the graph, each once, though they may come from two lock files.
pub(super) struct Linker<'a> {
    cx: &'a CargoSetup,
    graph: &'a mut Graph,
    locals: FxHashMap<String, Vec<PackageId>>,
    /// By name, version, and commit or source.
    added: FxHashMap<(&'a str, &'a Version, Option<&'a str>), PackageId>,
}

impl<'a> Linker<'a> {
    pub fn new(cx: &'a CargoSetup, graph: &'a mut Graph) -> Linker<'a> {
        let mut locals: FxHashMap<String, Vec<PackageId>> = FxHashMap::default();
        for id in graph.ids() {
            locals.entry(graph[id].name.clone()).or_default().push(id);
        }
        let added = FxHashMap::default();
        Linker {
            cx,
            graph,
            locals,
            added,
        }
    }

    /// Resolves each need to its entry in `lock`, and adds all that those entries depend on.
    pub fn link(&mut self, lock: &'a Lock, needs: &[Need], locked_as: &[(usize, LockedAs)]) {
        let mut packages: Vec<Option<PackageId>> = vec![None; lock.entries().len()];
        let mut pending = Vec::from_iter(locked_as.iter().filter_map(|it| match it.1 {
            LockedAs::Entry(position) => Some(lock.replacement(position)),
            _ => None,
        }));
        let dependencies = |position| {
            lock.dependencies(position)
                .iter()
                .map(|&it| lock.replacement(it))
        };
        let mut external = Vec::new();
        while let Some(position) = pending.pop() {
            if packages[position].is_none() && !is_ours(&lock.entries()[position].name) {
                let id = self.package(lock, position);
                packages[position] = Some(id);
                if self.graph[id].origin.is_some() {
                    pending.extend(dependencies(position));
                    external.push((id, position));
                }
            }
        }
        for (id, position) in external {
            let package = &mut self.graph[id];
            package
                .edges
                .extend(dependencies(position).filter_map(|it| packages[it]));
            package.reaches_overlay |=
                dependencies(position).any(|it| is_ours(&lock.entries()[it].name));
        }
        for &(need, locked_as) in locked_as {
            let need = &needs[need];
            self.graph[need.owner].dependencies_mut()[need.position].resolved = match locked_as {
                LockedAs::Entry(position) => packages[lock.replacement(position)],
                LockedAs::Patched(id) => Some(id),
                LockedAs::TurnedOff | LockedAs::Missing => None,
            };
        }
    }

    /// The package that is built for an entry.
    fn package(&mut self, lock: &'a Lock, position: usize) -> PackageId {
        let (cx, graph, entry) = (self.cx, &mut *self.graph, &lock.entries()[position]);
        let locals = self.locals.get(&entry.name).into_iter().flatten().copied();
        let remote = lock.remote(entry);
        let unknown_patch = remote.and_then(|it| unknown_patch(cx, graph, lock, entry, it));
        let is_same_version = |it: &PackageId| graph[*it].version == entry.version;
        // A local package stands in for an external one through `paths`, or through a new patch.
        let local = match remote {
            None => locals.max_by_key(is_same_version),
            Some(_) => (locals.clone().find(|&it| graph[it].overrides_namesakes)).or(unknown_patch
                .and_then(|it| it.with.resolved)
                .filter(is_same_version)),
        };
        if let Some(id) = local {
            return id;
        }
        let key = (&*entry.name, &entry.version, entry.commit_or_source());
        *self.added.entry(key).or_insert_with(|| {
            let mut package = Package::closed(entry.name.clone(), entry.version.clone());
            match (remote, unknown_patch) {
                (None, _) => package.give_up("the folder that replaces it is missing"),
                (Some(_), Some(_)) => package.give_up("a patch for it is newer than the lock file"),
                (Some(remote), None) => {
                    package.origin = Some(Origin {
                        remote: remote.clone(),
                        is_vendored: matches!(cx.config.supplier(remote), Supplier::Vendored(_)),
                        lock: lock.file.clone(),
                        position,
                    });
                }
            }
            graph.add_package(package)
        })
    }
}

/// A patch for `entry` of which the lock has no record. Only Cargo could say whether it applies.
fn unknown_patch<'a>(
    cx: &'a CargoSetup,
    graph: &Graph,
    lock: &Lock,
    entry: &LockedPackage,
    remote: &Remote,
) -> Option<&'a Patch> {
    let mut patches = cx
        .all_patches()
        .filter(|it| it.with.package_name() == entry.name);
    patches.find(|patch| {
        let applies = match &patch.table {
            PatchTable::Patch(of) => cx.config.is_patch_of(of, remote),
            PatchTable::Replace(_) => patch.replaces(&entry.name, &entry.version),
        };
        let used = lock.named(&entry.name).map(|it| &lock.entries()[it]);
        let mut known = used.chain(
            lock.unused_patches()
                .iter()
                .filter(|it| it.name == entry.name),
        );
        applies && !known.any(|it| is_patch(cx, graph, lock, patch, it))
    })
}
