//! The cache of answers that are slow to get. It lies outside the user's tree.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

/// An entry that was written this long ago is deleted, so that the folder does not grow for ever.
const LIFETIME: Duration = Duration::from_secs(90 * 24 * 60 * 60);

/// Text or bytes filed under a key. A missing, damaged or unwritable entry costs only time.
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
        String::from_utf8(self.get_bytes(key)?).ok()
    }

    pub fn put(&self, key: impl Hash, answer: &str) {
        self.put_bytes(key, answer.into());
    }

    pub fn get_bytes(&self, key: impl Hash) -> Option<Vec<u8>> {
        let key = digest((self.context, key));
        let mut answer = fs::read(self.path(key)?).ok()?;
        let checksum = answer.split_off(answer.len().checked_sub(CHECKSUM_BYTES)?);
        (checksum == seal(key, &answer).as_bytes()).then_some(answer)
    }

    pub fn put_bytes(&self, key: impl Hash, mut answer: Vec<u8>) {
        let key = digest((self.context, key));
        if let Some(path) = self.path(key) {
            answer.extend(seal(key, &answer).bytes());
            let _ = save(&path, &answer);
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

const CHECKSUM_BYTES: usize = 17;

/// An entry's last line. It covers the key, so an entry is of no use under another name.
fn seal(key: u64, answer: &[u8]) -> String {
    format!("\n{:016x}", digest((key, digest_bytes(answer))))
}

pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// For whole files, on which it is several times faster than [`digest`].
pub fn digest_bytes(bytes: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot(bytes)
}

/// Replaces the file in one step, so that a run beside this one reads all of it or none.
fn save(file: &Path, contents: &[u8]) -> io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let mut new = tempfile::NamedTempFile::new_in(folder)?;
    new.write_all(contents)?;
    new.persist(file)?;
    Ok(())
}
