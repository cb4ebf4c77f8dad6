//! Shares the conversion of many signatures among threads.

use rayon::prelude::*;

use crate::STACK_BYTES;

/// A batch shares what it has worked out, so small ones repeat work. The size is fixed so that no
/// result depends on the number of threads.
const BATCH: usize = 1024;

/// `work` on each of `items`, in order. Each batch of them has a worker from `start`.
pub fn in_batches<T: Sync, W, R: Send>(
    items: &[T],
    start: impl Fn() -> W + Sync,
    work: impl Fn(&mut W, &T) -> R + Sync,
) -> Vec<R> {
    let batch = |items: &[T]| {
        let mut worker = start();
        Vec::from_iter(items.iter().map(|it| work(&mut worker, it)))
    };
    let batches = items.par_chunks(BATCH).with_max_len(1);
    batches
        .flat_map_iter(|it| stacker::grow(STACK_BYTES, || batch(it)))
        .collect()
}
