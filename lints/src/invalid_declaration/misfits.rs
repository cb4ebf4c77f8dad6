//! Stacks that would run an override which cannot be compiled for them.

use overlay_model::{Cond, Misfit, Unmet, words};

use crate::{Context, Finding, Lint};

pub(super) fn check(cx: &Context) -> impl Iterator<Item = Finding> {
    cx.model.devices.misfits.iter().map(|it| finding(cx, it))
}

/// The builds in which the compiler holds the stack to the override.
fn applies(cx: &Context, misfit: &Misfit) -> Cond {
    let (builds, it) = (&cx.model.builds, &cx.model.overrides[misfit.id]);
    let stack = &cx.model.stacks[misfit.stack];
    // A blanket instance is checked against every table, even where a higher one hides it.
    if misfit.unmet == Unmet::Generality {
        let layers = stack.layers.iter().filter(|layer| layer.table == it.table);
        let stacked = builds.any(layers.map(|layer| layer.cond));
        return builds.and(stacked, cx.lookup.seen(misfit.stack, misfit.id));
    }
    let chain = cx.lookup.chain(misfit.stack, it.function, &misfit.instance);
    // Unread text may hide the override, or hold the `impl` that meets its bound.
    let may_be_met = match misfit.unmet {
        Unmet::Bound(_) => cx.doubt.within_reach(stack.unit),
        _ => Cond::NEVER,
    };
    let read = builds.and(!cx.doubt.in_stack(misfit.stack), !may_be_met);
    builds.and(chain.runs(builds, misfit.id), read)
}

fn finding(cx: &Context, misfit: &Misfit) -> Finding {
    let model = cx.model;
    let (it, stack) = (&model.overrides[misfit.id], &model.stacks[misfit.stack]);
    let (table, device) = (&model.tables[it.table].name, &stack.name);
    let take_out =
        format!("take `{table}` out of the stack, or override the function in a higher table");
    // The words are those of the compile errors.
    let (message, label, help) = match &misfit.unmet {
        Unmet::Device(wanted) => (
            format!(
                "an override in the table `{table}` is only for `{wanted}`, so the stack `{device}` cannot run it"
            ),
            "the override is tied to this device".to_owned(),
            take_out,
        ),
        Unmet::Instance(wanted) => (
            format!(
                "the stack `{device}` does not meet the bounds of an override in the table `{table}`"
            ),
            format!("the override is only for `{wanted}`"),
            take_out,
        ),
        Unmet::Bound(bound) => (
            format!(
                "the stack `{device}` does not meet the bounds of an override in the table `{table}`"
            ),
            format!("the override needs `{bound}`"),
            format!("meet the bound, or {take_out}"),
        ),
        Unmet::Generality => (
            format!(
                "the table `{table}` overrides `{}` for one instance, so the stack `{device}` cannot \
                 implement that instance together with others",
                model.functions[it.function].name
            ),
            format!("this is only for `{}`", words::overridden(model, it)),
            "list the instances one by one, or override the function for all of them".to_owned(),
        ),
    };
    let cond = model.builds.and(misfit.cond, applies(cx, misfit));
    Finding::new(Lint::InvalidDeclaration, cond, message)
        .label(misfit.implemented, "rustc will refuse this")
        .label(misfit.asked, label)
        .involving(stack.unit, &stack.waivers)
        .involving(it.unit, &it.waivers)
        .help(help)
        .cause(format!("`{}` does not fit the table `{table}`", stack.path))
}
