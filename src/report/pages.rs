//! The lints' pages, for `explain` and for SARIF's rules.

use super::levels::unknown_lint;
use overlay_model::{Level, Lint};

pub(crate) fn page(lint: Lint) -> &'static str {
    match lint {
        Lint::OverwrittenOverride => include_str!("../../lints/overwritten-override.md"),
        Lint::HiddenOverride => include_str!("../../lints/hidden-override.md"),
        Lint::ShadowedExtension => include_str!("../../lints/shadowed-extension.md"),
        Lint::DeadOverride => include_str!("../../lints/dead-override.md"),
        Lint::SignatureMismatch => include_str!("../../lints/signature-mismatch.md"),
        Lint::MissingOverride => include_str!("../../lints/missing-override.md"),
        Lint::RecursiveOverride => include_str!("../../lints/recursive-override.md"),
        Lint::ForeignTable => include_str!("../../lints/foreign-table.md"),
        Lint::UnreachableOverride => include_str!("../../lints/unreachable-override.md"),
        Lint::UnsupportedType => include_str!("../../lints/unsupported-type.md"),
        Lint::InvalidDeclaration => include_str!("../../lints/invalid-declaration.md"),
        Lint::UncheckedOverride => include_str!("../../lints/unchecked-override.md"),
        Lint::UnusedAllow => include_str!("../../lints/unused-allow.md"),
    }
}

/// The line under the page's title.
pub(crate) fn gist(lint: Lint) -> &'static str {
    page(lint).lines().nth(2).unwrap_or_default()
}

/// A lint's page, or the list of all lints.
pub(crate) fn explain(name: Option<&str>) -> miette::Result<String> {
    if let Some(name) = name {
        let lint =
            Lint::from_name(name).ok_or_else(|| miette::miette!("{}", unknown_lint(name, &[])))?;
        return Ok(page(lint).into());
    }
    let rows = Lint::ALL.iter().map(|&lint| {
        let level = if lint.default_level() == Level::Deny {
            "deny"
        } else {
            "warn"
        };
        format!("{:20}  {level}  {}\n", lint.name(), gist(lint))
    });
    Ok(String::from_iter(rows) + "\n`cargo overlay-lint explain LINT` prints a lint's page.\n")
}
