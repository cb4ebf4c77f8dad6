//! The back-end for any CPU. It supplies a thread index, and leaves `Math` to its base bodies.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;

use device_overlay::{device_override, overlay_stack, overlay_table};
use device_overlay_math::Math;
use kernels::{Arguments, Grid, Kernel, Launch, Sweep};
use rayon::prelude::*;

thread_local! {
    static THREAD_INDEX: Cell<usize> = const { Cell::new(0) };
}

#[overlay_table(Grid)]
pub struct Portable;

#[device_override(table = Portable)]
fn thread_index() -> usize {
    THREAD_INDEX.get()
}

#[overlay_stack(tables(Portable), implements(Math, Grid))]
pub struct CpuDevice;

/// Runs `kernel` once for each input, on all cores. Its device has to stack `Portable`.
pub fn launch(kernel: Kernel, inputs: &[Arguments], sweep: Sweep) -> Vec<u64> {
    let outputs: Vec<_> = inputs.iter().map(|_| AtomicU64::new(0)).collect();
    let launch = Launch {
        inputs,
        outputs: &outputs,
        sweep,
    };
    (0..inputs.len()).into_par_iter().for_each(|index| {
        THREAD_INDEX.set(index);
        (kernel.run)(&launch);
    });
    outputs.into_iter().map(AtomicU64::into_inner).collect()
}
