//! Conditions on the target, which combine as they do in rustc's list.
//!
//! A target is one from the list, in which any key may be replaced by a value that rustc does not
//! know. The list is split only as finely as the questions asked so far require: this is
//! partition refinement, in which each question splits the classes of targets that it tells apart.

use cfg_expr::targets::{ALL_BUILTINS, Endian, TargetInfo};
use miette::miette;
use rustc_hash::FxHashMap;

use super::exclusive::Exclusive;
use overlay_model::{Builds, Cond, Switch, words};

/// Stands for a whole target name, as in `[target.NAME.dependencies]`.
pub(super) const NAME: &str = "target";

const SINGLE_VALUED: [&str; 8] = [
    NAME,
    "target_abi",
    "target_arch",
    "target_endian",
    "target_env",
    "target_os",
    "target_pointer_width",
    "target_vendor",
];

/// The targets to name when several would do, best first.
const FAMILIAR: [&str; 12] = [
    "x86_64-unknown-linux-gnu",
    "x86_64-pc-windows-msvc",
    "aarch64-unknown-linux-gnu",
    "aarch64-apple-darwin",
    "wasm32-unknown-unknown",
    "i686-unknown-linux-gnu",
    "x86_64-unknown-linux-musl",
    "nvptx64-nvidia-cuda",
    "thumbv7em-none-eabihf",
    "aarch64-linux-android",
    "aarch64-apple-ios",
    "riscv64gc-unknown-linux-gnu",
];

#[derive(Default)]
pub(super) struct Targets {
    /// Groups of listed targets that no question tells apart, the most familiar one first.
    classes: Vec<Class>,
    known: FxHashMap<(&'static str, String), Cond>,
    /// For each key: that its value is none of the list's, and which one it then is.
    replaced: FxHashMap<&'static str, Replaced>,
    values: FxHashMap<Switch, KeyValue>,
}

struct Class {
    cond: Cond,
    /// With their rank in familiarity.
    targets: Vec<(usize, &'static TargetInfo)>,
}

struct Replaced {
    switch: Switch,
    values: Exclusive,
}

pub(super) struct KeyValue {
    pub key: &'static str,
    pub value: String,
    pub is_listed: bool,
}

impl Targets {
    /// `None` if rustc's list says nothing about `key`.
    pub fn option(&mut self, builds: &Builds, key: &str, value: &str) -> Option<Cond> {
        let key = keys().find(|&it| it == key)?;
        let question = (key, value.to_owned());
        if let Some(&cond) = self.known.get(&question) {
            return Some(cond);
        }
        let switch = builds.new_switch();
        let is_listed = ALL_BUILTINS.iter().any(|it| has(it, key, value));
        if is_listed {
            self.split(builds, switch, |target| has(target, key, value));
        }
        let mut cond = switch.on();
        if SINGLE_VALUED.contains(&key) {
            let replaced = self.replaced.entry(key).or_insert_with(|| Replaced {
                switch: builds.new_switch(),
                values: Exclusive::default(),
            });
            if is_listed {
                cond = builds.and(cond, !replaced.switch.on());
            } else {
                builds.require_implication(cond, replaced.switch.on());
                replaced.values.add(builds, cond);
            }
        }
        let value = value.to_owned();
        self.values.insert(
            switch,
            KeyValue {
                key,
                value,
                is_listed,
            },
        );
        self.known.insert(question, cond);
        Some(cond)
    }

    fn split(&mut self, builds: &Builds, switch: Switch, holds: impl Fn(&TargetInfo) -> bool) {
        if self.classes.is_empty() {
            let rank = |target: &TargetInfo| {
                let position = FAMILIAR.iter().position(|&it| it == target.triple.as_str());
                position.unwrap_or(FAMILIAR.len())
            };
            let mut targets: Vec<_> = ALL_BUILTINS.iter().map(|it| (rank(it), it)).collect();
            targets.sort_by_key(|it| it.0);
            let cond = Cond::ALWAYS;
            self.classes.push(Class { cond, targets });
        }
        for class in std::mem::take(&mut self.classes) {
            let (with, without): (Vec<_>, Vec<_>) =
                class.targets.into_iter().partition(|it| holds(it.1));
            let is_split = !with.is_empty() && !without.is_empty();
            for (targets, answer) in [(with, switch.on()), (without, !switch.on())] {
                if is_split {
                    let cond = builds.and(class.cond, answer);
                    self.classes.push(Class { cond, targets });
                } else if !targets.is_empty() {
                    builds.require_implication(class.cond, answer);
                    self.classes.push(Class { targets, ..class });
                }
            }
        }
        self.classes.sort_by_key(|class| class.targets[0].0);
    }

    /// Says that there will be no further values, so a key is replaced only by those seen.
    pub fn close(&self, builds: &Builds) {
        for replaced in self.replaced.values() {
            builds.require_any(&[&[!replaced.switch.on()], replaced.values.members()].concat());
        }
    }

    pub fn value(&self, switch: Switch) -> Option<&KeyValue> {
        self.values.get(&switch)
    }

    /// The values that rustc does not know, in the order in which they were asked for.
    pub fn unlisted(&self) -> Vec<(Switch, &KeyValue)> {
        let values = self.values.iter().map(|(&switch, value)| (switch, value));
        let mut unlisted: Vec<_> = values.filter(|it| !it.1.is_listed).collect();
        unlisted.sort_by_key(|it| it.0);
        unlisted
    }

    /// The switch of the one question that `cond` asks, such as `target_os = "linux"`, and the answer.
    pub fn asked_by(&self, cond: Cond) -> Option<(Switch, bool)> {
        self.values.iter().find_map(|(&switch, it)| {
            let asked = self.known[&(it.key, it.value.clone())];
            (cond == asked || cond == !asked).then_some((switch, cond == asked))
        })
    }

    /// The builds for one target. Of one that rustc does not list, only the architecture is known.
    pub fn only(&self, builds: &Builds, triple: &str) -> miette::Result<Cond> {
        let answer = |cond: Cond, holds: bool| if holds { cond } else { !cond };
        let questions = self.known.iter();
        if let Some(target) = ALL_BUILTINS.iter().find(|it| it.triple.as_str() == triple) {
            let answers =
                questions.map(|((key, value), &cond)| answer(cond, has(target, key, value)));
            return Ok(builds.all(answers.chain(self.only_listed())));
        }
        let architecture = triple.split('-').next().unwrap_or(triple);
        let mut unlisted = self
            .unlisted()
            .into_iter()
            .map(|it| (it.1.key, &*it.1.value));
        if !unlisted.any(|it| it == (NAME, triple) || it == ("target_arch", architecture)) {
            let nearest = words::nearest(triple, ALL_BUILTINS.iter().map(|it| it.triple.as_str()));
            let advice = nearest.map_or(String::new(), |it| format!("; did you mean `{it}`?"));
            return Err(miette!(
                "neither rustc nor the code knows the target `{triple}`{advice}"
            ));
        }
        Ok(
            builds.all(questions.filter_map(|((key, value), &cond)| match *key {
                NAME => Some(answer(cond, value == triple)),
                "target_arch" => Some(answer(cond, value == architecture)),
                _ => None,
            })),
        )
    }

    /// Conditions that together leave only values that rustc knows.
    pub fn only_listed(&self) -> Vec<Cond> {
        let replaced = self.replaced.values().map(|it| it.switch);
        let added = self
            .values
            .iter()
            .filter(|(_, it)| !it.is_listed && !SINGLE_VALUED.contains(&it.key));
        let mut conds: Vec<Cond> = replaced
            .chain(added.map(|it| *it.0))
            .map(|it| !it.on())
            .collect();
        conds.sort_unstable();
        conds
    }

    /// One target of each class, the most familiar first.
    pub fn choices(&self) -> impl Iterator<Item = (Cond, &'static str)> {
        (self.classes.iter()).map(|class| (class.cond, class.targets[0].1.triple.as_str()))
    }
}

fn keys() -> impl Iterator<Item = &'static str> {
    SINGLE_VALUED
        .into_iter()
        .chain(["target_family", "target_has_atomic"])
}

/// Whether the target decides the `cfg` options of this name.
pub(super) fn is_key(name: &str) -> bool {
    name != NAME && keys().any(|it| it == name)
}

fn has(target: &TargetInfo, key: &str, value: &str) -> bool {
    match key {
        "target_abi" => target.abi.as_ref().map_or("", |it| it.as_str()) == value,
        "target_arch" => target.arch.as_str() == value,
        "target_endian" => match target.endian {
            Endian::big => value == "big",
            Endian::little => value == "little",
        },
        "target_env" => target.env.as_ref().map_or("", |it| it.as_str()) == value,
        "target_family" => target.families.iter().any(|it| it.as_str() == value),
        "target_has_atomic" => value
            .parse()
            .is_ok_and(|it| target.has_atomics.contains(it)),
        "target_os" => target.os.as_ref().map_or("none", |it| it.as_str()) == value,
        "target_pointer_width" => value.parse() == Ok(target.pointer_width),
        "target_vendor" => target.vendor.as_ref().map_or("unknown", |it| it.as_str()) == value,
        _ => target.triple.as_str() == value,
    }
}
