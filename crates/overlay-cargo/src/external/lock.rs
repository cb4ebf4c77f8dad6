//! The versions that Cargo chose: a `Cargo.lock`.

use std::path::Path;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use rustc_hash::FxHashMap;
use semver::Version;
use toml::de::{DeTable, DeValue};

use crate::dependency::Remote;
use crate::document::{self, Fields, Parsed, as_str, expect, invalid};
use crate::manifest;
use overlay_model::tree::Tree;

pub(super) const FILE_NAME: &str = "Cargo.lock";

#[derive(Default)]
pub(crate) struct Lock {
    pub(super) text: Arc<str>,
    pub(super) entries: Vec<Entry>,
    /// Patches that Cargo knew and had no use for.
    pub(super) unused: Vec<Entry>,
    by_name: FxHashMap<String, Vec<usize>>,
}

#[derive(Clone)]
pub(super) struct Entry {
    pub name: String,
    pub version: Version,
    /// `None` for a local package.
    pub origin: Option<Arc<Origin>>,
    pub dependencies: Vec<usize>,
}

pub(super) struct Origin {
    /// With the commit of a git source.
    pub id: String,
    pub remote: Remote,
    /// The lock file that pins the entry.
    pub lock: Arc<str>,
}

impl Lock {
    pub(crate) fn is_in(dir: &Path) -> bool {
        dir.join(FILE_NAME).is_file()
    }

    /// A workspace with no lock file has an empty lock.
    pub(crate) fn read(root: &Path, tree: &Tree) -> miette::Result<Lock> {
        let path = root.join(FILE_NAME);
        // Many libraries keep theirs out of git.
        let tree = if tree.is_file(&path) {
            tree
        } else {
            &Tree::disk()
        };
        match tree.read(&path) {
            Ok(text) => Lock::parse(&path, text.into()),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Lock::default()),
            Err(error) => Err(document::unreadable(&path, &error)),
        }
    }

    pub(super) fn parse(path: &Path, text: Arc<str>) -> miette::Result<Lock> {
        let mut lock = Lock {
            text: text.clone(),
            ..Lock::default()
        };
        document::parse(path, &text, |document| {
            let mut origins = FxHashMap::default();
            let packages = document.tables("package")?;
            for (table, range) in &packages {
                let entry = entry(table, range, &text, &mut origins)?;
                lock.add(entry);
            }
            for (position, (table, _)) in packages.iter().enumerate() {
                if let Some(list) = table.field("dependencies") {
                    for item in expect(list, "an array", DeValue::as_array)?.iter() {
                        let found = lock.lookup(as_str(item)?);
                        lock.entries[position].dependencies.extend(found);
                    }
                }
            }
            if let Some(patch) = document.table("patch")? {
                for (table, range) in patch.tables("unused")? {
                    lock.unused.push(entry(table, &range, &text, &mut origins)?);
                }
            }
            Ok(())
        })?;
        Ok(lock)
    }

    fn add(&mut self, entry: Entry) -> usize {
        let position = self.entries.len();
        self.by_name
            .entry(entry.name.clone())
            .or_default()
            .push(position);
        self.entries.push(entry);
        position
    }

    pub(super) fn named(&self, name: &str) -> impl Iterator<Item = usize> + Clone + use<'_> {
        self.by_name.get(name).into_iter().flatten().copied()
    }

    /// `name`, `name version` or `name version (source)`, whichever is enough.
    fn lookup(&self, reference: &str) -> Option<usize> {
        let mut words = reference.splitn(3, ' ');
        let mut candidates = self.named(words.next()?);
        let Some(version) = words.next() else {
            return candidates.next();
        };
        let version: Version = version.parse().ok()?;
        let source = words
            .next()
            .map(|it| without_commit(it.trim_matches(['(', ')'])));
        let mut candidates = candidates.filter(|&it| self.entries[it].version == version);
        let exact = candidates.clone().find(|&it| {
            let origin = self.entries[it].origin.as_ref();
            origin.map(|it| without_commit(&it.id)) == source
        });
        exact.or(candidates.next())
    }

    /// Whether each external package of `other` is here, with at least the same dependencies.
    pub(super) fn covers(&self, other: &Lock) -> bool {
        let same =
            |left: &Entry, right: &Entry| left.name == right.name && left.version == right.version;
        let mut external = other.entries.iter().filter(|it| it.origin.is_some());
        external.all(|theirs| {
            let mut ours = self.named(&theirs.name).map(|it| &self.entries[it]);
            ours.any(|ours| {
                let has = |&needed: &usize| {
                    let mut dependencies = ours.dependencies.iter();
                    dependencies.any(|&it| same(&self.entries[it], &other.entries[needed]))
                };
                same(ours, theirs) && theirs.dependencies.iter().all(has)
            })
        })
    }

    /// Takes in a later resolution. Cargo allows one of each line of compatible versions, so a
    /// package that was upgraded replaces the older one.
    pub(super) fn merge(&mut self, later: Lock) {
        let mut positions = Vec::new();
        for entry in &later.entries {
            let twin = self.named(&entry.name).find(|&it| {
                let other = &self.entries[it];
                let same_source = match (&entry.origin, &other.origin) {
                    (Some(left), Some(right)) => left.remote.is(&right.remote),
                    (left, right) => left.is_none() && right.is_none(),
                };
                same_source && compatible(&entry.version, &other.version)
            });
            positions.push(twin.unwrap_or_else(|| {
                let dependencies = Vec::new();
                self.add(Entry {
                    dependencies,
                    ..entry.clone()
                })
            }));
        }
        for (entry, &position) in later.entries.into_iter().zip(&positions) {
            let kept = &mut self.entries[position];
            if kept.version != entry.version {
                kept.dependencies.clear();
            }
            (kept.version, kept.origin) = (entry.version, entry.origin);
            kept.dependencies
                .extend(entry.dependencies.iter().map(|&it| positions[it]));
        }
        self.unused.extend(later.unused);
    }
}

impl Entry {
    pub fn is_from(&self, remote: &Remote) -> bool {
        self.origin.as_ref().is_some_and(|it| it.remote.is(remote))
    }
}

fn entry<'a>(
    table: &'a DeTable,
    range: &std::ops::Range<usize>,
    lock: &Arc<str>,
    origins: &mut FxHashMap<&'a str, Arc<Origin>>,
) -> Parsed<Entry> {
    let (Some(name), Some(version)) = (table.string("name")?, table.field("version")) else {
        return Err(invalid(
            range.clone(),
            "a package needs a `name` and a `version`",
        ));
    };
    let origin = table.string("source")?.map(|id| {
        let origin = origins.entry(id).or_insert_with(|| {
            Arc::new(Origin {
                id: id.to_owned(),
                remote: remote(id),
                lock: lock.clone(),
            })
        });
        origin.clone()
    });
    Ok(Entry {
        name: name.to_owned(),
        version: manifest::version(version)?,
        origin,
        dependencies: Vec::new(),
    })
}

fn remote(id: &str) -> Remote {
    let Some(git) = id.strip_prefix("git+") else {
        return Remote::index(id.strip_prefix("registry+").unwrap_or(id));
    };
    let git = without_commit(git);
    let (url, query) = git.split_once('?').unwrap_or((git, ""));
    let reference = query.split_once('=').map(|(key, value)| {
        let value = percent_decode_str(value).decode_utf8_lossy();
        (key.to_owned(), value.into_owned())
    });
    let url = url.to_owned();
    Remote::Git { url, reference }
}

fn without_commit(id: &str) -> &str {
    id.split('#').next().unwrap_or(id)
}

pub(super) fn compatible(left: &Version, right: &Version) -> bool {
    let line = |it: &Version| match (it.major, it.minor) {
        (0, 0) => (0, 0, it.patch),
        (0, minor) => (0, minor, 0),
        (major, _) => (major, 0, 0),
    };
    line(left) == line(right)
}
