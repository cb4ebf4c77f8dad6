//! The parts of Cargo's configuration that decide which packages are built, and how.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use miette::miette;
use serde::Deserialize;

use crate::dependency::{Patch, Remote, same_address};
use crate::document::{self, TextOr};
use crate::manifest::DependencyTable;
use crate::profiles::{ProfileTables, Profiles};
use overlay_model::tree::{Tree, normalize};

/// Environment variables with these prefixes bear on what Cargo resolves.
const VARIABLES: [&str; 4] = [
    "CARGO_REGISTRIES_",
    "CARGO_RESOLVER_",
    "CARGO_SOURCE_",
    "CARGO_UNSTABLE_",
];

/// In every list, what takes precedence comes first.
#[derive(Default)]
pub(crate) struct Config {
    /// Where Cargo runs, and so where its search for configuration starts.
    pub dir: PathBuf,
    pub home: PathBuf,
    pub patches: Vec<Patch>,
    /// The `paths` key: folders whose packages take the place of those with their names.
    pub override_dirs: Vec<PathBuf>,
    pub lock_file: Option<PathBuf>,
    pub offline: Option<bool>,
    pub profiles: Profiles,
    /// The variables and files that were read, with their contents, for keys of the cache.
    pub inputs: Vec<(PathBuf, String)>,
    /// Names and addresses.
    registries: Vec<(String, String)>,
    sources: Vec<NamedSource>,
}

/// One file, as it is written.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ConfigFile {
    include: Vec<TextOr<String, Include>>,
    patch: BTreeMap<String, DependencyTable>,
    paths: Vec<String>,
    profile: ProfileTables,
    source: BTreeMap<String, BTreeMap<String, String>>,
    registries: BTreeMap<String, toml::Table>,
    resolver: toml::Table,
    net: toml::Table,
}

#[derive(Deserialize)]
struct Include {
    path: String,
    #[serde(default)]
    optional: bool,
}

/// One `[source.NAME]`.
struct NamedSource {
    name: String,
    remote: Option<Remote>,
    directory: Option<PathBuf>,
    replace_with: Option<String>,
}

/// Where Cargo really gets a source's packages, after source replacement.
pub(crate) enum Supplier<'a> {
    Vendored(&'a Path),
    Remote(Remote),
    /// A folder of `.crate` files, or a mistake that Cargo will report.
    Other,
}

impl Config {
    /// Reads from disk even in a staged check, as Cargo will.
    pub fn read(dir: &Path) -> miette::Result<Config> {
        let path_in = |name| env::var_os(name).and_then(|it| std::path::absolute(it).ok());
        let home = path_in("CARGO_HOME").or_else(|| Some(env::home_dir()?.join(".cargo")));
        let mut config = Config {
            dir: dir.to_owned(),
            home: home.unwrap_or_default(),
            lock_file: path_in("CARGO_RESOLVER_LOCKFILE_PATH"),
            offline: env::var("CARGO_NET_OFFLINE").ok().map(|it| it == "true"),
            ..Config::default()
        };
        config.read_environment();
        let mut folders: Vec<PathBuf> = dir.ancestors().map(|it| it.join(".cargo")).collect();
        if !folders.contains(&config.home) {
            folders.push(config.home.clone());
        }
        for folder in folders {
            let files = ["config", "config.toml"].map(|it| folder.join(it));
            if let Some(path) = files.into_iter().find(|it| it.is_file()) {
                config.read_with_includes(path)?;
            }
        }
        Ok(config)
    }

    fn read_environment(&mut self) {
        for (name, value) in env::vars_os() {
            let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
            let registry = name.strip_prefix("CARGO_REGISTRIES_");
            if let Some(registry) = registry.and_then(|it| it.strip_suffix("_INDEX")) {
                self.registries.push((registry.into(), value.to_string()));
            }
            if VARIABLES.iter().any(|it| name.starts_with(it)) && !name.ends_with("_TOKEN") {
                self.inputs.push((name.as_ref().into(), value.into_owned()));
            }
        }
        self.inputs.sort();
    }

    /// A file outranks those that it includes, and a later include an earlier one.
    fn read_with_includes(&mut self, path: PathBuf) -> miette::Result<()> {
        let first = self.inputs.len();
        let mut pending = vec![path];
        while let Some(path) = pending.pop() {
            if self.inputs[first..].iter().any(|it| it.0 == path) {
                let path = path.display();
                return Err(miette!("Cargo's configuration includes `{path}` twice"));
            }
            let text = Tree::disk().read(&path);
            let text = text.map_err(|error| document::unreadable(&path, &error))?;
            let folder = path.parent().unwrap_or(&path);
            let file: ConfigFile = document::parse(&path, &text)?;
            for include in &file.include {
                let (path, is_optional) = match include {
                    TextOr::Text(path) => (path, false),
                    TextOr::Table(it) => (&it.path, it.optional),
                };
                let path = normalize(&folder.join(path));
                pending.extend((!is_optional || path.exists()).then_some(path));
            }
            self.add(file, folder.parent().unwrap_or(folder));
            self.inputs.push((path, text));
        }
        Ok(())
    }

    /// Takes in what no earlier file has set. Relative paths start at `base`.
    fn add(&mut self, file: ConfigFile, base: &Path) {
        let path = |relative: &str| normalize(&base.join(relative));
        let patches = self.unless_shadowed(Patch::all(&file.patch, &BTreeMap::new(), base));
        self.patches.extend(patches);
        self.override_dirs
            .extend(file.paths.iter().map(|it| path(it)));
        self.profiles.0.push(file.profile);
        for (name, mut keys) in file.source {
            let [branch, tag, rev] = ["branch", "tag", "rev"].map(|it| keys.remove(it));
            let git = keys
                .get("git")
                .map(|url| Remote::git(url, [&branch, &tag, &rev]));
            self.sources.push(NamedSource {
                name,
                remote: git.or(keys.get("registry").map(|url| Remote::index(url))),
                directory: keys.get("directory").map(|it| path(it)),
                replace_with: keys.remove("replace-with"),
            });
        }
        for (name, keys) in file.registries {
            let url = keys.get("index").and_then(|it| it.as_str());
            self.registries
                .extend(url.map(|url| (name, url.to_owned())));
        }
        let lock_file = file
            .resolver
            .get("lockfile-path")
            .and_then(|it| it.as_str());
        self.lock_file = self.lock_file.take().or(lock_file.map(path));
        self.offline = self
            .offline
            .or(file.net.get("offline").and_then(|it| it.as_bool()));
    }

    /// `patches`, less those for which the configuration has an entry with the same key.
    pub fn unless_shadowed(&self, mut patches: Vec<Patch>) -> Vec<Patch> {
        let shadows = |own: &Patch, other: &Patch| {
            own.table == other.table && own.with.name == other.with.name
        };
        patches.retain(|other| !self.patches.iter().any(|own| shadows(own, other)));
        patches
    }

    fn registry(&self, name: &str) -> Option<&str> {
        let as_variable = name.to_uppercase().replace('-', "_");
        let mut registries = self.registries.iter();
        let found = registries.find(|it| it.0 == name || it.0 == as_variable);
        found.map(|it| &*it.1)
    }

    /// The source as a lock file would name it.
    pub fn locate(&self, remote: &Remote) -> Remote {
        let url = match remote {
            Remote::Named(name) => self.registry(name),
            _ => None,
        };
        url.map_or_else(|| remote.clone(), Remote::index)
    }

    /// Whether `[patch.OF]` is for packages from `remote`.
    pub fn is_patch_of(&self, of: &str, remote: &Remote) -> bool {
        match of {
            "crates-io" => *remote == Remote::CratesIo,
            of => same_address(self.registry(of).unwrap_or(of), remote.address()),
        }
    }

    pub fn vendored_dirs(&self) -> impl Iterator<Item = &Path> {
        self.sources.iter().filter_map(|it| it.directory.as_deref())
    }

    /// Follows `replace-with` from `remote`, which has been [located](Config::locate).
    pub fn supplier(&self, remote: &Remote) -> Supplier<'_> {
        let mut defining = self.sources.iter();
        let defining = defining.find(|it| it.remote.as_ref().is_some_and(|it| it.is(remote)));
        let own_name = match (remote, defining) {
            (Remote::CratesIo, _) => "crates-io",
            (_, Some(table)) => &table.name,
            (_, None) => return Supplier::Remote(remote.clone()),
        };
        // One source's keys may be spread over several files.
        let tables = |name| self.sources.iter().filter(move |it| it.name == name);
        let next = |&name: &_| tables(name).find_map(|it| it.replace_with.as_deref());
        // A longer chain is a cycle.
        let chain = std::iter::successors(Some(own_name), next).take(self.sources.len() + 1);
        match chain.last() {
            Some(name) if name != own_name => {
                let directory = tables(name).find_map(|it| it.directory.as_deref());
                let remote = tables(name).find_map(|it| it.remote.clone());
                let remote = remote.or_else(|| self.registry(name).map(Remote::index));
                (directory.map(Supplier::Vendored))
                    .or(remote.map(Supplier::Remote))
                    .unwrap_or(Supplier::Other)
            }
            _ => Supplier::Remote(remote.clone()),
        }
    }
}
