//! Loops and generators, unrolled where their values are known.

use super::scope::{Binding, Context};
use super::value::{List, Value};
use super::{Evaluator, Result};
use crate::syntax::Expr;
use overlay_model::Cond;

impl Evaluator<'_, '_> {
    /// Runs a loop, and lets the builds that broke out of it go on afterwards.
    fn looping(&mut self, work: impl FnOnce(&mut Self) -> Result) -> Result {
        let (before, returns) = (self.flow.live, self.flow.jumps.returned.len());
        let outer = std::mem::replace(&mut self.flow.jumps.broken, Cond::NEVER);
        work(self)?;
        let broken = std::mem::replace(&mut self.flow.jumps.broken, outer);
        let has_returned = self.flow.jumps.returned.len() != returns;
        self.flow.live = if has_returned {
            self.or(self.flow.live, broken)
        } else {
            before
        };
        Ok(Value::Nothing)
    }

    /// Runs one round of a loop, and lets the builds that met `continue` go on afterwards.
    fn round(&mut self, body: &Expr, context: &Context) -> Result {
        let exits = |this: &Self| (this.flow.jumps.broken, this.flow.jumps.returned.len());
        let (before, exits_before) = (self.flow.live, exits(self));
        let outer = std::mem::replace(&mut self.flow.jumps.continued, Cond::NEVER);
        self.eval(body, context)?;
        let continued = std::mem::replace(&mut self.flow.jumps.continued, outer);
        self.flow.live = if exits(self) == exits_before {
            before
        } else {
            self.or(self.flow.live, continued)
        };
        Ok(Value::Nothing)
    }

    pub(super) fn for_loop(&mut self, ranges: &[Expr], body: &Expr, context: &Context) -> Result {
        let mut has_run = false;
        self.looping(|this| {
            this.iterate(ranges, context, &mut |this, context| {
                has_run = true;
                this.round(body, context)
            })
        })?;
        self.rule_out((!has_run).then_some(body));
        Ok(Value::Nothing)
    }

    pub(super) fn while_loop(&mut self, test: &Expr, body: &Expr, context: &Context) -> Result {
        self.looping(|this| {
            while this.flow.live != Cond::NEVER {
                let round =
                    &mut |this: &mut Self| this.round(body, &context.nested(this.flow.live));
                let broken = this.flow.jumps.broken;
                match this.test(test, context)? {
                    Cond::NEVER => break,
                    Cond::ALWAYS => round(this)?,
                    _ => return this.blindly(test, round),
                };
                if this.flow.jumps.broken != broken && this.flow.live != Cond::NEVER {
                    return this.blindly(test, round);
                }
            }
            Ok(Value::Nothing)
        })
    }

    pub(super) fn generator(
        &mut self,
        element: &Expr,
        ranges: &[Expr],
        context: &Context,
    ) -> Result {
        let list = List::of(Vec::new(), self.flow.live);
        self.iterate(ranges, context, &mut |this, context| {
            let value = this.eval(element, context)?;
            this.push(&list, Cond::ALWAYS, value);
            Ok(Value::Nothing)
        })?;
        Ok(Value::List(list))
    }

    fn iterate(
        &mut self,
        ranges: &[Expr],
        context: &Context,
        body: &mut dyn FnMut(&mut Self, &Context) -> Result,
    ) -> Result {
        let Some((range, inner)) = ranges.split_first() else {
            return body(self, context);
        };
        match range.parts() {
            ("filter", [test]) => {
                let holds = self.test(test, context)?;
                self.when(holds, &mut |this| this.iterate(inner, context, body))
            }
            ("=", [pattern, values]) => {
                let values = self.eval(values, context)?;
                self.for_each(values, range, &mut |this, value| {
                    let context = context.nested(this.flow.live);
                    this.assign(pattern, value, &context, Binding::Local)?;
                    this.deeper(|this| this.iterate(inner, &context, body))
                })
            }
            _ => Ok(Value::Unknown),
        }
    }

    /// Runs `work` on each element, or once on an unknown one. `source` is blamed for the latter.
    pub(super) fn for_each(
        &mut self,
        values: Value,
        source: &Expr,
        work: &mut dyn FnMut(&mut Self, Value) -> Result,
    ) -> Result {
        self.split(values, &mut |this, values| {
            let Some(elements) = this.elements(&values)? else {
                return this.blindly(source, &mut |this| work(this, Value::Unknown));
            };
            for (cond, value) in elements {
                if this.flow.live != Cond::NEVER {
                    this.when(cond, &mut |this| work(this, value.clone()))?;
                }
            }
            Ok(Value::Nothing)
        })
    }

    /// Goes once through a loop that runs an unknown number of times, to learn what it may change.
    fn blindly(&mut self, source: &Expr, round: &mut dyn FnMut(&mut Self) -> Result) -> Result {
        let runs = self.truth(&Value::Unknown)?;
        let outer = self.flow.blind_loop;
        self.flow.blind_loop = outer.or(source
            .place()
            .or(self.flow.site.map(|it| it.0))
            .map(|it| self.written(it)));
        self.when(runs, round)?;
        self.flow.blind_loop = outer;
        Ok(Value::Nothing)
    }
}
