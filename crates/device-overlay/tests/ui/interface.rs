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
    const WARP: u32;
    type Word;
    function!();
}

#[overridable]
trait Functions {
    fn receiver(&self);
    async fn later();
    fn makes_self() -> Self;
    fn bounds_self() where Self: Copy;
    fn opaque() -> impl Copy;
    extern "C" fn foreign();
}

// A refused interface causes no further errors.
#[overlay_table(Functions)]
struct Table;

#[device_override(table = Table)]
fn opaque() -> u8 { 0 }

fn main() {}
