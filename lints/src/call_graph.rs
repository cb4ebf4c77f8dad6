//! What calls what on one device and on those that its bodies name, and in which builds.

mod overview;
mod search;

use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use rustc_hash::FxHashMap;

use super::{Context, Ordered, words};
use overlay_model::{
    BodyId, Builds, Call, Callee, Chain, Cond, Domain, FunctionId, Instances, Override, Place,
    Relation, Serves, StackId, Ty,
};
pub(super) use overview::{Overview, Suspects};
pub(super) use search::{PathSearch, Route, StepBudget};

/// The numbers index [`CallGraph::lookups`], and then a chain's links or a function's declarations.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Step {
    /// Lookup has come down to this link.
    Level(usize, usize),
    Override(usize, usize),
    Base(usize, usize),
    /// With the stack that its calls on the device go through.
    Plain(StackId, BodyId),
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
    pub stack: StackId,
    pub function: FunctionId,
    pub instance: &'m Domain,
    chain: Chain,
}

pub(super) struct CallGraph<'c, 'm> {
    cx: &'c Context<'m>,
    stack: StackId,
    pub graph: DiGraph<Step, Edge>,
    lookups: Ordered<(StackId, FunctionId, &'m [Ty]), LookedUp<'m>>,
    nodes: FxHashMap<Step, NodeIndex>,
    /// Where calls from outside start, and the builds in which the stack implements each.
    pub roots: Ordered<NodeIndex, Cond>,
}

impl<'c, 'm> CallGraph<'c, 'm> {
    /// The stack's functions that have a suspect body, and what they lead to through the calls
    /// that `follow` picks.
    pub fn new(
        cx: &'c Context<'m>,
        stack: StackId,
        suspects: &Suspects<'m>,
        follow: impl Fn(&Call) -> bool,
    ) -> Self {
        let mut graph = CallGraph {
            cx,
            stack,
            graph: DiGraph::new(),
            lookups: Ordered::default(),
            nodes: FxHashMap::default(),
            roots: Ordered::default(),
        };
        let layers = cx.model.stacks[stack].layers.iter();
        let overrides = layers.filter_map(|layer| suspects.overrides.get(&layer.table));
        let overrides = overrides
            .flatten()
            .map(|it| (it.function, Some(&it.domain)));
        for (function, domain) in overrides.chain(suspects.bases.iter().map(|&id| (id, None))) {
            for (instance, cond) in graph.served(function, domain) {
                let root = graph.entry(stack, function, instance);
                graph.roots.insert(root, cond);
            }
        }
        graph.expand(|call| follow(call) && suspects.may_lead_on(call));
        graph
    }

    /// The stack's instances of a function that are within `domain`, and when it has each.
    fn served(&self, function: FunctionId, domain: Option<&'m Domain>) -> Vec<(&'m Domain, Cond)> {
        if matches!(
            self.cx.model.stacks[self.stack].serves,
            Serves::EveryFunction
        ) {
            return Vec::from_iter(domain.map(|domain| (domain, Cond::ALWAYS)));
        }
        let Some(instances) = self.instances(function) else {
            return Vec::new();
        };
        match domain {
            Some(domain) if domain.is_exact() => instances.covering(domain.key()).collect(),
            _ => instances
                .iter()
                .filter(|(instance, _)| {
                    domain.is_none_or(|it| {
                        matches!(it.relation(instance), Relation::Same | Relation::Covers)
                    })
                })
                .collect(),
        }
    }

    fn instances(&self, function: FunctionId) -> Option<&'c Instances<'m>> {
        self.cx
            .lookup
            .instances(self.stack, self.cx.model.functions[function].interface?)
    }

    fn builds(&self) -> &'m Builds {
        &self.cx.model.builds
    }

    /// The call that starts at a root, or that an override or base definition answers.
    pub fn looked_up(&self, node: NodeIndex) -> &LookedUp<'m> {
        match self.graph[node] {
            Step::Level(lookup, _) | Step::Override(lookup, _) | Step::Base(lookup, _) => {
                &self.lookups[lookup]
            }
            Step::Plain(..) | Step::Goal(_) => unreachable!("no lookup leads straight there"),
        }
    }

    /// The name of the override or base definition at `node`.
    pub fn place(&self, node: NodeIndex) -> Option<Place> {
        match self.graph[node] {
            Step::Base(lookup, index) => Some(
                self.cx.model.functions[self.lookups[lookup].function].declarations[index].place,
            ),
            _ => self.override_at(node).map(|it| it.place),
        }
    }

    /// The node at which a call on the device starts.
    fn entry(&mut self, stack: StackId, function: FunctionId, instance: &'m Domain) -> NodeIndex {
        let entry = self.lookups.entry((stack, function, instance.key()));
        let lookup = entry.index();
        entry.or_insert_with(|| LookedUp {
            stack,
            function,
            instance,
            chain: self.cx.lookup.chain(stack, function, instance),
        });
        self.node(Step::Level(lookup, 0))
    }

    fn node(&mut self, step: Step) -> NodeIndex {
        *(self.nodes.entry(step)).or_insert_with(|| self.graph.add_node(step))
    }

    fn expand(&mut self, follow: impl Fn(&Call) -> bool) {
        let model = self.cx.model;
        let mut expanded = 0;
        while expanded < self.graph.node_count() {
            let from = NodeIndex::new(expanded);
            expanded += 1;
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
        let &LookedUp {
            stack,
            function,
            ref chain,
            ..
        } = &self.lookups[lookup];
        if let Some(link) = chain.links.get(level) {
            let present = self.cx.lookup.simplify(self.stack, link.present);
            // Unread text may hold an override that comes first.
            let (doubt, table) = (&self.cx.doubt, model.overrides[link.id].table);
            let beside = if link.general {
                doubt.in_table(stack, table)
            } else {
                Cond::NEVER
            };
            let runs = model
                .builds
                .all([present, !doubt.above(stack, table), !beside]);
            self.connect(from, Step::Override(lookup, level), runs, None);
            self.connect(from, Step::Level(lookup, level + 1), !present, None);
        } else {
            let read = !self.cx.doubt.in_stack(stack);
            for (index, it) in model.functions[function].declarations.iter().enumerate() {
                self.connect(
                    from,
                    Step::Base(lookup, index),
                    model.builds.and(it.cond, read),
                    None,
                );
            }
        }
    }

    fn callee(&mut self, caller: Step, call: &'m Call) -> Option<Step> {
        let (stack, arguments) = match caller {
            Step::Override(lookup, _) | Step::Base(lookup, _) => (
                self.lookups[lookup].stack,
                self.lookups[lookup].instance.key(),
            ),
            Step::Plain(stack, _) => (stack, &[][..]),
            Step::Level(..) | Step::Goal(_) => return None,
        };
        match (&call.callee, caller) {
            (Callee::Plain(body), _) => Some(Step::Plain(stack, *body)),
            (Callee::Next, Step::Override(lookup, level)) => {
                let below = self.lookups[lookup].chain.links[level].below;
                Some(Step::Level(lookup, below))
            }
            (callee, _) => {
                let (stack, function, instance) =
                    self.cx.lookup.destination(stack, callee, arguments)?;
                let entry = self.entry(stack, function, instance);
                Some(self.graph[entry])
            }
        }
    }

    pub fn connect(&mut self, from: NodeIndex, to: Step, cond: Cond, place: Option<Place>) {
        if cond != Cond::NEVER {
            let (to, cond) = (self.node(to), self.cx.lookup.simplify(self.stack, cond));
            self.graph.add_edge(from, to, Edge { cond, place });
        }
    }

    pub fn body(&self, node: NodeIndex) -> Option<BodyId> {
        match self.graph[node] {
            Step::Override(..) => self.override_at(node).map(|it| it.body),
            Step::Base(lookup, index) => {
                self.cx.model.functions[self.lookups[lookup].function].declarations[index].body
            }
            Step::Plain(_, body) => Some(body),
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
            Step::Plain(_, body) => Some(format!("`{}`", model.bodies[body].name)),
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
}
