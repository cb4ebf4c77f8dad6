//! What is known of Base, of the standard library, and of the types that packages declare.

mod julia;
mod question;
mod resolve;
mod sets;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

pub use julia::Julia;
pub use question::Questions;
pub use sets::Calls;

use super::term::{Outside, Term, TypeDeclaration, root};

const STANDARD: &[&str] = &[
    "ArgTools",
    "Artifacts",
    "Base",
    "Base64",
    "CRC32c",
    "Core",
    "Dates",
    "Distributed",
    "Downloads",
    "FileWatching",
    "Future",
    "InteractiveUtils",
    "LazyArtifacts",
    "LibCURL",
    "LibGit2",
    "Libdl",
    "LinearAlgebra",
    "Logging",
    "Markdown",
    "Mmap",
    "NetworkOptions",
    "Pkg",
    "Printf",
    "Profile",
    "REPL",
    "Random",
    "SHA",
    "Serialization",
    "SharedArrays",
    "Sockets",
    "SparseArrays",
    "Statistics",
    "StyledStrings",
    "SuiteSparse",
    "TOML",
    "Tar",
    "Test",
    "UUIDs",
    "Unicode",
];

/// Whether `path` is in a module that comes with Julia.
pub fn is_standard(path: &str) -> bool {
    STANDARD.contains(&root(path))
}

/// What `ask.jl` prints.
#[derive(Default, Serialize, Deserialize)]
pub struct Answers {
    /// `None` for a name that is not defined.
    names: BTreeMap<SmolStr, Option<Meaning>>,
    types: BTreeMap<SmolStr, TypeDeclaration>,
    /// `None` for a signature that Julia could not build.
    signatures: BTreeMap<String, Option<Matches>>,
}

impl Answers {
    fn extend(&mut self, other: Answers) {
        self.names.extend(other.names);
        self.types.extend(other.types);
        self.signatures.extend(other.signatures);
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Meaning {
    exported: bool,
    term: Term,
    /// For a value that is neither a type nor a function.
    type_of: Option<Term>,
    /// For a tuple of types.
    pub members: Option<Vec<Term>>,
    /// For a primitive type.
    bytes: Option<i64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Matches {
    pub any: bool,
    /// If none matches: how many methods the function has, and the first few.
    pub methods: usize,
    pub examples: Vec<String>,
}

pub struct Library {
    answers: Answers,
    /// How often each path from outside may have been meant.
    votes: FxHashMap<SmolStr, u64>,
}

impl Library {
    /// Knows Base's commonest types, which is all that there is without an installed Julia.
    pub fn built_in() -> Library {
        let answers = serde_json::from_str(include_str!("known.json")).expect("`ask.jl` wrote it");
        Library {
            answers,
            votes: FxHashMap::default(),
        }
    }

    pub fn learn(&mut self, answers: Answers) {
        self.answers.extend(answers);
    }

    pub fn declare(&mut self, path: SmolStr, declaration: TypeDeclaration) {
        self.answers.types.insert(path, declaration);
    }

    /// Adds the parents of the types in `terms`, and theirs in turn.
    pub fn add_parents(&self, terms: &mut Vec<Term>) {
        let (mut seen, mut next) = (FxHashSet::default(), 0);
        while let Some(term) = terms.get(next) {
            let mut parents = Vec::new();
            term.visit(&mut |it| {
                if let Term::Declared(name, _) = it
                    && seen.insert(name.clone())
                {
                    parents.extend(
                        self.answers
                            .types
                            .get(name)
                            .and_then(|it| it.parent.clone()),
                    );
                }
            });
            terms.extend(parents);
            next += 1;
        }
    }

    /// Counts the uses of names in `term`, so that all uses of a name can be given one meaning.
    pub fn vote(&mut self, term: &Term) {
        term.visit(&mut |it| {
            if let Term::Outside(name) = it {
                // A name that is written with its module says more than one that may be anywhere.
                let weight = if name.paths.len() == 1 { 1000 } else { 1 };
                for path in &name.paths {
                    *self.votes.entry(path.clone()).or_default() += weight;
                }
            }
        });
    }

    pub fn has(&self, path: &str) -> Option<bool> {
        self.answers.names.get(path).map(Option::is_some)
    }

    /// The size of one of Base's primitive types.
    pub fn bytes(&self, name: &str) -> Option<i64> {
        self.meaning(&Outside::at(format!("Base.{name}")))?.bytes
    }

    pub fn meaning(&self, name: &Outside) -> Option<&Meaning> {
        let meanings = name.paths.iter().filter_map(|path| {
            let names = &self.answers.names;
            let in_base = || names.get(&*format!("Base.{}", path.strip_prefix("Core.")?));
            names.get(path).or_else(in_base)?.as_ref()
        });
        meanings
            .into_iter()
            .find(|it| it.exported || !name.by_using)
    }

    /// The paths that a name with no known meaning can still have.
    pub fn open_paths<'a>(
        &self,
        name: &'a Outside,
    ) -> impl DoubleEndedIterator<Item = &'a SmolStr> {
        name.paths.iter().filter(|path| self.has(path).is_none())
    }

    /// The likeliest of them, in the spelling under which uses are compared.
    fn likeliest_path(&self, name: &Outside) -> SmolStr {
        let likeliest = self
            .open_paths(name)
            .rev()
            .max_by_key(|it| self.votes.get(*it));
        match (likeliest, &name.sought_in) {
            (Some(path), _) => {
                let in_base = path
                    .strip_prefix("Base.Math.")
                    .or_else(|| path.strip_prefix("Core."));
                in_base.map_or_else(|| path.clone(), |it| format!("Base.{it}").into())
            }
            (None, Some(module)) => format!("{module}.{}", name.name()).into(),
            (None, None) => name.paths[0].clone(),
        }
    }

    /// Whether a signature matches any method, if Julia has said.
    pub fn matches(&self, signature: &Term) -> Option<&Matches> {
        self.answers
            .signatures
            .get(&question::encode(signature)?)?
            .as_ref()
    }
}
