//! `unchecked-override`: something could not be read, or could not be decided.

use crate::Lint;
mod unread;
mod wording;

use super::context::declaration;
use super::{Context, Finding, words};
use overlay_model::{Binding, Cond, OverrideId, Relation, Ty};

const HELP: &str = "simplify the conditions involved";

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let mut findings = unread::findings(cx);
    if cx.front_end_gave_up {
        let message = "could not decide which builds contain some of the code".into();
        let finding = Finding::new(Lint::UncheckedOverride, Cond::ALWAYS, message)
            .note("its conditions are past the solver's limit, so it is taken to be in the build");
        findings.push(finding.help(HELP));
    }
    findings.extend(
        cx.model
            .overrides
            .iter()
            .filter_map(|(id, _)| unresolved(cx, id)),
    );
    findings
}

/// An instance whose type is not known may be the very one that another override is for.
fn unresolved(cx: &Context, id: OverrideId) -> Option<Finding> {
    let (model, builds) = (cx.model, &cx.model.builds);
    let it = &model.overrides[id];
    // Where the signature is the domain, overrides are expected to overlap in part.
    if matches!(it.binding, Binding::ByArguments) || !it.domain.key().iter().any(is_unresolved) {
        return None;
    }
    let is_silent = |higher: OverrideId, lower: OverrideId| {
        cx.lookup.wraps(higher) != Cond::ALWAYS
            && !cx.says_hides(&model.overrides[higher], model.overrides[lower].table)
    };
    let maybe_same = |table| {
        let rivals = cx.lookup.overlapping(table, it.function, &it.domain);
        rivals.filter_map(|(rival, relation)| (relation == Relation::Uncertain).then_some(rival))
    };
    let stacked = cx.lookup.stacks_with(it.table).iter().flat_map(|&stack| {
        let layers = &model.stacks[stack].layers;
        let own = layers.iter().position(|layer| layer.table == it.table);
        layers.iter().enumerate().flat_map(move |(index, layer)| {
            maybe_same(layer.table).filter(move |&rival| match Some(index) < own {
                true => is_silent(rival, id),
                false => is_silent(id, rival),
            })
        })
    });
    let mut rivals = (maybe_same(it.table).chain(stacked)).map(|rival| &model.overrides[rival]);
    let rival = rivals.find(|rival| {
        declaration(rival) != declaration(it) && builds.possible(builds.and(it.cond, rival.cond))
    })?;
    let (name, other) = (
        words::overridden(model, it),
        words::overridden(model, rival),
    );
    let message = format!("could not tell whether `{name}` and `{other}` are one instance");
    let finding = Finding::new(
        Lint::UncheckedOverride,
        builds.and(it.cond, rival.cond),
        message,
    )
    .at_override(it, "the type of this instance could not be resolved")
    .at_override(
        rival,
        "it may overwrite or hide this, or the other way round",
    )
    .help("name the type directly or through an alias");
    Some(finding)
}

fn is_unresolved(ty: &Ty) -> bool {
    match ty {
        Ty::Named { arguments, .. } => arguments.iter().any(is_unresolved),
        other => matches!(other, Ty::Unknown(_)),
    }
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
