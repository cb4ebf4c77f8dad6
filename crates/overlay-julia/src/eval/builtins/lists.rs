//! Tuples, vectors and ranges.

use std::rc::Rc;

use overlay_model::Cond;

use super::compare::{are_equal, membership};
use super::dictionaries::{dictionary_function, position_of};
use crate::eval::aliases::alias_of_parts;
use crate::eval::value::Value::{Dict, Int, Record, Symbol, Text, Tuple, Unknown};
use crate::eval::value::{Elements, Kind};
use crate::eval::{Call, List, Result, Runtime, Value, always};

/// Longer ranges are unknown.
const MAX_RANGE: i64 = 20_000;

/// What iterating over `value` gives.
pub fn elements_of(rt: Runtime, value: &Value) -> Result<Option<Elements>> {
    let elements = match value {
        Tuple(values) => always(values.iter().cloned()),
        Value::Pair(pair) => always(pair.iter().cloned()),
        Record(fields) => always(fields.iter().map(|it| it.1.clone())),
        Value::List(list) | Dict(list) => list.elements.borrow().clone(),
        Text(text) if text.bytes().all(|it| it.is_ascii_alphanumeric()) => {
            always(text.chars().map(character))
        }
        Value::Outside(name) => match rt.library.meaning(name).and_then(|it| it.members.as_ref()) {
            Some(members) => always(members.iter().map(|it| Value::Type(Rc::new(it.clone())))),
            None => return Ok(None),
        },
        Value::Choice(alternatives) => {
            let mut all = Vec::new();
            for (cond, value) in alternatives.iter() {
                let Some(more) = elements_of(rt, value)? else {
                    return Ok(None);
                };
                all.extend(
                    more.into_iter()
                        .map(|(present, it)| (rt.flow.and(*cond, present), it)),
                );
            }
            all
        }
        _ => return Ok(None),
    };
    rt.budget.spend(elements.len())?;
    Ok(Some(elements))
}

fn character(letter: char) -> Value {
    Value::Literal(format!("'{letter}'").into())
}

fn letter(value: &Value) -> Option<char> {
    match value {
        Value::Literal(text) if let [b'\'', letter, b'\''] = text.as_bytes() => {
            Some(char::from(*letter))
        }
        _ => None,
    }
}

pub fn values_of(rt: Runtime, value: &Value) -> Result<Option<Vec<Value>>> {
    Ok(elements_of(rt, value)?.and_then(|it| rt.flow.certain(it)))
}

pub fn length_of(rt: Runtime, value: &Value) -> Option<usize> {
    match value {
        Text(text) => Some(text.chars().count()),
        Tuple(values) => Some(values.len()),
        _ => Some(values_of(rt, value).ok()??.len()),
    }
}

/// After `function` was not followed, a collection that it may have changed may hold anything.
pub fn forget_contents(rt: Runtime, function: &str, value: &Value) {
    let (Value::List(list) | Dict(list)) = value else {
        return;
    };
    let only_adds = matches!(
        function,
        "push!" | "pushfirst!" | "append!" | "prepend!" | "sort!" | "reverse!"
    );
    let mut elements = list.elements.borrow_mut();

    // Each call of a macro that is not expanded comes here, so a repeat has to cost nothing.
    if !elements.is_empty() && list.doubted.get() == elements.len() {
        return;
    }
    let changed = rt
        .flow
        .conditions
        .unrelated(&format!("what {function} does"));
    if !only_adds {
        for (present, _) in elements.iter_mut().skip(list.doubted.get()) {
            *present = rt.flow.and(*present, !changed);
        }
        list.doubted.set(elements.len() + 1);
    }
    elements.push((changed, Unknown));
}

/// Gives `list` these elements in the builds that get here.
pub fn replace_elements(rt: Runtime, list: &List, new: Elements) {
    list.doubted.set(0);
    let here = list.guard(rt.flow.live);
    let old = list
        .elements
        .take()
        .into_iter()
        .map(|(cond, it)| (rt.flow.and(cond, !here), it));
    let new = new
        .into_iter()
        .map(|(cond, it)| (rt.flow.and(cond, here), it));
    *list.elements.borrow_mut() = old.chain(new).filter(|it| it.0 != Cond::NEVER).collect();
}

/// The functions that change a vector in place.
pub fn list_mutation(rt: Runtime, name: &str, call: Call) -> Result<Option<Value>> {
    let [whole @ Value::List(list), args @ ..] = call.args else {
        return Ok(None);
    };
    match (name, args) {
        ("push!", more) if list.kind == Kind::Set => {
            for value in more {
                let is_new = !is_in_set(rt, value, list, whole)?;
                if is_new != Cond::NEVER {
                    rt.flow.push(list, is_new, value.clone());
                }
            }
        }
        ("push!", more) => more
            .iter()
            .for_each(|it| rt.flow.push(list, Cond::ALWAYS, it.clone())),
        ("append!", [more]) if list.kind != Kind::Set => {
            let Some(more) = elements_of(rt, more)? else {
                return Ok(None);
            };
            more.into_iter()
                .for_each(|(present, it)| rt.flow.push(list, present, it));
        }
        ("pushfirst!", [first]) => {
            rt.budget.spend(list.elements.borrow().len() / 16)?;
            rt.flow.push(list, Cond::ALWAYS, first.clone());
            list.elements.borrow_mut().rotate_right(1);
            list.doubted.set(0);
        }
        ("empty!", []) => replace_elements(rt, list, Vec::new()),
        ("unique!", []) => {
            let Some(Value::List(kept)) = distinct(rt, Kind::Vector, call.args, &[])? else {
                return Ok(None);
            };
            replace_elements(rt, list, kept.elements.take());
        }
        ("pop!" | "popfirst!", []) => {
            let Some(mut all) = values_of(rt, whole)?.filter(|it| !it.is_empty()) else {
                return Ok(None);
            };
            let taken = all.remove(if name == "pop!" { all.len() - 1 } else { 0 });
            replace_elements(rt, list, always(all));
            return Ok(Some(taken));
        }
        _ => return Ok(None),
    }
    Ok(Some(whole.clone()))
}

fn is_in_set(rt: Runtime, value: &Value, set: &List, whole: &Value) -> Result<Cond> {
    // Sets of names can be large, and a name is equal only to itself.
    if value.as_text().is_some() {
        let elements = set.elements.borrow();
        rt.budget.spend(elements.len() / 64)?;
        let same = elements.iter().filter(|it| it.1.is_identical(value));
        return Ok(rt.flow.conditions.builds.any(same.map(|it| it.0)));
    }
    let unknown = || rt.flow.conditions.unrelated("what a set holds");
    Ok(membership(rt, value, whole)?.unwrap_or_else(unknown))
}

pub fn element_at(rt: Runtime, of: &Value, key: &Value) -> Result {
    let index = |at: i64| usize::try_from(at.checked_sub(1)?).ok();
    let value = match (of, key) {
        (Record(fields), Symbol(name)) => {
            (fields.iter()).find_map(|it| (it.0 == *name).then(|| it.1.clone()))
        }
        (Dict(dict), _) => match position_of(rt, dict, key)? {
            Some(None) => Some(Unknown),
            Some(Some(at)) => Some(element_at(
                rt,
                &dict.elements.borrow()[at].1.clone(),
                &Int(2),
            )?),
            None => None,
        },
        (Text(text), Int(at)) if text.is_ascii() => index(*at)
            .and_then(|at| text.as_bytes().get(at))
            .map(|&it| character(it.into())),
        _ if of.is_unordered() => None,
        (_, Int(at)) => values_of(rt, of)?.and_then(|all| all.get(index(*at)?).cloned()),
        (_, Value::List(_)) => {
            let picks = values_of(rt, key)?.unwrap_or_else(|| vec![Unknown]);
            let picks: Option<Vec<usize>> = picks
                .iter()
                .map(|it| if let Int(at) = it { index(*at) } else { None })
                .collect();
            match (of, values_of(rt, of)?, picks) {
                (Text(text), _, Some(picks)) if text.is_ascii() => picks
                    .iter()
                    .map(|&at| text.get(at..=at))
                    .collect::<Option<_>>()
                    .map(Text),
                (_, Some(all), Some(picks)) => {
                    let picked: Option<Vec<Value>> =
                        picks.iter().map(|&at| all.get(at).cloned()).collect();
                    picked.map(|it| rt.flow.like(of, always(it)))
                }
                _ => None,
            }
        }
        _ => None,
    };
    Ok(rt
        .flow
        .narrow(value.unwrap_or_else(|| alias_of_parts([of]))))
}

pub fn set_element(rt: Runtime, of: &Value, key: Value, value: Value) -> Result<()> {
    let (Value::List(list) | Dict(list)) = of else {
        return Ok(());
    };
    if let (Value::List(_), false) = (of, matches!(key, Int(_))) {
        match (values_of(rt, &key)?, values_of(rt, &value)?) {
            (Some(keys), Some(values))
                if keys.len() == values.len() && matches!(value, Value::List(_)) =>
            {
                for (key, value) in keys.into_iter().zip(values) {
                    let _level = rt.budget.descend()?;
                    set_element(rt, of, key, value)?;
                }
            }
            _ => forget_contents(rt, "setindex!", of),
        }
        return Ok(());
    }
    let old = element_at(rt, of, &key)?;
    let updated = rt.flow.updated(Some(old), value.clone(), list.born);
    let (at, element) = match (of, &key) {
        (Dict(_), _) => match position_of(rt, list, &key)?.flatten() {
            Some(at) => (Some(at), Value::pair(key, updated)),
            None => (None, Value::pair(key, value)),
        },
        (_, Int(at)) => (usize::try_from(at.wrapping_sub(1)).ok(), updated),
        _ => (None, Unknown),
    };
    match at.filter(|&at| at < list.elements.borrow().len()) {
        Some(at) => list.elements.borrow_mut()[at].1 = element,
        None => rt.flow.push(list, Cond::ALWAYS, element),
    }
    Ok(())
}

/// `[a; b]`: vectors are spread, and anything else is one element.
pub fn concatenate(rt: Runtime, parts: &[Value]) -> Result {
    let mut all = Vec::new();
    for part in parts {
        match part {
            Value::List(list) if list.kind.is_array() => {
                all.extend(elements_of(rt, part)?.into_iter().flatten())
            }
            Value::List(_) => return Ok(Unknown),
            _ if part.is_unknown() => return Ok(Unknown),
            _ => all.push((Cond::ALWAYS, part.clone())),
        }
    }
    Ok(rt.flow.list(all))
}

pub fn list_function(rt: Runtime, name: &str, call: Call) -> Result<Option<Value>> {
    let args = call.args;
    Ok(match (name.trim_start_matches("Iterators."), args) {
        ("=>" | "Pair", [first, second]) => Some(Value::pair(first.clone(), second.clone())),
        ("tuple", _) => Some(Tuple(args.into())),
        (":", [Int(first), Int(last)]) => range_of(rt, *first, 1, *last)?,
        (":", [Int(first), Int(step), Int(last)]) => range_of(rt, *first, *step, *last)?,
        (":", [first, last]) if let (Some(first), Some(last)) = (letter(first), letter(last)) => {
            Some((rt.flow).collection(Kind::Range, always((first..=last).map(character))))
        }
        ("sort", [of]) => values_of(rt, of)?.and_then(|all| {
            let key = |it: &Value| match it {
                Int(number) => Some((*number, None)),
                other => Some((0, Some(other.as_text()?.clone()))),
            };
            let keyed = all.into_iter().map(|it| Some((key(&it)?, it)));
            let mut keyed = keyed.collect::<Option<Vec<_>>>()?;
            keyed.sort_by(|a, b| a.0.cmp(&b.0));
            Some(rt.flow.list(always(keyed.into_iter().map(|it| it.1))))
        }),
        ("vcat", _) => Some(concatenate(rt, args)?),
        ("getindex", [of, key]) => Some(element_at(rt, of, key)?),
        ("firstindex", [Tuple(_) | Value::List(_)]) => Some(Int(1)),
        ("length", [of]) | ("lastindex", [of @ (Tuple(_) | Value::List(_))]) => {
            length_of(rt, of).map(|it| Int(it as i64))
        }
        ("isempty", [of]) => length_of(rt, of).map(|it| Value::bool(it == 0)),
        ("first" | "last", [of]) if of.is_unordered() => None,
        ("first", [Dict(_)]) => values_of(rt, &args[0])?.and_then(|mut it| it.pop()),
        ("eachindex", [Text(text)]) if !text.is_ascii() => None,
        ("eachindex", [Dict(_) | Record(_)]) => dictionary_function(rt, "keys", args)?,
        ("first", [of]) => Some(element_at(rt, of, &Int(1))?),
        ("last", [of]) => values_of(rt, of)?.and_then(|mut it| it.pop()),
        ("eachindex", [of]) => {
            length_of(rt, of).map_or(Ok(None), |it| range_of(rt, 1, 1, it as i64))?
        }
        ("Set", _) => distinct(rt, Kind::Set, args, &[])?,
        ("Vector", []) => Some(rt.flow.list(Vec::new())),
        ("Vector", [Value::Outside(undef), Int(count @ 0..MAX_RANGE)])
            if undef.name() == "undef" =>
        {
            rt.budget.spend(*count as usize)?;
            Some(rt.flow.list(always(vec![Unknown; *count as usize])))
        }
        ("copy", [of]) => elements_of(rt, of)?.map(|it| rt.flow.like(of, it)),
        ("Tuple", [of]) => elements_of(rt, of)?.map(|it| rt.flow.tuple(it)),
        ("collect" | "Vector", [of]) => elements_of(rt, of)?.map(|it| rt.flow.list(it)),
        ("reverse", [of]) => {
            elements_of(rt, of)?.map(|it| rt.flow.like(of, it.into_iter().rev().collect()))
        }
        ("unique", [_]) => distinct(rt, Kind::Vector, args, &[])?,
        ("union" | "∪", [of, ..]) => distinct(rt, set_or_vector(of), args, &[])?,
        ("setdiff", [of, others @ ..]) => distinct(rt, set_or_vector(of), &args[..1], others)?,
        ("enumerate", [of]) => values_of(rt, of)?.map(|all| {
            let numbered = (1..).zip(all).map(|(at, it)| Value::tuple([Int(at), it]));
            rt.flow.collection(Kind::Other, always(numbered))
        }),
        (name @ ("zip" | "product"), _) => combine(rt, name == "zip", args)?,
        _ => dictionary_function(rt, name, args)?,
    })
}

pub fn range_of(rt: Runtime, first: i64, step: i64, last: i64) -> Result<Option<Value>> {
    let steps = last
        .checked_sub(first)
        .and_then(|span| span.checked_div(step).map(|it| (span, it)));
    let Some((span, steps)) = steps.filter(|it| it.1 < MAX_RANGE) else {
        return Ok(None);
    };
    let count = if span != 0 && span.signum() != step.signum() {
        0
    } else {
        steps + 1
    };
    rt.budget.spend(count as usize)?;
    let numbers = always((0..count).map(|at| Int(first + at * step)));
    Ok(Some(rt.flow.collection(Kind::Range, numbers)))
}

fn set_or_vector(first: &Value) -> Kind {
    match first {
        Value::List(list) if list.kind.is_hashed() => Kind::Set,
        _ => Kind::Vector,
    }
}

/// The elements of `lists`, once each, without those of `except`.
pub fn distinct(
    rt: Runtime,
    kind: Kind,
    lists: &[Value],
    except: &[Value],
) -> Result<Option<Value>> {
    let (mut seen, mut kept): (Vec<Value>, _) = (Vec::new(), Vec::new());
    for (at, list) in except.iter().chain(lists).enumerate() {
        let Some(values) = values_of(rt, list)? else {
            return Ok(None);
        };
        for value in values {
            let mut is_new = true;
            for earlier in &seen {
                let Some(is_equal) = are_equal(rt, earlier, &value)? else {
                    return Ok(None);
                };
                is_new &= !is_equal;
            }
            kept.extend((is_new && at >= except.len()).then(|| value.clone()));
            seen.push(value);
        }
    }
    Ok(Some(rt.flow.collection(kind, always(kept))))
}

/// Tuples with one element of each list: those side by side, or all.
pub fn combine(rt: Runtime, side_by_side: bool, lists: &[Value]) -> Result<Option<Value>> {
    let mut rows: Vec<Vec<Value>> = vec![Vec::new()];
    for (at, list) in lists.iter().enumerate() {
        let Some(values) = values_of(rt, list)? else {
            return Ok(None);
        };
        let longer =
            |row: &Vec<Value>, value: &Value| [&row[..], std::slice::from_ref(value)].concat();
        rows = if side_by_side && at > 0 {
            rows.iter()
                .zip(&values)
                .map(|(row, value)| longer(row, value))
                .collect()
        } else {
            rt.budget.spend(rows.len() * values.len() * (at + 1))?;
            values
                .iter()
                .flat_map(|value| rows.iter().map(move |row| longer(row, value)))
                .collect()
        };
    }
    Ok(Some(rt.flow.collection(
        Kind::Other,
        always(rows.into_iter().map(Value::tuple)),
    )))
}
