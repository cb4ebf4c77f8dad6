//! A made-up workspace through which a question is put to Cargo.
//!
//! Cargo never sees the user's workspace. So it changes nothing there, a staged check asks about
//! the staged manifests, and a dependency that is out of reach can be left out of the question.

use std::path::{Path, PathBuf};
use std::{fs, io};

use semver::Version;
use toml::{Table, Value};

use super::lock::{self, LockFile};
use crate::PackageId;
use crate::declared::{Enabled, Feature};
use crate::dependency::{Dependency, DependencyKind, Patch, PatchTable, Remote, Source};
use crate::manifest;

/// Its hash covers all that Cargo is shown of the manifests.
#[derive(Hash)]
pub(super) struct StandIn<'a> {
    pub packages: Vec<Sketch<'a>>,
    /// Those of the root manifest.
    pub patches: Vec<&'a Patch>,
    /// Those of Cargo's configuration, which Cargo reads by itself.
    pub configured_patches: &'a [Patch],
    /// Whether Cargo prefers versions that suit `rust-version`, as resolver 3 does.
    pub heeds_rust_version: bool,
}

/// What resolving needs to know of a local package.
#[derive(Hash)]
pub(super) struct Sketch<'a> {
    /// `None` for a package that stands for no real one.
    pub id: Option<PackageId>,
    pub name: &'a str,
    pub version: &'a Version,
    pub rust_version: Option<&'a str>,
    pub is_member: bool,
    pub dependencies: Vec<&'a Dependency>,
    pub features: &'a [Feature],
}

pub(super) struct Written {
    pub manifest: PathBuf,
    pub lock: PathBuf,
    /// Arguments for `--config`.
    pub settings: Vec<String>,
}

impl StandIn<'_> {
    /// `lock` has the versions that are to be kept.
    pub fn write(&self, lock: &LockFile, scratch: &Path) -> io::Result<Written> {
        let root = scratch.join("workspace");
        fs::create_dir(&root)?;
        let writer = ManifestWriter::new(&self.packages, scratch, &root);
        let mut members = Vec::new();
        for (package, dir) in self.packages.iter().zip(&writer.dirs) {
            fs::create_dir(dir)?;
            fs::write(
                dir.join(manifest::FILE_NAME),
                writer.package(package).to_string(),
            )?;
            // Relative, because Cargo takes a member's path for a pattern.
            members.extend(dir.strip_prefix(&root).map(text));
        }
        let resolver = if self.heeds_rust_version { "3" } else { "2" };
        let mut manifest = toml::toml! {
            [workspace]
            members = members
            resolver = resolver
        };
        for Patch { table, with } in &self.patches {
            let (table, key) = match table {
                PatchTable::Patch(of) => (inner(inner(&mut manifest, "patch"), of), &with.name),
                PatchTable::Replace(specification) => {
                    (inner(&mut manifest, "replace"), specification)
                }
            };
            table.insert(key.clone(), writer.source(with).into());
        }
        // A package must be in one place, so a patch from the configuration has to lead to its sketch.
        let settings = self.configured_patches.iter().filter_map(|patch| {
            let (PatchTable::Patch(of), Some(dir)) = (&patch.table, writer.dir_of(&patch.with))
            else {
                return None;
            };
            let [of, name] = [of, &patch.with.name].map(|it| Value::from(&**it));
            Some(format!("patch.{of}.{name}.path={}", text(dir)))
        });
        let written = Written {
            manifest: root.join(manifest::FILE_NAME),
            lock: root.join(lock::FILE_NAME),
            settings: settings.collect(),
        };
        fs::write(&written.manifest, manifest.to_string())?;
        if !lock.is_empty() {
            fs::write(
                &written.lock,
                toml::to_string(lock).map_err(io::Error::other)?,
            )?;
        }
        Ok(written)
    }
}

/// Makes manifests whose path dependencies lead to the sketches.
struct ManifestWriter<'a> {
    /// In the order of their ids.
    packages: &'a [Sketch<'a>],
    dirs: Vec<PathBuf>,
}

impl<'a> ManifestWriter<'a> {
    fn new(packages: &'a [Sketch], scratch: &Path, root: &Path) -> ManifestWriter<'a> {
        // A path dependency inside the root's folder would become a member.
        let dir = |(position, package): (usize, &Sketch)| {
            let parent = if package.is_member { root } else { scratch };
            parent.join(position.to_string())
        };
        let dirs = packages.iter().enumerate().map(dir).collect();
        ManifestWriter { packages, dirs }
    }

    fn dir_of(&self, dependency: &Dependency) -> Option<&Path> {
        let id = Some(dependency.resolved?);
        let position = self.packages.binary_search_by_key(&id, |it| it.id).ok()?;
        Some(&self.dirs[position])
    }

    fn package(&self, package: &Sketch) -> Table {
        let (name, version) = (package.name, package.version.to_string());
        let mut manifest = toml::toml! {
            [package]
            name = name
            version = version
            [lib]
            name = "stand_in"
            path = "lib.rs"
        };
        if let Some(version) = package.rust_version {
            inner(&mut manifest, "package").insert("rust-version".into(), version.into());
        }
        for dependency in &package.dependencies {
            let mut entry = self.source(dependency);
            entry.insert(
                "default-features".into(),
                dependency.default_features.into(),
            );
            entry.insert("features".into(), dependency.features.clone().into());
            entry.insert("optional".into(), dependency.optional.into());
            let section = match &dependency.platform {
                Some(platform) => inner(inner(&mut manifest, "target"), &platform.to_string()),
                None => &mut manifest,
            };
            let key = match dependency.kind {
                DependencyKind::Normal => "dependencies",
                DependencyKind::Dev => "dev-dependencies",
                DependencyKind::Build => "build-dependencies",
            };
            inner(section, key).insert(dependency.name.clone(), entry.into());
        }
        for Feature { name, enables } in package.features {
            let kept = enables.iter().filter(|it| package.can_enable(it));
            inner(&mut manifest, "features")
                .insert(name.clone(), Vec::from_iter(kept.cloned()).into());
        }
        manifest
    }

    /// The keys that say which package a dependency or a patch means.
    fn source(&self, dependency: &Dependency) -> Table {
        let mut entry = Table::new();
        let mut set = |key: &str, value: &str| _ = entry.insert(key.to_owned(), value.into());
        dependency.renames.iter().for_each(|it| set("package", it));
        if let (Source::Remote(_), Some(requirement)) =
            (&dependency.source, &dependency.requirement)
        {
            set("version", &requirement.to_string());
        }
        match &dependency.source {
            Source::Path(dir) => set(
                "path",
                &self.dir_of(dependency).unwrap_or(dir).to_string_lossy(),
            ),
            Source::Remote(Remote::Named(name)) => set("registry", name),
            Source::Remote(Remote::Index(url)) => set("registry-index", url),
            Source::Remote(Remote::Git { url, reference }) => {
                set("git", url);
                reference.iter().for_each(|(key, value)| set(key, value));
            }
            Source::Remote(Remote::CratesIo) if dependency.requirement.is_none() => {
                set("version", "*")
            }
            Source::Remote(Remote::CratesIo) => {}
        }
        entry
    }
}

impl Sketch<'_> {
    /// False for an entry of a feature that names a dependency which was left out.
    fn can_enable(&self, entry: &str) -> bool {
        let (name, must_be_optional) = match Enabled::parse(entry) {
            Enabled::Feature(_) => return true,
            Enabled::Dependency(name) => (name, true),
            Enabled::Forwarded {
                dependency, weak, ..
            } => (dependency, weak),
        };
        let mut dependencies = self.dependencies.iter();
        dependencies.any(|it| it.name == name && (it.optional || !must_be_optional))
    }
}

fn inner<'t>(table: &'t mut Table, key: &str) -> &'t mut Table {
    let value = table.entry(key).or_insert_with(|| Table::new().into());
    value.as_table_mut().expect("only tables are put there")
}

fn text(path: &Path) -> Value {
    Value::from(&*path.to_string_lossy())
}
