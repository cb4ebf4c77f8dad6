//! The columns: each stack, and each table that no stack has.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::names::{distinct, unknown};
use super::options::Detail;
use crate::workspace::Workspace;
use overlay_model::{Cond, Language, Layer, Lookup, Model, Place, StackId, TableId, UnitId};

pub(super) struct Device {
    /// What a person calls it: the head of its column.
    pub head: String,
    pub name: String,
    pub path: String,
    pub unit: UnitId,
    pub place: Place,
    pub kind: Kind,
    /// The builds that have it.
    pub cond: Cond,
    /// The tables that it has in some build, highest first.
    pub layers: Vec<Layer>,
}

pub(super) enum Kind {
    /// One stack, with an entry for each way in which builds declare it.
    Stack(Vec<StackId>),
    LoneTable(TableId),
}

impl Device {
    pub fn is_stack(&self) -> bool {
        matches!(self.kind, Kind::Stack(_))
    }

    /// Its name where there is room. A Julia stack's path is that of a type that few people know.
    pub fn title(&self, model: &Model) -> &str {
        match model.language {
            Language::Rust => &self.path,
            Language::Julia => &self.head,
        }
    }

    pub fn has(&self, table: TableId) -> bool {
        self.layers.iter().any(|it| it.table == table)
    }
}

/// Every device of the model: stacks before lone tables, and then by head.
pub(super) fn all(workspace: &Workspace, lookup: &Lookup) -> Vec<Device> {
    let model = &workspace.model;
    let mut meanings: IndexMap<(UnitId, &str), Vec<StackId>> = IndexMap::new();
    for (id, it) in model.stacks.iter() {
        meanings.entry((it.unit, &it.path)).or_default().push(id);
    }
    let mut devices = Vec::from_iter(meanings.into_values().map(|it| of_stack(model, it)));
    let lone = (model.tables.iter())
        .filter(|&(id, _)| lookup.stacks_with(id).is_empty() && !lookup.in_table(id).is_empty());
    devices.extend(lone.map(|(table, it)| Device {
        head: String::new(),
        name: it.name.clone(),
        path: it.path.clone(),
        unit: it.unit,
        place: it.place,
        kind: Kind::LoneTable(table),
        cond: it.cond,
        layers: vec![Layer {
            table,
            cond: Cond::ALWAYS,
        }],
    }));
    let heads = distinct(devices.iter().map(|it| heads(workspace, it)).collect());
    for (device, head) in devices.iter_mut().zip(heads) {
        device.head = head;
    }
    devices.sort_by_cached_key(|it| (!it.is_stack(), it.head.to_lowercase()));
    devices
}

fn of_stack(model: &Model, meanings: Vec<StackId>) -> Device {
    let builds = &model.builds;
    let stacks = || meanings.iter().map(|&id| &model.stacks[id]);
    // For each table: the most tables that are ever below it, and the builds that have it.
    let mut layers: IndexMap<TableId, (usize, Cond)> = IndexMap::new();
    for stack in stacks() {
        for (below, layer) in stack.layers.iter().rev().enumerate() {
            let (height, cond) = layers.entry(layer.table).or_insert((0, Cond::NEVER));
            *height = below.max(*height);
            *cond = builds.or(*cond, builds.and(stack.cond, layer.cond));
        }
    }
    layers.sort_by_key(|_, &(height, _)| std::cmp::Reverse(height));
    let first = &model.stacks[meanings[0]];
    Device {
        head: String::new(),
        name: first.name.clone(),
        path: first.path.clone(),
        unit: first.unit,
        place: first.place,
        cond: builds.any(stacks().map(|it| it.cond)),
        layers: (layers.into_iter())
            .map(|(table, (_, cond))| Layer { table, cond })
            .collect(),
        kind: Kind::Stack(meanings),
    }
}

/// What a device could be called, best first.
fn heads(workspace: &Workspace, device: &Device) -> Vec<String> {
    let model = &workspace.model;
    if model.language == Language::Rust {
        return vec![device.name.clone(), device.path.clone()];
    }
    // A Julia stack is declared for a type such as `HIPCompilerJob`, but people call it after the
    // module that has its table, as the table itself is called, or after its package.
    let mut tables = device.layers.iter().map(|it| &model.tables[it.table]);
    let own = tables.find(|it| it.unit == device.unit && !it.path.ends_with(&it.name));
    let home = own.map_or(&model.units[device.unit].name, |it| &it.name);
    // `CUDACore` is a part of `CUDA`, in whose folder it lies.
    let file = &model.files[device.place.file].path;
    let wholes = workspace.selected().filter(|it| {
        home.starts_with(&it.name) && it.manifest.parent().is_some_and(|it| file.starts_with(it))
    });
    let whole = wholes.map(|it| &it.name).min().unwrap_or(home);
    let within = format!("{home}.{}", device.name);
    vec![whole.clone(), home.clone(), within, device.path.clone()]
}

/// The tables that `names` stand for.
pub(super) fn tables_named(model: &Model, names: &[String]) -> miette::Result<Vec<TableId>> {
    let mut tables = Vec::new();
    for name in names {
        let named = (model.tables.iter()).filter(|(_, it)| it.name == *name || it.path == *name);
        let before = tables.len();
        tables.extend(named.map(|(id, _)| id));
        if tables.len() == before {
            let known = model.tables.values().map(|it| it.name.as_str());
            return Err(unknown("table", name, known));
        }
    }
    Ok(tables)
}

/// The columns to show. `tables` are those of `--table`.
pub(super) fn choose<'d>(
    workspace: &Workspace,
    devices: &'d [Device],
    detail: &Detail,
    tables: &[TableId],
) -> miette::Result<Vec<&'d Device>> {
    if !detail.stacks.is_empty() {
        return named(devices, &detail.stacks);
    }
    let model = &workspace.model;
    let selected: FxHashSet<&str> = workspace.selected().map(|it| it.name.as_str()).collect();
    let is_ours = |unit: UnitId| {
        let unit = &model.units[unit];
        unit.in_workspace && selected.contains(unit.package.as_str())
    };
    let those = |keep: &dyn Fn(&Device) -> bool| {
        let has_table = |it: &Device| tables.is_empty() || tables.iter().any(|&id| it.has(id));
        Vec::from_iter(devices.iter().filter(|it| has_table(it) && keep(it)))
    };
    let mut chosen = those(&|it| it.is_stack() && is_ours(it.unit));
    // A package that only adds to its dependencies' tables is shown through their stacks.
    if chosen.is_empty() {
        chosen = those(&|it| it.is_stack() && !model.units[it.unit].in_workspace);
    }
    // A lone table would differ from the stacks on nearly everything.
    if !detail.diff || chosen.len() < 2 {
        let ours = model.overrides.values().filter(|it| is_ours(it.unit));
        let written: FxHashSet<TableId> = ours.map(|it| it.table).collect();
        chosen.extend(those(&|it| match it.kind {
            Kind::LoneTable(id) => written.contains(&id) || is_ours(it.unit),
            Kind::Stack(_) => false,
        }));
    }
    if chosen.is_empty() && !tables.is_empty() {
        chosen = those(&|_| true);
    }
    Ok(chosen)
}

fn named<'d>(devices: &'d [Device], names: &[String]) -> miette::Result<Vec<&'d Device>> {
    let mut chosen = IndexSet::new();
    for name in names {
        let is_named = |it: &Device| [&it.head, &it.name, &it.path].contains(&name);
        if !devices.iter().any(is_named) {
            let known = devices.iter().map(|it| it.head.as_str());
            return Err(unknown("stack", name, known));
        }
        chosen.extend((0..devices.len()).filter(|&it| is_named(&devices[it])));
    }
    Ok(chosen.into_iter().map(|it| &devices[it]).collect())
}
