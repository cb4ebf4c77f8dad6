//! Measures `Float64Free` against references in `f64`. The ignored tests are the long runs behind
//! the figures in the documentation.

mod complex;
mod devices;
mod error;
mod exact;
#[cfg(target_arch = "x86_64")]
mod flushing;
mod hypot;
mod inputs;
mod one_argument;
mod powi;
