//! Opens external packages, and accounts for those that matter and cannot be opened.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::conditions::World;
use super::dependency::{Dependency, DependencyKind, Source};
use super::graph::is_ours;
use super::manifest::{FILE_NAME, Manifest};
use super::{PackageId, Project, Unavailable};
use overlay_model::tree::{Tree, normalize};

impl Project {
    /// Finds or downloads a package's source, and reads its manifest. The error is the cause in
    /// plain words.
    pub fn open(&mut self, id: PackageId, tree: &Tree) -> Result<(), String> {
        self.open_all(&[id], tree);
        self.failures.get(&id).cloned().map_or(Ok(()), Err)
    }

    pub(super) fn open_what_is_searched(&mut self, tree: &Tree) {
        let graph = &mut self.graph;
        for id in graph.ids() {
            let package = &mut graph[id];
            if package.is_local {
                let dependencies = package.dependencies().iter();
                let edges = dependencies.clone().filter_map(|it| it.resolved).collect();
                package.reaches_overlay = dependencies.map(Dependency::package_name).any(is_ours);
                package.edges = edges;
            }
        }
        graph.spread_reach();
        let members = graph.ids().filter(|&id| graph[id].is_member);
        // A patch that nothing uses is no part of the project.
        let used = graph.closure(members, |id| &graph[id].edges);
        let matters = |&id: &PackageId| {
            let package = &graph[id];
            used[id.position()]
                && (package.is_local || package.reaches_overlay)
                && !is_ours(&package.name)
        };
        let mut searched: Vec<PackageId> = graph.ids().filter(matters).collect();
        self.open_all(&searched, tree);
        searched.retain(|&id| self.is_open(id));
        self.searched = searched;
        self.note_what_is_missing();
    }

    fn note_what_is_missing(&mut self) {
        let mut reported = BTreeSet::new();
        for &dependent in &self.searched {
            let package = &self.graph[dependent];
            for dependency in package.dependencies() {
                let name = dependency.package_name();
                let reason = match (dependency.resolved, &dependency.source) {
                    (Some(id), _) => self.failures.get(&id).cloned(),
                    (None, Source::Path(dir)) if package.is_local && !is_ours(name) => {
                        let shown = dir.strip_prefix(&self.root).unwrap_or(dir).join(FILE_NAME);
                        Some(format!("there is no `{}`", shown.display()))
                    }
                    (None, _) => None,
                };
                let key = |reason: &String| (name, reason.clone(), package.reaches_overlay);
                let Some(reason) = reason.filter(|it| reported.insert(key(it))) else {
                    continue;
                };
                if package.reaches_overlay {
                    self.unavailable.push(Unavailable {
                        name: name.to_owned(),
                        reason,
                        dependent,
                        range: dependency.range.clone(),
                    });
                } else {
                    let remark = format!("the dependency `{name}` was not checked: {reason}");
                    self.remarks.push(remark);
                    self.is_complete = false;
                }
            }
        }
    }

    fn open_all(&mut self, ids: &[PackageId], tree: &Tree) {
        let mut absent = Vec::new();
        for &id in ids {
            if !self.is_open(id) && !self.failures.contains_key(&id) {
                let known = self.external.known_dir(id, &self.graph);
                if known.is_none_or(|dir| self.open_at(id, dir, tree).is_err()) {
                    absent.push(id);
                }
            }
        }
        // Asked for together they cost one run of Cargo, but one failure fails them all.
        if absent.len() > 1
            && let Ok(dirs) = self.external.download(&absent, &self.graph)
        {
            for (&id, dir) in absent.iter().zip(dirs) {
                let _ = dir.map(|dir| self.open_at(id, dir, tree));
            }
            absent.retain(|&id| !self.is_open(id));
        }
        for id in absent {
            let opened = self
                .external
                .download(&[id], &self.graph)
                .and_then(|mut dirs| {
                    let dir = dirs.pop().flatten();
                    self.open_at(
                        id,
                        dir.ok_or("Cargo did not provide the locked version")?,
                        tree,
                    )
                });
            if let Err(cause) = opened {
                self.failures.insert(id, cause);
            }
        }
    }

    fn open_at(&mut self, id: PackageId, dir: PathBuf, tree: &Tree) -> Result<(), String> {
        let dir = normalize(&dir);
        // A package from git may use files from anywhere in its checkout.
        let checkout = dir.ancestors().find(|it| it.join(".cargo-ok").is_file());
        tree.reveal(checkout.unwrap_or(&dir));
        let mut declared = Manifest::read(&dir.join(FILE_NAME), tree)
            .and_then(|manifest| self.roots.complete(&dir, manifest, tree))
            .map_err(|error| error.to_string())?;
        let package = &self.graph[id];
        if declared.name != package.name || declared.version.as_ref() != Some(&package.version) {
            return Err(format!("`{}` holds another package", dir.display()));
        }
        declared
            .dependencies
            .retain(|it| it.kind != DependencyKind::Dev);
        for dependency in &mut declared.dependencies {
            let candidates = package.edges.iter().copied();
            let expected = match &dependency.source {
                Source::Remote(remote) => Some(remote),
                _ => self.external.remote(id),
            };
            dependency.resolved = candidates
                .filter(|&it| self.graph[it].name == dependency.package_name())
                .filter(|&it| dependency.accepts(&self.graph[it].version))
                .max_by_key(|&it| {
                    let sources = self.external.remote(it).zip(expected);
                    (
                        sources.is_some_and(|(its, expected)| its.is(expected)),
                        &self.graph[it].version,
                    )
                });
        }
        self.graph[id].open(dir, declared);
        let (graph, builds) = (&self.graph, &self.builds);
        self.conditions.opened(World { graph, builds }, id);
        Ok(())
    }
}
