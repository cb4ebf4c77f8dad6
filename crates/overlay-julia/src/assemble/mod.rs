//! Lowers what evaluation found into the model, in passes that share a read-only [`Program`].
//!
//! 1. `consult` asks the installed Julia what the names from Base and the standard library are.
//! 2. `units` and `tables` add the packages, their tables and their stacks.
//! 3. `resolve` turns each signature into a function and argument types, which `overrides` and
//!    `dispatch` and `methods` add to the model.
//! 4. `targets` searches for a method that each overlay replaces.
//! 5. `unread` and `unreached` add what was not evaluated, and `absences` the dependencies that
//!    are not at hand and could change a verdict.
//! 6. `waivers` gives each comment to the facts in its statement.

mod absences;
mod consult;
mod dispatch;
mod host_types;
mod methods;
mod overrides;
mod pirates;
mod resolve;
mod tables;
mod targets;
mod units;
mod unreached;
mod unread;
mod usage;
mod waivers;

use std::io;

use la_arena::Arena;
use overlay_model::{Cause, Cond, Language, Model, Orphan, Orphaned, Subject, Unread};

use crate::conditions::Conditions;
use crate::eval::found::{Found, Origin};
use crate::library::Library;
use crate::packages::Package;
use crate::sources::Sources;
use consult::Installed;
use units::Units;

pub use consult::{ask_about_overlays, consult};
pub use pirates::possible_victims;

/// What the passes read.
pub struct Program<'a> {
    pub packages: &'a Arena<Package>,
    pub found: &'a Found,
    pub conditions: &'a Conditions,
    pub library: &'a Library,
    pub units: Units,
}

impl Program<'_> {
    /// The builds that have what was found at `origin`.
    pub fn cond(&self, origin: Origin) -> Cond {
        let present = self.units.present(origin.package);
        self.conditions.builds.and(present, origin.cond)
    }

    pub fn unread(&self, origin: Origin, subject: Subject, cause: Cause) -> Unread {
        Unread {
            subject,
            cause,
            unit: self.units.of(origin),
            place: origin.place,
            cond: self.cond(origin),
            waivers: Vec::new(),
        }
    }

    pub fn orphan(&self, origin: Origin, orphaned: Orphaned) -> Orphan {
        Orphan {
            orphaned,
            unit: self.units.of(origin),
            place: origin.place,
            waivers: Vec::new(),
        }
    }
}

pub fn model(
    packages: &Arena<Package>,
    mut sources: Sources,
    found: &Found,
    conditions: Conditions,
    library: &Library,
    installed: io::Result<Installed>,
) -> Model {
    let mut model = Model {
        language: Language::Julia,
        ..Model::default()
    };
    let units = units::lower(packages, found, &conditions, &mut model);
    let program = &Program {
        packages,
        found,
        conditions: &conditions,
        library,
        units,
    };
    let tables = tables::lower(program, &mut model);
    let overrides = overrides::lower(program, &tables, &mut model);
    methods::lower(program, &sources, &installed, &mut model);
    let methods = resolve::all(program, &found.methods);
    dispatch::lower(program, &overrides, &methods, &mut model);
    targets::lower(
        program, &sources, &overrides, &methods, installed, &mut model,
    );
    unread::lower(program, &sources, &mut model);
    unreached::lower(program, &mut sources, &mut model);
    absences::lower(program, &overrides, &mut sources, &mut model);
    unread::label_first_lines(&sources, &mut model);
    waivers::lower(program, &sources, &mut model);
    model.unknowns = conditions.unknowns();
    let (builds, namer) = conditions.finish();
    (model.builds, model.build_namer, model.files) = (builds, Some(namer), sources.into_files());
    model
}
