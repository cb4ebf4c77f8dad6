//! Tests, branches and blocks.

use overlay_model::{Cond, Place};
use smol_str::SmolStr;

use crate::eval::{Context, Interpreter, Result, Stop, Value};
use crate::syntax::Expr;

/// The builds in which `expr` is true.
pub fn condition_of(vm: &mut Interpreter, expr: &Expr, context: &Context) -> Result<Cond> {
    vm.deeper(|vm| match expr.parts() {
        ("call", [Expr::Symbol(not), inner]) if not == "!" => {
            Ok(!condition_of(vm, inner, context)?)
        }
        (operator @ ("&&" | "||"), [left, right]) => {
            let signed = |cond: Cond| if operator == "&&" { cond } else { !cond };
            let (goes_on, mut second) = (signed(condition_of(vm, left, context)?), Cond::NEVER);
            vm.when(goes_on, &mut |vm| {
                second = signed(condition_of(vm, right, context)?);
                Ok(Value::Nothing)
            })?;
            Ok(signed(vm.flow.and(goes_on, second)))
        }
        _ => match vm.eval(expr, context)? {
            Value::Unknown | Value::Alias(_) if !vm.budget.is_guessing() => {
                Ok(undecided(vm, expr, context))
            }
            value => vm.flow.truth(&value),
        },
    })
}

fn undecided(vm: &mut Interpreter, expr: &Expr, context: &Context) -> Cond {
    let text = vm.splices.print(expr);
    let varies = &mut |it: &Expr| match it {
        Expr::Symbol(name) => context.local(name).is_some(),
        other => matches!(other, Expr::Value(_)),
    };
    if expr.contains(varies) {
        return vm.flow.conditions.unrelated(&text);
    }
    // The same text has the same outcome in one module, until one of its globals changes.
    let module = context.module.into_raw().into_u32() + 1;
    let scope = module.wrapping_add(vm.modules[context.module].reassignments << 16);
    vm.flow.flag(scope, &text)
}

/// `arms` are for true and for false. One that is missing gives `otherwise`.
pub fn branch(
    vm: &mut Interpreter,
    test: &Expr,
    arms: [Option<&Expr>; 2],
    otherwise: Value,
    context: &Context,
) -> Result {
    let holds = condition_of(vm, test, context)?;
    let conds = [holds, !holds];
    for (arm, _) in arms
        .iter()
        .zip(conds)
        .filter(|(_, cond)| *cond == Cond::NEVER)
    {
        rule_out(vm, arm.iter().copied());
    }
    vm.fork(&conds, &mut |vm, at| {
        arms[at].map_or(Ok(otherwise.clone()), |it| vm.eval(it, context))
    })
}

/// Whether the body of a `try` fails is not known, so its `catch` is the other arm of a test.
pub fn try_block(vm: &mut Interpreter, body: &Expr, clauses: &[Expr], context: &Context) -> Result {
    let clause = |head: &str| {
        clauses
            .iter()
            .find(|it| it.parts().0 == head)?
            .parts()
            .1
            .last()
    };
    let handler = clause("catch").filter(|it| !ends_in_error(it));
    let fails = match handler {
        None => Cond::NEVER,
        Some(_) if vm.budget.is_guessing() => return Err(Stop::Guess),
        Some(_) => vm.flow.conditions.unrelated("a try block fails"),
    };
    let otherwise = clauses
        .iter()
        .find(|it| !matches!(it.parts().0, "catch" | "finally"));
    let value = vm.fork(&[!fails, fails], &mut |vm, arm| {
        let scope = &context.nested(vm.flow.live);
        match handler.filter(|_| arm == 1) {
            Some(handler) => vm.eval(handler, scope),
            None => {
                let value = vm.eval(body, scope)?;
                otherwise.map_or(Ok(value), |it| eval_block(vm, it.parts().1, scope))
            }
        }
    })?;
    if let Some(last) = clause("finally") {
        vm.eval(last, &context.nested(vm.flow.live))?;
    }
    Ok(value)
}

fn ends_in_error(code: &Expr) -> bool {
    match code.parts() {
        ("block", [.., last]) => ends_in_error(last),
        ("call", [callee, ..]) => callee
            .last_name()
            .is_some_and(|it| matches!(&**it, "error" | "throw" | "rethrow")),
        _ => false,
    }
}

pub fn rule_out<'e>(vm: &mut Interpreter, exprs: impl IntoIterator<Item = &'e Expr>) {
    if !vm.budget.is_guessing() {
        vm.found
            .ruled_out
            .extend(exprs.into_iter().filter_map(Expr::place));
    }
}

pub fn eval_block(vm: &mut Interpreter, statements: &[Expr], context: &Context) -> Result {
    let mut value = Value::Nothing;
    for statement in statements {
        if let ("macrocall", [Expr::Symbol(name), _, Expr::Symbol(label)]) = statement.parts()
            && name == "@label"
        {
            pass_label(vm, label, statement.place());
        } else if vm.flow.live == Cond::NEVER {
            vm.budget.spend(1)?;
            rule_out(vm, [statement]);
        } else {
            value = vm.eval(statement, context)?;
        }
    }
    Ok(value)
}

fn pass_label(vm: &mut Interpreter, label: &SmolStr, place: Option<Place>) {
    let jumps = &mut vm.flow.jumps;
    let arriving = Vec::from_iter(jumps.skipping.extract_if(.., |it| it.0 == *label));
    jumps.labels.retain(|it| it.0 != *label);
    jumps.labels.extend(place.map(|it| (label.clone(), it)));
    for (_, builds) in arriving {
        vm.flow.live = vm.flow.or(vm.flow.live, builds);
    }
}

/// A `@goto` that leads back makes a loop, which is not followed.
pub fn go_to(vm: &mut Interpreter, label: &SmolStr, from: Place) -> Result {
    let jumps = &mut vm.flow.jumps;
    if (jumps.labels.iter()).any(|(name, at)| name == label && at.start <= from.start) {
        return Err(match vm.budget.is_guessing() {
            true => Stop::Guess,
            false => Stop::Limit("a `@goto` that leads back"),
        });
    }
    let live = std::mem::replace(&mut vm.flow.live, Cond::NEVER);
    jumps.skipping.push((label.clone(), live));
    Ok(Value::error())
}

pub fn jump(
    vm: &mut Interpreter,
    keyword: &str,
    value: Option<&Expr>,
    context: &Context,
) -> Result {
    let value = value.map_or(Ok(Value::Nothing), |it| vm.eval(it, context))?;
    let live = std::mem::replace(&mut vm.flow.live, Cond::NEVER);
    match keyword {
        "continue" => vm.flow.jumps.continued = vm.flow.or(vm.flow.jumps.continued, live),
        "break" => vm.flow.jumps.broken = vm.flow.or(vm.flow.jumps.broken, live),
        _ => vm.flow.jumps.returned.push((live, value)),
    }
    Ok(Value::error())
}
