//! The lints' pages, for `explain` and for SARIF's rules.

use crate::program;
use crate::selector::unknown_lint;
use overlay_lints::{Level, Lint};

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
    let rows = Lint::ALL.iter().map(|&lint| {
        let level = if lint.default_level() == Level::Deny {
            "deny"
        } else {
            "warn"
        };
        format!("{:20}  {level}  {}\n", lint.name(), gist(lint))
    });
    let advice = format!(
        "\n`{} explain LINT` prints a lint's page.\n",
        program::name()
    );
    Ok(String::from_iter(rows) + &advice)
}
