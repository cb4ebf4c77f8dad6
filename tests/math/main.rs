//! The linter's verdicts on stacks of `device-overlay-math`. The example's `verdicts` command
//! holds the same verdicts to the PTX.

#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeSet;
use std::fs;

use support::{REPOSITORY, Scratch};

const ARITHMETIC: &str = "
    asin cbrt cispi complex_abs complex_div complex_inv cos cosd cospi div_ceil div_floor div_trunc
    exp2 hypot powi sin sincos sincospi sind sinpi tan tand";
const COMPARISONS: &str = "cmp_f16_i32 cmp_f16_u32 cmp_f32_i32 cmp_f32_u32";

/// Asserts which functions are reported on a `lacks(f64)` stack of `tables`, and that nothing else is.
#[track_caller]
fn check(tables: &str, expected: &[&str]) {
    let scratch = Scratch::new(&format!(
        "
//- device/Cargo.toml
device-overlay-math.path = '{REPOSITORY}/crates/device-overlay-math'
//- device/src/lib.rs
use device_overlay::{{device_override, overlay_stack, overlay_table}};
use device_overlay_math::*;

#[overlay_table(Math)]
pub struct Hardware;

#[device_override(table = Hardware)]
fn fma(a: f32, b: f32, c: f32) -> f32 {{ a.mul_add(b, c) }}

#[device_override(table = Hardware)]
fn sqrt(x: f32) -> f32 {{ x.sqrt() }}

#[overlay_stack(tables({tables}), implements(Math), lacks(f64))]
pub struct Device;
"
    ));
    // The verdicts are about the version of `libm` that is locked.
    scratch.write(
        "Cargo.lock",
        fs::read(format!("{REPOSITORY}/Cargo.lock")).unwrap(),
    );
    // A table is left out on purpose.
    let levels = ["-D", "warnings", "-A", "unreachable-override"];
    let output = scratch.lint(&[&levels[..], &["--message-format", "json"]].concat());
    let messages = output.expect(i32::from(!expected.is_empty())).messages();
    let reported = messages.iter().map(|message| {
        assert_eq!(
            message["code"]["code"], "unsupported-type",
            "{}",
            message["rendered"]
        );
        message["message"]
            .as_str()
            .unwrap()
            .split('`')
            .nth(1)
            .unwrap()
    });
    let expected = expected.iter().flat_map(|names| names.split_whitespace());
    assert_eq!(BTreeSet::from_iter(reported), BTreeSet::from_iter(expected));
}

#[test]
fn the_table_under_a_hardware_fma_is_free_of_f64() {
    check("Hardware, Float64Free", &[]);
}

#[test]
fn without_the_table_exactly_the_functions_that_use_f64_are_named() {
    check("Hardware", &[ARITHMETIC, COMPARISONS]);
}

#[test]
fn without_a_hardware_fma_each_function_that_calls_it_is_named() {
    check("Float64Free", &[ARITHMETIC, "fma"]);
}
