//! Packages and their crates.

use std::ops::{Index, IndexMut};
use std::path::PathBuf;

use semver::Version;

use super::dependency::Dependency;
use super::manifest::{self, Declared};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PackageId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CrateId(u32);

#[derive(Debug)]
pub struct Package {
    pub name: String,
    pub version: Version,
    /// Empty until the package is open, and likewise `manifest`.
    pub dir: PathBuf,
    pub manifest: PathBuf,
    pub is_member: bool,
    /// Whether it is reached by a path rather than through git or a registry.
    pub is_local: bool,
    /// Whether it is known to depend on `device-overlay`, directly or not.
    pub reaches_overlay: bool,
    /// What it depends on, whether it is open or not.
    pub(super) edges: Vec<PackageId>,
    pub(super) declared: Option<Declared>,
}

#[derive(Debug)]
pub struct Crate {
    pub package: PackageId,
    /// As in code.
    pub name: String,
    /// As on Cargo's command line.
    pub target: String,
    pub kind: CrateKind,
    pub root: PathBuf,
    pub edition: u16,
    pub required_features: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum CrateKind {
    Lib,
    ProcMacro,
    Bin,
    Test,
    Example,
    Bench,
    BuildScript,
}

#[derive(Default)]
pub(super) struct Graph {
    packages: Vec<Package>,
    crates: Vec<Crate>,
}

/// Whether this is one of the packages that provide the attributes. They are never read.
pub(super) fn is_ours(package: &str) -> bool {
    let rest = package.strip_prefix("device-overlay");
    matches!(rest, Some("" | "-macros" | "-syntax"))
}

impl Package {
    pub(super) fn closed(name: String, version: Version) -> Package {
        Package {
            name,
            version,
            dir: PathBuf::new(),
            manifest: PathBuf::new(),
            is_member: false,
            is_local: false,
            reaches_overlay: false,
            edges: Vec::new(),
            declared: None,
        }
    }

    pub(super) fn open(&mut self, dir: PathBuf, declared: Declared) {
        self.manifest = dir.join(manifest::FILE_NAME);
        self.dir = dir;
        self.declared = Some(declared);
    }

    pub(super) fn dependencies(&self) -> &[Dependency] {
        self.declared.as_ref().map_or(&[], |it| &it.dependencies)
    }

    pub(super) fn dependencies_mut(&mut self) -> &mut [Dependency] {
        self.declared
            .as_mut()
            .map_or(&mut [], |it| &mut it.dependencies)
    }

    pub(super) fn is_linkable(&self) -> bool {
        self.declared
            .as_ref()
            .is_none_or(|it| it.targets.is_linkable)
    }

    /// The name of its library in code.
    pub(super) fn library_name(&self) -> String {
        let listed = self
            .declared
            .as_ref()
            .and_then(|it| it.targets.library_name());
        listed.unwrap_or(&self.name).replace('-', "_")
    }
}

impl PackageId {
    pub(super) fn position(self) -> usize {
        self.0 as usize
    }
}

impl Graph {
    pub fn add_package(&mut self, package: Package) -> PackageId {
        self.packages.push(package);
        PackageId(self.packages.len() as u32 - 1)
    }

    pub fn add_crate(&mut self, krate: Crate) -> CrateId {
        self.crates.push(krate);
        CrateId(self.crates.len() as u32 - 1)
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = PackageId> + use<> {
        (0..self.packages.len() as u32).map(PackageId)
    }

    /// For each package, whether `start` leads to it by `edges`.
    pub fn closure<'a>(
        &self,
        start: impl IntoIterator<Item = PackageId>,
        edges: impl Fn(PackageId) -> &'a [PackageId],
    ) -> Vec<bool> {
        let mut seen = vec![false; self.packages.len()];
        let mut pending: Vec<PackageId> = start.into_iter().collect();
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut seen[id.position()], true) {
                pending.extend(edges(id));
            }
        }
        seen
    }

    /// Passes [`Package::reaches_overlay`] on to dependents.
    pub fn spread_reach(&mut self) {
        let direct: Vec<PackageId> = self.ids().filter(|&id| self[id].reaches_overlay).collect();
        if direct.is_empty() {
            return;
        }
        let mut dependents = vec![Vec::new(); self.packages.len()];
        for id in self.ids() {
            for edge in &self[id].edges {
                dependents[edge.position()].push(id);
            }
        }
        let reaches = self.closure(direct, |id| &dependents[id.position()]);
        for (package, reaches) in self.packages.iter_mut().zip(reaches) {
            package.reaches_overlay = reaches;
        }
    }
}

impl Index<PackageId> for Graph {
    type Output = Package;

    fn index(&self, id: PackageId) -> &Package {
        &self.packages[id.position()]
    }
}

impl IndexMut<PackageId> for Graph {
    fn index_mut(&mut self, id: PackageId) -> &mut Package {
        &mut self.packages[id.position()]
    }
}

impl Index<CrateId> for Graph {
    type Output = Crate;

    fn index(&self, id: CrateId) -> &Crate {
        &self.crates[id.0 as usize]
    }
}
