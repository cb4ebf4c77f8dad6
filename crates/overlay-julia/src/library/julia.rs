//! Runs the installed Julia, and remembers what it said.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use indexmap::IndexSet;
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
    /// One that was started before the questions were all known.
    early: Option<Interview>,
}

/// A running `ask.jl`, and what it has been asked, in order.
struct Interview {
    process: Process,
    asked: IndexSet<String>,
}

impl Interview {
    fn ask<'q>(&mut self, questions: impl Iterator<Item = &'q str>) {
        let new = questions.filter(|it| self.asked.insert((*it).to_owned()));
        self.process.send(new.flat_map(|it| [it, "\n"]).collect());
    }

    fn finish(self, replies: &mut Replies) -> io::Result<()> {
        let output = waiting("Julia to describe Base", || self.process.finish())?;
        Ok(replies.add(self.asked, &output)?)
    }
}

impl Julia {
    /// The error is [`io::ErrorKind::NotFound`] only if there is no such program.
    pub fn find(program: &Path) -> io::Result<Julia> {
        let banner = Process::start(Command::new(program).arg("--version"))?.finish()?;
        let version = banner.split_whitespace().last().and_then(version::parse);
        let version = version.ok_or_else(|| io::Error::other("it printed no version"))?;
        Ok(Julia {
            program: program.to_owned(),
            version,
            banner,
            early: None,
        })
    }

    /// With nothing in the cache there will be questions, so Julia can start while sources are read.
    pub fn start_early(&mut self, cache: Option<&Path>) {
        if self.cache(cache).get(CACHE_KEY).is_none() {
            self.early = self.start().ok();
        }
    }

    /// Keeps a process that was started early busy with questions that will most likely come.
    pub fn ask_ahead(&mut self, add: impl FnOnce(&mut Questions)) {
        if let Some(interview) = &mut self.early {
            let mut questions = Questions::default();
            add(&mut questions);
            interview.ask(questions.lines());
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
            let mut interview = early.map_or_else(|| self.start(), Ok)?;
            interview.ask(open.iter().copied());
            interview.finish(&mut replies)?;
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

    fn start(&self) -> io::Result<Interview> {
        let mut command = Command::new(&self.program);
        command.args(["--startup-file=no", "--history-file=no", "--depwarn=no"]);
        // Compiling the script would take ten times as long as interpreting it.
        command.args(["--compile=min", "--threads=1", "-e", SCRIPT]);
        command.env("OPENBLAS_NUM_THREADS", "1");
        // With only the standard library in reach, no name can load a user's package.
        command.env("JULIA_LOAD_PATH", "@stdlib");
        command.env_remove("JULIA_PROJECT");
        Ok(Interview {
            process: Process::start(&mut command)?,
            asked: IndexSet::new(),
        })
    }
}
