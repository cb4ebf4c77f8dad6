//! Build conditions, held to a table of every build.

use overlay_model::{Builds, Cond};

#[test]
fn answers_agree_with_enumeration() {
    for seed in 0..400 {
        let (mut random, builds) = (fastrand::Rng::with_seed(seed), Builds::default());
        // Six switches give 64 builds: one bit of a mask each.
        let switches: Vec<_> = (0..6).map(|_| builds.new_switch()).collect();
        let mask = |index: usize| {
            (0..64)
                .filter(|build| build >> index & 1 == 1)
                .fold(0, |mask, build| mask | 1 << build)
        };
        let mut known: Vec<(Cond, u64)> = switches
            .iter()
            .enumerate()
            .map(|(index, it)| (it.on(), mask(index)))
            .collect();
        // These rule out no build, but make the solver move far from the model that it knows.
        for switch in switches.iter().filter(|_| seed % 2 == 1) {
            (0..40).for_each(|_| builds.require_implication(switch.on(), builds.new_switch().on()));
        }
        let mut allowed = u64::MAX;
        for _ in 0..60 {
            let mut pick = || match known[random.usize(..known.len())] {
                (cond, mask) if random.bool() => (!cond, !mask),
                plain => plain,
            };
            let (a, b, c) = (pick(), pick(), pick());
            let (cond, mask) = match random.u8(..8) {
                0 if allowed & (a.1 | b.1 | c.1) != 0 => {
                    builds.require_any(&[a.0, b.0, c.0]);
                    allowed &= a.1 | b.1 | c.1;
                    continue;
                }
                1 => (builds.all([a.0, b.0, c.0]), a.1 & b.1 & c.1),
                2..5 => (builds.or(a.0, b.0), a.1 | b.1),
                _ => (builds.and(a.0, b.0), a.1 & b.1),
            };
            known.push((cond, mask));
            assert_eq!(builds.possible(cond), mask & allowed != 0, "seed {seed}");
            if let Some(example) = builds.example(cond, &[c.0]).filter(|_| random.bool()) {
                let build = switches.iter().enumerate().fold(0, |build, (index, &it)| {
                    build | u32::from(example.has(it)) << index
                });
                let best = if mask & allowed & c.1 != 0 {
                    c.1
                } else {
                    u64::MAX
                };
                assert!((mask & allowed & best) >> build & 1 == 1, "seed {seed}");
            }
        }
    }
}

fn pigeons_in_too_few_holes(builds: &Builds, count: usize) -> Cond {
    let pigeons: Vec<Vec<Cond>> = (0..count)
        .map(|_| (1..count).map(|_| builds.new_switch().on()).collect())
        .collect();
    for (index, first) in pigeons.iter().enumerate() {
        for (a, b) in pigeons[..index]
            .iter()
            .flat_map(|second| first.iter().zip(second))
        {
            builds.require_any(&[!*a, !*b]);
        }
    }
    builds.all(
        pigeons
            .iter()
            .map(|holes| builds.any(holes.iter().copied())),
    )
}

#[test]
fn a_hard_question_is_given_up_and_listed() {
    let builds = Builds::default();
    let housed = pigeons_in_too_few_holes(&builds, 14);
    assert!(builds.possible(housed));
    assert!(builds.gave_up_on(housed));
}

#[test]
fn hard_questions_do_not_use_up_a_later_series() {
    let builds = Builds::default();
    // Seven pigeons take hundreds of conflicts to refute, and eleven millions.
    let [first, second] = [7, 7].map(|count| pigeons_in_too_few_holes(&builds, count));
    for _ in 0..4 {
        assert!(builds.possible(pigeons_in_too_few_holes(&builds, 11)));
    }
    assert!(builds.possible(first) && builds.gave_up_on(first));
    builds.renew_budget();
    assert!(!builds.possible(second));
    assert!(!builds.possible(first) && !builds.gave_up_on(first));
}
