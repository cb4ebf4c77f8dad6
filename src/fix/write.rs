//! Puts new texts into files, and keeps everything else about them.
//!
//! Each text is first written to a temporary file beside its target, so that nothing changes unless
//! all can. Renaming that over the target replaces it in one step. Where renaming would lose a hard
//! link, an owner or an attribute, the target is overwritten instead, and the temporary file stays
//! until that is done.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use miette::{IntoDiagnostic, WrapErr};
use tempfile::{NamedTempFile, TempPath};

pub(super) struct Rewrite {
    path: PathBuf,
    old: Arc<String>,
    pub new: String,
    pub fixes: usize,
}

struct Prepared {
    /// With symbolic links followed, so that they stay links.
    target: PathBuf,
    copy: TempPath,
    can_replace: bool,
}

pub(super) fn all(rewrites: &[&Rewrite]) -> miette::Result<()> {
    let failure = |it: &Rewrite| format!("could not fix `{}`", it.path.display());
    let prepared = (rewrites.iter())
        .map(|it| it.prepare().into_diagnostic().wrap_err_with(|| failure(it)))
        .collect::<miette::Result<Vec<_>>>()?;
    for (it, prepared) in rewrites.iter().zip(prepared) {
        (it.commit(prepared).into_diagnostic()).wrap_err_with(|| failure(it))?;
    }
    Ok(())
}

impl Rewrite {
    pub fn of(path: &Path, old: Arc<String>) -> Self {
        Rewrite {
            path: path.to_owned(),
            new: old.to_string(),
            old,
            fixes: 0,
        }
    }

    fn prepare(&self) -> io::Result<Prepared> {
        let target = fs::canonicalize(&self.path)?;
        if fs::read(&target)? != self.old.as_bytes() {
            return Err(io::Error::other("it changed while it was being checked"));
        }
        let permissions = fs::metadata(&target)?.permissions();
        if permissions.readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        // A rename would succeed even on a file that this user may not write.
        File::options().write(true).open(&target)?;
        let folder = target.parent().unwrap_or(&target);
        let mut copy = NamedTempFile::with_prefix_in(".overlay-lint-", folder)?;
        copy.write_all(self.new.as_bytes())?;
        copy.as_file().set_permissions(permissions)?;
        // Without this, a crash soon after the rename can leave an empty file.
        copy.as_file().sync_data()?;
        Ok(Prepared {
            can_replace: can_replace(&target, copy.path())?,
            copy: copy.into_temp_path(),
            target,
        })
    }

    fn commit(
        &self,
        Prepared {
            target,
            copy,
            can_replace,
        }: Prepared,
    ) -> io::Result<()> {
        if can_replace {
            return copy.persist(&target).map_err(|it| it.error);
        }
        self.overwrite(&target).map_err(|error| match copy.keep() {
            Ok(kept) => {
                io::Error::other(format!("{error}; its new text is in `{}`", kept.display()))
            }
            Err(_) => error,
        })
    }

    /// Blank lines cover the rest of the old text, so the file is whole even before it is cut.
    fn overwrite(&self, target: &Path) -> io::Result<()> {
        let padding = "\n".repeat(self.old.len().saturating_sub(self.new.len()));
        let mut file = File::options().write(true).open(target)?;
        file.write_all((self.new.clone() + &padding).as_bytes())?;
        file.set_len(self.new.len() as u64)?;
        file.sync_data()
    }
}

/// Whether `copy` differs from `target` in nothing but its text. Access lists are attributes too.
#[cfg(unix)]
fn can_replace(target: &Path, copy: &Path) -> io::Result<bool> {
    use std::collections::BTreeMap;
    use std::os::unix::fs::MetadataExt;

    let traits = |path: &Path| {
        let names = xattr::list(path).into_iter().flatten();
        let attributes =
            BTreeMap::from_iter(names.map(|it| (it.clone(), xattr::get(path, it).ok())));
        fs::metadata(path).map(|it| (it.nlink(), it.uid(), it.gid(), attributes))
    };
    Ok(traits(target)? == traits(copy)?)
}

/// The standard library cannot count a file's links here.
#[cfg(not(unix))]
fn can_replace(_: &Path, _: &Path) -> io::Result<bool> {
    Ok(false)
}
