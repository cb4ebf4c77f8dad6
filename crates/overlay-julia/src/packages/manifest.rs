//! `Manifest.toml`: which one a project uses, and where it says that packages are.
//!
//! The rules are those of Julia's `base/loading.jl`. Git usually ignores a manifest, so it is read
//! from disk even when the index is judged.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use semver::Version;
use serde::Deserialize;

use super::depots;
use super::project::{OneOrMany, Project, read_toml, real_path};
use crate::version;
use overlay_model::tree::{Tree, normalize};

/// Earlier versions of Julia do not read `[workspace]`.
const FIRST_WITH_WORKSPACES: (u64, u64) = (1, 12);

/// The manifest of the project in `dir`: its workspace's, or the one that it names, or the one
/// beside it.
pub fn file_for(tree: &Tree, dir: &Path, julia: Option<&Version>) -> Option<PathBuf> {
    let of_workspace = || file_for(tree, &workspace_around(tree, dir)?, julia);
    let named = || {
        let file = dir.join(Project::read(tree, dir).ok()??.manifest?);
        Some(normalize(&file)).filter(|it| it.is_file())
    };
    let own = || named().or_else(|| file_in(dir, julia));
    match julia.is_none_or(|it| (it.major, it.minor) >= FIRST_WITH_WORKSPACES) {
        true => of_workspace().or_else(own),
        false => own().or_else(of_workspace),
    }
}

fn workspace_around(tree: &Tree, dir: &Path) -> Option<PathBuf> {
    let real = real_path(dir);
    let lists_it = |root: &&Path| {
        let project = Project::read(tree, root).ok().flatten();
        project.is_some_and(|it| it.members(root).any(|member| real_path(&member) == real))
    };
    dir.ancestors().skip(1).find(lists_it).map(Path::to_owned)
}

/// The one for the installed Julia, or the one for all versions, or else that for the newest.
fn file_in(dir: &Path, julia: Option<&Version>) -> Option<PathBuf> {
    let rank = |name: &str| {
        let plain = name.strip_prefix("Julia").unwrap_or(name);
        let suffix = plain.strip_prefix("Manifest")?.strip_suffix(".toml")?;
        let meant_for = match suffix {
            "" => None,
            _ => Some(version::parse(suffix.strip_prefix("-v")?)?),
        };
        let minor = |it: &Version| (it.major, it.minor);
        let is_exact = meant_for.is_some() && meant_for.as_ref().map(minor) == julia.map(minor);
        Some((is_exact, meant_for.is_none(), meant_for, plain != name))
    };
    let names = Tree::disk().list(dir).ok()?.into_iter();
    let best = names
        .filter_map(|(name, _)| Some((rank(&name)?, name)))
        .max()?;
    Some(dir.join(best.1))
}

pub struct Manifest {
    dir: PathBuf,
    by_name: Stanzas,
    /// The name and position of each package, by UUID.
    by_uuid: FxHashMap<String, (String, usize)>,
}

/// Two packages may have one name.
type Stanzas = BTreeMap<String, Vec<Stanza>>;

#[derive(Deserialize)]
struct SecondFormat {
    manifest_format: Option<String>,
    #[serde(default)]
    deps: Stanzas,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Stanza {
    uuid: String,
    version: String,
    path: Option<String>,
    git_tree_sha1: Option<String>,
    entryfile: Option<String>,
    deps: Option<Dependencies>,
    weakdeps: Option<Dependencies>,
    extensions: BTreeMap<String, OneOrMany>,
}

/// Names alone, where the manifest has one package of each.
#[derive(Deserialize)]
#[serde(untagged)]
enum Dependencies {
    Names(Vec<String>),
    Uuids(BTreeMap<String, String>),
}

/// What a manifest says of one package.
#[derive(Clone, Copy)]
pub struct Listing<'a> {
    manifest: &'a Manifest,
    name: &'a str,
    stanza: &'a Stanza,
}

impl Manifest {
    pub fn read(file: &Path) -> miette::Result<Manifest> {
        let by_name = match read_toml(&Tree::disk(), file)? {
            SecondFormat {
                manifest_format: Some(_),
                deps,
            } => deps,
            // The first format has the packages at the top.
            _ => read_toml(&Tree::disk(), file)?,
        };
        let mut by_uuid = FxHashMap::default();
        for (name, stanzas) in &by_name {
            let uuids = stanzas.iter().map(|it| it.uuid.to_lowercase());
            by_uuid.extend(
                uuids
                    .enumerate()
                    .map(|(at, uuid)| (uuid, (name.clone(), at))),
            );
        }
        Ok(Manifest {
            dir: file.parent().unwrap_or(file).to_owned(),
            by_name,
            by_uuid,
        })
    }

    pub fn get(&self, uuid: &str) -> Option<Listing<'_>> {
        let (name, at) = self.by_uuid.get(&uuid.to_lowercase())?;
        Some(Listing {
            manifest: self,
            name,
            stanza: &self.by_name[name][*at],
        })
    }

    fn uuids(&self, dependencies: &Option<Dependencies>) -> BTreeMap<String, String> {
        let with_uuid = |name: &String| {
            let uuid = &self.by_name.get(name)?.first()?.uuid;
            Some((name.clone(), uuid.clone()))
        };
        match dependencies {
            Some(Dependencies::Names(names)) => names.iter().filter_map(with_uuid).collect(),
            Some(Dependencies::Uuids(uuids)) => uuids.clone(),
            None => BTreeMap::new(),
        }
    }
}

impl Listing<'_> {
    pub fn version(&self) -> Option<Version> {
        version::parse(&self.stanza.version)
    }

    /// Its folder or its one file. `None` for a standard library, or a package that is not installed.
    pub fn location(&self, depots: &[PathBuf]) -> Option<PathBuf> {
        let Stanza {
            uuid,
            path,
            git_tree_sha1,
            ..
        } = self.stanza;
        match path {
            Some(path) => Some(normalize(&self.manifest.dir.join(path))).filter(|it| it.exists()),
            None => depots::find(depots, self.name, uuid, git_tree_sha1.as_ref()?),
        }
    }

    /// The names of all that it needs, directly or not, and of their weak dependencies.
    pub fn all_dependencies(&self) -> BTreeSet<String> {
        let (mut names, mut seen) = (BTreeSet::new(), FxHashSet::default());
        let mut pending = vec![self.stanza];
        while let Some(stanza) = pending.pop() {
            names.extend(self.manifest.uuids(&stanza.weakdeps).into_keys());
            for (name, uuid) in self.manifest.uuids(&stanza.deps) {
                let listing = self.manifest.get(&uuid).filter(|_| seen.insert(uuid));
                pending.extend(listing.map(|it| it.stanza));
                names.insert(name);
            }
        }
        names
    }

    /// Julia loads a dependency by the manifest alone, so it needs no `Project.toml` of its own.
    pub fn as_project(&self) -> Project {
        Project {
            name: Some(self.name.to_owned()),
            uuid: Some(self.stanza.uuid.clone()),
            version: self.stanza.version.clone(),
            entryfile: self.stanza.entryfile.clone(),
            deps: self.manifest.uuids(&self.stanza.deps),
            weakdeps: self.manifest.uuids(&self.stanza.weakdeps),
            extensions: self.stanza.extensions.clone(),
            ..Project::default()
        }
    }
}
