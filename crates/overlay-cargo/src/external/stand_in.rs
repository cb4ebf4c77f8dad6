//! Puts a question to Cargo through a made-up package that has only the dependencies in question.
//! Cargo never sees the workspace, so it changes nothing there and needs nothing else of it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use serde::Deserialize;
use toml::{Table, Value};

use super::lock;
use crate::dependency::{Patch, Remote, Source};
use crate::manifest;

/// Cargo's own default is 30 seconds, several times over.
const NETWORK_TIMEOUT_SECONDS: &str = "10";

pub(super) struct StandIn<'a> {
    pub manifest: String,
    /// A lock file whose versions are to be kept.
    pub seed: &'a str,
    /// Cargo runs here, so that the workspace's configuration and toolchain apply.
    pub root: &'a Path,
    pub home: &'a Path,
    pub offline: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash, Clone)]
pub(super) struct Wanted {
    pub remote: Remote,
    pub package: String,
    pub requirement: Option<String>,
    pub features: BTreeSet<String>,
    pub default_features: bool,
}

#[derive(Deserialize)]
pub(super) struct Downloaded {
    pub name: String,
    pub version: String,
    pub source: Option<String>,
    pub manifest_path: PathBuf,
}

pub(super) fn manifest<'a>(
    wanted: impl IntoIterator<Item = &'a Wanted>,
    patches: impl IntoIterator<Item = &'a Patch>,
) -> String {
    let mut dependencies = Table::new();
    for wanted in wanted {
        let source = Source::Remote(wanted.remote.clone());
        let mut entry = entry(&wanted.package, &source, wanted.requirement.clone());
        entry.insert("default-features".into(), wanted.default_features.into());
        entry.insert(
            "features".into(),
            Vec::from_iter(wanted.features.clone()).into(),
        );
        dependencies.insert(format!("d{}", dependencies.len()), entry.into());
    }
    let mut by_source = Table::new();
    for Patch { of, with } in patches {
        let requirement = with.requirement.as_ref().map(ToString::to_string);
        let entry = entry(with.package_name(), &with.source, requirement);
        if let Value::Table(entries) = by_source.entry(of).or_insert(Table::new().into()) {
            entries.entry(&with.name).or_insert(entry.into());
        }
    }
    let mut manifest = toml::toml! {
        [package]
        name = "overlay-lint-stand-in"
        version = "0.0.0"
        edition = "2021"
        [lib]
        path = "lib.rs"
        [workspace]
    };
    manifest.insert("dependencies".into(), dependencies.into());
    manifest.insert("patch".into(), by_source.into());
    manifest.to_string()
}

fn entry(package: &str, source: &Source, requirement: Option<String>) -> Table {
    let mut entry = Table::new();
    let mut set = |key: &str, value: &str| entry.insert(key.to_owned(), value.into());
    set("package", package);
    requirement.and_then(|requirement| set("version", &requirement));
    match source {
        Source::Path(dir) => set("path", &dir.to_string_lossy()),
        Source::Remote(Remote::Named(name)) => set("registry", name),
        Source::Remote(Remote::Index(url)) => set("registry-index", url),
        Source::Remote(Remote::Git { url, reference }) => {
            set("git", url);
            reference.as_ref().and_then(|(key, value)| set(key, value))
        }
        Source::Remote(Remote::CratesIo) | Source::Inherited => None,
    };
    entry
}

impl StandIn<'_> {
    /// The lock file that Cargo writes. It downloads no crate.
    pub fn resolve(&self) -> Result<String, String> {
        self.run(&["update", "--workspace"], |dir, _| {
            fs::read_to_string(dir.join(lock::FILE_NAME))
        })
    }

    pub fn download(&self) -> Result<Vec<Downloaded>, String> {
        #[derive(Deserialize)]
        struct Metadata {
            packages: Vec<Downloaded>,
        }
        self.run(&["metadata", "--format-version=1"], |_, output| {
            Ok(serde_json::from_slice::<Metadata>(output)?.packages)
        })
    }

    fn run<T>(
        &self,
        arguments: &[&str],
        answer: impl FnOnce(&Path, &[u8]) -> io::Result<T>,
    ) -> Result<T, String> {
        let attempt = || {
            let dir = tempfile::tempdir_in(std::path::absolute(env::temp_dir())?)?;
            let path = dir.path().join(manifest::FILE_NAME);
            fs::write(&path, &self.manifest)?;
            fs::write(dir.path().join("lib.rs"), "")?;
            if !self.seed.is_empty() {
                fs::write(dir.path().join(lock::FILE_NAME), self.seed)?;
            }
            let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
            cargo
                .args(arguments)
                .args(["--quiet", "--color=never", "--manifest-path"]);
            cargo.arg(path).args(self.offline.then_some("--offline"));
            for (name, value) in [
                ("CARGO_NET_RETRY", "0"),
                ("CARGO_HTTP_TIMEOUT", NETWORK_TIMEOUT_SECONDS),
            ] {
                if env::var_os(name).is_none() {
                    cargo.env(name, value);
                }
            }
            confine(&mut cargo, dir.path(), self.home);
            let output = cargo.current_dir(self.root).stdin(Stdio::null()).output()?;
            if !output.status.success() {
                return Ok(Err(cause(&String::from_utf8_lossy(&output.stderr))));
            }
            answer(dir.path(), &output.stdout).map(Ok)
        };
        attempt().unwrap_or_else(|error| Err(format!("could not run Cargo: {error}")))
    }
}

/// Overrides every setting by which Cargo would write outside `dir` and its own home, or would
/// run a program that could.
fn confine(cargo: &mut Command, dir: &Path, home: &Path) {
    // `--config` outranks both the environment and configuration files.
    for (key, name) in [
        ("resolver.lockfile-path", lock::FILE_NAME),
        ("build.build-dir", "target"),
    ] {
        let path = Value::from(&*dir.join(name).to_string_lossy());
        cargo.arg("--config").arg(format!("{key}={path}"));
    }
    // These variables outrank `--config`.
    cargo.env("CARGO_TARGET_DIR", dir.join("target"));
    for name in [
        "RUSTC_WRAPPER",
        "RUSTC_WORKSPACE_WRAPPER",
        "CARGO_ENCODED_RUSTFLAGS",
    ] {
        cargo.env(name, "");
    }
    // It writes a trace to the current folder.
    cargo.env_remove("CARGO_LOG_PROFILE");
    // A relative home would be looked for, and made, in the folder that Cargo runs in.
    cargo.env("CARGO_HOME", home);
}

/// The innermost of Cargo's causes. The outer ones speak of the made-up package.
fn cause(stderr: &str) -> String {
    let innermost = stderr
        .rsplit_once("Caused by:")
        .or(stderr.split_once("error: "));
    let text = innermost.map_or(stderr, |it| it.1).trim();
    let line = text
        .lines()
        .next()
        .unwrap_or("Cargo failed without a message");
    line.to_owned()
}
