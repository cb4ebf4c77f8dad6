use device_overlay::*;

#[overridable]
trait Math {
    fn a() {}
    fn b() {}
    fn c() {}
    fn d() {}
    fn e() {}
    fn f() {}
    fn g() {}
    fn h() {}
}

#[overlay_table(Math)]
struct Table;

#[device_override(table = Table)]
struct NotAFunction;

#[device_override(table = Table)]
const fn c() {}

#[device_override(table = Table)]
#[target_feature(enable = "sse2")]
fn e() {}

#[device_override(table = Table)]
unsafe fn f() {}

#[device_override(table = Table)]
fn g() { Next::a() }

#[device_override(table = Table)]
mod quirks {
    macro_rules! function {
        () => { fn h() {} };
    }

    function!();
}

#[device_override(table = Table)]
#[device_override(table = Table)]
fn d() {}

fn main() {}
