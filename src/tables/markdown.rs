//! The grid as a table in GitHub's Markdown.

use super::cells::{Body, Outcome, Role};
use super::grid::Grid;
use super::names::Names;
use super::rows::Row;
use crate::report::{Sources, text};

/// With `sources`, each body has its file and line.
pub(super) fn table(grid: &Grid, sources: Option<&Sources>) -> String {
    let model = grid.model;
    let names = Names::new(grid);
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let stacks = names.devices.iter().enumerate();
    let stacks = stacks.map(|(column, name)| escape(&grid.with_condition(name, column)));
    let mut out = line(["function".into()].into_iter().chain(stacks).collect());
    out += &line(vec!["---".into(); names.devices.len() + 1]);
    for row in &grid.rows {
        let interface = model.functions[row.function].interface;
        let interface = interface.map(|id| format!("{}::", names.interfaces[&id]));
        let mut cells = vec![escape(&(interface.unwrap_or_default() + &row.name(model)))];
        cells.extend((0..grid.devices.len()).map(|column| {
            let Some(cell) = grid.cell(row, column) else {
                return "-".into();
            };
            let outcomes = cell
                .outcomes
                .iter()
                .map(|it| outcome(grid, &names, row, it, sources));
            Vec::from_iter(outcomes).join("<br>")
        }));
        out += &line(cells);
    }
    out
}

fn outcome(
    grid: &Grid,
    names: &Names,
    row: &Row,
    outcome: &Outcome,
    sources: Option<&Sources>,
) -> String {
    let mut words = String::new();
    for (role, step) in outcome.steps() {
        words += match role {
            Role::Wins => "",
            Role::Wrapped => ", then ",
            Role::Hidden => ", hides ",
            Role::TakesPart => ", in part ",
        };
        words += &match step.body {
            Body::Missing => "**missing**".into(),
            body => escape(names.of(grid, body)),
        };
        if let Some((sources, place)) = sources.zip(grid.place_of(row, step.body)) {
            words += &format!(" at {}", escape(&sources.locate(place)));
        }
        words.extend(step.when.words().map(|it| format!(" ({})", escape(it))));
    }
    words
}

fn escape(words: &str) -> String {
    let words = text::plain(words);
    let mut escaped = String::new();
    let mut chars = words.chars().peekable();
    while let Some(c) = chars.next() {
        // An underscore inside a word means nothing to Markdown.
        let is_inside = escaped.ends_with(char::is_alphanumeric)
            && chars.peek().is_some_and(|it| it.is_alphanumeric());
        if "\\`*[]<>|&~$".contains(c) || (c == '_' && !is_inside) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
