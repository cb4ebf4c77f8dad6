//! The `json` format: the lines that Cargo prints for rustc's diagnostics.

use std::cmp::Reverse;

use serde::Serialize;
use serde_json::{Value, json};

use super::{Report, Reported, human, text};
use crate::workspace::Target;
use overlay_model::{FileId, Place};

/// A span whose lines have more bytes gets no `text`, so that output does not grow with lines.
const LONGEST_TEXT: usize = 4096;

#[derive(Serialize)]
struct Message<'a> {
    reason: &'static str,
    #[serde(flatten)]
    origin: Value,
    message: Diagnostic<'a>,
}

#[derive(Serialize)]
struct Diagnostic<'a> {
    message: &'a str,
    code: Option<Code>,
    level: &'static str,
    spans: Vec<Span<'a>>,
    children: Vec<Diagnostic<'a>>,
    rendered: Option<String>,
}

#[derive(Serialize)]
struct Code {
    code: &'static str,
    explanation: (),
}

#[derive(Serialize)]
struct Span<'a> {
    file_name: &'a str,
    byte_start: u32,
    byte_end: u32,
    line_start: usize,
    line_end: usize,
    column_start: usize,
    column_end: usize,
    is_primary: bool,
    text: Vec<Line<'a>>,
    label: Option<&'a str>,
    suggested_replacement: Option<&'a str>,
    suggestion_applicability: Option<&'static str>,
    expansion: (),
}

#[derive(Serialize)]
struct Line<'a> {
    text: &'a str,
    highlight_start: usize,
    highlight_end: usize,
}

pub(super) fn line(report: &Report, entry: &Reported) -> String {
    let finding = &entry.finding;
    let spans = finding
        .labels
        .iter()
        .enumerate()
        .map(|(index, label)| Span {
            is_primary: index == 0,
            label: Some(&label.text),
            ..span(report, label.place)
        });
    let edits = finding.suggestion.iter().flat_map(|suggestion| {
        suggestion.edits.iter().map(|edit| Span {
            suggested_replacement: Some(&edit.text),
            suggestion_applicability: Some(match suggestion.certain {
                true => "MachineApplicable",
                false => "MaybeIncorrect",
            }),
            ..span(report, edit.place)
        })
    });
    let notes = finding
        .notes
        .iter()
        .map(|note| child("note", note, Vec::new()));
    let help = (finding.help.as_ref()).map(|help| child("help", help, edits.collect()));
    text::json_line(&Message {
        reason: "compiler-message",
        origin: origin(report, finding.labels.first().map(|label| label.place.file)),
        message: Diagnostic {
            message: &finding.message,
            code: Some(Code {
                code: finding.lint.name(),
                explanation: (),
            }),
            level: entry.severity(),
            spans: spans.collect(),
            children: notes.chain(help).collect(),
            rendered: Some(human::full(report, entry, None, false)),
        },
    })
}

/// The package and the target that a message is filed under: those nearest to its primary place.
fn origin(report: &Report, file: Option<FileId>) -> Value {
    let workspace = report.workspace;
    let member = file.and_then(|file| workspace.member_around(file));
    let member = member.or(workspace.selected().next());
    let manifest = member.map_or(&workspace.root, |it| &it.manifest);
    let folder = text::uri(&text::slashed(manifest.parent().unwrap_or(manifest)));
    let id = member.map(|it| {
        let made_up = || format!("path+{folder}#{}@{}", it.name, it.version);
        it.cargo_id.clone().unwrap_or_else(made_up)
    });
    let path = file.map_or(manifest, |file| &workspace.model.files[file].path);
    let shared_parts = |it: &&Target| {
        let parts = it.source.components().zip(path.components());
        Reverse(parts.take_while(|(left, right)| left == right).count())
    };
    let target = member.and_then(|it| it.targets.iter().min_by_key(shared_parts));
    let name = target.map(|it| &it.name).or(member.map(|it| &it.name));
    let kind = target.map_or("lib", |it| it.kind);
    json!({
        "package_id": id.unwrap_or_default(),
        "manifest_path": manifest.to_string_lossy(),
        "target": {
            "kind": [kind],
            "crate_types": [if matches!(kind, "lib" | "proc-macro") { kind } else { "bin" }],
            "name": name.map_or("", String::as_str),
            "src_path": target.map_or(path, |it| &it.source).to_string_lossy(),
            "edition": target.map_or(2015, |it| it.edition).to_string(),
        },
    })
}

fn child<'a>(level: &'static str, message: &'a str, spans: Vec<Span<'a>>) -> Diagnostic<'a> {
    Diagnostic {
        message,
        code: None,
        level,
        spans,
        children: Vec::new(),
        rendered: None,
    }
}

fn span<'a>(report: &'a Report, place: Place) -> Span<'a> {
    let source = report.sources.get(place.file);
    let (start, end) = (report.sources.start(place), report.sources.end(place));
    let is_short = source.line(end.line).end - source.line(start.line).start <= LONGEST_TEXT;
    let lines = (start.line..=end.line)
        .take_while(|_| is_short)
        .map(|number| {
            let text = &source.text[source.line(number)];
            Line {
                text,
                highlight_start: if number == start.line {
                    start.column
                } else {
                    1
                },
                highlight_end: if number == end.line {
                    end.column
                } else {
                    text.chars().count() + 1
                },
            }
        });
    Span {
        file_name: &source.name,
        byte_start: place.start,
        byte_end: place.end,
        line_start: start.line,
        line_end: end.line,
        column_start: start.column,
        column_end: end.column,
        is_primary: true,
        text: lines.collect(),
        label: None,
        suggested_replacement: None,
        suggestion_applicability: None,
        expansion: (),
    }
}
