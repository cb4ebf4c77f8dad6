//! The imports that the paths in declarations go through. A fix that changes a path may leave one
//! unused.

use crate::{Cond, Place};

#[derive(Debug)]
pub struct Import {
    /// Other code may use it as well.
    pub uses: Vec<ImportUse>,
    /// Only if nothing but `uses` can go through it.
    pub removal: Option<Removal>,
    /// It is no `use` item but a dependency, which is loaded only if some path names it.
    pub is_dependency: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct ImportUse {
    pub place: Place,
    pub cond: Cond,
    /// If not, another import brings the same name, and the compiler may count that one.
    pub is_certain: bool,
}

/// The text that goes with an import.
#[derive(Clone, Copy, Debug)]
pub struct Removal {
    pub statement: Place,
    /// Its entry in a list, if the statement has other imports.
    pub entry: Option<Place>,
}
