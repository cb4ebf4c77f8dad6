//! What is worse about a workspace after its edits: a new finding, or a call that finds other bodies.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::Checked;
use super::patch::{self, Shift, Spot};
use overlay_lints::Lint;
use overlay_model::{Lookup, Model, Override, Place};

/// Something that is wrong with the edited program.
pub(super) struct Objection<'m> {
    pub spots: Vec<Spot<'m>>,
    pub reason: String,
}

// The types below say in names and spots what a model says in ids, so that two can be compared.

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Call<'m> {
    stack: &'m str,
    stack_spot: Spot<'m>,
    function: Function<'m>,
    /// One that some override is written for.
    instance: &'m str,
}

#[derive(PartialEq, Eq, Hash)]
struct Registration<'m> {
    function: Function<'m>,
    spot: Spot<'m>,
    table: &'m str,
    /// The table is another crate's.
    is_guest: bool,
}

/// Its interface's path, and its name.
type Function<'m> = (&'m str, &'m str);

/// The overrides that a call can meet, highest first. Those in one group are tied.
type Groups<'m> = Vec<Vec<Met<'m>>>;

/// An override that a call can meet.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Met<'m> {
    spot: Spot<'m>,
    unit: &'m str,
    is_in_every_build: bool,
}

pub(super) fn objections<'m>(
    before: &'m Checked,
    after: &'m Checked,
    shift: &Shift,
) -> Vec<Objection<'m>> {
    let (old, new) = (&before.workspace.model, &after.workspace.model);
    let (old_spot, new_spot) = (|it| shift.spot(old, it), |it| patch::spot(new, it));
    let mut objections = new_findings(before, after, old_spot);
    // These are findings too, unless an `allow` covers them.
    let known = FxHashSet::from_iter(not_understood(old).map(old_spot));
    let unknown = not_understood(new)
        .map(new_spot)
        .filter(|it| !known.contains(it));
    objections.extend(unknown.map(|spot| Objection {
        spots: vec![spot],
        reason: "the changed code would not be valid".into(),
    }));
    if objections.is_empty() {
        objections = changed_calls(old, new, old_spot, new_spot);
    }
    objections
}

fn not_understood(model: &Model) -> impl Iterator<Item = Place> {
    let unread = model.unread.iter().map(|it| (it.place, it.cond));
    let all = unread.chain(model.refused.iter().map(|it| (it.place, it.cond)));
    all.filter(|it| model.builds.possible(it.1)).map(|it| it.0)
}

fn new_findings<'m>(
    before: &'m Checked,
    after: &'m Checked,
    old_spot: impl Fn(Place) -> Spot<'m>,
) -> Vec<Objection<'m>> {
    let mut known = FxHashSet::default();
    for finding in &before.findings {
        for spot in finding.labels.iter().map(|it| old_spot(it.place)) {
            known.insert((finding.lint, spot));
            // Of two that collided, the one that moves up hides the other until that moves too.
            if finding.lint == Lint::OverwrittenOverride {
                known.insert((Lint::HiddenOverride, spot));
            }
        }
    }
    // An `allow` that a fix makes useless is removed by the next.
    let findings = after
        .findings
        .iter()
        .filter(|it| it.lint != Lint::UnusedAllow);
    let new = findings.filter_map(|finding| {
        let spots = finding
            .labels
            .iter()
            .map(|it| patch::spot(&after.workspace.model, it.place));
        let spots = Vec::from_iter(spots);
        let is_new = spots
            .first()
            .is_some_and(|&it| !known.contains(&(finding.lint, it)));
        is_new.then(|| Objection {
            spots,
            reason: format!(
                "the change would bring a new `{}` finding",
                finding.lint.name()
            ),
        })
    });
    new.collect()
}

fn function<'m>(model: &'m Model, it: &Override) -> Function<'m> {
    let function = &model.functions[it.function];
    let interface = function.interface.map(|id| &*model.interfaces[id].path);
    (interface.unwrap_or_default(), &function.name)
}

/// An edit can reach a call in two ways: by changing where an override stands, or by changing which
/// crates are loaded, and so whose overrides a shared table has. Other functions are not looked up.
fn changed_calls<'m>(
    old: &'m Model,
    new: &'m Model,
    old_spot: impl Fn(Place) -> Spot<'m> + Copy,
    new_spot: impl Fn(Place) -> Spot<'m> + Copy,
) -> Vec<Objection<'m>> {
    let (then, now) = (registrations(old, old_spot), registrations(new, new_spot));
    let guests = now.iter().filter(|it| it.is_guest);
    let reachable = then.symmetric_difference(&now).chain(guests);
    let reachable = FxHashSet::from_iter(reachable.map(|it| it.function));

    let (then, now) = (
        calls(old, &reachable, old_spot),
        calls(new, &reachable, new_spot),
    );
    let all = then
        .keys()
        .chain(now.keys().filter(|it| !then.contains_key(it)));
    let changed = all.filter_map(|call| {
        let [then, now] = [&then, &now].map(|it| it.get(call).map_or(&[][..], Vec::as_slice));
        (!runs_the_same(then, now)).then(|| Objection {
            spots: then.iter().chain(now).flatten().map(|it| it.spot).collect(),
            reason: format!("`{}` could run another body afterwards", call.stack),
        })
    });
    changed.collect()
}

fn registrations<'m>(
    model: &'m Model,
    spot: impl Fn(Place) -> Spot<'m>,
) -> FxHashSet<Registration<'m>> {
    let all = model.overrides.values().map(|it| Registration {
        function: function(model, it),
        spot: spot(it.place),
        table: &model.tables[it.table].path,
        is_guest: model.tables[it.table].unit != it.unit,
    });
    all.collect()
}

fn calls<'m>(
    model: &'m Model,
    functions: &FxHashSet<Function>,
    spot: impl Fn(Place) -> Spot<'m>,
) -> BTreeMap<Call<'m>, Groups<'m>> {
    let (lookup, builds) = (Lookup::new(model), &model.builds);
    let mut calls: BTreeMap<Call, Groups> = BTreeMap::new();
    let (mut asked, mut looked_up) = (FxHashSet::default(), FxHashSet::default());
    for sample in model.overrides.values() {
        let (name, instance) = (function(model, sample), sample.domain.key());
        if !functions.contains(&name) || !asked.insert((sample.table, sample.function, instance)) {
            continue;
        }
        for &id in lookup.stacks_with(sample.table) {
            if !looked_up.insert((id, sample.function, instance)) {
                continue;
            }
            let stack = &model.stacks[id];
            let mut links = lookup.chain(id, sample.function, &sample.domain).links;
            links.retain(|it| builds.possible(builds.and(stack.cond, it.present)));
            let groups = links
                .chunk_by(|left, right| left.below == right.below)
                .map(|tied| {
                    let met = tied.iter().map(|link| Met {
                        spot: spot(model.overrides[link.id].place),
                        unit: &model.units[model.overrides[link.id].unit].name,
                        is_in_every_build: builds.implies(stack.cond, link.present),
                    });
                    met.collect()
                });
            let call = Call {
                stack: &stack.path,
                stack_spot: spot(stack.place),
                function: name,
                instance: &sample.domain.text,
            };
            calls.entry(call).or_default().extend(groups);
        }
    }
    calls
}

/// Whether the same overrides stand in the same order. A tie may be broken, since it did not build.
fn runs_the_same(then: &[Vec<Met>], now: &[Vec<Met>]) -> bool {
    let mut now = now.iter();
    let are_kept = then.iter().all(|tied| {
        let (mut tied, mut parts) = (Vec::from_iter(tied), Vec::new());
        while let Some(part) = (parts.len() < tied.len()).then(|| now.next()).flatten() {
            parts.extend(part);
        }
        tied.sort_unstable();
        parts.sort_unstable();
        tied == parts
    });
    are_kept && now.next().is_none()
}
