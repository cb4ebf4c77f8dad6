//! `tables` and `--fix` on devices that are generic, or that have overrides tied to them.

use snapbox::{assert_data_eq, str};

use crate::workspace;

#[test]
fn tables_has_one_row_for_an_instance_that_each_device_has_in_its_own_way() {
    let scratch = workspace(
        "//- gpu/src/lib.rs
use kernels::*;
#[overridable] pub trait Ops<B> { fn relu(&self) {} }
#[overlay_table(Ops, Pow)] pub struct Fast;
#[overlay_table(Ops)] pub struct Arrays;
#[overlay_table(Ops)] pub struct Tape;
#[overlay_stack(tables(#[cfg(feature = \"a\")] Fast, Arrays), implements(Ops<Self>))] pub struct Cpu;
#[overlay_stack(tables(Tape))] pub struct Autodiff<B>(B);
#[overlay_stack(implements(Pow<f32>))] pub struct Plain;
#[overlay_stack] impl<T> Pow<T> for Cpu {}
#[overlay_stack] impl<B, T> Pow<T> for Autodiff<B> {}
#[device_override(table = Fast, of = Pow<T>)] fn pow<T>(x: T) -> T { x }
#[device_override(table = Fast, of = Ops<Self>, hides(Arrays))] fn relu(&self) {}
#[device_override(table = Arrays)] impl Ops<Cpu> for Cpu { fn relu(&self) {} }
#[overlay_stack] #[device_override(table = Tape)]
impl<B> Ops<Autodiff<B>> for Autodiff<B> { fn relu(&self) { Next::relu(self) } }",
    );
    scratch.lint(&["-D", "warnings"]).expect(0);
    let tables = |arguments: &[&str]| scratch.lint(&[&["tables"], arguments].concat()).expect(0);
    assert_data_eq!(
        tables(&[]).stdout,
        str![[r#"
Autodiff: Tape, base
Cpu: Fast [gpu/a], Arrays, base
Plain: base

Ops         Autodiff     Cpu                    Plain
relu<Self>  Tape > base  Fast [gpu/a] (Arrays)  -
                         Arrays [not gpu/a]

Pow         Autodiff     Cpu                    Plain
pow<T>      base         Fast [gpu/a]           -
                         base [not gpu/a]
pow<f32>    base         Fast [gpu/a]           base
                         base [not gpu/a]

A>B  A calls B through `Next`
A(B) A hides B
-    the stack does not implement it

"#]]
    );
    assert_data_eq!(
        tables(&["--function", "relu"]).stdout,
        str![[r#"
gpu::Ops::relu<Self> on gpu::Autodiff
  runs   gpu::Tape            gpu/src/lib.rs:15:47
  then   the base definition  gpu/src/lib.rs:2:38

gpu::Ops::relu<Self> on gpu::Cpu
  runs   gpu::Fast    gpu/src/lib.rs:12:68  [gpu/a]
  hides  gpu::Arrays  gpu/src/lib.rs:13:63
  runs   gpu::Arrays  gpu/src/lib.rs:13:63  [not gpu/a]

gpu::Ops::relu<Self> on gpu::Plain
  not implemented

"#]]
    );
}

#[test]
fn tied_overrides_move_out_of_a_shared_table_and_each_device_runs_its_own() {
    let back_end = |name: &str, value: u32| {
        format!(
            "//- {name}/src/lib.rs
use kernels::*;
#[overlay_table(Math)] pub struct Own;
#[overlay_stack(tables(#[cfg(not(feature = \"a\"))] Own, #[cfg(not(feature = \"a\"))] Family))]
pub struct Device<R>(pub R);
#[overlay_stack]
#[device_override(table = Family)]
impl<R> Math for Device<R> {{
    fn sqrt(_: f32) -> f32 {{ {value}.0 }}
    fn sin(x: f32) -> f32 {{ Self::sqrt(x) * 10.0 }}
}}
"
        )
    };
    let app = "//- app/src/main.rs
        use kernels::Math;
        fn main() { println!(\"{:?}\", [x::Device::<u8>::sin(0.0), y::Device::<u8>::sin(0.0)]); }";
    let scratch = workspace(&format!("{}{}{app}", back_end("x", 1), back_end("y", 2)));
    scratch.lint(&[]).expect(1).says("overridden twice");
    scratch.lint(&["--fix", "--allow-no-vcs"]).expect(0);
    assert!(scratch.read("y/src/lib.rs").contains("(table = Own)]"));
    let ran = scratch.cargo(&["run", "--quiet"]).expect(0);
    assert_eq!((&*ran.stdout, &*ran.stderr), ("[10.0, 20.0]\n", ""));
}

#[test]
fn nothing_moves_to_a_table_that_some_builds_leave_out_of_the_stack() {
    let scratch = workspace(
        "//- gpu/src/lib.rs
use kernels::*;
#[overlay_table(Math)] pub struct Own;
#[overlay_stack(tables(#[cfg(feature = \"a\")] Own, Family), implements(Math))] pub struct Device;
#[device_override(table = Family)] impl Math for Device { fn sqrt(x: f32) -> f32 { x } }",
    );
    let before = scratch.read("gpu/src/lib.rs");
    let output = scratch.lint(&["--fix", "--allow-no-vcs"]).expect(0);
    output.says("warning[foreign-table]");
    assert_eq!(scratch.read("gpu/src/lib.rs"), before);
}
