//! Finds the table and the function of each override.

use std::rc::Rc;

use device_overlay_syntax::{Route, messages};

use super::bodies::{Job, Owner};
use super::interfaces::Instance;
use super::types::Environment;
use super::{Lowering, Subject};
use crate::crates::{Def, EntryId, Namespace, ScopeKind, Site};
use crate::syntax::{Function, OverrideArguments, Overriding, Path};
use crate::text::imports::NamePath;
use crate::text::outline::Shape;
use overlay_model::{Cond, Domain, FunctionId, InterfaceId, Override, Stray, TableId, Ty};

/// An attribute, which may stand for every function of a module.
pub(super) struct Attribute<'a> {
    pub site: Site,
    pub arguments: &'a OverrideArguments,
    tables: Vec<(TableId, Cond)>,
    of: Option<Vec<(InterfaceId, Cond)>>,
}

impl Lowering<'_> {
    pub(super) fn lower_overrides(
        &mut self,
        site: Site,
        arguments: &OverrideArguments,
        functions: Vec<Overriding>,
    ) {
        let waivers = self.allows(site, &arguments.allow);
        let subject = self.subject(site, &waivers);
        if self.crates.scopes[self.crates.scope_of(site.entry)].kind == ScopeKind::Associated {
            let message =
                "an override is a free function: move it out of this `impl` or trait".into();
            return self.invalid(
                subject,
                self.crates.item(site.entry).name,
                Cond::ALWAYS,
                message,
            );
        }
        let tables = self.open_tables(subject, &arguments.table);
        let of = arguments.of.as_ref().map(|path| {
            let mut found = self.interfaces_named(subject, path).found;
            found.retain(|&(interface, cond)| {
                self.has_right_argument_count(subject, path, interface, cond)
            });
            found
        });
        if tables.is_empty() || of.as_ref().is_some_and(Vec::is_empty) || functions.is_empty() {
            return;
        }
        let mut waivers = self.hides(site, subject, &arguments.hides);
        waivers.extend(self.allows(site, &arguments.allow));
        let attribute = Attribute {
            site,
            arguments,
            tables,
            of,
        };
        for overriding in functions {
            let Some(entry) = self.entry_of(site.entry, &overriding.function) else {
                continue;
            };
            self.crates.entries[entry].is_override = true;
            let subject = self.subject(Site { entry, ..site }, &waivers);
            self.lower_override(&attribute, subject, overriding);
        }
    }

    /// The tables that `path` names and that the subject's crate may register in.
    fn open_tables(&mut self, subject: Subject, path: &Path) -> Vec<(TableId, Cond)> {
        let unit = self.unit_of(subject.entry);
        let mut tables = self.tables_named(subject, path).found;
        tables.retain(|&(id, cond)| {
            let table = &self.model.tables[id];
            let is_open = table.shared || table.unit == unit;
            if !is_open {
                self.invalid(
                    subject,
                    path.span,
                    cond,
                    messages::sealed_table(&table.name),
                );
            }
            is_open
        });
        tables
    }

    fn entry_of(&mut self, attributed: EntryId, function: &Function) -> Option<EntryId> {
        if self.crates.item(attributed).shape != Shape::Module {
            return Some(attributed);
        }
        let &(scope, _) = self.crates.open_module(attributed).first()?;
        let mut named = self.crates.declared_in(scope, &function.name).into_iter();
        named.find(|&entry| self.crates.item(entry).name == function.name_span)
    }

    fn lower_override(&mut self, attribute: &Attribute, subject: Subject, overriding: Overriding) {
        let Overriding {
            function: written,
            instance_parameters,
            has_next,
        } = overriding;
        let (entry, written) = (subject.entry, Rc::new(written));
        let mut environment = Environment::new(entry, self.crates.chunk(entry).source);
        environment.bind_parameters(&instance_parameters);
        environment.bind_locals(&written.generics);
        let domains = match &attribute.arguments.of {
            Some(of) => self.domains(&environment, of),
            None => vec![(Domain::default(), Cond::ALWAYS)],
        };
        let is_as_written = !subject.is_wrapped && !written.has_conditional_parameter;
        let signature = is_as_written.then(|| self.signature(&environment, &written));
        let (unit, place) = (
            self.unit_of(entry),
            self.crates.place(entry, written.name_span),
        );
        let declaration = self.overrides_declared;
        self.overrides_declared += 1;
        for &(table, in_table) in &attribute.tables {
            let subject = Subject {
                cond: self.builds().and(subject.cond, in_table),
                ..subject
            };
            let (is_guest, krate) = (
                self.model.tables[table].unit != unit,
                self.crates.krate_of(entry),
            );
            if is_guest {
                self.guests.entry(table).or_default().push(krate);
            }
            let editable = self.written(attribute, table, is_guest);
            for (interface, function, exists) in
                self.overridden(attribute, subject, table, &written)
            {
                for (domain, choice) in &domains {
                    let instance = Instance {
                        interface,
                        domain: domain.clone(),
                        cond: Cond::ALWAYS,
                    };
                    let (owner, is_deep) = (
                        Owner::Override { instance, has_next },
                        self.stacks.lacking_tables.contains(&table),
                    );
                    let is_for_all_types =
                        !instance_parameters.is_empty() || domain.types.is_empty();
                    let is_deep = is_deep || is_for_all_types && self.has_extensions(function);
                    let job = Job {
                        function: written.clone(),
                        environment: environment.clone(),
                        owner,
                        is_deep,
                    };
                    let body = self.queue_body(written.name.to_string(), job);
                    let mut domain = domain.clone();
                    if !instance_parameters.is_empty() {
                        domain.types.fill(Ty::Any);
                    }
                    let cond = self.builds().all([subject.cond, exists, *choice]);
                    let is_fixed = self.interfaces.functions[function]
                        .iter()
                        .all(|it| !it.0.has_conditional_parameter);
                    let (signature, waivers, written) = (
                        signature.clone().filter(|_| is_fixed),
                        subject.waivers.to_vec(),
                        editable.clone(),
                    );
                    self.model.overrides.alloc(Override {
                        function,
                        domain,
                        table,
                        unit,
                        place,
                        declaration,
                        cond,
                        binding: overlay_model::Binding::ByName(signature),
                        body,
                        waivers,
                        written,
                    });
                }
            }
        }
    }

    /// The functions that an override in `table` stands for. Records the builds in which there is none.
    fn overridden(
        &mut self,
        attribute: &Attribute,
        subject: Subject,
        table: TableId,
        written: &Function,
    ) -> Vec<(InterfaceId, FunctionId, Cond)> {
        let listings = self.interfaces.tables[table].interfaces.clone();
        let is_complete = self.interfaces.tables[table].is_complete;
        let mut found: Vec<(InterfaceId, FunctionId, Cond)> = Vec::new();
        let mut accounted = Cond::NEVER;
        for listing in listings.iter() {
            let interface = listing.interface;
            let Some(&function) = self.interfaces.known[interface].by_name.get(&written.name)
            else {
                continue;
            };
            let chosen = attribute.of.as_ref().map_or(Cond::ALWAYS, |of| {
                self.builds()
                    .any(of.iter().filter(|it| it.0 == interface).map(|it| it.1))
            });
            let declared = self
                .builds()
                .any(self.interfaces.functions[function].iter().map(|it| it.1));
            let cond = self.builds().all([listing.cond, chosen, declared]);
            if chosen == Cond::NEVER {
                continue;
            }
            let earlier = std::mem::replace(&mut accounted, cond);
            accounted = self.builds().or(earlier, cond);
            let name = self.model.interfaces[interface].name.clone();
            if attribute.of.is_none() {
                if let Some(&(first, ..)) = found.last() {
                    let message = messages::ambiguous_function(
                        &written.name,
                        &self.model.interfaces[first].name,
                        &name,
                    );
                    self.invalid(
                        subject,
                        written.name_span,
                        self.builds().and(earlier, cond),
                        message,
                    );
                }
                if !self.interfaces.known[interface]
                    .generics
                    .parameters
                    .is_empty()
                {
                    let cond = self.builds().and(cond, !earlier);
                    self.invalid(
                        subject,
                        written.name_span,
                        cond,
                        messages::generic_needs_of(&written.name, &name),
                    );
                    continue;
                }
                self.check_in_scope(
                    attribute,
                    subject,
                    listing,
                    table,
                    written,
                    self.builds().and(cond, !earlier),
                );
            }
            if written.tracks_caller && self.interfaces.known[interface].route == Route::Pointer {
                let message = messages::untracked_function(&written.name, &name);
                self.invalid(subject, written.name_span, cond, message);
            }
            if written.is_unsafe {
                let safe = self.builds().any(
                    self.interfaces.functions[function]
                        .iter()
                        .filter(|it| !it.0.is_unsafe)
                        .map(|it| it.1),
                );
                self.invalid(
                    subject,
                    written.name_span,
                    self.builds().and(cond, safe),
                    messages::unsafe_override(&written.name, &name),
                );
            }
            found.push((interface, function, self.builds().and(cond, !earlier)));
        }
        found.retain(|it| it.2 != Cond::NEVER);
        if is_complete && accounted != Cond::ALWAYS && !subject.is_wrapped {
            self.stray(attribute, subject, table, written, !accounted);
        }
        found
    }

    fn stray(
        &mut self,
        attribute: &Attribute,
        subject: Subject,
        table: TableId,
        written: &Function,
        mut cond: Cond,
    ) {
        let mut reason = None;
        if let (Some(of), Some(path)) = (&attribute.of, &attribute.arguments.of) {
            let listings = self.interfaces.tables[table].interfaces.clone();
            let mut listed = Vec::new();
            for &(interface, chosen) in of {
                let in_table = self.builds().any(
                    listings
                        .iter()
                        .filter(|it| it.interface == interface)
                        .map(|it| it.cond),
                );
                listed.push(self.builds().and(chosen, in_table));
                let name = &self.model.interfaces[interface].name;
                let names = self.interfaces.known[interface]
                    .by_name
                    .keys()
                    .map(|it| &**it);
                let nearest =
                    messages::nearest(&written.name, names).filter(|it| **it != *written.name);
                reason = Some(messages::not_in_interface(&written.name, name, nearest));
                let message =
                    messages::interface_not_in_table(name, &self.model.tables[table].name);
                self.invalid(
                    Subject {
                        entry: attribute.site.entry,
                        ..subject
                    },
                    path.span,
                    self.builds().and(chosen, !in_table),
                    message,
                );
            }
            cond = self.builds().and(cond, self.builds().any(listed));
        }
        if cond != Cond::NEVER {
            let stray = Stray {
                name: written.name.to_string(),
                table,
                unit: self.unit_of(subject.entry),
                place: self.crates.place(subject.entry, written.name_span),
                cond: self.builds().and(subject.cond, cond),
                waivers: subject.waivers.to_vec(),
                name_is_written: self
                    .crates
                    .sources
                    .is_file(self.crates.chunk(subject.entry).source),
                reason,
            };
            self.model.strays.push(stray);
        }
    }

    /// Without `of`, the macros reach the interface by the name that the table lists it under.
    fn check_in_scope(
        &mut self,
        attribute: &Attribute,
        subject: Subject,
        listing: &super::interfaces::Listing,
        table: TableId,
        written: &Function,
        mut cond: Cond,
    ) {
        let (path, wanted) = (
            NamePath::single(&listing.name),
            self.interfaces.known[listing.interface].entry,
        );
        for at in [subject.entry, attribute.site.entry] {
            let meanings = self
                .crates
                .resolve(at, &path, Namespace::Type)
                .0
                .into_iter();
            let in_scope = meanings
                .filter(|(def, _)| *def == Def::Item(wanted) || *def == Def::Unknown)
                .map(|it| it.1);
            cond = self.builds().and(cond, !self.builds().any(in_scope));
            if cond == Cond::NEVER {
                return;
            }
        }
        self.invalid(
            subject,
            written.name_span,
            cond,
            messages::interface_not_in_scope(&listing.name, &self.model.tables[table].name),
        );
    }
}
