//! Turns Julia's types into the model's, so that equal signatures get equal keys.

use std::sync::Arc;

use smol_str::SmolStr;

use super::Library;
use super::resolve::Resolver;
use crate::term::Term;
use overlay_model::{Declared, DeclaredKind, Ty};

/// Parents that are followed in a row. A declaration can be its own parent in broken code.
const MAX_LINEAGE: usize = 32;

/// The calls that a method takes.
pub struct Calls {
    /// The function's path, or a constructor's type.
    pub function: SmolStr,
    /// The types of the arguments, after that of the callee unless it is a plain function.
    pub types: Vec<Ty>,
    /// Whether the declaration of the function is not at hand.
    pub is_unseen: bool,
}

impl Library {
    pub fn resolve(&self, term: &Term) -> Option<Term> {
        Resolver::new(self).resolve(term, &mut Vec::new())
    }

    pub fn ty(&self, term: &Term) -> Option<Ty> {
        let mut resolver = Resolver::new(self);
        let term = resolver.resolve(term, &mut Vec::new())?;
        let mut sets = Sets {
            resolver,
            variables: Vec::new(),
            numbered: Vec::new(),
            in_parents: 0,
            exact: 0,
        };
        sets.ty(&term)
    }

    /// `signature` is a tuple of the callee's type and the arguments', inside its `where`s.
    pub fn calls(&self, signature: &Term) -> Option<Calls> {
        let Ty::Tuple(mut types) = self.ty(signature)? else {
            return None;
        };
        let callee = head(types.first()?)?.clone();
        let is_unseen = callee.kind == DeclaredKind::Unseen;
        let function = match (function_of(&callee.name), &callee.arguments[..]) {
            (Some(path), _) => {
                types.remove(0);
                path.into()
            }
            (None, [built]) if &*callee.name == "Core.Type" => {
                (*head(built).unwrap_or(&callee).name).into()
            }
            (None, _) => format!("(::{})", callee.name).into(),
        };
        Some(Calls {
            function,
            types,
            is_unseen,
        })
    }
}

fn function_of(type_name: &str) -> Option<&str> {
    type_name.strip_prefix("typeof(")?.strip_suffix(')')
}

fn head(ty: &Ty) -> Option<&Arc<Declared>> {
    match ty {
        Ty::Declared(declared) => Some(declared),
        Ty::Exactly(inner) | Ty::Variable { upper: inner, .. } => head(inner),
        _ => None,
    }
}

struct Variable {
    id: u32,
    lower: Term,
    upper: Term,
    role: Role,
    /// How many exact arguments lie around its `where`.
    exact: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It ties nothing together, and stands for its bound.
    Bound,
    Tie,
}

struct Sets<'a> {
    resolver: Resolver<'a>,
    variables: Vec<Variable>,
    /// The ties, in order of appearance.
    numbered: Vec<u32>,
    /// A parent may be written wider than it is, and has no ties.
    in_parents: usize,
    exact: u32,
}

impl Sets<'_> {
    fn all(&mut self, terms: &[Term]) -> Option<Vec<Ty>> {
        terms.iter().map(|it| self.ty(it)).collect()
    }

    fn ty(&mut self, term: &Term) -> Option<Ty> {
        self.resolver.step(1)?;
        Some(match term {
            Term::Any => Ty::Any,
            Term::Union(members) => {
                self.resolver
                    .step(members.len().saturating_mul(members.len()) / 8)?;
                Ty::union(self.all(members)?)
            }
            Term::Tuple(members) => Ty::Tuple(self.all(members)?),
            Term::Vararg(parts) => {
                let mut parts = self.all(parts)?.into_iter();
                let mut next = || Box::new(parts.next().unwrap_or(Ty::Any));
                Ty::Rest {
                    each: next(),
                    count: next(),
                }
            }
            Term::Where(id, parts) => {
                let [lower, upper, body] = &**parts;
                let role = self.role(*id, lower, upper, body);
                let (lower, upper) = (lower.clone(), upper.clone());
                self.variables.push(Variable {
                    id: *id,
                    lower,
                    upper,
                    role,
                    exact: self.exact,
                });
                let body = self.ty(body);
                self.variables.pop();
                body?
            }
            Term::Variable(id) => self.variable(*id)?,
            Term::Declared(name, arguments) | Term::Unseen(name, arguments) => {
                let (kind, parent) = self.declaration(term)?;
                let mut arguments: Vec<Ty> = arguments
                    .iter()
                    .map(|it| self.argument(it))
                    .collect::<Option<_>>()?;
                while kind == DeclaredKind::Unseen && arguments.last() == Some(&Ty::Any) {
                    arguments.pop();
                }
                Ty::Declared(Arc::new(Declared {
                    name: name.as_str().into(),
                    arguments,
                    kind,
                    parent,
                }))
            }
            Term::Function(text) | Term::Literal(text) => Ty::Named {
                name: text.as_str().into(),
                arguments: Vec::new(),
            },
            Term::Outside(_) | Term::Apply(..) | Term::TypeOf(_) => return None,
        })
    }

    fn role(&self, id: u32, lower: &Term, upper: &Term, body: &Term) -> Role {
        let mut uses = Vec::new();
        find_uses(body, id, Use::default(), &mut uses);
        let is_leaf = matches!(upper, Term::Declared(name, arguments) if arguments.is_empty()
            && self.resolver.library.answers.types.get(name).is_some_and(|it| !it.is_abstract));
        match uses[..] {
            _ if *lower != Term::BOTTOM => Role::Tie,
            [
                Use {
                    depth: 0 | 1,
                    repeats: false,
                },
            ] => Role::Bound,
            _ if is_leaf && uses.iter().all(|it| it.depth == 0) => Role::Bound,
            _ => Role::Tie,
        }
    }

    fn variable(&mut self, id: u32) -> Option<Ty> {
        let Some(variable) = self.variables.iter().rfind(|it| it.id == id) else {
            return Some(Ty::Any);
        };
        let (lower, upper, exact) = (
            variable.lower.clone(),
            variable.upper.clone(),
            variable.exact,
        );
        if variable.role == Role::Bound || self.in_parents > 0 {
            return self.ty(&upper);
        }
        if !self.numbered.contains(&id) {
            self.numbered.push(id);
        }
        // Where the `where` stands matters inside an argument, so it is part of the index.
        let index = self.numbered.iter().position(|&it| it == id)? as u32 | exact << 16;
        Some(Ty::Variable {
            index,
            upper: Box::new(self.ty(&upper)?),
            lower: Box::new(self.ty(&lower)?),
        })
    }

    fn argument(&mut self, term: &Term) -> Option<Ty> {
        let is_outer = |it: &Term| matches!(it, Term::Variable(id) if self.variables.iter().any(|it| it.id == *id));
        match term {
            Term::Variable(_) => self.ty(term),
            _ if self.in_parents > 0 && term.count(is_outer) > 0 => Some(Ty::Any),
            _ => {
                self.exact += 1;
                let ty = self.ty(term);
                self.exact -= 1;
                Some(Ty::Exactly(Box::new(ty?)))
            }
        }
    }

    fn declaration(&mut self, term: &Term) -> Option<(DeclaredKind, Ty)> {
        let unknown = || Ty::Unknown("".into());
        let Term::Declared(name, arguments) = term else {
            return Some((DeclaredKind::Unseen, unknown()));
        };
        if function_of(name).is_some() {
            let function = self
                .resolver
                .resolve(&Term::base("Function"), &mut Vec::new())?;
            return Some((DeclaredKind::Concrete, self.ty(&function)?));
        }
        let library = self.resolver.library;
        // The types of types overlap `Type{T}` in ways that the hierarchy does not show.
        let is_kind = matches!(
            name.as_str(),
            "Core.DataType" | "Core.UnionAll" | "Core.Union" | "Core.TypeofBottom"
        );
        let Some(declared) = library.answers.types.get(name).filter(|_| !is_kind) else {
            return Some((DeclaredKind::Unseen, unknown()));
        };
        let kind = if declared.is_abstract {
            DeclaredKind::Abstract
        } else {
            DeclaredKind::Concrete
        };
        // A type can be an argument of its own parent.
        let goes_on = self.in_parents < MAX_LINEAGE && self.exact <= 2;
        let Some(parent) = declared.parent.as_ref().filter(|_| goes_on) else {
            return Some((kind, unknown()));
        };
        let mut bound = declared
            .parameters
            .iter()
            .copied()
            .zip(arguments.iter().cloned())
            .collect();
        self.in_parents += 1;
        let parent = self
            .resolver
            .resolve(parent, &mut bound)
            .and_then(|it| self.ty(&it));
        self.in_parents -= 1;
        Some((kind, parent.unwrap_or_else(unknown)))
    }
}

#[derive(Clone, Copy, Default)]
struct Use {
    /// Zero among tuples and unions, one as a type's argument, more further inside.
    depth: u32,
    /// Whether it stands for each of several elements.
    repeats: bool,
}

fn find_uses(term: &Term, id: u32, here: Use, uses: &mut Vec<Use>) {
    let deeper = |levels| Use {
        depth: here.depth + levels,
        ..here
    };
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
        find_uses(child, id, inner, uses);
    }
    if *term == Term::Variable(id) {
        uses.push(here);
    }
}
