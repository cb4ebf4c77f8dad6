//! What the analyzer, in one run, predicts for each build of a workspace.

use std::collections::HashSet;
use std::path::Path;

use overlay_cargo::{Project, Request};
use overlay_lints::{Finding, Lint};
use overlay_model::tree::Tree;
use overlay_model::{Cond, Implemented, Lookup, Model, OverrideId};

use crate::compiler::Results;
use crate::source::{BASE, MARK, Workspace};

pub struct Analysis {
    model: Model,
    findings: Vec<Finding>,
    /// That every crate is there, and none is built for its tests.
    program: Vec<Cond>,
    /// For each of the program's features, each crate's feature that goes with it.
    features: Vec<Vec<Cond>>,
}

impl Analysis {
    pub fn new(root: &Path, workspace: &Workspace) -> Self {
        let tree = Tree::disk();
        let request = Request {
            start: root.to_owned(),
            offline: true,
            locked: false,
        };
        let mut project = Project::load(&request, &tree).unwrap();
        let mut program = Vec::new();
        let mut features = vec![Vec::new(); workspace.crates[0].features.len()];
        for package in project.members() {
            let name = &project.package(package).name;
            let krate = workspace.crates.iter().find(|it| it.name == *name).unwrap();
            let id = project.crates(package, &tree)[0];
            program.extend([project.present(id), !project.option(id, "test", None)]);
            for (conds, name) in features.iter_mut().zip(&krate.features) {
                conds.push(project.option(id, "feature", Some(name)));
            }
        }
        let model = overlay_rust::load(project, &tree).unwrap();
        let findings = overlay_lints::run(&model, |_| true);
        Analysis {
            model,
            findings,
            program,
            features,
        }
    }

    /// The build of the program with the features that are `on`.
    pub fn build(&self, on: &[bool]) -> Cond {
        let features = self.features.iter().zip(on);
        let features = features
            .flat_map(|(conds, &on)| conds.iter().map(move |&it| if on { it } else { !it }));
        let build = self
            .model
            .builds
            .all(features.chain(self.program.iter().copied()));
        assert!(
            self.model.builds.possible(build),
            "the analyzer rules out a build that exists"
        );
        build
    }

    /// The findings that are true of `build`.
    pub fn findings(&self, build: Cond) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| {
            self.holds(build, finding.cond)
                || finding.lint == Lint::OverwrittenOverride
                    && self.labels_a_collision(build, finding)
        })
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
            for implemented in implemented.iter().filter(|it| self.holds(build, it.cond)) {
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

    /// The identity marked on the line where the analyzer places the override.
    fn identity(&self, id: OverrideId) -> u128 {
        let place = self.model.overrides[id].place;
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
