//! Counts the elementary steps of lookup and of the solver.
//!
//! Tests compare the counts at two sizes of input, which bounds growth without timing anything.

use std::cell::Cell;

thread_local! {
    static STEPS: Cell<usize> = const { Cell::new(0) };
}

pub(crate) fn count(steps: usize) {
    STEPS.set(STEPS.get().wrapping_add(steps));
}

/// The steps that this thread has taken.
pub fn done() -> usize {
    STEPS.get()
}
