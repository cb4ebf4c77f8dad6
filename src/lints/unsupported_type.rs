//! `unsupported-type`: a function computes in a type that the device lacks.

use petgraph::Direction::Incoming;
use petgraph::graph::{EdgeIndex, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::call_graph::{CallGraph, Overview, Search, Step, search_budget};
use super::{Context, Finding, Ordered, words};
use crate::model::{
    Body, Callee, Cond, Domain, FunctionId, InterfaceId, Lint, Model, Place, Signature, StackId, Ty,
};

/// How far a finding walks its path; the end is known without that.
const EDGES_WALKED: usize = 100;

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let model = cx.model;
    let mut lacking: Ordered<&str, Vec<StackId>> = Ordered::default();
    for (id, stack) in model.stacks.iter() {
        for name in &stack.lacks {
            lacking.entry(name).or_default().push(id);
        }
    }
    if lacking.is_empty() {
        return Vec::new();
    }
    let overview = Overview::new(model, |_| true);
    let mut findings = Vec::new();
    for (name, stacks) in lacking {
        let lacked = Lacked::new(cx, &overview, name);
        for stack in stacks {
            lacked.check_stack(stack, &mut findings);
        }
    }
    findings
}

struct Lacked<'a, 'm> {
    cx: &'a Context<'m>,
    overview: &'a Overview,
    name: &'a str,
    /// What leads to a use of the type on some device.
    suspects: FxHashSet<NodeIndex>,
    suspect_functions: FxHashMap<InterfaceId, Vec<FunctionId>>,
}

/// The shortest way from a node to a use, whether or not any build has all of it.
#[derive(Clone, Copy)]
struct Way {
    first: Option<EdgeIndex>,
    /// The body that has the use, and the use.
    end: (NodeIndex, NodeIndex),
    cond: Cond,
}

impl<'a, 'm> Lacked<'a, 'm> {
    fn new(cx: &'a Context<'m>, overview: &'a Overview, name: &'a str) -> Self {
        let model = cx.model;
        let mut pending: Vec<NodeIndex> = (model.bodies.iter())
            .filter(|(_, body)| uses(model, body, name).next().is_some())
            .map(|(id, _)| overview.body(id))
            .collect();
        let mut suspects = FxHashSet::default();
        while let Some(node) = pending.pop() {
            if suspects.insert(node) {
                pending.extend(overview.graph.neighbors_directed(node, Incoming));
            }
        }
        let mut suspect_functions: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (id, function) in model.functions.iter() {
            if let Some(interface) = function.interface
                && suspects.contains(&overview.function(id))
            {
                suspect_functions.entry(interface).or_default().push(id);
            }
        }
        Lacked {
            cx,
            overview,
            name,
            suspects,
            suspect_functions,
        }
    }

    fn check_stack(&self, id: StackId, findings: &mut Vec<Finding>) {
        let (model, builds) = (self.cx.model, &self.cx.model.builds);
        let stack = &model.stacks[id];
        let mut graph = CallGraph::new(self.cx, id);
        let mut roots = Vec::new();
        for it in stack.implements.iter().flatten() {
            for &function in self
                .suspect_functions
                .get(&it.interface)
                .into_iter()
                .flatten()
            {
                let promised = !declared_with(model, function, &it.instance, self.name);
                let declarations = model.functions[function].declarations.iter();
                let declared = builds.any(declarations.map(|it| it.cond));
                let given = builds.all([stack.cond, it.cond, declared, promised]);
                if given != Cond::NEVER {
                    roots.push((graph.entry(function, &it.instance), given));
                }
            }
        }
        graph.expand(|call| {
            (self.overview.callee(call)).is_none_or(|callee| self.suspects.contains(&callee))
        });
        let first_use = graph.graph.node_count();
        for node in graph.graph.node_indices() {
            let body = graph.body(node).map(|body| &model.bodies[body]);
            for (place, cond) in body.into_iter().flat_map(|it| uses(model, it, self.name)) {
                graph.connect(node, Step::Goal(place), cond, Some(place));
            }
        }

        let ways = self.shortest_ways(&graph, first_use);
        let mut steps_left = search_budget(ways.len());
        for (root, given) in roots {
            let Some(way) = ways[root.index()] else {
                continue;
            };
            let next = |edge: &EdgeIndex| ways[graph.target(*edge).index()]?.first;
            let shortest = std::iter::successors(way.first, next).take(EDGES_WALKED);
            let mut nodes: Vec<NodeIndex> = shortest.map(|edge| graph.target(edge)).collect();
            if nodes.last() != Some(&way.end.1) {
                nodes.retain(|&node| node != way.end.0);
                nodes.extend([way.end.0, way.end.1]);
            }
            let mut cond = builds.and(given, way.cond);
            let mut undecided = false;
            if !builds.possible(cond) {
                let open = |node: NodeIndex| ways[node.index()].is_some();
                let goal = |node: NodeIndex| node.index() >= first_use;
                match graph.search(root, given, open, goal, &mut steps_left) {
                    Search::Found(path, found) => {
                        nodes = path.into_iter().map(|edge| graph.target(edge)).collect();
                        cond = found;
                    }
                    Search::NotFound => continue,
                    Search::GaveUp => (cond, undecided) = (given, true),
                }
            }
            let mut finding = self.finding(id, &graph, root, &nodes, cond);
            finding.undecided = undecided;
            findings.push(finding);
        }
    }

    /// Searches backwards from all uses at once, which are the nodes from `first_use` on.
    fn shortest_ways(&self, graph: &CallGraph, first_use: usize) -> Vec<Option<Way>> {
        let mut ways: Vec<Option<Way>> = vec![None; graph.graph.node_count()];
        let mut queue = std::collections::VecDeque::new();
        for node in graph.graph.node_indices().skip(first_use) {
            let way = Way {
                first: None,
                end: (node, node),
                cond: Cond::ALWAYS,
            };
            ways[node.index()] = Some(way);
            queue.push_back((node, way));
        }
        while let Some((node, rest)) = queue.pop_front() {
            for edge in graph.graph.edges_directed(node, Incoming) {
                if ways[edge.source().index()].is_none() {
                    let way = Way {
                        first: Some(edge.id()),
                        end: rest.first.map_or((edge.source(), node), |_| rest.end),
                        cond: self.cx.model.builds.and(rest.cond, edge.weight().cond),
                    };
                    ways[edge.source().index()] = Some(way);
                    queue.push_back((edge.source(), way));
                }
            }
        }
        ways
    }

    fn finding(
        &self,
        stack: StackId,
        graph: &CallGraph,
        root: NodeIndex,
        nodes: &[NodeIndex],
        cond: Cond,
    ) -> Finding {
        let (model, lacked) = (self.cx.model, self.name);
        let stack = &model.stacks[stack];
        let Step::Level(lookup, _) = graph.graph[root] else {
            unreachable!("a call starts at the top of the stack")
        };
        let looked_up = &graph.lookups[lookup];
        let name = words::call(model, looked_up.function, looked_up.instance);
        let message = format!(
            "`{name}` computes in `{lacked}`, which `{}` lacks",
            stack.path
        );
        let mut finding = Finding::new(Lint::UnsupportedType, cond, message)
            .at_stack(stack, format!("this stack lacks `{lacked}`"));
        let winner = nodes.iter().find(|&&node| graph.body(node).is_some());
        let winner = winner.and_then(|&node| match graph.graph[node] {
            Step::Base(_, index) => {
                Some(model.functions[looked_up.function].declarations[index].place)
            }
            _ => graph.override_at(node).map(|it| it.place),
        });
        if let Some(place) = winner {
            finding = finding.label(place, format!("`{name}` resolves to this"));
        }
        for &node in nodes {
            if let Some(it) = graph.override_at(node) {
                finding = finding.involving(it.unit, &it.waivers);
            } else if let Step::Goal(place) = graph.graph[node]
                && Some(place) != winner
            {
                finding = finding.label(place, format!("`{lacked}` is used here"));
            }
        }
        if nodes.iter().filter(|&&it| graph.body(it).is_some()).count() > 1 {
            finding = finding.note(format!("the calls are {}", graph.describe(nodes)));
        }
        finding
            .help(format!(
                "stack a table whose `{name}` does without `{lacked}`"
            ))
            .cause(format!(
                "`{}` needs a table that avoids `{lacked}`",
                stack.path
            ))
    }
}

/// Where a body computes in the type, or calls a function that takes or returns it.
fn uses(model: &Model, body: &Body, name: &str) -> impl Iterator<Item = (Place, Cond)> {
    let direct = body.type_uses.iter().filter(move |it| it.name == name);
    let calls = body.calls.iter().filter_map(move |call| {
        let Callee::Device { function, instance } = &call.callee else {
            return None;
        };
        let cond = (model.builds).and(call.cond, declared_with(model, *function, instance, name));
        (cond != Cond::NEVER).then_some((call.place, cond))
    });
    direct.map(|it| (it.place, it.cond)).chain(calls)
}

/// The builds in which a function has the type in its signature.
fn declared_with(model: &Model, function: FunctionId, instance: &Domain, name: &str) -> Cond {
    let declarations = model.functions[function].declarations.iter();
    model.builds.any(declarations.map(|it| {
        let Signature {
            parameters, result, ..
        } = &it.signature;
        let types = parameters.iter().chain([result]);
        let mentioned = types.map(|ty| mentions(model, ty, instance.key(), name));
        model.builds.and(it.cond, model.builds.any(mentioned))
    }))
}

fn mentions(model: &Model, ty: &Ty, instance: &[Ty], lacked: &str) -> Cond {
    let builds = &model.builds;
    let inner = |ty| mentions(model, ty, instance, lacked);
    match ty {
        Ty::Named { name, .. } if **name == *lacked => Cond::ALWAYS,
        Ty::Named { arguments, .. } => builds.any(arguments.iter().map(inner)),
        Ty::Choice(choices) => builds.any(
            choices
                .iter()
                .map(|(cond, ty)| builds.and(*cond, inner(ty))),
        ),
        Ty::Parameter(index) => (instance.get(*index as usize))
            .map_or(Cond::NEVER, |ty| mentions(model, ty, &[], lacked)),
        Ty::Unknown(text)
            if text
                .split(|c: char| !c.is_alphanumeric())
                .any(|it| it == lacked) =>
        {
            Cond::ALWAYS
        }
        _ => Cond::NEVER,
    }
}
