//! The grid as one JSON document.

use serde::Serialize;

use super::cells::{self, Body};
use super::grid::Grid;
use super::rows::Row;
use crate::report::{Sources, text};
use overlay_model::Place;

#[derive(Serialize)]
struct Document<'a> {
    stacks: Vec<Stack<'a>>,
    functions: Vec<Function<'a>>,
}

#[derive(Serialize)]
struct Stack<'a> {
    name: &'a str,
    path: &'a str,
    head: &'a str,
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    build: Option<&'a str>,
    tables: Vec<&'a str>,
    #[serde(flatten)]
    at: At<'a>,
}

#[derive(Serialize)]
struct Function<'a> {
    interface: Option<&'a str>,
    name: &'a str,
    instance: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    private: bool,
    /// For each stack that implements it, and each body that wins there in some build.
    outcomes: Vec<Outcome<'a>>,
}

#[derive(Serialize)]
struct Outcome<'a> {
    stack: &'a str,
    winner: Step<'a>,
    wraps: Vec<Step<'a>>,
    hides: Vec<Step<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    partly: Vec<Step<'a>>,
}

#[derive(Serialize)]
struct Step<'a> {
    kind: &'static str,
    table: Option<&'a str>,
    build: Option<&'a str>,
    #[serde(flatten)]
    at: At<'a>,
}

#[derive(Serialize)]
struct At<'a> {
    file: Option<&'a str>,
    line: Option<usize>,
}

pub(super) fn document(grid: &Grid, sources: &Sources) -> String {
    let model = grid.model;
    let functions = grid.rows.iter().map(|row| {
        let step = |it| step(grid, sources, row, it);
        let outcomes = row.cells.iter().flat_map(|&(column, cell)| {
            grid.cells[cell].outcomes.iter().map(move |it| Outcome {
                stack: &grid.devices[column].path,
                winner: step(&it.winner),
                wraps: it.wraps.iter().map(step).collect(),
                hides: it.hides.iter().map(step).collect(),
                partly: it.partly.iter().map(step).collect(),
            })
        });
        Function {
            interface: row.interface(model),
            name: &model.functions[row.function].name,
            instance: &row.instance.text,
            private: row.is_private,
            outcomes: outcomes.collect(),
        }
    });
    let stacks = grid
        .devices
        .iter()
        .zip(grid.layers.iter().zip(&grid.exists))
        .map(|(it, (layers, exists))| Stack {
            build: exists.words(),
            name: &it.name,
            path: &it.path,
            head: &it.head,
            kind: if it.is_stack() { "stack" } else { "table" },
            tables: layers.iter().map(|it| &*model.tables[it.0].path).collect(),
            at: at(sources, Some(it.place)),
        });
    text::json_line(&Document {
        stacks: stacks.collect(),
        functions: functions.collect(),
    })
}

fn step<'a>(grid: &'a Grid, sources: &'a Sources, row: &Row, step: &'a cells::Step) -> Step<'a> {
    Step {
        kind: match step.body {
            Body::Override(_) => "override",
            Body::Base => "base",
            Body::Missing => "missing",
        },
        table: (grid.table_of(step.body)).map(|id| &*grid.model.tables[id].path),
        build: step.when.words(),
        at: at(sources, grid.place_of(row, step.body)),
    }
}

fn at<'a>(sources: &'a Sources, place: Option<Place>) -> At<'a> {
    At {
        file: place.map(|it| sources.get(it.file).name.as_str()),
        line: place.map(|it| sources.start(it).line),
    }
}
