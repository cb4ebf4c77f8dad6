use device_overlay::*;

#[overridable]
trait Math {
    fn sqrt(x: f32) -> f32 { x }
    fn sin(x: f32) -> f32 { x }
}

#[overlay_table(Math)]
struct Table;

mod not_imported {
    #[device_overlay::device_override(table = super::Table)]
    fn sqrt(x: f32) -> f32 { x }
}

mod another_of_that_name {
    #[device_overlay::overridable]
    trait Math {
        fn sin(x: f32) -> f32 { x }
    }

    #[device_overlay::device_override(table = super::Table)]
    fn sin(x: f32) -> f32 { x }
}

fn main() {}
