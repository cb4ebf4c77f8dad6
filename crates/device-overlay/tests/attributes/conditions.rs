//! What a build has: `#[cfg]` in a stack's lists, `cfg_attr` in a module, and stacks for tests.

use device_overlay::{device_override, overlay_stack, overlay_table, overridable};

#[overridable]
pub trait Index {
    fn lane() -> u32 {
        0
    }
    fn group() -> u32 {
        0
    }
    #[cfg(any())]
    type Absent;
    #[cfg(any())]
    const ABSENT: u32;
}

#[overlay_table(Index)]
pub struct Low;

#[overlay_table(Index)]
pub struct High;

#[device_override(table = Low)]
mod low {
    #[cfg_attr(any(), device_overlay::device_override(table = super::High, of = super::Index))]
    fn lane() -> u32 {
        let group = 1;
        group + Next::lane()
    }

    #[cfg_attr(all(), cfg_attr(all(), device_overlay::device_override(table = super::High, of = super::Index)))]
    fn group() -> u32 {
        2
    }
}

#[overlay_stack(
    tables(#[cfg(any())] Missing, #[cfg(all())] High, #[cfg(any())] High, Low),
    implements(#[cfg(all())] Index, #[cfg(all())] #[cfg(any())] missing::Interface)
)]
pub struct Both;

#[overlay_stack(tables(#[cfg(any())] High, #[cfg(all())] Low), implements(#[cfg(all())] Index))]
pub struct Lower;

#[overlay_stack]
pub struct Bare;

#[overlay_stack]
impl Index for Bare {}

#[test]
fn conditions_choose_entries() {
    assert_eq!([Both::lane(), Both::group()], [1, 2]);
    assert_eq!([Lower::lane(), Lower::group()], [1, 0]);
    assert_eq!([Bare::lane(), Bare::group()], [0, 0]);
}

#[overridable]
pub trait Math {
    fn sqrt(x: u32) -> u32;
    fn sin(x: u32) -> u32;
}

#[overridable]
pub trait Vote: Math {
    fn any() -> bool;
}

#[overlay_table(Math)]
pub struct Family;

#[device_override(table = Family)]
fn sqrt(x: u32) -> u32 {
    x.isqrt()
}

#[overlay_stack(tables(Family), implements(Math, Vote), for_tests)]
struct Probe;

#[test]
fn a_stack_for_tests_calls_an_override_of_an_incomplete_table() {
    assert_eq!(Probe::sqrt(9), 3);
}

#[test]
#[should_panic = "this stack has no body for `sin`"]
fn a_missing_body_panics() {
    Probe::sin(0);
}

#[test]
#[should_panic = "this stack has no body for `any`"]
fn a_missing_pointer_panics() {
    Probe::any();
}
