//! The arcsine.

use device_overlay::device_override;

use super::constants::{ASIN, HALF_PI};
use super::pair::Pair;
use super::{Float64Free, polynomial};
use crate::Math;

#[device_override(table = Float64Free)]
#[inline]
fn asin(x: f32) -> f32 {
    let small = x.abs() <= 0.5;
    // Above 1/2, asin x = π/2 - 2 asin s with s² = (1 - x)/2. Above 1, s is NaN.
    let square = if small {
        x * x
    } else {
        Self::fma(x.abs(), -0.5, 0.5)
    };
    let rest = square * polynomial::<Self>(square, &ASIN);
    if small {
        return Self::fma(x, rest, x);
    }
    let twice_s = 2.0 * Self::sqrt(square);
    let rest = Self::fma(-twice_s, rest, HALF_PI[1]);
    Pair::ordered_sum(HALF_PI[0], -twice_s)
        .plus_small(rest)
        .round()
        .copysign(x)
}
