//! Decides which of the proposed fixes are safe.
//!
//! 1. Decline what cannot be judged, or is not the workspace's to change.
//! 2. Apply the rest to the texts in memory, and remove the [`imports`] that this leaves unused.
//! 3. Analyse those texts, and [`compare`] the two analyses.
//! 4. If anything is wrong, decline the fixes nearest to it, and go back to 2.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::compare::Objection;
use super::patch::{Patch, Shift, Spot};
use super::{Checked, Flags, analyse, compare, doctests, imports};
use crate::check::Request;
use overlay_lints::{Edit, Finding, Level, Lint};
use overlay_model::{Model, Subject, WaiverKind};

/// Each attempt costs an analysis. After this many, what is still proposed is declined.
const ATTEMPTS: usize = 8;

/// Why a fix that touches a spot is declined, if it is.
type ReasonAt<'a> = &'a dyn Fn(Spot) -> Option<String>;

/// A finding, by the positions of its workspace and of itself.
type FixId = (usize, usize);

/// Leaves a suggestion certain only if it passes. A trial costs a second analysis, so there is none
/// if all that is proposed is to remove entries of `allow`, which the compiler ignores.
pub(super) fn judge(request: &Request, checked: &mut [Checked], flags: Flags) {
    checked.iter_mut().for_each(decline_out_of_reach);
    let allows = checked.iter().enumerate().flat_map(|(position, it)| {
        let waivers = it.workspace.model.waivers.values();
        let allows = waivers.filter(|it| matches!(it.kind, WaiverKind::Allow(_)));
        allows.map(move |it| (position, it.place))
    });
    let allows = FxHashSet::from_iter(allows);
    let removes_allow = |&(workspace, finding): &FixId| {
        let label = checked[workspace].findings[finding].labels.first();
        label.is_some_and(|it| allows.contains(&(workspace, it.place)))
    };
    if !proposed(checked, flags).iter().all(removes_allow) {
        overlay_model::memory::discard(run(request, checked, flags));
    }
}

/// The edits that pass, and what a check finds after them. `None` if there are none. The findings
/// whose fixes do not pass lose their suggestions, and get the reason.
pub(super) fn run(
    request: &Request,
    before: &mut [Checked],
    flags: Flags,
) -> Option<(Patch, Vec<Checked>)> {
    before.iter_mut().for_each(decline_out_of_reach);
    before.iter_mut().for_each(decline_near_doctests);
    for _ in 0..ATTEMPTS {
        let proposed = proposed(before, flags);
        if proposed.is_empty() {
            return None;
        }
        // A fix that overlaps an earlier one waits for the next trial.
        let mut patch = Patch::new(before);
        let mut taken = proposed;
        taken.retain(|&id| {
            let (model, edits) = (&before[id.0].workspace.model, edits(before, id));
            let fits = patch.add(model, edits);
            if fits {
                patch.count_fix(model, edits[0].place);
            }
            fits
        });
        match attempt(request, before, &taken, &mut patch) {
            Ok(after) => return Some((patch, after)),
            Err(declined) => {
                for ((workspace, finding), reason) in declined {
                    before[workspace].findings[finding].decline(reason);
                }
            }
        }
    }
    for (workspace, finding) in proposed(before, flags) {
        before[workspace].findings[finding].decline("other fixes beside it kept failing".into());
    }
    None
}

fn is_proposed(finding: &Finding) -> bool {
    finding.suggestion.as_ref().is_some_and(|it| it.certain)
}

fn proposed(checked: &[Checked], flags: Flags) -> Vec<FixId> {
    let mut proposed = Vec::new();
    for (position, it) in checked.iter().enumerate() {
        let levels = it.workspace.levels(&[], flags);
        let findings = it.findings.iter().enumerate();
        let wanted = findings.filter(|(_, it)| is_proposed(it) && levels.of(it) != Level::Allow);
        proposed.extend(wanted.map(|(index, _)| (position, index)));
    }
    proposed
}

fn edits(checked: &[Checked], (workspace, finding): FixId) -> &[Edit] {
    let suggestion = checked[workspace].findings[finding].suggestion.as_ref();
    suggestion.map_or(&[], |it| &it.edits)
}

fn decline_out_of_reach(
    Checked {
        workspace,
        findings,
    }: &mut Checked,
) {
    let mut by_lint = FxHashMap::default();
    let mut by_file = FxHashMap::default();
    for finding in findings.iter_mut().filter(|it| is_proposed(it)) {
        let unknown = (by_lint.entry(finding.lint))
            .or_insert_with(|| unknown(&workspace.model, finding.lint));
        let mut files = finding
            .suggestion
            .iter()
            .flat_map(|it| &it.edits)
            .map(|it| it.place.file);
        let is_ours = files.all(|it| {
            *by_file
                .entry(it)
                .or_insert_with(|| workspace.may_change(it))
        });
        if !is_ours {
            finding.decline("the file is outside the selected members".into());
        } else if let Some(reason) = unknown {
            finding.decline(reason.clone());
        }
    }
}

/// Declines to move the overrides that a stack in a doctest may see.
fn decline_near_doctests(
    Checked {
        workspace,
        findings,
    }: &mut Checked,
) {
    let doctests = LazyCell::new(|| doctests::with_stacks(workspace));
    let mut by_member = FxHashMap::default();
    let is_move = |it: &&mut Finding| it.lint == Lint::ForeignTable && is_proposed(it);
    for finding in findings.iter_mut().filter(is_move) {
        let Some(member) = workspace.member_around(finding.labels[0].place.file) else {
            continue;
        };
        let near = by_member.entry(&member.name).or_insert_with(|| {
            (doctests.iter()).find(|it| it.may_load(&workspace.model, &member.name))
        });
        if let Some(it) = near {
            let path = it.path.strip_prefix(&workspace.root).unwrap_or(&it.path);
            finding.decline(format!(
                "a doctest in `{}` has a stack, which the change could affect",
                path.display()
            ));
        }
    }
}

/// Says what is not known that a fix of `lint` could affect. Unread code may hold a stack that
/// relies on an override's table, or an override that a `hides` is there for. An `allow` on it does
/// not rule those out.
fn unknown(model: &Model, lint: Lint) -> Option<String> {
    // An open question about an override that was read bears only on which findings there are.
    let matters = |subject: &Subject| {
        lint == Lint::UnusedAllow || !matches!(subject, Subject::Callee(_) | Subject::Target(_))
    };
    let unread = model.unread.iter().filter(|it| matters(&it.subject));
    let unread = unread.map(|it| (it.unit, it.cond, "code that was not read"));
    let refused =
        (model.refused.iter()).map(|it| (it.unit, it.cond, "a declaration that is not valid"));
    let first = unread.chain(refused).find(|it| model.builds.possible(it.1));
    let reason = first.map(|(unit, _, what)| {
        format!(
            "`{}` has {what}, which the change could affect",
            model.units[unit].name
        )
    });
    let is_undecided = model.builds.has_given_up();
    reason.or_else(|| is_undecided.then(|| "some conditions were too hard to decide".into()))
}

/// The analysis of the edited texts, or the fixes to decline. May add the removal of imports.
fn attempt(
    request: &Request,
    before: &[Checked],
    fixes: &[FixId],
    patch: &mut Patch,
) -> Result<Vec<Checked>, Vec<(FixId, String)>> {
    let mut doubtful = Vec::new();
    for Checked { workspace, .. } in before {
        let found = imports::left_unused(workspace, patch);
        for edits in found.removals.values() {
            // A `use` item overlaps no attribute, and no other `use` item.
            patch.add(&workspace.model, edits);
        }
        doubtful.push((&workspace.model, found.doubtful));
    }
    let shift = patch.shift();
    let objections = doubtful.iter().flat_map(|(model, places)| {
        places.iter().map(|&(place, reason)| Objection {
            spots: vec![shift.spot(model, place)],
            reason: reason.into(),
        })
    });
    blame(before, fixes, &shift, objections.collect())?;

    let mut request = request.clone();
    request.texts.extend(patch.texts());
    let after = analyse(&request).map_err(|error| {
        let reason = format!("the changed code could not be checked: {error}");
        Vec::from_iter(fixes.iter().map(|&id| (id, reason.clone())))
    })?;
    let pairs = before.iter().zip(&after);
    let objections = pairs.flat_map(|(before, after)| compare::objections(before, after, &shift));
    blame(before, fixes, &shift, objections.collect())?;
    Ok(after)
}

/// Fails with the fixes to decline, if there is an objection: those at its spots, or else those in
/// its files, or else all.
fn blame(
    before: &[Checked],
    fixes: &[FixId],
    shift: &Shift,
    objections: Vec<Objection>,
) -> Result<(), Vec<(FixId, String)>> {
    let (mut by_spot, mut by_file) = (FxHashMap::default(), FxHashMap::default());
    for Objection { spots, reason } in &objections {
        by_spot.extend(spots.iter().map(|&it| (it, reason)));
        by_file.extend(spots.iter().map(|it| (it.0, reason)));
    }
    let Some(first) = objections.first() else {
        return Ok(());
    };
    let spots = |id: FixId| {
        let Checked {
            workspace,
            findings,
        } = &before[id.0];
        let label = findings[id.1].labels.first().map(|it| it.place);
        let places = edits(before, id).iter().map(|it| it.place).chain(label);
        places.map(|place| shift.spot(&workspace.model, place))
    };
    let tiers: [ReasonAt; 3] = [
        &|spot| by_spot.get(&spot).map(|it| it.to_string()),
        &|spot| by_file.get(spot.0).map(|it| it.to_string()),
        &|_| Some(first.reason.clone()),
    ];
    // Fixes that share an edit, such as those under one attribute, go together.
    let shared = |id: FixId| (id.0, &edits(before, id)[0]);
    let mut tiers = tiers.into_iter().map(|reason| {
        FxHashMap::from_iter(
            fixes
                .iter()
                .filter_map(|&id| Some((shared(id), spots(id).find_map(reason)?))),
        )
    });
    let blamed = tiers.find(|it| !it.is_empty()).unwrap_or_default();
    let declined = fixes
        .iter()
        .filter_map(|&id| Some((id, blamed.get(&shared(id))?.clone())));
    Err(declined.collect())
}
