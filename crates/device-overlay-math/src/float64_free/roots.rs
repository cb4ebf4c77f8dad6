//! `hypot` and `cbrt`: an estimate, then one Newton step on its exact residual.

use device_overlay::device_override;

use super::constants::{INVERSE_CBRT, INVERSE_CBRT_OF_POWERS};
use super::exponent::{Split, is_regular, power_of_two, round_scaled};
use super::pair::Pair;
use super::{Float64Free, polynomial};
use crate::Math;

#[device_override(table = Float64Free)]
#[inline]
fn hypot(a: f32, b: f32) -> f32 {
    // Magnitudes are ordered like their bits, with NaN above infinity.
    let (a, b) = (a.abs().to_bits(), b.abs().to_bits());
    let (large, small) = (f32::from_bits(a.max(b)), f32::from_bits(a.min(b)));
    let moderate = |x: f32| (power_of_two(-30)..power_of_two(60)).contains(&x);
    if moderate(large) && moderate(small) {
        return root_of_squares::<Self>(large, small).round();
    }
    if !is_regular(large) {
        return if small == f32::INFINITY { small } else { large };
    }
    let (large, small) = (Split::new(large), Split::new(small));
    // From 2^-20 down, the smaller one no longer changes the result.
    let scale = power_of_two((small.exponent - large.exponent).max(-20));
    let root = root_of_squares::<Self>(large.significand, small.significand * scale);
    round_scaled(root, large.exponent)
}

#[inline(always)]
fn root_of_squares<D: Math>(large: f32, small: f32) -> Pair {
    let sum = Pair::ordered_add(
        Pair::product::<D>(large, large),
        Pair::product::<D>(small, small),
    );
    let root = D::sqrt(sum.hi);
    let residual = D::fma(-root, root, sum.hi) + sum.lo;
    Pair::new(root, residual * (0.5 * (1.0 / root)))
}

#[device_override(table = Float64Free)]
#[inline]
fn cbrt(x: f32) -> f32 {
    if !is_regular(x) {
        return x;
    }
    let Split {
        significand,
        exponent,
    } = Split::new(x.abs());
    let raised = (exponent + 150).cast_unsigned();
    let (thirds, rest) = ((raised / 3).cast_signed() - 50, raised % 3);
    let (cube, inverse_of_power) = match rest {
        0 => (significand, INVERSE_CBRT_OF_POWERS[0]),
        1 => (significand * 2.0, INVERSE_CBRT_OF_POWERS[1]),
        _ => (significand * 4.0, INVERSE_CBRT_OF_POWERS[2]),
    };
    // The inverse root gives both the estimate and Newton's slope without a division.
    let inverse = polynomial::<Self>(significand, &INVERSE_CBRT) * inverse_of_power;
    let inverse_square = inverse * inverse;
    let root = cube * inverse_square;
    let square = Pair::product::<Self>(root, root);
    let residual = Self::fma(-square.lo, root, Self::fma(-square.hi, root, cube));
    let root = Self::fma(residual, inverse_square * (1.0 / 3.0), root);
    (root * power_of_two(thirds)).copysign(x)
}
