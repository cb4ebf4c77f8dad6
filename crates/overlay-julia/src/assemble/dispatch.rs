//! The overridden functions' homes and ordinary methods.

use overlay_model::{Home, Model, Specialization, UnitId};
use rustc_hash::FxHashMap;

use super::Program;
use super::overrides::Overrides;
use super::resolve::Resolved;
use crate::library::is_standard;
use crate::term::root;

pub(super) fn lower(
    program: &Program,
    overrides: &Overrides,
    methods: &[Resolved],
    model: &mut Model,
) {
    let units: FxHashMap<&str, UnitId> = (program.packages.iter())
        .map(|(id, it)| (it.name.as_str(), program.units.of_package(id)))
        .collect();
    let dispatch = &mut model.dispatch;
    for (path, &function) in &overrides.functions {
        let home = match units.get(root(path)) {
            _ if is_standard(path) => Home::Language,
            Some(&unit) => Home::Unit(unit),
            None => Home::Absent,
        };
        dispatch.homes.insert(function, home);
    }
    dispatch.host_types = (program.found.mutable_types.iter())
        .map(ToString::to_string)
        .collect();
    for method in methods {
        let origin = method.definition.origin;
        if let Some(&function) = overrides.functions.get(&method.calls.function) {
            dispatch.specializations.push(Specialization {
                function,
                domain: method.domain(),
                unit: program.units.of(origin),
                place: origin.place,
                cond: program.cond(origin),
                waivers: Vec::new(),
            });
        }
    }
}
