//! Stackable override tables for GPU back-ends, with no cost at run time.
#![no_std]
#![forbid(unsafe_code)]

pub use device_overlay_macros::{device_override, overlay_stack, overlay_table, overridable};

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

/// Shares the attribute's name, so that whatever imports the attribute also reaches this crate.
#[doc(hidden)]
pub mod overridable {
    pub use crate::__private;
}
