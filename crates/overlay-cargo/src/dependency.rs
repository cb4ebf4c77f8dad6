//! A dependency as a manifest declares it, and the places that it can come from.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cargo_platform::Platform;
use semver::{Version, VersionReq};
use toml::Spanned;

use super::PackageId;
use super::document::TextOr;
use super::manifest::{DependencyKeys, DependencyTable, DependencyValue};
use overlay_model::tree::normalize;

/// How lock files name the default registry, whatever it is fetched from.
const CRATES_IO: &str = "https://github.com/rust-lang/crates.io-index";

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
    pub default_features: bool,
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

impl DependencyKind {
    pub const ALL: [DependencyKind; 3] = [Self::Normal, Self::Dev, Self::Build];
}

#[derive(Clone, Debug, Hash)]
pub(super) enum Source {
    Path(PathBuf),
    Remote(Remote),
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
    /// From the `[patch]` and `[replace]` of a file whose relative paths start at `dir`.
    pub fn all(
        patch: &BTreeMap<String, DependencyTable>,
        replace: &DependencyTable,
        dir: &Path,
    ) -> Vec<Patch> {
        let patches = patch.iter().flat_map(|(of, entries)| {
            entries.iter().map(|(name, value)| Patch {
                table: PatchTable::Patch(of.clone()),
                with: Dependency::new(name, value, dir),
            })
        });
        let replacements = replace.iter().map(|(key, value)| Patch {
            table: PatchTable::Replace(key.get_ref().clone()),
            with: Dependency {
                name: Specification::parse(key.get_ref()).name,
                ..Dependency::new(key, value, dir)
            },
        });
        patches.chain(replacements).collect()
    }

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
            default_features: true,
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

    /// An entry of a file whose relative paths start at `dir`.
    pub fn new(name: &Spanned<String>, value: &DependencyValue, dir: &Path) -> Dependency {
        let named = Dependency::named(name.get_ref().clone(), name.span());
        match value {
            TextOr::Text(requirement) => Dependency {
                requirement: Some(requirement.clone()),
                ..named
            },
            TextOr::Table(keys) => Dependency {
                renames: keys.package.clone(),
                source: source(keys, dir),
                requirement: keys.version.clone(),
                optional: keys.optional,
                default_features: keys.default_features().unwrap_or(true),
                features: keys.features.clone(),
                ..named
            },
        }
    }

    /// Adds what a member says beside `workspace = true` to the workspace's entry.
    pub fn inherited_with(mut self, own: &DependencyKeys) -> Dependency {
        self.optional = own.optional;
        self.features.extend_from_slice(&own.features);
        // A member can turn the default features on, but not off.
        self.default_features |= own.default_features() == Some(true);
        self
    }
}

fn source(keys: &DependencyKeys, dir: &Path) -> Source {
    Source::Remote(
        match (&keys.git, &keys.path, &keys.registry_index, &keys.registry) {
            (Some(url), ..) => Remote::git(url, [&keys.branch, &keys.tag, &keys.rev]),
            (_, Some(path), ..) => return Source::Path(normalize(&dir.join(path))),
            (.., Some(url), _) => Remote::index(url),
            (.., Some(name)) if name != "crates-io" => Remote::Named(name.clone()),
            _ => Remote::CratesIo,
        },
    )
}

impl Remote {
    pub fn index(url: &str) -> Remote {
        if same_address(url, CRATES_IO) {
            Remote::CratesIo
        } else {
            Remote::Index(url.to_owned())
        }
    }

    /// `references` are the values of `branch`, `tag` and `rev`.
    pub fn git(url: &str, references: [&Option<String>; 3]) -> Remote {
        let mut keys = ["branch", "tag", "rev"].into_iter().zip(references);
        Remote::Git {
            url: url.to_owned(),
            reference: keys.find_map(|(key, value)| Some((key.to_owned(), value.clone()?))),
        }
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
