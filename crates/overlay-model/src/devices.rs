//! Facts about devices that are types, which a compiler holds to what their overrides ask.

use la_arena::ArenaMap;

use crate::{Cond, Domain, InterfaceId, OverrideId, Place, StackId, TableId, Ty};

#[derive(Debug, Default)]
pub struct Devices {
    pub types: ArenaMap<StackId, DeviceType>,
    pub misfits: Vec<Misfit>,
    pub associated: Vec<Associated>,
    /// For each table that no stack lists in any build: who could yet stack it.
    pub unstacked: ArenaMap<TableId, Audience>,
}

#[derive(Debug)]
pub struct DeviceType {
    /// Its parameters are [`Ty::Local`].
    pub ty: Ty,
    /// A call that finds no body panics, and is no compile error.
    pub may_lack_bodies: bool,
    /// Only a unit's own tests have it.
    pub is_test_only: bool,
}

/// An associated type of an interface without parameters, as a stack gives it for all its own.
#[derive(Debug)]
pub struct Associated {
    pub stack: StackId,
    pub interface: InterfaceId,
    /// How the interface's signatures have it.
    pub declared: Ty,
    pub given: Ty,
    pub cond: Cond,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    OwnUnit,
    Everyone,
}

/// An override in one of a stack's tables that could not be compiled for one of its instances.
#[derive(Debug)]
pub struct Misfit {
    pub id: OverrideId,
    pub stack: StackId,
    pub instance: Domain,
    /// Where the stack implements the instance.
    pub implemented: Place,
    pub unmet: Unmet,
    /// Where the override asks for it.
    pub asked: Place,
    /// The builds in which the stack has the instance, and lacks what is asked.
    pub cond: Cond,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Unmet {
    /// The override is only for a device of this type.
    Device(String),
    /// It is only for this instance, which depends on the device.
    Instance(String),
    /// It needs this bound, such as `Self: Vote`.
    Bound(String),
    /// It is for one of the many instances that the stack implements at once.
    Generality,
}
