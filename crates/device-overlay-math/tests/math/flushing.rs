//! Runs the table with the processor flushing subnormals to zero, as a GPU may.

use std::arch::asm;
use std::fmt::Debug;
use std::hint::black_box;

use device_overlay_math::{Complex32, Math};

use crate::devices::Single;
use crate::error::same;
use crate::inputs::{LONG, QUICK};
use crate::one_argument::{self, Family, magnitudes};
use crate::{complex, exact, hypot, powi};

const DEFAULT_MODE: u32 = 0x1f80;
const FLUSH_RESULTS: u32 = 1 << 15;
const FLUSH_OPERANDS: u32 = 1 << 6;
const SAW_SUBNORMAL_OPERAND: u32 = 1 << 1;
const SAW_UNDERFLOW: u32 = 1 << 4;

/// Calls `function` with `mode` set in MXCSR, and returns that register's flags as well.
fn with_mode<A, R>(mode: u32, function: fn(A) -> R, argument: A) -> (R, u32) {
    let mut register = DEFAULT_MODE | mode;
    // SAFETY: the compiler assumes the default mode. The opaque call keeps it from moving or
    // folding arithmetic across the switch, and no control flow here depends on the mode.
    unsafe {
        asm!("ldmxcsr [{}]", in(reg) &register);
        let result = black_box(black_box(function)(black_box(argument)));
        asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut register, in(reg) &DEFAULT_MODE);
        (result, register)
    }
}

fn flushed<A, R>(function: fn(A) -> R, argument: A) -> R {
    with_mode(FLUSH_RESULTS | FLUSH_OPERANDS, function, argument).0
}

#[track_caller]
fn assert_unchanged<A: Copy + Debug, const N: usize>(function: fn(A) -> [f32; N], at: A) {
    let (got, expected) = (flushed(function, at), function(at));
    let unchanged = (0..N).all(|i| same(got[i], expected[i]));
    assert!(unchanged, "{got:?}, not {expected:?}, at {at:?}");
}

#[test]
fn the_mode_flushes() {
    let halve = |x: f32| x / 2.0;
    assert_eq!(flushed(halve, f32::MIN_POSITIVE), 0.0);
    assert_ne!(halve(black_box(f32::MIN_POSITIVE)), 0.0);
    assert_ne!(
        with_mode(FLUSH_RESULTS, halve, f32::MIN_POSITIVE).1 & SAW_UNDERFLOW,
        0
    );
    assert_ne!(
        with_mode(FLUSH_RESULTS, halve, 1e-40).1 & SAW_SUBNORMAL_OPERAND,
        0
    );
}

#[test]
fn complex_division_never_computes_with_a_subnormal() {
    check_complex_division(QUICK);
}

#[test]
#[ignore = "2^28 samples"]
fn many_complex_divisions_never_compute_with_a_subnormal() {
    check_complex_division(LONG);
}

fn check_complex_division(count: usize) {
    let both = |(z, w): (Complex32, Complex32)| (Single::complex_div(z, w), Single::complex_inv(w));
    for at in complex::arguments(count) {
        let (_, flags) = with_mode(FLUSH_RESULTS, both, at);
        assert_eq!(
            flags & (SAW_SUBNORMAL_OPERAND | SAW_UNDERFLOW),
            0,
            "at {at:?}"
        );
    }
}

#[test]
fn hypot_is_unchanged() {
    for at in hypot::arguments(QUICK) {
        assert_unchanged(|(a, b)| [Single::hypot(a, b)], at);
    }
}

#[test]
fn powi_is_unchanged() {
    for at in powi::arguments(QUICK) {
        assert_unchanged(|(x, n)| [Single::powi(x, n)], at);
    }
}

#[test]
fn quotients_of_normal_numbers_are_unchanged() {
    for (x, y) in exact::quotient_arguments(QUICK) {
        if !x.is_subnormal() && !y.is_subnormal() {
            assert_unchanged(exact::quotients::<Single>, (x, y));
        }
    }
}

fn check_normal<const N: usize>(family: Family<N>, magnitudes: impl Iterator<Item = f32>) {
    let normal = |&x: &f32| {
        let results = [x, -x].map(family.table);
        !x.is_subnormal() && !results.as_flattened().iter().any(|y| y.is_subnormal())
    };
    let table = |x| flushed(family.table, x);
    family.check(family.measure(table, magnitudes.filter(normal)));
}

#[test]
fn one_argument_functions_keep_their_bounds_on_normal_numbers() {
    check_normal(one_argument::radians::FAMILY, magnitudes());
    check_normal(one_argument::degrees::FAMILY, magnitudes());
    check_normal(one_argument::half_turns::FAMILY, magnitudes());
    check_normal(one_argument::asin::FAMILY, magnitudes());
    check_normal(one_argument::cbrt::FAMILY, magnitudes());
    check_normal(one_argument::exp2::FAMILY, magnitudes());
}

/// These are the angles whose conversion to radians loses its low part.
#[test]
#[ignore = "every normal input below 2^-90"]
fn all_tiny_angles_keep_their_bounds() {
    let tiny = || (f32::MIN_POSITIVE.to_bits()..2f32.powi(-90).to_bits()).map(f32::from_bits);
    check_normal(one_argument::degrees::FAMILY, tiny());
    check_normal(one_argument::half_turns::FAMILY, tiny());
}
