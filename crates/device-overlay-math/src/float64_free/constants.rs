//! Written by `tools/fit.py | rustfmt`. Coefficients are listed lowest power first.
#![allow(clippy::approx_constant)]

use super::pair::Pair;

/// π.
pub const PI: Pair = Pair::new(3.1415927e0, -8.742278e-8);

/// π/180.
pub const DEGREE: Pair = Pair::new(1.7453292e-2, 1.351996e-10);

/// π/2 as a sum.
pub const HALF_PI: [f32; 3] = [1.5707964e0, -4.371139e-8, -1.7151245e-15];

/// 2/π in base 2^32, starting with its integer part.
pub const TWO_OVER_PI: [u32; 8] = [
    0x0000_0000,
    0xa2f9_836e,
    0x4e44_1529,
    0xfc27_57d1,
    0xf534_ddc0,
    0xdb62_9599,
    0x3c43_9041,
    0xfe51_63ab,
];

/// 1, 1/∛2 and 1/∛4.
pub const INVERSE_CBRT_OF_POWERS: [f32; 3] = [1e0, 7.937005e-1, 6.2996054e-1];

/// 2/ln 2, the coefficient of s in log2((1 + s)/(1 - s)).
pub const LOG2_S: Pair = Pair::new(2.88539e0, 3.851926e-8);

/// The coefficient of s³ in the same series.
pub const LOG2_S3: Pair = Pair::new(9.617967e-1, -7.028462e-9);

/// The rest of that series is s⁵ P(s²), for |s| ≤ 0.172.
/// Relative error of the function: 2^-36.7.
pub const LOG2: [f32; 3] = [5.7708025e-1, 4.11844e-1, 3.3796123e-1];

/// sin x = x + x³ P(x²), for |x| ≤ 0.8.
/// Relative error of the function: 2^-27.7.
pub const SIN: [f32; 3] = [-1.6666654e-1, 8.332095e-3, -1.950554e-4];

/// cos x = 1 - x²/2 + x⁴ P(x²), for |x| ≤ 0.8.
/// Relative error of the function: 2^-32.6.
pub const COS: [f32; 3] = [4.166664e-2, -1.388713e-3, 2.441208e-5];

/// asin x = x + x³ P(x²), for |x| ≤ 1/2.
/// Relative error of the function: 2^-31.7.
pub const ASIN: [f32; 6] = [
    1.666666e-1,
    7.500522e-2,
    4.4513352e-2,
    3.1839523e-2,
    1.4312173e-2,
    3.770212e-2,
];

/// 2^x = 1 + x (`LN_2` + P(x)), for |x| ≤ 0.501.
/// Relative error of the function: 2^-28.9.
pub const EXP2: [f32; 6] = [
    2.0650841e-8,
    2.4022648e-1,
    5.550332e-2,
    9.618454e-3,
    1.3399072e-3,
    1.5349842e-4,
];

/// 1/∛x = P(x), for 1 ≤ x ≤ 2.
/// Relative error of the function: 2^-17.4.
pub const INVERSE_CBRT: [f32; 6] = [
    1.7810576e0,
    -1.5660284e0,
    1.243785e0,
    -5.9787244e-1,
    1.5607144e-1,
    -1.7019017e-2,
];
