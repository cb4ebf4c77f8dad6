//! The back-end for x86-64 with FMA. It extends the portable device by stacking on it.
//!
//! On other processors its table is empty or defers to the base, so the device runs anywhere.

use backend_cpu::CpuDevice;
use device_overlay::{overlay_stack, overlay_table};
use device_overlay_math::{Float64Free, Math};
use kernels::Grid;

#[overlay_table(Math)]
pub struct X86Fma;

#[overlay_stack(tables(X86Fma, Float64Free, CpuDevice), implements(Math, Grid))]
pub struct X86Device;

#[cfg(target_arch = "x86_64")]
#[device_overlay::device_override(table = X86Fma)]
mod instructions {
    use std::arch::x86_64::{_mm_cvtss_f32, _mm_fmadd_ss, _mm_set_ss, _mm_sqrt_ss};

    use super::*;

    #[inline]
    fn fma(a: f32, b: f32, c: f32) -> f32 {
        if !is_x86_feature_detected!("fma") {
            return Next::fma(a, b, c);
        }
        // SAFETY: the processor has FMA.
        unsafe { _mm_cvtss_f32(_mm_fmadd_ss(_mm_set_ss(a), _mm_set_ss(b), _mm_set_ss(c))) }
    }

    #[inline]
    fn sqrt(x: f32) -> f32 {
        // SAFETY: every x86-64 processor has SSE.
        unsafe { _mm_cvtss_f32(_mm_sqrt_ss(_mm_set_ss(x))) }
    }
}
