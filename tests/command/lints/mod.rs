//! What each lint reports and what it lets pass.

mod builder;
mod calls;
mod declarations;
mod hiding;
mod oracle;
mod ownership;
mod size;

use std::collections::BTreeMap;

use crate::support::Output;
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
    let mut expected = BTreeMap::new();
    let (mut file, mut number) = ("", 0);
    for line in text.lines() {
        number += 1;
        if let Some(path) = line.strip_prefix("//- ") {
            (file, number) = (path, 0);
        }
        for mark in line
            .split_once("//~")
            .map_or("", |it| it.1)
            .split_whitespace()
        {
            *expected
                .entry(format!("{file}:{number} {mark}"))
                .or_insert(0) += 1;
        }
    }
    let mut found = BTreeMap::new();
    for finding in scratch.findings() {
        let (mark, _) = finding.split_once('-').unwrap();
        let place = finding.split(' ').nth(1).unwrap_or_default();
        *found.entry(format!("{place} {mark}")).or_insert(0) += 1;
    }
    let output = scratch.lint(&[]);
    assert_eq!(found, expected, "{}", output.stderr);
    output
}
