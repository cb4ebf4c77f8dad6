use device_overlay::*;

#[overridable]
trait Math {
    fn sqrt(x: f32) -> f32 { x }
    fn sin(x: f32) -> f32 { x }
}

#[overridable]
trait Index: Math {
    fn lane() -> u32 { 0 }
    fn trap() {}
}

#[overlay_table(Math, Index)]
struct Table;

#[device_override(table = Table)]
fn sqrt(x: f64) -> f64 { x }

#[device_override(table = Table)]
fn sin(x: f32, y: f32) -> f32 { x + y }

#[device_override(table = Table)]
fn lane() -> usize { 0 }

#[device_override(table = Table)]
#[track_caller]
fn trap() {}

fn main() {}
