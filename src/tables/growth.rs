//! Holds the solver's steps to the size of the output, on shapes that once took far more.

use clap::Parser;

use super::{Options, Screen, show};
use crate::check::{self, Request};
use overlay_model::work;

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    options: Options,
}

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

fn under(feature: usize, item: &str) -> String {
    format!("#[cfg(feature = \"x{feature}\")] {item}")
}

fn an_override(table: usize, function: usize, body: &str) -> String {
    format!("#[device_override(table = T{table})] fn f{function}() {{ {body} }}")
}

/// An interface with the functions `f0..`, and a stack of the tables `T0..`.
fn declarations(functions: usize, tables: usize) -> String {
    format!(
        "use device_overlay::*; #[overridable] pub trait Math {{ {} }} {}\
         #[overlay_stack(tables({}), implements(Math))] pub struct Device;",
        each(functions, |n| format!("fn f{n}() {{}}")),
        each(tables, |n| format!(
            "#[overlay_table(Math)] pub struct T{n};"
        )),
        each(tables, |n| format!("T{n},")),
    )
}

/// For showing all of a crate that has twice `size` features.
fn steps_per_byte_shown(size: usize, source: &str) -> f64 {
    let folder = tempfile::tempdir().unwrap();
    let manifest = format!(
        "[workspace]\n[package]\nname = 'gpu'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n\
         [dependencies]\ndevice-overlay.path = '{}/crates/device-overlay'\n[features]\n{}",
        env!("CARGO_MANIFEST_DIR"),
        each(2 * size, |n| format!("x{n} = []")),
    );
    std::fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
    std::fs::write(folder.path().join("lib.rs"), source).unwrap();
    let request = Request {
        paths: vec![folder.path().into()],
        ..Request::default()
    };
    let screen = Screen {
        width: 80,
        color: false,
        is_terminal: false,
    };
    let options = Arguments::parse_from(["tables", "--format=json"]).options;
    let workspaces = check::load(&request).unwrap();
    let before = work::done();
    let shown = show(&workspaces[0], &options, &screen).unwrap();
    assert!(shown.matches("\"winner\"").count() > size);
    (work::done() - before) as f64 / shown.len() as f64
}

#[track_caller]
fn assert_grows_with_the_output(size: usize, source: impl Fn(usize) -> String) {
    let [small, large] = [size, 4 * size].map(|it| steps_per_byte_shown(it, &source(it)));
    assert!(small > 0.0 && large < 1.5 * small, "{small} and {large}");
}

#[test]
fn pairs_of_overrides_that_guards_keep_apart() {
    assert_grows_with_the_output(100, |size| {
        let pair = |n: usize| {
            let (first, second, item) = (2 * n, 2 * n + 1, an_override(0, n, ""));
            let guard = under(first, &under(second, "compile_error!(\"choose one\");"));
            [under(first, &item), under(second, &item), guard].concat()
        };
        declarations(size, 1) + &each(size, pair)
    });
}

#[test]
fn many_tables_with_one_function_each_under_a_feature() {
    for body in ["", "Next::f0()"] {
        assert_grows_with_the_output(25, |size| {
            declarations(1, size) + &each(size, |n| under(n, &an_override(n, 0, body)))
        });
    }
}

#[test]
fn arms_of_one_cfg_select() {
    assert_grows_with_the_output(100, |size| {
        let arm = |n| format!("feature = \"x{n}\" => {{ {} }}", an_override(0, 0, ""));
        let arms = each(size, arm);
        format!("{} cfg_select! {{ {arms} _ => {{}} }}", declarations(1, 1))
    });
}
