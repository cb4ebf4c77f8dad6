//! One screen about a large input: each device's tables, what they do, and how to ask for more.

use anstyle::Style;
use indexmap::IndexMap;
use unicode_width::UnicodeWidthStr;

use super::counts::{self, DeviceCounts, TableCounts};
use super::grid::Grid;
use super::names::Names;
use super::rows::Row;
use super::terminal::{Screen, wrap};
use crate::report::text;
use overlay_model::words::count;

/// With more tables than this in all the stacks, each device gets a single line.
const LINES: usize = 24;
const GROUPS_NAMED: usize = 4;
const HEADS: [&str; 9] = [
    "device", "tables", "supplies", "wraps", "hides", "hidden", "in part", "private", "missing",
];

/// The first columns hold names, and the rest numbers.
const NAME_COLUMNS: usize = 2;
/// The columns after these are shown only if they have something to say.
const ALWAYS_SHOWN: usize = 5;

type Line = [String; HEADS.len()];

/// Such as "6 devices, 7 tables, 900 shared functions, 1700 private".
pub(super) fn totals(grid: &Grid, names: &Names) -> String {
    let private = grid.rows.iter().filter(|it| it.is_private).count();
    let functions = match private {
        0 => count(grid.rows.len(), "function"),
        _ => format!(
            "{} and {private} private",
            count(grid.rows.len() - private, "shared function")
        ),
    };
    let (devices, tables) = (grid.devices.len(), names.tables.len());
    format!(
        "{}, {}, {functions}",
        count(devices, "device"),
        count(tables, "table")
    )
}

pub(super) fn overview(grid: &Grid, screen: &Screen) -> String {
    let names = Names::new(grid);
    let is_compact = grid.layers.iter().map(Vec::len).sum::<usize>() > LINES;
    let mut lines = vec![HEADS.map(String::from)];
    for (column, counts) in counts::count(grid).iter().enumerate() {
        lines.extend(device(grid, &names, column, counts, is_compact));
    }
    let title = wrap(&totals(grid, &names), screen.width) + &groups(grid, &names, screen);
    let is_used = |at: usize| lines[1..].iter().any(|it| !matches!(&*it[at], "" | "·"));
    let columns = Vec::from_iter((0..HEADS.len()).filter(|&at| at < ALWAYS_SHOWN || is_used(at)));
    let lines = lines
        .iter()
        .map(|line| columns.iter().map(|&at| line[at].clone()).collect());
    format!(
        "{title}\n{}",
        align(&Vec::from_iter(lines), NAME_COLUMNS, screen)
    )
}

fn device(
    grid: &Grid,
    names: &Names,
    column: usize,
    counts: &DeviceCounts,
    is_compact: bool,
) -> Vec<Line> {
    let numbers = |it: TableCounts| {
        [
            it.supplies,
            it.wraps,
            it.hides,
            it.hidden,
            it.partly_hidden,
            it.private,
        ]
    };
    let mut tables = Vec::from_iter(grid.layers[column].iter().map(|(table, when)| {
        let when = when.words().map(|it| format!(" [{}]", text::plain(it)));
        let counts = counts.tables.get(table).copied().unwrap_or_default();
        (
            names.tables[table].clone() + &when.unwrap_or_default(),
            numbers(counts),
        )
    }));
    if is_compact && tables.len() > 1 {
        let sum = std::array::from_fn(|at| tables.iter().map(|it| it.1[at]).sum());
        tables = vec![(
            format!("{} and {} more", tables[0].0, tables.len() - 1),
            sum,
        )];
    }
    if tables.is_empty() {
        tables.push((names.base.into(), Default::default()));
    }
    let mut lines = Vec::from_iter(tables.into_iter().map(|(name, numbers)| {
        let mut line = Line::default();
        line[1] = name;
        line[NAME_COLUMNS..][..numbers.len()].clone_from_slice(&numbers.map(number));
        line
    }));
    lines[0][0] = grid.with_condition(&names.devices[column], column);
    lines[0][HEADS.len() - 1] = number(counts.missing);
    if !grid.devices[column].is_stack() {
        lines[0][1] += " (in no stack)";
    }
    lines
}

/// The first `words` columns are aligned to the left, and the numbers after them to the right.
fn align(lines: &[Vec<String>], words: usize, screen: &Screen) -> String {
    let width = |at: usize| lines.iter().map(|it| it[at].width()).max().unwrap_or(0);
    let widths = Vec::from_iter((0..lines[0].len()).map(width));
    let drawn = lines.iter().enumerate().map(|(index, line)| {
        let cells = line
            .iter()
            .zip(&widths)
            .enumerate()
            .map(
                |(at, (cell, width))| match " ".repeat(width - cell.width()) {
                    padding if at < words => format!("{cell}{padding}"),
                    padding => format!("{padding}{cell}"),
                },
            );
        let line = Vec::from_iter(cells).join("  ");
        let style = if index == 0 {
            Style::new().bold()
        } else {
            Style::new()
        };
        text::styled(line.trim_end(), style, screen.color) + "\n"
    });
    drawn.collect()
}

/// Where the shared functions come from, the largest groups first.
fn groups(grid: &Grid, names: &Names, screen: &Screen) -> String {
    let mut sizes: IndexMap<&str, usize> = IndexMap::new();
    for row in grid.rows.iter().filter(|it| !it.is_private) {
        *sizes.entry(names.heading(grid, row)).or_default() += 1;
    }
    sizes.sort_by_key(|_, &size| std::cmp::Reverse(size));
    let largest = sizes.iter().take(GROUPS_NAMED);
    let mut parts =
        Vec::from_iter(largest.map(|(name, size)| format!("{}\u{a0}{size}", text::plain(name))));
    if sizes.len() > GROUPS_NAMED {
        parts.push(format!("{} more", sizes.len() - GROUPS_NAMED));
    }
    match parts[..] {
        [] | [_] => String::new(),
        _ => wrap(&format!("From {}", parts.join(", ")), screen.width),
    }
}

/// For each two devices, the number of shared functions on which they differ.
pub(super) fn differences(grid: &Grid, screen: &Screen) -> String {
    let shared = Vec::from_iter(grid.rows.iter().filter(|it| !it.is_private));
    let differing = |left: usize, right: usize| {
        let differs = |row: &&&Row| match (grid.cell(row, left), grid.cell(row, right)) {
            (Some(left), Some(right)) => left.running().ne(right.running()),
            (left, right) => left.is_some() != right.is_some(),
        };
        number(shared.iter().filter(differs).count())
    };
    let (heads, columns) = (
        grid.devices.iter().map(|it| it.head.clone()),
        0..grid.devices.len(),
    );
    let mut lines = vec![Vec::from_iter(
        [String::new()].into_iter().chain(heads.clone()),
    )];
    lines.extend(heads.enumerate().map(|(left, head)| {
        let numbers = columns.clone().map(|right| differing(left, right));
        Vec::from_iter([head].into_iter().chain(numbers))
    }));
    format!(
        "Of {}, each two stacks differ on this many:\n\n{}\n\
         To list them, add `--stack A --stack B`, `--search PATTERN` or `--full`.\n",
        count(shared.len(), "shared function"),
        align(&lines, 1, screen)
    )
}

fn number(value: usize) -> String {
    if value == 0 {
        "·".into()
    } else {
        value.to_string()
    }
}

pub(super) const ADVICE: &str = "
For detail, add:
  --function NAME               its chain on each device, with files and lines
  --search PATTERN              the functions that match
  --stack NAME, --table NAME    what one device runs, or one table supplies
  --diff, --fallback, --hidden, --missing, --full
  --format html > tables.html   all of it, as a page to search
";
