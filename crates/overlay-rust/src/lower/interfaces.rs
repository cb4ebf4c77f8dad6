//! Interfaces, their functions, and the tables that list them.

use std::rc::Rc;

use device_overlay_syntax::{Route, messages};
use la_arena::ArenaMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bodies::{Job, Owner};
use super::types::Environment;
use super::{Declared, Lowering};
use crate::crates::{EntryId, KrateId, Namespace, Site};
use crate::syntax::{Function, Generics, Path, Trait};
use crate::text::attributes;
use crate::text::imports::Name;
use overlay_model::{Cond, Domain, FunctionId, InterfaceId, TableId, Ty};

#[derive(Default)]
pub(super) struct Interfaces {
    pub known: ArenaMap<InterfaceId, Interface>,
    pub functions: ArenaMap<FunctionId, Declarations>,
    pub tables: ArenaMap<TableId, Table>,
    pub tables_by_crate: FxHashMap<KrateId, Vec<TableId>>,
}

pub(super) struct Interface {
    pub entry: EntryId,
    pub generics: Rc<Generics>,
    pub by_name: FxHashMap<Name, FunctionId>,
    pub route: Route,
}

/// The ways in which builds declare one function, with conditions relative to its interface.
pub(super) type Declarations = Vec<(Rc<Function>, Cond)>;

pub(super) struct Table {
    pub entry: EntryId,
    pub interfaces: Rc<[Listing]>,
    /// Whether every interface in the attribute is among them.
    pub is_complete: bool,
}

pub(super) struct Listing {
    pub interface: InterfaceId,
    pub cond: Cond,
    /// The last segment of its path in the attribute.
    pub name: Name,
}

/// An interface with its type arguments.
#[derive(Clone)]
pub(super) struct Instance {
    pub interface: InterfaceId,
    pub domain: Domain,
    pub cond: Cond,
}

impl Lowering<'_> {
    pub(super) fn declare_interface(&mut self, site: Site, read: Trait) {
        let entry = site.entry;
        let (name, path) = (
            self.crates.name(entry).to_owned(),
            self.crates.path_of(entry),
        );
        let place = self.crates.place(entry, self.crates.item(entry).name);
        let (unit, cond) = (self.unit_of(entry), self.subject(site, &[]).cond);
        let id = self.model.interfaces.alloc(overlay_model::Interface {
            name,
            path,
            unit,
            place,
            cond,
            functions: Vec::new(),
        });
        let (text, source, krate) = (
            self.crates.text(entry),
            self.crates.chunk(entry).source,
            self.crates.krate_of(entry),
        );
        let mut by_name = FxHashMap::default();
        for function in read.functions {
            let own = self.crates.cfg(
                krate,
                source,
                &attributes::read(&text, function.attributes.iter().copied()),
            );
            let known = *by_name.entry(function.name.clone()).or_insert_with(|| {
                let name = function.name.to_string();
                let known = self.model.functions.alloc(overlay_model::Function {
                    name,
                    interface: Some(id),
                    declarations: Vec::new(),
                });
                self.model.interfaces[id].functions.push(known);
                known
            });
            self.interfaces
                .functions
                .entry(known)
                .or_default()
                .push((Rc::new(function), own));
        }
        self.interfaces.known.insert(
            id,
            Interface {
                entry,
                generics: Rc::new(read.generics),
                by_name,
                route: read.route,
            },
        );
        self.declare(site, Declared::Interface(id));
    }

    pub(super) fn lower_interfaces(&mut self) {
        for function in self
            .model
            .functions
            .iter()
            .map(|(id, _)| id)
            .collect::<Vec<_>>()
        {
            let Some(id) = self.model.functions[function].interface else {
                continue;
            };
            let (entry, generics) = (
                self.interfaces.known[id].entry,
                self.interfaces.known[id].generics.clone(),
            );
            for (written, own) in self.interfaces.functions[function].clone() {
                let mut environment = Environment::new(entry, self.crates.chunk(entry).source);
                environment.bind_parameters(generics.parameters.iter().map(|it| &it.name));
                environment.bind_locals(&written.generics);
                let signature = self.signature(&environment, &written);
                let name = format!("{}::{}", self.model.interfaces[id].name, written.name);
                let (place, cond) = (
                    self.crates.place(entry, written.name_span),
                    self.builds().and(self.model.interfaces[id].cond, own),
                );
                let body = written.body.is_some().then(|| {
                    let (owner, is_deep) = (
                        Owner::Base(id),
                        self.stacks.lacking_interfaces.contains(&id),
                    );
                    self.queue_body(
                        name,
                        Job {
                            function: written,
                            environment,
                            owner,
                            is_deep,
                        },
                    )
                });
                self.model.functions[function]
                    .declarations
                    .push(overlay_model::Declaration {
                        place,
                        cond,
                        signature,
                        body,
                    });
            }
        }
    }

    pub(super) fn declare_table(&mut self, site: Site, paths: &[Path], shared: bool) {
        let (entry, subject) = (site.entry, self.subject(site, &[]));
        let (mut listings, mut is_complete): (Vec<Listing>, bool) = (Vec::new(), true);
        for (index, path) in paths.iter().enumerate() {
            // The grammar has refused a path that is written twice.
            if paths[..index]
                .iter()
                .any(|earlier| earlier.names == path.names)
            {
                continue;
            }
            let named = self.interfaces_named(subject, path);
            is_complete &= named.is_complete;
            for (interface, cond) in named.found {
                let earlier = self.builds().any(
                    listings
                        .iter()
                        .filter(|it| it.interface == interface)
                        .map(|it| it.cond),
                );
                if earlier != Cond::NEVER {
                    let message = messages::interface_twice(&self.shown(entry, path.span));
                    self.invalid(
                        subject,
                        path.span,
                        self.builds().and(cond, earlier),
                        message,
                    );
                }
                listings.push(Listing {
                    interface,
                    cond: self.builds().and(cond, !earlier),
                    name: path.names.last().into(),
                });
            }
        }
        listings.retain(|listing| listing.cond != Cond::NEVER);
        let table = overlay_model::Table {
            name: self.crates.name(entry).to_owned(),
            path: self.crates.path_of(entry),
            unit: self.unit_of(entry),
            place: self.crates.place(entry, self.crates.item(entry).name),
            cond: subject.cond,
            shared,
            interfaces: listings.iter().map(|listing| listing.interface).collect(),
        };
        let id = self.model.tables.alloc(table);
        self.interfaces.tables.insert(
            id,
            Table {
                entry,
                interfaces: listings.into(),
                is_complete,
            },
        );
        self.interfaces
            .tables_by_crate
            .entry(self.crates.krate_of(entry))
            .or_default()
            .push(id);
        self.declare(site, Declared::Table(id));
    }

    /// The instances that a trait bound names. Nothing is reported.
    pub(super) fn instances_in_bound(
        &mut self,
        environment: &Environment,
        bound: &Path,
    ) -> Vec<Instance> {
        let mut instances = Vec::new();
        for (def, cond) in self
            .crates
            .resolve(environment.at, &bound.names, Namespace::Type)
            .0
        {
            for (interface, own) in self.as_interfaces(&def) {
                for (domain, choice) in self.domains(environment, bound) {
                    instances.push(Instance {
                        interface,
                        domain,
                        cond: self.builds().all([cond, own, choice]),
                    });
                }
            }
        }
        instances
    }

    /// Adds the interfaces that `instances` have as supertraits, and theirs.
    pub(super) fn add_supertraits(&mut self, instances: &mut Vec<Instance>) {
        let mut seen: FxHashSet<(InterfaceId, Vec<Ty>)> = instances
            .iter()
            .map(|it| (it.interface, it.domain.types.clone()))
            .collect();
        // A supertrait that wraps its own argument, which rustc refuses, would go on for ever.
        let limit = instances.len() + crate::limits::RECURSION as usize;
        let mut next = 0;
        while let Some(instance) = instances
            .get(next)
            .filter(|_| instances.len() < limit)
            .cloned()
        {
            next += 1;
            let known = &self.interfaces.known[instance.interface];
            let generics = known.generics.clone();
            let mut environment =
                Environment::new(known.entry, self.crates.chunk(known.entry).source);
            environment.names.extend(
                generics
                    .parameters
                    .iter()
                    .map(|it| it.name.clone())
                    .zip(instance.domain.types),
            );
            for bound in generics.bounds_of("Self") {
                for mut found in self.instances_in_bound(&environment, bound) {
                    if seen.insert((found.interface, found.domain.types.clone())) {
                        found.cond = self.builds().and(instance.cond, found.cond);
                        instances.push(found);
                    }
                }
            }
        }
    }
}
