//! `partly-hidden-override`: a higher table takes some of an override's calls, but not all.

use overlay_model::{Cond, OverrideId, StackId};

use super::{Context, Finding, Ordered, words};
use crate::Lint;

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let (model, lookup) = (cx.model, &cx.lookup);
    let mut pairs: Ordered<(OverrideId, OverrideId), Vec<(StackId, Cond)>> = Ordered::default();
    for (lower, it) in model.overrides.iter() {
        if !lookup.may_cover_others(lower) {
            continue;
        }
        for &stack in lookup.stacks_with(it.table) {
            for (higher, cond) in lookup.partly_hiding(stack, lower) {
                let cond = model.builds.and(model.stacks[stack].cond, cond);
                if !cx.says_hides(&model.overrides[higher], it.table) && model.builds.possible(cond)
                {
                    pairs
                        .entry((higher, lower))
                        .or_default()
                        .push((stack, cond));
                }
            }
        }
    }
    let findings = pairs.into_iter().map(|((higher, lower), stacks)| {
        let (higher, lower) = (&model.overrides[higher], &model.overrides[lower]);
        let message = format!(
            "`{}` in `{}` takes some of the calls of `{}` in `{}`",
            words::overridden(model, higher),
            model.tables[higher.table].path,
            words::overridden(model, lower),
            model.tables[lower.table].path,
        );
        let finding = Finding::new(Lint::PartlyHiddenOverride, Cond::ALWAYS, message)
            .at_override(higher, "this override wins where both apply")
            .at_override(lower, "this one runs for the rest")
            .help("check that the two agree, then allow this lint on the higher one");
        cx.in_stacks(finding, &stacks)
    });
    findings.collect()
}
