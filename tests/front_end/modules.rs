//! Which files and blocks belong to a crate.

use crate::harness::check;

#[test]
fn both_file_styles_at_any_depth() {
    check(
        r##"
mod a;
mod r#type;
//- app/src/a.rs
mod b { pub mod c; }
//- app/src/a/b/c/mod.rs
mod d;
//- app/src/a/b/c/d.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
//- app/src/type.rs
use kernels::*;
#[device_override(table = Family)] fn r#sqrt(x: f32) -> f32 { x } //~ overwritten
"##,
    );
}

#[test]
fn path_attribute_in_every_position() {
    check(
        r##"
#[path = "elsewhere/one.rs"] mod first;
mod named;
#[path = "folder"] mod inline { #[path = "three.rs"] mod third; mod fourth; }
fn body() { #[path = "../../loose/five.rs"] mod fifth; }
//- app/src/elsewhere/one.rs
mod child;
//- app/src/elsewhere/child.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
//- app/src/named.rs
#[path = "beside.rs"] mod beside;
mod inline { #[path = "two.rs"] mod second; }
//- app/src/beside.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
//- app/src/named/inline/two.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
//- app/src/folder/three.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
//- app/src/folder/fourth.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
//- loose/five.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
"##,
    );
}

#[test]
fn conditional_paths_exclude_each_other() {
    check(
        r##"
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
//- app/src/unix.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }
//- app/src/windows.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }
//- app/src/system.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }
"##,
    );
}

#[test]
fn included_files() {
    check(
        r##"
use kernels::*;
include!("parts/one.in");
include!(concat!(env!("CARGO_MANIFEST_DIR"), "/two.rs"));
//- app/src/parts/one.in
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
mod below;
//- app/src/parts/below.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
//- app/two.rs
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
"##,
    );
}

#[test]
fn one_file_in_two_crates() {
    check(
        r##"
#[path = "../../shared.rs"] mod shared;
//- other/src/lib.rs
#[path = "../../shared.rs"] mod shared;
//- shared.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
"##,
    );
}

#[test]
fn items_in_bodies() {
    check(
        r##"
use kernels::*;
const _: () = {
    #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
};
struct Thing;
impl Thing {
    fn method(flag: bool) {
        if !(flag) {
            let _ = || {
                use kernels::Family as Local;
                #[device_override(table = Local)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
            };
        }
        #[cfg(feature = "a")]
        { #[device_override(table = Family)] fn sin(x: f32) -> f32 { x } }
        #[cfg(not(feature = "a"))]
        { #[device_override(table = Family)] fn sin(x: f32) -> f32 { x } }
    }
}
"##,
    );
}

#[test]
fn comments_and_strings_are_nothing() {
    check(
        r##"
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }
// #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }
/* /* nested */ #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } */
fn texts() -> (char, &'static str, &'static str) {
    ('}', "\" } #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }", r#"" } #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } \"#)
}
const TOKENS: &str = stringify!(#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x });
"##,
    );
}

#[test]
fn a_file_that_no_mod_reaches() {
    check(
        r##"
// mod forgotten;
//- app/src/forgotten.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ unreachable
//- app/tests/refusals.rs
const CASES: &str = "tests/ui/*.rs";
//- app/tests/ui/case.rs
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }
"##,
    );
}

#[test]
fn programs_never_meet() {
    check(
        r##"
//- app/src/main.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }
fn main() {}
//- app/src/bin/other.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }
fn main() {}
//- app/tests/first/main.rs
mod part;
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
//- app/tests/first/part.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
"##,
    );
}

#[test]
fn broken_file_hides_no_other() {
    check(
        r##"
fn half_typed( { //~ unchecked
mod first;
struct Unfinished
mod second;
//- app/src/first.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
fn wrong() { let = ; } //~ unchecked
//- app/src/second.rs
use kernels::*;
#[device_override(table = Family)] fn sin(x: f32) -> { x } //~ unchecked
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
"##,
    );
}

#[test]
fn broken_missing_and_generated_files() {
    check(
        r##"
use kernels::*;
mod absent; //~ unchecked
include!(concat!(env!("OUT_DIR"), "/generated.rs")); //~ unchecked
#[device_override(table = absent::Table)] fn sqrt(x: f32) -> f32 { x } //~ unchecked
//- plain/Cargo.toml
[package]
name = "plain"
//- plain/src/lib.rs
mod absent;
include!(concat!(env!("OUT_DIR"), "/generated.rs"));
"##,
    );
}

#[test]
fn stack_allows_its_crates_generated_file() {
    check(
        r##"
use kernels::*;
include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
#[overlay_stack(tables(Family), implements(Math), allow(unchecked_override))] struct Device;
"##,
    );
}

#[test]
fn a_macro_that_may_declare_the_module() {
    check(
        r#"
automod::dir!("src/parts"); //~ unchecked
//- app/src/parts/one.rs
#[kernels::device_override(table = kernels::Family)] fn sqrt(x: f32) -> f32 { x }
"#,
    );
}

#[test]
fn a_module_with_a_manifest_of_its_own() {
    check(
        r##"
mod gpu;
//- app/src/gpu.rs
mod shader;
//- app/src/gpu/shader/Cargo.toml
[package]
name = "shader"
//- app/src/gpu/shader/mod.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
"##,
    );
}

#[test]
fn a_stack_does_not_vouch_for_a_broken_file() {
    check(
        r##"
use kernels::*;
include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
#[overlay_stack(tables(Family), implements(Math), allow(unchecked_override))] struct Device;
fn half_typed( { //~ unchecked
"##,
    );
}
