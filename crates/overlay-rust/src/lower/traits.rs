//! What a trait bound names, and what it implies through supertraits.

use std::collections::VecDeque;
use std::rc::Rc;

use overlay_model::{Cond, InterfaceId, Ty};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use super::interfaces::{Instance, Interfaces};
use super::names::Declared;
use super::types::Environment;
use crate::items::ItemId;
use crate::limits;
use crate::resolve::{Def, Namespace, Outside};
use crate::syntax::{self, Path, Trait};
use crate::text::imports::Name;
use crate::text::outline::Shape;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Named {
    Interface(InterfaceId),
    Ordinary(ItemId),
    /// A trait of the standard library, by its name.
    Standard(Name),
    Unread,
}

/// How far a path is followed. No interface lies in a crate that is not open, or behind one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Extent {
    OpenCrates,
    AllDependencies,
}

/// The traits that a type is known to implement.
#[derive(Default)]
pub struct Implied {
    pub instances: Vec<Instance>,
    /// The others.
    pub traits: Vec<Named>,
}

/// A trait, with the type that implements it and then its type arguments.
type Applied = (ItemId, Vec<Ty>);

#[derive(Default)]
pub struct TraitCache {
    definitions: FxHashMap<ItemId, Option<Rc<Trait>>>,
    supertraits: FxHashMap<(Applied, Extent), Rc<Implied>>,
}

/// The trait at `id`, unless it does not parse.
pub fn definition(cx: &mut Context, id: ItemId) -> Option<Rc<Trait>> {
    let read = || syntax::plain_trait(&cx.items.text(id), cx.items.item(id).proper());
    let known = cx.traits.definitions.entry(id);
    known.or_insert_with(|| read().ok().map(Rc::new)).clone()
}

/// What `bound` names at the item `at`. Nothing is reported.
pub fn named(cx: &mut Context, at: ItemId, bound: &Path, extent: Extent) -> Vec<(Named, Cond)> {
    let mut meanings = match extent {
        Extent::OpenCrates => cx.resolve_type(at, &bound.names),
        Extent::AllDependencies => cx
            .resolver()
            .resolve_fully(at, &bound.names, Namespace::Type),
    };
    let is_standard = |def: &Def| matches!(def, Def::Foreign(it) if it.krate == Outside::Standard);
    // A name that nothing else has is in the standard prelude, or in a glob from that library.
    meanings
        .0
        .retain(|it| !(it.0.is_doubtful() && is_standard(&it.0)));
    if let Some(name) = bound.as_name().filter(|_| meanings.0.is_empty()) {
        return vec![(Named::Standard(name.into()), Cond::ALWAYS)];
    }
    let mut found = Vec::new();
    for (def, mut cond) in meanings.0 {
        for (declared, own) in cx.declarations.of(&def) {
            let named = match declared {
                Declared::Interface(id) => Named::Interface(id),
                _ => Named::Unread,
            };
            found.push((named, cx.and(cond, own)));
            cond = cx.and(cond, !own);
        }
        let named = match &def {
            &Def::Item(id) if cx.items.item(id).shape == Shape::Trait => Named::Ordinary(id),
            Def::Foreign(it) if is_standard(&def) => {
                Named::Standard(it.path.last().cloned().unwrap_or_default())
            }
            _ => Named::Unread,
        };
        found.extend((cond != Cond::NEVER).then_some((named, cond)));
    }
    if found.is_empty() {
        found.push((Named::Unread, Cond::ALWAYS));
    }
    found
}

/// The instances of interfaces that `bound` itself names.
pub fn instances_in_bound(cx: &mut Context, within: &Environment, bound: &Path) -> Vec<Instance> {
    let mut instances = Vec::new();
    for (named, cond) in named(cx, within.at, bound, Extent::OpenCrates) {
        if let Named::Interface(interface) = named {
            for (domain, choice) in cx.types().domains(within, bound) {
                instances.push(Instance {
                    interface,
                    domain,
                    cond: cx.and(cond, choice),
                });
            }
        }
    }
    instances
}

/// Gathers what one type implements.
pub struct Gathering<'a, 't> {
    cx: &'a mut Context<'t>,
    interfaces: &'a Interfaces,
    subject: Ty,
    extent: Extent,
    found: Implied,
}

impl<'a, 't> Gathering<'a, 't> {
    pub fn new(
        cx: &'a mut Context<'t>,
        known: &'a Interfaces,
        subject: Ty,
        extent: Extent,
    ) -> Self {
        Gathering {
            cx,
            interfaces: known,
            subject,
            extent,
            found: Implied::default(),
        }
    }

    pub fn finish(self) -> Implied {
        self.found
    }

    pub fn add_instance(&mut self, instance: Instance) {
        let (applied, cond) = self.note_instance(instance);
        self.add_supertraits(applied, cond);
    }

    pub fn add_bound(&mut self, within: &Environment, bound: &Path) {
        for (applied, cond) in self.note_bound(within, bound, Cond::ALWAYS) {
            self.add_supertraits(applied, cond);
        }
    }

    fn applied(&self, item: ItemId, arguments: &[Ty]) -> Applied {
        (
            item,
            [std::slice::from_ref(&self.subject), arguments].concat(),
        )
    }

    fn note_instance(&mut self, instance: Instance) -> (Applied, Cond) {
        let item = self.interfaces[instance.interface].item;
        let noted = (self.applied(item, &instance.domain.types), instance.cond);
        self.found.instances.push(instance);
        noted
    }

    /// Notes what `bound` itself names, and gives those of them that may have supertraits.
    fn note_bound(
        &mut self,
        within: &Environment,
        bound: &Path,
        cond: Cond,
    ) -> Vec<(Applied, Cond)> {
        let mut noted = Vec::new();
        for (named, own) in named(self.cx, within.at, bound, self.extent) {
            if let Named::Interface(_) | Named::Ordinary(_) = named {
                for (domain, choice) in self.cx.types().domains(within, bound) {
                    let cond = self.cx.builds().all([cond, own, choice]);
                    noted.extend(match named {
                        Named::Interface(interface) => Some(self.note_instance(Instance {
                            interface,
                            domain,
                            cond,
                        })),
                        Named::Ordinary(item) => Some((self.applied(item, &domain.types), cond)),
                        _ => None,
                    });
                }
            }
            if !matches!(named, Named::Interface(_)) {
                self.found.traits.push(named);
            }
        }
        noted
    }

    fn add_supertraits(&mut self, applied: Applied, cond: Cond) {
        let key = (applied, self.extent);
        if !self.cx.traits.supertraits.contains_key(&key) {
            let own = std::mem::take(&mut self.found);
            self.search_supertraits(key.0.clone());
            let above = std::mem::replace(&mut self.found, own);
            (self.cx.traits.supertraits).insert(key.clone(), Rc::new(above));
        }
        let above = self.cx.traits.supertraits[&key].clone();
        self.found.traits.extend(above.traits.iter().cloned());
        (self.found.instances).extend(above.instances.iter().map(|it| Instance {
            cond: self.cx.and(cond, it.cond),
            ..it.clone()
        }));
    }

    /// A breadth-first search.
    fn search_supertraits(&mut self, start: Applied) {
        let (mut pending, mut seen) = (
            VecDeque::from([(start, Cond::ALWAYS)]),
            FxHashSet::default(),
        );
        while let Some(((item, types), cond)) = pending.pop_front() {
            if !seen.insert((item, types.clone(), cond)) {
                continue;
            }
            // A supertrait that wraps its own argument, which rustc refuses, would go on for ever.
            let is_endless = seen.len() > limits::RECURSION as usize;
            let generics = (self.interfaces.generics_of(item))
                .or_else(|| Some(Rc::new(definition(self.cx, item)?.generics.clone())));
            let Some(generics) = generics.filter(|_| !is_endless) else {
                self.found.traits.push(Named::Unread);
                continue;
            };
            let mut within = Environment::of(self.cx, item);
            within.bind([&"Self".into()].into_iter().chain(generics.names()), types);
            for bound in generics.bounds_of("Self") {
                pending.extend(self.note_bound(&within, bound, cond));
            }
        }
    }
}
