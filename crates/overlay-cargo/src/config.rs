//! The parts of Cargo's configuration that decide which packages are built, and how.

use std::env;
use std::path::{Path, PathBuf};

use miette::miette;
use toml::de::{DeTable, DeValue};

use crate::dependency::{self, Patch, Remote, same_address};
use crate::document::{self, Fields, Parsed, as_str, as_table, expect, invalid};
use crate::profiles::Profiles;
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
    sources: Vec<SourceTable>,
}

/// One `[source.NAME]`.
#[derive(Default)]
struct SourceTable {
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
            pending.extend(document::parse(&path, &text, |file| {
                self.add(file, folder.parent().unwrap_or(folder))?;
                includes(file, folder)
            })?);
            self.inputs.push((path, text));
        }
        Ok(())
    }

    /// Takes in what no earlier file has set. Relative paths start at `base`.
    fn add(&mut self, file: &DeTable, base: &Path) -> Parsed<()> {
        let path = |relative: &str| normalize(&base.join(relative));
        let patches = self.unless_shadowed(dependency::patches(file, base)?);
        self.patches.extend(patches);
        let override_dirs = file.strings("paths")?;
        self.override_dirs
            .extend(override_dirs.iter().map(|it| path(it)));
        self.profiles.add_below(Profiles::parse(file)?);
        for (name, table) in file.table("source")?.into_iter().flatten() {
            let table = as_table(table)?;
            let registry = table.string("registry")?.map(Remote::index);
            self.sources.push(SourceTable {
                name: name.get_ref().to_string(),
                remote: Remote::git(table)?.or(registry),
                directory: table.string("directory")?.map(path),
                replace_with: table.string("replace-with")?.map(str::to_owned),
            });
        }
        for (name, registry) in file.table("registries")?.into_iter().flatten() {
            if let Some(url) = as_table(registry)?.string("index")? {
                let name = name.get_ref().to_string();
                self.registries.push((name, url.to_owned()));
            }
        }
        if let (None, Some(resolver)) = (&self.lock_file, file.table("resolver")?) {
            self.lock_file = resolver.string("lockfile-path")?.map(path);
        }
        if let (None, Some(net)) = (self.offline, file.table("net")?) {
            self.offline = net.flag("offline")?;
        }
        Ok(())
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

/// The files that `include` names, less the optional ones that do not exist.
fn includes(file: &DeTable, folder: &Path) -> Parsed<Vec<PathBuf>> {
    let Some(list) = file.field("include") else {
        return Ok(Vec::new());
    };
    let mut paths = Vec::new();
    for item in expect(list, "an array", DeValue::as_array)?.iter() {
        let (path, is_optional) = match item.get_ref().as_table() {
            Some(table) => {
                let missing = || invalid(item.span(), "this include has no `path`");
                let path = table.string("path")?.ok_or_else(missing)?;
                (path, table.flag("optional")? == Some(true))
            }
            None => (as_str(item)?, false),
        };
        let path = normalize(&folder.join(path));
        if !is_optional || path.exists() {
            paths.push(path);
        }
    }
    Ok(paths)
}
