//! The files that are judged: those on disk, or those in git's index.

mod disk;
pub mod git;
mod objects;
mod staged;

use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use git::Repository;
use staged::Index;

/// Larger files are refused with [`io::ErrorKind::FileTooLarge`].
pub const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(Default)]
pub struct Found {
    pub files: Vec<PathBuf>,
    /// The files with any other name, in no order.
    pub others: Vec<PathBuf>,
    /// The folders that could not be looked into.
    pub errors: Vec<(PathBuf, io::Error)>,
    /// The folders that were left out because they are someone else's.
    pub nested: Vec<PathBuf>,
}

/// A view of the file system. Paths given to it are absolute.
#[derive(Default)]
pub struct Tree {
    /// A repository comes before those that it is inside.
    indices: Vec<Index>,
    texts: BTreeMap<PathBuf, Arc<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
}

impl Tree {
    pub fn disk() -> Tree {
        Tree::default()
    }

    /// What a commit would hold in the repository around `dir`. Untracked files are invisible;
    /// submodules and everything outside the repository come from disk.
    pub fn staged(dir: &Path) -> miette::Result<Tree> {
        Tree::staged_around(&[dir])
    }

    /// The same for each repository that is around one of `paths`. There has to be one.
    pub fn staged_around(paths: &[impl AsRef<Path>]) -> miette::Result<Tree> {
        let mut repositories = Vec::new();
        let mut refusal = None;
        for path in paths {
            let dir = path.as_ref().ancestors().find(|it| it.is_dir());
            let dir = dir.unwrap_or(Path::new("."));
            match Repository::around(dir) {
                Ok(repository) => repositories.push(repository),
                // Git refuses some repositories, such as another user's. Those must not be skipped.
                Err(error) if git::is_in_repository(dir) => return Err(error),
                Err(error) => refusal = refusal.or(Some(error)),
            }
        }
        if let Some(error) = refusal.filter(|_| repositories.is_empty()) {
            return Err(error.wrap_err("`--staged` needs a git repository"));
        }
        repositories.sort_by(|left, right| right.top.cmp(&left.top));
        repositories.dedup_by(|left, right| left.top == right.top);
        let indices = repositories.into_iter().map(Index::load);
        Ok(Tree {
            indices: indices.collect::<miette::Result<_>>()?,
            texts: BTreeMap::new(),
        })
    }

    /// Gives existing files other texts, to try an edit without saving it.
    pub fn with_texts(self, texts: BTreeMap<PathBuf, Arc<String>>) -> Tree {
        Tree { texts, ..self }
    }

    pub fn is_staged(&self) -> bool {
        !self.indices.is_empty()
    }

    /// Takes `dir` from disk if git tracks nothing in it, for sources that were downloaded.
    pub fn reveal(&self, dir: &Path) {
        if let Some(index) = self.index_for(dir) {
            index.reveal(dir);
        }
    }

    /// An index hands the paths outside its repository on to the disk.
    fn index_for(&self, path: &Path) -> Option<&Index> {
        let (last, others) = self.indices.split_last()?;
        others.iter().find(|it| it.covers(path)).or(Some(last))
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
        if let Some(text) = self.texts.get(path) {
            return Ok(text.as_bytes().to_vec());
        }
        match self.index_for(path) {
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
        match self.index_for(path) {
            Some(index) => index.kind(path),
            None => disk::kind(path),
        }
    }

    /// The names in a folder, sorted. A link counts as what it leads to.
    pub fn list(&self, dir: &Path) -> io::Result<Vec<(String, Kind)>> {
        let mut entries = match self.index_for(dir) {
            Some(index) => index.list(dir),
            None => disk::list(dir),
        }?;
        entries.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        Ok(entries)
    }

    /// The files under `dir` that end in `.extension`, sorted. Leaves out hidden folders, Cargo's
    /// target folders, and subfolders that hold a file named `nested_marker`.
    pub fn files_under(&self, dir: &Path, extension: &str, nested_marker: &str) -> Found {
        let wanted = Wanted {
            extension,
            nested_marker,
        };
        let mut found = match self.index_for(dir) {
            Some(index) => index.search(dir, &wanted),
            None => disk::search(dir, &wanted),
        };
        found
            .files
            .sort_unstable_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
        found
    }
}

/// The files that a search is for.
struct Wanted<'a> {
    extension: &'a str,
    nested_marker: &'a str,
}

impl Wanted<'_> {
    fn has(&self, name: &[u8]) -> bool {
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
