//! Scratch workspaces, and the command run on them. Use it with `#[path = "../support/mod.rs"]`.

// Each test program uses its own part of this.
#![allow(dead_code)]

pub mod markup;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");
pub const COMMAND: &str = env!("CARGO_BIN_EXE_cargo-overlay-lint");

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
    pub fn empty() -> Self {
        let folder = tempfile::Builder::new()
            .prefix("overlay")
            .tempdir()
            .unwrap();
        Scratch {
            root: folder.path().canonicalize().unwrap(),
            _folder: folder,
        }
    }

    /// The workspace that `text` describes in [`markup`].
    pub fn new(text: &str) -> Self {
        let scratch = Scratch::empty();
        for (path, text) in markup::with_manifests(markup::files(text)) {
            scratch.write(&path, text);
        }
        scratch
    }

    /// A virtual workspace of empty libraries, with these names and additions to their manifests.
    pub fn workspace(members: &[(&str, &str)]) -> Self {
        let scratch = Scratch::empty();
        let names: Vec<&str> = members.iter().map(|it| it.0).collect();
        let manifest =
            format!("[workspace]\nresolver = '2'\nexclude = ['outside']\nmembers = {names:?}\n");
        scratch.write("Cargo.toml", manifest);
        for (name, rest) in members {
            scratch.package(name, "0.1.0", rest);
        }
        scratch
    }

    /// Adds an empty library that is named after its folder.
    pub fn package(&self, dir: &str, version: &str, rest: &str) -> &Self {
        let name = dir.rsplit('/').next().unwrap();
        let head = format!("[package]\nname = '{name}'\nversion = '{version}'\nedition = '2021'");
        self.write(&format!("{dir}/Cargo.toml"), format!("{head}\n{rest}\n"))
            .write(&format!("{dir}/src/lib.rs"), "")
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: &str, text: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    pub fn append(&self, path: &str, text: &str) -> &Self {
        self.write(path, format!("{}\n{text}\n", self.read(path)))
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
        run(isolate(&mut Command::new("git"), &self.root).args(arguments)).expect(0);
    }

    /// Runs a shell script in the root, with the command on its `PATH`.
    pub fn try_sh(&self, script: &str) -> Output {
        let folder = Path::new(COMMAND).parent().unwrap().display();
        let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
        let mut sh = Command::new("sh");
        run(isolate(&mut sh, &self.root)
            .env("PATH", path)
            .args(["-ec", script]))
    }

    /// The same for a script that has to succeed. Returns what it prints.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let output = self.try_sh(script);
        assert_eq!(output.status, 0, "{script}: {}", output.stderr);
        output.stdout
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
    let mut command = Command::new(COMMAND);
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

/// Runs in `folder`, and sees none of the user's settings for git or for colour.
fn isolate<'c>(command: &'c mut Command, folder: &Path) -> &'c mut Command {
    let of_output = [
        "CARGO_TERM_COLOR",
        "CLICOLOR",
        "CLICOLOR_FORCE",
        "COLUMNS",
        "NO_COLOR",
    ];
    for name in of_output.into_iter().chain(["GITHUB_WORKSPACE"]) {
        command.env_remove(name);
    }
    for (name, _) in std::env::vars_os().filter(|it| it.0.to_string_lossy().starts_with("GIT_")) {
        command.env_remove(name);
    }
    for role in ["AUTHOR", "COMMITTER"] {
        command.env(format!("GIT_{role}_NAME"), "test");
        command.env(format!("GIT_{role}_EMAIL"), "test@example.com");
    }
    command
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .current_dir(folder)
}

/// Holds `text` to the `expected.txt` in `folder`, which `SNAPSHOTS=overwrite` renews.
#[track_caller]
pub fn assert_snapshot(folder: &Path, text: String) {
    let expected = snapbox::Data::read_from(&folder.join("expected.txt"), None);
    snapbox::assert_data_eq!(text, expected.raw());
}
