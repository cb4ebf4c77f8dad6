//! Puts questions about formulas to a SAT solver.

use std::collections::VecDeque;

use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, lbool};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Cond, Example, Node, Switch};

/// Conflicts after which one question is given up. Counting them, not time, keeps runs repeatable.
const CONFLICTS_PER_QUESTION: u32 = 10_000;
/// After this many hard questions, the rest get a hundredth of the effort.
const HARD_QUESTIONS: usize = 4;
/// Builds that earlier questions found. Most questions are answered by one of them.
const REMEMBERED_BUILDS: usize = 6;

#[derive(Default)]
struct Budget {
    conflicts_left: u32,
}

impl Callbacks for Budget {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        if kind == ClauseKind::Learnt {
            self.conflicts_left = self.conflicts_left.saturating_sub(1);
        }
    }

    fn stop(&self) -> bool {
        self.conflicts_left == 0
    }
}

#[derive(Default)]
pub(super) struct Solver {
    sat: batsat::Solver<Budget>,
    /// By node. Only the nodes that a question has needed are encoded.
    literals: Vec<Option<Lit>>,
    /// Requirements wait here, so that a run with no question pays nothing for them.
    waiting: Vec<Box<[Cond]>>,
    answers: FxHashMap<Cond, bool>,
    /// The value of each node in a build, as far as it is known.
    remembered: VecDeque<Vec<Option<bool>>>,
    pub(super) undecided: Vec<Cond>,
}

impl Solver {
    pub(super) fn require_any(&mut self, conds: &[Cond]) {
        self.waiting.push(conds.into());
        self.answers.clear();
        self.remembered.clear();
    }

    pub(super) fn possible(&mut self, nodes: &[Node], cond: Cond) -> bool {
        if let Some(&answer) = self.answers.get(&cond) {
            return answer;
        }
        let seen = self
            .remembered
            .iter_mut()
            .any(|values| evaluate(nodes, values, cond));
        let answer = seen || self.search(nodes, cond);
        self.answers.insert(cond, answer);
        answer
    }

    fn search(&mut self, nodes: &[Node], cond: Cond) -> bool {
        let assumptions = self.assumptions(nodes, cond);
        let answer = self.solve(&assumptions);
        if answer == lbool::TRUE {
            let values = self
                .literals
                .iter()
                .map(|literal| literal.map(|it| self.holds(it)));
            self.remembered.push_front(values.collect());
            self.remembered.truncate(REMEMBERED_BUILDS);
        } else if answer != lbool::FALSE {
            self.undecided.push(cond);
        }
        answer != lbool::FALSE
    }

    pub(super) fn example(
        &mut self,
        nodes: &[Node],
        cond: Cond,
        wishes: &[Cond],
    ) -> Option<Example> {
        let mut assumptions = self.assumptions(nodes, cond);
        let wishes: Vec<Lit> = wishes
            .iter()
            .map(|&wish| self.literal(nodes, wish))
            .collect();
        if self.solve(&assumptions) != lbool::TRUE {
            return None;
        }
        self.grant(&mut assumptions, &wishes);
        if self.solve(&assumptions) != lbool::TRUE {
            return None;
        }
        let on = self.literals.iter().enumerate().filter(|&(node, literal)| {
            nodes[node] == Node::Switch && literal.is_some_and(|literal| self.holds(literal))
        });
        Some(Example {
            on: on.map(|(node, _)| Switch(node as u32)).collect(),
        })
    }

    /// Adds each wish that the earlier ones allow. Halving takes few questions when most are.
    fn grant(&mut self, assumptions: &mut Vec<Lit>, wishes: &[Lit]) {
        let granted = assumptions.len();
        assumptions.extend(wishes);
        if self.solve(assumptions) != lbool::TRUE {
            assumptions.truncate(granted);
            if wishes.len() > 1 {
                let (earlier, later) = wishes.split_at(wishes.len() / 2);
                self.grant(assumptions, earlier);
                self.grant(assumptions, later);
            }
        }
    }

    fn holds(&self, literal: Lit) -> bool {
        self.sat.value_lit(literal) == lbool::TRUE
    }

    fn solve(&mut self, assumptions: &[Lit]) -> lbool {
        let share = if self.undecided.len() < HARD_QUESTIONS {
            1
        } else {
            100
        };
        self.sat.cb_mut().conflicts_left = CONFLICTS_PER_QUESTION / share;
        self.sat.solve_limited(assumptions)
    }

    /// A conjunction is assumed member by member, so that a question leaves no gate behind.
    fn assumptions(&mut self, nodes: &[Node], cond: Cond) -> Vec<Lit> {
        for clause in std::mem::take(&mut self.waiting) {
            let mut clause = clause
                .iter()
                .map(|&cond| self.literal(nodes, cond))
                .collect();
            self.sat.add_clause_reuse(&mut clause);
        }
        let mut seen = FxHashSet::default();
        let mut assumptions = Vec::new();
        let mut pending = vec![cond];
        while let Some(cond) = pending.pop() {
            match &nodes[cond.node()] {
                _ if !seen.insert(cond) => {}
                Node::All(members) if !cond.is_negated() => pending.extend(members),
                _ => assumptions.push(self.literal(nodes, cond)),
            }
        }
        assumptions
    }

    fn literal(&mut self, nodes: &[Node], cond: Cond) -> Lit {
        let sat = &mut self.sat;
        let signed = |literal: Lit, cond: Cond| if cond.is_negated() { !literal } else { literal };
        let literal = fill(nodes, &mut self.literals, cond, |node, literals| {
            let this = Lit::new(sat.new_var_default(), true);
            if let Node::All(members) = node {
                let mut unless = vec![this];
                for &member in members {
                    let member = signed(literals[member.node()].expect("filled first"), member);
                    sat.add_clause_reuse(&mut vec![!this, member]);
                    unless.push(!member);
                }
                sat.add_clause_reuse(&mut unless);
            }
            this
        });
        signed(literal, cond)
    }
}

/// A switch that the solver has not met is bound by nothing, so it is taken to be on.
fn evaluate(nodes: &[Node], values: &mut Vec<Option<bool>>, cond: Cond) -> bool {
    let value = fill(nodes, values, cond, |node, values| match node {
        Node::Switch => true,
        Node::All(members) => members
            .iter()
            .all(|it| values[it.node()] == Some(!it.is_negated())),
    });
    value != cond.is_negated()
}

/// Fills the slot of `cond`'s node after those of its members, without recursion.
fn fill<T: Copy>(
    nodes: &[Node],
    slots: &mut Vec<Option<T>>,
    cond: Cond,
    mut make: impl FnMut(&Node, &[Option<T>]) -> T,
) -> T {
    slots.resize(nodes.len(), None);
    let mut pending = Vec::new();
    loop {
        if let Some(value) = slots[cond.node()] {
            return value;
        }
        let node = pending.last().copied().unwrap_or(cond.node());
        let waiting = pending.len();
        if let Node::All(members) = &nodes[node] {
            pending.extend(
                members
                    .iter()
                    .map(|it| it.node())
                    .filter(|&it| slots[it].is_none()),
            );
        }
        if pending.len() == waiting {
            if slots[node].is_none() {
                slots[node] = Some(make(&nodes[node], slots));
            }
            pending.pop();
        }
    }
}
