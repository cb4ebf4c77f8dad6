//! What is known of Base, of the standard library, and of the types that packages declare.
//!
//! Evaluation has only the built-in answers. The installed Julia is asked about the other names
//! and signatures that matter, and heard afterwards. Its answers are cached one by one, so an edit
//! starts Julia only if it raises a new question.

mod answers;
mod fingerprint;
mod julia;
mod literal;
mod parallel;
mod process;
mod question;
mod resolve;
mod sets;
mod unseen;
mod variables;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

pub use answers::{Answers, Matches, Meaning, StandardMethod};
pub use fingerprint::Fingerprinter;
pub use julia::Julia;
pub use parallel::in_batches;
pub use question::Questions;
pub use sets::{Calls, Converter};

use super::term::{Outside, Term, TypeDeclaration, dotted, root};
use answers::BUILT_IN;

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
    "JuliaSyntaxHighlighting",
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

pub struct Library {
    names: FxHashMap<SmolStr, Option<Meaning>>,
    types: FxHashMap<SmolStr, TypeDeclaration>,
    signatures: FxHashMap<String, Option<Matches>>,
    methods: FxHashMap<String, Option<StandardMethod>>,
    uses: unseen::Uses,
}

impl Library {
    /// Knows Base's exported types, which is all that there is without an installed Julia.
    pub fn built_in() -> Library {
        let mut library = Library {
            names: FxHashMap::default(),
            types: FxHashMap::default(),
            signatures: FxHashMap::default(),
            methods: FxHashMap::default(),
            uses: unseen::Uses::default(),
        };
        library.learn(BUILT_IN.clone());
        library
    }

    pub fn learn(&mut self, answers: Answers) {
        self.names.extend(answers.names);
        // What is known stays: which other declarations come with the answers depends on the cache.
        for (path, declaration) in answers.types {
            self.types.entry(path).or_insert(declaration);
        }
        self.signatures.extend(answers.signatures);
        self.methods.extend(answers.methods);
    }

    pub fn declare(&mut self, path: SmolStr, declaration: TypeDeclaration) {
        self.types.insert(path, declaration);
    }

    fn declaration(&self, path: &str) -> Option<&TypeDeclaration> {
        self.types.get(path)
    }

    /// The parents of the types in `terms`, and theirs in turn.
    pub fn ancestors<'t>(&self, terms: impl Iterator<Item = &'t Term>) -> Vec<Term> {
        let (mut seen, mut ancestors) = (FxHashSet::default(), Vec::new());
        let mut add_parents = |term: &Term, ancestors: &mut Vec<Term>| {
            term.visit(&mut |it| {
                if let Term::Declared(name, _) = it
                    && !seen.contains(name)
                {
                    seen.insert(name.clone());
                    ancestors.extend(self.declaration(name).and_then(|it| it.parent.clone()));
                }
            });
        };
        terms.for_each(|it| add_parents(it, &mut ancestors));
        let mut next = 0;
        while let Some(ancestor) = ancestors.get(next).cloned() {
            add_parents(&ancestor, &mut ancestors);
            next += 1;
        }
        ancestors
    }

    /// Whether `path` is defined, if that is known.
    pub fn has(&self, path: &str) -> Option<bool> {
        self.names.get(path).map(Option::is_some)
    }

    /// The size of one of Base's primitive types.
    pub fn bytes(&self, name: &str) -> Option<i64> {
        self.meaning(&Outside::of_base(name))?.bytes
    }

    pub fn meaning(&self, name: &Outside) -> Option<&Meaning> {
        let mut meanings = name.paths.iter().filter_map(|path| {
            let in_base = || self.names.get(&dotted("Base", path.strip_prefix("Core.")?));
            self.names.get(path).or_else(in_base)?.as_ref()
        });
        meanings.find(|it| it.exported || !name.by_using)
    }

    /// Whether a signature matches any method, if Julia has said.
    pub fn matches(&self, signature: &Term) -> Option<&Matches> {
        self.signatures.get(&question::encode(signature)?)?.as_ref()
    }

    /// Whether Julia was asked for a method with this signature, which then names nothing else.
    pub fn was_asked_about(&self, signature: &Term) -> bool {
        question::encode(signature).is_some_and(|it| self.methods.contains_key(&it))
    }

    /// The method of Base or a standard library with exactly this signature, if Julia has named one.
    pub fn standard_method(&self, signature: &Term) -> Option<&StandardMethod> {
        self.methods.get(&question::encode(signature)?)?.as_ref()
    }
}
