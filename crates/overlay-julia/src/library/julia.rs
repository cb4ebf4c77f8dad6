//! Runs the installed Julia, and remembers what it said.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use semver::Version;

use super::{Answers, Questions};
use crate::version;
use overlay_model::store::{digest, save};

const SCRIPT: &str = include_str!("ask.jl");
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Julia {
    program: PathBuf,
    pub version: Version,
    /// What `--version` printed. A launcher such as juliaup starts different versions.
    banner: String,
}

impl Julia {
    pub fn find(program: &Path) -> io::Result<Julia> {
        let banner = run(Command::new(program).arg("--version"), "")?;
        let version = banner.split_whitespace().last().and_then(version::parse);
        let version = version.ok_or_else(|| io::Error::other("it printed no version"))?;
        Ok(Julia {
            program: program.to_owned(),
            version,
            banner,
        })
    }

    /// Starts Julia only if the cache leaves a question open.
    pub fn answer(&self, questions: &Questions, cache: Option<&Path>) -> io::Result<Answers> {
        let file = cache.map(|folder| folder.join(self.cache_name()));
        let saved = file.as_ref().and_then(|file| fs::read(file).ok());
        let mut answers: Answers = saved
            .and_then(|it| serde_json::from_slice(&it).ok())
            .unwrap_or_default();
        let open = questions.unanswered(&answers);
        if !open.is_empty() {
            answers.extend(self.ask(&open)?);
            if let Some(file) = file {
                // A cache that cannot be written costs only time.
                let _ = serde_json::to_vec(&answers).map(|json| save(&file, &json));
            }
        }
        Ok(questions.select(answers))
    }

    fn cache_name(&self) -> String {
        let context = (
            SCRIPT,
            &self.banner,
            &self.program,
            env!("CARGO_PKG_VERSION"),
        );
        format!("julia-{}-{:016x}.json", self.version, digest(context))
    }

    fn ask(&self, questions: &str) -> io::Result<Answers> {
        let mut script = tempfile::NamedTempFile::new()?;
        script.write_all(SCRIPT.as_bytes())?;
        let mut command = Command::new(&self.program);
        command
            .args(["--startup-file=no", "--history-file=no", "--depwarn=no"])
            .arg(script.path());
        // With only the standard library in reach, no name can load a user's package.
        command
            .env("JULIA_LOAD_PATH", "@stdlib")
            .env_remove("JULIA_PROJECT");
        Ok(serde_json::from_str(&run(&mut command, questions)?)?)
    }
}

/// Files stand in for pipes, so that nothing blocks while the clock is watched.
fn run(command: &mut Command, input: &str) -> io::Result<String> {
    let (mut stdin, stdout, stderr) = (
        tempfile::tempfile()?,
        tempfile::tempfile()?,
        tempfile::tempfile()?,
    );
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let mut child = command
        .stdin(stdin)
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?)
        .spawn()?;
    let started = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if started.elapsed() > PATIENCE {
            child.kill()?;
            child.wait()?;
            return Err(io::Error::other(format!(
                "it gave no answer in {} s",
                PATIENCE.as_secs()
            )));
        }
        std::thread::sleep(Duration::from_millis(2));
    };
    if status.success() {
        return contents(stdout);
    }
    let said = contents(stderr)?;
    Err(io::Error::other(
        said.lines()
            .next()
            .map_or_else(|| status.to_string(), str::to_owned),
    ))
}

fn contents(mut file: File) -> io::Result<String> {
    let mut text = String::new();
    file.rewind()?;
    file.read_to_string(&mut text)?;
    Ok(text)
}
