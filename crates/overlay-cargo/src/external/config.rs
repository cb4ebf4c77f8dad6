//! The parts of Cargo's configuration that decide where packages come from.

use std::env;
use std::path::{Path, PathBuf};

use crate::dependency::{self, Patch, Remote, same_address};
use crate::document::{self, Fields, as_table};
use overlay_model::tree::Tree;

#[derive(Default)]
pub(crate) struct Config {
    pub home: PathBuf,
    /// Those that take precedence come first.
    pub patches: Vec<Patch>,
    /// The files and variables that were read, for keys of the cache.
    pub inputs: Vec<(PathBuf, String)>,
    /// Names and addresses.
    registries: Vec<(String, String)>,
}

impl Config {
    /// Reads from disk even in a staged check, as Cargo will.
    pub fn read(root: &Path) -> miette::Result<Config> {
        let variable = |name| env::var_os(name).and_then(|it| std::path::absolute(it).ok());
        let home = variable("CARGO_HOME").or_else(|| Some(env::home_dir()?.join(".cargo")));
        let mut config = Config {
            home: home.unwrap_or_default(),
            ..Config::default()
        };
        for (name, value) in env::vars_os() {
            let registry = name
                .to_str()
                .and_then(|it| it.strip_prefix("CARGO_REGISTRIES_"));
            if let Some(registry) = registry.and_then(|it| it.strip_suffix("_INDEX")) {
                let url = value.to_string_lossy().into_owned();
                config.registries.push((registry.to_owned(), url.clone()));
                config.inputs.push((name.into(), url));
            }
        }
        config.inputs.sort();
        let mut folders: Vec<PathBuf> = root.ancestors().map(|it| it.join(".cargo")).collect();
        if !folders.contains(&config.home) {
            folders.push(config.home.clone());
        }
        for folder in folders {
            let mut files = ["config", "config.toml"]
                .map(|it| folder.join(it))
                .into_iter();
            let Some(path) = files.find(|it| it.is_file()) else {
                continue;
            };
            let text = Tree::disk().read(&path);
            let text = text.map_err(|error| document::unreadable(&path, &error))?;
            let base = folder.parent().unwrap_or(&folder);
            document::parse(&path, &text, |file| {
                config.patches.extend(dependency::patches(file, base)?);
                for source in file.table("source")?.into_iter().flat_map(|it| it.values()) {
                    // Vendoring again changes which versions there are to choose from.
                    if let Some(dir) = as_table(source)?.string("directory")? {
                        let dir = base.join(dir);
                        let changed = dir.metadata().and_then(|it| it.modified()).ok();
                        config.inputs.push((dir, format!("{changed:?}")));
                    }
                }
                for (name, registry) in file.table("registries")?.into_iter().flatten() {
                    if let Some(url) = as_table(registry)?.string("index")? {
                        config
                            .registries
                            .push((name.get_ref().to_string(), url.to_owned()));
                    }
                }
                Ok(())
            })?;
            config.inputs.push((path, text));
        }
        Ok(config)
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

    /// Whether `patch` is for packages from `remote`.
    pub fn applies(&self, patch: &Patch, remote: &Remote) -> bool {
        match &*patch.of {
            "crates-io" => *remote == Remote::CratesIo,
            of => same_address(self.registry(of).unwrap_or(of), remote.address()),
        }
    }
}
