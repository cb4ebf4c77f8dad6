//! Stacks, with the stacks among their tables flattened.

use std::rc::Rc;

use device_overlay_syntax::messages;
use overlay_cargo::CrateId;
use overlay_model::{
    Builds, Cond, DeviceType, InterfaceId, Layer, Place, Serves, Stack, StackId, Subject, TableId,
    Ty, WaiverId,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{Attributed, Context};
use super::implementations::{Header, Implementations};
use super::interfaces::Interfaces;
use super::names::{self, Declared};
use super::types::{Environment, named};
use super::waivers;
use crate::discover::Site;
use crate::items::{ItemId, unread};
use crate::limits;
use crate::syntax::{ConditionalPath, Path, StackArguments, StackImpl, Type};

#[derive(Default)]
pub struct Stacks {
    pub crates: Vec<(StackId, CrateId)>,
    /// The crates that declare a stack.
    pub homes: FxHashSet<CrateId>,
    /// By their struct or enum.
    pub by_item: FxHashMap<ItemId, Vec<StackId>>,
    pub implementations: Implementations,
    /// Those of the stacks that lack a type. Their bodies are followed into what they call.
    pub lacking_tables: FxHashSet<TableId>,
    pub lacking_interfaces: FxHashSet<InterfaceId>,
}

pub fn lower(
    cx: &mut Context,
    interfaces: &Interfaces,
    parsed: Vec<(Site, StackArguments)>,
    long_forms: Vec<(Site, StackImpl)>,
) -> Stacks {
    let allows = |(site, it): &(Site, StackArguments)| waivers::allows(cx, *site, &it.allow);
    let waivers: Vec<_> = parsed.iter().map(allows).collect();
    let mut pass = StackPass {
        interfaces,
        flattener: Flattener {
            parsed: &parsed,
            waivers: &waivers,
            results: FxHashMap::default(),
        },
        entered: FxHashMap::default(),
        stacks: Stacks::default(),
    };
    (0..parsed.len()).for_each(|index| pass.add_stack(cx, index));
    (long_forms.into_iter()).for_each(|(site, it)| pass.add_long_form(cx, site, it));
    let mut stacks = pass.stacks;
    stacks.implementations.check_supertraits(cx, interfaces);
    for stack in cx.model.stacks.values().filter(|it| !it.lacks.is_empty()) {
        (stacks.lacking_tables).extend(stack.layers.iter().map(|it| it.table));
        (stacks.lacking_interfaces).extend(stack.implemented().iter().map(|it| it.interface));
    }
    stacks
}

struct StackPass<'a> {
    interfaces: &'a Interfaces,
    flattener: Flattener<'a>,
    entered: FxHashMap<(usize, CrateId), StackId>,
    stacks: Stacks,
}

impl StackPass<'_> {
    fn add_stack(&mut self, cx: &mut Context, index: usize) {
        let (site, arguments) = &self.flattener.parsed[index];
        let (owner, at) = (
            site.item,
            cx.attributed(*site, &self.flattener.waivers[index]),
        );
        let stack = self.enter(cx, index, owner, cx.items.name_place(owner));
        let krate = cx.items.crate_of(owner);
        self.stacks.homes.insert(krate);
        if arguments.for_tests {
            let (name, in_tests) = (
                cx.items.item(owner).name,
                cx.items.project.option(krate, "test", None),
            );
            cx.refuse(
                at,
                name,
                !in_tests,
                messages::only_for_tests(cx.items.name(owner)),
            );
        }
        let mut environment = Environment::of(cx, owner);
        environment.bind(arguments.generics.names(), (0..).map(Ty::Local));
        environment.bind_self(cx.model.devices.types[stack].ty.clone());
        let header = Rc::new(Header {
            stack,
            owner,
            environment,
            generics: arguments.generics.clone(),
            given: Rc::default(),
        });
        for (path, at, cond) in present(cx, at, &arguments.implements) {
            (self.stacks.implementations).add(cx, self.interfaces, &header, at, (path, cond));
        }
    }

    fn add_long_form(
        &mut self,
        cx: &mut Context,
        site: Site,
        StackImpl { header, given }: StackImpl,
    ) {
        let (Type::Path(device), Some(path)) = (&header.for_type, &header.of_trait) else {
            return;
        };
        // Numbered as the struct's own are, so that both forms spell the device alike.
        let mut names = Vec::from_iter(header.generics.names());
        let position = |name: &str| {
            device
                .arguments
                .iter()
                .position(|it| it.as_name() == Some(name))
        };
        names.sort_by_key(|name| position(name).unwrap_or(usize::MAX));
        let mut environment = Environment::of(cx, site.item);
        environment.bind(names, (0..).map(Ty::Local));
        let own = cx.types().ty(&environment, &header.for_type);
        environment.bind_self(own);
        let given = Rc::<[_]>::from(given);
        let pick = |declared| match declared {
            Declared::Stack(index) => Some(index),
            _ => None,
        };
        let at = cx.attributed(site, &[]);
        for (index, named) in
            names::named(cx, at, device, pick, |_, it| messages::not_a_stack(it)).found
        {
            let stack = self.enter(cx, index, site.item, cx.items.place(site.item, device.span));
            let shared = Rc::new(Header {
                stack,
                owner: self.flattener.parsed[index].0.item,
                environment: environment.clone(),
                generics: header.generics.clone(),
                given: given.clone(),
            });
            let (cond, waivers) = (cx.and(at.cond, named), &self.flattener.waivers[index][..]);
            let at = Attributed {
                cond,
                waivers,
                ..at
            };
            (self.stacks.implementations).add(cx, self.interfaces, &shared, at, (path, cond));
        }
    }

    /// The stack as the crate of `viewer` sees it. A lookup is made where its instance is
    /// implemented, and so meets the overrides that are loaded there.
    fn enter(&mut self, cx: &mut Context, index: usize, viewer: ItemId, place: Place) -> StackId {
        let krate = cx.items.crate_of(viewer);
        if let Some(&known) = self.entered.get(&(index, krate)) {
            return known;
        }
        let flat = self.flattener.flatten(cx, index).unwrap_or_default();
        let (site, arguments) = &self.flattener.parsed[index];
        let (item, at) = (
            site.item,
            cx.attributed(*site, &self.flattener.waivers[index]),
        );
        let unit = cx.unit(krate);
        let present = cx.model.units[unit].present;
        let cond = cx.and(at.cond, present);
        let id = cx.model.stacks.alloc(Stack {
            name: cx.items.name(item).to_owned(),
            path: cx.items.path_of(item),
            unit,
            place,
            cond: if viewer == item { at.cond } else { cond },
            layers: flat.layers.clone(),
            serves: Serves::Interfaces(Vec::new()),
            lacks: Vec::from_iter(arguments.lacks.iter().map(|it| it.name.to_string())),
            reach: Vec::new(),
            waivers: at.waivers.to_vec(),
            is_complete: flat.is_complete,
        });
        let parameters = (0..arguments.generics.parameters.len() as u32).map(Ty::Local);
        let is_test_only = at.cond != present && {
            let in_tests = cx.items.project.option(krate, "test", None);
            cx.builds().implies(cond, in_tests)
        };
        let device = DeviceType {
            ty: named(
                &cx.type_cache.unique_name(&cx.items, item),
                parameters.collect(),
            ),
            may_lack_bodies: arguments.for_tests,
            is_test_only,
        };
        cx.model.devices.types.insert(id, device);
        self.stacks.crates.push((id, krate));
        self.stacks.by_item.entry(item).or_default().push(id);
        *self.entered.entry((index, krate)).or_insert(id)
    }
}

/// The entries that some build has: each with those builds, in full and relative to the stack.
fn present<'e, 'w>(
    cx: &mut Context,
    at: Attributed<'w>,
    entries: &'e [ConditionalPath],
) -> Vec<(&'e Path, Attributed<'w>, Cond)> {
    let (mut found, mut texts) = (Vec::new(), FxHashSet::default());
    for ConditionalPath { conditions, path } in entries {
        let conds = Vec::from_iter(
            conditions
                .iter()
                .map(|&it| cx.items.cfg(at.item).predicate(it)),
        );
        let own = cx.builds().all(conds);
        let cond = cx.and(at.cond, own);
        let is_wanted = match conditions.is_empty() {
            // The grammar has refused a path that is written twice.
            true => texts.insert(cx.shown(at.item, path.span)),
            false => cx.builds().possible(cond),
        };
        found.extend(is_wanted.then_some((path, Attributed { cond, ..at }, own)));
    }
    found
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
        for (path, at, within) in present(cx, at, &arguments.tables) {
            let meant = self.layers_of(cx, at, path);
            is_complete &= meant.is_complete;
            if layers.len() + meant.layers.len() > limits::LAYERS {
                let limit = unread::limit(format!("{} tables", limits::LAYERS));
                cx.unread(at, path.span, Cond::ALWAYS, (Subject::Stack, limit));
                is_complete = false;
                break;
            }
            for Layer { table, cond } in meant.layers {
                let cond = cx.and(within, cond);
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
