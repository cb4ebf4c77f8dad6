//! Whether one list of types lies within another, or apart from it. "No" means "not certainly".

use super::{Declared, DeclaredKind, Ty};

pub(super) fn within(narrow: &[Ty], wide: &[Ty]) -> bool {
    Bindings::default().list_within(narrow, wide)
}

/// Whether a union with `wide` in it has no need of `narrow`.
pub(super) fn absorbs(wide: &Ty, narrow: &Ty) -> bool {
    !has_variable(wide) && !has_variable(narrow) && narrow.is_within(wide)
}

/// The type that each variable of the wider side has been found to stand for.
#[derive(Clone, Default)]
struct Bindings<'a>(Vec<(u32, &'a Ty)>);

impl<'a> Bindings<'a> {
    fn list_within(&mut self, narrow: &'a [Ty], wide: &'a [Ty]) -> bool {
        let (narrow, narrow_rest) = split_rest(narrow);
        let (fixed, rest) = split_rest(wide);
        let lengths_fit = match wide.last() {
            Some(Ty::Rest { count, .. }) => **count == Ty::Any && narrow.len() >= fixed.len(),
            _ => narrow_rest.is_none() && narrow.len() == fixed.len(),
        };
        let wide = fixed.iter().chain(rest.into_iter().cycle());
        let mut pairs = narrow.iter().chain(narrow_rest).zip(wide);
        lengths_fit && pairs.all(|(narrow, wide)| self.within(narrow, wide))
    }

    fn within(&mut self, narrow: &'a Ty, wide: &'a Ty) -> bool {
        match (narrow, wide) {
            (_, Ty::Any) => true,
            (_, Ty::Open) => *narrow != Ty::Any,
            (Ty::Variable { upper, .. }, _) => self.within(upper, wide),
            (Ty::Union(members), _) => members.iter().all(|member| self.within(member, wide)),
            (_, Ty::Variable { .. }) => is_one_type(narrow) && self.bind(wide, narrow),
            (_, Ty::Union(members)) => members.iter().any(|member| {
                let bound = self.0.len();
                let fits = self.within(narrow, member);
                if !fits {
                    self.0.truncate(bound);
                }
                fits
            }),
            (Ty::Tuple(narrow), Ty::Tuple(wide)) => self.list_within(narrow, wide),
            (Ty::Declared(narrow), Ty::Declared(wide)) => {
                ancestor(narrow, &wide.name).is_some_and(|narrow| {
                    arguments(narrow, wide).all(|(narrow, wide)| self.argument_within(narrow, wide))
                })
            }
            (
                Ty::Named { name, arguments },
                Ty::Named {
                    name: other,
                    arguments: wide,
                },
            ) => name == other && self.list_within(arguments, wide),
            _ => narrow == wide,
        }
    }

    fn argument_within(&mut self, narrow: &'a Ty, wide: &'a Ty) -> bool {
        match (narrow, wide) {
            (Ty::Exactly(narrow), Ty::Exactly(wide)) => narrow == wide && !has_variable(narrow),
            (Ty::Exactly(narrow), Ty::Variable { .. }) => {
                !has_variable(narrow) && self.bind(wide, narrow)
            }
            (_, Ty::Exactly(_) | Ty::Variable { .. }) => false,
            (Ty::Exactly(narrow), _) => self.within(narrow, wide),
            _ => self.within(narrow, wide),
        }
    }

    fn bind(&mut self, variable: &'a Ty, ty: &'a Ty) -> bool {
        let Ty::Variable {
            index,
            upper,
            lower,
        } = variable
        else {
            return false;
        };
        if let Some((_, bound)) = self.0.iter().find(|(known, _)| known == index) {
            return *bound == ty;
        }
        self.0.push((*index, ty));
        !has_variable(lower) && lower.is_within(ty) && self.within(ty, upper)
    }
}

pub(super) fn disjoint(left: &[Ty], right: &[Ty]) -> bool {
    let (left, left_rest) = split_rest(left);
    let (right, right_rest) = split_rest(right);
    let shortest_common = left.len().max(right.len());
    (0..shortest_common).any(|at| {
        match (left.get(at).or(left_rest), right.get(at).or(right_rest)) {
            (Some(left), Some(right)) => apart(left, right),
            _ => true,
        }
    })
}

/// Whether `list` certainly does not take a call whose arguments have one type each.
pub(super) fn excludes(list: &[Ty], call: &[Ty]) -> bool {
    // A variable that stands for whole arguments wants them all of one type.
    let (fixed, rest) = split_rest(list);
    let mut tied: Vec<(u32, &Ty)> = Vec::new();
    let mut places = fixed.iter().chain(rest.into_iter().cycle()).zip(call);
    let is_inside = |ty: &Ty| !matches!(ty, Ty::Variable { .. }) && has_variable(ty);
    let breaks_tie = !fixed.iter().chain(rest).any(is_inside)
        && places.any(|(place, ty)| {
            let Ty::Variable { index, upper, .. } = place else {
                return false;
            };
            tied.push((*index, ty));
            !has_variable(upper) && tied.iter().any(|it| it.0 == *index && apart(it.1, ty))
        });
    breaks_tie || disjoint(list, call)
}

fn apart(left: &Ty, right: &Ty) -> bool {
    match (left, right) {
        (Ty::Variable { upper, .. }, other) | (other, Ty::Variable { upper, .. }) => {
            apart(upper, other)
        }
        (Ty::Union(members), other) | (other, Ty::Union(members)) => {
            members.iter().all(|member| apart(member, other))
        }
        (Ty::Tuple(left), Ty::Tuple(right)) => disjoint(left, right),
        (
            Ty::Named { name, arguments },
            Ty::Named {
                name: other,
                arguments: right,
            },
        ) => name != other || disjoint(arguments, right),
        (Ty::Declared(left), Ty::Declared(right)) => declared_apart(left, right),
        (Ty::Declared(declared), Ty::Tuple(_)) | (Ty::Tuple(_), Ty::Declared(declared)) => {
            declared.kind != DeclaredKind::Unseen
        }
        _ => false,
    }
}

fn declared_apart(left: &Declared, right: &Declared) -> bool {
    let aligned = (ancestor(left, &right.name).map(|left| (left, right)))
        .or_else(|| Some((left, ancestor(right, &left.name)?)));
    if let Some((left, right)) = aligned {
        return arguments(left, right).any(|(left, right)| arguments_apart(left, right));
    }
    let is_not_below = |low: &Declared, high: &Declared| match high.kind {
        DeclaredKind::Concrete => true,
        DeclaredKind::Abstract => lineage(low).any(|it| it.parent == Ty::Any),
        DeclaredKind::Unseen => false,
    };
    is_not_below(left, right) && is_not_below(right, left)
}

/// Two bounds are never apart: the empty union is an argument below both.
fn arguments_apart(left: &Ty, right: &Ty) -> bool {
    let inhabited = |ty: &Ty| matches!(ty, Ty::Declared(_) | Ty::Named { .. });
    match (left, right) {
        (Ty::Exactly(left), Ty::Exactly(right)) => match (&**left, &**right) {
            (Ty::Declared(left), Ty::Declared(right)) if left.name != right.name => {
                left.kind != DeclaredKind::Unseen && right.kind != DeclaredKind::Unseen
            }
            _ => inhabited(left) && apart(left, right),
        },
        (Ty::Exactly(one), bound) | (bound, Ty::Exactly(one)) => {
            inhabited(one) && apart(one, bound)
        }
        _ => false,
    }
}

pub(super) fn split_rest(types: &[Ty]) -> (&[Ty], Option<&Ty>) {
    match types {
        [fixed @ .., Ty::Rest { each, .. }] => (fixed, Some(each)),
        _ => (types, None),
    }
}

pub(super) fn lineage(declared: &Declared) -> impl Iterator<Item = &Declared> {
    std::iter::successors(Some(declared), |declared| match &declared.parent {
        Ty::Declared(parent) => Some(&**parent),
        _ => None,
    })
}

pub(super) fn ancestor<'a>(declared: &'a Declared, name: &str) -> Option<&'a Declared> {
    lineage(declared).find(|it| &*it.name == name)
}

pub(super) fn arguments<'a>(
    left: &'a Declared,
    right: &'a Declared,
) -> impl Iterator<Item = (&'a Ty, &'a Ty)> {
    let argument = |of: &'a Declared, at: usize| of.arguments.get(at).unwrap_or(&Ty::Any);
    (0..left.arguments.len().max(right.arguments.len()))
        .map(move |at| (argument(left, at), argument(right, at)))
}

/// Whether all its values have one and the same type.
pub(super) fn is_one_type(ty: &Ty) -> bool {
    matches!(ty, Ty::Declared(declared)
        if declared.kind == DeclaredKind::Concrete
            && declared.arguments.iter().all(|it| matches!(it, Ty::Exactly(_)))
            && !has_variable(ty))
}

pub(super) fn has_variable(ty: &Ty) -> bool {
    match ty {
        Ty::Variable { .. } => true,
        Ty::Declared(declared) => declared.arguments.iter().any(has_variable),
        Ty::Union(types) | Ty::Tuple(types) => types.iter().any(has_variable),
        Ty::Rest { each, count } => has_variable(each) || has_variable(count),
        Ty::Exactly(ty) => has_variable(ty),
        _ => false,
    }
}
