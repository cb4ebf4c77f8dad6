//! Which type variables tie two places together, and removing those that say nothing.

use std::sync::Arc;

use super::resolve::Resolver;
use crate::term::Term;

/// One place where a variable stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Use {
    /// Zero among tuples and unions, one as a type's argument or a bound, more further inside.
    depth: u32,
    /// Whether it stands for each of several elements.
    repeats: bool,
}

impl Use {
    /// Whether it takes a value of the type, as opposed to naming the type.
    pub fn is_covariant(self) -> bool {
        self.depth == 0
    }

    /// Whether a variable with this use alone can be written as its upper bound.
    pub fn is_free(self) -> bool {
        self.depth <= 1 && !self.repeats
    }
}

/// The uses of a variable. Free uses in different members of a union count as one, since no value
/// has to meet two of them.
pub(super) fn uses(term: &Term, id: u32) -> Vec<Use> {
    let mut found = Vec::new();
    find_uses(term, id, Use::default(), &mut found);
    found
}

fn find_uses(term: &Term, id: u32, here: Use, found: &mut Vec<Use>) {
    if matches!(term, Term::Variable(it) if *it == id) {
        return found.push(here);
    }
    let deeper = |levels| Use {
        depth: here.depth + levels,
        ..here
    };
    let (start, mut most_in_one) = (found.len(), 0);
    for (at, child) in term.children().iter().enumerate() {
        let inner = match term {
            Term::Declared(..) | Term::Unseen(..)
                if here.depth == 0 && matches!(child, Term::Variable(_)) =>
            {
                deeper(1)
            }
            Term::Declared(..) | Term::Unseen(..) => deeper(2),
            // What lies below some type below a bound is just what lies below that bound.
            Term::Where(..) if at == 1 && here.depth == 0 => Use {
                depth: 1,
                repeats: false,
            },
            Term::Where(..) if at < 2 => deeper(2),
            Term::Vararg(_) if at == 0 => Use {
                repeats: true,
                ..here
            },
            _ => here,
        };
        let before = found.len();
        find_uses(child, id, inner, found);
        most_in_one = most_in_one.max(found.len() - before);
    }
    let is_choice = matches!(term, Term::Union(_)) && here.depth == 0 && most_in_one == 1;
    if is_choice && found[start..].iter().all(|it| it.is_free()) {
        let deepest = found.drain(start..).max_by_key(|it| it.depth);
        found.extend(deepest);
    }
}

/// Rewrites a resolved type into an equal one, from the inside out:
///
/// - `x::T where T <: Real` becomes `x::Real`;
/// - a variable whose bounds are one type becomes that type;
/// - a union's members are flat and in order of their names, so that the variables in them are met
///   in one order.
pub(super) fn simplify(mut term: Term, resolver: &mut Resolver) -> Option<Term> {
    resolver.step(1)?;
    for child in children_mut(&mut term) {
        *child = simplify(std::mem::replace(child, Term::Any), resolver)?;
    }
    match term {
        Term::Where(id, parts) => {
            let [lower, upper, body] = &*parts;
            resolver.step(body.count(|_| true) / 8)?;
            let uses = uses(body, id);
            let is_bound = match uses[..] {
                [] => true,
                [only] if only.is_covariant() && only.is_free() => true,
                // With only covariant uses it also says that the values have one concrete type.
                _ => lower == upper && !uses.iter().all(|it| it.is_covariant()),
            };
            if !is_bound {
                return Some(Term::Where(id, parts));
            }
            let mut body = resolver.resolve(body, &mut vec![(id, upper.clone())])?;
            order_members(&mut body);
            Some(body)
        }
        _ => {
            order_members(&mut term);
            Some(term)
        }
    }
}

fn order_members(term: &mut Term) {
    let Term::Union(members) = term else { return };
    let nested = std::mem::take(members).into_iter();
    members.extend(nested.flat_map(|it| match it {
        Term::Union(inner) => inner,
        member => vec![member],
    }));
    members.sort_by_cached_key(|it| match it.body() {
        Term::Declared(name, _) | Term::Unseen(name, _) => Some(name.clone()),
        _ => None,
    });
}

fn children_mut(term: &mut Term) -> &mut [Term] {
    match term {
        Term::Declared(_, terms) | Term::Unseen(_, terms) => terms,
        Term::Union(terms) | Term::Tuple(terms) | Term::Vararg(terms) => terms,
        Term::Where(_, parts) => &mut Arc::make_mut(parts)[..],
        _ => &mut [],
    }
}
