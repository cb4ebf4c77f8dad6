//! Files as they are on disk.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use rustc_hash::FxHashSet;
use walkdir::{DirEntry, WalkDir};

use super::{Found, Kind, MAX_FILE_BYTES, Wanted, too_large};

pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut options = File::options();
    // Opening a FIFO would otherwise wait for a writer.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
    let file = options.read(true).open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    file.take(metadata.len()).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Whatever is not a folder counts as a file, so that reading it says what is wrong.
pub(super) fn kind(path: &Path) -> Option<Kind> {
    fs::metadata(path).ok().map(|it| kind_of(it.file_type()))
}

fn kind_of(file_type: fs::FileType) -> Kind {
    if file_type.is_dir() {
        Kind::Folder
    } else {
        Kind::File
    }
}

pub(super) fn list(dir: &Path) -> io::Result<Vec<(String, Kind)>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        let kind = match entry.file_type()? {
            link if link.is_symlink() => kind(&entry.path()),
            other => Some(kind_of(other)),
        };
        entries.extend(entry.file_name().into_string().ok().zip(kind));
    }
    Ok(entries)
}

pub(super) fn search(dir: &Path, wanted: &Wanted) -> Found {
    let Found {
        mut files,
        mut others,
        mut errors,
        mut nested,
    } = Found::default();
    let mut followed = FxHashSet::default();
    // Sorting makes the same link the one that is followed in every run.
    let mut walk = WalkDir::new(dir)
        .min_depth(1)
        .follow_links(true)
        .sort_by(|left, right| left.path().as_os_str().cmp(right.path().as_os_str()))
        .into_iter();
    while let Some(entry) = walk.next() {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {
                // A link is followed once, and only to what the walk would not see anyway.
                let mut leads_elsewhere = || match (entry.path().canonicalize(), dir.canonicalize())
                {
                    (Ok(to), Ok(dir)) => {
                        !to.starts_with(&dir) && !dir.starts_with(&to) && followed.insert(to)
                    }
                    _ => false,
                };
                if Wanted::skips_folder(name(&entry), entry.depth())
                    || (entry.path_is_symlink() && !leads_elsewhere())
                {
                    walk.skip_current_dir();
                }
            }
            Ok(entry) if entry.depth() > 1 && wanted.is_marker(name(&entry)) => {
                let folder = entry.path().parent().unwrap_or(dir);
                while files.pop_if(|file| file.starts_with(folder)).is_some() {}
                while others.pop_if(|file| file.starts_with(folder)).is_some() {}
                while errors.pop_if(|it| it.0.starts_with(folder)).is_some() {}
                nested.push(folder.to_owned());
                walk.skip_current_dir();
            }
            Ok(entry) if wanted.has(name(&entry)) => files.push(entry.into_path()),
            Ok(entry) => others.push(entry.into_path()),
            Err(error) => {
                let path = error.path().unwrap_or(dir).to_owned();
                // A link that loops or dangles hides nothing.
                if let Some(error) = error.into_io_error()
                    && (error.kind() == io::ErrorKind::PermissionDenied || path.exists())
                {
                    errors.push((path, error));
                }
            }
        }
    }
    Found {
        files,
        others,
        errors,
        nested,
    }
}

fn name(entry: &DirEntry) -> &[u8] {
    entry.file_name().as_encoded_bytes()
}
