//! Crates whose conditions are hard on a solver. The tests of `tables` count steps on them too.

use std::path::Path;
use std::{fs, io};

/// A crate with `source`, and twice `size` features.
pub fn write(dir: &Path, size: usize, source: &str) -> io::Result<()> {
    let attributes = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/device-overlay");
    let manifest = format!(
        "[workspace]\n[package]\nname = \"shape\"\nedition = \"2024\"\n\
         [dependencies]\ndevice-overlay.path = {attributes:?}\n[features]\n{}",
        each(2 * size, |n| format!("x{n} = []")),
    );
    fs::create_dir_all(dir.join("src"))?;
    fs::write(dir.join("Cargo.toml"), manifest)?;
    fs::write(dir.join("src/lib.rs"), source)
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

pub fn one_function_in_many_tables(size: usize, body: &str) -> String {
    declarations(1, size) + &each(size, |n| under(n, &an_override(n, 0, body)))
}

pub fn ring(size: usize) -> String {
    let body = |n| {
        format!(
            "Self::f{}(x) + Self::f{}(x)",
            (n + 1) % size,
            (n + 2) % size
        )
    };
    declarations(size, 1) + &each(size, |n| under(n, &an_override(0, n, &body(n))))
}

pub fn arms(size: usize) -> String {
    let arm = |n| format!("feature = \"x{n}\" => {{ {} }}", an_override(0, 0, "x"));
    format!(
        "{}cfg_select! {{\n{}_ => {{}} }}",
        declarations(1, 1),
        each(size, arm)
    )
}

pub fn guarded_pairs(size: usize) -> String {
    let pair = |n: usize| {
        let (first, second, item) = (2 * n, 2 * n + 1, an_override(0, n, "x"));
        let guard = under(first, &under(second, "compile_error!(\"choose one\");"));
        [under(first, &item), under(second, &item), guard].join("\n")
    };
    declarations(size, 1) + &each(size, pair)
}
