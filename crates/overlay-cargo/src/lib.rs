//! A Cargo workspace: its packages, their crates, and the builds that its manifests allow.
//!
//! Manifests and the lock file are read directly. Cargo runs only to bring the lock file up to date
//! and to download sources, and never on the user's own files.
//!
//! 1. `workspace` reads the members, and the packages that they reach by a path.
//! 2. `external` adds the packages from git and registries, as the lock file has them.
//! 3. `packages` *opens* an external package when its code is needed: it finds or downloads the
//!    source, and reads the manifest. Local packages are open from the start.
//! 4. `conditions` answers, as the front end asks, in which builds a crate or a `cfg` option is on.

mod build_script;
mod conditions;
mod config;
mod crates;
mod declared;
mod dependency;
mod document;
mod external;
mod graph;
mod load;
mod manifest;
mod packages;
mod profiles;
mod roots;
mod workspace;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub use conditions::Influence;
pub use graph::{Crate, CrateId, CrateKind, Package, PackageId};
pub use load::find_root;
pub use packages::Unavailable;

use build_script::BuildScript;
use conditions::{Conditions, Namer, World};
use crates::CrateFinder;
use dependency::DependencyKind;
use overlay_model::tree::Tree;
use overlay_model::{BuildNamer, Builds, Cond};
use packages::Packages;

#[derive(Clone, Debug)]
pub struct Request {
    /// A folder with a `Cargo.toml`. Its whole workspace is loaded.
    pub start: PathBuf,
    pub offline: bool,
    pub locked: bool,
}

/// A name in a crate's extern prelude.
#[derive(Clone, Debug)]
pub struct Extern {
    /// As in code. Until its package is open, it is taken to be the package's name: see
    /// [`Project::open_dependencies`].
    pub name: String,
    /// `None` if it was not resolved, which `device-overlay` need never be.
    pub package: Option<PackageId>,
    /// Why it was not resolved.
    pub absence: Option<String>,
    pub package_name: String,
    /// The builds of the crate in which it is there.
    pub cond: Cond,
}

pub struct Project {
    pub root: PathBuf,
    /// What the user should know, though it changes no verdict.
    pub remarks: Vec<String>,
    /// The names, with `_` for `-`, that the manifest vouches for as holding no overrides.
    pub trusted: Vec<String>,
    packages: Packages,
    builds: Builds,
    conditions: Conditions,
    searched: Vec<PackageId>,
    unavailable: Vec<Unavailable>,
    libraries: FxHashMap<PackageId, Option<CrateId>>,
    build_scripts: FxHashMap<PackageId, (CrateId, BuildScript)>,
    programs: FxHashMap<PackageId, Vec<CrateId>>,
    externs: FxHashMap<CrateId, Rc<[Extern]>>,
}

impl Project {
    pub fn load(request: &Request, tree: &Tree) -> miette::Result<Project> {
        let loaded = load::load(request, tree)?;
        let mut packages = loaded.packages;
        let mut searched = packages.relevant();
        packages.open(&searched, tree);
        let unavailable = packages.unavailable(&searched);
        searched.retain(|&id| packages.graph[id].declared.is_some());
        Ok(Project {
            root: loaded.root,
            remarks: loaded.remarks,
            trusted: Vec::new(),
            packages,
            builds: Builds::default(),
            conditions: Conditions::new(loaded.profiles),
            searched,
            unavailable,
            libraries: FxHashMap::default(),
            build_scripts: FxHashMap::default(),
            programs: FxHashMap::default(),
            externs: FxHashMap::default(),
        })
    }

    pub fn builds(&self) -> &Builds {
        &self.builds
    }

    /// False only if it is proved that no package reaches `device-overlay`.
    pub fn may_use_overlays(&self) -> bool {
        let mut searched = self.searched.iter().map(|&id| self.package(id));
        !self.unavailable.is_empty() || searched.any(|it| it.reaches_overlay)
    }

    pub fn trusts(&self, package: &str) -> bool {
        !self.trusted.is_empty() && self.trusted.contains(&package.replace('-', "_"))
    }

    pub fn members(&self) -> Vec<PackageId> {
        self.packages.graph.members().collect()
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
        &self.packages.graph[id]
    }

    pub fn krate(&self, id: CrateId) -> &Crate {
        &self.packages.graph[id]
    }

    /// What a package depends on directly, in any build, whether it is open or not.
    pub fn dependencies(&self, id: PackageId) -> &[PackageId] {
        &self.packages.graph[id].edges
    }

    pub fn is_open(&self, id: PackageId) -> bool {
        self.packages.graph[id].declared.is_some()
    }

    /// The package's folder, if it is on this machine. Cargo does not run.
    pub fn source_dir(&mut self, id: PackageId, tree: &Tree) -> Option<PathBuf> {
        self.packages.find(id, tree).map(Path::to_owned)
    }

    /// Downloads the packages that are not on this machine, without reading their manifests.
    pub fn fetch(&mut self, ids: &[PackageId], tree: &Tree) {
        self.packages.fetch(ids, tree);
    }

    /// Fetches a package and reads its manifest. The error is the cause in plain words.
    pub fn open(&mut self, id: PackageId, tree: &Tree) -> Result<(), String> {
        self.open_all(&[id], tree);
        self.package(id).absence.clone().map_or(Ok(()), Err)
    }

    pub fn open_all(&mut self, ids: &[PackageId], tree: &Tree) {
        for id in self.packages.open(ids, tree) {
            let (graph, builds) = (&self.packages.graph, &self.builds);
            self.conditions.opened(World { graph, builds }, id);
            if graph[id].library_name() != graph[id].name.replace('-', "_") {
                self.externs.clear();
            }
        }
    }

    /// Opens all of the crate's dependencies, whose libraries may have names of their own. Returns
    /// whether that changed a name among its [`externs`](Project::externs).
    pub fn open_dependencies(&mut self, id: CrateId, tree: &Tree) -> bool {
        let before = self.externs(id);
        let packages = Vec::from_iter(before.iter().filter_map(|it| it.package));
        self.open_all(&packages, tree);
        let after = self.externs(id);
        before.iter().zip(&*after).any(|(a, b)| a.name != b.name)
    }

    /// Every crate of a member, and the library of any other open package.
    pub fn crates(&mut self, id: PackageId, tree: &Tree) -> Vec<CrateId> {
        let mut crates = Vec::from_iter(self.library(id, tree));
        if self.packages.graph[id].is_member {
            let graph = &mut self.packages.graph;
            crates.extend_from_slice(self.programs.entry(id).or_insert_with(|| {
                let found =
                    CrateFinder::new(graph, id, tree).map_or(Vec::new(), |it| it.programs());
                found.into_iter().map(|it| graph.add_crate(it)).collect()
            }));
            crates.extend(self.build_scripts.get(&id).map(|it| it.0));
        }
        crates
    }

    /// `None` if the package has none, or is not open.
    pub fn library(&mut self, id: PackageId, tree: &Tree) -> Option<CrateId> {
        if let Some(&known) = self.libraries.get(&id) {
            return known;
        }
        let finder = CrateFinder::new(&self.packages.graph, id, tree)?;
        let library = finder.library();
        if let Some(krate) = finder.build_script() {
            let script = BuildScript::new(tree.read(&krate.root).ok().as_deref(), finder.declared);
            self.build_scripts
                .insert(id, (self.packages.graph.add_crate(krate), script));
        }
        let library = library.map(|it| self.packages.graph.add_crate(it));
        self.libraries.insert(id, library);
        library
    }

    /// The crate's extern prelude, without the standard library.
    pub fn externs(&mut self, id: CrateId) -> Rc<[Extern]> {
        if let Some(known) = self.externs.get(&id) {
            return known.clone();
        }
        let (graph, builds) = (&self.packages.graph, &self.builds);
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
                    absence: dependency.absence.clone(),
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
            absence: None,
            package_name: package.name.clone(),
            cond: Cond::ALWAYS,
        }));
        self.externs.entry(id).or_insert(externs.into()).clone()
    }

    /// The builds that contain the crate.
    pub fn present(&mut self, id: CrateId) -> Cond {
        let (graph, builds) = (&self.packages.graph, &self.builds);
        self.conditions.present(World { graph, builds }, id)
    }

    /// The builds in which `cfg(name)` or `cfg(name = "value")` holds in the crate.
    pub fn option(&mut self, id: CrateId, name: &str, value: Option<&str>) -> Cond {
        let (graph, builds) = (&self.packages.graph, &self.builds);
        let script = self.build_scripts.get(&graph[id].package);
        let script = script.filter(|it| it.0 != id).map(|it| &it.1);
        self.conditions
            .option(World { graph, builds }, id, script, name, value)
    }

    /// How many features `cond` is written in.
    pub fn count_features(&self, cond: Cond) -> usize {
        self.conditions.count_features(&self.builds, cond)
    }

    /// What the features in `cond` may turn on.
    pub fn influence(&self, cond: Cond) -> Influence {
        let (graph, builds) = (&self.packages.graph, &self.builds);
        self.conditions.influence(World { graph, builds }, cond)
    }

    pub fn finish(self) -> (Builds, Box<dyn BuildNamer>) {
        self.conditions.close(&self.builds);
        (
            self.builds,
            Box::new(Namer::new(self.packages.graph, self.conditions)),
        )
    }
}
