//! The grid as a table that fits the terminal: in full if it can, then with short names, and then
//! in several parts.

use std::ops::Range;

use anstyle::{AnsiColor, Style};
use indexmap::IndexSet;
use unicode_width::UnicodeWidthStr;

use super::grid::{Body, Cell, Grid, Row, Step};
use super::names::Names;
use crate::report::text;

const GAP: usize = 2;
/// So that the columns' names are never more than a screen away.
const ROWS_PER_HEADING: usize = 40;

/// What each distinct cell and each column look like under one set of names.
struct Layout {
    names: Names,
    /// For each cell, a line for each outcome.
    cells: Vec<Vec<String>>,
    widths: Vec<usize>,
    /// The builds that cells give by number.
    builds: IndexSet<String>,
}

pub(super) fn table(grid: &Grid, width: usize, color: bool) -> String {
    let model = grid.model;
    let titles: Vec<String> = (grid.rows.iter())
        .map(|row| text::plain(&row.name(model)).into_owned())
        .collect();
    // A longer name gets a line to itself.
    let fitting = titles
        .iter()
        .map(|it| it.width())
        .filter(|&it| it <= width * 2 / 5);
    let margin = fitting.max().unwrap_or(0) + GAP;
    let room = width.saturating_sub(margin);

    let full = Layout::new(grid, Names::new(grid), false);
    let fits = full.parts(room).len() == 1;
    let short = (!fits).then(|| Layout::new(grid, full.names.abbreviated(), true));
    let layout = short.as_ref().unwrap_or(&full);

    let mut out = String::new();
    for (column, &id) in grid.stacks.iter().enumerate() {
        let tables = model.stacks[id]
            .layers
            .iter()
            .map(|it| &*full.names.tables[&it.table]);
        let tables = Vec::from_iter(tables.chain(["base"])).join(", ");
        let alias = short
            .iter()
            .map(|it| format!("{} = ", it.names.stacks[column]));
        out += &wrap(
            &format!(
                "{}{}: {tables}",
                String::from_iter(alias),
                full.names.stacks[column]
            ),
            width,
        );
    }
    for part in layout.parts(room) {
        let interfaces = grid
            .rows
            .chunk_by(|a, b| a.interface(model) == b.interface(model));
        let mut titles = titles.iter();
        for rows in interfaces.flat_map(|rows| rows.chunks(ROWS_PER_HEADING)) {
            let heading = text::plain(rows[0].interface(model).unwrap_or_default());
            let names = part
                .clone()
                .map(|it| (it, &*layout.names.stacks[it], Style::new().bold()));
            out.push('\n');
            layout.line(
                &mut out,
                (&heading, Style::new().bold()),
                margin,
                names,
                color,
            );
            for (row, title) in rows.iter().zip(&mut titles) {
                layout.row(&mut out, grid, (row, title), margin, part.clone(), color);
            }
        }
    }
    let key = key(grid, layout, &full.names);
    if !key.is_empty() {
        out.push('\n');
        out.extend(key.iter().map(|line| wrap(line, width)));
    }
    out
}

/// Explains the signs that the rows use.
fn key(grid: &Grid, layout: &Layout, full: &Names) -> Vec<String> {
    let cells = || {
        grid.rows
            .iter()
            .flat_map(|row| &row.cells)
            .map(|&it| &grid.cells[it])
    };
    let mut lines = Vec::new();
    if layout.names.base != full.base {
        let tables = layout.names.tables.values().zip(full.tables.values());
        let others = [
            (layout.names.base, full.base),
            (layout.names.missing, "missing"),
        ];
        let pairs = tables
            .map(|(short, long)| (&**short, &**long))
            .chain(others);
        let pairs = pairs.map(|(short, long)| format!("{short}\u{a0}=\u{a0}{long}"));
        lines.push(Vec::from_iter(pairs).join(", "));
    }
    let signs = [
        (
            cells().flatten().any(|it| !it.wraps.is_empty()),
            "A>B  A calls B through `Next`",
        ),
        (
            cells().flatten().any(|it| !it.hides.is_empty()),
            "A(B) A hides B",
        ),
        (
            cells().any(Vec::is_empty),
            "-    the stack does not implement it",
        ),
    ];
    lines.extend(signs.iter().filter(|it| it.0).map(|it| it.1.to_owned()));
    let builds = layout.builds.iter().enumerate();
    lines.extend(builds.map(|(index, build)| format!("{:4} {build}", format!("[{}]", index + 1))));
    lines
}

fn wrap(line: &str, width: usize) -> String {
    let options = textwrap::Options::new(width)
        .subsequent_indent("    ")
        .break_words(false);
    textwrap::fill(line, options).replace('\u{a0}', " ") + "\n"
}

impl Layout {
    fn new(grid: &Grid, names: Names, numbered: bool) -> Self {
        let mut layout = Layout {
            widths: names.stacks.iter().map(|name| name.width()).collect(),
            names,
            cells: vec![Vec::new(); grid.cells.len()],
            builds: IndexSet::new(),
        };
        let mut widths = vec![0; grid.cells.len()];
        for row in &grid.rows {
            for (column, &cell) in row.cells.iter().enumerate() {
                if layout.cells[cell].is_empty() {
                    layout.cells[cell] = layout.cell(grid, &grid.cells[cell], numbered);
                    widths[cell] = layout.cells[cell]
                        .iter()
                        .map(|it| it.width())
                        .max()
                        .unwrap_or(0);
                }
                layout.widths[column] = layout.widths[column].max(widths[cell]);
            }
        }
        layout
    }

    fn cell(&mut self, grid: &Grid, cell: &Cell, numbered: bool) -> Vec<String> {
        if cell.is_empty() {
            return vec!["-".into()];
        }
        let mut step = |step: &Step| {
            let name = self.names.of(grid, step.body);
            match step.build.as_deref().map(text::plain) {
                None => name.to_owned(),
                Some(build) if numbered => {
                    format!("{name}[{}]", self.builds.insert_full(build.into()).0 + 1)
                }
                Some(build) => format!("{name} [{build}]"),
            }
        };
        let (arrow, comma, space) = if numbered {
            (">", ",", "")
        } else {
            (" > ", ", ", " ")
        };
        let lines = cell.iter().map(|outcome| {
            let running = [&outcome.winner].into_iter().chain(&outcome.wraps);
            let running = Vec::from_iter(running.map(&mut step)).join(arrow);
            match Vec::from_iter(outcome.hides.iter().map(&mut step)).join(comma) {
                hidden if hidden.is_empty() => running,
                hidden => format!("{running}{space}({hidden})"),
            }
        });
        lines.collect()
    }

    /// Runs of columns that fit in `room`, each with at least one.
    fn parts(&self, room: usize) -> Vec<Range<usize>> {
        let mut parts: Vec<Range<usize>> = Vec::new();
        let mut used = 0;
        for (column, &width) in self.widths.iter().enumerate() {
            match parts.last_mut() {
                Some(part) if used + width <= room => part.end += 1,
                _ => {
                    parts.push(column..column + 1);
                    used = 0;
                }
            }
            used += width + GAP;
        }
        parts
    }

    fn row(
        &self,
        out: &mut String,
        grid: &Grid,
        (row, title): (&Row, &str),
        margin: usize,
        part: Range<usize>,
        color: bool,
    ) {
        let height = part.clone().map(|it| self.cells[row.cells[it]].len()).max();
        for line in 0..height.unwrap_or(0) {
            let cells = part.clone().map(|column| {
                let cell = row.cells[column];
                let style = match grid.cells[cell].get(line).map(|it| it.winner.body) {
                    Some(Body::Override(_)) => Style::new(),
                    Some(Body::Missing) => AnsiColor::BrightRed.on_default().bold(),
                    Some(Body::Base) | None => Style::new().dimmed(),
                };
                (
                    column,
                    self.cells[cell].get(line).map_or("", String::as_str),
                    style,
                )
            });
            let title = if line == 0 { title } else { "" };
            self.line(out, (title, Style::new()), margin, cells, color);
        }
    }

    fn line<'a>(
        &self,
        out: &mut String,
        (title, title_style): (&str, Style),
        margin: usize,
        cells: impl Iterator<Item = (usize, &'a str, Style)>,
        color: bool,
    ) {
        let push = |out: &mut String, words: &str, style: Style| match color {
            true => out.push_str(&text::styled(words, style, color)),
            false => out.push_str(words),
        };
        push(out, title, title_style);
        let mut blanks = match margin.checked_sub(title.width() + GAP) {
            Some(spare) => spare + GAP,
            None => {
                out.push('\n');
                margin
            }
        };
        for (column, words, style) in cells {
            if !words.is_empty() {
                out.extend(std::iter::repeat_n(' ', std::mem::take(&mut blanks)));
                push(out, words, style);
            }
            blanks += self.widths[column] + GAP - words.width();
        }
        out.push('\n');
    }
}
