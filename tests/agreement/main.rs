//! Holds the analyzer to rustc on random workspaces. `AGREEMENT_SEEDS=0..500` chooses the seeds.

mod across_crates;
mod analyzer;
mod assembly;
mod compiler;
mod plan;
mod source;
mod spirv_backends;
#[path = "../support/mod.rs"]
mod support;
mod wording;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::Range;
use std::path::Path;

use overlay_lints::{Finding, Lint};

use analyzer::Analysis;
use compiler::{Builds, Compiler, Error};
use plan::Plan;

const DEFAULT_SEEDS: Range<u64> = 0..8;

/// The lints that predict a compile error.
const PREDICTING: [Lint; 5] = [
    Lint::OverwrittenOverride,
    Lint::DeadOverride,
    Lint::SignatureMismatch,
    Lint::MissingOverride,
    Lint::InvalidDeclaration,
];

type Tally = BTreeMap<String, usize>;

#[test]
fn the_analyzer_agrees_with_rustc() {
    let seeds = std::env::var("AGREEMENT_SEEDS").map_or(DEFAULT_SEEDS, |seeds| {
        let (start, end) = seeds.split_once("..").expect("a range such as 0..500");
        start.parse().unwrap()..end.parse().unwrap()
    });
    let compiler = Compiler::get();
    let mut tally = Tally::new();
    let mut disagreements = 0;
    for seed in seeds {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("agreement/{seed}"));
        _ = fs::remove_dir_all(&root);
        match compare(compiler, &root, seed, &mut tally) {
            Ok(()) => fs::remove_dir_all(&root).unwrap(),
            Err(disagreement) => {
                disagreements += 1;
                println!("seed {seed}, kept in {}: {disagreement}\n", root.display());
            }
        }
    }
    println!("{tally:#?}");
    assert_eq!(disagreements, 0);
}

fn compare(compiler: &Compiler, root: &Path, seed: u64, tally: &mut Tally) -> Result<(), String> {
    let mut count = |what: &str, number| *tally.entry(what.to_owned()).or_default() += number;
    let rng = &mut fastrand::Rng::with_seed(seed);
    let plan = &Plan::new(rng);
    let workspace = &source::write(plan, rng);
    for (path, text) in &workspace.files {
        fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        fs::write(root.join(path), text).unwrap();
    }
    count("workspaces", 1);
    count("overrides", plan.overrides.len());

    let analysis = Analysis::new(root, workspace);
    let mut builds = Builds {
        compiler,
        root,
        plan,
        workspace,
        built: BTreeMap::new(),
    };
    for set in 0..1 << plan.features {
        let on: Vec<bool> = (0..plan.features)
            .map(|feature| set >> feature & 1 == 1)
            .collect();
        let build = analysis.build(&on);
        let findings: Vec<&Finding> = analysis.findings(build).collect();
        let said: BTreeSet<_> = (findings.iter())
            .filter(|it| PREDICTING.contains(&it.lint) || it.lint == Lint::UncheckedOverride)
            .map(|it| (it.lint.name(), &it.message))
            .collect();
        match builds.run(&on) {
            Ok(_) if !said.is_empty() => return Err(format!("{on:?} builds, despite {said:#?}")),
            Ok(ran) => {
                let predicted = analysis.results(build);
                let calls = ran.keys().chain(predicted.keys());
                if let Some(call) = calls
                    .into_iter()
                    .find(|it| ran.get(*it) != predicted.get(*it))
                {
                    let (ran, predicted) = (ran.get(call), predicted.get(call));
                    return Err(format!(
                        "with {on:?}, {call} ran {ran:?}, not {predicted:?}"
                    ));
                }
                count("builds that ran", 1);
                count("calls", ran.len());
                count(
                    "calls through `Next`",
                    ran.values().filter(|it| **it >= 100).count(),
                );
            }
            Err(errors) => {
                let lints = predicting_lints(&errors, &findings);
                if lints.is_empty()
                    || !lints
                        .iter()
                        .all(|&lint| findings.iter().any(|it| it.lint == lint))
                {
                    return Err(format!(
                        "with {on:?}, rustc says {errors:#?} and the lints say {said:#?}"
                    ));
                }
                count("builds that failed", 1);
                lints.iter().for_each(|lint| count(lint.name(), 1));
            }
        }
    }
    Ok(())
}

/// The lints that should have predicted `errors`. An error of no known kind is taken to follow
/// from the others, and a refusal counts only if a finding has its very words.
fn predicting_lints(errors: &BTreeSet<Error>, findings: &[&Finding]) -> BTreeSet<Lint> {
    let lint = |Error { code, message }: &Error| match code.as_str() {
        _ if findings
            .iter()
            .any(|it| it.lint == Lint::InvalidDeclaration && it.message == *message) =>
        {
            Some(Lint::InvalidDeclaration)
        }
        "E0119" if message.contains("OverriddenOnce") => Some(Lint::OverwrittenOverride),
        "E0277" if message.contains("overridden more than once") => Some(Lint::OverwrittenOverride),
        "E0277" if message.contains("has no body for") => Some(Lint::MissingOverride),
        "E0050" | "E0053" | "E0308" => Some(Lint::SignatureMismatch),
        "" if message.contains(" function `") => Some(Lint::DeadOverride),
        _ => None,
    };
    let mut lints: BTreeSet<Lint> = errors.iter().filter_map(lint).collect();
    // To rustc, a refused override is also a missing one.
    if lints.contains(&Lint::InvalidDeclaration) || lints.contains(&Lint::DeadOverride) {
        lints.remove(&Lint::MissingOverride);
    }
    lints
}
