//! The table. Each override sits beside its algorithm.

mod angle;
mod asin;
mod compare;
mod complex;
mod constants;
mod exponent;
mod pair;
mod power;
mod quotient;
mod roots;
mod trig;

use device_overlay::overlay_table;

use crate::Math;

/// Replaces each function of [`Math`] that computes in `f64`, except `fma`.
///
/// The overrides call the device's `fma` and `sqrt`, and need those and `+ - * /` to round to
/// nearest as IEEE 754 says. A device may flush subnormals to zero: the bounds then hold wherever
/// arguments and results are normal.
///
/// | functions | error at most |
/// | --- | --- |
/// | `sinpi`, `cospi`, `sincospi`, `cispi` | 1 ulp |
/// | `sind`, `cosd`, `tand` | 2 ulp, and none at multiples of 90 |
/// | `sin`, `cos`, `tan`, `sincos`, `asin`, `cbrt`, `exp2` | 2 ulp |
/// | `hypot`, `complex_abs` | 0.51 ulp |
/// | `powi` | 1.3 ulp |
/// | `complex_div`, `complex_inv` | 0.76 [`f32::EPSILON`], normwise |
/// | `div_trunc`, `div_floor`, `div_ceil` | none if an `f32` can hold the result |
/// | comparisons | none |
///
/// Zeros have the base's signs, and infinities and NaN give the base's results.
#[overlay_table(Math)]
pub struct Float64Free;

/// The polynomial with these coefficients, lowest power first, by Horner's rule.
#[inline(always)]
fn polynomial<D: Math>(x: f32, coefficients: &[f32]) -> f32 {
    // Indices, because on PTX a slice's iterator is not optimized away.
    let last = coefficients.len() - 1;
    let mut sum = coefficients[last];
    for power in (0..last).rev() {
        sum = D::fma(sum, x, coefficients[power]);
    }
    sum
}

/// The integer nearest to `a * b`, which must be less than 2^22 in magnitude.
#[inline(always)]
fn nearest_integer<D: Math>(a: f32, b: f32) -> (f32, i32) {
    // Floats near 1.5 * 2^23 are one apart, so the addition does the rounding.
    const SHIFT: f32 = 12_582_912.0;
    let shifted = D::fma(a, b, SHIFT);
    let integer = shifted.to_bits().wrapping_sub(SHIFT.to_bits());
    (shifted - SHIFT, integer.cast_signed())
}

/// `value`, negated if `sign` has its sign bit set.
#[inline(always)]
fn flip_sign(value: f32, sign: f32) -> f32 {
    f32::from_bits(value.to_bits() ^ (sign.to_bits() & (1 << 31)))
}
