//! Each device's whole chain for a function, with files and lines.

use anstyle::Style;
use indexmap::IndexMap;
use unicode_width::UnicodeWidthStr;

use super::cells::{Body, Cell, Role, Step};
use super::grid::Grid;
use super::rows::Row;
use crate::report::{Sources, text};

/// One block for each row and each set of devices that treat it alike.
pub(super) fn list(grid: &Grid, sources: &Sources, color: bool) -> String {
    let mut blocks = Vec::new();
    for row in &grid.rows {
        let mut alike: IndexMap<Option<usize>, Vec<String>> = IndexMap::new();
        for (column, device) in grid.devices.iter().enumerate() {
            let name = grid.with_condition(device.title(grid.model), column);
            if row.cell(column).is_some() || !row.is_private {
                alike.entry(row.cell(column)).or_default().push(name);
            }
        }
        for (cell, devices) in alike {
            let title = format!("{} on {}", row.path(grid.model), devices.join(", "));
            let title = text::styled(&text::plain(&title), Style::new().bold(), color);
            blocks.push(match cell {
                Some(cell) => format!("{title}\n{}", chain(grid, sources, row, &grid.cells[cell])),
                None => format!("{title}\n  not implemented\n"),
            });
        }
    }
    blocks.join("\n")
}

fn chain(grid: &Grid, sources: &Sources, row: &Row, cell: &Cell) -> String {
    let model = grid.model;
    let owner = |step: &Step| match step.body {
        Body::Override(id) => text::plain(&model.tables[model.overrides[id].table].path),
        Body::Base => "the base definition".into(),
        Body::Missing => "nothing: an override is missing".into(),
    };
    let placed = cell
        .steps()
        .filter(|it| grid.place_of(row, it.1.body).is_some());
    let widest = placed.map(|(_, it)| owner(it).width()).max().unwrap_or(0);
    let lines = cell.steps().map(|(role, step)| {
        let verb = match role {
            Role::Wins => "runs",
            Role::Wrapped => "then",
            Role::Hidden => "hides",
            Role::TakesPart => "but",
        };
        let mut line = format!("  {verb:5}  {}", owner(step));
        if let Some(place) = grid.place_of(row, step.body) {
            line += &" ".repeat(widest - owner(step).width() + 2);
            line += &sources.locate(place);
        }
        if let Body::Override(id) = step.body
            && model.overrides[id].domain.key() != row.instance.key()
            && !model.overrides[id].domain.follows_device()
        {
            line += &format!("  for {}", text::plain(&model.overrides[id].domain.text));
        }
        line.extend(
            step.when
                .words()
                .map(|it| format!("  [{}]", text::plain(it))),
        );
        line + "\n"
    });
    lines.collect()
}
