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

#[overlay_table(Math)]
struct Table;

#[overlay_stack(tables(Table), implements(Math))]
struct Device;

#[overlay_stack(tables(#[doc(hidden)] Table))]
struct NotACondition;

#[overlay_stack(table = Table)]
struct UnknownArgument;

#[overlay_stack(tables(Table))]
fn not_a_type() {}

#[overlay_stack(tables(Table, Table))]
struct Twice;

#[overlay_stack(tables(Table, Device))]
struct TwiceThroughAStack;

#[overlay_stack(tables(Itself))]
struct Itself;

#[overlay_stack(tables(Math))]
struct InterfaceAsTable;

#[overlay_stack(implements(Table))]
struct TableAsInterface;

#[overlay_stack(implements(Pow))]
struct NoInstance;

#[overlay_stack(implements(Math, self::Math))]
struct ImplementsTwice;

#[overlay_stack(tables(Table), lacks(f16))]
struct UnknownWords;

fn main() {}
