//! `--fix`: applies the suggestions that keep the program's meaning and leave it building.
//!
//! A lint proposes edits. They are put to a [`trial`] in memory, and only what passes is offered or
//! written. One fix can make way for another, so trials go on until none is left, and the files are
//! written once, at the end.

mod compare;
mod doctests;
mod imports;
mod patch;
mod trial;
mod vcs;
mod write;

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::check::{self, Request};
use crate::selector::Selector;
use crate::workspace::Workspace;
use overlay_lints::{Finding, Level};
pub use vcs::Tolerance;
use write::Rewrite;

/// Stops a fix loop that never settles. One round removes at least one entry from each list.
const ROUNDS: usize = 32;

/// The levels that the command line sets. A finding that is allowed is not fixed.
type Flags<'a> = &'a [(Selector, Level)];

pub struct Checked {
    pub workspace: Workspace,
    pub findings: Vec<Finding>,
}

/// Checks without changing anything. A suggestion is left certain only if [`apply`] would take it.
pub fn check(request: &Request, flags: Flags) -> miette::Result<Vec<Checked>> {
    let mut checked = analyse(request)?;
    trial::judge(request, &mut checked, flags);
    Ok(checked)
}

/// Fixes all that can be fixed. Gives what a check finds afterwards, and the number of findings
/// that were fixed in each file that changed.
pub fn apply(
    request: &Request,
    flags: Flags,
    tolerance: Tolerance,
) -> miette::Result<(Vec<Checked>, BTreeMap<PathBuf, usize>)> {
    let mut request = request.clone();
    let mut checked = analyse(&request)?;
    let mut rewrites: BTreeMap<PathBuf, Rewrite> = BTreeMap::new();
    for _ in 0..ROUNDS {
        let Some((patch, after)) = trial::run(&request, &mut checked, flags) else {
            break;
        };
        for file in patch.files() {
            let rewrite = (rewrites.entry(file.names[0].clone()))
                .or_insert_with(|| Rewrite::of(&file.names[0], file.old.clone()));
            rewrite.new = file.new_text();
            rewrite.fixes += file.fixes;
        }
        request.texts.extend(patch.texts());
        checked = after;
    }
    for Checked { workspace, .. } in &checked {
        let is_its = |path: &&PathBuf| {
            let mut folders = workspace
                .members
                .iter()
                .filter_map(|it| it.manifest.parent());
            path.starts_with(&workspace.root) || folders.any(|it| path.starts_with(it))
        };
        let files = Vec::from_iter(rewrites.keys().filter(is_its));
        vcs::require_committed(&workspace.root, &files, tolerance)?;
    }
    write::all(&Vec::from_iter(rewrites.values()))?;
    let fixes = rewrites.into_iter().map(|(path, it)| (path, it.fixes));
    Ok((checked, fixes.collect()))
}

fn analyse(request: &Request) -> miette::Result<Vec<Checked>> {
    let workspaces = check::load(request)?.into_iter();
    let checked = workspaces.map(|workspace| Checked {
        findings: workspace.findings(),
        workspace,
    });
    Ok(checked.collect())
}
