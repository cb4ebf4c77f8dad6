//! Spares a short-lived process the time that it takes to free large structures piece by piece.

use std::sync::atomic::{AtomicBool, Ordering};

static ENDS_SOON: AtomicBool = AtomicBool::new(false);

/// For a process that ends after one check. From then on, [`discard`] frees nothing.
pub fn leave_to_the_system() {
    ENDS_SOON.store(true, Ordering::Relaxed);
}

/// Drops `value`, which must hold nothing but memory, unless that is left to the system.
pub fn discard<T>(value: T) {
    if ENDS_SOON.load(Ordering::Relaxed) {
        std::mem::forget(value);
    }
}
