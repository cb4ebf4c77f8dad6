//! `hidden-override`: a higher table overrides the same function and instance.

use super::{Context, Finding, hiding, words};
use crate::Lint;
use overlay_model::Cond;

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let model = cx.model;
    let hidings = cx.hidings().iter().filter(|hiding| !hiding.general);
    hidings
        .map(|hiding| {
            let higher = &model.overrides[hiding.higher];
            let lower = &model.overrides[hiding.lower];
            let message = format!(
                "`{}` in `{}` hides the override in `{}`",
                words::overridden(model, higher),
                model.tables[higher.table].path,
                model.tables[lower.table].path,
            );
            let finding = Finding::new(Lint::HiddenOverride, Cond::ALWAYS, message)
                .at_override(higher, "this override wins")
                .at_override(lower, "this one never runs");
            hiding::complete(cx, finding, hiding)
        })
        .collect()
}
