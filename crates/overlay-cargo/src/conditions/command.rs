//! Puts a build into words: a command for a POSIX shell, or a few words for a table.

use std::collections::BTreeSet;

use super::World;
use super::facts::{Fact, Facts};
use super::options::{Options, PROFILE};
use super::targets;
use crate::dependency::DependencyKind;
use crate::{CrateKind, PackageId};
use overlay_model::shell::quote;
use overlay_model::{Cond, Example, Switch};

pub(super) struct ChosenBuild {
    /// The facts from which the rest of the build follows.
    pub requests: Vec<Fact>,
    pub example: Example,
    pub target: Option<&'static str>,
    /// Processor features that the target has, and the build must not.
    pub disabled: Vec<Switch>,
}

#[derive(Default)]
struct CommandLine {
    arguments: Vec<String>,
    rustflags: Vec<String>,
    /// What no flag can ask for.
    notes: Vec<String>,
}

pub(super) fn spell(world: World, options: &Options, build: &ChosenBuild) -> String {
    let mut command = CommandLine::default();
    let packages = command.add_packages_and_features(world, build);
    command.add_crates(world, build, packages);
    command.add_target(options, build);
    command.add_flags(world, options, build);
    let mut words = Vec::new();
    if !command.rustflags.is_empty() {
        words.push(format!("RUSTFLAGS={}", quote(&command.rustflags.join(" "))));
    }
    words.push("cargo check".to_owned());
    words.extend(command.arguments.iter().map(|it| quote(it).into_owned()));
    if !command.notes.is_empty() {
        words.push(format!(
            "# {}",
            command.notes.join(", ").replace(char::is_control, " ")
        ));
    }
    words.join(" ")
}

impl CommandLine {
    fn add<const N: usize>(&mut self, arguments: [&str; N]) {
        self.arguments.extend(arguments.map(str::to_owned));
    }

    /// Returns how many packages it selects.
    fn add_packages_and_features(&mut self, world: World, build: &ChosenBuild) -> usize {
        let graph = world.graph;
        let mut packages = BTreeSet::new();
        let mut features = Vec::new();
        for &fact in &build.requests {
            let package = world.package_of(fact);
            if let Fact::Feature(_, position) = fact {
                features.push((package, &world.declared(package).features[position].name));
            }
            if graph[package].is_member || !matches!(fact, Fact::Feature(..)) {
                packages.insert(package);
            }
        }
        // The values of `--features`, and the members' own features, whose spelling depends on how
        // many packages are selected in the end.
        let (mut listed, mut own) = (BTreeSet::new(), Vec::new());
        // Cargo refuses a crate whose required features are not asked for.
        for &fact in &build.requests {
            if let Fact::Root(id) | Fact::Testing(id) = fact {
                for entry in &graph[id].required_features {
                    if entry.contains('/') {
                        listed.insert(entry.clone());
                    } else {
                        own.push((graph[id].package, entry));
                    }
                }
            }
        }
        // A dependency's feature can be asked for only through a member that depends on it.
        for (package, feature) in features {
            if graph[package].is_member {
                own.push((package, feature));
            } else if let Some((member, name)) = dependent(world, package, &packages) {
                packages.insert(member);
                packages.remove(&package);
                listed.insert(format!("{name}/{feature}"));
            } else {
                let name = &graph[package].name;
                self.notes
                    .push(format!("with the feature {name}/{feature}"));
            }
        }
        listed.extend(
            own.into_iter()
                .map(|(package, feature)| match packages.len() {
                    1 => feature.clone(),
                    _ => format!("{}/{feature}", graph[package].name),
                }),
        );
        let names = packages.iter().map(|&id| specification(world, id));
        for name in names.collect::<BTreeSet<String>>() {
            self.add(["-p", &name]);
        }
        let has_defaults = |&id: &PackageId| {
            let declared = world.declared(id);
            graph[id].is_member && declared.feature("default").is_some()
        };
        if packages.iter().any(has_defaults) {
            self.add(["--no-default-features"]);
        }
        if !listed.is_empty() {
            self.add(["--features", &Vec::from_iter(listed).join(",")]);
        }
        packages.len()
    }

    /// The binary, test, example or bench that is built, if it is not just libraries.
    fn add_crates(&mut self, world: World, build: &ChosenBuild, packages: usize) {
        for &fact in &build.requests {
            let (Fact::Root(id) | Fact::Testing(id)) = fact else {
                continue;
            };
            let (krate, is_tested) = (&world.graph[id], fact == Fact::Testing(id));
            let flag = match krate.kind {
                CrateKind::Example => "--example",
                _ if is_tested => return self.add(["--tests"]),
                CrateKind::Bin => "--bin",
                CrateKind::Test => "--test",
                CrateKind::Bench => "--bench",
                CrateKind::Lib | CrateKind::ProcMacro | CrateKind::BuildScript => continue,
            };
            self.add([flag, &krate.target]);
            // Naming a target would leave out the other packages' libraries.
            if packages > 1 {
                self.add(["--lib"]);
            }
            if is_tested {
                self.add(["--profile", "test"]);
            }
        }
    }

    fn add_target(&mut self, options: &Options, build: &ChosenBuild) {
        let mut target = build.target;
        let mut unlisted = options.targets.unlisted();
        unlisted.retain(|it| build.example.has(it.0));
        if let Some((_, named)) = unlisted.iter().find(|it| it.1.key == targets::NAME) {
            target = Some(&named.value);
        } else if !unlisted.is_empty() {
            let values = unlisted
                .iter()
                .map(|(_, it)| format!("{}={:?}", it.key, it.value));
            let values = Vec::from_iter(values).join(" and ");
            self.notes.push(format!("for a target with {values}"));
            target = None;
        }
        if let Some(target) = target {
            self.add(["--target", target]);
        }
    }

    fn add_flags(&mut self, world: World, options: &Options, build: &ChosenBuild) {
        let ladder = options.ladder.iter().filter(|it| build.example.has(it.0));
        let implied: Vec<Cond> = ladder.map(|it| it.1).collect();
        for (&switch, flag) in &options.flags {
            let is_on = build.example.has(switch);
            let is_usual = flag.is_on_by_default() || build.disabled.contains(&switch);
            // `RUSTFLAGS` reach every crate, so they undo a profile's exceptions.
            let profiles = options.profiles.iter().filter(|it| it.1 == switch);
            let is_by_profile = profiles.clone().any(|it| build.example.has(it.0));
            let undoes_default = profiles
                .clone()
                .any(|it| options.flags[&it.0].is_on_by_default());
            if is_by_profile
                || (is_on == is_usual && !undoes_default)
                || implied.contains(&switch.on())
            {
                continue;
            }
            let state = if is_on { "on" } else { "off" };
            let spelling = flag.spelling();
            if let Some(package) = flag.script {
                let name = &world.graph[package].name;
                self.notes
                    .push(format!("where the build script of {name} sets {spelling}"));
                continue;
            }
            self.rustflags.push(match (&*flag.name, &flag.value) {
                (PROFILE, Some(profile)) => {
                    if is_on {
                        self.add([PROFILE, profile]);
                    }
                    continue;
                }
                ("debug_assertions", _) => format!("-C debug-assertions={state}"),
                ("overflow_checks", _) => format!("-C overflow-checks={state}"),
                ("panic", Some(strategy)) => format!("-C panic={strategy}"),
                ("target_feature", Some(feature)) => {
                    format!(
                        "-C target-feature={}{feature}",
                        if is_on { '+' } else { '-' }
                    )
                }
                _ => format!("--cfg {spelling}"),
            });
        }
    }
}

/// A member that depends on `package`, one of `selected` if possible, and its name for it.
fn dependent<'a>(
    world: World<'a>,
    package: PackageId,
    selected: &BTreeSet<PackageId>,
) -> Option<(PackageId, &'a str)> {
    let graph = world.graph;
    let candidates = selected.iter().copied().chain(graph.ids());
    candidates.filter(|&id| graph[id].is_member).find_map(|id| {
        let mut dependencies = graph[id].dependencies().iter();
        let found = dependencies
            .find(|it| it.resolved == Some(package) && it.kind == DependencyKind::Normal)?;
        Some((id, &*found.name))
    })
}

fn specification(world: World, id: PackageId) -> String {
    let package = &world.graph[id];
    let mut others = world.graph.ids().filter(|&other| other != id);
    if others.any(|other| world.graph[other].name == package.name) {
        format!("{}@{}", package.name, package.version)
    } else {
        package.name.clone()
    }
}

/// One switch's state in a word or two.
pub(super) fn word(world: World, facts: &Facts, switch: Switch, is_on: bool) -> Option<String> {
    let word = if let Some(fact) = facts.fact(switch) {
        let package = world.package_of(fact);
        let name = &world.graph[package].name;
        match fact {
            Fact::Feature(_, position) => {
                format!("{name}/{}", world.declared(package).features[position].name)
            }
            Fact::Testing(_) => "test".to_owned(),
            Fact::Root(id) => format!("{} linked", world.graph[id].target),
            Fact::Uses(_, DependencyKind::Normal) => format!("{name} linked"),
            Fact::Uses(..) => format!("{name} tested"),
            Fact::Optional(_, position) => {
                format!(
                    "{name}/{}",
                    world.graph[package].dependencies()[position].name
                )
            }
        }
    } else if let Some(flag) = facts.options.flags.get(&switch) {
        flag.spelling()
    } else {
        let value = facts.options.targets.value(switch)?;
        match value.key {
            targets::NAME | "target_arch" | "target_family" | "target_os" => value.value.clone(),
            key => format!("{key}={:?}", value.value),
        }
    };
    Some(if is_on { word } else { format!("not {word}") })
}
