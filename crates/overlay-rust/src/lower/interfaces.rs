//! Interfaces, their functions, and their instances.

use std::ops::Index;
use std::rc::Rc;

use device_overlay_syntax::{Route, messages};
use la_arena::ArenaMap;
use overlay_model::{self as model, Cond, Domain, FunctionId, InterfaceId, Ty};
use rustc_hash::{FxHashMap, FxHashSet};

use super::bodies::Bodies;
use super::context::{Attributed, Context};
use super::devices::Device;
use super::job::{Dispatched, Job, Owner};
use super::names::{self, Declared};
use super::types::Environment;
use crate::discover::Site;
use crate::items::ItemId;
use crate::syntax::{Function, Generics, Path, Trait};
use crate::text::attributes;
use crate::text::imports::Name;

/// What later passes need to know beyond what the model keeps.
#[derive(Default)]
pub struct Interfaces {
    traits: ArenaMap<InterfaceId, InterfaceTrait>,
    /// The ways in which builds declare each function, with conditions relative to its interface.
    pub functions: ArenaMap<FunctionId, Vec<(Rc<Function>, Cond)>>,
    by_item: FxHashMap<ItemId, InterfaceId>,
    function_names: FxHashSet<Name>,
    member_names: FxHashSet<Name>,
}

pub struct InterfaceTrait {
    pub item: ItemId,
    pub generics: Rc<Generics>,
    pub by_name: FxHashMap<Name, FunctionId>,
    pub members: Vec<Member>,
    pub is_wrapped: bool,
    pub route: Route,
}

/// A type or a constant of an interface.
pub struct Member {
    pub name: Name,
    pub has_default: bool,
    /// Relative to the interface.
    pub cond: Cond,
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
        (self.member_names).extend(read.members.iter().map(|it| it.name.clone()));
        let members = read.members.into_iter().map(|it| {
            let attributes = attributes::read(&text, it.attributes);
            Member {
                name: it.name,
                has_default: it.has_default,
                cond: cx.items.cfg(item).keeps(&attributes),
            }
        });
        self.function_names.extend(by_name.keys().cloned());
        self.by_item.insert(item, id);
        let known = InterfaceTrait {
            item,
            generics: Rc::new(read.generics),
            by_name,
            members: members.collect(),
            is_wrapped: site.is_wrapped,
            route: read.route,
        };
        self.traits.insert(id, known);
        cx.declarations.add(site, Declared::Interface(id));
    }

    /// Gives the functions their signatures and base bodies. Those of `deep` are followed in full.
    pub fn define(&self, cx: &mut Context, deep: &FxHashSet<InterfaceId>, bodies: &mut Bodies) {
        for (id, known) in self.traits.iter() {
            let positions = 0..self.arity(id) as u32;
            let arguments = positions.clone().map(|it| Device::Argument(id, it));
            let mut devices = vec![("Self".into(), Device::Own)];
            devices.extend(known.generics.names().cloned().zip(arguments));
            let instance = Instance {
                interface: id,
                domain: Domain {
                    types: positions.map(Ty::Parameter).collect(),
                    text: String::new(),
                },
                cond: Cond::ALWAYS,
            };
            for function in cx.model.interfaces[id].functions.clone() {
                for (written, own) in &self.functions[function] {
                    let mut environment = Environment::of(cx, known.item);
                    environment.bind_self(Ty::Device);
                    environment.bind_parameters(known.generics.names());
                    environment.bind_locals(&written.generics);
                    let signature = cx.types().signature(&environment, written);
                    let name = format!("{}::{}", cx.model.interfaces[id].name, written.name);
                    let cond = cx.and(cx.model.interfaces[id].cond, *own);
                    let job = Job {
                        function: written.clone(),
                        environment,
                        owner: Owner::Base(Dispatched {
                            instance: instance.clone(),
                            cond,
                            waivers: Vec::new(),
                            is_wrapped: known.is_wrapped,
                        }),
                        outer: known.generics.clone(),
                        devices: devices.clone(),
                        self_type: None,
                        is_deep: deep.contains(&id),
                    };
                    let declaration = model::Declaration {
                        place: cx.items.place(known.item, written.name_span),
                        cond,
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

    /// Whether any interface has a function of this name.
    pub fn has_function(&self, name: &str) -> bool {
        self.function_names.contains(name)
    }

    /// Whether any has a type or a constant of this name.
    pub fn has_member(&self, name: &str) -> bool {
        self.member_names.contains(name)
    }

    /// `None` unless the trait at `item` is an interface.
    pub fn generics_of(&self, item: ItemId) -> Option<Rc<Generics>> {
        Some(self[*self.by_item.get(&item)?].generics.clone())
    }
}
