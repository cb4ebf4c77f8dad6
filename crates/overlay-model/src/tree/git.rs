//! Runs git on the right repository, also from inside a hook.
//!
//! Git tells a hook where the committing repository and its index are through variables. They say
//! nothing of a submodule or a sibling, and would make git mistake one for the other, so each is
//! passed on only to the repository that it describes.

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use miette::miette;

use super::normalize;

/// Those of `git rev-parse --local-env-vars` that hold a path, but for the index's.
const LOCATIONS: [&str; 5] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
];
const INDEX: &str = "GIT_INDEX_FILE";

pub struct Repository {
    /// The top folder of its work tree.
    pub top: PathBuf,
    git_dir: PathBuf,
    /// What git has to be told, beside starting in `top`.
    variables: Vec<(&'static str, PathBuf)>,
}

impl Repository {
    pub fn around(dir: &Path) -> miette::Result<Repository> {
        let discovered = Repository::locate(dir, Vec::new());
        let mut repository = match (discovered, Repository::named_by_variables()) {
            // `GIT_DIR` alone makes any folder the top one, so it is better to have found it.
            (Ok(found), Some(named)) if is_same(&found.git_dir, &named.git_dir) => {
                match variable("GIT_WORK_TREE") {
                    Some(_) => named,
                    None => Repository {
                        top: found.top,
                        ..named
                    }
                    .pinned(),
                }
            }
            (Ok(found), Some(named))
                if found.top != named.top && is_inside(&found.top, &named.top) =>
            {
                found
            }
            (_, Some(named)) if is_inside(dir, &named.top) => named,
            (discovered, _) => discovered?,
        };
        let index = variable(INDEX).map(|it| repository.top.join(it));
        let index = index.filter(|it| repository.owns_index(it));
        repository.variables.extend(index.map(|it| (INDEX, it)));
        Ok(repository)
    }

    fn named_by_variables() -> Option<Repository> {
        let absolute = |name| Some((name, std::path::absolute(variable(name)?).ok()?));
        // The last one is a list.
        let (lists, paths) = LOCATIONS.split_last()?;
        let mut variables: Vec<_> = paths.iter().copied().filter_map(absolute).collect();
        variables.first()?;
        variables.extend(variable(lists).map(|it| (*lists, it)));
        Some(Repository::locate(Path::new("."), variables).ok()?.pinned())
    }

    fn locate(dir: &Path, variables: Vec<(&'static str, PathBuf)>) -> miette::Result<Repository> {
        let mut repository = Repository {
            top: dir.to_owned(),
            git_dir: PathBuf::new(),
            variables,
        };
        let lines = repository.output(&["rev-parse", "--show-toplevel", "--absolute-git-dir"])?;
        let mut paths = lines.lines().map(|it| normalize(Path::new(it)));
        repository.top = paths.next().unwrap_or_default();
        repository.git_dir = paths.next().unwrap_or_default();
        Ok(repository)
    }

    fn pinned(mut self) -> Repository {
        self.variables.push(("GIT_DIR", self.git_dir.clone()));
        self.variables.push(("GIT_WORK_TREE", self.top.clone()));
        self
    }

    /// An index belongs to the git folder that it is in. One that a tool keeps elsewhere belongs to
    /// the repository around the current folder.
    fn owns_index(&self, index: &Path) -> bool {
        match index.parent() {
            Some(folder) if folder.join("HEAD").is_file() => is_same(folder, &self.git_dir),
            _ => {
                index.is_file() && {
                    let current = Repository::named_by_variables()
                        .or_else(|| Repository::locate(Path::new("."), Vec::new()).ok());
                    current.is_some_and(|it| is_same(&it.git_dir, &self.git_dir))
                }
            }
        }
    }

    /// A git command that runs in the top folder.
    pub fn command(&self) -> Command {
        let mut git = Command::new("git");
        git.arg("-C").arg(&self.top).env("GIT_OPTIONAL_LOCKS", "0");
        // Some clients set these for the commit, and hooks inherit them.
        for style in ["LITERAL", "GLOB", "NOGLOB", "ICASE"] {
            git.env_remove(format!("GIT_{style}_PATHSPECS"));
        }
        for name in LOCATIONS.into_iter().chain([INDEX]) {
            git.env_remove(name);
        }
        git.envs(self.variables.iter().cloned());
        git
    }

    /// What git prints. If it fails, the error has its own words.
    pub fn output(&self, arguments: &[&str]) -> miette::Result<String> {
        let bytes = self.exchange(arguments, &[])?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub(super) fn exchange(&self, arguments: &[&str], input: &[u8]) -> miette::Result<Vec<u8>> {
        let could_not_run = |error| miette!("could not run `git`: {error}");
        let mut git = (self.command().args(arguments))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(could_not_run)?;
        let stdin = git.stdin.take().filter(|_| !input.is_empty());
        let output = std::thread::scope(|scope| {
            // Git answers as it reads, and would wait for ever on a full pipe.
            if let Some(mut stdin) = stdin {
                scope.spawn(move || stdin.write_all(input));
            }
            git.wait_with_output().map_err(could_not_run)
        })?;
        if !output.status.success() {
            let cause = String::from_utf8_lossy(&output.stderr);
            let cause = cause.trim().trim_start_matches("fatal: ");
            return Err(miette!("git failed in `{}`: {cause}", self.top.display()));
        }
        Ok(output.stdout)
    }
}

/// What git prints when it runs in `dir`.
pub fn output(dir: &Path, arguments: &[&str]) -> miette::Result<String> {
    let repository = Repository::around(dir)?;
    let top = dir.to_owned();
    Repository { top, ..repository }.output(arguments)
}

/// Whether there is a `.git` in or above `dir`.
pub(super) fn is_in_repository(dir: &Path) -> bool {
    let dir = dir.canonicalize().unwrap_or_default();
    dir.ancestors().any(|it| it.join(".git").exists())
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|it| !it.is_empty())
        .map(PathBuf::from)
}

fn is_same(left: &Path, right: &Path) -> bool {
    is_inside(left, right) && is_inside(right, left)
}

/// Both are made canonical, because on Windows that changes how a path is spelt.
pub fn is_inside(path: &Path, folder: &Path) -> bool {
    matches!((path.canonicalize(), folder.canonicalize()), (Ok(path), Ok(folder)) if path.starts_with(&folder))
}
