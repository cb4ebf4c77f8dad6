//! What manifests imply, as rules between facts about a build.
//!
//! The rules are Horn clauses, such as "feature `a` and dependency `b` bring `b`'s feature `x`".
//! A large workspace has tens of thousands and a check needs few, so they are sliced on demand:
//!
//! 1. Forward: when a fact is asked for, [`Facts::explore`] finds the rules that it leads to.
//! 2. Backward: [`Facts::watch`] gives the fact a switch, and gives the solver the rules found so
//!    far that lead to it. A rule that is found later is passed on if its effect has a switch.
//!
//! So the solver has the rules on a path between two facts that were asked for. No other rule can
//! change an answer.

use std::sync::Arc;

use cargo_platform::Platform;
use rustc_hash::{FxHashMap, FxHashSet};

use super::World;
use super::options::Options;
use crate::declared::Enabled;
use crate::dependency::{Dependency, DependencyKind};
use crate::{CrateId, CrateKind, PackageId};
use overlay_model::{Builds, Cond, Switch, closure};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Fact {
    /// The package's dependencies of this kind are linked. With the normal ones, so is its library.
    Uses(PackageId, DependencyKind),
    /// The build is of this crate, which nothing can link.
    Root(CrateId),
    /// The crate is built with `cfg(test)`.
    Testing(CrateId),
    /// By its position in the package.
    Feature(PackageId, usize),
    /// An optional dependency is turned on. By the first position of its name.
    Optional(PackageId, usize),
}

/// The fact that the package's library is in the build.
pub(super) fn linked(package: PackageId) -> Fact {
    Fact::Uses(package, DependencyKind::Normal)
}

#[derive(Default)]
pub(super) struct Facts {
    pub options: Options,
    nodes: FxHashMap<Fact, FactNode>,
    rules: Vec<Rule>,
    /// The facts that have a switch, in the order of their switches.
    switched: Vec<(Switch, Fact)>,
    /// Facts whose rules lead into a package that is not open yet.
    waiting: FxHashMap<PackageId, Vec<Fact>>,
}

#[derive(Default)]
struct FactNode {
    /// It has one once it leads to a fact that was asked for.
    switch: Option<Switch>,
    is_explored: bool,
    causes: Vec<u32>,
    effects: Vec<u32>,
}

#[derive(Clone)]
struct Rule {
    /// Fewer than three repeat the first.
    premises: [Fact; 3],
    platform: Option<Arc<Platform>>,
    /// The condition of `platform`, once the solver has the rule.
    targets: Option<Cond>,
    effect: Fact,
}

/// Says whether a condition on the target holds.
type IsTarget<'a> = &'a dyn Fn(Cond) -> bool;

impl Facts {
    pub fn ask(&mut self, world: World, fact: Fact) -> Cond {
        self.explore(world, fact);
        self.watch(world.builds, fact)
    }

    /// The switch of a fact, bound by everything that leads to it. What it leads to is left out.
    pub fn watch(&mut self, builds: &Builds, fact: Fact) -> Cond {
        let mut pending = Vec::new();
        let cond = self.switch(builds, fact, &mut pending);
        self.emit(builds, pending);
        cond
    }

    /// Finds every rule that `fact` leads to.
    pub fn explore(&mut self, world: World, fact: Fact) {
        let mut pending = vec![fact];
        while let Some(fact) = pending.pop() {
            if !std::mem::replace(&mut self.nodes.entry(fact).or_default().is_explored, true) {
                self.expand(world, fact, None, &mut pending);
            }
        }
    }

    pub fn opened(&mut self, world: World, package: PackageId) {
        let mut effects = Vec::new();
        for fact in self.waiting.remove(&package).unwrap_or_default() {
            self.expand(world, fact, Some(package), &mut effects);
        }
        for fact in effects {
            self.explore(world, fact);
        }
    }

    fn expand(
        &mut self,
        world: World,
        fact: Fact,
        only: Option<PackageId>,
        effects: &mut Vec<Fact>,
    ) {
        let mut found = RuleFinder {
            world,
            fact,
            only,
            rules: Vec::new(),
            closed: Vec::new(),
        };
        found.collect();
        for package in found.closed {
            let waiting = self.waiting.entry(package).or_default();
            if waiting.last() != Some(&fact) {
                waiting.push(fact);
            }
        }
        for rule in found.rules {
            let id = self.rules.len() as u32;
            for (position, premise) in rule.premises.into_iter().enumerate() {
                if position == 0 || premise != fact {
                    self.nodes.entry(premise).or_default().effects.push(id);
                }
            }
            effects.push(rule.effect);
            let effect = self.nodes.entry(rule.effect).or_default();
            effect.causes.push(id);
            let matters = effect.switch.is_some();
            self.rules.push(rule);
            if matters {
                self.emit(world.builds, vec![id]);
            }
        }
    }

    fn switch(&mut self, builds: &Builds, fact: Fact, pending: &mut Vec<u32>) -> Cond {
        let node = self.nodes.entry(fact).or_default();
        let switch = node.switch.get_or_insert_with(|| {
            pending.extend(&node.causes);
            let switch = builds.new_switch();
            self.switched.push((switch, fact));
            switch
        });
        switch.on()
    }

    fn emit(&mut self, builds: &Builds, mut pending: Vec<u32>) {
        while let Some(id) = pending.pop() {
            let rule = self.rules[id as usize].clone();
            let [first, second, third] = rule
                .premises
                .map(|it| self.switch(builds, it, &mut pending));
            let effect = self.switch(builds, rule.effect, &mut pending);
            let platform = self.options.platform(builds, rule.platform.as_deref());
            self.rules[id as usize].targets = Some(platform);
            builds.require_any(&[!first, !second, !third, !platform, effect]);
        }
    }

    pub fn switched(&self) -> &[(Switch, Fact)] {
        &self.switched
    }

    pub fn fact(&self, switch: Switch) -> Option<Fact> {
        let found = self.switched.binary_search_by_key(&switch, |it| it.0);
        found.ok().map(|position| self.switched[position].1)
    }

    /// Adds `fact` to `holding`, with what follows by the rules found so far.
    pub fn derive(&self, holding: &mut FxHashSet<Fact>, fact: Fact, is_target: IsTarget) {
        let mut pending = vec![fact];
        while let Some(fact) = pending.pop() {
            if let (true, Some(node)) = (holding.insert(fact), self.nodes.get(&fact)) {
                let rules = node.effects.iter().map(|&id| &self.rules[id as usize]);
                pending.extend(
                    rules
                        .filter(|it| it.fires(holding, is_target))
                        .map(|it| it.effect),
                );
            }
        }
    }

    /// `facts`, and what follows from them by the rules found so far.
    pub fn consequences(&self, facts: &[Fact], is_target: IsTarget) -> FxHashSet<Fact> {
        let mut holding = FxHashSet::default();
        (facts.iter()).for_each(|&fact| self.derive(&mut holding, fact, is_target));
        holding
    }

    /// All that `facts` have a part in bringing about, and the packages at which that has to stop
    /// because they are not open.
    pub fn influence(&self, facts: Vec<Fact>) -> (FxHashSet<Fact>, Vec<PackageId>) {
        let effects = |fact: Fact| {
            let ids = self.nodes.get(&fact).into_iter().flat_map(|it| &it.effects);
            ids.map(|&id| self.rules[id as usize].effect)
        };
        let reached = FxHashSet::from_iter(closure(facts, effects));
        let waiting = self.waiting.iter();
        let closed = waiting.filter(|it| it.1.iter().any(|it| reached.contains(it)));
        let closed = closed.map(|it| *it.0).collect();
        (reached, closed)
    }

    /// Whether a rule leads from `holding` to `fact`.
    pub fn follows(&self, holding: &FxHashSet<Fact>, fact: Fact, is_target: IsTarget) -> bool {
        self.rules_for(fact)
            .any(|rule| rule.fires(holding, is_target))
    }

    /// The builds in which some rule brings about `fact`, which has a switch.
    pub fn cause(&self, builds: &Builds, fact: Fact) -> Cond {
        builds.any(self.rules_for(fact).map(|rule| {
            let premises = rule.premises.iter().filter_map(|it| self.nodes[it].switch);
            builds.all(premises.map(Switch::on).chain(rule.targets))
        }))
    }

    /// The facts from which a rule leads to `fact`.
    pub fn causes(&self, fact: Fact) -> impl Iterator<Item = Fact> {
        self.rules_for(fact).flat_map(|rule| rule.premises)
    }

    fn rules_for(&self, fact: Fact) -> impl Iterator<Item = &Rule> {
        let ids = self.nodes.get(&fact).into_iter().flat_map(|it| &it.causes);
        ids.map(|&id| &self.rules[id as usize])
    }
}

impl Rule {
    fn fires(&self, holding: &FxHashSet<Fact>, is_target: IsTarget) -> bool {
        self.premises.iter().all(|it| holding.contains(it))
            && (self.platform.is_none() || self.targets.is_some_and(is_target))
    }
}

/// The rules that start at one fact.
struct RuleFinder<'a> {
    world: World<'a>,
    fact: Fact,
    /// Leaves out all but the rules that lead into this package.
    only: Option<PackageId>,
    rules: Vec<Rule>,
    /// The packages whose rules cannot be known yet.
    closed: Vec<PackageId>,
}

impl RuleFinder<'_> {
    fn collect(&mut self) {
        let graph = self.world.graph;
        match self.fact {
            Fact::Uses(package, kind) => {
                let dependencies = graph[package].dependencies().iter();
                for dependency in dependencies.filter(|it| it.kind == kind && !it.optional) {
                    self.link(package, dependency);
                }
            }
            Fact::Optional(package, first) => {
                let dependencies = &graph[package].dependencies()[first..];
                let named = dependencies
                    .iter()
                    .take_while(|it| it.name == dependencies[0].name);
                for dependency in named.filter(|it| it.optional) {
                    self.link(package, dependency);
                }
            }
            Fact::Feature(package, position) => {
                for entry in &self.world.declared(package).features[position].enables {
                    self.enable(package, entry);
                }
            }
            Fact::Root(id) => {
                let krate = &graph[id];
                let kinds: &[DependencyKind] = match krate.kind {
                    CrateKind::BuildScript => &[DependencyKind::Build],
                    kind if kind.is_for_development() => {
                        &[DependencyKind::Normal, DependencyKind::Dev]
                    }
                    _ => &[DependencyKind::Normal],
                };
                for &kind in kinds {
                    self.within(Fact::Uses(krate.package, kind), None);
                }
                for entry in &krate.required_features {
                    self.enable(krate.package, entry);
                }
            }
            Fact::Testing(id) => {
                self.within(self.world.presence(id), None);
                self.within(Fact::Uses(graph[id].package, DependencyKind::Dev), None);
            }
        }
    }

    fn link(&mut self, package: PackageId, dependency: &Dependency) {
        let Some(other) = self.target_of(dependency) else {
            return;
        };
        let default = dependency.default_features.then_some("default");
        let names = dependency.features.iter().map(|it| &**it).chain(default);
        let world = self.world;
        for effect in names
            .filter_map(|it| world.feature(other, it))
            .chain([linked(other)])
        {
            self.across(package, dependency, effect);
        }
    }

    fn enable(&mut self, package: PackageId, entry: &str) {
        let (world, declared) = (self.world, self.world.declared(package));
        let own = |name| world.feature(package, name);
        match Enabled::parse(entry) {
            Enabled::Feature(name) => own(name).into_iter().for_each(|it| self.within(it, None)),
            Enabled::Dependency(name) if declared.named(name).is_empty() => {}
            Enabled::Dependency(name) => {
                self.within(Fact::Optional(package, declared.named(name).start), None);
            }
            Enabled::Forwarded {
                dependency: name,
                feature,
                weak,
            } => {
                let named = declared.named(name);
                for dependency in &declared.dependencies[named.clone()] {
                    if dependency.optional && !weak {
                        self.within(Fact::Optional(package, named.start), None);
                        // Cargo also turns on a feature that has the dependency's name.
                        if let Some(namesake) = own(name) {
                            self.within(namesake, dependency.platform.clone());
                        }
                    }
                    if let Some(other) = self.target_of(dependency)
                        && let Some(effect) = world.feature(other, feature)
                    {
                        self.across(package, dependency, effect);
                    }
                }
            }
        }
    }

    /// The open package that `dependency` links. A procedural macro is built apart.
    fn target_of(&mut self, dependency: &Dependency) -> Option<PackageId> {
        let id = dependency
            .resolved
            .filter(|&id| self.only.is_none_or(|it| it == id))?;
        let package = &self.world.graph[id];
        if package.declared.is_none() {
            self.closed.push(id);
            return None;
        }
        package.is_linkable().then_some(id)
    }

    /// Adds a rule from the fact to another of its own package.
    fn within(&mut self, effect: Fact, platform: Option<Arc<Platform>>) {
        if self.only.is_none() {
            let premises = [self.fact; 3];
            self.rules.push(Rule {
                premises,
                platform,
                targets: None,
                effect,
            });
        }
    }

    /// Adds a rule from the fact to one of a dependency, for builds that have that dependency.
    fn across(&mut self, package: PackageId, dependency: &Dependency, effect: Fact) {
        let turned_on = self
            .world
            .optional(package, dependency)
            .unwrap_or(self.fact);
        self.rules.push(Rule {
            premises: [self.fact, Fact::Uses(package, dependency.kind), turned_on],
            platform: dependency.platform.clone(),
            targets: None,
            effect,
        });
    }
}
