//! `--fix`: applies the suggestions that are certainly right.

mod vcs;

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use miette::{IntoDiagnostic, WrapErr, miette};
use tempfile::{NamedTempFile, TempPath};

use crate::check::Workspace;
use crate::lints::{Edit, Finding};
use crate::model::{File, FileId, Level};
use crate::report::Levels;
pub use vcs::{Tolerance, require_committed};

/// The changes of one pass. A fix that overlaps an earlier one waits for the next pass.
pub struct Plan<'w> {
    changes: Vec<Change<'w>>,
}

struct Change<'w> {
    file: &'w File,
    /// With links followed, so that a link stays a link.
    target: PathBuf,
    /// By where they start.
    edits: BTreeMap<u32, Edit>,
    fixes: usize,
}

impl<'w> Plan<'w> {
    pub fn new(workspace: &'w Workspace, findings: &[Finding], levels: &Levels) -> Self {
        let mut changes: BTreeMap<FileId, Option<Change>> = BTreeMap::new();
        let wanted = findings
            .iter()
            .filter(|it| levels.of(it.lint) != Level::Allow);
        for suggestion in wanted.filter_map(|it| it.suggestion.as_ref().filter(|it| it.certain)) {
            let id = suggestion.edits[0].place.file;
            let change = changes
                .entry(id)
                .or_insert_with(|| Change::new(workspace, id));
            if let Some(change) = change
                && suggestion.edits.iter().all(|edit| change.admits(edit))
            {
                let edits = suggestion.edits.iter().cloned();
                change
                    .edits
                    .extend(edits.map(|edit| (edit.place.start, edit)));
                change.fixes += 1;
            }
        }
        let mut changes: Vec<Change> = changes.into_values().flatten().collect();
        // A second name for one file waits too.
        changes.sort_by(|left, right| left.target.cmp(&right.target));
        changes.dedup_by(|left, right| left.target == right.target);
        Plan { changes }
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.changes.iter().map(|change| change.file.path.as_path())
    }

    /// Replaces each file in one step, and none unless all could be written. Gives the number of
    /// findings fixed in each.
    pub fn apply(&self) -> miette::Result<Vec<(PathBuf, usize)>> {
        let failure = |it: &Change| format!("could not fix `{}`", it.file.path.display());
        let mut written = Vec::new();
        for change in &self.changes {
            written.push(change.write_beside().wrap_err_with(|| failure(change))?);
        }
        for (change, new) in self.changes.iter().zip(written) {
            let result = new.persist(&change.target).map_err(|it| it.error);
            result.into_diagnostic().wrap_err_with(|| failure(change))?;
        }
        let changes = self.changes.iter();
        Ok(changes.map(|it| (it.file.path.clone(), it.fixes)).collect())
    }
}

impl<'w> Change<'w> {
    /// `None` for a file that a link brings in from outside the workspace's members.
    fn new(workspace: &'w Workspace, id: FileId) -> Option<Self> {
        let file = &workspace.model.files[id];
        let target = fs::canonicalize(&file.path).ok()?;
        let folder = workspace.member_around(id)?.manifest.parent()?;
        let inside =
            |folder: &Path| fs::canonicalize(folder).is_ok_and(|it| target.starts_with(it));
        (inside(folder) || inside(&workspace.root)).then(|| Change {
            file,
            target: target.clone(),
            edits: BTreeMap::new(),
            fixes: 0,
        })
    }

    /// Whether the edit is one of those planned, or touches none of them.
    fn admits(&self, edit: &Edit) -> bool {
        let nearest = self.edits.range(..=edit.place.end).next_back();
        self.edits.get(&edit.place.start) == Some(edit)
            || nearest.is_none_or(|(_, other)| other.place.end < edit.place.start)
    }

    fn write_beside(&self) -> miette::Result<TempPath> {
        let old = self.file.text.as_str();
        if fs::read(&self.target).into_diagnostic()? != old.as_bytes() {
            return Err(miette!("it changed while it was being checked"));
        }
        let permissions = fs::metadata(&self.target).into_diagnostic()?.permissions();
        if permissions.readonly() {
            return Err(miette!("it is read-only"));
        }
        let mut new = String::new();
        let mut copied = 0;
        for edit in self.edits.values() {
            new.extend([&old[copied..edit.place.range().start], &edit.text]);
            copied = edit.place.range().end;
        }
        new += &old[copied..];
        let write = || -> io::Result<TempPath> {
            let folder = self.target.parent().unwrap_or(&self.target);
            let mut file = NamedTempFile::with_prefix_in(".overlay-lint-", folder)?;
            file.write_all(new.as_bytes())?;
            file.as_file().set_permissions(permissions)?;
            file.as_file().sync_all()?;
            Ok(file.into_temp_path())
        };
        write().into_diagnostic()
    }
}
