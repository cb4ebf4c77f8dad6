//! Runs Cargo on a [`StandIn`], in such a way that it can write only there and in its own home.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use serde::Deserialize;
use toml::Value;

use super::lock::{self, LockFile};
use super::stand_in::StandIn;
use crate::config::Config;
use crate::document;
use overlay_model::waiting;

/// Cargo's own default is 30 seconds, several times over.
const NETWORK_TIMEOUT_SECONDS: &str = "10";
/// The minor version in which `resolver.lockfile-path` became stable.
const MOVABLE_LOCK_SINCE: u32 = 97;

/// Every error is the cause in one line.
#[derive(Clone, Copy)]
pub(super) struct Cargo<'a> {
    pub config: &'a Config,
    pub offline: bool,
}

#[derive(Deserialize)]
pub(super) struct Downloaded {
    pub name: String,
    pub version: semver::Version,
    pub source: Option<String>,
    pub manifest_path: PathBuf,
}

/// The lock file that Cargo uses for the workspace in `root`.
pub(crate) fn lock_path(root: &Path, config: &Config) -> PathBuf {
    let is_obeyed = |_: &PathBuf| {
        let output = command(config).arg("--version").output().ok();
        let version = output.and_then(|it| String::from_utf8(it.stdout).ok());
        let minor = version.and_then(|it| it.split('.').nth(1)?.parse::<u32>().ok());
        minor.is_none_or(|it| it >= MOVABLE_LOCK_SINCE)
    };
    let moved = config.lock_file.clone().filter(is_obeyed);
    moved.unwrap_or_else(|| root.join(lock::FILE_NAME))
}

impl Cargo<'_> {
    /// The lock file that Cargo writes. It downloads no crate.
    pub fn resolve(self, stand_in: &StandIn, lock: &LockFile) -> Result<LockFile, String> {
        let read = |path: &Path, _: &[u8]| {
            let text = fs::read_to_string(path)?;
            document::parse(path, &text).map_err(|error| io::Error::other(error.to_string()))
        };
        waiting("Cargo to resolve dependencies", || {
            self.run((stand_in, lock), &["update", "--workspace"], read)
        })
    }

    pub fn download(self, stand_in: &StandIn, lock: &LockFile) -> Result<Vec<Downloaded>, String> {
        #[derive(Deserialize)]
        struct Metadata {
            packages: Vec<Downloaded>,
        }
        waiting("Cargo to download dependencies", || {
            self.run(
                (stand_in, lock),
                &["metadata", "--format-version=1"],
                |_, output| Ok(serde_json::from_slice::<Metadata>(output)?.packages),
            )
        })
    }

    /// `answer` gets the path of the stand-in's lock file, and what Cargo printed.
    fn run<T>(
        self,
        (stand_in, lock): (&StandIn, &LockFile),
        arguments: &[&str],
        answer: impl FnOnce(&Path, &[u8]) -> io::Result<T>,
    ) -> Result<T, String> {
        let attempt = || {
            let scratch = tempfile::tempdir_in(std::path::absolute(env::temp_dir())?)?;
            let written = stand_in.write(lock, scratch.path())?;
            let mut cargo = command(self.config);
            cargo.args(arguments).args(["--quiet", "--color=never"]);
            cargo.args(self.offline.then_some("--offline"));
            cargo.arg("--manifest-path").arg(&written.manifest);
            for setting in &written.settings {
                cargo.args(["--config", setting]);
            }
            confine(&mut cargo, &written.lock, &scratch.path().join("target"));
            let output = cargo.output()?;
            if !output.status.success() {
                let stderr = String::from_utf8_lossy(&output.stderr);
                return Ok(Err(cause(&stderr, scratch.path())));
            }
            answer(&written.lock, &output.stdout).map(Ok)
        };
        attempt().unwrap_or_else(|error: io::Error| Err(format!("could not run Cargo: {error}")))
    }
}

/// Cargo runs where the user's would, so that the same configuration and toolchain apply.
fn command(config: &Config) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(&config.dir).stdin(Stdio::null());
    // A relative home would be looked for, and made, in that folder.
    cargo.env("CARGO_HOME", &config.home);
    // It writes a trace to that folder.
    cargo.env_remove("CARGO_LOG_PROFILE");
    for (name, value) in [
        ("CARGO_NET_RETRY", "0"),
        ("CARGO_HTTP_TIMEOUT", NETWORK_TIMEOUT_SECONDS),
    ] {
        if env::var_os(name).is_none() {
            cargo.env(name, value);
        }
    }
    cargo
}

/// Overrides every setting that tells Cargo where to write, or to run a program that could.
fn confine(cargo: &mut Command, lock: &Path, target: &Path) {
    // `--config` outranks both the environment and configuration files.
    for (key, path) in [
        ("resolver.lockfile-path", lock),
        ("build.build-dir", target),
    ] {
        let path = Value::from(&*path.to_string_lossy());
        cargo.arg("--config").arg(format!("{key}={path}"));
    }
    // These variables outrank `--config`.
    cargo.env("CARGO_TARGET_DIR", target);
    for name in [
        "RUSTC_WRAPPER",
        "RUSTC_WORKSPACE_WRAPPER",
        "CARGO_ENCODED_RUSTFLAGS",
    ] {
        cargo.env(name, "");
    }
}

/// The innermost of Cargo's causes. The outer ones speak of the stand-in.
fn cause(stderr: &str, scratch: &Path) -> String {
    let innermost = stderr
        .rsplit_once("Caused by:")
        .or(stderr.split_once("error: "));
    let text = innermost.map_or(stderr, |it| it.1).trim();
    let line = text.lines().next();
    // The folder's name is random, and output has to be repeatable.
    (line.unwrap_or("Cargo failed without a message")).replace(&*scratch.to_string_lossy(), "")
}
