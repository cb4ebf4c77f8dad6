//! A package's crates: those that its manifest lists, and those that Cargo finds by their place.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use toml::de::{DeTable, DeValue};

use super::document::{Fields, Parsed, expect, invalid};
use super::graph::Graph;
use super::manifest::{self, Declared};
use super::{Crate, CrateKind, PackageId};
use overlay_model::tree::{Kind, Tree, normalize};

/// Each kind of program, with its manifest key, its discovery switch and its folder.
const PROGRAMS: [(CrateKind, &str, &str, &str); 4] = [
    (CrateKind::Bin, "bin", "autobins", "src/bin"),
    (CrateKind::Test, "test", "autotests", "tests"),
    (CrateKind::Example, "example", "autoexamples", "examples"),
    (CrateKind::Bench, "bench", "autobenches", "benches"),
];

#[derive(Debug)]
pub(super) struct CrateSettings {
    library: Option<Listed>,
    discover_library: bool,
    is_proc_macro: bool,
    /// Whether other crates can link the library. A `cdylib` or a procedural macro stands alone.
    pub is_linkable: bool,
    /// In the order of [`PROGRAMS`].
    programs: Vec<Programs>,
    build_script: ScriptPath,
}

#[derive(Debug)]
struct Programs {
    listed: Vec<Listed>,
    discover: Option<bool>,
}

#[derive(Debug, Default)]
struct Listed {
    name: Option<String>,
    path: Option<String>,
    edition: Option<u16>,
    required_features: Vec<String>,
}

#[derive(Debug)]
enum ScriptPath {
    Discover,
    None,
    At(String),
}

impl CrateSettings {
    pub fn parse(document: &DeTable, package: &DeTable) -> Parsed<CrateSettings> {
        let library = document.table("lib")?;
        let types = library.map_or(Ok(Vec::new()), |it| it.strings("crate-type"))?;
        let is_proc_macro = library.map_or(Ok(None), |it| it.flag("proc-macro"))? == Some(true)
            || types.iter().any(|it| it == "proc-macro");
        let links = |it: &String| matches!(&**it, "lib" | "rlib" | "dylib");
        let mut programs = Vec::new();
        for (_, key, switch, _) in PROGRAMS {
            let mut listed = Vec::new();
            for (table, range) in document.tables(key)? {
                if table.field("name").is_none() {
                    return Err(invalid(range, format!("this `[[{key}]]` has no `name`")));
                }
                listed.push(Listed::parse(table)?);
            }
            let discover = package.flag(switch)?;
            programs.push(Programs { listed, discover });
        }
        let build_script = match package.field("build") {
            None => ScriptPath::Discover,
            Some(value) => expect(value, "a path or `false`", |value| match value {
                DeValue::Boolean(false) => Some(ScriptPath::None),
                DeValue::Boolean(true) => Some(ScriptPath::At("build.rs".to_owned())),
                _ => value.as_str().map(|path| ScriptPath::At(path.to_owned())),
            })?,
        };
        Ok(CrateSettings {
            library: library.map(Listed::parse).transpose()?,
            discover_library: package.flag("autolib")?.unwrap_or(true),
            is_proc_macro,
            is_linkable: !is_proc_macro && (types.is_empty() || types.iter().any(links)),
            programs,
            build_script,
        })
    }

    /// The name in `[lib]`.
    pub fn library_name(&self) -> Option<&str> {
        self.library.as_ref()?.name.as_deref()
    }
}

impl Listed {
    fn parse(table: &DeTable) -> Parsed<Listed> {
        Ok(Listed {
            name: table.string("name")?.map(str::to_owned),
            path: table.string("path")?.map(str::to_owned),
            edition: table.field("edition").map(manifest::edition).transpose()?,
            required_features: table.strings("required-features")?,
        })
    }
}

/// Looks for one package's crates.
pub(super) struct Finder<'a> {
    pub package: PackageId,
    pub declared: &'a Declared,
    pub dir: &'a Path,
    pub tree: &'a Tree,
}

impl<'a> Finder<'a> {
    /// `None` if the package is not open.
    pub fn new(graph: &'a Graph, package: PackageId, tree: &'a Tree) -> Option<Self> {
        Some(Finder {
            package,
            declared: graph[package].declared.as_ref()?,
            dir: &graph[package].dir,
            tree,
        })
    }

    pub fn library(&self) -> Option<Crate> {
        let settings = &self.declared.crates;
        let name = settings.library_name().unwrap_or(&self.declared.name);
        let kind = match settings.is_proc_macro {
            true => CrateKind::ProcMacro,
            false => CrateKind::Lib,
        };
        let usual = self.dir.join("src/lib.rs");
        match &settings.library {
            Some(listed) => {
                let root = self.root(listed, usual, &[&format!("src/{name}.rs")]);
                Some(self.krate(kind, name, root, listed))
            }
            None => (settings.discover_library && self.tree.is_file(&usual))
                .then(|| self.krate(kind, name, usual, &Listed::default())),
        }
    }

    pub fn build_script(&self) -> Option<Crate> {
        let root = match &self.declared.crates.build_script {
            ScriptPath::None => return None,
            ScriptPath::At(path) => normalize(&self.dir.join(path)),
            ScriptPath::Discover => {
                Some(self.dir.join("build.rs")).filter(|it| self.tree.is_file(it))?
            }
        };
        let name = format!("build-script-{}", root.file_stem()?.display());
        Some(self.krate(CrateKind::BuildScript, &name, root, &Listed::default()))
    }

    /// Binaries, tests, examples and benches.
    pub fn programs(&self) -> Vec<Crate> {
        let mut crates = Vec::new();
        for (&(kind, _, _, folder), programs) in PROGRAMS.iter().zip(&self.declared.crates.programs)
        {
            let folder = self.dir.join(folder);
            let found = self.discover(kind, &folder);
            let by_name: FxHashMap<&str, &PathBuf> =
                found.iter().map(|(name, root)| (&**name, root)).collect();
            let first = crates.len();
            for listed in &programs.listed {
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
            let by_default = programs.listed.is_empty() || self.declared.edition != Some(2015);
            if programs.discover.unwrap_or(by_default) {
                let listed = &crates[first..];
                let names: FxHashSet<&str> = listed.iter().map(|it| &*it.target).collect();
                let roots: FxHashSet<&Path> = listed.iter().map(|it| &*it.root).collect();
                let unlisted: Vec<Crate> = found
                    .into_iter()
                    .filter(|(name, root)| !names.contains(&**name) && !roots.contains(&**root))
                    .map(|(name, root)| self.krate(kind, &name, root, &Listed::default()))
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
            found.push((self.declared.name.clone(), main));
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
    fn root(&self, listed: &Listed, usual: PathBuf, in_2015: &[&str]) -> PathBuf {
        if let Some(path) = &listed.path {
            return normalize(&self.dir.join(path));
        }
        if self.declared.edition != Some(2015) || self.tree.is_file(&usual) {
            return usual;
        }
        let mut older = in_2015.iter().map(|path| self.dir.join(path));
        older.find(|path| self.tree.is_file(path)).unwrap_or(usual)
    }

    fn krate(&self, kind: CrateKind, name: &str, root: PathBuf, listed: &Listed) -> Crate {
        Crate {
            package: self.package,
            name: name.replace('-', "_"),
            target: name.to_owned(),
            kind,
            root,
            edition: listed.edition.or(self.declared.edition).unwrap_or(2015),
            required_features: listed.required_features.clone(),
        }
    }
}
