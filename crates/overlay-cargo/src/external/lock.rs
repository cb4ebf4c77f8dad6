//! The versions that Cargo chose: a `Cargo.lock`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::dependency::Remote;
use crate::document;
use overlay_model::store::digest;
use overlay_model::tree::Tree;

pub(crate) const FILE_NAME: &str = "Cargo.lock";

/// The file as it is written.
#[derive(Default, Deserialize, Serialize, PartialEq)]
#[serde(default)]
pub(super) struct LockFile {
    version: Option<u32>,
    pub package: Vec<LockedPackage>,
    /// The first format kept checksums here.
    metadata: Option<BTreeMap<String, String>>,
    patch: Patches,
}

#[derive(Default, Deserialize, Serialize, PartialEq)]
#[serde(default)]
struct Patches {
    unused: Vec<LockedPackage>,
}

#[derive(Deserialize, Serialize, PartialEq)]
pub(super) struct LockedPackage {
    pub name: String,
    pub version: Version,
    /// With the commit of a git source. `None` for a local package.
    pub source: Option<String>,
    pub checksum: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    dependencies: Vec<String>,
    /// The package that `[replace]` puts in its place.
    replace: Option<String>,
}

/// The file with its references looked up. An entry goes by its position.
#[derive(Default)]
pub(crate) struct Lock {
    pub(super) file: Arc<LockFile>,
    /// Of the text, if it was read from the workspace.
    pub(super) digest: u64,
    remotes: FxHashMap<String, Arc<Remote>>,
    by_name: FxHashMap<String, Vec<usize>>,
    dependencies: Vec<Vec<usize>>,
}

impl LockFile {
    pub fn is_empty(&self) -> bool {
        self.package.is_empty()
    }
}

impl Lock {
    /// A file that does not exist is an empty lock.
    pub(crate) fn read(path: &Path, tree: &Tree) -> miette::Result<Lock> {
        // Many libraries keep theirs out of git.
        let disk = Tree::disk();
        let tree = if tree.is_file(path) { tree } else { &disk };
        match tree.read(path) {
            Ok(text) => Ok(Lock {
                digest: digest(&text),
                ..Lock::new(document::parse(path, &text)?)
            }),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Lock::default()),
            Err(error) => Err(document::unreadable(path, &error)),
        }
    }

    pub(super) fn new(file: LockFile) -> Lock {
        let mut lock = Lock::default();
        for (position, entry) in file.package.iter().enumerate() {
            let named = lock.by_name.entry(entry.name.clone()).or_default();
            named.push(position);
        }
        let entries = file.package.iter().chain(&file.patch.unused);
        for source in entries.filter_map(|it| it.source.as_ref()) {
            if !lock.remotes.contains_key(source) {
                let remote = Arc::new(Remote::from_lock(source));
                lock.remotes.insert(source.clone(), remote);
            }
        }
        lock.file = Arc::new(file);
        let looked_up = |entry: &LockedPackage| {
            let references = entry.dependencies.iter().chain(&entry.replace);
            references.filter_map(|it| lock.lookup(it)).collect()
        };
        lock.dependencies = lock.entries().iter().map(looked_up).collect();
        lock
    }

    pub(super) fn entries(&self) -> &[LockedPackage] {
        &self.file.package
    }

    /// Patches that Cargo knew and had no use for.
    pub(super) fn unused_patches(&self) -> &[LockedPackage] {
        &self.file.patch.unused
    }

    /// `None` for a local package.
    pub(super) fn remote(&self, entry: &LockedPackage) -> Option<&Arc<Remote>> {
        self.remotes.get(entry.source.as_ref()?)
    }

    /// The sources of its entries and its unused patches.
    pub(super) fn remotes(&self) -> impl Iterator<Item = &Remote> {
        self.remotes.values().map(|it| &**it)
    }

    /// A replaced entry depends on its replacement alone.
    pub(super) fn dependencies(&self, position: usize) -> &[usize] {
        &self.dependencies[position]
    }

    /// The entry that is built in place of this one, which is usually itself.
    pub(super) fn replacement(&self, position: usize) -> usize {
        let reference = self.entries()[position].replace.as_ref();
        reference.and_then(|it| self.lookup(it)).unwrap_or(position)
    }

    pub(super) fn named(&self, name: &str) -> impl Iterator<Item = usize> + Clone + use<'_> {
        self.by_name.get(name).into_iter().flatten().copied()
    }

    /// Whether it has this very package.
    pub(super) fn has(&self, other: &LockedPackage) -> bool {
        let mut named = self.named(&other.name).map(|it| &self.entries()[it]);
        named.any(|it| {
            it.version == other.version && it.commit_or_source() == other.commit_or_source()
        })
    }

    /// `name`, `name version` or `name version (source)`, whichever is enough.
    fn lookup(&self, reference: &str) -> Option<usize> {
        let mut words = reference.splitn(3, ' ');
        let mut candidates = self.named(words.next()?);
        let Some(version) = words.next() else {
            return candidates.next();
        };
        let version: Version = version.parse().ok()?;
        let source = words.next().map(|it| it.trim_matches(['(', ')']));
        let mut candidates = candidates.filter(|&it| self.entries()[it].version == version);
        let exact = candidates.clone().find(|&it| {
            let its = self.entries()[it].source.as_deref();
            its.map(without_commit) == source.map(without_commit)
        });
        exact.or(candidates.next())
    }
}

impl LockedPackage {
    /// The commit of a package from git.
    pub fn commit(&self) -> Option<&str> {
        Some(self.source.as_ref()?.split_once('#')?.1)
    }

    /// Formats of the lock file differ in how they spell a branch, but not a commit.
    pub fn commit_or_source(&self) -> Option<&str> {
        self.commit().or(self.source.as_deref())
    }
}

fn without_commit(source: &str) -> &str {
    source.split('#').next().unwrap_or(source)
}
