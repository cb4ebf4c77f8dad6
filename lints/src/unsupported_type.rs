//! `unsupported-type`: a function computes in a type that the device lacks.

mod ways;

use petgraph::Direction::Incoming;
use petgraph::graph::NodeIndex;
use rustc_hash::FxHashMap;

use super::call_graph::{CallGraph, Overview, Step, Suspects};
use super::{Context, Finding, Ordered, words};
use crate::Lint;
use overlay_model::{
    Body, Callee, Cond, Domain, FunctionId, Model, Place, Signature, StackId, Ty, closure,
};
use ways::{Trace, Ways};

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
    name: &'a str,
    /// What leads to a use of the type on some device.
    suspects: Suspects<'m>,
}

impl<'a, 'm> Lacked<'a, 'm> {
    fn new(cx: &'a Context<'m>, overview: &'m Overview, name: &'a str) -> Self {
        let model = cx.model;
        let users = (model.bodies.iter())
            .filter(|(_, body)| uses(model, body, name, |_| true).next().is_some())
            .map(|(id, _)| overview.body(id));
        let suspects = closure(users, |node| {
            overview.graph.neighbors_directed(node, Incoming)
        });
        let suspects = Suspects::new(model, overview, suspects);
        Lacked { cx, name, suspects }
    }

    fn check_stack(&self, id: StackId, findings: &mut Vec<Finding>) {
        let (model, builds) = (self.cx.model, &self.cx.model.builds);
        let stack = &model.stacks[id];
        let mut graph = CallGraph::new(self.cx, id, &self.suspects, |_| true);
        for node in graph.graph.node_indices() {
            let body = graph.body(node).map(|body| &model.bodies[body]);
            let is_dispatched = graph.place(node).is_some();
            let runs_on = is_dispatched.then(|| graph.looked_up(node).stack);
            let found = body.map(|it| uses(model, it, self.name, move |it| runs_on == Some(it)));
            for (place, cond) in found.into_iter().flatten() {
                graph.connect(node, Step::Goal(place), cond, Some(place));
            }
        }

        // An `allow` on an override covers the ways through that override, and no others.
        let is_allowed = |node| {
            graph
                .override_at(node)
                .is_some_and(|it| self.cx.any_allows(&it.waivers, Lint::UnsupportedType))
        };
        let mut open = Ways::new(builds, &graph, |node| !is_allowed(node));
        let mut all = (graph.graph.node_indices().any(is_allowed))
            .then(|| Ways::new(builds, &graph, |_| true));
        let mut traces = Vec::new();
        for (&root, &implemented) in &graph.roots {
            let call = graph.looked_up(root);
            let promised = declared_with(model, call.function, call.instance, self.name);
            let promised = builds.or(promised, self.associated_in(id, call.function));
            let declarations = model.functions[call.function].declarations.iter();
            let declared = builds.any(declarations.map(|it| it.cond));
            let given = builds.all([stack.cond, implemented, declared, !promised]);
            let allowed = all.as_mut().and_then(|all| all.trace(root, given));
            let allowed = allowed.filter(|trace| trace.nodes.iter().any(|&node| is_allowed(node)));
            traces
                .extend((open.trace(root, given).into_iter().chain(allowed)).map(|it| (root, it)));
        }

        // The last function on the way is the one to override.
        let culprit = |(root, trace): &(NodeIndex, Trace)| {
            let last = trace
                .nodes
                .iter()
                .rfind(|&&node| graph.place(node).is_some());
            let call = graph.looked_up(*last.unwrap_or(root));
            words::call(model, call.function, call.instance)
        };
        let mut blamed: FxHashMap<String, usize> = FxHashMap::default();
        for trace in &traces {
            *blamed.entry(culprit(trace)).or_default() += 1;
        }
        findings.extend(traces.iter().map(|trace| {
            let (culprit, lacked, path) = (culprit(trace), self.name, &stack.path);
            let cause = match blamed[&culprit] {
                1 => format!("`{path}` needs a table that avoids `{lacked}`"),
                _ => format!("`{culprit}` computes in `{lacked}` on `{path}`"),
            };
            let help = format!("stack a table whose `{culprit}` does without `{lacked}`");
            self.finding(id, &graph, trace.0, &trace.1)
                .help(help)
                .cause(cause)
        }));
    }

    /// The builds in which the function's signature has an associated type that holds the type.
    fn associated_in(&self, stack: StackId, function: FunctionId) -> Cond {
        let model = self.cx.model;
        let is_mentioned = |wanted: &Ty| {
            let mut signatures = model.functions[function]
                .declarations
                .iter()
                .map(|it| &it.signature);
            signatures
                .any(|it| (it.parameters.iter().chain([&it.result])).any(|it| contains(it, wanted)))
        };
        let associated = (model.devices.associated.iter())
            .filter(|it| it.stack == stack && is_mentioned(&it.declared));
        let holds = associated
            .map(|it| (model.builds).and(it.cond, mentions(model, &it.given, &[], self.name)));
        model.builds.any(holds)
    }

    fn finding(
        &self,
        stack: StackId,
        graph: &CallGraph,
        root: NodeIndex,
        trace: &Trace,
    ) -> Finding {
        let nodes = &trace.nodes;
        let (model, lacked) = (self.cx.model, self.name);
        let stack = &model.stacks[stack];
        let looked_up = graph.looked_up(root);
        let name = words::call(model, looked_up.function, looked_up.instance);
        let message = format!(
            "`{name}` computes in `{lacked}`, which `{}` lacks",
            stack.path
        );
        let mut finding = Finding::new(Lint::UnsupportedType, trace.cond, message)
            .at_stack(stack, format!("this stack lacks `{lacked}`"));
        let winner = nodes.iter().find_map(|&node| graph.place(node));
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
        finding.undecided = trace.undecided;
        finding
    }
}

/// Where a body computes in the type, or calls a function that takes or returns it.
fn uses(
    model: &Model,
    body: &Body,
    name: &str,
    runs_on: impl Fn(StackId) -> bool,
) -> impl Iterator<Item = (Place, Cond)> {
    let direct = (body.type_uses.iter())
        .filter(move |it| it.name == name && it.only_on.is_none_or(&runs_on));
    let calls = body.calls.iter().filter_map(move |call| {
        let (Callee::Device { function, instance }
        | Callee::Named {
            function, instance, ..
        }) = &call.callee
        else {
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

/// A type that is not resolved, such as `<Self as Ops>::Sum`, may be `wanted` in another spelling.
fn contains(ty: &Ty, wanted: &Ty) -> bool {
    match ty {
        Ty::Named { arguments, .. } => arguments.iter().any(|it| contains(it, wanted)),
        Ty::Choice(choices) => choices.iter().any(|it| contains(&it.1, wanted)),
        Ty::Unknown(text) => {
            matches!(wanted, Ty::Unknown(name) if name.rsplit(':').next().is_some_and(|it| text.contains(it)))
        }
        _ => false,
    }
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
