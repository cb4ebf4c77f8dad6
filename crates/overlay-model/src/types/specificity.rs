//! Julia's order of specificity between signatures, as far as it is certain here.
//!
//! A subtype is more specific, and so are some types that are not subtypes: `Vector` beats
//! `AbstractArray{Int}`, and `Union{Int, String}` beats `Real`. A signature beats another if it does
//! in one argument, and beats it or lies within it in all the others.
//!
//! `None` stands for "not known" throughout.

use super::overlap::has_more_than;
use super::relation::{ancestor, arguments, has_variable, lineage, split_rest};
use super::{Declared, DeclaredKind, Ty};

/// Whether `ours` is certainly not more specific than `theirs`.
pub(super) fn cannot_beat(ours: &[Ty], theirs: &[Ty]) -> bool {
    // A tie between an argument and a number of arguments has rules of its own.
    let is_counted = |it: &Ty| matches!(it, Ty::Rest { count, .. } if **count != Ty::Any);
    if ours.iter().chain(theirs).any(is_counted) {
        return false;
    }
    let ((ours, our_rest), (theirs, their_rest)) = (split_rest(ours), split_rest(theirs));
    let mut pairs = (0..ours.len().max(theirs.len()))
        .map_while(|at| ours.get(at).or(our_rest).zip(theirs.get(at).or(their_rest)));
    let loses = |(ours, theirs)| beats(theirs, ours) == Some(true);
    let strays = |(ours, theirs)| beats(ours, theirs) == Some(false) && has_more_than(ours, theirs);
    pairs.any(|pair| loses(pair) || strays(pair)) || our_rest.zip(their_rest).is_some_and(loses)
}

fn beats(ours: &Ty, theirs: &Ty) -> Option<bool> {
    match (ours, theirs) {
        (Ty::Variable { upper, .. }, _) => beats(upper, theirs),
        (_, Ty::Variable { upper, .. }) => beats(ours, upper),
        (Ty::Any, _) => Some(false),
        // With its variables widened, such a union may be the other type, or `Any`.
        (union @ Ty::Union(_), other) | (other, union @ Ty::Union(_))
            if has_variable(union) || has_variable(other) =>
        {
            None
        }
        (Ty::Declared(it), Ty::Any) if it.kind == DeclaredKind::Unseen => None,
        (_, Ty::Any) => Some(true),
        _ if ours == theirs => Some(false),
        (Ty::Union(members), _) => union_beats(ours, members, theirs),
        (_, Ty::Union(members)) => {
            let beats_one = any(members.iter().map(|it| beats(ours, it)))?;
            Some(beats_one && !beats(theirs, ours)?)
        }
        (Ty::Declared(ours), Ty::Declared(theirs)) => declared_beats(ours, theirs),
        (Ty::Tuple(_), Ty::Tuple(_)) if !has_variable(ours) && !has_variable(theirs) => {
            match (ours.is_within(theirs), theirs.is_within(ours)) {
                (true, false) => Some(true),
                (false, true) => Some(false),
                _ => None,
            }
        }
        _ => ours.is_disjoint(theirs).then_some(false),
    }
}

/// A union wins through any one member, unless a member of the other side wins against it too.
fn union_beats(ours: &Ty, members: &[Ty], theirs: &Ty) -> Option<bool> {
    if theirs.is_within(ours) {
        return Some(false);
    }
    if ours.is_within(theirs) {
        return Some(true);
    }
    if !any(members.iter().map(|it| beats(it, theirs)))? {
        return Some(false);
    }
    if !has_more_than(theirs, ours) {
        return None;
    }
    match theirs {
        Ty::Union(others) => Some(!any(others.iter().map(|it| beats(it, ours)))?),
        _ => Some(true),
    }
}

fn declared_beats(ours: &Declared, theirs: &Declared) -> Option<bool> {
    if ours.name == theirs.name {
        return arguments_beat(ours, theirs);
    }
    if ancestor(ours, &theirs.name).is_some() {
        return Some(true);
    }
    let is_known = lineage(ours).any(|it| it.parent == Ty::Any);
    (is_known && theirs.kind != DeclaredKind::Unseen).then_some(false)
}

/// Decides only where all of the arguments point the same way.
fn arguments_beat(ours: &Declared, theirs: &Declared) -> Option<bool> {
    let (mut is_ahead, mut is_behind) = (false, false);
    for (ours, theirs) in arguments(ours, theirs).filter(|(ours, theirs)| ours != theirs) {
        match (ours, theirs) {
            (Ty::Exactly(ours), Ty::Exactly(theirs)) => {
                let is_apart = !has_variable(ours) && ours.is_disjoint(theirs);
                return (is_apart && !has_variable(theirs)).then_some(false);
            }
            (Ty::Exactly(one), bound) if fits(one, bound) => is_ahead = true,
            (bound, Ty::Exactly(one)) if fits(one, bound) => is_behind = true,
            (Ty::Exactly(_), _) | (_, Ty::Exactly(_)) => return None,
            // A variable that is used twice in one type counts for something too.
            _ if has_variable(ours) || has_variable(theirs) => return None,
            _ => {
                is_ahead |= beats(ours, theirs)?;
                is_behind |= beats(theirs, ours)?;
            }
        }
    }
    (!is_ahead || !is_behind).then_some(is_ahead)
}

fn fits(one: &Ty, bound: &Ty) -> bool {
    !has_variable(one) && !has_variable(bound) && one.is_within(bound)
}

fn any(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut outcome = Some(false);
    for answer in answers {
        match answer {
            Some(true) => return Some(true),
            Some(false) => {}
            None => outcome = None,
        }
    }
    outcome
}
