//! Interpolation into quoted code, and code that differs between builds.

use super::expr::spread;
use crate::eval::builtins::code::{freeze, freeze_element, generated};
use crate::eval::{Context, Interpreter, Result, Value, always};
use crate::syntax::Expr;

/// `expr` with each of its own `$x` replaced by the value of `x`.
pub fn interpolate(vm: &mut Interpreter, expr: &Expr, context: &Context) -> Result<Expr> {
    let mut parts = Vec::new();
    interpolate_into(vm, &mut parts, expr, 0, context)?;
    Ok(parts.pop().unwrap_or(Expr::Nothing))
}

fn interpolate_into(
    vm: &mut Interpreter,
    out: &mut Vec<Expr>,
    expr: &Expr,
    level: u32,
    context: &Context,
) -> Result<()> {
    let Some(node) = expr.as_node().filter(|it| it.has_dollar) else {
        out.push(expr.clone());
        return vm
            .budget
            .spend(expr.as_node().map_or(0, |it| it.size as usize / 256));
    };
    vm.deeper(|vm| {
        let mut args = Vec::with_capacity(node.args.len());
        match expr.parts() {
            ("$", inner) if level == 0 => {
                let values = spread(vm, inner, context)?;
                for (cond, value) in values.unwrap_or_else(|| always([Value::Unknown])) {
                    out.push(freeze_element(vm.rt(), cond, &value, node.place)?);
                }
                return Ok(());
            }
            // The quote around a field's name is not a level of its own.
            (".", [of, field]) if field.parts().0 == "quote" => {
                interpolate_into(vm, &mut args, of, level, context)?;
                let mut name = Vec::new();
                for part in field.parts().1 {
                    interpolate_into(vm, &mut name, part, level, context)?;
                }
                args.push(Expr::node("quote", name, node.place));
            }
            (head, parts) => {
                let level = level + u32::from(head == "quote") - u32::from(head == "$");
                for part in parts {
                    interpolate_into(vm, &mut args, part, level, context)?;
                }
            }
        }
        out.push(generated(node.head.clone(), args, node.place)?);
        Ok(())
    })
}

/// Runs `work` on `expr`, or on each piece of code that it is in different builds.
pub fn each_meaning(
    vm: &mut Interpreter,
    expr: &Expr,
    work: &mut dyn FnMut(&mut Interpreter, &Expr) -> Result,
) -> Result {
    match vm.splices.get(expr) {
        Some(choice @ Value::Choice(_)) => each_code(vm, choice, work),
        _ => work(vm, expr),
    }
}

pub fn each_code(
    vm: &mut Interpreter,
    code: Value,
    work: &mut dyn FnMut(&mut Interpreter, &Expr) -> Result,
) -> Result {
    vm.split(code, &mut |vm, code| {
        let expr = freeze(vm.rt(), &code)?;
        vm.deeper(|vm| work(vm, &expr))
    })
}
