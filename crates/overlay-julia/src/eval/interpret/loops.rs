//! Loops and generators, unrolled where their values are known.

use std::rc::Rc;

use overlay_model::Cond;

use super::branches::{condition_of, rule_out};
use super::variables::assign;
use crate::eval::aliases::alias_of_parts;
use crate::eval::builtins::lists::elements_of;
use crate::eval::flow::UnknownLoop;
use crate::eval::value::Kind;
use crate::eval::{Binding, Context, Interpreter, List, Result, Value};
use crate::syntax::Expr;

/// Runs a loop, and lets the builds that broke out of it go on afterwards.
fn looping(vm: &mut Interpreter, work: impl FnOnce(&mut Interpreter) -> Result) -> Result {
    let (before, returns) = (vm.flow.live, vm.flow.jumps.far_exits());
    let outer = std::mem::replace(&mut vm.flow.jumps.broken, Cond::NEVER);
    work(vm)?;
    let broken = std::mem::replace(&mut vm.flow.jumps.broken, outer);
    let has_returned = vm.flow.jumps.far_exits() != returns;
    vm.flow.live = if has_returned {
        vm.flow.or(vm.flow.live, broken)
    } else {
        before
    };
    Ok(Value::Nothing)
}

/// Runs one round of a loop, and lets the builds that met `continue` go on afterwards.
fn run_round(vm: &mut Interpreter, body: &Expr, context: &Context) -> Result {
    let exits = |vm: &Interpreter| (vm.flow.jumps.broken, vm.flow.jumps.far_exits());
    let (before, exits_before) = (vm.flow.live, exits(vm));
    let outer = std::mem::replace(&mut vm.flow.jumps.continued, Cond::NEVER);
    vm.eval(body, context)?;
    let continued = std::mem::replace(&mut vm.flow.jumps.continued, outer);
    vm.flow.live = if exits(vm) == exits_before {
        before
    } else {
        vm.flow.or(vm.flow.live, continued)
    };
    Ok(Value::Nothing)
}

pub fn for_loop(vm: &mut Interpreter, ranges: &[Expr], body: &Expr, context: &Context) -> Result {
    let mut has_run = false;
    looping(vm, |vm| {
        iterate(vm, ranges, context, &mut |vm, context| {
            has_run = true;
            run_round(vm, body, context)
        })
    })?;
    rule_out(vm, (!has_run).then_some(body));
    Ok(Value::Nothing)
}

pub fn while_loop(vm: &mut Interpreter, test: &Expr, body: &Expr, context: &Context) -> Result {
    looping(vm, |vm| {
        while vm.flow.live != Cond::NEVER {
            let round =
                &mut |vm: &mut Interpreter| run_round(vm, body, &context.nested(vm.flow.live));
            let broken = vm.flow.jumps.broken;
            match condition_of(vm, test, context)? {
                Cond::NEVER => break,
                Cond::ALWAYS => round(vm)?,
                _ => return run_unknown_loop(vm, (test, context), round),
            };
            if vm.flow.jumps.broken != broken && vm.flow.live != Cond::NEVER {
                return run_unknown_loop(vm, (test, context), round);
            }
        }
        Ok(Value::Nothing)
    })
}

pub fn eval_generator(
    vm: &mut Interpreter,
    element: &Expr,
    ranges: &[Expr],
    context: &Context,
) -> Result {
    let list = List::of_kind(Kind::Other, Vec::new(), vm.flow.live);
    iterate(vm, ranges, context, &mut |vm, context| {
        let value = vm.eval(element, context)?;
        vm.flow.push(&list, Cond::ALWAYS, value);
        Ok(Value::Nothing)
    })?;
    Ok(Value::List(list))
}

fn iterate(
    vm: &mut Interpreter,
    ranges: &[Expr],
    context: &Context,
    body: &mut dyn FnMut(&mut Interpreter, &Context) -> Result,
) -> Result {
    let Some((range, inner)) = ranges.split_first() else {
        return body(vm, context);
    };
    match range.parts() {
        ("filter", [test]) => {
            let holds = condition_of(vm, test, context)?;
            vm.when(holds, &mut |vm| iterate(vm, inner, context, body))
        }
        ("=", [pattern, values]) => {
            let values = vm.eval(values, context)?;
            for_each(vm, values, (range, context), &mut |vm, value| {
                let context = context.nested(vm.flow.live);
                assign(vm, pattern, value, &context, Binding::Local)?;
                vm.deeper(|vm| iterate(vm, inner, &context, body))
            })
        }
        _ => Ok(Value::Unknown),
    }
}

/// Runs `work` on each element, or once on an unknown one. `source` is blamed for the latter.
pub fn for_each(
    vm: &mut Interpreter,
    values: Value,
    source: (&Expr, &Context),
    work: &mut dyn FnMut(&mut Interpreter, Value) -> Result,
) -> Result {
    vm.split(values, &mut |vm, values| {
        let Some(elements) = elements_of(vm.rt(), &values)? else {
            return run_unknown_loop(vm, source, &mut |vm| work(vm, alias_of_parts([&values])));
        };
        for (cond, value) in elements {
            if vm.flow.live != Cond::NEVER {
                vm.when(cond, &mut |vm| work(vm, value.clone()))?;
            }
        }
        Ok(Value::Nothing)
    })
}

/// Goes once through a loop that runs an unknown number of times, to learn what it may change.
pub fn run_unknown_loop(
    vm: &mut Interpreter,
    (source, context): (&Expr, &Context),
    round: &mut dyn FnMut(&mut Interpreter) -> Result,
) -> Result {
    let runs = vm.flow.truth(&Value::Unknown)?;
    let outer = vm.flow.unknown_loop.clone();
    if let (None, Some(place)) = (&outer, source.place().or(vm.frame.site.map(|it| it.0))) {
        let (place, source, context) = (vm.written(place), source.clone(), context.clone());
        vm.flow.unknown_loop = Some(Rc::new(UnknownLoop {
            place,
            source,
            context,
            live: vm.flow.and(vm.flow.live, runs),
        }));
    }
    vm.when(runs, round)?;
    vm.flow.unknown_loop = outer;
    Ok(Value::Nothing)
}
