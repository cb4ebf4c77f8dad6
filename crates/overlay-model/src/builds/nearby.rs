//! Answers easy questions by changing one known build a little.
//!
//! The SAT solver gives a value to every switch, so each answer costs as much as the workspace is
//! large. Most questions touch one crate, and this answers them at the cost of what they touch.

use rustc_hash::FxHashMap;

use super::Cond;

/// Wrong guesses after which the question is left to the SAT solver.
const RETREATS: u32 = 32;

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
    /// Those whose change has not been followed yet.
    changed: Vec<usize>,
    /// Clauses that are broken and can be mended in several ways.
    open: Vec<u32>,
    /// How many of those have been.
    mended: usize,
}

/// One way to mend a clause, with the lengths of the attempt's lists before it.
struct Guess {
    literal: Cond,
    trail: usize,
    open: usize,
    mended: usize,
}

impl Attempt {
    fn guess(&self, literal: Cond) -> Guess {
        Guess {
            literal,
            trail: self.trail.len(),
            open: self.open.len(),
            mended: self.mended,
        }
    }

    fn take_back(&mut self, guess: &Guess) {
        for node in self.trail.drain(guess.trail..) {
            self.fixed.remove(&node);
        }
        self.changed.clear();
        self.open.truncate(guess.open);
        self.mended = guess.mended;
    }
}

enum State {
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
        let mut attempt = Attempt::default();
        for &literal in literals {
            match attempt.fixed.get(&literal.node()) {
                Some(&value) if value == literal.is_negated() => return Some(false),
                Some(_) => {}
                None => self.fix(&mut attempt, literal),
            }
        }
        let (mut guesses, mut retreats): (Vec<Guess>, u32) = (Vec::new(), 0);
        loop {
            let state = match (
                attempt.changed.pop(),
                attempt.open.get(attempt.mended).copied(),
            ) {
                (Some(node), _) if self.follow(&mut attempt, node) => continue,
                (Some(_), _) => State::Impossible,
                (None, Some(clause)) => self.state(&attempt, clause),
                (None, None) => return Some(true),
            };
            match state {
                State::Met => attempt.mended += 1,
                State::Forced(literal) => self.fix(&mut attempt, literal),
                State::Open(literal) => {
                    guesses.push(attempt.guess(literal));
                    self.fix(&mut attempt, literal);
                }
                State::Impossible => {
                    let Some(guess) = guesses.pop() else {
                        return Some(false);
                    };
                    retreats += 1;
                    if retreats > RETREATS {
                        return None;
                    }
                    attempt.take_back(&guess);
                    self.fix(&mut attempt, !guess.literal);
                }
            }
        }
    }

    fn fix(&self, attempt: &mut Attempt, literal: Cond) {
        attempt.fixed.insert(literal.node(), !literal.is_negated());
        attempt.trail.push(literal.node());
        if !self.holds(literal) {
            attempt.changed.push(literal.node());
        }
    }

    /// Looks at the clauses that relied on `node`, and tells whether all can still be met.
    fn follow(&mut self, attempt: &mut Attempt, node: usize) -> bool {
        let mut is_possible = true;
        let mut watchers = std::mem::take(&mut self.watchers[node]);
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
                State::Met => {}
                State::Impossible => is_possible = false,
                State::Forced(literal) => self.fix(attempt, literal),
                State::Open(_) => attempt.open.push(clause),
            }
            true
        });
        self.watchers[node] = watchers;
        is_possible
    }

    /// For a clause that nothing of the base build meets any longer.
    fn state(&self, attempt: &Attempt, clause: u32) -> State {
        let mut state = State::Impossible;
        for &literal in &self.clauses[clause as usize] {
            state = match (attempt.fixed.get(&literal.node()), state) {
                (Some(&value), _) if value != literal.is_negated() => return State::Met,
                (Some(_), state) => state,
                (None, State::Forced(first) | State::Open(first)) => State::Open(first),
                (None, _) => State::Forced(literal),
            };
        }
        state
    }
}
