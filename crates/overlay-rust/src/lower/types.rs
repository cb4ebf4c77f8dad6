//! Resolves types, so that two spellings of one type compare equal.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::standard::{is_primitive, standard};
use super::{Lowering, shown};
use crate::crates::{Def, EntryId, Meanings, Namespace, Outside};
use crate::limits;
use crate::sources::SourceId;
use crate::syntax::{self, Definition, Function, Generics, Path, Type};
use crate::text::imports::Name;
use crate::text::outline::Shape;
use overlay_model::{Cond, Domain, Generic, Signature, Ty};

/// The ways in which builds may differ about one list of type arguments.
const CHOICES: usize = 64;

/// Where a type is written, and what the generic parameters there stand for.
#[derive(Clone)]
pub(super) struct Environment {
    pub at: EntryId,
    pub source: SourceId,
    pub names: Vec<(Name, Ty)>,
}

impl Environment {
    pub fn new(at: EntryId, source: SourceId) -> Self {
        Environment {
            at,
            source,
            names: Vec::new(),
        }
    }

    pub fn bind_parameters<'a>(&mut self, names: impl IntoIterator<Item = &'a Name>) {
        self.names
            .extend(names.into_iter().cloned().zip((0..).map(Ty::Parameter)));
    }

    /// Binds the parameters that do not stand for the interface's.
    pub fn bind_locals(&mut self, generics: &Generics) {
        let own: Vec<Name> = generics
            .parameters
            .iter()
            .map(|it| it.name.clone())
            .filter(|it| self.get(it).is_none())
            .collect();
        self.names.extend(own.into_iter().zip((0..).map(Ty::Local)));
    }

    pub fn get(&self, name: &str) -> Option<&Ty> {
        self.names
            .iter()
            .find(|(known, _)| **known == *name)
            .map(|(_, ty)| ty)
    }
}

#[derive(Default)]
pub(super) struct Types {
    definitions: FxHashMap<EntryId, Rc<Definition>>,
    /// The name of each struct, enum and union; unlike its path, it is unique.
    names: FxHashMap<EntryId, Arc<str>>,
    taken: FxHashMap<String, u32>,
    /// Parts that the type being resolved may still have.
    allowance: usize,
}

pub(super) fn named(name: &str, arguments: Vec<Ty>) -> Ty {
    Ty::Named {
        name: name.into(),
        arguments,
    }
}

impl Lowering<'_> {
    pub(super) fn signature(
        &mut self,
        environment: &Environment,
        function: &Function,
    ) -> Signature {
        let own = function
            .generics
            .parameters
            .iter()
            .filter(|it| matches!(environment.get(&it.name), Some(Ty::Local(_))));
        let generics = own.map(|it| {
            it.constant.as_ref().map_or(Generic::Type, |ty| {
                Generic::Constant(self.ty(environment, ty))
            })
        });
        Signature {
            generics: generics.collect(),
            parameters: function
                .parameters
                .iter()
                .map(|(_, ty)| match ty {
                    Type::Impl(_) => named("impl ..", Vec::new()),
                    _ => self.ty(environment, ty),
                })
                .collect(),
            result: self.ty(environment, &function.result),
            written: self
                .crates
                .sources
                .place(environment.source, function.written),
        }
    }

    /// The type arguments of `path`, once for each way in which builds read them.
    pub(super) fn domains(
        &mut self,
        environment: &Environment,
        path: &Path,
    ) -> Vec<(Domain, Cond)> {
        let types: Vec<Ty> = path
            .arguments
            .iter()
            .map(|ty| self.ty(environment, ty))
            .collect();
        let text = if types.is_empty() {
            String::new()
        } else {
            shown(&self.crates.sources[environment.source].text, path.span)
        };
        let text = &text[text.find('<').unwrap_or(text.len())..];
        self.choices(&types)
            .into_iter()
            .map(|(types, cond)| {
                (
                    Domain {
                        types,
                        text: text.into(),
                    },
                    cond,
                )
            })
            .collect()
    }

    fn choices(&self, types: &[Ty]) -> Vec<(Vec<Ty>, Cond)> {
        let mut lists = vec![(Vec::new(), Cond::ALWAYS)];
        for ty in types {
            let mut options = self.options(ty);
            if lists.len() * options.len() > CHOICES {
                options = vec![(Ty::Unknown(format!("{ty:?}").into()), Cond::ALWAYS)];
            }
            let longer = lists.iter().flat_map(|(list, cond)| {
                options.iter().map(|(ty, own)| {
                    (
                        [&list[..], std::slice::from_ref(ty)].concat(),
                        self.builds().and(*cond, *own),
                    )
                })
            });
            lists = longer.filter(|list| list.1 != Cond::NEVER).collect();
        }
        lists
    }

    fn options(&self, ty: &Ty) -> Vec<(Ty, Cond)> {
        match ty {
            Ty::Choice(choices) => {
                let options = choices.iter().flat_map(|(cond, ty)| {
                    self.options(ty)
                        .into_iter()
                        .map(|(ty, own)| (ty, self.builds().and(*cond, own)))
                });
                options.collect()
            }
            Ty::Named { name, arguments } => self
                .choices(arguments)
                .into_iter()
                .map(|(arguments, cond)| {
                    (
                        Ty::Named {
                            name: name.clone(),
                            arguments,
                        },
                        cond,
                    )
                })
                .collect(),
            other => vec![(other.clone(), Cond::ALWAYS)],
        }
    }

    /// The builds in which `ty` is or holds `f64`.
    pub(super) fn holds_double(&self, ty: &Ty) -> Cond {
        match ty {
            Ty::Named { name, .. } if &**name == "f64" => Cond::ALWAYS,
            Ty::Named { arguments, .. } => self
                .builds()
                .any(arguments.iter().map(|it| self.holds_double(it))),
            Ty::Choice(choices) => self.builds().any(
                choices
                    .iter()
                    .map(|(cond, ty)| self.builds().and(*cond, self.holds_double(ty))),
            ),
            _ => Cond::NEVER,
        }
    }

    pub(super) fn ty(&mut self, environment: &Environment, ty: &Type) -> Ty {
        self.types.allowance = limits::TYPE_SIZE;
        self.type_at(environment, ty, 0)
    }

    fn type_at(&mut self, environment: &Environment, ty: &Type, depth: usize) -> Ty {
        self.types.allowance = self.types.allowance.saturating_sub(1);
        match ty {
            _ if self.types.allowance == 0 || depth > limits::TYPE_NESTING => {
                Ty::Unknown("..".into())
            }
            Type::Built(name, parts) => named(
                name,
                parts
                    .iter()
                    .map(|it| self.type_at(environment, it, depth + 1))
                    .collect(),
            ),
            Type::Path(path) => self.path_type(environment, path, depth),
            Type::Operation(operator, operands, span) => {
                let operands = operands
                    .each_ref()
                    .map(|it| self.type_at(environment, it, depth + 1));
                let [left, right] = operands.each_ref().map(|it| {
                    if let Ty::Named { name, .. } = it {
                        name.parse().ok()
                    } else {
                        None
                    }
                });
                match left
                    .zip(right)
                    .and_then(|(left, right)| operator(left, right))
                {
                    Some(value) => named(&value.to_string(), Vec::new()),
                    None => self.unknown(environment, *span),
                }
            }
            Type::Impl(_) => Ty::Unknown("impl ..".into()),
            Type::Other(span) => self.unknown(environment, *span),
        }
    }

    fn path_type(&mut self, environment: &Environment, path: &Path, depth: usize) -> Ty {
        let first = path.names.segments.first().map_or("", |name| name);
        match (environment.get(first), path.as_name()) {
            (Some(bound), Some(_)) => {
                self.types.allowance = self.types.allowance.saturating_sub(size(bound));
                return bound.clone();
            }
            (Some(_), None) => return self.unknown(environment, path.span),
            (None, Some(name)) if is_primitive(name) => {
                return named(name, Vec::new());
            }
            _ => {}
        }
        let arguments: Vec<Ty> = path
            .arguments
            .iter()
            .map(|it| self.type_at(environment, it, depth + 1))
            .collect();
        let within = self.crates.cond_in_build(environment.at);
        let mut meanings = self
            .crates
            .resolve(environment.at, &path.names, Namespace::Type);
        let prelude = path
            .as_name()
            .and_then(|name| standard(&[name.into()], arguments.clone()));
        if prelude.is_some() {
            meanings.0.retain(|(def, _)| !def.is_doubtful());
        } else if meanings.0.iter().all(|(def, _)| def.is_doubtful()) {
            let constants = self
                .crates
                .resolve(environment.at, &path.names, Namespace::Value);
            if constants.0.iter().any(|(def, _)| !def.is_doubtful()) {
                meanings = constants;
            }
        }
        let Meanings(meanings) = self.crates.reveal(meanings, Namespace::Type, within);
        let remaining = !self.builds().any(meanings.iter().map(|it| it.1));
        // In code that compiles, the only glob that could bring a name does.
        let is_only = meanings.len() == 1;
        let mut choices = Vec::new();
        for (def, cond) in meanings {
            let ty = match def {
                Def::Item(entry) => self.item_type(entry, arguments.clone(), depth),
                Def::Foreign(it) if it.krate == Outside::Standard && (is_only || !it.is_guess) => {
                    standard(&it.path, arguments.clone())
                }
                _ => None,
            };
            choices.push((
                cond,
                ty.unwrap_or_else(|| self.unknown(environment, path.span)),
            ));
        }
        if choices.is_empty() || prelude.is_some() && remaining != Cond::NEVER {
            choices.push((
                remaining,
                prelude.unwrap_or_else(|| self.unknown(environment, path.span)),
            ));
        }
        if choices.iter().all(|(_, ty)| *ty == choices[0].1) {
            choices.swap_remove(0).1
        } else {
            Ty::Choice(choices)
        }
    }

    pub(super) fn definition(&mut self, entry: EntryId) -> Rc<Definition> {
        let (text, span) = (self.crates.text(entry), self.crates.item(entry).proper());
        let read = || Rc::new(syntax::definition(&text, span).unwrap_or_default());
        self.types
            .definitions
            .entry(entry)
            .or_insert_with(read)
            .clone()
    }

    fn item_type(&mut self, entry: EntryId, mut arguments: Vec<Ty>, depth: usize) -> Option<Ty> {
        let definition = self.definition(entry);
        let mut environment = Environment::new(entry, self.crates.chunk(entry).source);
        for (index, parameter) in definition.generics.parameters.iter().enumerate() {
            if index == arguments.len() {
                arguments.push(self.type_at(&environment, parameter.default.as_ref()?, depth + 1));
            }
            environment
                .names
                .push((parameter.name.clone(), arguments[index].clone()));
        }
        match self.crates.item(entry).shape {
            Shape::Type => Some(Ty::Named {
                name: self.type_name(entry),
                arguments,
            }),
            Shape::Alias => Some(self.type_at(&environment, definition.ty.as_ref()?, depth + 1)),
            Shape::Constant => {
                match self.type_at(&environment, definition.value.as_ref()?, depth + 1) {
                    Ty::Unknown(_) => Some(Ty::Unknown(self.type_name(entry))),
                    value => Some(value),
                }
            }
            _ => None,
        }
    }

    pub(super) fn type_name(&mut self, entry: EntryId) -> Arc<str> {
        let Types { names, taken, .. } = &mut self.types;
        let name = names.entry(entry).or_insert_with(|| {
            let path = self.crates.path_of(entry);
            let count = taken.entry(path.clone()).or_default();
            *count += 1;
            if *count == 1 {
                path.into()
            } else {
                format!("{path}#{count}").into()
            }
        });
        name.clone()
    }
}

fn size(ty: &Ty) -> usize {
    match ty {
        Ty::Named { arguments, .. } => 1 + arguments.iter().map(size).sum::<usize>(),
        Ty::Choice(choices) => 1 + choices.iter().map(|(_, ty)| size(ty)).sum::<usize>(),
        _ => 1,
    }
}
