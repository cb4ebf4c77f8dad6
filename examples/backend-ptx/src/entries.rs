//! Exports each kernel as `kernel_NAME`.

use core::slice;
use core::sync::atomic::AtomicU64;

use kernels::{Arguments, Launch, Sweep};

#[cfg(feature = "float64-free")]
use crate::Float64FreeDevice as Device;
#[cfg(not(feature = "float64-free"))]
use crate::NativeDevice as Device;

macro_rules! export_kernels {
    ($($name:ident $parameters:tt)+) => {$(
        /// # Safety
        /// `inputs` and `outputs` each point to `threads` elements, and `stride` to one.
        #[unsafe(export_name = concat!("kernel_", stringify!($name)))]
        unsafe extern "ptx-kernel" fn $name(
            inputs: *const Arguments,
            outputs: *const AtomicU64,
            threads: usize,
            steps: u32,
            stride: *const Arguments,
        ) {
            // SAFETY: the caller's promise.
            let launch = unsafe {
                Launch {
                    inputs: slice::from_raw_parts(inputs, threads),
                    outputs: slice::from_raw_parts(outputs, threads),
                    sweep: Sweep { steps, stride: *stride },
                }
            };
            kernels::$name::<Device>(&launch);
        }
    )+};
}

kernels::with_kernels!(export_kernels);
