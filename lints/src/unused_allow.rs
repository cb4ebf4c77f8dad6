//! `unused-allow`: an `allow` silences nothing, or a `hides` names a table that it does not hide.

mod removal;

use rustc_hash::FxHashSet;

use super::context::declaration;
use super::{Context, Edit, Finding, Ordered, Suggestion};
use crate::Lint;
use overlay_model::{Cond, Override, Place, TableId, WaiverId, WaiverKind};

/// One text that may be several waivers, if several units compile it.
type AllowText = (Place, Option<Lint>);

fn entry(cx: &Context, id: WaiverId) -> AllowText {
    (cx.model.waivers[id].place, cx.lint_allowed_by(id))
}

pub(super) fn check(cx: &Context) -> Vec<Finding> {
    let model = cx.model;
    // Another caller of a dependency's macro may need what it allows.
    let used = cx.used_waivers.iter().chain(&model.borrowed_waivers);
    let mut used: FxHashSet<AllowText> = used.map(|&id| entry(cx, id)).collect();
    // Each entry, with the waivers that stand beside it.
    let mut unused: Ordered<AllowText, (WaiverId, &[WaiverId])> = Ordered::default();
    for it in model.overrides.values() {
        for &id in &it.waivers {
            unused.insert(entry(cx, id), (id, &it.waivers));
            // Only the installed version's methods are searched, and it may be dead on another.
            if cx.allows(id, Lint::DeadOverride)
                && matches!(it.binding, overlay_model::Binding::ByArguments)
            {
                used.insert(entry(cx, id));
            }
            if let WaiverKind::Hides(tables) = &model.waivers[id].kind
                && !used.contains(&entry(cx, id))
                && (tables.is_empty() || tables.iter().any(|&table| has_rival(cx, it, table)))
            {
                used.insert(entry(cx, id));
            }
        }
    }
    for stack in model.stacks.values() {
        for &id in &stack.waivers {
            unused.insert(entry(cx, id), (id, &stack.waivers));
        }
    }
    for stray in &model.strays {
        // With no function, there is no telling what it would hide.
        for &id in stray
            .waivers
            .iter()
            .filter(|&&id| entry(cx, id).1.is_some())
        {
            unused.insert(entry(cx, id), (id, &stray.waivers));
        }
    }
    // A name that is no lint's is an `invalid-declaration`.
    let is_unknown = |id: WaiverId| matches!(&model.waivers[id].kind, WaiverKind::Allow(name) if Lint::from_name(name).is_none());
    unused.retain(|entry, &mut (id, _)| !used.contains(entry) && !is_unknown(id));

    // An `allow(unused_allow)` is of use if it stands beside something unused, and only then.
    let is_own = |entry: &AllowText| entry.1 == Some(Lint::UnusedAllow);
    let mut excused = FxHashSet::default();
    for (key, (_, beside)) in unused.iter().filter(|(key, _)| !is_own(key)) {
        for excuse in beside.iter().map(|&id| entry(cx, id)).filter(is_own) {
            excused.extend([*key, excuse]);
        }
    }
    unused.retain(|entry, _| !excused.contains(entry));

    let mut kept_lists = FxHashSet::default();
    for (id, waiver) in model.waivers.iter() {
        if !unused.contains_key(&entry(cx, id)) {
            kept_lists.extend(waiver.list);
        }
    }
    let of_strays: FxHashSet<&WaiverId> = model.strays.iter().flat_map(|it| &it.waivers).collect();
    let findings = unused.into_values().map(|(id, _)| {
        let waiver = &model.waivers[id];
        let removed = (waiver.list).map(|list| match kept_lists.contains(&list) {
            true => waiver.place,
            false => list,
        });
        let edits = removed.and_then(|it| Edit::removing_entry(&model.files[it.file].text, it));
        let certain = !of_strays.contains(&id);
        finding(cx, id).suggest(edits.map(|edits| Suggestion { edits, certain }))
    });
    findings.collect()
}

fn has_rival(cx: &Context, it: &Override, table: TableId) -> bool {
    let builds = &cx.model.builds;
    let mut rivals = cx.lookup.overlapping(table, it.function, &it.domain);
    rivals.any(|(id, _)| {
        let rival = &cx.model.overrides[id];
        declaration(rival) != declaration(it) && builds.possible(builds.and(it.cond, rival.cond))
    })
}

fn finding(cx: &Context, id: WaiverId) -> Finding {
    let waiver = &cx.model.waivers[id];
    let (message, label) = match &waiver.kind {
        WaiverKind::Allow(name) => (
            format!("`allow({})` has no effect", name.replace('-', "_")),
            "no build has such a finding here",
        ),
        WaiverKind::Hides(tables) => (
            format!(
                "there is nothing to hide in `{}`",
                cx.model.tables[tables[0]].path
            ),
            "this table has no such override",
        ),
    };
    Finding::new(Lint::UnusedAllow, Cond::ALWAYS, message)
        .label(waiver.place, label)
        .involving(waiver.unit, &[])
        .help("remove it")
}
