//! Calls, and the choice among a function's methods.

use std::rc::Rc;

use overlay_model::{Cond, Ty};
use smol_str::{SmolStr, format_smolstr};

use super::callbacks::call_back;
use super::expr::spread;
use super::types::{under, with_type_variables};
use super::variables::{assign, forget_changes};
use crate::eval::builtins::lists::forget_contents;
use crate::eval::builtins::scalars::show;
use crate::eval::builtins::types::{isa, model_type, type_value};
use crate::eval::builtins::{call_builtin, call_by_name};
use crate::eval::effects::Effect;
use crate::eval::flow::Jumps;
use crate::eval::record::methods::filed_under;
use crate::eval::{Binding, Call, Context, Function, Interpreter, Method, Result, Value};
use crate::syntax::{Expr, Signature};
use crate::term::{Outside, Term, last_name};

/// The steps that a helper gets to find its result.
const STEPS_PER_GUESS: u64 = 20_000;

/// `block` is the function that follows a `do`.
pub fn eval_call(
    vm: &mut Interpreter,
    expr: &Expr,
    callee: &Expr,
    args: &[Expr],
    block: Option<&Expr>,
    context: &Context,
) -> Result {
    let (mut named, mut positional) = (Vec::new(), Vec::from_iter(block.cloned()));
    for arg in args {
        match arg.parts() {
            ("parameters", fields) => named.extend_from_slice(fields),
            ("kw", _) => named.push(arg.clone()),
            _ => positional.push(arg.clone()),
        }
    }
    let mut values = vec![vm.eval(callee, context)?];
    let args = spread(vm, &positional, context)?.and_then(|it| vm.flow.certain(it));
    let (Some(args), Some(keywords)) = (args, named_values(vm, &named, context)?) else {
        // It may have added to its first argument.
        if let (Some(first @ Expr::Symbol(_)), Some(name)) =
            (positional.first(), callee.last_name())
        {
            let first = vm.eval(first, context)?;
            forget_contents(vm.rt(), name, &[first]);
        }
        return Ok(Value::Unknown);
    };
    values.extend(args);
    let call = Call {
        args: &[],
        keywords: &keywords,
        expr,
        context,
    };
    vm.split_all(&values, &mut |vm, values| {
        let args = &values[1..];
        apply(vm, &values[0], Call { args, ..call })
    })
}

pub fn named_values(
    vm: &mut Interpreter,
    fields: &[Expr],
    context: &Context,
) -> Result<Option<Vec<(SmolStr, Value)>>> {
    let mut values = Vec::new();
    for field in fields {
        match (field.parts(), field) {
            (("=" | "kw", [Expr::Symbol(name), value]), _) | (_, value @ Expr::Symbol(name)) => {
                values.push((name.clone(), vm.eval(value, context)?));
            }
            _ => return Ok(None),
        }
    }
    Ok(Some(values))
}

/// Calls a function that was passed to a built-in one in `outer`.
pub fn apply_to(vm: &mut Interpreter, callee: &Value, args: &[Value], outer: Call) -> Result {
    let call = Call {
        keywords: &[],
        ..outer
    };
    vm.split_all(args, &mut |vm, args| {
        apply(vm, callee, Call { args, ..call })
    })
}

fn apply(vm: &mut Interpreter, callee: &Value, call: Call) -> Result {
    vm.deeper(|vm| match callee {
        Value::Function(function) => call_function(vm, function, call),
        Value::Closure(method) => invoke(vm, method, call.args, call.keywords),
        Value::Negated(inner) => {
            let value = apply(vm, inner, call)?;
            vm.split(value, &mut |_, it| match it {
                Value::Truth(it) => Ok(Value::Truth(!it)),
                _ => Ok(Value::Unknown),
            })
        }
        Value::Outside(name) => call_outside(vm, name, call),
        Value::Type(term) => match &**term {
            Term::Apply(head, _) => match &**head {
                Term::Outside(name) if name.in_base() == Some("Val") => {
                    Ok(Value::Singleton(term.clone()))
                }
                Term::Outside(name)
                    if matches!(name.name(), "Dict" | "IdDict" | "Set" | "Vector") =>
                {
                    call_outside(vm, name, call)
                }
                _ if call.args.is_empty() => Ok(Value::Singleton(term.clone())),
                _ => Ok(Value::Unknown),
            },
            Term::Declared(..) if call.args.is_empty() => Ok(Value::Singleton(term.clone())),
            other => Ok(call_by_name(vm.rt(), filed_under(other), call)?.unwrap_or(Value::Unknown)),
        },
        _ => Ok(Value::Unknown),
    })
}

pub fn call_outside(vm: &mut Interpreter, name: &Outside, call: Call) -> Result {
    let mut value = call_by_name(vm.rt(), name.name(), call)?;
    if let (None, Some(path)) = (&value, name.in_base()) {
        value = call_back(vm, path, call)?;
        value = value.map_or_else(|| call_builtin(vm.rt(), path, call), |it| Ok(Some(it)))?;
    }
    if let Some(value) = value {
        return Ok(value);
    }
    forget_contents(vm.rt(), name.name(), call.args);
    let shown = |it: &Value| match it {
        Value::Outside(name) => Some(name.name().into()),
        other => show(vm.rt(), other),
    };
    let args: Option<Vec<SmolStr>> = call.args.iter().map(shown).collect();
    let function = name.paths[0].trim_start_matches("Base.");
    let text = args.map(|it| format_smolstr!("{function}({})", it.join(", ")));
    let text = text.filter(|it| it.len() < 200 && call.keywords.is_empty());
    Ok(text.map_or(Value::Unknown, Value::Symbolic))
}

fn call_function(vm: &mut Interpreter, function: &Function, call: Call) -> Result {
    let path = function.path.clone();
    let name = SmolStr::new(last_name(&path));
    if let Some(value) = call_by_name(vm.rt(), &name, call)? {
        return Ok(value);
    }
    let methods = applicable(vm, function, call.args.len())?;
    let defines = vm.found.wrappers.effect(function, &vm.modules, vm.budget) != Effect::None;
    let work = |vm: &mut Interpreter| {
        dispatch(vm, &methods, call.args, &mut |vm, it| {
            invoke(vm, it, call.args, call.keywords)
        })
    };
    let value = if defines || vm.frame.is_thorough {
        let _paused = vm.budget.pause_guess();
        Some(work(vm)?)
    } else {
        vm.guess(STEPS_PER_GUESS, work)?
    };
    for method in methods.iter().filter(|_| value.is_none()) {
        forget_changes(vm, &method.body, &method.context);
    }
    match value {
        Some(Value::Unknown) | None if call.args.is_empty() => {
            Ok(Value::Symbolic(format_smolstr!("{path}()")))
        }
        Some(value) => Ok(value),
        None => {
            forget_contents(vm.rt(), &name, call.args);
            Ok(Value::Unknown)
        }
    }
}

/// The methods that take `count` arguments, latest first.
pub fn applicable(
    vm: &mut Interpreter,
    function: &Function,
    count: usize,
) -> Result<Vec<Rc<Method>>> {
    let all = function.methods.borrow();
    let methods: Vec<_> = (all.iter().rev())
        .filter(|it| Signature::of(&it.signature).accepts(count))
        .cloned()
        .collect();
    vm.budget.spend(all.len())?;
    Ok(methods)
}

/// Gives `run` the method that each build would choose.
pub fn dispatch(
    vm: &mut Interpreter,
    methods: &[Rc<Method>],
    args: &[Value],
    run: &mut dyn FnMut(&mut Interpreter, &Method) -> Result,
) -> Result {
    if let [only] = methods {
        return run(vm, only);
    }
    let mut fitting: Vec<(&Method, Ty)> = Vec::new();
    for method in methods {
        match method_fit(vm, method, args)? {
            Some((true, ty)) => fitting.push((method, ty)),
            Some((false, _)) => {}
            None => return Ok(Value::Unknown),
        }
    }
    vm.budget.spend(fitting.len() * fitting.len())?;
    // The most specific method is the one that the fewest others lie within.
    let narrower = |ty: &Ty| {
        let others = fitting.iter().filter(|it| it.1 != *ty);
        others.filter(|it| it.1.is_within(ty)).count()
    };
    let mut ranked: Vec<_> = fitting.iter().collect();
    ranked.sort_by_cached_key(|it| narrower(&it.1));
    let (mut conds, mut left) = (Vec::new(), Cond::ALWAYS);
    for (method, _) in &ranked {
        conds.push(vm.flow.here(vm.flow.and(left, method.origin.cond)));
        left = vm.flow.and(left, !method.origin.cond);
    }
    if conds.iter().all(|&it| it == Cond::NEVER) {
        return Ok(Value::Unknown);
    }
    vm.fork(&conds, &mut |vm, at| run(vm, ranked[at].0))
}

/// Whether a method takes `args`, and its parameters' types.
fn method_fit(vm: &mut Interpreter, method: &Method, args: &[Value]) -> Result<Option<(bool, Ty)>> {
    let signature = Signature::of(&method.signature);
    let repeated = signature.parameters.last().into_iter().cycle();
    let parameters = signature.parameters.iter().chain(repeated);
    let declared = signature.variables.iter().copied();
    with_type_variables(vm, declared, &method.context, |vm, variables| {
        let (mut fits, mut types) = (Some(true), Vec::new());
        for (parameter, arg) in parameters.zip(args) {
            let Some(annotation) = parameter.annotation else {
                types.push(Ty::Any);
                continue;
            };
            let of = vm.eval(annotation, &method.context)?;
            let of = type_value(vm.rt(), under(variables, of.term()))?;
            match isa(vm.rt(), arg, &of) {
                Some(false) => return Ok(Some((false, Ty::Any))),
                answer => fits = fits.and(answer),
            }
            types.extend(model_type(vm.rt(), &of));
        }
        Ok(fits.map(|it| (it, Ty::Tuple(types))))
    })
}

/// `extra` may hold keywords, and the variables that a macro's body starts with.
pub fn invoke(
    vm: &mut Interpreter,
    method: &Method,
    args: &[Value],
    extra: &[(SmolStr, Value)],
) -> Result {
    let signature = Signature::of(&method.signature);
    if !signature.accepts(args.len()) {
        return Ok(Value::Unknown);
    }
    let before = vm.flow.live;
    let context = method.context.nested(before);
    let jumps = std::mem::take(&mut vm.flow.jumps);
    let type_variables = std::mem::take(&mut vm.frame.type_variables);
    bind_type_variables(&signature, args, &context);
    for (name, value) in extra {
        context.declare(name, value.clone());
    }
    let positional = (signature.parameters.iter().enumerate()).map(|(at, it)| match it.is_rest {
        true => (
            it,
            Some(Value::Tuple(args.get(at..).unwrap_or_default().into())),
        ),
        false => (it, args.get(at).cloned()),
    });
    let is_given = |name| extra.iter().any(|it| Some(&it.0) == name);
    let keywords = signature.keywords.iter().filter(|it| !is_given(it.name()));
    for (parameter, given) in positional.chain(keywords.map(|it| (it, None))) {
        let value = match (given, parameter.default) {
            (None, Some(default)) => vm.eval(default, &context)?,
            (given, _) => given.unwrap_or(Value::Unknown),
        };
        let pattern = parameter.pattern.unwrap_or(&Expr::Nothing);
        assign(vm, pattern, value, &context, Binding::Local)?;
    }
    let last = vm.eval(&method.body, &context)?;
    let Jumps { mut returned, .. } = std::mem::replace(&mut vm.flow.jumps, jumps);
    returned.push((std::mem::replace(&mut vm.flow.live, before), last));
    vm.frame.type_variables = type_variables;
    Ok(vm.flow.merge(returned))
}

fn bind_type_variables(signature: &Signature, args: &[Value], context: &Context) {
    for declared in &signature.variables {
        let name = declared.parts().1.first().unwrap_or(declared);
        let Some(name) = name.as_symbol() else {
            continue;
        };
        let mut given = signature.parameters.iter().zip(args);
        let value = given.find_map(|(it, arg)| inferred(name, it.annotation?, arg));
        context.declare(name, value.unwrap_or(Value::Unknown));
    }
}

/// Only `::Type{T}` and `::Val{T}` tell what `T` is.
fn inferred(variable: &str, annotation: &Expr, arg: &Value) -> Option<Value> {
    let ("curly", [head, Expr::Symbol(inner)]) = annotation.parts() else {
        return None;
    };
    match (
        head.as_symbol().filter(|_| inner == variable)?.as_str(),
        arg,
    ) {
        ("Type", _) => Some(arg.clone()),
        ("Val", Value::Singleton(term)) => Some(match term.children().first()? {
            Term::Literal(text) if text.starts_with(':') => Value::Symbol(text[1..].into()),
            Term::Literal(text) => Value::Int(text.parse().ok()?),
            other => Value::Type(Rc::new(other.clone())),
        }),
        _ => None,
    }
}
