//! A `Cargo.toml` as it is written, less the keys that cannot change a verdict.
//!
//! The crate `cargo_toml` has such types too, but keeps no positions, and misreads manifests that
//! Cargo accepts: it ignores `default_features` and `[dev_dependencies]`, and a member's
//! `default-features = true`. The fields named `old_..` are those spellings with an underscore,
//! which editions before 2024 allow beside the usual ones.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use cargo_platform::Platform;
use miette::bail;
use semver::VersionReq;
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;

use crate::dependency::DependencyKind;
use crate::document::{self, TextOr};
use crate::profiles::ProfileTables;
use overlay_model::tree::Tree;

pub(super) const FILE_NAME: &str = "Cargo.toml";
/// Cargo's parser of `cfg(..)` recurses.
const MAX_PLATFORM_PARENTHESES: usize = 256;

pub(super) type DependencyTable = BTreeMap<Spanned<String>, DependencyValue>;
pub(super) type DependencyValue = TextOr<VersionReq, DependencyKeys>;
/// A value, or `{ workspace = true }`.
pub(super) type Inheritable = Option<TextOr<String, IgnoredAny>>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", expecting = "a table")]
pub(super) struct Manifest {
    #[serde(alias = "project")]
    pub package: Option<PackageTable>,
    pub workspace: Option<WorkspaceTable>,
    dependencies: Option<DependencyTable>,
    dev_dependencies: Option<DependencyTable>,
    build_dependencies: Option<DependencyTable>,
    #[serde(rename = "dev_dependencies")]
    old_dev_dependencies: Option<DependencyTable>,
    #[serde(rename = "build_dependencies")]
    old_build_dependencies: Option<DependencyTable>,
    target: BTreeMap<PlatformKey, TargetTable>,
    pub features: BTreeMap<String, Vec<String>>,
    pub lib: Option<CrateTable>,
    pub bin: Vec<CrateTable>,
    pub test: Vec<CrateTable>,
    pub example: Vec<CrateTable>,
    pub bench: Vec<CrateTable>,
    pub patch: BTreeMap<String, DependencyTable>,
    pub replace: DependencyTable,
    pub profile: ProfileTables,
}

/// `#[serde(flatten)]` would share these fields with [`Manifest`], but loses their positions.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", expecting = "a table")]
struct TargetTable {
    dependencies: Option<DependencyTable>,
    dev_dependencies: Option<DependencyTable>,
    build_dependencies: Option<DependencyTable>,
    #[serde(rename = "dev_dependencies")]
    old_dev_dependencies: Option<DependencyTable>,
    #[serde(rename = "build_dependencies")]
    old_build_dependencies: Option<DependencyTable>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", expecting = "a table")]
pub(super) struct PackageTable {
    pub name: String,
    pub version: Inheritable,
    pub edition: Inheritable,
    pub rust_version: Inheritable,
    /// The folder of its workspace, if that is not above it.
    pub workspace: Option<String>,
    pub resolver: Option<String>,
    /// A path, `true` or `false`.
    pub build: Option<toml::Value>,
    pub autolib: Option<bool>,
    pub autobins: Option<bool>,
    pub autotests: Option<bool>,
    pub autoexamples: Option<bool>,
    pub autobenches: Option<bool>,
    pub metadata: Option<toml::Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a table")]
pub(super) struct WorkspaceTable {
    pub members: Vec<String>,
    exclude: Vec<String>,
    pub resolver: Option<String>,
    /// What members can inherit.
    pub package: toml::Table,
    pub dependencies: DependencyTable,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct DependencyKeys {
    pub workspace: bool,
    pub version: Option<VersionReq>,
    pub package: Option<String>,
    pub path: Option<String>,
    pub git: Option<String>,
    pub branch: Option<String>,
    pub tag: Option<String>,
    pub rev: Option<String>,
    pub registry: Option<String>,
    pub registry_index: Option<String>,
    pub optional: bool,
    pub features: Vec<String>,
    default_features: Option<bool>,
    #[serde(rename = "default_features")]
    old_default_features: Option<bool>,
}

/// `[lib]`, or one `[[bin]]`, `[[test]]`, `[[example]]` or `[[bench]]`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", expecting = "a table")]
pub(super) struct CrateTable {
    pub name: Option<String>,
    pub path: Option<String>,
    pub edition: Option<String>,
    pub required_features: Vec<String>,
    proc_macro: Option<bool>,
    crate_type: Option<Vec<String>>,
    #[serde(rename = "proc_macro")]
    old_proc_macro: Option<bool>,
    #[serde(rename = "crate_type")]
    old_crate_type: Option<Vec<String>>,
}

/// The key of a `[target.KEY]`. With its text, since two texts can mean one platform.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
struct PlatformKey(String, Arc<Platform>);

impl TryFrom<String> for PlatformKey {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.matches('(').count() > MAX_PLATFORM_PARENTHESES {
            return Err(format!(
                "more than the limit of {MAX_PLATFORM_PARENTHESES} parentheses"
            ));
        }
        let platform = text.parse::<Platform>().map_err(|it| it.to_string())?;
        Ok(PlatformKey(text, Arc::new(platform)))
    }
}

impl Manifest {
    pub fn read(dir: &Path, tree: &Tree) -> miette::Result<Manifest> {
        let path = dir.join(FILE_NAME);
        let text = tree.read(&path);
        let text = text.map_err(|error| document::unreadable(&path, &error))?;
        let manifest: Manifest = document::parse(&path, &text)?;
        if manifest.package.is_none() && manifest.workspace.is_none() {
            bail!(
                "`{}` has neither `[package]` nor `[workspace]`",
                path.display()
            );
        }
        let programs = [
            &manifest.bin,
            &manifest.test,
            &manifest.example,
            &manifest.bench,
        ];
        if programs.into_iter().flatten().any(|it| it.name.is_none()) {
            bail!("`{}` lists a target that has no `name`", path.display());
        }
        Ok(manifest)
    }

    /// The package's tables of dependencies, of every kind and for every target.
    pub fn dependency_tables(
        &self,
    ) -> impl Iterator<Item = (&DependencyTable, DependencyKind, Option<&Arc<Platform>>)> {
        let for_all = [
            [&self.dependencies, &None],
            [&self.dev_dependencies, &self.old_dev_dependencies],
            [&self.build_dependencies, &self.old_build_dependencies],
        ];
        let for_some = self.target.iter().map(|(key, it)| {
            let tables = [
                [&it.dependencies, &None],
                [&it.dev_dependencies, &it.old_dev_dependencies],
                [&it.build_dependencies, &it.old_build_dependencies],
            ];
            (tables, Some(&key.1))
        });
        [(for_all, None)]
            .into_iter()
            .chain(for_some)
            .flat_map(|(tables, platform)| {
                let tables = tables.into_iter().zip(DependencyKind::ALL);
                tables.filter_map(move |([new, old], kind)| {
                    Some((new.as_ref().or(old.as_ref())?, kind, platform))
                })
            })
    }
}

impl WorkspaceTable {
    pub fn excludes(&self, root: &Path, dir: &Path) -> bool {
        let covers = |entry: &String| dir.starts_with(root.join(entry));
        self.exclude.iter().any(covers) && !self.members.iter().any(covers)
    }
}

impl DependencyKeys {
    pub fn default_features(&self) -> Option<bool> {
        self.default_features.or(self.old_default_features)
    }
}

impl CrateTable {
    pub fn is_proc_macro(&self) -> bool {
        self.proc_macro.or(self.old_proc_macro) == Some(true)
            || self.types().iter().any(|it| it == "proc-macro")
    }

    /// Whether other crates can link the library. A `cdylib` or a procedural macro stands alone.
    pub fn is_linkable(&self) -> bool {
        let links = |it: &String| matches!(&**it, "lib" | "rlib" | "dylib");
        !self.is_proc_macro() && (self.types().is_empty() || self.types().iter().any(links))
    }

    fn types(&self) -> &[String] {
        let types = self.crate_type.as_ref().or(self.old_crate_type.as_ref());
        types.map_or(&[], |it| it)
    }
}
