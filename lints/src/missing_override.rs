//! `missing-override`: a call finds no body to run.

mod device_only;

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{Context, Finding, words};
use crate::Lint;
use overlay_model::{
    Cond, Domain, FunctionId, Implemented, InterfaceId, Relation, StackId, TableId, Ty,
};

/// A function with no base definition, and the builds in which it has none.
type Required = (FunctionId, Cond);

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let mut gaps = Gaps::default();
    let mut findings = device_only::check(cx);
    for (id, stack) in cx.model.stacks.iter() {
        if (cx.model.devices.types.get(id)).is_some_and(|it| it.may_lack_bodies) {
            continue;
        }
        // The override may be in what could not be read, which has its own finding.
        let read = !cx.doubt.in_stack(id);
        for implemented in stack.implemented() {
            let given = cx.model.builds.all([stack.cond, implemented.cond, read]);
            for &required in gaps.left_by(cx, id, implemented, given) {
                check_function(
                    cx,
                    id,
                    &implemented.instance,
                    required,
                    given,
                    &mut findings,
                );
            }
        }
    }
    findings
}

/// Lists of required functions that remain when tables are taken one after another. Stacks share
/// most of their tables, so with the commonest taken first they share most of the lists.
#[derive(Default)]
struct Gaps<'m> {
    lists: Vec<Vec<Required>>,
    whole: FxHashMap<InterfaceId, usize>,
    after: FxHashMap<(usize, TableId, &'m [Ty]), usize>,
}

impl<'m> Gaps<'m> {
    /// The functions that no single table of the stack supplies in all of the `given` builds.
    fn left_by(
        &mut self,
        cx: &Context,
        stack: StackId,
        implemented: &'m Implemented,
        given: Cond,
    ) -> &[Required] {
        let (model, lists) = (cx.model, &mut self.lists);
        let mut list = *self.whole.entry(implemented.interface).or_insert_with(|| {
            lists.push(required(cx, implemented.interface));
            lists.len() - 1
        });
        if lists[list].is_empty() {
            return &[];
        }
        let mut layers = model.stacks[stack].layers.clone();
        layers.sort_by_key(|it| (Reverse(cx.lookup.stacks_with(it.table).len()), it.table));
        for layer in layers {
            let key = (list, layer.table, implemented.instance.key());
            let shorter = *self.after.entry(key).or_insert_with(|| {
                let rest: Vec<Required> = (lists[list].iter().copied())
                    .filter(|&it| !supplies(cx, layer.table, it, &implemented.instance))
                    .collect();
                if rest.len() == lists[list].len() {
                    return list;
                }
                lists.push(rest);
                lists.len() - 1
            });
            let stacked = model.builds.and(layer.cond, model.tables[layer.table].cond);
            if shorter != list && model.builds.implies(given, stacked) {
                list = shorter;
            }
        }
        &lists[list]
    }
}

fn required(cx: &Context, interface: InterfaceId) -> Vec<Required> {
    let functions = cx.model.interfaces[interface].functions.iter();
    let functions = functions.map(|&id| {
        let declarations = cx.model.functions[id].declarations.iter();
        let bodiless = declarations.filter(|it| it.body.is_none());
        (id, cx.model.builds.any(bodiless.map(|it| it.cond)))
    });
    functions.filter(|&(_, cond)| cond != Cond::NEVER).collect()
}

/// Whether a table's own unit ends every lookup of the function that reaches the table.
fn supplies(cx: &Context, id: TableId, (function, needed): Required, instance: &Domain) -> bool {
    let (builds, table) = (&cx.model.builds, &cx.model.tables[id]);
    let mut candidates = cx.lookup.overlapping(id, function, instance);
    candidates.any(|(id, relation)| {
        let it = &cx.model.overrides[id];
        matches!(relation, Relation::Same | Relation::Covers)
            && it.unit == table.unit
            && cx.lookup.wraps(id) == Cond::NEVER
            && builds.implies(builds.and(table.cond, needed), it.cond)
    })
}

fn check_function(
    cx: &Context,
    id: StackId,
    instance: &Domain,
    (function, needed): Required,
    given: Cond,
    findings: &mut Vec<Finding>,
) {
    let (model, builds) = (cx.model, &cx.model.builds);
    let (stack, spelled) = (&model.stacks[id], cx.lookup.spelled_out(id, instance));
    let may_match = (stack.layers.iter())
        .flat_map(|layer| cx.lookup.overlapping(layer.table, function, &spelled))
        .filter(|&(_, relation)| relation == Relation::Uncertain);
    let may_match = builds.any(may_match.map(|(it, _)| cx.lookup.seen(id, it)));
    let given = builds.all([given, needed, !may_match]);
    let chain = cx.lookup.chain(id, function, instance);
    if !builds.possible(builds.and(given, chain.base_runs)) {
        return;
    }
    let name = words::call(model, function, instance);
    let declarations = &model.functions[function].declarations;
    let declared = |finding: Finding| match declarations.iter().find(|it| it.body.is_none()) {
        Some(it) => finding.label(it.place, "it has no base definition"),
        None => finding,
    };

    let message = format!("the stack `{}` has no override of `{name}`", stack.path);
    let finding = Finding::new(
        Lint::MissingOverride,
        builds.and(given, chain.base_wins),
        message,
    )
    .at_stack(stack, format!("none of its tables supplies `{name}`"))
    .help("override it in one of the stack's tables")
    .cause(format!("the tables of `{}` are incomplete", stack.path));
    findings.push(declared(finding));

    let mut lowest = Vec::new();
    let mut nothing_below = builds.and(given, chain.base_runs);
    for link in chain.links.iter().rev() {
        lowest.push((link.id, builds.and(nothing_below, link.present)));
        nothing_below = builds.and(nothing_below, !link.present);
        if !builds.possible(nothing_below) {
            break;
        }
    }
    for (it, cond) in lowest {
        let it = &model.overrides[it];
        let message = format!(
            "`{name}` in `{}` calls `Next`, and the stack `{}` has nothing below it",
            model.tables[it.table].path, stack.path
        );
        let finding = Finding::new(Lint::MissingOverride, cond, message)
            .at_stack(stack, format!("no lower table supplies `{name}`"))
            .at_override(it, "this calls `Next`")
            .help("stack a table that overrides it underneath, or do without `Next`");
        findings.push(declared(finding));
    }
}
