//! Matches the header of an `impl` against types, as trait selection does.

use overlay_model::Ty;

/// Ordered so that the fit of a list is the least of its members'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    /// It depends on a type that was not resolved, or on the build.
    Maybe,
    Yes,
}

/// One-way unification. A [`Ty::Local`] is a variable in a pattern, and one fixed type elsewhere.
#[derive(Default)]
pub struct Matcher {
    bindings: Vec<(u32, Ty)>,
}

impl Matcher {
    /// Goes as far as the shorter list.
    pub fn all(&mut self, patterns: &[Ty], types: &[Ty]) -> Fit {
        let fits = patterns.iter().zip(types).map(|it| self.one(it.0, it.1));
        fits.min().unwrap_or(Fit::Yes)
    }

    pub fn one(&mut self, pattern: &Ty, ty: &Ty) -> Fit {
        let Ty::Local(variable) = *pattern else {
            return compare(pattern, ty, |pattern, ty| self.one(pattern, ty));
        };
        match self.bindings.iter().find(|it| it.0 == variable) {
            Some((_, bound)) => equal(bound, ty),
            None => {
                self.bindings.push((variable, ty.clone()));
                Fit::Yes
            }
        }
    }

    pub fn has_bindings(&self) -> bool {
        !self.bindings.is_empty()
    }

    /// `pattern`, with what its variables have matched.
    pub fn apply(&self, pattern: &Ty) -> Ty {
        pattern.replace(&mut |ty| {
            let Ty::Local(variable) = *ty else {
                return None;
            };
            let bound = self.bindings.iter().find(|it| it.0 == variable);
            Some(bound.map_or(Ty::Unknown("_".into()), |it| it.1.clone()))
        })
    }
}

fn equal(left: &Ty, right: &Ty) -> Fit {
    compare(left, right, equal)
}

/// Compares the outermost parts, and leaves the type arguments to `inner`.
fn compare(left: &Ty, right: &Ty, mut inner: impl FnMut(&Ty, &Ty) -> Fit) -> Fit {
    match (left, right) {
        (
            Ty::Named { name, arguments },
            Ty::Named {
                name: other,
                arguments: others,
            },
        ) if name == other && arguments.len() == others.len() => {
            let fits = arguments.iter().zip(others).map(|it| inner(it.0, it.1));
            fits.min().unwrap_or(Fit::Yes)
        }
        (Ty::Local(left), Ty::Local(right)) if left == right => Fit::Yes,
        (Ty::Named { .. } | Ty::Local(_), Ty::Named { .. } | Ty::Local(_)) => Fit::No,
        _ => Fit::Maybe,
    }
}
