//! What each lint reports and what it lets pass.

mod builder;
mod calls;
mod declarations;
mod hiding;
mod oracle;
mod ownership;
mod size;

use crate::support::{Output, markup};
use crate::workspace;

/// Checks a workspace in which `//~ word` marks the first label of each finding, by the first word
/// of its lint. Text before any `//- path` is the crate `gpu`, with three tables, `A` to `C`.
#[track_caller]
fn check(text: &str) -> Output {
    let tables =
        ["A", "B", "C"].map(|it| format!("#[overlay_table(Math, Pow, Index)] pub struct {it};"));
    let text = format!(
        "//- gpu/src/lib.rs\nuse kernels::*; {}{text}",
        tables.concat()
    );
    let scratch = workspace(&text);
    let mut found = Vec::from_iter(scratch.findings().iter().map(|finding| {
        let mut words = finding.split(' ');
        let lint = words.next().unwrap();
        markup::mark(words.next().unwrap_or_default(), lint)
    }));
    found.sort();
    let output = scratch.lint(&[]);
    assert_eq!(found, markup::marks(&text), "{}", output.stderr);
    output
}
