//! Feature implications in seeded random workspaces, held to Cargo's resolver.

use std::collections::BTreeSet;
use std::fmt::Write;

use crate::project::ByName;
use crate::support::Scratch;

const PACKAGES: usize = 5;
const FEATURES: [&str; 4] = ["default", "f1", "f2", "f3"];
const TARGETS: [(&str, &str); 2] = [
    ("x86_64-unknown-linux-gnu", "linux"),
    ("x86_64-pc-windows-msvc", "windows"),
];

/// The manifest of a package that depends only on later ones.
fn manifest(random: &mut fastrand::Rng, own: usize) -> String {
    let mut text = String::new();
    let mut entries: Vec<String> = Vec::new();
    for other in own + 1..PACKAGES {
        let optional = random.bool();
        let tables = [
            "",
            "",
            "target.'cfg(windows)'.",
            "target.'cfg(not(windows))'.",
        ];
        let table = random.choice(tables).unwrap();
        let features = Vec::from_iter(random.choice(FEATURES).filter(|_| random.u8(..3) == 0));
        let defaults = random.u8(..3) == 0;
        writeln!(
            text,
            "[{table}dependencies.p{other}]\npath = '../p{other}'\noptional = {optional}"
        )
        .unwrap();
        writeln!(
            text,
            "default-features = {defaults}\nfeatures = {features:?}"
        )
        .unwrap();
        entries.push(format!("p{other}/f{}", random.u8(1..4)));
        if optional {
            entries.push(format!("p{other}?/f{}", random.u8(1..4)));
            entries.push(format!(
                "{}p{other}",
                if random.bool() { "dep:" } else { "" }
            ));
        }
    }
    let mut lists = vec![Vec::new(); FEATURES.len()];
    for entry in entries {
        lists[random.usize(..FEATURES.len())].push(entry);
    }
    text.push_str("[features]\n");
    for (position, mut list) in lists.into_iter().enumerate() {
        let later = FEATURES[position + 1..]
            .iter()
            .filter(|_| random.u8(..4) == 0);
        list.extend(later.map(|it| it.to_string()));
        writeln!(text, "{} = {list:?}", FEATURES[position]).unwrap();
    }
    text
}

#[test]
fn what_is_implied_is_what_cargo_turns_on() {
    let seeds = std::env::var("SEEDS").map_or(8, |it| it.parse().unwrap());
    for seed in 0..seeds {
        let mut random = fastrand::Rng::with_seed(seed);
        let names: Vec<String> = (0..PACKAGES).map(|it| format!("p{it}")).collect();
        let manifests: Vec<String> = (0..PACKAGES).map(|it| manifest(&mut random, it)).collect();
        let members: Vec<_> = names
            .iter()
            .zip(&manifests)
            .map(|it| (&**it.0, &**it.1))
            .collect();
        let scratch = Scratch::workspace(&members);
        for (target, os) in TARGETS {
            let chosen: Vec<&str> = FEATURES.into_iter().filter(|_| random.bool()).collect();
            let tree = scratch.sh(&format!(
                "cargo tree -q -p p0 --no-default-features --features '{}' --target {target} \
                 --prefix none --no-dedupe -f '{{lib}},{{f}}'",
                chosen.join(",")
            ));
            let mut theirs = BTreeSet::new();
            for (package, features) in tree.lines().filter_map(|it| it.split_once(',')) {
                theirs.extend(
                    features
                        .split(',')
                        .chain([""])
                        .map(|it| format!("{package}/{it}")),
                );
            }

            // Each question gets a project of its own, to show that no rule is left out.
            let mut options: Vec<String> =
                chosen.iter().map(|it| format!("feature={it}")).collect();
            options.push(format!("target_os={os}"));
            let options: Vec<&str> = options.iter().map(|it| &**it).collect();
            let mut ours = BTreeSet::new();
            for package in &names {
                for feature in FEATURES
                    .into_iter()
                    .chain(names.iter().map(|it| &**it))
                    .chain([""])
                {
                    let mut project = scratch.load();
                    let option = format!("feature={feature}");
                    let asked = Vec::from_iter(Some(&*option).filter(|_| !feature.is_empty()));
                    if random.bool() {
                        project.with("p0", &options);
                    }
                    let effect = project.with(package, &asked);
                    let cause = project.with("p0", &options);
                    if project.finish().0.implies(cause, effect) {
                        ours.insert(format!("{package}/{feature}"));
                    }
                }
            }
            assert_eq!(
                ours,
                theirs,
                "seed {seed}, {target}, {chosen:?}\n{}",
                manifests.join("\n")
            );
        }
    }
}
