//! Answers easy questions by changing one known build a little.
//!
//! The SAT solver gives a value to every switch, so each answer costs as much as the workspace is
//! large. Most questions touch one crate, and this answers them at the cost of what they touch.
//!
//! It is DPLL on the difference from a known model of the clauses:
//!
//! 1. The question's literals are fixed. Every other variable keeps its value in the model.
//! 2. Unit propagation visits the clauses that a changed variable had satisfied. Each clause is
//!    watched by one literal that satisfies it in the model, so no other clause can have broken.
//! 3. For a broken clause with several free literals, one is decided, and a conflict backtracks.
//!    After a few conflicts the question is left to the SAT solver.
//! 4. A model that is far from the known one takes its place. The next questions are likely to be
//!    about the same crate, and would each pay for the same changes.

use rustc_hash::FxHashMap;

use super::Cond;
use crate::work;

/// Conflicts after which the question is left to the SAT solver.
const BACKTRACKS: u32 = 32;
/// A model is far from the known one if this many variables are fixed beyond the question's own.
const FAR: usize = 32;

#[derive(Default)]
pub(super) struct Nearby {
    /// In each, the literals that are best to change come first.
    pub clauses: Vec<Box<[Cond]>>,
    /// A build that meets every clause, by node, unless `is_stale`.
    base: Vec<bool>,
    pub is_stale: bool,
    /// Each clause is listed under one literal that meets it in `base`, by that literal's node.
    watchers: Vec<Vec<u32>>,
}

/// The difference from the base build.
#[derive(Default)]
struct Attempt {
    fixed: FxHashMap<usize, bool>,
    /// The fixed nodes, in order.
    trail: Vec<usize>,
    /// The nodes whose change has not been propagated yet.
    changed: Vec<usize>,
    /// Clauses that are broken and can be mended in several ways.
    open: Vec<u32>,
    /// How many of `open` have been mended.
    mended: usize,
}

/// One way to mend a clause, with the lengths of the attempt's lists before it.
struct Decision {
    literal: Cond,
    trail: usize,
    open: usize,
    mended: usize,
}

impl Attempt {
    fn decision(&self, literal: Cond) -> Decision {
        Decision {
            literal,
            trail: self.trail.len(),
            open: self.open.len(),
            mended: self.mended,
        }
    }

    fn take_back(&mut self, decision: &Decision) {
        for node in self.trail.drain(decision.trail..) {
            self.fixed.remove(&node);
        }
        self.changed.clear();
        self.open.truncate(decision.open);
        self.mended = decision.mended;
    }
}

enum ClauseState {
    Met,
    Impossible,
    Forced(Cond),
    Open(Cond),
}

impl Nearby {
    pub fn holds(&self, literal: Cond) -> bool {
        self.base[literal.node()] != literal.is_negated()
    }

    pub fn add_node(&mut self, node: usize, value: bool) {
        if self.base.len() <= node {
            self.base.resize(node + 1, false);
            self.watchers.resize_with(node + 1, Vec::new);
        }
        self.base[node] = value;
    }

    pub fn add_clause(&mut self, clause: Box<[Cond]>) {
        self.clauses.push(clause);
        self.watch(self.clauses.len() - 1);
    }

    fn watch(&mut self, clause: usize) {
        match self.clauses[clause].iter().find(|&&it| self.holds(it)) {
            Some(literal) => self.watchers[literal.node()].push(clause as u32),
            None => self.is_stale = true,
        }
    }

    pub fn rebase(&mut self, value: impl Fn(usize) -> bool) {
        self.base = (0..self.base.len()).map(value).collect();
        self.watchers.iter_mut().for_each(Vec::clear);
        self.is_stale = false;
        (0..self.clauses.len()).for_each(|clause| self.watch(clause));
    }

    /// Whether some build has all of `literals`; `None` if that takes a real search.
    pub fn possible(&mut self, literals: &[Cond]) -> Option<bool> {
        if self.is_stale {
            return None;
        }
        let mut attempt = Attempt::default();
        for &literal in literals {
            match attempt.fixed.get(&literal.node()) {
                Some(&value) if value == literal.is_negated() => return Some(false),
                Some(_) => {}
                None => self.fix(&mut attempt, literal),
            }
        }
        let (mut decisions, mut backtracks): (Vec<Decision>, u32) = (Vec::new(), 0);
        loop {
            let state = match (
                attempt.changed.pop(),
                attempt.open.get(attempt.mended).copied(),
            ) {
                (Some(node), _) if self.propagate(&mut attempt, node) => continue,
                (Some(_), _) => ClauseState::Impossible,
                (None, Some(clause)) => self.state(&attempt, clause),
                (None, None) => {
                    if attempt.trail.len() > literals.len() + FAR {
                        self.adopt(&attempt);
                    }
                    return Some(true);
                }
            };
            match state {
                ClauseState::Met => attempt.mended += 1,
                ClauseState::Forced(literal) => self.fix(&mut attempt, literal),
                ClauseState::Open(literal) => {
                    decisions.push(attempt.decision(literal));
                    self.fix(&mut attempt, literal);
                }
                ClauseState::Impossible => {
                    let Some(decision) = decisions.pop() else {
                        return Some(false);
                    };
                    backtracks += 1;
                    if backtracks > BACKTRACKS {
                        return None;
                    }
                    attempt.take_back(&decision);
                    self.fix(&mut attempt, !decision.literal);
                }
            }
        }
    }

    /// Makes a successful attempt the base build.
    fn adopt(&mut self, attempt: &Attempt) {
        let mut unwatched = Vec::new();
        for &node in &attempt.trail {
            let value = attempt.fixed[&node];
            if std::mem::replace(&mut self.base[node], value) != value {
                unwatched.append(&mut self.watchers[node]);
            }
        }
        work::count(unwatched.len());
        (unwatched.into_iter()).for_each(|clause| self.watch(clause as usize));
    }

    fn fix(&self, attempt: &mut Attempt, literal: Cond) {
        attempt.fixed.insert(literal.node(), !literal.is_negated());
        attempt.trail.push(literal.node());
        if !self.holds(literal) {
            attempt.changed.push(literal.node());
        }
    }

    /// Looks at the clauses that relied on `node`, and tells whether all can still be met.
    fn propagate(&mut self, attempt: &mut Attempt, node: usize) -> bool {
        let mut is_possible = true;
        let mut watchers = std::mem::take(&mut self.watchers[node]);
        work::count(1 + watchers.len());
        watchers.retain(|&clause| {
            if !is_possible {
                return true;
            }
            let is_kept = |it: Cond| {
                attempt
                    .fixed
                    .get(&it.node())
                    .is_none_or(|&value| value != it.is_negated())
            };
            let literals = &self.clauses[clause as usize];
            if let Some(other) = literals.iter().find(|&&it| self.holds(it) && is_kept(it)) {
                self.watchers[other.node()].push(clause);
                return false;
            }
            match self.state(attempt, clause) {
                ClauseState::Met => {}
                ClauseState::Impossible => is_possible = false,
                ClauseState::Forced(literal) => self.fix(attempt, literal),
                ClauseState::Open(_) => attempt.open.push(clause),
            }
            true
        });
        self.watchers[node] = watchers;
        is_possible
    }

    /// For a clause that nothing of the base build meets any longer.
    fn state(&self, attempt: &Attempt, clause: u32) -> ClauseState {
        let mut state = ClauseState::Impossible;
        for &literal in &self.clauses[clause as usize] {
            state = match (attempt.fixed.get(&literal.node()), state) {
                (Some(&value), _) if value != literal.is_negated() => return ClauseState::Met,
                (Some(_), state) => state,
                (None, ClauseState::Forced(first) | ClauseState::Open(first)) => {
                    ClauseState::Open(first)
                }
                (None, _) => ClauseState::Forced(literal),
            };
        }
        state
    }
}
