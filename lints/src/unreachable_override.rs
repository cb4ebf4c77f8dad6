//! `unreachable-override`: an override can never apply.

mod unstacked;

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::declaration;
use super::{Context, Finding, Ordered, words};
use crate::Lint;
use overlay_model::{Cond, Orphan, Orphaned, OverrideId, StackId, TableId, UnitId};

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let mut findings = Vec::from_iter(cx.model.orphans.iter().map(|it| orphan(cx, it)));
    findings.extend(in_no_build(cx));
    findings.extend(not_loaded(cx));
    findings.extend(unstacked::check(cx));
    findings
}

fn orphan(cx: &Context, it: &Orphan) -> Finding {
    let never_loaded = |help: &str| {
        let unit = cx.unit_name(it.unit);
        let message = format!("`{unit}` never loads the file with this override");
        (message, "this is never defined".into(), help.into())
    };
    let (message, label, help): (String, String, String) = match &it.orphaned {
        Orphaned::UndeclaredModule { item, module } => (
            format!("`{item}` is in a file that no `mod` reaches"),
            "this is never compiled".into(),
            format!("declare the module with `mod {module};`, or delete the file"),
        ),
        Orphaned::NotIncluded => never_loaded("`include` it, or remove it"),
        Orphaned::UnlistedExtension => {
            never_loaded("list it under `[extensions]` in Project.toml, or remove it")
        }
        Orphaned::UnsupportedVersion { bounds } => (
            "no supported version of Julia defines this override".into(),
            format!("its condition cannot hold with `julia = {bounds:?}` in `[compat]`"),
            "remove it".into(),
        ),
    };
    let present = cx.model.units[it.unit].present;
    Finding::new(Lint::UnreachableOverride, present, message)
        .label(it.place, label)
        .involving(it.unit, &it.waivers)
        .help(help)
}

fn in_no_build(cx: &Context) -> Vec<Finding> {
    let (model, builds) = (cx.model, &cx.model.builds);
    let mut conds: Vec<Cond> = model.overrides.values().map(|it| it.cond).collect();
    conds.sort_unstable();
    conds.dedup();
    let mut doubtful = FxHashSet::default();
    find_doubtful(cx, &conds, &mut doubtful);
    if doubtful.is_empty() {
        return Vec::new();
    }

    // An override that is a stray or is refused in the builds that have it is reported as that.
    let strays = model.strays.iter().map(|it| (it.place, it.cond));
    let refused = model.refused.iter().map(|it| (it.place, it.cond));
    let unread = model.unread.iter().map(|it| (it.place, it.cond));
    let orphans = model.orphans.iter().map(|it| (it.place, Cond::ALWAYS));
    let explained: FxHashSet<_> = (strays.chain(refused).chain(unread).chain(orphans))
        .filter(|&(_, cond)| builds.possible(cond))
        .map(|(place, _)| place)
        .collect();
    // Several units may compile one text, and it is enough that one has a use for it.
    let live = || (model.overrides.values()).filter(|it| !doubtful.contains(&it.cond));
    let live_texts: FxHashSet<_> = live().map(|it| (it.place, it.function)).collect();
    let live_declarations: FxHashSet<_> = live().map(declaration).collect();
    let overrides = model.overrides.values().filter(|it| {
        !explained.contains(&it.place)
            && !live_texts.contains(&(it.place, it.function))
            && !live_declarations.contains(&declaration(it))
    });
    overrides
        .map(|it| {
            let message = format!(
                "no build has this override of `{}`",
                words::overridden(model, it)
            );
            let mut finding = Finding::new(Lint::UnreachableOverride, Cond::ALWAYS, message)
                .at_override(it, "its condition can never hold")
                .help("correct the condition, or remove the override");
            finding.undecided = builds.possible(it.cond);
            finding
        })
        .collect()
}

/// The conditions that cannot be shown to hold. Most hold together, so halving asks few questions.
fn find_doubtful(cx: &Context, conds: &[Cond], doubtful: &mut FxHashSet<Cond>) {
    let builds = &cx.model.builds;
    let together = builds.all(conds.iter().copied());
    if builds.possible(together) && !cx.model.builds.gave_up_on(together) {
        return;
    }
    if let [only] = conds {
        doubtful.insert(*only);
    } else {
        let (left, right) = conds.split_at(conds.len() / 2);
        find_doubtful(cx, left, doubtful);
        find_doubtful(cx, right, doubtful);
    }
}

/// Whether the override's own unit implements its instance for the stack's device, which makes the
/// lookup there.
fn implements_itself(cx: &Context, stack: StackId, id: OverrideId) -> bool {
    let (it, types) = (&cx.model.overrides[id], &cx.model.devices.types);
    let device = |stack| types.get(stack).map(|it| &it.ty);
    (cx.lookup.stacks_with(it.table).iter()).any(|&other| {
        cx.model.stacks[other].unit == it.unit
            && device(other).is_some_and(|own| device(stack) == Some(own))
            && cx.lookup.serves(other, it.function, &it.domain) != Cond::NEVER
    })
}

fn not_loaded(cx: &Context) -> Vec<Finding> {
    let (model, builds) = (cx.model, &cx.model.builds);
    let mut foreign: FxHashMap<(UnitId, TableId), Vec<OverrideId>> = FxHashMap::default();
    for (id, it) in model.overrides.iter() {
        if it.unit != model.tables[it.table].unit {
            foreign.entry((it.unit, it.table)).or_default().push(id);
        }
    }
    let mut unseen: Ordered<OverrideId, Vec<(StackId, Cond)>> = Ordered::default();
    for (stack_id, stack) in model.stacks.iter() {
        for reach in stack.reach.iter().filter(|it| it.related != Cond::NEVER) {
            let unloaded = builds.all([stack.cond, reach.related, !reach.loaded]);
            if !builds.possible(unloaded) {
                continue;
            }
            for layer in &stack.layers {
                for &id in foreign
                    .get(&(reach.unit, layer.table))
                    .into_iter()
                    .flatten()
                {
                    let cond = builds.all([unloaded, layer.cond, model.overrides[id].cond]);
                    if builds.possible(cond) && !implements_itself(cx, stack_id, id) {
                        unseen.entry(id).or_default().push((stack_id, cond));
                    }
                }
            }
        }
    }
    let findings = unseen.into_iter().filter_map(|(id, cases)| {
        let stack = &model.stacks[cx.lead_stack(Lint::UnreachableOverride, &cases)?];
        let it = &model.overrides[id];
        let (unit, owner) = (cx.unit_name(it.unit), cx.unit_name(stack.unit));
        let name = words::overridden(model, it);
        let message = format!(
            "`{name}` from `{unit}` never reaches the stack `{}`",
            stack.path
        );
        let restack = format!(
            "give `{unit}` a table of its own, and stack it on `{}`",
            stack.name
        );
        let help = match model.units[stack.unit].dependencies.contains(&it.unit) {
            true => cx.say(
                format!("add `use {unit} as _;` to `{owner}`"),
                format!("add `import {unit}` to `{owner}`"),
            ),
            false => restack,
        };
        let table = &model.tables[it.table].path;
        let finding = Finding::new(Lint::UnreachableOverride, Cond::ALWAYS, message)
            .at_override(it, format!("registered in `{table}` here"))
            .at_stack(stack, format!("`{owner}` does not load `{unit}`"))
            .help(help)
            .cause(format!("`{owner}` does not load `{unit}`"));
        Some(cx.in_stacks(finding, &cases))
    });
    findings.collect()
}
