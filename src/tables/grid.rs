//! Functions against devices: what runs, what that wraps and what it hides.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::cells::{Body, Cell};
use super::column::Column;
use super::conditions::{When, Wording};
use super::devices::Device;
use super::options::Detail;
use super::rows::{Index, Row};
use crate::report::text;
use overlay_model::{Cond, Lookup, Model, Place, TableId};

pub(super) struct Grid<'m> {
    pub model: &'m Model,
    pub devices: Vec<&'m Device>,
    /// For each device, the builds of its own crate or package that have it.
    pub exists: Vec<When>,
    /// For each device, the tables that it has in the builds that are asked about.
    pub layers: Vec<Vec<(TableId, When)>>,
    pub rows: Vec<Row<'m>>,
    /// Each distinct cell, once.
    pub cells: IndexSet<Cell, FxBuildHasher>,
}

impl<'m> Grid<'m> {
    /// Fills in the rows for the builds of `build`.
    pub fn new(
        model: &'m Model,
        lookup: &Lookup,
        build: Cond,
        devices: Vec<&'m Device>,
        mut rows: Vec<Row<'m>>,
    ) -> Self {
        let index = Index::new(model, lookup, &rows);
        let mut wording = Wording::new(model);
        let exists = devices.iter().map(|it| {
            let of_unit = model.builds.and(build, model.units[it.unit].present);
            wording.when(of_unit, it.cond).unwrap_or(When::Always)
        });
        let exists = exists.collect();
        let (mut cells, mut layers) = (IndexSet::default(), Vec::new());
        for (position, device) in devices.iter().enumerate() {
            let given = model.builds.and(build, device.cond);
            let present = device.layers.iter();
            let present = present.filter_map(|it| Some((it.table, wording.when(given, it.cond)?)));
            layers.push(present.collect());
            let mut column = Column::new(model, lookup, &mut wording, given);
            for (row, cell) in column.cells(device, &index, &rows) {
                rows[row].cells.push((position, cells.insert_full(cell).0));
            }
        }
        rows.retain(|row| !row.cells.is_empty());
        Grid {
            model,
            devices,
            exists,
            layers,
            rows,
            cells,
        }
    }

    /// `name`, and the builds that have the column's device if some do not. Its cells leave that out.
    pub fn with_condition(&self, name: &str, column: usize) -> String {
        match self.exists[column].words() {
            Some(words) => format!("{name} [{}]", text::plain(words)),
            None => name.into(),
        }
    }

    /// `None` if the column's device does not serve the row.
    pub fn cell(&self, row: &Row, column: usize) -> Option<&Cell> {
        row.cell(column).map(|it| &self.cells[it])
    }

    pub fn cells_of(&self, row: &Row) -> impl Iterator<Item = &Cell> {
        row.cells.iter().map(|it| &self.cells[it.1])
    }

    pub fn table_of(&self, body: Body) -> Option<TableId> {
        match body {
            Body::Override(id) => Some(self.model.overrides[id].table),
            Body::Base | Body::Missing => None,
        }
    }

    pub fn place_of(&self, row: &Row, body: Body) -> Option<Place> {
        match body {
            Body::Override(id) => Some(self.model.overrides[id].place),
            Body::Base => row.base(self.model),
            Body::Missing => None,
        }
    }

    /// Leaves the rows that pass every filter. `tables` are those of `--table`.
    pub fn filter(&mut self, detail: &Detail, tables: &[TableId]) {
        let mut rows = std::mem::take(&mut self.rows);
        rows.retain(|row| {
            let any = |is: fn(&Cell) -> bool| self.cells_of(row).any(is);
            let steps = self.cells_of(row).flat_map(Cell::steps);
            let mut owners = steps.filter_map(|(_, step)| self.table_of(step.body));
            (!detail.diff || self.differs(row))
                && (!detail.fallback || any(Cell::is_overridden) && any(Cell::falls_back))
                && (!detail.hidden || any(Cell::hides))
                && (!detail.missing || any(Cell::is_missing))
                && (tables.is_empty() || owners.any(|it| tables.contains(&it)))
        });
        let mut kept: IndexSet<usize, FxBuildHasher> = IndexSet::default();
        for (_, cell) in rows.iter_mut().flat_map(|it| &mut it.cells) {
            *cell = kept.insert_full(*cell).0;
        }
        self.cells = kept.iter().map(|&it| self.cells[it].clone()).collect();
        self.rows = rows;
    }

    /// Whether not all devices run the same bodies in the same builds.
    fn differs(&self, row: &Row) -> bool {
        let first = &self.cells[row.cells[0].1];
        row.cells.len() < self.devices.len()
            || self
                .cells_of(row)
                .any(|it| it.running().ne(first.running()))
    }
}
