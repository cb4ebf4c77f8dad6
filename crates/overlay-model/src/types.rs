//! Types, signatures, and the sets of calls that an override applies to.

mod overlap;
mod relation;
mod specificity;

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Cond, Place};

/// Combinations of unions' members that are spelled out, at most.
const MAX_COMBINATIONS: usize = 64;

/// A type with its paths and aliases resolved.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Ty {
    /// Every type.
    Any,
    /// A type parameter of the interface, by position.
    Parameter(u32),
    /// A type or constant parameter of the function itself, or of a stack's instance, by position.
    Local(u32),
    /// The device that runs the call.
    Device,
    /// In an override's instance: whatever a stack has there. It is more specific than
    /// [`Ty::Any`], and shares its place in a table with every single type.
    Open,
    /// Equal names are one type and different names are not. Built-in forms have names too, such
    /// as `&mut` and `(..)`, and so do constants' values.
    Named { name: Arc<str>, arguments: Vec<Ty> },
    /// A different type in different builds. Only signatures have these.
    Choice(Vec<(Cond, Ty)>),
    /// Not resolved, so it may be any type. Holds the text as written.
    Unknown(Arc<str>),
    /// A type in a hierarchy, with everything below it.
    Declared(Arc<Declared>),
    /// Any of its members. Made by [`Ty::union`].
    Union(Vec<Ty>),
    /// Tuples of these types. The last may be [`Ty::Rest`].
    Tuple(Vec<Ty>),
    /// Further elements, at the end of a tuple or a domain. `count` is [`Ty::Any`] or a variable.
    Rest { each: Box<Ty>, count: Box<Ty> },
    /// As an argument of a [`Declared`] type: this type itself, and nothing below it.
    Exactly(Box<Ty>),
    /// One type between two bounds, the same wherever `index` appears in a domain. Indices follow
    /// first appearance, and a variable that ties nothing together is written as its bound.
    Variable {
        index: u32,
        upper: Box<Ty>,
        lower: Box<Ty>,
    },
}

impl Ty {
    /// The union in its one spelling: flat, sorted, and with no member that another contains.
    pub fn union(members: impl IntoIterator<Item = Ty>) -> Ty {
        let mut flat = Vec::new();
        for member in members {
            match member {
                Ty::Union(inner) => flat.extend(inner),
                other => flat.push(other),
            }
        }
        flat.sort();
        flat.dedup();
        let mut index = 0;
        while index < flat.len() {
            let absorbs = |other| other != index && relation::absorbs(&flat[other], &flat[index]);
            if (0..flat.len()).any(absorbs) {
                flat.remove(index);
            } else {
                index += 1;
            }
        }
        match <[Ty; 1]>::try_from(flat) {
            Ok([only]) => only,
            Err(flat) => Ty::Union(flat),
        }
    }

    /// The tuple in its one spelling: a tuple of a union is the union of the tuples.
    pub fn tuple(members: Vec<Ty>) -> Ty {
        fn choices(member: &Ty) -> &[Ty] {
            match member {
                Ty::Union(choices) => choices,
                other => std::slice::from_ref(other),
            }
        }
        let counts = members.iter().map(|it| choices(it).len());
        if !(2..=MAX_COMBINATIONS).contains(&counts.fold(1, usize::saturating_mul)) {
            return Ty::Tuple(members);
        }
        let combinations = overlap::product(members.iter().map(|it| choices(it).to_vec()));
        Ty::union(combinations.into_iter().map(Ty::Tuple))
    }

    /// The type with each part for which `replacement` has a type replaced by that, outermost first.
    pub fn replace(&self, replacement: &mut impl FnMut(&Ty) -> Option<Ty>) -> Ty {
        replacement(self).unwrap_or_else(|| match self {
            Ty::Named { name, arguments } => Ty::Named {
                name: name.clone(),
                arguments: arguments.iter().map(|it| it.replace(replacement)).collect(),
            },
            other => other.clone(),
        })
    }

    /// Whether every value of this type is certainly one of `other`.
    pub fn is_within(&self, other: &Ty) -> bool {
        relation::within(std::slice::from_ref(self), std::slice::from_ref(other))
    }

    /// Whether certainly no value is of both types.
    pub fn is_disjoint(&self, other: &Ty) -> bool {
        relation::disjoint(std::slice::from_ref(self), std::slice::from_ref(other))
    }
}

/// Its name and arguments identify it; the rest is what is known about it.
#[derive(Debug)]
pub struct Declared {
    pub name: Arc<str>,
    /// Each is [`Ty::Exactly`], a variable, or a bound. Missing ones are [`Ty::Any`].
    pub arguments: Vec<Ty>,
    pub kind: DeclaredKind,
    /// [`Ty::Any`] at the top of the hierarchy, and [`Ty::Unknown`] where it is not known.
    pub parent: Ty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeclaredKind {
    /// Nothing is below it.
    Concrete,
    Abstract,
    /// Its declaration is not at hand, so it may be another name for any type.
    Unseen,
}

impl Declared {
    fn identity(&self) -> (&str, &[Ty]) {
        (&self.name, &self.arguments)
    }
}

impl PartialEq for Declared {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Declared {}

impl Hash for Declared {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl PartialOrd for Declared {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Declared {
    fn cmp(&self, other: &Self) -> Ordering {
        self.identity().cmp(&other.identity())
    }
}

/// The calls that an override applies to: an interface's type arguments, or argument types.
#[derive(Clone, Debug, Default)]
pub struct Domain {
    pub types: Vec<Ty>,
    /// As shown to users, such as `<f32>`; empty for an interface with no type parameters.
    pub text: String,
}

/// How one set of calls stands to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Same,
    /// It has all of the other, and more.
    Covers,
    /// The other has all of it, and more.
    Within,
    Disjoint,
    /// They overlap in part, or nothing is certain.
    Uncertain,
}

impl Domain {
    pub fn relation(&self, other: &Domain) -> Relation {
        let (ours, theirs) = (self.key(), other.key());
        if ours == theirs {
            return Relation::Same;
        }
        if relation::disjoint(ours, theirs) {
            return Relation::Disjoint;
        }
        match (
            relation::within(ours, theirs),
            relation::within(theirs, ours),
        ) {
            (true, false) => Relation::Within,
            (false, true) => Relation::Covers,
            _ => Relation::Uncertain,
        }
    }

    /// Sample calls that both certainly take, one for each way in which they are seen to overlap.
    /// Every argument of a sample has one type, so a third domain takes all of it or none.
    pub fn shared_calls(&self, other: &Domain) -> Vec<Domain> {
        let calls = overlap::shared_calls(self.key(), other.key()).into_iter();
        let domain = |types: Vec<Ty>| {
            let arguments = types.iter().map(|it| format!("::{}", overlap::show(it)));
            Domain {
                text: format!("({})", Vec::from_iter(arguments).join(", ")),
                types,
            }
        };
        calls.map(domain).collect()
    }

    /// Whether it certainly does not take one of the [`Domain::shared_calls`].
    pub fn excludes(&self, call: &Domain) -> bool {
        relation::excludes(self.key(), call.key())
    }

    /// Whether it certainly has calls that `other` does not take.
    pub fn exceeds(&self, other: &Domain) -> bool {
        let calls = overlap::shared_calls(self.key(), self.key());
        calls.iter().any(|it| relation::excludes(other.key(), it))
    }

    /// Whether Julia certainly does not rank it as more specific than `other`.
    pub fn cannot_beat(&self, other: &Domain) -> bool {
        specificity::cannot_beat(self.key(), other.key())
    }

    /// Two domains are [`Relation::Same`] exactly when their keys are equal.
    pub fn key(&self) -> &[Ty] {
        &self.types
    }

    /// Whether it is for whichever instance a stack has, as `Ops<Self>` is.
    pub fn follows_device(&self) -> bool {
        self.types.contains(&Ty::Open)
    }

    /// Two exact domains are [`Relation::Same`] or [`Relation::Disjoint`], and an exact domain
    /// covers no other, so that lookup can find them by key.
    pub fn is_exact(&self) -> bool {
        self.types.iter().all(is_exact)
    }

    /// Whether each argument has one type, or is one type, as with Julia's `Type{Int}`. Such a
    /// domain is within every other that it meets.
    pub fn is_narrowest(&self) -> bool {
        let is_a_type = |ty: &Ty| {
            matches!(ty, Ty::Declared(it)
                if &*it.name == "Core.Type" && matches!(it.arguments[..], [Ty::Exactly(_)]))
        };
        let is_narrowest = |ty: &Ty| is_exact(ty) || (is_a_type(ty) && !relation::has_variable(ty));
        self.types.iter().all(is_narrowest)
    }
}

fn is_exact(ty: &Ty) -> bool {
    matches!(ty, Ty::Named { arguments, .. } if arguments.iter().all(is_exact))
        || relation::is_one_type(ty)
}

#[derive(Clone, Debug)]
pub struct Signature {
    /// Without the interface's type parameters, which are [`Ty::Parameter`], and without lifetimes.
    pub generics: Vec<Generic>,
    pub parameters: Vec<Ty>,
    /// For an `async` function, what its future gives.
    pub result: Ty,
    pub is_async: bool,
    /// The one type that [`Ty::Device`] is known to be here, or else that itself.
    pub device: Ty,
    /// The text, from the function's name to the end of its result type.
    pub written: Place,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Generic {
    Type,
    Constant(Ty),
}
