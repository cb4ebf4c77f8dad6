//! A package as its manifest declares it, with what it inherits from its workspace.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use miette::miette;
use rustc_hash::FxHashSet;
use semver::Version;

use crate::dependency::Dependency;
use crate::document::TextOr;
use crate::manifest::{FILE_NAME, Inheritable, Manifest, PackageTable};
use crate::roots::Root;

pub(super) struct Declared {
    pub manifest: Arc<Manifest>,
    pub version: Version,
    pub edition: u16,
    pub rust_version: Option<String>,
    /// Sorted by name.
    pub dependencies: Vec<Dependency>,
    /// Sorted by name, with those that optional dependencies imply.
    pub features: Vec<Feature>,
}

#[derive(Hash)]
pub(super) struct Feature {
    pub name: String,
    pub enables: Vec<String>,
}

/// One entry of a feature's list.
pub(super) enum Enabled<'a> {
    Feature(&'a str),
    Dependency(&'a str),
    Forwarded {
        dependency: &'a str,
        feature: &'a str,
        weak: bool,
    },
}

impl Declared {
    /// `find_root` is called only if something is inherited, as in Cargo, since a manifest above
    /// the package may be invalid.
    pub fn new(
        manifest: Arc<Manifest>,
        dir: &Path,
        find_root: impl FnOnce() -> miette::Result<Root>,
    ) -> miette::Result<Declared> {
        let invalid = |what: String| miette!("`{}` {what}", dir.join(FILE_NAME).display());
        let Some(package) = &manifest.package else {
            return Err(invalid(
                "is used as a package, but has no `[package]`".into(),
            ));
        };
        let root = inherits(&manifest, package).then(find_root).transpose()?;
        let shared = root
            .as_ref()
            .and_then(|it| Some((it.workspace()?, &it.dir)));
        let not_offered = |key: &str| match shared {
            Some(_) => invalid(format!(
                "inherits `{key}`, but its workspace does not define it"
            )),
            None => invalid(format!("inherits `{key}`, but it is in no workspace")),
        };
        let field = |own: &Inheritable, key: &str| match own {
            None => Ok(None),
            Some(TextOr::Text(text)) => Ok(Some(text.clone())),
            Some(TextOr::Table(_)) => match shared.and_then(|it| it.0.package.get(key)?.as_str()) {
                Some(text) => Ok(Some(text.to_owned())),
                None => Err(not_offered(key)),
            },
        };

        let mut dependencies = Vec::new();
        for (table, kind, platform) in manifest.dependency_tables() {
            for (name, value) in table {
                let dependency = match value {
                    TextOr::Table(own) if own.workspace => {
                        let offered =
                            shared.and_then(|it| Some((it.0.dependencies.get(name)?, it.1)));
                        let (offered, root) = offered.ok_or_else(|| not_offered(name.get_ref()))?;
                        Dependency::new(name, offered, root).inherited_with(own)
                    }
                    _ => Dependency::new(name, value, dir),
                };
                let platform = platform.cloned();
                dependencies.push(Dependency {
                    kind,
                    platform,
                    ..dependency
                });
            }
        }
        dependencies.sort_by(|left, right| left.name.cmp(&right.name));

        let version = field(&package.version, "version")?.unwrap_or("0.0.0".into());
        let edition = field(&package.edition, "edition")?.unwrap_or("2015".into());
        Ok(Declared {
            version: (version.trim().parse())
                .map_err(|error| invalid(format!("has the bad version `{version}`: {error}")))?,
            edition: (edition.parse())
                .map_err(|_| invalid(format!("has the bad edition `{edition}`")))?,
            rust_version: field(&package.rust_version, "rust-version")?,
            features: features(&manifest, &dependencies),
            dependencies,
            manifest: manifest.clone(),
        })
    }

    pub fn package(&self) -> &PackageTable {
        self.manifest.package.as_ref().expect("`new` has checked")
    }

    /// The position of the feature of this name.
    pub fn feature(&self, name: &str) -> Option<usize> {
        let found = self.features.binary_search_by(|it| (*it.name).cmp(name));
        found.ok()
    }

    /// The positions of the dependencies of this name: one for each kind and target.
    pub fn named(&self, name: &str) -> Range<usize> {
        let start = self.dependencies.partition_point(|it| *it.name < *name);
        start..start + self.dependencies[start..].partition_point(|it| it.name == name)
    }
}

impl Enabled<'_> {
    pub fn parse(entry: &str) -> Enabled<'_> {
        match (entry.split_once('/'), entry.strip_prefix("dep:")) {
            (Some((dependency, feature)), _) => Enabled::Forwarded {
                dependency: dependency.trim_end_matches('?'),
                feature,
                weak: dependency.ends_with('?'),
            },
            (None, Some(dependency)) => Enabled::Dependency(dependency),
            (None, None) => Enabled::Feature(entry),
        }
    }
}

fn inherits(manifest: &Manifest, package: &PackageTable) -> bool {
    let fields = [&package.version, &package.edition, &package.rust_version];
    let mut dependencies = manifest.dependency_tables().flat_map(|it| it.0.values());
    fields.iter().any(|it| matches!(it, Some(TextOr::Table(_))))
        || dependencies.any(|it| matches!(it, TextOr::Table(keys) if keys.workspace))
}

fn features(manifest: &Manifest, dependencies: &[Dependency]) -> Vec<Feature> {
    let entries = manifest.features.values().flatten();
    let explicit: FxHashSet<&str> = entries.filter_map(|it| it.strip_prefix("dep:")).collect();
    let mut features = manifest.features.clone();
    for it in dependencies
        .iter()
        .filter(|it| it.optional && !explicit.contains(&*it.name))
    {
        features
            .entry(it.name.clone())
            .or_insert_with(|| vec![format!("dep:{}", it.name)]);
    }
    Vec::from_iter(
        features
            .into_iter()
            .map(|(name, enables)| Feature { name, enables }),
    )
}
