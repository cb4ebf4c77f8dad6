//! Depots, where Pkg keeps what it downloads.

use std::env;
use std::path::{Path, PathBuf};

/// Those of `JULIA_DEPOT_PATH`, in which an empty entry stands for the user's depot and the two
/// that come with `julia`.
///
/// Since Julia 1.11, an empty entry after the first leaves the user's out. Keeping it does no harm,
/// because a package's folder is named after its content.
pub fn from_environment(julia: &Path) -> Vec<PathBuf> {
    let home = dirs::home_dir();
    let in_home = |path: &Path| home.as_ref().map(|it| it.join(path));
    let listed = env::var_os("JULIA_DEPOT_PATH").unwrap_or_default();
    let mut depots = Vec::new();
    for entry in env::split_paths(&listed) {
        match entry.strip_prefix("~") {
            _ if entry.as_os_str().is_empty() => {
                depots.extend(in_home(".julia".as_ref()));
                depots.extend(bundled(julia).into_iter().flatten());
            }
            Ok(rest) => depots.extend(in_home(rest)),
            Err(_) => depots.extend(std::path::absolute(&entry)),
        }
    }
    depots
}

fn bundled(julia: &Path) -> Option<[PathBuf; 2]> {
    let path = env::var_os("PATH").unwrap_or_default();
    let mut programs = env::split_paths(&path).map(|it| it.join(julia));
    let program = programs.find_map(|it| it.canonicalize().ok())?;
    let prefix = program.parent()?.parent()?;
    Some(["local/share/julia", "share/julia"].map(|it| prefix.join(it)))
}

/// The folder that `JULIA_PROJECT` names: a path, or `@name` for an environment in a depot.
pub fn project(depots: &[PathBuf], named: &Path) -> Option<PathBuf> {
    if let Some(name) = named.to_str()?.strip_prefix('@') {
        let mut folders = depots.iter().map(|it| it.join("environments").join(name));
        return folders.find(|it| it.is_dir());
    }
    let path = std::path::absolute(named).ok()?;
    Some(if path.is_file() {
        path.parent()?.into()
    } else {
        path
    })
}

/// Where one version of a package is installed.
pub fn find(depots: &[PathBuf], name: &str, uuid: &str, tree_hash: &str) -> Option<PathBuf> {
    let slug = slug(uuid, tree_hash)?;
    // Pkg once used four letters, and Julia still looks for those.
    [&slug, &slug[..4]].into_iter().find_map(|slug| {
        let mut folders = depots
            .iter()
            .map(|it| it.join("packages").join(name).join(slug));
        folders.find(|it| it.is_dir())
    })
}

/// The name of the folder in which a depot keeps one version of a package.
fn slug(uuid: &str, tree_hash: &str) -> Option<String> {
    let mut bytes = u128::from_str_radix(&uuid.replace('-', ""), 16)
        .ok()?
        .to_le_bytes()
        .to_vec();
    for at in (0..tree_hash.len()).step_by(2) {
        bytes.push(u8::from_str_radix(tree_hash.get(at..at + 2)?, 16).ok()?);
    }
    let digits: Vec<char> = ('A'..='Z').chain('a'..='z').chain('0'..='9').collect();
    let checksum = crc32c::crc32c(&bytes) as usize;
    Some(
        (0..5)
            .map(|place| digits[checksum / digits.len().pow(place) % digits.len()])
            .collect(),
    )
}
