//! Calls, and the choice among a function's methods.

use std::rc::Rc;

use overlay_model::{Cond, Ty};
use smol_str::{SmolStr, format_smolstr};

use super::callbacks::call_back;
use super::expansion::MAX_FAILURES;
use super::expr::spread;
use super::forgetting::{forget_calls, unknown_call, unknown_method_call};
use super::macros::macro_as_function;
use super::platforms::call_on_each_platform;
use super::prelude::call_prelude;
use super::reflection::reflect;
use super::types::{under, with_type_variables};
use super::unfollowed::{preference, unfinished_call, unknown_outside_call};
use super::variables::assign;
use crate::eval::builtins::call_by_name;
use crate::eval::builtins::dictionaries::named_elements;
use crate::eval::builtins::types::{isa, model_type, type_value};
use crate::eval::effects::{Effect, effect_of};
use crate::eval::flow::Jumps;
use crate::eval::record::layouts::construct;
use crate::eval::record::methods::filed_under;
use crate::eval::record::stacks::call_hook;
use crate::eval::{
    Binding, Call, Context, Function, Interpreter, List, Method, Result, Value, always,
};

use crate::syntax::{Expr, Signature};
use crate::term::{Outside, Term, last_name};

/// The steps that a helper gets to find its result.
pub const STEPS_PER_GUESS: u64 = 20_000;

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
    // Each module has an `eval` and an `include` of its own, which act on that module.
    if let (Value::Outside(name), (".", [module, _]), [_]) =
        (&values[0], callee.parts(), &positional[..])
        && matches!(name.in_base(), Some("eval" | "include"))
        && name.by_using
    {
        values.push(vm.eval(module, context)?);
    }
    let args = spread(vm, &positional, context)?.and_then(|it| vm.flow.certain(it));
    let (Some(args), Some(keywords)) = (args, named_values(vm, &named, context)?) else {
        forget_calls(vm, expr, context);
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
    let mut values: Vec<(SmolStr, Value)> = Vec::new();
    for field in fields {
        match (field.parts(), field) {
            (("=" | "kw", [Expr::Symbol(name), value]), _) | (_, value @ Expr::Symbol(name)) => {
                values.push((name.clone(), vm.eval(value, context)?));
            }
            (("...", [more]), _) => {
                let more = vm.eval(more, context)?;
                let Some(more) = named_elements(vm.rt(), &more)? else {
                    return Ok(None);
                };
                for (name, value) in more {
                    match values.iter_mut().find(|it| it.0 == name) {
                        Some(earlier) => earlier.1 = value,
                        None => values.push((name, value)),
                    }
                }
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
        Value::Function(_) | Value::Outside(_)
            if vm.frame.job.is_some()
                && let Some(value) = call_hook(vm, callee, call)? =>
        {
            Ok(value)
        }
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
                _ => construct(vm, term, call),
            },
            other => match call_by_name(vm.rt(), filed_under(other), call)? {
                Some(value) => Ok(value),
                None => construct(vm, term, call),
            },
        },
        Value::Object(_) | Value::Singleton(_) => unknown_method_call(vm, "", call),
        _ => unknown_call(vm, "a function", call),
    })
}

pub fn call_outside(vm: &mut Interpreter, name: &Outside, call: Call) -> Result {
    if name.name().starts_with('@') {
        return macro_as_function(vm, name, call);
    }
    if let Some(value) = call_by_name(vm.rt(), name.name(), call)? {
        return Ok(value);
    }
    if has_own_method(vm, name.name(), call.args)? {
        return unknown_outside_call(vm, name, call);
    }
    if let Some(path) = name.in_base() {
        for family in [reflect, call_back, call_on_each_platform] {
            if let Some(value) = family(vm, path, call)? {
                return Ok(value);
            }
        }
    }
    match call_prelude(vm, &name.paths, call)? {
        Some(value) => Ok(value),
        None => unknown_outside_call(vm, name, call),
    }
}

/// Whether a package has added a method for one of its instances among `args`, so that what is
/// known of Base's function does not hold.
fn has_own_method(vm: &mut Interpreter, name: &str, args: &[Value]) -> Result<bool> {
    if !args.iter().any(Value::is_instance) {
        return Ok(false);
    }
    for method in vm.methods.named(name) {
        let signature = Signature::of(&method.signature);
        let mut given = signature.parameters.iter().zip(args);
        if signature.accepts(args.len())
            && given.any(|(it, arg)| arg.is_instance() && it.annotation.is_some())
            && matches!(method_fit(vm, &method, args)?, Some((true, _)))
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A function that defines things is followed to its end. What any other returns is guessed.
fn call_function(vm: &mut Interpreter, function: &Rc<Function>, call: Call) -> Result {
    let name = last_name(&function.path);
    if let Some(value) = call_by_name(vm.rt(), name, call)? {
        return Ok(value);
    }
    if let Some(value) = preference(vm, name, call.args) {
        return Ok(value);
    }
    if let Some(value) = call_prelude(vm, std::slice::from_ref(&function.path), call)? {
        return Ok(value);
    }
    let methods = applicable(vm, function, call.args.len())?;
    let (effect, mut has_run) = (effect_of(vm, function), false);
    let earlier_overlays = vm.found.overlays.len();
    let mut work = |vm: &mut Interpreter| {
        dispatch(vm, &methods, call.args, &mut |vm, it| {
            has_run = true;
            invoke(vm, it, call.args, call.keywords)
        })
    };
    let value = if effect != Effect::None || vm.frame.is_thorough {
        let (_paused, outer_site) = (vm.budget.pause_guess(), vm.frame.site);
        // What another package's helper defines is shown at the call, where it can be changed.
        if effect == Effect::Evaluates
            && methods
                .iter()
                .all(|it| it.origin.package != vm.frame.package)
        {
            vm.frame.site = outer_site.or(call.expr.place().map(|it| (it, vm.flow.live)));
        }
        let value = work(vm)?;
        vm.frame.site = outer_site;
        Some(value)
    } else {
        guess_result(vm, function, work)?
    };
    if effect != Effect::None {
        vm.found.reached.extend(call.expr.place());
    }
    if vm.found.overlays.len() > earlier_overlays {
        vm.found.definers.insert((vm.frame.package, name.into()));
    }
    let value = match value.filter(|_| has_run) {
        Some(value) => value,
        None => unfinished_call(vm, function, effect, call)?,
    };
    Ok(match value {
        Value::Unknown if call.args.is_empty() => {
            Value::Symbolic(format_smolstr!("{}()", function.path))
        }
        value => value,
    })
}

/// A function that keeps running out of steps does arithmetic, and is not tried again. A loop that
/// calls it would otherwise reach the limit for its statement.
fn guess_result(
    vm: &mut Interpreter,
    function: &Function,
    work: impl FnOnce(&mut Interpreter) -> Result,
) -> Result<Option<Value>> {
    if vm.failed_guesses.get(&function.path) >= Some(&MAX_FAILURES) {
        return Ok(None);
    }
    let start = vm.budget.steps();
    let value = vm.guess(STEPS_PER_GUESS, work)?;
    if value.is_none() && vm.budget.steps() - start >= STEPS_PER_GUESS {
        *vm.failed_guesses.entry(function.path.clone()).or_default() += 1;
    }
    Ok(value)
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
pub fn method_fit(
    vm: &mut Interpreter,
    method: &Method,
    args: &[Value],
) -> Result<Option<(bool, Ty)>> {
    let signature = Signature::of(&method.signature);
    let repeated = signature.parameters.last().into_iter().cycle();
    let parameters = signature.parameters.iter().chain(repeated);
    let declared = signature.variables.iter().copied();
    let (mut fit, mut meanings) = (None, 0);
    with_type_variables(vm, declared, &method.context, |vm, variables| {
        meanings += 1;
        let (mut fits, mut types) = (Some(true), Vec::new());
        for (parameter, arg) in parameters.clone().zip(args) {
            let Some(annotation) = parameter.annotation else {
                types.push(Ty::Any);
                continue;
            };
            let of = vm.eval(annotation, &method.context)?;
            let of = type_value(vm.rt(), under(variables, of.term()))?;
            match isa(vm.rt(), arg, &of) {
                Some(false) => {
                    fits = Some(false);
                    break;
                }
                answer => fits = fits.and(answer),
            }
            types.extend(model_type(vm.rt(), &of));
        }
        fit = fits.map(|it| (it, Ty::Tuple(types)));
        Ok(Value::Nothing)
    })?;
    Ok(fit.filter(|_| meanings == 1))
}

pub fn invoke(
    vm: &mut Interpreter,
    method: &Method,
    args: &[Value],
    given_keywords: &[(SmolStr, Value)],
) -> Result {
    let signature = Signature::of(&method.signature);
    if !signature.accepts(args.len()) {
        return Ok(Value::Unknown);
    }
    let before = vm.flow.live;
    let context = method.context.nested(before);
    let jumps = std::mem::take(&mut vm.flow.jumps);
    let type_variables = std::mem::take(&mut vm.frame.type_variables);
    vm.frame.calls += 1;
    bind_type_variables(&signature, args, &context);
    let positional = (signature.parameters.iter().enumerate()).map(|(at, it)| match it.is_rest {
        true => (
            it,
            Some(Value::Tuple(args.get(at..).unwrap_or_default().into())),
        ),
        false => (it, args.get(at).cloned()),
    });
    let mut left = given_keywords.to_vec();
    let keywords = signature.keywords.iter().map(|it| {
        if it.is_rest {
            let pair = |(name, value)| Value::pair(Value::Symbol(name), value);
            let pairs = List::of(always(left.drain(..).map(pair)), before);
            return (it, Some(Value::Dict(pairs)));
        }
        let name = it.pattern.and_then(|it| context.unescape(it).0.as_symbol());
        let at = left.iter().rposition(|it| Some(&it.0) == name);
        (it, at.map(|at| left.remove(at).1))
    });
    for (parameter, given) in positional.chain(keywords) {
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
    vm.frame.calls -= 1;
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
