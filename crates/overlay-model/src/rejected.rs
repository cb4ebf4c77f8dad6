//! Declarations that are written and take no part in any table.

use crate::{Cond, InterfaceId, Place, UnitId, WaiverId};

/// A declaration that is not well formed.
#[derive(Debug)]
pub struct Refused {
    pub refusal: Refusal,
    pub unit: UnitId,
    pub place: Place,
    /// The builds in which it is refused.
    pub cond: Cond,
    pub waivers: Vec<WaiverId>,
}

#[derive(Debug)]
pub enum Refusal {
    /// The compile error that the attributes give.
    CompileError(String),
    /// A body uses a function or a constant of its device that nothing gives the device there.
    NoSuchFunction {
        name: String,
        /// The interfaces that the device is known to implement there.
        known: Vec<InterfaceId>,
    },
    /// It needs a device to implement an interface, and no stack's entry says that it does.
    NotImplemented {
        device: String,
        interface: InterfaceId,
        /// Its type arguments as they are written, if they matter.
        arguments: String,
    },
    /// A comment that is addressed to the linter and does not follow its grammar.
    MalformedComment,
    /// A `hides` comment has this name, and no table does.
    UnknownTable(String),
}

/// A declaration in text that no build loads.
#[derive(Debug)]
pub struct Orphan {
    pub orphaned: Orphaned,
    pub unit: UnitId,
    pub place: Place,
    pub waivers: Vec<WaiverId>,
}

#[derive(Debug)]
pub enum Orphaned {
    /// No `mod` reaches the file of `item`, which would be the module `module`.
    UndeclaredModule { item: String, module: String },
    /// No `include` reaches its file.
    NotIncluded,
    /// Its file lies among the package's extensions, and the manifest does not list it.
    UnlistedExtension,
    /// It is for versions of the language outside the bounds that the manifest gives.
    UnsupportedVersion { bounds: String },
}
