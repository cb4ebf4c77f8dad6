//! Runs the dispatch, and asserts which body ran.
#![deny(warnings)]

mod functions;
mod generic;
mod lookup;
mod placement;
mod supertraits;

#[test]
#[rustversion::attr(
    not(stable(1.95)),
    ignore = "the snapshots have the words of rustc 1.95"
)]
fn each_misuse_is_refused() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
