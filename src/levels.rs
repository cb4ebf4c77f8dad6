//! Which findings are allowed, warned of or denied.

use std::path::Path;

use overlay_lints::{Finding, Level, Lint};
use overlay_model::Model;

use crate::selector::Selector;
use crate::settings::Settings;

/// The level of each finding of a workspace, whose projects may each set their own.
pub struct Levels<'w> {
    model: &'w Model,
    /// By each project's folder, outer ones first.
    projects: Vec<(&'w Path, LevelTable)>,
}

impl<'w> Levels<'w> {
    /// A project's settings win over `defaults` and those of the projects around it, and `flags`
    /// over all. `settings` has outer projects first.
    pub fn new(
        model: &'w Model,
        settings: &'w [Settings],
        defaults: &[(Selector, Level)],
        flags: &[(Selector, Level)],
    ) -> Self {
        let projects = settings.iter().map(|project| {
            let around = settings
                .iter()
                .filter(|it| project.folder.starts_with(&it.folder));
            let levels = defaults
                .iter()
                .chain(around.flat_map(|it| &it.levels))
                .chain(flags);
            (project.folder.as_path(), LevelTable::new(levels.copied()))
        });
        Levels {
            model,
            projects: projects.collect(),
        }
    }

    /// The highest among the projects that it has a place in, or among all if it has none, so that
    /// no project lowers a level for another.
    pub fn of(&self, finding: &Finding) -> Level {
        let level = |(_, table): &(&Path, LevelTable)| table.of(finding.lint);
        let involved = finding.labels.iter().filter_map(|label| {
            let file = &self.model.files[label.place.file].path;
            self.projects
                .iter()
                .rfind(|(folder, _)| file.starts_with(folder))
        });
        (involved.map(level).max())
            .or_else(|| self.projects.iter().map(level).max())
            .unwrap_or(finding.lint.default_level())
    }
}

struct LevelTable {
    lints: Vec<Level>,
    warnings: Level,
}

impl LevelTable {
    /// The default levels, changed by each setting in turn.
    fn new(settings: impl Iterator<Item = (Selector, Level)>) -> Self {
        let mut table = LevelTable {
            lints: Lint::ALL.iter().map(|lint| lint.default_level()).collect(),
            warnings: Level::Warn,
        };
        for (selector, level) in settings {
            match selector {
                Selector::All => table.lints.fill(level),
                Selector::Warnings => table.warnings = level,
                Selector::One(lint) => table.lints[lint as usize] = level,
            }
        }
        table
    }

    fn of(&self, lint: Lint) -> Level {
        match self.lints[lint as usize] {
            Level::Warn => self.warnings,
            level => level,
        }
    }
}
