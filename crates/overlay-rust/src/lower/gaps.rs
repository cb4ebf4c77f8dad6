//! Completes the model: what could not be read, and the crates that were looked at.

use std::io;
use std::path::PathBuf;

use miette::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};
use thiserror::Error;

use super::Lowering;
use crate::text::Span;
use overlay_cargo::{CrateId, PackageId};
use overlay_model::{Cause, Cond, Model, Orphan, Subject, UnitId, Unread, WaiverId, WaiverKind};

#[derive(Debug, Diagnostic, Error)]
#[error("could not read `{}`", path.display())]
struct Unreadable {
    path: PathBuf,
    #[source]
    cause: io::Error,
}

impl Lowering<'_> {
    pub(super) fn finish(mut self) -> miette::Result<Model> {
        if let Some((path, cause)) = self.crates.failure.take() {
            return Err(Unreadable { path, cause }.into());
        }
        if self.crates.project.may_use_overlays() {
            self.crates.enforce_guards();
            self.report_gaps();
            self.report_unavailable();
            self.connect_units();
        } else {
            self.model
                .remarks
                .push("no crate depends on `device-overlay`".into());
        }
        let Lowering {
            mut model,
            mut crates,
            ..
        } = self;
        model.remarks.append(&mut crates.project.remarks);
        model.files = std::mem::take(&mut crates.sources.files);
        let (builds, namer) = crates.project.finish();
        Ok(Model {
            builds,
            build_namer: Some(namer),
            ..model
        })
    }

    fn report_gaps(&mut self) {
        let mut allows: FxHashMap<UnitId, Vec<WaiverId>> = FxHashMap::default();
        for stack in self.model.stacks.values() {
            let is_wanted = |&&it: &&WaiverId| {
                self.model.waivers[it].kind == WaiverKind::Allow("unchecked_override".into())
            };
            allows
                .entry(stack.unit)
                .or_default()
                .extend(stack.waivers.iter().filter(is_wanted));
        }
        for gap in std::mem::take(&mut self.crates.gaps) {
            let (id, package) = (
                self.crates.krates[gap.krate].id,
                self.crates.krates[gap.krate].package,
            );
            if !gap.is_suspect && !self.uses_attributes(id, package) {
                continue;
            }
            let unit = self.unit(id);
            let cond = self.builds().and(self.model.units[unit].present, gap.cond);
            // A stack vouches for text that nobody can read, and not for a broken file.
            let waivers = allows
                .get(&unit)
                .filter(|_| !gap.is_broken_file)
                .cloned()
                .unwrap_or_default();
            self.model.unread.push(Unread {
                subject: gap.subject,
                cause: gap.cause,
                unit,
                place: gap.place,
                cond,
                waivers,
            });
        }
        for (krate, place, orphaned) in std::mem::take(&mut self.crates.orphans) {
            let unit = self.unit(self.crates.krates[krate].id);
            let waivers = allows.get(&unit).cloned().unwrap_or_default();
            self.model.orphans.push(Orphan {
                orphaned,
                unit,
                place,
                waivers,
            });
        }
    }

    fn uses_attributes(&mut self, krate: CrateId, package: PackageId) -> bool {
        self.crates
            .survey
            .files_of(package)
            .iter()
            .any(|file| file.may_declare())
            || self
                .crates
                .project
                .externs(krate)
                .iter()
                .any(|it| it.package_name == "device-overlay")
    }

    fn report_unavailable(&mut self) {
        for it in self.crates.project.unavailable() {
            let cause = crate::crates::absent(&it.name, &it.reason);
            self.report_in_manifest(
                it.dependent,
                Span::new(it.range.start, it.range.end),
                Subject::Dependency(it.name),
                cause,
            );
        }
        for (package, folder, error) in std::mem::take(&mut self.crates.survey.unreadable) {
            let subject = Subject::Folder(self.crates.shown(&folder));
            self.report_in_manifest(
                package,
                Span::default(),
                subject,
                Cause::Io(error.to_string()),
            );
        }
    }

    fn report_in_manifest(
        &mut self,
        package: PackageId,
        span: Span,
        subject: Subject,
        cause: Cause,
    ) {
        let krate = self
            .crates
            .project
            .crates(package, self.crates.tree)
            .first()
            .copied();
        if let Some((krate, place)) = krate.zip(self.crates.manifest_place(package, span)) {
            let unit = self.unit(krate);
            self.model.unread.push(Unread {
                subject,
                cause,
                unit,
                place,
                cond: Cond::ALWAYS,
                waivers: Vec::new(),
            });
        }
    }

    /// Gives each searched package a unit, so that the lints can tell who brings two crates together.
    fn connect_units(&mut self) {
        let mut pending: Vec<CrateId> = self.units.keys().copied().collect();
        let has_unit: FxHashSet<PackageId> = pending
            .iter()
            .map(|&it| self.crates.project.krate(it).package)
            .collect();
        pending.sort_unstable();
        for package in self
            .crates
            .project
            .searched()
            .into_iter()
            .filter(|it| !has_unit.contains(it))
        {
            let library = self.crates.project.library(package, self.crates.tree);
            pending.extend(library.or_else(|| {
                self.crates
                    .project
                    .crates(package, self.crates.tree)
                    .first()
                    .copied()
            }));
        }
        let searched: FxHashSet<PackageId> = self.crates.project.searched().into_iter().collect();
        let mut seen: FxHashSet<CrateId> = pending.iter().copied().collect();
        while let Some(krate) = pending.pop() {
            let unit = self.unit(krate);
            for (dependency, ..) in self.dependencies(krate) {
                if searched.contains(&self.crates.project.krate(dependency).package) {
                    let other = self.unit(dependency);
                    self.model.units[unit].dependencies.push(other);
                    pending.extend(seen.insert(dependency).then_some(dependency));
                }
            }
        }
    }
}
