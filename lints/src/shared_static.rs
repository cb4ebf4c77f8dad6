//! `shared-static`: a body keeps something of one device's in a variable that all devices share.

use crate::{Context, Finding, Lint, suppliers};

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let (model, builds) = (cx.model, &cx.model.builds);
    let mut findings = Vec::new();
    for supplier in suppliers::all(model) {
        for kept in &model.bodies[supplier.body].kept {
            let message = format!(
                "{} keeps one device's value in `{}`, which all devices share",
                supplier.name(model),
                kept.variable
            );
            let cond = builds.and(supplier.cond, kept.cond);
            let mut finding = Finding::new(Lint::SharedStatic, cond, message)
                .label(kept.place, "what this stores came from `Self` or `Next`")
                .help("keep it in a field of the device, or under a key such as `TypeId::of::<Self>()`");
            if let Some(place) = kept.declared {
                finding = finding.label(place, "there is one of these for the whole program");
            }
            let runs = supplier.runs(cx).into_iter();
            let mut stacks =
                Vec::from_iter(runs.map(|(stack, _, it)| (stack, builds.and(cond, it))));
            stacks.retain(|it| builds.possible(it.1));
            findings.push(cx.in_stacks(supplier.involve(model, finding), &stacks));
        }
    }
    findings
}
