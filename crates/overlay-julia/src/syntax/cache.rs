//! Keeps the statements of the files that a run parsed, for the next run on the same packages.
//!
//! All are in one entry, each under a digest of its text, so an edited file simply misses. The
//! entry is rewritten with the files of the latest run, and so does not grow.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{env, fs};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Expr, Parsed, parse};
use overlay_model::store::{self, digest, digest_bytes};
use overlay_model::{FileId, Place};

/// Parsing less text than this takes less time than rewriting the entry.
const WORTH_SAVING_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Cache {
    /// The store, and the entry's key in it.
    entry: Option<(store::Cache, u64)>,
    /// Tells this program from one that may parse differently. It is in the entry and not in the
    /// key, so that an upgrade replaces the entry.
    program: u64,
    stored: Vec<u8>,
    by_text: FxHashMap<u64, Range<usize>>,
    run: Mutex<Run>,
}

#[derive(Default)]
struct Run {
    hits: Vec<u64>,
    misses: Vec<(u64, Vec<u8>)>,
    missed_bytes: usize,
}

impl Cache {
    /// The entry in `folder` for a run on the packages at `roots`.
    pub fn open(folder: Option<&Path>, roots: &[PathBuf]) -> Cache {
        let program = env::current_exe().and_then(fs::metadata);
        let program = program.and_then(|it| Ok(digest((it.len(), it.modified()?))));
        let (Some(folder), Ok(program)) = (folder, program) else {
            return Cache::default();
        };
        let (store, key) = (
            store::Cache::new(Some(folder.join("parsed")), ()),
            digest(roots),
        );
        let stored = store.get_bytes(key).unwrap_or_default();
        Cache {
            by_text: index(&stored, program).unwrap_or_default(),
            entry: Some((store, key)),
            program,
            stored,
            run: Mutex::default(),
        }
    }

    /// What `text` parses to, with its plain function bodies deferred.
    pub fn parse(&self, file: FileId, text: &Arc<String>) -> Parsed {
        let key = digest_bytes(text.as_bytes());
        let stored = self.by_text.get(&key).map(|it| &self.stored[it.clone()]);
        if let Some(statements) = stored.and_then(|it| decode(it, file, text)) {
            self.run.lock().expect("no panic").hits.push(key);
            return Parsed::new(statements, Vec::new(), text);
        }
        let parsed = parse::parse_lazily(file, text);
        // Files with faults or directives are few, and are parsed in every run.
        if self.entry.is_some() && parsed.faults.is_empty() && parsed.directives.is_empty() {
            let encoded = encode(&parsed.statements);
            let mut run = self.run.lock().expect("no panic");
            run.misses.extend(encoded.map(|it| (key, it)));
            run.missed_bytes += text.len();
        }
        parsed
    }

    #[cfg(test)]
    pub(super) fn hits(&self) -> usize {
        self.run.lock().unwrap().hits.len()
    }

    /// Failing to save costs only time.
    pub fn save(self) {
        let run = self.run.into_inner().expect("no panic");
        let Some((store, key)) = self
            .entry
            .filter(|_| run.missed_bytes >= WORTH_SAVING_BYTES)
        else {
            return;
        };
        let hits = (run.hits.iter()).map(|key| (*key, &self.stored[self.by_text[key].clone()]));
        let misses = run.misses.iter().map(|(key, bytes)| (*key, &bytes[..]));
        let files: Vec<(u64, &[u8])> = hits.chain(misses).collect();
        if let Ok(bytes) = postcard::to_allocvec(&(self.program, files)) {
            store.put_bytes(key, bytes);
        }
    }
}

/// Where each file is in `stored`, unless another program wrote that.
fn index(stored: &[u8], program: u64) -> Option<FxHashMap<u64, Range<usize>>> {
    let ((writer, count), mut rest) = postcard::take_from_bytes::<(u64, usize)>(stored).ok()?;
    (writer == program).then_some(())?;
    let next = |_| {
        let (key, bytes): (u64, &[u8]);
        ((key, bytes), rest) = postcard::take_from_bytes(rest).ok()?;
        let end = stored.len() - rest.len();
        Some((key, end - bytes.len()..end))
    };
    (0..count).map(next).collect()
}

/// Expressions are stored in postfix order, so that neither writing nor reading them recurses.
#[derive(Serialize, Deserialize)]
enum Token<'a> {
    Nothing,
    Bool(bool),
    Int(i64),
    Text(&'a str),
    Literal(&'a str),
    Symbol(&'a str),
    Node {
        head: &'a str,
        arguments: usize,
        span: (u32, u32),
    },
    Deferred {
        function: (u32, u32),
        body: (u32, u32),
    },
}

fn encode(statements: &[Expr]) -> Option<Vec<u8>> {
    let span = |place: Place| (place.start, place.end - place.start);
    let mut pending: Vec<&Expr> = statements.iter().collect();
    let mut tokens = Vec::new();
    while let Some(expr) = pending.pop() {
        tokens.push(match expr {
            Expr::Nothing => Token::Nothing,
            Expr::Bool(it) => Token::Bool(*it),
            Expr::Int(it) => Token::Int(*it),
            Expr::Text(it) => Token::Text(it),
            Expr::Literal(it) => Token::Literal(it),
            Expr::Symbol(it) => Token::Symbol(it),
            Expr::Value(_) => return None,
            Expr::Node(node) => match node.args.as_deferred() {
                Some(body) => Token::Deferred {
                    function: span(body.function),
                    body: span(node.place),
                },
                None => {
                    pending.extend(&node.args);
                    Token::Node {
                        head: &node.head,
                        arguments: node.args.len(),
                        span: span(node.place),
                    }
                }
            },
        });
    }
    let append = |bytes, token| postcard::to_extend(token, bytes).ok();
    tokens.iter().rev().try_fold(Vec::new(), append)
}

fn decode(mut bytes: &[u8], file: FileId, text: &Arc<String>) -> Option<Vec<Expr>> {
    let place = |(start, length): (u32, u32)| Place {
        file,
        start,
        end: start + length,
    };
    let mut stack = Vec::new();
    while !bytes.is_empty() {
        let token;
        (token, bytes) = postcard::take_from_bytes(bytes).ok()?;
        let expr = match token {
            Token::Nothing => Expr::Nothing,
            Token::Bool(it) => Expr::Bool(it),
            Token::Int(it) => Expr::Int(it),
            Token::Text(it) => Expr::Text(it.into()),
            Token::Literal(it) => Expr::Literal(it.into()),
            Token::Symbol(it) => Expr::Symbol(it.into()),
            Token::Node {
                head,
                arguments,
                span,
            } => {
                let first = stack.len().checked_sub(arguments)?;
                Expr::node(head, stack.drain(first..).collect(), place(span))
            }
            Token::Deferred { function, body } => {
                Expr::deferred(text, place(function), place(body))
            }
        };
        stack.push(expr);
    }
    Some(stack)
}
