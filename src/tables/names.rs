//! Names for stacks and tables that are as short as telling them apart allows.

use rustc_hash::{FxHashMap, FxHashSet};

use super::grid::{Body, Grid};
use crate::report::text;
use overlay_model::{InterfaceId, TableId};

#[derive(Clone)]
pub(super) struct Names {
    pub interfaces: FxHashMap<InterfaceId, String>,
    /// By column.
    pub stacks: Vec<String>,
    /// The stacks' tables, in order of first appearance.
    pub tables: indexmap::IndexMap<TableId, String, rustc_hash::FxBuildHasher>,
    pub base: &'static str,
    pub missing: &'static str,
}

impl Names {
    /// Each has its own name, or its path if another has that name too.
    pub fn new(grid: &Grid) -> Self {
        let model = grid.model;
        let stacks = grid.stacks.iter().map(|&id| &model.stacks[id]);
        let mut seen = FxHashSet::default();
        let tables: Vec<TableId> = (stacks.clone().flat_map(|it| &it.layers))
            .map(|layer| layer.table)
            .filter(|&id| seen.insert(id))
            .collect();
        let of_tables = tables.iter().map(|&id| &model.tables[id]);
        let of_tables = unless_shared(of_tables.map(|it| (&*it.name, it.path.clone())).collect());
        let of_interfaces = model
            .interfaces
            .values()
            .map(|it| (&*it.name, it.path.clone()));
        let interfaces = model.interfaces.iter().map(|(id, _)| id);
        Names {
            interfaces: interfaces
                .zip(unless_shared(of_interfaces.collect()))
                .collect(),
            stacks: unless_shared(stacks.map(|it| (&*it.name, it.path.clone())).collect()),
            tables: tables.into_iter().zip(of_tables).collect(),
            base: "base",
            missing: "MISSING",
        }
    }

    pub fn abbreviated(&self) -> Self {
        let tables = abbreviate(self.tables.values(), 3);
        Names {
            interfaces: self.interfaces.clone(),
            stacks: abbreviate(without_common_ending(&self.stacks).iter(), 6),
            tables: self.tables.keys().copied().zip(tables).collect(),
            base: "·",
            missing: "!!",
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

/// Of each pair the first, unless another pair has the same first.
fn unless_shared(pairs: Vec<(&str, String)>) -> Vec<String> {
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    for (name, _) in &pairs {
        *counts.entry(name).or_default() += 1;
    }
    let names = pairs
        .iter()
        .map(|(name, other)| if counts[name] == 1 { *name } else { other });
    names.map(|name| text::plain(name).into_owned()).collect()
}

/// Drops a last word that all the names share, such as `Device`.
fn without_common_ending(names: &[String]) -> Vec<String> {
    let ending = names
        .first()
        .and_then(|it| Some(&it[it.rfind(char::is_uppercase)?..]));
    let stems = names.iter().map(|name| {
        let stem = name.strip_suffix(ending?).filter(|stem| !stem.is_empty())?;
        Some(stem.trim_end_matches(':').to_owned())
    });
    stems
        .collect::<Option<_>>()
        .unwrap_or_else(|| names.to_vec())
}

/// The first letters; failing that the capitals and digits; failing that a letter and a number.
fn abbreviate<'a>(names: impl Iterator<Item = &'a String> + Clone, letters: usize) -> Vec<String> {
    let starts: Vec<String> = names
        .clone()
        .map(|it| it.chars().take(letters).collect())
        .collect();
    let initials = names.clone().map(|name| {
        let marked = name
            .chars()
            .skip(1)
            .filter(|c| c.is_uppercase() || c.is_numeric());
        name.chars()
            .take(1)
            .chain(marked)
            .take(letters + 1)
            .collect()
    });
    let better = unless_shared(starts.iter().map(String::as_str).zip(initials).collect());
    let numbered = names
        .enumerate()
        .map(|(index, name)| format!("{}#{}", String::from_iter(name.chars().take(1)), index + 1));
    unless_shared(better.iter().map(String::as_str).zip(numbered).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn abbreviations_are_distinct() {
        let names = ["Spirv", "Backend1", "Backend2", "Metal", "Meteor"].map(String::from);
        assert_eq!(
            super::abbreviate(names.iter(), 3),
            ["Spi", "B1", "B2", "M#4", "M#5"]
        );
    }
}
