//! What the switches of Julia builds mean, and how they bear on each other.

use std::cell::RefCell;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use semver::Version;
use smol_str::SmolStr;

use super::version;
use overlay_model::{BuildNamer, Builds, Cond, Switch};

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
        self.named((scope, text.into()), opaque(text))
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
        let switches = self.switches.borrow();
        let require = |switch: &Switch, holds: bool| {
            self.builds
                .require_implication(installed, if holds { switch.on() } else { !switch.on() });
        };
        let part = |name, number| (format!("{JULIA}.{name}"), Version::new(number, 0, 0));
        let parts = [
            part("major", julia.major),
            part("minor", julia.minor),
            part("patch", julia.patch),
        ];
        for (quantity, actual) in parts.into_iter().chain([(JULIA.to_owned(), julia.clone())]) {
            for ((version, strictly), switch) in
                switches.thresholds.get(&*quantity).into_iter().flatten()
            {
                require(
                    switch,
                    actual > *version || (actual == *version && !strictly),
                );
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

    pub fn finish(self) -> (Builds, Box<dyn BuildNamer>) {
        let meanings = self.switches.into_inner().meanings;
        (self.builds, Box::new(Namer { meanings }))
    }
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

struct Namer {
    meanings: FxHashMap<Switch, Meaning>,
}

impl BuildNamer for Namer {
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
        let words = needed
            .iter()
            .map(|it| match (&self.meanings[it], example.has(*it)) {
                (Meaning::Known(on, _) | Meaning::Opaque(on, _), true) => on.clone(),
                (Meaning::Known(_, off) | Meaning::Opaque(_, off), false) => off.clone(),
                (Meaning::Trigger(package), true) => format!("{package} loaded"),
                (Meaning::Trigger(package), false) => format!("{package} not loaded"),
                (Meaning::Package, _) => String::new(),
            });
        Some(words.collect::<Vec<_>>().join(", ")).filter(|it| !it.is_empty())
    }

    fn brief(&self, builds: &Builds, cond: Cond) -> Option<String> {
        self.name(builds, cond)
    }
}
