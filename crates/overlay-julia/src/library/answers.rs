//! What Julia says about Base and the standard library.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::Questions;
use crate::term::{Term, TypeDeclaration};

/// The types that Base, LinearAlgebra and Random export in every Julia since 1.6, and a few
/// constants. Evaluation knows these, and Julia is never asked about them.
pub(super) static BUILT_IN: LazyLock<Answers> =
    LazyLock::new(|| serde_json::from_str(include_str!("known.json")).expect("it is tested"));

/// The replies to some questions, put together.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Answers {
    /// `None` for a name that is not defined, or that was tried for `using` and is not exported.
    pub(super) names: BTreeMap<SmolStr, Option<Meaning>>,
    pub(super) types: BTreeMap<SmolStr, TypeDeclaration>,
    /// `None` for a signature that Julia could not build.
    pub(super) signatures: BTreeMap<String, Option<Matches>>,
    /// `None` for a signature that no method has.
    pub(super) methods: BTreeMap<String, Option<StandardMethod>>,
}

/// What `ask.jl` has printed. A reply depends on its question alone, so that it can be kept.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Replies {
    by_question: BTreeMap<String, String>,
    types: BTreeMap<SmolStr, TypeDeclaration>,
}

impl Replies {
    pub fn has(&self, question: &str) -> bool {
        self.by_question.contains_key(question)
    }

    /// `output` has a line for each of `questions`, then one that declares types.
    pub fn add(
        &mut self,
        questions: impl IntoIterator<Item = String>,
        output: &str,
    ) -> serde_json::Result<()> {
        let mut lines = output.lines();
        let replies = questions.into_iter().zip(&mut lines);
        (self.by_question).extend(replies.map(|(it, reply)| (it, reply.to_owned())));
        let types: BTreeMap<_, _> = serde_json::from_str(lines.next().unwrap_or_default())?;
        self.types.extend(types);
        Ok(())
    }

    /// Leaves out what other runs asked, so that a result never depends on the cache.
    pub fn to(&self, questions: &Questions) -> serde_json::Result<Answers> {
        let mut answers = Answers {
            types: self.types.clone(),
            ..Answers::default()
        };
        for question in questions.lines() {
            let reply = self.by_question.get(question).map_or("", String::as_str);
            match question.split_once('\t') {
                Some(("signature", it)) => {
                    (answers.signatures).insert(it.to_owned(), serde_json::from_str(reply)?);
                }
                Some(("method", it)) => {
                    (answers.methods).insert(it.to_owned(), serde_json::from_str(reply)?);
                }
                _ => {
                    let names: BTreeMap<SmolStr, Option<Meaning>> = serde_json::from_str(reply)?;
                    for (path, meaning) in names {
                        let known = answers.names.entry(path).or_default();
                        *known = meaning.or(known.take());
                    }
                }
            }
        }
        Ok(answers)
    }
}

impl Answers {
    /// Whether `path` is defined, and exported if it has to be.
    pub(super) fn settles(&self, path: &str, must_be_exported: bool) -> bool {
        matches!(self.names.get(path), Some(Some(it)) if it.exported || !must_be_exported)
    }
}

#[derive(Clone, Deserialize)]
pub struct Meaning {
    pub(super) exported: bool,
    pub(super) term: Term,
    /// For a value that is neither a type nor a function.
    pub(super) type_of: Option<Term>,
    /// For a tuple of types.
    pub members: Option<Vec<Term>>,
    /// For a primitive type.
    pub(super) bytes: Option<i64>,
}

#[derive(Clone, Deserialize)]
pub struct Matches {
    pub any: bool,
    /// If none matches: how many methods the function has, and the oldest few.
    pub methods: usize,
    pub examples: Vec<String>,
}

/// Where Base or a standard library defines a method.
#[derive(Clone, Deserialize)]
pub struct StandardMethod {
    pub library: String,
    pub file: String,
    pub line: u32,
}
