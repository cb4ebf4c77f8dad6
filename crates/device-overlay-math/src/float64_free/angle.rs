//! Argument reduction, from each of the three units.

use core::f32::consts::FRAC_2_PI;

use super::constants::{DEGREE, HALF_PI, PI, TWO_OVER_PI};
use super::exponent::power_of_two;
use super::nearest_integer;
use super::pair::Pair;
use crate::Math;

/// The magnitude of an angle, as `quadrant * π/2 + radians`, with `radians` at most 0.8 in
/// magnitude. Only the two lowest bits of `quadrant` count. An infinite angle has NaN radians.
#[derive(Clone, Copy)]
pub struct Angle {
    pub quadrant: i32,
    pub radians: Pair,
}

impl Angle {
    /// The reduction is exact. Only the conversion to radians rounds.
    #[inline(always)]
    pub fn from_half_turns<D: Math>(x: f32) -> Self {
        let mut x = x.abs();
        if x >= power_of_two(21) {
            // Subtracts the nearest even integer, which from 2^24 on is `x` itself.
            const SHIFT: f32 = power_of_two(24);
            x -= if x < SHIFT { (x + SHIFT) - SHIFT } else { x };
        }
        let (n, quadrant) = nearest_integer::<D>(x, 2.0);
        let radians = Pair::times::<D>(PI, D::fma(n, -0.5, x));
        Self { quadrant, radians }
    }

    /// The reduction is exact. Only the conversion to radians rounds.
    #[inline(always)]
    pub fn from_degrees<D: Math>(x: f32) -> Self {
        let mut x = x.abs();
        if x >= power_of_two(23) {
            // Not `%`, which is inexact for large quotients on PTX.
            x = libm::fmodf(x, 360.0);
        }
        let (n, quadrant) = nearest_integer::<D>(x, 1.0 / 90.0);
        let radians = Pair::times::<D>(DEGREE, D::fma(n, -90.0, x));
        Self { quadrant, radians }
    }

    #[inline(always)]
    pub fn from_radians<D: Math>(x: f32) -> Self {
        let x = x.abs();
        if x < power_of_two(17) {
            Self::cody_waite::<D>(x)
        } else if x.is_finite() {
            Self::payne_hanek::<D>(x)
        } else {
            let radians = Pair::new(f32::NAN, f32::NAN);
            Self {
                quadrant: 0,
                radians,
            }
        }
    }

    /// Subtracts a multiple of π/2 in three parts, the first two exactly.
    #[inline(always)]
    fn cody_waite<D: Math>(x: f32) -> Self {
        let (n, quadrant) = nearest_integer::<D>(x, FRAC_2_PI);
        let first = D::fma(n, -HALF_PI[0], x);
        let second = Pair::product::<D>(n, -HALF_PI[1]);
        let third = D::fma(n, -HALF_PI[2], second.lo);
        let radians = Pair::ordered_sum(first, second.hi).plus_small(third);
        Self { quadrant, radians }
    }

    /// Multiplies by 2/π in fixed point. Of that constant only 96 bits matter: those above them
    /// add whole turns, and those below add less than 2^-70 of a right angle.
    #[inline]
    fn payne_hanek<D: Math>(x: f32) -> Self {
        // x = significand * 2^(field - 150), so the first bit that matters has the weight
        // 2^(151 - field). The table starts at 2^31.
        let significand = u64::from(x.to_bits() & 0x7f_ffff | 0x80_0000);
        let first_bit = (x.to_bits() >> 23).wrapping_sub(120);
        let (word, shift) = ((first_bit / 32).min(4) as usize, first_bit % 32);
        let times_word = |i: usize| {
            let two = u64::from(TWO_OVER_PI[word + i]) << 32 | u64::from(TWO_OVER_PI[word + i + 1]);
            significand * (two << shift >> 32)
        };
        // A whole turn is 2^64.
        let turns = (times_word(0) << 32).wrapping_add(times_word(1) + (times_word(2) >> 32));
        let quadrant = (turns.wrapping_add(1 << 61) >> 62) as i32;
        let rest = (turns << 2).cast_signed() >> 2;
        let hi = rest as f32;
        let rest = Pair::new(hi, (rest - hi as i64) as f32);
        const UNIT: f32 = power_of_two(-62);
        let radians = Pair::mul::<D>(rest, Pair::new(HALF_PI[0] * UNIT, HALF_PI[1] * UNIT));
        Self { quadrant, radians }
    }
}
