//! Packages and their crates.

use std::ops::{Index, IndexMut};
use std::path::{Component, PathBuf};

use overlay_model::closure;
use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use semver::Version;

use super::declared::{Declared, Enabled};
use super::dependency::{Dependency, DependencyKind};
use super::external::Origin;
use super::manifest::{self, CrateTable};

/// What the `url` crate, and so Cargo, escapes in one part of a file's address.
#[rustfmt::skip]
const IN_URL_SEGMENT: &AsciiSet = &CONTROLS
    .add(b' ').add(b'"').add(b'#').add(b'%').add(b'<').add(b'>')
    .add(b'?').add(b'\\').add(b'`').add(b'{').add(b'}');

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PackageId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CrateId(u32);

pub struct Package {
    pub name: String,
    pub version: Version,
    /// Empty until its source has been found.
    pub dir: PathBuf,
    /// Empty until the package is open.
    pub manifest: PathBuf,
    pub is_member: bool,
    /// Whether it is reached by a path rather than through git or a registry.
    pub is_local: bool,
    /// Whether it is known to depend on `device-overlay`, directly or not.
    pub reaches_overlay: bool,
    /// Why its source could not be had, once that has been tried.
    pub absence: Option<String>,
    /// `None` for a local package.
    pub(super) origin: Option<Origin>,
    /// Whether the `paths` of Cargo's configuration put it in place of every package of its name.
    pub(super) overrides_namesakes: bool,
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
            absence: None,
            origin: None,
            overrides_namesakes: false,
            edges: Vec::new(),
            declared: None,
        }
    }

    /// Whether it is one of the packages that provide the attributes.
    pub fn is_ours(&self) -> bool {
        is_ours(&self.name)
    }

    /// Whether it is open, and depends on one of those directly.
    pub fn depends_on_overlay(&self) -> bool {
        (self.dependencies().iter()).any(|it| is_ours(it.package_name()))
    }

    /// What it depends on directly, without what only its tests, examples and benchmarks do.
    pub fn built_from(&self) -> Vec<PackageId> {
        let needed = (self.dependencies().iter()).filter(|it| it.kind != DependencyKind::Dev);
        match self.is_local {
            true => needed.filter_map(|it| it.resolved).collect(),
            false => self.edges.clone(),
        }
    }

    /// Whether it is open, and only its build script or its tests use `dependency`.
    pub fn needs_only_to_build(&self, dependency: PackageId) -> bool {
        let mut uses = (self.dependencies().iter()).filter(|it| it.resolved == Some(dependency));
        self.declared.is_some() && uses.all(|it| it.kind != DependencyKind::Normal)
    }

    /// What its features turn on directly, or those among them that are `wanted`. A feature of its
    /// own has no package.
    pub fn enabled_features(
        &self,
        wanted: impl Fn(&str) -> bool,
    ) -> Vec<(Option<PackageId>, &str)> {
        let features = self.declared.iter().flat_map(|it| &it.features);
        let entries = features
            .filter(|it| wanted(&it.name))
            .flat_map(|it| &it.enables);
        let enabled = entries.filter_map(|entry| match Enabled::parse(entry) {
            Enabled::Feature(feature) => Some((None, feature)),
            Enabled::Forwarded {
                dependency,
                feature,
                ..
            } => {
                let named = self
                    .dependencies()
                    .iter()
                    .find(|it| it.name == dependency)?;
                Some((Some(named.resolved?), feature))
            }
            Enabled::Dependency(_) => None,
        });
        enabled.collect()
    }

    /// The checksum or commit that fixes its files for good. `None` if they can be edited.
    pub fn content_id(&self) -> Option<&str> {
        self.origin.as_ref()?.content_id()
    }

    /// What `cargo metadata` calls a local package, which editors file messages under.
    pub fn cargo_id(&self) -> String {
        let mut url = "path+file://".to_owned();
        for component in self.dir.components() {
            match component {
                Component::Prefix(drive) => url += &format!("/{}", drive.as_os_str().display()),
                Component::RootDir => {}
                part => {
                    url.push('/');
                    url.extend(percent_encode(
                        part.as_os_str().as_encoded_bytes(),
                        IN_URL_SEGMENT,
                    ));
                }
            }
        }
        match url.rsplit('/').next() == Some(&self.name) {
            true => format!("{url}#{}", self.version),
            false => format!("{url}#{}@{}", self.name, self.version),
        }
    }

    /// For a package of which nothing is known, not even what it depends on.
    pub(super) fn give_up(&mut self, cause: &str) {
        self.absence = Some(cause.to_owned());
        self.reaches_overlay = true;
    }

    pub(super) fn is_found(&self) -> bool {
        !self.dir.as_os_str().is_empty()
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
        self.library_table().is_none_or(CrateTable::is_linkable)
    }

    /// The name of its library in code.
    pub(super) fn library_name(&self) -> String {
        let listed = self.library_table().and_then(|it| it.name.as_ref());
        listed.unwrap_or(&self.name).replace('-', "_")
    }

    fn library_table(&self) -> Option<&CrateTable> {
        self.declared.as_ref()?.manifest.lib.as_ref()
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

    pub fn members(&self) -> impl Iterator<Item = PackageId> {
        self.ids().filter(|&id| self[id].is_member)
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
        for id in closure(direct, |id| dependents[id.position()].iter().copied()) {
            self[id].reaches_overlay = true;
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
