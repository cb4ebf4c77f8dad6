//! Associated types and constants: what a stack gives, and what bodies and signatures make of it.

use crate::harness::check;

#[test]
fn a_constant_that_nothing_gives() {
    check(
        "use kernels::*;
        pub trait Wide { const WIDTH: usize; }
        #[overridable] pub trait Ops { const LANES: usize; fn a() -> usize; fn b() -> usize; fn c() -> usize; }
        #[overlay_table(Ops)] pub struct Gpu;
        #[device_override(table = Gpu)] fn a() -> usize { Self::LANES + Self::STALE } //~ invalid
        #[device_override(table = Gpu)] fn b() -> usize where Self: Wide { Self::WIDTH }
        #[overlay_stack(tables(Gpu))] pub enum Device { Small }
        impl Device { const OWN: usize = 1; }
        impl Wide for Device { const WIDTH: usize = 1; }
        #[overlay_stack] #[device_override(table = Gpu)] impl Ops for Device {
            const LANES: usize = 1;
            fn c() -> usize { let _ = Self::Small; Self::OWN + Self::WIDTH }
        }",
    );
}

#[test]
fn a_stack_gives_only_what_the_interface_has() {
    check(
        "use kernels::*;
        #[overridable] pub trait Ops { const LANES: u8 = 1; #[cfg(unix)] type Handle; #[cfg(unix)] type File; }
        #[overlay_stack] pub struct Device;
        #[overlay_stack] impl Ops for Device {
            const LANES: u8 = 2;
            #[cfg(unix)] type Handle = u8;
            type File = u8; //~ invalid
            #[cfg(windows)] const STALE: u8 = 1; //~ invalid
            #[cfg(any())] type Never = u8;
        }",
    );
}

#[test]
fn a_tied_override_has_its_stacks_types() {
    check(
        "use kernels::*;
        #[overridable] pub trait Ops {
            type Word; type Inner;
            fn a(x: &Self::Word) {} fn b(x: Self::Word) {} fn c(x: Self::Word) {} fn d(x: Self::Word) {}
            fn e<T>(x: Self::Inner) {}
        }
        #[overlay_table(Ops)] pub struct Gpu;
        #[overlay_stack] pub struct Other;
        #[overlay_stack] impl Ops for Other { type Word = u64; type Inner = u64; }
        #[overlay_stack(tables(Gpu))] pub struct Cube<R>(R);
        #[overlay_stack] #[device_override(table = Gpu)] impl<R> Ops for Cube<R> {
            #[cfg(unix)] type Word = u8;
            #[cfg(not(unix))] type Word = u16;
            type Inner = Vec<R>;
            fn a(x: &u32) {} //~ signature
            fn b(x: u8) {} //~ signature
            #[cfg(unix)] fn c(x: u8) {}
            fn d(x: Self::Word) {}
            fn e<T>(x: Vec<R>) {}
        }",
    );
}

#[test]
fn an_associated_type_may_be_the_one_that_a_stack_lacks() {
    for (function, mark) in [
        (
            "fn f(x: f32) { let _: Self::Sum = x.into(); }",
            "//~ unsupported",
        ),
        ("fn f(x: f32) { Self::Sum::from(x); }", "//~ unsupported"),
        ("fn f(x: f32) -> Self::Sum { Self::Sum::from(x) }", ""),
        (
            "fn f(x: f32) -> <Self as Ops>::Sum { Self::Sum::from(x) }",
            "",
        ),
        ("fn f(x: f32) { size_of::<Self::Sum>(); }", ""),
    ] {
        check(&format!(
            "use kernels::*;
            #[overridable] pub trait Ops {{ type Sum: From<f32>; {function} }}
            #[overlay_stack(lacks(f64))] pub struct Wide; {mark}
            #[overlay_stack] impl Ops for Wide {{ type Sum = f64; }}
            #[overlay_stack(lacks(f64))] pub struct Narrow;
            #[overlay_stack] impl Ops for Narrow {{ type Sum = f32; }}"
        ));
    }
}
