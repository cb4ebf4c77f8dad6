//! Throw-away workspaces and repositories.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use overlay_cargo::{CrateId, PackageId, Project, Request};
use overlay_model::Cond;
use overlay_model::tree::Tree;

pub struct Scratch {
    pub root: PathBuf,
    _dir: tempfile::TempDir,
}

impl Scratch {
    pub fn new() -> Scratch {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().canonicalize().unwrap();
        Scratch { root, _dir: dir }
    }

    /// A virtual workspace whose members have these names and these additions to their manifests.
    pub fn workspace(members: &[(&str, &str)]) -> Scratch {
        let scratch = Scratch::new();
        let names: Vec<&str> = members.iter().map(|it| it.0).collect();
        let manifest =
            format!("[workspace]\nresolver = '2'\nexclude = ['outside']\nmembers = {names:?}\n");
        scratch.write("Cargo.toml", &manifest);
        for (name, rest) in members {
            scratch.package(name, "0.1.0", rest);
        }
        scratch
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: &str, text: &str) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn append(&self, path: &str, text: &str) -> &Self {
        self.write(path, &format!("{}\n{text}\n", self.read(path)))
    }

    /// A library that is named after its folder.
    pub fn package(&self, dir: &str, version: &str, rest: &str) -> &Self {
        let name = dir.rsplit('/').next().unwrap();
        let head = format!("[package]\nname = '{name}'\nversion = '{version}'\nedition = '2021'");
        self.write(&format!("{dir}/Cargo.toml"), &format!("{head}\n{rest}\n"))
            .write(&format!("{dir}/src/lib.rs"), "")
    }

    /// Runs a shell script that sees none of the user's git settings.
    pub fn try_sh(&self, script: &str) -> Output {
        let binary = Path::new(env!("CARGO_BIN_EXE_cargo-overlay-lint"));
        let path = format!(
            "{}:{}",
            binary.parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        let mut sh = Command::new("sh");
        for (name, _) in std::env::vars_os().filter(|it| it.0.to_string_lossy().starts_with("GIT_"))
        {
            sh.env_remove(name);
        }
        for role in ["AUTHOR", "COMMITTER"] {
            sh.env(format!("GIT_{role}_NAME"), "test");
            sh.env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
        }
        sh.args(["-ec", script])
            .current_dir(&self.root)
            .env("PATH", path)
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .output()
            .unwrap()
    }

    pub fn sh(&self, script: &str) -> String {
        let output = self.try_sh(script);
        assert!(
            output.status.success(),
            "{script}\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn request(&self, start: &str) -> Request {
        Request {
            start: self.path(start),
            offline: false,
            locked: false,
        }
    }

    pub fn load(&self) -> Project {
        Project::load(&self.request(""), &Tree::disk()).unwrap()
    }

    pub fn error(&self, start: &str) -> String {
        let error = Project::load(&self.request(start), &Tree::disk())
            .err()
            .expect("an error");
        error
            .to_string()
            .replace(self.root.to_str().unwrap(), "ROOT")
    }
}

/// Finds things by name.
pub trait ByName {
    fn id(&self, package: &str) -> PackageId;
    /// `package` for a library, or `package:target`.
    fn find(&mut self, path: &str) -> CrateId;
    /// That the crate is in the build, and has each of `options`: `name`, `name=value`, or either
    /// after `!`.
    fn with(&mut self, path: &str, options: &[&str]) -> Cond;
    fn searched_names(&self) -> Vec<String>;
}

impl ByName for Project {
    fn id(&self, package: &str) -> PackageId {
        let searched = [self.members(), self.searched()].concat();
        let direct = searched.iter().flat_map(|&id| self.dependencies(id));
        *searched
            .iter()
            .chain(direct)
            .find(|&&id| self.package(id).name == package)
            .expect(package)
    }

    fn find(&mut self, path: &str) -> CrateId {
        let Some((package, target)) = path.split_once(':') else {
            return self.library(self.id(path), &Tree::disk()).unwrap();
        };
        let crates = self.crates(self.id(package), &Tree::disk());
        crates
            .into_iter()
            .rfind(|&id| self.krate(id).target == target)
            .expect(path)
    }

    fn with(&mut self, path: &str, options: &[&str]) -> Cond {
        let krate = self.find(path);
        let mut conds = vec![self.present(krate)];
        for option in options {
            let bare = option.trim_start_matches('!');
            let (name, value) = bare
                .split_once('=')
                .map_or((bare, None), |it| (it.0, Some(it.1)));
            let cond = self.option(krate, name, value);
            conds.push(if option.starts_with('!') { !cond } else { cond });
        }
        self.builds().all(conds)
    }

    fn searched_names(&self) -> Vec<String> {
        let packages = self.searched().into_iter().map(|id| self.package(id));
        let mut names: Vec<String> = packages
            .map(|it| format!("{} {}", it.name, it.version))
            .collect();
        names.sort();
        names
    }
}

/// Crates, each with options as [`ByName::with`] takes them.
pub type Build<'a> = &'a [(&'a str, &'a [&'a str])];

pub fn cond(project: &mut Project, build: Build) -> Cond {
    let conds: Vec<Cond> = build
        .iter()
        .map(|(path, options)| project.with(path, options))
        .collect();
    project.builds().all(conds)
}
