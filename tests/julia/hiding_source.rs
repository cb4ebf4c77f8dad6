//! Hide any one file, macro or dependency of a random set of packages. Each error stays or gives
//! way to `unchecked-override`, and no new error appears.

use std::collections::BTreeSet;

use fastrand::Rng;
use overlay_lints::{Level, Lint};

use crate::fixtures::at;
use crate::support::Scratch;
use crate::{NO_JULIA, add_package, load};

/// Each is alone on its line, so that hiding it moves no other.
const MACROS: [(&str, &str); 6] = [
    (
        "Family",
        "macro gpu(ex) esc(:(Base.Experimental.@overlay $table $ex)) end",
    ),
    ("Tools", "macro same(ex) esc(ex) end"),
    ("Tools", "macro skip(ex) nothing end"),
    (
        "Tools",
        "macro widen(ex) push!(ex.args[1].args, :extra); esc(ex) end",
    ),
    (
        "Tools",
        "macro into(table, ex) esc(:(Base.Experimental.@overlay $table $ex)) end",
    ),
    ("Back", "macro own(ex) esc(:(Tools.@into $table $ex)) end"),
];

/// Each package with its dependencies, its entry file's start and its included files.
const PACKAGES: [(&str, &[&str], &str, &[&str]); 5] = [
    ("Kernels", &[], "f(x) = 0", &["more", "constants"]),
    ("Tools", &[], "", &["macros"]),
    (
        "Family",
        &["Kernels"],
        "import Kernels; Base.Experimental.@MethodTable(table)",
        &["macros"],
    ),
    (
        "Peer",
        &["Kernels", "Family"],
        "import Kernels, Family",
        &["rules"],
    ),
    (
        "Back",
        &["Kernels", "Tools", "Family", "Peer"],
        "import Kernels, Tools, Family, Peer; Base.Experimental.@MethodTable(table)",
        &["macros", "rules", "extras"],
    ),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Hidden<'a> {
    Nothing,
    Dependency(&'a str),
    File(&'a str, &'a str),
    Macro(&'a str),
}

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn statement(rng: &mut Rng, is_back: bool) -> String {
    let function = pick(rng, &["Kernels.f", "Kernels.f", "Kernels.g"]);
    let ty = pick(
        rng,
        &["Int8", "Int16", "Kernels.Small", "Kernels.Half", "$T"],
    );
    let more = pick(rng, &["", "", "", ", y"]);
    let (wrappers, inner, outer): (&[_], &[_], &[_]) = match is_back {
        true => (
            &[
                "Family.@gpu",
                "@own",
                "Base.Experimental.@overlay table",
                "Tools.@into Family.table",
            ],
            &["", "", "@inline", "Tools.@same", "Tools.@widen"],
            &["", "", "", "Tools.@same", "Tools.@skip"],
        ),
        false => (
            &["Family.@gpu", "Base.Experimental.@overlay Family.table"],
            &[""],
            &[""],
        ),
    };
    let (wrapper, inner, outer) = (pick(rng, wrappers), pick(rng, inner), pick(rng, outer));
    let mut code = format!("{outer} {wrapper} {inner} {function}(x::{ty}{more}) = 1");
    if ty == "$T" {
        let types = pick(rng, &["Kernels.TYPES", "(Int8, Int16)", "Kernels.types()"]);
        code = format!("for T in {types}; @eval {code}; end");
    }
    let tests = [
        "true",
        "true",
        "Kernels.FAST",
        "!Kernels.FAST",
        "Kernels.is_slow()",
        "VERSION < v\"1.11\"",
        "isdefined(Kernels, :g)",
        "!isdefined(Kernels, :g)",
        "Kernels.Small == Int8",
        "Kernels.Small != Int8",
    ];
    format!("if {}; {code}; end\n", pick(rng, &tests))
}

fn file(rng: &mut Rng, package: &str, name: &str, hidden: Hidden) -> String {
    match name {
        "more" => "g(x) = 0; f(x, y) = 0; struct Half end; types() = (Int16, Half)".into(),
        "constants" => format!(
            "const FAST = {}; const Small = Int8; const TYPES = [Int8, Half]; is_slow() = !FAST",
            rng.bool()
        ),
        "macros" => {
            let own = MACROS.iter().filter(|it| it.0 == package);
            String::from_iter(own.map(|(_, text)| {
                format!(
                    "{}\n",
                    if hidden == Hidden::Macro(text) {
                        ""
                    } else {
                        text
                    }
                )
            }))
        }
        _ => String::from_iter((0..rng.usize(1..6)).map(|_| statement(rng, package == "Back"))),
    }
}

/// The errors, each as its lint and lines, and whether there is an `unchecked-override`.
fn check(seed: u64, hidden: Hidden) -> (BTreeSet<String>, bool) {
    let (scratch, mut rng) = (Scratch::empty(), Rng::with_seed(seed));
    for (package, dependencies, start, files) in PACKAGES {
        let includes = String::from_iter(
            files
                .iter()
                .map(|it| format!("\ninclude(\"{package}_{it}.jl\")")),
        );
        add_package(
            &scratch,
            package,
            package,
            dependencies,
            &format!("{start}{includes}"),
        );
        let sources = dependencies
            .iter()
            .map(|it| format!("{it}.path = '../{it}'\n"));
        scratch.append(
            &format!("{package}/Project.toml"),
            &format!("[sources]\n{}", String::from_iter(sources)),
        );
        for name in files {
            let text = file(&mut rng, package, name, hidden);
            if hidden != Hidden::File(package, name) {
                scratch.write(&format!("{package}/src/{package}_{name}.jl"), text);
            }
        }
    }
    if let Hidden::Dependency(name) = hidden {
        std::fs::remove_dir_all(scratch.root.join(name)).unwrap();
    }
    let model = load(&[scratch.root.join("Back")], NO_JULIA);
    let findings = overlay_lints::run(&model, |_| true);
    let errors = findings
        .iter()
        .filter(|it| it.lint.default_level() == Level::Deny);
    // Which of several equal overrides a finding pairs up depends on the others, so each counts alone.
    let places = errors.flat_map(|it| {
        it.labels
            .iter()
            .map(|label| format!("{} {}", it.lint.name(), at(&model, label.place)))
    });
    (
        places.collect(),
        findings.iter().any(|it| it.lint == Lint::UncheckedOverride),
    )
}

#[test]
fn less_source_makes_no_new_error_and_no_silence() {
    let seeds = std::env::var("SEEDS").map_or(12, |it| it.parse().unwrap());
    let dependencies = PACKAGES[..4].iter().map(|it| Hidden::Dependency(it.0));
    let files = PACKAGES
        .iter()
        .flat_map(|it| it.3.iter().map(|name| Hidden::File(it.0, name)));
    let all = Vec::from_iter(
        dependencies
            .chain(files)
            .chain(MACROS.map(|it| Hidden::Macro(it.1))),
    );
    let (mut stayed, mut gave_way) = (0, 0);
    for seed in 0..seeds {
        let (before, _) = check(seed, Hidden::Nothing);
        for &hidden in &all {
            let (after, has_unchecked) = check(seed, hidden);
            let new = Vec::from_iter(after.difference(&before));
            assert!(
                new.is_empty(),
                "seed {seed} without {hidden:?}: new {new:?}"
            );
            let lost = Vec::from_iter(before.difference(&after));
            assert!(
                lost.is_empty() || has_unchecked,
                "seed {seed} without {hidden:?}: lost {lost:?}"
            );
            (stayed, gave_way) = (stayed + after.len(), gave_way + lost.len());
        }
    }
    assert!(stayed > 0 && gave_way > 0);
}
