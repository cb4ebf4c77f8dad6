use device_overlay::*;

#[overridable]
trait Math {
    fn sqrt(x: f32) -> f32 { x }
    fn sin(x: f32) -> f32 { x }
}

#[overridable]
trait Pow<T> {
    fn pow(x: T) -> T { x }
}

#[overlay_table]
struct NoInterface;

#[overlay_table(Math)]
struct WithField(u8);

#[overlay_table(Math)]
enum NotAStruct {}

#[overlay_table(Pow<f32>)]
struct WithInstance;

#[overlay_table(Math, Math)]
struct Twice;

#[overlay_table(Math, self::Math)]
struct TwiceByAnotherPath;

#[overlay_table("Math")]
struct Quoted;

trait Plain {}

#[overlay_table(Plain)]
struct OfPlainTrait;

#[overlay_table(Math)]
struct Table;

#[overlay_table(Table)]
struct OfTable;

fn main() {}
