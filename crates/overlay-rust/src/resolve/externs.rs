//! Names that lead to other crates, which are read only when asked for.

use overlay_cargo::{CrateId, CrateKind, PackageId};
use overlay_model::Cond;

use super::{Def, Meanings, Outside};
use crate::items::{ItemId, Items, modules};
use crate::text::imports::Name;

/// Whether `name` is a crate in every build of the item `at`.
pub(super) fn is_in_every_build(items: &mut Items, at: ItemId, name: &str) -> bool {
    let externs = items.project.externs(items.crate_of(at));
    matches!(name, "std" | "core")
        || (externs.iter()).any(|it| it.name == name && it.cond == Cond::ALWAYS)
}

/// What `name` means in the extern prelude: a renamed `extern crate`, or else a dependency.
pub(super) fn in_prelude(items: &mut Items, krate: CrateId, name: &str) -> Meanings {
    let mut meanings = Meanings::default();
    for id in items.crates[&krate].extern_crates.clone() {
        if items.item(id).inside().of(&items.text(id)) == name {
            let (found, cond) = (extern_crate(items, id), items.cond(id));
            meanings.add(items.builds(), found, cond);
        }
    }
    let dependency = dependency(items, krate, name);
    meanings.or_else(items.builds(), dependency);
    meanings
}

/// The absent dependencies that may have declarations. Their libraries may have any name.
pub(super) fn unnamed(items: &mut Items, krate: CrateId) -> Meanings {
    let externs = items.project.externs(krate);
    let absent = externs.iter().filter_map(|it| {
        let of_package = it.package.and_then(|id| absence_of_declarations(items, id));
        Some((
            unavailable(&it.package_name, it.absence.as_deref().or(of_package)?).globbed(),
            it.cond,
        ))
    });
    Meanings(absent.collect())
}

/// Why the package could not be read, if it reaches `device-overlay`. Those have all been tried.
fn absence_of_declarations<'a>(items: &'a Items, package: PackageId) -> Option<&'a str> {
    let package = items.project.package(package);
    package
        .absence
        .as_deref()
        .filter(|_| package.reaches_overlay)
}

pub(super) fn extern_crate(items: &mut Items, id: ItemId) -> Meanings {
    let (krate, name) = (items.crate_of(id), Name::from(items.name(id)));
    match &*name {
        "self" => Meanings::always(Def::Module(items.crates[&krate].root)),
        _ => dependency(items, krate, &name),
    }
}

fn dependency(items: &mut Items, krate: CrateId, name: &str) -> Meanings {
    let (mut meanings, externs) = (Meanings::default(), items.project.externs(krate));
    for found in externs.iter().filter(|it| it.name == name) {
        let def = match (&*found.package_name, found.package) {
            ("device-overlay" | "device-overlay-macros", _) => Def::Overlay,
            (_, Some(package)) if items.project.is_open(package) => root(items, package),
            (name, Some(package)) if let Some(reason) = absence_of_declarations(items, package) => {
                unavailable(name, reason)
            }
            (_, Some(package)) => Def::outside(Outside::Closed(package)),
            (package, None) => unavailable(
                package,
                found
                    .absence
                    .as_deref()
                    .unwrap_or("Cargo could not resolve it"),
            ),
        };
        meanings.add(items.builds(), Meanings::always(def), found.cond);
    }
    if matches!(name, "std" | "core" | "alloc" | "proc_macro") {
        let standard = Meanings::always(Def::outside(Outside::Standard));
        meanings.or_else(items.builds(), standard);
    }
    meanings
}

/// Finds or downloads a package, and gives its library's root. `is_guess` holds if that fails.
pub(super) fn open(items: &mut Items, package: PackageId, is_guess: bool) -> Def {
    let Err(reason) = items.project.open(package, items.tree) else {
        return root(items, package);
    };
    let def = unavailable(&items.project.package(package).name, &reason);
    if is_guess { def.globbed() } else { def }
}

fn unavailable(package: &str, reason: &str) -> Def {
    let (package, reason) = (package.into(), reason.into());
    Def::outside(Outside::Unavailable { package, reason })
}

fn root(items: &mut Items, package: PackageId) -> Def {
    match items.project.library(package, items.tree) {
        Some(id) if items.project.krate(id).kind == CrateKind::ProcMacro => {
            Def::outside(Outside::Procedural(package))
        }
        Some(id) => Def::Module(modules::open_crate(items, id)),
        None => Def::Unknown,
    }
}
