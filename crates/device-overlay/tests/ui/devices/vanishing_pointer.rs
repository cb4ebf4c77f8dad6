use device_overlay::*;

trait Config {}

#[overridable]
trait Math: Config {
    fn sqrt(&self) {}
    fn sin(&self);
}

#[overlay_table(Math)]
struct Gpu;

#[overlay_stack(tables(Gpu), implements(Math))]
struct Cube;

impl Config for Cube {}

#[device_override(table = Gpu)]
impl Math for Cube {
    fn sqrt(&self) {}
}

#[overlay_stack(tables(Gpu), implements(Math))]
struct Other;

impl Config for Other {}

fn main() {}
