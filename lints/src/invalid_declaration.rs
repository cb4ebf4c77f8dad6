//! `invalid-declaration`: what the attributes would reject, in their words, and waivers that name
//! no lint.

use overlay_model::{Cond, Refusal, Refused, Waiver, WaiverKind, words};

use crate::{Context, Finding, Lint};

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let unknown_lints = cx.model.waivers.values().filter_map(unknown_lint);
    let refusals = cx.model.refused.iter().map(refusal);
    refusals.chain(unknown_lints).collect()
}

fn refusal(it: &Refused) -> Finding {
    let (message, label) = match &it.refusal {
        Refusal::CompileError(message) => (message.clone(), "rustc will refuse this"),
        Refusal::UnknownTable(name) => (
            format!("there is no table named `{name}`"),
            "expected a table's path, or the module of a `method_table`",
        ),
        Refusal::MalformedComment => (
            "could not read this comment".into(),
            "expected `allow(lint_name, ..)` or `hides(Table, ..)`",
        ),
    };
    Finding::new(Lint::InvalidDeclaration, it.cond, message)
        .label(it.place, label)
        .involving(it.unit, &it.waivers)
}

fn unknown_lint(waiver: &Waiver) -> Option<Finding> {
    let name = match &waiver.kind {
        WaiverKind::Allow(name) if Lint::from_name(name).is_none() => name,
        _ => return None,
    };
    let message = format!("there is no lint named `{name}`");
    let mut finding = Finding::new(Lint::InvalidDeclaration, Cond::ALWAYS, message)
        .label(waiver.place, "unknown lint")
        .involving(waiver.unit, &[]);
    let meant = words::nearest(
        &name.replace('_', "-"),
        Lint::ALL.iter().map(|it| it.name()),
    );
    finding.help = meant.map(|it| format!("did you mean `{}`?", it.replace('-', "_")));
    Some(finding)
}
