use device_overlay::*;

#[overridable]
trait Ops {
    type Tensor;
    const LANES: usize;
    fn sum() {}
}

#[overridable]
trait Pow<T> {
    fn pow() {}
}

#[overlay_table(Ops, Pow)]
struct Table;

#[overlay_stack(tables(Table))]
struct Device;

macro_rules! function {
    () => { fn sum() {} };
}

#[overlay_stack(tables(Table))]
impl Pow<u8> for Device {}

#[overlay_stack]
impl Device {}

#[overlay_stack]
impl Pow<u8> for &Device {}

#[overlay_stack]
impl Pow<u16> for Device {
    fn pow() {}
}

#[device_override(table = Table, of = Ops)]
impl Ops for Device {
    type Tensor = ();
    function!();
}

#[device_override(table = Table)]
impl<T> Pow<Vec<T>> for Device {}

fn main() {}
