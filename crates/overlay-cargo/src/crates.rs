//! A package's crates: those that its manifest lists, and those that Cargo finds by their place.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use toml::Value;

use super::declared::Declared;
use super::graph::Graph;
use super::manifest::CrateTable;
use super::{Crate, CrateKind, PackageId};
use overlay_model::tree::{Kind, Tree, normalize};

/// Looks for one package's crates.
pub(super) struct CrateFinder<'a> {
    pub package: PackageId,
    pub declared: &'a Declared,
    pub dir: &'a Path,
    pub tree: &'a Tree,
}

impl<'a> CrateFinder<'a> {
    /// `None` if its manifest has not been read.
    pub fn new(graph: &'a Graph, package: PackageId, tree: &'a Tree) -> Option<Self> {
        Some(CrateFinder {
            package,
            declared: graph[package].declared.as_ref()?,
            dir: &graph[package].dir,
            tree,
        })
    }

    pub fn library(&self) -> Option<Crate> {
        let (package, usual) = (self.declared.package(), self.dir.join("src/lib.rs"));
        let Some(listed) = &self.declared.manifest.lib else {
            return (package.autolib != Some(false) && self.tree.is_file(&usual))
                .then(|| self.krate(CrateKind::Lib, &package.name, usual, &CrateTable::default()));
        };
        let kind = match listed.is_proc_macro() {
            true => CrateKind::ProcMacro,
            false => CrateKind::Lib,
        };
        let name = listed.name.as_ref().unwrap_or(&package.name);
        let root = self.root(listed, usual, &[&format!("src/{name}.rs")]);
        Some(self.krate(kind, name, root, listed))
    }

    pub fn build_script(&self) -> Option<Crate> {
        let usual = self.dir.join("build.rs");
        let root = match &self.declared.package().build {
            Some(Value::Boolean(false)) => return None,
            Some(Value::String(path)) => normalize(&self.dir.join(path)),
            Some(_) => usual,
            None => Some(usual).filter(|it| self.tree.is_file(it))?,
        };
        let name = format!("build-script-{}", root.file_stem()?.display());
        Some(self.krate(CrateKind::BuildScript, &name, root, &CrateTable::default()))
    }

    /// Binaries, tests, examples and benches.
    pub fn programs(&self) -> Vec<Crate> {
        let (manifest, package) = (&self.declared.manifest, self.declared.package());
        let mut crates = Vec::new();
        for (kind, folder, tables, discovers) in [
            (CrateKind::Bin, "src/bin", &manifest.bin, package.autobins),
            (CrateKind::Test, "tests", &manifest.test, package.autotests),
            (
                CrateKind::Example,
                "examples",
                &manifest.example,
                package.autoexamples,
            ),
            (
                CrateKind::Bench,
                "benches",
                &manifest.bench,
                package.autobenches,
            ),
        ] {
            let folder = self.dir.join(folder);
            let found = self.discover(kind, &folder);
            let by_name: FxHashMap<&str, &PathBuf> =
                found.iter().map(|(name, root)| (&**name, root)).collect();
            let first = crates.len();
            for listed in tables {
                let name = listed.name.as_deref().unwrap_or_default();
                let usual = by_name.get(name).map(|&root| root.clone());
                let usual = usual.unwrap_or_else(|| folder.join(format!("{name}.rs")));
                let beside = format!("src/{name}.rs");
                let older = match kind {
                    CrateKind::Bin => &[&*beside, "src/main.rs", "src/bin/main.rs"][..],
                    _ => &[],
                };
                crates.push(self.krate(kind, name, self.root(listed, usual, older), listed));
            }
            let by_default = tables.is_empty() || self.declared.edition != 2015;
            if discovers.unwrap_or(by_default) {
                let listed = &crates[first..];
                let names: FxHashSet<&str> = listed.iter().map(|it| &*it.target).collect();
                let roots: FxHashSet<&Path> = listed.iter().map(|it| &*it.root).collect();
                let unlisted: Vec<Crate> = found
                    .into_iter()
                    .filter(|(name, root)| !names.contains(&**name) && !roots.contains(&**root))
                    .map(|(name, root)| self.krate(kind, &name, root, &CrateTable::default()))
                    .collect();
                crates.extend(unlisted);
            }
        }
        crates
    }

    fn discover(&self, kind: CrateKind, folder: &Path) -> Vec<(String, PathBuf)> {
        let mut found = Vec::new();
        let main = self.dir.join("src/main.rs");
        if kind == CrateKind::Bin && self.tree.is_file(&main) {
            found.push((self.declared.package().name.clone(), main));
        }
        for (name, kind) in self.tree.list(folder).unwrap_or_default() {
            let path = folder.join(&name);
            match (kind, name.strip_suffix(".rs")) {
                _ if name.starts_with('.') => {}
                (Kind::File, Some(stem)) => found.push((stem.to_owned(), path)),
                (Kind::Folder, _) if self.tree.is_file(&path.join("main.rs")) => {
                    found.push((name, path.join("main.rs")));
                }
                _ => {}
            }
        }
        found
    }

    /// A file that is missing keeps its usual path, so that reading it reports it.
    fn root(&self, listed: &CrateTable, usual: PathBuf, in_2015: &[&str]) -> PathBuf {
        if let Some(path) = &listed.path {
            return normalize(&self.dir.join(path));
        }
        if self.declared.edition != 2015 || self.tree.is_file(&usual) {
            return usual;
        }
        let mut older = in_2015.iter().map(|path| self.dir.join(path));
        older.find(|path| self.tree.is_file(path)).unwrap_or(usual)
    }

    fn krate(&self, kind: CrateKind, name: &str, root: PathBuf, listed: &CrateTable) -> Crate {
        let edition = listed.edition.as_ref().and_then(|it| it.parse().ok());
        Crate {
            package: self.package,
            name: name.replace('-', "_"),
            target: name.to_owned(),
            kind,
            root,
            edition: edition.unwrap_or(self.declared.edition),
            required_features: listed.required_features.clone(),
        }
    }
}
