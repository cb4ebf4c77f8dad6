//! What the switches of Julia builds mean, and how they bear on each other.
//!
//! A test asks about a *quantity*: Julia's version, the operating system, or anything else that is
//! known only by its text, such as `LLVM.version()`. Each comparison with a constant is one switch,
//! and rules tie together the switches of one quantity: it has one value, and versions are ordered.

mod naming;

use std::cell::RefCell;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use semver::Version;
use smol_str::SmolStr;

use super::version;
use overlay_model::{BuildNamer, Builds, Cond, Switch, Unknown};

pub const JULIA: &str = "Base.VERSION";
pub const KERNEL: &str = "Base.Sys.KERNEL";
const ARCH: &str = "Base.Sys.ARCH";

#[derive(Clone, PartialEq, Eq, Hash)]
enum Meaning {
    /// A package is loaded at all.
    Package,
    /// The package that an extension waits for is loaded.
    Trigger(SmolStr),
    /// Words for when it is on, and for when it is off.
    Test(String, String),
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
    /// The switches that stand for tests which were not evaluated.
    unknowns: FxHashMap<Switch, Unknown>,
    /// The quantities that whoever loads the packages chooses.
    inputs: FxHashSet<SmolStr>,
    /// What holds with the dependencies that are at hand, though not with all their versions.
    at_hand: Vec<Cond>,
    versions_at_hand: Vec<(SmolStr, Version)>,
    /// Names of Base that were tested only because a module does not have them itself.
    fallbacks: Vec<SmolStr>,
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
        let key = (0, format!("using {package}").into());
        let (loaded, _) = self.named(key, Meaning::Trigger(package.into()));
        let has_extensions = self.at_least(JULIA, Version::new(1, 9, 0), false);
        self.builds.require_implication(loaded, has_extensions);
        loaded
    }

    /// Notes that the switch of `cond` asks about `quantity`, unless all its values are modelled.
    fn asks_about(&self, cond: Cond, quantity: &str) -> Cond {
        if !quantity.starts_with(JULIA) && quantity != KERNEL {
            let mut switches = self.switches.borrow_mut();
            let unknown = Unknown {
                quantity: quantity.trim_start_matches("Base.").to_owned(),
                is_input: switches.inputs.contains(quantity),
                is_probe: is_probe(quantity),
            };
            switches
                .unknowns
                .insert(self.builds.switches(cond)[0], unknown);
        }
        cond
    }

    /// An input, such as an environment variable, really takes each value in some build.
    pub fn add_input(&self, quantity: &SmolStr) {
        self.switches.borrow_mut().inputs.insert(quantity.clone());
    }

    pub fn is_input(&self, quantity: &str) -> bool {
        self.switches.borrow().inputs.contains(quantity)
    }

    /// `quantity` is a dependency's version, and `version` is that of the copy at hand.
    pub fn add_version_at_hand(&self, quantity: &SmolStr, version: Version) {
        self.add_input(quantity);
        (self.switches.borrow_mut().versions_at_hand).push((quantity.clone(), version));
    }

    /// Whether a dependency has the name `path`, which the copy at hand lacks.
    pub fn defined_in_other_version(&self, path: &str) -> Cond {
        let text = SmolStr::from(format!("isdefined({path})"));
        self.add_input(&text);
        let (cond, _) = self.flag(0, &text);
        self.switches.borrow_mut().at_hand.push(!cond);
        cond
    }

    /// Whether a module gets `name` from Base. If the installed Julia lacks it, it is taken to be the
    /// module's own name, which no Julia has.
    pub fn defined_by_base(&self, name: &str) -> Cond {
        let path = SmolStr::from(format!("Base.{name}"));
        self.switches.borrow_mut().fallbacks.push(path.clone());
        self.defined(&path)
    }

    /// A fact about the platform, with words for when it holds and for when it does not.
    fn platform(&self, on: &str, off: &str) -> Cond {
        self.named((0, on.into()), Meaning::Test(on.into(), off.into()))
            .0
    }

    pub fn is_windows(&self) -> Cond {
        self.equals(KERNEL, ":NT")
    }

    pub fn is_32_bit(&self) -> Cond {
        self.platform("Sys.WORD_SIZE == 32", "Sys.WORD_SIZE == 64")
    }

    pub fn has_unsigned_char(&self) -> Cond {
        self.platform("Cchar == UInt8", "Cchar == Int8")
    }

    /// The builds with the operating system and the word size that this is running on.
    pub fn is_host(&self) -> Cond {
        let kernel = match std::env::consts::OS {
            "windows" => ":NT",
            "macos" => ":Darwin",
            "freebsd" => ":FreeBSD",
            _ => ":Linux",
        };
        let is_narrow = self.is_32_bit();
        let word_size = if usize::BITS == 32 {
            is_narrow
        } else {
            !is_narrow
        };
        self.builds.and(self.equals(KERNEL, kernel), word_size)
    }

    /// A test with nothing to relate it to any other.
    pub fn unrelated(&self, text: &str) -> Cond {
        self.asks_about(self.switch(true_or_false(text)).on(), text)
    }

    /// A test that means the same wherever it is written within `scope`.
    /// Also tells whether it is new.
    pub fn flag(&self, scope: u32, text: &str) -> (Cond, bool) {
        if scope != 0 && is_probe(text) {
            return (self.unrelated(text), true);
        }
        let (cond, is_new) = self.named((scope, text.into()), true_or_false(text));
        (self.asks_about(cond, text), is_new)
    }

    /// Whether Base or a standard library has the name `path`.
    pub fn defined(&self, path: &SmolStr) -> Cond {
        if !self.switches.borrow().defined.contains_key(path) {
            let meaning = Meaning::Test(format!("`{path}` defined"), format!("no `{path}`"));
            let switch = self.switch(meaning);
            let unknown = Unknown {
                quantity: "the names in Base".into(),
                is_input: true,
                is_probe: true,
            };
            let mut switches = self.switches.borrow_mut();
            switches.unknowns.insert(switch, unknown);
            switches.defined.insert(path.clone(), switch);
        }
        self.switches.borrow().defined[path].on()
    }

    pub fn names_tested(&self) -> Vec<SmolStr> {
        self.switches.borrow().defined.keys().cloned().collect()
    }

    pub fn equals(&self, quantity: &str, value: &str) -> Cond {
        let shown = quantity.trim_start_matches("Base.");
        let meaning = Meaning::Test(format!("{shown} == {value}"), format!("{shown} != {value}"));
        let (cond, is_new) = self.named((0, format!("{quantity} == {value}").into()), meaning);
        if is_new {
            self.asks_about(cond, quantity);
            match (quantity, value) {
                (ARCH, ":i686" | ":armv6l" | ":armv7l") => {
                    self.builds.require_implication(cond, self.is_32_bit())
                }
                (ARCH, _) | (KERNEL, ":Darwin") => {
                    self.builds.require_implication(cond, !self.is_32_bit())
                }
                _ => {}
            }
            if matches!(value, ":NT" | ":Darwin" | ":i686" | ":x86_64") {
                self.builds
                    .require_implication(cond, !self.has_unsigned_char());
            }
            let mut switches = self.switches.borrow_mut();
            let taken = switches.taken.entry(quantity.into()).or_insert(Cond::NEVER);
            self.builds.require_any(&[!*taken, !cond]);
            *taken = self.builds.or(*taken, cond);
        }
        cond
    }

    /// Whether `quantity >= version`, or `>` if `strictly`. A number counts as a major version.
    pub fn at_least(&self, quantity: &str, version: Version, strictly: bool) -> Cond {
        let number = version.major.saturating_add(u64::from(strictly));
        match quantity.strip_prefix(JULIA) {
            Some(".major") => return self.at_least(JULIA, version::earliest(number, 0), false),
            Some(".minor") => return self.at_least(JULIA, version::earliest(1, number), false),
            _ => {}
        }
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
        let switch = self.switch(Meaning::Test(words(on), words(off)));
        self.asks_about(switch.on(), quantity);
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
        let meaning = Meaning::Test(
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
                if !holds && switches.fallbacks.contains(path) {
                    self.builds.require_any(&[!switch.on()]);
                }
            }
        }
        installed
    }

    /// The builds that have the very versions of the dependencies that were read. Call it last.
    pub fn with_versions_at_hand(&self) -> Cond {
        let meaning = Meaning::Test(
            "the dependencies at hand".into(),
            "other versions of the dependencies".into(),
        );
        let at_hand = self.switch(meaning).on();
        let switches = self.switches.borrow();
        let mut facts = switches.at_hand.clone();
        for (quantity, actual) in &switches.versions_at_hand {
            let thresholds = switches.thresholds.get(quantity).into_iter().flatten();
            facts.extend(thresholds.map(|(threshold, it)| {
                if passes(actual, threshold) {
                    it.on()
                } else {
                    !it.on()
                }
            }));
        }
        if facts.is_empty() {
            return Cond::ALWAYS;
        }
        self.builds
            .require_implication(at_hand, self.builds.all(facts));
        at_hand
    }

    pub fn unknowns(&self) -> FxHashMap<Switch, Unknown> {
        self.switches.borrow().unknowns.clone()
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

fn true_or_false(text: &str) -> Meaning {
    Meaning::Test(format!("`{text}` true"), format!("`{text}` false"))
}

/// The values that `VERSION` and its patch number have on one Julia.
fn quantities(julia: &Version) -> [(String, Version); 2] {
    [
        (format!("{JULIA}.patch"), Version::new(julia.patch, 0, 0)),
        (JULIA.to_owned(), julia.clone()),
    ]
}

fn passes(actual: &Version, (version, strictly): &Threshold) -> bool {
    actual > version || (actual == version && !strictly)
}
