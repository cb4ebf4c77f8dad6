//! Branches, followed in all builds at once.

use super::scope::Context;
use super::value::{Elements, Value};
use super::{Evaluator, Result, Stop};
use crate::syntax::Expr;
use overlay_model::Cond;

/// A value with more alternatives than this is unknown.
const MAX_ALTERNATIVES: usize = 16;
/// Larger conditions come from computing with unknown values, and are kept from the solver.
const MAX_FORMULA: usize = 100;
const STEPS_PER_QUESTION: u64 = 1000;

/// The builds that have left the innermost loop or function early.
#[derive(Clone)]
pub struct Jumps {
    pub continued: Cond,
    pub broken: Cond,
    pub returned: Elements,
}

impl Default for Jumps {
    fn default() -> Self {
        Jumps {
            continued: Cond::NEVER,
            broken: Cond::NEVER,
            returned: Vec::new(),
        }
    }
}

impl Evaluator<'_, '_> {
    pub(super) fn and(&self, left: Cond, right: Cond) -> Cond {
        self.conditions.builds.and(left, right)
    }

    pub(super) fn or(&self, left: Cond, right: Cond) -> Cond {
        self.conditions.builds.or(left, right)
    }

    /// `cond`, or a constant if the builds that get here all agree on it.
    pub(super) fn here(&mut self, cond: Cond) -> Cond {
        let live = self.flow.live;
        if matches!(cond, Cond::ALWAYS | Cond::NEVER) {
            return cond;
        }
        *self.narrowed.entry((live, cond)).or_insert_with(|| {
            let builds = &self.conditions.builds;
            self.steps += MAX_FORMULA as u64;
            if !builds.is_within_size(builds.and(live, cond), MAX_FORMULA) {
                return cond;
            }
            self.steps += STEPS_PER_QUESTION;
            if !builds.possible(builds.and(live, cond)) {
                Cond::NEVER
            } else if builds.implies(live, cond) {
                Cond::ALWAYS
            } else {
                cond
            }
        })
    }

    /// Drops the alternatives of builds that do not get here.
    pub(super) fn narrow(&mut self, value: Value) -> Value {
        let Value::Choice(alternatives) = &value else {
            return value;
        };
        self.steps += 20 * alternatives.len() as u64;
        let possible = alternatives
            .iter()
            .filter(|(cond, _)| self.here(*cond) != Cond::NEVER);
        let possible = possible.cloned().collect();
        self.merge(possible)
    }

    pub(super) fn merge(&self, alternatives: Elements) -> Value {
        let mut merged: Elements = Vec::new();
        for (outer, value) in alternatives {
            let flat = match value {
                Value::Choice(inner) => inner
                    .iter()
                    .map(|(cond, it)| (self.and(outer, *cond), it.clone()))
                    .collect(),
                value => vec![(outer, value)],
            };
            for (cond, value) in flat.into_iter().filter(|(cond, _)| *cond != Cond::NEVER) {
                let is_same = |known: &Value| {
                    known.is_identical(&value)
                        || matches!((known, &value), (Value::Unknown, Value::Unknown))
                };
                match merged.iter_mut().find(|(_, known)| is_same(known)) {
                    Some((known, _)) => *known = self.or(*known, cond),
                    None => merged.push((cond, value)),
                }
                if merged.len() > MAX_ALTERNATIVES {
                    return Value::Unknown;
                }
            }
        }
        match merged.len() {
            1 => merged.remove(0).1,
            _ => Value::Choice(merged.into()),
        }
    }

    /// Runs `arm` for each of `conds`, which divide the builds between them.
    pub(super) fn fork(
        &mut self,
        conds: &[Cond],
        arm: &mut dyn FnMut(&mut Self, usize) -> Result,
    ) -> Result {
        if let Some(only) = conds.iter().position(|&it| it == Cond::ALWAYS) {
            return arm(self, only);
        }
        self.spend(10)?;
        let before = self.flow.live;
        let (mut results, mut after, mut has_jumped) = (Vec::new(), Cond::NEVER, false);
        for (at, &cond) in conds.iter().enumerate() {
            let entered = self.and(before, cond);
            if entered == Cond::NEVER {
                continue;
            }
            self.flow.live = entered;
            let value = arm(self, at)?;
            has_jumped |= self.flow.live != entered;
            if self.flow.live != Cond::NEVER {
                after = self.or(after, self.flow.live);
                results.push((cond, value));
            }
        }
        self.flow.live = if has_jumped { after } else { before };
        Ok(self.merge(results))
    }

    /// Runs `work` in the builds of `cond` only.
    pub(super) fn when(&mut self, cond: Cond, work: &mut dyn FnMut(&mut Self) -> Result) -> Result {
        self.fork(&[cond, !cond], &mut |this, arm| {
            if arm == 0 {
                work(this)
            } else {
                Ok(Value::Nothing)
            }
        })
    }

    /// Runs `work` on each alternative of `value`.
    pub(super) fn split(
        &mut self,
        value: Value,
        work: &mut dyn FnMut(&mut Self, Value) -> Result,
    ) -> Result {
        match self.narrow(value) {
            Value::Choice(alternatives) => {
                let conds: Vec<Cond> = alternatives.iter().map(|(cond, _)| *cond).collect();
                self.fork(&conds, &mut |this, at| {
                    work(this, alternatives[at].1.clone())
                })
            }
            value => work(self, value),
        }
    }

    /// Runs `work` on each combination of alternatives that some build has.
    pub(super) fn split_all(
        &mut self,
        values: &[Value],
        work: &mut dyn FnMut(&mut Self, &[Value]) -> Result,
    ) -> Result {
        let Some(at) = values.iter().position(|it| matches!(it, Value::Choice(_))) else {
            return work(self, values);
        };
        self.spend(values.len())?;
        self.split(values[at].clone(), &mut |this, value| {
            let mut values = values.to_vec();
            values[at] = value;
            this.deeper(|this| this.split_all(&values, work))
        })
    }

    /// The builds in which `expr` is true.
    pub(super) fn test(&mut self, expr: &Expr, context: &Context) -> Result<Cond> {
        self.deeper(|this| match expr.parts() {
            ("call", [Expr::Symbol(not), inner]) if not == "!" => Ok(!this.test(inner, context)?),
            (operator @ ("&&" | "||"), [left, right]) => {
                let signed = |cond: Cond| if operator == "&&" { cond } else { !cond };
                let (goes_on, mut second) = (signed(this.test(left, context)?), Cond::NEVER);
                this.when(goes_on, &mut |this| {
                    second = signed(this.test(right, context)?);
                    Ok(Value::Nothing)
                })?;
                Ok(signed(this.and(goes_on, second)))
            }
            _ => match this.eval(expr, context)? {
                Value::Unknown if this.flow.guess_until.is_none() => {
                    Ok(this.undecided(expr, context))
                }
                value => this.truth(&value),
            },
        })
    }

    fn undecided(&mut self, expr: &Expr, context: &Context) -> Cond {
        let text = self.print(expr);
        let varies = &mut |it: &Expr| match it {
            Expr::Symbol(name) => context.local(name).is_some(),
            other => matches!(other, Expr::Value(_)),
        };
        if expr.contains(varies) {
            return self.conditions.unrelated(&text);
        }
        self.flag(context.module.into_raw().into_u32() + 1, &text)
    }

    fn flag(&mut self, scope: u32, text: &str) -> Cond {
        let (flag, is_new) = self.conditions.flag(scope, text);
        if is_new { flag } else { self.here(flag) }
    }

    pub(super) fn truth(&mut self, value: &Value) -> Result<Cond> {
        let cond = match value {
            Value::Truth(cond) => *cond,
            Value::Choice(alternatives) => {
                let mut holds = Cond::NEVER;
                for (cond, value) in alternatives.iter() {
                    let truth = self.truth(value)?;
                    holds = self.or(holds, self.and(*cond, truth));
                }
                holds
            }
            _ if self.flow.guess_until.is_some() => return Err(Stop::Guess),
            Value::Symbolic(text) => return Ok(self.flag(0, text)),
            Value::Outside(name) => return Ok(self.flag(0, &name.paths[name.paths.len() - 1])),
            _ => return Ok(self.conditions.unrelated("a test")),
        };
        Ok(self.here(cond))
    }

    /// `arms` are for true and for false. One that is missing gives `otherwise`.
    pub(super) fn branch(
        &mut self,
        holds: Cond,
        arms: [Option<&Expr>; 2],
        otherwise: Value,
        context: &Context,
    ) -> Result {
        let conds = [holds, !holds];
        for (arm, _) in arms
            .iter()
            .zip(conds)
            .filter(|(_, cond)| *cond == Cond::NEVER)
        {
            self.rule_out(arm.iter().copied());
        }
        self.fork(&conds, &mut |this, at| {
            arms[at].map_or(Ok(otherwise.clone()), |it| this.eval(it, context))
        })
    }

    pub(super) fn rule_out<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) {
        if self.flow.guess_until.is_none() {
            self.found
                .ruled_out
                .extend(exprs.into_iter().filter_map(Expr::place));
        }
    }

    pub(super) fn block(&mut self, statements: &[Expr], context: &Context) -> Result {
        let mut value = Value::Nothing;
        for (at, statement) in statements.iter().enumerate() {
            if self.flow.live == Cond::NEVER {
                self.spend(statements.len() - at)?;
                self.rule_out(&statements[at..]);
                break;
            }
            value = self.eval(statement, context)?;
        }
        Ok(value)
    }
}
