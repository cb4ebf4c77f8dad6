//! Calls that two lists of types certainly both take.
//!
//! 1. Intersect the lists place by place, with each variable widened to its bound.
//! 2. Narrow each result to sample calls, in which every argument has one concrete type. Anyone can
//!    declare a type below an abstract one, so a made-up type stands for those.
//! 3. Keep the samples that are within both lists, ties between arguments included.
//!
//! Only the last step has to be right. The others may miss a call, and never claim a wrong one.

use std::sync::Arc;

use super::relation::{ancestor, arguments, is_one_type, split_rest, within};
use super::{Declared, DeclaredKind, MAX_COMBINATIONS, Ty};

/// The name of the made-up types. No declared type can have it.
const MADE_UP: &str = "(some type)";

pub(super) fn shared_calls(left: &[Ty], right: &[Ty]) -> Vec<Vec<Ty>> {
    let mut calls = Vec::new();
    for common in intersect_lists(left, right) {
        let sample: Vec<Ty> = common.iter().map(concrete).collect();
        // A tie wants one type in several places, so each type of the sample is tried in all.
        let mut types = Vec::new();
        sample.iter().for_each(|it| concrete_parts(it, &mut types));
        let tied = types.into_iter().map(|ty| {
            let narrowed = common.iter().map(|it| prefer(it, ty));
            narrowed.collect::<Vec<Ty>>()
        });
        let mut candidates = std::iter::once(sample.clone()).chain(tied);
        calls.extend(candidates.find(|it| within(it, left) && within(it, right)));
    }
    calls
}

/// Whether certainly some value of `ty` is not one of `other`.
pub(super) fn has_more_than(ty: &Ty, other: &Ty) -> bool {
    let members = intersect(ty, &Ty::Any);
    members.iter().any(|it| concrete(it).is_disjoint(other))
}

fn intersect_lists(left: &[Ty], right: &[Ty]) -> Vec<Vec<Ty>> {
    let ((left, left_rest), (right, right_rest)) = (split_rest(left), split_rest(right));
    let shortest = left.len().max(right.len());
    // A third list may take only the calls of one length.
    let longest = shortest + 2 * usize::from(left_rest.is_some() && right_rest.is_some());
    let of_length = |length| {
        product((0..length).map(|at| {
            match (left.get(at).or(left_rest), right.get(at).or(right_rest)) {
                (Some(left), Some(right)) => intersect(left, right),
                _ => Vec::new(),
            }
        }))
    };
    (shortest..=longest).flat_map(of_length).collect()
}

pub(super) fn product(choices: impl Iterator<Item = Vec<Ty>>) -> Vec<Vec<Ty>> {
    choices.fold(vec![Vec::new()], |starts, choice| {
        let longer = starts.iter().flat_map(|start| {
            (choice.iter()).map(move |next| [&start[..], std::slice::from_ref(next)].concat())
        });
        longer.take(MAX_COMBINATIONS).collect()
    })
}

/// Types, none of them a union, that look as if they were within both.
fn intersect(left: &Ty, right: &Ty) -> Vec<Ty> {
    match (left, right) {
        (Ty::Variable { upper, .. }, other) | (other, Ty::Variable { upper, .. }) => {
            intersect(upper, other)
        }
        (Ty::Union(members), other) | (other, Ty::Union(members)) => {
            let parts = members.iter().flat_map(|it| intersect(it, other));
            parts.take(MAX_COMBINATIONS).collect()
        }
        (Ty::Unknown(_), _) | (_, Ty::Unknown(_)) => Vec::new(),
        (Ty::Tuple(left), Ty::Tuple(right)) => tuples(left, right),
        (Ty::Tuple(members), Ty::Any) | (Ty::Any, Ty::Tuple(members)) => tuples(members, members),
        (Ty::Any, other) | (other, Ty::Any) => vec![other.clone()],
        (Ty::Declared(one), Ty::Declared(other)) if one.name == other.name => {
            let choices = arguments(one, other).map(|(left, right)| match (left, right) {
                (exact @ Ty::Exactly(_), _) | (_, exact @ Ty::Exactly(_)) => vec![exact.clone()],
                _ => intersect(left, right),
            });
            let instances = product(choices).into_iter();
            instances.map(|it| with_arguments(one, it)).collect()
        }
        (Ty::Declared(one), Ty::Declared(other)) => match ancestor(one, &other.name) {
            Some(_) => vec![left.clone()],
            None => Vec::from_iter(ancestor(other, &one.name).map(|_| right.clone())),
        },
        _ => Vec::from_iter((left == right).then(|| left.clone())),
    }
}

fn tuples(left: &[Ty], right: &[Ty]) -> Vec<Ty> {
    Vec::from_iter(intersect_lists(left, right).into_iter().map(Ty::Tuple))
}

/// The parent stays as it is, which is right or too wide.
fn with_arguments(declared: &Declared, arguments: Vec<Ty>) -> Ty {
    Ty::Declared(Arc::new(Declared {
        name: declared.name.clone(),
        arguments,
        kind: declared.kind,
        parent: declared.parent.clone(),
    }))
}

fn concrete(ty: &Ty) -> Ty {
    narrow(ty, None)
}

fn prefer(ty: &Ty, preferred: &Ty) -> Ty {
    narrow(ty, Some(preferred))
}

/// One concrete type within `ty`, with `preferred` in every open place that it fits.
fn narrow(ty: &Ty, preferred: Option<&Ty>) -> Ty {
    if let Some(preferred) = preferred.filter(|it| it.is_within(ty)) {
        return preferred.clone();
    }
    match ty {
        Ty::Any => made_up_below(Ty::Any),
        Ty::Variable { upper, .. } => narrow(upper, preferred),
        Ty::Union(members) => members
            .first()
            .map_or(ty.clone(), |it| narrow(it, preferred)),
        Ty::Tuple(members) => {
            let fixed = split_rest(members).0.iter();
            Ty::Tuple(fixed.map(|it| narrow(it, preferred)).collect())
        }
        Ty::Declared(declared) => {
            let arguments = declared.arguments.iter().map(|it| match it {
                Ty::Exactly(_) => it.clone(),
                open => Ty::Exactly(Box::new(narrow(open, preferred))),
            });
            let instance = with_arguments(declared, arguments.collect());
            match declared.kind {
                DeclaredKind::Abstract => made_up_below(instance),
                DeclaredKind::Concrete | DeclaredKind::Unseen => instance,
            }
        }
        other => other.clone(),
    }
}

/// Equal parents give equal types.
fn made_up_below(parent: Ty) -> Ty {
    Ty::Declared(Arc::new(Declared {
        name: MADE_UP.into(),
        arguments: vec![Ty::Exactly(Box::new(parent.clone()))],
        kind: DeclaredKind::Concrete,
        parent,
    }))
}

/// The concrete types in a sample, as its arguments or inside them.
fn concrete_parts<'a>(ty: &'a Ty, found: &mut Vec<&'a Ty>) {
    if is_one_type(ty) && !found.contains(&ty) {
        found.push(ty);
    }
    let inner = match ty {
        Ty::Declared(declared) => &declared.arguments[..],
        Ty::Tuple(members) => members,
        Ty::Exactly(inner) => std::slice::from_ref(&**inner),
        _ => &[],
    };
    inner.iter().for_each(|it| concrete_parts(it, found));
}

/// A sample's type in Julia's notation. A made-up type is shown as its parent.
pub(super) fn show(ty: &Ty) -> String {
    let with = |head: &str, arguments: &[Ty]| match arguments {
        [] => head.to_owned(),
        _ => format!(
            "{head}{{{}}}",
            Vec::from_iter(arguments.iter().map(show)).join(", ")
        ),
    };
    match ty {
        Ty::Declared(it) if &*it.name == MADE_UP => show(&it.parent),
        Ty::Declared(it) => with(
            it.name.rsplit('.').next().unwrap_or_default(),
            &it.arguments,
        ),
        Ty::Named { name, arguments } => with(name, arguments),
        Ty::Tuple(members) => with("Tuple", members),
        Ty::Union(members) => with("Union", members),
        Ty::Exactly(inner) | Ty::Variable { upper: inner, .. } => show(inner),
        Ty::Rest { each, .. } => format!("Vararg{{{}}}", show(each)),
        _ => "Any".to_owned(),
    }
}
