//! Limits on the work and depth of evaluation. They count steps, so results are repeatable.

use std::cell::Cell;

use super::value::Value;

const STEPS_PER_STATEMENT: u64 = 2_000_000;
/// A statement gets only this many until it shows that it has to do with overlays.
const STEPS_PER_PLAIN_STATEMENT: u64 = 300_000;
/// All statements together get this many steps, and more for each byte of source.
const STEPS_PER_RUN: u64 = 10_000_000;
const STEPS_PER_BYTE: u64 = 4;
/// Expressions, calls, expansions and files that are being evaluated at once.
pub const MAX_DEPTH: u32 = 1500;

/// Why evaluation was given up.
pub enum Stop {
    /// A guess (see [`Budget::start_guess`]) ran out of steps or met a test that it cannot decide.
    Guess,
    Limit(&'static str),
}

pub type Result<T = Value> = std::result::Result<T, Stop>;

#[derive(Default)]
pub struct Budget {
    steps: Cell<u64>,
    run_until: u64,
    depth: Cell<u32>,
    /// The step at which the guess that is under way is given up.
    guess_until: Cell<Option<u64>>,
    statement_start: Cell<u64>,
    /// Whether the current statement has to do with overlays.
    pub statement_matters: Cell<bool>,
}

/// Gives a cell its old value back when dropped.
pub struct Restore<'a, T: Copy>(&'a Cell<T>, T);

impl<T: Copy> Drop for Restore<'_, T> {
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}

impl Budget {
    pub fn new(source_bytes: usize) -> Budget {
        let run_until = STEPS_PER_RUN + STEPS_PER_BYTE * source_bytes as u64;
        Budget {
            run_until,
            ..Budget::default()
        }
    }

    /// Counts steps where evaluation cannot stop. The next [`Budget::spend`] checks the limits.
    pub fn charge(&self, steps: usize) {
        self.steps.set(self.steps.get() + steps as u64);
    }

    pub fn steps(&self) -> u64 {
        self.steps.get()
    }

    pub fn spend(&self, steps: usize) -> Result<()> {
        self.charge(steps);
        let allowed = match self.statement_matters.get() {
            true => STEPS_PER_STATEMENT,
            false => STEPS_PER_PLAIN_STATEMENT,
        };
        match self.steps.get() {
            now if now > self.run_until => Err(Stop::Limit("the limit on steps for the whole run")),
            now if now - self.statement_start.get() > allowed => Err(Stop::Limit(
                "the limit of 2,000,000 steps for one statement",
            )),
            now if self.guess_until.get().is_some_and(|it| now > it) => Err(Stop::Guess),
            _ => Ok(()),
        }
    }

    /// Counts one level of recursion until the result is dropped.
    pub fn descend(&self) -> Result<Restore<'_, u32>> {
        self.spend(1)?;
        let depth = self.depth.get();
        if depth >= MAX_DEPTH {
            let limit = Stop::Limit("the limit of 1,500 nested expressions, calls and expansions");
            return Err(self.guess_until.get().map_or(limit, |_| Stop::Guess));
        }
        Ok(Restore(&self.depth, self.depth.replace(depth + 1)))
    }

    /// Gives `work` a statement's steps, which an enclosing statement does not pay for.
    /// Also tells whether it turned out to have to do with overlays.
    pub fn statement<T>(&self, matters: bool, work: impl FnOnce() -> T) -> (T, bool) {
        let start = self.steps.get();
        let outer_start = self.statement_start.replace(start);
        let outer_matters = self.statement_matters.replace(matters);
        let outcome = work();
        (self.statement_start).set(outer_start + self.steps.get() - start);
        (outcome, self.statement_matters.replace(outer_matters))
    }

    /// A guess is a speculative evaluation of code that only computes. It gets few steps, and
    /// its failure only makes a value unknown. It lasts until the result is dropped.
    pub fn start_guess(&self, steps: u64) -> Restore<'_, Option<u64>> {
        let until = self.guess_until.get().or(Some(self.steps.get() + steps));
        Restore(&self.guess_until, self.guess_until.replace(until))
    }

    /// For code that defines things, which has to be followed to its end.
    pub fn pause_guess(&self) -> Restore<'_, Option<u64>> {
        Restore(&self.guess_until, self.guess_until.take())
    }

    pub fn is_guessing(&self) -> bool {
        self.guess_until.get().is_some()
    }
}
