//! A loaded workspace: its model, its members and its settings.

use std::path::{Path, PathBuf};

use overlay_lints::{Finding, Level};
use overlay_model::{FileId, Model};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::levels::Levels;
use crate::selector::Selector;
use crate::settings::Settings;

/// What is checked as a whole: a Cargo workspace, or a set of Julia packages.
pub struct Workspace {
    pub root: PathBuf,
    pub model: Model,
    /// Those of each project in it, outer ones first.
    settings: Vec<Settings>,
    pub members: Vec<Member>,
    by_folder: FxHashMap<PathBuf, usize>,
}

pub struct Member {
    pub name: String,
    pub version: String,
    pub manifest: PathBuf,
    /// What Cargo's messages call it. Only a Cargo package has one.
    pub cargo_id: Option<String>,
    pub targets: Vec<Target>,
    pub selected: bool,
}

/// A crate, as Cargo's messages describe it.
pub struct Target {
    pub kind: &'static str,
    pub name: String,
    pub source: PathBuf,
    pub edition: u16,
}

impl Workspace {
    pub fn new(
        root: PathBuf,
        mut model: Model,
        members: Vec<Member>,
        mut settings: Vec<Settings>,
    ) -> Self {
        settings.sort_by(|left, right| left.folder.cmp(&right.folder));
        let is_trusted = |name: &str| settings.iter().any(|it| it.trusts(name));
        model.unread.retain(|it| !it.is_vouched_for(is_trusted));
        let by_folder = (members.iter().enumerate())
            .filter_map(|(index, it)| Some((it.manifest.parent()?.to_owned(), index)))
            .collect();
        Workspace {
            root,
            model,
            settings,
            members,
            by_folder,
        }
    }

    pub fn findings(&self) -> Vec<Finding> {
        let left_out = self.members.iter().filter(|it| !it.selected);
        let left_out: FxHashSet<&str> = left_out.map(|it| it.name.as_str()).collect();
        overlay_lints::run(&self.model, |unit| {
            !left_out.contains(unit.package.as_str())
        })
    }

    /// `#[path]` and links can bring in a file that is not a selected member's.
    pub fn may_change(&self, file: FileId) -> bool {
        let Some(member) = self.member_around(file).filter(|it| it.selected) else {
            return false;
        };
        let target = self.model.files[file]
            .path
            .canonicalize()
            .unwrap_or_default();
        let has_it = |folder: &Path| folder.canonicalize().is_ok_and(|it| target.starts_with(it));
        has_it(&self.root) || member.manifest.parent().is_some_and(has_it)
    }

    /// The manifest's levels win over `defaults`, and `flags` over both.
    pub fn levels(
        &self,
        defaults: &[(Selector, Level)],
        flags: &[(Selector, Level)],
    ) -> Levels<'_> {
        Levels::new(&self.model, &self.settings, defaults, flags)
    }

    pub fn selected(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.selected)
    }

    /// The member with the nearest folder that has the file in it.
    pub fn member_around(&self, file: FileId) -> Option<&Member> {
        let mut folders = self.model.files[file].path.ancestors();
        Some(&self.members[*folders.find_map(|it| self.by_folder.get(it))?])
    }
}
