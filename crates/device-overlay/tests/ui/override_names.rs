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

#[overridable]
trait Fast {
    fn sqrt(x: f32) -> f32 { x }
}

#[overlay_table(Math, Fast, Pow)]
struct Table;

#[overlay_table(Math)]
struct Small;

#[overlay_stack(tables(Small), implements(Math))]
struct Device;

struct Plain;

#[device_override(table = Plain)]
fn sin(x: f32) -> f32 { x }

#[device_override(table = Device)]
fn sin(x: f32) -> f32 { x }

#[device_override(table = Math)]
fn sin(x: f32) -> f32 { x }

#[device_override(table = Table, hides(Device))]
fn sin(x: f32) -> f32 { x }

#[device_override(table = Table, of = Small)]
fn sin(x: f32) -> f32 { x }

#[device_override(table = Table)]
fn sqrt(x: f32) -> f32 { x }

#[device_override(table = Table)]
fn pow(x: f32) -> f32 { x }

#[device_override(table = Table, of = Pow)]
fn pow(x: f32) -> f32 { x }

#[device_override(table = Small, of = Fast)]
fn sqrt(x: f32) -> f32 { x }

#[device_override(table = Small)]
fn sqr(x: f32) -> f32 { x }

#[device_override(table = Table, of = Fast)]
fn sin(x: f32) -> f32 { x }

#[device_override(table = Table, of = Math<f32>)]
mod without_functions {}

#[device_override(table = Device)]
mod with_functions {
    fn sin(x: f32) -> f32 { x }
    fn sqrt(x: f32) -> f32 { x }
}

fn main() {}
