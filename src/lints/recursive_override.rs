//! `recursive-override`: on some device a function always ends up calling itself.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::call_graph::{CallGraph, Overview, Search, Step, search_budget};
use super::{Context, Finding, Ordered, words};
use crate::model::{
    BodyId, Call, Callee, Cond, Domain, FunctionId, Lint, Override, Relation, StackId, TableId,
};

/// Calls past this many are left to the note that shows the cycle.
const CALLS_LABELLED: usize = 4;

/// By the bodies of each cycle, its finding and the stacks that have it.
type Cycles = Ordered<Vec<BodyId>, (Finding, Vec<(StackId, Cond)>)>;

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let model = cx.model;
    let mut calls = model.bodies.values().flat_map(|body| &body.calls);
    if !calls.any(|call| call.unconditional && matches!(call.callee, Callee::Device { .. })) {
        return Vec::new();
    }
    let overview = Overview::new(model, |call| call.unconditional);
    let suspects: FxHashSet<NodeIndex> = cyclic(&overview.graph).flatten().collect();
    let follow = |call: &Call| {
        call.unconditional
            && overview
                .callee(call)
                .is_none_or(|it| suspects.contains(&it))
    };
    let mut in_table: FxHashMap<TableId, Vec<&Override>> = FxHashMap::default();
    for it in model.overrides.values() {
        if suspects.contains(&overview.body(it.body)) {
            in_table.entry(it.table).or_default().push(it);
        }
    }
    let in_base: Vec<FunctionId> = (model.functions.iter())
        .filter(|(_, function)| {
            let mut bodies = function.declarations.iter().filter_map(|it| it.body);
            bodies.any(|body| suspects.contains(&overview.body(body)))
        })
        .map(|(id, _)| id)
        .collect();

    let mut cycles = Cycles::default();
    for (id, stack) in model.stacks.iter() {
        let mut graph = CallGraph::new(cx, id);
        let overrides = (stack.layers.iter()).filter_map(|layer| in_table.get(&layer.table));
        let starts = overrides
            .flatten()
            .map(|it| (it.function, Some(&it.domain)));
        for (function, domain) in starts.chain(in_base.iter().map(|&id| (id, None))) {
            let instances = match stack.implements {
                Some(_) => implemented(&graph, function, domain),
                None => Vec::from_iter(domain),
            };
            for instance in instances {
                graph.entry(function, instance);
            }
        }
        graph.expand(follow);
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

/// The stack's instances of a function, as far as they are within `domain`.
fn implemented<'m>(
    graph: &CallGraph<'_, 'm>,
    function: FunctionId,
    domain: Option<&'m Domain>,
) -> Vec<&'m Domain> {
    let Some(instances) = graph.instances(function) else {
        return Vec::new();
    };
    match domain {
        Some(domain) if domain.is_exact() => {
            Vec::from_iter(instances.get(domain.key()).map(|it| &it.instance))
        }
        _ => (instances.values().map(|it| &it.instance))
            .filter(|instance| {
                domain.is_none_or(|it| {
                    matches!(it.relation(instance), Relation::Same | Relation::Covers)
                })
            })
            .collect(),
    }
}

fn find_cycles(
    cx: &Context,
    stack: StackId,
    graph: &CallGraph,
    mut component: Vec<NodeIndex>,
    cycles: &mut Cycles,
) {
    let given = cx.model.stacks[stack].cond;
    let members: FxHashSet<NodeIndex> = component.iter().copied().collect();
    let mut steps_left = search_budget(members.len());
    let mut reported = FxHashSet::default();
    component.retain(|&node| matches!(graph.graph[node], Step::Override(..) | Step::Base(..)));
    component.sort_by_key(|&node| {
        let place = graph.override_at(node).map(|it| cx.order(it.place));
        (place.is_none(), place, node)
    });
    for start in component {
        if reported.contains(&start) {
            continue;
        }
        let open = |node| members.contains(&node);
        let (path, cond) = match graph.search(start, given, open, |it| it == start, &mut steps_left)
        {
            Search::Found(path, cond) => (path, cond),
            Search::NotFound => continue,
            Search::GaveUp if reported.is_empty() => (Vec::new(), given),
            // What else is in this knot shows once the cycles that were found are gone.
            Search::GaveUp => break,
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

/// `nodes` starts and ends with the same body. An empty `path` is one that could not be found.
fn finding(cx: &Context, graph: &CallGraph, nodes: &[NodeIndex], path: &[EdgeIndex]) -> Finding {
    let model = cx.model;
    let (Step::Override(lookup, index) | Step::Base(lookup, index)) = graph.graph[nodes[0]] else {
        unreachable!("searches start at overrides and base definitions")
    };
    let looked_up = &graph.lookups[lookup];
    let function = &model.functions[looked_up.function];
    let calls: Vec<_> = path
        .iter()
        .filter_map(|&it| graph.graph[it].place)
        .collect();
    let start = graph.override_at(nodes[0]);
    let (message, place, unit) = match start {
        Some(it) => {
            let name = words::overridden(model, it);
            let table = &model.tables[it.table].path;
            (
                format!("`{name}` in `{table}` calls itself for ever"),
                it.place,
                Some(it.unit),
            )
        }
        None => {
            let message = format!("the base `{}` calls itself for ever", function.name);
            let unit = function.interface.map(|id| model.interfaces[id].unit);
            (message, function.declarations[index].place, unit)
        }
    };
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
    match (start, calls.len()) {
        (Some(_), 1) => finding.help(cx.say(
            format!("`Self::{name}` starts again at the top of the stack; call `Next::{name}`"),
            format!(
                "on the device this call of `{name}` finds the override again; call something else"
            ),
        )),
        _ => finding
            .note(format!("the cycle is {}", graph.describe(nodes)))
            .help("override one of these with a body that does not call the next"),
    }
}
