//! The kinds of function, and the attributes on them.

use core::fmt::{Arguments, Display};
use core::panic::Location;

use device_overlay::{device_override, overlay_stack, overlay_table, overridable};

#[overridable]
pub trait Kinds {
    /// # Safety
    /// `from` is valid.
    unsafe fn load(from: *const u32) -> u32 {
        unsafe { *from }
    }
    /// # Safety
    /// None.
    unsafe fn fence() -> u32;
    /// # Safety
    /// None on x86-64.
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "sse2"))]
    unsafe fn wide() -> u32 {
        1
    }
    fn fill<T: Copy, const N: usize>(value: T) -> [T; N] {
        [value; N]
    }
    fn longer<'a, 'b: 'a>(a: &'a str, _b: &'b str) -> &'a str {
        a
    }
    fn first(values: &mut [u32]) -> &mut u32 {
        &mut values[0]
    }
    fn show<T: Default + Display>(value: impl Display) -> String {
        format!("{value}{}", T::default())
    }
    fn print(text: Arguments) -> String {
        text.to_string()
    }
    fn trap() -> ! {
        panic!("base")
    }
    fn patterns((a, b): (u32, u32), mut c: u32, _: u32, #[cfg(any())] d: Missing) -> u32 {
        c += a;
        c + b
    }
    #[track_caller]
    fn tracked_base() -> u32 {
        Location::caller().line()
    }
    fn tracked_override() -> u32 {
        0
    }
    fn untracked() -> u32 {
        Location::caller().line() - line!()
    }
    fn r#type() -> u32 {
        0
    }
    #[cfg(any())]
    fn configured() -> Missing;
    #[cfg(not(any()))]
    #[must_use]
    #[inline]
    fn configured() -> u32 {
        0
    }
    #[cfg_attr(all(), cfg(any()))]
    fn absent() -> Missing;
    #[deprecated]
    #[expect(unused_variables)]
    fn old(unused: u32) {}
    fn 面积() -> u32 {
        0
    }
}

#[overlay_table(Kinds)]
pub struct Table;

#[device_override(table = Table)]
unsafe fn load(from: *const u32) -> u32 {
    unsafe { Next::load(from) + 1 }
}

#[device_override(table = Table)]
fn fence() -> u32 {
    7
}

#[device_override(table = Table)]
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "sse2"))]
unsafe fn wide() -> u32 {
    unsafe { Next::wide() + 1 }
}

/// Doc comments and visibility are accepted.
#[device_override(table = Table)]
#[inline(never)]
pub fn fill<U: Copy, const M: usize>(value: U) -> [U; M] {
    Next::fill(value)
}

#[device_override(table = Table)]
fn longer<'a, 'b: 'a>(_: &'a str, b: &'b str) -> &'a str {
    b
}

#[device_override(table = Table)]
fn first(values: &mut [u32]) -> &mut u32 {
    Next::first(&mut values[1..])
}

#[device_override(table = Table)]
fn show<T: Default + Display>(value: impl Display) -> String {
    format!("<{}>", Next::show::<T>(value))
}

#[device_override(table = Table)]
fn print(text: Arguments) -> String {
    #![allow(unused_variables)]
    let unused = 0;
    Next::print(format_args!("{text}!"))
}

#[device_override(table = Table)]
#[cold]
fn trap() -> ! {
    panic!("override")
}

#[device_override(table = Table)]
#[expect(unused_variables)]
fn patterns(pair @ (a, _): (u32, u32), c: u32, unused: u32) -> u32 {
    Next::patterns(pair, c, 0) * a
}

#[device_override(table = Table)]
#[track_caller]
fn tracked_override() -> u32 {
    Location::caller().line()
}

#[device_override(table = Table)]
fn r#type() -> u32 {
    Next::r#type() + 1
}

#[device_override(table = Table)]
#[cfg(any())]
fn configured() -> u32 {
    1
}

#[cfg_attr(all(), device_override(table = Table))]
fn configured() -> u32 {
    2
}

#[device_override(table = Table)]
fn 面积() -> u32 {
    3
}

#[overlay_stack(tables(Table), implements(Kinds))]
pub struct Device;

#[test]
fn unsafe_functions() {
    let results = unsafe { [Device::load(&1), Device::fence(), Device::wide()] };
    assert_eq!(results, [2, 7, 2]);
}

#[test]
fn generic_functions() {
    assert_eq!(Device::fill::<_, 2>('x'), ['x', 'x']);
    assert_eq!(Device::show::<u8>("x"), "<x0>");
}

#[test]
fn lifetimes_named_elided_and_hidden() {
    assert_eq!(Device::longer("a", "b"), "b");
    assert_eq!(*Device::first(&mut [1, 2]), 2);
    assert_eq!(Device::print(format_args!("{}", 1)), "1!");
}

#[test]
#[should_panic = "override"]
fn a_function_that_never_returns() {
    Device::trap();
}

#[test]
fn patterns_in_parameters() {
    assert_eq!(Device::patterns((2, 3), 4, 0), 18);
}

#[test]
fn track_caller_applies_where_it_is_written() {
    assert_eq!(Device::tracked_base(), line!());
    assert_eq!(Device::tracked_override(), line!());
    assert_eq!(Device::untracked(), 0);
}

#[test]
fn unusual_names() {
    assert_eq!([Device::r#type(), Device::面积()], [1, 3]);
}

#[test]
fn conditions_choose_declarations_and_overrides() {
    assert_eq!(Device::configured(), 2);
}

#[test]
fn a_function_coerces_to_a_pointer() {
    let pointer: fn() -> u32 = Device::configured;
    assert_eq!(pointer(), 2);
}

mod next_as_a_value {
    use device_overlay::*;

    #[overridable]
    trait Steps {
        fn cast(x: u32) -> u32 {
            x
        }
        fn bump(x: &mut u32) {
            *x += 1
        }
        fn matched(x: u32) -> u32 {
            x
        }
        fn handed(x: u32) -> u32 {
            x
        }
    }

    #[overlay_table(Steps, Pointed)]
    struct Upper;

    #[device_override(table = Upper)]
    fn cast(x: u32) -> u32 {
        x + u32::from((Next::cast as *const ()).addr() != 0)
    }

    #[device_override(table = Upper)]
    fn bump(x: &mut u32) {
        let below = Next::bump;
        below(x);
        below(x);
    }

    macro_rules! call_path {
        ($function:path, $x:expr) => {
            $function($x)
        };
    }
    macro_rules! call_on {
        ($layer:ty, $x:expr) => {
            <$layer>::handed($x)
        };
    }

    macro_rules! call_by_names {
        ($layer:ident::$function:ident($x:expr)) => {
            $layer::$function($x)
        };
    }

    #[device_override(table = Upper, of = Steps)]
    fn matched(x: u32) -> u32 {
        call_by_names!(Next::matched(x)) + 1
    }

    #[device_override(table = Upper, of = Pointed)]
    fn spelled() -> &'static str {
        stringify!(Next::spelled)
    }

    #[device_override(table = Upper, of = Steps)]
    fn handed(x: u32) -> u32 {
        call_path!(Next::handed, x) + call_on!(Next, x)
    }

    /// With a supertrait, calls take another route.
    #[overridable]
    trait Pointed: Steps {
        fn spelled() -> &'static str {
            ""
        }
        fn handed(x: u32) -> u32 {
            x + 1
        }
    }

    #[device_override(table = Upper, of = Pointed)]
    fn handed(x: u32) -> u32 {
        2 * call_on!(Next, x)
    }

    #[overlay_stack(tables(Upper), implements(Steps, Pointed))]
    struct Device;

    #[test]
    fn it_is_a_function_like_any_other() {
        let mut count = 0;
        Device::bump(&mut count);
        assert_eq!((Device::cast(1), count), (2, 2));
        assert_eq!(<Device as Steps>::handed(3), 6);
        assert_eq!(<Device as Pointed>::handed(3), 8);
    }

    #[test]
    fn a_macro_gets_it_as_it_is_written() {
        assert_eq!(Device::matched(1), 2);
        assert_eq!(Device::spelled().replace(' ', ""), "Next::spelled");
    }
}
