//! `exp2` and `powi`.

use core::f32::consts::{LN_2, SQRT_2};

use device_overlay::device_override;

use super::constants::{EXP2, LOG2, LOG2_S, LOG2_S3};
use super::exponent::{Split, is_regular, round_scaled};
use super::pair::Pair;
use super::{Float64Free, nearest_integer, polynomial};
use crate::Math;

/// Up to this exponent, a significand's powers stay within 2^±32.
const MOST_BY_SQUARING: u32 = 64;

#[device_override(table = Float64Free)]
#[inline]
fn exp2(x: f32) -> f32 {
    // Adding a negative zero changes nothing, so the compiler drops the addition.
    two_to_the::<Self>(Pair::new(x, -0.0))
}

#[device_override(table = Float64Free)]
#[inline]
fn powi(x: f32, n: i32) -> f32 {
    let magnitude = if n == 0 {
        1.0
    } else if is_regular(x) {
        let base = nearest_to_one(x.abs());
        if n.unsigned_abs() <= MOST_BY_SQUARING {
            by_squaring::<Self>(base, n)
        } else {
            by_logarithm::<Self>(base, n)
        }
    } else if n > 0 {
        x.abs()
    } else {
        1.0 / x.abs()
    };
    if n & 1 == 1 {
        magnitude.copysign(x)
    } else {
        magnitude
    }
}

/// Splits `x` with a significand between √½ and √2, so that its logarithm and the exponent never
/// cancel.
#[inline(always)]
fn nearest_to_one(x: f32) -> Split {
    let mut split = Split::new(x);
    if split.significand > SQRT_2 {
        split.significand *= 0.5;
        split.exponent += 1;
    }
    split
}

#[inline(always)]
fn by_squaring<D: Math>(base: Split, n: i32) -> f32 {
    let count = n.unsigned_abs();
    let mut power = Pair::new(base.significand, 0.0);
    let mut bit = 1 << count.ilog2();
    while bit > 1 {
        bit >>= 1;
        power = Pair::mul::<D>(power, power);
        if count & bit != 0 {
            power = Pair::times::<D>(power, base.significand);
        }
    }
    if n < 0 {
        power = Pair::div::<D>(Pair::new(1.0, 0.0), power.normalized());
    }
    round_scaled(power, base.exponent * n)
}

/// The error of squaring grows with `n`. That of 2^(n log2 x) grows only with the result's exponent.
#[inline(always)]
fn by_logarithm<D: Math>(base: Split, n: i32) -> f32 {
    let whole = Pair::new(base.exponent as f32, 0.0);
    let log = Pair::ordered_add(whole, log2_near_one::<D>(base.significand));
    // Both parts of `n` convert exactly.
    let n = Pair::ordered_sum((n & !0xff) as f32, (n & 0xff) as f32);
    two_to_the::<D>(Pair::mul::<D>(log, n))
}

/// log2 x to 34 bits, for x between √½ and √2, from the series in s = (x - 1)/(x + 1).
#[inline(always)]
fn log2_near_one<D: Math>(x: f32) -> Pair {
    let s = Pair::div::<D>(Pair::new(x - 1.0, 0.0), Pair::ordered_sum(1.0, x));
    let square = Pair::mul::<D>(s, s);
    let rest = square.hi * polynomial::<D>(square.hi, &LOG2);
    let series = Pair::ordered_sum(LOG2_S3.hi, rest).plus_small(LOG2_S3.lo);
    let series = Pair::ordered_add(LOG2_S, Pair::mul::<D>(series, square));
    Pair::mul::<D>(series, s)
}

#[inline(always)]
fn two_to_the<D: Math>(x: Pair) -> f32 {
    if x.hi.abs() < 160.0 {
        let (whole, exponent) = nearest_integer::<D>(x.hi, 1.0);
        let fraction = (x.hi - whole) + x.lo;
        let Pair { hi, lo } = Pair::one_plus_product::<D>(fraction, LN_2);
        let lo = D::fma(fraction, polynomial::<D>(fraction, &EXP2), lo);
        round_scaled(Pair::new(hi, lo), exponent)
    } else if x.hi < 0.0 {
        0.0
    } else {
        // NaN stays NaN.
        x.hi * f32::INFINITY
    }
}
