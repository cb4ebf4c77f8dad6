use device_overlay::{device_override, overlay_stack, overlay_table};
use device_overlay_math::{Float64Free, Math};

#[overlay_table(Math)]
pub struct Hardware;

#[device_override(table = Hardware)]
#[inline]
fn fma(a: f32, b: f32, c: f32) -> f32 {
    a.mul_add(b, c)
}

#[device_override(table = Hardware)]
#[inline]
fn sqrt(x: f32) -> f32 {
    x.sqrt()
}

#[overlay_stack(tables(Hardware, Float64Free), implements(Math), lacks(f64))]
pub struct Single;

#[overlay_stack(tables(), implements(Math))]
pub struct Base;
