//! The `human` and `short` formats.

mod excerpt;

use anstyle::AnsiColor;
use codespan_reporting::diagnostic::{Diagnostic, Label, LabelStyle, Severity};
use codespan_reporting::term::{self, Config, termcolor::Buffer};
use rustc_hash::FxHashMap;

use super::{Report, Reported, text};
use excerpt::Excerpts;
use overlay_lints::Lint;

/// A terminal is no place for more; the formats for programs have them all.
const PLACES_SHOWN: usize = 20;

/// `foreign-table` says the same of each of a crate's overrides. From this many, it is drawn once.
const REPEATS_FOLDED: usize = 10;

pub(super) fn all(report: &Report, color: bool) -> String {
    fn repeated(entry: &Reported) -> Option<&String> {
        (entry.finding.cause.as_ref()).filter(|_| entry.finding.lint == Lint::ForeignTable)
    }
    let mut repeats: FxHashMap<&String, usize> = FxHashMap::default();
    for cause in report.entries.iter().filter_map(repeated) {
        *repeats.entry(cause).or_default() += 1;
    }
    let drawn = report.entries.iter().filter_map(|entry| {
        let others = match repeated(entry).and_then(|cause| repeats.get_mut(cause)) {
            Some(0) => return None,
            Some(left @ REPEATS_FOLDED..) => Some(std::mem::take(left) - 1),
            _ => None,
        };
        Some(full(report, entry, others, color))
    });
    drawn.collect()
}

/// `others` counts the findings that this one stands for.
pub(super) fn full(
    report: &Report,
    entry: &Reported,
    others: Option<usize>,
    color: bool,
) -> String {
    let finding = &entry.finding;
    let places = finding.labels.iter().take(PLACES_SHOWN);
    let places: Vec<_> = places.map(|label| label.place).collect();
    let (excerpts, ranges) = Excerpts::new(&report.sources, &places);
    let severity = if entry.denied {
        Severity::Error
    } else {
        Severity::Warning
    };
    let mut diagnostic = Diagnostic::new(severity)
        .with_code(finding.lint.name())
        .with_message(&finding.message);
    let mut style = LabelStyle::Primary;
    for (label, (file, range)) in finding.labels.iter().zip(ranges) {
        (diagnostic.labels).push(Label::new(style, file, range).with_message(&label.text));
        style = LabelStyle::Secondary;
    }
    diagnostic
        .notes
        .extend(left_out(entry).map(|more| format!("note: {more}")));
    diagnostic.notes.extend(others.map(|others| {
        format!(
            "note: the same goes for {others} more overrides; `--message-format short` lists them"
        )
    }));
    diagnostic.notes.extend(entry.details());

    let mut buffer = if color {
        Buffer::ansi()
    } else {
        Buffer::no_color()
    };
    term::emit_to_write_style(&mut buffer, &Config::default(), &excerpts, &diagnostic)
        .expect("the excerpts have every label's line");
    String::from_utf8(buffer.into_inner()).expect("only text was written")
}

pub(super) fn short(report: &Report, entry: &Reported, color: bool) -> String {
    let finding = &entry.finding;
    let places = finding.labels.iter().take(PLACES_SHOWN);
    let mut places = places.map(|label| report.sources.locate(label.place));
    let prefix = places.next().map_or(String::new(), |place| place + ": ");
    let others: Vec<String> = places.chain(left_out(entry)).collect();
    let others = match others[..] {
        [] => String::new(),
        _ => format!(" (also {})", others.join(", ")),
    };
    let hue = if entry.denied {
        AnsiColor::BrightRed
    } else {
        AnsiColor::BrightYellow
    };
    let title = format!("{}[{}]", entry.severity(), finding.lint.name());
    let title = text::styled(&title, hue.on_default().bold(), color);
    format!("{prefix}{title}: {}{others}\n", finding.message)
}

fn left_out(entry: &Reported) -> Option<String> {
    let more = entry.finding.labels.len().checked_sub(PLACES_SHOWN + 1)? + 1;
    Some(format!("{more} more in `--message-format json`"))
}
