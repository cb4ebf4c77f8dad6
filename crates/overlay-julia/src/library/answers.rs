//! What Julia says about Base and the standard library.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::term::{Term, TypeDeclaration};

/// The types that Base, LinearAlgebra and Random export in every Julia since 1.6, and a few
/// constants. Evaluation knows these, and Julia is never asked about them.
pub(super) static BUILT_IN: LazyLock<Answers> =
    LazyLock::new(|| serde_json::from_str(include_str!("known.json")).expect("`ask.jl` wrote it"));

/// What `ask.jl` prints. Each entry is true whatever else was asked.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Answers {
    /// `None` for a name that is not defined.
    pub(super) names: BTreeMap<SmolStr, Option<Meaning>>,
    /// Paths in libraries that this Julia does not have.
    pub(super) absent: BTreeSet<SmolStr>,
    pub(super) types: BTreeMap<SmolStr, TypeDeclaration>,
    /// `None` for a signature that Julia could not build.
    pub(super) signatures: BTreeMap<String, Option<Matches>>,
    /// `None` for a signature that no method has.
    pub(super) methods: BTreeMap<String, Option<StandardMethod>>,
}

impl Answers {
    pub(super) fn extend(&mut self, other: Answers) {
        self.names.extend(other.names);
        self.types.extend(other.types);
        self.signatures.extend(other.signatures);
        self.methods.extend(other.methods);
    }

    /// Whether `path` is defined, and exported if it has to be.
    pub(super) fn settles(&self, path: &str, must_be_exported: bool) -> bool {
        matches!(self.names.get(path), Some(Some(it)) if it.exported || !must_be_exported)
    }
}

#[derive(Clone, Serialize, Deserialize)]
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

#[derive(Clone, Serialize, Deserialize)]
pub struct Matches {
    pub any: bool,
    /// If none matches: how many methods the function has, and the oldest few.
    pub methods: usize,
    pub examples: Vec<String>,
}

/// Where Base or a standard library defines a method.
#[derive(Clone, Serialize, Deserialize)]
pub struct StandardMethod {
    pub library: String,
    pub file: String,
    pub line: u32,
}
