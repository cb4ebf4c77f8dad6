//! The back-end for NVIDIA GPUs. `build-ptx.sh` compiles it, and on other targets it is empty.
//! `cargo overlay-lint` checks it on any machine.
#![no_std]
#![cfg(target_arch = "nvptx64")]
#![feature(abi_ptx, core_float_math, stdarch_nvptx)]

mod entries;

use core::arch::nvptx;

use device_overlay::{device_override, overlay_stack, overlay_table};
use device_overlay_math::{Float64Free, Math};
use kernels::Grid;

#[overlay_table(Math, Grid)]
pub struct Ptx;

#[device_override(table = Ptx)]
#[inline]
fn fma(a: f32, b: f32, c: f32) -> f32 {
    core::f32::math::mul_add(a, b, c)
}

#[device_override(table = Ptx)]
#[inline]
fn sqrt(x: f32) -> f32 {
    core::f32::math::sqrt(x)
}

#[device_override(table = Ptx)]
#[inline]
fn thread_index() -> usize {
    // SAFETY: these only read special registers.
    unsafe {
        nvptx::_block_idx_x() as usize * nvptx::_block_dim_x() as usize
            + nvptx::_thread_idx_x() as usize
    }
}

#[overlay_stack(tables(Ptx), implements(Math, Grid))]
pub struct NativeDevice;

#[overlay_stack(tables(Ptx, Float64Free), implements(Math, Grid), lacks(f64))]
pub struct Float64FreeDevice;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: it ends the kernel, and the launch fails.
    unsafe { nvptx::trap() }
}
