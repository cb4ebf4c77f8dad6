//! Crates whose conditions are hard on a solver, timed at two sizes in the check and in each
//! format of `tables`. Time should grow no faster than the larger of the input and the output.

use std::path::Path;

use crate::Result;
use crate::measure::{self, Job};
use crate::scratch::append;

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
            write(dir, 2 * size, &(shape.source)(size))?;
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

fn write(dir: &Path, features: usize, source: &str) -> Result {
    let attributes = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/device-overlay");
    let manifest = format!(
        "[workspace]\n[package]\nname = \"shape\"\nedition = \"2024\"\n\
         [dependencies]\ndevice-overlay.path = {attributes:?}\n[features]\n{}",
        each(features, |n| format!("x{n} = []")),
    );
    append(&dir.join("Cargo.toml"), &manifest)?;
    append(&dir.join("src/lib.rs"), source)
}

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

/// An interface with the functions `f0..`, and a stack of the tables `T0..`.
fn declarations(functions: usize, tables: usize) -> String {
    format!(
        "use device_overlay::*;\n#[overridable]\npub trait Math {{\n{}}}\n{}\
         #[overlay_stack(tables({}), implements(Math))]\npub struct Device;\n",
        each(functions, |n| format!("fn f{n}(x: f32) -> f32 {{ x }}")),
        each(tables, |n| format!(
            "#[overlay_table(Math)] pub struct T{n};"
        )),
        each(tables, |n| format!("T{n},")),
    )
}

fn an_override(table: usize, function: usize, body: &str) -> String {
    format!("#[device_override(table = T{table})] fn f{function}(x: f32) -> f32 {{ {body} }}")
}

fn under(feature: usize, item: &str) -> String {
    format!("#[cfg(feature = \"x{feature}\")] {item}")
}

fn one_function_in_many_tables(size: usize, body: &str) -> String {
    declarations(1, size) + &each(size, |n| under(n, &an_override(n, 0, body)))
}

fn ring(size: usize) -> String {
    let body = |n| {
        format!(
            "Self::f{}(x) + Self::f{}(x)",
            (n + 1) % size,
            (n + 2) % size
        )
    };
    declarations(size, 1) + &each(size, |n| under(n, &an_override(0, n, &body(n))))
}

fn arms(size: usize) -> String {
    let arm = |n| format!("feature = \"x{n}\" => {{ {} }}", an_override(0, 0, "x"));
    format!(
        "{}cfg_select! {{\n{}_ => {{}} }}",
        declarations(1, 1),
        each(size, arm)
    )
}

fn guarded_pairs(size: usize) -> String {
    let pair = |n: usize| {
        let (first, second, item) = (2 * n, 2 * n + 1, an_override(0, n, "x"));
        let guard = under(first, &under(second, "compile_error!(\"choose one\");"));
        [under(first, &item), under(second, &item), guard].join("\n")
    };
    declarations(size, 1) + &each(size, pair)
}
