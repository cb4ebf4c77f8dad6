//! The grid as a table in GitHub's Markdown.

use super::grid::{Body, Grid, Outcome, Row, Step};
use super::names::Names;
use crate::report::{Sources, text};

/// With `sources`, each body has its file and line.
pub(super) fn table(grid: &Grid, sources: Option<&Sources>) -> String {
    let model = grid.model;
    let names = Names::new(grid);
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let stacks = names.stacks.iter().map(|name| escape(name));
    let mut out = line(["function".into()].into_iter().chain(stacks).collect());
    out += &line(vec!["---".into(); names.stacks.len() + 1]);
    for row in &grid.rows {
        let interface = model.functions[row.function].interface;
        let interface = interface.map(|id| format!("{}::", names.interfaces[&id]));
        let mut cells = vec![escape(&(interface.unwrap_or_default() + &row.name(model)))];
        cells.extend(row.cells.iter().map(|&cell| {
            let outcomes = grid.cells[cell].iter();
            let outcomes = outcomes.map(|it| outcome(grid, &names, row, it, sources));
            Some(Vec::from_iter(outcomes).join("<br>"))
                .filter(|it| !it.is_empty())
                .unwrap_or("-".into())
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
    let step = |step: &Step| {
        let mut words = match step.body {
            Body::Missing => "**missing**".into(),
            body => escape(names.of(grid, body)),
        };
        if let Some((sources, place)) = sources.zip(row.place(grid.model, step.body)) {
            words += &format!(" at {}", escape(&sources.locate(place)));
        }
        words.extend(
            step.build
                .iter()
                .map(|build| format!(" ({})", escape(build))),
        );
        words
    };
    let mut words = step(&outcome.winner);
    words.extend(
        outcome
            .wraps
            .iter()
            .map(|it| format!(", then {}", step(it))),
    );
    words.extend(
        outcome
            .hides
            .iter()
            .map(|it| format!(", hides {}", step(it))),
    );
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
