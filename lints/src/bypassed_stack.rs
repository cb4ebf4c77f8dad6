//! `bypassed-stack`: a body calls another interface function on a device that it names, where its
//! own device would have run something else.
//!
//! 1. The calls on named devices are grouped by what they call.
//! 2. From each group, a search goes backwards through ordinary functions, to the overrides and base
//!    definitions that lead there.
//! 3. Each stack that runs one of those is compared with the named one: see [`difference`].

mod difference;

use std::collections::VecDeque;

use overlay_model::{BodyId, Call, Callee, Cond, Domain, FunctionId, Model, NamedDevice, StackId};
use rustc_hash::FxHashMap;

use crate::suppliers::{self, Supplier};
use crate::{Context, Finding, Lint, Ordered};
use difference::{Comparison, Difference, OnOwnStack};

/// A function on a named device.
#[derive(Clone, Copy)]
struct Target<'m> {
    stack: StackId,
    function: FunctionId,
    instance: &'m Domain,
}

/// A call, and the body that makes it.
type Made<'m> = (BodyId, &'m Call);

/// How a body gets to a target.
#[derive(Clone, Copy)]
struct Way<'m> {
    /// The body's own call, and the one that names the device, on the shortest way.
    ends: [&'m Call; 2],
    /// The builds that have any way.
    cond: Cond,
}

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let model = cx.model;
    let calls =
        || (model.bodies.iter()).flat_map(|(id, body)| body.calls.iter().map(move |it| (id, it)));
    let mut targets: Ordered<_, (Target, Vec<Made>)> = Ordered::default();
    for (body, call) in calls() {
        if let Callee::Named {
            device: NamedDevice::Stack(stack),
            function,
            ref instance,
        } = call.callee
        {
            let target = Target {
                stack,
                function,
                instance,
            };
            let known = targets.entry((stack, function, instance.key()));
            known.or_insert((target, Vec::new())).1.push((body, call));
        }
    }
    if targets.is_empty() {
        return Vec::new();
    }
    let mut callers: FxHashMap<BodyId, Vec<Made>> = FxHashMap::default();
    for (body, call) in calls() {
        if let Callee::Plain(callee) = call.callee {
            callers.entry(callee).or_default().push((body, call));
        }
    }
    let suppliers = FxHashMap::from_iter(suppliers::all(model).map(|it| (it.body, it)));
    let mut findings = Vec::new();
    for (target, calls) in targets.into_values() {
        for (body, way) in ways(model, &callers, calls) {
            // A body may hand its own function to another device.
            let supplier = suppliers
                .get(&body)
                .filter(|it| it.function != target.function);
            findings.extend(supplier.and_then(|&it| judge(cx, it, target, way)));
        }
    }
    findings
}

/// The bodies that make one of `calls`, or lead to one through ordinary functions. A body is visited
/// again only when it turns out to lead there in more builds.
fn ways<'m>(
    model: &Model,
    callers: &FxHashMap<BodyId, Vec<Made<'m>>>,
    calls: Vec<Made<'m>>,
) -> Ordered<BodyId, Way<'m>> {
    let (builds, mut ways) = (&model.builds, Ordered::<BodyId, Way>::default());
    let direct = calls
        .into_iter()
        .map(|(body, call)| (body, [call; 2], call.cond));
    let mut pending = VecDeque::from_iter(direct);
    while let Some((body, ends, cond)) = pending.pop_front() {
        let known = ways.get(&body).map_or(Cond::NEVER, |it| it.cond);
        let more = builds.and(cond, !known);
        if !builds.possible(more) || known != Cond::NEVER && builds.gave_up_on(more) {
            continue;
        }
        ways.entry(body).or_insert(Way { ends, cond }).cond = builds.or(known, cond);
        let callers = callers.get(&body).into_iter().flatten();
        pending.extend(
            callers.map(|&(caller, call)| (caller, [call, ends[1]], builds.and(call.cond, cond))),
        );
    }
    ways
}

fn judge(cx: &Context, supplier: Supplier, target: Target, way: Way) -> Option<Finding> {
    let model = cx.model;
    let mut cases: Vec<(StackId, Difference)> = Vec::new();
    for (stack, running, cond) in supplier.runs(cx) {
        let comparison = Comparison {
            cx,
            stacks: [stack, target.stack],
            caller: supplier.function,
        };
        let given = model.builds.and(cond, way.cond);
        let difference = comparison.of_call(target.function, target.instance, running, given);
        cases.extend(difference.map(|it| (stack, it)));
    }
    let stacks = Vec::from_iter(cases.iter().map(|(stack, it)| (*stack, it.cond)));
    let lead = cx.lead_stack(Lint::BypassedStack, &stacks)?;
    let (_, difference) = cases.iter().find(|it| it.0 == lead)?;

    let (function, named) = (
        &model.functions[target.function].name,
        &model.stacks[target.stack].name,
    );
    let message = format!(
        "{} calls `{function}` on `{named}`, whichever device runs it",
        supplier.name(model)
    );
    let mut finding = Finding::new(Lint::BypassedStack, Cond::ALWAYS, message);
    let [first, last] = way.ends.map(|it| it.place);
    if first != last {
        finding = finding.label(first, format!("this leads to `{named}::{function}`"));
    }
    let own = &model.stacks[lead].name;
    let skipped = match difference.on_own_stack {
        OnOwnStack::Runs => format!("`{own}` would have run this"),
        OnOwnStack::IsSkipped => format!("`{own}` would not have run this"),
        OnOwnStack::RunsEarlier => format!("`{own}` would have run this earlier"),
    };
    let finding = finding
        .label(last, format!("this goes through the tables of `{named}`"))
        .label(model.overrides[difference.id].place, skipped)
        .help(format!(
            "call `Self::{function}`; or, if this is meant, say `allow(bypassed_stack)` on {}",
            supplier.place_to_allow()
        ))
        .cause(format!("`{named}::{function}` is called for other devices"));
    Some(cx.in_stacks(supplier.involve(model, finding), &stacks))
}
