//! The cache of answers that are slow to get. It lies outside the user's tree.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

/// An entry that was written this long ago is deleted, so that the folder does not grow for ever.
const LIFETIME: Duration = Duration::from_secs(90 * 24 * 60 * 60);

/// Text filed under a key. A missing, damaged or unwritable entry costs only time.
///
/// The key has to hold everything that the answer depends on.
pub struct Cache {
    folder: Option<PathBuf>,
    /// The part of the key that all entries share.
    context: u64,
    pruned: std::sync::Once,
}

/// `OVERLAY_LINT_CACHE`, or `overlay-lint` in the user's cache folder.
pub fn folder() -> Option<PathBuf> {
    let chosen = env::var_os("OVERLAY_LINT_CACHE").filter(|it| !it.is_empty());
    (chosen.map(PathBuf::from)).or_else(|| Some(dirs::cache_dir()?.join("overlay-lint")))
}

impl Cache {
    /// The entries in `folder`, which is usually a subfolder of [`folder`]. `None` keeps nothing.
    pub fn new(folder: Option<PathBuf>, context: impl Hash) -> Cache {
        Cache {
            folder,
            context: digest((env!("CARGO_PKG_VERSION"), context)),
            pruned: std::sync::Once::new(),
        }
    }

    pub fn get(&self, key: impl Hash) -> Option<String> {
        let key = digest((self.context, key));
        let entry = fs::read_to_string(self.path(key)?).ok()?;
        let (checksum, answer) = entry.split_once('\n')?;
        (checksum.parse() == Ok(digest((key, answer)))).then(|| answer.to_owned())
    }

    pub fn put(&self, key: impl Hash, answer: &str) {
        let key = digest((self.context, key));
        if let Some(path) = self.path(key) {
            // The checksum covers the key, so an entry is of no use under another name.
            let entry = format!("{}\n{answer}", digest((key, answer)));
            let _ = save(&path, entry.as_bytes());
            self.pruned.call_once(|| self.prune());
        }
    }

    fn path(&self, key: u64) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{key:016x}.answer")))
    }

    fn prune(&self) {
        let entries = self.folder.iter().flat_map(fs::read_dir).flatten();
        for path in entries.flatten().map(|entry| entry.path()) {
            let age = || path.metadata().ok()?.modified().ok()?.elapsed().ok();
            if path.extension().is_some_and(|it| it == "answer") && age() > Some(LIFETIME) {
                let _ = fs::remove_file(path);
            }
        }
    }
}

pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Replaces the file in one step, so that a run beside this one reads all of it or none.
pub fn save(file: &Path, contents: &[u8]) -> io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let mut new = tempfile::NamedTempFile::new_in(folder)?;
    new.write_all(contents)?;
    new.persist(file)?;
    Ok(())
}
