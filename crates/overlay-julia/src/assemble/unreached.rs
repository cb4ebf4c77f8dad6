//! Overrides that are written down, and that evaluation never got to.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::Assembler;
use crate::eval::found::{DoubtKind, Origin};
use crate::packages::PackageId;
use crate::sources::beside;
use crate::syntax::Expr;
use overlay_model::{Cause, Cond, FileId, Orphaned, Place, Subject};

impl Assembler<'_, '_> {
    /// Reports the overlays that no Julia within the package's `[compat]` bounds defines.
    pub(super) fn add_excluded(&mut self, excluded: &[Origin]) {
        let mut seen: FxHashSet<Place> = self.model.overrides.values().map(|it| it.place).collect();
        for &origin in excluded {
            if self.conditions.builds.possible(origin.cond) && seen.insert(origin.place) {
                let bounds = self.packages[origin.package]
                    .julia_compat()
                    .unwrap_or_default();
                self.record_orphan(
                    origin,
                    Orphaned::UnsupportedVersion {
                        bounds: bounds.to_owned(),
                    },
                );
            }
        }
    }

    pub(super) fn add_unreached(&mut self) {
        let doubts = self.found.doubts.iter();
        let given_up: FxHashSet<Place> = doubts
            .filter(|it| matches!(it.kind, DoubtKind::Limit(_) | DoubtKind::Macro(_)))
            .map(|it| it.origin.place)
            .collect();
        let mut read = FxHashSet::default();
        let mut included = FxHashSet::default();
        for &(file, package) in self.found.files.iter().filter(|it| read.insert(it.0)) {
            let mut sites = self.unreached_sites(file, &given_up);
            sites.extend(self.unreached_includes(file, &given_up));
            for place in sites {
                let origin = Origin {
                    package,
                    place,
                    cond: Cond::ALWAYS,
                };
                self.add_unread(origin, Subject::Reachability, Cause::NotFollowed);
            }
            self.add_included(self.sources.files[file].path.clone(), &mut included);
        }
        // With any of these, the file that includes an orphan may be the one that was not read.
        let doubts = self.found.doubts.iter().filter(|it| {
            matches!(
                it.kind,
                DoubtKind::Include | DoubtKind::Loop | DoubtKind::Limit(_)
            )
        });
        let mut unsure: FxHashSet<PackageId> = doubts.map(|it| it.origin.package).collect();
        for &(file, package) in &self.found.files {
            let parsed = self.sources.parsed(file);
            let is_unread = parsed.error.is_some() && parsed.unread.is_empty();
            let may_include = parsed
                .unread
                .iter()
                .any(|&it| self.sources.text(it).contains("include"));
            unsure.extend((is_unread || may_include).then_some(package));
        }
        for (id, package) in self
            .packages
            .iter()
            .filter(|(id, it)| it.in_workspace && it.entry.is_some() && !unsure.contains(id))
        {
            for path in package
                .source_files(self.sources.tree)
                .into_iter()
                .filter(|it| !included.contains(it))
            {
                self.add_orphan(id, path);
            }
        }
    }

    /// Adds `path` and all that it plainly includes.
    fn add_included(&mut self, path: PathBuf, paths: &mut FxHashSet<PathBuf>) {
        let mut pending = vec![path];
        while let Some(path) = pending.pop() {
            if !paths.contains(&path) && self.sources.tree.is_file(&path) {
                let file = self.sources.open(&path);
                pending.extend(
                    self.sources
                        .parsed(file)
                        .includes
                        .iter()
                        .map(|it| beside(&path, it)),
                );
                paths.insert(path);
            }
        }
    }

    fn add_orphan(&mut self, package: PackageId, path: PathBuf) {
        if !self
            .sources
            .tree
            .read(&path)
            .is_ok_and(|text| self.found.wrappers.may_be_in(&text))
        {
            return;
        }
        let file = self.sources.open(&path);
        if let Some(&place) = self.unreached_sites(file, &FxHashSet::default()).first() {
            let orphaned = match path.starts_with(self.packages[package].dir.join("ext")) {
                true => Orphaned::UnlistedExtension,
                false => Orphaned::NotIncluded,
            };
            let origin = Origin {
                package,
                place,
                cond: Cond::ALWAYS,
            };
            self.record_orphan(origin, orphaned);
        }
    }

    fn is_settled(&self, expr: &Expr, given_up: &FxHashSet<Place>) -> bool {
        expr.place()
            .is_none_or(|it| self.found.ruled_out.contains(&it) || given_up.contains(&it))
    }

    fn unreached_sites(&self, file: FileId, given_up: &FxHashSet<Place>) -> Vec<Place> {
        let mut sites = Vec::new();
        for statement in &self.sources.parsed(file).statements {
            statement.walk(&mut |expr| {
                let Some(node) = expr.as_node().filter(|it| it.has_macro) else {
                    return false;
                };
                match expr.parts() {
                    _ if self.is_settled(expr, given_up) => false,
                    ("macro", _) => false,
                    // Without `eval`, a function can only return code to a macro.
                    _ if expr.as_method().is_some() => {
                        expr.mentions(|it| matches!(it, "eval" | "@eval"))
                    }
                    ("macrocall", [name, ..])
                        if name
                            .last_name()
                            .is_some_and(|it| self.found.wrappers.contains(it)) =>
                    {
                        let is_reached = self.found.reached.contains(&node.place);
                        sites.extend((!is_reached).then_some(node.place));
                        is_reached
                    }
                    _ => true,
                }
            });
        }
        sites
    }

    fn unreached_includes(&mut self, file: FileId, given_up: &FxHashSet<Place>) -> Vec<Place> {
        let parsed = self.sources.parsed(file);
        let mut calls = Vec::new();
        for statement in parsed
            .statements
            .iter()
            .filter(|_| !parsed.includes.is_empty())
        {
            statement.walk(&mut |expr| {
                let is_open = !self.is_settled(expr, given_up);
                let place = expr
                    .place()
                    .filter(|it| is_open && !self.found.reached.contains(it));
                calls.extend(place.and_then(|place| Some((place, expr.included_path()?))));
                is_open
            });
        }
        calls.retain(|(_, path)| {
            let mut paths = FxHashSet::default();
            self.add_included(beside(&self.sources.files[file].path, path), &mut paths);
            paths.iter().any(|path| {
                let file = self.sources.open(path);
                self.found
                    .wrappers
                    .may_be_in(&self.sources.files[file].text)
            })
        });
        calls.into_iter().map(|(place, _)| place).collect()
    }
}
