//! Replaces names and aliases in a type with what they stand for.

use std::sync::Arc;

use smol_str::{SmolStr, format_smolstr};

use super::Library;
use crate::term::Term;

/// Steps that one type may take. Aliases can double a type's size with each line.
const STEPS: u32 = 50_000;
/// Longer `NTuple`s keep their count.
const MAX_SPELLED_OUT: usize = 64;

/// Its results have no `Outside`, `Apply` or `TypeOf`, and give each `where` a new variable.
pub(super) struct Resolver<'a> {
    pub library: &'a Library,
    /// What was taken on trust about names whose packages are not at hand.
    pub guesses: Vec<SmolStr>,
    steps_left: u32,
    next_variable: u32,
}

impl<'a> Resolver<'a> {
    pub fn new(library: &'a Library) -> Self {
        Resolver {
            library,
            guesses: Vec::new(),
            steps_left: STEPS,
            next_variable: u32::MAX,
        }
    }

    pub fn step(&mut self, count: usize) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(count as u32)?;
        Some(())
    }

    pub fn resolve(&mut self, term: &Term, bound: &mut Vec<(u32, Term)>) -> Option<Term> {
        self.step(1)?;
        Some(match term {
            Term::Outside(name) => match self.library.meaning(name) {
                Some(meaning) => self.resolve(&meaning.term, &mut Vec::new())?,
                None => {
                    let identity = self.library.identity(name);
                    self.guesses.extend(identity.candidates);
                    Term::Unseen(identity.path, Vec::new())
                }
            },
            Term::Variable(id) => {
                let value = bound
                    .iter()
                    .rfind(|(it, _)| it == id)
                    .map_or(term, |(_, value)| value);
                self.step(value.count(|_| true))?;
                value.clone()
            }
            Term::Where(id, parts) => {
                let (lower, upper) = (
                    self.resolve(&parts[0], bound)?,
                    self.resolve(&parts[1], bound)?,
                );
                self.next_variable -= 1;
                let variable = self.next_variable;
                bound.push((*id, Term::Variable(variable)));
                let body = self.resolve(&parts[2], bound);
                bound.pop();
                Term::Where(variable, Arc::new([lower, upper, body?]))
            }
            Term::Apply(head, arguments) => {
                let mut applied = self.resolve(head, bound)?;
                for argument in arguments {
                    let argument = self.resolve(argument, bound)?;
                    applied = self.apply(applied, argument)?;
                }
                applied
            }
            Term::TypeOf(value) => self.type_of(value, bound)?,
            _ => spell_out(term.map(|child| self.resolve(child, bound))?),
        })
    }

    fn apply(&mut self, head: Term, argument: Term) -> Option<Term> {
        match head {
            // Julia drops a `where` whose variable is not used, so it takes no argument.
            Term::Where(id, parts) if !parts[2].has_variable(id) => {
                let [_, _, body] = Arc::unwrap_or_clone(parts);
                self.apply(body, argument)
            }
            Term::Where(id, parts) => self.resolve(&parts[2], &mut vec![(id, argument)]),
            Term::Unseen(name, mut arguments) => {
                arguments.push(argument);
                Some(Term::Unseen(name, arguments))
            }
            _ => None,
        }
    }

    fn type_of(&mut self, value: &Term, bound: &mut Vec<(u32, Term)>) -> Option<Term> {
        if let Term::Outside(name) = value
            && let Some(known) = self
                .library
                .meaning(name)
                .and_then(|it| it.type_of.as_ref())
        {
            return self.resolve(known, &mut Vec::new());
        }
        let value = self.resolve(value, bound)?;
        Some(match &value {
            Term::Function(path) => Term::Declared(format_smolstr!("typeof({path})"), Vec::new()),
            Term::Unseen(path, arguments) if arguments.is_empty() => {
                Term::Unseen(format_smolstr!("typeof({path})"), Vec::new())
            }
            Term::Literal(_) => return None,
            _ => Term::Declared("Core.Type".into(), vec![value]),
        })
    }
}

/// Writes a tuple that ends in `Vararg{T, 2}` as one that ends in `T, T`.
fn spell_out(mut term: Term) -> Term {
    if let Term::Tuple(members) = &mut term
        && let Some(Term::Vararg(parts)) = members.last()
        && let [each, Term::Literal(count)] = &parts[..]
        && let Ok(count @ ..=MAX_SPELLED_OUT) = count.parse()
        && each.count(|_| true) <= MAX_SPELLED_OUT
    {
        let each = each.clone();
        members.pop();
        members.extend(std::iter::repeat_n(each, count));
    }
    term
}
