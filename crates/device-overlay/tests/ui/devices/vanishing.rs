use device_overlay::*;

trait Vote {}

#[overridable]
trait Math {
    fn sqrt() {}
    fn sin() {}
}

#[overlay_table(Math)]
struct Family;

#[device_override(table = Family)]
fn sqrt() where Self: Vote {}

#[overlay_stack(tables(Family), implements(Math))]
struct CannotVote;

#[overlay_table(Math)]
struct Gpu;

#[overlay_stack(tables(Gpu), implements(Math))]
struct Cube<R>(R);

#[device_override(table = Gpu)]
impl<R> Math for Cube<R> {
    fn sqrt() {}
    fn sin() {}
}

#[overlay_stack(tables(Cube), implements(Math))]
struct Other;

#[overlay_table(Math)]
struct Narrow;

#[overlay_stack(tables(Narrow), implements(Math))]
struct Generic<R>(R);

#[device_override(table = Narrow)]
impl Math for Generic<u8> {
    fn sin() {}
}

#[overridable]
trait Pow<T> {
    fn pow() {}
    fn square() {}
}

#[overlay_table(Pow)]
struct Floats;

#[device_override(table = Floats, of = Pow<f32>)]
fn pow() {}

#[device_override(table = Floats, of = Pow<f32>)]
fn square() {}

#[device_override(table = Floats, of = Pow<f64>)]
fn square() {}

#[overlay_stack(tables(Floats))]
struct Blanket;

#[overlay_stack]
impl<T> Pow<T> for Blanket {}

#[overlay_table(Pow)]
struct Own;

#[overlay_stack(tables(Own), implements(Pow<Self>))]
struct Owner;

#[device_override(table = Own)]
impl Pow<Self> for Owner {
    fn pow() {}
}

#[overlay_stack(tables(Own), implements(Pow<Self>))]
struct Stranger;

#[overlay_table(Math)]
struct Voting;

#[overlay_stack(tables(Voting), implements(Math))]
struct Lanes<R>(R);

#[device_override(table = Voting)]
impl<R: Vote> Math for Lanes<R> {
    fn sqrt() {}
}

fn main() {}
