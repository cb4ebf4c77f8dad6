//! Build conditions: formulas over switches, and whether they can hold.

mod nearby;
mod solver;

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{closure, work};
use solver::Solver;

/// A set of builds. Equal formulas have equal values; the lowest bit negates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cond(u32);

impl Cond {
    pub const ALWAYS: Cond = Cond(0);
    pub const NEVER: Cond = Cond(1);

    fn node(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }
}

impl std::ops::Not for Cond {
    type Output = Cond;

    fn not(self) -> Cond {
        Cond(self.0 ^ 1)
    }
}

/// Something that a build turns on or off. The front end that makes one knows what it means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Switch(u32);

impl Switch {
    pub fn on(self) -> Cond {
        Cond(self.0 << 1)
    }

    /// The builds in which it has this state.
    pub fn is(self, is_on: bool) -> Cond {
        if is_on { self.on() } else { !self.on() }
    }
}

/// One build.
#[derive(Debug)]
pub struct Example {
    on: FxHashSet<Switch>,
}

impl Example {
    pub fn has(&self, switch: Switch) -> bool {
        self.on.contains(&switch)
    }

    pub fn switches(&self) -> impl Iterator<Item = Switch> {
        self.on.iter().copied()
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Node {
    Switch,
    /// Sorted. With no members it always holds.
    All(Box<[Cond]>),
}

struct Formulas {
    nodes: Vec<Node>,
    known: FxHashMap<Node, Cond>,
}

impl Default for Formulas {
    fn default() -> Self {
        Formulas {
            nodes: vec![Node::All(Box::default())],
            known: FxHashMap::default(),
        }
    }
}

/// Every build that is allowed. Questions are answered by a SAT solver and remembered.
#[derive(Default)]
pub struct Builds {
    formulas: RefCell<Formulas>,
    solver: RefCell<Solver>,
}

impl Builds {
    pub fn new_switch(&self) -> Switch {
        let nodes = &mut self.formulas.borrow_mut().nodes;
        nodes.push(Node::Switch);
        Switch(nodes.len() as u32 - 1)
    }

    pub fn all(&self, conds: impl IntoIterator<Item = Cond>) -> Cond {
        let mut members: Vec<Cond> = conds.into_iter().filter(|&c| c != Cond::ALWAYS).collect();
        work::count(1 + members.len());
        members.sort_unstable();
        members.dedup();
        match members[..] {
            [] => return Cond::ALWAYS,
            [only] => return only,
            [Cond::NEVER, ..] => return Cond::NEVER,
            _ if members.windows(2).any(|pair| pair[0] == !pair[1]) => return Cond::NEVER,
            _ => {}
        }
        let Formulas { nodes, known } = &mut *self.formulas.borrow_mut();
        *known
            .entry(Node::All(members.into()))
            .or_insert_with_key(|node| {
                nodes.push(node.clone());
                Cond((nodes.len() as u32 - 1) << 1)
            })
    }

    pub fn any(&self, conds: impl IntoIterator<Item = Cond>) -> Cond {
        !self.all(conds.into_iter().map(|cond| !cond))
    }

    pub fn and(&self, left: Cond, right: Cond) -> Cond {
        work::count(1);
        match (left, right) {
            (Cond::ALWAYS, other) | (other, Cond::ALWAYS) => other,
            _ if left == right => left,
            _ => self.all([left, right]),
        }
    }

    pub fn or(&self, left: Cond, right: Cond) -> Cond {
        !self.and(!left, !right)
    }

    /// Allows only the builds in which at least one of `conds` holds.
    pub fn require_any(&self, conds: &[Cond]) {
        self.solver.borrow_mut().require_any(conds);
    }

    /// Allows only the builds in which `cause` brings `effect`.
    pub fn require_implication(&self, cause: Cond, effect: Cond) {
        self.require_any(&[!cause, effect]);
    }

    /// Whether some allowed build is in `cond`. A question that is too hard is answered with yes,
    /// and noted for [`Builds::gave_up_on`].
    pub fn possible(&self, cond: Cond) -> bool {
        work::count(1);
        match cond {
            Cond::NEVER => false,
            Cond::ALWAYS => true,
            _ => self
                .solver
                .borrow_mut()
                .possible(&self.formulas.borrow().nodes, cond),
        }
    }

    pub fn implies(&self, cause: Cond, effect: Cond) -> bool {
        !self.possible(self.and(cause, !effect))
    }

    /// Whether `cond` was called possible only because the solver could not tell.
    pub fn gave_up_on(&self, cond: Cond) -> bool {
        self.solver.borrow().undecided.contains_key(&cond)
    }

    pub fn has_given_up(&self) -> bool {
        !self.solver.borrow().undecided.is_empty()
    }

    /// Starts a new series of questions, whose effort is not cut by hard questions before it.
    pub fn renew_budget(&self) {
        self.solver.borrow_mut().renew_budget();
    }

    /// A build in `cond` that meets as many of `wishes` as it can, earlier ones first.
    pub fn example(&self, cond: Cond, wishes: &[Cond]) -> Option<Example> {
        self.solver
            .borrow_mut()
            .example(&self.formulas.borrow().nodes, cond, wishes)
    }

    /// Whether `cond` is written in at most `limit` switches and conjunctions.
    pub fn is_within_size(&self, cond: Cond, limit: usize) -> bool {
        let nodes = &self.formulas.borrow().nodes;
        let mut seen = FxHashSet::default();
        let mut pending = vec![cond.node()];
        while let Some(node) = pending.pop().filter(|_| seen.len() <= limit) {
            if let (true, Node::All(members)) = (seen.insert(node), &nodes[node]) {
                pending.extend(members.iter().map(|member| member.node()));
            }
        }
        seen.len() <= limit
    }

    /// The switch and its state, if `cond` is no more than that.
    pub fn switch(&self, cond: Cond) -> Option<(Switch, bool)> {
        let is_switch = self.formulas.borrow().nodes[cond.node()] == Node::Switch;
        is_switch.then(|| (Switch(cond.node() as u32), !cond.is_negated()))
    }

    /// The members, if `cond` is a conjunction. A disjunction is the negation of one.
    pub fn members(&self, cond: Cond) -> Option<Vec<Cond>> {
        match &self.formulas.borrow().nodes[cond.node()] {
            Node::All(members) if !cond.is_negated() => Some(members.to_vec()),
            _ => None,
        }
    }

    /// The switches that `cond` is written in, in the order in which they were made.
    pub fn switches(&self, cond: Cond) -> Vec<Switch> {
        let nodes = &self.formulas.borrow().nodes;
        let members = |node: usize| match &nodes[node] {
            Node::All(members) => &members[..],
            Node::Switch => &[],
        };
        let parts = closure([cond.node()], |node| {
            members(node).iter().map(|it| it.node())
        });
        let switches = parts
            .into_iter()
            .filter(|&node| nodes[node] == Node::Switch);
        let mut switches = Vec::from_iter(switches.map(|node| Switch(node as u32)));
        switches.sort_unstable();
        switches
    }
}
