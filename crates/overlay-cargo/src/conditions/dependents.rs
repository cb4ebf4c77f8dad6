//! Which crates a package's unit tests and binaries cannot be linked with.

use overlay_model::closure;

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
        // Only a package above the library can depend on it, which keeps this search short.
        let above = |id, kind| {
            let dependencies = linked(graph, id, kind).map(|it| it.1);
            dependencies.filter(|it| self.heights[it.position()] > self.heights[library.position()])
        };
        let tests_have = above(library, DependencyKind::Dev);
        let pulled_in = closure(tests_have, |id| above(id, DependencyKind::Normal));
        let mut excluded = Vec::new();
        closure([library], |id| {
            let edges = self.edges[id.position()].iter();
            excluded.extend(edges.clone().filter(|it| !pulled_in.contains(&it.0)));
            edges.map(|it| it.0).filter(|it| pulled_in.contains(it))
        });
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
