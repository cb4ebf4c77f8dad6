//! Records what could not be evaluated.

use rustc_hash::FxHashSet;

use super::Assembler;
use crate::eval::found::{DoubtKind, Origin};
use crate::library::is_standard;
use crate::term::{last_name, root};
use overlay_model::{Cause, Cond, Orphan, Orphaned, Place, Subject, Unread};

impl Assembler<'_, '_> {
    pub(super) fn add_unread(&mut self, origin: Origin, subject: Subject, cause: Cause) {
        self.model.unread.push(Unread {
            subject,
            cause,
            unit: self.units[origin.package],
            place: self.first_line(origin.place),
            cond: self.cond(origin),
            waivers: Vec::new(),
        });
    }

    pub(super) fn record_orphan(&mut self, origin: Origin, orphaned: Orphaned) {
        self.model.orphans.push(Orphan {
            orphaned,
            unit: self.units[origin.package],
            place: self.first_line(origin.place),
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

    /// Each place is recorded once.
    pub(super) fn add_doubts(&mut self) {
        let mut seen = FxHashSet::default();
        for doubt in &self.found.doubts {
            if self.conditions.builds.possible(self.cond(doubt.origin))
                && seen.insert(doubt.origin.place)
            {
                self.add_doubt(doubt.origin, &doubt.kind);
            }
        }
        self.add_parse_errors();
    }

    pub(super) fn add_doubt(&mut self, origin: Origin, kind: &DoubtKind) {
        let (subject, cause) = match kind {
            DoubtKind::MissingMacro { name, packages } => {
                let cause = match packages.is_empty() {
                    true => Cause::MacroNotFound,
                    false => Cause::Absent {
                        packages: packages.iter().map(ToString::to_string).collect(),
                        detail: None,
                    },
                };
                (Subject::MacroCall(name.to_string()), cause)
            }
            DoubtKind::Macro(name) => (
                Subject::MacroCall(name.to_string()),
                Cause::MacroFailed("the macro's body is beyond what is evaluated here".into()),
            ),
            DoubtKind::Loop => (Subject::Loop, Cause::Computed),
            DoubtKind::Table(name) => (Subject::Table(name.to_string()), Cause::Computed),
            DoubtKind::Signature(part) => (
                Subject::Signature((part != "…").then(|| part.to_string())),
                Cause::Computed,
            ),
            DoubtKind::Stack => (Subject::Stack, Cause::Computed),
            DoubtKind::Include => (Subject::Include, Cause::Computed),
            DoubtKind::IncludeCycle => (Subject::Remainder, Cause::IncludeCycle),
            DoubtKind::MissingFile(name) => (Subject::File(name.to_string()), Cause::NoSuchFile),
            DoubtKind::Limit(limit) => (Subject::Remainder, Cause::Limit(limit.to_string())),
        };
        self.add_unread(origin, subject, cause);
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
                let origin = Origin {
                    package,
                    place: *place,
                    cond: Cond::ALWAYS,
                };
                self.add_unread(origin, Subject::PartOfFile, Cause::Syntax(why.to_string()));
            }
        }
    }
}
