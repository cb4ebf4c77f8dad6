//! Keeps Cargo's answers under the target directory. Failing to keep one is no error.

use std::fs;
use std::hash::Hash;
use std::io;
use std::path::{Path, PathBuf};

use overlay_model::store::{digest, save};
use overlay_model::tree::Tree;

pub(super) struct Cache {
    dir: PathBuf,
    /// What every answer depends on.
    context: u64,
}

impl Cache {
    pub fn new(target_dir: &Path, context: impl Hash) -> Cache {
        Cache {
            dir: target_dir.join("overlay-lint"),
            context: digest((env!("CARGO_PKG_VERSION"), context)),
        }
    }

    /// An entry starts with a digest of the rest, so a damaged one reads as absent.
    pub fn get(&self, key: impl Hash) -> Option<String> {
        let entry = Tree::disk().read(&self.path(key)).ok()?;
        let (seal, answer) = entry.split_once('\n')?;
        (seal.parse() == Ok(digest(answer))).then(|| answer.to_owned())
    }

    pub fn put(&self, key: impl Hash, answer: &str) {
        let write = || -> io::Result<()> {
            if !self.dir.is_dir() {
                fs::create_dir_all(&self.dir)?;
                fs::write(self.dir.join(".gitignore"), "*\n")?;
            }
            let entry = format!("{}\n{answer}", digest(answer));
            save(&self.path(key), entry.as_bytes())
        };
        let _ = write();
    }

    fn path(&self, key: impl Hash) -> PathBuf {
        self.dir
            .join(format!("{:016x}", digest((self.context, key))))
    }
}
