//! The lints and the command, run as users run them.

#[path = "../support/mod.rs"]
mod support;

mod audit;
mod devices;
mod fix;
mod fixtures;
mod formats;
mod habits;
mod lints;
mod odd_files;
mod pages;
mod settings;
mod tables;

use support::Scratch;

const KERNELS: &str = "
//- kernels/src/lib.rs
pub use device_overlay::{device_override, overlay_stack, overlay_table, overridable};
#[overridable]
pub trait Math {
    fn sqrt(x: f32) -> f32 { x }
    fn sin(x: f32) -> f32 { x }
    fn cos(x: f32) -> f32 { x }
}
#[overridable]
pub trait Pow<T> {
    fn pow(x: T) -> T { x }
}
#[overridable]
pub trait Index {
    fn lane() -> u32;
}
#[overlay_table(Math, Pow, shared)]
pub struct Family;
";

/// One error, `overwritten-override`, and one warning, `unused-allow`, which has a fix.
const COLLISION: &str = "
//- oneapi/src/lib.rs
use kernels::*;
#[device_override(table = Family)]
fn sqrt(x: f32) -> f32 { x }
//- pocl/src/lib.rs
use kernels::*;
#[device_override(table = Family)]
fn sqrt(x: f32) -> f32 { x }
//- metal/src/lib.rs
use kernels::*;
#[device_override(table = Family, allow(hidden_override))]
fn sin(x: f32) -> f32 { x }
";

/// The workspace in `text`, with the crate `kernels` beside it.
fn workspace(text: &str) -> Scratch {
    Scratch::new(&format!("{KERNELS}{text}"))
}
