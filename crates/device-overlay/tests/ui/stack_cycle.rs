use device_overlay::*;

#[overlay_stack(tables(Second))]
struct First;

#[overlay_stack(tables(First))]
struct Second;

fn main() {}
