//! Finds the packages to check, and the dependencies that are at hand.

pub mod depots;
mod finder;
mod manifest;
mod project;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use la_arena::{Arena, Idx};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub use project::{package_around, project_file};

use crate::Installation;
use overlay_model::closure;
use overlay_model::tree::{Kind, Tree};
use project::Project;

pub type PackageId = Idx<Package>;

pub struct Package {
    pub name: String,
    pub dir: PathBuf,
    /// `None` for an environment, which only brings packages together.
    pub entry: Option<PathBuf>,
    pub in_workspace: bool,
    /// By name, weak ones too. `None` for those that are not at hand.
    pub dependencies: BTreeMap<String, Option<PackageId>>,
    /// For each dependency that is not at hand but is in a manifest, all that it depends on.
    pub behind_absent: BTreeMap<String, BTreeSet<String>>,
    /// Whether its source is evaluated. The rest of the packages have no bearing on any table.
    pub is_read: bool,
    project: Project,
}

pub struct Extension<'a> {
    pub entry: PathBuf,
    pub triggers: &'a [String],
}

impl Package {
    pub fn version(&self) -> &str {
        &self.project.version
    }

    pub fn julia_compat(&self) -> Option<&str> {
        self.project.compat.get("julia")?.as_str()
    }

    pub fn extensions(&self, tree: &Tree) -> Vec<Extension<'_>> {
        let folder = self.dir.join("ext");
        let mut extensions = Vec::new();
        for (name, triggers) in &self.project.extensions {
            let file = format!("{name}.jl");
            let nested = folder.join(name).join(&file);
            let entry = if tree.is_file(&nested) {
                nested
            } else {
                folder.join(file)
            };
            extensions.push(Extension {
                entry,
                triggers: triggers.names(),
            });
        }
        extensions
    }

    /// The files that its modules are expected to include.
    pub fn source_files(&self, tree: &Tree) -> Vec<PathBuf> {
        let under = |folder| {
            tree.files_under(&self.dir.join(folder), "jl", "Project.toml")
                .files
        };
        [under("src"), under("ext")].concat()
    }

    /// The files that its modules might include, which can be outside `src`.
    pub fn includable_files(&self, tree: &Tree) -> Vec<PathBuf> {
        let mut files = Vec::from_iter(self.entry.clone());
        for (name, kind) in tree.list(&self.dir).unwrap_or_default() {
            let path = self.dir.join(&name);
            match kind {
                Kind::File if name.ends_with(".jl") => files.push(path),
                Kind::Folder if !finder::is_aside(&name) => {
                    files.extend(tree.files_under(&path, "jl", "Project.toml").files);
                }
                _ => {}
            }
        }
        files
    }

    /// Whether `path` lies in its module or in one of its extensions.
    pub fn declares(&self, path: &str) -> bool {
        // A module that shares its name with another has a number after it, as in `CUDAExt(2)`.
        let module = path.split(['.', '(']).next().unwrap_or(path);
        module == self.name || self.project.extensions.contains_key(module)
    }

    pub fn requires(&self, name: &str) -> bool {
        self.project.deps.contains_key(name) && !self.project.weakdeps.contains_key(name)
    }

    /// Its extensions' triggers are among them.
    pub fn dependencies_at_hand(&self) -> impl Iterator<Item = PackageId> {
        self.dependencies.values().flatten().copied()
    }
}

pub fn find(
    paths: &[PathBuf],
    tree: &Tree,
    installation: &Installation,
    julia: Option<&semver::Version>,
) -> miette::Result<Arena<Package>> {
    let mut packages = finder::find(paths, tree, installation, julia)?;
    choose_read(&mut packages, tree);
    Ok(packages)
}

/// The workspace's own dependencies give its names their meaning. A package further away
/// matters only if it makes or uses a table, or depends on one that does.
fn choose_read(packages: &mut Arena<Package>, tree: &Tree) {
    let outside: Vec<_> = packages.iter().filter(|(_, it)| !it.in_workspace).collect();
    let mentions_table = |file: &PathBuf| {
        // Evaluation reports the file, if it is one that is included.
        let Ok(bytes) = tree.read_bytes(file) else {
            return true;
        };
        ["@MethodTable", "@overlay", "_overlay", ":overlay"]
            .iter()
            .any(|word| memchr::memmem::find(&bytes, word.as_bytes()).is_some())
    };
    let mut pending: Vec<PackageId> = (outside.par_iter())
        .filter(|(_, package)| package.includable_files(tree).iter().any(mentions_table))
        .map(|&(id, _)| id)
        .collect();
    let mut users: FxHashMap<PackageId, Vec<PackageId>> = FxHashMap::default();
    let mut direct = Vec::new();
    for (id, package) in packages.iter() {
        for dependency in package.dependencies_at_hand() {
            users.entry(dependency).or_default().push(id);
            // A JLL only names the files of a C library.
            let gives_names = package.in_workspace && !packages[dependency].name.ends_with("_jll");
            direct.extend(gives_names.then_some(dependency));
        }
        pending.extend(package.in_workspace.then_some(id));
    }
    let read = closure(pending, |id| users.get(&id).into_iter().flatten().copied());
    for id in read.into_iter().chain(direct) {
        packages[id].is_read = true;
    }
}
