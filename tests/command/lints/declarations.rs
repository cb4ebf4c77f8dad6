//! The lints that judge overrides and stacks without following calls.

use super::check;

#[test]
fn only_overrides_that_can_meet_are_labelled_as_overwriting() {
    let output = check(
        r#"
        #[cfg(windows)] #[device_override(table = A)] fn sin(x: f32) -> f32 { x }
        #[cfg(unix)] #[device_override(table = A)] fn sin(x: f32) -> f32 { x } //~ overwritten
        #[cfg(target_os = "linux")] #[device_override(table = A)] fn sin(x: f32) -> f32 { x }
        #[device_override(table = A, of = Pow<T>)] fn pow<T>(x: T) -> T { x }
        #[device_override(table = A, of = Pow<u8>)] fn pow(x: u8) -> u8 { x }"#,
    );
    output.says("`sin` is overridden twice");
}

#[test]
fn one_declaration_never_collides_with_itself_and_two_from_one_macro_call_do() {
    check(r#"
        #[cfg(feature = "a")] use A as Table;
        #[cfg(not(feature = "a"))] use B as Table;
        #[device_override(table = Table)] fn sin(x: f32) -> f32 { x }
        macro_rules! each { ($($f:ident)*) => { $(#[device_override(table = C)] fn $f(x: f32) -> f32 { x })* } }
        each!(sin sin cos cos sqrt); //~ overwritten overwritten"#)
    .says("more than once here");
}

#[test]
fn a_finding_that_holds_for_each_meaning_of_a_declaration_is_made_once() {
    let output = check(
        r#"
        #[cfg(feature = "a")] type Real = f64;
        #[cfg(not(feature = "a"))] type Real = u8;
        #[cfg(feature = "b")] use A as Table;
        #[cfg(not(feature = "b"))] use crate::A as Table;
        #[device_override(table = Table)] fn sin(x: Real) -> f32 { 0.0 } //~ signature
        #[device_override(table = Table)] fn gone() {} //~ dead"#,
    );
    assert!(
        !output.stderr.contains("in this build"),
        "{}",
        output.stderr
    );
}

#[test]
fn signatures_differ_only_where_that_is_certain() {
    check(
        r#"
        #[cfg(feature = "a")] type Real = f64;
        #[cfg(not(feature = "a"))] type Real = f32;
        #[device_override(table = A)] fn sin(x: Real) -> f32 { 0.0 } //~ signature
        #[device_override(table = A)] fn cos(x: f32, y: f32) -> f32 { x } //~ signature
        #[device_override(table = A)] fn sqrt<T>(x: f32) -> f32 { x } //~ signature
        #[device_override(table = B)] fn sin(x: <f32 as core::ops::Neg>::Output) -> f32 { x }
        #[device_override(table = A, of = Pow<u8>)] fn pow(x: u8) -> u8 { x }
        #[device_override(table = A, of = Pow<i8>)] fn pow(x: i8) -> u8 { 0 } //~ signature
        #[device_override(table = B, of = Pow<U>)] fn pow<U>(x: U) -> U { x }
        #[device_override(table = C, of = Pow<U>)] fn pow<U>(x: U) -> f32 { 0.0 } //~ signature"#,
    )
    .says("--features a")
    .says("this has 2 parameters, not 1");
}

#[test]
fn a_function_is_missing_only_in_builds_that_no_override_covers() {
    check(
        r#"
        #[cfg(feature = "a")] #[device_override(table = A)] fn lane() -> u32 { 0 }
        #[cfg(not(feature = "a"))] #[device_override(table = B)] fn lane() -> u32 { 0 }
        #[device_override(table = C)] fn lane() -> u32 { Next::lane() }
        #[overlay_stack(tables(A, B), implements(Index))] pub struct Whole;
        #[overlay_stack(tables(C, A, B), implements(Index))] pub struct Wrapped;
        #[overlay_stack(tables(), implements(Math))] pub struct WithoutIndex;
        #[cfg(feature = "a")] #[overlay_stack(tables(A), implements(Index))] pub struct Narrow;
        #[overlay_stack(tables(B), implements(Index))] pub struct Partial; //~ missing
        #[overlay_stack(tables(C, B), implements(Index))] pub struct Hollow; //~ missing"#,
    )
    .says("calls `Next`, and the stack `gpu::Hollow` has nothing below it");
}

#[test]
fn only_a_crate_with_a_stack_is_told_to_leave_a_shared_table() {
    check(
        "
        #[device_override(table = Family)] fn sin(x: f32) -> f32 { x } //~ foreign
        #[cfg(windows)] #[device_override(table = Family)] fn cos(x: f32) -> f32 { x }
        #[cfg(unix)] #[overlay_stack(tables(A, Family), implements(Math))] pub struct D;
//- quirks/src/lib.rs
        use kernels::*;
        #[device_override(table = Family)] fn sqrt(x: f32) -> f32 { x }",
    );
}

#[test]
fn a_registration_is_unreachable_only_from_a_related_stack_that_does_not_load_it() {
    let quirk = |mark| {
        format!(
            "
        #[overlay_stack(tables(Family), implements(Math))] pub struct D;
//- quirks/src/lib.rs
        use kernels::*;
        #[device_override(table = Family)] fn sqrt(x: f32) -> f32 {{ x }} {mark}\n"
        )
    };
    let depends = "//- gpu/Cargo.toml\nquirks.path = '../quirks'";
    check(&quirk(""));
    check(&format!("use quirks as _; {}{depends}", quirk("")));
    check(&(quirk("//~ unreachable") + depends)).says("add `use quirks as _;` to `gpu`");
    check(&(quirk("//~ unreachable") + "use gpu::D;")).says("stack it on `D`");
}

/// Ten pigeons in nine holes, which no build allows and no solver can quickly tell.
fn hard_condition() -> String {
    let flag = |pigeon, hole| format!("p{pigeon}_{hole}");
    let mut clauses = Vec::new();
    for pigeon in 0..10 {
        let holes = Vec::from_iter((0..9).map(|hole| flag(pigeon, hole)));
        clauses.push(format!("any({})", holes.join(",")));
        for (other, hole) in (0..pigeon).flat_map(|other| (0..9).map(move |hole| (other, hole))) {
            clauses.push(format!(
                "not(all({},{}))",
                flag(pigeon, hole),
                flag(other, hole)
            ));
        }
    }
    format!("#[cfg(all({}))]", clauses.join(","))
}

#[test]
fn a_question_that_is_too_hard_is_neither_passed_nor_claimed() {
    let sin = "#[device_override(table = Family)] fn sin(x: f32) -> f32 { x }";
    let scratch = crate::workspace(&format!(
        "//- gpu/src/lib.rs\nuse kernels::*;\n{sin}\n{}\n{sin}",
        hard_condition()
    ));
    let output = scratch.lint(&["--message-format=json"]).expect(0);
    assert!(
        output
            .findings()
            .iter()
            .all(|it| it.starts_with("unchecked-override"))
    );
    output.says("could not decide whether `sin` is overridden twice");
}

#[test]
fn an_instance_that_may_be_another_is_reported_as_unchecked() {
    let source = |table, body, mark| {
        format!(
            "
        type Same = <u8 as core::ops::Not>::Output;
        #[device_override(table = A, of = Pow<Same>)] fn pow(x: Same) -> Same {{ {body} }} {mark}
        #[device_override(table = {table}, of = Pow<u8>)] fn pow(x: u8) -> u8 {{ x }}
        #[overlay_stack(tables(A, B), implements(Pow<u8>))] pub struct D;
        #[overlay_stack(tables(C))] pub struct E;"
        )
    };
    check(&source("A", "Next::pow(x)", "//~ unchecked"));
    check(&source("B", "x", "//~ unchecked"));
    check(&source("B", "Next::pow(x)", ""));
    check(&source("C", "x", ""));
}

#[test]
fn one_allow_does_not_excuse_the_collision_of_two_others() {
    let allowed =
        "\n#[device_override(table = A, allow(overwritten_override))] fn sin(x: f32) -> f32 { x }";
    let plain = "\n#[device_override(table = A)] fn sin(x: f32) -> f32 { x }";
    check(&format!("{allowed}{plain}"));
    check(&format!("{allowed}{plain} //~ overwritten{plain}")).says("overridden twice");
}
