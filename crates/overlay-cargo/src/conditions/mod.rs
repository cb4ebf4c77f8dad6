//! The builds that manifests allow, as conditions.
//!
//! A build is one linked program. Features and libraries are on where a manifest says so and free
//! otherwise, because a crate downstream may add any of them.
//!
//! [`facts`] has what follows from manifests, and [`options`] what rustc's command line sets. This
//! file answers the front end's questions with both, and adds that a program has one root crate.

mod choice;
mod command;
mod dependents;
mod exclusive;
mod facts;
mod namer;
mod options;
mod requested;
mod targets;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use namer::Namer;

use super::build_script::BuildScript;
use super::declared::{Declared, Enabled};
use super::dependency::{Dependency, DependencyKind};
use super::graph::Graph;
use super::profiles::Profiles;
use super::{CrateId, CrateKind, PackageId};
use dependents::Dependents;
use exclusive::Exclusive;
use facts::{Fact, Facts, linked};
use overlay_model::{Builds, Cond};

/// The packages that conditions are about, and the store that they are made in.
#[derive(Clone, Copy)]
pub(super) struct World<'a> {
    pub graph: &'a Graph,
    pub builds: &'a Builds,
}

#[derive(Default)]
pub(super) struct Conditions {
    facts: Facts,
    profiles: Profiles,
    roots: FxHashSet<Fact>,
    one_root: Exclusive,
    dependents: Option<Dependents>,
    /// For each package, the features that turn on each optional dependency.
    enablers: FxHashMap<PackageId, FxHashMap<usize, Vec<usize>>>,
}

/// What some features may turn on.
pub struct Influence {
    pub features: BTreeMap<PackageId, BTreeSet<String>>,
    /// The packages that it goes on into, and that are not open.
    pub closed: Vec<PackageId>,
}

impl<'a> World<'a> {
    fn declared(self, package: PackageId) -> &'a Declared {
        self.graph[package]
            .declared
            .as_ref()
            .expect("facts are about open packages")
    }

    /// `None` if the package has no such feature, or is not open.
    fn feature(self, package: PackageId, name: &str) -> Option<Fact> {
        let position = self.graph[package].declared.as_ref()?.feature(name)?;
        Some(Fact::Feature(package, position))
    }

    fn presence(self, id: CrateId) -> Fact {
        let krate = &self.graph[id];
        if krate.kind == CrateKind::Lib && self.graph[krate.package].is_linkable() {
            linked(krate.package)
        } else {
            Fact::Root(id)
        }
    }

    fn package_of(self, fact: Fact) -> PackageId {
        match fact {
            Fact::Uses(id, _) | Fact::Feature(id, _) | Fact::Optional(id, _) => id,
            Fact::Root(id) | Fact::Testing(id) => self.graph[id].package,
        }
    }

    fn optional(self, package: PackageId, dependency: &Dependency) -> Option<Fact> {
        let first = || self.declared(package).named(&dependency.name).start;
        dependency
            .optional
            .then(|| Fact::Optional(package, first()))
    }
}

impl CrateKind {
    /// Whether such a crate always has the dev-dependencies.
    fn is_for_development(self) -> bool {
        matches!(
            self,
            CrateKind::Test | CrateKind::Example | CrateKind::Bench
        )
    }
}

impl Conditions {
    pub fn new(profiles: Profiles) -> Conditions {
        Conditions {
            profiles,
            ..Conditions::default()
        }
    }

    pub fn present(&mut self, world: World, id: CrateId) -> Cond {
        let fact = world.presence(id);
        let cond = self.facts.ask(world, fact);
        if fact == Fact::Root(id) && self.add_root(world.builds, fact, cond) {
            // Cargo allows no cycle but through dev-dependencies. So a build script cannot link
            // its own package's library, nor a binary a crate that depends on its package.
            let package = world.graph[id].package;
            match world.graph[id].kind {
                CrateKind::BuildScript => {
                    let library = self.facts.watch(world.builds, linked(package));
                    world.builds.require_implication(cond, !library);
                }
                CrateKind::Bin => self.exclude_dependents(world, package, cond),
                _ => {}
            }
        }
        cond
    }

    fn features(&self, builds: &Builds, cond: Cond) -> Vec<Fact> {
        let facts = builds.switches(cond).into_iter();
        let facts = facts.filter_map(|it| self.facts.fact(it));
        Vec::from_iter(facts.filter(|it| matches!(it, Fact::Feature(..))))
    }

    pub fn count_features(&self, builds: &Builds, cond: Cond) -> usize {
        self.features(builds, cond).len()
    }

    pub fn influence(&self, world: World, cond: Cond) -> Influence {
        let (reached, mut closed) = self.facts.influence(self.features(world.builds, cond));
        closed.sort_unstable();
        let mut features: BTreeMap<PackageId, BTreeSet<String>> = BTreeMap::new();
        for fact in reached {
            if let Fact::Feature(package, position) = fact {
                let name = &world.declared(package).features[position].name;
                features.entry(package).or_default().insert(name.clone());
            }
        }
        Influence { features, closed }
    }

    /// `script` is the build script that runs before the crate is built.
    pub fn option(
        &mut self,
        world: World,
        id: CrateId,
        script: Option<&BuildScript>,
        name: &str,
        value: Option<&str>,
    ) -> Cond {
        let (builds, krate) = (world.builds, &world.graph[id]);
        let package = krate.package;
        let by_cargo = match (name, value) {
            ("feature", Some(feature)) => (world.feature(package, feature))
                .map_or(Cond::NEVER, |it| self.facts.ask(world, it)),
            ("test", None) => return self.testing(world, id),
            ("proc_macro", None) if krate.kind == CrateKind::ProcMacro => return Cond::ALWAYS,
            ("proc_macro", None) => return Cond::NEVER,
            (_, None) => self.flag(world, package, name),
            _ => self.facts.options.option(builds, name, value),
        };
        let is_declared_feature = name == "feature" && by_cargo != Cond::NEVER;
        match script.is_some_and(|it| it.may_set(name, value, is_declared_feature)) {
            true => builds.or(
                by_cargo,
                self.facts.options.scripted(builds, name, value, package),
            ),
            false => by_cargo,
        }
    }

    /// A flag is the same in all crates, unless a profile makes an exception for a package.
    fn flag(&mut self, world: World, package: PackageId, name: &str) -> Cond {
        let (builds, options) = (world.builds, &mut self.facts.options);
        let mut cond = options.option(builds, name, None);
        for (profile, usual) in self.profiles.mixed(name) {
            let chosen = options.profile(builds, profile, name, usual);
            cond = match self
                .profiles
                .exception(profile, name, &world.graph[package])
            {
                Some(true) => builds.or(cond, chosen),
                Some(false) => builds.and(cond, !chosen),
                None => cond,
            };
        }
        cond
    }

    /// The builds of the crate that have one of its package's dependencies.
    pub fn has(&mut self, world: World, id: CrateId, dependency: &Dependency) -> Cond {
        let krate = &world.graph[id];
        let by_kind = match dependency.kind {
            DependencyKind::Dev if !krate.kind.is_for_development() => self.testing(world, id),
            _ => Cond::ALWAYS,
        };
        let by_feature = match world.optional(krate.package, dependency) {
            Some(Fact::Optional(package, first)) => {
                let enablers = self.enablers.entry(package);
                let enablers = enablers.or_insert_with(|| enablers_of(world.declared(package)));
                let features = enablers.get(&first).into_iter().flatten();
                let asked = features.map(|&it| self.facts.ask(world, Fact::Feature(package, it)));
                world.builds.any(asked)
            }
            _ => Cond::ALWAYS,
        };
        let by_target = self
            .facts
            .options
            .platform(world.builds, dependency.platform.as_deref());
        world.builds.all([by_kind, by_feature, by_target])
    }

    pub fn opened(&mut self, world: World, package: PackageId) {
        self.facts.opened(world, package);
    }

    /// Says that no further condition will be made.
    pub fn close(&self, builds: &Builds) {
        self.facts.options.targets.close(builds);
    }

    fn testing(&mut self, world: World, id: CrateId) -> Cond {
        let krate = &world.graph[id];
        match krate.kind {
            CrateKind::Test | CrateKind::Bench => return Cond::ALWAYS,
            CrateKind::BuildScript => return Cond::NEVER,
            _ if !world.graph[krate.package].is_member => return Cond::NEVER,
            _ => {}
        }
        let fact = Fact::Testing(id);
        let testing = self.facts.ask(world, fact);
        if let Fact::Root(_) = world.presence(id) {
            self.present(world, id);
        } else if self.add_root(world.builds, fact, testing) {
            self.exclude_dependents(world, krate.package, testing);
        }
        testing
    }

    /// Returns whether it is new.
    fn add_root(&mut self, builds: &Builds, fact: Fact, cond: Cond) -> bool {
        let is_new = self.roots.insert(fact);
        if is_new {
            self.one_root.add(builds, cond);
        }
        is_new
    }

    /// Rules out the builds that have both `root` and a crate that depends on `library`.
    fn exclude_dependents(&mut self, world: World, library: PackageId, root: Cond) {
        let World { graph, builds } = world;
        let dependents = self
            .dependents
            .get_or_insert_with(|| Dependents::new(graph));
        for (dependent, position) in dependents.excluded(graph, library) {
            let dependency = &graph[dependent].dependencies()[position];
            let linked = linked(dependent);
            let turned_on = world.optional(dependent, dependency).unwrap_or(linked);
            let [linked, turned_on] = [linked, turned_on].map(|it| self.facts.watch(builds, it));
            let platform = self
                .facts
                .options
                .platform(builds, dependency.platform.as_deref());
            builds.require_any(&[!root, !linked, !turned_on, !platform]);
        }
    }
}

fn enablers_of(declared: &Declared) -> FxHashMap<usize, Vec<usize>> {
    let mut enablers: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
    for (position, feature) in declared.features.iter().enumerate() {
        for entry in &feature.enables {
            if let Enabled::Dependency(dependency)
            | Enabled::Forwarded {
                dependency,
                weak: false,
                ..
            } = Enabled::parse(entry)
                && let Some(first) = declared.named(dependency).next()
            {
                enablers.entry(first).or_default().push(position);
            }
        }
    }
    enablers
}
