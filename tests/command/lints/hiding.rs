//! `hidden-override`, `shadowed-extension` and `unused-allow`.

use super::check;

#[test]
fn a_pair_is_reported_once_with_its_stacks_and_nothing_under_it() {
    check(
        "
        #[device_override(table = A)] fn sin(x: f32) -> f32 { x } //~ hidden
        #[device_override(table = B)] fn sin(x: f32) -> f32 { x }
        #[device_override(table = C)] fn sin(x: f32) -> f32 { x }
        #[overlay_stack(tables(A, B, C), implements(Math))] pub struct One;
        #[overlay_stack(tables(One), implements(Math))] pub struct Two;",
    )
    .says("hides the override in `gpu::B`")
    .says("in the stacks `gpu::One` and `gpu::Two`");
}

#[test]
fn next_passes_the_question_down_and_hides_answers_it_for_one_table() {
    check("
        #[device_override(table = A)] fn sin(x: f32) -> f32 { if x > 0.0 { Next::sin(x) } else { x } }
        #[device_override(table = B)] fn sin(x: f32) -> f32 { x } //~ hidden
        #[device_override(table = C)] fn sin(x: f32) -> f32 { x }
        #[device_override(table = A, hides(B))] fn cos(x: f32) -> f32 { x }
        #[device_override(table = B)] fn cos(x: f32) -> f32 { x }
        #[device_override(table = C)] fn cos(x: f32) -> f32 { x }
        #[device_override(table = A, hides(C))] fn sqrt(x: f32) -> f32 { x } //~ hidden
        #[device_override(table = B)] fn sqrt(x: f32) -> f32 { x }
        #[device_override(table = C)] fn sqrt(x: f32) -> f32 { x }
        #[overlay_stack(tables(A, B, C), implements(Math))] pub struct D;");
}

#[test]
fn conditions_decide_which_override_is_next_below() {
    check(r#"
        #[device_override(table = A, hides(B))] fn sin(x: f32) -> f32 { x } //~ hidden
        #[cfg(not(feature = "a"))] #[device_override(table = B, hides(C))] fn sin(x: f32) -> f32 { x }
        #[device_override(table = C)] fn sin(x: f32) -> f32 { x }
        #[cfg(unix)] #[device_override(table = A)] fn cos(x: f32) -> f32 { x }
        #[cfg(windows)] #[device_override(table = B)] fn cos(x: f32) -> f32 { x }
        #[overlay_stack(tables(A, B, C), implements(Math))] pub struct D;"#)
    .says("cargo check -p gpu --features a");
}

#[test]
fn specific_over_general_is_fine_and_general_over_specific_is_not() {
    check(
        "
        #[device_override(table = A, of = Pow<u8>)] fn pow(x: u8) -> u8 { x }
        #[device_override(table = B, of = Pow<T>)] fn pow<T>(x: T) -> T { x } //~ shadowed
        #[device_override(table = B, of = Pow<i8>)] fn pow(x: i8) -> i8 { x } //~ hidden
        #[device_override(table = C, of = Pow<i8>)] fn pow(x: i8) -> i8 { x }
        #[device_override(table = C, of = Pow<f32>)] fn pow(x: f32) -> f32 { x }
        #[overlay_stack(tables(A, B, C), implements(Pow<f32>))] pub struct D;",
    )
    .says("shadows the more specific `pow<f32>`");
}

const CONTEXT: &str = "
//- launch/src/lib.rs
pub trait Context { fn has(&self) -> bool; }
pub fn ask(context: &impl Context) -> bool { context.has() }
#[device_overlay::overridable] pub trait Valid<C: Context> { fn valid(c: &C) -> bool { c.has() } }
pub struct Plain;
impl Context for Plain { fn has(&self) -> bool { true } }
//- ocean/src/lib.rs
pub struct Wet;
impl launch::Context for Wet { fn has(&self) -> bool { false } }
//- x/src/lib.rs
use {device_overlay::*, launch::*};
#[overlay_table(Valid)] pub struct X;
";

#[test]
fn an_extension_is_skipped_only_if_nothing_leads_to_its_method() {
    let general = |body| {
        format!(
            "{CONTEXT}#[device_override(table = X, of = Valid<C>)] fn valid<C: Context>(c: &C) -> bool {body}"
        )
    };
    check(&general("{ true } //~ shadowed")).says("ocean/src/lib.rs:2:35");
    for body in [
        "{ c.has() }",
        "{ Context::has(c) }",
        "{ Next::valid(c) }",
        "{ ask(c) }",
    ] {
        check(&general(body));
    }
    check(&format!(
        "{CONTEXT}#[device_override(table = X, of = Valid<Plain>)] fn valid(_: &Plain) -> bool {{ true }}"
    ));
}

#[test]
fn an_allow_works_on_either_override_or_on_the_stack() {
    for allowed in 0..3 {
        let [high, low, stack] = [0, 1, 2].map(|it| {
            if it == allowed {
                ", allow(hidden_override)"
            } else {
                ""
            }
        });
        check(&format!(
            "
            #[device_override(table = A{high})] fn sin(x: f32) -> f32 {{ x }}
            #[device_override(table = B{low})] fn sin(x: f32) -> f32 {{ x }}
            #[overlay_stack(tables(A, B), implements(Math){stack})] pub struct D;"
        ));
    }
}

#[test]
fn a_waiver_is_in_use_if_any_build_or_any_function_under_it_needs_it() {
    check("
        #[device_override(table = A, allow(hidden_override), hides(C))]
        mod both { fn sin(x: f32) -> f32 { x } fn cos(x: f32) -> f32 { x } }
        #[cfg(windows)] #[device_override(table = B)] fn sin(x: f32) -> f32 { x }
        #[device_override(table = C)] fn cos(x: f32) -> f32 { x }
        #[cfg(unix)] #[device_override(table = A, hides(B))] fn sqrt(x: f32) -> f32 { x } //~ unused
        #[cfg(windows)] #[device_override(table = B)] fn sqrt(x: f32) -> f32 { x }
        #[overlay_stack(tables(A, B), implements(Math), allow(dead_override))] pub struct D; //~ unused
        #[overlay_stack(tables(C), implements(Math))] pub struct E;");
}

#[test]
fn unused_allow_can_itself_be_allowed_or_unused() {
    check("
        #[device_override(table = A, allow(dead_override, unused_allow))] fn sin(x: f32) -> f32 { x }
        #[device_override(table = A, allow(unused_allow))] fn cos(x: f32) -> f32 { x } //~ unused
        #[device_override(table = A, allow(dead_override))] fn gone() {}
        #[device_override(table = A, allow(dead_override, foreign_table))] fn lost() {} //~ unused");
}

#[test]
fn an_allow_on_a_stack_speaks_for_that_stack_alone() {
    check(
        "
        #[device_override(table = A)] fn sin(x: f32) -> f32 { x } //~ hidden
        #[device_override(table = B)] fn sin(x: f32) -> f32 { x }
        #[overlay_stack(tables(A, B), implements(Math), allow(hidden_override))] pub struct D;
        #[overlay_stack(tables(A, B), implements(Math))] pub struct E;",
    )
    .says("in the stack `gpu::E`\n");
}
