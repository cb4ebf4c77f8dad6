//! Files as they are in git's index.

use std::io;
use std::path::{MAIN_SEPARATOR, MAIN_SEPARATOR_STR, Path, PathBuf};
use std::sync::RwLock;

use miette::miette;
use rustc_hash::{FxHashMap, FxHashSet};

use super::git::Repository;
use super::objects::Objects;
use super::{Found, Kind, Wanted, disk, normalize};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

pub(super) struct Index {
    repository: Repository,
    /// The top folder as `canonicalize` spells it, which on Windows is not as git does.
    real_top: PathBuf,
    /// Sorted by name.
    entries: Vec<Tracked>,
    revealed: RwLock<FxHashSet<String>>,
    objects: Objects,
}

/// An entry of the index.
struct Tracked {
    /// Relative to the top folder, with `/`.
    name: String,
    mode: Mode,
    /// The object's id, if the file on disk may differ from it.
    object: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    File,
    Link,
    Submodule,
}

enum Location<'a> {
    Disk(PathBuf),
    File(&'a Tracked),
    /// Everything under it, and the length of the prefix that those names share.
    Folder(&'a [Tracked], usize),
    Absent,
}

impl Index {
    pub(super) fn load(repository: Repository) -> miette::Result<Index> {
        let list = ["ls-files", "-z", "-v", "--stage"];
        let compare = [
            "diff-files",
            "-z",
            "--name-status",
            "--no-renames",
            "--ignore-submodules",
        ];
        let (listed, changed) = std::thread::scope(|scope| {
            let changed = scope.spawn(|| repository.output(&compare));
            (repository.output(&list), changed.join().expect("no panic"))
        });
        Ok(Index {
            entries: entries(&listed?, &changed?)?,
            real_top: repository
                .top
                .canonicalize()
                .unwrap_or_else(|_| repository.top.clone()),
            repository,
            revealed: RwLock::default(),
            objects: Objects::default(),
        })
    }

    pub(super) fn covers(&self, path: &Path) -> bool {
        self.name_of(path).is_some()
    }

    pub(super) fn reveal(&self, dir: &Path) {
        if let (Location::Absent, Some(name)) = (self.locate(dir), self.name_of(dir)) {
            self.revealed.write().expect("no panic").insert(name);
        }
    }

    pub(super) fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.locate(path) {
            Location::Disk(path) => disk::read(&path),
            Location::File(entry) => match &entry.object {
                Some(id) => {
                    let differing = self.entries.iter().filter(|it| it.object.is_some());
                    let all = differing.map(|it| it.name.as_str());
                    self.objects
                        .check_out(&self.repository, id, &entry.name, all)
                }
                None => disk::read(&self.repository.top.join(&entry.name)),
            },
            Location::Folder(..) => Err(io::ErrorKind::IsADirectory.into()),
            Location::Absent => Err(absent()),
        }
    }

    pub(super) fn kind(&self, path: &Path) -> Option<Kind> {
        match self.locate(path) {
            Location::Disk(path) => disk::kind(&path),
            Location::File(_) => Some(Kind::File),
            Location::Folder(..) => Some(Kind::Folder),
            Location::Absent => None,
        }
    }

    pub(super) fn list(&self, dir: &Path) -> io::Result<Vec<(String, Kind)>> {
        match self.locate(dir) {
            Location::Disk(dir) => disk::list(&dir),
            Location::Folder(entries, prefix) => Ok(children(entries, prefix)
                .filter_map(|(name, entries, mode)| {
                    let kind = match mode {
                        None | Some(Mode::Submodule) => Kind::Folder,
                        Some(Mode::File) => Kind::File,
                        Some(Mode::Link) => {
                            self.kind(&self.repository.top.join(&entries[0].name))?
                        }
                    };
                    Some((name.to_owned(), kind))
                })
                .collect()),
            Location::File(_) => Err(io::ErrorKind::NotADirectory.into()),
            Location::Absent => Err(absent()),
        }
    }

    pub(super) fn search(&self, dir: &Path, wanted: &Wanted) -> Found {
        let mut found = Found::default();
        let mut entered: Vec<&str> = Vec::new();
        let mut pending = vec![(dir.to_owned(), self.locate(dir), 0)];
        while let Some((path, location, depth)) = pending.pop() {
            let (entries, prefix) = match location {
                Location::Folder(entries, prefix) => (entries, prefix),
                Location::Disk(_) if depth == 0 || !path.join(wanted.nested_marker).exists() => {
                    let below = disk::search(&path, wanted);
                    found.files.extend(below.files);
                    found.others.extend(below.others);
                    found.errors.extend(below.errors);
                    found.nested.extend(below.nested);
                    continue;
                }
                _ => continue,
            };
            if depth == 0 {
                entered.push(folder_name(entries, prefix));
            } else if children(entries, prefix).any(|it| wanted.is_marker(it.0.as_bytes())) {
                found.nested.push(path);
                continue;
            }
            for (name, entries, mode) in children(entries, prefix) {
                let location = match mode {
                    None => Location::Folder(entries, prefix + name.len() + 1),
                    Some(Mode::File) => Location::File(&entries[0]),
                    Some(_) => self.locate(&self.repository.top.join(&entries[0].name)),
                };
                let is_file = match &location {
                    Location::File(_) => true,
                    Location::Disk(path) => !path.is_dir(),
                    Location::Folder(entries, prefix) if mode.is_some() => {
                        // A link is followed once, and only to what is not searched anyway.
                        let to = folder_name(entries, *prefix);
                        let seen = |it: &&str| it.starts_with(to) || to.starts_with(it);
                        if entered.iter().any(seen) {
                            continue;
                        }
                        entered.push(to);
                        false
                    }
                    Location::Folder(..) => false,
                    Location::Absent => continue,
                };
                if is_file && wanted.has(name.as_bytes()) {
                    found.files.push(path.join(name));
                } else if is_file {
                    found.others.push(path.join(name));
                } else if !Wanted::skips_folder(name.as_bytes(), depth + 1) {
                    pending.push((path.join(name), location, depth + 1));
                }
            }
        }
        found
    }

    fn locate(&self, path: &Path) -> Location<'_> {
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            let Some(name) = self.name_of(&path) else {
                return Location::Disk(path);
            };
            let folders = name.match_indices('/').map(|(end, _)| &name[..end]);
            let mut upward = std::iter::once(name.as_str()).chain(folders.rev());
            let Some(entry) = upward.clone().find_map(|name| self.entry(name)) else {
                let prefix = if name.is_empty() {
                    String::new()
                } else {
                    format!("{name}/")
                };
                let rest = &self.entries[self.entries.partition_point(|it| it.name < prefix)..];
                let under = &rest[..rest.partition_point(|it| it.name.starts_with(&prefix))];
                let revealed = self.revealed.read().expect("no panic");
                return match under {
                    [_, ..] => Location::Folder(under, prefix.len()),
                    [] if upward.any(|name| revealed.contains(name)) => Location::Disk(path),
                    [] => Location::Absent,
                };
            };
            let rest = name[entry.name.len()..].trim_start_matches('/');
            match entry.mode {
                Mode::File if rest.is_empty() => return Location::File(entry),
                Mode::File => return Location::Absent,
                Mode::Submodule => return Location::Disk(path),
                Mode::Link => match self.follow(entry) {
                    Ok(target) => path = normalize(&target.join(rest)),
                    Err(_) => return Location::Absent,
                },
            }
        }
        Location::Absent
    }

    /// `None` outside the repository.
    fn name_of(&self, path: &Path) -> Option<String> {
        let path = normalize(path);
        let relative = match path.strip_prefix(&self.repository.top) {
            Ok(relative) => relative.to_owned(),
            // It may lead there through a link.
            Err(_) => path.ancestors().find_map(|ancestor| {
                let real = ancestor.canonicalize().ok()?;
                let rest = path.strip_prefix(ancestor).ok()?;
                let inside = real.strip_prefix(&self.real_top);
                Some(inside.map(|inside| normalize(&inside.join(rest))).ok())
            })??,
        };
        let name = relative.into_os_string().into_string().ok()?;
        Some(match MAIN_SEPARATOR {
            '/' => name,
            _ => name.replace(MAIN_SEPARATOR_STR, "/"),
        })
    }

    fn entry(&self, name: &str) -> Option<&Tracked> {
        let found = self.entries.binary_search_by(|it| (*it.name).cmp(name));
        found.ok().map(|position| &self.entries[position])
    }

    fn follow(&self, link: &Tracked) -> io::Result<PathBuf> {
        let path = self.repository.top.join(&link.name);
        let target = match &link.object {
            Some(id) => String::from_utf8_lossy(&self.objects.read(&self.repository, id)?)
                .into_owned()
                .into(),
            None => path.read_link()?,
        };
        Ok(path.parent().unwrap_or(&self.repository.top).join(target))
    }
}

/// Joins the output of `ls-files` with that of `diff-files`.
fn entries(listed: &str, changed: &str) -> miette::Result<Vec<Tracked>> {
    let mut fields = changed.split_terminator('\0');
    let changed: FxHashMap<&str, &str> = std::iter::from_fn(|| fields.next().zip(fields.next()))
        .map(|(status, name)| (name, status))
        .collect();
    let mut entries = Vec::new();
    for record in listed.split_terminator('\0') {
        let parsed = record.split_once('\t').and_then(|(details, name)| {
            let mut details = details.split(' ');
            let mut next = || details.next();
            Some((next()?, next()?, next()?, next()?, name))
        });
        let Some((tag, mode, id, stage, name)) = parsed else {
            return Err(miette!("`git ls-files` printed {record:?}"));
        };
        if stage != "0" {
            return Err(miette!(
                help = "resolve it and `git add` the file, or run without `--staged`",
                "`{name}` has a merge conflict"
            ));
        }
        let status = changed.get(name).copied();
        // After `git add --intent-to-add`, a file is listed but would not be committed.
        if status == Some("A") {
            continue;
        }
        entries.push(Tracked {
            name: name.to_owned(),
            mode: match mode {
                "120000" => Mode::Link,
                "160000" => Mode::Submodule,
                _ => Mode::File,
            },
            // Other tags mark the files that git has been told not to compare.
            object: (status.is_some() || tag != "H").then(|| id.to_owned()),
        });
    }
    // Names that are not UTF-8 may have changed their order.
    entries.sort_by(|left, right| left.name.cmp(&right.name));
    Ok(entries)
}

/// What a folder holds directly, each with its entries. A subfolder has no mode.
fn children(
    mut entries: &[Tracked],
    prefix: usize,
) -> impl Iterator<Item = (&str, &[Tracked], Option<Mode>)> {
    std::iter::from_fn(move || {
        let first = entries.first()?;
        let (name, count, mode) = match first.name[prefix..].split_once('/') {
            Some((name, _)) => {
                let folder = &first.name[..=prefix + name.len()];
                let count = entries.partition_point(|it| it.name.starts_with(folder));
                (name, count, None)
            }
            None => (&first.name[prefix..], 1, Some(first.mode)),
        };
        let own;
        (own, entries) = entries.split_at(count);
        Some((name, own, mode))
    })
}

fn folder_name(entries: &[Tracked], prefix: usize) -> &str {
    &entries[0].name[..prefix]
}

fn absent() -> io::Error {
    io::Error::new(io::ErrorKind::NotFound, "it is not in git's index")
}
