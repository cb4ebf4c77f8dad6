//! Times the linter on Julia packages, beside `fatou lint`.
//!
//! ```text
//! cargo bench --bench julia -- [PACKAGE].. [--runs N] [--no-growth] [--keep DIR]
//! ```
//!
//! `julia` and `fatou` are taken from `PATH`. A package is never changed.

mod generated;
#[path = "../linter/measure.rs"]
mod measure;
#[allow(dead_code, reason = "the rest makes Cargo workspaces")]
#[path = "../linter/scratch.rs"]
mod scratch;
mod subject;

use std::path::{Path, PathBuf};

use clap::Parser;

use measure::Job;
use subject::{Edit, Subject};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The growth series, in multiples of CUDA.jl's size.
const SIZES: [usize; 3] = [1, 3, 10];

#[derive(Parser)]
struct Arguments {
    /// Packages to copy side by side and check together. Without any, a generated one is used.
    packages: Vec<PathBuf>,
    /// Runs of each command, of which the median counts. Slow commands get fewer.
    #[arg(long, default_value_t = 21)]
    runs: usize,
    /// Leaves out the series of generated packages.
    #[arg(long)]
    no_growth: bool,
    /// Makes the scratch copies in this folder, and leaves them there for profiling.
    #[arg(long)]
    keep: Option<PathBuf>,
    /// Cargo passes it.
    #[arg(long, hide = true)]
    bench: bool,
    /// Runs a command and prints its peak memory.
    #[arg(long, hide = true, num_args = 1.., allow_hyphen_values = true)]
    peak_of: Vec<String>,
}

fn main() -> Result {
    let arguments = Arguments::parse();
    if !arguments.peak_of.is_empty() {
        return measure::print_peak(&arguments.peak_of);
    }
    if !arguments.bench {
        // `cargo test --all-targets` runs benchmarks too, without optimisation.
        return Ok(());
    }
    let temporary = tempfile::tempdir()?;
    let scratch = std::path::absolute(arguments.keep.as_deref().unwrap_or(temporary.path()))?;
    let runs = arguments.runs.max(1);

    let dir = scratch.join("compared");
    let subject = match &arguments.packages[..] {
        [] => Subject::generated(&dir, 1)?,
        packages => Subject::copied(&dir, packages)?,
    };
    compare(&subject, runs)?;
    if !arguments.no_growth {
        grow(&scratch, runs)?;
    }
    Ok(())
}

fn compare(subject: &Subject, runs: usize) -> Result {
    let jobs = [
        subject.fatou()?,
        subject.cold("empty cache"),
        subject.warm("after adding a method to the largest file", Edit::Method),
        subject.warm("after adding a method to Base", Edit::MethodOfBase),
    ];
    measure::print_table(&subject.describe(), &jobs, runs);
    subject.verify_caches()
}

fn grow(scratch: &Path, runs: usize) -> Result {
    let generate = |size| Subject::generated(&scratch.join(format!("size-{size}")), size);
    let subjects: Vec<Subject> = SIZES.map(generate).into_iter().collect::<Result<_>>()?;
    let table = |title: &str, job: &dyn Fn(&Subject, &str) -> Job| {
        let jobs = subjects.iter().map(|it| job(it, &it.describe()));
        measure::print_table(title, &Vec::from_iter(jobs), runs);
    };
    table("growth, empty cache", &Subject::cold);
    table("growth, after an edit", &|subject, label| {
        subject.warm(label, Edit::Method)
    });
    subjects.iter().try_for_each(Subject::verify_caches)
}
