//! The packages that are measured, and the commands that are run on them.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::measure::Job;
use crate::{Result, generated, scratch};

const LINTER: &str = env!("CARGO_BIN_EXE_cargo-overlay-lint");
const FATOU_RULES: &str = "[lint]\nselect = [\"duplicate-method\", \"duplicate-include\"]\n";
/// Loading a package runs nothing in these folders, so `fatou` is spared them too.
const ASIDE: [&str; 3] = ["test", "docs", "examples"];

pub struct Subject {
    /// It holds the packages' folders and the caches.
    dir: PathBuf,
    folders: Vec<String>,
    bytes: u64,
    /// The file that is edited, and its text before any edit.
    largest: (PathBuf, String),
}

#[derive(Clone, Copy, Debug)]
pub enum Edit {
    /// A method of a new function.
    Method,
    /// A method with a signature that the installed Julia has not been asked about.
    MethodOfBase,
}

impl Subject {
    pub fn copied(dir: &Path, packages: &[PathBuf]) -> Result<Subject> {
        let mut folders = Vec::new();
        for package in packages {
            let package = package.canonicalize()?;
            let name = package.file_name().unwrap_or_default().to_string_lossy();
            scratch::copy(&package, &dir.join(&*name))?;
            folders.push(name.into_owned());
        }
        let entries = WalkDir::new(dir).min_depth(2).contents_first(true);
        for entry in Vec::from_iter(entries.into_iter().flatten()) {
            if entry.file_type().is_dir() && ASIDE.iter().any(|it| entry.file_name() == *it) {
                fs::remove_dir_all(entry.path())?;
            }
        }
        Subject::new(dir, folders)
    }

    /// A time counts only if the linter finds exactly what was planted.
    pub fn generated(dir: &Path, size: usize) -> Result<Subject> {
        let planted = generated::write(&dir.join(generated::NAME), size)?;
        let subject = Subject::new(dir, vec![generated::NAME.to_owned()])?;
        let report = subject.report("planted")?;
        let mut found = BTreeMap::new();
        for lint in report.lines().filter_map(|it| it.split(['[', ']']).nth(1)) {
            *found.entry(lint).or_default() += 1;
        }
        if found != planted {
            return Err(format!("the linter found {found:?} instead of {planted:?}").into());
        }
        Ok(subject)
    }

    fn new(dir: &Path, folders: Vec<String>) -> Result<Subject> {
        let mut files = Vec::new();
        for entry in WalkDir::new(dir) {
            let entry = entry?;
            if entry.path().extension().is_some_and(|it| it == "jl") && entry.path().is_file() {
                files.push((entry.metadata()?.len(), entry.into_path()));
            }
        }
        let (_, largest) = files.iter().max().ok_or("there is no Julia file")?;
        Ok(Subject {
            dir: dir.to_owned(),
            folders,
            bytes: files.iter().map(|it| it.0).sum(),
            largest: (largest.clone(), fs::read_to_string(largest)?),
        })
    }

    pub fn describe(&self) -> String {
        let megabytes = self.bytes as f64 / 1e6;
        format!("{}, {megabytes:.1} MB", self.folders.join(", "))
    }

    pub fn fatou(&self) -> Result<Job> {
        for folder in self.folders.iter().map(String::as_str).chain(["."]) {
            fs::write(self.dir.join(folder).join("fatou.toml"), FATOU_RULES)?;
        }
        Ok(self.job("`fatou lint`", &["fatou", "lint"]))
    }

    pub fn cold(&self, label: &str) -> Job {
        let cache = self.dir.join("cache-cold");
        let empty = move || {
            Ok(cache
                .exists()
                .then(|| fs::remove_dir_all(&cache))
                .transpose()?)
        };
        Job {
            reset: Box::new(move || empty().map(drop)),
            ..self.linter(label, "cache-cold")
        }
    }

    /// Each run meets a text that no earlier run has seen.
    pub fn warm(&self, label: &str, edit: Edit) -> Job {
        let ((file, text), edits) = (self.largest.clone(), Cell::new(0));
        let save = move || {
            let number = edits.replace(edits.get() + 1);
            let method = match edit {
                Edit::Method => format!("edit{number}(x) = x"),
                Edit::MethodOfBase => format!("Base.sin(::Val{{{number}}}) = 0"),
            };
            Ok(fs::write(&file, format!("{text}\n{method}\n"))?)
        };
        Job {
            reset: Box::new(save),
            ..self.linter(label, &format!("cache-{edit:?}"))
        }
    }

    /// The cache that the timed runs left behind has to give the report of an empty one.
    pub fn verify_caches(&self) -> Result {
        if self.report(&format!("cache-{:?}", Edit::Method))? != self.report("unused")? {
            return Err(format!("the cache changed the report on {}", self.describe()).into());
        }
        Ok(())
    }

    fn report(&self, cache: &str) -> Result<String> {
        let mut job = self.linter("", cache);
        job.command.push("--message-format=short".to_owned());
        let (_, output) = job.run()?;
        Ok(String::from_utf8([output.stdout, output.stderr].concat())?)
    }

    fn linter(&self, label: &str, cache: &str) -> Job {
        let variable = format!("OVERLAY_LINT_CACHE={cache}");
        self.job(label, &["env", &variable, LINTER])
    }

    fn job(&self, label: &str, command: &[&str]) -> Job {
        let mut job = Job::new(label, &self.dir, command);
        job.command.extend(self.folders.iter().cloned());
        job
    }
}
