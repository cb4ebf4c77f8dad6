//! Which body a call runs on a device, in each build.

mod instances;
mod partial;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::cmp::Reverse;

use la_arena::ArenaMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Builds, Callee, Cond, Domain, FunctionId, InterfaceId, Model, NamedDevice, OverrideId,
    Relation, Serves, StackId, TableId, Ty, UnitId,
};
use crate::work;
pub use instances::Instances;

/// The model's overrides, indexed by table, function and instance.
pub struct Lookup<'m> {
    model: &'m Model,
    by_table: ArenaMap<TableId, Vec<OverrideId>>,
    by_function: ArenaMap<FunctionId, Vec<OverrideId>>,
    /// The functions whose overrides are not all for the same calls.
    varied: FxHashSet<FunctionId>,
    groups: FxHashMap<(TableId, FunctionId), Group>,
    by_key: FxHashMap<(TableId, FunctionId, &'m [Ty]), Vec<OverrideId>>,
    stacks: ArenaMap<TableId, Vec<StackId>>,
    loaded: ArenaMap<StackId, OnceCell<FxHashMap<UnitId, Cond>>>,
    instances: FxHashMap<(StackId, InterfaceId), Instances<'m>>,
}

/// A link as it is seen from a higher one, in the builds in which that one runs.
pub struct Below<'c> {
    pub link: &'c Link,
    /// The builds in which `Next` gets down to it. In the others it is hidden, if it can be.
    pub reached: Cond,
}

/// One table's overrides of one function.
#[derive(Default)]
struct Group {
    exact: Vec<OverrideId>,
    inexact: Vec<OverrideId>,
}

/// The overrides that one call can meet in one stack, in the order in which lookup tries them.
///
/// Its conditions say nothing of whether the stack exists: join them with the stack's own.
#[derive(Debug)]
pub struct Chain {
    pub links: Vec<Link>,
    /// The builds in which no override applies, so that the base definition wins.
    pub base_wins: Cond,
    /// The builds in which the base definition wins or is reached through `Next`.
    pub base_runs: Cond,
}

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub id: OverrideId,
    /// Whether it is written for more than the call's instance.
    pub general: bool,
    /// Where `Next` goes on, as an index into the links. Links that share it are tied.
    pub below: usize,
    /// The builds in which the stack has it.
    pub present: Cond,
    /// The builds in which the stack has it or a later link.
    pub present_from_here: Cond,
    /// The builds in which the call starts here.
    pub wins: Cond,
    /// The builds in which it wins or is reached through `Next`.
    pub runs: Cond,
    /// The builds in which it runs and does not call `Next`, so that it hides all below it.
    pub stops: Cond,
}

impl<'m> Lookup<'m> {
    pub fn new(model: &'m Model) -> Self {
        let mut lookup = Lookup {
            model,
            by_table: ArenaMap::default(),
            by_function: ArenaMap::default(),
            varied: FxHashSet::default(),
            groups: FxHashMap::default(),
            by_key: FxHashMap::default(),
            stacks: ArenaMap::default(),
            loaded: ArenaMap::default(),
            instances: FxHashMap::default(),
        };
        for (id, it) in model.overrides.iter() {
            lookup.by_table.entry(it.table).or_default().push(id);
            lookup.by_function.entry(it.function).or_default().push(id);
            if model.overrides[lookup.by_function[it.function][0]]
                .domain
                .key()
                != it.domain.key()
            {
                lookup.varied.insert(it.function);
            }
            let key = (it.table, it.function, it.domain.key());
            lookup.by_key.entry(key).or_default().push(id);
            let group = lookup.groups.entry((it.table, it.function)).or_default();
            if it.domain.is_exact() {
                group.exact.push(id);
            } else {
                group.inexact.push(id);
            }
        }
        for (id, stack) in model.stacks.iter() {
            lookup.loaded.insert(id, OnceCell::new());
            for it in stack.implemented() {
                let instances = lookup.instances.entry((id, it.interface));
                let own = model.devices.types.get(id).map(|it| &it.ty);
                (instances.or_insert_with(|| Instances::of_device(own))).add(&model.builds, it);
            }
            for layer in &stack.layers {
                let stacks = lookup.stacks.entry(layer.table).or_default();
                if stacks.last() != Some(&id) {
                    stacks.push(id);
                }
            }
        }
        lookup
    }

    pub fn in_table(&self, table: TableId) -> &[OverrideId] {
        self.by_table.get(table).map_or(&[], Vec::as_slice)
    }

    pub fn of_function(&self, function: FunctionId) -> &[OverrideId] {
        self.by_function.get(function).map_or(&[], Vec::as_slice)
    }

    /// Whether any override of its function, in any table, can be more specific than `id`.
    pub fn may_cover_others(&self, id: OverrideId) -> bool {
        let it = &self.model.overrides[id];
        self.varied.contains(&it.function) && !it.domain.is_exact()
    }

    pub fn stacks_with(&self, table: TableId) -> &[StackId] {
        self.stacks.get(table).map_or(&[], Vec::as_slice)
    }

    /// The overrides with the table, function and instance of `id`, itself included.
    pub fn alike(&self, id: OverrideId) -> &[OverrideId] {
        let it = &self.model.overrides[id];
        &self.by_key[&(it.table, it.function, it.domain.key())]
    }

    /// A table's overrides that may share a call with `domain`, and how each stands to it.
    pub fn overlapping<'a>(
        &'a self,
        table: TableId,
        function: FunctionId,
        domain: &'a Domain,
    ) -> impl Iterator<Item = (OverrideId, Relation)> {
        work::count(1);
        let candidates = self.groups.get(&(table, function)).map(|group| {
            let exact = if domain.is_exact() {
                self.with_key(table, function, domain)
            } else {
                &group.exact
            };
            exact
                .iter()
                .chain(&group.inexact)
                .inspect(|_| work::count(1))
        });
        (candidates.into_iter().flatten())
            .map(move |&id| (id, self.model.overrides[id].domain.relation(domain)))
            .filter(|&(_, relation)| relation != Relation::Disjoint)
    }

    fn with_key<'a>(
        &'a self,
        table: TableId,
        function: FunctionId,
        domain: &'a Domain,
    ) -> &'a [OverrideId] {
        let by_key: &FxHashMap<(TableId, FunctionId, &[Ty]), _> = &self.by_key;
        by_key
            .get(&(table, function, domain.key()))
            .map_or(&[], Vec::as_slice)
    }

    /// The builds in which an override calls `Next`, given that it exists.
    pub fn wraps(&self, id: OverrideId) -> Cond {
        let it = &self.model.overrides[id];
        let calls = self.model.bodies[it.body].calls.iter();
        let conds = calls
            .filter(|call| matches!(call.callee, Callee::Next))
            .map(|call| match call.cond {
                cond if cond == it.cond => Cond::ALWAYS,
                cond => cond,
            });
        self.model.builds.any(conds)
    }

    /// The builds in which a stack that has an override's table sees the override.
    pub fn seen(&self, stack: StackId, id: OverrideId) -> Cond {
        let it = &self.model.overrides[id];
        if it.unit == self.model.tables[it.table].unit {
            return it.cond;
        }
        match self.loaded(stack, it.unit) {
            Cond::NEVER => Cond::NEVER,
            loaded => self.model.builds.and(it.cond, loaded),
        }
    }

    /// The builds in which a stack sees what a unit registers in other units' tables.
    pub fn loaded(&self, stack: StackId, unit: UnitId) -> Cond {
        let loaded = self.loaded[stack].get_or_init(|| {
            let reach = self.model.stacks[stack].reach.iter();
            reach.map(|reach| (reach.unit, reach.loaded)).collect()
        });
        loaded.get(&unit).copied().unwrap_or(Cond::ALWAYS)
    }

    /// Looks up the calls in `instance`. Only overrides that certainly cover them all take part.
    pub fn chain(&self, stack: StackId, function: FunctionId, instance: &Domain) -> Chain {
        let (mut chain, instance) = (Chain::empty(), &*self.spelled_out(stack, instance));
        for layer in &self.model.stacks[stack].layers {
            self.add_table(&mut chain, layer.table, function, instance, |id| {
                self.model.builds.and(layer.cond, self.seen(stack, id))
            });
        }
        self.finish(chain)
    }

    /// `instance` as overrides write it: with the stack's type in place of [`Ty::Device`].
    pub fn spelled_out<'d>(&self, stack: StackId, instance: &'d Domain) -> Cow<'d, Domain> {
        let own = self.model.devices.types.get(stack);
        let Some(own) = own.filter(|_| !instance.is_exact()) else {
            return Cow::Borrowed(instance);
        };
        let spell = |ty: &Ty| ty.replace(&mut |it| (*it == Ty::Device).then(|| own.ty.clone()));
        Cow::Owned(Domain {
            types: instance.types.iter().map(spell).collect(),
            text: instance.text.clone(),
        })
    }

    fn finish(&self, mut chain: Chain) -> Chain {
        let mut later = Cond::NEVER;
        for link in chain.links.iter_mut().rev() {
            later = self.model.builds.or(link.present, later);
            link.present_from_here = later;
        }
        chain
    }

    /// Whether `lower` counts as hidden when `higher` keeps it from running. A table's specific
    /// override is meant to beat its general one.
    pub fn can_hide(&self, higher: &Link, lower: &Link) -> bool {
        self.model.overrides[higher.id].table != self.model.overrides[lower.id].table
    }

    /// The links under `link`, highest first, and the builds in which `Next` gets past them all.
    /// These conditions say nothing of the links above `link`, so they stay short.
    pub fn below<'c>(&self, chain: &'c Chain, link: &Link) -> (Vec<Below<'c>>, Cond) {
        let builds = &self.model.builds;
        let (mut below, mut reached) = (Vec::new(), self.wraps(link.id));
        for tied in chain.under(link) {
            below.extend(tied.iter().map(|link| Below { link, reached }));
            let passes = tied
                .iter()
                .map(|it| builds.or(!it.present, self.wraps(it.id)));
            reached = passes.fold(reached, |reached, passes| builds.and(reached, passes));
        }
        (below, reached)
    }

    /// `None` if the stack does not list the interface.
    pub fn instances(&self, stack: StackId, interface: InterfaceId) -> Option<&Instances<'m>> {
        self.instances.get(&(stack, interface))
    }

    /// The builds in which calls of an instance of a function can go through a stack.
    pub fn serves(&self, stack: StackId, function: FunctionId, instance: &Domain) -> Cond {
        if matches!(self.model.stacks[stack].serves, Serves::EveryFunction) {
            return Cond::ALWAYS;
        }
        let interface = self.model.functions[function].interface;
        let listed = interface.and_then(|it| self.instances(stack, it));
        let covering = listed
            .into_iter()
            .flat_map(|it| it.covering(instance.key()));
        self.model.builds.any(covering.map(|(_, cond)| cond))
    }

    /// The stack, function and instance that a call on a device looks up, if that can be told
    /// without type inference. Its caller runs on `stack`, for the instance `arguments`.
    pub fn destination(
        &self,
        stack: StackId,
        callee: &'m Callee,
        arguments: &[Ty],
    ) -> Option<(StackId, FunctionId, &'m Domain)> {
        let (stack, function, written) = match *callee {
            Callee::Next | Callee::Plain(_) => return None,
            Callee::Device {
                function,
                ref instance,
            } => {
                if instance.is_exact()
                    || matches!(self.model.stacks[stack].serves, Serves::EveryFunction)
                {
                    return Some((stack, function, instance));
                }
                (stack, function, instance)
            }
            Callee::Named {
                device,
                function,
                ref instance,
            } => match device {
                NamedDevice::Stack(named) => (named, function, instance),
                NamedDevice::Argument(interface, position) => {
                    let is_own = self.instances(stack, interface)?.have_device_at(position);
                    is_own.then_some((stack, function, instance))?
                }
            },
        };
        let instances = self.instances(stack, self.model.functions[function].interface?)?;
        Some((
            stack,
            function,
            instances.meant(written.key(), arguments)?.0,
        ))
    }

    /// [`Cond::ALWAYS`] for what holds in every build of the stack.
    pub fn simplify(&self, stack: StackId, cond: Cond) -> Cond {
        match cond != Cond::NEVER
            && self
                .model
                .builds
                .implies(self.model.stacks[stack].cond, cond)
        {
            true => Cond::ALWAYS,
            false => cond,
        }
    }

    /// The chain of a stack that would have only `table`.
    pub fn chain_of_table(&self, table: TableId, function: FunctionId, instance: &Domain) -> Chain {
        let mut chain = Chain::empty();
        self.add_table(&mut chain, table, function, instance, |id| {
            self.model.overrides[id].cond
        });
        self.finish(chain)
    }

    fn add_table(
        &self,
        chain: &mut Chain,
        table: TableId,
        function: FunctionId,
        instance: &Domain,
        present: impl Fn(OverrideId) -> Cond,
    ) {
        work::count(1);
        let Some(group) = self.groups.get(&(table, function)) else {
            return;
        };
        let same = self.with_key(table, function, instance);
        self.add_tied(chain, same.iter().copied(), false, &present);

        let domain = |id: OverrideId| &self.model.overrides[id].domain;
        let covers = |id: OverrideId, other| {
            work::count(1);
            domain(id).relation(other) == Relation::Covers
        };
        // One override stands for all with its key. The more of the others cover it, the more
        // specific it is.
        let general: Vec<OverrideId> = (group.inexact.iter().copied())
            .filter(|&id| covers(id, instance) && self.alike(id)[0] == id)
            .collect();
        let mut ranked = general.clone();
        ranked.sort_by_cached_key(|&id| {
            Reverse(general.iter().filter(|&&it| covers(it, domain(id))).count())
        });
        for id in ranked {
            self.add_tied(chain, self.alike(id).iter().copied(), true, &present);
        }
    }

    fn add_tied(
        &self,
        chain: &mut Chain,
        tied: impl Iterator<Item = OverrideId>,
        general: bool,
        present: impl Fn(OverrideId) -> Cond,
    ) {
        let builds = &self.model.builds;
        let first = chain.links.len();
        let (unanswered, reached) = (chain.base_wins, chain.base_runs);
        for id in tied {
            let present = present(id);
            if present == Cond::NEVER {
                continue;
            }
            let ends = builds.and(present, !self.wraps(id));
            chain.base_wins = builds.and(chain.base_wins, !present);
            chain.base_runs = builds.and(chain.base_runs, !ends);
            chain.links.push(Link {
                id,
                general,
                below: 0,
                present,
                present_from_here: present,
                wins: builds.and(unanswered, present),
                runs: builds.and(reached, present),
                stops: builds.and(reached, ends),
            });
        }
        let below = chain.links.len();
        for link in &mut chain.links[first..] {
            link.below = below;
        }
    }
}

impl Chain {
    /// The builds in which the override `id` wins or is reached through `Next`.
    pub fn runs(&self, builds: &Builds, id: OverrideId) -> Cond {
        builds.any(self.links.iter().filter(|it| it.id == id).map(|it| it.runs))
    }

    /// The groups of tied links under `link`, highest first.
    pub fn under(&self, link: &Link) -> impl Iterator<Item = &[Link]> + use<'_> {
        self.links[link.below..].chunk_by(|left, right| left.below == right.below)
    }

    fn empty() -> Self {
        Chain {
            links: Vec::new(),
            base_wins: Cond::ALWAYS,
            base_runs: Cond::ALWAYS,
        }
    }
}
