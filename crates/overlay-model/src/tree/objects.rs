//! Reads from git the files whose copies on disk may differ from the index.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::{Mutex, OnceLock};

use rustc_hash::FxHashSet;

use super::git::Repository;
use super::{MAX_FILE_BYTES, too_large};

/// The attributes with which a checkout changes more than line endings (gitattributes(5)).
const CONVERSIONS: [&str; 3] = ["filter", "working-tree-encoding", "ident"];

#[derive(Default)]
pub(super) struct Objects {
    batch: Mutex<Option<Batch>>,
    converted: OnceLock<Result<FxHashSet<String>, String>>,
}

impl Objects {
    /// The bytes that are stored.
    pub(super) fn read(&self, repository: &Repository, id: &str) -> io::Result<Vec<u8>> {
        let mut slot = self.batch.lock().expect("no panic");
        let mut batch = slot.take().map_or_else(|| Batch::start(repository), Ok)?;
        let bytes = batch.read(id)?;
        *slot = Some(batch);
        Ok(bytes)
    }

    /// The text that a checkout would give the file `name`. `all` is every name that may be asked for.
    pub(super) fn check_out<'a>(
        &self,
        repository: &Repository,
        id: &str,
        name: &str,
        all: impl Iterator<Item = &'a str>,
    ) -> io::Result<Vec<u8>> {
        let converted = self
            .converted
            .get_or_init(|| converted(repository, all).map_err(|it| it.to_string()));
        if !converted
            .as_ref()
            .map_err(|it| io::Error::other(it.clone()))?
            .contains(name)
        {
            return self.read(repository, id);
        }
        // `--batch` would announce the size before conversion.
        let arguments = ["cat-file", "--filters", &format!("--path={name}"), id];
        match repository.exchange(&arguments, &[]) {
            Ok(bytes) if bytes.len() as u64 > MAX_FILE_BYTES => Err(too_large()),
            other => other.map_err(|it| io::Error::other(it.to_string())),
        }
    }
}

fn converted<'a>(
    repository: &Repository,
    names: impl Iterator<Item = &'a str>,
) -> miette::Result<FxHashSet<String>> {
    let question: String = names.flat_map(|name| [name, "\0"]).collect();
    let arguments = [&["check-attr", "-z", "--stdin"], &CONVERSIONS[..]].concat();
    let answer = repository.exchange(&arguments, question.as_bytes())?;
    let answer = String::from_utf8_lossy(&answer);
    let fields: Vec<&str> = answer.split('\0').collect();
    let records = fields.as_chunks().0.iter();
    let set = records.filter(|[_, _, value]| !matches!(*value, "unspecified" | "unset"));
    Ok(set.map(|[name, ..]| name.to_string()).collect())
}

/// Reads objects through one `git cat-file`.
struct Batch {
    git: Child,
    answers: BufReader<ChildStdout>,
}

impl Batch {
    fn start(repository: &Repository) -> io::Result<Batch> {
        let mut git = repository
            .command()
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let answers = BufReader::new(git.stdout.take().expect("it is piped"));
        Ok(Batch { git, answers })
    }

    /// After an error, the reader is not to be used again.
    fn read(&mut self, id: &str) -> io::Result<Vec<u8>> {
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

impl Drop for Batch {
    fn drop(&mut self) {
        // It may be stuck writing an object that was refused.
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}
