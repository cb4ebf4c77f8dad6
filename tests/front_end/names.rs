//! Paths resolve as they do in rustc.

use crate::harness::check;

#[test]
fn two_tables_of_one_name_are_two() {
    check(
        r##"
mod a {
    use kernels::*;
    #[overlay_table(Math)] pub struct Own;
    #[device_override(table = Own)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
}
mod b {
    use kernels::*;
    #[overlay_table(Math)] pub struct Own;
    #[device_override(table = self::Own)] fn sqrt(x: f32) -> f32 { x }
    #[device_override(table = super::a::Own)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
}
"##,
    );
}

#[test]
fn renames_and_chains_of_reexports() {
    check(
        r##"
extern crate kernels as k;
mod inner {
    use ::k::{self as again, Math};
    use device_overlay::device_override as replace;
    #[replace(table = again::Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
    #[relay::swap(table = relay::deep::Renamed)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
}
mod far;
//- app/src/far.rs
use relay::{swap, deep::*};
#[swap(table = Renamed, of = kernels::Math)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
//- app/Cargo.toml
relay.path = "../relay"
//- relay/src/lib.rs
pub use kernels::device_override as swap;
mod hidden { pub use kernels::Family as Renamed; }
pub mod deep { pub use crate::hidden::*; }
"##,
    );
}

#[test]
fn a_declaration_shadows_a_glob() {
    check(
        r##"
use kernels::*;
#[overlay_table(Math)] pub struct Family;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }
#[device_override(table = kernels::Family)] fn sqrt(x: f32) -> f32 { x }
"##,
    );
}

#[test]
fn globs_pass_on_only_what_they_see() {
    check(
        r##"
mod private {
    #[kernels::overlay_table(kernels::Math)] struct Family;
}
mod hushed { use crate::own::*; }
mod own {
    #[kernels::overlay_table(kernels::Math)] pub struct Family;
    #[kernels::device_override(table = Family, of = kernels::Math)] fn sqrt(x: f32) -> f32 { x }
}
use private::*;
use hushed::*;
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
mod child {
    use super::*;
    #[device_override(table = kernels::Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
}
"##,
    );
}

#[test]
fn globs_that_need_each_other() {
    check(
        r##"
use second::*;
use first::*;
use zeroth::*;
mod zeroth { pub mod first { pub mod second { pub use kernels::*; pub use crate::*; } } }
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
"##,
    );
}

#[test]
fn import_cycles_end() {
    check(
        r##"
use kernels::*;
mod a { pub use crate::b::Table; pub use crate::b::*; }
mod b { pub use crate::a::Table; pub use crate::a::*; }
#[device_override(table = a::Table)] fn sqrt(x: f32) -> f32 { x } //~ invalid
"##,
    );
}

#[test]
fn edition_2015() {
    check(
        r##"
//- old/Cargo.toml
[package]
name = 'old'
edition = '2015'
[dependencies]
kernels.path = '../kernels'
//- old/src/lib.rs
#[macro_use] extern crate device_overlay;
extern crate kernels;
mod tables { pub use kernels::{Family, Math}; }
mod inner {
    use tables::{Family, Math};
    #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
    #[device_override(table = ::tables::Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
    trait Anonymous { fn method(u8); }
}
"##,
    );
}

#[test]
fn someone_elses_attribute_is_not_ours() {
    check(
        r##"
use foreign::device_override;
#[device_override(anything at all)] fn sqrt() {}
//- app/Cargo.toml
foreign.path = "../foreign"
//- foreign/Cargo.toml
[package]
name = "foreign"
edition = "2024"
[lib]
proc-macro = true
//- foreign/src/lib.rs
use proc_macro::TokenStream;
#[proc_macro_attribute] pub fn device_override(_: TokenStream, item: TokenStream) -> TokenStream { item }
"##,
    );
}

#[test]
fn instances_compare_by_meaning() {
    check(
        r##"
use kernels::*;
type Real = f32;
type Pair<T> = (T, T);
pub struct Wrapper<T = u8>(T);
const FOUR: usize = 4;
#[device_override(table = Family, of = Pow<Real>)] fn pow(x: f32) -> Real { x } //~ overwritten
#[device_override(table = Family, of = Pow<core::primitive::f32>)] fn pow(x: f32) -> f32 { x } //~ overwritten
#[device_override(table = Family, of = Pow<Pair<i8>>)] fn pow(x: (i8, i8)) -> (i8, i8) { x } //~ overwritten
#[device_override(table = Family, of = Pow<(i8, i8)>)] fn pow(x: Pair<i8>) -> Pair<i8> { x } //~ overwritten
#[device_override(table = Family, of = Pow<Wrapper>)] fn pow(x: Wrapper) -> Wrapper { x } //~ overwritten
#[device_override(table = Family, of = Pow<Wrapper<u8>>)] fn pow(x: Wrapper) -> Wrapper { x } //~ overwritten
#[device_override(table = Family, of = Pow<[u8; FOUR]>)] fn pow(x: [u8; 4]) -> [u8; 4] { x } //~ overwritten
#[device_override(table = Family, of = Pow<[u8; 0x4]>)] fn pow(x: [u8; 4]) -> [u8; 4] { x } //~ overwritten
#[device_override(table = Family, of = Pow<Option<u8>>)] fn pow(x: Option<u8>) -> Option<u8> { x } //~ overwritten
#[device_override(table = Family, of = Pow<core::option::Option<u8>>)] fn pow(x: Option<u8>) -> Option<u8> { x } //~ overwritten
#[device_override(table = Family, of = Pow<Wrapper<i8>>)] fn pow(x: Wrapper<i8>) -> Wrapper<i8> { x }
#[device_override(table = Family, of = Pow<U>)] fn pow<U>(x: U) -> U { x }
"##,
    );
}

#[test]
fn composed_and_decomposed_letters_are_one_name() {
    check(
        "use kernels::*;
        #[overridable] trait Shapes { fn carr\u{e9}() {} }
        #[overlay_table(Shapes)] struct Caf\u{e9};
        #[device_override(table = Caf\u{e9})] fn carr\u{e9}() {} //~ overwritten
        #[device_override(table = Cafe\u{301})] fn carre\u{301}() {} //~ overwritten",
    );
}

#[test]
fn other_spellings_of_one_instance() {
    check(
        r##"
use kernels::*;
const FOUR: usize = 1 << 2;
use core::num::*;
#[device_override(table = Family, of = Pow<Wrapping<u8>>)] fn pow(x: Wrapping<u8>) -> Wrapping<u8> { x } //~ overwritten
#[device_override(table = Family, of = Pow<std::num::Wrapping<u8>>)] fn pow(x: Wrapping<u8>) -> Wrapping<u8> { x } //~ overwritten
#[overlay_table(Pow)] struct T0;
#[device_override(table = T0, of = Pow<[u8; 2 + 2]>)] fn pow(x: [u8; 2 + 2]) -> [u8; 2 + 2] { x } //~ overwritten
#[device_override(table = T0, of = Pow<[u8; FOUR]>)] fn pow(x: [u8; FOUR]) -> [u8; FOUR] { x } //~ overwritten
#[overlay_table(Pow)] struct T1;
#[device_override(table = T1, of = Pow<core::ffi::c_int>)] fn pow(x: core::ffi::c_int) -> core::ffi::c_int { x } //~ overwritten
#[device_override(table = T1, of = Pow<i32>)] fn pow(x: i32) -> i32 { x } //~ overwritten
#[overlay_table(Pow)] struct T2;
#[device_override(table = T2, of = Pow<core::ffi::c_long>)] fn pow(x: core::ffi::c_long) -> core::ffi::c_long { x } //~ overwritten
#[device_override(table = T2, of = Pow<std::os::raw::c_long>)] fn pow(x: std::os::raw::c_long) -> std::os::raw::c_long { x } //~ overwritten
#[overlay_table(Pow)] struct T3;
#[device_override(table = T3, of = Pow<fn(u8) -> ()>)] fn pow(x: fn(u8) -> ()) -> fn(u8) -> () { x } //~ overwritten
#[device_override(table = T3, of = Pow<fn(x: u8)>)] fn pow(x: fn(x: u8)) -> fn(x: u8) { x } //~ overwritten
#[overlay_table(Pow)] struct T4;
#[device_override(table = T4, of = Pow<core::num::NonZeroU32>)] fn pow(x: core::num::NonZeroU32) -> core::num::NonZeroU32 { x } //~ overwritten
#[device_override(table = T4, of = Pow<std::num::NonZero<u32>>)] fn pow(x: std::num::NonZero<u32>) -> std::num::NonZero<u32> { x } //~ overwritten
#[overlay_table(Pow)] struct T5;
#[device_override(table = T5, of = Pow<std::collections::HashMap<u8, u8>>)] fn pow(x: std::collections::HashMap<u8, u8>) -> std::collections::HashMap<u8, u8> { x } //~ overwritten
#[device_override(table = T5, of = Pow<std::collections::hash_map::HashMap<u8, u8>>)] fn pow(x: std::collections::hash_map::HashMap<u8, u8>) -> std::collections::hash_map::HashMap<u8, u8> { x } //~ overwritten
"##,
    );
}

#[test]
fn paths_in_unresolved_types_are_resolved() {
    check(
        r##"
use kernels::*;
trait Wide { type Of; }
impl Wide for u8 { type Of = u16; }
#[device_override(table = Family, of = Pow<<u8 as Wide>::Of>)] fn pow(x: u16) -> u16 { x } //~ overwritten
mod inner {
    use kernels::*;
    use super::Wide as Renamed;
    #[device_override(table = Family, of = Pow<<u8 as Renamed>::Of>)] fn pow(x: u16) -> u16 { x } //~ overwritten
}
"##,
    );
}
