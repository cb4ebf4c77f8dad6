//! What the analyzer, in one run, predicts for each build of a workspace.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use overlay_cargo::{Project, Request};
use overlay_lints::{Finding, Lint};
use overlay_model::tree::Tree;
use overlay_model::{Cond, Domain, Implemented, Lookup, Model, OverrideId, Place, TableId, Ty};

use crate::builds::Results;
use crate::packaging::Workspace;
use crate::plan::{INSTANCES, Plan, Role};
use crate::source::{BASE, MARK};

pub struct Analysis<'a> {
    plan: &'a Plan,
    pub model: Model,
    /// What a user is shown.
    pub reported: Vec<Finding>,
    /// With those that are left to the authors of dependencies.
    pub all: Vec<Finding>,
    /// For each crate that was found.
    crates: BTreeMap<usize, Switches>,
}

/// The conditions by which the analyzer knows one crate's part in a build.
struct Switches {
    folder: PathBuf,
    present: Cond,
    test: Cond,
    /// Its feature that goes with each of the program's.
    features: Vec<Cond>,
    /// The facade's feature for each plugin.
    plugins: Vec<(usize, Cond)>,
}

impl<'a> Analysis<'a> {
    pub fn new(workspace: &Workspace<'a>) -> Self {
        let (tree, plan) = (Tree::disk(), workspace.plan);
        let request = Request {
            start: workspace.scratch.root.clone(),
            offline: false,
            locked: false,
        };
        let mut project = Project::load(&request, &tree).unwrap();
        let mut crates = BTreeMap::new();
        for package in project.searched() {
            let name = &project.package(package).name;
            let index = workspace
                .crates
                .iter()
                .position(|it| it.name == *name)
                .unwrap();
            let Some(&id) = project.crates(package, &tree).first() else {
                continue;
            };
            let krate = &workspace.crates[index];
            let mut feature = |name: &str| project.option(id, "feature", Some(name));
            let plugins = krate
                .dependencies
                .iter()
                .filter(|_| plan.roles[index] == Role::Facade);
            let switches = Switches {
                features: krate.features.iter().map(|it| feature(it)).collect(),
                plugins: plugins
                    .map(|(&plugin, name)| (plugin, feature(name)))
                    .collect(),
                present: project.present(id),
                test: project.option(id, "test", None),
                folder: project.package(package).dir.clone(),
            };
            assert!(
                crates.insert(index, switches).is_none(),
                "a crate was found twice"
            );
        }
        let mut model = overlay_rust::load(project, &tree).unwrap();
        let reported = overlay_lints::run(&model, |_| true);
        model
            .units
            .values_mut()
            .for_each(|it| it.in_workspace = true);
        let all = overlay_lints::run(&model, |_| true);
        Analysis {
            plan,
            model,
            reported,
            all,
            crates,
        }
    }

    pub fn folders(&self) -> Vec<PathBuf> {
        self.crates.values().map(|it| it.folder.clone()).collect()
    }

    /// The build of the program with the features that are `on`.
    pub fn build(&self, on: &[bool]) -> Cond {
        let state = |cond: Cond, is_on: bool| if is_on { cond } else { !cond };
        let mut states = Vec::new();
        for (&index, it) in &self.crates {
            states.extend([state(it.present, self.plan.is_linked(index, on)), !it.test]);
            states.extend(
                it.features
                    .iter()
                    .zip(on)
                    .map(|(&cond, &is_on)| state(cond, is_on)),
            );
            states.extend(
                it.plugins
                    .iter()
                    .map(|it| state(it.1, self.plan.is_linked(it.0, on))),
            );
        }
        let build = self.model.builds.all(states);
        assert!(
            self.model.builds.possible(build),
            "the analyzer rules out a build that exists"
        );
        build
    }

    /// The table of each override in `build`, by its identity.
    pub fn tables(&self, build: Cond) -> Vec<(u128, &str)> {
        let overrides = self
            .model
            .overrides
            .iter()
            .filter(|it| self.holds(build, it.1.cond));
        overrides
            .map(|(id, it)| (self.identity(id), self.path(it.table)))
            .collect()
    }

    /// Whether the stack of this name has the table at `path` in `build`.
    pub fn stack_has(&self, build: Cond, stack: &str, path: &str) -> bool {
        let stacks = self
            .model
            .stacks
            .values()
            .filter(|it| it.name == stack && self.holds(build, it.cond));
        let mut layers = stacks.flat_map(|it| &it.layers);
        layers.any(|it| self.path(it.table) == path && self.holds(build, it.cond))
    }

    fn path(&self, table: TableId) -> &str {
        &self.model.tables[table].path
    }

    /// Those of `findings` that are true of `build`.
    pub fn true_of<'f>(&self, build: Cond, findings: &'f [Finding]) -> Vec<&'f Finding> {
        Vec::from_iter(findings.iter().filter(|finding| {
            self.holds(build, finding.cond)
                || finding.lint == Lint::OverwrittenOverride
                    && self.labels_a_collision(build, finding)
        }))
    }

    /// A collision labels all its overrides, but its condition is that of just one pair of them.
    fn labels_a_collision(&self, build: Cond, finding: &Finding) -> bool {
        let mut slots = HashSet::new();
        (self.model.overrides.values())
            .filter(|it| finding.labels.iter().any(|label| label.place == it.place))
            .filter(|it| self.holds(build, it.cond))
            .any(|it| !slots.insert((it.table, it.function, it.domain.key())))
    }

    pub fn results(&self, build: Cond) -> Results {
        let (model, lookup) = (&self.model, Lookup::new(&self.model));
        let mut results = Results::new();
        for (id, stack) in model
            .stacks
            .iter()
            .filter(|(_, it)| self.holds(build, it.cond))
        {
            let implemented = stack.implemented();
            let implemented = implemented.iter().filter(|it| self.holds(build, it.cond));
            for implemented in &Vec::from_iter(implemented.flat_map(called)) {
                for &function in &model.interfaces[implemented.interface].functions {
                    let declarations = &model.functions[function].declarations;
                    if !declarations.iter().any(|it| self.holds(build, it.cond)) {
                        continue;
                    }
                    let chain = lookup.chain(id, function, &implemented.instance);
                    let running = chain
                        .links
                        .iter()
                        .filter(|link| self.holds(build, link.runs));
                    let base = self.holds(build, chain.base_runs).then_some(BASE);
                    let bodies = running.map(|link| self.identity(link.id)).chain(base);
                    let label =
                        self.label(&stack.name, implemented, &model.functions[function].name);
                    let result = bodies.rev().fold(0, |below, body| below * 100 + body);
                    let earlier = results.insert(label, result);
                    assert!(earlier.is_none(), "a call has two meanings in one build");
                }
            }
        }
        results
    }

    fn label(&self, stack: &str, implemented: &Implemented, function: &str) -> String {
        let interface = &self.model.interfaces[implemented.interface].name;
        let text = &implemented.instance.text;
        let instance = if text.contains("Real") { "<f32>" } else { text };
        format!("{stack} {interface}{instance}::{function}")
    }

    fn identity(&self, id: OverrideId) -> u128 {
        self.identity_at(self.model.overrides[id].place)
    }

    /// The identity that is marked on the line of `place`.
    pub fn identity_at(&self, place: Place) -> u128 {
        let line = self.model.files[place.file].text[place.range().start..]
            .lines()
            .next()
            .unwrap();
        let (_, identity) = line
            .split_once(MARK)
            .expect("an override is placed on the wrong line");
        identity.parse().unwrap()
    }

    fn holds(&self, build: Cond, cond: Cond) -> bool {
        let builds = &self.model.builds;
        let holds = builds.possible(builds.and(build, cond));
        assert!(
            !holds || builds.implies(build, cond),
            "features alone should settle every condition"
        );
        holds
    }
}

/// The instances that the program calls of one that a stack lists.
fn called(listed: &Implemented) -> Vec<Implemented> {
    let of_type = |name: &str| Implemented {
        instance: Domain {
            types: vec![Ty::Named {
                name: name.into(),
                arguments: Vec::new(),
            }],
            text: format!("<{name}>"),
        },
        ..listed.clone()
    };
    match listed.instance.key() {
        [Ty::Local(_)] => INSTANCES.map(of_type).into(),
        _ => vec![listed.clone()],
    }
}
