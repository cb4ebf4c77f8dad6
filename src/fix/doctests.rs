//! Doctests that declare stacks. They are not analysed, so moving an override could change what they run.

use std::path::PathBuf;

use overlay_model::tree::Tree;
use overlay_model::{Model, closure};
use rayon::prelude::*;

use crate::workspace::{Member, Workspace};

const ATTRIBUTE: &str = "overlay_stack";

/// A file with a stack in its documentation.
pub(super) struct Doctest<'w> {
    pub path: PathBuf,
    member: &'w Member,
    text: String,
}

pub(super) fn with_stacks(workspace: &Workspace) -> Vec<Doctest<'_>> {
    workspace.members.par_iter().flat_map(of_member).collect()
}

impl Doctest<'_> {
    /// Whether its stack may load the package `name`. One in a dependency of that package can do so
    /// only through a dev-dependency, which it then has to name.
    pub fn may_load(&self, model: &Model, name: &str) -> bool {
        let own = model.units.iter().filter(|it| it.1.package == name);
        let below = closure(own.map(|it| it.0), |it| {
            model.units[it].dependencies.iter().copied()
        });
        let is_below = (below.iter()).any(|&it| model.units[it].package == self.member.name);
        self.member.name == name
            || !is_below
            || self.text.contains(&format!("{}::", name.replace('-', "_")))
    }
}

fn of_member(member: &Member) -> Vec<Doctest<'_>> {
    let (tree, folder) = (Tree::disk(), member.manifest.with_file_name(""));
    let mut paths = tree.files_under(&folder, "rs", "Cargo.toml").files;
    let mut found = Vec::new();
    while let Some(path) = paths.pop() {
        let text = tree.read(&path).unwrap_or_default();
        if path.extension().is_some_and(|it| it == "rs") {
            let pages = included(&text).filter(|it| !it.ends_with(".rs"));
            paths.extend(pages.map(|it| path.with_file_name(it)));
        }
        if documents_a_stack(&text) {
            found.push(Doctest { path, member, text });
        }
    }
    found
}

/// The paths in calls of `include_str!`.
fn included(text: &str) -> impl Iterator<Item = &str> {
    let calls = text.split("include_str!").skip(1);
    calls.filter_map(|it| it.split('"').nth(1))
}

/// Whether the attribute stands in a fenced block of code, or in a doc comment's indented one.
fn documents_a_stack(text: &str) -> bool {
    let mut is_fenced = false;
    text.contains(ATTRIBUTE)
        && text.lines().any(|line| {
            let fences = line.matches("```").count() + line.matches("~~~").count();
            is_fenced ^= fences % 2 == 1;
            let is_indented = ["///    ", "//!    "].map(|it| line.trim_start().starts_with(it));
            (is_fenced || fences > 0 || is_indented.contains(&true)) && line.contains(ATTRIBUTE)
        })
}
