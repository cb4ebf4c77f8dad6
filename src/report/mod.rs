//! Findings as people and programs read them.

mod github;
mod human;
mod json;
mod lines;
pub(crate) mod pages;
mod repository;
mod sarif;
mod summary;
pub(crate) mod text;

use std::path::{Path, PathBuf};

use anstyle::AnsiColor;
use miette::{GraphicalReportHandler, GraphicalTheme};
use rustc_hash::FxHashMap;

use crate::levels::Levels;
use crate::workspace::Workspace;
pub(crate) use lines::Sources;
use overlay_lints::{Finding, Level};
pub use summary::{declined, summary};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "command", derive(clap::ValueEnum))]
pub enum Format {
    /// With the source, as rustc does
    #[default]
    Human,
    /// One line for each finding
    Short,
    /// Cargo's `compiler-message` lines
    #[cfg_attr(feature = "command", value(alias = "json-diagnostic-rendered-ansi"))]
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

/// One workspace's findings that are not allowed.
pub struct Report<'w> {
    workspace: &'w Workspace,
    sources: Sources<'w>,
    entries: Vec<Reported>,
}

struct Reported {
    finding: Finding,
    denied: bool,
}

impl<'w> Report<'w> {
    /// Files are named relative to `base`.
    pub fn new(
        workspace: &'w Workspace,
        findings: Vec<Finding>,
        levels: &Levels,
        base: &'w Path,
    ) -> Self {
        let model = &workspace.model;
        let mut builds = FxHashMap::default();
        let entries = findings.into_iter().filter_map(|mut finding| {
            let level = Some(levels.of(&finding)).filter(|&it| it != Level::Allow)?;
            let build = builds
                .entry(finding.cond)
                .or_insert_with(|| (model.build_namer.as_ref())?.name(&model.builds, finding.cond));
            let build = build.iter().map(|build| format!("in this build: {build}"));
            finding.notes.extend(build);
            let labels = finding.labels.iter_mut().map(|label| &mut label.text);
            let words = [&mut finding.message].into_iter().chain(labels);
            for words in words.chain(&mut finding.notes).chain(&mut finding.help) {
                text::disarm(words);
            }
            let denied = level == Level::Deny;
            Some(Reported { finding, denied })
        });
        Report {
            workspace,
            sources: Sources::new(model, base),
            entries: entries.collect(),
        }
    }

    pub fn denies(&self) -> bool {
        self.entries.iter().any(|entry| entry.denied)
    }
}

impl Reported {
    /// The finding's notes and help, a line for each.
    fn details(&self) -> impl Iterator<Item = String> {
        let Finding { notes, help, .. } = &self.finding;
        let notes = notes.iter().map(|note| format!("note: {note}"));
        notes.chain(help.iter().map(|help| format!("help: {help}")))
    }

    fn severity(&self) -> &'static str {
        if self.denied { "error" } else { "warning" }
    }
}

impl Format {
    /// Programs read these from standard output. The others go to standard error, as Cargo's do.
    pub fn is_for_programs(self) -> bool {
        !matches!(self, Format::Human | Format::Short)
    }

    /// The folder from which the format's reader takes paths, for workspaces in `folder`.
    pub fn base(self, folder: PathBuf, first: &Path) -> PathBuf {
        match self {
            Format::Sarif | Format::Github => repository::root(&folder, first),
            Format::Human | Format::Short | Format::Json => folder,
        }
    }
}

pub fn render(reports: &[Report], format: Format, color: bool) -> String {
    let mut out = String::new();
    let entries = (reports.iter()).flat_map(|it| it.entries.iter().map(move |entry| (it, entry)));
    match format {
        Format::Human => out.extend(reports.iter().map(|it| human::all(it, color))),
        Format::Short => entries.for_each(|(it, entry)| out += &human::short(it, entry, color)),
        Format::Json => entries.for_each(|(it, entry)| out += &json::line(it, entry)),
        Format::Github => entries.for_each(|(it, entry)| out += &github::line(it, entry)),
        Format::Sarif => out = sarif::log(reports),
    }
    out
}

/// Says why the command could not run.
pub fn failure(error: &miette::Report, color: bool) -> String {
    let mut theme = GraphicalTheme::unicode_nocolor();
    theme.characters.error = String::new();
    let mut drawn = String::new();
    let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false);
    if handler.render_report(&mut drawn, error.as_ref()).is_err() {
        drawn = error.to_string();
    }
    let title = text::styled("error", AnsiColor::BrightRed.on_default().bold(), color);
    let lines = drawn
        .trim()
        .lines()
        .map(|line| text::plain(line.trim_end()));
    format!("{title}: {}\n", Vec::from_iter(lines).join("\n"))
}
