//! Complex division by the textbook formula, z w̄ / |w|², in double-word arithmetic.
//!
//! Exponents are set aside first: one for each number where that is enough, or else one for each
//! part. So nothing overflows, nothing is subnormal, and a part of the result is accurate even if
//! the other part is far larger.

use device_overlay::device_override;
use num_complex::Complex32;

use super::Float64Free;
use super::exponent::{Split, exponent_of, is_regular, power_of_two, round_scaled};
use super::pair::Pair;
use crate::Math;

/// One term of a sum is at most about 2 to this power below the other. A term that is smaller yet
/// hardly counts, and is raised to that level.
const MOST_ALIGNMENT: i32 = 40;

/// Numerators are scaled up by 2 to this power, which keeps the last bit of a remainder normal.
const HEADROOM: i32 = 44;

#[device_override(table = Float64Free)]
#[inline]
fn complex_div(z: Complex32, w: Complex32) -> Complex32 {
    let (Some(z_exponent), Some(w_exponent)) = (shared_exponent(z), shared_exponent(w)) else {
        return div_by_parts::<Self>(z, w);
    };
    let Complex32 { re: a, im: b } = z * power_of_two(HEADROOM - z_exponent);
    let Complex32 { re: c, im: d } = w * power_of_two(-w_exponent);
    let norm = sum_of_squares::<Self>([c, c], [d, d]);
    let re = divide::<Self>(sum_of_products::<Self>([a, c], [b, d]), norm);
    let im = divide::<Self>(sum_of_products::<Self>([b, c], [-a, d]), norm);
    Complex32::new(re, im) * power_of_two(z_exponent - w_exponent - HEADROOM)
}

#[device_override(table = Float64Free)]
#[inline]
fn complex_inv(z: Complex32) -> Complex32 {
    let Some(exponent) = shared_exponent(z) else {
        return inv_by_parts::<Self>(z);
    };
    let Complex32 { re: c, im: d } = z * power_of_two(-exponent);
    let norm = sum_of_squares::<Self>([c, c], [d, d]);
    let (re, im) = (
        divide::<Self>(raised(c), norm),
        divide::<Self>(raised(-d), norm),
    );
    Complex32::new(re, im) * power_of_two(-exponent - HEADROOM)
}

/// The larger part's exponent, if it is so moderate that each part of a quotient is normal or zero,
/// and if the smaller part is near enough to share it.
#[inline(always)]
fn shared_exponent(z: Complex32) -> Option<i32> {
    let (re, im) = (z.re.abs().to_bits(), z.im.abs().to_bits());
    let (large, small) = (re.max(im), re.min(im));
    let exponent = exponent_of(f32::from_bits(large));
    let near = large - small < (MOST_ALIGNMENT as u32 / 2) << 23;
    ((-28..=28).contains(&exponent) & (near | (small == 0))).then_some(exponent)
}

#[inline]
fn div_by_parts<D: Math>(z: Complex32, w: Complex32) -> Complex32 {
    let (a, b, minus_a) = (Split::new(z.re), Split::new(z.im), Split::new(-z.re));
    let (c, d) = (Split::new(w.re), Split::new(w.im));
    let (c_c, d_d, norm_exponent) = align([c, c], [d, d], 0);
    let norm = sum_of_squares::<D>(c_c, d_d);
    let part = |(first, second, exponent)| {
        divide_scaled::<D>(
            sum_of_products::<D>(first, second),
            norm,
            exponent - norm_exponent,
        )
    };
    Complex32::new(
        part(align([a, c], [b, d], HEADROOM)),
        part(align([b, c], [minus_a, d], HEADROOM)),
    )
}

#[inline]
fn inv_by_parts<D: Math>(z: Complex32) -> Complex32 {
    let (c, d) = (Split::new(z.re), Split::new(z.im));
    let (c_c, d_d, norm_exponent) = align([c, c], [d, d], 0);
    let norm = sum_of_squares::<D>(c_c, d_d);
    let part = |x: Split| {
        divide_scaled::<D>(
            raised(x.significand),
            norm,
            x.exponent - HEADROOM - norm_exponent,
        )
    };
    Complex32::new(part(c), -part(d))
}

/// The factors of two products, scaled so that the products share the exponent that is returned.
#[inline(always)]
fn align(first: [Split; 2], second: [Split; 2], headroom: i32) -> ([f32; 2], [f32; 2], i32) {
    let exponent = |[a, b]: [Split; 2]| a.exponent + b.exponent;
    let top = exponent(first).max(exponent(second));
    let scaled = |[a, b]: [Split; 2]| {
        let shift = (exponent([a, b]) - top).max(-MOST_ALIGNMENT);
        [
            a.significand * power_of_two(shift + headroom),
            b.significand,
        ]
    };
    (scaled(first), scaled(second), top - headroom)
}

#[inline(always)]
fn raised(x: f32) -> Pair {
    Pair::new(x * power_of_two(HEADROOM), 0.0)
}

/// `a b + c d`, where neither product is negative.
#[inline(always)]
fn sum_of_squares<D: Math>([a, b]: [f32; 2], [c, d]: [f32; 2]) -> Pair {
    let (first, second) = (Pair::product::<D>(a, b), Pair::product::<D>(c, d));
    Pair::sum(first.hi, second.hi).plus_small(first.lo + second.lo)
}

/// `a b + c d`. If that is zero or not finite, `hi` is what plain arithmetic gives.
#[inline(always)]
fn sum_of_products<D: Math>([a, b]: [f32; 2], [c, d]: [f32; 2]) -> Pair {
    let (first, second) = (Pair::product::<D>(a, b), Pair::product::<D>(c, d));
    // The high parts may cancel, so the low parts are summed exactly as well.
    let (high, low) = (
        Pair::sum(first.hi, second.hi),
        Pair::sum(first.lo, second.lo),
    );
    let sum = Pair::ordered_sum(high.hi, high.lo + low.hi);
    let sum = sum.plus_small(low.lo).normalized();
    Pair::new(if sum.hi.abs() > 0.0 { sum.hi } else { high.hi }, sum.lo)
}

#[inline(always)]
fn divide<D: Math>(above: Pair, norm: Pair) -> f32 {
    Pair::div::<D>(above, norm).round().copysign(above.hi)
}

#[inline(always)]
fn divide_scaled<D: Math>(above: Pair, norm: Pair, exponent: i32) -> f32 {
    let quotient = Pair::div::<D>(above, norm);
    if is_regular(quotient.hi) {
        round_scaled(quotient, exponent)
    } else {
        quotient.hi
    }
}
