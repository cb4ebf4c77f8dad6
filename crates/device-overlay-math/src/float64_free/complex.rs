//! Complex division by the textbook formula, z w̄ / |w|², in double-word arithmetic.
//!
//! Each of the four parts keeps its own exponent aside. So nothing overflows, nothing is subnormal,
//! and a part of the result is accurate even if the other part is far larger.

use device_overlay::device_override;
use num_complex::Complex32;

use super::Float64Free;
use super::exponent::{Split, is_regular, power_of_two, round_scaled};
use super::pair::Pair;
use crate::Math;

/// A term of a sum is scaled down by at most 2 to this power, beyond which it hardly counts.
const MOST_ALIGNMENT: i32 = 40;

/// Numerators are scaled up by 2 to this power, which keeps the last bit of a remainder normal.
const HEADROOM: i32 = 44;

#[device_override(table = Float64Free)]
#[inline]
fn complex_div(z: Complex32, w: Complex32) -> Complex32 {
    let (a, b, minus_a) = (Split::new(z.re), Split::new(z.im), Split::new(-z.re));
    let (c, d) = (Split::new(w.re), Split::new(w.im));
    let norm = norm::<Self>(c, d);
    Complex32::new(
        divide::<Self>(sum_of_products::<Self>([a, c], [b, d]), norm),
        divide::<Self>(sum_of_products::<Self>([b, c], [minus_a, d]), norm),
    )
}

#[device_override(table = Float64Free)]
#[inline]
fn complex_inv(z: Complex32) -> Complex32 {
    let (c, d) = (Split::new(z.re), Split::new(z.im));
    let norm = norm::<Self>(c, d);
    let numerator = |part: Split| Wide {
        value: Pair::new(part.significand * power_of_two(HEADROOM), 0.0),
        exponent: part.exponent - HEADROOM,
    };
    Complex32::new(
        divide::<Self>(numerator(c), norm),
        -divide::<Self>(numerator(d), norm),
    )
}

/// `value * 2^exponent`. If it is zero or not finite, `value.hi` is what plain arithmetic gives.
#[derive(Clone, Copy)]
struct Wide {
    value: Pair,
    exponent: i32,
}

/// Exactly the product of the `factors`, in units of 2^(`top` - `headroom`).
#[inline(always)]
fn aligned_product<D: Math>([a, b]: [Split; 2], top: i32, headroom: i32) -> Pair {
    let shift = (a.exponent + b.exponent - top).max(-MOST_ALIGNMENT);
    Pair::product::<D>(
        a.significand * power_of_two(shift + headroom),
        b.significand,
    )
}

#[inline(always)]
fn norm<D: Math>(c: Split, d: Split) -> Wide {
    let exponent = 2 * c.exponent.max(d.exponent);
    let first = aligned_product::<D>([c, c], exponent, 0);
    let second = aligned_product::<D>([d, d], exponent, 0);
    let value = Pair::sum(first.hi, second.hi).plus_small(first.lo + second.lo);
    Wide { value, exponent }
}

#[inline(always)]
fn sum_of_products<D: Math>(first: [Split; 2], second: [Split; 2]) -> Wide {
    let top = (first[0].exponent + first[1].exponent).max(second[0].exponent + second[1].exponent);
    let first = aligned_product::<D>(first, top, HEADROOM);
    let second = aligned_product::<D>(second, top, HEADROOM);
    // The high parts may cancel, so the low parts are summed exactly as well.
    let (high, low) = (
        Pair::sum(first.hi, second.hi),
        Pair::sum(first.lo, second.lo),
    );
    let sum = Pair::ordered_sum(high.hi, high.lo + low.hi);
    let sum = sum.plus_small(low.lo).normalized();
    Wide {
        value: if is_regular(sum.hi) { sum } else { high },
        exponent: top - HEADROOM,
    }
}

#[inline(always)]
fn divide<D: Math>(above: Wide, below: Wide) -> f32 {
    let quotient = Pair::div::<D>(above.value, below.value);
    if is_regular(quotient.hi) {
        round_scaled(quotient, above.exponent - below.exponent)
    } else {
        quotient.hi
    }
}
