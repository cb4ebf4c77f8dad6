//! Compares the two CPU back-ends.

use anyhow::{Result, ensure};
use backend_cpu::{CpuDevice, launch};
use backend_x86::X86Device;
use kernels::Sweep;

use crate::inputs;

const SAMPLES: usize = 30_000;
const TOLERANCE: u32 = 2;

pub fn compare_back_ends() -> Result<()> {
    println!(
        "X86Device (Float64Free) against CpuDevice (base bodies), {SAMPLES} inputs a function:"
    );
    let mut by_difference = [const { Vec::new() }; TOLERANCE as usize + 1];
    for (portable, x86) in kernels::all::<CpuDevice>()
        .into_iter()
        .zip(kernels::all::<X86Device>())
    {
        let (name, inputs) = (portable.name, inputs::mixed(portable.name, SAMPLES));
        let expected = launch(portable, &inputs, Sweep::ONCE);
        let got = launch(x86, &inputs, Sweep::ONCE);
        let mut largest = 0;
        for ((expected, got), input) in expected.into_iter().zip(got).zip(inputs) {
            // Neighbouring floats have neighbouring bits.
            let apart = |shift: u32| ((expected >> shift) as u32).abs_diff((got >> shift) as u32);
            largest = largest.max(apart(0)).max(apart(32));
            ensure!(
                largest <= TOLERANCE,
                "{name}{input:08x?} is {got:016x}, not {expected:016x}"
            );
        }
        by_difference[largest as usize].push(name);
    }
    for (ulps, names) in by_difference
        .iter()
        .enumerate()
        .filter(|(_, names)| !names.is_empty())
    {
        println!("  at most {ulps} ulp apart:");
        for line in names.chunks(7) {
            println!("    {}", line.join(" "));
        }
    }
    Ok(())
}
