//! Times `cargo check` of a crate with many overrides, beside plain traits and `cgp`.
//!
//! Run it with `cargo bench -p device-overlay --profile dev`, since only the checks are timed.
//! After `--`, numbers choose the sizes, and words keep only the rows that have one.
//!
//! Each crate holds the interfaces, the tables, the overrides and a stack, and is checked with an
//! empty incremental cache. The time is user plus system CPU time, less that of an empty crate.
//! The rows take turns, so that a change in the machine's load reaches them all.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use wait4::Wait4;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SIZES: [usize; 3] = [500, 1000, 2000];
const TABLES: usize = 4;
const RUNS: usize = 3;

/// A row's name, and its source for a number of overrides.
type Row = (&'static str, fn(usize) -> String);

/// The row that the others are compared with.
const PEER: Row = ("cgp components", cgp);

const ROWS: [Row; 6] = [
    ("functions, each in all tables", |n| {
        overlay(n, 1, TABLES, Form::Functions)
    }),
    ("functions, each once", |n| {
        overlay(n, 1, 1, Form::Functions)
    }),
    ("functions, each once, in ten interfaces", |n| {
        overlay(n, 10, 1, Form::Functions)
    }),
    ("impls, each function in all tables", |n| {
        overlay(n, 1, TABLES, Form::Impls)
    }),
    ("impls, each function once", |n| {
        overlay(n, 1, 1, Form::Impls)
    }),
    ("plain traits", plain),
];

/// How the overrides are written.
#[derive(Clone, Copy)]
enum Form {
    /// Each with its own attribute.
    Functions,
    /// In one `impl` for each table and interface.
    Impls,
}

fn main() -> Result<()> {
    let arguments = std::env::args().skip(1);
    let (mut sizes, mut filters) = (Vec::new(), Vec::new());
    for argument in arguments.filter(|it| !it.starts_with('-')) {
        match argument.parse() {
            Ok(size) => sizes.push(size),
            Err(_) => filters.push(argument),
        }
    }
    if sizes.is_empty() {
        sizes.extend(SIZES);
    }
    let is_kept =
        |(name, _): &Row| filters.is_empty() || filters.iter().any(|it| name.contains(it));
    let rows = Vec::from_iter([PEER].into_iter().chain(ROWS.into_iter().filter(is_kept)));

    let subject = Subject::new()?;
    subject.check("")?;
    let empty = subject.check("")?.min(subject.check("")?);
    let mut best = vec![vec![Duration::MAX; sizes.len()]; rows.len()];
    for _ in 0..RUNS {
        for (column, &size) in sizes.iter().enumerate() {
            for (times, (_, source)) in best.iter_mut().zip(&rows) {
                let time = subject.check(&source(size))?.saturating_sub(empty);
                times[column] = times[column].min(time);
            }
        }
    }

    let heads = String::from_iter(sizes.iter().map(|size| format!(" {size} |")));
    println!("| seconds, and as a multiple of cgp's |{heads}");
    println!("| --- |{}", " ---: |".repeat(sizes.len()));
    for (times, (name, _)) in best.iter().zip(&rows) {
        let cells = times.iter().zip(&best[0]).map(|(time, &peer)| {
            let (seconds, ratio) = (time.as_secs_f64(), time.div_duration_f64(peer));
            format!(" {seconds:.2} s, {ratio:.2}× |")
        });
        println!("| {name} |{}", String::from_iter(cells));
    }
    Ok(())
}

/// The crate that is checked.
struct Subject {
    root: PathBuf,
}

impl Subject {
    fn new() -> Result<Self> {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("build-time");
        fs::create_dir_all(root.join("src"))?;
        let overlay = env!("CARGO_MANIFEST_DIR");
        let manifest = format!(
            "[workspace]\n[package]\nname = 'subject'\nedition = '2024'\n\
             [dependencies]\ncgp = '0.7'\ndevice-overlay.path = {overlay:?}\n"
        );
        fs::write(root.join("Cargo.toml"), manifest)?;
        Ok(Subject { root })
    }

    fn check(&self, source: &str) -> Result<Duration> {
        let target = self.root.join("target");
        let cache = target.join("debug/incremental");
        if cache.exists() {
            fs::remove_dir_all(cache)?;
        }
        fs::write(self.root.join("src/lib.rs"), source)?;
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["check", "--quiet", "--target-dir"]).arg(target);
        let used = cargo.current_dir(&self.root).spawn()?.wait4()?;
        if !used.status.success() {
            return Err(format!("`cargo check` failed in {}", self.root.display()).into());
        }
        Ok(used.rusage.utime + used.rusage.stime)
    }
}

/// `overrides` overrides, with each function in `depth` tables. All but the lowest call `Next`.
fn overlay(overrides: usize, interfaces: usize, depth: usize, form: Form) -> String {
    let functions = overrides / depth;
    let names = |prefix: &str, count: usize| {
        let names: Vec<String> = (0..count).map(|index| format!("{prefix}{index}")).collect();
        names.join(", ")
    };
    let (all_interfaces, all_tables) = (names("I", interfaces), names("T", TABLES));
    let mut source = "use device_overlay::*;\n".to_owned();
    for index in 0..interfaces {
        source += &interface(index, (index..functions).step_by(interfaces));
    }
    for table in 0..TABLES {
        source += &format!("#[overlay_table({all_interfaces})] pub struct T{table};\n");
    }
    let mut groups = BTreeMap::<_, Vec<String>>::new();
    for index in 0..overrides {
        let (function, table) = (index / depth, index % TABLES);
        let is_lowest = index % depth == depth - 1;
        let value = if is_lowest {
            "x".to_owned()
        } else {
            format!("Next::f{function}(x)")
        };
        let group = groups.entry((table, function % interfaces)).or_default();
        group.push(format!(
            "fn f{function}(x: f32) -> f32 {{ {value} * 2.0 }}\n"
        ));
    }
    for ((table, interface), functions) in groups {
        let attribute = format!("#[device_override(table = T{table})]\n");
        source += &attribute;
        source += &match form {
            Form::Functions => functions.join(&attribute),
            Form::Impls => format!("impl<D> I{interface} for D {{\n{}}}\n", functions.concat()),
        };
    }
    source += &format!("#[overlay_stack(tables({all_tables}), implements({all_interfaces}))]\n");
    source + "pub struct Device;\n"
}

fn interface(index: usize, functions: impl Iterator<Item = usize>) -> String {
    let functions = functions.map(|it| format!("fn f{it}(x: f32) -> f32 {{ x + 1.0 }}\n"));
    let functions: String = functions.collect();
    format!("#[device_overlay::overridable] pub trait I{index} {{\n{functions}}}\n")
}

/// A trait with a default body for each function, and an `impl` that replaces it.
fn plain(functions: usize) -> String {
    let items = (0..functions).map(|index| {
        format!(
            "pub trait I{index} {{ fn f{index}(x: f32) -> f32 {{ x + 1.0 }} }}\n\
             impl I{index} for Device {{ fn f{index}(x: f32) -> f32 {{ x * 2.0 }} }}\n"
        )
    });
    format!("pub struct Device;\n{}", items.collect::<String>())
}

/// A component for each function, with one provider that the device delegates to.
fn cgp(functions: usize) -> String {
    let mut source = "use cgp::prelude::*;\npub struct Device;\n".to_owned();
    let mut wiring = String::new();
    for index in 0..functions {
        source += &format!(
            "#[cgp_component(P{index})] pub trait I{index} {{ fn f{index}(x: f32) -> f32; }}\n\
             #[cgp_new_provider] impl<C> P{index}<C> for O{index} {{\n\
                 fn f{index}(x: f32) -> f32 {{ x * 2.0 }}\n\
             }}\n"
        );
        wiring += &format!("P{index}Component: O{index},\n");
    }
    source + &format!("delegate_components! {{ Device {{ {wiring} }} }}\n")
}
