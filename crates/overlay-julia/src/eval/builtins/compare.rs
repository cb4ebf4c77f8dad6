//! Equality and order, and the tests that tell builds apart.

use std::mem::discriminant;

use overlay_model::Cond;
use semver::Version;
use smol_str::SmolStr;

use super::code::args_of;
use super::lists::{elements_of, values_of};
use super::types::{isa, model_type};
use crate::conditions::KERNEL;
use crate::eval::{Call, Result, Runtime, Value};
use crate::library::is_standard;
use crate::term::{Term, last_name};

pub fn comparison(rt: Runtime, name: &str, call: Call) -> Result<Option<Value>> {
    let not = |cond: Option<Cond>| cond.map(|it| !it);
    let constant =
        |answer: Option<bool>| answer.map(|it| if it { Cond::ALWAYS } else { Cond::NEVER });
    let holds = match (name, call.args) {
        (_, [] | [Value::Outside(_)]) if let Some(test) = name.strip_prefix("Sys.is") => {
            let is_ours = |it: &Value| quantity_of(rt, it).is_some_and(|it| it == KERNEL);
            match system_test(rt, test).filter(|_| call.args.iter().all(is_ours)) {
                None => return Ok(None),
                holds => holds,
            }
        }
        // Two vectors or pieces of code may be equal, and still not one object.
        ("===" | "≡" | "!==" | "≢", [left @ (Value::List(_) | Value::Code(_)), right])
            if discriminant(left) == discriminant(right) && !left.is_identical(right) =>
        {
            None
        }
        ("==" | "===" | "≡" | "isequal", [left, right]) => equality(rt, left, right)?,
        ("!=" | "!==" | "≠" | "≢", [left, right]) => not(equality(rt, left, right)?),
        ("isnothing", [value]) => equality(rt, value, &Value::Nothing)?,
        (">=" | "≥", [high, low]) | ("<=" | "≤", [low, high]) => at_least(rt, high, low),
        ("<", [low, high]) | (">", [high, low]) => not(at_least(rt, low, high)),
        ("in" | "∈", [value, among]) => membership(rt, value, among)?,
        ("∉", [value, among]) => not(membership(rt, value, among)?),
        ("isa", [value, of]) => constant(isa(rt, value, of)),
        ("<:", [narrow, wide]) | (">:", [wide, narrow]) => constant(is_subtype(rt, narrow, wide)),
        _ => return Ok(None),
    };
    Ok(Some(holds.map_or(Value::Unknown, Value::Truth)))
}

/// `Sys.islinux()` and its like, by what follows `is`.
fn system_test(rt: Runtime, test: &str) -> Option<Cond> {
    let conditions = rt.flow.conditions;
    let kernels: &[&str] = match test {
        "linux" => &[":Linux"],
        "apple" => &[":Darwin"],
        "windows" => &[":NT"],
        "freebsd" => &[":FreeBSD"],
        "openbsd" => &[":OpenBSD"],
        "netbsd" => &[":NetBSD"],
        "dragonfly" => &[":DragonFly"],
        "bsd" => &[":Darwin", ":FreeBSD", ":OpenBSD", ":NetBSD", ":DragonFly"],
        "unix" => return Some(!conditions.is_windows()),
        _ => return None,
    };
    let kernels = Vec::from_iter(kernels.iter().map(|it| conditions.equals(KERNEL, it)));
    Some(conditions.builds.any(kernels))
}

fn is_subtype(rt: Runtime, narrow: &Value, wide: &Value) -> Option<bool> {
    let (narrow, wide) = (model_type(rt, narrow)?, model_type(rt, wide)?);
    let is_within = narrow.is_within(&wide);
    (is_within || narrow.is_disjoint(&wide)).then_some(is_within)
}

/// The name of something that differs between builds.
fn quantity_of(rt: Runtime, value: &Value) -> Option<SmolStr> {
    match value {
        Value::Symbolic(text) => Some(text.clone()),
        Value::Outside(name) if rt.library.meaning(name).is_none() => Some(rt.flow.quantity(name)),
        _ => None,
    }
}

/// Whether `left >= right`.
fn at_least(rt: Runtime, left: &Value, right: &Value) -> Option<Cond> {
    let point = |value: &Value, after: bool| match value {
        Value::Version(version) => Some(((**version).clone(), after)),
        Value::Int(number) => Some((
            Version::new(u64::try_from(*number).ok()? + u64::from(after), 0, 0),
            false,
        )),
        _ => None,
    };
    let holds = match (left, right) {
        (Value::Int(left), Value::Int(right)) => left >= right,
        (Value::Version(left), Value::Version(right)) => left >= right,
        _ => {
            let (quantity, limit, is_reversed) = match quantity_of(rt, left) {
                Some(quantity) => (quantity, right, false),
                None => (quantity_of(rt, right)?, left, true),
            };
            let (version, strictly) = point(limit, is_reversed)?;
            rt.budget.charge(100);
            let cond = rt.flow.conditions.at_least(&quantity, version, strictly);
            return Some(if is_reversed { !cond } else { cond });
        }
    };
    Some(if holds { Cond::ALWAYS } else { Cond::NEVER })
}

fn equality(rt: Runtime, left: &Value, right: &Value) -> Result<Option<Cond>> {
    for (one, other) in [(left, right), (right, left)] {
        match (quantity_of(rt, one), other) {
            (Some(_), Value::Int(_) | Value::Version(_)) => {
                let both = at_least(rt, one, other).zip(at_least(rt, other, one));
                return Ok(both.map(|(from, to)| rt.flow.and(from, to)));
            }
            (Some(quantity), Value::Symbol(name)) => {
                return Ok(Some(
                    rt.flow.conditions.equals(&quantity, &format!(":{name}")),
                ));
            }
            (Some(quantity), Value::Text(text)) => {
                return Ok(Some(
                    rt.flow.conditions.equals(&quantity, &format!("{text:?}")),
                ));
            }
            _ => {}
        }
    }
    Ok(are_equal(rt, left, right)?.map(|it| if it { Cond::ALWAYS } else { Cond::NEVER }))
}

pub fn are_equal(rt: Runtime, left: &Value, right: &Value) -> Result<Option<bool>> {
    let _level = rt.budget.descend()?;
    // A name from outside may be a constant of these kinds.
    let is_constant = |it: &Value| {
        use Value::{Int, Literal, Pair, Truth, Tuple, Version};
        matches!(
            it,
            Int(_) | Version(_) | Truth(_) | Literal(_) | Tuple(_) | Pair(_)
        )
    };
    let is_vague = |it: &Value| it.is_unknown() || matches!(it, Value::Choice(_));
    Ok(match (left, right) {
        _ if left.is_identical(right) => Some(true),
        _ if is_vague(left) || is_vague(right) => None,
        (Value::Type(_) | Value::Outside(_), Value::Type(_) | Value::Outside(_)) => {
            are_one_type(rt, left, right)
        }
        (Value::Singleton(a), Value::Singleton(b)) => {
            are_one_type(rt, &Value::Type(a.clone()), &Value::Type(b.clone()))
        }
        (Value::Outside(_), other) | (other, Value::Outside(_)) if is_constant(other) => None,
        (Value::Int(_), Value::Int(_)) => Some(false),
        (Value::Truth(_), Value::Truth(_)) => left.as_bool().and(right.as_bool()).map(|_| false),
        // `true`, `1`, `0x01` and `1.0` are equal, though not identical.
        _ if let (Some(a), Some(b)) = (number_of(left), number_of(right)) => {
            a.zip(b).filter(|(a, b)| a != b).map(|_| false)
        }
        (Value::Code(a), Value::Code(b)) if a.head != b.head => Some(false),
        (Value::Code(a), Value::Code(b)) => {
            let args = |it| Value::List(args_of(rt, it).clone());
            are_equal(rt, &args(a), &args(b))?
        }
        (Value::List(list), Value::Tuple(_) | Value::List(_))
        | (Value::Tuple(_) | Value::List(_), Value::List(list))
            if !list.kind.is_array() =>
        {
            None
        }
        (Value::Tuple(_) | Value::Pair(_) | Value::List(_), _)
            if discriminant(left) == discriminant(right) =>
        {
            have_equal_elements(rt, left, right)?
        }
        (Value::Record(_) | Value::Object(_) | Value::Dict(_), _)
            if discriminant(left) == discriminant(right) =>
        {
            None
        }
        _ => Some(false),
    })
}

/// `Some(None)` for a number whose value is not known.
fn number_of(value: &Value) -> Option<Option<f64>> {
    Some(match value {
        Value::Int(number) => Some(*number as f64),
        Value::Truth(_) => value.as_bool().map(f64::from),
        Value::Literal(text)
            if text.starts_with(|it: char| matches!(it, '0'..='9' | '-' | '.')) =>
        {
            match text.strip_prefix("0x") {
                Some(digits) => u64::from_str_radix(digits, 16).ok().map(|it| it as f64),
                None => text.replace('f', "e").parse().ok(),
            }
        }
        _ => return None,
    })
}

fn have_equal_elements(rt: Runtime, left: &Value, right: &Value) -> Result<Option<bool>> {
    let (Some(left), Some(right)) = (values_of(rt, left)?, values_of(rt, right)?) else {
        return Ok(None);
    };
    let mut answer = Some(left.len() == right.len());
    for (left, right) in left.iter().zip(&right) {
        match are_equal(rt, left, right)? {
            Some(false) => return Ok(Some(false)),
            Some(true) => {}
            None => answer = answer.filter(|equal| !equal),
        }
    }
    Ok(answer)
}

/// A type from a package that is not at hand may be another name for any type.
fn are_one_type(rt: Runtime, left: &Value, right: &Value) -> Option<bool> {
    let is_unseen = |it: &Value| matches!(it, Value::Outside(name) if rt.library.meaning(name).is_none() && !name.paths.iter().all(|it| is_standard(it)));
    if is_unseen(left) || is_unseen(right) {
        // Packages do not rename Base's functions, so `NaNMath.log` is not `exp`.
        let (Value::Outside(a), Value::Outside(b)) = (left, right) else {
            return None;
        };
        let are_functions = [a, b]
            .iter()
            .all(|it| it.name().starts_with(char::is_lowercase));
        let is_in_base = a.in_base().or(b.in_base()).is_some();
        return (are_functions && is_in_base && a.name() != b.name()).then_some(false);
    }
    let resolved = |value: &Value| {
        rt.budget.charge(5);
        rt.library.resolve(&value.term()?)
    };
    match (resolved(left)?, resolved(right)?) {
        (Term::Unseen(a, _), Term::Unseen(b, _)) if last_name(&a) == last_name(&b) => None,
        (Term::Declared(a, _), Term::Declared(b, _)) if a != b => Some(false),
        _ => Some(model_type(rt, left)? == model_type(rt, right)?),
    }
}

pub fn membership(rt: Runtime, value: &Value, among: &Value) -> Result<Option<Cond>> {
    let Some(elements) = elements_of(rt, among)? else {
        return Ok(None);
    };
    let mut holds = Some(Cond::NEVER);
    for (present, element) in &elements {
        let equal = equality(rt, value, element)?.map(|it| rt.flow.and(*present, it));
        if equal == Some(Cond::ALWAYS) {
            return Ok(equal);
        }
        holds = holds
            .zip(equal)
            .map(|(earlier, equal)| rt.flow.or(earlier, equal));
    }
    Ok(holds)
}
