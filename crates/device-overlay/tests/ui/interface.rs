use device_overlay::*;

#[overridable(shared)]
trait WithArguments {}

#[overridable]
struct NotATrait;

#[overridable]
unsafe trait Unsafe {}

#[overridable]
trait Lifetime<'a> {}

#[overridable]
trait Defaulted<T = f32> {}

type Length = usize;

#[overridable]
trait Aliased<const N: Length> {}

macro_rules! function {
    () => { fn generated(); };
}

#[overridable]
trait Members {
    function!();
}

#[overridable]
trait Functions {
    fn opaque<T>() -> impl Copy + use<Self, T>;
    extern "C" fn foreign();
}

// A refused interface causes no further errors.
#[overlay_table(Functions)]
struct Table;

#[device_override(table = Table)]
fn opaque() -> u8 { 0 }

fn main() {}
