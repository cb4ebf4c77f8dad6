//! Each package is a unit, and so is each extension of a dependency.

use la_arena::{Arena, ArenaMap};
use overlay_model::{Cond, FileId, Model, Unit, UnitId};
use rustc_hash::FxHashMap;

use crate::conditions::Conditions;
use crate::eval::absent::loaded_by;
use crate::eval::found::{Found, Origin};
use crate::packages::{Package, PackageId};

#[derive(Default)]
pub struct Units {
    packages: ArenaMap<PackageId, (UnitId, Cond)>,
    of_extension_files: FxHashMap<FileId, UnitId>,
}

impl Units {
    pub fn of_package(&self, package: PackageId) -> UnitId {
        self.packages[package].0
    }

    pub fn of(&self, origin: Origin) -> UnitId {
        let of_extension = self.of_extension_files.get(&origin.place.file);
        of_extension.map_or_else(|| self.of_package(origin.package), |it| *it)
    }

    /// The builds that load `package`.
    pub fn present(&self, package: PackageId) -> Cond {
        self.packages[package].1
    }
}

pub fn add_unit(model: &mut Model, name: &str, in_workspace: bool, present: Cond) -> UnitId {
    model.units.alloc(Unit {
        name: name.to_owned(),
        package: name.to_owned(),
        in_workspace,
        present,
        dependencies: Vec::new(),
    })
}

pub(super) fn lower(
    packages: &Arena<Package>,
    found: &Found,
    conditions: &Conditions,
    model: &mut Model,
) -> Units {
    let mut units = Units::default();
    for (id, package) in packages.iter() {
        // On a Julia that this version of a dependency does not support, Pkg picks another version.
        let present = conditions.package(package.julia_compat().filter(|_| package.in_workspace));
        let unit = add_unit(model, &package.name, package.in_workspace, present);
        units.packages.insert(id, (unit, present));
    }
    for (id, package) in packages.iter() {
        let (unit, present) = units.packages[id];
        for (name, &dependency) in &package.dependencies {
            let Some(dependency) = dependency else {
                continue;
            };
            let (dependency, is_loaded) = units.packages[dependency];
            model.units[unit].dependencies.push(dependency);
            if package.requires(name) {
                conditions.builds.require_implication(present, is_loaded);
            }
        }
    }
    for &(package, platform) in &found.refused_platforms {
        (conditions.builds).require_implication(units.present(package), !platform);
    }
    add_extensions(packages, found, &mut units, model);
    units
}

/// An extension is a dependency of each package that loads its parent and all its triggers. So what
/// comes of two extensions is the business of the first package that brings both in.
fn add_extensions(packages: &Arena<Package>, found: &Found, units: &mut Units, model: &mut Model) {
    let users = packages
        .iter()
        .filter(|(_, it)| it.is_read && !found.extensions.is_empty());
    let users: Vec<_> = users.map(|(id, _)| (id, loaded_by(packages, id))).collect();
    for extension in &found.extensions {
        let (name, present) = (
            &packages[extension.package].name,
            units.present(extension.package),
        );
        let unit = add_unit(model, name, false, present);
        let needs = || extension.triggers.iter().chain([&extension.package]);
        model.units[unit].dependencies = needs().map(|&it| units.of_package(it)).collect();
        for (user, _) in users
            .iter()
            .filter(|(_, loaded)| needs().all(|it| loaded.contains(it)))
        {
            model.units[units.of_package(*user)].dependencies.push(unit);
        }
        (units.of_extension_files).extend(extension.files.iter().map(|&it| (it, unit)));
    }
}
