//! Scratch workspaces, and the command run on them. Use it with `#[path = "../support/mod.rs"]`.

// Each test program uses its own part of this.
#![allow(dead_code)]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// A workspace in a temporary folder, outside any repository.
pub struct Scratch {
    pub root: PathBuf,
    _folder: TempDir,
}

#[derive(Debug)]
pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    /// In `text`, a line `//- PATH` starts a file, and a later file replaces an earlier one.
    ///
    /// Each folder with a `src/` is a member. Unless its `Cargo.toml` has a `[package]`, it gets
    /// the features `a`, `b` and `c` and depends on `device-overlay` and on each member that its
    /// sources name as `member::`; what its `Cargo.toml` does have follows those dependencies.
    pub fn new(text: &str) -> Self {
        let folder = tempfile::Builder::new()
            .prefix("overlay")
            .tempdir()
            .unwrap();
        let scratch = Scratch {
            root: folder.path().canonicalize().unwrap(),
            _folder: folder,
        };
        for (path, text) in with_manifests(files(text)) {
            scratch.write(&path, text);
        }
        scratch
    }

    pub fn write(&self, path: &str, text: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Runs the command in the workspace's root.
    pub fn lint(&self, arguments: &[&str]) -> Output {
        run(command(&self.root).args(arguments))
    }

    /// Each finding as its lint and the `file:line` of each label.
    pub fn findings(&self) -> Vec<String> {
        self.lint(&["--message-format", "json"]).findings()
    }

    pub fn cargo(&self, arguments: &[&str]) -> Output {
        cargo(&self.root, arguments)
    }

    pub fn git(&self, arguments: &[&str]) {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
        let mut git = Command::new("git");
        run(isolate(&mut git, &self.root).args(identity).args(arguments)).expect(0);
    }

    /// Makes it a repository with everything committed.
    pub fn commit(&self) {
        self.git(&["init", "--quiet"]);
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--message", "state"]);
    }
}

impl Output {
    #[track_caller]
    pub fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(all.contains(words), "no {words:?} in:\n{all}");
        self
    }

    /// The `message` of each line of the `json` format.
    #[track_caller]
    pub fn messages(&self) -> Vec<Value> {
        assert!(self.status < 2, "{}", self.stderr);
        let lines = self.stdout.lines();
        (lines.map(|line| serde_json::from_str::<Value>(line).unwrap()["message"].take())).collect()
    }

    /// Such as `hidden-override a/src/lib.rs:3 b/src/lib.rs:7`, from the `json` format.
    #[track_caller]
    pub fn findings(&self) -> Vec<String> {
        let describe = |message: Value| {
            let mut words = message["code"]["code"].as_str().unwrap().to_owned();
            for span in message["spans"].as_array().unwrap() {
                words += &format!(
                    " {}:{}",
                    span["file_name"].as_str().unwrap(),
                    span["line_start"]
                );
            }
            words
        };
        self.messages().into_iter().map(describe).collect()
    }
}

/// The command, in `folder`, with none of the environment that changes its output.
pub fn command(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-overlay-lint"));
    isolate(&mut command, folder);
    command
}

/// Runs Cargo with the target folder that all tests share.
pub fn cargo(folder: &Path, arguments: &[&str]) -> Output {
    let mut cargo = Command::new(env!("CARGO"));
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("target");
    // Cargo takes members at the same path in two workspaces for one package, and goes by its
    // files' times. So one workspace builds at a time, and its files are made the newest.
    let lock = fs::File::create(target.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    for entry in WalkDir::new(folder).into_iter().map(Result::unwrap) {
        if entry.path().extension().is_some_and(|it| it == "rs") {
            let file = fs::File::options().write(true).open(entry.path()).unwrap();
            file.set_modified(SystemTime::now()).unwrap();
        }
    }
    isolate(&mut cargo, folder).env("CARGO_TARGET_DIR", target);
    run(cargo.args(arguments))
}

pub fn run(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    Output {
        status: output.status.code().unwrap_or(-1),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

fn isolate<'c>(command: &'c mut Command, folder: &Path) -> &'c mut Command {
    let of_output = [
        "CARGO_TERM_COLOR",
        "CLICOLOR",
        "CLICOLOR_FORCE",
        "COLUMNS",
        "NO_COLOR",
    ];
    let of_checkout = [
        "GITHUB_WORKSPACE",
        "GIT_DIR",
        "GIT_INDEX_FILE",
        "GIT_WORK_TREE",
    ];
    for name in of_output.into_iter().chain(of_checkout) {
        command.env_remove(name);
    }
    command
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .current_dir(folder)
}

fn files(text: &str) -> BTreeMap<String, String> {
    let text = format!("\n{text}");
    let files = text.split("\n//- ").skip(1).map(|file| {
        let (path, text) = file.split_once('\n').unwrap_or((file, ""));
        (path.trim().to_owned(), format!("{}\n", text.trim_end()))
    });
    files.collect()
}

fn with_manifests(mut files: BTreeMap<String, String>) -> BTreeMap<String, String> {
    let mut named: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (path, text) in &files {
        if let Some((member, _)) = path.split_once("/src/") {
            let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
            let roots = text
                .split("::")
                .filter_map(|it| it.rsplit(is_separator).next());
            named
                .entry(member.into())
                .or_default()
                .extend(roots.map(String::from));
        }
    }
    let overlay = Path::new(REPOSITORY).join("crates/device-overlay");
    for (member, names) in &named {
        let manifest = files.entry(format!("{member}/Cargo.toml")).or_default();
        if !manifest.contains("[package]") {
            let others = names
                .iter()
                .filter(|&it| it != member && named.contains_key(it));
            let others = String::from_iter(others.map(|it| format!("{it}.path = '../{it}'\n")));
            *manifest = format!(
                "[package]\nname = '{member}'\nversion = '0.1.0'\nedition = '2024'\n\
                 [features]\na = []\nb = []\nc = []\n\
                 [dependencies]\ndevice-overlay.path = {overlay:?}\n{others}{manifest}"
            );
        }
    }
    let root = files.entry("Cargo.toml".into()).or_default();
    if !root.contains("[workspace]") && !root.contains("[package]") {
        let members = Vec::from_iter(named.keys());
        *root = format!("[workspace]\nresolver = '3'\nmembers = {members:?}\n{root}");
    }
    files
}

/// Holds `text` to the `expected.txt` in `folder`, which `SNAPSHOTS=overwrite` renews.
#[track_caller]
pub fn assert_snapshot(folder: &Path, text: String) {
    let expected = snapbox::Data::read_from(&folder.join("expected.txt"), None);
    snapbox::assert_data_eq!(text, expected.raw());
}
