//! Times the linter beside other tools that read a whole workspace.
//!
//! ```text
//! cargo bench --bench linter -- [WORKSPACE]... [--rows ROW,..] [--runs N] [--keep DIR]
//! ```
//!
//! `rg`, `ast-grep` and `cargo-shear` are taken from `PATH`. A workspace is never changed.

mod backends;
mod measure;
mod rows;
mod scratch;
mod shapes;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
struct Arguments {
    /// Workspaces to copy and add back-ends to. Without any, a generated one is used.
    workspaces: Vec<PathBuf>,
    /// The rows to measure [default: all].
    #[arg(long, value_delimiter = ',')]
    rows: Vec<Row>,
    /// Runs of each command, of which the median counts. Slow commands get fewer.
    #[arg(long, default_value_t = 21)]
    runs: usize,
    /// Makes the scratch copies in this new folder, and leaves them there for profiling.
    #[arg(long)]
    keep: Option<PathBuf>,
    /// Cargo passes it.
    #[arg(long, hide = true)]
    bench: bool,
    /// Makes the library call in the current folder.
    #[arg(long, hide = true)]
    call_library: bool,
    /// Runs a command and prints its peak memory.
    #[arg(long, hide = true, num_args = 1.., allow_hyphen_values = true)]
    peak_of: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, ValueEnum)]
enum Row {
    /// ast-grep and cargo-shear. The plain check and ripgrep are always timed.
    Peers,
    Registry,
    Staged,
    Tables,
    Fix,
    Sarif,
    Library,
    /// The plain check alone.
    Check,
    /// The workspace as it is, without the attributes.
    Unused,
    /// The rest are series on generated workspaces.
    Overrides,
    Crates,
    Features,
    Stacks,
    File,
    /// Conditions that are hard on a solver, in the check and in each format of `tables`.
    Shapes,
}

fn main() -> Result {
    let mut arguments = Arguments::parse();
    if arguments.call_library {
        // The findings make it panic, and a backtrace is no part of its time.
        std::panic::set_hook(Box::new(|panic| eprintln!("{panic}")));
        let audit = std::panic::catch_unwind(|| cargo_overlay_lint::audit("."));
        std::process::exit(audit.is_err().into());
    }
    if !arguments.peak_of.is_empty() {
        return measure::print_peak(&arguments.peak_of);
    }
    if !arguments.bench {
        // `cargo test --all-targets` runs benchmarks too, without optimisation.
        return Ok(());
    }
    if arguments.rows.is_empty() {
        arguments.rows = Row::value_variants().to_vec();
    }
    let temporary = tempfile::tempdir()?;
    let scratch = match &arguments.keep {
        Some(dir) => {
            std::fs::create_dir(dir).map_err(|error| format!("{}: {error}", dir.display()))?;
            dir.canonicalize()?
        }
        None => temporary.path().canonicalize()?,
    };
    let plan = rows::Plan {
        rows: arguments.rows,
        runs: arguments.runs.max(1),
        scratch,
    };
    plan.run(&arguments.workspaces)?;
    if plan.rows.contains(&Row::Shapes) {
        shapes::run(&plan.scratch, plan.runs)?;
    }
    Ok(())
}
