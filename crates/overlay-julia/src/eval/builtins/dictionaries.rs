//! Dictionaries, kept as lists of pairs.

use std::mem::discriminant;

use overlay_model::Cond;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::compare::are_equal;
use super::lists::{element_at, elements_of, values_of};
use super::scalars::show;
use crate::eval::value::Value::{Dict, Int, Record, Symbol, Unknown};
use crate::eval::value::{Elements, Kind};
use crate::eval::{List, Result, Runtime, Value, always};

/// The position of `key` in a dictionary, if it is certain whether it has one.
pub fn position_of(rt: Runtime, dict: &List, key: &Value) -> Result<Option<Option<usize>>> {
    let mut answer = Some(None);
    let pairs = dict.elements.borrow().clone();
    rt.budget.spend(pairs.len())?;
    let key_of = |pair: &Value| pair.as_entry().map_or(Unknown, |it| it[0].clone());
    if let Some(at) = pairs.iter().rposition(|it| key_of(&it.1).is_identical(key)) {
        return Ok(Some(Some(at)));
    }
    for (at, (_, pair)) in pairs.iter().enumerate().rev() {
        match are_equal(rt, &key_of(pair), key)? {
            Some(true) => return Ok(Some(Some(at))),
            Some(false) => {}
            None => answer = None,
        }
    }
    Ok(answer)
}

/// A later entry replaces an earlier one whose key is the same name, text, number or plain type.
fn last_of_each_key(rt: Runtime, mut pairs: Elements) -> Elements {
    let mut later = FxHashMap::default();
    for (present, pair) in pairs.iter_mut().rev() {
        let Some([key, value]) = pair.as_entry().cloned() else {
            continue;
        };
        if let Some(shown) = show(rt, &key) {
            let replaced = later
                .entry((discriminant(&key), shown))
                .or_insert(Cond::NEVER);
            (*present, *replaced) = (
                rt.flow.and(*present, !*replaced),
                rt.flow.or(*present, *replaced),
            );
        }
        *pair = Value::pair(key, value);
    }
    pairs.retain(|it| it.0 != Cond::NEVER);
    pairs
}

/// The keywords that `value...` stands for.
pub fn named_elements(rt: Runtime, value: &Value) -> Result<Option<Vec<(SmolStr, Value)>>> {
    if let Record(fields) = value {
        return Ok(Some(fields.to_vec()));
    }
    let named = |pair: &Value| match pair.as_entry()? {
        [Symbol(name), value] => Some((name.clone(), value.clone())),
        _ => None,
    };
    Ok(values_of(rt, value)?.and_then(|it| it.iter().map(named).collect()))
}

pub fn dictionary_function(rt: Runtime, name: &str, args: &[Value]) -> Result<Option<Value>> {
    let is_pair = |it: &Value| matches!(it, Value::Pair(_));
    let dict = |pairs| Dict(List::of(pairs, rt.flow.live));
    Ok(match (name, args) {
        ("Dict" | "IdDict", [pairs @ (Value::List(_) | Value::Tuple(_) | Dict(_))]) => {
            elements_of(rt, pairs)?.map(|it| dict(last_of_each_key(rt, it)))
        }
        ("Dict" | "IdDict", _) if args.iter().all(is_pair) => {
            Some(dict(last_of_each_key(rt, always(args.to_vec()))))
        }
        ("pairs", [Dict(_)]) => Some(args[0].clone()),
        ("pairs", [Record(fields)]) => Some(dict(always(
            fields
                .iter()
                .map(|it| Value::pair(Symbol(it.0.clone()), it.1.clone())),
        ))),
        ("keys", [Record(fields)]) => {
            Some(Value::tuple(fields.iter().map(|it| Symbol(it.0.clone()))))
        }
        ("keys" | "values", [Dict(pairs)]) => {
            let at = Int(if name == "keys" { 1 } else { 2 });
            let pairs = pairs.elements.borrow().clone().into_iter();
            let parts = pairs.map(|(present, pair)| Ok((present, element_at(rt, &pair, &at)?)));
            Some(
                rt.flow
                    .collection(Kind::Unordered, parts.collect::<Result<_>>()?),
            )
        }
        ("values", [Record(fields)]) => Some(Value::tuple(fields.iter().map(|it| it.1.clone()))),
        ("values", [of]) => Some(of.clone()),
        ("haskey", [Dict(pairs), key]) => position_of(rt, pairs, key)?
            .map(|at| Value::Truth(at.map_or(Cond::NEVER, |at| pairs.elements.borrow()[at].0))),
        ("haskey", [Record(fields), Symbol(key)]) => {
            Some(Value::bool(fields.iter().any(|it| it.0 == *key)))
        }
        ("get", [Dict(pairs), key, default]) => match position_of(rt, pairs, key)? {
            Some(None) => Some(default.clone()),
            _ => Some(element_at(rt, &args[0], key)?),
        },
        _ => None,
    })
}
