//! `recursive-override` and `unsupported-type`.

use super::check;

#[test]
fn a_cycle_can_run_through_tables_and_next_and_is_reported_once() {
    check(
        "
        #[device_override(table = A)] fn sin(x: f32) -> f32 { Next::sin(x) } //~ recursive
        #[device_override(table = B)] fn sin(x: f32) -> f32 { Self::cos(x) }
        #[device_override(table = C)] fn cos(x: f32) -> f32 { Self::sin(x) }
        #[overlay_stack(tables(A, B), implements(Math))] pub struct Fine;
        #[overlay_stack(tables(A, B, C), implements(Math))] pub struct One;
        #[overlay_stack(tables(C, A, B), implements(Math))] pub struct Two;",
    )
    .says("`sin` in `A` → `sin` in `B` → `cos` in `C` → `sin` in `A`")
    .says("in the stacks `gpu::One` and `gpu::Two`");
}

#[test]
fn recursion_that_can_end_or_that_no_build_has_is_fine() {
    check("
        #[device_override(table = A)] fn sqrt(x: f32) -> f32 { if x < 0.0 { Self::sqrt(-x) } else { x } }
        #[cfg(unix)] #[device_override(table = A)] fn sin(x: f32) -> f32 { Self::cos(x) }
        #[cfg(windows)] #[device_override(table = A)] fn cos(x: f32) -> f32 { Self::sin(x) }
        #[device_override(table = A, hides(B))] fn lane() -> u32 { 0 }
        #[device_override(table = B)] fn lane() -> u32 { Self::lane() }
        #[device_override(table = A, of = Pow<u8>)]
        fn pow(x: u8) -> u8 where Self: Pow<u16> { <Self as Pow<u16>>::pow(x as u16) as u8 }
        #[overlay_stack(tables(A, B), implements(Math, Index, Pow<u8>, Pow<u16>))] pub struct D;");
}

#[test]
fn base_definitions_and_general_overrides_can_recurse() {
    check("
        #[overridable] pub trait Parity {
            fn even() -> bool { !Self::odd() } //~ recursive
            fn odd() -> bool { !Self::even() }
        }
        #[device_override(table = A, of = Pow<T>)] fn pow<T>(x: T) -> T { Self::pow(x) } //~ recursive
        #[overlay_stack(tables(A), implements(Parity, Pow<u8>, Pow<u16>))] pub struct D;");
}

#[test]
fn each_function_that_leads_to_the_type_is_reported_with_its_calls() {
    check("
        fn wide(x: f32) -> f32 { if x < 0.0 { around(-x) } else { (x as f64 * 2.0) as f32 } }
        fn around(x: f32) -> f32 { wide(x) }
        #[device_override(table = B)] fn sqrt(x: f32) -> f32 { around(x) }
        #[device_override(table = A)] fn sin(x: f32) -> f32 { Self::sqrt(x) }
        #[device_override(table = C, hides(B))] fn sqrt(x: f32) -> f32 { x }
        #[overlay_stack(tables(A, B), implements(Math))] pub struct HasIt;
        #[overlay_stack(tables(C, A, B), implements(Math), lacks(f64))] pub struct Avoids;
        #[overlay_stack(tables(A, B), implements(Math), lacks(f64))] pub struct D; //~ unsupported unsupported")
    .says("`sin` in `A` → `sqrt` in `B` → `")
    .says("wide`
  = help: stack a table whose `sqrt`");
}

#[test]
fn a_function_that_promises_the_type_is_fine_and_one_that_calls_it_is_not() {
    check("
        #[device_override(table = A, of = Pow<T>)] fn pow<T>(x: T) -> T { let _ = std::hint::black_box(1.0f64).sqrt(); x }
        #[overlay_stack(tables(A), implements(Pow<f64>), lacks(f64))] pub struct Wide;
        #[overlay_stack(tables(A), implements(Pow<f32>), lacks(f64))] pub struct Narrow; //~ unsupported
        #[overridable] pub trait Clock { fn now() -> f64 { 0.0 } fn ticks() -> u32 { Self::now() as u32 } }
        #[overlay_stack(tables(), implements(Clock), lacks(f64))] pub struct D; //~ unsupported");
}

#[test]
fn the_calls_and_the_use_have_to_be_in_one_build() {
    let source = |other_way, mark| {
        format!(
            r#"
        #[cfg(unix)] fn wide(x: f32) -> f32 {{ (x as f64).sqrt() as f32 }}
        #[cfg(not(unix))] fn wide(x: f32) -> f32 {{ x }}
        fn longer(x: f32) -> f32 {{ wide(x) }}
        #[device_override(table = A)] fn sin(x: f32) -> f32 {{
            #[cfg(windows)] let x = wide(x);
            {other_way}
            x
        }}
        #[overlay_stack(tables(A), implements(Math), lacks(f64))] pub struct D; {mark}"#
        )
    };
    check(&source("", ""));
    check(&source(
        r#"#[cfg(feature = "a")] let x = longer(x);"#,
        "//~ unsupported",
    ))
    .says("--features a");
}

#[test]
fn an_allow_on_an_override_covers_only_the_ways_through_it() {
    check("
        fn wide(x: f32) -> f32 { (x as f64).sqrt() as f32 }
        fn far(x: f32) -> f32 { wide(x) }
        fn further(x: f32) -> f32 { far(x) }
        #[device_override(table = A, allow(unsupported_type))] fn sqrt(x: f32) -> f32 { (x as f64).sqrt() as f32 }
        #[device_override(table = A)] fn sin(x: f32) -> f32 { Self::sqrt(x) }
        #[device_override(table = A)] fn cos(x: f32) -> f32 { Self::sqrt(further(x)) }
        #[overlay_stack(tables(A), implements(Math), lacks(f64))] pub struct D; //~ unsupported")
    .says("`cos` computes");
}

#[test]
fn an_error_gives_way_where_unread_text_could_override_higher_up() {
    let include = r#"include!(concat!(env!("OUT_DIR"), "/more.rs"));"#;
    let workspace = |tables: &str, allow: &str, marks: [&str; 3]| {
        let [unread, cycle, stack] = marks;
        check(&format!(
            "
            #[device_override(table = A)] fn sin(x: f32) -> f32 {{ Self::sin(x) }} {cycle}
            #[overlay_stack(tables({tables}), implements(Math, Index))] pub struct D; {stack}
//- top/src/lib.rs
            #[kernels::overlay_table(kernels::Math, kernels::Index)] pub struct T;
            #[kernels::overlay_stack(tables(T), implements(kernels::Math){allow})] pub struct Own;
            {include} {unread}"
        ))
    };
    workspace("top::T, A", "", ["//~ unchecked", "", ""]);
    // Nothing in a lower table can stop the cycle, but it can supply `lane`.
    workspace("A, top::T", "", ["//~ unchecked", "//~ recursive", ""]);
    let allow = ", allow(unchecked_override)";
    workspace("top::T, A", allow, ["", "//~ recursive", "//~ missing"]);
}

#[test]
fn unread_text_in_a_dependency_is_reported_where_its_table_is_stacked() {
    let findings = |tables: &str| {
        let scratch = crate::workspace(&format!(
            r#"//- gpu/src/lib.rs
            #[kernels::overlay_stack(tables({tables}), implements(kernels::Math))] pub struct D;
            use vendor::T as _;
//- vendor/src/lib.rs
            #[kernels::overlay_table(kernels::Math)] pub struct T;
            include!(concat!(env!("OUT_DIR"), "/more.rs"));"#
        ));
        (scratch.lint(&["-p", "gpu", "--message-format", "json"])).findings()
    };
    assert_eq!(
        findings("vendor::T"),
        ["unchecked-override vendor/src/lib.rs:2"]
    );
    assert_eq!(findings(""), [""; 0]);
}
