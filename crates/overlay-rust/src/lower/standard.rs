//! The types and traits of the language and of the standard library, which is not read.

use super::types::named;
use crate::text::imports::Name;
use overlay_model::Ty;

/// Without `f16` and `f128`, which crates define too.
const PRIMITIVES: [&str; 17] = [
    "f32", "f64", "u32", "i32", "usize", "bool", "u8", "u16", "u64", "u128", "i8", "i16", "i64",
    "i128", "isize", "char", "str",
];

/// The types of the standard prelude, with their modules.
const PRELUDE: [(&str, &str); 5] = [
    ("Option", "option"),
    ("Result", "result"),
    ("Vec", "vec"),
    ("String", "string"),
    ("Box", "boxed"),
];

/// The C types that are the same on every target with 32 bits or more.
const C_TYPES: [(&str, &str); 10] = [
    ("c_float", "f32"),
    ("c_double", "f64"),
    ("c_schar", "i8"),
    ("c_uchar", "u8"),
    ("c_short", "i16"),
    ("c_ushort", "u16"),
    ("c_int", "i32"),
    ("c_uint", "u32"),
    ("c_longlong", "i64"),
    ("c_ulonglong", "u64"),
];

/// The traits that `#[derive]` has built in. No other `impl` gives them to a crate's own type.
const DERIVABLE: &str = "Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd";

/// Other traits whose functions are all among [`COMMON_FUNCTIONS`].
const COMMON_TRAITS: &str = "Any AsMut AsRef Borrow BorrowMut Display Drop From Into RefUnwindSafe \
    Send Sized Sync ToOwned ToString TryFrom TryInto Unpin UnwindSafe";

/// With the functions of the traits that the library implements for whole families of types.
const COMMON_FUNCTIONS: &str = "as_mut as_ref borrow borrow_mut clamp clone clone_from clone_into \
    clone_to_uninit cmp default deref deref_mut drop eq fmt from ge gt hash hash_slice into \
    into_future into_iter le lt max min ne partial_cmp to_owned to_string try_from try_into type_id";

/// The methods of `f32` and `f64` themselves, but for those that start with `is_` or `to_`.
const FLOAT_METHODS: &str = "abs abs_sub acos acosh algebraic_add algebraic_div algebraic_mul \
    algebraic_rem algebraic_sub asin asinh atan atan2 atanh cbrt ceil classify copysign cos cosh \
    div_euclid exp exp2 exp_m1 floor fract hypot ln ln_1p log log10 log2 midpoint mul_add next_down \
    next_up powf powi recip rem_euclid round round_ties_even signum sin sin_cos sinh sqrt tan tanh \
    total_cmp trunc";

pub(super) fn is_float_method(name: &str) -> bool {
    name.starts_with("is_")
        || name.starts_with("to_")
        || FLOAT_METHODS.split(' ').any(|it| it == name)
}

pub(super) fn is_derivable(name: &str) -> bool {
    DERIVABLE.split(' ').any(|it| it == name)
}

pub(super) fn is_common_trait(name: &str) -> bool {
    is_derivable(name) || COMMON_TRAITS.split(' ').any(|it| it == name)
}

pub(super) fn is_common_function(name: &str) -> bool {
    COMMON_FUNCTIONS.split(' ').any(|it| it == name)
}

pub(super) fn is_primitive(name: &str) -> bool {
    PRIMITIVES.contains(&name)
}

/// The type at `path` within the library, or in its prelude. `None` where it may be an alias.
pub(super) fn standard(path: &[Name], arguments: Vec<Ty>) -> Option<Ty> {
    let (module, name) = (&**path.first()?, &**path.last()?);
    let find = |table: &[(&str, &'static str)]| table.iter().find(|it| it.0 == name).map(|it| it.1);
    let module = match (module, name) {
        (_, "f16" | "f128") => return Some(named(name, arguments)),
        _ if is_primitive(name) => return Some(named(name, arguments)),
        _ if path.len() == 1 || module == "prelude" => find(&PRELUDE)?,
        _ if let Some(primitive) = find(&C_TYPES) => return Some(named(primitive, arguments)),
        (_, "c_void") => "ffi",
        _ if name.starts_with("c_") => {
            return Some(Ty::Unknown(format!("std::ffi::{name}").into()));
        }
        ("num", _)
            if let Some(integer) = name.strip_prefix("NonZero").filter(|it| !it.is_empty()) =>
        {
            return Some(named(
                "std::num::NonZero",
                vec![named(&integer.to_lowercase(), arguments)],
            ));
        }
        (_, "Result") if module != "result" => return None,
        // These have aliases, types with several paths, or parameters with defaults.
        ("os" | "simd" | "hash", _) | (_, "ParseError") => return None,
        ("collections" | "sync", _)
            if !name.ends_with("Map")
                && !name.ends_with("Set")
                && !name.starts_with("Atomic")
                && name != "Arc" =>
        {
            return None;
        }
        (_, "HashMap") if arguments.len() > 2 => return None,
        (_, "HashSet") if arguments.len() > 1 => return None,
        _ => module,
    };
    Some(named(&format!("std::{module}::{name}"), arguments))
}
