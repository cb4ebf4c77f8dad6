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
struct Table;

#[device_override]
fn sqrt(x: f32) -> f32 { x }

#[device_override(Table)]
fn sqrt(x: f32) -> f32 { x }

#[device_override(table(Table))]
fn sqrt(x: f32) -> f32 { x }

#[device_override(table = Table, table = Table)]
fn sqrt(x: f32) -> f32 { x }

#[device_override(table = Table, hides = Table)]
fn sqrt(x: f32) -> f32 { x }

#[device_override(table = Table, allow(hidden-override))]
fn sqrt(x: f32) -> f32 { x }

// The names inside `allow(..)` are for the linter to check, so that a new lint can be allowed
// without a new version of the attributes.

#[device_override(table = Table<f32>)]
fn sqrt(x: f32) -> f32 { x }

#[device_override(table = Table, of = Pow<_>)]
fn pow(x: u8) -> u8 { x }

#[device_override(table = Table, of = Pow<Vec<T>>)]
fn pow<T>(x: Vec<T>) -> Vec<T> { x }

fn main() {}
