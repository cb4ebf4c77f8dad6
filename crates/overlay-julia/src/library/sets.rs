//! Turns Julia's types into the model's, so that equal signatures get equal keys.
//!
//! 1. [`Resolver`] replaces names and aliases with what they stand for.
//! 2. [`variables::simplify`] removes the `where`s that say nothing.
//! 3. [`Sets`] numbers the variables that remain in order of appearance, gives unions, tuples and
//!    constants one spelling, and attaches each type's ancestors.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

use super::resolve::Resolver;
use super::{Library, literal, variables};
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
    /// What was taken on trust about packages that are not at hand, in order. Equal types are
    /// certainly one signature only if their guesses are equal too.
    pub guesses: Vec<SmolStr>,
}

impl Library {
    pub fn resolve(&self, term: &Term) -> Option<Term> {
        Resolver::new(self).resolve(term, &mut Vec::new())
    }

    pub fn ty(&self, term: &Term) -> Option<Ty> {
        Some(Converter::new(self).convert(term)?.0)
    }
}

/// A declared type by its name, its arguments, and how many exact arguments lie around it.
type Instances = FxHashMap<(SmolStr, Vec<Ty>, u32), Ty>;

/// Converts many signatures, and works out each type's ancestors only once.
pub struct Converter<'a> {
    library: &'a Library,
    instances: Instances,
}

impl<'a> Converter<'a> {
    pub fn new(library: &'a Library) -> Self {
        Converter {
            library,
            instances: Instances::default(),
        }
    }

    /// Also gives the guesses that the result rests on.
    pub(super) fn convert(&mut self, term: &Term) -> Option<(Ty, Vec<SmolStr>)> {
        let mut resolver = Resolver::new(self.library);
        let term = resolver.resolve(term, &mut Vec::new())?;
        let term = variables::simplify(term, &mut resolver)?;
        let mut sets = Sets {
            guesses: std::mem::take(&mut resolver.guesses),
            resolver,
            instances: &mut self.instances,
            variables: Vec::new(),
            ties: 0,
            in_parents: 0,
            exact: 0,
            level: 0,
            tuples: 0,
        };
        let ty = sets.ty(&term)?;
        sets.guesses.sort_unstable();
        sets.guesses.dedup();
        Some((ty, sets.guesses))
    }

    /// `signature` is a tuple of the callee's type and the arguments', inside its `where`s.
    pub fn calls(&mut self, signature: &Term) -> Option<Calls> {
        let (Ty::Tuple(mut types), guesses) = self.convert(signature)? else {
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
            guesses,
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
    /// [`Sets::level`] at its `where`.
    level: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It ties nothing together, and stands for its bound.
    Bound,
    /// It gets its number when it is first met.
    Tie(Option<u32>),
}

struct Sets<'a> {
    resolver: Resolver<'a>,
    instances: &'a mut Instances,
    guesses: Vec<SmolStr>,
    variables: Vec<Variable>,
    /// How many ties have a number.
    ties: u32,
    /// A parent may be written wider than it is, and has no ties.
    in_parents: usize,
    /// How many exact arguments lie around this place.
    exact: u32,
    /// How many exact arguments, bounds and repetitions do. A `where` cannot be moved across one.
    level: u32,
    /// How many tuples do.
    tuples: u32,
}

impl Sets<'_> {
    fn all(&mut self, terms: &[Term]) -> Option<Vec<Ty>> {
        terms.iter().map(|it| self.ty(it)).collect()
    }

    fn one_level_down(&mut self, term: &Term) -> Option<Ty> {
        self.level += 1;
        let ty = self.ty(term);
        self.level -= 1;
        ty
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
            Term::Tuple(members) => {
                self.tuples += 1;
                let members = self.all(members);
                self.tuples -= 1;
                // The outermost tuple of a signature stays a list of arguments.
                match self.tuples + self.level {
                    0 => Ty::Tuple(members?),
                    _ => Ty::tuple(members?),
                }
            }
            Term::Vararg(parts) => {
                let mut part = |at| {
                    parts
                        .get(at)
                        .map_or(Some(Ty::Any), |it| self.one_level_down(it))
                };
                Ty::Rest {
                    each: Box::new(part(0)?),
                    count: Box::new(part(1)?),
                }
            }
            Term::Where(id, parts) => {
                let [lower, upper, body] = &**parts;
                self.variables.push(Variable {
                    id: *id,
                    role: self.role(*id, lower, upper, body),
                    lower: lower.clone(),
                    upper: upper.clone(),
                    level: self.level,
                });
                let body = self.ty(body);
                self.variables.pop();
                body?
            }
            Term::Variable(id) => self.variable(*id)?,
            Term::Declared(name, arguments) | Term::Unseen(name, arguments) => {
                self.instance(term, name, arguments)?
            }
            Term::Function(text) | Term::Literal(text) => Ty::Named {
                name: literal::canonical(text).as_str().into(),
                arguments: Vec::new(),
            },
            Term::Outside(_) | Term::Apply(..) | Term::TypeOf(_) => return None,
        })
    }

    fn instance(&mut self, term: &Term, name: &SmolStr, written: &[Term]) -> Option<Ty> {
        let arguments = written.iter().map(|it| self.argument(it));
        let mut arguments: Vec<Ty> = arguments.collect::<Option<_>>()?;
        if matches!(term, Term::Unseen(..)) {
            while arguments.pop_if(|it| *it == Ty::Any).is_some() {}
            // `S{T} where T` is `S`, unless the declaration has a bound on `T`.
            if arguments.len() < written.len() && self.in_parents == 0 {
                let count = written.len();
                (self.guesses).push(format_smolstr!("{name} with {count} parameters"));
            }
        }
        let key = (name.clone(), arguments, self.exact);
        if let Some(known) = self.instances.get(&key) {
            return Some(known.clone());
        }
        let (kind, parent) = self.declaration(term)?;
        let ty = Ty::Declared(Arc::new(Declared {
            name: name.as_str().into(),
            arguments: key.1.clone(),
            kind,
            parent,
        }));
        if self.in_parents == 0 {
            self.instances.insert(key, ty.clone());
        }
        Some(ty)
    }

    fn role(&self, id: u32, lower: &Term, upper: &Term, body: &Term) -> Role {
        let uses = variables::uses(body, id);
        let is_leaf = matches!(upper, Term::Declared(name, arguments) if arguments.is_empty()
            && self.resolver.library.declaration(name).is_some_and(|it| !it.is_abstract));
        match uses[..] {
            _ if *lower != Term::BOTTOM => Role::Tie(None),
            // As an argument, a tie stands for that very type, so it cannot be a bound too.
            [only] if only.is_free() && (only.is_covariant() || !self.is_tie(upper)) => Role::Bound,
            _ if is_leaf && uses.iter().all(|it| it.is_covariant()) => Role::Bound,
            _ => Role::Tie(None),
        }
    }

    fn is_tie(&self, term: &Term) -> bool {
        let is_it = |it: &&Variable| *term == Term::Variable(it.id);
        (self.variables.iter().rfind(is_it))
            .is_some_and(|it| it.role != Role::Bound || self.is_tie(&it.upper))
    }

    fn variable(&mut self, id: u32) -> Option<Ty> {
        let Some(variable) = self.variables.iter_mut().rfind(|it| it.id == id) else {
            return Some(Ty::Any);
        };
        let (lower, upper) = (variable.lower.clone(), variable.upper.clone());
        let (Role::Tie(number), 0) = (&mut variable.role, self.in_parents) else {
            return self.one_level_down(&upper);
        };
        let number = *number.get_or_insert(self.ties);
        self.ties = self.ties.max(number + 1);
        // Where the `where` stands matters, so it is part of the index.
        let index = number | variable.level << 16;
        Some(Ty::Variable {
            index,
            upper: Box::new(self.one_level_down(&upper)?),
            lower: Box::new(self.one_level_down(&lower)?),
        })
    }

    fn argument(&mut self, term: &Term) -> Option<Ty> {
        let is_outer = |it: &Term| matches!(it, Term::Variable(id) if self.variables.iter().any(|it| it.id == *id));
        match term {
            Term::Variable(_) => self.ty(term),
            _ if self.in_parents > 0 && term.contains(&is_outer) => Some(Ty::Any),
            _ => {
                self.exact += 1;
                let ty = self.one_level_down(term);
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
        let Some(declared) = library.declaration(name).filter(|_| !is_kind) else {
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
