//! Code as a value: quoting, interpolation, and the way back to code.

use std::rc::Rc;

use super::scope::Context;
use super::value::{Code, List, Value, always};
use super::{Evaluator, MAX_DEPTH, Result, Stop};
use crate::syntax::Expr;
use overlay_model::{Cond, Place};

/// Longer text is cut short in messages.
const MAX_PRINTED_NODES: u32 = 200;

impl Evaluator<'_, '_> {
    /// `expr` with each of its own `$x` replaced by the value of `x`.
    pub(super) fn interpolate(&mut self, expr: &Expr, context: &Context) -> Result<Expr> {
        let mut parts = Vec::new();
        self.interpolate_into(&mut parts, expr, 0, context)?;
        Ok(parts.pop().unwrap_or(Expr::Nothing))
    }

    fn interpolate_into(
        &mut self,
        out: &mut Vec<Expr>,
        expr: &Expr,
        level: u32,
        context: &Context,
    ) -> Result<()> {
        let Some(node) = expr.as_node().filter(|it| it.has_dollar) else {
            out.push(expr.clone());
            return self.spend(expr.as_node().map_or(0, |it| it.size as usize / 16));
        };
        self.deeper(|this| {
            let mut args = Vec::with_capacity(node.args.len());
            match expr.parts() {
                ("$", inner) if level == 0 => {
                    let values = this.spread(inner, context)?;
                    for (cond, value) in values.unwrap_or_else(|| always([Value::Unknown])) {
                        out.push(this.freeze_element(cond, &value, node.place)?);
                    }
                    return Ok(());
                }
                // The quote around a field's name is not a level of its own.
                (".", [of, field]) if field.parts().0 == "quote" => {
                    this.interpolate_into(&mut args, of, level, context)?;
                    let mut name = Vec::new();
                    for part in field.parts().1 {
                        this.interpolate_into(&mut name, part, level, context)?;
                    }
                    args.push(Expr::node("quote", name, node.place));
                }
                (head, parts) => {
                    let level = level + u32::from(head == "quote") - u32::from(head == "$");
                    for part in parts {
                        this.interpolate_into(&mut args, part, level, context)?;
                    }
                }
            }
            let built = Expr::node(node.head.clone(), args, node.place);
            if built.as_node().is_some_and(|it| it.depth > MAX_DEPTH) {
                return Err(Stop::Limit("the limit of 1,500 levels in generated code"));
            }
            out.push(built);
            Ok(())
        })
    }

    pub(super) fn code(
        &self,
        head: &str,
        args: impl IntoIterator<Item = Value>,
        place: Place,
    ) -> Value {
        Value::Code(Rc::new(Code {
            head: head.into(),
            args: List::of(always(args), self.flow.live),
            place,
        }))
    }

    pub(super) fn thaw(&mut self, expr: &Expr) -> Result {
        Ok(match expr {
            Expr::Nothing => Value::Nothing,
            Expr::Bool(it) => Value::bool(*it),
            Expr::Int(it) => Value::Int(*it),
            Expr::Text(it) => Value::Text(it.clone()),
            Expr::Literal(it) => Value::Literal(it.clone()),
            Expr::Symbol(it) => Value::Symbol(it.clone()),
            Expr::Value(number) => self.embedded[*number as usize].clone(),
            Expr::Node(node) => {
                let args: Vec<Value> =
                    self.deeper(|this| node.args.iter().map(|it| this.thaw(it)).collect())?;
                self.code(&node.head, args, node.place)
            }
        })
    }

    pub(super) fn freeze(&mut self, value: &Value) -> Result<Expr> {
        Ok(match value {
            Value::Nothing => Expr::Nothing,
            Value::Int(it) => Expr::Int(*it),
            Value::Text(it) => Expr::Text(it.clone()),
            Value::Literal(it) => Expr::Literal(it.clone()),
            Value::Symbol(it) => Expr::Symbol(it.clone()),
            Value::Code(code) => {
                let elements = code.args.elements.borrow().clone();
                self.spend(elements.len() / 4)?;
                let freeze = |this: &mut Self| {
                    elements
                        .iter()
                        .map(|(cond, it)| this.freeze_element(*cond, it, code.place))
                        .collect()
                };
                Expr::node(code.head.clone(), self.deeper(freeze)?, code.place)
            }
            other => other
                .as_bool()
                .map_or_else(|| self.embed(other.clone()), Expr::Bool),
        })
    }

    /// A part that only some builds have goes under an `if`.
    fn freeze_element(&mut self, cond: Cond, value: &Value, place: Place) -> Result<Expr> {
        let expr = self.freeze(value)?;
        Ok(match cond {
            Cond::ALWAYS => expr,
            _ => Expr::node("if", vec![self.embed(Value::Truth(cond)), expr], place),
        })
    }

    pub(super) fn embed(&mut self, value: Value) -> Expr {
        self.embedded.push(value);
        Expr::Value(self.embedded.len() as u32 - 1)
    }

    /// Runs `work` on `expr`, or on each piece of code that it is in different builds.
    pub(super) fn each_meaning(
        &mut self,
        expr: &Expr,
        work: &mut dyn FnMut(&mut Self, &Expr) -> Result,
    ) -> Result {
        match expr {
            Expr::Value(number) if matches!(self.embedded[*number as usize], Value::Choice(_)) => {
                let choice = self.thaw(expr)?;
                self.each_code(choice, work)
            }
            _ => work(self, expr),
        }
    }

    pub(super) fn each_code(
        &mut self,
        code: Value,
        work: &mut dyn FnMut(&mut Self, &Expr) -> Result,
    ) -> Result {
        self.split(code, &mut |this, code| {
            let expr = this.freeze(&code)?;
            this.deeper(|this| work(this, &expr))
        })
    }

    pub(super) fn print(&self, expr: &Expr) -> String {
        if expr.as_node().is_some_and(|it| it.size > MAX_PRINTED_NODES) {
            return "…".to_owned();
        }
        expr.print(&|number| {
            let value = &self.embedded[number as usize];
            self.term(value).map_or("…".to_owned(), |term| term.show())
        })
    }
}
