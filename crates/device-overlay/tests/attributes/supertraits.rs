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
    Next::lanes() + Self::WARP + size_of::<Self::Word>()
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

#[overridable]
pub trait Convert<T: Copy>: Index {
    fn first(values: &[T]) -> &T {
        &values[0]
    }
    /// # Safety
    /// `from` is valid.
    unsafe fn load(from: *const T) -> T;
    fn trap(text: core::fmt::Arguments) -> ! {
        panic!("{text}")
    }
    #[cfg(any())]
    fn absent() -> Missing;
}

#[overlay_table(Convert, shared)]
pub struct Conversions;

#[device_override(table = Conversions, of = Convert<T>)]
unsafe fn load<T: Copy>(from: *const T) -> T {
    unsafe { *from }
}

#[device_override(table = Conversions, of = Convert<usize>)]
unsafe fn load(from: *const usize) -> usize
where
    Self: Convert<u8>,
{
    unsafe { Next::load(from) + Self::lanes() + usize::from(Self::load(&1u8)) }
}

#[device_override(table = Conversions, of = Convert<T>)]
#[expect(clippy::needless_lifetimes)]
fn first<'a, T: Copy>(values: &'a [T]) -> &'a T {
    Next::first(&values[size_of::<Self::Word>()..])
}

#[device_override(table = Conversions, of = Convert<u8>)]
fn trap(text: core::fmt::Arguments) -> ! {
    Next::trap(format_args!("override {text}"))
}

#[overlay_stack(tables(Conversions, Device), implements(Index, Convert<u8>, Convert<usize>))]
pub struct Narrow;

impl Config for Narrow {
    const WARP: usize = 4;
    type Word = u8;
}

#[test]
fn associated_types_keep_their_short_form() {
    fn word<D: Convert<u8>>() -> D::Word {
        D::Word::default()
    }
    assert_eq!(word::<Narrow>(), 0u8);
    assert_eq!(Narrow::first(&[1u8, 2]), &2);
}

#[test]
fn instances_wrap_each_other() {
    assert_eq!(unsafe { Narrow::load(&100usize) }, 100 + 9 + 1);
}

#[test]
#[should_panic = "override 1"]
fn a_function_that_never_returns() {
    <Narrow as Convert<u8>>::trap(format_args!("{}", 1));
}

#[overridable]
pub trait Wide: Index {
    fn lanes() -> usize {
        <Self as Index>::lanes() * 2
    }
}

#[overlay_stack(implements(Index, Wide))]
pub struct Doubled;

impl Config for Doubled {
    const WARP: usize = 4;
    type Word = u8;
}

#[test]
fn a_supertrait_may_have_a_function_of_the_same_name() {
    assert_eq!(<Doubled as Wide>::lanes(), 8);
}
