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

struct Plain;

impl Math for Plain {}

#[overlay_stack(implements(Pow<f32>))]
struct Device;

impl Pow<f64> for Device {
    fn pow(x: f64) -> f64 { x }
}

fn main() {}
