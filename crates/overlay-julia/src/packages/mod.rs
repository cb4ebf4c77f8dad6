//! Finds the packages to check, and the dependencies that are at hand.

mod files;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use la_arena::{Arena, Idx};
use miette::{IntoDiagnostic, bail};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub use files::project_file;

use files::Project;
use overlay_model::tree::{Kind, Tree, normalize};

/// How far below a given folder packages are looked for.
const MAX_FOLDER_DEPTH: usize = 4;

pub type PackageId = Idx<Package>;

pub struct Package {
    pub name: String,
    pub dir: PathBuf,
    /// `None` for an environment, which only brings packages together.
    pub entry: Option<PathBuf>,
    pub in_workspace: bool,
    /// By name, weak ones too. `None` for those that are not at hand.
    pub dependencies: BTreeMap<String, Option<PackageId>>,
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

    pub fn requires(&self, name: &str) -> bool {
        self.project.deps.contains_key(name) && !self.project.weakdeps.contains_key(name)
    }
}

struct Finder<'a> {
    tree: &'a Tree,
    packages: Arena<Package>,
    by_dir: FxHashMap<PathBuf, PackageId>,
    by_uuid: FxHashMap<String, PackageId>,
}

pub fn find(
    paths: &[PathBuf],
    tree: &Tree,
    depots: &[PathBuf],
    julia: Option<&semver::Version>,
) -> miette::Result<Arena<Package>> {
    let mut finder = Finder {
        tree,
        packages: Arena::new(),
        by_dir: FxHashMap::default(),
        by_uuid: FxHashMap::default(),
    };
    let mut listed = FxHashMap::default();
    for path in paths {
        let dir = normalize(&std::path::absolute(path).into_diagnostic()?);
        let Some(file) = project_file(tree, &dir) else {
            bail!("{} has no Project.toml", path.display());
        };
        finder.add(&dir, files::read(tree, &file)?, true)?;
        finder.add_nested(&dir, 1)?;
        // A member of a workspace shares the manifest of the project around it.
        for dir in dir
            .ancestors()
            .filter(|it| project_file(tree, it).is_some())
        {
            let manifest = files::manifest(dir, depots, julia)?;
            let is_found = !manifest.is_empty();
            for (uuid, folder) in manifest {
                listed.entry(uuid).or_insert(folder);
            }
            if is_found {
                break;
            }
        }
    }
    finder.link(&listed)?;
    finder.choose_read();
    Ok(finder.packages)
}

impl Finder<'_> {
    fn add(
        &mut self,
        dir: &Path,
        project: Project,
        in_workspace: bool,
    ) -> miette::Result<PackageId> {
        // Through links, one folder has many paths.
        let real = std::fs::canonicalize(dir).unwrap_or_else(|_| dir.to_owned());
        if let Some(&id) = self.by_dir.get(&real) {
            return Ok(id);
        }
        if let Some(&other) = project.uuid.as_ref().and_then(|it| self.by_uuid.get(it)) {
            let other = self.packages[other].dir.display();
            bail!(
                "{other} and {} are the same package: give one of them",
                dir.display()
            );
        }
        let folder = || {
            dir.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        let uuid = project.uuid.clone();
        let id = self.packages.alloc(Package {
            name: project.name.clone().unwrap_or_else(folder),
            dir: dir.to_owned(),
            entry: entry(dir, &project),
            in_workspace,
            dependencies: BTreeMap::new(),
            is_read: in_workspace,
            project,
        });
        self.by_dir.insert(real, id);
        self.by_uuid.extend(uuid.map(|uuid| (uuid, id)));
        Ok(id)
    }

    fn add_nested(&mut self, dir: &Path, depth: usize) -> miette::Result<()> {
        for (name, kind) in self.tree.list(dir).unwrap_or_default() {
            if kind != Kind::Folder || name.starts_with('.') || matches!(&*name, "test" | "docs") {
                continue;
            }
            let dir = dir.join(name);
            if let Some(file) = project_file(self.tree, &dir) {
                let project: Project = files::read(self.tree, &file)?;
                let is_copy = project
                    .uuid
                    .as_ref()
                    .is_some_and(|it| self.by_uuid.contains_key(it));
                if !is_copy && entry(&dir, &project).is_some_and(|it| self.tree.is_file(&it)) {
                    self.add(&dir, project, true)?;
                }
            }
            if depth < MAX_FOLDER_DEPTH {
                self.add_nested(&dir, depth + 1)?;
            }
        }
        Ok(())
    }

    /// Resolves dependencies to the paths given, then to `[sources]`, then to the manifests.
    fn link(&mut self, listed: &FxHashMap<String, PathBuf>) -> miette::Result<()> {
        let mut pending: Vec<PackageId> = self.packages.iter().map(|(id, _)| id).rev().collect();
        while let Some(id) = pending.pop() {
            let Package { project, dir, .. } = &self.packages[id];
            let wanted = project
                .deps
                .iter()
                .chain(&project.weakdeps)
                .map(|(name, uuid)| {
                    let source = project.sources.get(name).and_then(|it| it.path.as_ref());
                    let source = source.map(|path| normalize(&dir.join(path)));
                    (
                        name.clone(),
                        uuid.clone(),
                        [source, listed.get(uuid).cloned()],
                    )
                });
            for (name, uuid, folders) in wanted.collect::<Vec<_>>() {
                let mut found = self.by_uuid.get(&uuid).copied();
                for folder in folders.iter().flatten().filter(|_| !name.ends_with("_jll")) {
                    self.tree.reveal(folder);
                    if let (None, Some(file)) = (found, project_file(self.tree, folder)) {
                        let project: Project = files::read(self.tree, &file)?;
                        if project.uuid.as_ref() == Some(&uuid) {
                            found = Some(self.add(folder, project, false)?);
                            pending.extend(found);
                        }
                    }
                }
                self.packages[id].dependencies.insert(name, found);
            }
        }
        Ok(())
    }

    /// The workspace's own dependencies give its names their meaning. A package further away
    /// matters only if it makes or uses a table, or depends on one that does.
    fn choose_read(&mut self) {
        let tree = self.tree;
        let outside: Vec<_> = self
            .packages
            .iter()
            .filter(|(_, it)| !it.in_workspace)
            .collect();
        let mentions_table = |file: &PathBuf| {
            let bytes = tree.read_bytes(file).unwrap_or_default();
            ["@MethodTable", "@overlay", "_overlay"]
                .iter()
                .any(|word| memchr::memmem::find(&bytes, word.as_bytes()).is_some())
        };
        let mut pending: Vec<PackageId> = (outside.par_iter())
            .filter(|(_, package)| package.source_files(tree).iter().any(mentions_table))
            .map(|&(id, _)| id)
            .collect();
        let mut users: FxHashMap<PackageId, Vec<PackageId>> = FxHashMap::default();
        let mut direct = Vec::new();
        for (id, package) in self.packages.iter() {
            for &dependency in package.dependencies.values().flatten() {
                users.entry(dependency).or_default().push(id);
                direct.extend(package.in_workspace.then_some(dependency));
            }
            pending.extend(package.in_workspace.then_some(id));
        }
        let mut read = FxHashSet::default();
        while let Some(id) = pending.pop() {
            if read.insert(id) {
                pending.extend(users.get(&id).into_iter().flatten());
            }
        }
        for id in read.into_iter().chain(direct) {
            self.packages[id].is_read = true;
        }
    }
}

fn entry(dir: &Path, project: &Project) -> Option<PathBuf> {
    let usual = format!("src/{}.jl", project.name.as_ref()?);
    Some(normalize(
        &dir.join(project.entryfile.as_ref().unwrap_or(&usual)),
    ))
}
