//! `tables`: which body each function runs on each device, and why.

mod chains;
mod grid;
mod json;
mod markdown;
mod mermaid;
mod names;
mod terminal;

use miette::miette;
use rustc_hash::FxHashSet;

use crate::check::Workspace;
use crate::report::{Sources, text};
use grid::{Grid, Row};
use overlay_model::words;
use overlay_model::{Model, StackId};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Show only this stack, by name or by path
    #[arg(long = "stack", value_name = "NAME")]
    stacks: Vec<String>,
    /// Show this function's whole chain, with files and lines
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Show only the functions on which the stacks differ
    #[arg(long)]
    diff: bool,
    /// How to print
    #[arg(long, alias = "message-format", value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A table that fits the terminal's width
    #[default]
    #[value(alias = "human")]
    Terminal,
    /// A table for a page or a pull request
    Markdown,
    /// Everything, with files and lines
    Json,
    /// A diagram of how the stacks share tables
    Mermaid,
}

pub fn show(
    workspace: &Workspace,
    options: &Options,
    width: usize,
    color: bool,
) -> miette::Result<String> {
    let model = &workspace.model;
    let stacks = choose_stacks(workspace, &options.stacks)?;
    if options.diff && stacks.len() < 2 {
        return Err(miette!(
            "`--diff` needs two stacks or more, and there is {}",
            stacks.len()
        ));
    }
    if options.format == Format::Mermaid {
        return Ok(mermaid::diagram(model, &stacks));
    }
    let mut rows = grid::rows(model, &stacks);
    if let Some(name) = &options.function {
        rows = choose_rows(model, rows, name)?;
    }
    let functions = rows.len();
    let mut grid = Grid::new(model, stacks, rows);
    if options.diff {
        grid.keep_differences();
    }
    let sources = Sources::new(model, &workspace.root);
    let mut shown = match options.format {
        Format::Json => return Ok(json::document(&grid, &sources)),
        _ if grid.stacks.is_empty() => "There are no stacks.\n".into(),
        Format::Markdown => markdown::table(&grid, options.function.as_ref().map(|_| &sources)),
        _ if options.function.is_some() => chains::list(&grid, &sources, color),
        _ => terminal::table(&grid, width, color),
    };
    if options.diff {
        let (differing, all) = (grid.rows.len(), words::count(functions, "function"));
        shown += &format!("\nThe stacks differ on {differing} of {all}.\n");
    }
    Ok(shown)
}

/// Says what the tables may be missing.
pub fn caveats(model: &Model) -> String {
    let mut notes = model.remarks.clone();
    let left_out = model.unread.iter().map(|it| it.cond);
    let unread = (left_out.chain(model.refused.iter().map(|it| it.cond)))
        .any(|cond| model.builds.possible(cond));
    if unread || !model.builds.undecided().is_empty() {
        notes.push(
            "some code could not be understood and is left out; `cargo overlay-lint` shows it"
                .into(),
        );
    }
    (notes
        .iter()
        .map(|note| format!("note: {}\n", text::plain(note))))
    .collect()
}

/// The stacks that are named, in that order, or else those of the selected members, or else those
/// of dependencies.
fn choose_stacks(workspace: &Workspace, names: &[String]) -> miette::Result<Vec<StackId>> {
    let model = &workspace.model;
    let mut all: Vec<_> = model.stacks.iter().collect();
    all.sort_by_key(|(_, stack)| &stack.path);
    let mut chosen = Vec::new();
    for name in names {
        let named = all
            .iter()
            .filter(|(_, it)| it.name == *name || it.path == *name);
        let before = chosen.len();
        chosen.extend(named.map(|&(id, _)| id));
        if chosen.len() == before {
            return Err(unknown(
                "stack",
                name,
                all.iter().map(|(_, it)| it.name.as_str()),
            ));
        }
    }
    if names.is_empty() {
        let selected: FxHashSet<&str> = workspace.selected().map(|it| it.name.as_str()).collect();
        let ours = all.iter().filter(|(_, stack)| {
            let unit = &model.units[stack.unit];
            unit.in_workspace && selected.contains(unit.package.as_str())
        });
        chosen.extend(ours.map(|&(id, _)| id));
    }
    if chosen.is_empty() {
        let theirs = all
            .iter()
            .filter(|(_, it)| !model.units[it.unit].in_workspace);
        chosen.extend(theirs.map(|&(id, _)| id));
    }
    Ok(chosen)
}

fn choose_rows<'m>(
    model: &Model,
    mut rows: Vec<Row<'m>>,
    name: &str,
) -> miette::Result<Vec<Row<'m>>> {
    let is_named = |row: &Row| {
        let function = &model.functions[row.function];
        let interface = function
            .interface
            .map_or("", |id| &model.interfaces[id].path);
        let path = format!("::{interface}::{}", function.name);
        let name = name.strip_suffix(&row.instance.text).unwrap_or(name);
        path.ends_with(&format!("::{name}")) || path.ends_with(&format!(".{name}"))
    };
    if !rows.iter().any(is_named) {
        let names = rows
            .iter()
            .map(|row| model.functions[row.function].name.as_str());
        return Err(unknown("function of these stacks", name, names));
    }
    rows.retain(is_named);
    Ok(rows)
}

fn unknown<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> miette::Report {
    let advice = words::nearest(name, known).map(|it| format!("; did you mean `{it}`?"));
    miette!("no {kind} is named `{name}`{}", advice.unwrap_or_default())
}
