//! Launches the PTX with `cudarc`.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use backend_cpu::CpuDevice;
use backend_x86::X86Device;
use cudarc::driver::{CudaContext, CudaModule, CudaStream, LaunchConfig, PushKernelArg, sys};
use kernels::{Arguments, Sweep};

use crate::inputs;
use crate::ptx::{self, Stack};

const THREADS: usize = 1 << 20;
const THREADS_PER_BLOCK: u32 = 256;

pub struct Gpu(Arc<CudaContext>);

impl Gpu {
    pub fn open() -> Result<Self> {
        // SAFETY: it only tries to load the driver's library.
        ensure!(
            unsafe { sys::is_culib_present() },
            "the CUDA driver is not installed"
        );
        Ok(Self(CudaContext::new(0)?))
    }

    pub fn name(&self) -> Result<String> {
        Ok(self.0.name()?)
    }

    pub fn load(&self, stack: Stack, directory: &Path) -> Result<Program> {
        let text = stack.read(directory)?;
        let count = ptx::count_f64_instructions(&text);
        println!("{stack}: {count} f64 instructions in its PTX");
        ensure!(
            stack == Stack::Native || count == 0,
            "{stack} must have none"
        );
        let module = self.0.load_module(text.into())?;
        Ok(Program {
            stack,
            module,
            stream: self.0.default_stream(),
        })
    }
}

/// One stack's kernels, loaded on the GPU.
pub struct Program {
    stack: Stack,
    module: Arc<CudaModule>,
    stream: Arc<CudaStream>,
}

impl Program {
    /// Returns the outputs, and how many seconds the kernel ran.
    fn launch(&self, name: &str, inputs: &[Arguments], sweep: Sweep) -> Result<(Vec<u64>, f64)> {
        let function = self.module.load_function(&ptx::entry(name))?;
        let threads = inputs.len();
        let inputs = self.stream.clone_htod(inputs)?;
        let stride = self.stream.clone_htod(&sweep.stride)?;
        let mut outputs = self.stream.alloc_zeros::<u64>(threads)?;
        let config = LaunchConfig {
            grid_dim: (u32::try_from(threads)?.div_ceil(THREADS_PER_BLOCK), 1, 1),
            block_dim: (THREADS_PER_BLOCK, 1, 1),
            shared_mem_bytes: 0,
        };
        let mut builder = self.stream.launch_builder(&function);
        builder
            .arg(&inputs)
            .arg(&mut outputs)
            .arg(&threads)
            .arg(&sweep.steps)
            .arg(&stride);
        builder.record_kernel_launch(sys::CUevent_flags::CU_EVENT_DEFAULT);
        // SAFETY: these are the parameters and lengths that backend-ptx's entries ask for.
        let Some((start, end)) = unsafe { builder.launch(config) }? else {
            bail!("the launch of {name} was not timed");
        };
        let seconds = f64::from(start.elapsed_ms(&end)?) / 1e3;
        Ok((self.stream.clone_dtoh(&outputs)?, seconds))
    }

    /// Both sides round as IEEE 754 says, so the same bodies have to give the same bits.
    pub fn compare_with_cpu(&self, all_inputs: bool) -> Result<()> {
        let (device, kernels) = match self.stack {
            Stack::Native => ("CpuDevice", kernels::all::<CpuDevice>()),
            Stack::Float64Free => ("X86Device", kernels::all::<X86Device>()),
        };
        let steps = if all_inputs {
            ((1 << 32) / THREADS) as u32
        } else {
            1
        };
        let sweep = Sweep {
            steps,
            stride: [1, 0, 0, 0],
        };
        for kernel in kernels {
            let mut inputs = inputs::mixed(kernel.name, THREADS);
            if all_inputs {
                for (thread, arguments) in (0..).zip(&mut inputs) {
                    arguments[0] = thread * steps;
                }
            }
            let expected = backend_cpu::launch(kernel, &inputs, sweep);
            let (got, _) = self.launch(kernel.name, &inputs, sweep)?;
            for ((expected, got), input) in expected.into_iter().zip(got).zip(inputs) {
                let name = kernel.name;
                ensure!(
                    got == expected,
                    "{name}{input:08x?} is {got:016x} on the GPU, not {expected:016x}"
                );
            }
        }
        let count = THREADS * steps as usize;
        println!(
            "{}: the same bits as {device}, on {count} inputs a function",
            self.stack
        );
        Ok(())
    }

    /// Calls a second, in the fastest of five launches. The arguments stay in registers, and their
    /// stride is unknown to the compiler, so it cannot move work out of the loop.
    fn throughput(&self, name: &str) -> Result<f64> {
        let sweep = Sweep {
            steps: 1024,
            stride: [1, 0, 0, 0],
        };
        let inputs = inputs::typical(name, THREADS);
        let mut fastest = f64::INFINITY;
        for _ in 0..5 {
            fastest = fastest.min(self.launch(name, &inputs, sweep)?.1);
        }
        Ok(THREADS as f64 * f64::from(sweep.steps) / fastest)
    }
}

pub fn print_throughput(programs: &[Program]) -> Result<()> {
    print!("\n{:<14}", "10^9 calls/s");
    for program in programs {
        print!("{:>19}", program.stack);
    }
    println!("{}", if programs.len() == 2 { "   ratio" } else { "" });
    for name in kernels::NAMES {
        let rates: Vec<f64> = programs
            .iter()
            .map(|program| program.throughput(name))
            .collect::<Result<_>>()?;
        print!("{name:<14}");
        for rate in &rates {
            print!("{:>19.0}", rate / 1e9);
        }
        match rates[..] {
            [native, float64_free] => println!("{:>8.2}", float64_free / native),
            _ => println!(),
        }
    }
    Ok(())
}
