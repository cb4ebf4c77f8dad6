//! Runs the kernel library on each back-end, and compares the results.

mod cpu;
mod gpu;
mod inputs;
mod ptx;
mod verdicts;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Parser, Subcommand, ValueEnum};

use gpu::Gpu;
use ptx::Stack;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Runs the kernels on both CPU back-ends and, if there is one, on a GPU.
#[derive(Parser)]
struct Options {
    #[command(subcommand)]
    command: Option<Command>,
    /// The GPU's stack [default: each in turn]
    #[arg(long)]
    stack: Option<Stack>,
    /// Where build-ptx.sh wrote its files [default: target/kernels]
    #[arg(long, value_name = "DIRECTORY", global = true)]
    ptx: Option<PathBuf>,
    /// Compare GPU and CPU on all 2^32 first arguments of each function. Takes minutes
    #[arg(long)]
    all_inputs: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Checks that the linter reports exactly the functions whose PTX uses f64. Needs no GPU
    Verdicts,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let built = Path::new(EXAMPLES).join("target/kernels");
    let directory = options.ptx.as_deref().unwrap_or(&built);
    if let Some(Command::Verdicts) = options.command {
        return verdicts::check(directory);
    }

    cpu::compare_back_ends()?;
    let gpu = match Gpu::open() {
        Ok(gpu) => gpu,
        Err(reason) => {
            println!("\nNo NVIDIA GPU ({reason}), so the PTX back-end was not run.");
            return Ok(());
        }
    };
    println!("\nGPU: {}", gpu.name()?);
    if options.ptx.is_none() && !directory.exists() {
        println!("To use it, build the PTX with examples/build-ptx.sh and run this again.");
        return Ok(());
    }
    let stacks = options
        .stack
        .as_ref()
        .map_or(Stack::value_variants(), std::slice::from_ref);
    let mut programs = Vec::new();
    for &stack in stacks {
        let program = gpu.load(stack, directory)?;
        program.compare_with_cpu(options.all_inputs)?;
        programs.push(program);
    }
    gpu::print_throughput(&programs)
}
