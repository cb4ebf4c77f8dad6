//! Stacks, with the stacks among their tables flattened.

use std::rc::Rc;

use device_overlay_syntax::messages;
use overlay_cargo::CrateId;
use overlay_model::{
    Builds, Cond, Implemented, InterfaceId, Layer, Serves, Stack, StackId, Subject, TableId,
    WaiverId,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{Attributed, Context};
use super::interfaces::{Instance, Interfaces};
use super::names::{self, Declared};
use super::types::Environment;
use super::waivers;
use crate::discover::Site;
use crate::items::unread;
use crate::limits;
use crate::syntax::{Path, StackArguments};

#[derive(Default)]
pub struct Stacks {
    pub crates: Vec<(StackId, CrateId)>,
    /// Those of the stacks that lack a type. Their bodies are followed into what they call.
    pub lacking_tables: FxHashSet<TableId>,
    pub lacking_interfaces: FxHashSet<InterfaceId>,
}

pub fn lower(cx: &mut Context, known: &Interfaces, parsed: Vec<(Site, StackArguments)>) -> Stacks {
    let allows = |(site, it): &(Site, StackArguments)| waivers::allows(cx, *site, &it.allow);
    let waivers: Vec<_> = parsed.iter().map(allows).collect();
    let mut flattener = Flattener {
        parsed: &parsed,
        waivers: &waivers,
        results: FxHashMap::default(),
    };
    let mut stacks = Stacks::default();
    for (index, (site, arguments)) in parsed.iter().enumerate() {
        let flat = flattener.flatten(cx, index).unwrap_or_default();
        let (item, at) = (site.item, cx.attributed(*site, &waivers[index]));
        let implements = implemented(cx, known, at, &arguments.implements);
        if !arguments.lacks.is_empty() {
            (stacks.lacking_tables).extend(flat.layers.iter().map(|it| it.table));
            (stacks.lacking_interfaces).extend(implements.iter().map(|it| it.interface));
        }
        let stack = Stack {
            name: cx.items.name(item).to_owned(),
            path: cx.items.path_of(item),
            unit: cx.unit_of(item),
            place: cx.items.name_place(item),
            cond: at.cond,
            layers: flat.layers.clone(),
            serves: Serves::Interfaces(implements),
            lacks: Vec::from_iter(arguments.lacks.iter().map(|it| it.name.to_string())),
            reach: Vec::new(),
            waivers: at.waivers.to_vec(),
            is_complete: flat.is_complete,
        };
        (stacks.crates).push((cx.model.stacks.alloc(stack), cx.items.crate_of(item)));
    }
    stacks
}

#[derive(Default)]
struct Flat {
    layers: Vec<Layer>,
    /// Whether every table is known.
    is_complete: bool,
}

/// Replaces the stacks in a stack's list by their tables: a depth-first search that remembers its
/// results.
struct Flattener<'a> {
    parsed: &'a [(Site, StackArguments)],
    waivers: &'a [Vec<WaiverId>],
    /// `None` while a stack is under way.
    results: FxHashMap<usize, Option<Rc<Flat>>>,
}

impl Flattener<'_> {
    /// `None` if the stack leads back to itself.
    fn flatten(&mut self, cx: &mut Context, index: usize) -> Option<Rc<Flat>> {
        if let Some(known) = self.results.get(&index) {
            return known.clone();
        }
        self.results.insert(index, None);
        let (site, arguments) = &self.parsed[index];
        let at = cx.attributed(*site, &self.waivers[index]);
        let (mut layers, mut is_complete) = (Vec::new(), true);
        let mut listed: FxHashMap<TableId, Cond> = FxHashMap::default();
        // The grammar has refused a path that is written twice.
        let mut paths = FxHashSet::default();
        for path in arguments.tables.iter().filter(|it| paths.insert(&it.names)) {
            let meant = self.layers_of(cx, at, path);
            is_complete &= meant.is_complete;
            if layers.len() + meant.layers.len() > limits::LAYERS {
                let limit = unread::limit(format!("{} tables", limits::LAYERS));
                cx.unread(at, path.span, Cond::ALWAYS, (Subject::Stack, limit));
                is_complete = false;
                break;
            }
            for Layer { table, cond } in meant.layers {
                let earlier = listed.get(&table).copied().unwrap_or(Cond::NEVER);
                listed.insert(table, cx.or(earlier, cond));
                if earlier != Cond::NEVER {
                    let message = messages::table_twice(&cx.model.tables[table].name);
                    cx.refuse(at, path.span, cx.and(earlier, cond), message);
                }
                let cond = cx.and(cond, !earlier);
                layers.extend((cond != Cond::NEVER).then_some(Layer { table, cond }));
            }
        }
        let flat = Rc::new(Flat {
            layers,
            is_complete,
        });
        self.results.insert(index, Some(flat.clone()));
        Some(flat)
    }

    /// The tables that one entry of a list stands for.
    fn layers_of(&mut self, cx: &mut Context, at: Attributed, path: &Path) -> Flat {
        let pick = |it| matches!(it, Declared::Table(_) | Declared::Stack(_)).then_some(it);
        let named = names::named(cx, at, path, pick, |_, path| messages::not_a_table(path));
        let (mut layers, mut is_complete) = (Vec::new(), named.is_complete);
        for (declared, cond) in named.found {
            if let Declared::Table(table) = declared {
                merge(cx.builds(), &mut layers, &[Layer { table, cond }], cond);
            } else if let Declared::Stack(inner) = declared
                && let Some(below) = limits::with_stack(|| self.flatten(cx, inner))
            {
                is_complete &= below.is_complete;
                merge(cx.builds(), &mut layers, &below.layers, cond);
            } else {
                let message = messages::stack_cycle(cx.items.name(at.item));
                cx.refuse(at, path.span, cond, message);
                is_complete = false;
            }
        }
        Flat {
            layers,
            is_complete,
        }
    }
}

/// Adds what a path means in the builds of `within` to what it means in others. The two share a
/// layer wherever that keeps both orders.
fn merge(builds: &Builds, merged: &mut Vec<Layer>, layers: &[Layer], within: Cond) {
    let mut next = 0;
    for &Layer { table, cond } in layers {
        let cond = builds.and(within, cond);
        match merged[next..].iter().position(|it| it.table == table) {
            Some(offset) => {
                next += offset;
                merged[next].cond = builds.or(merged[next].cond, cond);
            }
            None => merged.insert(next, Layer { table, cond }),
        }
        next += 1;
    }
}

fn implemented(
    cx: &mut Context,
    interfaces: &Interfaces,
    at: Attributed,
    paths: &[Path],
) -> Vec<Implemented> {
    let environment = Environment::of(cx, at.item);
    let (mut instances, mut texts) = (Vec::new(), FxHashSet::default());
    let mut listed = FxHashMap::default();
    for path in paths {
        // The grammar has refused a path that is written twice.
        let text = cx.shown(at.item, path.span);
        if !texts.insert(text.clone()) {
            continue;
        }
        for (interface, within) in interfaces.named(cx, at, path) {
            for (domain, choice) in cx.types().domains(&environment, path) {
                let (key, cond) = ((interface, domain.types.clone()), cx.and(within, choice));
                let known = listed.entry(key).or_insert(Cond::NEVER);
                let earlier = std::mem::replace(known, cx.or(*known, cond));
                let message = messages::interface_twice(&text);
                cx.refuse(at, path.span, cx.and(earlier, cond), message);
                instances.push(Instance {
                    interface,
                    domain,
                    cond: cx.and(cond, !earlier),
                });
            }
        }
    }
    interfaces.add_supertraits(cx, &mut instances);
    let instances = instances.into_iter().filter(|it| it.cond != Cond::NEVER);
    let implemented = instances.map(|it| Implemented {
        interface: it.interface,
        instance: it.domain,
        cond: it.cond,
    });
    implemented.collect()
}
