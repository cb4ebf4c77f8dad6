//! Words what could not be evaluated.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::Assembler;
use crate::eval::found::{DoubtKind, Origin};
use crate::library::is_standard;
use crate::term::{last_name, root};
use overlay_model::words::{count, list};
use overlay_model::{Cond, Lint, Place, Problem};

impl Assembler<'_, '_> {
    pub(super) fn add_problem(
        &mut self,
        lint: Lint,
        origin: Origin,
        message: String,
        label: &str,
        help: Option<&str>,
    ) {
        self.model.problems.push(Problem {
            lint,
            message,
            unit: self.units[origin.package],
            place: self.first_line(origin.place),
            label: label.to_owned(),
            help: help.map(str::to_owned),
            cond: self.cond(origin),
            waivers: Vec::new(),
        });
    }

    fn first_line(&self, place: Place) -> Place {
        let line = self.sources.text(place).lines().next().unwrap_or_default();
        Place {
            end: place.start + line.len() as u32,
            ..place
        }
    }

    /// Each place is reported once, and each missing dependency at its first use.
    pub(super) fn add_doubts(&mut self) {
        let mut seen = FxHashSet::default();
        let mut missing: BTreeMap<_, Vec<Origin>> = BTreeMap::new();
        for doubt in &self.found.doubts {
            if !self.conditions.builds.possible(self.cond(doubt.origin))
                || !seen.insert(doubt.origin.place)
            {
                continue;
            }
            match &doubt.kind {
                DoubtKind::MissingMacro { packages, .. } if !packages.is_empty() => {
                    let is_ours = self.packages[doubt.origin.package].in_workspace;
                    missing
                        .entry((is_ours, packages))
                        .or_default()
                        .push(doubt.origin);
                }
                kind => self.add_doubt(doubt.origin, kind),
            }
        }
        for ((_, packages), uses) in missing {
            let names = list(&packages.iter().map(|it| it.as_str()).collect::<Vec<_>>());
            let source = if packages.len() == 1 {
                names
            } else {
                format!("one of {names}")
            };
            let message = format!(
                "{} could not be expanded: the source of {source} is not at hand",
                count(uses.len(), "macro call")
            );
            let help = "add the package's folder to the paths, or run `Pkg.instantiate()`";
            let label = if uses.len() == 1 {
                "its table is not known"
            } else {
                "this is the first"
            };
            self.add_problem(
                Lint::UncheckedOverride,
                Origin {
                    cond: Cond::ALWAYS,
                    ..uses[0]
                },
                message,
                label,
                Some(help),
            );
        }
        self.add_parse_errors();
    }

    pub(super) fn add_doubt(&mut self, origin: Origin, kind: &DoubtKind) {
        let constants = Some("build it from constants, or allow this lint here");
        let (message, label, help) = match kind {
            DoubtKind::MissingMacro { name, .. } => (
                format!("could not find the macro `{name}`"),
                "this may define an override",
                None,
            ),
            DoubtKind::Macro(name) => (
                format!("could not expand `{name}`"),
                "the macro's body is beyond what is evaluated here",
                None,
            ),
            DoubtKind::Loop => (
                "could not tell what this loop runs over".to_owned(),
                "the overrides and files in it are not checked",
                constants,
            ),
            DoubtKind::Table(name) => (
                format!("could not tell which table `{name}` is here"),
                "this is not checked",
                Some(
                    "if a wrapper macro uses its caller's table, define or import that table in this module",
                ),
            ),
            DoubtKind::Signature(part) if part == "…" => (
                "could not evaluate what is interpolated into this override".to_owned(),
                "this is not checked",
                constants,
            ),
            DoubtKind::Signature(part) => (
                format!("could not evaluate `{part}` in this override's signature"),
                "this is not checked",
                constants,
            ),
            DoubtKind::Stack => (
                "could not tell which tables this returns".to_owned(),
                "this stack is not checked",
                None,
            ),
            DoubtKind::Include => (
                "could not tell which file this includes".to_owned(),
                "it may hold overrides",
                constants,
            ),
            DoubtKind::IncludeCycle => (
                "this file includes itself".to_owned(),
                "it is not read again",
                None,
            ),
            DoubtKind::MissingFile(name) => (
                format!("the included file `{name}` does not exist"),
                "it may hold overrides",
                None,
            ),
            DoubtKind::Limit(limit) => (
                format!("evaluation stopped at {limit}"),
                "the rest of this statement is not checked",
                None,
            ),
        };
        self.add_problem(Lint::UncheckedOverride, origin, message, label, help);
    }

    /// Broken code with no word that bears on a table is no concern of this tool.
    fn add_parse_errors(&mut self) {
        let model = &self.model;
        let overridden = model.overrides.values().filter_map(|it| {
            let path = &model.functions[it.function].name;
            (!is_standard(path) && root(path) != model.units[it.unit].name)
                .then(|| last_name(path).to_owned())
        });
        let mut words: FxHashSet<String> = overridden.collect();
        words.extend(
            [
                "include",
                "method_table",
                "method_tables",
                "method_table_view",
            ]
            .map(str::to_owned),
        );
        let mut seen = FxHashSet::default();
        for &(file, package) in self.found.files.iter().filter(|it| seen.insert(it.0)) {
            let parsed = self.sources.parsed(file);
            let Some((place, why)) = &parsed.error else {
                continue;
            };
            let matters = |&unread: &Place| {
                let text = self.sources.text(unread);
                let mut written =
                    text.split(|c: char| !(c.is_alphanumeric() || c == '_' || c == '!'));
                self.found.wrappers.may_be_in(text) || written.any(|it| words.contains(it))
            };
            if parsed.unread.is_empty() || parsed.unread.iter().any(matters) {
                let name = self.sources.files[file]
                    .path
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy();
                let message = format!("could not read all of `{name}`");
                self.add_problem(
                    Lint::UncheckedOverride,
                    Origin {
                        package,
                        place: *place,
                        cond: Cond::ALWAYS,
                    },
                    message,
                    why,
                    None,
                );
            }
        }
    }
}
