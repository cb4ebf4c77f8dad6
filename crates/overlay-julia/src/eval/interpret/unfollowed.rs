//! What follows from code that is not evaluated: what it may have changed, and whether it is suspect.

use std::rc::Rc;

use overlay_model::{Cause, Place, Subject};
use smol_str::{SmolStr, format_smolstr};

use super::expr::field_of;
use super::variables::{set_global, set_variable, variable_value};
use crate::eval::absent::{absent_cause, absent_homes};
use crate::eval::builtins::lists::forget_contents;
use crate::eval::builtins::scalars::show;
use crate::eval::effects::{Effect, effect_of, reach_of_code, reach_of_function};
use crate::eval::{Binding, Call, Context, Function, Interpreter, Method, Result, Value};
use crate::syntax::Expr;
use crate::term::{Outside, last_name};

/// Makes unknown the variables and collections that `code` would change.
pub fn forget_changes(vm: &mut Interpreter, code: &Expr, context: &Context) {
    code.walk(&mut |expr| {
        vm.budget.charge(1);
        let (function, changed) = match expr.parts() {
            _ if expr.as_method().is_some() => return false,
            ("call", [callee, args @ ..]) => match callee.last_name() {
                Some(name) if name.ends_with('!') => (name.as_str(), args),
                _ => return true,
            },
            ("=", [target, _]) if target.parts().0 == "ref" => ("setindex!", target.parts().1),
            ("global", [inner]) => {
                if let ("=" | "+=" | "|=", [Expr::Symbol(name), _]) = inner.parts() {
                    set_global(vm, context.target, name, Value::Unknown);
                }
                return true;
            }
            _ => return true,
        };
        // `filter!(f, list)` changes its second argument, and most functions their first.
        let at =
            usize::from(matches!(function, "filter!" | "map!" | "replace!") && changed.len() > 1);
        if let Some(list) = changed.get(at).and_then(|it| named_value(vm, it, context)) {
            forget_contents(vm.rt(), function, &list);
        }
        true
    });
}

/// The value of `a` or `a.b.c`.
pub fn named_value(vm: &mut Interpreter, expr: &Expr, context: &Context) -> Option<Value> {
    match expr.parts() {
        (".", [of, _]) => {
            let of = named_value(vm, of, context)?;
            field_of(vm, of, expr.last_name()?).ok()
        }
        _ => Some(variable_value(vm, expr.as_symbol()?, context)),
    }
}

/// A call of `function`, whose code is not known. It may call the functions that it is given any
/// number of times, and by Julia's convention changes its argument if its name ends in `!`.
pub fn unknown_call(vm: &mut Interpreter, function: &str, call: Call) -> Result {
    if let Some(list) = first_collection(call).filter(|_| function.ends_with('!')) {
        forget_contents(vm.rt(), function, list);
    }
    for arg in call.args {
        match arg {
            Value::Closure(method) => {
                forget_changes(vm, &method.body, &method.context);
                forget_captured(vm, method);
            }
            Value::Function(function) => forget_lists_of(vm, function),
            _ => {}
        }
    }
    Ok(Value::Unknown)
}

fn first_collection(call: Call<'_>) -> Option<&Value> {
    call.args
        .iter()
        .find(|it| matches!(it, Value::List(_) | Value::Dict(_)))
}

/// Makes unknown the enclosing function's variables that a closure assigns to.
fn forget_captured(vm: &mut Interpreter, closure: &Method) {
    closure.body.walk(&mut |expr| {
        if let ("=" | "+=" | "|=", [Expr::Symbol(name), _]) = expr.parts()
            && closure.context.local(name).is_some()
        {
            set_variable(vm, name, Value::Unknown, &closure.context, Binding::Nearest);
        }
        true
    });
}

pub fn forget_lists_of(vm: &mut Interpreter, function: &Rc<Function>) {
    for method in &reach_of_function(vm, function).users_of_lists {
        forget_changes(vm, &method.body, &method.context);
    }
}

/// After a call of a function at hand that was not followed to its end.
pub fn unfinished_call(
    vm: &mut Interpreter,
    function: &Rc<Function>,
    effect: Effect,
    call: Call,
) -> Result {
    let name = last_name(&function.path);
    forget_lists_of(vm, function);
    let has_mutation = |it: &Rc<Method>| it.body.mentions(|it| it.ends_with('!'));
    if let Some(list) = first_collection(call)
        && !name.ends_with('!')
        && function.methods.borrow().iter().any(has_mutation)
    {
        forget_contents(vm.rt(), name, list);
    }
    unknown_call(vm, name, call)?;
    if effect != Effect::None {
        vm.modules[call.context.target].coverage.has_gaps = true;
    }
    match (effect, call.expr.place()) {
        (Effect::Overlays, Some(place)) => {
            vm.unread(place, Subject::Call(name.into()), Cause::Computed)
        }
        _ if can_reach_table(vm, call) => {
            let absent = reach_of_function(vm, function).absent.clone();
            suspect_call(vm, name, absent, call);
        }
        _ => {}
    }
    Ok(Value::Unknown)
}

/// A call of a function that no package at hand defines. Calls that are written alike, with
/// arguments that can be shown, have one result.
pub fn unknown_outside_call(vm: &mut Interpreter, name: &Outside, call: Call) -> Result {
    if let Some(value) = preference(vm, name.name(), call.args) {
        return Ok(value);
    }
    unknown_call(vm, name.name(), call)?;
    if can_reach_table(vm, call) {
        let user = vm.modules[call.context.module].coverage.package;

        let absent = match name.in_base().is_some_and(|it| INSPECTING.contains(&it)) {
            true => Vec::new(),
            false => absent_homes(vm.packages, user, name),
        };
        suspect_call(vm, name.name(), absent, call);
    }
    Ok(symbolic_call(vm, name, call).map_or(Value::Unknown, Value::Symbolic))
}

/// The text of a call, under which the conditions know its result.
fn symbolic_call(vm: &Interpreter, name: &Outside, call: Call) -> Option<SmolStr> {
    const MAX_BYTES: usize = 200;
    let conditions = vm.flow.conditions;
    let mut is_input =
        name.paths[0].starts_with("Base.Sys.") || name.in_base() == Some("JLOptions");
    let shown = call.args.iter().map(|it| match it {
        Value::Outside(name) => {
            is_input |= name.in_base() == Some("ENV");
            Some(name.name().into())
        }
        Value::Symbolic(text) => {
            is_input |= name.in_base().is_some() && conditions.is_input(text);
            Some(text.clone())
        }
        other => show(vm.rt(), other),
    });
    let function = name.paths[0].trim_start_matches("Base.");
    let arguments = shown.collect::<Option<Vec<SmolStr>>>()?.join(", ");
    let text = format_smolstr!("{function}({arguments})");
    if text.len() >= MAX_BYTES || !call.keywords.is_empty() {
        return None;
    }
    if is_input {
        conditions.add_input(&text);
    }
    Some(text)
}

/// Base's functions that are given a module or code, and only look at it.
const INSPECTING: [&str; 19] = [
    "pkgdir",
    "pathof",
    "pkgversion",
    "nameof",
    "fullname",
    "parentmodule",
    "names",
    "isdefined",
    "getfield",
    "getproperty",
    "string",
    "print",
    "println",
    "repr",
    "Symbol",
    "push!",
    "get",
    "haskey",
    "precompile",
];

/// Code in another package can add an override to this one's tables only if it is handed a way in.
fn can_reach_table(vm: &mut Interpreter, call: Call) -> bool {
    let mut args = call.args.iter().chain(call.keywords.iter().map(|it| &it.1));
    args.any(|arg| match arg {
        Value::Module(_) | Value::Table(_) | Value::Code(_) => true,
        Value::Function(function) => effect_of(vm, function) != Effect::None,
        Value::Outside(name) => matches!(name.in_base(), Some("eval" | "include")),
        _ => false,
    })
}

fn suspect_call(
    vm: &mut Interpreter,
    name: &str,
    absent: impl IntoIterator<Item = String>,
    call: Call,
) {
    // What a macro's body calls shows in what the macro returns.
    if let (Some(cause), Some(place)) = (absent_cause(absent), call.expr.place())
        && vm.frame.site.is_none()
    {
        vm.modules[call.context.target]
            .coverage
            .has_unexpanded_macros = true;
        suspect(vm, place, Subject::Call(name.into()), cause);
    }
}

/// Records code whose source could not be searched.
pub fn suspect(vm: &mut Interpreter, place: Place, subject: Subject, cause: Cause) {
    let origin = vm.origin(vm.written(place));
    vm.found.unread.push((origin, subject, cause));
}

/// After `eval` or `include_string` was given code that is not known, by the expression `source`.
pub fn unknown_code(vm: &mut Interpreter, source: &Expr, context: &Context) {
    let Some(place) = source.place() else { return };
    let reach = reach_of_code(vm, source, context);
    let reads_file = source.mentions(|it| {
        matches!(
            it,
            "read" | "readline" | "readlines" | "eachline" | "readchomp"
        )
    });
    let subject = Subject::Call("eval".into());
    if reach.has_overlay || reads_file || vm.frame.is_thorough {
        vm.unread(place, subject, Cause::Computed);
    } else if let Some(cause) = absent_cause(reach.absent.iter().cloned()) {
        suspect(vm, place, subject, cause);
    } else {
        let origin = vm.origin(vm.written(place));
        vm.found.unknown_evals.push(origin);
    }
}

/// What Preferences.jl reads is the user's to choose.
pub fn preference(vm: &Interpreter, function: &str, args: &[Value]) -> Option<Value> {
    let function = function.trim_start_matches('@');
    let name = args
        .iter()
        .filter(|_| matches!(function, "load_preference" | "has_preference"))
        .find_map(Value::as_text)?;
    let package = &vm.packages[vm.frame.package].name;
    let text = format_smolstr!("{function}({package}, \"{name}\")");
    vm.flow.conditions.add_input(&text);
    Some(Value::Symbolic(text))
}
