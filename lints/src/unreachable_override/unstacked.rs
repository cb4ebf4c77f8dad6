//! Overrides in a table that no stack has, and that none is likely to get.

use overlay_model::{Audience, Override, Stack, TableId, words};

use crate::{Context, Finding, Lint};

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let (model, builds) = (cx.model, &cx.model.builds);
    let mut findings = Vec::new();
    for (id, &audience) in model.devices.unstacked.iter() {
        let beside = stacks_beside(cx, id);
        if audience == Audience::Everyone && beside.is_empty() || cx.doubt.may_be_stacked(id) {
            continue;
        }
        let overrides = cx
            .lookup
            .in_table(id)
            .iter()
            .map(|&id| &model.overrides[id]);
        // An `allow` speaks for its own override.
        let (allowed, others): (Vec<_>, Vec<_>) = (overrides.filter(|it| builds.possible(it.cond)))
            .partition(|it| cx.any_allows(&it.waivers, Lint::UnreachableOverride));
        findings.extend(
            [allowed, others]
                .into_iter()
                .filter_map(|it| finding(cx, id, it, &beside)),
        );
    }
    findings
}

/// The stacks of the table's own unit that implement an interface which it has overrides for. One
/// that exists only for that unit's tests says nothing of what the table is for.
fn stacks_beside<'m>(cx: &Context<'m>, table: TableId) -> Vec<&'m Stack> {
    let model = cx.model;
    let overrides = cx.lookup.in_table(table).iter();
    let mut interfaces = Vec::from_iter(
        overrides.filter_map(|&id| model.functions[model.overrides[id].function].interface),
    );
    interfaces.sort_unstable();
    interfaces.dedup();
    let beside = model.stacks.iter().filter(|&(id, stack)| {
        stack.unit == model.tables[table].unit
            && model
                .devices
                .types
                .get(id)
                .is_some_and(|it| !it.is_test_only)
            && (interfaces.iter()).any(|&it| cx.lookup.instances(id, it).is_some())
    });
    beside.map(|it| it.1).collect()
}

fn finding(
    cx: &Context,
    table: TableId,
    mut overrides: Vec<&Override>,
    beside: &[&Stack],
) -> Option<Finding> {
    let (model, table) = (cx.model, &cx.model.tables[table]);
    overrides.sort_by_key(|it| (!cx.scope.is_ours(it.unit), cx.order(it.place)));
    let first = *overrides.first()?;
    let mut names = Vec::from_iter(
        overrides
            .iter()
            .map(|it| &*model.functions[it.function].name),
    );
    names.dedup();
    let verb = if names.len() == 1 { "runs" } else { "run" };
    let message = format!(
        "no stack has the table `{}`, so its {} never {verb}",
        table.path,
        words::list(&names)
    );
    let mut finding = Finding::new(Lint::UnreachableOverride, first.cond, message).label(
        first.place,
        format!("this is registered in `{}`", table.name),
    );
    for it in overrides.iter().filter(|it| it.unit == first.unit) {
        finding = finding.involving(it.unit, &it.waivers);
    }
    finding
        .waivers
        .extend(beside.iter().flat_map(|it| &it.waivers));
    Some(match beside.first() {
        Some(stack) => finding
            .label(stack.place, "this stack leaves it out")
            .help(format!(
                "add `{}` to `tables(..)`; or, if it is only for other crates, say `allow(unreachable_override)` on the stack",
                table.name
            )),
        None => finding
            .label(table.place, "no other crate can name this table")
            .help("put it in a stack's `tables(..)`, or remove it"),
    })
}
