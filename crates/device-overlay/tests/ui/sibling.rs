use device_overlay::*;

fn sqrt(x: f32) -> f32 { x.sqrt() }
fn sin(x: f32) -> f32 { x.sin() }

#[overridable]
trait Math {
    fn sqrt(x: f32) -> f32 { x }
    fn sin(x: f32) -> f32 { x }
    fn a(x: f32) -> f32 { x }
    fn b(x: f32) -> f32 { x }
    fn c(x: f32) -> f32 { x }
    fn d(x: f32) -> f32 { x }
}

#[overlay_table(Math)]
struct Table;

#[device_override(table = Table)]
mod quirks {
    use super::sin;
    use super::*;

    // Its own name, an explicit import, a path and a variable are no siblings.
    fn sqrt(x: f32) -> f32 { sqrt(x) }
    fn sin(x: f32) -> f32 { x }
    fn a(b: f32) -> f32 { sin(super::sqrt(b)) }

    fn b(x: f32) -> f32 { let sqrt = sqrt(x); sqrt }
    fn c(x: f32) -> f32 { [x].map(self::sqrt)[0] }
    fn d(x: f32) -> f32 { dbg!(sqrt(x)) }

    mod helpers {
        use super::sqrt as root;
        pub fn by_path(x: f32) -> f32 { super::sqrt(root(x)) }
        pub fn in_a_macro(x: f32) -> f32 { dbg!(super::sqrt(x)) }
        pub fn meant(x: f32) -> f32 { super::super::sqrt(super::sin(x)) }
        mod deeper {
            pub fn by_path(x: f32) -> f32 { super::super::sqrt(x) }
        }
    }

    mod globbed {
        use super::*;
        pub fn shadowed(sqrt: f32) -> f32 { sqrt }
        pub fn bare(x: f32) -> f32 { sqrt(x) }
    }
}

fn main() {}
