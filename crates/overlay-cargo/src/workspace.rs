//! Finds a workspace's members, and every package that they reach by a path.

use std::path::{Component, Path, PathBuf};

use miette::miette;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dependency::{DependencyKind, Patch, Source};
use crate::graph::{Graph, Package, PackageId, is_ours};
use crate::manifest::FILE_NAME;
use crate::roots::{Manifests, Root};
use overlay_model::tree::{Kind, Tree, normalize};

/// Reads the local packages, and resolves the path dependencies among them and in `patches`.
/// The packages in `overrides` take the place of those with their names.
pub(super) fn load(
    root: &Root,
    start: &Path,
    patches: Vec<&mut Patch>,
    overrides: &[PathBuf],
    manifests: &Manifests,
    tree: &Tree,
) -> miette::Result<Graph> {
    let mut loader = LocalPackages {
        root,
        manifests,
        tree,
        graph: Graph::default(),
        by_dir: FxHashMap::default(),
    };
    let mut members = listed_members(root, tree)?;
    if root.manifest.package.is_some() {
        members.insert(0, root.dir.clone());
    }
    let members = loader.read(members, true)?;
    let mut pending = loader.follow(members, true)?;
    let patched = patches.iter().filter(|it| !is_ours(it.with.package_name()));
    let patched = patched.filter_map(|it| path_of(&it.with.source).cloned());
    pending.extend(loader.read(patched.collect(), false)?);
    pending.extend(loader.read(overrides.to_vec(), false)?);
    loader.follow(pending, false)?;

    let LocalPackages {
        mut graph, by_dir, ..
    } = loader;
    for id in graph.ids() {
        for dependency in graph[id].dependencies_mut() {
            let Some(dir) = path_of(&dependency.source) else {
                continue;
            };
            dependency.resolved = by_dir.get(dir).copied();
            if dependency.resolved.is_none() && !is_ours(dependency.package_name()) {
                let shown = dir.strip_prefix(&root.dir).unwrap_or(dir).join(FILE_NAME);
                dependency.absence = Some(format!("there is no `{}`", shown.display()));
            }
        }
    }
    for &id in overrides.iter().filter_map(|dir| by_dir.get(dir)) {
        graph[id].overrides_namesakes = true;
    }
    for Patch { with, .. } in patches {
        with.resolved = path_of(&with.source).and_then(|dir| by_dir.get(dir).copied());
    }
    if start != root.dir && !by_dir.get(start).is_some_and(|&id| graph[id].is_member) {
        return Err(miette!(
            help = "add it to `workspace.members` or `workspace.exclude` there",
            "`{}` is not a member of the workspace `{}` above it",
            start.join(FILE_NAME).display(),
            root.dir.join(FILE_NAME).display()
        ));
    }
    refuse_namesakes(&graph)?;
    Ok(graph)
}

struct LocalPackages<'a> {
    root: &'a Root,
    manifests: &'a Manifests,
    tree: &'a Tree,
    graph: Graph,
    by_dir: FxHashMap<PathBuf, PackageId>,
}

impl LocalPackages<'_> {
    /// Adds the packages that are new. Unless they are `required`, missing ones are left out.
    fn read(&mut self, mut dirs: Vec<PathBuf>, required: bool) -> miette::Result<Vec<PackageId>> {
        let mut seen = FxHashSet::default();
        dirs.retain(|dir| !self.by_dir.contains_key(dir) && seen.insert(dir.clone()));
        dirs.retain(|dir| required || self.tree.is_file(&dir.join(FILE_NAME)));
        let read = dirs
            .par_iter()
            .map(|dir| self.manifests.package(dir, self.tree));
        let read: Vec<_> = read.collect();
        let mut added = Vec::new();
        for (dir, declared) in dirs.into_iter().zip(read) {
            let declared = declared?;
            let name = declared.package().name.clone();
            let mut package = Package::closed(name, declared.version.clone());
            package.is_local = true;
            package.is_member = required;
            package.open(dir.clone(), declared);
            let id = self.graph.add_package(package);
            self.by_dir.insert(dir, id);
            added.push(id);
        }
        Ok(added)
    }

    /// Reads path dependencies, level by level. When it follows `members`, it finds more members,
    /// and returns the other packages without following them.
    fn follow(
        &mut self,
        mut level: Vec<PackageId>,
        members: bool,
    ) -> miette::Result<Vec<PackageId>> {
        let mut outsiders = Vec::new();
        while !level.is_empty() {
            let mut dirs = Vec::new();
            for &id in &level {
                if let (false, Some(declared)) = (members, &mut self.graph[id].declared) {
                    declared
                        .dependencies
                        .retain(|it| it.kind != DependencyKind::Dev);
                }
                let dependencies = self.graph[id].dependencies().iter();
                let paths = dependencies
                    .filter(|it| !is_ours(it.package_name()))
                    .filter_map(|it| path_of(&it.source));
                dirs.extend(paths.filter(|&it| !self.by_dir.contains_key(it)).cloned());
            }
            level.clear();
            for id in self.read(dirs, false)? {
                self.graph[id].is_member = members && self.joins(id)?;
                if self.graph[id].is_member == members {
                    level.push(id);
                } else {
                    outsiders.push(id);
                }
            }
        }
        Ok(outsiders)
    }

    /// Whether a member's path dependency is a member too.
    fn joins(&self, id: PackageId) -> miette::Result<bool> {
        let (dir, root) = (&self.graph[id].dir, &self.root.dir);
        let Some(shared) = self.root.workspace() else {
            return Ok(false);
        };
        let inside = dir.starts_with(root) || self.manifests.root(dir, self.tree)?.dir == *root;
        Ok(inside && !shared.excludes(root, dir))
    }
}

fn path_of(source: &Source) -> Option<&PathBuf> {
    match source {
        Source::Path(dir) => Some(dir),
        _ => None,
    }
}

fn listed_members(root: &Root, tree: &Tree) -> miette::Result<Vec<PathBuf>> {
    let Some(shared) = root.workspace() else {
        return Ok(Vec::new());
    };
    let mut members = Vec::new();
    for entry in &shared.members {
        let matched = expand(&root.dir, entry, tree).map_err(|error| {
            let manifest = root.dir.join(FILE_NAME);
            miette!(
                "`{}` has the bad pattern `{entry}`: {}",
                manifest.display(),
                error.msg
            )
        })?;
        members.extend(matched);
    }
    members.retain(|dir| !shared.excludes(&root.dir, dir));
    Ok(members)
}

/// The folders that an entry of `members` names.
fn expand(root: &Path, entry: &str, tree: &Tree) -> Result<Vec<PathBuf>, glob::PatternError> {
    let subfolders = |dir: &Path| {
        let entries = tree.list(dir).unwrap_or_default().into_iter();
        entries.filter(|it| it.1 == Kind::Folder).map(|it| it.0)
    };
    let mut dirs = vec![root.to_owned()];
    let mut is_pattern = false;
    for component in Path::new(entry).components() {
        let text = component.as_os_str().to_string_lossy();
        if text == "**" {
            let mut next = 0;
            while let Some(dir) = dirs.get(next).cloned() {
                let inner = subfolders(&dir).map(|name| dir.join(name));
                dirs.extend(inner.filter(|it| !it.is_symlink()));
                next += 1;
            }
        } else if matches!(component, Component::Normal(_)) && text.contains(['*', '?', '[']) {
            let pattern = glob::Pattern::new(&text)?;
            let matches = |dir: &PathBuf| -> Vec<PathBuf> {
                let names = subfolders(dir).filter(|name| pattern.matches(name));
                names.map(|name| dir.join(name)).collect()
            };
            dirs = dirs.iter().flat_map(matches).collect();
        } else {
            dirs = dirs
                .iter()
                .map(|it| normalize(&it.join(component)))
                .collect();
            continue;
        }
        is_pattern = true;
    }
    if is_pattern {
        // Switching branches leaves folders behind that hold nothing but ignored files.
        dirs.retain(|dir| tree.is_file(&dir.join(FILE_NAME)) || tree.is_dir(&dir.join("src")));
    }
    Ok(dirs)
}

fn refuse_namesakes(graph: &Graph) -> miette::Result<()> {
    let mut by_name = FxHashMap::default();
    for package in graph.members().map(|id| &graph[id]) {
        if let Some(earlier) = by_name.insert(&package.name, &package.manifest) {
            return Err(miette!(
                "two members of the workspace are named `{}`: `{}` and `{}`",
                package.name,
                earlier.display(),
                package.manifest.display()
            ));
        }
    }
    Ok(())
}

/// A remark if a member sets lint levels, which only the root manifest can.
pub(super) fn misplaced_settings(graph: &Graph, root: &Root) -> Option<String> {
    let member = graph.members().map(|id| &graph[id]).find(|it| {
        let metadata = it
            .declared
            .as_ref()
            .and_then(|it| it.package().metadata.as_ref());
        metadata.is_some_and(|it| it.get("overlay-lint").is_some()) && it.dir != root.dir
    })?;
    Some(format!(
        "`[package.metadata.overlay-lint]` of `{}` has no effect; \
         set levels under `[workspace.metadata.overlay-lint]`",
        member.name
    ))
}
