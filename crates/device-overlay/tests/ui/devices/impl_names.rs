use device_overlay::*;

#[overridable]
trait Ops {
    type Tensor;
    const LANES: usize;
    fn sum() {}
}

#[overridable]
trait Math {
    fn sqrt() {}
}

#[overlay_table(Math)]
struct Table;

struct Plain;

#[overlay_stack]
impl Math for Plain {}

#[overlay_stack]
impl Math for Table {}

#[overlay_stack(tables(Table), implements(Math))]
struct Device;

#[overlay_stack]
impl Ops for Device {
    type Tensor = ();
}

#[overlay_stack(implements(Ops))]
struct Short;

#[device_override(table = Table)]
impl Math for Device {
    fn sqr() {}
}

#[device_override(table = Table)]
impl Ops for Device {}

#[overlay_stack(for_tests)]
struct Probe;

fn main() {}
