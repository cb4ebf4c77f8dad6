//! The overridden functions' homes and ordinary methods.

use overlay_model::{Home, Model, Specialization, Ty};
use rustc_hash::FxHashSet;

use super::Program;
use super::host_types::is_host_only;
use super::overrides::Overrides;
use super::resolve::Resolved;
use crate::library::is_standard;

pub(super) fn lower(
    program: &Program,
    overrides: &Overrides,
    methods: &[Resolved],
    model: &mut Model,
) {
    let dispatch = &mut model.dispatch;
    for (path, &function) in &overrides.functions {
        let mut packages = program.packages.iter();
        let home = match is_standard(path) {
            true => Home::Language,
            false => packages
                .find(|(_, it)| it.declares(path))
                .map_or(Home::Absent, |(id, _)| {
                    Home::Unit(program.units.of_package(id))
                }),
        };
        dispatch.homes.insert(function, home);
    }
    for (id, overlay) in &overrides.all {
        let package = &program.packages[overlay.definition.origin.package];
        if package.declares(&overlay.calls.function) || is_for_own_type(program, overlay) {
            dispatch.self_contained.insert(*id);
        }
    }
    let mut judged = FxHashSet::default();
    for method in methods {
        let Some(&function) = overrides.functions.get(&method.calls.function) else {
            continue;
        };
        for ty in &method.calls.types {
            if let Ty::Declared(it) = ty
                && judged.insert(&it.name)
                && is_host_only(program, it)
            {
                dispatch.host_types.insert(it.name.to_string());
            }
        }
        let origin = method.definition.origin;
        dispatch.specializations.push(Specialization {
            function,
            domain: method.domain(),
            is_for_own_type: is_for_own_type(program, method),
            unit: program.units.of(origin),
            place: origin.place,
            cond: program.cond(origin),
            waivers: Vec::new(),
        });
    }
}

/// Whether every call of `method` involves a type that its own package declares.
pub fn is_for_own_type(program: &Program, method: &Resolved) -> bool {
    let package = &program.packages[method.definition.origin.package];
    method
        .calls
        .types
        .iter()
        .any(|it| always_names(it, &|path| package.declares(path)))
}

fn always_names(ty: &Ty, is_wanted: &impl Fn(&str) -> bool) -> bool {
    let inside = |it: &Ty| always_names(it, is_wanted);
    match ty {
        Ty::Declared(it) => {
            is_wanted(it.name.trim_start_matches("typeof(")) || it.arguments.iter().any(inside)
        }
        Ty::Exactly(inner) | Ty::Variable { upper: inner, .. } => inside(inner),
        Ty::Union(members) => !members.is_empty() && members.iter().all(inside),
        Ty::Tuple(members) => members.iter().any(inside),
        _ => false,
    }
}
