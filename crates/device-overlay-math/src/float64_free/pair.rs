//! Double-word arithmetic: about 46 bits of precision from two `f32`s.

use crate::Math;

/// The unevaluated sum `hi + lo`. It is *normalized* if `lo` is within a few ulp of `hi`.
#[derive(Clone, Copy)]
pub struct Pair {
    pub hi: f32,
    pub lo: f32,
}

impl Pair {
    #[inline(always)]
    pub const fn new(hi: f32, lo: f32) -> Self {
        Self { hi, lo }
    }

    #[inline(always)]
    pub fn round(self) -> f32 {
        self.hi + self.lo
    }

    #[inline(always)]
    pub fn normalized(self) -> Self {
        Self::ordered_sum(self.hi, self.lo)
    }

    #[inline(always)]
    pub fn plus_small(self, small: f32) -> Self {
        Self::new(self.hi, self.lo + small)
    }

    /// Exactly `a + b` (Knuth's two-sum).
    #[inline(always)]
    pub fn sum(a: f32, b: f32) -> Self {
        let hi = a + b;
        let from_b = hi - a;
        Self::new(hi, (a - (hi - from_b)) + (b - from_b))
    }

    /// Exactly `a + b`, if `a` is the larger or any multiple of `b`'s ulp (Dekker's fast two-sum).
    #[inline(always)]
    pub fn ordered_sum(a: f32, b: f32) -> Self {
        let hi = a + b;
        Self::new(hi, b - (hi - a))
    }

    /// `a + b`, where `a` is the larger or zero and little cancels.
    #[inline(always)]
    pub fn ordered_add(a: Self, b: Self) -> Self {
        Self::ordered_sum(a.hi, b.hi).plus_small(a.lo + b.lo)
    }

    /// Exactly `a * b`.
    #[inline(always)]
    pub fn product<D: Math>(a: f32, b: f32) -> Self {
        let hi = a * b;
        Self::new(hi, D::fma(a, b, -hi))
    }

    /// `1 + a * b`, for `a * b` between -1/2 and 1.
    #[inline(always)]
    pub fn one_plus_product<D: Math>(a: f32, b: f32) -> Self {
        let hi = D::fma(a, b, 1.0);
        Self::new(hi, D::fma(a, b, 1.0 - hi))
    }

    #[inline(always)]
    pub fn times<D: Math>(a: Self, b: f32) -> Self {
        let Self { hi, lo } = Self::product::<D>(a.hi, b);
        Self::new(hi, D::fma(a.lo, b, lo))
    }

    /// `a * b`, both normalized.
    #[inline(always)]
    pub fn mul<D: Math>(a: Self, b: Self) -> Self {
        let Self { hi, lo } = Self::times::<D>(a, b.hi);
        Self::new(hi, D::fma(a.hi, b.lo, lo))
    }

    /// `a / b`, both normalized: a first quotient, corrected by its remainder.
    #[inline(always)]
    pub fn div<D: Math>(a: Self, b: Self) -> Self {
        let reciprocal = 1.0 / b.hi;
        let hi = a.hi * reciprocal;
        let remainder = D::fma(-hi, b.lo, D::fma(-hi, b.hi, a.hi) + a.lo);
        Self::new(hi, remainder * reciprocal)
    }
}
