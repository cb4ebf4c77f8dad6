//! An error must not rest on a test that the front end could not evaluate.
//!
//! Such a test has a switch like any other, but one of its outcomes may be in no real build. So a
//! finding is certain only if some build has it whichever way those tests go. It may count on one
//! input, such as an environment variable. Two inputs may exclude each other in ways not seen here.

use std::collections::BTreeSet;

use overlay_model::{Cond, Model, Switch, words};

use crate::{Finding, Level, Lint};

/// Turns a finding that denies into `unchecked-override`, unless it is certain.
pub(super) fn weigh(model: &Model, finding: Finding) -> Finding {
    if model.unknowns.is_empty() || finding.lint.default_level() != Level::Deny {
        return finding;
    }
    let doubts = doubts(model, finding.cond);
    if doubts.is_empty() {
        return finding;
    }
    let (doubts, lint) = (words::list(&doubts), finding.lint.name());
    let mut labels = finding.labels;
    labels.iter_mut().for_each(|it| it.text.clear());
    Finding {
        lint: Lint::UncheckedOverride,
        message: format!("could not decide whether {}", finding.message),
        labels,
        notes: vec![format!(
            "it depends on {doubts}, which could not be evaluated; if so, this is `{lint}`"
        )],
        help: Some(
            "make the conditions plainly exclude each other, or allow this lint here".into(),
        ),
        suggestion: None,
        cause: Some(format!("{doubts} could not be evaluated")),
        ..finding
    }
}

pub(super) fn is_certain(model: &Model, cond: Cond) -> bool {
    doubts(model, cond).is_empty()
}

/// The unknown quantities in `cond`, or none if it is certain that some build is in it.
fn doubts(model: &Model, cond: Cond) -> Vec<&str> {
    let (builds, switches) = (&model.builds, model.builds.switches(cond));
    let unknowns = || switches.iter().filter_map(|it| model.unknowns.get(it));
    let quantities = BTreeSet::from_iter(unknowns().map(|it| it.quantity.as_str()));
    let Some(example) = quantities.first().and_then(|_| builds.example(cond, &[])) else {
        return Vec::new();
    };
    let holds_given = |input: Option<&str>| {
        let is_given = |it: &&Switch| {
            model
                .unknowns
                .get(it)
                .is_none_or(|it| Some(it.quantity.as_str()) == input)
        };
        let fact = |&it: &Switch| if example.has(it) { it.on() } else { !it.on() };
        builds.implies(builds.all(switches.iter().filter(is_given).map(fact)), cond)
    };
    let inputs = unknowns().filter(|it| it.is_input);
    let mut inputs = inputs.map(|it| Some(it.quantity.as_str())).chain([None]);
    match inputs.any(holds_given) {
        true => Vec::new(),
        false => Vec::from_iter(quantities),
    }
}
