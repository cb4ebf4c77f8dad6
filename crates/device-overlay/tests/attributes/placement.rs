//! Where declarations may stand: modules, function bodies and macros.

use device_overlay::{device_override, overlay_stack, overlay_table, overridable};

#[overridable]
pub trait Names {
    fn a() -> &'static str {
        "base"
    }
    fn b() -> &'static str {
        "base"
    }
    fn c() -> &'static str {
        "base"
    }
}

fn names<D: Names>() -> [&'static str; 3] {
    [D::a(), D::b(), D::c()]
}

mod inline_module {
    use super::*;

    #[overlay_stack(tables(Other, Table), implements(Names))]
    struct Device;

    #[device_override(table = Table)]
    mod quirks {
        const NAME: &str = "module";

        fn a() -> &'static str {
            helpers::c()
        }

        #[device_overlay::device_override(table = super::Other, of = super::Names)]
        pub fn b() -> &'static str {
            "own"
        }

        #[cfg(any())]
        fn missing() {}

        mod helpers {
            pub fn c() -> &'static str {
                super::NAME
            }
        }
    }

    #[overlay_table(Names)]
    struct Table;

    #[overlay_table(Names)]
    struct Other;

    #[test]
    fn applies_to_the_functions_directly_in_it() {
        assert_eq!(names::<Device>(), ["module", "own", "base"]);
    }
}

mod module_paths {
    use device_overlay::{device_override, overlay_stack};

    mod tables {
        #[device_overlay::overlay_table(crate::placement::Names)]
        pub struct Table;
    }

    #[device_override(table = tables::Table)]
    mod imports_the_interface_itself {
        use crate::placement::Names;

        fn a() -> &'static str {
            "a"
        }
    }

    #[device_override(table = self::tables::Table, of = super::Names)]
    mod relative {
        fn b() -> &'static str {
            "b"
        }
    }

    #[device_override(table = crate::placement::module_paths::tables::Table, of = super::Names)]
    mod absolute {
        fn c() -> &'static str {
            "c"
        }
    }

    #[overlay_stack(tables(tables::Table), implements(super::Names))]
    struct Device;

    #[test]
    fn resolve_where_the_attribute_is_written() {
        assert_eq!(super::names::<Device>(), ["a", "b", "c"]);
    }
}

#[test]
fn declarations_in_a_function_body() {
    #[overridable]
    pub trait Local {
        fn f() -> u32;
    }

    #[overlay_table(Local, Names)]
    pub struct Table;

    #[device_override(table = Table)]
    fn f() -> u32 {
        1
    }

    const _: () = {
        #[device_override(table = Table)]
        fn a() -> &'static str {
            "const"
        }
    };

    fn _elsewhere() {
        #[device_override(table = Table)]
        fn b() -> &'static str {
            "function"
        }
    }

    #[overlay_stack(tables(Table), implements(Local, Names))]
    pub struct Device;

    assert_eq!(Device::f(), 1);
    assert_eq!(names::<Device>(), ["const", "function", "base"]);
}

mod generated {
    macro_rules! back_ends {
        ($($module:ident $offset:literal)*) => {$(
            pub mod $module {
                use device_overlay::*;

                #[overridable]
                pub trait Math {
                    fn f(x: u32) -> u32 { x }
                }

                #[overlay_table(Math)]
                pub struct Table;

                #[device_override(table = Table)]
                fn f(x: u32) -> u32 { Next::f(x) + $offset }

                #[overlay_stack(tables(Table), implements(Math))]
                pub struct Device;
            }
        )*};
    }

    back_ends!(one 1 two 2);

    #[test]
    fn one_call_declares_the_same_names_twice() {
        assert_eq!(<one::Device as one::Math>::f(10), 11);
        assert_eq!(<two::Device as two::Math>::f(10), 12);
    }

    macro_rules! interface {
        ($vis:vis $name:ident, $(#[$attr:meta])* $f:ident($x:ident) $body:block) => {
            #[device_overlay::overridable]
            $vis trait $name<T> {
                $(#[$attr])*
                fn $f($x: T) -> T $body
                fn pair($x: T, x: T) -> [T; 2] { [x, $x] }
            }
        };
    }

    macro_rules! table {
        ($vis:vis $name:ident: $($interface:path),*) => {
            #[device_overlay::overlay_table($($interface),*)]
            $vis struct $name;
        };
    }

    macro_rules! twice {
        ($table:path, $($ty:ty),*) => {$(
            #[device_overlay::device_override(table = $table, of = $crate::placement::generated::Id<$ty>)]
            fn id(x: $ty) -> $ty { Next::id(x) + x }
        )*};
    }

    macro_rules! with_item {
        ($table:ty, $of:ty, $item:item) => {
            #[device_overlay::device_override(table = $table, of = $of)]
            $item
        };
    }

    macro_rules! with_body {
        ($of:path, $x:pat, $body:block) => {
            #[device_overlay::device_override(table = Table, of = $of)]
            fn id($x: i16) -> i16 $body
        };
    }

    macro_rules! stack {
        ($name:ident, $table:path, $($interface:path),*) => {
            #[device_overlay::overlay_stack(tables($table), implements($($interface),*))]
            struct $name;
        };
    }

    interface!(pub(crate) Id, #[cfg(all())] id(x) { x });
    table!(Table: self::Id);
    twice!(self::Table, u8, f32);
    with_item!(
        Table,
        Id<i8>,
        fn id(x: i8) -> i8 {
            -x
        }
    );
    with_body!(Id<i16>, y, { Next::id(y) * 3 });
    stack!(Device, Table, Id<u8>, Id<f32>, Id<i8>, Id<i16>, Id<char>);

    #[test]
    fn fragments_of_every_kind() {
        assert_eq!(Device::id(2u8), 4);
        assert_eq!(Device::id(2f32).to_bits(), 4f32.to_bits());
        assert_eq!(Device::id(2i8), -2);
        assert_eq!(Device::id(2i16), 6);
        assert_eq!(Device::id('x'), 'x');
        assert_eq!(Device::pair('a', 'b'), ['b', 'a']);
    }
}

mod names_like_the_generated_ones {
    use device_overlay::{device_override, overlay_stack, overlay_table, overridable};

    pub struct Layer;
    pub struct D;

    #[overridable]
    pub trait r#Type {
        fn call(call: D, layer: Layer) -> u32;
    }

    #[overlay_table(r#Type, shared)]
    pub struct r#Slot;

    #[device_override(table = Slot)]
    fn call(_: D, _: Layer) -> u32 {
        1
    }

    #[overlay_stack(tables(Slot), implements(Type))]
    pub struct Base;

    #[test]
    fn do_not_clash() {
        assert_eq!(Base::call(D, Layer), 1);
    }
}

mod names_that_are_no_siblings {
    use device_overlay::*;

    #[overridable]
    trait Index {
        fn lane() -> u32;
        fn lanes() -> u32;
        fn last() -> u32;
    }

    #[overlay_table(Index)]
    struct Table;

    fn lane() -> u32 {
        7
    }

    macro_rules! bind {
        ($name:ident = $value:expr) => {
            let $name = $value;
        };
        ($name:ident = $value:expr => $result:expr) => {{
            let $name = $value;
            $result
        }};
    }

    #[device_override(table = Table)]
    mod quirks {
        use super::*;

        /// Only `lane` runs this, so the name cannot have meant that override.
        mod outer {
            pub fn next() -> u32 {
                super::lane() + 1
            }
        }

        fn lane() -> u32 {
            outer::next()
        }

        fn lanes() -> u32 {
            bind!(lane = 2);
            lane
        }

        fn last() -> u32 {
            1 + bind!(lanes = || 3 => lanes())
        }
    }

    #[overlay_stack(tables(Table), implements(Index))]
    struct Device;

    #[test]
    fn they_keep_their_meaning() {
        assert_eq!([Device::lane(), Device::lanes(), Device::last()], [8, 2, 4]);
    }
}
