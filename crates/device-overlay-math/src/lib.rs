//! Single-precision math for devices that have no `f64`.
//!
//! [`Math`] is an interface whose base bodies do what a CPU library does, which for most of them
//! means computing in `f64`. [`Float64Free`] is a table that replaces those. A back-end stacks it
//! under a table of its own, which supplies the hardware's `fma` and `sqrt`:
//!
//! ```
//! use device_overlay::{device_override, overlay_stack, overlay_table};
//! use device_overlay_math::{Float64Free, Math};
//!
//! #[overlay_table(Math)]
//! pub struct Hardware;
//!
//! #[device_override(table = Hardware)]
//! fn fma(a: f32, b: f32, c: f32) -> f32 {
//!     a.mul_add(b, c)
//! }
//!
//! #[device_override(table = Hardware)]
//! fn sqrt(x: f32) -> f32 {
//!     x.sqrt()
//! }
//!
//! #[overlay_stack(tables(Hardware, Float64Free), implements(Math), lacks(f64))]
//! pub struct Device;
//!
//! fn main() {
//!     assert_eq!(Device::sind(30.0), 0.5);
//!     assert_eq!(Device::cospi(1e30), 1.0);
//!     assert_eq!(Device::hypot(3e30, 4e30), 5e30);
//! }
//! ```
//!
//! With `lacks(f64)`, `cargo overlay-lint` reports each function of the stack that computes in `f64`.
#![no_std]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod float64_free;
mod interface;
mod widened;

pub use float64_free::Float64Free;
pub use half::f16;
pub use interface::Math;
pub use num_complex::Complex32;
