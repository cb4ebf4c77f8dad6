//! What the attributes' arguments mean, and what the macros would refuse.

use crate::harness::check;

#[test]
fn a_module_of_overrides() {
    check(
        r##"
use kernels::*;
#[device_override(table = Family)]
mod quirks {
    fn sqrt(x: f32) -> f32 { x } //~ overwritten
    #[cfg(feature = "a")] pub fn sin(x: f32) -> f32 { x }
    #[kernels::device_override(table = super::Own, of = kernels::Math)] fn cos(x: f32) -> f32 { x }
    mod helpers { fn tan() {} }
    fn sqirt(x: f32) -> f32 { x } //~ dead
}
#[overlay_table(Math)] struct Own;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
#[cfg(not(feature = "a"))] #[device_override(table = Family)] fn sin(x: f32) -> f32 { x }
#[device_override(table = Family)] fn cos(x: f32) -> f32 { x }
"##,
    );
}

#[test]
fn refusals_of_overrides() {
    check(
        r##"
use kernels::*;
struct Plain;
#[overridable] trait Other { fn sqrt(x: f32) -> f32 { x } }
#[overlay_table(Math, Other)] struct Both;
#[overlay_stack(tables(Both), implements(Math))] struct Device;
#[device_override(table = Plain)] fn sin(x: f32) -> f32 { x } //~ invalid
#[device_override(table = Device)] fn sin(x: f32) -> f32 { x } //~ invalid
#[device_override(table = Nowhere)] fn sin(x: f32) -> f32 { x } //~ invalid
#[device_override(tabel = Both)] fn sin(x: f32) -> f32 { x } //~ invalid
#[device_override] fn sin(x: f32) -> f32 { x } //~ invalid
#[device_override(table = Both)] fn sqrt(x: f32) -> f32 { x } //~ invalid
#[device_override(table = Both)] unsafe fn sin(x: f32) -> f32 { x } //~ invalid
#[device_override(table = Both, allow(nothing))] fn cos(x: f32) -> f32 { x } //~ invalid
#[device_override(table = Both, of = Pow<f32>)] fn pow(x: f32) -> f32 { x } //~ invalid
#[device_override(table = Both, of = Math<f32>)] fn tan(x: f32) -> f32 { x } //~ invalid
#[device_override(table = Both)] struct NoFunction; //~ invalid
//- other/Cargo.toml
sealed.path = "../sealed"
//- other/src/lib.rs
use kernels::*;
#[device_override(table = sealed::Sealed)] fn sin(x: f32) -> f32 { x } //~ invalid
#[device_override(table = Family)] fn pow(x: f32) -> f32 { x } //~ invalid
//- sealed/src/lib.rs
#[kernels::overlay_table(kernels::Math)] pub struct Sealed;
"##,
    );
}

#[test]
fn refusals_of_stacks() {
    check(
        r##"
use kernels::*;
use kernels::Family as Again;
#[overridable] trait Needy { fn lane() -> u32; }
#[overlay_stack(tables(Family), implements(Math))] struct Low;
#[overlay_stack(tables(Family, Again), implements(Math))] struct Twice; //~ invalid
#[overlay_stack(tables(Family, Low), implements(Math))] struct Through; //~ invalid
#[overlay_stack(tables(Second), implements(Needy))] struct First;
#[overlay_stack(tables(First), implements(Needy))] struct Second; //~ invalid
#[overlay_stack(tables(Family), implements(Clone))] struct NoInterface; //~ invalid
#[overlay_stack(tables(Family), implements(Pow))] struct NoInstance; //~ invalid
"##,
    );
}

#[test]
fn signatures() {
    check(
        r##"
use kernels::*;
pub struct Index(u32);
mod other { pub struct Index(u32); }
#[overridable] trait Shapes {
    fn same<T: Copy, const N: usize>(x: &[T; N], i: Index) -> Option<T> { None }
    fn named(i: Index) {}
    fn counted(a: u8) {}
    fn result() -> u8 { 0 }
    fn generic<T>(x: T) {}
    fn unit() {}
}
#[overlay_table(Shapes, Pow)] struct Own;
#[device_override(table = Own)] mod all {
    use super::*;
    fn same<'a, U: Copy, const M: usize>(x: &'a [U; M], i: crate::Index) -> core::option::Option<U> { None }
    fn named(i: other::Index) {} //~ signature
    fn counted() {} //~ signature
    fn result() {} //~ signature
    fn generic(x: u8) {} //~ signature
    fn unit() -> () {}
}
#[device_override(table = Own, of = Pow<i8>)] fn pow(x: u8) -> i8 { 0 } //~ signature
"##,
    );
}

#[test]
fn extensions_in_third_crates() {
    check(
        r##"
use kernels::*;
#[overlay_table(Index)] struct Own;
#[overlay_stack(tables(Own), implements(Index))] struct Device;
#[device_override(table = Own)] fn skipping<C: Context>(context: &C) -> bool { true } //~ shadowed
#[device_override(table = Own)] fn anonymous(context: &impl Context) -> bool { true } //~ shadowed
#[device_override(table = Own)] fn asking<C: Context>(context: &C) -> bool { ask(context) }
#[device_override(table = Own)] fn unrelated<C: Context>(context: &C, other: Plain) -> bool { true }
fn ask<C: Context>(context: &C) -> bool { context.is_valid() }
//- kernels/src/lib.rs
pub use device_overlay::*;
pub trait Valid { fn is_valid(&self) -> bool { true } }
pub trait Context: Valid + Clone {}
pub struct Plain;
impl Valid for Plain { fn is_valid(&self) -> bool { false } }
#[overridable] pub trait Index {
    fn skipping<C: Context>(context: &C) -> bool { context.is_valid() }
    fn anonymous(context: &impl Context) -> bool { Valid::is_valid(context) }
    fn asking<C: Context>(context: &C) -> bool { C::is_valid(context) }
    fn unrelated<C: Context>(context: &C, other: Plain) -> bool { let _ = context.clone(); other.is_valid() }
}
//- ocean/src/lib.rs
mod grid;
//- ocean/src/grid.rs
struct Cells;
macro_rules! check { ($t:ty) => { impl kernels::Valid for $t { fn is_valid(&self) -> bool { false } } } }
check!(Cells);
"##,
    );
}

#[test]
fn an_override_in_an_impl() {
    check(
        r##"
use kernels::*;
struct Thing;
impl Thing { #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } } //~ invalid
"##,
    );
}
