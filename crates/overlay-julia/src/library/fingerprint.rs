//! A number that equal signatures share, and that is far cheaper to get than their types.
//!
//! Resolving one argument's type can take thousands of steps, and packages repeat the same few types
//! in many methods. So each argument is resolved by itself, once for each way in which it is written.
//! Ties between arguments are lost on the way, so signatures with one fingerprint may still differ.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;
use std::sync::Arc;

use overlay_model::Ty;
use overlay_model::store::digest;
use rustc_hash::FxHashMap;

use super::{Converter, Library};
use crate::term::Term;

/// What `Int`, `Clong` and their like stand for on one platform or another.
const INTEGERS: [&str; 7] = [
    "Core.Int8",
    "Core.Int32",
    "Core.Int64",
    "Core.UInt8",
    "Core.UInt16",
    "Core.UInt32",
    "Core.UInt64",
];

/// A type variable, with its lower bound, its upper bound and the type that it is used in.
type Where<'t> = (u32, &'t [Term; 3]);

pub struct Fingerprinter<'a> {
    converter: Converter<'a>,
    /// By how an argument is written, the fingerprints of the arguments that it stands for.
    known: FxHashMap<u64, Option<Vec<u64>>>,
}

impl<'a> Fingerprinter<'a> {
    pub fn new(library: &'a Library) -> Self {
        Fingerprinter {
            converter: Converter::new(library),
            known: FxHashMap::default(),
        }
    }

    /// It is the same on every platform. `None` if the signature cannot be resolved.
    pub fn of(&mut self, mut signature: &Term) -> Option<u64> {
        let mut wheres: Vec<Where> = Vec::new();
        while let Term::Where(id, parts) = signature {
            wheres.push((*id, parts));
            signature = &parts[2];
        }
        let mut all = DefaultHasher::new();
        for argument in signature.children() {
            let mut spelling = Spelling::default();
            spelling.add(argument, &wheres);
            let parts = (self.known.entry(spelling.hasher.finish()))
                .or_insert_with(|| resolve_alone(&mut self.converter, argument, &wheres));
            parts.as_ref()?.iter().for_each(|it| it.hash(&mut all));
        }
        Some(all.finish())
    }
}

/// `Vararg{Int, 2}` stands for two arguments.
fn resolve_alone(converter: &mut Converter, argument: &Term, wheres: &[Where]) -> Option<Vec<u64>> {
    let mut alone = Term::Tuple(vec![argument.clone()]);
    for (id, [lower, upper, _]) in wheres.iter().rev() {
        if alone.has_variable(*id) {
            alone = Term::Where(*id, Arc::new([lower.clone(), upper.clone(), alone]));
        }
    }
    match converter.convert(&alone)?.0 {
        Ty::Tuple(types) => Some(types.iter().map(outline).collect()),
        _ => None,
    }
}

/// A digest of a term that does not depend on the numbers of its variables.
#[derive(Default)]
struct Spelling {
    hasher: DefaultHasher,
    variables: Vec<u32>,
}

impl Spelling {
    fn add(&mut self, term: &Term, wheres: &[Where]) {
        (discriminant(term), term.children().len()).hash(&mut self.hasher);
        match term {
            Term::Variable(id) | Term::Where(id, _) => self.add_variable(*id, wheres),
            Term::Outside(name) => name.hash(&mut self.hasher),
            Term::Apply(head, _) => self.add(head, wheres),
            Term::Declared(name, _)
            | Term::Unseen(name, _)
            | Term::Function(name)
            | Term::Literal(name) => name.hash(&mut self.hasher),
            _ => {}
        }
        term.children().iter().for_each(|it| self.add(it, wheres));
    }

    fn add_variable(&mut self, id: u32, wheres: &[Where]) {
        let known = self.variables.iter().position(|it| *it == id);
        known.hash(&mut self.hasher);
        if known.is_none() {
            self.variables.push(id);
            for (_, [lower, upper, _]) in wheres.iter().filter(|it| it.0 == id) {
                self.add(lower, wheres);
                self.add(upper, wheres);
            }
        }
    }
}

/// A digest of a type that takes a variable for its bound, and all of [`INTEGERS`] for one type.
fn outline(ty: &Ty) -> u64 {
    let all = |types: &[Ty]| Vec::from_iter(types.iter().map(outline));
    match ty {
        Ty::Variable { upper, .. } => outline(upper),
        Ty::Declared(it) if INTEGERS.contains(&&*it.name) => digest(INTEGERS[0]),
        Ty::Declared(it) => digest((&it.name, all(&it.arguments))),
        Ty::Exactly(inner) => digest(("exactly", outline(inner))),
        Ty::Rest { each, .. } => digest(("rest", outline(each))),
        Ty::Tuple(members) => digest(all(members)),
        Ty::Union(members) => {
            let mut members = all(members);
            members.sort_unstable();
            members.dedup();
            match members[..] {
                [only] => only,
                _ => digest(("union", members)),
            }
        }
        other => digest(other),
    }
}
