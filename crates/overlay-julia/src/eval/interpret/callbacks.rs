//! Base's functions that run code: `eval`, `include`, and those that take a function.

use overlay_model::Cond;

use super::calls::apply_to;
use super::expansion::{macroexpand, under_unexpanded};
use super::expr::field_of;
use super::forgetting::forget_calls;
use super::loading::include_file;
use super::loops::for_each;
use super::unfollowed::unknown_code;
use super::variables::set_global;
use crate::eval::aliases::alias_of_parts;
use crate::eval::builtins::code::{freeze, parse_text};
use crate::eval::builtins::lists::{combine, elements_of, length_of, range_of, replace_elements};
use crate::eval::found::Unexpanded;
use crate::eval::value::Value::{Int, Module, Symbol, Unknown};
use crate::eval::value::{Elements, Kind};
use crate::eval::{Call, Context, Interpreter, List, Result, Value};
use crate::syntax::Expr;

pub fn call_back(vm: &mut Interpreter, name: &str, call: Call) -> Result<Option<Value>> {
    let (context, Some(place)) = (call.context, call.expr.place()) else {
        return Ok(None);
    };
    Ok(match (name.trim_start_matches("Iterators."), call.args) {
        ("macroexpand", [module, code]) => {
            let context = match module {
                Module(id) => &Context::top(*id),
                _ => context,
            };
            Some(macroexpand(vm, &freeze(vm.rt(), code)?, context)?)
        }
        ("eval", [module @ .., code]) => {
            let module = module.first().cloned().unwrap_or(Module(context.module));
            let code = freeze(vm.rt(), code)?;
            Some(eval_in(vm, &module, &code, (call.expr, context))?)
        }
        ("include", [Module(module), path]) => Some(include_file(vm, path, *module, place)?),
        ("include", [path]) => Some(include_file(vm, path, context.module, place)?),
        // The function before the path may rewrite each statement, as a macro could.
        ("include", [_, module @ .., path]) => {
            let module = match module {
                [Module(module)] => *module,
                _ => context.module,
            };
            let rewriter = Unexpanded {
                name: "include".into(),
                place,

                is_in_file: false,
            };
            Some(under_unexpanded(vm, rewriter, |vm| {
                include_file(vm, path, module, place)
            })?)
        }
        ("include_string", [module, text, ..]) => {
            let parsed = match text {
                Value::Text(text) => parse_text(vm.rt(), text, place)?,
                _ => None,
            };
            let code = parsed.unwrap_or_else(|| vm.splices.embed(Unknown));
            Some(eval_in(vm, module, &code, (call.expr, context))?)
        }
        ("filter!", [test, whole @ (Value::List(list) | Value::Dict(list))]) => match call_back(
            vm,
            "filter",
            Call {
                args: &[test.clone(), whole.clone()],
                ..call
            },
        )? {
            Some(Value::List(kept) | Value::Dict(kept)) => {
                replace_elements(vm.rt(), list, kept.elements.take());
                Some(whole.clone())
            }
            _ => None,
        },
        ("|>", [arg, function]) => Some(apply_to(vm, function, std::slice::from_ref(arg), call)?),
        ("invokelatest", [function, args @ ..]) => Some(apply_to(vm, function, args, call)?),
        ("include", _) => Some(include_file(vm, &Unknown, context.module, place)?),
        ("setglobal!", [Module(module), Symbol(name), value]) => {
            set_global(vm, *module, name, value.clone());
            Some(value.clone())
        }
        ("GlobalRef" | "getfield" | "getproperty" | "getglobal", [of, Symbol(name)]) => {
            Some(field_of(vm, of.clone(), name)?)
        }
        ("foreach", _) => call_back(vm, "map", call)?.map(|_| Value::Nothing),
        ("map", [function, values]) => Some(map_elements(vm, function, values.clone(), call)?),
        ("map", [function, lists @ ..]) => match combine(vm.rt(), true, lists)? {
            Some(rows) => Some(map_rows(vm, function, rows, lists, call)?),
            None => None,
        },
        ("ntuple", [function, Int(count)]) => match range_of(vm.rt(), 1, 1, *count)? {
            Some(indices) => {
                let indices = elements_of(vm.rt(), &indices)?.unwrap_or_default();
                Some(map_elements(vm, function, vm.flow.tuple(indices), call)?)
            }
            None => None,
        },
        ("filter", [test, values]) => test_elements(vm, test, values, call)?.map(|all| {
            let kept = all
                .into_iter()
                .map(|(present, passes, it)| (vm.flow.and(present, passes), it));
            vm.flow
                .like(values, kept.filter(|it| it.0 != Cond::NEVER).collect())
        }),
        (name @ ("any" | "all"), [test, values]) => {
            test_elements(vm, test, values, call)?.map(|all| {
                let signed = |cond: Cond| if name == "any" { cond } else { !cond };
                let found = all
                    .iter()
                    .map(|(present, passes, _)| vm.flow.and(*present, signed(*passes)));
                Value::Truth(signed(vm.flow.conditions.builds.any(found)))
            })
        }
        _ => None,
    })
}

/// Evaluates `code`, which the expression `source` computed, at the top of `module`.
pub fn eval_in(
    vm: &mut Interpreter,
    module: &Value,
    code: &Expr,
    (source, context): (&Expr, &Context),
) -> Result {
    let module = match module {
        Module(id) => *id,
        Value::Outside(name) => {
            // Only what the code adds to other modules can matter, so an empty one will do.
            let stand_in = vm.modules.add_root(vm.frame.package, vm.flow.live);
            vm.modules[stand_in]
                .usings
                .push(Value::Outside(name.clone()));
            stand_in
        }
        _ => context.target,
    };
    if has_unknown_statement(vm, code) {
        vm.modules[module].coverage.has_gaps = true;
        unknown_code(vm, source, context);
    }
    let type_variables = std::mem::take(&mut vm.frame.type_variables);
    let calls = std::mem::take(&mut vm.frame.calls);
    let value = vm.eval(code, &Context::top(module))?;
    vm.frame.calls = calls;
    vm.frame.type_variables = type_variables;
    Ok(value)
}

/// `function.(args...)`, where the arguments are lists of one length and values that are not lists.
pub fn eval_broadcast(
    vm: &mut Interpreter,
    expr: &Expr,
    function: &Expr,
    args: &[Expr],
    context: &Context,
) -> Result {
    let function = vm.eval(function, context)?;
    let args = &vm.eval_all(args, context)?[..];
    let call = Call {
        args,
        keywords: &[],
        expr,
        context,
    };
    let is_single = |it: &Value| {
        use Value::{Code, Function, Literal, Text, Type};
        matches!(
            it,
            Int(_) | Text(_) | Symbol(_) | Literal(_) | Code(_) | Function(_) | Type(_) | Module(_)
        )
    };
    let lists = args.iter().filter(|it| !is_single(it));
    let lengths = Vec::from_iter(lists.map(|it| length_of(vm.rt(), it)));
    match (args, &lengths[..]) {
        (_, []) => apply_to(vm, &function, args, call),
        ([list], _) => map_elements(vm, &function, list.clone(), call),
        (_, [Some(length), ..]) if lengths.iter().all(|it| *it == Some(*length)) => {
            let column = |it: &Value| match is_single(it) {
                true => Value::tuple(vec![it.clone(); *length]),
                false => it.clone(),
            };
            let rows = combine(vm.rt(), true, &Vec::from_iter(args.iter().map(column)))?;
            map_rows(vm, &function, rows.unwrap_or(Unknown), args, call)
        }
        _ => {
            forget_calls(vm, expr, context);
            Ok(alias_of_parts(args))
        }
    }
}

fn map_elements(vm: &mut Interpreter, function: &Value, values: Value, call: Call) -> Result {
    let mapped = map_with(vm, values.clone(), call, |vm, it| {
        apply_to(vm, function, &[it], call)
    })?;
    Ok(collected(vm, mapped, &[values]))
}

/// Each of `rows` is a tuple of arguments, one from each of `columns`.
fn map_rows(
    vm: &mut Interpreter,
    function: &Value,
    rows: Value,
    columns: &[Value],
    call: Call,
) -> Result {
    let mapped = map_with(vm, rows, call, |vm, row| match row {
        Value::Tuple(args) => apply_to(vm, function, &args, call),
        _ => Ok(Unknown),
    })?;
    Ok(collected(vm, mapped, columns))
}

/// Mapping over tuples alone gives a tuple, and over any other list a vector.
fn collected(vm: &Interpreter, mapped: Elements, sources: &[Value]) -> Value {
    match sources {
        _ if sources.iter().any(|it| matches!(it, Value::List(_))) => vm.flow.list(mapped),
        _ if sources.iter().any(|it| matches!(it, Value::Tuple(_))) => vm.flow.tuple(mapped),
        _ => vm.flow.collection(Kind::Other, mapped),
    }
}

fn map_with(
    vm: &mut Interpreter,
    values: Value,
    call: Call,
    work: impl Fn(&mut Interpreter, Value) -> Result,
) -> Result<Elements> {
    let mapped = List::of(Vec::new(), vm.flow.live);
    for_each(vm, values, (call.expr, call.context), &mut |vm, value| {
        let value = work(vm, value)?;
        vm.flow.push(&mapped, Cond::ALWAYS, value);
        Ok(Value::Nothing)
    })?;
    Ok(mapped.elements.take())
}

/// The elements of `values`, each in the builds in which `test` holds for it.
fn test_elements(
    vm: &mut Interpreter,
    test: &Value,
    values: &Value,
    call: Call,
) -> Result<Option<Vec<(Cond, Cond, Value)>>> {
    let Some(elements) = elements_of(vm.rt(), values)? else {
        return Ok(None);
    };
    let mut passing = Vec::new();
    for (present, value) in elements {
        let answer = apply_to(vm, test, std::slice::from_ref(&value), call)?;
        passing.push((present, vm.flow.truth(&answer)?, value));
    }
    Ok(Some(passing))
}

/// Whether `code`, or one of its statements, is a value that is not known.
pub fn has_unknown_statement(vm: &Interpreter, code: &Expr) -> bool {
    match code.parts() {
        ("block" | "toplevel" | "escape", statements) => {
            statements.iter().any(|it| has_unknown_statement(vm, it))
        }
        _ => vm.splices.is_hole(code),
    }
}
