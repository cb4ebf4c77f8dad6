//! The lints' pages, for `explain` and for SARIF's rules.

use crate::program;
use crate::selector::unknown_lint;
use overlay_lints::{Level, Lint};

const COLUMNS: usize = 80;

/// The line under the page's title.
pub(crate) fn gist(lint: Lint) -> &'static str {
    lint.page().lines().nth(2).unwrap_or_default()
}

/// A lint's page, or the list of all lints.
pub(crate) fn explain(name: Option<&str>) -> miette::Result<String> {
    if let Some(name) = name {
        let lint =
            Lint::from_name(name).ok_or_else(|| miette::miette!("{}", unknown_lint(name, &[])))?;
        return Ok(lint.page().into());
    }
    let width = Lint::ALL.iter().map(|it| it.name().len()).max();
    let width = width.unwrap_or_default();
    let rows = Lint::ALL.iter().map(|&lint| {
        let level = match lint.default_level() {
            Level::Allow => "allow",
            Level::Warn => "warn",
            Level::Deny => "deny",
        };
        let head = format!("{:width$}  {level:5}  ", lint.name());
        let indent = " ".repeat(head.len());
        let layout = textwrap::Options::new(COLUMNS).initial_indent(&head);
        textwrap::fill(gist(lint), layout.subsequent_indent(&indent)) + "\n"
    });
    let advice = format!(
        "\n`{} explain LINT` prints a lint's page.\n",
        program::name()
    );
    Ok(String::from_iter(rows) + &advice)
}
