//! Ordinary methods that a more general override of their function skips.

use overlay_model::{Extension, Home, Place, Specialization, Ty};
use rustc_hash::FxHashSet;

use crate::{Context, Finding};

pub(super) fn skipped(cx: &Context) -> Vec<Finding> {
    let model = cx.model;
    let overridden: FxHashSet<Place> = model.overrides.values().map(|it| it.place).collect();
    let mut findings = Vec::new();
    for method in &model.dispatch.specializations {
        // A wrapper may define a method for the host beside each override, and a function's own
        // package is overridden on purpose.
        let is_own = model.dispatch.homes[method.function] == Home::Unit(method.unit);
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
            if !model.overrides[id].domain.is_exact() {
                let finding = super::over_extension(cx, id, &extension, &mut |_| false);
                findings.extend(finding.map(|it| it.involving(method.unit, &method.waivers)));
            }
        }
    }
    findings
}

/// A method of the language's own function for a type that no kernel can take, such as a handle
/// to a vendor's random number generator.
fn is_for_host(cx: &Context, method: &Specialization) -> bool {
    let dispatch = &cx.model.dispatch;
    let is_host_type =
        |ty: &Ty| matches!(ty, Ty::Declared(it) if dispatch.host_types.contains(&*it.name));
    dispatch.homes[method.function] == Home::Language
        && method.domain.types.iter().any(is_host_type)
}
