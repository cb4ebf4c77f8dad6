//! A crate that uses each part of the attributes under the strictest lints.
#![no_std]
#![forbid(unsafe_code, unreachable_pub, unused_imports, non_camel_case_types)]
#![forbid(non_local_definitions, unsafe_op_in_unsafe_fn)]
#![deny(warnings, missing_docs, missing_debug_implementations)]
#![deny(rust_2018_idioms, rust_2024_compatibility, unused_qualifications, unused_results)]
#![deny(single_use_lifetimes, trivial_casts, unnameable_types, unused_lifetimes)]
#![deny(clippy::all, clippy::pedantic, clippy::nursery)]

use device_overlay::{device_override, overlay_stack, overlay_table, overridable};

/// An interface.
#[overridable]
pub trait Math {
    /// With a base body.
    #[must_use]
    fn sqrt(x: u32) -> u32 {
        x.isqrt()
    }

    /// Without one.
    fn store<T: Copy>(_value: T, into: &mut [T]);

    /// Never returns.
    fn trap() -> !;

    /// Deprecated, and with a lint allowed.
    #[deprecated = "use `sqrt`"]
    #[expect(clippy::too_many_arguments)]
    fn old(_: u8, _: u8, _: u8, _: u8, _: u8, _: u8, _: u8, _: u8) {}
}

/// A generic interface.
#[overridable]
pub trait Pow<T: Copy> {
    /// With a base body.
    fn pow(x: T) -> T {
        x
    }
}

/// A plain supertrait.
pub trait Config {
    /// A constant.
    const WARP: u32;
}

/// An interface with supertraits.
#[overridable]
pub trait Index: Config + Math {
    /// With a base body.
    #[must_use]
    fn lane(offset: u32) -> u32 {
        Self::sqrt(Self::WARP) + offset
    }
}

/// A table.
#[overlay_table(Math, Pow, Index, shared)]
#[derive(Debug)]
pub struct Table;

mod private {
    use device_overlay::{device_override, overlay_table, overridable};

    use crate::{Config, Math};

    #[overridable]
    #[expect(dead_code)]
    trait Memory: Config {
        fn size<T>() -> usize {
            size_of::<T>()
        }
    }

    #[overlay_table(Math, Memory)]
    #[allow(clippy::redundant_pub_crate)]
    pub(crate) struct Quirks;

    #[device_override(table = Quirks)]
    fn size<T>() -> usize {
        Next::size::<T>() + 1
    }

    #[device_override(table = Quirks)]
    mod overrides {
        fn store<T: Copy>(value: T, into: &mut [T]) {
            into.fill(value);
        }

        #[cold]
        fn trap() -> ! {
            super::stop()
        }
    }

    fn stop() -> ! {
        panic!("trap")
    }
}

/// One more than the root.
#[device_override(table = Table)]
fn sqrt(x: u32) -> u32 {
    Next::sqrt(x) + 1
}

#[device_override(table = Table)]
#[expect(clippy::too_many_arguments)]
fn old(a: u8, b: u8, c: u8, d: u8, e: u8, f: u8, g: u8, h: u8) {
    Next::old(a, b, c, d, e, f, g, h);
}

/// For every type.
#[device_override(table = Table, of = Pow<T>)]
fn pow<T: Copy>(x: T) -> T {
    Next::pow(x)
}

/// For one type.
#[device_override(table = Table, of = Pow<u32>)]
fn pow(x: u32) -> u32
where
    Self: Index,
{
    x * Self::lane(0)
}

#[device_override(table = Table)]
fn lane(offset: u32) -> u32 {
    Next::lane(offset) % Self::WARP
}

/// A stack.
#[overlay_stack(tables(Table, private::Quirks), implements(Math, Pow<u32>, Index), lacks(f64))]
#[derive(Debug)]
pub struct Device;

impl Config for Device {
    const WARP: u32 = 32;
}

/// A module that glob-imports the crate's root, where exported macros live.
pub mod globbed {
    #[allow(clippy::wildcard_imports)]
    use super::*;

    /// A table.
    #[overlay_table(Math)]
    #[derive(Debug)]
    pub struct Other;
}

/// A device with fields, and an interface that uses them.
pub mod values {
    use device_overlay::{device_override, overlay_stack, overlay_table, overridable};

    /// A plain supertrait.
    pub trait Backend {
        /// A type.
        type Word;
    }

    /// An interface.
    #[overridable]
    pub trait Queue: Backend {
        /// A type.
        type Item;
        /// A constant.
        const DEPTH: usize;

        /// Without a base body.
        fn push(&mut self, item: Self::Item, word: Self::Word) -> &Self::Item;

        /// Needs a device to be `Sized`.
        fn open() -> Option<Self> {
            None
        }

        /// With an opaque result.
        fn slots(&self) -> impl Iterator<Item = usize> {
            0..Self::DEPTH
        }
    }

    /// A sealed table.
    #[overlay_table(Queue)]
    #[derive(Debug)]
    pub struct Own;

    /// A generic stack.
    #[overlay_stack(tables(Own))]
    #[derive(Debug)]
    pub struct Last<T>(T);

    impl<T> Backend for Last<T> {
        type Word = u8;
    }

    #[overlay_stack]
    #[device_override(table = Own)]
    impl<T> Queue for Last<T> {
        type Item = T;
        const DEPTH: usize = 1;

        /// Keeps only the last.
        fn push(&mut self, item: Self::Item, _: Self::Word) -> &Self::Item {
            self.0 = item;
            &self.0
        }
    }

    /// Skips the first.
    #[device_override(table = Own)]
    fn slots(&self) -> impl Iterator<Item = usize> {
        Next::slots(self).skip(1)
    }
}
