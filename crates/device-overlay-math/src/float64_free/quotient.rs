//! Quotients rounded to integers.

use device_overlay::device_override;

use super::exponent::power_of_two;
use super::{Float64Free, flip_sign};
use crate::Math;

#[device_override(table = Float64Free)]
#[inline]
fn div_trunc(x: f32, y: f32) -> f32 {
    rounded_quotient::<Self>(x, y, false)
}

#[device_override(table = Float64Free)]
#[inline]
fn div_floor(x: f32, y: f32) -> f32 {
    rounded_quotient::<Self>(x, y, x.is_sign_negative() != y.is_sign_negative())
}

#[device_override(table = Float64Free)]
#[inline]
fn div_ceil(x: f32, y: f32) -> f32 {
    rounded_quotient::<Self>(x, y, x.is_sign_negative() == y.is_sign_negative())
}

/// The truncated quotient is at most one off, and the sign of its remainder says which way. A zero
/// or infinite divisor makes the remainder NaN, which leaves the quotient as it is.
#[inline(always)]
fn rounded_quotient<D: Math>(x: f32, y: f32, away_from_zero: bool) -> f32 {
    // Keeps a remainder from being flushed. If this overflows `x`, the quotient overflows too.
    let scale = if y.abs() < power_of_two(-90) {
        power_of_two(32)
    } else {
        1.0
    };
    let (dividend, divisor) = (x.abs() * scale, y.abs() * scale);
    let estimate = libm::truncf(dividend / divisor);
    let remainder = D::fma(-estimate, divisor, dividend);
    let magnitude = if away_from_zero && remainder > 0.0 {
        estimate + 1.0
    } else if !away_from_zero && remainder < 0.0 {
        estimate - 1.0
    } else {
        estimate
    };
    flip_sign(magnitude, flip_sign(x, y))
}
