//! `foreign-table`: a back-end registers in a table that other back-ends share.

mod relocation;

use rustc_hash::FxHashMap;

use super::{Context, Finding, Suggestion, words};
use crate::Lint;
use overlay_model::{OverrideId, Stack, UnitId};

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let (model, builds) = (cx.model, &cx.model.builds);
    let mut declared: FxHashMap<UnitId, Vec<&Stack>> = FxHashMap::default();
    for stack in model.stacks.values() {
        declared.entry(stack.unit).or_default().push(stack);
    }
    // Of the unit's stacks, the first that is built with the override is the one involved.
    let mut witnesses = FxHashMap::default();
    let leaks: Vec<(OverrideId, &Stack)> = (model.overrides.iter())
        .filter(|(_, it)| model.tables[it.table].shared && model.tables[it.table].unit != it.unit)
        // One for the unit's own function or type changes no other unit's calls.
        .filter(|(id, _)| !model.dispatch.self_contained.contains(id))
        .filter_map(|(id, it)| {
            let witness = witnesses.entry((it.unit, it.cond)).or_insert_with(|| {
                let mut stacks = declared.get(&it.unit)?.iter().copied();
                stacks.find(|stack| builds.possible(builds.and(it.cond, stack.cond)))
            });
            Some((id, (*witness)?))
        })
        .collect();
    let allows: FxHashMap<UnitId, Vec<_>> = (declared.iter())
        .map(|(&unit, stacks)| {
            let waivers = stacks
                .iter()
                .flat_map(|stack| stack.waivers.iter().copied());
            (
                unit,
                waivers
                    .filter(|&id| cx.allows(id, Lint::ForeignTable))
                    .collect(),
            )
        })
        .collect();
    let mut moves = relocation::plan(cx, &Vec::from_iter(leaks.iter().map(|&(id, _)| id)));

    let findings = leaks.into_iter().map(|(id, stack)| {
        let it = &model.overrides[id];
        let (unit, table) = (cx.unit_name(it.unit), &model.tables[it.table]);
        let name = words::overridden(model, it);
        let message = format!(
            "`{unit}` registers `{name}` in the shared table `{}`",
            table.path
        );
        let finding = Finding::new(Lint::ForeignTable, builds.and(it.cond, stack.cond), message)
            .at_override(it, "this leaks into other back-ends that use the table")
            .involving(it.unit, &allows[&it.unit])
            .note(format!(
                "`{unit}` is a back-end: it declares the stack `{}`",
                stack.name
            ))
            .cause(format!("`{unit}` registers in `{}`", table.path));
        match moves.remove(&id).expect("each leak is planned") {
            Ok((own, edit)) => {
                let (edits, certain) = (vec![edit], true);
                (finding.help(format!("move it to `{}`", model.tables[own].name)))
                    .suggest(Some(Suggestion { edits, certain }))
            }
            Err(reason) => {
                let help = format!(
                    "move it to a table of `{unit}`'s own, stacked on `{}`",
                    table.name
                );
                let mut finding = finding.help(help);
                finding.decline(reason.into());
                finding
            }
        }
    });
    findings.collect()
}
