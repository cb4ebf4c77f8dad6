//! `Project.toml` and `Manifest.toml`, and where a depot keeps what a manifest lists.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use miette::{Context, IntoDiagnostic};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use overlay_model::tree::{Tree, normalize};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Project {
    pub name: Option<String>,
    pub uuid: Option<String>,
    pub version: String,
    #[serde(alias = "path")]
    pub entryfile: Option<String>,
    pub deps: BTreeMap<String, String>,
    pub weakdeps: BTreeMap<String, String>,
    pub extensions: BTreeMap<String, Triggers>,
    pub sources: BTreeMap<String, Source>,
    pub compat: BTreeMap<String, toml::Value>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Triggers {
    One(String),
    Many(Vec<String>),
}

impl Triggers {
    pub fn names(&self) -> &[String] {
        match self {
            Triggers::One(name) => std::slice::from_ref(name),
            Triggers::Many(names) => names,
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Source {
    pub uuid: Option<String>,
    pub path: Option<String>,
    git_tree_sha1: Option<String>,
}

pub fn project_file(tree: &Tree, dir: &Path) -> Option<PathBuf> {
    let mut files = ["JuliaProject.toml", "Project.toml"]
        .into_iter()
        .map(|name| dir.join(name));
    files.find(|file| tree.is_file(file))
}

pub fn read<T: DeserializeOwned>(tree: &Tree, file: &Path) -> miette::Result<T> {
    let text = tree.read(file).into_diagnostic();
    (text.and_then(|text| toml::from_str(&text).into_diagnostic()))
        .wrap_err_with(|| format!("could not read {}", file.display()))
}

/// Where the manifest in `dir` says that each package is, by UUID. A manifest is usually ignored
/// by git, so it is read from disk.
pub fn manifest(
    dir: &Path,
    depots: &[PathBuf],
    julia: Option<&semver::Version>,
) -> miette::Result<Vec<(String, PathBuf)>> {
    let disk = Tree::disk();
    let suffix = julia.map(|it| format!("-v{}.{}", it.major, it.minor));
    let suffixes = suffix.iter().map(String::as_str).chain([""]);
    let mut files = suffixes.flat_map(|it| {
        ["JuliaManifest", "Manifest"].map(|stem| dir.join(format!("{stem}{it}.toml")))
    });
    let Some(file) = files.find(|file| disk.is_file(file)) else {
        return Ok(Vec::new());
    };
    let mut table: toml::Table = read(&disk, &file)?;
    // The first format has the packages at the top.
    let packages = match table.remove("manifest_format") {
        Some(_) => table
            .remove("deps")
            .unwrap_or_else(|| toml::Table::new().into()),
        None => table.into(),
    };
    let packages: BTreeMap<String, Vec<Source>> = (packages.try_into().into_diagnostic())
        .wrap_err_with(|| format!("could not read {}", file.display()))?;
    let locate = |name: &str, source: &Source| {
        let uuid = source.uuid.as_ref()?;
        let folder = match (&source.path, &source.git_tree_sha1) {
            (Some(path), _) => normalize(&dir.join(path)),
            (None, tree_hash) => {
                let slug = slug(uuid, tree_hash.as_ref()?)?;
                let mut folders = depots
                    .iter()
                    .map(|it| it.join("packages").join(name).join(&slug));
                folders.find(|it| disk.is_dir(it))?
            }
        };
        Some((uuid.clone(), folder))
    };
    let entries = packages
        .iter()
        .flat_map(|(name, all)| all.iter().map(move |it| (name, it)));
    Ok(entries
        .filter_map(|(name, source)| locate(name, source))
        .collect())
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
