//! Devices that are values, on both routes: receivers, associated items, and overrides in an `impl`.

/// The same program twice. A generic function moves an interface with supertraits to the other route.
macro_rules! on_route {
    ($module:ident { $($extra:tt)* }) => { mod $module {
        use core::fmt::Debug;
        use core::pin::Pin;
        use std::rc::Rc;

        use device_overlay::{device_override, overlay_stack, overlay_table, overridable};

        pub trait Backend: Debug {
            type Tensor;
        }

        pub trait Runtime: Debug {
            const NAME: &str;
        }

        #[derive(Clone, Debug)]
        pub struct Cuda;

        impl Runtime for Cuda {
            const NAME: &str = "cuda";
        }

        /// A private type in a signature.
        #[derive(Debug, PartialEq)]
        struct Label(String);

        #[overridable]
        trait Ops: Backend {
            type Scalar: Into<f64>;
            const LANES: usize;
            const BYTES: usize = Self::LANES * size_of::<Self::Scalar>();

            fn sum(&self, t: &Self::Tensor) -> Self::Scalar;
            fn mean(&self, t: &Self::Tensor) -> f64 {
                self.sum(t).into() / Self::LANES as f64
            }
            fn label(&self) -> Label {
                Label(format!("{self:?}"))
            }
            fn find(&self, _key: &str) -> &str {
                "base"
            }
            fn count(&mut self) -> &mut usize;
            fn pair(self, other: Self) -> (Self, Self) {
                (self, other)
            }
            fn boxed(self: Box<Self>) -> usize {
                1
            }
            fn shared(self: &Rc<Self>, _: &str) -> &Self {
                self
            }
            fn pinned(self: Pin<&mut Self>) -> usize {
                1
            }
            $($extra)*
        }

        #[overlay_table(Ops)]
        struct Gpu;

        #[overlay_table(Ops, shared)]
        struct Family;

        #[overlay_table(Ops)]
        struct Tape;

        #[overlay_stack(tables(Gpu, Family))]
        #[derive(Clone, Debug)]
        struct Cube<R: Runtime = Cuda> {
            _runtime: R,
            name: String,
            count: usize,
        }

        impl<R: Runtime> Backend for Cube<R> {
            type Tensor = Vec<f32>;
        }

        #[overlay_stack]
        impl<R: Runtime> Ops for Cube<R> {
            type Scalar = f32;
            const LANES: usize = 4;
        }

        #[device_override(table = Gpu)]
        impl<R: Runtime> Ops for Cube<R> {
            fn sum(&self, t: &Self::Tensor) -> Self::Scalar {
                let copy: Self::Tensor = t.clone();
                copy.into_iter().sum::<Self::Scalar>()
            }
            fn find(&self, key: &str) -> &str {
                if key == R::NAME { &self.name } else { Next::find(self, key) }
            }
            fn pair(mut self, other: Self) -> (Self, Self) {
                self.count += 10;
                Next::pair(Self { count: 20, ..other }, self)
            }
            fn boxed(self: Box<Self>) -> usize {
                self.count + Next::boxed(self)
            }
            #[cfg(any())]
            fn absent(&self) -> Missing {}
        }

        // A second `impl`, with the types spelt out.
        #[device_override(table = Gpu)]
        impl<R> self::Ops for Cube<R> where R: Runtime {
            fn count(&mut self) -> &mut usize {
                &mut self.count
            }
            fn mean(&self, t: &Vec<f32>) -> f64 {
                if t.is_empty() { -1.0 } else { Next::mean(self, t) }
            }
        }

        #[device_override(table = Family)]
        fn mean(&self, t: &Self::Tensor) -> f64 {
            Next::mean(self, t) + 100.0
        }

        #[device_override(table = Family)]
        fn label(&self) -> Label
        where
            Self: Backend<Tensor = Vec<f32>>,
        {
            let labels = [self].map(Next::label);
            Label(format!("{} {}", self.sum(&vec![7.0]).into(), &labels[0].0[..4]))
        }

        #[device_override(table = Family)]
        impl<D: Debug> Ops for D {
            fn shared(self: &Rc<Self>, key: &str) -> &Self {
                <Next>::shared(self, key)
            }
            fn pinned(self: Pin<&mut Self>) -> usize {
                Next::pinned(self) + D::LANES
            }
        }

        #[overlay_stack(tables(Tape))]
        #[derive(Debug)]
        enum Autodiff<B> {
            Around(B),
        }

        impl<B: Backend> Backend for Autodiff<B> {
            type Tensor = (B::Tensor, u8);
        }

        #[device_override(table = Tape)]
        #[overlay_stack]
        impl<B: Ops + Backend> Ops for Autodiff<B> {
            type Scalar = f64;
            const LANES: usize = B::LANES;
            const BYTES: usize = 0;

            fn sum(&self, (inner, _): &Self::Tensor) -> f64 {
                let Self::Around(device) = self;
                device.sum(inner).into() + 1000.0
            }
            fn count(&mut self) -> &mut usize {
                let Self::Around(device) = self;
                device.count()
            }
        }

        fn cube() -> Cube {
            Cube { _runtime: Cuda, name: "first".into(), count: 1 }
        }

        #[test]
        fn an_impl_sees_the_fields_and_lies_over_the_family() {
            assert_eq!(cube().mean(&vec![2.0, 6.0]).to_string(), "102");
            assert_eq!(cube().mean(&vec![]).to_string(), "-1");
            assert_eq!(cube().label(), Label("7 Cube".into()));
        }

        #[test]
        fn every_receiver() {
            let mut device = cube();
            *device.count() += 1;
            assert_eq!((device.find("cuda"), device.find("other")), ("first", "base"));
            assert_eq!(Pin::new(&mut device).pinned(), 5);
            assert_eq!(Box::new(device.clone()).boxed(), 3);
            assert_eq!(Rc::new(cube()).shared(&String::from("brief")).count, 1);
            let (first, second) = device.pair(cube());
            assert_eq!((first.count, second.count), (20, 12));
        }

        #[test]
        fn a_decorator_wraps_itself() {
            let mut twice = Autodiff::Around(Autodiff::Around(cube()));
            assert_eq!(twice.mean(&((vec![4.0], 0), 0)).to_string(), "501");
            assert_eq!(*twice.count(), 1);
        }

        #[test]
        fn generic_code_sees_types_and_constants() {
            fn sizes<D: Ops>() -> [usize; 3] {
                [D::LANES, D::BYTES, size_of::<D::Scalar>()]
            }
            assert_eq!(sizes::<Cube>(), [4, 16, 4]);
            assert_eq!(sizes::<Autodiff<Cube>>(), [4, 0, 8]);
        }
    }};
}

on_route!(by_pointer {});
on_route!(by_trait {
    #[allow(dead_code)]
    fn generic<T>() {}
});
