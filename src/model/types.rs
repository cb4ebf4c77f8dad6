//! Types, signatures, and the sets of calls that an override applies to.

use std::sync::Arc;

use super::{Cond, Place};

/// A type with its paths and aliases resolved.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    /// Every type.
    Any,
    /// A type parameter of the interface, by position.
    Parameter(u32),
    /// A type or constant parameter of the function itself, by position.
    Local(u32),
    /// Equal names are one type and different names are not. Built-in forms have names too, such
    /// as `&mut` and `(..)`, and so do constants' values.
    Named { name: Arc<str>, arguments: Vec<Ty> },
    /// A different type in different builds. Only signatures have these.
    Choice(Vec<(Cond, Ty)>),
    /// Not resolved, so it may be any type. Holds the text as written.
    Unknown(Arc<str>),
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
        if self.types.len() != other.types.len() {
            return Relation::Disjoint;
        }
        relate_all(&self.types, &other.types)
    }

    /// Two domains are [`Relation::Same`] exactly when their keys are equal.
    pub fn key(&self) -> &[Ty] {
        &self.types
    }

    /// Two exact domains are [`Relation::Same`] or [`Relation::Disjoint`], and an exact domain
    /// covers no other, so that lookup can find them by key.
    pub fn is_exact(&self) -> bool {
        self.types.iter().all(is_exact)
    }
}

fn is_exact(ty: &Ty) -> bool {
    matches!(ty, Ty::Named { arguments, .. } if arguments.iter().all(is_exact))
}

fn relate_all(left: &[Ty], right: &[Ty]) -> Relation {
    use Relation::{Disjoint, Same, Uncertain};
    let relations = left
        .iter()
        .zip(right)
        .map(|(left, right)| relate(left, right));
    relations.fold(Same, |so_far, next| match (so_far, next) {
        (Disjoint, _) | (_, Disjoint) => Disjoint,
        (Same, other) | (other, Same) => other,
        _ if so_far == next => next,
        _ => Uncertain,
    })
}

fn relate(left: &Ty, right: &Ty) -> Relation {
    match (left, right) {
        _ if left == right => Relation::Same,
        (Ty::Any, _) => Relation::Covers,
        (_, Ty::Any) => Relation::Within,
        (
            Ty::Named {
                name: a,
                arguments: left,
            },
            Ty::Named {
                name: b,
                arguments: right,
            },
        ) => {
            if a == b && left.len() == right.len() {
                relate_all(left, right)
            } else {
                Relation::Disjoint
            }
        }
        _ => Relation::Uncertain,
    }
}

#[derive(Clone, Debug)]
pub struct Signature {
    /// Without the interface's type parameters, which are [`Ty::Parameter`], and without lifetimes.
    pub generics: Vec<Generic>,
    pub parameters: Vec<Ty>,
    pub result: Ty,
    /// The text, from the function's name to the end of its result type.
    pub written: Place,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Generic {
    Type,
    Constant(Ty),
}
