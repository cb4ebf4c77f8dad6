use device_overlay::*;

#[overridable]
trait Math {
    fn sqrt(x: f32) -> f32 { x }
    fn sin(x: f32) -> f32 { x }
}

#[overridable]
trait Pow<T> {
    fn pow(x: T) -> T { x }
}

#[overlay_table(Math, Pow)]
struct Sealed;

#[device_override(table = Sealed)]
fn sqrt(x: f32) -> f32 { x }

#[device_override(table = Sealed)]
fn sqrt(x: f32) -> f32 { -x }

type Real = f32;

#[device_override(table = Sealed, of = Pow<f32>)]
fn pow(x: f32) -> f32 { x }

#[device_override(table = Sealed, of = Pow<Real>)]
fn pow(x: f32) -> f32 { -x }

#[overlay_table(Math, shared)]
struct Family;

#[device_override(table = Family)]
fn sin(x: f32) -> f32 { x }

#[device_override(table = Family)]
fn sin(x: f32) -> f32 { -x }

#[overlay_stack(tables(Family), implements(Math))]
struct Device;

fn main() {}
