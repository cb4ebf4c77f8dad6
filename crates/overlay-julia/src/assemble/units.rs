//! Each package is a unit.

use la_arena::{Arena, ArenaMap};
use overlay_model::{Cond, Model, Unit, UnitId};

use crate::conditions::Conditions;
use crate::eval::found::Origin;
use crate::packages::{Package, PackageId};

pub struct Units(ArenaMap<PackageId, (UnitId, Cond)>);

impl Units {
    pub fn of_package(&self, package: PackageId) -> UnitId {
        self.0[package].0
    }

    pub fn of(&self, origin: Origin) -> UnitId {
        self.of_package(origin.package)
    }

    /// The builds that load `package`.
    pub fn present(&self, package: PackageId) -> Cond {
        self.0[package].1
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
    conditions: &Conditions,
    model: &mut Model,
) -> Units {
    let mut units = Units(ArenaMap::new());
    for (id, package) in packages.iter() {
        let present = conditions.package(package.julia_compat().filter(|_| package.is_read));
        let unit = add_unit(model, &package.name, package.in_workspace, present);
        units.0.insert(id, (unit, present));
    }
    for (id, package) in packages.iter() {
        let (unit, present) = units.0[id];
        for (name, &dependency) in &package.dependencies {
            let Some(dependency) = dependency else {
                continue;
            };
            let (dependency, is_loaded) = units.0[dependency];
            model.units[unit].dependencies.push(dependency);
            if package.requires(name) {
                conditions.builds.require_implication(present, is_loaded);
            }
        }
    }
    units
}
