//! Generic interfaces.

use core::fmt::Debug;

use device_overlay::{device_override, overlay_stack, overlay_table, overridable};

#[overridable]
pub trait Pow<T: Debug> {
    fn pow(x: T) -> String {
        format!("base {x:?}")
    }
    fn square(x: T) -> String {
        format!("square({})", Self::pow(x))
    }
    fn convert<U: From<T> + Debug>(x: T) -> String {
        format!("{:?}", U::from(x))
    }
}

#[overridable]
pub trait Tile<T, const N: usize, const WRAP: bool>
where
    T: Debug + ?Sized,
{
    fn tile(x: &T) -> String {
        format!("base {x:?} {N} {WRAP}")
    }
}

#[overlay_table(Pow, Tile)]
pub struct Low;

#[overlay_table(Pow)]
pub struct High;

type Real = f32;

#[device_override(table = Low, of = Pow<Real>)]
fn pow(x: f32) -> String {
    format!("low f32>{}", Next::pow(x))
}

#[device_override(table = Low, of = Pow<T>)]
fn pow<T: Debug>(x: T) -> String {
    format!("low all>{}", Next::pow(x))
}

#[device_override(table = High, of = Pow<T>, hides(Low))]
fn pow<T>(_: T) -> String
where
    T: Debug,
{
    "high all".into()
}

#[device_override(table = Low, of = Pow<T>)]
fn convert<U: From<T> + Debug, T: Debug>(x: T) -> String {
    format!("low>{}", Next::convert::<U>(x))
}

#[device_override(table = Low, of = Pow<u8>)]
fn square(x: u8) -> String
where
    Self: Pow<f32>,
{
    <Self as Pow<f32>>::pow(f32::from(x))
}

#[device_override(table = Low, of = Tile<str, 2, true>)]
fn tile(x: &str) -> String {
    format!("two>{}", Next::tile(x))
}

#[device_override(table = Low, of = Tile<T, N, WRAP>)]
fn tile<const WRAP: bool, T: ?Sized + Debug, const N: usize>(x: &T) -> String {
    format!("all {N}>{}", Next::tile(x))
}

const TWO: usize = 2;

#[overlay_stack(
    tables(Low),
    implements(Pow<f32>, Pow<u8>, Tile<str, TWO, true>, Tile<str, { 1 + 2 }, true>)
)]
pub struct Device;

#[overlay_stack(tables(High, Low), implements(Pow<f32>))]
pub struct Covered;

#[test]
fn one_instance_beats_all_instances_within_a_table() {
    assert_eq!(Device::pow(1f32), "low f32>low all>base 1.0");
    assert_eq!(Device::pow(1u8), "low all>base 1");
}

#[test]
fn a_higher_table_wins_however_general() {
    assert_eq!(Covered::square(1.0), "square(high all)");
}

#[test]
fn a_function_keeps_its_own_parameters() {
    assert_eq!(<Device as Pow<u8>>::convert::<f64>(3), "low>3.0");
}

#[test]
fn a_bound_reaches_another_instance() {
    assert_eq!(Device::square(2u8), "low f32>low all>base 2.0");
}

#[test]
fn constants_and_unsized_types_select_instances() {
    let two = <Device as Tile<str, 2, true>>::tile("x");
    assert_eq!(two, "two>all 2>base \"x\" 2 true");
    let three = <Device as Tile<str, 3, true>>::tile("x");
    assert_eq!(three, "all 3>base \"x\" 3 true");
}
