//! Whether one call runs different bodies on two stacks.
//!
//! If both stacks answer it with the same bodies, the calls that those make on the device are
//! compared in turn, breadth first.

use std::collections::{BTreeMap, VecDeque};

use overlay_model::{BodyId, Callee, Chain, Cond, Domain, FunctionId, OverrideId, StackId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Context;

pub(super) struct Comparison<'c, 'm> {
    pub cx: &'c Context<'m>,
    /// The one that runs the caller, and the one that the caller names.
    pub stacks: [StackId; 2],
    /// Its bodies are not compared: to come back to it on its own device would be to recurse.
    pub caller: FunctionId,
}

/// An override that the two stacks do not run alike.
pub(super) struct Difference {
    pub id: OverrideId,
    pub on_own_stack: OnOwnStack,
    pub cond: Cond,
}

/// What the caller's own stack does with the override, where the named one does not.
#[derive(Clone, Copy)]
pub(super) enum OnOwnStack {
    Runs,
    IsSkipped,
    RunsEarlier,
}

enum Visit<'m> {
    Call(FunctionId, &'m Domain),
    /// With the instance that it runs for.
    Body(BodyId, &'m Domain),
}

impl<'m> Comparison<'_, 'm> {
    /// `running` is the caller's instance. Where only type inference could choose among the named
    /// stack's instances, all of them have to differ.
    pub fn of_call(
        &self,
        function: FunctionId,
        written: &Domain,
        running: &Domain,
        given: Cond,
    ) -> Option<Difference> {
        let (cx, [own, named]) = (self.cx, self.stacks);
        let (builds, interface) = (&cx.model.builds, cx.model.functions[function].interface?);
        let instances = cx
            .lookup
            .instances(named, interface)
            .filter(|_| own != named)?;
        let candidates = match instances.meant(written.key(), running.key()) {
            Some(meant) => vec![meant],
            None => instances.iter().collect(),
        };
        let mut given = builds.all([given, !cx.doubt.in_stack(own), !cx.doubt.in_stack(named)]);
        let mut found = None;
        for (instance, listed) in candidates {
            let difference = self.search(function, instance, builds.and(given, listed))?;
            given = difference.cond;
            found = Some(difference);
        }
        found
    }

    fn search(
        &self,
        function: FunctionId,
        instance: &'m Domain,
        given: Cond,
    ) -> Option<Difference> {
        let (model, lookup, builds) = (self.cx.model, &self.cx.lookup, &self.cx.model.builds);
        let mut pending = VecDeque::from([(Visit::Call(function, instance), given)]);
        let (mut calls, mut bodies) = (FxHashSet::default(), FxHashSet::default());
        while let Some((step, cond)) = pending.pop_front() {
            match step {
                Visit::Call(function, instance)
                    if function != self.caller && calls.insert((function, instance.key())) =>
                {
                    let cond = builds.and(cond, lookup.serves(self.stacks[0], function, instance));
                    let chains = self.stacks.map(|it| lookup.chain(it, function, instance));
                    if let Some(difference) = self.compare(&chains, cond) {
                        return Some(difference);
                    }
                    let overrides =
                        (chains[0].links.iter()).map(|it| (model.overrides[it.id].body, it.runs));
                    let bases = (model.functions[function].declarations.iter()).filter_map(|it| {
                        Some((it.body?, builds.and(it.cond, chains[0].base_runs)))
                    });
                    let running = overrides
                        .chain(bases)
                        .map(|it| (it.0, builds.and(cond, it.1)));
                    pending.extend(running.map(|(body, cond)| (Visit::Body(body, instance), cond)));
                }
                Visit::Body(body, running)
                    if builds.possible(cond) && bodies.insert((body, running.key())) =>
                {
                    let calls = model.bodies[body].calls.iter();
                    pending.extend(calls.filter_map(|it| {
                        Some((self.callee(&it.callee, running)?, builds.and(cond, it.cond)))
                    }));
                }
                _ => {}
            }
        }
        None
    }

    fn callee(&self, callee: &'m Callee, running: &'m Domain) -> Option<Visit<'m>> {
        if let &Callee::Plain(body) = callee {
            return Some(Visit::Body(body, running));
        }
        let (stack, function, instance) =
            self.cx
                .lookup
                .destination(self.stacks[1], callee, running.key())?;
        (stack == self.stacks[1]).then_some(Visit::Call(function, instance))
    }

    fn compare(&self, chains: &[Chain; 2], given: Cond) -> Option<Difference> {
        let builds = &self.cx.model.builds;
        let only_in = |on_own_stack, chain: &Chain, other: &Chain| {
            let mut alone = chain.links.iter().map(|link| Difference {
                id: link.id,
                on_own_stack,
                cond: builds.all([given, link.runs, !other.runs(builds, link.id)]),
            });
            alone.find(|it| builds.possible(it.cond))
        };
        only_in(OnOwnStack::Runs, &chains[0], &chains[1])
            .or_else(|| only_in(OnOwnStack::IsSkipped, &chains[1], &chains[0]))
            .or_else(|| self.swapped(chains, given))
    }

    /// Looks for two overrides that both stacks run, in opposite orders.
    fn swapped(&self, [own, named]: &[Chain; 2], given: Cond) -> Option<Difference> {
        let builds = &self.cx.model.builds;
        let mut positions = FxHashMap::<_, Vec<usize>>::default();
        for (position, link) in named.links.iter().enumerate() {
            positions.entry(link.id).or_default().push(position);
        }
        // The links of `own` that have been passed, by their positions in `named`.
        let mut earlier = BTreeMap::<usize, Cond>::new();
        for link in &own.links {
            for &position in positions.get(&link.id).into_iter().flatten() {
                let in_both = builds.and(link.runs, named.links[position].runs);
                let mut overtaken = earlier
                    .range(position + 1..)
                    .map(|(&at, &runs)| Difference {
                        id: named.links[at].id,
                        on_own_stack: OnOwnStack::RunsEarlier,
                        cond: builds.all([given, in_both, runs]),
                    });
                let found = overtaken.find(|it| it.id != link.id && builds.possible(it.cond));
                if found.is_some() {
                    return found;
                }
                let runs = earlier.entry(position).or_insert(Cond::NEVER);
                *runs = builds.or(*runs, in_both);
            }
        }
        None
    }
}
