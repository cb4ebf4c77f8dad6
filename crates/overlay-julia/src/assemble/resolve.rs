//! Turns signatures into functions and argument types.

use overlay_model::Domain;

use super::Program;
use crate::eval::found::Definition;
use crate::library::{Calls, Library};

/// A definition with its names resolved.
pub struct Resolved<'a> {
    pub definition: &'a Definition,
    pub calls: Calls,
}

impl<'a> Resolved<'a> {
    pub fn of(definition: &'a Definition, library: &Library) -> Option<Self> {
        let calls = library.calls(&definition.signature)?;
        Some(Resolved { definition, calls })
    }

    pub fn domain(&self) -> Domain {
        Domain {
            types: self.calls.types.clone(),
            text: self.definition.text.clone(),
        }
    }
}

pub(super) fn all<'a>(program: &Program, definitions: &'a [Definition]) -> Vec<Resolved<'a>> {
    let resolve = |it| Resolved::of(it, program.library);
    definitions.iter().filter_map(resolve).collect()
}
