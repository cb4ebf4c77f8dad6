//! Stackable override tables for GPU back-ends, with no cost at run time.
//!
//! A portable library declares *interfaces* of functions. Each back-end replaces some of them in a
//! *table*, and a device looks each function up through a *stack* of tables: its own, then its
//! family's, then the base definition. All of that is settled by the compiler, on stable Rust,
//! without `std` or `unsafe`.
//!
//! ```
//! use device_overlay::{device_override, overlay_stack, overlay_table, overridable};
//!
//! #[overridable]
//! pub trait Math {
//!     fn sqrt(x: f32) -> f32 { x.powf(0.5) }
//!     fn hypot(a: f32, b: f32) -> f32 { Self::sqrt(a * a + b * b) }
//! }
//!
//! fn norm<D: Math>(v: [f32; 2]) -> f32 { D::hypot(v[0], v[1]) }
//!
//! #[overlay_table(Math)]
//! pub struct Spirv;
//!
//! #[device_override(table = Spirv)]
//! fn sqrt(x: f32) -> f32 { x.sqrt() }
//!
//! #[overlay_table(Math)]
//! pub struct OneApi;
//!
//! #[device_override(table = OneApi)]
//! fn hypot(a: f32, b: f32) -> f32 { if a == 0.0 { b.abs() } else { Next::hypot(a, b) } }
//!
//! #[overlay_stack(tables(OneApi, Spirv), implements(Math))]
//! pub struct OneApiDevice;
//!
//! assert_eq!(norm::<OneApiDevice>([3.0, 4.0]), 5.0);
//! assert_eq!(norm::<OneApiDevice>([0.0, -1e30]), 1e30);
//! ```
//!
//! # Lookup
//!
//! 1. The highest table with a matching override wins, however general that override is. Within one
//!    table, an override for one instance beats one for all instances.
//! 2. `Self` is the device, in base bodies and in overrides, so inner calls go through the whole
//!    stack.
//! 3. `Next::f`, inside the override of `f`, is whatever would have run without that override.
//! 4. Two overrides of one function in one table are a compile error: at once if the table is
//!    sealed, and at each stack that loads both if it is `shared`.
//!
//! rustc sees one build of crates that are linked together. `cargo overlay-lint` checks every
//! feature and target, and back-ends that have never met.
#![no_std]
#![forbid(unsafe_code)]

/// Makes a trait an *interface*, whose functions tables may override.
///
/// A function with a body has a *base definition*; one without must be supplied by every stack.
/// Functions may take any receiver, be generic or `async`, and return `impl Trait`. The trait may
/// have associated types and constants, type and constant parameters, and supertraits: other
/// interfaces, or plain traits that a device implements by hand.
///
/// ```
/// # use device_overlay::*;
/// pub trait Config {
///     const LANES: usize;
///     type Word;
/// }
///
/// #[overridable]
/// pub trait Memory: Config {
///     fn line_size() -> usize { Self::LANES * size_of::<Self::Word>() }
/// }
///
/// #[overlay_stack(implements(Memory))]
/// pub struct Device;
///
/// impl Config for Device {
///     const LANES: usize = 32;
///     type Word = u32;
/// }
///
/// assert_eq!(Device::line_size(), 128);
/// ```
///
/// Only a stack implements an interface, since a hand-written `impl` would skip every table:
///
/// ```compile_fail,E0277
/// #[device_overlay::overridable]
/// pub trait Math { fn one() -> f32 { 1.0 } }
///
/// struct Device;
/// impl Math for Device {}
/// ```
pub use device_overlay_macros::overridable;

/// Makes a unit struct a *table* of overrides.
///
/// | argument | meaning |
/// | --- | --- |
/// | `Math, kernels::Pow, ..` | The interfaces that it may override, without type arguments. |
/// | `shared` | Other crates may register in it. Without this, it is *sealed*. |
///
/// A back-end should keep a sealed table of its own, and stack it on its family's. What it puts in
/// a shared table reaches every other back-end too.
///
/// ```
/// # use device_overlay::*;
/// # #[overridable] pub trait Math {}
/// # #[overridable] pub trait Pow<T> {}
/// #[overlay_table(Math, Pow)]
/// pub struct Cuda;
/// ```
pub use device_overlay_macros::overlay_table;

/// Registers a function in a table, as the override of the interface's function of that name. Its
/// doc comment goes on the table's page.
///
/// | argument | meaning |
/// | --- | --- |
/// | `table = Path` | The table. |
/// | `of = Math` | The interface. Without this, it must be in scope, and be the only one of the table's with that function. |
/// | `of = Pow<f32>` | One instance of a generic interface. |
/// | `of = Pow<T>` | On `fn pow<T>`, all instances. |
/// | `hides(Table, ..)` | Tells the linter that hiding these tables' overrides is meant. |
/// | `allow(lint_name, ..)` | Silences those lints of `cargo overlay-lint` here. |
///
/// In the body, `Self` is the device, and `where Self: Other` makes another interface callable.
/// `Next::f` is what would have run without this override. The function is no longer an item of
/// its module: it is called through a device.
///
/// ```
/// # use device_overlay::*;
/// #[overridable]
/// pub trait Describe<T> {
///     fn describe(_: T) -> String { "base".to_owned() }
/// }
///
/// #[overlay_table(Describe)]
/// pub struct Table;
///
/// #[device_override(table = Table, of = Describe<T>)]
/// fn describe<T>(x: T) -> String { format!("any, {}", Next::describe(x)) }
///
/// #[device_override(table = Table, of = Describe<f32>)]
/// fn describe(x: f32) -> String { format!("f32, {}", Next::describe(x)) }
///
/// #[overlay_stack(tables(Table), implements(Describe<f32>, Describe<u8>))]
/// pub struct Device;
///
/// assert_eq!(Device::describe(1f32), "f32, any, base");
/// assert_eq!(Device::describe(1u8), "any, base");
/// ```
///
/// On an `impl`, it applies to each function, and the header takes the place of `of`. Overrides for
/// one device see its fields, and no other stack can run them.
///
/// ```
/// # use device_overlay::*;
/// # #[overridable] pub trait Index { fn lanes(&self) -> u32 { 1 } }
/// # #[overlay_table(Index)] pub struct Table;
/// #[overlay_stack(tables(Table), implements(Index))]
/// pub struct Device { warps: u32 }
///
/// #[device_override(table = Table)]
/// impl Index for Device {
///     fn lanes(&self) -> u32 { self.warps * Next::lanes(self) }
/// }
///
/// assert_eq!(Device { warps: 4 }.lanes(), 4);
/// ```
///
/// On an inline module, it applies to each function directly in the module that has no
/// `#[device_override]` of its own. Helpers go in a nested module.
///
/// ```
/// # use device_overlay::*;
/// # #[overridable] pub trait Index { fn lane() -> u32; fn lanes() -> u32; }
/// # #[overlay_table(Index)] pub struct Table;
/// #[device_override(table = Table)]
/// mod index {
///     fn lane() -> u32 { 0 }
///     fn lanes() -> u32 { 1 }
/// }
/// # #[overlay_stack(tables(Table), implements(Index))] pub struct Device;
/// # fn main() { assert_eq!((Device::lane(), Device::lanes()), (0, 1)); }
/// ```
pub use device_overlay_macros::device_override;

/// Makes a struct or an enum a *stack* of tables: a device, which implements interfaces through them.
///
/// | argument | meaning |
/// | --- | --- |
/// | `tables(A, B, ..)` | Highest first. Another stack in the list stands for its tables. |
/// | `implements(Math, Pow<f32>, ..)` | The interfaces, and the instances of generic ones. |
/// | `lacks(f64)` | Asks the linter to report functions that compute in `f64`. |
/// | `allow(lint_name, ..)` | Silences those lints of `cargo overlay-lint` here. |
/// | `for_tests` | Lets a stack under `cfg(test)` lack bodies. Calling a missing one panics. |
///
/// An entry of `tables` or `implements` may have a `#[cfg(..)]`. On an `impl`, the attribute is the
/// long form of `implements`, for associated items, bounds and blanket instances. With
/// [`macro@device_override`] on the same `impl`, its functions are overrides.
///
/// ```
/// # use device_overlay::*;
/// #[overridable]
/// pub trait Memory {
///     type Word;
///     fn word_size() -> usize { size_of::<Self::Word>() }
/// }
///
/// #[overlay_stack]
/// pub struct Device<W>(W);
///
/// #[overlay_stack]
/// impl<W: Copy> Memory for Device<W> {
///     type Word = W;
/// }
///
/// assert_eq!(Device::<u16>::word_size(), 2);
/// ```
///
/// To extend another crate's device, stack on it:
///
/// ```
/// # use device_overlay::*;
/// # #[overridable] pub trait Math { fn sqrt(x: f32) -> f32; }
/// # #[overlay_table(Math)] pub struct Cuda;
/// # #[device_override(table = Cuda)] fn sqrt(x: f32) -> f32 { x.sqrt() }
/// # #[overlay_stack(tables(Cuda), implements(Math))] pub struct CudaDevice;
/// #[overlay_table(Math)]
/// struct Clamped;
///
/// #[device_override(table = Clamped)]
/// fn sqrt(x: f32) -> f32 { Next::sqrt(x.max(0.0)) }
///
/// #[overlay_stack(tables(Clamped, CudaDevice), implements(Math))]
/// struct MyDevice;
///
/// assert!(CudaDevice::sqrt(-1.0).is_nan());
/// assert_eq!(MyDevice::sqrt(-1.0), 0.0);
/// ```
pub use device_overlay_macros::overlay_stack;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

/// Shares the attribute's name, so that whatever imports the attribute also reaches this crate.
#[doc(hidden)]
pub mod overridable {
    pub use crate::__private;
}

/// The same, for a stack that names no declaration in some builds.
#[doc(hidden)]
pub mod overlay_stack {
    pub use crate::__private;
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/guide.md")]
struct Guide;
