//! What the base bodies compute in `f64`.

use core::f64::consts::FRAC_PI_2;

use num_complex::{Complex32, Complex64};

/// The sine of `x`, in the unit in which a right angle is `right_angle`.
#[inline]
pub fn sin(x: f32, right_angle: f64) -> f64 {
    let sin = turned_sin(x.abs(), right_angle, 0);
    if x.is_sign_negative() { -sin } else { sin }
}

/// The cosine of `x`, in the unit in which a right angle is `right_angle`.
#[inline]
pub fn cos(x: f32, right_angle: f64) -> f64 {
    turned_sin(x.abs(), right_angle, 1)
}

/// The sine of `x` plus `turns` right angles. Its zeros are positive.
#[inline]
fn turned_sin(x: f32, right_angle: f64, turns: u32) -> f64 {
    let x = f64::from(libm::fmodf(x, 4.0 * right_angle as f32));
    let quadrant = (x * (1.0 / right_angle) + 0.5) as u32;
    let radians = (x - f64::from(quadrant) * right_angle) * (FRAC_PI_2 / right_angle);
    let quadrant = quadrant + turns;
    let value = match quadrant & 1 {
        0 => libm::sin(radians),
        _ => libm::cos(radians),
    };
    match quadrant & 2 {
        0 => value,
        _ => 0.0 - value,
    }
}

#[inline]
pub fn complex(z: Complex32) -> Complex64 {
    Complex64::new(f64::from(z.re), f64::from(z.im))
}

#[inline]
pub fn narrow(z: Complex64) -> Complex32 {
    Complex32::new(z.re as f32, z.im as f32)
}
