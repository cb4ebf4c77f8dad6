//! The grid as a table that fits the terminal: in full if it can, then with folded cells, then
//! with short names, and then in several parts.

use std::ops::Range;

use anstyle::{AnsiColor, Style};
use indexmap::IndexSet;
use unicode_width::UnicodeWidthStr;

use super::cells::{Body, Cell, Outcome, Role};
use super::grid::Grid;
use super::names::Names;
use super::rows::Row;
use crate::report::text;

const GAP: usize = 2;
/// Cells are folded onto further lines to keep all stacks side by side, down to this width.
const NARROWEST: usize = 6;
/// So that the columns' names are never more than a screen away.
const ROWS_PER_HEADING: usize = 40;

/// Where the output goes.
pub struct Screen {
    pub width: usize,
    pub color: bool,
    pub is_terminal: bool,
}

/// What each distinct cell and each column look like under one set of names.
struct Layout {
    names: Names,
    /// The lines of each cell.
    cells: Vec<Vec<(String, Style)>>,
    gap: usize,
    widths: Vec<usize>,
    /// The conditions that cells give by number.
    conditions: IndexSet<String>,
}

/// With `folds`, a run of one function's signatures that look alike takes one line.
pub(super) fn table(grid: &Grid, screen: &Screen, folds: bool) -> String {
    let (model, width) = (grid.model, screen.width);
    let full = Names::new(grid);
    let rows = titled_rows(grid, &full, folds);
    let heading = |row: &Row| text::plain(full.heading(grid, row)).into_owned();
    // A longer title gets a line to itself.
    let heads = full.devices.iter().map(|it| it.width().max(NARROWEST) + 1);
    let longest = (width * 2 / 5).max(width.saturating_sub(heads.sum::<usize>() * 2));
    let widths = rows
        .iter()
        .flat_map(|(row, title)| [title.width(), heading(row).width()]);
    let margin = widths.filter(|&it| it <= longest).max().unwrap_or(0) + GAP;
    let room = width.saturating_sub(margin);
    let layout = Layout::fitting(grid, &full, room);

    let mut out = String::from_iter(stacks(grid, &layout, &full).map(|line| wrap(&line, width)));
    let bold = Style::new().bold();
    for part in layout.parts(room) {
        let groups = rows.chunk_by(|left, right| left.0.group(model) == right.0.group(model));
        for rows in groups.flat_map(|rows| rows.chunks(ROWS_PER_HEADING)) {
            let heads = part
                .clone()
                .map(|it| (it, &*layout.names.devices[it], bold));
            out.push('\n');
            layout.line(
                &mut out,
                (&heading(rows[0].0), bold),
                margin,
                heads,
                screen.color,
            );
            for (row, title) in rows {
                layout.row(&mut out, (row, title), margin, part.clone(), screen.color);
            }
        }
    }
    let mut key = key(grid, &layout, &full);
    if rows.len() < grid.rows.len() {
        key.insert(
            0,
            "f ×3 three signatures that are alike; `--full` lists them".into(),
        );
    }
    if !key.is_empty() {
        out.push('\n');
        out.extend(key.iter().map(|line| wrap(line, width)));
    }
    out
}

fn titled_rows<'g>(grid: &'g Grid, names: &Names, folds: bool) -> Vec<(&'g Row<'g>, String)> {
    let model = grid.model;
    let looks = |&(column, cell): &(usize, usize)| {
        let steps = grid.cells[cell].steps();
        (
            column,
            Vec::from_iter(steps.map(|(role, it)| (role, names.of(grid, it.body), &it.when))),
        )
    };
    let runs = grid.rows.chunk_by(|left, right| {
        folds
            && left.function == right.function
            && left
                .cells
                .iter()
                .map(looks)
                .eq(right.cells.iter().map(looks))
    });
    let titled = runs.flat_map(|run| match run {
        [first, _, _, ..] => {
            let name = &model.functions[first.function].name;
            vec![(first, format!("{name} ×{}", run.len()))]
        }
        few => few.iter().map(|row| (row, row.name(model))).collect(),
    });
    titled
        .map(|(row, title)| (row, text::plain(&title).into_owned()))
        .collect()
}

/// A line for each device, with its tables from the top down.
fn stacks(grid: &Grid, layout: &Layout, full: &Names) -> impl Iterator<Item = String> {
    grid.layers.iter().enumerate().map(|(column, layers)| {
        let tables = layers.iter().map(|(table, when)| match when.words() {
            Some(words) => format!("{} [{}]", full.tables[table], text::plain(words)),
            None => full.tables[table].clone(),
        });
        let tables = Vec::from_iter(tables.chain([full.base.into()])).join(", ");
        let (head, name) = (&layout.names.devices[column], &full.devices[column]);
        let titled = |name| grid.with_condition(name, column);
        match grid.devices[column].is_stack() {
            true if head != name => format!("{head} = {}: {tables}", titled(name)),
            true => format!("{}: {tables}", titled(name)),
            false => format!("{}, a table in no stack: {tables}", titled(head)),
        }
    })
}

/// Explains the signs that the rows use.
fn key(grid: &Grid, layout: &Layout, full: &Names) -> Vec<String> {
    let cells: IndexSet<usize> = grid
        .rows
        .iter()
        .flat_map(|it| &it.cells)
        .map(|it| it.1)
        .collect();
    let steps = || cells.iter().flat_map(|&it| grid.cells[it].steps());
    let has = |role: Role| steps().any(|it| it.0 == role);
    let short = &layout.names;
    let tables = (short.tables.values().zip(full.tables.values())).map(|(short, long)| {
        match short == Names::OWN {
            true => (&**short, "the\u{a0}device's\u{a0}own\u{a0}table"),
            false => (&**short, &**long),
        }
    });
    let is_missing = steps().any(|it| it.1.body == Body::Missing);
    let pairs = tables
        .chain((is_missing && short.missing != full.missing).then_some((short.missing, "missing")));
    let pairs = pairs.filter(|(short, long)| short != long);
    let pairs: IndexSet<String> = pairs
        .map(|(short, long)| format!("{short}\u{a0}=\u{a0}{long}"))
        .collect();
    let pairs = Vec::from_iter(pairs).join(", ");
    let signs = [
        (!pairs.is_empty(), &*pairs),
        (
            !layout.conditions.is_empty(),
            "A[1] A runs if [1] holds; if no line of a cell applies, the base runs",
        ),
        (has(Role::Wrapped), "A>B  A calls B through `Next`"),
        (has(Role::Hidden), "A(B) A hides B"),
        (
            has(Role::TakesPart),
            "A+B  B takes some of these calls from A",
        ),
        (
            grid.rows
                .iter()
                .any(|it| it.cells.len() < grid.devices.len()),
            "-    the stack does not implement it",
        ),
    ];
    let mut lines = Vec::from_iter(signs.iter().filter(|it| it.0).map(|it| it.1.to_owned()));
    let conditions = layout.conditions.iter().enumerate();
    lines.extend(conditions.map(|(index, it)| format!("{:4} {it}", format!("[{}]", index + 1))));
    lines
}

/// A no-break space in `line` keeps two words together, and is printed as a space.
pub(super) fn wrap(line: &str, width: usize) -> String {
    let options = textwrap::Options::new(width)
        .subsequent_indent("    ")
        .break_words(false);
    textwrap::fill(line, options).replace('\u{a0}', " ") + "\n"
}

impl Layout {
    /// The fullest layout in which all columns fit in `room`, or else the tersest.
    fn fitting(grid: &Grid, full: &Names, room: usize) -> Self {
        let share = ((room + 1) / grid.devices.len()).saturating_sub(1);
        let share = Some(share.max(NARROWEST));
        let attempts = [
            (full.clone(), None),
            (full.clone(), share),
            (full.shortened(grid, 5), share),
        ];
        let mut layouts = attempts
            .into_iter()
            .map(|(names, share)| Layout::new(grid, names, share));
        (layouts.find(|layout| layout.parts(room).len() == 1))
            .unwrap_or_else(|| Layout::new(grid, full.shortened(grid, 3), share))
    }

    /// With `share`, cells are terse, and are folded where they are wider than that.
    fn new(grid: &Grid, names: Names, share: Option<usize>) -> Self {
        let mut layout = Layout {
            widths: names.devices.iter().map(|name| name.width()).collect(),
            names,
            cells: vec![Vec::new(); grid.cells.len()],
            gap: if share.is_some() { 1 } else { GAP },
            conditions: IndexSet::new(),
        };
        let mut widths = vec![0; grid.cells.len()];
        for &(column, cell) in grid.rows.iter().flat_map(|row| &row.cells) {
            if layout.cells[cell].is_empty() {
                layout.cells[cell] = layout.cell(grid, &grid.cells[cell], share);
                let lines = layout.cells[cell].iter();
                widths[cell] = lines.map(|(it, _)| it.width()).max().unwrap_or(0);
            }
            layout.widths[column] = layout.widths[column].max(widths[cell]);
        }
        layout
    }

    fn cell(&mut self, grid: &Grid, cell: &Cell, share: Option<usize>) -> Vec<(String, Style)> {
        let mut lines = Vec::new();
        let mut outcomes = &cell.outcomes[..];
        // That the base runs in the other builds is said once, in the key.
        if let [earlier @ .., last] = outcomes
            && share.is_some()
            && cell.is_in_every_build
            && !earlier.is_empty()
            && last.steps().map(|it| it.1.body).eq([Body::Base])
        {
            outcomes = earlier;
        }
        for outcome in outcomes {
            let style = match outcome.winner.body {
                Body::Override(_) => Style::new(),
                Body::Base => Style::new().dimmed(),
                Body::Missing => AnsiColor::BrightRed.on_default().bold(),
            };
            let mut line = String::new();
            for piece in self.pieces(grid, outcome, share.is_some()) {
                if !line.is_empty() && share.is_some_and(|it| line.width() + piece.width() > it) {
                    lines.push((std::mem::take(&mut line), style));
                }
                line += &piece;
            }
            lines.push((line, style));
        }
        if share.is_some() && !cell.is_in_every_build {
            lines.push(("-".into(), Style::new().dimmed()));
        }
        lines
    }

    /// An outcome's text, in the pieces between which a line may end.
    fn pieces(&mut self, grid: &Grid, outcome: &Outcome, is_terse: bool) -> Vec<String> {
        let mut steps = Vec::from_iter(outcome.steps());
        // One table may hide several signatures, or take several away.
        steps.dedup_by_key(|(role, it)| {
            let table = grid.table_of(it.body).filter(|_| *role != Role::Wrapped);
            (*role, table.ok_or(it.body), it.when.clone())
        });
        let mut pieces = Vec::new();
        for (index, &(role, step)) in steps.iter().enumerate() {
            let sign = match role {
                Role::Wins => "",
                Role::Wrapped => " > ",
                Role::Hidden if steps[index - 1].0 == role => ", ",
                Role::Hidden => " (",
                Role::TakesPart => " + ",
            };
            let sign = if is_terse { sign.trim() } else { sign };
            pieces.push(format!("{sign}{}", self.names.of(grid, step.body)));
            pieces.extend(
                step.when
                    .words()
                    .map(text::plain)
                    .map(|words| match is_terse {
                        true => format!("[{}]", self.conditions.insert_full(words.into()).0 + 1),
                        false => format!(" [{words}]"),
                    }),
            );
            let is_last = steps.get(index + 1).is_none_or(|it| it.0 != role);
            if let Some(last) = pieces
                .last_mut()
                .filter(|_| role == Role::Hidden && is_last)
            {
                last.push(')');
            }
        }
        pieces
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
        let lines = |column| row.cell(column).map(|it| &self.cells[it]);
        let height = part.clone().filter_map(lines).map(Vec::len).max();
        for line in 0..height.unwrap_or(1) {
            let cells = part
                .clone()
                .map(|column| match lines(column).map(|it| it.get(line)) {
                    Some(Some((words, style))) => (column, words.as_str(), *style),
                    None if line == 0 => (column, "-", Style::new().dimmed()),
                    _ => (column, "", Style::new()),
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
