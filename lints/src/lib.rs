//! The lints: each is one function from the model to findings.

mod call_graph;
mod certainty;
mod context;
mod doubt;
mod finding;
mod hiding;
mod registry;
mod scope;
mod suppliers;

mod ambiguous_override;
mod bypassed_stack;
mod dead_override;
mod foreign_table;
mod hidden_override;
mod invalid_declaration;
mod missing_override;
mod overwritten_method;
mod overwritten_override;
mod partly_hidden_override;
mod recursive_override;
mod shadowed_extension;
mod shared_static;
mod signature_mismatch;
mod unchecked_override;
mod unreachable_override;
mod unsupported_type;
mod unused_allow;

use indexmap::map::Entry;
use rustc_hash::{FxBuildHasher, FxHashSet};

use context::Context;
pub use finding::{Edit, Finding, Label, Suggestion};
use overlay_model::{Model, Place, Unit, WaiverId, words};
pub use registry::{Level, Lint};

/// A map that keeps its order of insertion, so that output does not depend on hashes.
type Ordered<K, V> = indexmap::IndexMap<K, V, FxBuildHasher>;

/// Every finding that belongs to the `selected` units of the workspace and that no `allow`
/// silences, in the order of their files and places.
pub fn run(model: &Model, selected: impl Fn(&Unit) -> bool) -> Vec<Finding> {
    let mut cx = Context::new(model, selected);
    let mut findings = Vec::new();
    for lint in Lint::ALL {
        // One lint's hard questions must not use up another's effort.
        model.builds.renew_budget();
        let mut used = FxHashSet::default();
        findings.extend(settle(&cx, lint.check(&cx), &mut used));
        cx.used_waivers.extend(used);
    }
    findings.iter_mut().for_each(Finding::label_names);
    findings.sort_by_cached_key(|finding| {
        let place = finding.labels.first().map(|label| label.place);
        (place.map(|place| cx.order(place)), finding.lint)
    });
    findings
}

/// Keeps the findings that can happen, are wanted and are ours. Notes which waivers had an effect.
fn settle(
    cx: &Context,
    findings: impl IntoIterator<Item = Finding>,
    used: &mut FxHashSet<WaiverId>,
) -> Vec<Finding> {
    let builds = &cx.model.builds;
    let mut silence = |finding: &Finding| {
        let allows = |id: &&WaiverId| cx.allows(**id, finding.lint);
        used.extend(
            finding
                .waivers
                .iter()
                .chain(&finding.narrowed_by)
                .filter(allows),
        );
        finding.waivers.iter().any(|id| allows(&id))
    };
    let mut kept: Ordered<(_, String, Vec<Place>), Finding> = Ordered::default();
    for mut finding in findings {
        if !builds.possible(finding.cond) || silence(&finding) {
            continue;
        }
        if finding.undecided || cx.model.builds.gave_up_on(finding.cond) {
            finding = unchecked_override::instead_of(finding);
            if silence(&finding) {
                continue;
            }
        }
        if !cx.scope.owns_finding(cx.model, &finding) {
            continue;
        }
        // The meanings of one declaration give the same finding in different builds.
        let places = finding.labels.iter().map(|label| label.place).collect();
        match kept.entry((finding.lint, finding.message.clone(), places)) {
            Entry::Occupied(mut first) => {
                let first = first.get_mut();
                first.cond = builds.or(first.cond, finding.cond);
            }
            Entry::Vacant(entry) => {
                entry.insert(finding);
            }
        }
    }
    // Only now, because the meanings together may cover every outcome of a test.
    let weighed = kept.into_values().map(|it| certainty::weigh(cx.model, it));
    weighed.filter(|it| !silence(it)).collect()
}
