//! Build conditions on everything that can have one.

use crate::harness::check;

#[test]
fn on_items_modules_and_files() {
    check(
        r##"
use kernels::*;
#[cfg(feature = "a")] #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }
#[cfg(not(feature = "a"))] mod other;
mod gated;
#[cfg(all(feature = "a", feature = "b"))] #[device_override(table = Family)] fn sin(x: f32) -> f32 { x } //~ overwritten
#[cfg_attr(feature = "c", device_override(table = Family))] fn sin(x: f32) -> f32 { x } //~ overwritten
#[cfg_attr(unix, cfg(false))] #[device_override(table = Family)] fn cos(x: f32) -> f32 { x }
//- app/src/other.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }
//- app/src/gated.rs
#![cfg(unix)]
use kernels::*;
#[device_override(table = Family)] fn cos(x: f32) -> f32 { x }
"##,
    );
}

#[test]
fn on_imports() {
    check(
        r##"
use kernels::{Math, device_override, overlay_table};
#[overlay_table(Math)] struct Own;
#[cfg(feature = "a")] use kernels::Family as Chosen;
#[cfg(not(feature = "a"))] use Own as Chosen;
#[device_override(table = Chosen)] fn sqrt(x: f32) -> f32 { x }
#[cfg(feature = "a")] #[device_override(table = Own)] fn sqrt(x: f32) -> f32 { x }
#[device_override(table = Chosen)] fn sin(x: f32) -> f32 { x } //~ overwritten
#[device_override(table = Own)] fn sin(x: f32) -> f32 { x } //~ overwritten
#[cfg(feature = "b")] use Own as Sometimes;
#[device_override(table = Sometimes)] fn cos(x: f32) -> f32 { x } //~ invalid
"##,
    );
}

#[test]
fn on_interface_functions_and_aliases() {
    check(
        r##"
use kernels::*;
#[cfg(feature = "a")] type Real = f64;
#[cfg(not(feature = "a"))] type Real = f32;
#[overridable] trait Extra {
    #[cfg(feature = "b")] fn optional() {}
    #[cfg(feature = "b")] fn guarded() {}
    fn same(x: Real) {}
    fn fixed(x: f32) {}
}
#[overlay_table(Extra)] struct Own;
#[device_override(table = Own)] fn optional() {} //~ dead
#[cfg(feature = "b")] #[device_override(table = Own)] fn guarded() {}
#[device_override(table = Own)] fn same(x: Real) {}
#[device_override(table = Own)] fn fixed(x: Real) {} //~ signature
"##,
    );
}

#[test]
fn branching_macros() {
    check(
        r##"
use kernels::*;
cfg_select! {
    feature = "a" => { #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } }
    feature = "b" => { mod second; }
    _ => { #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } }
}
cfg_if::cfg_if! {
    if #[cfg(feature = "a")] { #[device_override(table = Family)] fn sin(x: f32) -> f32 { x } }
    else if #[cfg(feature = "b")] { #[device_override(table = Family)] fn cos(x: f32) -> f32 { x } } //~ overwritten
    else { #[device_override(table = Family)] fn sin(x: f32) -> f32 { x } }
}
#[cfg(feature = "c")] #[device_override(table = Family)] fn cos(x: f32) -> f32 { x } //~ overwritten
//- app/src/second.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }
"##,
    );
}

#[test]
fn guards_forbid_builds() {
    check(
        r##"
use kernels::*;
mod guards;
#[cfg(feature = "a")] #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }
#[cfg(feature = "b")] #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }
#[cfg(all(feature = "a", feature = "b"))] #[device_override(table = Family)] fn sin(x: f32) -> f32 { x } //~ unreachable
//- app/src/guards.rs
#[cfg(all(feature = "a", feature = "b"))]
compile_error!("choose one");
"##,
    );
}

#[test]
fn a_guard_on_every_build_hides_nothing() {
    check(
        r##"
use kernels::*;
compile_error!("not finished");
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
"##,
    );
}

#[test]
fn a_registration_is_loaded_only_where_it_is_named() {
    check(
        r##"
use kernels::*;
#[overlay_stack(tables(Family), implements(Math))] struct Device;
use named as _;
fn call() { through::nothing() }
// silent::nothing
mod local { mod silent { pub fn nothing() {} } fn call() { silent::nothing() } }
#[cfg(feature = "a")] extern crate sometimes;
//- app/Cargo.toml
named.path = "../named"
silent.path = "../silent"
through.path = "../through"
sometimes.path = "../sometimes"
//- named/src/lib.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }
//- silent/src/lib.rs
use kernels::*;
#[device_override(table = Family)] fn sin(x: f32) -> f32 { x } //~ unreachable
//- through/Cargo.toml
far.path = "../far"
//- through/src/lib.rs
pub fn nothing() { far::nothing() }
//- far/src/lib.rs
use kernels::*;
pub fn nothing() {}
#[device_override(table = Family)] fn cos(x: f32) -> f32 { x }
//- sometimes/src/lib.rs
use kernels::*;
#[device_override(table = Family)] fn tan(x: f32) -> f32 { x } //~ unreachable
"##,
    );
}

#[test]
fn a_crate_named_under_a_condition_inside_an_item_is_not_always_loaded() {
    check(
        r##"
use kernels::*;
#[overlay_stack(tables(Family), implements(Math))] struct Device;
#[cfg_attr(feature = "a", overlay_stack(tables(in_attribute::Table)))] struct Other;
fn call() { #[cfg(feature = "a")] { in_block::nothing(); } #[cfg(feature = "a")] let x = 1; after::nothing(); }
//- app/Cargo.toml
in_attribute.path = "../in_attribute"
in_block.path = "../in_block"
after.path = "../after"
//- in_attribute/src/lib.rs
use kernels::*;
#[overlay_table(Math)] pub struct Table;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ unreachable
//- in_block/src/lib.rs
use kernels::*;
pub fn nothing() {}
#[device_override(table = Family)] fn sin(x: f32) -> f32 { x } //~ unreachable
//- after/src/lib.rs
use kernels::*;
pub fn nothing() {}
#[device_override(table = Family)] fn cos(x: f32) -> f32 { x }
"##,
    );
}

#[test]
fn guards_in_macros_and_build_scripts() {
    check(
        r##"
use kernels::*;
#[macro_use] mod defined;
mod called;
#[cfg(feature = "a")] #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }
#[cfg(any(feature = "b", feature = "c"))] #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }
//- app/src/defined.rs
macro_rules! exclude { ($a:literal $b:literal) => { #[cfg(all(feature = $a, feature = $b))] compile_error!("choose"); } }
//- app/src/called.rs
exclude!("a" "b");
//- app/build.rs
fn main() { #[cfg(all(feature = "a", feature = "c"))] compile_error!("choose"); }
"##,
    );
}

#[test]
fn inner_attributes_and_parameters() {
    check(
        r##"
use kernels::*;
fn body() { #![cfg(unix)] #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } }
mod inline { #![cfg(windows)] #![path = "elsewhere"] mod file; }
#[device_override(table = Family)] fn sin(x: f32, #[cfg(any())] never: u8) -> f32 { x }
//- app/src/elsewhere/file.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }
"##,
    );
}
