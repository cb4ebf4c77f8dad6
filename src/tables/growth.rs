//! Holds the solver's steps to the size of the output, on the benchmark's hard shapes.

#[path = "../../benches/linter/shapes/sources.rs"]
mod sources;

use clap::Parser;

use super::{Options, Screen, show};
use crate::check::{self, Request};
use overlay_model::work;

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    options: Options,
}

fn steps_per_byte_shown(size: usize, source: &str) -> f64 {
    let folder = tempfile::tempdir().unwrap();
    sources::write(folder.path(), size, source).unwrap();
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
    assert_grows_with_the_output(100, sources::guarded_pairs);
}

#[test]
fn arms_of_one_cfg_select() {
    assert_grows_with_the_output(100, sources::arms);
}

#[test]
fn a_ring_of_overrides_under_features() {
    assert_grows_with_the_output(100, sources::ring);
}

#[test]
fn many_tables_with_one_function_each_under_a_feature() {
    for body in ["x", "Next::f0(x)"] {
        assert_grows_with_the_output(25, |size| sources::one_function_in_many_tables(size, body));
    }
}
