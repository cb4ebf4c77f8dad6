//! The format in which a test writes a whole workspace as one text.
//!
//! A line `//- PATH` starts a file, and a later file replaces an earlier one. `//~ word` marks a
//! line on which a finding is expected, by the first word of its lint.
//!
//! Each folder with a `src/` is a member. Unless its `Cargo.toml` has a `[package]`, it gets the
//! features `a`, `b` and `c` and depends on `device-overlay` and on each member that its sources
//! name as `member::`. What its `Cargo.toml` does have follows those dependencies, or replaces one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::REPOSITORY;

/// Each mark as `file:line word`, in order.
pub fn marks(text: &str) -> Vec<String> {
    let mut marks = Vec::new();
    for (path, text) in files(text) {
        for (number, line) in (1..).zip(text.lines()) {
            let words = line.split_once("//~").map_or("", |(_, words)| words);
            marks.extend((words.split_whitespace()).map(|it| format!("{path}:{number} {it}")));
        }
    }
    marks.sort();
    marks
}

/// The mark that a finding of `lint` at `place`, a `file:line`, answers to.
pub fn mark(place: &str, lint: &str) -> String {
    format!("{place} {}", lint.split('-').next().unwrap())
}

pub fn files(text: &str) -> BTreeMap<String, String> {
    let text = format!("\n{text}");
    let files = text.split("\n//- ").skip(1).map(|file| {
        let (path, text) = file.split_once('\n').unwrap_or((file, ""));
        (path.trim().to_owned(), format!("{}\n", text.trim_end()))
    });
    files.collect()
}

pub fn with_manifests(mut files: BTreeMap<String, String>) -> BTreeMap<String, String> {
    let mut named: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (path, text) in &files {
        if let Some((member, _)) = path.split_once("/src/") {
            let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
            let roots = text
                .split("::")
                .filter_map(|it| it.rsplit(is_separator).next());
            named
                .entry(member.into())
                .or_default()
                .extend(roots.map(String::from));
        }
    }
    let overlay = Path::new(REPOSITORY).join("crates/device-overlay");
    for (member, names) in &named {
        let manifest = files.entry(format!("{member}/Cargo.toml")).or_default();
        if !manifest.contains("[package]") {
            let others = names
                .iter()
                .filter(|&it| it != member && named.contains_key(it))
                .filter(|it| {
                    !manifest
                        .lines()
                        .any(|line| line.split([' ', '.']).next() == Some(it))
                });
            let others = String::from_iter(others.map(|it| format!("{it}.path = '../{it}'\n")));
            *manifest = format!(
                "[package]\nname = '{member}'\nversion = '0.1.0'\nedition = '2024'\n\
                 [features]\na = []\nb = []\nc = []\n\
                 [dependencies]\ndevice-overlay.path = {overlay:?}\n{others}{manifest}"
            );
        }
    }
    let root = files.entry("Cargo.toml".into()).or_default();
    if !root.contains("[workspace]") && !root.contains("[package]") {
        let members = Vec::from_iter(named.keys());
        *root = format!("[workspace]\nresolver = '3'\nmembers = {members:?}\n{root}");
    }
    files
}
