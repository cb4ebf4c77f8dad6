//! Interfaces with supertraits.

use device_overlay::{device_override, overlay_stack, overlay_table, overridable};

pub trait Config {
    const WARP: usize;
    type Word: Default;
}

#[overridable]
pub trait Index: Config {
    fn lanes() -> usize {
        Self::WARP * size_of::<Self::Word>()
    }
}

#[overridable]
pub trait Memory<T>
where
    Self: Index + 'static,
{
    fn bytes<const N: usize>() -> usize {
        N * size_of::<T>() * Self::lanes()
    }
}

#[overlay_table(Index, Memory)]
pub struct Table;

#[device_override(table = Table)]
fn lanes() -> usize {
    Next::lanes() + Self::WARP + size_of::<<Self as Config>::Word>()
}

#[device_override(table = Table, of = Memory<T>)]
fn bytes<T, const N: usize>() -> usize {
    Next::bytes::<N>() + Self::lanes() + Self::WARP
}

#[overlay_stack(tables(Table), implements(Index, Memory<u16>))]
pub struct Device;

impl Config for Device {
    const WARP: usize = 32;
    type Word = u32;
}

#[test]
fn bodies_and_kernels_see_the_supertraits() {
    fn kernel<D: Memory<u16>>() -> [usize; 3] {
        [D::WARP, D::lanes(), D::bytes::<10>()]
    }
    assert_eq!(kernel::<Device>(), [32, 164, 3280 + 164 + 32]);
}
