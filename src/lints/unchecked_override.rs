//! `unchecked-override`: something could not be read, or could not be decided.

use super::{Context, Finding};
use crate::model::{Cond, Lint};

const HELP: &str = "simplify the conditions involved";

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let undecided = !cx.model.builds.undecided().is_empty();
    let mut findings = cx.problems(Lint::UncheckedOverride);
    if undecided {
        let message = "could not decide which builds contain some of the code".into();
        let finding = Finding::new(Lint::UncheckedOverride, Cond::ALWAYS, message)
            .note("its conditions are past the solver's limit, so it is taken to be in the build");
        findings.push(finding.help(HELP));
    }
    findings
}

/// Says that a finding may or may not be true.
pub(super) fn instead_of(finding: Finding) -> Finding {
    let note = format!(
        "the conditions are past the solver's limit; if so, this is `{}`",
        finding.lint.name()
    );
    let mut labels = finding.labels;
    for label in &mut labels {
        label.text.clear();
    }
    Finding {
        lint: Lint::UncheckedOverride,
        message: format!("could not decide whether {}", finding.message),
        labels,
        notes: vec![note],
        help: Some(HELP.into()),
        suggestion: None,
        cond: Cond::ALWAYS,
        cause: Some("some conditions are past the solver's limit".into()),
        ..finding
    }
}
