//! Runs git.

use std::env;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use miette::miette;

use super::{MAX_FILE_BYTES, too_large};

/// A git command for the repository around `dir`, also when it runs inside a hook.
pub fn command(dir: &Path) -> Command {
    let mut git = Command::new("git");
    git.arg("-C").arg(dir).env("GIT_OPTIONAL_LOCKS", "0");
    // Some clients set these for the commit, and hooks inherit them.
    for style in ["LITERAL", "GLOB", "NOGLOB", "ICASE"] {
        git.env_remove(format!("GIT_{style}_PATHSPECS"));
    }
    if env::var_os("GIT_WORK_TREE").is_some() {
        for name in ["GIT_DIR", "GIT_WORK_TREE"] {
            if let Some(path) = env::var_os(name).and_then(|it| std::path::absolute(it).ok()) {
                git.env(name, path);
            }
        }
    } else {
        // Hooks in a linked worktree get `GIT_DIR` alone, which would make `dir` the top folder.
        git.env_remove("GIT_DIR");
    }
    git
}

/// What git prints. If it fails, the error has its own words.
pub fn output(dir: &Path, arguments: &[&str]) -> miette::Result<String> {
    let output = command(dir)
        .args(arguments)
        .stdin(Stdio::null())
        .output()
        .map_err(|error| miette!("could not run `git`: {error}"))?;
    if !output.status.success() {
        let cause = String::from_utf8_lossy(&output.stderr);
        let cause = cause.trim().trim_start_matches("fatal: ");
        return Err(miette!("git failed in `{}`: {cause}", dir.display()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The one line that `git rev-parse` prints.
pub fn rev_parse(dir: &Path, arguments: &[&str]) -> miette::Result<String> {
    let mut line = output(dir, &[&["rev-parse"], arguments].concat())?;
    line.pop();
    Ok(line)
}

/// Reads objects through one `git cat-file`.
pub(super) struct Objects {
    git: Child,
    answers: BufReader<ChildStdout>,
}

impl Objects {
    pub(super) fn start(dir: &Path) -> io::Result<Objects> {
        let mut git = command(dir)
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let answers = BufReader::new(git.stdout.take().expect("it is piped"));
        Ok(Objects { git, answers })
    }

    /// After an error, the reader is not to be used again.
    pub(super) fn read(&mut self, id: &str) -> io::Result<Vec<u8>> {
        let questions = self.git.stdin.as_mut().expect("it is piped");
        questions.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let size = header.split_whitespace().nth(2);
        let size: u64 = size
            .and_then(|size| size.parse().ok())
            .ok_or_else(|| io::Error::other(format!("git does not have the object {id}")))?;
        if size > MAX_FILE_BYTES {
            return Err(too_large());
        }
        let mut bytes = vec![0; size as usize + 1];
        self.answers.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(bytes)
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        // It may be stuck writing an object that was refused.
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}
