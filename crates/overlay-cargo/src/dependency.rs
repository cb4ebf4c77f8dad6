//! A dependency as a manifest declares it, and the places that it can come from.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cargo_platform::Platform;
use semver::{Version, VersionReq};
use toml::de::{DeTable, DeValue};

use super::PackageId;
use super::document::{Fields, Parsed, Value, as_str, as_table, expect, invalid};
use overlay_model::tree::normalize;

/// How lock files name the default registry, whatever it is fetched from.
const CRATES_IO: &str = "https://github.com/rust-lang/crates.io-index";
/// Cargo's parser of `cfg(..)` recurses.
const MAX_PLATFORM_PARENTHESES: usize = 256;

#[derive(Clone, Debug)]
pub(super) struct Dependency {
    pub name: String,
    /// The package, when `name` renames it.
    pub renames: Option<String>,
    pub kind: DependencyKind,
    pub platform: Option<Arc<Platform>>,
    pub source: Source,
    pub requirement: Option<VersionReq>,
    pub optional: bool,
    pub default_features: Option<bool>,
    pub features: Vec<String>,
    /// Of `name`, in the manifest.
    pub range: Range<usize>,
    pub resolved: Option<PackageId>,
    /// Why it is not known which packages it brings in.
    pub absence: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum DependencyKind {
    Normal,
    Dev,
    Build,
}

#[derive(Clone, Debug, Hash)]
pub(super) enum Source {
    Path(PathBuf),
    Remote(Remote),
    /// `workspace = true`, until the workspace has been read.
    Inherited,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Remote {
    CratesIo,
    /// A registry by its name in Cargo's configuration.
    Named(String),
    /// A registry by its address.
    Index(String),
    Git {
        url: String,
        /// `branch`, `tag` or `rev`, and its value.
        reference: Option<(String, String)>,
    },
}

/// An entry of `[patch]` or `[replace]`.
#[derive(Clone, Debug, Hash)]
pub(super) struct Patch {
    pub table: PatchTable,
    pub with: Dependency,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub(super) enum PatchTable {
    /// With a registry's name or an address, as written.
    Patch(String),
    /// With the [`Specification`] of what is replaced, as written.
    Replace(String),
}

/// A package ID specification: `name`, `name@1.2`, `name:1.2.3`, `URL#name@1.2.3` or `URL#1.2.3`.
pub(super) struct Specification {
    name: String,
    version: Option<VersionReq>,
}

impl Specification {
    pub fn parse(text: &str) -> Specification {
        let is_url = text.contains("://");
        let (url, rest) =
            text.split_once('#')
                .unwrap_or(if is_url { (text, "") } else { ("", text) });
        let (name, version) = match rest.split_once([':', '@']) {
            Some(both) => both,
            None if is_url && !rest.starts_with(char::is_alphabetic) => {
                let path = url.split('?').next().unwrap_or(url);
                (path.rsplit('/').next().unwrap_or(path), rest)
            }
            None => (rest, ""),
        };
        Specification {
            name: name.to_owned(),
            version: format!("={version}").parse().ok(),
        }
    }

    pub fn matches(&self, name: &str, version: &Version) -> bool {
        self.name == name && self.version.as_ref().is_none_or(|it| it.matches(version))
    }
}

impl Patch {
    pub fn replaces(&self, name: &str, version: &Version) -> bool {
        matches!(&self.table, PatchTable::Replace(it) if Specification::parse(it).matches(name, version))
    }
}

/// What Cargo's resolver sees of it. Moving its line changes no answer.
impl Hash for Dependency {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.name, &self.renames, self.kind, &self.platform).hash(state);
        (
            &self.requirement,
            self.optional,
            self.default_features,
            &self.features,
        )
            .hash(state);
        match self.resolved {
            Some(id) => id.hash(state),
            None => self.source.hash(state),
        }
    }
}

impl Dependency {
    /// A normal dependency on any version in the default registry.
    pub fn named(name: String, range: Range<usize>) -> Dependency {
        Dependency {
            name,
            renames: None,
            kind: DependencyKind::Normal,
            platform: None,
            source: Source::Remote(Remote::CratesIo),
            requirement: None,
            optional: false,
            default_features: None,
            features: Vec::new(),
            range,
            resolved: None,
            absence: None,
        }
    }

    pub fn package_name(&self) -> &str {
        self.renames.as_deref().unwrap_or(&self.name)
    }

    pub fn accepts(&self, version: &Version) -> bool {
        self.requirement
            .as_ref()
            .is_none_or(|it| it.matches(version))
    }

    pub fn inherit(&mut self, shared: &Dependency) {
        self.renames.clone_from(&shared.renames);
        self.source = shared.source.clone();
        self.requirement.clone_from(&shared.requirement);
        self.features.extend_from_slice(&shared.features);
        // A member can turn the default features on, but not off.
        if self.default_features != Some(true) {
            self.default_features = shared.default_features;
        }
    }

    fn parse(name: &str, range: Range<usize>, value: &Value, dir: &Path) -> Parsed<Dependency> {
        let mut dependency = Dependency::named(name.to_owned(), range);
        let version = if value.get_ref().is_str() {
            Some(value)
        } else {
            let table = expect(value, "a version or a table", DeValue::as_table)?;
            dependency.renames = table.string("package")?.map(str::to_owned);
            dependency.source = source(table, dir)?;
            dependency.optional = table.flag("optional")?.unwrap_or(false);
            dependency.default_features = table.flag("default-features")?;
            dependency.features = table.strings("features")?;
            table.field("version")
        };
        if let Some(version) = version {
            let requirement = as_str(version)?.parse().map_err(|error| {
                invalid(version.span(), format!("bad version of `{name}`: {error}"))
            })?;
            dependency.requirement = Some(requirement);
        }
        Ok(dependency)
    }
}

fn source(table: &DeTable, dir: &Path) -> Parsed<Source> {
    if table.flag("workspace")? == Some(true) {
        return Ok(Source::Inherited);
    }
    let remote = if let Some(git) = Remote::git(table)? {
        git
    } else if let Some(path) = table.string("path")? {
        return Ok(Source::Path(normalize(&dir.join(path))));
    } else if let Some(url) = table.string("registry-index")? {
        Remote::index(url)
    } else {
        match table.string("registry")? {
            None | Some("crates-io") => Remote::CratesIo,
            Some(name) => Remote::Named(name.to_owned()),
        }
    };
    Ok(Source::Remote(remote))
}

/// The entries of one table such as `[dependencies]`.
pub(super) fn list(table: Option<&DeTable>, dir: &Path) -> Parsed<Vec<Dependency>> {
    let entries = table.into_iter().flatten();
    entries
        .map(|(name, value)| Dependency::parse(name.get_ref(), name.span(), value, dir))
        .collect()
}

/// A package's dependencies of every kind and for every target, sorted by name.
pub(super) fn all(manifest: &DeTable, dir: &Path) -> Parsed<Vec<Dependency>> {
    let mut sections = vec![(manifest, None)];
    for (key, section) in manifest.table("target")?.into_iter().flatten() {
        if key.get_ref().matches('(').count() > MAX_PLATFORM_PARENTHESES {
            let cause = format!("more than the limit of {MAX_PLATFORM_PARENTHESES} parentheses");
            return Err(invalid(key.span(), cause));
        }
        let platform = key.get_ref().parse::<Platform>();
        let platform = platform.map_err(|error| invalid(key.span(), error.to_string()))?;
        sections.push((as_table(section)?, Some(Arc::new(platform))));
    }
    let mut dependencies = Vec::new();
    for (section, platform) in sections {
        for (key, kind) in [
            ("dependencies", DependencyKind::Normal),
            ("dev-dependencies", DependencyKind::Dev),
            ("build-dependencies", DependencyKind::Build),
        ] {
            for mut dependency in list(section.table(key)?, dir)? {
                dependency.kind = kind;
                dependency.platform.clone_from(&platform);
                dependencies.push(dependency);
            }
        }
    }
    dependencies.sort_by(|left, right| left.name.cmp(&right.name));
    Ok(dependencies)
}

/// From a root manifest or a configuration file.
pub(super) fn patches(document: &DeTable, dir: &Path) -> Parsed<Vec<Patch>> {
    let mut patches = Vec::new();
    for (of, entries) in document.table("patch")?.into_iter().flatten() {
        for with in list(Some(as_table(entries)?), dir)? {
            let table = PatchTable::Patch(of.get_ref().to_string());
            patches.push(Patch { table, with });
        }
    }
    for mut with in list(document.table("replace")?, dir)? {
        let name = Specification::parse(&with.name).name;
        let table = PatchTable::Replace(std::mem::replace(&mut with.name, name));
        patches.push(Patch { table, with });
    }
    Ok(patches)
}

impl Remote {
    pub fn index(url: &str) -> Remote {
        if same_address(url, CRATES_IO) {
            Remote::CratesIo
        } else {
            Remote::Index(url.to_owned())
        }
    }

    /// The source that the key `git` of `table` names, if it has one.
    pub fn git(table: &DeTable) -> Parsed<Option<Remote>> {
        let Some(url) = table.string("git")?.map(str::to_owned) else {
            return Ok(None);
        };
        let mut reference = None;
        for key in ["branch", "tag", "rev"] {
            if let Some(value) = table.string(key)? {
                reference = Some((key.to_owned(), value.to_owned()));
            }
        }
        Ok(Some(Remote::Git { url, reference }))
    }

    /// From the `source` of a lock file's entry.
    pub fn from_lock(source: &str) -> Remote {
        let Some(git) = source.strip_prefix("git+") else {
            return Remote::index(source.strip_prefix("registry+").unwrap_or(source));
        };
        let git = git.split('#').next().unwrap_or(git);
        let (url, query) = git.split_once('?').unwrap_or((git, ""));
        let reference = query.split_once('=').map(|(key, value)| {
            let value = percent_encoding::percent_decode_str(value).decode_utf8_lossy();
            (key.to_owned(), value.into_owned())
        });
        let url = url.to_owned();
        Remote::Git { url, reference }
    }

    pub fn address(&self) -> &str {
        match self {
            Remote::CratesIo => CRATES_IO,
            Remote::Named(address) | Remote::Index(address) => address,
            Remote::Git { url, .. } => url,
        }
    }

    /// Whether Cargo takes the two for one source.
    pub fn is(&self, other: &Remote) -> bool {
        match (self, other) {
            (Remote::Git { reference, .. }, Remote::Git { reference: its, .. }) => {
                reference == its && same_address(self.address(), other.address())
            }
            (Remote::Index(left), Remote::Index(right)) => same_address(left, right),
            _ => self == other,
        }
    }
}

pub(super) fn same_address(left: &str, right: &str) -> bool {
    let [left, right] = [left, right].map(|url| {
        let url = url.trim_end_matches('/');
        percent_encoding::percent_decode_str(url.strip_suffix(".git").unwrap_or(url))
    });
    let lowercase = |byte: u8| byte.to_ascii_lowercase();
    left.map(lowercase).eq(right.map(lowercase))
}
