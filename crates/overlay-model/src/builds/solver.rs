//! Puts questions about formulas to a SAT solver.
//!
//! 1. The parts of a formula that no question has needed yet become clauses (the Tseitin encoding).
//! 2. A small search around one known build, in `nearby`, answers most questions.
//! 3. The rest go to the incremental solver as assumptions, under a limit on conflicts.

use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, lbool};
use rustc_hash::{FxHashMap, FxHashSet};

use super::nearby::Nearby;
use super::{Cond, Example, Node, Switch};
use crate::work;

/// Conflicts after which one question is given up. Counting them, not time, keeps runs repeatable.
const CONFLICTS_PER_QUESTION: u32 = 10_000;
/// After this many hard questions in one series, the rest of it get a hundredth of the effort.
const HARD_QUESTIONS: usize = 4;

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
    /// Has every clause; `sat` is given them when a question needs it.
    nearby: Nearby,
    given: usize,
    answers: FxHashMap<Cond, bool>,
    /// The questions that were given up, and the conflicts that each was allowed.
    pub(super) undecided: FxHashMap<Cond, u32>,
    /// How many were given up since the budget was renewed.
    hard_questions: usize,
}

impl Solver {
    pub(super) fn require_any(&mut self, conds: &[Cond]) {
        let mut clause: Box<[Cond]> = conds.into();
        // Turning something off is less likely to break another clause.
        clause.sort_by_key(|cond| !cond.is_negated());
        self.waiting.push(clause);
        self.answers = FxHashMap::default();
    }

    pub(super) fn renew_budget(&mut self) {
        self.hard_questions = 0;
        // What was given up for want of effort gets the full effort if it is asked again.
        for (cond, &allowed) in &self.undecided {
            if allowed < CONFLICTS_PER_QUESTION {
                self.answers.remove(cond);
            }
        }
    }

    fn conflicts_allowed(&self) -> u32 {
        match self.hard_questions < HARD_QUESTIONS {
            true => CONFLICTS_PER_QUESTION,
            false => CONFLICTS_PER_QUESTION / 100,
        }
    }

    pub(super) fn possible(&mut self, nodes: &[Node], cond: Cond) -> bool {
        if let Some(&answer) = self.answers.get(&cond) {
            return answer;
        }
        self.undecided.remove(&cond);
        let assumptions = self.assumptions(nodes, cond);
        if self.nearby.is_stale && self.solve(&[]) == lbool::TRUE {
            let (sat, literals) = (&self.sat, &self.literals);
            self.nearby
                .rebase(|node| literals[node].is_some_and(|it| sat.value_lit(it) == lbool::TRUE));
        }
        let answer = self.nearby.possible(&assumptions).unwrap_or_else(|| {
            let answer = self.solve(&assumptions);
            if answer != lbool::TRUE && answer != lbool::FALSE {
                self.undecided.insert(cond, self.conflicts_allowed());
                self.hard_questions += 1;
            }
            answer != lbool::FALSE
        });
        self.answers.insert(cond, answer);
        answer
    }

    pub(super) fn example(
        &mut self,
        nodes: &[Node],
        cond: Cond,
        wishes: &[Cond],
    ) -> Option<Example> {
        let mut assumptions = self.assumptions(nodes, cond);
        wishes.iter().for_each(|&wish| self.encode(nodes, wish));
        if self.solve(&assumptions) != lbool::TRUE {
            return None;
        }
        self.grant(&mut assumptions, wishes);
        if self.solve(&assumptions) != lbool::TRUE {
            return None;
        }
        let on = self.literals.iter().enumerate().filter(|&(node, literal)| {
            nodes[node] == Node::Switch
                && literal.is_some_and(|it| self.sat.value_lit(it) == lbool::TRUE)
        });
        Some(Example {
            on: on.map(|(node, _)| Switch(node as u32)).collect(),
        })
    }

    /// Adds each wish that the earlier ones allow. Halving takes few questions when most are.
    fn grant(&mut self, assumptions: &mut Vec<Cond>, wishes: &[Cond]) {
        let granted = assumptions.len();
        assumptions.extend(wishes);
        let easy = self.nearby.possible(assumptions);
        if !easy.unwrap_or_else(|| self.solve(assumptions) == lbool::TRUE) {
            assumptions.truncate(granted);
            if wishes.len() > 1 {
                let (earlier, later) = wishes.split_at(wishes.len() / 2);
                self.grant(assumptions, earlier);
                self.grant(assumptions, later);
            }
        }
    }

    fn solve(&mut self, assumptions: &[Cond]) -> lbool {
        let literals = |conds: &[Cond]| -> Vec<Lit> {
            let literal = |cond: &Cond| {
                self.literals[cond.node()]
                    .expect("encoded first")
                    .apply_sign(!cond.is_negated())
            };
            conds.iter().map(literal).collect()
        };
        for clause in &self.nearby.clauses[self.given..] {
            self.sat.add_clause_reuse(&mut literals(clause));
        }
        self.given = self.nearby.clauses.len();
        // The solver gives a value to every variable.
        work::count(self.sat.num_vars() as usize);
        self.sat.cb_mut().conflicts_left = self.conflicts_allowed();
        self.sat.solve_limited(&literals(assumptions))
    }

    /// A conjunction is assumed member by member, so that a question leaves no gate behind.
    fn assumptions(&mut self, nodes: &[Node], cond: Cond) -> Vec<Cond> {
        for clause in std::mem::take(&mut self.waiting) {
            clause.iter().for_each(|&cond| self.encode(nodes, cond));
            self.nearby.add_clause(clause);
        }
        let mut seen = FxHashSet::default();
        let mut assumptions = Vec::new();
        let mut pending = vec![cond];
        while let Some(cond) = pending.pop() {
            work::count(1);
            match &nodes[cond.node()] {
                _ if !seen.insert(cond) => {}
                Node::All(members) if !cond.is_negated() => pending.extend(members),
                _ => {
                    self.encode(nodes, cond);
                    assumptions.push(cond);
                }
            }
        }
        assumptions
    }

    /// Gives a variable to `cond`'s node after its members, and ties it to them.
    fn encode(&mut self, nodes: &[Node], cond: Cond) {
        self.literals.resize(nodes.len(), None);
        if self.literals[cond.node()].is_some() {
            return;
        }
        let mut pending = vec![cond.node()];
        while let Some(&node) = pending.last() {
            let waiting = pending.len();
            if let Node::All(members) = &nodes[node] {
                pending.extend(
                    members
                        .iter()
                        .map(|it| it.node())
                        .filter(|&it| self.literals[it].is_none()),
                );
            }
            if pending.len() > waiting
                || pending.pop().is_some_and(|it| self.literals[it].is_some())
            {
                continue;
            }
            self.literals[node] = Some(Lit::new(self.sat.new_var(lbool::FALSE, true), true));
            let Node::All(members) = &nodes[node] else {
                self.nearby.add_node(node, false);
                continue;
            };
            let this = Cond((node as u32) << 1);
            self.nearby
                .add_node(node, members.iter().all(|&it| self.nearby.holds(it)));
            members
                .iter()
                .for_each(|&member| self.nearby.add_clause([!this, member].into()));
            self.nearby.add_clause(
                [this]
                    .into_iter()
                    .chain(members.iter().map(|&it| !it))
                    .collect(),
            );
        }
    }
}
