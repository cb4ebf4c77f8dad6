//! How much each table does on each device.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::cells::{Body, Outcome, Role};
use super::grid::Grid;
use super::rows::Row;
use overlay_model::{FunctionId, TableId, Ty};

/// Numbers of functions. Each instance or signature that a table overrides counts as one.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TableCounts {
    /// Shared functions whose override runs in some build.
    pub supplies: usize,
    /// The same for private ones.
    pub private: usize,
    pub wraps: usize,
    pub hides: usize,
    pub hidden: usize,
    pub partly_hidden: usize,
}

#[derive(Default)]
pub(super) struct DeviceCounts {
    pub tables: FxHashMap<TableId, TableCounts>,
    /// Shared rows in which no override ever wins.
    pub base: usize,
    pub missing: usize,
}

/// What has been seen of one table's override of one instance.
#[derive(Default)]
struct Seen {
    runs: bool,
    is_private: bool,
    wraps: bool,
    hides: bool,
    /// In the row of its own instance, so for all its calls.
    is_hidden: bool,
    loses_calls: bool,
}

#[derive(Default)]
struct Tally<'m> {
    seen: FxHashMap<(TableId, FunctionId, &'m [Ty]), Seen>,
}

/// By column.
pub(super) fn count(grid: &Grid) -> Vec<DeviceCounts> {
    let mut columns = Vec::from_iter(
        grid.devices
            .iter()
            .map(|_| (Tally::default(), DeviceCounts::default())),
    );
    for row in &grid.rows {
        for &(column, cell) in &row.cells {
            let ((tally, counts), cell) = (&mut columns[column], &grid.cells[cell]);
            counts.base += usize::from(cell.falls_back() && !row.is_private);
            counts.missing += usize::from(cell.is_missing());
            cell.outcomes.iter().for_each(|it| tally.add(grid, row, it));
        }
    }
    let columns = columns.into_iter().map(|(tally, mut counts)| {
        for ((table, ..), seen) in tally.seen {
            let it = counts.tables.entry(table).or_default();
            let is_hidden = seen.is_hidden || seen.loses_calls && !seen.runs;
            it.supplies += usize::from(seen.runs && !seen.is_private);
            it.private += usize::from(seen.runs && seen.is_private);
            it.wraps += usize::from(seen.wraps);
            it.hides += usize::from(seen.hides);
            it.hidden += usize::from(is_hidden);
            it.partly_hidden += usize::from(seen.loses_calls && !is_hidden);
        }
        counts
    });
    columns.collect()
}

impl<'m> Tally<'m> {
    fn add(&mut self, grid: &Grid<'m>, row: &Row, outcome: &Outcome) {
        let last = outcome.wraps.len();
        for (position, (role, step)) in outcome.steps().enumerate() {
            let Body::Override(id) = step.body else {
                continue;
            };
            let it = &grid.model.overrides[id];
            let seen = (self.seen.entry((it.table, it.function, it.domain.key()))).or_default();
            seen.is_private = row.is_private;
            match role {
                Role::Wins | Role::Wrapped => {
                    seen.runs = true;
                    seen.wraps |= position < last;
                    seen.hides |= position == last && !outcome.hides.is_empty();
                    seen.loses_calls |= !outcome.partly.is_empty();
                }
                Role::Hidden
                    if it.domain.key() == row.instance.key() || it.domain.follows_device() =>
                {
                    seen.is_hidden = true
                }
                Role::Hidden => seen.loses_calls = true,
                Role::TakesPart => seen.hides |= outcome.is_override(),
            }
        }
    }
}
