//! Crates whose conditions are hard on a solver, timed at two sizes in the check and in each
//! format of `tables`. Time should grow no faster than the larger of the input and the output.

mod sources;

use std::path::Path;

use crate::Result;
use crate::measure::{self, Job};
use sources::{arms, guarded_pairs, one_function_in_many_tables, ring, write};

const LINTER: &str = env!("CARGO_BIN_EXE_cargo-overlay-lint");
const GROWTH: usize = 4;
const FORMATS: [&str; 5] = ["terminal", "markdown", "json", "html", "mermaid"];

struct Shape {
    name: &'static str,
    size: usize,
    /// The source at a size. It may use twice that many features.
    source: fn(usize) -> String,
}

const SHAPES: [Shape; 5] = [
    Shape {
        name: "tables that each replace one function under a feature",
        size: 100,
        source: |size| one_function_in_many_tables(size, "x"),
    },
    Shape {
        name: "tables that each wrap one function under a feature",
        size: 50,
        source: |size| one_function_in_many_tables(size, "Next::f0(x)"),
    },
    Shape {
        name: "a ring of overrides under features",
        size: 100,
        source: ring,
    },
    Shape {
        name: "arms of one `cfg_select!`",
        size: 250,
        source: arms,
    },
    Shape {
        name: "pairs of overrides that a guard keeps apart",
        size: 1_000,
        source: guarded_pairs,
    },
];

pub fn run(scratch: &Path, runs: usize) -> Result {
    println!(
        "\n| shape | command | size | ms | at {GROWTH} times the size | times the time | times the output |"
    );
    println!("| --- | --- | ---: | ---: | ---: | ---: | ---: |");
    for (index, shape) in SHAPES.iter().enumerate() {
        let sizes = [shape.size, GROWTH * shape.size];
        let dirs = sizes.map(|size| scratch.join(format!("shape{index}-{size}")));
        for (dir, size) in dirs.iter().zip(sizes) {
            write(dir, size, &(shape.source)(size))?;
        }
        let tables = FORMATS.map(|format| vec!["tables", "--full", "--format", format]);
        for arguments in [vec!["--message-format", "short"]]
            .into_iter()
            .chain(tables)
        {
            let command = [&[LINTER], &arguments[..]].concat();
            let jobs = dirs.each_ref().map(|dir| Job::new("", dir, &command));
            let mut figures = Vec::new();
            for (job, timed) in jobs.iter().zip(measure::time(&jobs, runs)) {
                let (_, output) = job.run()?;
                let bytes = output.stdout.len() + output.stderr.len();
                figures.push((timed?.median.as_secs_f64() * 1e3, bytes as f64));
            }
            let (small, large) = (figures[0], figures[1]);
            println!(
                "| {} | `{}` | {} | {:.1} | {:.1} | {:.1} | {:.1} |",
                shape.name,
                arguments.join(" "),
                shape.size,
                small.0,
                large.0,
                large.0 / small.0,
                large.1 / small.1,
            );
        }
    }
    Ok(())
}
