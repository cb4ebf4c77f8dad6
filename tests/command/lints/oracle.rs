//! Holds the lints, which reason about all builds at once, to running each build by itself.

use std::collections::{BTreeSet, HashMap, HashSet};

use fastrand::Rng;
use overlay_model::*;

use super::builder::{Builder, instance, on_device};

const SWITCHES: usize = 3;
const INSTANCES: [Option<usize>; 3] = [Some(0), Some(1), None];

/// With it, for each condition, the builds in which that holds, one bit each.
fn generate(seed: u64) -> (Model, HashMap<Cond, u8>) {
    let (mut rng, mut it) = (Rng::with_seed(seed), Builder::new());
    let mut conds = vec![(Cond::ALWAYS, 0xff); 6];
    for bits in [0xaa, 0xcc, 0xf0] {
        let on = it.model.builds.new_switch().on();
        conds.extend([(on, bits), (!on, !bits)]);
    }
    let cond = |rng: &mut Rng| rng.choice(&conds).unwrap().0;
    let functions = [(); 3].map(|()| {
        let base = (rng.u8(..4) > 0).then(|| it.body());
        it.function(base)
    });
    let helpers = [it.body(), it.body()];
    let mut tables = [(); 4].map(|()| it.table());
    for _ in 0..rng.usize(3..10) {
        let (table, function) = (
            *rng.choice(&tables).unwrap(),
            *rng.choice(&functions).unwrap(),
        );
        let id = it.add(
            table,
            function,
            instance(*rng.choice(&INSTANCES).unwrap()),
            cond(&mut rng),
        );
        if rng.u8(..3) == 0 {
            it.call(
                it.model.overrides[id].body,
                Callee::Next,
                cond(&mut rng),
                rng.bool(),
            );
        }
    }
    for body in Vec::from_iter(it.model.bodies.iter().map(|(id, _)| id)) {
        if rng.u8(..3) == 0 && !helpers.contains(&body) {
            it.call(
                body,
                on_device(*rng.choice(&functions).unwrap()),
                cond(&mut rng),
                rng.bool(),
            );
        }
        if rng.u8(..3) == 0 {
            it.call(
                body,
                Callee::Plain(*rng.choice(&helpers).unwrap()),
                cond(&mut rng),
                false,
            );
        }
        if rng.u8(..6) == 0 {
            it.use_f64(body, cond(&mut rng));
        }
    }
    for _ in 0..2 {
        rng.shuffle(&mut tables);
        let layers = tables[..rng.usize(1..5)].iter().map(|&table| Layer {
            table,
            cond: cond(&mut rng),
        });
        it.stack(layers.collect(), vec![instance(Some(0)), instance(Some(1))]);
    }
    (it.model, conds.into_iter().collect())
}

/// One stack in one build, for one instance.
struct Device<'a> {
    model: &'a Model,
    stack: &'a Stack,
    instance: Domain,
    holds: &'a dyn Fn(Cond) -> bool,
}

impl Device<'_> {
    fn chain(&self, function: FunctionId) -> Vec<&Override> {
        let mut chain = Vec::new();
        for layer in self.stack.layers.iter().filter(|it| (self.holds)(it.cond)) {
            let mut found = Vec::from_iter(self.model.overrides.values().filter(|it| {
                (it.table, it.function) == (layer.table, function)
                    && (self.holds)(it.cond)
                    && [self.instance.key(), &[Ty::Any]].contains(&it.domain.key())
            }));
            found.sort_by_key(|it| it.domain.key() != self.instance.key());
            chain.extend(found);
        }
        chain
    }

    fn calls(&self, body: BodyId) -> impl Iterator<Item = &Call> {
        self.model.bodies[body]
            .calls
            .iter()
            .filter(|it| (self.holds)(it.cond))
    }

    fn wraps(&self, it: &Override) -> bool {
        self.calls(it.body)
            .any(|call| matches!(call.callee, Callee::Next))
    }

    /// The bodies that a call leads to, and whether it leads back to itself.
    fn run(&self, start: FunctionId, follow: impl Fn(&Call) -> bool) -> (HashSet<BodyId>, bool) {
        let body_at = |function: FunctionId, level: usize| {
            let base = self.model.functions[function].declarations[0].body;
            Some((
                self.chain(function).get(level).map(|it| it.body).or(base)?,
                function,
                level,
            ))
        };
        let (mut seen, mut returns) = (HashSet::new(), false);
        let mut pending = Vec::from_iter(body_at(start, 0));
        while let Some((body, function, level)) = pending.pop() {
            if seen.insert(body) {
                pending.extend(self.calls(body).filter(|it| follow(it)).filter_map(|call| {
                    match call.callee {
                        Callee::Next => body_at(function, level + 1),
                        Callee::Plain(body) => Some((body, function, level)),
                        Callee::Named { .. } => unreachable!("these models name no device"),
                        Callee::Device { function, .. } => {
                            returns |= function == start;
                            body_at(function, 0)
                        }
                    }
                }));
            }
        }
        (seen, returns)
    }

    fn judge(&self, id: FunctionId, found: &mut BTreeSet<String>) {
        let (function, chain) = (&self.model.functions[id], self.chain(id));
        let name = format!(
            "{} {}{}",
            self.stack.name, function.name, self.instance.text
        );
        match chain.iter().position(|it| !self.wraps(it)) {
            Some(last) => {
                let is_same = |it: &Override| it.domain.key() == self.instance.key();
                let high = chain[last];
                if let Some(low) = chain[last..]
                    .iter()
                    .find(|it| it.table != high.table && is_same(it))
                {
                    let lint = if is_same(high) { "hidden" } else { "shadowed" };
                    found.insert(format!("{lint} {} {}", high.place.start, low.place.start));
                }
            }
            None if function.declarations[0].body.is_none() && self.instance.is_exact() => {
                found.insert(format!("missing {name}"));
            }
            None => {}
        }
        if self.instance.is_exact() {
            let uses = |&body: &BodyId| {
                self.model.bodies[body]
                    .type_uses
                    .iter()
                    .any(|it| (self.holds)(it.cond))
            };
            if self.run(id, |_| true).0.iter().any(uses) {
                found.insert(format!("unsupported {name}"));
            }
            if self.run(id, |call| call.unconditional).1 {
                found.insert(format!("recursive {}", self.stack.name));
            }
        }
    }
}

fn by_enumeration(model: &Model, bits: &HashMap<Cond, u8>) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for (left, right) in model
        .overrides
        .values()
        .flat_map(|a| model.overrides.values().map(move |b| (a, b)))
    {
        let key = |it: &Override| (it.table, it.function, it.domain.text.clone());
        if left.place != right.place
            && key(left) == key(right)
            && bits[&left.cond] & bits[&right.cond] != 0
        {
            found.insert(format!("overwritten {}", left.place.start));
        }
    }
    // With two overrides in one slot, what runs is not defined.
    if !found.is_empty() {
        return found;
    }
    for (build, stack) in
        (0..1 << SWITCHES).flat_map(|build| model.stacks.values().map(move |it| (build, it)))
    {
        for instance in INSTANCES.map(instance) {
            let holds = &|cond| bits[&cond] >> build & 1 == 1;
            let device = Device {
                model,
                stack,
                instance,
                holds,
            };
            model
                .functions
                .iter()
                .for_each(|(id, _)| device.judge(id, &mut found));
        }
    }
    found
}

fn by_the_lints(model: &Model) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for finding in overlay_lints::run(model, |_| true) {
        let (lint, _) = finding.lint.name().split_once('-').unwrap();
        let places = Vec::from_iter(finding.labels.iter().map(|it| it.place.start));
        let words = finding.message.clone() + &finding.notes.concat();
        let quoted = |letter| {
            words
                .split('`')
                .skip(1)
                .step_by(2)
                .filter(move |it| it.starts_with(letter))
        };
        match lint {
            "overwritten" => found.extend(places.iter().map(|it| format!("{lint} {it}"))),
            "hidden" | "shadowed" => found.extend([format!("{lint} {} {}", places[0], places[1])]),
            // It is about calls that are left to the lower override, which no single call shows.
            "partly" => {}
            "recursive" => found.extend(
                quoted('S')
                    .filter(|it| it.len() == 2)
                    .map(|it| format!("{lint} {it}")),
            ),
            _ => found.extend(
                quoted('S')
                    .zip(quoted('f'))
                    .take(1)
                    .map(|(stack, call)| format!("{lint} {stack} {call}")),
            ),
        }
    }
    if found.iter().any(|it| it.starts_with("overwritten")) {
        found.retain(|it| it.starts_with("overwritten"));
    }
    found
}

#[test]
fn the_lints_agree_with_trying_every_build() {
    let mut met = BTreeSet::new();
    for seed in 0..2000 {
        let (model, bits) = generate(seed);
        let expected = by_enumeration(&model, &bits);
        assert_eq!(by_the_lints(&model), expected, "seed {seed}");
        met.extend(
            expected
                .iter()
                .map(|it| it.split(' ').next().unwrap().to_owned()),
        );
    }
    assert_eq!(met.len(), 6, "{met:?}");
}
