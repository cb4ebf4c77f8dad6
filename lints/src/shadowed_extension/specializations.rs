//! Ordinary methods that a more general override of their function skips.

use overlay_model::{Extension, Home, Place, Specialization, Ty, UnitId, closure};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Context, Finding};

pub(super) fn skipped(cx: &Context) -> Vec<Finding> {
    let model = cx.model;
    let overridden: FxHashSet<Place> = model.overrides.values().map(|it| it.place).collect();
    // Each of two compilers works on its own types, unless one package builds on the other.
    let with_table = model.tables.values().map(|it| it.unit);
    let compilers: FxHashSet<UnitId> = with_table
        .chain(model.stacks.values().map(|it| it.unit))
        .collect();
    let mut used = FxHashMap::default();
    let mut uses = |user: UnitId, unit: UnitId| {
        let all = || closure([user], |id| model.units[id].dependencies.iter().copied());
        used.entry(user).or_insert_with(all).contains(&unit)
    };
    let mut are_strangers = |overrider, author| {
        compilers.contains(&author) && !uses(author, overrider) && !uses(overrider, author)
    };
    let mut findings = Vec::new();
    for method in &model.dispatch.specializations {
        // A wrapper may define a method for the host beside each override, and a function's own
        // package is overridden on purpose.
        let is_own = matches!(model.dispatch.homes[method.function], Home::Unit(home) if is_one_package(cx, home, method.unit));
        if overridden.contains(&method.place) || is_own || is_for_host(cx, method) {
            continue;
        }
        let extension = Extension {
            function: method.function,
            domain: method.domain.clone(),
            method: None,
            for_type: method.domain.text.clone(),
            unit: method.unit,
            place: method.place,
            cond: method.cond,
        };
        for &id in cx.lookup.of_function(method.function) {
            let it = &model.overrides[id];
            if !it.domain.is_exact()
                && !is_one_package(cx, it.unit, method.unit)
                && !are_strangers(it.unit, method.unit)
            {
                let finding = super::over_extension(cx, id, &extension, &mut |_| false);
                findings.extend(finding.map(|it| it.involving(method.unit, &method.waivers)));
            }
        }
    }
    findings
}

/// A package's extension may be a unit of its own.
fn is_one_package(cx: &Context, one: UnitId, other: UnitId) -> bool {
    cx.unit_name(one) == cx.unit_name(other)
}

/// A method of the language's own function for a type that no kernel can take, such as a stream
/// or a handle to a vendor's random number generator.
fn is_for_host(cx: &Context, method: &Specialization) -> bool {
    let dispatch = &cx.model.dispatch;
    let is_host_type =
        |ty: &Ty| matches!(ty, Ty::Declared(it) if dispatch.host_types.contains(&*it.name));
    dispatch.homes[method.function] == Home::Language
        && method.domain.types.iter().any(is_host_type)
}
