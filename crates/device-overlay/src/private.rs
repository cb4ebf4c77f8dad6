//! What generated code refers to. None of it is public API, and none of it exists at run time.
//!
//! An override is a *layer*: a type that supplies one function for a device, and is generic over
//! the layer below. A stack finds each function's top layer by type inference. It starts from
//! [`Base`] and probes its tables' [`Slot`]s, from the lowest up.
//!
//! A probe is a method call. Method resolution takes a trait's method, whose receiver is `self`, if
//! an override could fill the slot, and otherwise goes on to an inherent one that takes `&self`. An
//! override's bounds take no part in that, so an unmet one is an error afterwards, never a miss.
//! Probes stand in unreachable code, so they are type-checked and never compiled.

pub use core::future::Future;
pub use core::marker::{PhantomData as Type, Sized};
pub use core::option::Option::{None, Some};

pub use device_overlay_macros::{__Export as Export, __resume as resume};

pub use self::{Blanket::It as blanket, Found::It as found, Slot::It as slot};
pub use crate::{__ask_nothing as ask_nothing, __export as export};

/// The lowest layer, which runs base bodies. With the `Tail` `[()]` it is unsized, as each layer
/// of an interface with associated types is, so that it need not give them.
pub struct Base<Tail: ?Sized>(Tail);

/// Implemented by each stack, for the instances that it lists.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a stack that implements this interface",
    note = "list the interface in `#[overlay_stack(implements(..))]`"
)]
pub trait Stack<const INTERFACE: u64, Instance> {}

/// Maps any type to `D`. See [`Implies`].
#[doc(hidden)]
pub trait Project<D> {
    type Device;
}

impl<Any: ?Sized, D> Project<D> for Any {
    type Device = D;
}

/// As a supertrait, `Implies<D, Device: Bound>` requires and implies `D: Bound`. It lets a layer
/// implement an interface whose supertraits only the device has.
#[doc(hidden)]
pub trait Implies<D>: Project<D, Device = D> {}

impl<Any: ?Sized, D> Implies<D> for Any {}

/// A layer that gives its function as a constant pointer, and so need not implement the interface.
pub trait Points<const FUNCTION: u64, Instance, D, Pointer> {
    const TO: Pointer;
}

/// The base body of such a function, and its type, which a stack could not otherwise name.
pub trait Declares<const FUNCTION: u64, Instance, D> {
    type Pointer;
    const BASE: Self::Pointer;
}

impl<const F: u64, I, D, Bases: Declares<F, I, D>> Points<F, I, D, Bases::Pointer> for Base<Bases> {
    const TO: Bases::Pointer = Bases::BASE;
}

#[inline(always)]
pub fn pointer<const F: u64, I, D, Layer: Points<F, I, D, P>, P>(_: Type<Layer>) -> P {
    Layer::TO
}

/// Stands for the body of a function that has none. Only a stack with `for_tests` can call it.
#[inline]
pub fn no_body(function: &str) -> ! {
    panic!("this stack has no body for `{function}`")
}

/// Where a table holds its override of one instance of a function. `KEY` stands for the table and
/// the function together, since rustc compiles each constant argument as a body of its own.
pub enum Slot<const KEY: u64, Instance> {
    It,
    Unused(Type<Instance>),
}

/// The instance of an override for all instances.
pub struct AllInstances;

/// The top layer so far, and what it needs in order to run.
pub enum Found<Layer: ?Sized, State> {
    It,
    Unused(Type<Layer>, Type<State>),
}

/// "This slot holds an override, which is `Layer` when laid over `Lower`, and turns the state
/// `Before` into `After`."
///
/// `Layer` is local to the overriding crate, so the orphan rule lets any crate fill a slot.
pub trait Registers<Layer: ?Sized, Lower: ?Sized, Before, After>: Sized {
    fn over(self, _: Found<Lower, Before>) -> Found<Layer, After> {
        found
    }
}

impl<const K: u64, I> Slot<K, I> {
    pub fn over<Lower>(&self, lower: Lower) -> Lower {
        lower
    }

    pub fn claimed_once<Names>(&self, _: Type<Names>, _: Option<()>) {}
}

impl<Layer: ?Sized, State> Found<Layer, State> {
    /// Ends a lookup. `Name` is a type of the function's name, for errors.
    pub fn is<Name, D, Instance>(self, _: Type<Layer>)
    where
        State: Runs<Name, D, Instance>,
    {
    }
}

/// The state in which some layer so far can run without one below it.
pub struct Complete;

/// The state in which none can.
pub struct Incomplete;

/// The state `Rest`, with a layer on top that does not serve every device.
pub struct Demands<Layer: ?Sized, Rest>(Type<Layer>, Type<Rest>);

/// A layer's bounds. They fail in its own words, where the interface's `impl` would fail in rustc's.
pub trait Serves<D, Instance> {}

#[diagnostic::on_unimplemented(
    message = "the stack `{D}` has no body for `{Name}`",
    label = "that function has no base definition",
    note = "one of the stack's tables must override it without calling `Next`"
)]
pub trait Runs<Name, D, Instance> {}

#[diagnostic::do_not_recommend]
impl<Name, D, I> Runs<Name, D, I> for Complete {}

impl<Name, D, I, Layer: Serves<D, I> + ?Sized, Rest: Runs<Name, D, I>> Runs<Name, D, I>
    for Demands<Layer, Rest>
{
}

/// Implemented for a sealed table by each of its overrides, so that two of them conflict.
#[doc(hidden)]
pub trait OverriddenOnce<const FUNCTION: u64, Instance> {}

/// Implemented for a shared table's slot by each of its overrides, with a type of its own.
pub trait ClaimedBy<Override> {}

/// With two overrides in the slot, `Witness` is ambiguous. The caller ties it to a diverging
/// expression, so it falls back to a type that claims nothing, and rustc prints this message.
#[diagnostic::on_unimplemented(
    message = "`{Name}` is overridden more than once in the table `{Table}`",
    label = "this stack loads both overrides",
    note = "give each back-end its own table, and stack it on the shared one",
    note = "`cargo overlay-lint` shows where the overrides are"
)]
pub trait ClaimedOnce<Name, Table, Witness>: Sized {
    fn claimed_once(self, _: Type<(Name, Table)>, _: Option<Witness>) {}
}

#[diagnostic::do_not_recommend]
impl<const K: u64, I, Name, Table, Witness> ClaimedOnce<Name, Table, Witness> for Slot<K, I> where
    Self: ClaimedBy<Witness>
{
}

/// The slots of a blanket instance, whose parameters are left to inference. Probing with the
/// parameters themselves would pass over an override for just one of their values.
pub enum Blanket<const KEY: u64, D, Instance> {
    It,
    Unused(Type<(D, Instance)>),
}

/// Holds if the override that was found has left the parameters free to be those in `Whole`.
#[diagnostic::on_unimplemented(
    message = "the table `{Table}` overrides `{Name}` for one instance, so the stack `{D}` cannot \
               implement that instance together with others",
    label = "generic code could not tell when to run that override",
    note = "list the instances one by one, or override the function for all of them"
)]
pub trait FitsAll<Name, Table, D, Whole, Inferred>: Sized {
    fn fits_all(self, _: Type<(Name, Table, D, Whole)>) {}
}

#[diagnostic::do_not_recommend]
impl<const K: u64, AnyD, I, Name, Table, D, Whole, Layer: ?Sized, After>
    FitsAll<Name, Table, D, Whole, Found<Layer, After>> for Blanket<K, AnyD, I>
where
    Slot<K, I>: Registers<Layer, (), Complete, After>,
    Type<(AnyD, I)>: Same<Whole>,
{
}

impl<const K: u64, D, I> Blanket<K, D, I> {
    #[allow(clippy::type_complexity)]
    pub fn fits_all<Name, Table>(&self, _: Type<(Name, Table, D, Type<(D, I)>)>) {}
}

#[doc(hidden)]
pub trait Same<T> {}

impl<T> Same<Self> for Type<T> {}

/// With a second `impl`, rustc does not infer the parameter, and report a mismatch in its own words.
impl<T> Same<()> for Type<T> {}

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

/// Goes to an attribute's second step with no description.
#[doc(hidden)]
#[macro_export]
macro_rules! __ask_nothing {
    ($($state:tt)*) => { $crate::__private::resume! { $crate $($state)* } };
}
