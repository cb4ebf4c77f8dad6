//! Instances that depend on a stack's parameters, or on the device itself.

use core::marker::PhantomData;

use device_overlay::{device_override, overlay_stack, overlay_table, overridable};

#[overridable]
pub trait Name<T> {
    fn name(_: T) -> String {
        "base".into()
    }
}

#[overlay_table(Name)]
pub struct Any;

#[overlay_table(Name, shared)]
pub struct Floats;

#[device_override(table = Any, of = Name<T>)]
fn name<T>(x: T) -> String {
    format!("any>{}", Next::name(x))
}

#[device_override(table = Floats, of = Name<f32>)]
fn name(_: f32) -> String {
    "f32".into()
}

#[device_override(table = Floats, of = Name<f64>)]
fn name(_: f64) -> String {
    "f64".into()
}

#[overlay_table(Name)]
pub struct Own;

#[overlay_stack(tables(Own, Any))]
pub struct Everything<const N: usize>;

#[overlay_stack]
impl<const N: usize, T> Name<T> for Everything<N> {}

#[device_override(table = Own)]
impl<T, const N: usize> Name<T> for Everything<N> {
    fn name(x: T) -> String {
        format!("{N}>{}", Next::name(x))
    }
}

#[overlay_stack(tables(Floats, Any), implements(Name<f32>, Name<Option<T>>))]
pub struct Some<T>(T);

#[overlay_stack]
impl<U, T> Name<Vec<T>> for Some<U> {}

#[test]
fn a_blanket_instance() {
    assert_eq!(Everything::<3>::name(1u8), "3>any>base");
    assert_eq!(Everything::<4>::name(""), "4>any>base");
}

#[test]
fn a_blanket_instance_beside_overrides_that_it_cannot_meet() {
    assert_eq!(Some::<u8>::name(1f32), "f32");
    assert_eq!(Some::<u8>::name(vec![1f32]), "any>base");
    assert_eq!(Some::<u8>::name(None::<u8>), "any>base");
}

pub trait Backend: Activation<Self> + Sized {
    type Tensor;
}

pub type Tensor<B> = <B as Backend>::Tensor;

#[overridable]
pub trait Activation<B: Backend> {
    fn relu(t: Tensor<B>) -> Tensor<B>;
    fn twice(t: Tensor<B>) -> Tensor<B> {
        B::relu(Self::relu(t))
    }
    fn trace() -> String {
        "base".into()
    }
}

#[overlay_table(Activation)]
pub struct Arrays;

#[overlay_table(Activation)]
pub struct Tape;

#[overlay_table(Activation, shared)]
pub struct Traced;

#[device_override(table = Traced, of = Activation<Self>)]
fn trace() -> String
where
    Self: Backend,
{
    format!("self>{}", Next::trace())
}

#[device_override(table = Traced, of = Activation<B>)]
fn trace<B: Backend>() -> String {
    "all".into()
}

#[overlay_stack(tables(Arrays, Traced), implements(Activation<Self>))]
pub struct Cpu;

impl Backend for Cpu {
    type Tensor = i32;
}

#[device_override(table = Arrays)]
impl Activation<Cpu> for Cpu {
    fn relu(t: Tensor<Self>) -> Tensor<Self> {
        t.max(0)
    }
}

#[overlay_stack(tables(Tape, Traced))]
pub struct Autodiff<B>(PhantomData<B>);

impl<B: Backend> Backend for Autodiff<B> {
    type Tensor = (B::Tensor, u8);
}

#[overlay_stack]
#[device_override(table = Tape)]
impl<B: Backend> Activation<Autodiff<B>> for Autodiff<B> {
    fn relu((inner, steps): Tensor<Self>) -> Tensor<Self> {
        (B::relu(inner), steps + 1)
    }
    fn twice(t: Tensor<Self>) -> Tensor<Self> {
        Self::relu(Next::twice(t))
    }
}

#[test]
fn the_device_as_an_argument_of_its_interface() {
    assert_eq!(Cpu::twice(-1), 0);
    assert_eq!(Autodiff::<Autodiff<Cpu>>::twice(((-1, 0), 0)), ((0, 3), 3));
    assert_eq!([Cpu::trace(), Autodiff::<Cpu>::trace()], ["self>all"; 2]);
}

#[overlay_stack(tables(Any))]
pub struct Wrapper<B>(B);

#[overlay_stack]
impl<B: Backend> Name<Tensor<B>> for Wrapper<B> {}

#[test]
fn an_instance_behind_an_alias() {
    assert_eq!(Wrapper::<Cpu>::name(1), "any>base");
}
