//! Tables and stacks.

use la_arena::ArenaMap;
use overlay_model::{Cond, Layer, Model, Serves, Stack, Table, TableId};

use super::Program;
use super::units::add_unit;
use crate::eval::found;
use crate::eval::found::TableSource;
use crate::term::{last_name, root};

pub type Tables = ArenaMap<found::TableId, TableId>;

pub(super) fn lower(program: &Program, model: &mut Model) -> Tables {
    let mut tables = Tables::new();
    for (id, table) in program.found.tables.iter() {
        let (unit, cond) = if table.source == TableSource::Missing {
            let present = program.conditions.package(None);
            (add_unit(model, root(&table.path), false, present), present)
        } else {
            (program.units.of(table.origin), program.cond(table.origin))
        };
        // Nearly every table is called `method_table`, and known by its module.
        let name = table.path.trim_end_matches(".method_table");
        let table = Table {
            name: last_name(name).to_owned(),
            path: table.path.to_string(),
            unit,
            place: table.origin.place,
            cond,
            shared: true,
            interfaces: Vec::new(),
        };
        tables.insert(id, model.tables.alloc(table));
    }
    for stack in &program.found.stacks {
        let is_declared =
            |&id: &found::TableId| program.found.tables[id].source == TableSource::Declared;
        let layer = |&id| Layer {
            table: tables[id],
            cond: Cond::ALWAYS,
        };
        let stack = Stack {
            name: stack.name.clone(),
            path: format!("{}.{}", stack.module, stack.name),
            unit: program.units.of(stack.origin),
            place: stack.origin.place,
            cond: program.cond(stack.origin),
            layers: stack.tables.iter().map(layer).collect(),
            serves: Serves::EveryFunction,
            lacks: Vec::new(),
            reach: Vec::new(),
            waivers: Vec::new(),
            is_complete: stack.tables.iter().all(is_declared),
        };
        if program.conditions.builds.possible(stack.cond) {
            model.stacks.alloc(stack);
        }
    }
    tables
}
