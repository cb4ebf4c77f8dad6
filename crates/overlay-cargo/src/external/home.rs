//! Finds the sources that are on this machine already, without starting Cargo.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use semver::Version;
use walkdir::WalkDir;

use crate::config::Config;
use crate::manifest::{FILE_NAME, Manifest};
use overlay_model::tree::Tree;

/// Cargo leaves this file in a folder that it has finished unpacking.
pub(crate) const UNPACKED: &str = ".cargo-ok";
/// How the folders of the default registry start, by the sparse and by the git protocol.
const CRATES_IO_FOLDERS: [&str; 2] = ["index.crates.io-", "github.com-1ecc6299db9ec823"];

/// The manifests in the folders that Cargo's configuration names as sources. They can be edited,
/// so they are part of every key of the cache.
#[derive(Hash)]
pub(super) struct Vendored {
    /// Sorted by folder.
    manifests: Vec<(PathBuf, String)>,
}

impl Vendored {
    pub fn read(config: &Config) -> Vendored {
        let dirs = Vec::from_iter(config.vendored_dirs().flat_map(entries));
        let read = |dir: PathBuf| {
            let text = fs::read_to_string(dir.join(FILE_NAME)).ok()?;
            Some((dir, text))
        };
        let mut manifests: Vec<_> = dirs.into_par_iter().filter_map(read).collect();
        manifests.sort();
        Vendored { manifests }
    }

    /// The package's folder, if it has a name that `cargo vendor` would give it.
    pub fn find(&self, source: &Path, name: &str, version: &Version) -> Option<PathBuf> {
        let version = version.to_string();
        let has_version = |text: &str| text.split(['"', '\'']).any(|it| it == version);
        let dirs = [format!("{name}-{version}"), name.to_owned()].map(|it| source.join(it));
        dirs.into_iter().find(|dir| {
            let found = self.manifests.binary_search_by(|it| it.0.cmp(dir));
            found.is_ok_and(|it| has_version(&self.manifests[it].1))
        })
    }
}

/// The folders in which Cargo unpacks the default registry's packages.
pub(super) fn crates_io_folders(home: &Path) -> Vec<PathBuf> {
    let mut folders = entries(&home.join("registry/src"));
    folders.retain(|dir| {
        CRATES_IO_FOLDERS
            .iter()
            .any(|it| name_of(dir).starts_with(it))
    });
    folders
}

/// Whether such a package has been downloaded from some registry.
pub(super) fn has_archive(home: &Path, name: &str, version: &Version) -> bool {
    let registries = entries(&home.join("registry/cache"));
    registries
        .iter()
        .any(|it| it.join(format!("{name}-{version}.crate")).is_file())
}

pub(super) fn has_clone(home: &Path, url: &str) -> bool {
    // A clone that failed leaves a repository with no objects.
    let has_objects = |dir: &PathBuf| {
        let mut objects = WalkDir::new(dir.join("objects")).into_iter().flatten();
        objects.any(|it| it.file_type().is_file())
    };
    repositories(home, "db", url).iter().any(has_objects)
}

pub(super) fn checkout(home: &Path, url: &str, commit: &str) -> Option<PathBuf> {
    let repositories = repositories(home, "checkouts", url);
    let mut checkouts = repositories.iter().flat_map(|it| entries(it));
    checkouts.find(|dir| commit.starts_with(name_of(dir)) && dir.join(UNPACKED).is_file())
}

/// The name and folder of each package in or under `dir`, the outer ones first.
pub(crate) fn packages_under(dir: &Path) -> Vec<(String, PathBuf)> {
    let is_searched = |it: &walkdir::DirEntry| {
        let name = name_of(it.path());
        it.depth() == 0 || (it.file_type().is_dir() && !name.starts_with('.') && name != "target")
    };
    let dirs = WalkDir::new(dir).sort_by_file_name().into_iter();
    let packages = dirs.filter_entry(is_searched).flatten().filter_map(|dir| {
        let manifest = Manifest::read(dir.path(), &Tree::disk()).ok()?;
        Some((manifest.package?.name, dir.into_path()))
    });
    packages.collect()
}

/// Cargo names them after the last part of the address and a hash.
fn repositories(home: &Path, part: &str, url: &str) -> Vec<PathBuf> {
    let name = url.trim_end_matches('/').rsplit('/').next().unwrap_or(url);
    let name = name.trim_end_matches(".git");
    let mut folders = entries(&home.join("git").join(part));
    folders.retain(|dir| {
        let parts = name_of(dir).trim_end_matches("-shallow").rsplit_once('-');
        parts.is_some_and(|it| it.0.eq_ignore_ascii_case(name))
    });
    folders
}

fn entries(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut paths = Vec::from_iter(entries.map(|it| it.path()));
    paths.sort();
    paths
}

fn name_of(path: &Path) -> &str {
    path.file_name()
        .and_then(|it| it.to_str())
        .unwrap_or_default()
}
