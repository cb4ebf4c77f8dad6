//! What generated code refers to. None of it is public API, and none of it exists at run time.
//!
//! An override is a *layer*: a type that supplies one function of the interface, generic over the
//! device and the layer below. A stack finds each function's top layer by starting from the base
//! and probing its tables' [`Slot`]s from the lowest up.

pub use core::marker::{PhantomData as Type, Sized};
pub use core::option::Option::{None, Some};

pub use device_overlay_macros::{__Export as Export, __resume as resume};

pub use crate::__export as export;

/// The lowest layer, which runs base bodies on device `D`.
pub struct Base<D>(Type<D>);

/// Wraps the layer below an override, so that only the overridden function can be called on it.
pub struct Below<Layer, D>(Type<(Layer, D)>);

/// Where a table holds its override of one instance of a function.
pub struct Slot<const TABLE: u64, const FUNCTION: u64, Instance>(Type<Instance>);

/// The instance of an override for all instances.
pub struct AllInstances;

/// Some layer so far can run without one below it.
pub struct Complete;

/// No layer so far can run without one below it.
pub struct Incomplete;

/// "This slot holds an override, which is `Layer` when laid over `Lower` on device `D`, and turns
/// the completeness `Before` into `After`."
///
/// `Layer` is local to the overriding crate, so the orphan rule lets any crate fill a slot.
pub trait Registers<Layer, D, Lower, Before, After> {}

/// Implemented for a sealed table by each of its overrides, so that two of them conflict.
pub trait OverriddenOnce<const FUNCTION: u64, Instance> {}

/// Implemented by stacks and layers, and required by each interface.
pub trait Generated<const INTERFACE: u64, Instance> {}

impl<D, const INTERFACE: u64, Instance> Generated<INTERFACE, Instance> for Base<D> {}

/// Maps any type to `D`. See [`Implies`].
pub trait Project<D> {
    type Device;
}

impl<Any: ?Sized, D> Project<D> for Any {
    type Device = D;
}

/// As a supertrait, `Implies<D, Device: Bound>` requires and implies `D: Bound`. It lets a layer
/// implement an interface whose supertraits only the device has.
pub trait Implies<D>: Project<D, Device = D> {}

impl<Any: ?Sized, D> Implies<D> for Any {}

/// A layer that gives its function as a constant pointer, and so need not implement the interface.
pub trait Points<const FUNCTION: u64, Instance, D> {
    type Pointer;
    const TO: Self::Pointer;
}

/// A sealed table's slots for one instance, in a list.
pub struct Sealed<const TABLE: u64, Instance, Rest>(Type<(Instance, Rest)>);

/// A shared table's slots for one instance, in a list. `Name` is for errors.
pub struct Shared<const TABLE: u64, Name, Instance, Rest>(Type<(Name, Instance, Rest)>);

/// The search for function `F` on device `D`: the slots left to probe, and the top layer so far.
/// `Name` is a type of the function's name, for errors.
///
/// A probe is a method call. Method resolution takes [`FilledSealed`] or [`FilledShared`] if the
/// slot is filled, and otherwise goes on to the inherent method, which takes a reference.
pub struct Lookup<D, const F: u64, Name, Slots, Layer, Completeness>(
    Type<(D, Name, Slots, Layer, Completeness)>,
);

impl<D, const F: u64, Name, Slots, Layer, C> Lookup<D, F, Name, Slots, Layer, C> {
    pub const START: Self = Lookup(Type);
}

pub trait FilledSealed<After> {
    fn probe_sealed(self) -> After;
}

impl<D, const F: u64, Name, const T: u64, I, Rest, Lower, Before, Layer, After>
    FilledSealed<Lookup<D, F, Name, Rest, Layer, After>>
    for Lookup<D, F, Name, Sealed<T, I, Rest>, Lower, Before>
where
    Slot<T, F, I>: Registers<Layer, D, Lower, Before, After>,
{
    #[inline(always)]
    fn probe_sealed(self) -> Lookup<D, F, Name, Rest, Layer, After> {
        Lookup(Type)
    }
}

impl<D, const F: u64, Name, const T: u64, I, Rest, Layer, C>
    Lookup<D, F, Name, Sealed<T, I, Rest>, Layer, C>
{
    #[inline(always)]
    pub fn probe_sealed(&self) -> Lookup<D, F, Name, Rest, Layer, C> {
        Lookup(Type)
    }
}

/// With two overrides in the slot, `Witness` is ambiguous. The caller ties it to a diverging
/// expression, so it falls back to a type that nothing registers, and rustc prints this message.
#[diagnostic::on_unimplemented(
    message = "`{Name}` is overridden more than once in the table `{Table}`",
    label = "this stack loads both overrides",
    note = "give each back-end its own table, and stack it on the shared one",
    note = "`cargo overlay-lint` shows where the overrides are"
)]
pub trait FilledShared<Name, Table, Witness, After> {
    fn probe_shared(self, fallback: Option<Witness>) -> After;
}

#[diagnostic::do_not_recommend]
impl<D, const F: u64, Name, const T: u64, Table, I, Rest, Lower, Before, Layer, After, Witness>
    FilledShared<Name, Table, Witness, Lookup<D, F, Name, Rest, Layer, After>>
    for Lookup<D, F, Name, Shared<T, Table, I, Rest>, Lower, Before>
where
    Slot<T, F, I>: Registers<Layer, D, Lower, Before, After>,
    Slot<T, F, I>: Registers<Witness, D, Lower, Before, After>,
{
    #[inline(always)]
    fn probe_shared(self, _: Option<Witness>) -> Lookup<D, F, Name, Rest, Layer, After> {
        Lookup(Type)
    }
}

impl<D, const F: u64, Name, const T: u64, Table, I, Rest, Layer, C>
    Lookup<D, F, Name, Shared<T, Table, I, Rest>, Layer, C>
{
    #[inline(always)]
    pub fn probe_shared(&self, _: Option<()>) -> Lookup<D, F, Name, Rest, Layer, C> {
        Lookup(Type)
    }
}

impl<D, const F: u64, Name, Layer, C> Lookup<D, F, Name, (), Layer, C> {
    #[inline(always)]
    pub fn layer(self) -> Type<Layer>
    where
        C: Supplies<Name, D>,
    {
        Type
    }

    #[inline(always)]
    pub fn pointer<Instance>(self) -> Layer::Pointer
    where
        C: Supplies<Name, D>,
        Layer: Points<F, Instance, D>,
    {
        Layer::TO
    }
}

#[diagnostic::on_unimplemented(
    message = "the stack `{D}` has no body for `{Name}`",
    label = "that function has no base definition",
    note = "one of the stack's tables must override it without calling `Next`"
)]
pub trait Supplies<Name, D> {}

#[diagnostic::do_not_recommend]
impl<Name, D> Supplies<Name, D> for Complete {}

/// Turns a constant argument into a type, so that it can be part of an instance.
#[allow(non_camel_case_types)]
pub mod constant {
    macro_rules! wrappers {
        ($($name:ident)*) => { $(pub struct $name<const N: core::primitive::$name>;)* };
    }
    wrappers!(bool char u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
}

/// Defines the macro that travels under a declaration's name and hands out its description.
///
/// Defining it from here gives it this crate's `$crate`, so its users need no path to this crate.
#[doc(hidden)]
#[macro_export]
macro_rules! __export {
    ($d:tt $(#[$attr:meta])* $name:ident $id:tt $description:tt) => {
        $(#[$attr])*
        macro_rules! $name {
            (if $id { $d($d items:tt)* }) => { $d($d items)* };
            (if _ { $d($d items:tt)* }) => { $d($d items)* };
            (if $d other:tt $d items:tt) => {};
            ([] $d otherwise:tt $d($d state:tt)*) => {
                $crate::__private::resume! { $crate $d($d state)* $description }
            };
            ([{ $d($d next:tt)* } $d($d rest:tt)*] $d($d state:tt)*) => {
                $d($d next)*! { [$d($d rest)*] $d($d state)* $description }
            };
        }
    };
}
