//! The grid as a table that fits the terminal: in full if it can, then with folded cells, then
//! with short names, and then in several parts.

use std::ops::Range;

use anstyle::{AnsiColor, Style};
use indexmap::IndexSet;
use unicode_width::UnicodeWidthStr;

use super::grid::{Body, Cell, Grid, Row};
use super::names::Names;
use crate::report::text;

const GAP: usize = 2;
/// Cells are folded onto further lines to keep all stacks side by side, down to this width.
const NARROWEST: usize = 6;
/// So that the columns' names are never more than a screen away.
const ROWS_PER_HEADING: usize = 40;

/// What each distinct cell and each column look like under one set of names.
struct Layout {
    names: Names,
    /// The lines of each cell.
    cells: Vec<Vec<(String, Style)>>,
    gap: usize,
    widths: Vec<usize>,
    /// The builds that cells give by number.
    builds: IndexSet<String>,
}

pub(super) fn table(grid: &Grid, width: usize, color: bool) -> String {
    let model = grid.model;
    let titles: Vec<String> = (grid.rows.iter())
        .map(|row| text::plain(&row.name(model)).into_owned())
        .collect();
    let full = Names::new(grid);
    let heading = |row: &Row| {
        model.functions[row.function]
            .interface
            .map_or("", |it| &full.interfaces[&it])
    };
    // A longer name gets a line to itself.
    let fitting = (titles
        .iter()
        .map(String::as_str)
        .chain(grid.rows.iter().map(heading)))
    .map(|it| it.width())
    .filter(|&it| it <= width * 2 / 5);
    let margin = fitting.max().unwrap_or(0) + GAP;
    let room = width.saturating_sub(margin);

    let share = ((room + 1) / grid.stacks.len())
        .saturating_sub(1)
        .max(NARROWEST);
    let layout = [None, Some(share)]
        .into_iter()
        .map(|share| Layout::new(grid, full.clone(), share))
        .find(|layout| layout.parts(room).len() == 1)
        .unwrap_or_else(|| Layout::new(grid, full.abbreviated(), Some(share)));

    let mut out = String::new();
    for (column, &id) in grid.stacks.iter().enumerate() {
        let tables = model.stacks[id]
            .layers
            .iter()
            .map(|it| &*full.tables[&it.table]);
        let tables = Vec::from_iter(tables.chain(["base"])).join(", ");
        let alias = Some(&layout.names.stacks[column]).filter(|&it| *it != full.stacks[column]);
        let alias = alias.map(|it| format!("{it} = "));
        out += &wrap(
            &format!(
                "{}{}: {tables}",
                String::from_iter(alias),
                full.stacks[column]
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
            let names = part
                .clone()
                .map(|it| (it, &*layout.names.stacks[it], Style::new().bold()));
            out.push('\n');
            layout.line(
                &mut out,
                (heading(&rows[0]), Style::new().bold()),
                margin,
                names,
                color,
            );
            for (row, title) in rows.iter().zip(&mut titles) {
                layout.row(&mut out, (row, title), margin, part.clone(), color);
            }
        }
    }
    let key = key(grid, &layout, &full);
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
        let pairs = pairs
            .filter(|(short, long)| short != long)
            .map(|(short, long)| format!("{short}\u{a0}=\u{a0}{long}"));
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
    /// With `share`, cells are terse, and are folded where they are wider than that.
    fn new(grid: &Grid, names: Names, share: Option<usize>) -> Self {
        let mut layout = Layout {
            widths: names.stacks.iter().map(|name| name.width()).collect(),
            names,
            cells: vec![Vec::new(); grid.cells.len()],
            gap: if share.is_some() { 1 } else { GAP },
            builds: IndexSet::new(),
        };
        let mut widths = vec![0; grid.cells.len()];
        for row in &grid.rows {
            for (column, &cell) in row.cells.iter().enumerate() {
                if layout.cells[cell].is_empty() {
                    layout.cells[cell] = layout.cell(grid, &grid.cells[cell], share);
                    widths[cell] = layout.cells[cell]
                        .iter()
                        .map(|(it, _)| it.width())
                        .max()
                        .unwrap_or(0);
                }
                layout.widths[column] = layout.widths[column].max(widths[cell]);
            }
        }
        layout
    }

    fn cell(&mut self, grid: &Grid, cell: &Cell, share: Option<usize>) -> Vec<(String, Style)> {
        if cell.is_empty() {
            return vec![("-".into(), Style::new().dimmed())];
        }
        let [wraps, hides, comma] = match share {
            Some(_) => [">", "(", ","],
            None => [" > ", " (", ", "],
        };
        let mut lines = Vec::new();
        for outcome in cell {
            let hidden = outcome.hides.iter().enumerate();
            let steps = [("", &outcome.winner)]
                .into_iter()
                .chain(outcome.wraps.iter().map(|it| (wraps, it)))
                .chain(hidden.map(|(index, it)| (if index == 0 { hides } else { comma }, it)));
            let mut pieces = Vec::new();
            for (sign, step) in steps {
                pieces.push(format!("{sign}{}", self.names.of(grid, step.body)));
                pieces.extend(
                    step.build
                        .as_deref()
                        .map(text::plain)
                        .map(|build| match share {
                            Some(_) => format!("[{}]", self.builds.insert_full(build.into()).0 + 1),
                            None => format!(" [{build}]"),
                        }),
                );
            }
            if let Some(last) = pieces.last_mut().filter(|_| !outcome.hides.is_empty()) {
                last.push(')');
            }
            let style = match outcome.winner.body {
                Body::Override(_) => Style::new(),
                Body::Base => Style::new().dimmed(),
                Body::Missing => AnsiColor::BrightRed.on_default().bold(),
            };
            let mut line = String::new();
            for piece in pieces {
                if !line.is_empty() && share.is_some_and(|it| line.width() + piece.width() > it) {
                    lines.push((std::mem::take(&mut line), style));
                }
                line += &piece;
            }
            lines.push((line, style));
        }
        lines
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
            used += width + self.gap;
        }
        parts
    }

    fn row(
        &self,
        out: &mut String,
        (row, title): (&Row, &str),
        margin: usize,
        part: Range<usize>,
        color: bool,
    ) {
        let height = part.clone().map(|it| self.cells[row.cells[it]].len()).max();
        for line in 0..height.unwrap_or(0) {
            let cells = part
                .clone()
                .map(|column| match self.cells[row.cells[column]].get(line) {
                    Some((words, style)) => (column, words.as_str(), *style),
                    None => (column, "", Style::new()),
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
            blanks += self.widths[column] + self.gap - words.width();
        }
        out.push('\n');
    }
}
