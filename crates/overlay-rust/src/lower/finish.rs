//! The last pass: enters what could not be read, and the crates that were looked at.

use indexmap::IndexMap;
use overlay_cargo::{CrateId, PackageId};
use overlay_model::{
    Cause, Cond, Model, Orphan, Subject, UnitId, Unread, Waiver, WaiverId, WaiverKind, closure,
};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Context, reach};
use crate::discover;
use crate::items::{Items, cfg, unread};
use crate::text::Span;

pub fn finish(mut cx: Context, found: discover::Discovered) -> miette::Result<Model> {
    if let Some(failure) = cx.items.unread.failure.take() {
        return Err(failure.into());
    }
    if cx.items.project.may_use_overlays() {
        cfg::enforce_guards(&mut cx.items);
        if let Some(dependencies) = found.dependencies.filter(|it| !it.guards().is_empty())
            && let collisions = collisions(&cx)
            && collisions != Cond::NEVER
        {
            discover::guards::behind(&mut cx.items, &dependencies, collisions);
            cfg::enforce_guards(&mut cx.items);
        }
        enter_unread_code(&mut cx);
        enter_unread_packages(&mut cx);
        (found.orphans.into_iter()).for_each(|it| enter_orphan(&mut cx, it));
        connect_units(&mut cx);
    } else {
        (cx.model.remarks).push("no crate depends on `device-overlay`".into());
    }
    cx.model.remarks.append(&mut cx.items.project.remarks);
    let (builds, namer) = cx.items.project.finish();
    overlay_model::memory::discard(cx.items.survey);
    Ok(Model {
        builds,
        build_namer: Some(namer),
        files: cx.items.sources.files,
        ..cx.model
    })
}

/// The builds that have two overrides for one place in a table, where it takes several features to
/// get both. A guard may keep those apart. With fewer, it could only make the build fail sooner.
fn collisions(cx: &Context) -> Cond {
    let (builds, mut places) = (cx.builds(), IndexMap::<_, _, FxBuildHasher>::default());
    for it in cx.model.overrides.values() {
        let place = places.entry((it.table, it.function, it.domain.key()));
        let (one, two) = place.or_insert((Cond::NEVER, Cond::NEVER));
        *two = builds.or(*two, builds.and(*one, it.cond));
        *one = builds.or(*one, it.cond);
    }
    let twice = places.into_values().map(|it| it.1);
    builds.any(twice.filter(|&it| builds.possible(it) && cx.items.project.count_features(it) >= 2))
}

fn enter_unread_code(cx: &mut Context) {
    // Generated files and other crates' macros have no place for an `allow`, so the `allow` of a
    // stack extends to those of its crate. It does not extend to text that an edit can mend.
    let mut of_stacks: FxHashMap<UnitId, Vec<WaiverId>> = FxHashMap::default();
    for stack in cx.model.stacks.values() {
        (of_stacks.entry(stack.unit).or_default()).extend(&stack.waivers);
    }
    let mut exposure = discover::Exposure::default();
    for fact in std::mem::take(&mut cx.items.unread.facts) {
        let (project, package) = (
            &cx.items.project,
            cx.items.project.krate(fact.krate).package,
        );
        if fact.cause == Cause::Generated && project.trusts(&project.package(package).name) {
            continue;
        }
        if fact.matters_anywhere || exposure.has(&mut cx.resolver(), package) {
            let unit = cx.unit(fact.krate);
            let waivers = of_stacks.get(&unit).filter(|_| !fact.is_broken_text());
            cx.model.unread.push(Unread {
                subject: fact.subject,
                cause: fact.cause,
                unit,
                place: fact.place,
                cond: cx.and(cx.model.units[unit].present, fact.cond),
                waivers: waivers.cloned().unwrap_or_default(),
            });
        }
    }
}

fn enter_unread_packages(cx: &mut Context) {
    for it in cx.items.project.unavailable() {
        let cause = unread::absent(&it.name, &it.reason);
        let span = Span::new(it.range.start, it.range.end);
        in_manifest(cx, it.dependent, span, Subject::Dependency(it.name), cause);
    }
    for (package, folder, error) in std::mem::take(&mut cx.items.survey.unreadable) {
        let subject = Subject::Folder(cx.items.shown(&folder));
        in_manifest(
            cx,
            package,
            Span::default(),
            subject,
            Cause::Io(error.to_string()),
        );
    }
}

fn in_manifest(cx: &mut Context, package: PackageId, span: Span, subject: Subject, cause: Cause) {
    if let Some(krate) = main_crate(&mut cx.items, package)
        && let Some(place) = unread::manifest_place(&mut cx.items, package, span)
    {
        let unit = cx.unit(krate);
        cx.model.unread.push(Unread {
            subject,
            cause,
            unit,
            place,
            cond: Cond::ALWAYS,
            waivers: Vec::new(),
        });
    }
}

/// The package's library, or else its first program.
fn main_crate(items: &mut Items, package: PackageId) -> Option<CrateId> {
    let library = items.project.library(package, items.tree);
    library.or_else(|| items.project.crates(package, items.tree).first().copied())
}

fn enter_orphan(cx: &mut Context, orphan: discover::Orphan) {
    let (unit, sources) = (cx.unit(orphan.krate), &cx.items.sources);
    let waivers = orphan.allow.iter().map(|&entry| {
        cx.model.waivers.alloc(Waiver {
            kind: WaiverKind::Allow(entry.of(&sources[orphan.source].text).into()),
            unit,
            place: sources.place(orphan.source, entry),
            list: None,
        })
    });
    cx.model.orphans.push(Orphan {
        orphaned: orphan.orphaned,
        unit,
        place: sources.place(orphan.source, orphan.name),
        waivers: waivers.collect(),
    });
}

/// Gives each searched package a unit, so that the lints can tell who brings two crates together.
fn connect_units(cx: &mut Context) {
    let mut start = Vec::from_iter(cx.units.keys().copied());
    start.sort_unstable();
    let package_of = |items: &Items, krate| items.project.krate(krate).package;
    let has_unit = FxHashSet::from_iter(start.iter().map(|&it| package_of(&cx.items, it)));
    let searched = cx.items.project.searched();
    let others = searched.iter().filter(|it| !has_unit.contains(it));
    start.extend(others.filter_map(|&it| main_crate(&mut cx.items, it)));
    let searched = FxHashSet::from_iter(searched);
    closure(start, |krate| {
        let unit = cx.unit(krate);
        let mut next = Vec::from_iter(
            reach::dependencies(&mut cx.items, krate)
                .iter()
                .map(|it| it.0),
        );
        next.retain(|&it| searched.contains(&package_of(&cx.items, it)));
        cx.model.units[unit].dependencies = next.iter().map(|&it| cx.unit(it)).collect();
        next
    });
}
