//! Runs the installed Julia, and remembers what it said.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use semver::Version;

use super::answers::Replies;
use super::process::Process;
use super::{Answers, Questions};
use crate::version;
use overlay_model::store::Cache;
use overlay_model::waiting;

const SCRIPT: &str = include_str!("ask.jl");
/// All answers of one Julia are in one entry of the cache.
const CACHE_KEY: &str = "answers";

pub struct Julia {
    program: PathBuf,
    pub version: Version,
    /// What `--version` printed. A launcher such as juliaup starts different versions.
    banner: String,
    /// A process that was started early, and waits for its questions.
    early: Option<Process>,
    /// What that process has been asked so far.
    asked_early: Vec<&'static str>,
}

impl Julia {
    /// The error is [`io::ErrorKind::NotFound`] only if there is no such program.
    pub fn find(program: &Path) -> io::Result<Julia> {
        let banner =
            Process::start(Command::new(program).arg("--version"))?.finish(String::new())?;
        let version = banner.split_whitespace().last().and_then(version::parse);
        let version = version.ok_or_else(|| io::Error::other("it printed no version"))?;
        Ok(Julia {
            program: program.to_owned(),
            version,
            banner,
            early: None,
            asked_early: Vec::new(),
        })
    }

    /// With nothing in the cache there will be questions, so Julia can start while sources are read.
    pub fn start_early(&mut self, cache: Option<&Path>) {
        if self.cache(cache).get(CACHE_KEY).is_none() {
            self.early = self.start().ok();
        }
    }

    /// Has a process that was started early load what will most likely be asked about. Of the
    /// libraries whose types packages often dispatch on, only SparseArrays is slow to load.
    pub fn prepare(&mut self, is_used: impl Fn(&str) -> bool) {
        const QUESTION: &str = "name\tSparseArrays";
        if let Some(process) = self.early.as_mut().filter(|_| is_used("SparseArrays")) {
            process.send_line(QUESTION);
            self.asked_early.push(QUESTION);
        }
    }

    /// Asks only the questions that the cache leaves open, and starts no Julia if there are none.
    pub fn answer(&mut self, questions: &Questions, cache: Option<&Path>) -> io::Result<Answers> {
        let cache = self.cache(cache);
        let saved = cache.get(CACHE_KEY);
        let saved: Option<Replies> = saved.and_then(|it| serde_json::from_str(&it).ok());
        let was_saved = saved.is_some();
        let mut replies = saved.unwrap_or_default();
        let open = Vec::from_iter(questions.lines().filter(|it| !replies.has(it)));
        let early = self.early.take();
        if !open.is_empty() {
            let process = early.map_or_else(|| self.start(), Ok)?;
            let input = open.join("\n") + "\n";
            let output = waiting("Julia to describe Base", || process.finish(input))?;
            replies.add(&[&self.asked_early[..], &open].concat(), &output)?;
        }
        let answers = replies.to(questions)?;
        if !open.is_empty() || !was_saved {
            cache.put(CACHE_KEY, &serde_json::to_string(&replies)?);
        }
        Ok(answers)
    }

    fn cache(&self, folder: Option<&Path>) -> Cache {
        // Nightly builds that differ print the same version.
        let folder = folder.filter(|_| !self.version.pre.starts_with("DEV"));
        let context = (SCRIPT, &self.banner, &self.program);
        Cache::new(folder.map(Path::to_owned), context)
    }

    fn start(&self) -> io::Result<Process> {
        let mut command = Command::new(&self.program);
        command.args(["--startup-file=no", "--history-file=no", "--depwarn=no"]);
        // Compiling the script would take ten times as long as interpreting it.
        command.args(["--compile=min", "--threads=1", "-e", SCRIPT]);
        command.env("OPENBLAS_NUM_THREADS", "1");
        // With only the standard library in reach, no name can load a user's package.
        command.env("JULIA_LOAD_PATH", "@stdlib");
        command.env_remove("JULIA_PROJECT");
        Process::start(&mut command)
    }
}
