//! Sines, cosines and tangents: one pair of polynomials serves all three units.

use device_overlay::device_override;

use super::angle::Angle;
use super::constants::{COS, SIN};
use super::pair::Pair;
use super::{Float64Free, flip_sign, polynomial};
use crate::Math;

#[device_override(table = Float64Free)]
#[inline]
fn sin(x: f32) -> f32 {
    sin_cos::<Self>(Angle::from_radians::<Self>(x), x).0
}

#[device_override(table = Float64Free)]
#[inline]
fn cos(x: f32) -> f32 {
    sin_cos::<Self>(Angle::from_radians::<Self>(x), x).1
}

#[device_override(table = Float64Free)]
#[inline]
fn sincos(x: f32) -> (f32, f32) {
    sin_cos::<Self>(Angle::from_radians::<Self>(x), x)
}

#[device_override(table = Float64Free)]
#[inline]
fn tan(x: f32) -> f32 {
    flip_sign(tangent::<Self>(Angle::from_radians::<Self>(x)), x)
}

#[device_override(table = Float64Free)]
#[inline]
fn sind(x: f32) -> f32 {
    sin_cos::<Self>(Angle::from_degrees::<Self>(x), x).0
}

#[device_override(table = Float64Free)]
#[inline]
fn cosd(x: f32) -> f32 {
    sin_cos::<Self>(Angle::from_degrees::<Self>(x), x).1
}

#[device_override(table = Float64Free)]
#[inline]
fn tand(x: f32) -> f32 {
    let angle = Angle::from_degrees::<Self>(x);
    if angle.radians.hi == 0.0 {
        let exact = if angle.quadrant & 1 == 0 {
            0.0
        } else {
            f32::INFINITY
        };
        return flip_sign(
            if angle.quadrant & 2 == 0 {
                exact
            } else {
                -exact
            },
            x,
        );
    }
    flip_sign(tangent::<Self>(angle), x)
}

#[device_override(table = Float64Free)]
#[inline]
fn sinpi(x: f32) -> f32 {
    sin_cos::<Self>(Angle::from_half_turns::<Self>(x), x).0
}

#[device_override(table = Float64Free)]
#[inline]
fn cospi(x: f32) -> f32 {
    sin_cos::<Self>(Angle::from_half_turns::<Self>(x), x).1
}

#[device_override(table = Float64Free)]
#[inline]
fn sincospi(x: f32) -> (f32, f32) {
    sin_cos::<Self>(Angle::from_half_turns::<Self>(x), x)
}

/// The sine and cosine of the angle with this magnitude and the sign of `sign`.
#[inline(always)]
fn sin_cos<D: Math>(angle: Angle, sign: f32) -> (f32, f32) {
    let (sin, cos) = near_zero::<D>(angle.radians);
    let (sin, cos) = (sin.round(), cos.round());
    // Subtracting from zero negates, but keeps an exact zero positive.
    let (sin, cos) = match angle.quadrant & 1 {
        0 => (sin, cos),
        _ => (cos, 0.0 - sin),
    };
    let (sin, cos) = match angle.quadrant & 2 {
        0 => (sin, cos),
        _ => (0.0 - sin, 0.0 - cos),
    };
    (flip_sign(sin, sign), cos)
}

#[inline(always)]
fn tangent<D: Math>(angle: Angle) -> f32 {
    let (sin, cos) = near_zero::<D>(angle.radians);
    let (sin, cos) = (sin.normalized(), cos.normalized());
    let (above, below) = match angle.quadrant & 1 {
        0 => (sin, cos),
        _ => (Pair::new(-cos.hi, -cos.lo), sin),
    };
    Pair::div::<D>(above, below).round()
}

/// The sine and cosine of at most 0.8 radians, before their last rounding.
#[inline(always)]
fn near_zero<D: Math>(Pair { hi, lo }: Pair) -> (Pair, Pair) {
    let square = hi * hi;
    // To first order, `lo` adds `lo * cos(hi)` to the sine and takes `lo * hi` from the cosine.
    let sin_rest = D::fma(hi, polynomial::<D>(square, &SIN), -0.5 * lo);
    let sin = Pair::new(hi, D::fma(square, sin_rest, lo));
    let cos = Pair::one_plus_product::<D>(-0.5 * hi, hi);
    let cos_rest = D::fma(-hi, lo, cos.lo);
    let cos_rest = D::fma(square * square, polynomial::<D>(square, &COS), cos_rest);
    (sin, Pair::new(cos.hi, cos_rest))
}
