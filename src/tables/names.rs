//! Names for devices and tables that are as short as telling them apart allows.

use indexmap::{IndexMap, IndexSet};
use miette::miette;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::cells::Body;
use super::grid::Grid;
use super::rows::Row;
use crate::report::text;
use overlay_model::{InterfaceId, Language, TableId, words};

#[derive(Clone)]
pub(super) struct Names {
    pub interfaces: FxHashMap<InterfaceId, String>,
    /// By column.
    pub devices: Vec<String>,
    /// The devices' tables, in order of first appearance.
    pub tables: IndexMap<TableId, String, FxBuildHasher>,
    pub base: &'static str,
    pub missing: &'static str,
}

impl Names {
    pub const OWN: &str = "own";

    /// Each has its own name, or its path if another has that name too.
    pub fn new(grid: &Grid) -> Self {
        let model = grid.model;
        let layers = grid.devices.iter().flat_map(|it| &it.layers);
        let tables: IndexMap<_, _> = layers
            .map(|it| (it.table, &model.tables[it.table]))
            .collect();
        let of_tables = tables
            .values()
            .map(|it| vec![it.name.clone(), it.path.clone()]);
        let of_interfaces = model
            .interfaces
            .values()
            .map(|it| vec![it.name.clone(), it.path.clone()]);
        let interfaces = model.interfaces.iter().map(|(id, _)| id);
        Names {
            interfaces: interfaces.zip(distinct(of_interfaces.collect())).collect(),
            devices: grid.devices.iter().map(|it| it.head.clone()).collect(),
            tables: tables
                .keys()
                .copied()
                .zip(distinct(of_tables.collect()))
                .collect(),
            base: match model.language {
                Language::Rust => "base",
                Language::Julia => "Base",
            },
            missing: "MISSING",
        }
    }

    /// For narrow columns. Heads stay whole words, a device's one unshared table is `own`, and
    /// the other tables get at most `letters`.
    pub fn shortened(&self, grid: &Grid, letters: usize) -> Self {
        let mut users: FxHashMap<TableId, usize> = FxHashMap::default();
        for layer in grid.devices.iter().flat_map(|it| &it.layers) {
            *users.entry(layer.table).or_default() += 1;
        }
        let mut others = self.tables.clone();
        let mut tables = self.tables.clone();
        for device in &grid.devices {
            let unshared = device.layers.iter().filter(|it| users[&it.table] == 1);
            if let [only] = Vec::from_iter(unshared)[..] {
                others.swap_remove(&only.table);
                tables[&only.table] = Self::OWN.into();
            }
        }
        tables.extend(
            others
                .keys()
                .copied()
                .zip(abbreviate(others.values(), letters)),
        );
        Names {
            devices: without_common_ending(&self.devices),
            tables,
            missing: "!!",
            ..self.clone()
        }
    }

    /// The short name of what a row is listed under.
    pub fn heading<'a>(&'a self, grid: &'a Grid, row: &Row<'a>) -> &'a str {
        match grid.model.functions[row.function].interface {
            Some(id) => &self.interfaces[&id],
            None => row.group(grid.model),
        }
    }

    pub fn of(&self, grid: &Grid, body: Body) -> &str {
        match body {
            Body::Override(id) => &self.tables[&grid.model.overrides[id].table],
            Body::Base => self.base,
            Body::Missing => self.missing,
        }
    }
}

/// From each list of candidates, the first that no other list has in the same position, or else
/// the last.
pub(super) fn distinct(lists: Vec<Vec<String>>) -> Vec<String> {
    let mut counts: FxHashMap<(usize, &String), usize> = FxHashMap::default();
    for candidate in lists.iter().flat_map(|it| it.iter().enumerate()) {
        *counts.entry(candidate).or_default() += 1;
    }
    let chosen = lists.iter().filter_map(|list| {
        let unique = list.iter().enumerate().find(|it| counts[it] == 1);
        unique.map(|it| it.1).or(list.last())
    });
    chosen.map(|name| text::plain(name).into_owned()).collect()
}

/// Says that nothing of this `kind` has the name, and what may have been meant.
pub(super) fn unknown<'a>(
    kind: &str,
    name: &str,
    known: impl Iterator<Item = &'a str>,
) -> miette::Report {
    let known = IndexSet::<&str>::from_iter(known);
    let bare = name.trim_end_matches(".jl");
    let in_other_case = known.iter().find(|it| it.eq_ignore_ascii_case(bare));
    let nearest = (in_other_case.copied()).or_else(|| words::nearest(name, known.iter().copied()));
    let advice = match nearest {
        Some(nearest) => format!("; did you mean `{nearest}`?"),
        None if known.is_empty() => String::new(),
        None => format!("; choose among {}", words::list(&Vec::from_iter(known))),
    };
    miette!("no {kind} is named `{name}`{advice}")
}

/// Drops a last word that all the names share, such as `Device`.
fn without_common_ending(names: &[String]) -> Vec<String> {
    let ending = (names.first()).and_then(|it| Some(&it[it.rfind(char::is_uppercase)?..]));
    let ending = ending.filter(|it| it.len() > 1 && names.len() > 1);
    let stems = names.iter().map(|name| {
        let stem = name.strip_suffix(ending?).filter(|stem| !stem.is_empty())?;
        Some(stem.trim_end_matches(':').to_owned())
    });
    (stems.collect::<Option<_>>()).unwrap_or_else(|| names.to_vec())
}

/// The first letters; failing that the capitals and digits; failing that a letter and a number.
fn abbreviate<'a>(names: impl Iterator<Item = &'a String>, letters: usize) -> Vec<String> {
    let candidates = names.enumerate().map(|(index, name)| {
        let first = String::from_iter(name.chars().take(1));
        let marked = name
            .chars()
            .skip(1)
            .filter(|c| c.is_uppercase() || c.is_numeric());
        vec![
            name.chars().take(letters).collect(),
            first.chars().chain(marked).take(letters).collect(),
            format!("{first}#{}", index + 1),
        ]
    });
    distinct(candidates.collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn abbreviations_are_distinct() {
        let names = [
            "SPIRVIntrinsics",
            "Backend1",
            "Backend2",
            "Metal",
            "Metallic",
        ];
        assert_eq!(
            super::abbreviate(names.map(String::from).iter(), 5),
            ["SPIRV", "B1", "B2", "M#4", "M#5"]
        );
    }
}
