//! Which crates a package's unit tests and binaries cannot be linked with.

use rustc_hash::FxHashSet;

use crate::PackageId;
use crate::dependency::DependencyKind;
use crate::graph::Graph;

/// The normal dependencies between open packages, backwards.
pub(super) struct Dependents {
    /// For each package: who depends on it, and the position of that dependency.
    edges: Vec<Vec<(PackageId, usize)>>,
    /// Lower than that of each of the package's dependents.
    heights: Vec<usize>,
}

impl Dependents {
    pub fn new(graph: &Graph) -> Dependents {
        let mut edges = vec![Vec::new(); graph.ids().len()];
        let mut unranked = vec![0_usize; edges.len()];
        for id in graph.ids() {
            for (position, other) in linked(graph, id, DependencyKind::Normal) {
                edges[other.position()].push((id, position));
                unranked[id.position()] += 1;
            }
        }
        let mut heights = vec![0; edges.len()];
        let mut ready: Vec<_> = graph
            .ids()
            .filter(|id| unranked[id.position()] == 0)
            .collect();
        while let Some(id) = ready.pop() {
            for &(dependent, _) in &edges[id.position()] {
                let position = dependent.position();
                heights[position] = heights[position].max(heights[id.position()] + 1);
                unranked[position] -= 1;
                if unranked[position] == 0 {
                    ready.push(dependent);
                }
            }
        }
        Dependents { edges, heights }
    }

    /// The dependencies that lead to `library` from outside what its own tests pull in.
    pub fn excluded(&self, graph: &Graph, library: PackageId) -> Vec<(PackageId, usize)> {
        let height = self.heights[library.position()];
        let mut pulled_in = FxHashSet::default();
        let mut pending: Vec<_> = linked(graph, library, DependencyKind::Dev).collect();
        while let Some((_, id)) = pending.pop() {
            if self.heights[id.position()] > height && pulled_in.insert(id) {
                pending.extend(linked(graph, id, DependencyKind::Normal));
            }
        }
        let mut excluded = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![library];
        while let Some(id) = pending.pop() {
            for &(dependent, position) in &self.edges[id.position()] {
                if !pulled_in.contains(&dependent) {
                    excluded.push((dependent, position));
                } else if seen.insert(dependent) {
                    pending.push(dependent);
                }
            }
        }
        excluded
    }
}

fn linked(
    graph: &Graph,
    id: PackageId,
    kind: DependencyKind,
) -> impl Iterator<Item = (usize, PackageId)> {
    let dependencies = graph[id].dependencies().iter().enumerate();
    dependencies
        .filter(move |(_, it)| it.kind == kind)
        .filter_map(|(position, it)| Some((position, it.resolved?)))
        .filter(|&(_, other)| graph[other].is_linkable())
}
