//! The `github` format: workflow commands that GitHub Actions shows as annotations.

use super::repository::{self, Location};
use super::{Report, Reported, text};

pub(super) fn line(report: &Report, entry: &Reported) -> String {
    let finding = &entry.finding;
    let mut properties = format!("title={}", finding.lint.name());
    if let Some(Location {
        file, start, end, ..
    }) = repository::locations(report, finding).first()
    {
        let file = data(file).replace(':', "%3A").replace(',', "%2C");
        properties += &format!(",file={file},line={},endLine={}", start.line, end.line);
        // GitHub drops the columns of an annotation that spans lines.
        if start.line == end.line {
            properties += &format!(",col={},endColumn={}", start.column, end.column);
        }
    }
    // The log shows the message alone, so that has every place too.
    let place =
        (finding.labels.first()).map_or(String::new(), |it| report.sources.locate(it.place) + ": ");
    let mut lines = vec![place + &finding.message];
    let others = finding.labels.iter().skip(1);
    lines.extend(others.map(|it| format!("{}: {}", report.sources.locate(it.place), it.text)));
    lines.extend(entry.details());
    format!(
        "::{} {properties}::{}\n",
        entry.severity(),
        data(&lines.join("\n"))
    )
}

fn data(text: &str) -> String {
    let escaped = (text.replace('%', "%25").replace('\r', "%0D")).replace('\n', "%0A");
    text::plain(&escaped).into_owned()
}
