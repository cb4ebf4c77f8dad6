//! The grid as one self-contained page: a JSON document, and the script and styles that draw it.
//! The document's types are described at the top of `html/page.js`.

use std::collections::BTreeMap;
use std::path::Path;

use indexmap::IndexSet;
use serde::Serialize;
use serde_json::{Value, json};

use super::cells::{Body, Cell, Step};
use super::counts::{self, TableCounts};
use super::devices::Device;
use super::grid::Grid;
use super::names::Names;
use super::overview;
use super::rows::Row;
use crate::report::{Sources, text};
use overlay_model::{FileId, OverrideId, Place};

/// The characters of source that are shown on each side of a place's start.
const SOURCE_CHARACTERS: usize = 160;

/// What the page says beside the grid.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Heading {
    pub workspace: String,
    pub build: Option<String>,
    pub caveat: Option<String>,
    pub shows_private: bool,
}

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    heading: Heading,
    totals: String,
    base: &'a str,
    tables: Vec<Value>,
    devices: Vec<Value>,
    cells: Vec<PageCell<'a>>,
    rows: Vec<PageRow>,
    overrides: Vec<Value>,
    files: Vec<String>,
}

#[derive(Serialize)]
struct PageLayer<'a> {
    table: Option<usize>,
    when: Option<&'a str>,
    #[serde(flatten)]
    counts: TableCounts,
}

#[derive(Serialize)]
struct PageCell<'a> {
    outcomes: Vec<BTreeMap<&'static str, Steps<'a>>>,
    /// Equal for cells that run the same bodies.
    running: usize,
    marks: Vec<&'static str>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Steps<'a> {
    One(PageStep<'a>),
    Many(Vec<PageStep<'a>>),
}

#[derive(Serialize)]
struct PageStep<'a> {
    body: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    when: Option<&'a str>,
}

#[derive(Serialize)]
struct PageRow {
    prefix: String,
    name: String,
    instance: String,
    private: bool,
    base: Option<Value>,
    cells: BTreeMap<usize, usize>,
}

/// Numbers the overrides and files that the page mentions, so that each is written once.
struct Writer<'a, 's> {
    grid: &'a Grid<'a>,
    sources: &'a Sources<'s>,
    names: &'a Names,
    overrides: IndexSet<OverrideId>,
    files: IndexSet<FileId>,
}

/// Puts devices that share their lower tables side by side, so that they stand on the same slabs.
pub(super) fn arrange(devices: &mut [&Device]) {
    let (mut seen, mut shared) = (IndexSet::new(), IndexSet::new());
    let tables = devices.iter().flat_map(|it| &it.layers).map(|it| it.table);
    shared.extend(tables.filter(|&table| !seen.insert(table)));
    devices.sort_by_cached_key(|it| {
        let upwards = it.layers.iter().rev();
        let upwards = upwards.filter_map(|layer| shared.get_index_of(&layer.table));
        (!it.is_stack(), Vec::from_iter(upwards))
    });
}

pub(super) fn page(grid: &Grid, sources: &Sources, heading: Heading) -> String {
    let names = Names::new(grid);
    let writer = Writer {
        grid,
        sources,
        names: &names,
        overrides: IndexSet::new(),
        files: IndexSet::new(),
    };
    // Inside a script element, `</script` or `<!--` would end the data. JSON has `<` only in strings.
    let data = text::json_line(&writer.document(heading)).replace('<', "\\u003c");
    // The data goes in last, so that nothing in it is taken for a placeholder.
    include_str!("html/page.html")
        .replacen("{{style}}", include_str!("html/page.css"), 1)
        .replacen("{{script}}", include_str!("html/page.js"), 1)
        .replacen("{{data}}", data.trim_end(), 1)
}

impl<'a> Writer<'a, '_> {
    fn document(mut self, heading: Heading) -> Document<'a> {
        let (grid, names, model) = (self.grid, self.names, self.grid.model);
        let mut running = IndexSet::new();
        let cells = Vec::from_iter(grid.cells.iter().map(|cell| {
            let running = running.insert_full(Vec::from_iter(cell.running())).0;
            self.cell(cell, running)
        }));
        let rows = grid.rows.iter().map(|row| self.row(row)).collect();
        let overrides = std::mem::take(&mut self.overrides).into_iter().map(|id| {
            let it = &model.overrides[id];
            json!({
                "table": names.tables.get_index_of(&it.table),
                "signature": text::plain(&it.domain.text),
                "place": self.place(it.place),
            })
        });
        let overrides = overrides.collect();
        let tables = (names.tables.iter()).map(
            |(&id, name)| json!({ "name": name, "path": text::plain(&model.tables[id].path) }),
        );
        let files = self
            .files
            .iter()
            .map(|&id| file_name(&self.sources.get(id).name));
        Document {
            heading,
            totals: overview::totals(grid, names),
            base: names.base,
            tables: tables.collect(),
            devices: self.devices(),
            cells,
            rows,
            overrides,
            files: files.collect(),
        }
    }

    fn devices(&self) -> Vec<Value> {
        let columns = self.grid.devices.iter().zip(&self.grid.layers);
        let devices = columns
            .zip(counts::count(self.grid))
            .zip(&self.grid.exists)
            .map(|(((device, layers), counts), exists)| {
                let layers = layers.iter().map(|(table, when)| PageLayer {
                    table: self.names.tables.get_index_of(table),
                    when: when.words(),
                    counts: counts.tables.get(table).copied().unwrap_or_default(),
                });
                json!({
                    "name": device.head,
                    "path": text::plain(&device.path),
                    "isStack": device.is_stack(),
                    "when": exists.words(),
                    "layers": Vec::from_iter(layers),
                    "base": counts.base,
                    "missing": counts.missing,
                })
            });
        devices.collect()
    }

    fn cell(&mut self, cell: &'a Cell, running: usize) -> PageCell<'a> {
        let outcomes = cell.outcomes.iter().map(|it| {
            let mut parts = BTreeMap::from([("winner", Steps::One(self.step(&it.winner)))]);
            for (name, steps) in [
                ("wraps", &it.wraps),
                ("hides", &it.hides),
                ("partly", &it.partly),
            ] {
                if !steps.is_empty() {
                    parts.insert(
                        name,
                        Steps::Many(steps.iter().map(|it| self.step(it)).collect()),
                    );
                }
            }
            parts
        });
        let marks = [
            ("overridden", cell.is_overridden()),
            ("base", cell.falls_back()),
            ("hidden", cell.hides()),
            ("missing", cell.is_missing()),
        ];
        PageCell {
            outcomes: outcomes.collect(),
            running,
            marks: marks.into_iter().filter(|it| it.1).map(|it| it.0).collect(),
        }
    }

    fn step(&mut self, step: &'a Step) -> PageStep<'a> {
        PageStep {
            body: match step.body {
                Body::Override(id) => self.overrides.insert_full(id).0.into(),
                Body::Base => "base".into(),
                Body::Missing => "missing".into(),
            },
            when: step.when.words(),
        }
    }

    fn row(&mut self, row: &Row) -> PageRow {
        let model = self.grid.model;
        let function = &model.functions[row.function];
        let (prefix, name) = match (function.interface, function.name.rfind('.')) {
            (Some(id), _) => (format!("{}::", self.names.interfaces[&id]), &*function.name),
            (None, Some(dot)) => (function.name[..=dot].into(), &function.name[dot + 1..]),
            (None, None) => (String::new(), &*function.name),
        };
        PageRow {
            prefix: text::plain(&prefix).into(),
            name: text::plain(name).into(),
            instance: text::plain(&row.instance.text).into(),
            private: row.is_private,
            base: row.base(model).map(|it| self.place(it)),
            cells: row.cells.iter().copied().collect(),
        }
    }

    fn place(&mut self, place: Place) -> Value {
        let (source, line) = (self.sources.get(place.file), self.sources.start(place).line);
        let (whole, start) = (source.line(line), place.start as usize);
        let near = |offset: usize| {
            source
                .text
                .floor_char_boundary(offset.clamp(whole.start, whole.end))
        };
        let shown = near(start.saturating_sub(SOURCE_CHARACTERS))..near(start + SOURCE_CHARACTERS);
        json!({
            "file": self.files.insert_full(place.file).0,
            "line": line,
            "source": text::plain(&source.text[shown].trim().replace('\t', " ")),
        })
    }
}

/// A page gets shared, so a dependency's file is named from just above its package's folder, and
/// not from this machine's root.
fn file_name(name: &str) -> String {
    let is_package = |it: &&Path| {
        ["Cargo.toml", "Project.toml"]
            .iter()
            .any(|name| it.join(name).is_file())
    };
    let path = Path::new(name);
    let package = path
        .ancestors()
        .take_while(|_| path.is_absolute())
        .find(is_package);
    let inside = package.and_then(|it| path.strip_prefix(it.parent()?.parent()?).ok());
    text::plain(&inside.map_or(name.into(), |it| format!("…/{}", text::slashed(it)))).into()
}
