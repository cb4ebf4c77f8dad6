//! Each overlay becomes an override.

use la_arena::Idx;
use overlay_model::{
    Binding, Body, Call, Callee, Cause, Cond, Function, FunctionId, Model, Orphaned, Override,
    OverrideId, Place, Subject,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::Program;
use super::resolve::Resolved;
use super::tables::Tables;
use crate::eval::found::{Origin, Overlay};
use crate::library::{Calls, is_standard};
use crate::term::Term;

#[derive(Default)]
pub struct Overrides<'a> {
    pub all: Vec<(OverrideId, Resolved<'a>)>,
    /// The overridden functions, by path.
    pub functions: FxHashMap<SmolStr, FunctionId>,
}

pub(super) fn lower<'a>(
    program: &Program<'a>,
    tables: &Tables,
    model: &mut Model,
) -> Overrides<'a> {
    let builds = &program.conditions.builds;
    let (mut overrides, mut excluded) = (Overrides::default(), Vec::new());
    let mut latest: FxHashMap<_, OverrideId> = FxHashMap::default();
    for overlay in &program.found.overlays {
        let (definition, origin) = (&overlay.definition, overlay.definition.origin);
        let cond = program.cond(origin);
        if !builds.possible(cond) {
            excluded.push(origin);
            continue;
        }
        let Some(resolved) = Resolved::of(definition, program.library) else {
            let subject = Subject::Signature(Some(definition.text.clone()));
            (model.unread).push(program.unread(origin, subject, Cause::Computed));
            continue;
        };
        let Calls {
            function, types, ..
        } = &resolved.calls;
        let key = (origin.place, overlay.table, function.clone(), types.clone());
        // A wrapper that expands in different ways on different versions makes one override.
        if let Some(&id) = latest.get(&key)
            && !builds.possible(builds.and(model.overrides[id].cond, cond))
        {
            let either = builds.or(model.overrides[id].cond, cond);
            let whole = builds.and(program.units.present(origin.package), overlay.reached);
            let is_whole = builds.implies(whole, either);
            model.overrides[id].cond = if is_whole { whole } else { either };
            continue;
        }
        let function = *(overrides.functions.entry(function.clone()))
            .or_insert_with(|| add_function(&resolved, model));
        let body = add_body(overlay, &resolved, function, model);
        let id = model.overrides.alloc(Override {
            function,
            domain: resolved.domain(),
            table: tables[overlay.table],
            unit: program.units.of(origin),
            place: origin.place,
            declaration: overrides.all.len() as u32,
            cond,
            binding: Binding::ByArguments,
            body,
            waivers: Vec::new(),
            written: None,
        });
        latest.insert(key, id);
        overrides.all.push((id, resolved));
    }
    add_excluded(program, &excluded, model);
    overrides
}

fn add_function(overlay: &Resolved, model: &mut Model) -> FunctionId {
    let path = &overlay.calls.function;
    // Users know `Base.sin`, not the submodule that it happens to be defined in.
    let name = match &overlay.definition.callee {
        Term::Outside(written) if written.paths.len() == 1 && is_standard(path) => {
            &written.paths[0]
        }
        _ => path,
    };
    model.functions.alloc(Function {
        name: name.to_string(),
        interface: None,
        declarations: Vec::new(),
    })
}

fn add_body(
    overlay: &Overlay,
    resolved: &Resolved,
    function: FunctionId,
    model: &mut Model,
) -> Idx<Body> {
    let recursion = overlay.recursion.map(|place| Call {
        callee: Callee::Device {
            function,
            instance: resolved.domain(),
        },
        place,
        cond: Cond::ALWAYS,
        unconditional: true,
    });
    model.bodies.alloc(Body {
        name: resolved.calls.function.to_string(),
        calls: Vec::from_iter(recursion),
        ..Body::default()
    })
}

/// Adds the overlays that no Julia within the package's `[compat]` bounds defines.
fn add_excluded(program: &Program, excluded: &[Origin], model: &mut Model) {
    let mut seen: FxHashSet<Place> = model.overrides.values().map(|it| it.place).collect();
    for &origin in excluded {
        if program.conditions.builds.possible(origin.cond) && seen.insert(origin.place) {
            let bounds = program.packages[origin.package].julia_compat();
            let bounds = bounds.unwrap_or_default().to_owned();
            let orphaned = Orphaned::UnsupportedVersion { bounds };
            model.orphans.push(program.orphan(origin, orphaned));
        }
    }
}
