//! The lookup rules.

use device_overlay::{device_override, overlay_stack, overlay_table, overridable};

#[overridable]
pub trait Math {
    fn sqrt() -> String {
        "base".into()
    }
    fn hypot() -> String {
        format!("hypot({})", Self::sqrt())
    }
    fn lane() -> String;
}

#[overridable]
pub trait Index {
    fn group() -> String {
        "group".into()
    }
    fn sqrt() -> String {
        "index".into()
    }
}

#[overlay_table(Math)]
pub struct Family;

#[overlay_table(Math, Index)]
pub struct Vendor;

#[overlay_table(Math, shared)]
pub struct Common;

#[device_override(table = Family)]
fn sqrt() -> String {
    "family".into()
}

#[device_override(table = Family)]
fn lane() -> String {
    "family".into()
}

#[device_override(table = Vendor, of = Math)]
fn sqrt() -> String {
    format!("vendor>{}", Next::sqrt())
}

#[device_override(table = Vendor, hides(Family), allow(unused_allow))]
fn lane() -> String
where
    Self: Index,
{
    format!("vendor({})", Self::group())
}

#[device_override(table = Common)]
fn hypot() -> String {
    format!("common({})>{}", Self::lane(), Next::hypot())
}

#[overlay_stack(tables(Family), implements(Math))]
pub struct Plain;

#[overlay_stack(tables(Vendor, Family), implements(Math, Index), lacks(f64))]
pub struct Device;

#[overlay_stack(tables(Family, Vendor), implements(Math))]
pub struct Reversed;

#[overlay_stack(tables(Common, Device), implements(Math, Index))]
pub struct Extended;

#[overlay_stack(tables(), implements(Index))]
pub struct Bare;

#[test]
fn the_highest_table_wins() {
    assert_eq!(Plain::lane(), "family");
    assert_eq!(Device::lane(), "vendor(group)");
    assert_eq!(Reversed::lane(), "family");
    assert_eq!(Reversed::sqrt(), "family");
}

#[test]
fn a_stack_without_tables_runs_base_bodies() {
    assert_eq!(Bare::group(), "group");
}

#[test]
fn inner_calls_go_through_the_whole_stack() {
    assert_eq!(Plain::hypot(), "hypot(family)");
    assert_eq!(Device::hypot(), "hypot(vendor>family)");
}

#[test]
fn functions_of_one_name_in_two_interfaces_are_apart() {
    assert_eq!(<Device as Math>::sqrt(), "vendor>family");
    assert_eq!(<Device as Index>::sqrt(), "index");
}

#[test]
fn a_stack_in_the_list_stands_for_its_tables() {
    assert_eq!(
        Extended::hypot(),
        "common(vendor(group))>hypot(vendor>family)"
    );
}

#[test]
fn a_device_has_no_size() {
    assert_eq!(size_of::<Device>(), 0);
}
