//! Types as Julia builds them, before names from outside are resolved.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smol_str::{SmolStr, SmolStrBuilder};

/// A name that no package at hand defines.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Outside {
    /// What it may be, such as `Base.erf` or `SpecialFunctions.erf`.
    pub paths: Arc<[SmolStr]>,
    /// Whether it arrives by `using`, so that only an exported name will do.
    pub by_using: bool,
    /// The module at hand in which it was looked for.
    pub sought_in: Option<SmolStr>,
}

impl Outside {
    pub fn at(path: impl Into<SmolStr>) -> Outside {
        Outside {
            paths: Arc::new([path.into()]),
            by_using: false,
            sought_in: None,
        }
    }

    pub fn of_base(name: &str) -> Outside {
        Outside::at(dotted("Base", name))
    }

    pub fn member(&self, name: &str) -> Outside {
        let paths = self.paths.iter().map(|path| match path == name {
            // A module has its own name in it.
            true => path.clone(),
            false => dotted(path, name),
        });
        Outside {
            paths: paths.collect(),
            by_using: false,
            sought_in: None,
        }
    }

    pub fn name(&self) -> &str {
        last_name(&self.paths[0])
    }

    /// Its path within Base or Core, if it may be there.
    pub fn in_base(&self) -> Option<&str> {
        let path = &self.paths[0];
        path.strip_prefix("Base.")
            .or_else(|| path.strip_prefix("Core."))
    }
}

/// `module.name`. Name lookup makes so many of these that the time of `format!` shows.
pub fn dotted(module: &str, name: &str) -> SmolStr {
    let mut path = SmolStrBuilder::new();
    [module, ".", name]
        .into_iter()
        .for_each(|it| path.push_str(it));
    path.finish()
}

pub fn last_name(path: &str) -> &str {
    // Names are short, so a plain loop beats `rsplit`'s search.
    let dot = path.bytes().rposition(|it| it == b'.');
    &path[dot.map_or(0, |at| at + 1)..]
}

pub fn root(path: &str) -> &str {
    path.split('.').next().unwrap_or(path)
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Term {
    Any,
    /// Julia's answers have none.
    #[serde(skip)]
    Outside(Arc<Outside>),
    /// A type whose declaration is known, with all its parameters.
    Declared(SmolStr, Vec<Term>),
    /// Something of which only the name is known, with the parameters that it was given.
    Unseen(SmolStr, Vec<Term>),
    Apply(Box<Term>, Vec<Term>),
    Union(Vec<Term>),
    Tuple(Vec<Term>),
    /// The type of each element, and perhaps their number.
    Vararg(Vec<Term>),
    /// A variable, then its lower bound, its upper bound and the type that it is used in.
    /// They are shared, since a large alias is a `where` that many signatures have.
    Where(u32, #[serde(with = "shared")] Arc<[Term; 3]>),
    Variable(u32),
    /// The narrowest type of a value: `Type{T}` for a type `T`.
    TypeOf(Box<Term>),
    Function(SmolStr),
    /// Any other value, as Julia shows it.
    Literal(SmolStr),
}

mod shared {
    use super::{Arc, Deserialize, Serialize, Term};

    type Parts = Arc<[Term; 3]>;

    pub fn serialize<S: serde::Serializer>(parts: &Parts, to: S) -> Result<S::Ok, S::Error> {
        (**parts).serialize(to)
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Parts, D::Error> {
        Deserialize::deserialize(from).map(Arc::new)
    }
}

impl Term {
    pub const BOTTOM: Term = Term::Union(Vec::new());

    pub fn base(name: &str) -> Term {
        Term::Outside(Outside::of_base(name).into())
    }

    pub fn children(&self) -> &[Term] {
        match self {
            Term::Declared(_, terms) | Term::Unseen(_, terms) | Term::Apply(_, terms) => terms,
            Term::Union(terms) | Term::Tuple(terms) | Term::Vararg(terms) => terms,
            Term::Where(_, parts) => &parts[..],
            Term::TypeOf(term) => std::slice::from_ref(term),
            _ => &[],
        }
    }

    /// The same term with `change` made to each of its [`Term::children`].
    pub fn map(&self, mut change: impl FnMut(&Term) -> Option<Term>) -> Option<Term> {
        let children: Vec<Term> = self
            .children()
            .iter()
            .map(&mut change)
            .collect::<Option<_>>()?;
        Some(match self {
            Term::Declared(name, _) => Term::Declared(name.clone(), children),
            Term::Unseen(name, _) => Term::Unseen(name.clone(), children),
            Term::Apply(head, _) => Term::Apply(Box::new(change(head)?), children),
            Term::Union(_) => Term::Union(children),
            Term::Tuple(_) => Term::Tuple(children),
            Term::Vararg(_) => Term::Vararg(children),
            Term::Where(variable, _) => Term::Where(*variable, Arc::new(children.try_into().ok()?)),
            Term::TypeOf(_) => Term::TypeOf(Box::new(children.into_iter().next()?)),
            leaf => leaf.clone(),
        })
    }

    pub fn visit<'a>(&'a self, see: &mut impl FnMut(&'a Term)) {
        see(self);
        if let Term::Apply(head, _) = self {
            head.visit(see);
        }
        self.children().iter().for_each(|child| child.visit(see));
    }

    pub fn count(&self, test: impl Fn(&Term) -> bool) -> usize {
        let mut count = 0;
        self.visit(&mut |term| count += usize::from(test(term)));
        count
    }

    /// Whether `test` holds for this term or one inside it.
    pub fn contains(&self, test: &impl Fn(&Term) -> bool) -> bool {
        test(self)
            || matches!(self, Term::Apply(head, _) if head.contains(test))
            || self.children().iter().any(|child| child.contains(test))
    }

    pub fn has_variable(&self, id: u32) -> bool {
        self.contains(&|it| matches!(it, Term::Variable(it) if *it == id))
    }

    /// What is inside its outer `where`s.
    pub fn body(&self) -> &Term {
        match self {
            Term::Where(_, parts) => parts[2].body(),
            _ => self,
        }
    }

    /// A short spelling, for a type that was interpolated.
    pub fn show(&self) -> String {
        let with = |head: &str, arguments: &[Term]| match arguments {
            [] => head.to_owned(),
            _ => format!(
                "{head}{{{}}}",
                arguments
                    .iter()
                    .map(Term::show)
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
        };
        match self {
            Term::Any => "Any".to_owned(),
            Term::Outside(name) => name.name().to_owned(),
            Term::Declared(name, arguments) | Term::Unseen(name, arguments) => {
                with(last_name(name), arguments)
            }
            Term::Apply(head, arguments) => match head.body() {
                Term::Declared(name, _) => with(last_name(name), arguments),
                _ => with(&head.show(), arguments),
            },
            Term::Union(members) => with("Union", members),
            Term::Tuple(members) => with("Tuple", members),
            Term::Vararg(parts) => with("Vararg", parts),
            Term::Where(..) => self.body().show(),
            Term::Variable(_) => "_".to_owned(),
            Term::TypeOf(of) => format!("typeof({})", of.show()),
            Term::Function(path) => last_name(path).to_owned(),
            Term::Literal(text) => text.to_string(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TypeDeclaration {
    pub parameters: Vec<u32>,
    pub is_abstract: bool,
    /// In terms of the parameters. `None` if it could not be evaluated.
    pub parent: Option<Term>,
}
