//! The `human` and `short` formats.

mod excerpt;

use anstyle::AnsiColor;
use codespan_reporting::diagnostic::{Diagnostic, Label, LabelStyle, Severity};
use codespan_reporting::term::{self, Config, termcolor::Buffer};

use super::{Entry, Report, text};
use excerpt::Excerpts;

/// A terminal is no place for more; the formats for programs have them all.
const PLACES_SHOWN: usize = 20;

pub(super) fn full(report: &Report, entry: &Entry, color: bool) -> String {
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
    diagnostic.notes.extend(report.details(finding, false));

    let mut buffer = if color {
        Buffer::ansi()
    } else {
        Buffer::no_color()
    };
    term::emit_to_write_style(&mut buffer, &Config::default(), &excerpts, &diagnostic)
        .expect("the excerpts have every label's line");
    String::from_utf8(buffer.into_inner()).expect("only text was written")
}

pub(super) fn short(report: &Report, entry: &Entry, color: bool) -> String {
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

fn left_out(entry: &Entry) -> Option<String> {
    let more = entry.finding.labels.len().checked_sub(PLACES_SHOWN + 1)? + 1;
    Some(format!("{more} more in `--message-format json`"))
}
