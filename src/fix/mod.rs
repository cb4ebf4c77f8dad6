//! `--fix`: applies the suggestions that are certainly right.

mod change;
mod vcs;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use miette::{IntoDiagnostic, WrapErr};

use crate::levels::Levels;
use crate::workspace::Workspace;
use change::Change;
use overlay_lints::{Finding, Level, Lint};
use overlay_model::FileId;
pub use vcs::{Tolerance, require_committed};

/// The changes of one pass. A fix that overlaps an earlier one waits for the next pass.
pub struct Plan {
    changes: Vec<Change>,
    /// For each finding, whether this pass fixes it.
    fixes: Vec<bool>,
    is_last: bool,
}

impl Plan {
    pub fn new(workspace: &Workspace, findings: &[Finding], levels: &Levels) -> Self {
        let mut changes: BTreeMap<FileId, Option<Change>> = BTreeMap::new();
        let fixes = findings.iter().map(|finding| {
            let wanted = levels.of(finding) != Level::Allow;
            let suggestion = finding
                .suggestion
                .as_ref()
                .filter(|it| it.certain && wanted);
            suggestion.is_some_and(|suggestion| {
                let id = suggestion.edits[0].place.file;
                let change = changes
                    .entry(id)
                    .or_insert_with(|| Change::new(workspace, id));
                change.as_mut().is_some_and(|it| it.add(&suggestion.edits))
            })
        });
        let fixes: Vec<bool> = fixes.collect();
        // Taking out what had no effect changes no other finding, but it may change a suggestion.
        let is_settled = |(finding, &fixed): (&Finding, &bool)| match &finding.suggestion {
            _ if fixed => finding.lint == Lint::UnusedAllow,
            Some(suggestion) => !changes.contains_key(&suggestion.edits[0].place.file),
            None => true,
        };
        let is_settled = findings.iter().zip(&fixes).all(is_settled);
        let mut changes: Vec<Change> = changes.into_values().flatten().collect();
        // A second name for one file waits too.
        let names = changes.len();
        changes.sort_by(|left, right| left.target.cmp(&right.target));
        changes.dedup_by(|left, right| left.target == right.target);
        Plan {
            is_last: is_settled && changes.len() == names,
            changes,
            fixes,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// Whether checking again would find just what [`Plan::apply`] leaves.
    pub fn is_last(&self) -> bool {
        self.is_last
    }

    /// The files that it changes, with the number of findings that it fixes in each.
    pub fn files(&self) -> impl Iterator<Item = (&Path, usize)> {
        (self.changes.iter()).map(|change| (change.path.as_path(), change.fixes))
    }

    /// Replaces each file in one step, and none unless all could be written. The findings that
    /// remain are moved to where their text now is.
    pub fn apply(
        &self,
        workspace: &mut Workspace,
        findings: &mut Vec<Finding>,
    ) -> miette::Result<()> {
        let failure = |it: &Change| format!("could not fix `{}`", it.path.display());
        let written = (self.changes.iter())
            .map(|change| change.write_beside().wrap_err_with(|| failure(change)))
            .collect::<miette::Result<Vec<_>>>()?;
        let mut shifts = BTreeMap::new();
        for (change, (file, text)) in self.changes.iter().zip(written) {
            let result = file.persist(&change.target).map_err(|it| it.error);
            result.into_diagnostic().wrap_err_with(|| failure(change))?;
            workspace.model.files[change.file].text = Arc::new(text);
            shifts.insert(change.file, change.shift());
        }
        let mut fixes = self.fixes.iter();
        findings.retain(|_| fixes.next() == Some(&false));
        for label in findings.iter_mut().flat_map(|it| &mut it.labels) {
            if let Some(shift) = shifts.get(&label.place.file) {
                (label.place.start, label.place.end) =
                    (shift(label.place.start), shift(label.place.end));
            }
        }
        Ok(())
    }
}
