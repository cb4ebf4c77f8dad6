//! The lines after the findings: their common causes, the run's limits, and what was checked.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anstyle::AnsiColor;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::{Report, text};
use crate::program;
use overlay_model::words::count;
use overlay_model::{Language, Model, Override};

/// Fewer findings than this speak for themselves.
const FINDINGS_PER_CAUSE: usize = 3;
const CAUSES_SHOWN: usize = 5;

/// When `quiet`, only what was not checked is said.
pub fn summary(reports: &[Report], quiet: bool, color: bool) -> String {
    let remarks = reports.iter().flat_map(|it| &it.workspace.model.remarks);
    let mut notes = Vec::from_iter(BTreeSet::from_iter(remarks.cloned()));
    if !quiet {
        notes.extend(causes(reports));
        notes.extend(fixable(reports));
    }
    let mut out = String::from_iter(notes.iter().map(|it| note(it, color)));
    if !quiet {
        out += &text::status("Checked", &totals(reports), color);
    }
    out
}

/// Why `--fix` has left what it has: each reason once, with its first place.
pub fn declined(reports: &[Report], color: bool) -> String {
    let mut reasons: IndexMap<&String, (usize, String)> = IndexMap::new();
    for report in reports {
        for finding in report.entries.iter().map(|it| &it.finding) {
            if let (Some(reason), Some(label)) = (&finding.declined, finding.labels.first()) {
                let first = || (0, report.sources.locate(label.place));
                reasons.entry(reason).or_insert_with(first).0 += 1;
            }
        }
    }
    let notes = reasons.into_iter().map(|(reason, (number, place))| {
        let others = if number > 1 {
            format!(" and {} more", number - 1)
        } else {
            String::new()
        };
        note(&format!("did not fix {place}{others}: {reason}"), color)
    });
    notes.collect()
}

fn note(words: &str, color: bool) -> String {
    let title = text::styled("note", AnsiColor::BrightCyan.on_default().bold(), color);
    format!("{title}: {}\n", text::plain(words))
}

fn causes(reports: &[Report]) -> Vec<String> {
    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    for entry in reports.iter().flat_map(|it| &it.entries) {
        if let Some(cause) = &entry.finding.cause {
            *counts
                .entry((!entry.denied, entry.finding.lint, cause))
                .or_default() += 1;
        }
    }
    let mut common = Vec::from_iter(counts.into_iter().filter(|it| it.1 >= FINDINGS_PER_CAUSE));
    common.sort_by_key(|&((is_warning, ..), number)| (is_warning, Reverse(number)));
    let common = common.into_iter().take(CAUSES_SHOWN);
    common
        .map(|((_, lint, cause), number)| {
            format!(
                "{number} `{}` findings have one cause: {cause}",
                lint.name()
            )
        })
        .collect()
}

fn fixable(reports: &[Report]) -> Option<String> {
    let entries = reports.iter().flat_map(|it| &it.entries);
    let suggestions = entries.filter_map(|entry| entry.finding.suggestion.as_ref());
    let number = suggestions.filter(|it| it.certain).count();
    (number > 0).then(|| {
        format!(
            "`{} --fix` can fix {}",
            program::name_for_cargo_users(),
            count(number, "finding")
        )
    })
}

fn totals(reports: &[Report]) -> String {
    let sum = |of: &dyn Fn(&Report) -> usize| reports.iter().map(of).sum::<usize>();
    let models = |of: fn(&Model) -> usize| sum(&|it| of(&it.workspace.model));
    let is_rust = |it: &Report| it.workspace.model.language == Language::Rust;
    let members = count(
        sum(&|it| it.workspace.selected().count()),
        if reports.iter().all(is_rust) {
            "crate"
        } else {
            "package"
        },
    );
    // A declaration counts once, however many meanings it has and units compile it.
    let tables = models(|it| distinct(it.tables.values().map(|it| (it.place, &it.name))));
    let stacks = models(|it| distinct(it.stacks.values().map(|it| (it.place, &it.name))));
    let overrides = models(|model| {
        let name = |it: &Override| &model.functions[it.function].name;
        let live = (model.overrides.values()).map(|it| (it.place, name(it), it.domain.key()));
        let strays = model.strays.iter();
        distinct(live.chain(strays.map(|it| (it.place, &it.name, &[][..]))))
    });
    let errors = sum(&|it| it.entries.iter().filter(|entry| entry.denied).count());
    let warnings = sum(&|it| it.entries.len()) - errors;
    let outcome = match (errors, warnings) {
        (0, 0) => "no findings".into(),
        (_, 0) => count(errors, "error"),
        (0, _) => count(warnings, "warning"),
        _ => format!("{}, {}", count(errors, "error"), count(warnings, "warning")),
    };
    format!(
        "{members}, {}, {}, {}: {outcome}",
        count(tables, "table"),
        count(overrides, "override"),
        count(stacks, "stack"),
    )
}

fn distinct<T: std::hash::Hash + Eq>(items: impl Iterator<Item = T>) -> usize {
    FxHashSet::from_iter(items).len()
}
