use core::cmp::Ordering;

use device_overlay::overridable;
use half::f16;
use num_complex::Complex32;

use crate::widened;

/// Single-precision math. The base bodies call `libm`, or widen to `f64`.
///
/// ```
/// use device_overlay::overlay_stack;
/// use device_overlay_math::Math;
///
/// fn chord<D: Math>(radius: f32, degrees: f32) -> f32 {
///     2.0 * radius * D::sind(degrees / 2.0)
/// }
///
/// #[overlay_stack(tables(), implements(Math))]
/// struct Cpu;
///
/// fn main() {
///     assert_eq!(chord::<Cpu>(3.0, 60.0), 3.0);
/// }
/// ```
#[overridable]
pub trait Math {
    /// `a * b + c`, rounded once.
    #[inline]
    fn fma(a: f32, b: f32, c: f32) -> f32 {
        libm::fmaf(a, b, c)
    }

    /// The square root, correctly rounded.
    #[inline]
    fn sqrt(x: f32) -> f32 {
        libm::sqrtf(x)
    }

    /// The cube root.
    #[inline]
    fn cbrt(x: f32) -> f32 {
        libm::cbrtf(x)
    }

    /// `sqrt(a² + b²)`, with no overflow or underflow on the way. It is infinite if either
    /// argument is, even if the other is NaN.
    #[inline]
    fn hypot(a: f32, b: f32) -> f32 {
        libm::hypotf(a, b)
    }

    /// The sine of `x` radians.
    #[inline]
    fn sin(x: f32) -> f32 {
        libm::sinf(x)
    }

    /// The cosine of `x` radians.
    #[inline]
    fn cos(x: f32) -> f32 {
        libm::cosf(x)
    }

    /// The tangent of `x` radians.
    #[inline]
    fn tan(x: f32) -> f32 {
        libm::tanf(x)
    }

    /// The sine and the cosine of `x` radians.
    #[inline]
    fn sincos(x: f32) -> (f32, f32) {
        libm::sincosf(x)
    }

    /// The sine of `x` degrees. At a multiple of 180 it is a zero with the sign of `x`.
    #[inline]
    fn sind(x: f32) -> f32 {
        widened::sin(x, 90.0) as f32
    }

    /// The cosine of `x` degrees. At an odd multiple of 90 it is `+0.0`.
    #[inline]
    fn cosd(x: f32) -> f32 {
        widened::cos(x, 90.0) as f32
    }

    /// The tangent of `x` degrees. At a multiple of 90 it is `sind(x) / cosd(x)`: a zero or an
    /// infinity.
    #[inline]
    fn tand(x: f32) -> f32 {
        (widened::sin(x, 90.0) / widened::cos(x, 90.0)) as f32
    }

    /// `sin(πx)`. At an integer it is a zero with the sign of `x`.
    #[inline]
    fn sinpi(x: f32) -> f32 {
        widened::sin(x, 0.5) as f32
    }

    /// `cos(πx)`. Halfway between two integers it is `+0.0`.
    #[inline]
    fn cospi(x: f32) -> f32 {
        widened::cos(x, 0.5) as f32
    }

    /// `sin(πx)` and `cos(πx)`.
    #[inline]
    fn sincospi(x: f32) -> (f32, f32) {
        (Self::sinpi(x), Self::cospi(x))
    }

    /// `cos(πx) + i sin(πx)`.
    #[inline]
    fn cispi(x: f32) -> Complex32 {
        let (sin, cos) = Self::sincospi(x);
        Complex32::new(cos, sin)
    }

    /// The arcsine, in radians.
    #[inline]
    fn asin(x: f32) -> f32 {
        libm::asinf(x)
    }

    /// The arccosine, in radians.
    #[inline]
    fn acos(x: f32) -> f32 {
        libm::acosf(x)
    }

    /// The arctangent, in radians.
    #[inline]
    fn atan(x: f32) -> f32 {
        libm::atanf(x)
    }

    /// `e` to the power `x`.
    #[inline]
    fn exp(x: f32) -> f32 {
        libm::expf(x)
    }

    /// 2 to the power `x`.
    #[inline]
    fn exp2(x: f32) -> f32 {
        libm::exp2f(x)
    }

    /// The natural logarithm.
    #[inline]
    fn ln(x: f32) -> f32 {
        libm::logf(x)
    }

    /// `x` to the power `n`. `powi(x, 0)` is 1 for every `x`, NaN included.
    #[inline]
    fn powi(x: f32, n: i32) -> f32 {
        libm::pow(f64::from(x), f64::from(n)) as f32
    }

    /// The modulus of `z`.
    #[inline]
    fn complex_abs(z: Complex32) -> f32 {
        Self::hypot(z.re, z.im)
    }

    /// `z / w`, with no overflow or underflow on the way. As in `num-complex`, a divisor that is
    /// zero or infinite gives NaN.
    #[inline]
    fn complex_div(z: Complex32, w: Complex32) -> Complex32 {
        widened::narrow(widened::complex(z) / widened::complex(w))
    }

    /// `1 / z`, with no overflow or underflow on the way. As in `num-complex`, the inverse of zero
    /// is NaN, and so is each part that is infinite in `z`.
    #[inline]
    fn complex_inv(z: Complex32) -> Complex32 {
        widened::narrow(widened::complex(z).inv())
    }

    /// The exact `x / y` rounded toward zero. `(x / y).trunc()` rounds twice, and can be one off.
    #[inline]
    fn div_trunc(x: f32, y: f32) -> f32 {
        libm::trunc(f64::from(x) / f64::from(y)) as f32
    }

    /// The exact `x / y` rounded down to an integer.
    #[inline]
    fn div_floor(x: f32, y: f32) -> f32 {
        libm::floor(f64::from(x) / f64::from(y)) as f32
    }

    /// The exact `x / y` rounded up to an integer.
    #[inline]
    fn div_ceil(x: f32, y: f32) -> f32 {
        libm::ceil(f64::from(x) / f64::from(y)) as f32
    }

    /// Compares `x` with `n`, rounding neither. `None` if `x` is NaN.
    #[inline]
    fn cmp_f32_i32(x: f32, n: i32) -> Option<Ordering> {
        f64::from(x).partial_cmp(&f64::from(n))
    }

    /// Compares `x` with `n`, rounding neither. `None` if `x` is NaN.
    #[inline]
    fn cmp_f32_u32(x: f32, n: u32) -> Option<Ordering> {
        f64::from(x).partial_cmp(&f64::from(n))
    }

    /// Compares `x` with `n`, rounding neither. `None` if `x` is NaN.
    #[inline]
    fn cmp_f16_i32(x: f16, n: i32) -> Option<Ordering> {
        f64::from(x).partial_cmp(&f64::from(n))
    }

    /// Compares `x` with `n`, rounding neither. `None` if `x` is NaN.
    #[inline]
    fn cmp_f16_u32(x: f16, n: u32) -> Option<Ordering> {
        f64::from(x).partial_cmp(&f64::from(n))
    }
}
