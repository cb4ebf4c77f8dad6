//! Words for a set of builds, and the builds that `--julia` chooses.

use miette::miette;
use overlay_model::{BuildChoice, BuildNamer, Builds, Cond, Switch};

use super::{Meaning, Switches, passes, quantities};
use crate::version;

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
            (Meaning::Test(on, _), true) => on.clone(),
            (Meaning::Test(_, off), false) => off.clone(),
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
