//! The grid as one JSON document.

use serde::Serialize;

use super::grid::{self, Body, Grid, Row};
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
    tables: Vec<&'a str>,
    #[serde(flatten)]
    at: At<'a>,
}

#[derive(Serialize)]
struct Function<'a> {
    interface: Option<&'a str>,
    name: &'a str,
    instance: &'a str,
    /// For each stack that implements it, and each body that wins there in some build.
    outcomes: Vec<Outcome<'a>>,
}

#[derive(Serialize)]
struct Outcome<'a> {
    stack: &'a str,
    winner: Step<'a>,
    wraps: Vec<Step<'a>>,
    hides: Vec<Step<'a>>,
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
    let stacks = grid.stacks.iter().map(|&id| &model.stacks[id]);
    let functions = grid.rows.iter().map(|row| {
        let step = |it| step(grid, sources, row, it);
        let outcomes = stacks.clone().zip(&row.cells).flat_map(|(stack, &cell)| {
            grid.cells[cell].iter().map(move |it| Outcome {
                stack: &stack.path,
                winner: step(&it.winner),
                wraps: it.wraps.iter().map(step).collect(),
                hides: it.hides.iter().map(step).collect(),
            })
        });
        Function {
            interface: row.interface(model),
            name: &model.functions[row.function].name,
            instance: &row.instance.text,
            outcomes: outcomes.collect(),
        }
    });
    let functions = functions.collect();
    let stacks = stacks.map(|it| Stack {
        name: &it.name,
        path: &it.path,
        tables: (it
            .layers
            .iter()
            .map(|layer| &*model.tables[layer.table].path))
        .collect(),
        at: at(sources, Some(it.place)),
    });
    text::json_line(&Document {
        stacks: stacks.collect(),
        functions,
    })
}

fn step<'a>(grid: &'a Grid, sources: &'a Sources, row: &Row, step: &'a grid::Step) -> Step<'a> {
    let model = grid.model;
    let (kind, table) = match step.body {
        Body::Override(id) => (
            "override",
            Some(&*model.tables[model.overrides[id].table].path),
        ),
        Body::Base => ("base", None),
        Body::Missing => ("missing", None),
    };
    Step {
        kind,
        table,
        build: step.build.as_deref(),
        at: at(sources, row.place(model, step.body)),
    }
}

fn at<'a>(sources: &'a Sources, place: Option<Place>) -> At<'a> {
    At {
        file: place.map(|it| sources.get(it.file).name.as_str()),
        line: place.map(|it| sources.start(it).line),
    }
}
