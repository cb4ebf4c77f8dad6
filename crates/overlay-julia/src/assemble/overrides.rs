//! Each overlay becomes an override, or one for each meaning that its signature has on some platform.
//!
//! Its condition has three parts: the builds that evaluate it, the platforms with that meaning, and
//! the *premise* that a macro around it, which was not expanded, keeps it as it is written.

use la_arena::Idx;
use overlay_model::{
    Binding, Body, Builds, Call, Callee, Cause, Cond, Function, FunctionId, Model, Orphaned,
    Override, OverrideId, Place, Subject,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::Program;
use super::resolve::{Resolved, meanings};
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
    let (builds, overlays) = (&program.conditions.builds, &program.found.overlays);
    let meanings = meanings(
        program,
        &Vec::from_iter(overlays.iter().map(|it| &it.definition)),
    );
    let premises = premises(program, &meanings);
    let (mut overrides, mut excluded) = (Overrides::default(), Vec::new());
    let mut latest: FxHashMap<_, OverrideId> = FxHashMap::default();
    for (at, (overlay, meanings)) in overlays.iter().zip(meanings).enumerate() {
        let (definition, origin) = (&overlay.definition, overlay.definition.origin);
        if !builds.possible(program.cond(origin)) {
            excluded.push(origin);
            continue;
        }
        if meanings.is_empty() {
            let subject = Subject::Signature(Some(definition.text.clone()));
            (model.unread).push(program.unread(origin, subject, Cause::Computed));
        }
        let is_split = meanings.len() > 1;
        for resolved in meanings {
            let given = builds.and(resolved.platforms, premises[at]);
            let cond = builds.and(program.cond(origin), given);
            if is_split && !builds.possible(cond) {
                continue;
            }
            let Calls {
                function, types, ..
            } = &resolved.calls;
            let key = (origin.place, overlay.table, function.clone(), types.clone());
            // A wrapper that expands in different ways on different versions makes one override.
            if let Some(&id) = latest.get(&key)
                && !builds.possible(builds.and(model.overrides[id].cond, cond))
            {
                let present = program.units.present(origin.package);
                let at_call = builds.all([present, overlay.reached, given]);
                let known = &mut model.overrides[id].cond;
                *known = simplest(builds, builds.or(*known, cond), at_call);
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
                named_at: None,
                declaration: at as u32,
                cond,
                binding: Binding::ByArguments,
                body,
                waivers: Vec::new(),
                written: None,
            });
            (model.dispatch.with_keywords).extend(overlay.takes_keywords.then_some(id));
            (model.dispatch.handing_on).extend(overlay.hands_on.then_some(id));
            latest.insert(key, id);
            overrides.all.push((id, resolved));
        }
    }
    add_excluded(program, &excluded, model);
    overrides
}

/// `short` if it means the same as `cond`, so that a finding names no test that makes no difference.
fn simplest(builds: &Builds, cond: Cond, short: Cond) -> Cond {
    let is_same = builds.implies(short, cond) && builds.implies(cond, short);
    if is_same { short } else { cond }
}

/// For each overlay, the condition that the unexpanded macro around it keeps it as it is written.
/// A file that overwrites its own overlay is wrong wherever it is included, so those have none.
fn premises(program: &Program, meanings: &[Vec<Resolved>]) -> Vec<Cond> {
    let overlays = &program.found.overlays;
    let key = |at: usize| {
        let (under, calls) = (overlays[at].under.as_ref()?, &meanings[at].first()?.calls);
        (under.is_in_file).then_some((
            under.place,
            overlays[at].table,
            &calls.function,
            &calls.types,
        ))
    };
    let mut repeats: FxHashMap<_, u32> = FxHashMap::default();
    for key in (0..overlays.len()).filter_map(key) {
        *repeats.entry(key).or_default() += 1;
    }
    let mut switches = FxHashMap::default();
    let premises = overlays
        .iter()
        .enumerate()
        .map(|(at, overlay)| match &overlay.under {
            Some(under) if key(at).is_none_or(|it| repeats[&it] == 1) => {
                *(switches.entry(under.place)).or_insert_with(|| {
                    program
                        .conditions
                        .unrelated(&format!("{} keeps its code", under.name))
                })
            }
            _ => Cond::ALWAYS,
        });
    premises.collect()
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
        let (builds, bounds) = (
            &program.conditions.builds,
            program.packages[origin.package].julia_compat(),
        );
        // Its own bounds may allow it, where those of a package that it loads do not.
        let is_supported =
            || builds.possible(builds.and(origin.cond, program.conditions.package(bounds)));
        if builds.possible(origin.cond) && seen.insert(origin.place) && !is_supported() {
            let bounds = bounds.unwrap_or_default().to_owned();
            let orphaned = Orphaned::UnsupportedVersion { bounds };
            model.orphans.push(program.orphan(origin, orphaned));
        }
    }
}
