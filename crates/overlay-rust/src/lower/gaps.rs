//! Completes the model: what could not be read, and the crates that were looked at.

use std::io;
use std::path::PathBuf;

use miette::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};
use thiserror::Error;

use super::Lowering;
use crate::text::Span;
use overlay_cargo::{CrateId, PackageId};
use overlay_model::{Cond, Lint, Model, Problem, UnitId, WaiverId, WaiverKind};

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
                self.model.waivers[it].kind == WaiverKind::Allow(Lint::UncheckedOverride)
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
            let (lint, message, place, label, help) =
                (gap.lint, gap.message, gap.place, gap.label, gap.help);
            self.model.problems.push(Problem {
                lint,
                message,
                unit,
                place,
                label,
                help,
                cond,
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
            let message = format!("`{}` may hold overrides, and could not be read", it.name);
            self.report_in_manifest(
                it.dependent,
                Span::new(it.range.start, it.range.end),
                message,
                it.reason,
            );
        }
        for (package, folder, error) in std::mem::take(&mut self.crates.survey.unreadable) {
            let message = format!(
                "the folder `{}` was not searched",
                self.crates.shown(&folder)
            );
            self.report_in_manifest(package, Span::default(), message, error.to_string());
        }
    }

    fn report_in_manifest(
        &mut self,
        package: PackageId,
        span: Span,
        message: String,
        label: String,
    ) {
        let krate = self
            .crates
            .project
            .crates(package, self.crates.tree)
            .first()
            .copied();
        match krate.zip(self.crates.manifest_place(package, span)) {
            Some((krate, place)) => {
                let (lint, unit) = (Lint::UncheckedOverride, self.unit(krate));
                self.model.problems.push(Problem {
                    lint,
                    message,
                    unit,
                    place,
                    label,
                    help: None,
                    cond: Cond::ALWAYS,
                    waivers: Vec::new(),
                });
            }
            None => self.model.remarks.push(format!("{message}: {label}")),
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
