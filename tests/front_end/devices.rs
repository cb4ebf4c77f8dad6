//! Devices as types: generics, receivers, the two kinds of `impl`, and what rustc holds them to.

use crate::harness::check;

const OPS: &str = "use kernels::*;
pub trait Vote {}
#[overridable] pub trait Ops {
    fn sum(&self, x: f32) -> f32 { x }
    fn mean(&self, x: f32) -> f32 { self.sum(x) }
    fn fork(&self, other: Self) {}
}
#[overlay_table(Ops)] pub struct Gpu;
#[overlay_table(Ops)] pub struct Low;
";

#[track_caller]
fn with_ops(text: &str) {
    check(&format!("{OPS}{text}"));
}

#[test]
fn the_device_is_no_part_of_an_overrides_key() {
    with_ops(
        "#[overlay_stack(tables(Gpu, Low), implements(Ops))] pub struct Cube<R>(R);
        #[device_override(table = Gpu)] impl<R> Ops for Cube<R> {
            fn sum(&self, x: f32) -> f32 { x } //~ overwritten
            fn mean(&self, x: f32) -> f32 { x } //~ hidden
            #[cfg(feature = \"a\")] fn fork(&self, other: Cube<R>) {}
            fn summ(&self, x: f32) -> f32 { x } //~ dead
        }
        #[cfg(feature = \"a\")] #[device_override(table = Gpu)] fn sum(&self, x: f32) -> f32 { x } //~ overwritten
        #[cfg(not(feature = \"a\"))] #[device_override(table = Gpu)] fn fork(&self, other: Self) {}
        #[device_override(table = Low)] impl<D> Ops for D { fn mean(&self, x: f32) -> f32 { x } }",
    );
}

#[test]
fn receivers_and_futures_are_part_of_a_signature() {
    check(
        "use kernels::*;
        #[overridable] pub trait Queue {
            type Item;
            fn a(&self) {} fn b(&mut self) {} fn c(self: Box<Self>) {} fn d(&self, other: Self) {}
            fn e(&self, item: Self::Item) {} fn f(&self) {}
            async fn g() -> u8 { 0 } async fn h() -> u8 { 0 } async fn i() -> u8 { 0 }
            fn j() -> impl Future<Output = u8> { async { 0 } } fn k() -> u8 { 0 }
        }
        #[overlay_table(Queue)] pub struct Own;
        #[device_override(table = Own)] mod all {
            fn a(&mut self) {} //~ signature
            fn b(self: &mut Self) {}
            fn c(self) {} //~ signature
            fn d(&self, other: f32) {} //~ signature
            fn e(&self, item: <Self as super::Queue>::Item) {}
            fn f() {} //~ signature
            fn g() -> u8 { 0 } //~ signature
            async fn h() -> u16 { 0 } //~ signature
            fn i() -> std::future::Ready<u8> { todo!() }
            async fn j() -> u8 { 0 }
            async fn k() -> u8 { 0 } //~ signature
        }",
    );
}

#[test]
fn entries_and_long_forms_have_conditions_of_their_own() {
    check(
        "use kernels::*;
        #[overridable] pub trait Index { fn lane() -> u32; }
        #[overlay_table(Index)] pub struct Own;
        #[device_override(table = Own)] fn lane() -> u32 { 0 }
        #[overlay_stack(tables(#[cfg(feature = \"a\")] Own), implements(Index))] pub struct Gap; //~ missing
        #[overlay_stack(tables(#[cfg(feature = \"a\")] Own), implements(#[cfg(feature = \"a\")] Index))] pub struct Both;
        #[overlay_stack(tables(#[cfg(unix)] Own, #[cfg(not(unix))] Own, #[cfg(any())] Gone), implements(Index))] pub struct Either;
        #[overlay_stack(tables(#[cfg(unix)] Own, Own))] pub struct Twice; //~ invalid
        #[overlay_stack(tables(#[cfg(feature = \"a\")] Own))] pub enum Long<R> { Of(R) }
        #[cfg(feature = \"a\")] #[overlay_stack] impl<T> Index for Long<T> {}
        #[overlay_stack] pub struct Bare; //~ missing
        mod far { #[cfg(feature = \"b\")] #[kernels::overlay_stack] impl super::Index for super::Bare {} }
        #[overlay_stack(implements(Math))] pub struct Again<R>(R);
        #[cfg(unix)] #[overlay_stack] impl<T> Math for Again<T> {} //~ invalid
        #[cfg(test)] #[overlay_stack(implements(Index), for_tests)] struct Probe;",
    );
}

#[test]
fn a_function_in_a_module_follows_its_own_attribute_where_it_has_one() {
    check(
        "use kernels::*;
        #[overlay_table(Math)] pub struct Own;
        #[overlay_table(Math)] pub struct Other;
        #[device_override(table = Own)] mod all {
            use super::*;
            #[cfg_attr(feature = \"a\", device_override(table = Other))] fn sqrt(x: f32) -> f32 { x }
            #[cfg_attr(feature = \"a\", device_override(table = Other))] fn sin(x: f32) -> f32 { x } //~ overwritten
        }
        #[cfg(feature = \"a\")] #[device_override(table = Own)] fn sqrt(x: f32) -> f32 { x }
        #[cfg(feature = \"a\")] #[device_override(table = Other)] fn sin(x: f32) -> f32 { x } //~ overwritten",
    );
}

#[test]
fn an_instance_that_depends_on_the_device() {
    check(
        "use kernels::*;
        pub trait Backend: Activation<Self> + Sized {}
        #[overridable] pub trait Activation<B: Backend> {
            fn relu(); fn gelu() { B::tanh() } fn tanh() {} fn silu() {}
        }
        #[overlay_table(Activation)] pub struct Tape;
        #[overlay_stack(tables(Tape))] pub struct Autodiff<B>(B);
        impl<B: Backend> Backend for Autodiff<B> {}
        #[overlay_stack] #[device_override(table = Tape)]
        impl<B: Backend> Activation<Autodiff<B>> for Autodiff<B> {
            fn relu() { B::relu() }
            fn tanh() { Self::gelu() } //~ recursive
            fn silu() { Next::silu() } //~ overwritten
        }
        #[device_override(table = Tape, of = Activation<B>)] fn silu<B: Backend>() {}
        #[cfg(unix)] #[device_override(table = Tape, of = Activation<Cpu>)] fn silu() {} //~ overwritten
        #[overlay_table(Activation)] pub struct Arrays;
        #[overlay_stack(tables(Arrays), implements(Activation<Self>))] pub struct Cpu;
        #[device_override(table = Arrays, of = Activation<Cpu>)] fn relu() {}
        #[overlay_stack(implements(Activation<Self>))] pub struct Empty; //~ missing",
    );
}

#[test]
fn a_third_crate_implements_an_instance_with_what_it_loads() {
    check(
        "//- gpu/src/lib.rs
        use kernels::*;
        #[overridable] pub trait Load<T> { fn load(); }
        #[overlay_table(Load, shared)] pub struct Open;
        #[overlay_stack(tables(Open))] pub struct Device;
//- half/src/lib.rs
        use kernels::*;
        pub struct Half; pub struct Quarter;
        #[device_override(table = gpu::Open, of = gpu::Load<Half>, allow(foreign_table))] fn load() {}
        #[overlay_stack] impl gpu::Load<Quarter> for gpu::Device {} //~ missing
        #[overlay_stack] impl gpu::Load<Half> for gpu::Device {}",
    );
}

#[test]
fn a_tied_override_must_not_run_on_another_device() {
    with_ops(
        "#[overlay_stack(tables(Gpu), implements(Ops))] pub struct Cube<R>(R);
        #[device_override(table = Gpu)] impl<R> Ops for Cube<R> { fn sum(&self, x: f32) -> f32 { x } }
        #[overlay_stack(tables(#[cfg(feature = \"a\")] Cube), implements(Ops))] pub struct Other; //~ invalid
        #[overlay_stack(tables(Gpu))] pub struct Idle;
        #[device_override(table = Low, hides(Gpu))] fn sum(&self, x: f32) -> f32 { x }
        #[overlay_stack(tables(Low, Gpu), implements(Ops))] pub struct Covered;
        #[overlay_table(Ops)] pub struct Narrow;
        #[overlay_stack(tables(Narrow))] pub struct Simd<T>(T);
        #[overlay_stack] impl Ops for Simd<u8> {}
        #[overlay_stack] impl Ops for Simd<u16> {} //~ invalid
        type Bytes = Simd<u8>;
        #[device_override(table = Narrow)] impl Ops for Bytes { fn sum(&self, x: f32) -> f32 { x } }
        #[overlay_table(Ops)] pub struct Early;
        #[overlay_stack(tables(Early), implements(#[cfg(unix)] Ops))] pub struct Late;
        #[device_override(table = Early)] impl Ops for Late { fn sum(&self, x: f32) -> f32 { x } } //~ invalid",
    );
}

#[test]
fn a_device_has_to_meet_the_bounds_of_what_it_runs() {
    with_ops(
        "#[device_override(table = Gpu)] fn sum(&self, x: f32) -> f32 where Self: Vote + Clone + Send { x }
        macro_rules! votes { ($($it:ty),*) => { $(impl Vote for $it {})* } }
        votes!(ByMacro, NoClone);
        #[overlay_stack(tables(Gpu), implements(Ops))] #[derive(Clone)] pub struct ByMacro;
        use overlay_stack as device;
        #[device(tables(Gpu), implements(Ops))] pub struct NoClone; //~ invalid
        #[overlay_stack(tables(Gpu), implements(Ops))] #[derive(Clone)] pub struct Sometimes; //~ invalid
        #[cfg(unix)] impl Vote for Sometimes {}
        #[overlay_stack(tables(Gpu), implements(Ops))] #[derive(Clone)] pub struct Renamed;
        fn holder() { use {Renamed as It, Vote as Ballot}; impl Ballot for It {} }
        #[overlay_stack(tables(Gpu), implements(Ops))] #[derive(Clone, other::Vote)] pub struct Derived;
        #[overlay_stack(tables(Gpu))] pub struct Assumed<R>(R);
        #[overlay_stack] impl<R> Ops for Assumed<R> where Self: Vote + Copy {}

        pub trait Fast {} pub trait Faster: Fast {} pub trait Anything {} impl<T> Anything for T {}
        #[overlay_stack(tables(Low))] pub struct Cube<R>(R);
        #[device_override(table = Low)] impl<R: Fast + Anything> Ops for Cube<R> { fn sum(&self, x: f32) -> f32 { x } }
        #[cfg(unix)] #[overlay_stack] impl<R: Faster> Ops for Cube<R> {}
        #[cfg(not(unix))] #[overlay_stack] impl<R: Vote> Ops for Cube<R> {} //~ invalid",
    );
    with_ops(
        "pub trait Plain: Copy {}
        #[overlay_stack(tables(Low))] #[derive(Clone)] pub struct Cube<R>(R);
        #[device_override(table = Low)] impl<R: Clone> Ops for Cube<R> { fn sum(&self, x: f32) -> f32 { x } }
        #[cfg(unix)] #[overlay_stack] impl<R: Plain> Ops for Cube<R> {}
        #[cfg(not(unix))] #[overlay_stack] impl<R: Vote> Ops for Cube<R> {} //~ invalid",
    );
}

#[test]
fn a_stack_needs_the_interfaces_that_bounds_and_supertraits_name() {
    check(
        "use kernels::*;
        #[overridable] pub trait Warp: Math { fn first() {} fn fork() where Self: Pow<u8> {} }
        #[overlay_table(Warp)] pub struct Own;
        #[cfg(unix)] #[device_override(table = Own)] fn first() where Self: Pow<f32> {}
        #[device_override(table = Own)] fn fork() where Self: Pow<u8> {}
        #[overlay_stack(tables(Own), implements(Warp, Math, Pow<f32>))] pub struct Right;
        #[overlay_stack(tables(Own), implements(Warp, Math, Pow<f64>))] pub struct Wrong; //~ invalid
        #[overlay_stack(tables(Own), implements(Warp, Math))] pub struct Blanket;
        #[overlay_stack] impl<T> Pow<T> for Blanket {}
        #[overlay_stack(implements(Warp, #[cfg(unix)] Math))] pub struct NoMath; //~ invalid",
    );
}

#[test]
fn a_blanket_instance_cannot_cover_an_override_for_one() {
    check(
        "use kernels::*;
        #[overlay_table(Pow)] pub struct Floats;
        #[cfg(feature = \"a\")] #[device_override(table = Floats, of = Pow<(f32, u8)>)] fn pow(x: (f32, u8)) -> (f32, u8) { x }
        #[overlay_stack(tables(Floats))] pub struct Everything;
        #[overlay_stack] impl<T> Pow<T> for Everything {} //~ invalid
        #[overlay_stack(tables(Floats), implements(Pow<Vec<T>>, Pow<(T, T)>, Pow<Self>))] pub struct Apart<T>(T);
        #[overlay_stack(tables(Floats), implements(Pow<(T, u8)>))] pub struct Partly<T>(T); //~ invalid",
    );
}

#[test]
fn an_interface_is_not_implemented_by_hand() {
    check(
        "mod a; mod b; mod c; mod d; mod e; mod f;
//- app/src/a.rs
        pub struct Mock; #[cfg(feature = \"a\")] impl kernels::Pow<Vec<u8>> /* ! */ for Mock {} //~ invalid
//- app/src/b.rs
        use kernels::Math as Functions;
        #[test] fn mocks() { struct Mock; impl Functions for Mock {} } //~ invalid
//- app/src/c.rs
        macro_rules! mock { ($it:path) => { struct Mock; impl $it for Mock {} } }
        mock!(kernels::Math); //~ invalid
//- app/src/d.rs
        trait Math {} impl Math for u8 {} // impl Math for Nothing
//- app/src/e.rs
        #[kernels::overlay_stack] pub struct Device;
        #[cfg_attr(unix, kernels::overlay_stack)] impl kernels::Math for Device {} //~ invalid
//- app/src/f.rs
        #[cfg_attr(unix, kernels::overridable)] pub trait Optional {}
        #[cfg_attr(unix, kernels::overlay_stack)] pub struct Device;
        #[cfg_attr(unix, kernels::overlay_stack)] impl Optional for Device {}",
    );
}

#[test]
fn a_call_on_the_device_needs_a_function() {
    check(
        "use kernels::*;
        use extras::prelude::*;
        pub trait Config { fn width() -> u32; }
        #[overridable] pub trait Index: Config + Clone {
            fn a(&self) {} fn b(&self) {} fn c(&self) {} fn d(&self) {} fn e(&self) {} fn f(&self) {}
            fn g(self: std::rc::Rc<Self>) {} fn h(&self) {} fn i(&self) {} fn j(&self) {} fn k(&self) {}
            #[cfg(unix)] fn only_unix() {}
            const lanes: u8 = 1;
            fn base(&self) { self.gone() } //~ invalid
        }
        #[overlay_table(Index)] pub struct Own;
        #[device_override(table = Own)] fn a(&self) { Self::width(); Self::lanes; self.clone(); Self::from(todo!()); self.extra(); }
        #[device_override(table = Own)] fn b(&self) { Self::sqrt(0.0); } //~ invalid
        #[device_override(table = Own)] fn c(&self) where Self: Math { Self::sqrt(0.0); }
        #[device_override(table = Own)] fn j(&self) { <Self as Math>::sqrt(0.0); } //~ invalid
        #[device_override(table = Own)] fn k(&self) where Self: Pow<u8> { <Self as Pow<u8>>::pow(0); <Self as Config>::width(); }
        #[device_override(table = Own)] fn d(&self) { Self::only_unix(); } //~ invalid
        #[device_override(table = Own)] fn e(&self) { #[cfg(unix)] Self::only_unix(); }
        #[device_override(table = Own)] fn f(&self) { assert!(self.gone()); } //~ invalid
        #[device_override(table = Own)] fn g(self: std::rc::Rc<Self>) { self.downcast(); }
        #[device_override(table = Own)] fn h(&self) where Self: Iterator { Self::count(todo!()); }
        #[device_override(table = Own)] fn i(&self) { extras::unknown!(Self::gone()); }
//- extras/src/lib.rs
        pub mod prelude { pub use super::hidden::Extra as _; }
        mod hidden { pub trait Extra { fn extra(&self) {} } impl<T> Extra for T {} }",
    );
}

#[test]
fn a_tied_override_sees_all_that_its_device_has() {
    with_ops(
        "#[overlay_stack(tables(Gpu), implements(Ops, Math))] #[derive(Default)] pub struct Cube;
        impl Cube { fn launch(&self) {} }
        pub trait Named { fn name() {} } impl Named for Cube {}
        #[device_override(table = Gpu)] impl Ops for Cube {
            fn sum(&self, x: f32) -> f32 { self.launch(); Self::name(); Self::default(); Self::sqrt(x) }
            fn mean(&self, x: f32) -> f32 { self.lunch(); x } //~ invalid
        }
        #[overlay_stack(tables(Low), implements(Ops))] pub struct Wrapper(Vec<u8>);
        impl std::ops::Deref for Wrapper { type Target = Vec<u8>; fn deref(&self) -> &Vec<u8> { &self.0 } }
        #[device_override(table = Low)] impl Ops for Wrapper { fn sum(&self, x: f32) -> f32 { self.len(); x } }",
    );
}

#[test]
fn an_impl_of_overrides_is_for_no_more_than_its_stack_implements() {
    for (header, argument, mark) in [
        ("impl<T> Pow<T> for Device", "T", "//~ invalid"),
        ("impl Pow<u8> for Device", "u8", "//~ invalid"),
        ("impl Pow<f32> for Device", "f32", ""),
        (
            "impl<T> Pow<T> for Device where crate::Device: Pow<T>",
            "T",
            "",
        ),
    ] {
        check(&format!(
            "use kernels::*;
            #[overlay_table(Pow)] pub struct Own;
            #[overlay_stack(tables(Own), implements(Pow<f32>))] pub struct Device;
            #[device_override(table = Own)] {header} {{ {mark}
                fn pow(x: {argument}) -> {argument} {{ x }}
            }}"
        ));
    }
    with_ops(
        "#[overlay_stack(tables(Gpu))] pub struct Cube<R>(R);
        #[overlay_stack] impl Ops for Cube<u8> {}
        #[device_override(table = Gpu)] impl<R> Ops for Cube<R> { //~ invalid
            fn sum(&self, x: f32) -> f32 { x }
        }",
    );
}
