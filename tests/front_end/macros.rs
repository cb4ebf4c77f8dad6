//! Overrides that macros generate, and macros that cannot be expanded.

use crate::harness::check;

#[test]
fn repetitions_point_at_the_call() {
    check(
        r##"
use kernels::*;
macro_rules! each {
    ($table:path: $($(#[$doc:meta])* $name:ident),* $(,)?) => {
        $($(#[$doc])* #[device_override(table = $table)] fn $name(x: f32) -> f32 { x })*
    };
}
each!(Family: //~ overwritten
    /// Documented.
    sqrt, sin,);
each!(kernels::Family: cos);
each!(Family: tan, tan); //~ overwritten
#[device_override(table = Family)] fn sin(x: f32) -> f32 { x } //~ overwritten
"##,
    );
}

#[test]
fn across_crates() {
    check(
        r##"
mod quiet;
#[macro_use] extern crate maker;
by_name!(sin); //~ overwritten
use maker::by_name as renamed;
renamed!(sin); //~ overwritten
//- app/src/quiet.rs
maker::all!(); //~ overwritten
//- app/Cargo.toml
maker.path = "../maker"
//- maker/src/lib.rs
pub use kernels as k;
mod deep;
mod plain;
//- maker/src/plain.rs
#[macro_export] macro_rules! names { ($($then:tt)*) => { $($then)*!(sqrt sin); } }
//- maker/src/deep.rs
#[macro_export] macro_rules! all { () => { $crate::names!($crate::by_name); } }
#[macro_export(local_inner_macros)] macro_rules! by_name {
    () => {};
    ($name:ident $($rest:ident)*) => {
        #[$crate::k::device_override(table = $crate::k::Family, of = $crate::k::Math)]
        fn $name(x: f32) -> f32 { x }
        by_name!($($rest)*);
    };
}
"##,
    );
}

#[test]
fn textual_scope_and_shadowing() {
    check(
        r##"
use kernels::*;
#[macro_use] mod defined;
make!(); //~ overwritten
macro_rules! make { () => { #[device_override(table = Family)] fn sin(x: f32) -> f32 { x } } }
mod private { macro_rules! make { () => { #[device_override(table = Family)] fn cos(x: f32) -> f32 { x } } } }
mod later;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
#[device_override(table = Family)] fn sin(x: f32) -> f32 { x } //~ overwritten
#[device_override(table = Family)] fn cos(x: f32) -> f32 { x }
//- app/src/defined.rs
macro_rules! make { () => { #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } } }
//- app/src/later.rs
use kernels::*;
fn body() { let _ = make_block(); make!(); } //~ overwritten
fn make_block() {}
"##,
    );
}

#[test]
fn by_path_before_its_definition() {
    check(
        r##"
mod early;
mod late;
//- app/src/early.rs
use kernels::*;
crate::late::make!(f32 i32 f32); //~ overwritten
//- app/src/late.rs
macro_rules! inner { ($($t:ty)*) => { $(#[device_override(table = Family, of = Pow<$t>)] fn pow(x: $t) -> $t { x })* } }
pub(crate) use inner as make;
"##,
    );
}

#[test]
fn macros_that_define_macros_modules_and_tables() {
    check(
        r##"
use kernels::*;
macro_rules! backend {
    ($table:ident, $register:ident, $d:tt) => {
        #[overlay_table(Math)] pub struct $table;
        macro_rules! $register { ($d name:ident) => { #[device_override(table = crate::$table)] fn $d name(x: f32) -> f32 { x } } }
    };
}
backend!(Own, register, $);
macro_rules! modules { ($($name:ident)*) => { $(mod $name;)* } }
modules!(first);
macro_rules! gated { ($($item:item)*) => { $(#[cfg(feature = "a")] $item)* } }
gated! { mod second; pub use crate::Own as Again; }
//- app/src/first.rs
use kernels::*;
register!(sqrt); //~ overwritten
#[cfg(not(feature = "a"))] register!(sin);
//- app/src/second.rs
use kernels::*;
#[device_override(table = crate::Again)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
register!(sin);
"##,
    );
}

#[test]
fn a_definition_for_each_build() {
    check(
        r##"
use kernels::*;
#[cfg(feature = "a")] macro_rules! make { () => { #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } } }
#[cfg(not(feature = "a"))] macro_rules! make { () => { #[device_override(table = Family)] fn sin(x: f32) -> f32 { x } } }
make!(); //~ overwritten
#[cfg(not(feature = "a"))] #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }
#[device_override(table = Family)] fn sin(x: f32) -> f32 { x } //~ overwritten
"##,
    );
}

#[test]
fn an_allow_in_a_macro_serves_all_its_calls() {
    check(
        r##"
use kernels::*;
#[overlay_table(Math)] struct High;
#[overlay_stack(tables(High, Low), implements(Math))] struct Device;
#[overlay_table(Math)] struct Low;
#[device_override(table = Low)] fn sqrt(x: f32) -> f32 { x }
macro_rules! high { ($name:ident) => { #[device_override(table = High, allow(hidden_override))] fn $name(x: f32) -> f32 { x } } }
high!(sin);
high!(sqrt);
"##,
    );
}

#[test]
fn what_cannot_be_expanded() {
    check(
        r##"
use kernels::*;
procedural::wrap! { #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } } //~ unchecked
#[procedural::rewrite] #[device_override(table = Family)] fn placeholder() {} //~ unchecked
procedural::generate!(); //~ unchecked
macro_rules! strict { (only) => { #[device_override(table = Family)] fn sin(x: f32) -> f32 { x } } }
strict!(other); //~ unchecked
nowhere! { #[device_override(table = Family)] fn cos(x: f32) -> f32 { x } } //~ unchecked
//- app/Cargo.toml
procedural.path = "../procedural"
//- procedural/Cargo.toml
[package]
name = "procedural"
edition = "2024"
[lib]
proc-macro = true
//- procedural/src/lib.rs
use proc_macro::TokenStream;
#[proc_macro] pub fn generate(_: TokenStream) -> TokenStream { quote!(#[device_override(table = Family)] fn tan(x: f32) -> f32 { x }) }
"##,
    );
}

#[test]
fn ordinary_macros_raise_nothing() {
    check(
        r##"
use kernels::*;
macro_rules! table { () => { #[inline] #[device_override(table = Family)] #[some::profile] fn sqrt(x: f32) -> f32 { x } } }
table!();
#[derive(Clone, some::Serialize)] #[serde(transparent)] #[overlay_table(Math)] struct Own;
flags::bitflags! { struct Flags: u8 { const A = 1; } }
thread_local!(static COUNT: u8 = 0);
#[some::main] fn main() { let table = 1; println!("{}", table != 2); }
//- flags/src/lib.rs
#[macro_export] macro_rules! bitflags { (struct $name:ident: $($rest:tt)*) => { struct $name; } }
"##,
    );
}

#[test]
fn a_procedural_crate_that_only_uses_the_attributes_writes_none() {
    check(
        r#"
procedural::plain!();
//- app/Cargo.toml
procedural.path = "../procedural"
//- procedural/Cargo.toml
[lib]
proc-macro = true
//- procedural/src/lib.rs
use kernels::*;
#[proc_macro] pub fn plain(input: proc_macro::TokenStream) -> proc_macro::TokenStream { input }
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
"#,
    );
}

#[test]
fn macros_that_bring_in_files_from_elsewhere() {
    check(
        r#"
macro_rules! bring { ($file:literal) => { mod inner { include!($file); } } }
macro_rules! relay { ($file:literal) => { bring!($file); } }
macro_rules! redirect { ($file:literal) => { #[path = $file] mod far; } }
mod first;
mod second;
//- app/src/first.rs
relay!("part.in");
//- app/src/second.rs
redirect!("../../loose.rs");
//- app/src/part.in
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
//- loose.rs
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
"#,
    );
}

#[test]
fn a_macro_that_calls_its_callers_macro() {
    check(
        r##"
use kernels::*;
macro_rules! one { ($name:ident) => { #[device_override(table = Family)] fn $name(x: f32) -> f32 { x } } }
mod listed;
#[device_override(table = Family)] fn sin(x: f32) -> f32 { x } //~ overwritten
//- app/src/listed.rs
use kernels::*;
lists::each!(); //~ overwritten
//- app/Cargo.toml
lists.path = "../lists"
//- lists/src/lib.rs
#[macro_export] macro_rules! each { () => { one!(sqrt); one!(sin); } }
"##,
    );
}

#[test]
fn built_in_macros_under_other_names() {
    check(
        r#"
mod renamed;
mod handed;
//- app/src/renamed.rs
use std::include as splice;
splice!("part.in");
//- app/src/handed.rs
macro_rules! call { ($name:ident) => { $name!("part.in"); } }
call!(include);
//- app/src/part.in
use kernels::*;
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
"#,
    );
}

#[test]
fn a_macro_is_not_cleared_by_its_name() {
    check(
        r#"
use kernels::*;
macro_rules! quote { ($($item:item)*) => { $($item)* } }
quote! { #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } } //~ overwritten
#[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x } //~ overwritten
undefined!(sin); //~ unchecked
"#,
    );
}

#[test]
fn generated_files_matter_where_the_attributes_can_be_named() {
    check(
        r#"
//- facade/src/lib.rs
use device_overlay as overlay;
pub use overlay::*;
//- private/src/lib.rs
use device_overlay::*;
const DATA: &[u8] = &include!(concat!(env!("OUT_DIR"), "/data.rs"));
//- written/src/lib.rs
const _: () = include!(concat!(env!("OUT_DIR"), "/block.rs")); //~ unchecked
//- written/block.txt
{ #[kernels::device_override(table = kernels::Family)] fn sqrt(x: f32) -> f32 { x } }
//- exposed/Cargo.toml
[package]
name = "exposed"
[dependencies]
facade.path = "../facade"
//- exposed/src/lib.rs
include!(concat!(env!("OUT_DIR"), "/items.rs")); //~ unchecked
//- shielded/Cargo.toml
[package]
name = "shielded"
[dependencies]
plain.path = "../plain"
//- shielded/src/lib.rs
include!(concat!(env!("OUT_DIR"), "/items.rs"));
//- plain/Cargo.toml
[package]
name = "plain"
edition = "2024"
[dependencies]
device-overlay = "0.1"
//- plain/src/lib.rs
use device_overlay::*;
pub use std::prelude;
"#,
    );
}
