//! A Cargo workspace: its packages, their crates, and the builds that its manifests allow.
//!
//! Manifests and the lock file are read directly. Cargo runs only to resolve what the lock file
//! lacks and to download sources.

mod conditions;
mod dependency;
mod document;
mod external;
mod graph;
mod manifest;
mod opening;
mod targets;
mod workspace;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub use graph::{Crate, CrateId, CrateKind, Package, PackageId};
pub use manifest::Setting;

use conditions::{Conditions, Namer, World};
use dependency::{DependencyKind, Patch};
use external::{Config, External, Lock};
use graph::Graph;
use overlay_model::tree::Tree;
use overlay_model::{BuildNamer, Builds, Cond};
use targets::Finder;
use workspace::{Root, Roots};

#[derive(Clone, Debug)]
pub struct Request {
    /// A manifest, or a folder to search upward from.
    pub start: PathBuf,
    pub offline: bool,
    pub locked: bool,
}

/// A name in a crate's extern prelude.
#[derive(Clone, Debug)]
pub struct Extern {
    /// As in code. A package that is not open is taken to name its library after itself.
    pub name: String,
    /// `None` if it was not resolved, which `device-overlay` need never be.
    pub package: Option<PackageId>,
    pub package_name: String,
    /// The builds of the crate in which it is there.
    pub cond: Cond,
}

/// A package that may hold overrides and could not be read.
#[derive(Clone, Debug)]
pub struct Unavailable {
    pub name: String,
    pub reason: String,
    pub dependent: PackageId,
    /// Of the dependency's name, in the manifest of `dependent`.
    pub range: Range<usize>,
}

pub struct Project {
    pub root: PathBuf,
    pub settings: Vec<Setting>,
    /// Limits of this run that belong to no place.
    pub remarks: Vec<String>,
    graph: Graph,
    roots: Roots,
    external: External,
    builds: Builds,
    conditions: Conditions,
    searched: Vec<PackageId>,
    /// Whether every dependency is known.
    is_complete: bool,
    unavailable: Vec<Unavailable>,
    failures: FxHashMap<PackageId, String>,
    libraries: FxHashMap<PackageId, Option<CrateId>>,
    build_scripts: FxHashMap<PackageId, Option<CrateId>>,
    programs: FxHashMap<PackageId, Vec<CrateId>>,
    externs: FxHashMap<CrateId, Rc<[Extern]>>,
}

/// All that is known without the lock file.
struct Local {
    root: Root,
    settings: Vec<Setting>,
    config: Config,
    /// Those of the root manifest.
    patches: Vec<Patch>,
    roots: Roots,
    graph: Graph,
}

impl Local {
    fn read(start: &Path, tree: &Tree) -> miette::Result<Local> {
        let mut roots = Roots::default();
        let root = roots.find(start, tree)?;
        let manifest = roots.manifest(&root)?;
        let settings = std::mem::take(&mut manifest.settings);
        let mut patches = std::mem::take(&mut manifest.patches);
        let mut config = Config::read(&root.dir)?;
        let all_patches = config.patches.iter_mut().chain(&mut patches).collect();
        let graph = workspace::load(&root, start, all_patches, &mut roots, tree)?;
        Ok(Local {
            root,
            settings,
            config,
            patches,
            roots,
            graph,
        })
    }
}

/// The root folder of the workspace that `start` is in.
pub fn find_root(start: &Path, tree: &Tree) -> miette::Result<PathBuf> {
    let start = workspace::nearest_manifest(start, tree)?;
    Ok(Roots::default().find(&start, tree)?.dir)
}

impl Project {
    pub fn load(request: &Request, tree: &Tree) -> miette::Result<Project> {
        let start = workspace::nearest_manifest(&request.start, tree)?;
        // The lock file is as long as all manifests together, so it is read beside them. It is
        // nearly always the nearest one.
        let nearest = start.ancestors().find(|dir| Lock::is_in(dir));
        let (local, lock) = rayon::join(
            || Local::read(&start, tree),
            || nearest.map(|dir| Lock::read(dir, tree)),
        );
        let Local {
            root,
            settings,
            config,
            patches,
            roots,
            mut graph,
        } = local?;
        let lock = lock.filter(|_| nearest == Some(&root.dir));
        let lock = lock.unwrap_or_else(|| Lock::read(&root.dir, tree));
        let mut external = External::new(root.dir.clone(), request.offline, config, patches);
        let remarks = external.resolve(&mut graph, lock, request.locked)?;
        let misplaced = workspace::misplaced_settings(&graph, &root);
        let mut project = Project {
            root: root.dir,
            settings,
            is_complete: remarks.is_empty(),
            remarks: remarks.into_iter().chain(misplaced).collect(),
            graph,
            roots,
            external,
            builds: Builds::default(),
            conditions: Conditions::default(),
            searched: Vec::new(),
            unavailable: Vec::new(),
            failures: FxHashMap::default(),
            libraries: FxHashMap::default(),
            build_scripts: FxHashMap::default(),
            programs: FxHashMap::default(),
            externs: FxHashMap::default(),
        };
        project.open_what_is_searched(tree);
        Ok(project)
    }

    pub fn builds(&self) -> &Builds {
        &self.builds
    }

    /// False only if it is proved that no package reaches `device-overlay`.
    pub fn may_use_overlays(&self) -> bool {
        !self.is_complete
            || self
                .searched
                .iter()
                .any(|&id| self.graph[id].reaches_overlay)
    }

    pub fn members(&self) -> Vec<PackageId> {
        self.graph
            .ids()
            .filter(|&id| self.graph[id].is_member)
            .collect()
    }

    /// The open packages that may hold declarations: the local ones, and the external ones that
    /// reach `device-overlay`.
    pub fn searched(&self) -> Vec<PackageId> {
        self.searched.clone()
    }

    pub fn unavailable(&self) -> Vec<Unavailable> {
        self.unavailable.clone()
    }

    pub fn package(&self, id: PackageId) -> &Package {
        &self.graph[id]
    }

    pub fn krate(&self, id: CrateId) -> &Crate {
        &self.graph[id]
    }

    /// What a package depends on directly, in any build, whether it is open or not.
    pub fn dependencies(&self, id: PackageId) -> &[PackageId] {
        &self.graph[id].edges
    }

    pub fn is_open(&self, id: PackageId) -> bool {
        self.graph[id].declared.is_some()
    }

    /// Every crate of a member, and the library of any other open package.
    pub fn crates(&mut self, id: PackageId, tree: &Tree) -> Vec<CrateId> {
        let mut crates = Vec::from_iter(self.library(id, tree));
        if self.graph[id].is_member {
            let graph = &mut self.graph;
            crates.extend_from_slice(self.programs.entry(id).or_insert_with(|| {
                let found = finder(graph, id, tree).map_or(Vec::new(), |it| it.programs());
                found.into_iter().map(|it| graph.add_crate(it)).collect()
            }));
            crates.extend(self.build_scripts[&id]);
        }
        crates
    }

    /// `None` if the package has none, or is not open.
    pub fn library(&mut self, id: PackageId, tree: &Tree) -> Option<CrateId> {
        if let Some(&known) = self.libraries.get(&id) {
            return known;
        }
        let finder = finder(&self.graph, id, tree)?;
        let found = [finder.library(), finder.build_script()];
        let [library, script] = found.map(|it| it.map(|it| self.graph.add_crate(it)));
        self.libraries.insert(id, library);
        self.build_scripts.insert(id, script);
        library
    }

    /// The crate's extern prelude, without the standard library.
    pub fn externs(&mut self, id: CrateId) -> Rc<[Extern]> {
        if let Some(known) = self.externs.get(&id) {
            return known.clone();
        }
        let (graph, builds) = (&self.graph, &self.builds);
        let (krate, package) = (&graph[id], &graph[graph[id].package]);
        let mut externs: Vec<Extern> = Vec::new();
        for dependency in package.dependencies() {
            let is_for_script = dependency.kind == DependencyKind::Build;
            if is_for_script != (krate.kind == CrateKind::BuildScript) {
                continue;
            }
            let cond = self.conditions.has(World { graph, builds }, id, dependency);
            let name = match dependency.resolved {
                Some(it) if dependency.renames.is_none() => graph[it].library_name(),
                _ => dependency.name.replace('-', "_"),
            };
            match externs.last_mut() {
                _ if cond == Cond::NEVER => {}
                Some(last) if last.name == name && last.package == dependency.resolved => {
                    last.cond = builds.or(last.cond, cond);
                }
                _ => externs.push(Extern {
                    name,
                    package: dependency.resolved,
                    package_name: dependency.package_name().to_owned(),
                    cond,
                }),
            }
        }
        let library = self.libraries[&krate.package].filter(|&library| {
            let is_usable = package.is_linkable() || graph[library].kind == CrateKind::ProcMacro;
            is_usable && library != id && krate.kind != CrateKind::BuildScript
        });
        externs.extend(library.map(|library| Extern {
            name: graph[library].name.clone(),
            package: Some(krate.package),
            package_name: package.name.clone(),
            cond: Cond::ALWAYS,
        }));
        self.externs.entry(id).or_insert(externs.into()).clone()
    }

    /// The builds that contain the crate.
    pub fn present(&mut self, id: CrateId) -> Cond {
        let (graph, builds) = (&self.graph, &self.builds);
        self.conditions.present(World { graph, builds }, id)
    }

    /// The builds in which `cfg(name)` or `cfg(name = "value")` holds in the crate.
    pub fn option(&mut self, id: CrateId, name: &str, value: Option<&str>) -> Cond {
        let (graph, builds) = (&self.graph, &self.builds);
        let package = graph[id].package;
        let is_scripted = self.build_scripts[&package].is_some_and(|script| script != id);
        self.conditions
            .option(World { graph, builds }, id, is_scripted, name, value)
    }

    pub fn finish(self) -> (Builds, Box<dyn BuildNamer>) {
        self.conditions.close(&self.builds);
        (
            self.builds,
            Box::new(Namer::new(self.graph, self.conditions)),
        )
    }
}

fn finder<'a>(graph: &'a Graph, package: PackageId, tree: &'a Tree) -> Option<Finder<'a>> {
    Some(Finder {
        package,
        declared: graph[package].declared.as_ref()?,
        dir: &graph[package].dir,
        tree,
    })
}
