//! Reports what the front end did not read, once for each cause.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::mem::discriminant;

use overlay_model::{Cause, Place, Subject, Unread, words};
use rustc_hash::FxHashMap;

use super::wording;
use crate::doubt::TableUsers;
use crate::{Context, Finding, Lint, Ordered};

/// What has to change for a fact to go away. Facts that share it are one finding.
#[derive(PartialEq, Eq, Hash)]
enum Remedy<'m> {
    /// One command of the package manager brings every absent package.
    Install,
    InstallCompiler,
    /// One macro or declaration has to become readable.
    Named(&'m str, &'m Cause),
    Edit(Place, &'m Subject),
}

fn remedy(it: &Unread) -> Remedy<'_> {
    match (&it.subject, &it.cause) {
        (_, Cause::Absent { .. }) => Remedy::Install,
        (_, Cause::Unasked(_)) => Remedy::InstallCompiler,
        (Subject::MacroCall(name) | Subject::Wrapped(name), cause) => Remedy::Named(name, cause),
        (Subject::Path(name), cause @ Cause::OtherUnread) => Remedy::Named(name, cause),
        (subject, _) => Remedy::Edit(it.place, subject),
    }
}

pub(super) fn findings(cx: &Context) -> Vec<Finding> {
    let users = LazyCell::new(|| TableUsers::new(cx.model));
    let mut known = FxHashMap::default();
    let mut concerns_us = |it: &Unread| {
        let key = (it.unit, discriminant(&it.subject));
        *known
            .entry(key)
            .or_insert_with(|| cx.doubt.concerns(&cx.scope, &users, it))
    };
    let mut findings = Vec::new();
    let mut groups: Ordered<Remedy, Vec<&Unread>> = Ordered::default();
    for it in &cx.model.unread {
        if cx.any_allows(&it.waivers, Lint::UncheckedOverride) {
            // It stays out of its group, so that its `allow` covers it alone and counts as used.
            findings.push(finding(cx, &[it]));
        } else if concerns_us(it) && cx.model.builds.possible(it.cond) {
            groups.entry(remedy(it)).or_default().push(it);
        }
    }
    for mut group in groups.into_values() {
        // A macro with two hundred calls says more of what is missed than a package's name does.
        let mut repeats: FxHashMap<&Subject, usize> = FxHashMap::default();
        for it in &group {
            let is_call = matches!(it.subject, Subject::MacroCall(_));
            *repeats.entry(&it.subject).or_default() += usize::from(is_call);
        }
        group.sort_by_key(|it| {
            (
                !cx.scope.is_ours(it.unit),
                Reverse(repeats[&it.subject].max(1)),
                cx.order(it.place),
            )
        });
        findings.push(finding(cx, &group));
    }
    findings
}

/// The first of `group` stands for all.
fn finding(cx: &Context, group: &[&Unread]) -> Finding {
    let first = group[0];
    let cond = cx.model.builds.any(group.iter().map(|it| it.cond));
    let mut finding = Finding::new(Lint::UncheckedOverride, cond, wording::message(first))
        .label(first.place, wording::label(first));
    // Whose business it is has been settled, so it names no unit.
    finding.waivers.clone_from(&first.waivers);
    if !cx.scope.is_ours(first.unit) {
        let unit = cx.unit_name(first.unit);
        finding = finding.note(format!(
            "it is in the dependency `{unit}`, whose overrides meet yours"
        ));
    }
    finding.help = wording::help(cx, first).map(String::from);

    let places = BTreeSet::from_iter(group.iter().map(|it| it.place));
    if places.len() > 1 {
        let others = words::count(places.len() - 1, "other place");
        finding = finding.note(format!("the same cause keeps {others} from being checked"));
    }
    let absent = BTreeSet::from_iter(group.iter().flat_map(|it| absent_packages(it)));
    if absent.len() > absent_packages(first).len() {
        let absent = words::list(&Vec::from_iter(absent.into_iter().map(String::as_str)));
        finding = finding.note(format!("not at hand: {absent}"));
    }
    finding
}

fn absent_packages(it: &Unread) -> &[String] {
    match &it.cause {
        Cause::Absent { packages, .. } => packages,
        _ => &[],
    }
}
