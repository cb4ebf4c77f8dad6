//! Seeded arguments for the kernels.

use std::array;

use device_overlay_math::f16;
use fastrand::Rng;
use kernels::Arguments;

/// Arguments of the size that programs usually pass to `function`.
pub fn typical(function: &str, count: usize) -> Vec<Arguments> {
    let mut rng = Rng::with_seed(1);
    let mut draw = || {
        let (integer, small) = (rng.u32(..100), rng.i32(-16..=16).cast_unsigned());
        let mut float = |low: f32, high: f32| low + rng.f32() * (high - low);
        let (low, high) = match function {
            "asin" | "acos" => (-1.0, 1.0),
            "sqrt" | "ln" => (0.0, 100.0),
            "exp" | "exp2" => (-20.0, 20.0),
            "powi" => return [float(-4.0, 4.0).to_bits(), small, 0, 0],
            "cmp_f32_i32" | "cmp_f32_u32" => return [float(0.0, 100.0).to_bits(), integer, 0, 0],
            "cmp_f16_i32" | "cmp_f16_u32" => {
                return [
                    f16::from_f32(float(0.0, 100.0)).to_bits().into(),
                    integer,
                    0,
                    0,
                ];
            }
            _ => (-100.0, 100.0),
        };
        array::from_fn(|_| float(low, high).to_bits())
    };
    (0..count).map(|_| draw()).collect()
}

/// In equal parts: typical arguments, any bits, and words that are special as floats or integers.
pub fn mixed(function: &str, count: usize) -> Vec<Arguments> {
    let special = [
        0.0,
        1e-45,
        f32::MIN_POSITIVE,
        0.5,
        1.0f32.next_down(),
        1.0,
        90.0,
        f32::MAX,
        f32::INFINITY,
        f32::NAN,
    ];
    let mut rng = Rng::with_seed(2);
    let mut inputs = typical(function, count);
    for (index, arguments) in inputs.iter_mut().enumerate() {
        *arguments = arguments.map(|typical| match index % 3 {
            0 => typical,
            1 => rng.u32(..),
            _ => special[rng.usize(..special.len())].to_bits() | rng.u32(..2) << 31,
        });
    }
    inputs
}
