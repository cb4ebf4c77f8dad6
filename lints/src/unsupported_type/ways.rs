//! The ways from the calls on a device to the goals of its call graph.

use std::collections::VecDeque;

use petgraph::Direction::Incoming;
use petgraph::graph::{EdgeIndex, NodeIndex};
use petgraph::visit::EdgeRef;

use crate::call_graph::{CallGraph, PathSearch, Route, Step, StepBudget};
use overlay_model::{Builds, Cond};

/// How far a way is walked; its end is known without that.
const EDGES_WALKED: usize = 100;

pub(super) struct Ways<'g, 'm> {
    builds: &'g Builds,
    graph: &'g CallGraph<'g, 'm>,
    /// By node, the shortest way to a goal, whether or not any build has all of it.
    shortest: Vec<Option<Way>>,
    budget: StepBudget,
}

#[derive(Clone, Copy)]
struct Way {
    first: Option<EdgeIndex>,
    /// The body that has the goal, and the goal.
    end: [NodeIndex; 2],
    cond: Cond,
}

pub(super) struct Trace {
    /// The middle of a very long way is left out.
    pub nodes: Vec<NodeIndex>,
    pub cond: Cond,
    pub undecided: bool,
}

impl<'g, 'm> Ways<'g, 'm> {
    /// Searches backwards from all goals at once, over the nodes that are `open`.
    pub fn new(
        builds: &'g Builds,
        graph: &'g CallGraph<'g, 'm>,
        open: impl Fn(NodeIndex) -> bool,
    ) -> Self {
        let mut shortest: Vec<Option<Way>> = vec![None; graph.graph.node_count()];
        let mut queue = VecDeque::new();
        for node in graph.graph.node_indices().filter(|&it| is_goal(graph, it)) {
            let way = Way {
                first: None,
                end: [node, node],
                cond: Cond::ALWAYS,
            };
            shortest[node.index()] = Some(way);
            queue.push_back((node, way));
        }
        while let Some((node, rest)) = queue.pop_front() {
            for edge in graph.graph.edges_directed(node, Incoming) {
                if shortest[edge.source().index()].is_none() && open(edge.source()) {
                    let way = Way {
                        first: Some(edge.id()),
                        end: rest.first.map_or([edge.source(), node], |_| rest.end),
                        cond: builds.and(rest.cond, edge.weight().cond),
                    };
                    shortest[edge.source().index()] = Some(way);
                    queue.push_back((edge.source(), way));
                }
            }
        }
        Ways {
            builds,
            graph,
            budget: StepBudget::for_nodes(shortest.len()),
            shortest,
        }
    }

    /// A way from `root` that one of the `given` builds has all of.
    pub fn trace(&mut self, root: NodeIndex, given: Cond) -> Option<Trace> {
        let (graph, shortest) = (self.graph, &self.shortest);
        let way = shortest[root.index()].filter(|_| self.builds.possible(given))?;
        let next = |edge: &EdgeIndex| shortest[graph.target(*edge).index()]?.first;
        let edges = std::iter::successors(way.first, next).take(EDGES_WALKED);
        let mut nodes: Vec<NodeIndex> = edges.map(|edge| graph.target(edge)).collect();
        nodes.retain(|node| !way.end.contains(node));
        nodes.extend(way.end);
        let (mut cond, mut undecided) = (self.builds.and(given, way.cond), false);
        if !self.builds.possible(cond) {
            let open = |node: NodeIndex| shortest[node.index()].is_some();
            let goal = |node| is_goal(graph, node);
            let search = PathSearch {
                graph,
                from: root,
                open: &open,
                goal: &goal,
            };
            match search.run(given, &mut self.budget) {
                Route::Found(path, found) => {
                    nodes = path.into_iter().map(|edge| graph.target(edge)).collect();
                    cond = found;
                }
                Route::NotFound => return None,
                Route::GaveUp => (cond, undecided) = (given, true),
            }
        }
        Some(Trace {
            nodes,
            cond,
            undecided,
        })
    }
}

fn is_goal(graph: &CallGraph, node: NodeIndex) -> bool {
    matches!(graph.graph[node], Step::Goal(_))
}
