//! `tables`: which body each function runs on each device, and why.
//!
//! 1. `devices` chooses the columns, and `rows` and `query` the rows.
//! 2. `grid` fills in the `cells`, a `column` at a time, with `conditions` in words.
//! 3. One of the other modules prints the grid.

mod cells;
mod chains;
mod column;
mod conditions;
mod counts;
mod devices;
mod grid;
#[cfg(test)]
mod growth;
mod html;
mod json;
mod markdown;
mod mermaid;
mod names;
mod options;
mod overview;
mod query;
mod rows;
mod terminal;

use miette::miette;

use crate::program;
use crate::report::{Sources, text};
use crate::workspace::Workspace;
use grid::Grid;
pub use options::Options;
use options::{Detail, Format};
use overlay_model::{Cond, Lookup, Model, Subject, TableId, words};
pub use terminal::Screen;

/// With more rows than this, an overview comes first and private functions are left out.
const ROWS_ON_A_SCREEN: usize = 50;
/// A table with more columns than this is printed in several parts.
const COLUMNS_ON_A_SCREEN: usize = 8;
/// More stacks than this would not fit side by side in the overview of their differences.
const STACKS_COMPARED: usize = 12;

pub fn show(workspace: &Workspace, options: &Options, screen: &Screen) -> miette::Result<String> {
    let (model, detail) = (&workspace.model, &options.detail);
    let lookup = Lookup::new(model);
    let build = chosen_build(workspace, options)?;
    let all = devices::all(workspace, &lookup);
    let tables = devices::tables_named(model, &detail.tables)?;
    let mut shown = devices::choose(workspace, &all, detail, &tables)?;
    shown.retain(|it| model.builds.possible(model.builds.and(build, it.cond)));
    if detail.diff && shown.len() < 2 {
        let stacks = shown.len();
        return Err(miette!(
            "`--diff` needs two stacks or more, and there is {stacks}"
        ));
    }
    if options.format == Format::Html && detail.stacks.is_empty() {
        html::arrange(&mut shown);
    }

    let mut rows = Vec::new();
    if options.format != Format::Mermaid {
        rows = rows::find(model, &lookup, &shown, &all);
        if let Some(name) = &detail.function {
            rows = query::function(model, rows, name)?;
        }
        if let Some(pattern) = &detail.search {
            rows = query::search(model, rows, pattern);
        }
    }
    let mut grid = Grid::new(model, &lookup, build, shown, rows);
    let sources = Sources::new(model, &workspace.root);
    Ok(match options.format {
        Format::Mermaid => mermaid::diagram(&grid),
        Format::Json => {
            grid.filter(detail, &tables);
            json::document(&grid, &sources)
        }
        Format::Html => {
            grid.filter(detail, &tables);
            let folder = workspace.root.file_name().unwrap_or_default();
            let heading = html::Heading {
                workspace: text::plain(&folder.to_string_lossy()).into(),
                build: options.build.words(),
                caveat: caveat(model),
                shows_private: !folds_private(&grid, detail),
            };
            html::page(&grid, &sources, heading)
        }
        Format::Terminal | Format::Markdown => {
            let build = options.build.words();
            let title = build
                .iter()
                .map(|it| format!("For {}:\n\n", text::plain(it)));
            String::from_iter(title)
                + &match grid.devices[..] {
                    [] if !detail.stacks.is_empty() => {
                        "This build has none of these stacks, or does not compile.\n".into()
                    }
                    [] if build.is_some() => {
                        "This build has no stacks, or does not compile.\n".into()
                    }
                    [] => "There are no stacks.\n".into(),
                    _ => for_reading(grid, &sources, options, &tables, screen),
                }
        }
    })
}

/// The builds that are asked about.
fn chosen_build(workspace: &Workspace, options: &Options) -> miette::Result<Cond> {
    let model = &workspace.model;
    let members = workspace.selected().map(|it| it.name.clone()).collect();
    match (options.build.choice(members), &model.build_namer) {
        (Some(choice), Some(namer)) => namer.choose(&model.builds, &choice),
        _ => Ok(Cond::ALWAYS),
    }
}

/// Whether there are too many rows to list each, and nothing asks for that. What may be a fault is
/// never left out.
fn is_crowded(grid: &Grid, detail: &Detail) -> bool {
    let parts = grid.devices.len().div_ceil(COLUMNS_ON_A_SCREEN);
    grid.rows.len() * parts > ROWS_ON_A_SCREEN
        && !(detail.full || detail.hidden || detail.missing)
        && (detail.function.is_none() && detail.search.is_none())
}

fn folds_private(grid: &Grid, detail: &Detail) -> bool {
    is_crowded(grid, detail) && grid.rows.iter().any(|it| !it.is_private)
}

/// The terminal's table or Markdown, with the sentences around it.
fn for_reading(
    mut grid: Grid,
    sources: &Sources,
    options: &Options,
    tables: &[TableId],
    screen: &Screen,
) -> String {
    let (detail, stacks) = (&options.detail, grid.devices.len());
    let mut out = String::new();
    if options.format == Format::Terminal && is_crowded(&grid, detail) {
        let only = |diff| {
            *detail
                == Detail {
                    diff,
                    ..Detail::default()
                }
        };
        if only(true) && (3..=STACKS_COMPARED).contains(&stacks) {
            return overview::differences(&grid, screen);
        }
        if only(false) {
            out = overview::overview(&grid, screen);
            // With one device there is none to choose, so a file or a pipe gets its rows as well.
            if stacks > 1 || screen.is_terminal {
                return out + overview::ADVICE;
            }
            out.push('\n');
        }
    }

    let (all, private) = (
        grid.rows.len(),
        grid.rows.iter().filter(|it| it.is_private).count(),
    );
    grid.filter(detail, tables);
    let (is_crowded, is_folded) = (is_crowded(&grid, detail), folds_private(&grid, detail));
    let left_out = (grid.rows.extract_if(.., |it| it.is_private && is_folded)).count();
    out += &match options.format {
        _ if grid.rows.is_empty() && !detail.diff => "No function matches.\n".into(),
        Format::Markdown => markdown::table(&grid, detail.function.as_ref().map(|_| sources)),
        _ if detail.function.is_some() => chains::list(&grid, sources, screen.color),
        _ => terminal::table(&grid, screen, is_crowded),
    };
    if detail.diff {
        let all = words::count(if is_folded { all - private } else { all }, "function");
        out += &format!("\nThe stacks differ on {} of {all}.\n", grid.rows.len());
    }
    if left_out > 0 {
        let left_out = words::count(left_out, "private function");
        out += &format!("\nLeft out: {left_out}, which `--full` adds.\n");
    }
    out
}

/// Says that the tables may lack something, if so.
pub fn caveat(model: &Model) -> Option<String> {
    let unread = model.unread.iter();
    // These are open questions about overrides that are shown.
    let unread = unread.filter(|it| !matches!(it.subject, Subject::Callee(_) | Subject::Target(_)));
    let mut left_out = (unread.map(|it| it.cond)).chain(model.refused.iter().map(|it| it.cond));
    (left_out.any(|cond| model.builds.possible(cond)) || model.builds.has_given_up()).then(|| {
        let program = program::name();
        format!(
            "some code could not be read and is left out; `{program}` without `tables` says which"
        )
    })
}
