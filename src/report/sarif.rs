//! The `sarif` format: one SARIF 2.1.0 log with one run.

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::lines::Position;
use super::repository::{self, Location};
use super::{Report, Reported, pages, text};
use overlay_lints::{Edit, Level, Lint};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const BASE: &str = "%SRCROOT%";

#[derive(Serialize)]
struct Log<'a, 'w> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<'a, 'w>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run<'a, 'w> {
    tool: Value,
    invocations: Value,
    original_uri_base_ids: Value,
    column_kind: &'static str,
    #[serde(serialize_with = "results")]
    results: &'a [Report<'w>],
}

pub(super) fn log(reports: &[Report]) -> String {
    // Several workspaces are always named from one base.
    let base = reports.iter().take(1).map(|report| {
        let folder = text::uri(&text::slashed(report.sources.base()));
        let uri = format!("{}/", folder.strip_suffix('/').unwrap_or(&folder));
        (BASE, json!({ "uri": uri }))
    });
    let remarks = reports.iter().flat_map(|it| &it.workspace.model.remarks);
    let remarks = remarks.map(|remark| json!({ "level": "note", "message": message(remark) }));
    text::json_line(&Log {
        schema: SCHEMA,
        version: "2.1.0",
        runs: [Run {
            tool: json!({ "driver": {
                "name": env!("CARGO_PKG_NAME"),
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Value::from_iter(Lint::ALL.iter().map(|&lint| rule(lint))),
            }}),
            invocations: json!([{
                "executionSuccessful": true,
                "toolExecutionNotifications": Value::from_iter(remarks),
            }]),
            original_uri_base_ids: Value::from_iter(base),
            column_kind: "unicodeCodePoints",
            results: reports,
        }],
    })
}

/// Makes them one at a time, since a tree of values is many times the size of its text.
fn results<S: Serializer>(reports: &&[Report], serializer: S) -> Result<S::Ok, S::Error> {
    let results = reports
        .iter()
        .flat_map(|it| it.entries.iter().map(|entry| result(it, entry)));
    serializer.collect_seq(results)
}

fn rule(lint: Lint) -> Value {
    let level = if lint.default_level() == Level::Deny {
        "error"
    } else {
        "warning"
    };
    json!({
        "id": lint.name(),
        "name": lint.name(),
        "shortDescription": { "text": pages::gist(lint) },
        "fullDescription": { "text": pages::gist(lint) },
        "help": { "text": lint.page(), "markdown": lint.page() },
        "defaultConfiguration": { "level": level },
        "properties": { "problem.severity": level },
    })
}

fn result(report: &Report, entry: &Reported) -> Value {
    let finding = &entry.finding;
    let locations = repository::locations(report, finding);
    // Code scanning shows a related location only where the message links to it by its id.
    let links = locations.iter().enumerate().skip(1).map(|(id, it)| {
        let place = format!("{}:{}", text::plain(&it.file), it.start.line);
        format!("[{}]({id}): {}", link_text(&place), literal(&it.label))
    });
    let mut lines = vec![literal(&finding.message)];
    lines.extend(links.chain(entry.details().map(|it| literal(&it))));
    let mut locations = locations.iter().enumerate().map(location);
    let mut result = json!({
        "ruleId": finding.lint.name(),
        "ruleIndex": finding.lint as usize,
        "level": entry.severity(),
        "message": { "text": lines.join("\n") },
    });
    result["locations"] = Value::from_iter(locations.next());
    result["relatedLocations"] = Value::from_iter(locations);
    if let (Some(suggestion), Some(help)) = (&finding.suggestion, &finding.help) {
        let by_file =
            (suggestion.edits).chunk_by(|left, right| left.place.file == right.place.file);
        result["fixes"] = json!([{
            "description": message(help),
            "artifactChanges": Value::from_iter(by_file.map(|edits| change(report, edits))),
        }]);
    }
    result
}

fn location((id, it): (usize, &Location)) -> Value {
    json!({
        "id": id,
        "message": message(&it.label),
        "physicalLocation": {
            "artifactLocation": artifact(&it.file),
            "region": region(it.start, it.end),
        },
    })
}

/// `edits` are all in one file.
fn change(report: &Report, edits: &[Edit]) -> Value {
    let sources = &report.sources;
    let replacements = edits.iter().map(|edit| {
        json!({
            "deletedRegion": region(sources.start(edit.place), sources.end(edit.place)),
            "insertedContent": { "text": edit.text },
        })
    });
    json!({
        "artifactLocation": artifact(&sources.get(edits[0].place.file).name),
        "replacements": Value::from_iter(replacements),
    })
}

fn message(text: &str) -> Value {
    json!({ "text": literal(text) })
}

/// In a message, braces mark placeholders (SARIF 2.1.0, 3.11.5) and `[text](id)` a link (3.11.6).
fn literal(text: &str) -> String {
    without_placeholders(text).replace("](", "]\\(")
}

fn link_text(text: &str) -> String {
    let escaped = without_placeholders(text).replace('\\', "\\\\");
    escaped.replace('[', "\\[").replace(']', "\\]")
}

fn without_placeholders(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

fn artifact(file: &str) -> Value {
    let uri = text::uri(file);
    match uri.starts_with("file:") {
        true => json!({ "uri": uri }),
        false => json!({ "uri": uri, "uriBaseId": BASE }),
    }
}

fn region(start: Position, end: Position) -> Value {
    json!({
        "startLine": start.line,
        "startColumn": start.column,
        "endLine": end.line,
        "endColumn": end.column,
    })
}
