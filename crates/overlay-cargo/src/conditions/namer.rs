//! Finds the smallest build in which a condition holds, so that a finding can name it.
//!
//! 1. If a plain `cargo check` is such a build, there is nothing to name.
//! 2. Fix the most familiar target that allows the condition.
//! 3. Have the solver turn off all that it can, which gives a minimal model.
//! 4. Keep only the facts from which the rest of that model follows. They are the requests.
//! 5. A command can ask only for members, so replace a request about another package by one that
//!    brings it about, and minimise again.

use std::cell::RefCell;
use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::command::{self, ChosenBuild};
use super::facts::{Fact, Facts, linked};
use super::{Conditions, World, choice, requested};
use crate::graph::Graph;
use overlay_model::{BuildChoice, BuildNamer, Builds, Cond, Example, Requested, Switch};

pub(crate) struct Namer {
    graph: Graph,
    facts: RefCell<Facts>,
    names: RefCell<FxHashMap<Cond, Option<String>>>,
}

impl Namer {
    pub fn new(graph: Graph, conditions: Conditions) -> Namer {
        Namer {
            graph,
            facts: RefCell::new(conditions.facts),
            names: RefCell::default(),
        }
    }

    fn world<'a>(&'a self, builds: &'a Builds) -> World<'a> {
        let graph = &self.graph;
        World { graph, builds }
    }
}

impl BuildNamer for Namer {
    fn name(&self, builds: &Builds, cond: Cond) -> Option<String> {
        let find = || {
            let search = SmallestBuild {
                world: self.world(builds),
                facts: &mut self.facts.borrow_mut(),
                cond,
                switches: builds.switches(cond),
            };
            search.name()
        };
        let mut names = self.names.borrow_mut();
        names.entry(cond).or_insert_with(find).clone()
    }

    fn word(&self, builds: &Builds, cond: Cond) -> Option<String> {
        let facts = self.facts.borrow();
        let (switch, is_on) =
            (builds.switch(cond)).or_else(|| facts.options.targets.asked_by(cond))?;
        command::word(self.world(builds), &facts, switch, is_on)
    }

    fn choose(&self, builds: &Builds, choice: &BuildChoice) -> miette::Result<Cond> {
        choice::choose(self.world(builds), &mut self.facts.borrow_mut(), choice)
    }

    fn requested(&self, builds: &Builds, members: &[&str]) -> Requested {
        requested::requested(self.world(builds), &mut self.facts.borrow_mut(), members)
    }
}

struct SmallestBuild<'a> {
    world: World<'a>,
    facts: &'a mut Facts,
    cond: Cond,
    /// Those that `cond` is written in.
    switches: Vec<Switch>,
}

impl SmallestBuild<'_> {
    fn name(mut self) -> Option<String> {
        let is_local_presence = |&fact: &Fact| is_presence(fact) && self.is_member(fact);
        let involved = self.switches.iter().filter_map(|&it| self.facts.fact(it));
        let involved: Vec<Fact> = involved.filter(is_local_presence).collect();
        if self.holds_by_default(&involved) {
            return None;
        }
        let (cond, target) = self.choose_target(self.cond)?;
        let (mut example, mut requests) = self.smallest(cond)?;
        let outside = Vec::from_iter(requests.iter().copied().filter(|&it| !self.is_member(it)));
        let routed = (outside.into_iter()).fold(cond, |cond, it| self.route(cond, it));
        if routed != cond {
            (example, requests) = self.smallest(routed)?;
        }
        if self.holds_by_default(&requests) {
            return None;
        }
        let disabled = self.baselines().filter(|&(switch, usual)| {
            !example.has(switch) && self.world.builds.implies(routed, usual)
        });
        let build = ChosenBuild {
            disabled: disabled.map(|it| it.0).collect(),
            requests,
            example,
            target,
        };
        Some(command::spell(self.world, &self.facts.options, &build))
    }

    /// Whether a plain `cargo check` of the packages of `facts` is such a build on any target.
    fn holds_by_default(&mut self, facts: &[Fact]) -> bool {
        let World { graph, builds } = self.world;
        if self.baselines().next().is_some() {
            return false;
        }
        // What such a check turns on, whatever the target.
        let mut requested = Vec::new();
        let mut holding = FxHashSet::default();
        for &fact in facts {
            let package = self.world.package_of(fact);
            let default = self.world.feature(package, "default");
            let root = Some(fact).filter(|&fact| {
                matches!(fact, Fact::Root(id)
                    if !graph[id].kind.is_for_development() && graph[id].required_features.is_empty())
            });
            let linked = Some(linked(package)).filter(|_| root.is_none());
            for fact in [linked, root, default].into_iter().flatten() {
                requested.push(fact);
                self.facts.explore(self.world, fact);
                self.facts.derive(&mut holding, fact, &|_| false);
            }
        }
        let states = self.switches.iter().filter_map(|&switch| {
            let is_on = match self.facts.fact(switch) {
                Some(fact) => holding.contains(&fact),
                None => self.facts.options.flags.get(&switch)?.is_on_by_default(),
            };
            Some(switch.is(is_on))
        });
        let plain = builds.all(states);
        if !builds.implies(plain, self.cond) {
            return false;
        }
        // A dependency for some targets only may turn on a feature that `cond` needs off. So if
        // it needs any off, the default features have to allow that on every target.
        let mut mentioned = self.switches.iter().filter_map(|&it| self.facts.fact(it));
        let needs_absence =
            mentioned.any(|it| !holding.contains(&it) && !matches!(it, Fact::Testing(_)));
        requested.retain(|it| needs_absence && matches!(it, Fact::Feature(..)));
        let defaults = builds.all(
            requested
                .into_iter()
                .map(|it| self.facts.ask(self.world, it)),
        );
        let plain = builds.and(plain, defaults);
        let targets = self.facts.options.targets.choices().map(|it| it.0);
        let mut targets = targets
            .take(if needs_absence { usize::MAX } else { 1 })
            .peekable();
        match targets.peek() {
            None => builds.possible(plain),
            Some(_) => targets.all(|target| builds.possible(builds.and(plain, target))),
        }
    }

    /// The processor features in the condition that some targets have by default.
    fn baselines(&self) -> impl Iterator<Item = (Switch, Cond)> {
        let baselines = self.facts.options.baselines.iter().copied();
        baselines.filter(|it| self.switches.contains(&it.0))
    }

    /// Narrows `cond` to the most familiar target, and names that if it matters.
    fn choose_target(&self, cond: Cond) -> Option<(Cond, Option<&'static str>)> {
        let (builds, targets) = (self.world.builds, &self.facts.options.targets);
        let mut cond = Some(cond).filter(|&it| builds.possible(it))?;
        let listed = targets.only_listed().into_iter();
        let usual = self
            .baselines()
            .map(|(switch, usual)| builds.or(!usual, switch.on()));
        for wish in listed.chain(usual) {
            if builds.possible(builds.and(cond, wish)) {
                cond = builds.and(cond, wish);
            }
        }
        let is_mentioned = self.switches.iter().any(|&it| targets.value(it).is_some());
        let choice = targets
            .choices()
            .enumerate()
            .find_map(|(rank, (class, name))| {
                let narrowed = Some(builds.and(cond, class)).filter(|&it| builds.possible(it))?;
                Some((narrowed, (is_mentioned || rank > 0).then_some(name)))
            });
        choice.or(Some((cond, None)))
    }

    /// What the solver should prefer: each flag as it usually is, and then each fact of the
    /// condition off.
    fn wishes(&self) -> Vec<Cond> {
        let mut flags: Vec<_> = self.facts.options.flags.iter().collect();
        flags.sort_by_key(|(_, flag)| flag.script.is_none());
        let flags = flags
            .into_iter()
            .map(|(switch, flag)| switch.is(flag.is_on_by_default()));
        let facts = self
            .switches
            .iter()
            .filter_map(|&it| Some((it, self.facts.fact(it)?)));
        flags.chain(all_off(facts.collect())).collect()
    }

    /// The smallest build in `cond`, and the facts from which the rest of it follows.
    fn smallest(&self, cond: Cond) -> Option<(Example, Vec<Fact>)> {
        let builds = self.world.builds;
        let first = builds.example(cond, &self.wishes())?;
        // Keep that answer for the condition's own switches, and minimise the other facts. Those
        // that follow from the kept ones are left out: each would cost the solver a failed search.
        let mut bound = FxHashSet::default();
        let mut settled = vec![cond];
        for switch in builds
            .switches(cond)
            .into_iter()
            .chain(self.facts.options.flags.keys().copied())
        {
            let is_on = first.has(switch);
            settled.push(switch.is(is_on));
            if let (true, Some(fact)) = (is_on, self.facts.fact(switch)) {
                self.facts
                    .derive(&mut bound, fact, &|platform| builds.implies(cond, platform));
            }
        }
        let free = self
            .facts
            .switched()
            .iter()
            .filter(|it| !bound.contains(&it.1));
        let settled = builds.all(settled);
        let example = builds.example(settled, &all_off(free.copied().collect()))?;

        let is_target = |platform: Cond| builds.implies(settled, platform);
        let on = self.facts.switched().iter().filter(|it| example.has(it.0));
        let mut on: Vec<Fact> = on.map(|it| it.1).collect();
        let holding: FxHashSet<Fact> = on.iter().copied().collect();
        // Facts without a cause come first, so the others drop out as their consequences. What
        // is left of those is one feature of each cycle.
        on.sort_by_cached_key(|&fact| self.facts.follows(&holding, fact, &is_target));
        let mut derived = FxHashSet::default();
        on.retain(|&fact| {
            let is_new = !derived.contains(&fact);
            self.facts.derive(&mut derived, fact, &is_target);
            is_new
        });
        Some((example, on))
    }

    /// Narrows `cond` to builds in which a member brings in `goal`, a fact about an outsider.
    fn route(&mut self, cond: Cond, goal: Fact) -> Cond {
        let World { graph, builds } = self.world;
        for member in graph.members() {
            let features = 0..self.world.declared(member).features.len();
            for fact in features
                .map(|it| Fact::Feature(member, it))
                .chain([linked(member)])
            {
                self.facts.explore(self.world, fact);
            }
        }
        let is_target = |platform: Cond| builds.implies(cond, platform);
        let mut seen = FxHashSet::default();
        let mut pending = VecDeque::from([goal]);
        while let Some(fact) = pending.pop_front() {
            let package = self.world.package_of(fact);
            let can_be_requested = matches!(fact, Fact::Feature(..)) || fact == linked(package);
            if graph[package].is_member && can_be_requested {
                let requests = [linked(package), fact];
                if self
                    .facts
                    .consequences(&requests, &is_target)
                    .contains(&goal)
                {
                    let [linked, fact] = requests.map(|it| self.facts.ask(self.world, it));
                    let routed = builds.all([cond, linked, fact]);
                    if builds.possible(routed) {
                        return routed;
                    }
                }
            }
            pending.extend(self.facts.causes(fact).filter(|&it| seen.insert(it)));
        }
        cond
    }

    fn is_member(&self, fact: Fact) -> bool {
        self.world.graph[self.world.package_of(fact)].is_member
    }
}

fn is_presence(fact: Fact) -> bool {
    matches!(fact, Fact::Uses(..) | Fact::Root(_))
}

/// Wishes that none of `facts` hold, those that are the most trouble to ask for first.
fn all_off(mut facts: Vec<(Switch, Fact)>) -> Vec<Cond> {
    facts.sort_by_key(|it| match it.1 {
        Fact::Testing(_) => 0,
        Fact::Root(_) => 1,
        Fact::Feature(..) => 2,
        Fact::Optional(..) | Fact::Uses(..) => 3,
    });
    facts.into_iter().map(|it| !it.0.on()).collect()
}
