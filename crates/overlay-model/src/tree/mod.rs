//! The files that are judged: those on disk, or those in git's index.

mod disk;
pub mod git;
mod staged;

use std::io;
use std::path::{Component, Path, PathBuf};

use staged::Index;

/// Larger files are refused with [`io::ErrorKind::FileTooLarge`].
pub const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(Default)]
pub struct Found {
    pub files: Vec<PathBuf>,
    /// The folders that could not be looked into.
    pub errors: Vec<(PathBuf, io::Error)>,
    /// The folders that were left out because they are someone else's.
    pub nested: Vec<PathBuf>,
}

/// A view of the file system. Paths given to it are absolute.
pub struct Tree {
    index: Option<Index>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
}

impl Tree {
    pub fn disk() -> Tree {
        Tree { index: None }
    }

    /// What a commit would hold in the repository around `dir`. Untracked files are invisible;
    /// submodules and everything outside the repository come from disk.
    pub fn staged(dir: &Path) -> miette::Result<Tree> {
        Ok(Tree {
            index: Some(Index::load(dir)?),
        })
    }

    pub fn is_staged(&self) -> bool {
        self.index.is_some()
    }

    /// Takes `dir` from disk if git tracks nothing in it, for sources that Cargo downloaded.
    pub fn reveal(&self, dir: &Path) {
        if let Some(index) = &self.index {
            index.reveal(dir);
        }
    }

    /// The text as saved, with any BOM and CRLF.
    pub fn read(&self, path: &Path) -> io::Result<String> {
        String::from_utf8(self.read_bytes(path)?).map_err(|error| {
            let offset = error.utf8_error().valid_up_to();
            let cause = format!("the text is not UTF-8 at byte {offset}");
            io::Error::new(io::ErrorKind::InvalidData, cause)
        })
    }

    pub fn read_bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        match &self.index {
            Some(index) => index.read(path),
            None => disk::read(path),
        }
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.kind(path) == Some(Kind::File)
    }

    pub fn is_dir(&self, path: &Path) -> bool {
        self.kind(path) == Some(Kind::Folder)
    }

    fn kind(&self, path: &Path) -> Option<Kind> {
        match &self.index {
            Some(index) => index.kind(path),
            None => disk::kind(path),
        }
    }

    /// The names in a folder, sorted. A link counts as what it leads to.
    pub fn list(&self, dir: &Path) -> io::Result<Vec<(String, Kind)>> {
        let mut entries = match &self.index {
            Some(index) => index.list(dir),
            None => disk::list(dir),
        }?;
        entries.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        Ok(entries)
    }

    /// The files under `dir` that end in `.extension`, sorted. Leaves out hidden folders, Cargo's
    /// target folders, and subfolders that hold a file named `nested_marker`.
    pub fn files_under(&self, dir: &Path, extension: &str, nested_marker: &str) -> Found {
        let search = Search {
            extension,
            nested_marker,
        };
        let mut found = match &self.index {
            Some(index) => index.search(dir, &search),
            None => disk::search(dir, &search),
        };
        found
            .files
            .sort_unstable_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
        found
    }
}

struct Search<'a> {
    extension: &'a str,
    nested_marker: &'a str,
}

impl Search<'_> {
    fn wants(&self, name: &[u8]) -> bool {
        name.strip_suffix(self.extension.as_bytes())
            .is_some_and(|stem| stem.ends_with(b"."))
    }

    /// Whether a file of this name makes its folder someone else's.
    fn is_marker(&self, name: &[u8]) -> bool {
        name == self.nested_marker.as_bytes() || name == b"CACHEDIR.TAG"
    }

    /// Deeper down, `target` is as likely to be a module.
    fn skips_folder(name: &[u8], depth: usize) -> bool {
        name.starts_with(b".") || (depth == 1 && name == b"target")
    }
}

fn too_large() -> io::Error {
    let cause = format!(
        "the file is larger than the limit of {} MiB",
        MAX_FILE_BYTES >> 20
    );
    io::Error::new(io::ErrorKind::FileTooLarge, cause)
}

/// Removes `.` and `..` without looking at the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match (component, normal.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => {
                normal.pop();
            }
            _ => normal.push(component),
        }
    }
    normal
}
