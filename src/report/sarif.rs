//! The `sarif` format: one SARIF 2.1.0 log with one run.

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{Entry, Report, pages, text};
use overlay_lints::{Label, Level, Lint};
use overlay_model::Place;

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
        "shortDescription": { "text": pages::gist(lint) },
        "fullDescription": { "text": pages::gist(lint) },
        "help": { "text": lint.page(), "markdown": lint.page() },
        "defaultConfiguration": { "level": level },
    })
}

fn result(report: &Report, entry: &Entry) -> Value {
    let finding = &entry.finding;
    let mut lines = vec![finding.message.clone()];
    lines.extend(report.details(finding, false));
    let mut locations = finding
        .labels
        .iter()
        .enumerate()
        .map(|(id, Label { place, text })| {
            json!({
                "id": id,
                "message": message(text),
                "physicalLocation": {
                    "artifactLocation": artifact(report, *place),
                    "region": region(report, *place),
                },
            })
        });
    let mut result = json!({
        "ruleId": finding.lint.name(),
        "ruleIndex": finding.lint as usize,
        "level": entry.severity(),
        "message": message(&lines.join("\n")),
    });
    result["locations"] = Value::from_iter(locations.next());
    result["relatedLocations"] = Value::from_iter(locations);
    if let (Some(suggestion), Some(help)) = (&finding.suggestion, &finding.help) {
        let replacements = suggestion.edits.iter().map(|edit| {
            json!({
                "deletedRegion": region(report, edit.place),
                "insertedContent": { "text": edit.text },
            })
        });
        result["fixes"] = json!([{
            "description": message(help),
            "artifactChanges": [{
                "artifactLocation": artifact(report, suggestion.edits[0].place),
                "replacements": Value::from_iter(replacements),
            }],
        }]);
    }
    result
}

/// In a message, braces mark placeholders and square brackets mark links.
fn message(text: &str) -> Value {
    let text = text.replace('{', "{{").replace('}', "}}");
    json!({ "text": text.replace("](", "\\](") })
}

fn artifact(report: &Report, place: Place) -> Value {
    let uri = text::uri(&report.sources.get(place.file).name);
    match uri.starts_with("file:") {
        true => json!({ "uri": uri }),
        false => json!({ "uri": uri, "uriBaseId": BASE }),
    }
}

fn region(report: &Report, place: Place) -> Value {
    let (start, end) = (report.sources.start(place), report.sources.end(place));
    json!({
        "startLine": start.line,
        "startColumn": start.column,
        "endLine": end.line,
        "endColumn": end.column,
    })
}
