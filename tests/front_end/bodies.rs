//! What bodies call, and where they compute in `f64`.

use crate::harness::check;

#[test]
fn recursion_is_reported_only_when_certain() {
    check(
        r##"
use kernels::*;
#[overridable] trait Calls {
    fn direct() {} fn every_branch(x: bool) {} fn helper() {} fn qualified() {} fn in_macro() {}
    fn one_branch(x: bool) {} fn after_return(x: bool) {} fn in_closure() {} fn lazy(x: bool) -> bool { x }
    fn after_macro(x: bool) {} fn as_value() {} fn after_closure() {}
}
#[overlay_table(Calls)] struct Own;
#[overlay_stack(tables(Own), implements(Calls))] struct Device;
fn relay<D: Calls>() { D::helper() }
macro_rules! again { ($f:expr) => { $f() } }
macro_rules! leave { ($x:expr) => { if $x { return; } } }
#[device_override(table = Own)] mod all {
    use super::*;
    fn direct() { return Self::direct(); } //~ recursive
    fn every_branch(x: bool) { if x { Self::every_branch(false) } else { Self::every_branch(true) } } //~ recursive
    fn helper() { relay::<Self>() } //~ recursive
    fn qualified() { <Self as Calls>::qualified() } //~ recursive
    fn in_macro() { again!(Self::in_macro) } //~ recursive
    fn one_branch(x: bool) { match x { true => Self::one_branch(false), false => {} } }
    fn after_return(x: bool) { if x { return; } Self::after_return(true) }
    fn in_closure() { let _ = || Self::in_closure(); }
    fn lazy(x: bool) -> bool { x || Self::lazy(true) }
    fn after_macro(x: bool) { leave!(x); Self::after_macro(true) }
    fn after_closure() { let _ = || { return; }; Self::after_closure() } //~ recursive
    fn as_value() { let _ = Self::as_value; }
}
"##,
    );
}

#[test]
fn next_inside_a_macro_counts() {
    check(
        r##"
use kernels::*;
#[overlay_table(Math)] struct High;
#[overlay_table(Math)] struct Low;
#[overlay_stack(tables(High, Low), implements(Math))] struct Device;
#[device_override(table = Low)] mod low { fn sqrt(x: f32) -> f32 { x } fn sin(x: f32) -> f32 { x } fn cos(x: f32) -> f32 { x } }
#[device_override(table = High)] fn sqrt(x: f32) -> f32 { dbg!(Next::sqrt(x)) }
#[device_override(table = High)] fn sin(x: f32) -> f32 { vec![Next::sin(x); 2][0] }
#[device_override(table = High)] fn cos(x: f32) -> f32 { /* Next::cos */ x } //~ hidden
"##,
    );
}

/// Whether a device without `f64` is refused an override with this body.
fn uses_double(body: &str) -> bool {
    let workspace = format!(
        "use kernels::*;
         macro_rules! early {{ ($x:expr) => {{ ($x as f64) as f32 }} }}
         #[overlay_table(Math)] struct Own;
         #[overlay_stack(tables(Own), implements(Math), lacks(f64))] struct Device;
         #[device_override(table = Own)] fn sqrt(x: f32) -> f32 {{ {body} }}
         type Wide = f64;
         const HALF: f64 = 0.5;
         fn narrow(x: f32) -> f32 {{ narrow(x) }}
         fn widen(x: f32) -> f64 {{ x.into() }}
         mod far {{ pub fn relay(x: f32) -> f32 {{ super::widen(x) as f32 }} }}
         trait Widen {{ type Wide; }}
         impl Widen for f32 {{ type Wide = f64; }}
         impl Widen for u8 {{ type Wide = u16; }}
         fn generic<F: Widen<Wide = W>, W>(x: F) -> F {{ x }}
         unsafe extern \"C\" {{ safe fn outside(x: f64) -> f64; }}
         trait Round {{ fn round(x: Self) -> Self; }}
         impl Round for f32 {{ fn round(x: f32) -> f32 {{ far::relay(x) }} }}
         impl Round for u8 {{ fn round(x: u8) -> u8 {{ x }} }}
         struct For<T>(T);
         impl For<f32> {{ fn same(x: f32) -> f32 {{ far::relay(x) }} }}
         impl For<u8> {{ fn same(x: f32) -> f32 {{ x }} }}
         struct Sum;
         impl Sum {{ fn of(x: f32) -> f32 {{ Self::inner(x) }} fn inner(x: f32) -> f32 {{ (x as f64) as f32 }} }}"
    );
    let found = crate::harness::lint_after(&workspace, |_| {}).unwrap();
    assert!(
        found.iter().all(|it| it.lint.name() == "unsupported-type"),
        "{}",
        found[0].text
    );
    !found.is_empty()
}

#[test]
fn ways_to_compute_in_double() {
    for body in [
        "(x as f64) as f32",
        "let y: Wide = x.into(); y as f32",
        "f64::from(x) as f32",
        "Wide::from(x) as f32",
        "HALF.powf(x.into()) as f32",
        "2f64.powf(x.into()) as f32",
        "core::f64::consts::PI.powf(x.into()) as f32",
        "far::relay(x)",
        "use far::relay as local; local(x)",
        "let widen = widen(x); widen as f32",
        "Some(x).map(far::relay).unwrap()",
        "Sum::of(x)",
        "generic(x)",
        "outside(x.into()) as f32",
        "<f32 as Round>::round(x)",
        "For::<f32>::same(x)",
        "early!(x)",
        "#[cfg(feature = \"a\")] let x = far::relay(x); x",
    ] {
        assert!(uses_double(body), "{body}");
    }
}

#[test]
fn constants_and_dead_code_are_not_computing() {
    for body in [
        "narrow(x)",
        "<u8 as Round>::round(1).into()",
        "For::<u8>::same(x)",
        "generic::<u8, _>(1).into()",
        "x * (HALF * 3.0f64) as f32",
        "x * core::f64::consts::PI as f32",
        "const C: f32 = (1.0f64 / 3.0) as f32; x * C",
        "x * const { HALF as f32 }",
        "x * (size_of::<f64>() + f64::MANTISSA_DIGITS as usize) as f32",
        "let widen = x; widen",
        "fn unused(x: f64) {} x",
        "#[cfg(any())] let x = far::relay(x); x",
        "if cfg!(any()) { far::relay(x) } else { x }",
    ] {
        assert!(!uses_double(body), "{body}");
    }
}

#[test]
fn an_override_leaves_its_name_to_the_function_that_it_calls() {
    check(
        "use kernels::*;
        use wide::*;
        mod wide { pub fn sqrt(x: f32) -> f32 { (x as f64) as f32 } }
        #[overlay_table(Math)] struct Own;
        #[overlay_stack(tables(Own), implements(Math), lacks(f64))] struct Device; //~ unsupported
        #[device_override(table = Own)] fn sqrt(x: f32) -> f32 { sqrt(x) }",
    );
}
