//! Looks for a path through a call graph that one build has all of.

use petgraph::graph::{EdgeIndex, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashMap;

use super::CallGraph;
use overlay_model::Cond;

pub enum Search {
    Found(Vec<EdgeIndex>, Cond),
    NotFound,
    GaveUp,
}

impl CallGraph<'_, '_> {
    /// The shortest path to a `goal`, over nodes that are `open`, whose conditions can all hold in
    /// one of the `given` builds. A node is visited again only in builds that are new to it.
    pub fn search(
        &self,
        from: NodeIndex,
        given: Cond,
        open: impl Fn(NodeIndex) -> bool,
        goal: impl Fn(NodeIndex) -> bool,
        steps_left: &mut usize,
    ) -> Search {
        let builds = &self.cx.model.builds;
        let mut visited: FxHashMap<NodeIndex, Cond> = FxHashMap::default();
        // Each with the state and the edge that led to it.
        let mut states = vec![(from, given, None::<(usize, EdgeIndex)>)];
        let mut current = 0;
        while let Some(&(node, cond, _)) = states.get(current) {
            for edge in self.graph.edges(node).filter(|edge| open(edge.target())) {
                let Some(left) = steps_left.checked_sub(1) else {
                    return Search::GaveUp;
                };
                *steps_left = left;
                let cond = builds.and(cond, edge.weight().cond);
                let before = visited.entry(edge.target()).or_insert(Cond::NEVER);
                if !builds.possible(builds.and(cond, !*before)) {
                    continue;
                }
                *before = builds.or(*before, cond);
                let step = Some((current, edge.id()));
                if goal(edge.target()) {
                    let back = std::iter::successors(step, |&(state, _)| states[state].2);
                    let mut path: Vec<EdgeIndex> = back.map(|(_, edge)| edge).collect();
                    path.reverse();
                    return Search::Found(path, cond);
                }
                states.push((edge.target(), cond, step));
            }
            current += 1;
        }
        Search::NotFound
    }
}

/// How many steps the searches through `nodes` nodes get between them, so that time stays linear.
pub fn search_budget(nodes: usize) -> usize {
    100_000 + 32 * nodes
}
