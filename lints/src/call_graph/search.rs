//! Looks for a path through a call graph that one build has all of.
//!
//! 1. A breadth-first search visits each node once, with the condition of the first path to it. That
//!    finds nearly every path, and can miss one only where two paths to a node need different builds.
//! 2. If it may have missed one, a forward dataflow analysis gives each node a formula for the builds
//!    in which it is reached. The solver then picks a build that reaches a goal, and the first search
//!    is repeated in that one build, where it misses nothing.

use std::collections::VecDeque;

use overlay_model::Cond;
use petgraph::graph::{EdgeIndex, NodeIndex};
use petgraph::visit::{DfsPostOrder, EdgeRef, NodeFiltered};
use rustc_hash::{FxHashMap, FxHashSet};

use super::CallGraph;

pub enum Route {
    /// Its edges, and the builds that have them all.
    Found(Vec<EdgeIndex>, Cond),
    NotFound,
    GaveUp,
}

/// The edges that the searches of one graph may still look at, so that time stays linear.
pub struct StepBudget(usize);

struct OutOfSteps;

impl StepBudget {
    pub fn for_nodes(nodes: usize) -> Self {
        StepBudget(100_000 + 32 * nodes)
    }

    fn spend(&mut self) -> Result<(), OutOfSteps> {
        self.0 = self.0.checked_sub(1).ok_or(OutOfSteps)?;
        Ok(())
    }
}

pub struct PathSearch<'a> {
    pub graph: &'a CallGraph<'a, 'a>,
    pub from: NodeIndex,
    /// The nodes that a path may go through.
    pub open: &'a dyn Fn(NodeIndex) -> bool,
    pub goal: &'a dyn Fn(NodeIndex) -> bool,
}

enum SweepResult {
    Path(Vec<EdgeIndex>),
    NoPath,
    MayHaveMissedOne,
}

impl PathSearch<'_> {
    /// A short path to a goal whose conditions can all hold in one of the `given` builds.
    pub fn run(&self, given: Cond, budget: &mut StepBudget) -> Route {
        match self.find(given, budget) {
            Ok(Some(path)) => {
                let conds = path.iter().map(|&edge| self.graph.graph[edge].cond);
                let cond = self.graph.builds().all(conds.chain([given]));
                Route::Found(path, cond)
            }
            Ok(None) => Route::NotFound,
            Err(OutOfSteps) => Route::GaveUp,
        }
    }

    fn find(
        &self,
        given: Cond,
        budget: &mut StepBudget,
    ) -> Result<Option<Vec<EdgeIndex>>, OutOfSteps> {
        match self.breadth_first(given, budget)? {
            SweepResult::Path(path) => return Ok(Some(path)),
            SweepResult::NoPath => return Ok(None),
            SweepResult::MayHaveMissedOne => {}
        }
        let builds = self.graph.builds();
        let reaching = self.builds_reaching_a_goal(given, budget)?;
        if !builds.possible(reaching) {
            return Ok(None);
        }
        let example = builds.example(reaching, &[]).ok_or(OutOfSteps)?;
        let settings = builds.switches(reaching).into_iter();
        let build = builds.all(settings.map(|it| if example.has(it) { it.on() } else { !it.on() }));
        match self.breadth_first(builds.and(given, build), budget)? {
            SweepResult::Path(path) => Ok(Some(path)),
            SweepResult::NoPath | SweepResult::MayHaveMissedOne => Err(OutOfSteps),
        }
    }

    fn breadth_first(
        &self,
        given: Cond,
        budget: &mut StepBudget,
    ) -> Result<SweepResult, OutOfSteps> {
        let (graph, builds) = (&self.graph.graph, self.graph.builds());
        // For each visited node, the edge that led to it and the condition of that path.
        let mut visited: FxHashMap<NodeIndex, (EdgeIndex, Cond)> = FxHashMap::default();
        let mut queue = VecDeque::from([(self.from, given)]);
        let mut outcome = SweepResult::NoPath;
        while let Some((node, cond)) = queue.pop_front() {
            for edge in graph.edges(node).filter(|it| (self.open)(it.target())) {
                budget.spend()?;
                let (next, cond) = (edge.target(), builds.and(cond, edge.weight().cond));
                if let Some(&(_, first)) = visited.get(&next) {
                    if first != given && first != cond {
                        outcome = SweepResult::MayHaveMissedOne;
                    }
                } else if (next != self.from || (self.goal)(next)) && builds.possible(cond) {
                    visited.insert(next, (edge.id(), cond));
                    if (self.goal)(next) {
                        let earlier = |edge: &EdgeIndex| {
                            let source = graph.raw_edges()[edge.index()].source();
                            (source != self.from).then(|| visited[&source].0)
                        };
                        let mut path =
                            Vec::from_iter(std::iter::successors(Some(edge.id()), earlier));
                        path.reverse();
                        return Ok(SweepResult::Path(path));
                    }
                    queue.push_back((next, cond));
                }
            }
        }
        Ok(outcome)
    }

    /// One pass in reverse postorder follows every path that takes no back edge. A path with no
    /// repeated node enters each loop head by a back edge at most once, which bounds the passes.
    fn builds_reaching_a_goal(
        &self,
        given: Cond,
        budget: &mut StepBudget,
    ) -> Result<Cond, OutOfSteps> {
        let (graph, builds) = (&self.graph.graph, self.graph.builds());
        let inner = |node| node == self.from || (self.open)(node) && !(self.goal)(node);
        let filtered = NodeFiltered::from_fn(graph, inner);
        let mut walk = DfsPostOrder::new(&filtered, self.from);
        let mut order = Vec::from_iter(std::iter::from_fn(|| walk.next(&filtered)));
        order.reverse();
        let position: FxHashMap<NodeIndex, usize> = order.iter().copied().zip(0..).collect();

        let mut reached = vec![Cond::NEVER; order.len()];
        reached[0] = given;
        let mut loop_heads = FxHashSet::default();
        for pass in 0.. {
            let mut at_goal = Vec::new();
            for (index, &node) in order.iter().enumerate() {
                for edge in graph.edges(node).filter(|it| (self.open)(it.target())) {
                    budget.spend()?;
                    let cond = builds.and(reached[index], edge.weight().cond);
                    if (self.goal)(edge.target()) {
                        at_goal.push(cond);
                    } else if let next @ 1.. = position[&edge.target()] {
                        reached[next] = builds.or(reached[next], cond);
                        loop_heads.extend((next <= index).then_some(next));
                    }
                }
            }
            if pass == loop_heads.len() {
                return Ok(builds.any(at_goal));
            }
        }
        unreachable!("there are no more loop heads than nodes")
    }
}
