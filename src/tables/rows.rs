//! The rows: each function and instance that a shown device serves.

use std::borrow::Cow;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::devices::{Device, Kind};
use overlay_model::words;
use overlay_model::{
    Cond, Domain, FunctionId, InterfaceId, Lookup, Model, Place, Serves, StackId, TableId, Ty,
    UnitId,
};

#[derive(Clone)]
pub(super) struct Row<'m> {
    pub function: FunctionId,
    pub instance: Cow<'m, Domain>,
    /// The function belongs to one back-end, and no other has anything to do with it.
    pub is_private: bool,
    /// By column, for those that serve it: the column, and an index into the grid's cells.
    pub cells: Vec<(usize, usize)>,
}

impl<'m> Row<'m> {
    /// Such as `pow<f32>` or `Base.sin(::Float32)`.
    pub fn name(&self, model: &Model) -> String {
        words::call(model, self.function, &self.instance)
    }

    /// The same, after the interface's path if there is one.
    pub fn path(&self, model: &Model) -> String {
        let interface = self.interface(model).map(|it| format!("{it}::"));
        interface.unwrap_or_default() + &self.name(model)
    }

    pub fn interface(&self, model: &'m Model) -> Option<&'m str> {
        Some(&model.interfaces[model.functions[self.function].interface?].path)
    }

    /// What it is listed under: its interface's path, or its package.
    pub fn group(&self, model: &'m Model) -> &'m str {
        (self.interface(model)).unwrap_or_else(|| package_of(model, self.function))
    }

    pub fn base(&self, model: &Model) -> Option<Place> {
        let mut declarations = model.functions[self.function].declarations.iter();
        Some(declarations.find(|it| it.body.is_some())?.place)
    }

    pub fn cell(&self, column: usize) -> Option<usize> {
        let found = self.cells.binary_search_by_key(&column, |it| it.0);
        found.ok().map(|at| self.cells[at].1)
    }
}

/// `Base` for `Base.Math.sin`, and `Metal` for the calls of a type, `(::Metal.Matmul)`.
fn package_of(model: &Model, function: FunctionId) -> &str {
    let name = model.functions[function].name.trim_start_matches("(::");
    name.split('.').next().unwrap_or(name)
}

/// Shared functions first, group by group. `all` has every device, shown or not, so that what is
/// private does not depend on the choice of columns.
pub(super) fn find<'m>(
    model: &'m Model,
    lookup: &Lookup,
    shown: &[&Device],
    all: &[Device],
) -> Vec<Row<'m>> {
    let mut calls: IndexMap<(FunctionId, &[Ty]), &Domain, FxBuildHasher> = IndexMap::default();
    let (mut instances, mut tables) = (FxHashSet::default(), FxHashSet::default());
    for device in shown {
        let mut is_by_overrides = !device.is_stack();
        for stack in stacks(device).iter().map(|&id| &model.stacks[id]) {
            is_by_overrides |= matches!(stack.serves, Serves::EveryFunction);
            for it in stack.implemented() {
                if instances.insert((it.interface, it.instance.key())) {
                    let functions = model.interfaces[it.interface].functions.iter();
                    calls.extend(functions.map(|&id| ((id, it.instance.key()), &it.instance)));
                }
            }
        }
        for layer in device.layers.iter().filter(|_| is_by_overrides) {
            if tables.insert(layer.table) {
                for it in lookup
                    .in_table(layer.table)
                    .iter()
                    .map(|&id| &model.overrides[id])
                {
                    (calls.entry((it.function, it.domain.key()))).or_insert(&it.domain);
                }
            }
        }
    }

    let private_interfaces = private_interfaces(model, all);
    let mut is_private: FxHashMap<FunctionId, bool> = FxHashMap::default();
    let rows = calls.into_iter().map(|((function, _), instance)| Row {
        function,
        instance: Cow::Borrowed(instance),
        is_private: *is_private.entry(function).or_insert_with(|| {
            match model.functions[function].interface {
                Some(interface) => private_interfaces.contains(&interface),
                None => stays_at_home(model, lookup, function),
            }
        }),
        cells: Vec::new(),
    });
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_cached_key(|row| {
        let function = &model.functions[row.function];
        let name = (function.interface, &function.name);
        (
            row.is_private,
            row.group(model),
            name,
            row.instance.text.clone(),
        )
    });
    rows
}

fn stacks(device: &Device) -> &[StackId] {
    match &device.kind {
        Kind::Stack(meanings) => meanings,
        Kind::LoneTable(_) => &[],
    }
}

/// The interfaces that, of several stacks, only one in their own unit implements.
fn private_interfaces(model: &Model, devices: &[Device]) -> FxHashSet<InterfaceId> {
    let mut implementers: FxHashMap<InterfaceId, Vec<(usize, UnitId)>> = FxHashMap::default();
    for (index, device) in devices.iter().enumerate() {
        for it in stacks(device)
            .iter()
            .flat_map(|&id| model.stacks[id].implemented())
        {
            let known = implementers.entry(it.interface).or_default();
            known.push((index, device.unit));
            known.dedup();
        }
    }
    let is_among_several = devices.iter().filter(|it| it.is_stack()).count() > 1;
    let private = implementers.into_iter().filter(|(id, implementers)| {
        is_among_several
            && matches!(implementers[..], [(_, unit)] if unit == model.interfaces[*id].unit)
    });
    private.map(|it| it.0).collect()
}

/// Whether a function is overridden only in the tables of the package that it belongs to.
fn stays_at_home(model: &Model, lookup: &Lookup, function: FunctionId) -> bool {
    lookup.of_function(function).iter().all(|&id| {
        let table = &model.tables[model.overrides[id].table];
        model.units[table.unit].name == package_of(model, function)
    })
}

/// Finds the rows that a device serves without looking at the others.
pub(super) struct Index {
    /// For each instance of an interface, its rows.
    by_interface: FxHashMap<InterfaceId, IndexMap<Vec<Ty>, Vec<usize>, FxBuildHasher>>,
    /// The rows that any table could override.
    shared: Vec<usize>,
    /// The other rows that a table overrides.
    by_table: FxHashMap<TableId, Vec<usize>>,
}

impl Index {
    pub fn new(model: &Model, lookup: &Lookup, rows: &[Row]) -> Self {
        let mut index = Index {
            by_interface: FxHashMap::default(),
            shared: Vec::new(),
            by_table: FxHashMap::default(),
        };
        let mut tables: FxHashMap<FunctionId, FxHashSet<TableId>> = FxHashMap::default();
        for (at, row) in rows.iter().enumerate() {
            if let Some(interface) = model.functions[row.function].interface {
                let instances = index.by_interface.entry(interface).or_default();
                (instances.entry(row.instance.key().to_vec()).or_default()).push(at);
            } else if !row.is_private {
                index.shared.push(at);
                continue;
            }
            let overriding = tables.entry(row.function).or_insert_with(|| {
                let overrides = lookup.of_function(row.function).iter();
                overrides.map(|&id| model.overrides[id].table).collect()
            });
            for &table in overriding.iter() {
                index.by_table.entry(table).or_default().push(at);
            }
        }
        index
    }

    /// The rows whose calls go through a stack, each with the builds in which they do.
    pub fn of_stack(
        &self,
        model: &Model,
        lookup: &Lookup,
        rows: &[Row],
        id: StackId,
    ) -> FxHashMap<usize, Cond> {
        let stack = &model.stacks[id];
        if matches!(stack.serves, Serves::EveryFunction) {
            return self.of_tables(stack.layers.iter().map(|it| it.table));
        }
        let mut served = FxHashMap::default();
        for it in stack.implemented() {
            let Some(instances) = self.by_interface.get(&it.interface) else {
                continue;
            };
            // A blanket instance may also serve the instances that other stacks list.
            let others = instances.values().take_while(|_| !it.instance.is_exact());
            for &at in instances
                .get(it.instance.key())
                .into_iter()
                .chain(others)
                .flatten()
            {
                served.insert(at, lookup.serves(id, rows[at].function, &rows[at].instance));
            }
        }
        served
    }

    /// The shared rows, and the others that one of `tables` overrides.
    pub fn of_tables(&self, tables: impl Iterator<Item = TableId>) -> FxHashMap<usize, Cond> {
        let own = tables.filter_map(|table| self.by_table.get(&table));
        let rows = self.shared.iter().chain(own.flatten());
        rows.map(|&row| (row, Cond::ALWAYS)).collect()
    }
}
