//! Every package of a project: which ones have been read, and which are absent and why.

use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::declared::Declared;
use crate::dependency::{Dependency, DependencyKind, Source};
use crate::external::{SourceFolders, UNPACKED};
use crate::graph::{Graph, PackageId};
use crate::roots::Manifests;
use overlay_model::closure;
use overlay_model::tree::{Tree, normalize};

/// A package that may hold overrides and could not be read.
#[derive(Clone, Debug)]
pub struct Unavailable {
    pub name: String,
    pub reason: String,
    /// A member that depends on it, directly or not.
    pub dependent: PackageId,
    /// Of the name of the dependency that leads to it, in the manifest of `dependent`.
    pub range: std::ops::Range<usize>,
}

pub(crate) struct Packages {
    pub graph: Graph,
    manifests: Manifests,
    sources: SourceFolders,
}

impl Packages {
    pub fn new(mut graph: Graph, manifests: Manifests, sources: SourceFolders) -> Packages {
        for id in graph.ids() {
            let package = &mut graph[id];
            if package.is_local {
                package.edges = package
                    .dependencies()
                    .iter()
                    .filter_map(|it| it.resolved)
                    .collect();
                package.reaches_overlay = package.depends_on_overlay();
            }
        }
        graph.spread_reach();
        Packages {
            graph,
            manifests,
            sources,
        }
    }

    /// The packages that may hold declarations: the local ones, and the external ones that reach
    /// `device-overlay`. A patch that nothing uses is no part of the project.
    pub fn relevant(&self) -> Vec<PackageId> {
        let graph = &self.graph;
        let used = closure(graph.members(), |id| graph[id].edges.iter().copied());
        let matters = |id: &PackageId| {
            let package = &graph[*id];
            (package.is_local || package.reaches_overlay) && !package.is_ours() && used.contains(id)
        };
        graph.ids().filter(matters).collect()
    }

    /// What is absent of `relevant` and of their direct dependencies, once for each dependency of
    /// a member that leads there. A finding needs a place that the user can edit.
    pub fn unavailable(&self, relevant: &[PackageId]) -> Vec<Unavailable> {
        let graph = &self.graph;
        let mut found = Vec::new();
        let is_absent = |&id: &PackageId| {
            graph[id].absence.is_some()
                || graph[id]
                    .dependencies()
                    .iter()
                    .any(|it| it.absence.is_some())
        };
        if !relevant.iter().any(is_absent) {
            return found;
        }
        let relevant = FxHashSet::from_iter(relevant.iter().copied());
        let is_outsider = |id: &PackageId| !graph[*id].is_member && relevant.contains(id);
        let of_dependency =
            |it: &'_ Dependency| Some((it.package_name().to_owned(), it.absence.clone()?));
        for dependent in graph.members() {
            for dependency in graph[dependent].dependencies() {
                let next = |id: PackageId| graph[id].edges.iter().copied().filter(is_outsider);
                let mut below =
                    Vec::from_iter(closure(dependency.resolved.filter(is_outsider), next));
                below.sort_unstable();
                // Why the package itself is absent says more than a doubt about its features.
                let is_absent = dependency
                    .resolved
                    .is_some_and(|it| below.contains(&it) && graph[it].absence.is_some());
                let mut absent = Vec::from_iter(of_dependency(dependency).filter(|_| !is_absent));
                for package in below.into_iter().map(|id| &graph[id]) {
                    absent.extend(package.absence.clone().map(|it| (package.name.clone(), it)));
                    absent.extend(package.dependencies().iter().filter_map(of_dependency));
                }
                absent.dedup_by(|later, earlier| later.0 == earlier.0);
                found.extend(absent.into_iter().map(|(name, reason)| Unavailable {
                    name,
                    reason,
                    dependent,
                    range: dependency.range.clone(),
                }));
            }
        }
        found
    }

    /// The package's folder, if it is on this machine.
    pub fn find(&mut self, id: PackageId, tree: &Tree) -> Option<&Path> {
        let package = &self.graph[id];
        if !package.is_found() && package.absence.is_none() {
            let dir = self.sources.find(package)?;
            self.place(id, &dir, tree);
        }
        let package = &self.graph[id];
        package.is_found().then_some(&package.dir)
    }

    /// Afterwards each of `ids` has a folder or an absence.
    pub fn fetch(&mut self, ids: &[PackageId], tree: &Tree) {
        let mut missing = ids.to_vec();
        missing.sort_unstable();
        missing.dedup();
        missing.retain(|&id| self.find(id, tree).is_none() && self.graph[id].absence.is_none());
        for (id, result) in self.sources.download(&missing, &self.graph) {
            match result {
                Ok(dir) => self.place(id, &dir, tree),
                Err(cause) => self.graph[id].absence = Some(cause),
            }
        }
    }

    /// Afterwards each of `ids` is open or has an absence. Returns those that were not open before.
    pub fn open(&mut self, ids: &[PackageId], tree: &Tree) -> Vec<PackageId> {
        self.fetch(ids, tree);
        let (graph, manifests) = (&self.graph, &self.manifests);
        let closed = (ids.iter().copied())
            .filter(|&id| graph[id].declared.is_none() && graph[id].absence.is_none());
        let mut closed = Vec::from_iter(closed);
        let mut seen = FxHashSet::default();
        closed.retain(|&id| seen.insert(id));
        let read = |&id: &PackageId| manifests.package(&graph[id].dir, tree);
        let declared: Vec<_> = closed.par_iter().map(read).collect();
        let mut opened = Vec::new();
        for (id, declared) in closed.into_iter().zip(declared) {
            match declared.and_then(|it| self.enter_manifest(id, it)) {
                Ok(()) => opened.push(id),
                Err(error) => self.graph[id].absence = Some(error.to_string()),
            }
        }
        opened
    }

    fn place(&mut self, id: PackageId, dir: &Path, tree: &Tree) {
        let dir = normalize(dir);
        // A package from git may use files from anywhere in its checkout.
        let checkout = dir.ancestors().find(|it| it.join(UNPACKED).is_file());
        tree.reveal(checkout.unwrap_or(&dir));
        self.graph[id].dir = dir;
    }

    fn enter_manifest(&mut self, id: PackageId, mut declared: Declared) -> miette::Result<()> {
        let (graph, package) = (&self.graph, &self.graph[id]);
        if declared.package().name != package.name || declared.version != package.version {
            miette::bail!("`{}` holds another package", package.dir.display());
        }
        declared
            .dependencies
            .retain(|it| it.kind != DependencyKind::Dev);
        // The lock file lists its dependencies, but not which line of the manifest means which.
        let remote_of = |id: PackageId| graph[id].origin.as_ref().map(|it| &*it.remote);
        for dependency in &mut declared.dependencies {
            let expected = match &dependency.source {
                Source::Remote(remote) => Some(remote),
                _ => remote_of(id),
            };
            let fits = |&it: &PackageId| {
                graph[it].name == dependency.package_name()
                    && (dependency.accepts(&graph[it].version) || graph[it].overrides_namesakes)
            };
            let rank = |&it: &PackageId| {
                let sources = remote_of(it).zip(expected);
                (
                    sources.is_some_and(|(its, expected)| its.is(expected)),
                    &graph[it].version,
                )
            };
            dependency.resolved = package.edges.iter().copied().filter(fits).max_by_key(rank);
        }
        let dir = package.dir.clone();
        self.graph[id].open(dir, declared);
        Ok(())
    }
}
