use device_overlay::*;

#[overridable]
trait Index {
    fn lane() -> u32;
    fn group() -> u32;
}

#[overlay_table(Index)]
struct Table;

#[device_override(table = Table)]
fn group() -> u32 { Next::group() }

#[overlay_stack(tables(Table), implements(Index))]
struct Device;

fn main() {}
