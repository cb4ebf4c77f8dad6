//! Which collections and objects can be changed through a value that is not known.
//!
//! Code that is not followed may return what it was given, or a view of it. Forgetting its arguments
//! at once would lose every list that is only read, so its result remembers them instead.

use std::collections::VecDeque;

use super::value::{Kind, Value};

/// The parts of a value that one search looks at. A list can hold itself.
const MAX_PARTS: usize = 10_000;

/// The values directly inside `value`.
pub fn parts_of(value: &Value) -> Vec<Value> {
    match value {
        Value::List(list) => Vec::from_iter(list.elements.borrow().iter().map(|it| it.1.clone())),
        Value::Dict(pairs) => {
            let pairs = pairs.elements.borrow();
            let entries = pairs.iter().filter_map(|it| it.1.as_entry());
            Vec::from_iter(entries.map(|it| it[1].clone()))
        }
        Value::Tuple(all) => all.to_vec(),
        Value::Pair(pair) => pair.to_vec(),
        Value::Record(fields) => Vec::from_iter(fields.iter().map(|it| it.1.clone())),
        Value::Object(it) => Vec::from_iter(it.fields.borrow().iter().map(|it| it.1.clone())),
        Value::Choice(all) => Vec::from_iter(all.iter().map(|it| it.1.clone())),
        _ => Vec::new(),
    }
}

pub fn is_mutable(value: &Value) -> bool {
    match value {
        Value::List(list) => matches!(list.kind, Kind::Vector | Kind::Set),
        other => matches!(other, Value::Dict(_) | Value::Object(_) | Value::Alias(_)),
    }
}

/// The collections and objects that `value` is or has inside it, outermost first.
pub fn mutable_within(value: &Value) -> impl Iterator<Item = Value> {
    let (mut pending, mut last, mut left) = (VecDeque::from([value.clone()]), None, MAX_PARTS);
    let all = std::iter::from_fn(move || {
        // A value is opened only if the caller asks for more, since most stop at the first.
        let parts = match last.take().filter(|_| left > 0) {
            Some(Value::Alias(held)) => held.to_vec(),
            other => other.as_ref().map_or(Vec::new(), parts_of),
        };
        left = left.saturating_sub(parts.len());
        pending.extend(parts);
        last = pending.pop_front();
        last.clone()
    });
    all.filter(is_mutable)
}

pub fn leads_to_mutable(value: &Value) -> bool {
    use Value::{Choice, List, Pair, Record, Tuple};
    is_mutable(value)
        || (matches!(value, Tuple(_) | Pair(_) | Record(_) | Choice(_) | List(_))
            && mutable_within(value).next().is_some())
}

/// An unknown value that may be, or hold, any of `values`.
pub fn alias_of<'v>(values: impl IntoIterator<Item = &'v Value>) -> Value {
    let mut held: Vec<Value> = Vec::new();
    for value in values.into_iter().filter(|it| leads_to_mutable(it)) {
        let more = match value {
            Value::Alias(more) => more,
            other => std::slice::from_ref(other),
        };
        for value in more {
            if !held.iter().any(|it| it.is_identical(value)) {
                held.push(value.clone());
            }
        }
    }
    match held.is_empty() {
        true => Value::Unknown,
        false => Value::Alias(held.into()),
    }
}

/// An unknown value that may be, or hold, anything inside `values`, as an element or a copy does.
pub fn alias_of_parts<'v>(values: impl IntoIterator<Item = &'v Value>) -> Value {
    let has_mutable_parts = |it: &&Value| {
        mutable_within(it)
            .nth(usize::from(is_mutable(it)))
            .is_some()
    };
    alias_of(values.into_iter().filter(has_mutable_parts))
}
