//! Dictionaries, kept as lists of pairs.

use super::value::Value::{Dict, Int, Record, Symbol, Tuple, Unknown};
use super::value::{List, Value, always};
use super::{Evaluator, Result};
use overlay_model::Cond;

impl Evaluator<'_, '_> {
    /// The position of `key` in a dictionary, if it is certain whether it has one.
    pub(super) fn position(&mut self, dict: &List, key: &Value) -> Result<Option<Option<usize>>> {
        let mut answer = Some(None);
        let pairs = dict.elements.borrow().clone();
        self.spend(pairs.len())?;
        let key_of = |pair: &Value| {
            if let Tuple(pair) = pair {
                pair.first().cloned()
            } else {
                None
            }
        };
        if let Some(at) = pairs
            .iter()
            .rposition(|it| key_of(&it.1).is_some_and(|it| it.is_identical(key)))
        {
            return Ok(Some(Some(at)));
        }
        for (at, (_, pair)) in pairs.iter().enumerate().rev() {
            match self.are_equal(&key_of(pair).unwrap_or(Unknown), key)? {
                Some(true) => return Ok(Some(Some(at))),
                Some(false) => {}
                None => answer = None,
            }
        }
        Ok(answer)
    }

    pub(super) fn dictionary(&mut self, name: &str, args: &[Value]) -> Result<Option<Value>> {
        let dict = |this: &Self, pairs| Dict(List::of(pairs, this.flow.live));
        Ok(match (name, args) {
            ("Dict" | "IdDict", [pairs @ Value::List(_)]) => {
                self.elements(pairs)?.map(|it| dict(self, it))
            }
            ("Dict" | "IdDict", _)
                if args
                    .iter()
                    .all(|it| matches!(it, Tuple(it) if it.len() == 2)) =>
            {
                Some(dict(self, always(args.to_vec())))
            }
            ("pairs", [Dict(_)]) => Some(args[0].clone()),
            ("pairs", [Record(fields)]) => Some(dict(
                self,
                always(
                    fields
                        .iter()
                        .map(|it| Value::tuple([Symbol(it.0.clone()), it.1.clone()])),
                ),
            )),
            ("keys", [Record(fields)]) => {
                Some(Value::tuple(fields.iter().map(|it| Symbol(it.0.clone()))))
            }
            ("keys" | "values", [Dict(pairs)]) => {
                let (at, pairs) = (
                    Int(if name == "keys" { 1 } else { 2 }),
                    pairs.elements.borrow().clone(),
                );
                let parts = pairs
                    .iter()
                    .map(|(present, pair)| Ok((*present, self.element(pair, &at)?)));
                let parts = parts.collect::<Result<_>>()?;
                Some(self.list(parts))
            }
            ("values", [of]) => Some(of.clone()),
            ("haskey", [Dict(pairs), key]) => self
                .position(pairs, key)?
                .map(|at| Value::Truth(at.map_or(Cond::NEVER, |at| pairs.elements.borrow()[at].0))),
            ("get", [Dict(pairs), key, default]) => match self.position(pairs, key)? {
                Some(None) => Some(default.clone()),
                _ => Some(self.element(&args[0], key)?),
            },
            _ => None,
        })
    }
}
