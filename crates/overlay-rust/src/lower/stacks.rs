//! Stacks, with the stacks among their tables flattened.

use std::rc::Rc;

use device_overlay_syntax::messages;
use rustc_hash::{FxHashMap, FxHashSet};

use super::interfaces::Instance;
use super::types::Environment;
use super::{Declared, Lowering, Subject};
use crate::crates::{KrateId, Site};
use crate::limits;
use crate::syntax::{Path, StackArguments};
use overlay_model::{
    Cause, Cond, Implemented, InterfaceId, Layer, Serves, Stack, StackId, TableId, WaiverId,
};

#[derive(Default)]
pub(super) struct Stacks {
    written: Vec<Written>,
    pub krates: Vec<(StackId, KrateId)>,
    /// Bodies in these are followed into the functions that they call.
    pub lacking_tables: FxHashSet<TableId>,
    pub lacking_interfaces: FxHashSet<InterfaceId>,
}

struct Written {
    site: Site,
    arguments: Rc<StackArguments>,
    waivers: Rc<[WaiverId]>,
    flattened: Progress,
}

#[derive(Clone)]
enum Progress {
    Waiting,
    Underway,
    /// With whether every table is known.
    Done(Rc<[Layer]>, bool),
}

impl Lowering<'_> {
    pub(super) fn declare_stack(&mut self, site: Site, arguments: StackArguments) {
        let waivers = self.allows(site, &arguments.allow).into();
        self.declare(site, Declared::Stack(self.stacks.written.len()));
        self.stacks.written.push(Written {
            site,
            arguments: Rc::new(arguments),
            waivers,
            flattened: Progress::Waiting,
        });
    }

    pub(super) fn lower_stacks(&mut self) {
        for index in 0..self.stacks.written.len() {
            let Progress::Done(layers, is_complete) = self.flatten(index) else {
                continue;
            };
            let Written {
                site,
                arguments,
                waivers,
                ..
            } = &self.stacks.written[index];
            let (site, arguments, waivers) = (*site, arguments.clone(), waivers.clone());
            let (entry, subject) = (site.entry, self.subject(site, &waivers));
            let implements = self.implemented(subject, &arguments.implements);
            if !arguments.lacks.is_empty() {
                self.stacks
                    .lacking_tables
                    .extend(layers.iter().map(|layer| layer.table));
                self.stacks
                    .lacking_interfaces
                    .extend(implements.iter().map(|it| it.interface));
            }
            let stack = Stack {
                name: self.crates.name(entry).to_owned(),
                path: self.crates.path_of(entry),
                unit: self.unit_of(entry),
                place: self.crates.place(entry, self.crates.item(entry).name),
                cond: subject.cond,
                layers: layers.to_vec(),
                serves: Serves::Interfaces(implements),
                lacks: arguments
                    .lacks
                    .iter()
                    .map(|lacked| lacked.name.to_string())
                    .collect(),
                reach: Vec::new(),
                waivers: waivers.to_vec(),
                is_complete,
            };
            self.stacks
                .krates
                .push((self.model.stacks.alloc(stack), self.crates.krate_of(entry)));
        }
    }

    fn flatten(&mut self, index: usize) -> Progress {
        let written = &mut self.stacks.written[index];
        if !matches!(written.flattened, Progress::Waiting) {
            return written.flattened.clone();
        }
        written.flattened = Progress::Underway;
        let (site, arguments, waivers) = (
            written.site,
            written.arguments.clone(),
            written.waivers.clone(),
        );
        let subject = self.subject(site, &waivers);
        let (mut layers, mut is_complete) = (Vec::new(), true);
        let mut listed: FxHashMap<TableId, Cond> = FxHashMap::default();
        // The grammar has refused a path that is written twice.
        let mut paths = FxHashSet::default();
        for path in arguments
            .tables
            .iter()
            .filter(|path| paths.insert(&path.names))
        {
            let pick = |declared| {
                matches!(declared, Declared::Table(_) | Declared::Stack(_)).then_some(declared)
            };
            let named = self.named(subject, path, pick, |_, path| messages::not_a_table(path));
            is_complete &= named.is_complete;
            let mut meant = Vec::new();
            for (declared, within) in named.found {
                let below = match declared {
                    Declared::Stack(inner) => limits::with_stack(|| self.flatten(inner)),
                    Declared::Table(table) => Progress::Done(
                        Rc::new([Layer {
                            table,
                            cond: Cond::ALWAYS,
                        }]),
                        true,
                    ),
                    _ => continue,
                };
                let Progress::Done(below, is_known) = below else {
                    self.invalid(
                        subject,
                        path.span,
                        within,
                        messages::stack_cycle(self.crates.name(site.entry)),
                    );
                    is_complete = false;
                    continue;
                };
                is_complete &= is_known;
                self.merge(&mut meant, &below, within);
            }
            if layers.len() + meant.len() > limits::LAYERS {
                let limit = Cause::Limit(format!("the limit of {} tables", limits::LAYERS));
                self.unread(
                    subject,
                    path.span,
                    Cond::ALWAYS,
                    overlay_model::Subject::Stack,
                    limit,
                );
                is_complete = false;
                break;
            }
            for Layer { table, cond } in meant {
                let earlier = listed.get(&table).copied().unwrap_or(Cond::NEVER);
                listed.insert(table, self.builds().or(earlier, cond));
                if earlier != Cond::NEVER {
                    let message = messages::table_twice(&self.model.tables[table].name);
                    self.invalid(
                        subject,
                        path.span,
                        self.builds().and(earlier, cond),
                        message,
                    );
                }
                layers.push(Layer {
                    table,
                    cond: self.builds().and(cond, !earlier),
                });
            }
        }
        layers.retain(|layer| layer.cond != Cond::NEVER);
        self.stacks.written[index].flattened = Progress::Done(layers.into(), is_complete);
        self.stacks.written[index].flattened.clone()
    }

    /// Adds what a path means in the builds of `within` to what it means in others. The two share
    /// a layer wherever that keeps both orders.
    fn merge(&self, merged: &mut Vec<Layer>, layers: &[Layer], within: Cond) {
        let mut next = 0;
        for &Layer { table, cond } in layers {
            let cond = self.builds().and(within, cond);
            match merged[next..].iter().position(|it| it.table == table) {
                Some(offset) => {
                    next += offset;
                    merged[next].cond = self.builds().or(merged[next].cond, cond);
                }
                None => merged.insert(next, Layer { table, cond }),
            }
            next += 1;
        }
    }

    fn implemented(&mut self, subject: Subject, paths: &[Path]) -> Vec<Implemented> {
        let environment = Environment::new(subject.entry, self.crates.chunk(subject.entry).source);
        let (mut instances, mut texts) = (Vec::new(), FxHashSet::default());
        let mut listed = FxHashMap::default();
        for path in paths {
            let text = self.shown(subject.entry, path.span);
            if !texts.insert(text.clone()) {
                continue;
            }
            for (interface, within) in self.interfaces_named(subject, path).found {
                if !self.has_right_argument_count(subject, path, interface, within) {
                    continue;
                }
                for (domain, choice) in self.domains(&environment, path) {
                    let cond = self.builds().and(within, choice);
                    let known = listed
                        .entry((interface, domain.types.clone()))
                        .or_insert(Cond::NEVER);
                    let earlier = std::mem::replace(known, self.builds().or(*known, cond));
                    self.invalid(
                        subject,
                        path.span,
                        self.builds().and(earlier, cond),
                        messages::interface_twice(&text),
                    );
                    instances.push(Instance {
                        interface,
                        domain,
                        cond: self.builds().and(cond, !earlier),
                    });
                }
            }
        }
        self.add_supertraits(&mut instances);
        instances.retain(|instance| instance.cond != Cond::NEVER);
        instances
            .into_iter()
            .map(|it| Implemented {
                interface: it.interface,
                instance: it.domain,
                cond: it.cond,
            })
            .collect()
    }

    pub(super) fn has_right_argument_count(
        &mut self,
        subject: Subject,
        path: &Path,
        interface: InterfaceId,
        cond: Cond,
    ) -> bool {
        let (expected, given) = (
            self.interfaces.known[interface].generics.parameters.len(),
            path.arguments.len(),
        );
        if expected != given {
            let message = messages::wrong_argument_count(
                &self.model.interfaces[interface].name,
                expected,
                given,
            );
            self.invalid(subject, path.span, cond, message);
        }
        expected == given
    }
}
