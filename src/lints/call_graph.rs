//! What calls what on one device, and in which builds.

use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashMap;

use super::{Context, Ordered, words};
use crate::model::{
    BodyId, Call, Callee, Chain, Cond, Domain, FunctionId, Implemented, InterfaceId, Model,
    Override, Place, StackId, Ty,
};

/// What can call what on any device: a cheap way to rule out most of the program.
pub(super) struct Overview {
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

    pub fn function(&self, id: FunctionId) -> NodeIndex {
        NodeIndex::new(self.bodies + id.into_raw().into_u32() as usize)
    }

    /// `None` for `Next`, whose bodies are among those of the caller's own function.
    pub fn callee(&self, call: &Call) -> Option<NodeIndex> {
        match call.callee {
            Callee::Next => None,
            Callee::Device { function, .. } => Some(self.function(function)),
            Callee::Plain(body) => Some(self.body(body)),
        }
    }
}

/// The numbers index [`CallGraph::lookups`], and then a chain's links or a function's declarations.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Step {
    /// Lookup has come down to this link.
    Level(usize, usize),
    Override(usize, usize),
    Base(usize, usize),
    Plain(BodyId),
    /// Something that a lint is looking for.
    Goal(Place),
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    /// [`Cond::ALWAYS`] when it is there in every build of the stack.
    pub cond: Cond,
    /// The call, if it is one.
    pub place: Option<Place>,
}

pub(super) struct LookedUp<'m> {
    pub function: FunctionId,
    pub instance: &'m Domain,
    chain: Chain,
}

pub(super) struct CallGraph<'c, 'm> {
    cx: &'c Context<'m>,
    stack: StackId,
    pub graph: DiGraph<Step, Edge>,
    pub lookups: Ordered<(FunctionId, &'m [Ty]), LookedUp<'m>>,
    nodes: FxHashMap<Step, NodeIndex>,
    expanded: usize,
    instances: FxHashMap<InterfaceId, Ordered<&'m [Ty], &'m Implemented>>,
}

pub(super) enum Search {
    Found(Vec<EdgeIndex>, Cond),
    NotFound,
    GaveUp,
}

impl<'c, 'm> CallGraph<'c, 'm> {
    pub fn new(cx: &'c Context<'m>, stack: StackId) -> Self {
        let mut instances: FxHashMap<_, Ordered<_, _>> = FxHashMap::default();
        for it in cx.model.stacks[stack].implements.iter().flatten() {
            let of_interface = instances.entry(it.interface).or_default();
            of_interface.insert(it.instance.key(), it);
        }
        CallGraph {
            cx,
            stack,
            graph: DiGraph::new(),
            lookups: Ordered::default(),
            nodes: FxHashMap::default(),
            expanded: 0,
            instances,
        }
    }

    /// The instances of a function that the stack implements.
    pub fn instances(&self, function: FunctionId) -> Option<&Ordered<&'m [Ty], &'m Implemented>> {
        self.instances
            .get(&self.cx.model.functions[function].interface?)
    }

    /// The node at which a call on the device starts.
    pub fn entry(&mut self, function: FunctionId, instance: &'m Domain) -> NodeIndex {
        let entry = self.lookups.entry((function, instance.key()));
        let lookup = entry.index();
        entry.or_insert_with(|| LookedUp {
            function,
            instance,
            chain: self.cx.lookup.chain(self.stack, function, instance),
        });
        self.node(Step::Level(lookup, 0))
    }

    fn node(&mut self, step: Step) -> NodeIndex {
        *(self.nodes.entry(step)).or_insert_with(|| self.graph.add_node(step))
    }

    /// Adds all that the entries lead to, through the calls that `follow` picks.
    pub fn expand(&mut self, follow: impl Fn(&Call) -> bool) {
        let model = self.cx.model;
        while self.expanded < self.graph.node_count() {
            let from = NodeIndex::new(self.expanded);
            self.expanded += 1;
            let step = self.graph[from];
            if let Step::Level(lookup, level) = step {
                self.expand_level(from, lookup, level);
            }
            let calls = self.body(from).map(|body| &model.bodies[body].calls);
            for call in calls.into_iter().flatten().filter(|call| follow(call)) {
                if let Some(to) = self.callee(step, call) {
                    self.connect(from, to, call.cond, Some(call.place));
                }
            }
        }
    }

    fn expand_level(&mut self, from: NodeIndex, lookup: usize, level: usize) {
        let model = self.cx.model;
        let LookedUp {
            function, chain, ..
        } = &self.lookups[lookup];
        if let Some(link) = chain.links.get(level) {
            let present = self.simplify(link.present);
            self.connect(from, Step::Override(lookup, level), present, None);
            self.connect(from, Step::Level(lookup, level + 1), !present, None);
        } else {
            for (index, it) in model.functions[*function].declarations.iter().enumerate() {
                self.connect(from, Step::Base(lookup, index), it.cond, None);
            }
        }
    }

    fn callee(&mut self, caller: Step, call: &'m Call) -> Option<Step> {
        match (&call.callee, caller) {
            (Callee::Plain(body), _) => Some(Step::Plain(*body)),
            (Callee::Next, Step::Override(lookup, level)) => {
                let below = self.lookups[lookup].chain.links[level].below;
                Some(Step::Level(lookup, below))
            }
            (Callee::Next, _) => None,
            (Callee::Device { function, instance }, _) => {
                let arguments = match caller {
                    Step::Override(lookup, _) | Step::Base(lookup, _) => {
                        self.lookups[lookup].instance.key()
                    }
                    _ => &[],
                };
                let instance = self.instance(*function, instance, arguments)?;
                let entry = self.entry(*function, instance);
                Some(self.graph[entry])
            }
        }
    }

    /// The instance that a call means, if that can be told without type inference.
    fn instance(
        &self,
        function: FunctionId,
        written: &'m Domain,
        arguments: &[Ty],
    ) -> Option<&'m Domain> {
        if written.is_exact() || self.cx.model.stacks[self.stack].implements.is_none() {
            return Some(written);
        }
        let instances = self.instances(function)?;
        let key: Vec<Ty> = (written.key().iter().map(|ty| substitute(ty, arguments))).collect();
        let instances: &Ordered<&[Ty], &'m Implemented> = instances;
        let only = instances.first().filter(|_| instances.len() == 1);
        let implemented = instances.get(&key[..]).or(only.map(|(_, it)| it))?;
        Some(&implemented.instance)
    }

    pub fn connect(&mut self, from: NodeIndex, to: Step, cond: Cond, place: Option<Place>) {
        if cond != Cond::NEVER {
            let (to, cond) = (self.node(to), self.simplify(cond));
            self.graph.add_edge(from, to, Edge { cond, place });
        }
    }

    fn simplify(&self, cond: Cond) -> Cond {
        let model = self.cx.model;
        match model.builds.implies(model.stacks[self.stack].cond, cond) {
            true => Cond::ALWAYS,
            false => cond,
        }
    }

    pub fn body(&self, node: NodeIndex) -> Option<BodyId> {
        match self.graph[node] {
            Step::Override(..) => self.override_at(node).map(|it| it.body),
            Step::Base(lookup, index) => {
                self.cx.model.functions[self.lookups[lookup].function].declarations[index].body
            }
            Step::Plain(body) => Some(body),
            Step::Level(..) | Step::Goal(_) => None,
        }
    }

    pub fn override_at(&self, node: NodeIndex) -> Option<&'m Override> {
        let Step::Override(lookup, level) = self.graph[node] else {
            return None;
        };
        Some(&self.cx.model.overrides[self.lookups[lookup].chain.links[level].id])
    }

    /// How a call chain names the body at `node`.
    pub fn name(&self, node: NodeIndex) -> Option<String> {
        let model = self.cx.model;
        let call = |lookup: usize| {
            let it = &self.lookups[lookup];
            words::call(model, it.function, it.instance)
        };
        match self.graph[node] {
            Step::Override(lookup, _) => {
                let table = &model.tables[self.override_at(node)?.table].name;
                Some(format!("`{}` in `{table}`", call(lookup)))
            }
            Step::Base(lookup, _) => Some(format!("the base `{}`", call(lookup))),
            Step::Plain(body) => Some(format!("`{}`", model.bodies[body].name)),
            Step::Level(..) | Step::Goal(_) => None,
        }
    }

    /// The bodies among `nodes`, as a chain of calls with its middle left out if it is long.
    pub fn describe(&self, nodes: &[NodeIndex]) -> String {
        let bodies: Vec<NodeIndex> = (nodes.iter().copied())
            .filter(|&node| self.body(node).is_some())
            .collect();
        let names = |nodes: &[NodeIndex]| {
            let names: Vec<String> = nodes.iter().filter_map(|&node| self.name(node)).collect();
            names.join(" → ")
        };
        match bodies.len() {
            ..=8 => names(&bodies),
            length => format!(
                "{} → … → {}",
                names(&bodies[..6]),
                names(&bodies[length - 1..])
            ),
        }
    }

    pub fn target(&self, edge: EdgeIndex) -> NodeIndex {
        self.graph.raw_edges()[edge.index()].target()
    }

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
pub(super) fn search_budget(nodes: usize) -> usize {
    100_000 + 32 * nodes
}

fn substitute(ty: &Ty, arguments: &[Ty]) -> Ty {
    match ty {
        Ty::Parameter(index) => arguments.get(*index as usize).unwrap_or(ty).clone(),
        Ty::Named {
            name,
            arguments: inner,
        } => Ty::Named {
            name: name.clone(),
            arguments: inner.iter().map(|ty| substitute(ty, arguments)).collect(),
        },
        _ => ty.clone(),
    }
}
