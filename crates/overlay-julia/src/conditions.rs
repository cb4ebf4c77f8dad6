//! What the switches of Julia builds mean, and how they bear on each other.

use std::cell::RefCell;
use std::collections::BTreeMap;

use miette::miette;
use rustc_hash::FxHashMap;
use semver::Version;
use smol_str::SmolStr;

use super::version;
use overlay_model::{BuildChoice, BuildNamer, Builds, Cond, Switch, Unknown};

pub const JULIA: &str = "Base.VERSION";

#[derive(Clone, PartialEq, Eq, Hash)]
enum Meaning {
    /// A package is loaded at all.
    Package,
    /// The package that an extension waits for is loaded.
    Trigger(SmolStr),
    /// Words for when it is on, and for when it is off.
    Known(String, String),
    /// The same, for a test whose outcome nothing here can tell.
    Opaque(String, String),
}

/// A version, or the point just after it.
type Threshold = (Version, bool);

#[derive(Default)]
pub struct Conditions {
    pub builds: Builds,
    /// Behind a cell, like `builds`, so that every part of evaluation can make conditions.
    switches: RefCell<Switches>,
}

#[derive(Default)]
struct Switches {
    meanings: FxHashMap<Switch, Meaning>,
    named: FxHashMap<(u32, SmolStr), Switch>,
    thresholds: FxHashMap<SmolStr, BTreeMap<Threshold, Switch>>,
    /// For each quantity, the builds in which it has one of the values asked about so far.
    taken: FxHashMap<SmolStr, Cond>,
    defined: BTreeMap<SmolStr, Switch>,
    installed: Option<(Version, Cond)>,
}

impl Conditions {
    fn switch(&self, meaning: Meaning) -> Switch {
        let switch = self.builds.new_switch();
        self.switches.borrow_mut().meanings.insert(switch, meaning);
        switch
    }

    /// Tests with equal keys have equal outcomes.
    fn named(&self, key: (u32, SmolStr), meaning: Meaning) -> (Cond, bool) {
        if let Some(switch) = self.switches.borrow().named.get(&key) {
            return (switch.on(), false);
        }
        let switch = self.switch(meaning);
        self.switches.borrow_mut().named.insert(key, switch);
        (switch.on(), true)
    }

    /// A package's bounds on Julia hold only in the builds that have the package.
    pub fn package(&self, julia_compat: Option<&str>) -> Cond {
        let present = self.switch(Meaning::Package).on();
        if let Some(ranges) = julia_compat.and_then(version::compat) {
            let mut allowed = vec![!present];
            for (low, high) in ranges {
                let from = self.at_least(JULIA, low, false);
                let beyond = high.map_or(Cond::NEVER, |high| self.at_least(JULIA, high, false));
                allowed.push(self.builds.and(from, !beyond));
            }
            self.builds.require_any(&allowed);
        }
        present
    }

    pub fn trigger(&self, package: &str) -> Cond {
        self.named(
            (0, format!("using {package}").into()),
            Meaning::Trigger(package.into()),
        )
        .0
    }

    /// A test with nothing to relate it to any other.
    pub fn unrelated(&self, text: &str) -> Cond {
        self.switch(opaque(text)).on()
    }

    /// A test that means the same wherever it is written within `scope`.
    /// Also tells whether it is new.
    pub fn flag(&self, scope: u32, text: &str) -> (Cond, bool) {
        match scope != 0 && is_probe(text) {
            true => (self.unrelated(text), true),
            false => self.named((scope, text.into()), opaque(text)),
        }
    }

    /// Whether Base or a standard library has the name `path`.
    pub fn defined(&self, path: &SmolStr) -> Cond {
        if !self.switches.borrow().defined.contains_key(path) {
            let meaning = Meaning::Known(format!("`{path}` defined"), format!("no `{path}`"));
            let switch = self.switch(meaning);
            self.switches
                .borrow_mut()
                .defined
                .insert(path.clone(), switch);
        }
        self.switches.borrow().defined[path].on()
    }

    pub fn names_tested(&self) -> Vec<SmolStr> {
        self.switches.borrow().defined.keys().cloned().collect()
    }

    pub fn equals(&self, quantity: &str, value: &str) -> Cond {
        let shown = quantity.trim_start_matches("Base.");
        let meaning = meaning_for(
            quantity,
            format!("{shown} == {value}"),
            format!("{shown} != {value}"),
        );
        let (cond, is_new) = self.named((0, format!("{quantity} == {value}").into()), meaning);
        if is_new {
            let mut switches = self.switches.borrow_mut();
            let taken = switches.taken.entry(quantity.into()).or_insert(Cond::NEVER);
            self.builds.require_any(&[!*taken, !cond]);
            *taken = self.builds.or(*taken, cond);
        }
        cond
    }

    /// Whether `quantity >= version`, or `>` if `strictly`. A number counts as a major version.
    pub fn at_least(&self, quantity: &str, version: Version, strictly: bool) -> Cond {
        let point = (version, strictly);
        if let Some(known) = self.switches.borrow().thresholds.get(quantity)
            && let Some(switch) = known.get(&point)
        {
            return switch.on();
        }
        let shown = if quantity == JULIA {
            "Julia"
        } else {
            quantity.trim_start_matches("Base.")
        };
        let (on, off) = if strictly { (">", "<=") } else { (">=", "<") };
        let words = |operator| format!("{shown} {operator} {}", version::show(&point.0));
        let switch = self.switch(meaning_for(quantity, words(on), words(off)));
        let mut switches = self.switches.borrow_mut();
        let known = switches.thresholds.entry(quantity.into()).or_default();
        if let Some((_, lower)) = known.range(..&point).next_back() {
            self.builds.require_implication(switch.on(), lower.on());
        }
        if let Some((_, higher)) = known.range(&point..).next() {
            self.builds.require_implication(higher.on(), switch.on());
        }
        known.insert(point, switch);
        switch.on()
    }

    /// The builds on the installed Julia, which `has` some names and not others. Call it last.
    pub fn installed(&self, julia: &Version, has: impl Fn(&str) -> Option<bool>) -> Cond {
        let meaning = Meaning::Known(
            format!("Julia {julia}"),
            format!("Julia other than {julia}"),
        );
        let installed = self.switch(meaning).on();
        let mut switches = self.switches.borrow_mut();
        switches.installed = Some((julia.clone(), installed));
        let require = |switch: &Switch, holds: bool| {
            self.builds
                .require_implication(installed, if holds { switch.on() } else { !switch.on() });
        };
        for (quantity, actual) in quantities(julia) {
            for (threshold, switch) in switches.thresholds.get(&*quantity).into_iter().flatten() {
                require(switch, passes(&actual, threshold));
            }
        }
        for (path, switch) in &switches.defined {
            if let Some(holds) = has(path) {
                require(switch, holds);
            }
        }
        installed
    }

    /// Whether `cond` hangs on a test that could not be evaluated.
    pub fn is_opaque(&self, cond: Cond) -> bool {
        let meanings = &self.switches.borrow().meanings;
        (self.builds.switches(cond).iter()).any(|it| matches!(meanings[it], Meaning::Opaque(..)))
    }

    /// The switches for tests whose outcome was not worked out.
    pub fn unknowns(&self) -> FxHashMap<Switch, Unknown> {
        let switches = self.switches.borrow();
        let opaque = switches
            .meanings
            .iter()
            .filter_map(|(&switch, meaning)| match meaning {
                Meaning::Opaque(text, _) if is_probe(text) => Some((switch, Unknown::Probe)),
                Meaning::Opaque(..) => Some((switch, Unknown::Test)),
                _ => None,
            });
        let defined = switches.defined.values().map(|&it| (it, Unknown::Probe));
        opaque.chain(defined).collect()
    }

    pub fn finish(self) -> (Builds, Box<dyn BuildNamer>) {
        (self.builds, Box::new(self.switches.into_inner()))
    }
}

/// Whether a test asks about the session's state, which loading changes.
fn is_probe(test: &str) -> bool {
    let words = [
        "hasmethod",
        "applicable",
        "methods",
        "which",
        "isdefined",
        "pkgversion",
    ];
    test.split(|c: char| !c.is_alphanumeric())
        .any(|it| words.contains(&it))
}

fn opaque(text: &str) -> Meaning {
    Meaning::Opaque(format!("`{text}` true"), format!("`{text}` false"))
}

fn meaning_for(quantity: &str, on: String, off: String) -> Meaning {
    if quantity.starts_with(JULIA) || quantity == "Base.Sys.KERNEL" {
        Meaning::Known(on, off)
    } else {
        Meaning::Opaque(on, off)
    }
}

impl BuildNamer for Switches {
    /// Takes one build in `cond`, and words the facts about it that `cond` cannot do without.
    fn name(&self, builds: &Builds, cond: Cond) -> Option<String> {
        let (packages, tests): (Vec<Switch>, Vec<Switch>) = (builds.switches(cond).into_iter())
            .partition(|it| self.meanings[it] == Meaning::Package);
        if tests.is_empty() {
            return None;
        }
        let given = builds.all(packages.iter().map(|it| it.on()));
        let wishes: Vec<Cond> = tests.iter().map(|it| !it.on()).collect();
        let example = builds.example(cond, &[&[given], &wishes[..]].concat())?;
        let fact = |it: Switch| if example.has(it) { it.on() } else { !it.on() };
        let mut needed = tests.clone();
        for test in tests {
            let others = needed.iter().filter(|&&it| it != test).map(|&it| fact(it));
            if builds.implies(builds.all(others.chain([given])), cond) {
                needed.retain(|&it| it != test);
            }
        }
        let words = needed.iter().filter_map(|&it| self.word(builds, fact(it)));
        Some(words.collect::<Vec<_>>().join(", ")).filter(|it| !it.is_empty())
    }

    fn word(&self, builds: &Builds, cond: Cond) -> Option<String> {
        let (switch, is_on) = builds.switch(cond)?;
        Some(match (&self.meanings[&switch], is_on) {
            (Meaning::Known(on, _) | Meaning::Opaque(on, _), true) => on.clone(),
            (Meaning::Known(_, off) | Meaning::Opaque(_, off), false) => off.clone(),
            (Meaning::Trigger(package), true) => format!("{package} loaded"),
            (Meaning::Trigger(package), false) => format!("{package} not loaded"),
            (Meaning::Package, _) => return None,
        })
    }

    /// `1.11` stands for all its patch releases, so a test that tells those apart stays open.
    fn choose(&self, builds: &Builds, choice: &BuildChoice) -> miette::Result<Cond> {
        let (Some(text), None, None) = (&choice.julia, &choice.target, &choice.features) else {
            return Err(miette!(
                "`--target` and `--features` are for Cargo workspaces; Julia packages take `--julia`"
            ));
        };
        let first = version::parse(text)
            .ok_or_else(|| miette!("`{text}` is not a version of Julia, such as 1.11 or 1.12.5"))?;
        let mut last = first.clone();
        match text.matches('.').count() {
            0 => (last.minor, last.patch) = (u64::MAX, u64::MAX),
            1 => last.patch = u64::MAX,
            _ => {}
        }
        let ranges = quantities(&first).into_iter().zip(quantities(&last));
        let mut states = Vec::new();
        for ((quantity, first), (_, last)) in ranges {
            for (threshold, switch) in self.thresholds.get(&*quantity).into_iter().flatten() {
                match (passes(&first, threshold), passes(&last, threshold)) {
                    (true, _) => states.push(switch.on()),
                    (_, false) => states.push(!switch.on()),
                    _ => {}
                }
            }
        }
        // The installed Julia also knows which names are defined.
        states.extend(
            self.installed
                .iter()
                .filter(|it| it.0 == first && first == last)
                .map(|it| it.1),
        );
        Ok(builds.all(states))
    }
}

/// The values that `VERSION` and its fields have on one Julia.
fn quantities(julia: &Version) -> [(String, Version); 4] {
    let part = |name, number| (format!("{JULIA}.{name}"), Version::new(number, 0, 0));
    [
        part("major", julia.major),
        part("minor", julia.minor),
        part("patch", julia.patch),
        (JULIA.to_owned(), julia.clone()),
    ]
}

fn passes(actual: &Version, (version, strictly): &Threshold) -> bool {
    actual > version || (actual == version && !strictly)
}
