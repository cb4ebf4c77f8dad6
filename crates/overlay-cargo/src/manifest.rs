//! What one `Cargo.toml` says.

use std::ops::Range;
use std::path::{Path, PathBuf};

use miette::miette;
use rustc_hash::FxHashSet;
use semver::Version;
use toml::de::DeTable;

use super::crates::CrateSettings;
use super::dependency::{self, Dependency, Patch, Source};
use super::document::{self, Fields, Parsed, Value, as_str, as_strings, as_table, invalid};
use super::profiles::Profiles;
use overlay_model::tree::{Tree, normalize};

pub(super) const FILE_NAME: &str = "Cargo.toml";

pub(super) struct Manifest {
    pub package: Option<Declared>,
    pub workspace: Option<WorkspaceTable>,
    pub patches: Vec<Patch>,
    pub profiles: Profiles,
    /// The `resolver` of the workspace or the package.
    pub resolver: Option<String>,
    pub settings: Vec<Setting>,
}

/// An entry of `[workspace.metadata.overlay-lint]`, or of the root package's own such table.
#[derive(Clone, Debug)]
pub struct Setting {
    pub key: String,
    /// A string's contents, or any other value as written.
    pub value: String,
    pub manifest: PathBuf,
    /// Of the key.
    pub range: Range<usize>,
}

/// A package, as its manifest declares it.
#[derive(Debug)]
pub(super) struct Declared {
    pub name: String,
    /// `None` until it is inherited, and likewise the edition.
    pub version: Option<Version>,
    pub edition: Option<u16>,
    rust_version: RustVersion,
    /// The folder that `package.workspace` names.
    pub root: Option<PathBuf>,
    /// Sorted by name.
    pub dependencies: Vec<Dependency>,
    /// Sorted by name, with those that optional dependencies imply.
    pub features: Vec<Feature>,
    pub crates: CrateSettings,
    pub has_settings: bool,
}

#[derive(Debug)]
enum RustVersion {
    Unstated,
    Inherited,
    Stated(String),
}

#[derive(Debug, Hash)]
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

/// The `[workspace]` table.
pub(super) struct WorkspaceTable {
    pub members: Vec<String>,
    pub exclude: Vec<String>,
    version: Option<Version>,
    edition: Option<u16>,
    rust_version: Option<String>,
    /// Sorted by name.
    dependencies: Vec<Dependency>,
}

impl Manifest {
    pub fn read(path: &Path, tree: &Tree) -> miette::Result<Manifest> {
        let text = tree.read(path);
        let text = text.map_err(|error| document::unreadable(path, &error))?;
        let dir = path.parent().unwrap_or(path);
        document::parse(path, &text, |document| {
            let package = document.field("package").or(document.field("project"));
            let workspace = document.table("workspace")?;
            if package.is_none() && workspace.is_none() {
                return Err(invalid(
                    0..0,
                    "it has neither `[package]` nor `[workspace]`",
                ));
            }
            let (mut settings, mut resolver) = (Vec::new(), None);
            for section in [workspace, package.map(as_table).transpose()?]
                .into_iter()
                .flatten()
            {
                resolver = resolver.or(section.string("resolver")?);
                let ours = settings_in(section);
                for (key, value) in ours.map(as_table).transpose()?.into_iter().flatten() {
                    let written = text.get(value.span()).unwrap_or_default();
                    settings.push(Setting {
                        key: key.get_ref().to_string(),
                        value: value.get_ref().as_str().unwrap_or(written).to_owned(),
                        manifest: path.to_owned(),
                        range: key.span(),
                    });
                }
            }
            let package = package.map(|package| Declared::parse(document, package, dir));
            Ok(Manifest {
                package: package.transpose()?,
                workspace: workspace
                    .map(|it| WorkspaceTable::parse(it, dir))
                    .transpose()?,
                patches: dependency::patches(document, dir)?,
                profiles: Profiles::parse(document)?,
                resolver: resolver.map(str::to_owned),
                settings,
            })
        })
    }
}

impl Declared {
    fn parse(document: &DeTable, value: &Value, dir: &Path) -> Parsed<Declared> {
        let package = as_table(value)?;
        let name = package.string("name")?;
        let name = name.ok_or_else(|| invalid(value.span(), "the package has no `name`"))?;
        let dependencies = dependency::all(document, dir)?;
        let root = package.string("workspace")?;
        let stated = |value: &Value| as_str(value).map(|it| RustVersion::Stated(it.to_owned()));
        Ok(Declared {
            name: name.to_owned(),
            version: inheritable(package.field("version"), version, Version::new(0, 0, 0))?,
            edition: inheritable(package.field("edition"), edition, 2015)?,
            rust_version: inheritable(
                package.field("rust-version"),
                stated,
                RustVersion::Unstated,
            )?
            .unwrap_or(RustVersion::Inherited),
            root: root.map(|root| normalize(&dir.join(root))),
            features: features(document.table("features")?, &dependencies)?,
            dependencies,
            crates: CrateSettings::parse(document, package)?,
            has_settings: settings_in(package).is_some(),
        })
    }

    pub fn inherits(&self) -> bool {
        let is_inherited = |it: &Dependency| matches!(it.source, Source::Inherited);
        self.version.is_none()
            || self.edition.is_none()
            || matches!(self.rust_version, RustVersion::Inherited)
            || self.dependencies.iter().any(is_inherited)
    }

    pub fn inherit(
        &mut self,
        shared: Option<&WorkspaceTable>,
        manifest: &Path,
    ) -> miette::Result<()> {
        let missing = |what: &str| {
            let cause = match shared {
                Some(_) => "its workspace does not define it",
                None => "it is in no workspace",
            };
            miette!("`{}` inherits `{what}`, but {cause}", manifest.display())
        };
        if self.version.is_none() {
            let version = shared.and_then(|it| it.version.clone());
            self.version = Some(version.ok_or_else(|| missing("version"))?);
        }
        if self.edition.is_none() {
            let edition = shared.and_then(|it| it.edition);
            self.edition = Some(edition.ok_or_else(|| missing("edition"))?);
        }
        if let RustVersion::Inherited = self.rust_version {
            let version = shared.and_then(|it| it.rust_version.clone());
            self.rust_version =
                RustVersion::Stated(version.ok_or_else(|| missing("rust-version"))?);
        }
        let offered = shared.map_or(&[][..], |it| &it.dependencies);
        for dependency in &mut self.dependencies {
            if let Source::Inherited = dependency.source {
                let found = offered.binary_search_by(|it| it.name.cmp(&dependency.name));
                let found = found.map_err(|_| missing(&dependency.name))?;
                dependency.inherit(&offered[found]);
            }
        }
        Ok(())
    }

    pub fn rust_version(&self) -> Option<&str> {
        match &self.rust_version {
            RustVersion::Stated(version) => Some(version),
            RustVersion::Unstated | RustVersion::Inherited => None,
        }
    }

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

impl WorkspaceTable {
    fn parse(workspace: &DeTable, dir: &Path) -> Parsed<WorkspaceTable> {
        let package = workspace.table("package")?;
        let field = |key| package.and_then(|it| it.field(key));
        let mut dependencies = dependency::list(workspace.table("dependencies")?, dir)?;
        dependencies.sort_by(|left, right| left.name.cmp(&right.name));
        Ok(WorkspaceTable {
            members: workspace.strings("members")?,
            exclude: workspace.strings("exclude")?,
            version: field("version").map(version).transpose()?,
            edition: field("edition").map(edition).transpose()?,
            rust_version: field("rust-version")
                .map(as_str)
                .transpose()?
                .map(str::to_owned),
            dependencies,
        })
    }

    pub fn excludes(&self, root: &Path, dir: &Path) -> bool {
        let covers = |entry: &String| dir.starts_with(root.join(entry));
        self.exclude.iter().any(covers) && !self.members.iter().any(covers)
    }
}

fn settings_in<'v, 'a>(section: &'v DeTable<'a>) -> Option<&'v Value<'a>> {
    section.field("metadata")?.get_ref().get("overlay-lint")
}

fn inheritable<T>(
    value: Option<&Value>,
    parse: fn(&Value) -> Parsed<T>,
    default: T,
) -> Parsed<Option<T>> {
    match value {
        None => Ok(Some(default)),
        Some(value) if value.get_ref().get("workspace").is_some() => Ok(None),
        Some(value) => parse(value).map(Some),
    }
}

fn version(value: &Value) -> Parsed<Version> {
    let version = as_str(value)?.trim().parse();
    version.map_err(|error| invalid(value.span(), format!("bad version: {error}")))
}

pub(super) fn edition(value: &Value) -> Parsed<u16> {
    let year = as_str(value)?.parse();
    year.map_err(|_| invalid(value.span(), "expected an edition such as \"2024\""))
}

fn features(table: Option<&DeTable>, dependencies: &[Dependency]) -> Parsed<Vec<Feature>> {
    let mut features = Vec::new();
    for (name, enables) in table.into_iter().flatten() {
        features.push(Feature {
            name: name.get_ref().to_string(),
            enables: as_strings(enables)?,
        });
    }
    let entries = features.iter().flat_map(|feature| &feature.enables);
    let explicit: FxHashSet<&str> = entries.filter_map(|it| it.strip_prefix("dep:")).collect();
    let implied: Vec<Feature> = dependencies
        .iter()
        .filter(|it| it.optional && !explicit.contains(&*it.name))
        .map(|it| Feature {
            name: it.name.clone(),
            enables: vec![format!("dep:{}", it.name)],
        })
        .collect();
    features.extend(implied);
    features.sort_by(|left, right| left.name.cmp(&right.name));
    features.dedup_by(|later, earlier| later.name == earlier.name);
    Ok(features)
}
