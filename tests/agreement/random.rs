//! Holds the analyzer to Cargo and rustc on random workspaces.
//!
//! `AGREEMENT_SEEDS=0..500` chooses the seeds. Each workspace is built with every set of its
//! features, or with `AGREEMENT_BUILDS=1` with one random set, which halves the time.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::process::Command;

use fastrand::Rng;
use overlay_lints::{Finding, Lint};

use crate::analyzer::Analysis;
use crate::builds::{Builds, Message, Outcome};
use crate::compiler::Compiler;
use crate::packaging::Workspace;
use crate::plan::Plan;
use crate::support::Scratch;
use crate::{fixing, hiding, porting, source};

const DEFAULT_SEEDS: Range<u64> = 0..8;
/// Set in the process that does the work.
const ISOLATED: &str = "AGREEMENT_ISOLATED";

/// The lints that predict a compile error.
const PREDICTING: [Lint; 5] = [
    Lint::OverwrittenOverride,
    Lint::DeadOverride,
    Lint::SignatureMismatch,
    Lint::MissingOverride,
    Lint::InvalidDeclaration,
];

/// From the errors for a stack that cannot run an override. rustc spells the stack in its own way.
const MISFITS: [&str; 3] = [
    "is only for",
    "does not meet the bounds",
    "for one instance",
];

/// How much was compared.
#[derive(Default)]
pub struct Tally(BTreeMap<String, usize>);

impl Tally {
    pub fn add(&mut self, what: &str, number: usize) {
        *self.0.entry(what.to_owned()).or_default() += number;
    }
}

#[test]
fn the_analyzer_agrees_with_rustc() {
    if std::env::var_os(ISOLATED).is_none() {
        return run_isolated();
    }
    let seeds = std::env::var("AGREEMENT_SEEDS").map_or(DEFAULT_SEEDS, |seeds| {
        let (start, end) = seeds.split_once("..").expect("a range such as 0..500");
        start.parse().unwrap()..end.parse().unwrap()
    });
    let mut tally = Tally::default();
    let mut disagreements = 0;
    for seed in seeds {
        // Earlier workspaces have repositories of the same names.
        _ = std::fs::remove_dir_all(hiding::clones());
        let scratch = Scratch::empty();
        let result = panic::catch_unwind(AssertUnwindSafe(|| compare(&scratch, seed, &mut tally)));
        if let Err(disagreement) = result.unwrap_or_else(|_| Err("it panicked".into())) {
            disagreements += 1;
            println!(
                "seed {seed}, kept in {}: {disagreement}\n",
                scratch.root.display()
            );
            std::mem::forget(scratch);
        }
    }
    println!("{:#?}", tally.0);
    assert_eq!(disagreements, 0);
}

/// Runs the test again with a Cargo home and a cache of its own, to keep its clones out of the user's.
fn run_isolated() {
    let home = Scratch::empty();
    let mut test = Command::new(std::env::current_exe().unwrap());
    Compiler::get().lend(&mut test);
    test.args([
        "--exact",
        std::thread::current().name().unwrap(),
        "--nocapture",
    ])
    .env(ISOLATED, "1")
    .env("CARGO_HOME", home.path("cargo"))
    .env("OVERLAY_LINT_CACHE", home.path("cache"))
    .env_remove("CARGO_NET_OFFLINE");
    assert!(test.status().unwrap().success());
}

fn compare(scratch: &Scratch, seed: u64, tally: &mut Tally) -> Result<(), String> {
    let rng = &mut Rng::with_seed(seed);
    let plan = &Plan::new(rng);
    let workspace = &Workspace::new(scratch, plan, source::write(plan, rng), rng, tally);
    tally.add("workspaces", 1);
    tally.add("overrides", plan.overrides.len());

    let lock = workspace.lock();
    let analysis = Analysis::new(workspace);
    if workspace.lock() != lock {
        return Err("the lock file was changed".into());
    }
    let folders = workspace.folders_by_cargo();
    if analysis.folders() != folders {
        return Err(format!(
            "Cargo builds {folders:#?}, not {:#?}",
            analysis.folders()
        ));
    }
    let mut builds = Builds::new(workspace, &folders);
    let sets = feature_sets(plan, seed).into_iter();
    let outcomes = Vec::from_iter(sets.map(|on| (on.clone(), builds.run(&on))));
    let builds_without_features = outcomes
        .iter()
        .any(|it| !it.0.contains(&true) && it.1.is_ok());
    for (on, outcome) in &outcomes {
        compare_build(&analysis, on, outcome, tally).map_err(|it| format!("with {on:?}, {it}"))?;
        let build = analysis.build(on);
        let is_reported = || {
            analysis
                .true_of(build, &analysis.reported)
                .iter()
                .any(|it| PREDICTING.contains(&it.lint))
        };
        if outcome.is_err() && is_the_workspaces_fault(plan, builds_without_features) {
            tally.add("failed builds that the workspace chose", 1);
            if !is_reported() {
                return Err(format!(
                    "with {on:?}, what the workspace chose is left to a dependency"
                ));
            }
        }
    }
    porting::check(plan, &analysis, &outcomes, tally)?;
    hiding::check(workspace, &analysis, &folders, rng, tally)?;
    fixing::check(
        workspace,
        &analysis,
        &folders,
        &mut builds,
        &outcomes,
        tally,
    )
}

/// For each build to try, which of the program's features are on.
fn feature_sets(plan: &Plan, seed: u64) -> Vec<Vec<bool>> {
    let set = |bits: usize| Vec::from_iter((0..plan.features).map(|it| bits >> it & 1 == 1));
    let mut sets = Vec::from_iter((0..1 << plan.features).map(set));
    if let Ok(number) = std::env::var("AGREEMENT_BUILDS") {
        Rng::with_seed(!seed).shuffle(&mut sets);
        sets.truncate(number.parse().expect("a number of builds"));
    }
    sets
}

/// Whether no dependency has the fault by itself, with its default features.
fn is_the_workspaces_fault(plan: &Plan, builds_without_features: bool) -> bool {
    match plan.faulty[..] {
        [first, second] if first != second && plan.is_plugin(first) && plan.is_plugin(second) => {
            true
        }
        _ => builds_without_features && !plan.faulty.iter().any(|&it| plan.is_plugin(it)),
    }
}

fn compare_build(
    analysis: &Analysis,
    on: &[bool],
    outcome: &Outcome,
    tally: &mut Tally,
) -> Result<(), String> {
    let build = analysis.build(on);
    let findings = analysis.true_of(build, &analysis.all);
    let said: BTreeSet<_> = (findings.iter())
        .filter(|it| PREDICTING.contains(&it.lint) || it.lint == Lint::UncheckedOverride)
        // The attributes leave the names in `allow(..)` to the linter.
        .filter(|it| !it.message.starts_with("there is no lint named"))
        .map(|it| (it.lint.name(), &it.message))
        .collect();
    match outcome {
        Ok(_) if !said.is_empty() => return Err(format!("it builds, despite {said:#?}")),
        Ok(ran) => {
            let (ran, predicted) = (&ran.results, analysis.results(build));
            let mut calls = ran.keys().chain(predicted.keys());
            if let Some(call) = calls.find(|it| ran.get(*it) != predicted.get(*it)) {
                return Err(format!(
                    "{call} ran {:?}, not {:?}",
                    ran.get(call),
                    predicted.get(call)
                ));
            }
            tally.add("builds that ran", 1);
            tally.add("calls", ran.len());
            tally.add(
                "calls through `Next`",
                ran.values().filter(|it| **it >= 100).count(),
            );
        }
        Err(errors) => {
            let lints = predicting_lints(errors, &findings);
            let is_said = |&lint: &Lint| findings.iter().any(|it| it.lint == lint);
            if lints.is_empty() || !lints.iter().all(is_said) {
                return Err(format!(
                    "rustc says {errors:#?} and the lints say {said:#?}"
                ));
            }
            tally.add("builds that failed", 1);
            lints.iter().for_each(|lint| tally.add(lint.name(), 1));
        }
    }
    Ok(())
}

/// The lints that should have predicted `errors`. An error of no known kind is taken to follow
/// from the others, and a refusal counts only if a finding has its very words.
fn predicting_lints(errors: &BTreeSet<Message>, findings: &[&Finding]) -> BTreeSet<Lint> {
    let lint = |Message { code, message }: &Message| match code.as_str() {
        _ if findings
            .iter()
            .any(|it| it.lint == Lint::InvalidDeclaration && it.message == *message) =>
        {
            Some(Lint::InvalidDeclaration)
        }
        "E0119" if message.contains("OverriddenOnce") => Some(Lint::OverwrittenOverride),
        "E0277" if message.contains("overridden more than once") => Some(Lint::OverwrittenOverride),
        "E0277" if message.contains("has no body for") => Some(Lint::MissingOverride),
        "E0277" if MISFITS.iter().any(|it| message.contains(it)) => Some(Lint::InvalidDeclaration),
        "E0599" => Some(Lint::InvalidDeclaration),
        "E0050" | "E0053" | "E0308" => Some(Lint::SignatureMismatch),
        "" if message.contains("but this override has") => Some(Lint::SignatureMismatch),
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
