//! `Project.toml`.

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
    /// The older name of `entryfile`, which wins over it.
    pub path: Option<String>,
    pub entryfile: Option<String>,
    pub manifest: Option<String>,
    pub workspace: Workspace,
    pub deps: BTreeMap<String, String>,
    pub weakdeps: BTreeMap<String, String>,
    pub extensions: BTreeMap<String, OneOrMany>,
    pub sources: BTreeMap<String, Source>,
    pub compat: BTreeMap<String, toml::Value>,
}

#[derive(Default, Deserialize)]
pub struct Workspace {
    projects: Option<OneOrMany>,
}

#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

#[derive(Deserialize)]
pub struct Source {
    pub path: Option<String>,
}

impl OneOrMany {
    pub fn names(&self) -> &[String] {
        match self {
            OneOrMany::One(name) => std::slice::from_ref(name),
            OneOrMany::Many(names) => names,
        }
    }
}

impl Project {
    /// The project in `dir`, if it has one.
    pub fn read(tree: &Tree, dir: &Path) -> miette::Result<Option<Project>> {
        let file = project_file(tree, dir);
        file.map(|file| read_toml(tree, &file)).transpose()
    }

    /// The file that loading it starts with. An environment has none.
    pub fn entry(&self, dir: &Path) -> Option<PathBuf> {
        let usual = format!("src/{}.jl", self.name.as_ref()?);
        let file = self.path.as_ref().or(self.entryfile.as_ref());
        Some(normalize(&dir.join(file.unwrap_or(&usual))))
    }

    /// The folders of the projects that share its manifest.
    pub fn members(&self, dir: &Path) -> impl Iterator<Item = PathBuf> {
        let names = self.workspace.projects.iter().flat_map(OneOrMany::names);
        names.map(move |it| normalize(&dir.join(it)))
    }
}

/// The `Project.toml` of `dir`, under either of its names.
pub fn project_file(tree: &Tree, dir: &Path) -> Option<PathBuf> {
    let files = ["JuliaProject.toml", "Project.toml"].map(|name| dir.join(name));
    files.into_iter().find(|file| tree.is_file(file))
}

/// The folder of the nearest package at or above `dir`, past environments such as `test/`.
pub fn package_around<'d>(tree: &Tree, dir: &'d Path) -> Option<&'d Path> {
    dir.ancestors().find(|dir| match Project::read(tree, dir) {
        Ok(project) => project
            .and_then(|it| it.entry(dir))
            .is_some_and(|it| tree.is_file(&it)),
        // Loading it says what is wrong.
        Err(_) => true,
    })
}

pub fn read_toml<T: DeserializeOwned>(tree: &Tree, file: &Path) -> miette::Result<T> {
    let text = tree.read(file).into_diagnostic();
    (text.and_then(|text| toml::from_str(&text).into_diagnostic()))
        .wrap_err_with(|| format!("could not read {}", file.display()))
}

/// Through links, one folder has many paths.
pub fn real_path(dir: &Path) -> PathBuf {
    dir.canonicalize().unwrap_or_else(|_| dir.to_owned())
}
