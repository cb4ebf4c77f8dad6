//! `Base.Cartesian.@nexprs`, which repeats code with a number in its names.

use smol_str::format_smolstr;

use super::expansion::eval_unexpanded;
use super::macros::MacroCall;
use crate::eval::{Interpreter, Result, Value};
use crate::syntax::Expr;

/// `@nexprs count i -> body`
pub fn repeat_numbered(vm: &mut Interpreter, call: MacroCall) -> Result {
    let [Expr::Int(count), function] = call.args else {
        return eval_unexpanded(vm, call);
    };
    let ("->", [Expr::Symbol(variable), body]) = function.parts() else {
        return eval_unexpanded(vm, call);
    };
    // `x_{i-1}` computes its number.
    if body.mentions(|it| it.len() > 1 && it.ends_with('_')) {
        return eval_unexpanded(vm, call);
    }
    let mut value = Value::Nothing;
    for number in 1..=*count {
        (vm.budget).spend(body.as_node().map_or(1, |it| it.size as usize))?;
        value = vm.eval(&numbered(body, variable, number), call.context)?;
    }
    Ok(value)
}

/// `code` with `number` for `variable`, also where that ends a name after `_`.
fn numbered(code: &Expr, variable: &str, number: i64) -> Expr {
    match (code, code.parts(), code.place()) {
        (Expr::Symbol(name), ..) => match name.strip_suffix(variable) {
            Some("") => Expr::Int(number),
            Some(stem) if stem.ends_with('_') => Expr::Symbol(format_smolstr!("{stem}{number}")),
            _ => code.clone(),
        },
        (_, ("quote", [Expr::Symbol(_)]), _) | (_, _, None) => code.clone(),
        (_, (head, parts), Some(place)) => {
            let parts = parts.iter().map(|it| numbered(it, variable, number));
            Expr::node(head, parts.collect(), place)
        }
    }
}
