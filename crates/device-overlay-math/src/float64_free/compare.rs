//! Exact comparisons of floats with integers.
//!
//! Rounding is monotonic, so a float that differs from the rounded integer compares with the
//! integer in the same way.

use core::cmp::Ordering;

use device_overlay::device_override;
use half::f16;

use super::Float64Free;
use super::exponent::power_of_two;
use crate::Math;

#[device_override(table = Float64Free)]
#[inline]
fn cmp_f32_i32(x: f32, n: i32) -> Option<Ordering> {
    match x.partial_cmp(&(n as f32)) {
        Some(Ordering::Equal) if x == power_of_two(31) => Some(Ordering::Greater),
        Some(Ordering::Equal) => Some((x as i32).cmp(&n)),
        order => order,
    }
}

#[device_override(table = Float64Free)]
#[inline]
fn cmp_f32_u32(x: f32, n: u32) -> Option<Ordering> {
    match x.partial_cmp(&(n as f32)) {
        Some(Ordering::Equal) if x == power_of_two(32) => Some(Ordering::Greater),
        Some(Ordering::Equal) => Some((x as u32).cmp(&n)),
        order => order,
    }
}

// Only integers beyond 2^24 are rounded, and no `f16` is near those.

#[device_override(table = Float64Free)]
#[inline]
fn cmp_f16_i32(x: f16, n: i32) -> Option<Ordering> {
    f16::to_f32(x).partial_cmp(&(n as f32))
}

#[device_override(table = Float64Free)]
#[inline]
fn cmp_f16_u32(x: f16, n: u32) -> Option<Ordering> {
    f16::to_f32(x).partial_cmp(&(n as f32))
}
