//! Tuples, vectors and ranges.

use std::rc::Rc;

use super::calls::Call;
use super::scope::Context;
use super::value::Value::{Dict, Int, Record, Symbol, Text, Tuple, Unknown};
use super::value::{Elements, List, Value, always};
use super::{Evaluator, Result};
use crate::syntax::Expr;
use overlay_model::Cond;

/// Longer ranges are unknown.
const MAX_RANGE: i64 = 20_000;

impl Evaluator<'_, '_> {
    pub(super) fn list(&self, elements: Elements) -> Value {
        Value::List(List::of(elements, self.flow.live))
    }

    /// What iterating over `value` gives.
    pub(super) fn elements(&mut self, value: &Value) -> Result<Option<Elements>> {
        let elements = match value {
            Tuple(values) => always(values.iter().cloned()),
            Record(fields) => always(fields.iter().map(|it| it.1.clone())),
            Value::List(list) | Dict(list) => list.elements.borrow().clone(),
            Value::Outside(name) => match self
                .library
                .meaning(name)
                .and_then(|it| it.members.as_ref())
            {
                Some(members) => always(members.iter().map(|it| Value::Type(Rc::new(it.clone())))),
                None => return Ok(None),
            },
            Value::Choice(alternatives) => {
                let mut all = Vec::new();
                for (cond, value) in alternatives.iter() {
                    let Some(more) = self.elements(value)? else {
                        return Ok(None);
                    };
                    all.extend(
                        more.into_iter()
                            .map(|(present, it)| (self.and(*cond, present), it)),
                    );
                }
                all
            }
            _ => return Ok(None),
        };
        self.spend(elements.len())?;
        Ok(Some(elements))
    }

    /// The elements, if all the builds that get here have the same ones.
    pub(super) fn certain(&mut self, elements: Elements) -> Option<Vec<Value>> {
        let settled = elements
            .into_iter()
            .map(|(cond, value)| (self.here(cond), value));
        let present = settled.filter(|(cond, _)| *cond != Cond::NEVER);
        present
            .map(|(cond, value)| (cond == Cond::ALWAYS).then_some(value))
            .collect()
    }

    pub(super) fn values(&mut self, value: &Value) -> Result<Option<Vec<Value>>> {
        Ok(self.elements(value)?.and_then(|it| self.certain(it)))
    }

    pub(super) fn length(&mut self, value: &Value) -> Option<usize> {
        match value {
            Text(text) => Some(text.chars().count()),
            Tuple(values) => Some(values.len()),
            _ => Some(self.values(value).ok()??.len()),
        }
    }

    pub(super) fn push(&mut self, list: &List, present: Cond, value: Value) {
        // A loop of unknown length adds any number of elements.
        let value = if self.flow.blind_loop.is_some() && list.born != self.flow.live {
            Unknown
        } else {
            value
        };
        list.elements
            .borrow_mut()
            .push((self.and(present, list.guard(self.flow.live)), value));
    }

    /// After a call that could not be followed, a list that it may have changed may hold anything.
    pub(super) fn forget_contents(&mut self, function: &str, args: &[Value]) {
        if let (true, Some(Value::List(list) | Dict(list))) =
            (function.ends_with('!'), args.first())
        {
            let present = self.conditions.unrelated(function);
            self.push(list, present, Unknown);
        }
    }

    /// The same for the lists that `code` changes, when it could not be followed.
    pub(super) fn forget_changes(&mut self, code: &Expr, context: &Context) {
        code.walk(&mut |expr| {
            self.steps += 1;
            if let ("call", [Expr::Symbol(function), Expr::Symbol(list), ..]) = expr.parts()
                && function.ends_with('!')
            {
                let list = self.variable(list, context);
                self.forget_contents(function, &[list]);
            }
            true
        });
    }

    pub(super) fn element(&mut self, of: &Value, key: &Value) -> Result {
        let index = |at: i64| usize::try_from(at.checked_sub(1)?).ok();
        let value = match (of, key) {
            (Record(_), Symbol(name)) => Some(self.field(of.clone(), name)?),
            (Dict(dict), _) => match self.position(dict, key)?.flatten() {
                Some(at) => Some(self.element(&dict.elements.borrow()[at].1.clone(), &Int(2))?),
                None => None,
            },
            (Text(text), Int(at)) if text.is_ascii() => index(*at)
                .and_then(|at| text.get(at..=at))
                .map(|it| Value::Literal(format!("'{it}'").into())),
            (_, Int(at)) => self
                .values(of)?
                .and_then(|all| all.get(index(*at)?).cloned()),
            (_, Value::List(_)) => {
                let picks = self.values(key)?.unwrap_or_else(|| vec![Unknown]);
                let picks: Option<Vec<usize>> = picks
                    .iter()
                    .map(|it| if let Int(at) = it { index(*at) } else { None })
                    .collect();
                match (of, self.values(of)?, picks) {
                    (Text(text), _, Some(picks)) if text.is_ascii() => picks
                        .iter()
                        .map(|&at| text.get(at..=at))
                        .collect::<Option<_>>()
                        .map(Text),
                    (_, Some(all), Some(picks)) => {
                        let picked: Option<Vec<Value>> =
                            picks.iter().map(|&at| all.get(at).cloned()).collect();
                        picked.map(|it| self.list(always(it)))
                    }
                    _ => None,
                }
            }
            _ => None,
        };
        Ok(self.narrow(value.unwrap_or(Unknown)))
    }

    pub(super) fn set_element(&mut self, of: &Value, key: Value, value: Value) -> Result<()> {
        let (Value::List(list) | Dict(list)) = of else {
            return Ok(());
        };
        let old = self.element(of, &key)?;
        let updated = self.updated(Some(old), value.clone(), list.born);
        let (at, element) = match (of, &key) {
            (Dict(_), _) => match self.position(list, &key)?.flatten() {
                Some(at) => (Some(at), Value::tuple([key, updated])),
                None => (None, Value::tuple([key, value])),
            },
            (_, Int(at)) => (usize::try_from(at.wrapping_sub(1)).ok(), updated),
            _ => (None, Unknown),
        };
        match at.filter(|&at| at < list.elements.borrow().len()) {
            Some(at) => list.elements.borrow_mut()[at].1 = element,
            None => self.push(list, Cond::ALWAYS, element),
        }
        Ok(())
    }

    /// `[a; b]`: vectors are spread, and anything else is one element.
    pub(super) fn concatenate(&mut self, parts: &[Value]) -> Result {
        let mut all = Vec::new();
        for part in parts {
            match part {
                Value::List(_) => all.extend(self.elements(part)?.into_iter().flatten()),
                _ if part.is_unknown() => return Ok(Unknown),
                _ => all.push((Cond::ALWAYS, part.clone())),
            }
        }
        Ok(self.list(all))
    }

    pub(super) fn map(
        &mut self,
        function: &Value,
        values: Value,
        expr: &Expr,
        context: &Context,
    ) -> Result {
        let mapped = List::of(Vec::new(), self.flow.live);
        self.for_each(values, expr, &mut |this, value| {
            let value = this.apply_to(function, &[value], expr, context)?;
            this.push(&mapped, Cond::ALWAYS, value);
            Ok(Value::Nothing)
        })?;
        Ok(Value::List(mapped))
    }

    /// The elements of `values`, each in the builds in which `test` holds for it.
    fn passing(
        &mut self,
        test: &Value,
        values: &Value,
        call: Call,
    ) -> Result<Option<Vec<(Cond, Cond, Value)>>> {
        let Some(elements) = self.elements(values)? else {
            return Ok(None);
        };
        let mut passing = Vec::new();
        for (present, value) in elements {
            let answer =
                self.apply_to(test, std::slice::from_ref(&value), call.expr, call.context)?;
            passing.push((present, self.truth(&answer)?, value));
        }
        Ok(Some(passing))
    }

    pub(super) fn collection(&mut self, name: &str, call: Call) -> Result<Option<Value>> {
        let args = call.args;
        Ok(match (name.trim_start_matches("Iterators."), args) {
            ("=>" | "Pair", [_, _]) | ("tuple", _) => Some(Tuple(args.into())),
            (":", [Int(first), Int(last)]) => self.range(*first, 1, *last)?,
            (":", [Int(first), Int(step), Int(last)]) => self.range(*first, *step, *last)?,
            ("vcat", _) => Some(self.concatenate(args)?),
            ("getindex", [of, key]) => Some(self.element(of, key)?),
            ("length", [of]) => self.length(of).map(|it| Int(it as i64)),
            ("isempty", [of]) => self.length(of).map(|it| Value::bool(it == 0)),
            ("first", [of]) => Some(self.element(of, &Int(1))?),
            ("last", [of]) => self.values(of)?.and_then(|mut it| it.pop()),
            ("eachindex", [of]) => self
                .length(of)
                .map_or(Ok(None), |it| self.range(1, 1, it as i64))?,
            ("Set" | "Vector", []) => Some(self.list(Vec::new())),
            ("copy", [Dict(dict)]) => Some(Dict(List::of(
                dict.elements.borrow().clone(),
                self.flow.live,
            ))),
            ("collect" | "copy" | "Tuple" | "Vector", [of]) => {
                self.elements(of)?.map(|it| self.list(it))
            }
            ("reverse", [of]) => self
                .elements(of)?
                .map(|it| self.list(it.into_iter().rev().collect())),
            ("Set" | "unique" | "union", _) => self.distinct(args, &[])?,
            ("setdiff", [of, others @ ..]) => self.distinct(std::slice::from_ref(of), others)?,
            ("push!", [Value::List(list), more @ ..]) => {
                more.iter()
                    .for_each(|it| self.push(list, Cond::ALWAYS, it.clone()));
                Some(args[0].clone())
            }
            ("append!", [Value::List(list), more]) => self.elements(more)?.map(|more| {
                more.into_iter()
                    .for_each(|(present, it)| self.push(list, present, it));
                args[0].clone()
            }),
            ("pushfirst!", [Value::List(list), first]) => {
                self.spend(list.elements.borrow().len() / 16)?;
                self.push(list, Cond::ALWAYS, first.clone());
                list.elements.borrow_mut().rotate_right(1);
                Some(args[0].clone())
            }
            ("map" | "foreach", [function, values]) => {
                Some(self.map(function, values.clone(), call.expr, call.context)?)
            }
            ("ntuple", [function, Int(count)]) => match self.range(1, 1, *count)? {
                Some(indices) => Some(self.map(function, indices, call.expr, call.context)?),
                None => None,
            },
            ("filter", [test, values]) => self.passing(test, values, call)?.map(|all| {
                let kept = all
                    .into_iter()
                    .map(|(present, passes, it)| (self.and(present, passes), it));
                self.list(kept.filter(|it| it.0 != Cond::NEVER).collect())
            }),
            (name @ ("any" | "all"), [test, values]) => {
                self.passing(test, values, call)?.map(|all| {
                    let signed = |cond: Cond| if name == "any" { cond } else { !cond };
                    let found = all
                        .iter()
                        .map(|(present, passes, _)| self.and(*present, signed(*passes)));
                    Value::Truth(signed(self.conditions.builds.any(found)))
                })
            }
            ("enumerate", [of]) => self.values(of)?.map(|all| {
                self.list(always(
                    (1..).zip(all).map(|(at, it)| Value::tuple([Int(at), it])),
                ))
            }),
            (name @ ("zip" | "product"), _) => self.combine(name == "zip", args)?,
            _ => self.dictionary(name, args)?,
        })
    }

    fn range(&mut self, first: i64, step: i64, last: i64) -> Result<Option<Value>> {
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
        self.spend(count as usize)?;
        Ok(Some(
            self.list(always((0..count).map(|at| Int(first + at * step)))),
        ))
    }

    /// The elements of `lists`, once each, without those of `except`.
    fn distinct(&mut self, lists: &[Value], except: &[Value]) -> Result<Option<Value>> {
        let (mut seen, mut kept): (Vec<Value>, _) = (Vec::new(), Vec::new());
        for (at, list) in except.iter().chain(lists).enumerate() {
            let Some(values) = self.values(list)? else {
                return Ok(None);
            };
            for value in values {
                let mut is_new = true;
                for earlier in &seen {
                    let Some(is_equal) = self.are_equal(earlier, &value)? else {
                        return Ok(None);
                    };
                    is_new &= !is_equal;
                }
                kept.extend((is_new && at >= except.len()).then(|| value.clone()));
                seen.push(value);
            }
        }
        Ok(Some(self.list(always(kept))))
    }

    /// Tuples with one element of each list: those side by side, or all.
    fn combine(&mut self, side_by_side: bool, lists: &[Value]) -> Result<Option<Value>> {
        let mut rows: Vec<Vec<Value>> = vec![Vec::new()];
        for (at, list) in lists.iter().enumerate() {
            let Some(values) = self.values(list)? else {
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
                self.spend(rows.len() * values.len() * (at + 1))?;
                values
                    .iter()
                    .flat_map(|value| rows.iter().map(move |row| longer(row, value)))
                    .collect()
            };
        }
        Ok(Some(self.list(always(rows.into_iter().map(Value::tuple)))))
    }
}
