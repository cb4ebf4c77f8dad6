//! What can call what on any device: a cheap way to rule out most of the program.

use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use overlay_model::{BodyId, Call, Callee, FunctionId, Model, Override, TableId};

pub struct Overview {
    /// A node for each body, and then one for each function.
    pub graph: DiGraph<(), ()>,
    bodies: usize,
}

impl Overview {
    pub fn new(model: &Model, follow: impl Fn(&Call) -> bool) -> Self {
        let bodies = model.bodies.len();
        let mut it = Overview {
            graph: DiGraph::new(),
            bodies,
        };
        for _ in 0..bodies + model.functions.len() {
            it.graph.add_node(());
        }
        for (id, body) in model.bodies.iter() {
            for call in body.calls.iter().filter(|call| follow(call)) {
                if let Some(callee) = it.callee(call) {
                    it.graph.add_edge(it.body(id), callee, ());
                }
            }
        }
        let overrides = model.overrides.values().map(|it| (it.function, it.body));
        let bases = model.functions.iter().flat_map(|(id, function)| {
            (function.declarations.iter()).filter_map(move |it| Some((id, it.body?)))
        });
        for (function, body) in overrides.chain(bases) {
            it.graph.add_edge(it.function(function), it.body(body), ());
        }
        it
    }

    pub fn body(&self, id: BodyId) -> NodeIndex {
        NodeIndex::new(id.into_raw().into_u32() as usize)
    }

    fn function(&self, id: FunctionId) -> NodeIndex {
        NodeIndex::new(self.bodies + id.into_raw().into_u32() as usize)
    }

    /// `None` for `Next`, whose bodies are among those of the caller's own function.
    fn callee(&self, call: &Call) -> Option<NodeIndex> {
        match call.callee {
            Callee::Next => None,
            Callee::Device { function, .. } | Callee::Named { function, .. } => {
                Some(self.function(function))
            }
            Callee::Plain(body) => Some(self.body(body)),
        }
    }
}

/// The part of an overview that a lint could not rule out.
pub struct Suspects<'a> {
    overview: &'a Overview,
    nodes: FxHashSet<NodeIndex>,
    pub(super) overrides: FxHashMap<TableId, Vec<&'a Override>>,
    /// The functions whose base definitions are suspect.
    pub(super) bases: Vec<FunctionId>,
}

impl<'a> Suspects<'a> {
    pub fn new(model: &'a Model, overview: &'a Overview, nodes: FxHashSet<NodeIndex>) -> Self {
        let is_suspect = |body: BodyId| nodes.contains(&overview.body(body));
        let mut overrides: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for it in model.overrides.values().filter(|it| is_suspect(it.body)) {
            overrides.entry(it.table).or_default().push(it);
        }
        let bases = (model.functions.iter())
            .filter(|(_, it)| {
                it.declarations
                    .iter()
                    .filter_map(|it| it.body)
                    .any(is_suspect)
            })
            .map(|(id, _)| id)
            .collect();
        Suspects {
            overview,
            nodes,
            overrides,
            bases,
        }
    }

    pub(super) fn may_lead_on(&self, call: &Call) -> bool {
        (self.overview.callee(call)).is_none_or(|callee| self.nodes.contains(&callee))
    }
}
