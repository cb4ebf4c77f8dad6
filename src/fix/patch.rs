//! A set of edits, by file. A file that links give several names is one file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Checked;
use overlay_lints::Edit;
use overlay_model::{Model, Place};

/// A position that means the same in two analyses: a file's name, and an offset in its edited text.
pub(super) type Spot<'m> = (&'m Path, u32);

#[derive(Clone)]
pub(super) struct Patch {
    files: Vec<FilePatch>,
    by_name: FxHashMap<PathBuf, usize>,
}

#[derive(Clone)]
pub(super) struct FilePatch {
    /// Each path by which the analysis reads it, in order.
    pub names: Vec<PathBuf>,
    pub old: Arc<String>,
    pub fixes: usize,
    /// By where they start: where they end, and the new text.
    edits: BTreeMap<u32, (u32, String)>,
}

/// Turns places in the old text into spots.
pub(super) struct Shift<'p> {
    patch: &'p Patch,
    /// For each file's edits: the old range, and the new one.
    moves: Vec<Vec<[u32; 4]>>,
}

impl Patch {
    /// One with no edits yet.
    pub fn new(checked: &[Checked]) -> Self {
        let read = checked
            .iter()
            .flat_map(|it| it.workspace.model.files.values());
        let read = BTreeMap::from_iter(read.map(|it| (&it.path, &it.text)));
        let (mut files, mut by_name) = (Vec::new(), FxHashMap::default());
        let mut by_identity = FxHashMap::default();
        for (path, text) in read {
            let known = identity(path).map(|it| *by_identity.entry(it).or_insert(files.len()));
            let index = known.unwrap_or(files.len());
            if index == files.len() {
                files.push(FilePatch {
                    names: Vec::new(),
                    old: text.clone(),
                    fixes: 0,
                    edits: BTreeMap::new(),
                });
            }
            files[index].names.push(path.clone());
            by_name.insert(path.clone(), index);
        }
        Patch { files, by_name }
    }

    /// Takes edits that make sense only together, unless one overlaps a different edit that it has.
    pub fn add(&mut self, model: &Model, edits: &[Edit]) -> bool {
        let file = |edit: &Edit| self.by_name[&model.files[edit.place.file].path];
        if !edits.iter().all(|edit| self.files[file(edit)].fits(edit)) {
            return false;
        }
        for edit in edits {
            let Place { start, end, .. } = edit.place;
            let index = self.by_name[&model.files[edit.place.file].path];
            self.files[index]
                .edits
                .insert(start, (end, edit.text.clone()));
        }
        true
    }

    /// Notes that a finding at `place` is fixed.
    pub fn count_fix(&mut self, model: &Model, place: Place) {
        self.files[self.by_name[&model.files[place.file].path]].fixes += 1;
    }

    /// Whether an edit changes the text at the start of `place`.
    pub fn changes(&self, model: &Model, place: Place) -> bool {
        let file = &self.files[self.by_name[&model.files[place.file].path]];
        let before = file.edits.range(..=place.start).next_back();
        before.is_some_and(|(_, (end, _))| place.start < *end)
    }

    /// The files that have edits.
    pub fn files(&self) -> impl Iterator<Item = &FilePatch> {
        self.files.iter().filter(|it| !it.edits.is_empty())
    }

    /// The edited text under each name.
    pub fn texts(&self) -> impl Iterator<Item = (PathBuf, Arc<String>)> {
        self.files().flat_map(|file| {
            let text = Arc::new(file.new_text());
            file.names
                .iter()
                .map(move |name| (name.clone(), text.clone()))
        })
    }

    pub fn shift(&self) -> Shift<'_> {
        let moves = self.files.iter().map(|file| {
            let (mut old, mut new) = (0, 0);
            let moves = file.edits.iter().map(|(&start, (end, text))| {
                let new_start = new + (start - old);
                (old, new) = (*end, new_start + text.len() as u32);
                [start, old, new_start, new]
            });
            moves.collect()
        });
        Shift {
            patch: self,
            moves: moves.collect(),
        }
    }
}

impl FilePatch {
    fn fits(&self, edit: &Edit) -> bool {
        let Place { start, end, .. } = edit.place;
        match self.edits.range(..end.max(start + 1)).next_back() {
            Some((&from, (to, text))) => {
                (from, *to, text) == (start, end, &edit.text) || *to <= start && from < start
            }
            None => true,
        }
    }

    pub fn new_text(&self) -> String {
        let (mut new, mut copied) = (String::new(), 0);
        for (&start, (end, text)) in &self.edits {
            new.extend([&self.old[copied..start as usize], text]);
            copied = *end as usize;
        }
        new + &self.old[copied..]
    }
}

impl Shift<'_> {
    /// A place inside an edit goes to the start of the edit's new text.
    pub fn spot<'m>(&self, old: &'m Model, place: Place) -> Spot<'m> {
        let path = &old.files[place.file].path;
        let moves = &self.moves[self.patch.by_name[path]];
        let offset = match moves[..moves.partition_point(|it| it[0] <= place.start)] {
            [] => place.start,
            [.., [_, old_end, new_start, _]] if place.start < old_end => new_start,
            [.., [_, old_end, _, new_end]] => new_end + (place.start - old_end),
        };
        (path, offset)
    }
}

/// The spot of a place in the analysis of the edited text.
pub(super) fn spot(new: &Model, place: Place) -> Spot<'_> {
    (&new.files[place.file].path, place.start)
}

#[cfg(unix)]
fn identity(path: &Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().map(|it| (it.dev(), it.ino()))
}

#[cfg(not(unix))]
fn identity(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok()
}
