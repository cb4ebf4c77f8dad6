//! Dictionaries, kept as lists of pairs.

use overlay_model::Cond;

use super::compare::are_equal;
use super::lists::{element_at, elements_of};
use crate::eval::value::Value::{Dict, Int, Record, Symbol, Tuple, Unknown};
use crate::eval::{List, Result, Runtime, Value, always};

/// The position of `key` in a dictionary, if it is certain whether it has one.
pub fn position_of(rt: Runtime, dict: &List, key: &Value) -> Result<Option<Option<usize>>> {
    let mut answer = Some(None);
    let pairs = dict.elements.borrow().clone();
    rt.budget.spend(pairs.len())?;
    let key_of = |pair: &Value| match pair {
        Tuple(pair) => pair.first().cloned().unwrap_or(Unknown),
        _ => Unknown,
    };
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

pub fn dictionary_function(rt: Runtime, name: &str, args: &[Value]) -> Result<Option<Value>> {
    let is_pair = |it: &Value| matches!(it, Tuple(it) if it.len() == 2);
    let dict = |pairs| Dict(List::of(pairs, rt.flow.live));
    Ok(match (name, args) {
        ("Dict" | "IdDict", [pairs @ Value::List(_)]) => elements_of(rt, pairs)?.map(dict),
        ("Dict" | "IdDict", _) if args.iter().all(is_pair) => Some(dict(always(args.to_vec()))),
        ("pairs", [Dict(_)]) => Some(args[0].clone()),
        ("pairs", [Record(fields)]) => {
            Some(dict(always(fields.iter().map(|it| {
                Value::tuple([Symbol(it.0.clone()), it.1.clone()])
            }))))
        }
        ("keys", [Record(fields)]) => {
            Some(Value::tuple(fields.iter().map(|it| Symbol(it.0.clone()))))
        }
        ("keys" | "values", [Dict(pairs)]) => {
            let at = Int(if name == "keys" { 1 } else { 2 });
            let pairs = pairs.elements.borrow().clone().into_iter();
            let parts = pairs.map(|(present, pair)| Ok((present, element_at(rt, &pair, &at)?)));
            Some(rt.flow.list(parts.collect::<Result<_>>()?))
        }
        ("values", [of]) => Some(of.clone()),
        ("haskey", [Dict(pairs), key]) => position_of(rt, pairs, key)?
            .map(|at| Value::Truth(at.map_or(Cond::NEVER, |at| pairs.elements.borrow()[at].0))),
        ("get", [Dict(pairs), key, default]) => match position_of(rt, pairs, key)? {
            Some(None) => Some(default.clone()),
            _ => Some(element_at(rt, &args[0], key)?),
        },
        _ => None,
    })
}
