//! Interfaces, their functions, and their instances.

use std::ops::Index;
use std::rc::Rc;

use device_overlay_syntax::{Route, messages};
use la_arena::ArenaMap;
use overlay_model::{self as model, Cond, Domain, FunctionId, InterfaceId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::bodies::{Bodies, Job, Owner};
use super::context::{Attributed, Context};
use super::names::{self, Declared};
use super::types::Environment;
use crate::discover::Site;
use crate::items::ItemId;
use crate::limits;
use crate::syntax::{Function, Generics, Path, Trait};
use crate::text::attributes;
use crate::text::imports::Name;

/// What later passes need to know beyond what the model keeps.
#[derive(Default)]
pub struct Interfaces {
    traits: ArenaMap<InterfaceId, InterfaceTrait>,
    /// The ways in which builds declare each function, with conditions relative to its interface.
    pub functions: ArenaMap<FunctionId, Vec<(Rc<Function>, Cond)>>,
}

pub struct InterfaceTrait {
    pub item: ItemId,
    pub generics: Generics,
    pub by_name: FxHashMap<Name, FunctionId>,
    pub route: Route,
}

/// An interface with its type arguments.
#[derive(Clone)]
pub struct Instance {
    pub interface: InterfaceId,
    pub domain: Domain,
    pub cond: Cond,
}

impl Index<InterfaceId> for Interfaces {
    type Output = InterfaceTrait;

    fn index(&self, id: InterfaceId) -> &InterfaceTrait {
        &self.traits[id]
    }
}

impl Interfaces {
    /// Enters the interfaces and their functions' names in the model.
    pub fn declare(cx: &mut Context, parsed: Vec<(Site, Trait)>) -> Interfaces {
        let mut interfaces = Interfaces::default();
        for (site, read) in parsed {
            interfaces.declare_one(cx, site, read);
        }
        interfaces
    }

    fn declare_one(&mut self, cx: &mut Context, site: Site, read: Trait) {
        let (item, text) = (site.item, cx.items.text(site.item));
        let interface = model::Interface {
            name: cx.items.name(item).to_owned(),
            path: cx.items.path_of(item),
            unit: cx.unit_of(item),
            place: cx.items.name_place(item),
            cond: cx.attributed(site, &[]).cond,
            functions: Vec::new(),
        };
        let id = cx.model.interfaces.alloc(interface);
        let mut by_name = FxHashMap::default();
        for function in read.functions {
            let attributes = attributes::read(&text, function.attributes.iter().copied());
            let own = cx.items.cfg(item).keeps(&attributes);
            let known = *by_name.entry(function.name.clone()).or_insert_with(|| {
                let known = cx.model.functions.alloc(model::Function {
                    name: function.name.to_string(),
                    interface: Some(id),
                    declarations: Vec::new(),
                });
                *cx.model.interfaces[id].functions.push_mut(known)
            });
            let declarations = self.functions.entry(known).or_default();
            declarations.push((Rc::new(function), own));
        }
        let known = InterfaceTrait {
            item,
            generics: read.generics,
            by_name,
            route: read.route,
        };
        self.traits.insert(id, known);
        cx.declarations.add(site, Declared::Interface(id));
    }

    /// Gives the functions their signatures and base bodies. Those of `deep` are followed in full.
    pub fn define(&self, cx: &mut Context, deep: &FxHashSet<InterfaceId>, bodies: &mut Bodies) {
        for (id, known) in self.traits.iter() {
            for function in cx.model.interfaces[id].functions.clone() {
                for (written, own) in &self.functions[function] {
                    let mut environment = Environment::of(cx, known.item);
                    environment.bind_parameters(known.generics.names());
                    environment.bind_locals(&written.generics);
                    let signature = cx.types().signature(&environment, written);
                    let name = format!("{}::{}", cx.model.interfaces[id].name, written.name);
                    let job = Job {
                        function: written.clone(),
                        environment,
                        owner: Owner::Base(id),
                        is_deep: deep.contains(&id),
                    };
                    let declaration = model::Declaration {
                        place: cx.items.place(known.item, written.name_span),
                        cond: cx.and(cx.model.interfaces[id].cond, *own),
                        signature,
                        body: written.body.is_some().then(|| bodies.queue(cx, name, job)),
                    };
                    cx.model.functions[function].declarations.push(declaration);
                }
            }
        }
    }

    /// How many type arguments the interface takes.
    pub fn arity(&self, id: InterfaceId) -> usize {
        self[id].generics.parameters.len()
    }

    /// The interfaces that `path` names with the right number of arguments. Others are refused.
    pub fn named(&self, cx: &mut Context, at: Attributed, path: &Path) -> Vec<(InterfaceId, Cond)> {
        let mut found = names::interfaces(cx, at, path).found;
        found.retain(|&(id, cond)| {
            let (expected, given) = (self.arity(id), path.arguments.len());
            if expected != given {
                let name = &cx.model.interfaces[id].name;
                let message = messages::wrong_argument_count(name, expected, given);
                cx.refuse(at, path.span, cond, message);
            }
            expected == given
        });
        found
    }

    /// Adds the interfaces that `instances` have as supertraits, and theirs.
    pub fn add_supertraits(&self, cx: &mut Context, instances: &mut Vec<Instance>) {
        let key = |it: &Instance| (it.interface, it.domain.types.clone());
        let mut seen: FxHashSet<_> = instances.iter().map(key).collect();
        // A supertrait that wraps its own argument, which rustc refuses, would go on for ever.
        let (mut next, limit) = (0, instances.len() + limits::RECURSION as usize);
        while next < instances.len() && instances.len() < limit {
            let instance = instances[next].clone();
            let known = &self[instance.interface];
            let mut environment = Environment::of(cx, known.item);
            environment.bind(known.generics.names(), instance.domain.types);
            for bound in known.generics.bounds_of("Self") {
                for mut found in instances_in_bound(cx, &environment, bound) {
                    if seen.insert(key(&found)) {
                        found.cond = cx.and(instance.cond, found.cond);
                        instances.push(found);
                    }
                }
            }
            next += 1;
        }
    }
}

/// The instances that a trait bound names. Nothing is reported.
pub fn instances_in_bound(cx: &mut Context, within: &Environment, bound: &Path) -> Vec<Instance> {
    let mut instances = Vec::new();
    for (def, cond) in cx.resolve_type(within.at, &bound.names).0 {
        for (declared, own) in cx.declarations.of(&def) {
            let Declared::Interface(interface) = declared else {
                continue;
            };
            for (domain, choice) in cx.types().domains(within, bound) {
                instances.push(Instance {
                    interface,
                    domain,
                    cond: cx.builds().all([cond, own, choice]),
                });
            }
        }
    }
    instances
}
