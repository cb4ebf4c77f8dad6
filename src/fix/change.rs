//! The edits to one file.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use miette::{IntoDiagnostic, miette};
use tempfile::{NamedTempFile, TempPath};

use crate::workspace::Workspace;
use overlay_lints::Edit;
use overlay_model::FileId;

pub(super) struct Change {
    pub file: FileId,
    pub path: PathBuf,
    /// With links followed, so that a link stays a link.
    pub target: PathBuf,
    pub fixes: usize,
    old: Arc<String>,
    /// By where they start.
    edits: BTreeMap<u32, Edit>,
}

impl Change {
    /// `None` for a file that a link brings in from outside the workspace.
    pub fn new(workspace: &Workspace, id: FileId) -> Option<Self> {
        let file = &workspace.model.files[id];
        let target = fs::canonicalize(&file.path).ok()?;
        let member = workspace.member_around(id)?.manifest.parent()?;
        let inside =
            |folder: &Path| fs::canonicalize(folder).is_ok_and(|it| target.starts_with(it));
        (inside(member) || inside(&workspace.root)).then(|| Change {
            file: id,
            path: file.path.clone(),
            target: target.clone(),
            fixes: 0,
            old: file.text.clone(),
            edits: BTreeMap::new(),
        })
    }

    /// Takes the edits of one fix, unless one overlaps a different edit that it has.
    pub fn add(&mut self, edits: &[Edit]) -> bool {
        let fits = |edit: &Edit| match self.edits.range(..edit.place.end).next_back() {
            Some((_, other)) => other == edit || other.place.end <= edit.place.start,
            None => true,
        };
        if !edits.iter().all(fits) {
            return false;
        }
        (self.edits).extend(edits.iter().map(|edit| (edit.place.start, edit.clone())));
        self.fixes += 1;
        true
    }

    /// Turns an offset that is in no edit into its offset in the new text.
    pub fn shift(&self) -> impl Fn(u32) -> u32 + use<> {
        let mut ends = vec![(0, 0)];
        for Edit { place, text } in self.edits.values() {
            let (old, new) = ends[ends.len() - 1];
            ends.push((place.end, new + (place.start - old) + text.len() as u32));
        }
        move |offset| {
            let (old, new) = ends[ends.partition_point(|&(old, _)| old <= offset) - 1];
            new + (offset - old)
        }
    }

    /// Writes the new text to a temporary file in the same folder.
    pub fn write_beside(&self) -> miette::Result<(TempPath, String)> {
        if fs::read(&self.target).into_diagnostic()? != self.old.as_bytes() {
            return Err(miette!("it changed while it was being checked"));
        }
        let permissions = fs::metadata(&self.target).into_diagnostic()?.permissions();
        if permissions.readonly() {
            return Err(miette!("it is read-only"));
        }
        let mut new = String::new();
        let mut copied = 0;
        for edit in self.edits.values() {
            new.extend([&self.old[copied..edit.place.range().start], &edit.text]);
            copied = edit.place.range().end;
        }
        new += &self.old[copied..];
        let write = || -> io::Result<TempPath> {
            let folder = self.target.parent().unwrap_or(&self.target);
            let mut file = NamedTempFile::with_prefix_in(".overlay-lint-", folder)?;
            file.write_all(new.as_bytes())?;
            file.as_file().set_permissions(permissions)?;
            Ok(file.into_temp_path())
        };
        Ok((write().into_diagnostic()?, new))
    }
}
