//! Each stack's whole chain for a function, with files and lines.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::grid::{Body, Grid, Step};
use crate::report::{Sources, text};

pub(super) fn list(grid: &Grid, sources: &Sources, color: bool) -> String {
    let model = grid.model;
    let mut blocks = Vec::new();
    for row in &grid.rows {
        let interface = row.interface(model).map(|it| format!("{it}::"));
        let name = interface.unwrap_or_default() + &row.name(model);
        for (&stack, &cell) in grid.stacks.iter().zip(&row.cells) {
            let title = format!("{name} on {}", model.stacks[stack].path);
            let mut block = text::styled(&text::plain(&title), Style::new().bold(), color) + "\n";
            let owner = |step: &Step| match step.body {
                Body::Override(id) => text::plain(&model.tables[model.overrides[id].table].path),
                Body::Base => "the base definition".into(),
                Body::Missing => "nothing: an override is missing".into(),
            };
            for outcome in &grid.cells[cell] {
                let steps = || {
                    let wraps = outcome.wraps.iter().map(|it| ("then", it));
                    let hides = outcome.hides.iter().map(|it| ("hides", it));
                    [("runs", &outcome.winner)]
                        .into_iter()
                        .chain(wraps)
                        .chain(hides)
                };
                let widest = steps().map(|(_, it)| owner(it).width()).max().unwrap_or(0);
                for (verb, step) in steps() {
                    let padding = " ".repeat(widest - owner(step).width());
                    let place = row.place(model, step.body).map(|it| sources.locate(it));
                    let build = step
                        .build
                        .as_ref()
                        .map(|it| format!("  [{}]", text::plain(it)));
                    let (place, build) = (place.unwrap_or_default(), build.unwrap_or_default());
                    let line = format!("  {verb:5}  {}{padding}  {place}{build}", owner(step));
                    block.extend([line.trim_end(), "\n"]);
                }
            }
            if grid.cells[cell].is_empty() {
                block += "  not implemented\n";
            }
            blocks.push(block);
        }
    }
    blocks.join("\n")
}
