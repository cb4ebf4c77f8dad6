//! The `cfg` options that rustc's command line sets for a whole build.

use std::collections::BTreeMap;

use cargo_platform::{Cfg, CfgExpr, Platform};
use rustc_hash::FxHashMap;

use super::exclusive::Exclusive;
use super::targets::{self, Targets};
use crate::PackageId;
use overlay_model::{Builds, Cond, Switch};

/// The name of the [`Flag`] that chooses a profile. No `cfg` can have it.
pub(super) const PROFILE: &str = "--profile";

/// Each of these x86 features brings the one after it.
const X86_LADDER: [&str; 9] = [
    "avx512f", "avx2", "avx", "sse4.2", "sse4.1", "ssse3", "sse3", "sse2", "sse",
];

#[derive(Default)]
pub(super) struct Options {
    pub targets: Targets,
    pub flags: BTreeMap<Switch, Flag>,
    /// Processor features, each with what it brings.
    pub ladder: Vec<(Switch, Cond)>,
    /// Processor features, each with the targets that have it unless told otherwise.
    pub baselines: Vec<(Switch, Cond)>,
    /// Each profile that gives a flag a value of its own in some packages, with that flag.
    pub profiles: Vec<(Switch, Switch)>,
    one_profile: Exclusive,
    switches: FxHashMap<Flag, Switch>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Flag {
    pub name: String,
    pub value: Option<String>,
    /// The package whose build script sets it, for that package alone.
    pub script: Option<PackageId>,
}

impl Flag {
    pub fn is_on_by_default(&self) -> bool {
        matches!(&*self.name, "debug_assertions" | "overflow_checks")
            || (self.name == PROFILE && self.value.as_deref() == Some("dev"))
    }

    /// As `--cfg` takes it.
    pub fn spelling(&self) -> String {
        match &self.value {
            Some(value) if self.name == PROFILE => format!("profile {value}"),
            Some(value) => format!("{}={value:?}", self.name),
            None => self.name.clone(),
        }
    }
}

impl Options {
    pub fn option(&mut self, builds: &Builds, name: &str, value: Option<&str>) -> Cond {
        let of_target = match (name, value) {
            ("unix" | "windows", None) => self.targets.option(builds, "target_family", name),
            ("panic", Some("unwind")) => return !self.flag(builds, name, Some("abort"), None).on(),
            (_, Some(value)) if name != targets::NAME => self.targets.option(builds, name, value),
            _ => None,
        };
        of_target.unwrap_or_else(|| self.flag(builds, name, value, None).on())
    }

    /// The builds in which the build script of `package` sets the option. No script can choose
    /// the target.
    pub fn scripted(
        &mut self,
        builds: &Builds,
        name: &str,
        value: Option<&str>,
        package: PackageId,
    ) -> Cond {
        match matches!(name, "unix" | "windows") || targets::is_key(name) {
            true => Cond::NEVER,
            false => self.flag(builds, name, value, Some(package)).on(),
        }
    }

    /// The builds with `profile`, in which `flag` is `usual` wherever the profile makes no exception.
    pub fn profile(&mut self, builds: &Builds, profile: &str, flag: &str, usual: bool) -> Cond {
        let chosen = self.flag(builds, PROFILE, Some(profile), None);
        let flag = self.flag(builds, flag, None, None);
        if !self.profiles.iter().any(|it| it.0 == chosen) {
            self.one_profile.add(builds, chosen.on());
        }
        if !self.profiles.contains(&(chosen, flag)) {
            self.profiles.push((chosen, flag));
            builds.require_implication(chosen.on(), flag.is(usual));
        }
        chosen.on()
    }

    fn flag(
        &mut self,
        builds: &Builds,
        name: &str,
        value: Option<&str>,
        script: Option<PackageId>,
    ) -> Switch {
        let flag = Flag {
            name: name.to_owned(),
            value: value.map(str::to_owned),
            script,
        };
        if let Some(&switch) = self.switches.get(&flag) {
            return switch;
        }
        let switch = builds.new_switch();
        self.switches.insert(flag.clone(), switch);
        self.flags.insert(switch, flag);
        if let ("target_feature", Some(feature)) = (name, value) {
            let needed = self.needed_by(builds, feature);
            builds.require_implication(switch.on(), needed);
            self.ladder.push((switch, needed));
            let usual_on: &[&str] = match feature {
                "sse" | "sse2" => &["x86", "x86_64"],
                "neon" => &["aarch64"],
                _ => return switch,
            };
            let usual = self.architecture(builds, usual_on);
            self.baselines.push((switch, usual));
        }
        switch
    }

    /// What a processor feature brings with it, for those that back-ends commonly test.
    fn needed_by(&mut self, builds: &Builds, feature: &str) -> Cond {
        let lower = match X86_LADDER.iter().position(|&it| it == feature) {
            Some(rung) => X86_LADDER.get(rung + 1).copied(),
            None if feature.starts_with("avx512") => Some("avx512f"),
            None => matches!(feature, "fma" | "f16c").then_some("avx"),
        };
        if lower.is_some() {
            return self.flag(builds, "target_feature", lower, None).on();
        }
        let architectures: &[&str] = match feature {
            "sse" | "bmi1" | "bmi2" | "lzcnt" | "popcnt" => &["x86", "x86_64"],
            "neon" => &["aarch64", "arm", "arm64ec"],
            "sve" | "sve2" => &["aarch64", "arm64ec"],
            "simd128" | "relaxed-simd" => &["wasm32", "wasm64"],
            _ => return Cond::ALWAYS,
        };
        self.architecture(builds, architectures)
    }

    fn architecture(&mut self, builds: &Builds, architectures: &[&str]) -> Cond {
        let is_one = |it: &&str| self.option(builds, "target_arch", Some(it));
        builds.any(architectures.iter().map(is_one))
    }

    /// The builds to which a `[target.PLATFORM]` table applies.
    pub fn platform(&mut self, builds: &Builds, platform: Option<&Platform>) -> Cond {
        match platform {
            None => Cond::ALWAYS,
            Some(Platform::Cfg(expression)) => self.expression(builds, expression),
            Some(Platform::Name(name)) => {
                let cond = self.targets.option(builds, targets::NAME, name);
                cond.expect("the list has names")
            }
        }
    }

    fn expression(&mut self, builds: &Builds, expression: &CfgExpr) -> Cond {
        let (name, value) = match expression {
            CfgExpr::True => return Cond::ALWAYS,
            CfgExpr::False => return Cond::NEVER,
            CfgExpr::Not(inner) => return !self.expression(builds, inner),
            CfgExpr::All(all) => {
                return builds.all(all.iter().map(|it| self.expression(builds, it)));
            }
            CfgExpr::Any(any) => {
                return builds.any(any.iter().map(|it| self.expression(builds, it)));
            }
            CfgExpr::Value(Cfg::Name(name)) => (name, None),
            CfgExpr::Value(Cfg::KeyPair(name, value)) => (name, Some(&**value)),
        };
        // Cargo decides these tables before it knows a profile or any features.
        match name.as_str() {
            "feature" | "test" | "proc_macro" => Cond::NEVER,
            "debug_assertions" => Cond::ALWAYS,
            name => self.option(builds, name, value),
        }
    }
}
