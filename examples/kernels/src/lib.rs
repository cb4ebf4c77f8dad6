//! A portable kernel library: one kernel for each function of `Math`, written once for all devices.
#![no_std]

mod words;

use core::sync::atomic::{AtomicU64, Ordering};

use device_overlay::overridable;
use device_overlay_math::Math;

use words::{FromWords, IntoWords};

/// Where a thread is among those of its launch.
#[overridable]
pub trait Grid {
    /// It has no base definition, so each back-end has to supply one.
    fn thread_index() -> usize;
}

/// The bits of a function's arguments, one after the other.
pub type Arguments = [u32; 4];

/// Each thread calls a function `steps` times, and adds `stride` to its arguments after each call.
#[derive(Clone, Copy)]
pub struct Sweep {
    pub steps: u32,
    pub stride: Arguments,
}

impl Sweep {
    pub const ONCE: Self = Self {
        steps: 1,
        stride: [0; 4],
    };
}

/// What a kernel is given: an input and an output for each thread.
pub struct Launch<'a> {
    pub inputs: &'a [Arguments],
    /// The bits of the function's one or two results. After several steps, a hash of them all.
    pub outputs: &'a [AtomicU64],
    pub sweep: Sweep,
}

#[inline(always)]
fn run<D: Grid>(launch: &Launch, function: impl Fn(Arguments) -> [u32; 2]) {
    let index = D::thread_index();
    let (Some(input), Some(output)) = (launch.inputs.get(index), launch.outputs.get(index)) else {
        return;
    };
    let mix = |hash: u32, word: u32| hash.wrapping_mul(0x9e37_79b1).rotate_left(13) ^ word;
    let (mut arguments, mut hash) = (*input, [0; 2]);
    for _ in 0..launch.sweep.steps {
        let results = function(arguments);
        hash = [mix(hash[0], results[0]), mix(hash[1], results[1])];
        // Spelled out, because on PTX an array's iterator stays in memory and dominates the time.
        let next = |word: usize| arguments[word].wrapping_add(launch.sweep.stride[word]);
        arguments = [next(0), next(1), next(2), next(3)];
    }
    output.store(
        u64::from(hash[1]) << 32 | u64::from(hash[0]),
        Ordering::Relaxed,
    );
}

/// Calls the macro `$callback` with every kernel's name and parameters.
#[macro_export]
macro_rules! with_kernels {
    ($callback:ident) => {
        $callback! {
            fma(a, b, c) sqrt(x) cbrt(x) hypot(a, b)
            sin(x) cos(x) tan(x) sincos(x) sind(x) cosd(x) tand(x)
            sinpi(x) cospi(x) sincospi(x) cispi(x) asin(x) acos(x) atan(x)
            exp(x) exp2(x) ln(x) powi(x, n)
            complex_abs(z) complex_div(z, w) complex_inv(z)
            div_trunc(x, y) div_floor(x, y) div_ceil(x, y)
            cmp_f32_i32(x, n) cmp_f32_u32(x, n) cmp_f16_i32(x, n) cmp_f16_u32(x, n)
        }
    };
}

/// A kernel, compiled for one device.
#[derive(Clone, Copy)]
pub struct Kernel {
    pub name: &'static str,
    pub run: fn(&Launch),
}

macro_rules! define_kernels {
    ($($name:ident($($parameter:ident),+))+) => {
        $(
            #[inline]
            pub fn $name<D: Math + Grid>(launch: &Launch) {
                run::<D>(launch, |mut words| {
                    $(let $parameter = FromWords::from_words(&mut words);)+
                    D::$name($($parameter),+).into_words()
                });
            }
        )+

        pub const NAMES: &[&str] = &[$(stringify!($name)),+];

        pub fn all<D: Math + Grid>() -> [Kernel; NAMES.len()] {
            [$(Kernel { name: stringify!($name), run: $name::<D> }),+]
        }
    };
}

with_kernels!(define_kernels);
