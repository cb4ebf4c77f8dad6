//! `recursive-override`: on some device a function always ends up calling itself.

use petgraph::Direction::Incoming;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use rustc_hash::FxHashSet;

use super::call_graph::{CallGraph, Overview, PathSearch, Route, StepBudget, Suspects};
use super::{Context, Finding, Ordered, words};
use crate::Lint;
use overlay_model::{BodyId, Call, Callee, Cond, StackId};

/// Calls past this many are left to the note that shows the cycle.
const CALLS_LABELLED: usize = 4;

/// By the bodies of each cycle, its finding and the stacks that have it.
type Cycles = Ordered<Vec<BodyId>, (Finding, Vec<(StackId, Cond)>)>;

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let model = cx.model;
    let mut calls = model.bodies.values().flat_map(|body| &body.calls);
    if !calls.any(|call| {
        call.unconditional && matches!(call.callee, Callee::Device { .. } | Callee::Named { .. })
    }) {
        return Vec::new();
    }
    let overview = Overview::new(model, |call| call.unconditional);
    let suspects = Suspects::new(
        model,
        &overview,
        cyclic(&overview.graph).flatten().collect(),
    );
    let mut cycles = Cycles::default();
    for (id, _) in model.stacks.iter() {
        let graph = CallGraph::new(cx, id, &suspects, |call| call.unconditional);
        for component in cyclic(&graph.graph) {
            find_cycles(cx, id, &graph, component, &mut cycles);
        }
    }
    let cycles = cycles.into_values();
    (cycles.map(|(finding, stacks)| cx.in_stacks(finding, &stacks))).collect()
}

/// The sets of nodes that can all reach each other. A node never has an edge to itself but for
/// an ordinary function, whose recursion is rustc's to report.
fn cyclic<N, E>(graph: &DiGraph<N, E>) -> impl Iterator<Item = Vec<NodeIndex>> {
    kosaraju_scc(graph).into_iter().filter(|it| it.len() > 1)
}

fn find_cycles(
    cx: &Context,
    stack: StackId,
    graph: &CallGraph,
    mut component: Vec<NodeIndex>,
    cycles: &mut Cycles,
) {
    let given = cx.model.stacks[stack].cond;
    let mut members: FxHashSet<NodeIndex> = component.iter().copied().collect();
    let mut budget = StepBudget::for_nodes(members.len());
    let mut reported = FxHashSet::default();
    // A cycle that stays on a named device is found from that one.
    component.retain(|&node| graph.place(node).is_some() && graph.looked_up(node).stack == stack);
    component.sort_by_key(|&node| {
        let place = graph.override_at(node).map(|it| cx.order(it.place));
        (place.is_none(), place, node)
    });
    for start in component {
        if reported.contains(&start) || !members.contains(&start) {
            continue;
        }
        let search = PathSearch {
            graph,
            from: start,
            open: &|node| members.contains(&node),
            goal: &|node| node == start,
        };
        let (path, cond) = match search.run(given, &mut budget) {
            Route::Found(path, cond) => (path, cond),
            Route::NotFound => {
                remove_from_cycles(graph, &mut members, start);
                continue;
            }
            Route::GaveUp if reported.is_empty() => (Vec::new(), given),
            // Any other cycle among these bodies is found once the reported ones are mended.
            Route::GaveUp => break,
        };
        let targets = path.iter().map(|&edge| graph.target(edge));
        let nodes: Vec<NodeIndex> = std::iter::once(start).chain(targets).collect();
        reported.extend(nodes.iter().copied());
        let mut bodies: Vec<BodyId> = nodes.iter().filter_map(|&it| graph.body(it)).collect();
        bodies.sort_unstable();
        bodies.dedup();
        let (_, stacks) = (cycles.entry(bodies))
            .or_insert_with(|| (finding(cx, graph, &nodes, &path), Vec::new()));
        stacks.push((stack, cond));
    }
}

/// Removes a node that is on no cycle, and with it those that no other member leads to any longer.
fn remove_from_cycles(graph: &CallGraph, members: &mut FxHashSet<NodeIndex>, node: NodeIndex) {
    let mut pending = vec![node];
    while let Some(node) = pending.pop() {
        if members.remove(&node) {
            let is_entered = |next| {
                graph
                    .graph
                    .neighbors_directed(next, Incoming)
                    .any(|it| members.contains(&it))
            };
            pending.extend(
                graph
                    .graph
                    .neighbors(node)
                    .filter(|&next| !is_entered(next)),
            );
        }
    }
}

/// `nodes` starts and ends with the same body. An empty `path` is one that could not be found.
fn finding(cx: &Context, graph: &CallGraph, nodes: &[NodeIndex], path: &[EdgeIndex]) -> Finding {
    let model = cx.model;
    let function = &model.functions[graph.looked_up(nodes[0]).function];
    let calls: Vec<_> = path
        .iter()
        .filter_map(|&it| graph.graph[it].place)
        .collect();
    let start = graph.override_at(nodes[0]);
    let (subject, unit) = match start {
        Some(it) => {
            let table = &model.tables[it.table].path;
            (
                format!("`{}` in `{table}`", words::overridden(model, it)),
                Some(it.unit),
            )
        }
        None => {
            let unit = function.interface.map(|id| model.interfaces[id].unit);
            (format!("the base `{}`", function.name), unit)
        }
    };
    let message = format!("{subject} calls itself for ever");
    let place = graph
        .place(nodes[0])
        .expect("searches start at overrides and base definitions");
    let mut finding = Finding::new(Lint::RecursiveOverride, Cond::ALWAYS, message)
        .label(place, "this never returns");
    finding.units.extend(unit);
    finding.undecided = path.is_empty();
    for it in nodes.iter().filter_map(|&node| graph.override_at(node)) {
        finding = finding.involving(it.unit, &it.waivers);
    }
    for (index, &call) in calls.iter().enumerate().take(CALLS_LABELLED) {
        if finding.labels.iter().all(|label| label.place != call) {
            let last = index + 1 == calls.len();
            let text = if last {
                "this call leads back to it"
            } else {
                "it always makes this call"
            };
            finding = finding.label(call, text);
        }
    }
    let name = &function.name;
    let is_own_call =
        |call: &Call| matches!(call.callee, Callee::Device { .. }) && calls == [call.place];
    let cycle = format!("the cycle is {}", graph.describe(nodes));
    // No other override or base definition is on the cycle.
    let is_alone = nodes
        .iter()
        .filter(|&&it| graph.place(it).is_some())
        .count()
        == 2;
    match start {
        Some(it) if model.bodies[it.body].calls.iter().any(is_own_call) => finding.help(cx.say(
            format!("`Self::{name}` starts again at the top of the stack; call `Next::{name}`"),
            format!(
                "on the device this call of `{name}` finds the override again; call something else"
            ),
        )),
        Some(_) if is_alone => finding.note(cycle).help(format!(
            "a call on the device starts again at the top of its stack; call `Next::{name}`"
        )),
        None if is_alone && calls.len() > 1 => finding
            .note(cycle)
            .help("give the base definition code of its own, which makes no such call"),
        _ => finding
            .note(cycle)
            .help("override one of these with a body that does not call the next"),
    }
}
