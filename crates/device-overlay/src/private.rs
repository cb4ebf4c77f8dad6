//! What generated code refers to. None of it is public API, and none of it exists at run time.
//!
//! An override is a *layer*: a type that implements one function of the interface, generic over
//! the device and the layer below. A stack finds each function's top layer by starting from
//! [`Base`] and probing its tables' [`Slot`]s from the lowest up.

pub use core::marker::{PhantomData as Type, Sized};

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

/// The top layer found so far for device `D`.
pub struct Lookup<D, Layer, Completeness>(Type<(D, Layer, Completeness)>);

impl<D, Completeness> Lookup<D, Base<D>, Completeness> {
    pub const START: Self = Lookup(Type);
}

impl<D, Layer, Completeness> Lookup<D, Layer, Completeness> {
    #[inline(always)]
    pub fn finish<Function>(self) -> Type<Layer>
    where
        Completeness: Supplies<Function, D>,
    {
        Type
    }
}

#[diagnostic::on_unimplemented(
    message = "the stack `{D}` has no body for `{Function}`",
    label = "`{Function}` has no base definition",
    note = "one of the stack's tables must override it without calling `Next`"
)]
pub trait Supplies<Function, D> {}

#[diagnostic::do_not_recommend]
impl<Function, D> Supplies<Function, D> for Complete {}

/// Looks into slot `S`. Its inherent functions exist only if the slot is filled; otherwise a call
/// falls back to [`Vacant`].
pub struct Probe<S, Inferred>(Type<(S, Inferred)>);

impl<S, Layer, D, Lower, Before, After> Probe<S, (Layer, D, Lower, Before, After)>
where
    S: Registers<Layer, D, Lower, Before, After>,
{
    #[inline(always)]
    pub fn sealed(_: Lookup<D, Lower, Before>) -> Lookup<D, Layer, After> {
        Lookup(Type)
    }
}

impl<S, Function, Table, Layer, D, Lower, Before, After>
    Probe<(S, Function, Table), (Layer, D, Lower, Before, After)>
where
    S: RegistersOnce<Function, Table, Layer, D, Lower, Before, After>,
{
    /// With two overrides in the slot, `Layer` is ambiguous. The caller ties it to a diverging
    /// expression, so it falls back to a type that nothing registers, and rustc prints the message
    /// of [`RegistersOnce`].
    #[inline(always)]
    pub fn shared(_: Lookup<D, Lower, Before>, _: Option<Layer>) -> Lookup<D, Layer, After> {
        Lookup(Type)
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Function}` is overridden more than once in the table `{Table}`",
    label = "this stack loads both overrides",
    note = "give each back-end its own table, and stack it on `{Table}`",
    note = "`cargo overlay-lint` shows where the overrides are"
)]
pub trait RegistersOnce<Function, Table, Layer, D, Lower, Before, After> {}

#[diagnostic::do_not_recommend]
impl<S, Function, Table, Layer, D, Lower, Before, After>
    RegistersOnce<Function, Table, Layer, D, Lower, Before, After> for S
where
    S: Registers<Layer, D, Lower, Before, After>,
{
}

pub trait Vacant {
    #[inline(always)]
    fn sealed<L>(lookup: L) -> L {
        lookup
    }

    #[inline(always)]
    fn shared<L>(lookup: L, _: Option<()>) -> L {
        lookup
    }
}

impl<S> Vacant for Probe<S, ()> {}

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
            ([] $d($d state:tt)*) => {
                $crate::__private::resume! { $crate $d($d state)* $description }
            };
            ([{ $d($d next:tt)* } $d($d rest:tt)*] $d($d state:tt)*) => {
                $d($d next)*! { [$d($d rest)*] $d($d state)* $description }
            };
        }
    };
}
