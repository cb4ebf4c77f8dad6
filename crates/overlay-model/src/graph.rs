//! Reachability in a graph that is given by its edges.

use std::hash::Hash;

use rustc_hash::FxHashSet;

/// The nodes of `start` and all that `next` leads to from them.
pub fn closure<T: Copy + Eq + Hash, Next: IntoIterator<Item = T>>(
    start: impl IntoIterator<Item = T>,
    mut next: impl FnMut(T) -> Next,
) -> FxHashSet<T> {
    let mut seen = FxHashSet::default();
    let mut pending = Vec::from_iter(start);
    while let Some(node) = pending.pop() {
        crate::work::count(1);
        if seen.insert(node) {
            pending.extend(next(node));
        }
    }
    seen
}
