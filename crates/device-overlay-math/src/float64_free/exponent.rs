//! Takes exponents off and puts them back with integer operations, so that what lies between
//! cannot overflow or underflow, and no subnormal reaches the floating-point unit.

use super::pair::Pair;

const FRACTION_BITS: u32 = 23;
const FRACTION: u32 = (1 << FRACTION_BITS) - 1;
const SIGN: u32 = 1 << 31;
const BIAS: i32 = 127;

/// `significand * 2^exponent`. The significand has the number's sign and a magnitude in [1, 2),
/// but a zero, an infinity or a NaN stays as it is.
#[derive(Clone, Copy)]
pub struct Split {
    pub significand: f32,
    pub exponent: i32,
}

impl Split {
    /// So low that a product with a zero sorts below every other product.
    const EXPONENT_OF_ZERO: i32 = -1000;

    #[inline(always)]
    pub fn new(x: f32) -> Self {
        let bits = x.to_bits();
        let with_fraction = |bits_of_fraction: u32| {
            f32::from_bits(bits & SIGN | 1.0f32.to_bits() | bits_of_fraction & FRACTION)
        };
        let (significand, exponent) = match exponent_field(x) {
            1..255 => (with_fraction(bits), exponent_of(x)),
            0 if bits & FRACTION == 0 => (x, Self::EXPONENT_OF_ZERO),
            0 => {
                let shift = FRACTION_BITS - (bits & FRACTION).ilog2();
                (with_fraction(bits << shift), 1 - BIAS - shift.cast_signed())
            }
            _ => (x, 0),
        };
        Self {
            significand,
            exponent,
        }
    }
}

/// The exponent of `x`, if it is normal.
#[inline(always)]
pub fn exponent_of(x: f32) -> i32 {
    exponent_field(x) - BIAS
}

#[inline(always)]
fn exponent_field(x: f32) -> i32 {
    (x.to_bits() >> FRACTION_BITS & 0xff).cast_signed()
}

/// Whether `x` is neither zero, infinite nor NaN. It looks at the bits, since a device that
/// flushes subnormals also compares them equal to zero.
#[inline(always)]
pub fn is_regular(x: f32) -> bool {
    (1..f32::INFINITY.to_bits()).contains(&(x.to_bits() & !SIGN))
}

/// 2^`exponent`, which must be a normal number.
#[inline(always)]
pub const fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits((exponent + BIAS).cast_unsigned() << FRACTION_BITS)
}

/// `value * 2^exponent`, rounded once even if it is subnormal. `value` is normal and below 2^100.
#[inline(always)]
pub fn round_scaled(value: Pair, exponent: i32) -> f32 {
    let Pair { hi, lo } = value.normalized();
    match exponent_field(hi) + exponent {
        1..255 => f32::from_bits(hi.to_bits().wrapping_add_signed(exponent << FRACTION_BITS)),
        255.. => f32::INFINITY.copysign(hi),
        ..-23 => 0.0f32.copysign(hi),
        _ => {
            // Subnormals are spaced like the binade above them, so adding the least normal number
            // rounds to their grid and leaves their bits in the fraction.
            let least_normal = power_of_two(1 - BIAS - exponent).copysign(hi);
            let sum = Pair::ordered_sum(least_normal, hi).plus_small(lo).round();
            f32::from_bits(sum.to_bits() - least_normal.to_bits()).copysign(hi)
        }
    }
}
