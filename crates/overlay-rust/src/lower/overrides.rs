//! Finds the table and the function of each override.

use std::collections::BTreeSet;
use std::rc::Rc;

use device_overlay_syntax::{Route, messages};
use overlay_cargo::CrateId;
use overlay_model::{Binding, Cond, Domain, FunctionId, InterfaceId, Override, Stray, TableId, Ty};
use rustc_hash::FxHashMap;

use super::bodies::Bodies;
use super::context::{Attributed, Context};
use super::devices::Device;
use super::extensions::Extensions;
use super::interfaces::{Instance, Interfaces};
use super::job::{Dispatched, Job, Owner};
use super::misfits::{self, Demand};
use super::setting::Setting;
use super::stacks::Stacks;
use super::tables::{Listing, Tables};
use super::{impls, names, spelling, waivers};
use crate::discover::Site;
use crate::items::{ItemId, ScopeKind, modules};
use crate::resolve::{Def, Namespace};
use crate::syntax::{Function, Generics, OverrideArguments, Overriding, Path};
use crate::text::imports::NamePath;
use crate::text::outline::Shape;

/// The crates that register in each table which is not their own.
pub type Guests = FxHashMap<TableId, BTreeSet<CrateId>>;

pub struct OverridePass<'a, 't> {
    cx: &'a mut Context<'t>,
    interfaces: &'a Interfaces,
    tables: &'a Tables,
    stacks: &'a Stacks,
    bodies: &'a mut Bodies,
    extensions: Extensions,
    guests: Guests,
    demands: Vec<Demand>,
    /// How many functions have been declared as overrides.
    declared: u32,
}

/// An attribute, which may stand for every function of a module or an `impl`.
struct Attribute<'a> {
    site: Site,
    arguments: &'a OverrideArguments,
    tables: Vec<(TableId, Cond)>,
    of: Option<Vec<(InterfaceId, Cond)>>,
    /// Those of the `impl`.
    outer: Rc<Generics>,
}

/// One function under an attribute, in one of the tables that the attribute names.
#[derive(Clone, Copy)]
struct Registration<'a> {
    attribute: &'a Attribute<'a>,
    at: Attributed<'a>,
    table: TableId,
    written: &'a Function,
}

impl<'a, 't> OverridePass<'a, 't> {
    pub fn new(
        cx: &'a mut Context<'t>,
        interfaces: &'a Interfaces,
        tables: &'a Tables,
        stacks: &'a Stacks,
        bodies: &'a mut Bodies,
    ) -> Self {
        OverridePass {
            cx,
            interfaces,
            tables,
            stacks,
            bodies,
            extensions: Extensions::default(),
            guests: Guests::default(),
            demands: Vec::new(),
            declared: 0,
        }
    }

    pub fn run(
        mut self,
        parsed: Vec<(Site, OverrideArguments, Vec<Overriding>)>,
    ) -> (Guests, Vec<Demand>) {
        for (site, arguments, functions) in parsed {
            self.lower_attribute(site, &arguments, functions);
        }
        (self.guests, self.demands)
    }

    fn lower_attribute(&mut self, site: Site, arguments: &OverrideArguments, all: Vec<Overriding>) {
        let cx = &mut *self.cx;
        let allows = waivers::allows(cx, site, &arguments.allow);
        let at = cx.attributed(site, &allows);
        if cx.items.scopes[cx.items.scope_of(site.item)].kind == ScopeKind::Associated {
            let name = cx.items.item(site.item).name;
            let message = "`#[device_override]` cannot be inside an `impl` or a trait: put it on the whole `impl`, or move the function out";
            return cx.refuse(at, name, Cond::ALWAYS, message.into());
        }
        let tables = open_tables(cx, at, &arguments.table);
        let of = (arguments.of.as_ref()).map(|path| self.interfaces.named(cx, at, path));
        if arguments.header.is_some() && all.is_empty() {
            for &(table, cond) in tables
                .iter()
                .filter(|it| self.tables.known[it.0].is_complete)
            {
                let at = Attributed {
                    cond: cx.and(at.cond, cond),
                    ..at
                };
                check_listed(
                    cx,
                    self.tables,
                    at,
                    table,
                    of.as_deref().zip(arguments.of.as_ref()),
                );
            }
        }
        if tables.is_empty() || of.as_ref().is_some_and(Vec::is_empty) || all.is_empty() {
            return;
        }
        let waivers = [&waivers::hides(cx, site, at, &arguments.hides)[..], &allows].concat();
        let attribute = Attribute {
            site,
            arguments,
            tables,
            of,
            outer: Rc::new(
                arguments
                    .header
                    .as_ref()
                    .map(|it| it.generics.clone())
                    .unwrap_or_default(),
            ),
        };
        misfits::check_tied_device(self.cx, &self.stacks.implementations, at, arguments, &all);
        for overriding in all {
            if let Some(item) = item_of(self.cx, site.item, &overriding.function) {
                self.cx.items.nodes[item].is_consumed = true;
                // Where `cfg_attr` gives it an attribute of its own, it follows that one.
                let own = self.cx.declarations.of(&Def::Item(item)).into_iter();
                let own = self
                    .cx
                    .builds()
                    .any(own.filter(|_| item != site.item).map(|it| it.1));
                let cond = self.cx.and(site.cond, !own);
                let at = self.cx.attributed(Site { item, cond, ..site }, &waivers);
                self.lower_function(&attribute, at, overriding);
                self.declared += 1;
            }
        }
    }

    /// Enters one override for each table, function and instance that some build makes of it.
    fn lower_function(&mut self, attribute: &Attribute, at: Attributed, overriding: Overriding) {
        let (written, parameters) = (Rc::new(overriding.function), overriding.instance_parameters);
        let Setting {
            environment,
            devices,
            self_type,
        } = Setting::new(
            self.cx,
            attribute.arguments.header.as_deref(),
            at.item,
            &written,
            &parameters,
        );
        let mut demand = Demand::of(
            self.cx,
            at.item,
            attribute.arguments,
            (&written, &parameters),
        );
        let domains = match &attribute.arguments.of {
            Some(of) => self.cx.types().domains(&environment, of),
            None => vec![(Domain::default(), Cond::ALWAYS)],
        };
        let is_as_written = !at.is_wrapped && !written.has_conditional_parameter;
        let signature = is_as_written.then(|| self.cx.types().signature(&environment, &written));
        let (unit, krate) = (self.cx.unit_of(at.item), self.cx.items.crate_of(at.item));
        for &(table, in_table) in &attribute.tables {
            let cond = self.cx.and(at.cond, in_table);
            let registration = Registration {
                attribute,
                at: Attributed { cond, ..at },
                table,
                written: &written,
            };
            if self.cx.model.tables[table].unit != unit {
                self.guests.entry(table).or_default().insert(krate);
            }
            let (site, path) = (attribute.site, &attribute.arguments.table);
            let editable = spelling::written(self.cx, self.tables, site, path, table);
            for (interface, function, exists) in self.overridden(registration) {
                let declarations = &self.interfaces.functions[function];
                let is_fixed = (declarations.iter()).all(|it| !it.0.has_conditional_parameter);
                for (mut domain, choice) in domains.iter().cloned() {
                    // An override for all types may shadow what a third crate wrote for one.
                    let is_for_all = !parameters.is_empty() || domain.types.is_empty();
                    let is_deep = self.stacks.lacking_tables.contains(&table)
                        || is_for_all && self.extensions.exist(self.cx, self.interfaces, function);
                    let mut instance = Instance {
                        interface,
                        domain: domain.clone(),
                        cond: Cond::ALWAYS,
                    };
                    let open = attribute.arguments.open.iter().take(domain.types.len());
                    for (position, _) in open.enumerate().filter(|it| *it.1) {
                        instance.domain.types[position] = Ty::Parameter(position as u32);
                        domain.types[position] = Ty::Open;
                    }
                    if is_for_all {
                        domain.types.fill(Ty::Any);
                    }
                    let cond = self.cx.builds().all([cond, exists, choice]);
                    let own = Dispatched {
                        instance,
                        cond,
                        waivers: at.waivers.to_vec(),
                        is_wrapped: at.is_wrapped,
                    };
                    let mut devices = devices.clone();
                    let arguments = (0..).map(|it| Device::Argument(interface, it));
                    devices.extend(parameters.iter().cloned().zip(arguments));
                    let has_next = overriding.has_next;
                    let job = Job {
                        function: written.clone(),
                        environment: environment.clone(),
                        owner: Owner::Override {
                            own,
                            table,
                            has_next,
                        },
                        outer: attribute.outer.clone(),
                        devices,
                        self_type: self_type.clone(),
                        is_deep,
                    };
                    let it = Override {
                        function,
                        domain,
                        table,
                        unit,
                        place: self.cx.items.place(at.item, written.name_span),
                        named_at: self.cx.items.naming_place(at.item, written.name_span),
                        declaration: self.declared,
                        cond,
                        binding: Binding::ByName(signature.clone().filter(|_| is_fixed)),
                        body: self.bodies.queue(self.cx, written.name.to_string(), job),
                        waivers: at.waivers.to_vec(),
                        written: editable.clone(),
                    };
                    let id = self.cx.model.overrides.alloc(it);
                    demand.iter_mut().for_each(|it| it.overrides.push(id));
                }
            }
        }
        self.demands.extend(demand.filter(|_| !at.is_wrapped));
    }

    /// The functions that a registration stands for. Records the builds in which there is none.
    fn overridden(&mut self, it: Registration) -> Vec<(InterfaceId, FunctionId, Cond)> {
        let (table, name) = (&self.tables.known[it.table], &it.written.name);
        let mut found: Vec<(InterfaceId, FunctionId, Cond)> = Vec::new();
        let mut accounted = Cond::NEVER;
        for listing in &table.listings {
            let (interface, builds) = (listing.interface, self.cx.builds());
            let chosen = it.attribute.of.as_ref().map_or(Cond::ALWAYS, |of| {
                builds.any(of.iter().filter(|it| it.0 == interface).map(|it| it.1))
            });
            let function = self.interfaces[interface].by_name.get(name);
            let Some(&function) = function.filter(|_| chosen != Cond::NEVER) else {
                continue;
            };
            let declared = builds.any(self.interfaces.functions[function].iter().map(|it| it.1));
            let cond = builds.all([listing.cond, chosen, declared]);
            let (again, first) = (builds.and(cond, accounted), builds.and(cond, !accounted));
            accounted = builds.or(accounted, cond);
            if it.attribute.of.is_none() {
                let names = |id: InterfaceId| self.cx.model.interfaces[id].name.clone();
                let (own, earlier) = (names(interface), found.last().map(|it| names(it.0)));
                if let Some(earlier) = earlier {
                    self.refuse(
                        it,
                        again,
                        messages::ambiguous_function(name, &earlier, &own),
                    );
                }
                if self.interfaces.arity(interface) > 0 {
                    self.refuse(it, first, messages::generic_needs_of(name, &own));
                    continue;
                }
                self.check_in_scope(it, listing, first);
            }
            self.check_qualifiers(it, interface, function, cond);
            found.push((interface, function, first));
        }
        found.retain(|it| it.2 != Cond::NEVER);
        if table.is_complete && accounted != Cond::ALWAYS && !it.at.is_wrapped {
            self.stray(it, !accounted);
        }
        found
    }

    fn refuse(&mut self, it: Registration, cond: Cond, message: String) {
        self.cx.refuse(it.at, it.written.name_span, cond, message);
    }

    /// An override may be `unsafe` or `#[track_caller]` only if its interface allows that.
    fn check_qualifiers(&mut self, it: Registration, of: InterfaceId, id: FunctionId, cond: Cond) {
        let (written, interface) = (it.written, self.cx.model.interfaces[of].name.clone());
        if written.tracks_caller && self.interfaces[of].route == Route::Pointer {
            self.refuse(
                it,
                cond,
                messages::untracked_function(&written.name, &interface),
            );
        }
        if written.is_unsafe {
            let safe = (self.interfaces.functions[id].iter()).filter(|it| !it.0.is_unsafe);
            let cond = self.cx.and(cond, self.cx.builds().any(safe.map(|it| it.1)));
            self.refuse(
                it,
                cond,
                messages::unsafe_override(&written.name, &interface),
            );
        }
    }

    /// Without `of`, the macros reach the interface by the name that the table lists it under.
    fn check_in_scope(&mut self, it: Registration, listing: &Listing, mut missing: Cond) {
        let path = NamePath::single(&listing.name);
        let wanted = [
            Def::Item(self.interfaces[listing.interface].item),
            Def::Unknown,
        ];
        for at in [it.at.item, it.attribute.site.item] {
            let meanings = (self.cx.resolver()).resolve_required(at, &path, Namespace::Type);
            let meanings = meanings.0.into_iter();
            let in_scope = meanings.filter(|it| wanted.contains(&it.0)).map(|it| it.1);
            missing = self.cx.and(missing, !self.cx.builds().any(in_scope));
            if missing == Cond::NEVER {
                return;
            }
        }
        let table = &self.cx.model.tables[it.table].name;
        self.refuse(
            it,
            missing,
            messages::interface_not_in_scope(&listing.name, table),
        );
    }

    /// Records that in the builds of `cond` the table has no function of this name.
    fn stray(&mut self, it: Registration, cond: Cond) {
        let (cx, name) = (&mut *self.cx, &it.written.name);
        let of = it
            .attribute
            .of
            .as_deref()
            .zip(it.attribute.arguments.of.as_ref());
        let item = it.attribute.site.item;
        let listed = check_listed(cx, self.tables, Attributed { item, ..it.at }, it.table, of);
        let cond = cx.and(cond, listed);
        let interfaces = match &it.attribute.of {
            Some(named) => named.iter().map(|it| it.0).collect(),
            None => cx.model.tables[it.table].interfaces.clone(),
        };
        if cond != Cond::NEVER {
            let stray = Stray {
                name: name.to_string(),
                table: it.table,
                unit: cx.unit_of(it.at.item),
                place: cx.items.place(it.at.item, it.written.name_span),
                cond: cx.and(it.at.cond, cond),
                waivers: it.at.waivers.to_vec(),
                name_is_written: cx.items.is_written(it.at.item),
                interfaces,
            };
            cx.model.strays.push(stray);
        }
    }
}

/// Refuses an interface in `of` that `table` does not list, and gives the other builds.
fn check_listed(
    cx: &mut Context,
    tables: &Tables,
    at: Attributed,
    table: TableId,
    of: Option<(&[(InterfaceId, Cond)], &Path)>,
) -> Cond {
    let Some((interfaces, path)) = of else {
        return Cond::ALWAYS;
    };
    let mut listed = Cond::NEVER;
    for &(id, chosen) in interfaces {
        let in_table = tables.known[table].lists(cx.builds(), id);
        listed = cx.or(listed, cx.and(chosen, in_table));
        let (interface, table) = (&cx.model.interfaces[id], &cx.model.tables[table]);
        let message = messages::interface_not_in_table(&interface.name, &table.name);
        cx.refuse(at, path.span, cx.and(chosen, !in_table), message);
    }
    listed
}

/// The tables that `path` names and that the crate of `at` may register in.
fn open_tables(cx: &mut Context, at: Attributed, path: &Path) -> Vec<(TableId, Cond)> {
    let (unit, mut tables) = (cx.unit_of(at.item), names::tables(cx, at, path).found);
    tables.retain(|&(id, cond)| {
        let table = &cx.model.tables[id];
        let is_open = table.shared || table.unit == unit;
        if !is_open {
            cx.refuse(at, path.span, cond, messages::sealed_table(&table.name));
        }
        is_open
    });
    tables
}

/// The item of `function`, whose attribute is on itself, or on its module or `impl`.
fn item_of(cx: &mut Context, attributed: ItemId, function: &Function) -> Option<ItemId> {
    let named = match cx.items.item(attributed).shape {
        Shape::Impl => impls::declared_in(cx, attributed, &function.name),
        Shape::Module => {
            let &(scope, _) = modules::open(&mut cx.items, attributed).first()?;
            cx.resolver().declared_in(scope, &function.name)
        }
        _ => return Some(attributed),
    };
    (named.into_iter()).find(|&id| cx.items.item(id).name == function.name_span)
}
