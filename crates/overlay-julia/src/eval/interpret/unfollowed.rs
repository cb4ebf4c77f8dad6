//! Calls that are not followed: whether they may define overlays, and what stands for their results.

use std::rc::Rc;

use overlay_model::{Cause, Place, Subject};
use smol_str::{SmolStr, format_smolstr};

use super::forgetting::{
    forget_arguments, forget_code, forget_globals_of, unknown_call, unknown_method_call,
};
use crate::eval::absent::{absent_cause, absent_homes};
use crate::eval::builtins::code::freeze;
use crate::eval::builtins::scalars::show;
use crate::eval::effects::{Effect, effect_of, reach_of_code, reach_of_function};
use crate::eval::found::Origin;
use crate::eval::modules::Global;
use crate::eval::{Call, Context, Function, Interpreter, Result, Value};
use crate::syntax::Expr;
use crate::term::{Outside, last_name};

/// After a call of a function at hand that was not followed to its end.
pub fn unfinished_call(
    vm: &mut Interpreter,
    function: &Rc<Function>,
    effect: Effect,
    call: Call,
) -> Result {
    let name = last_name(&function.path);
    forget_globals_of(vm, function);
    if !name.ends_with('!') {
        forget_arguments(vm, &function.methods.borrow(), call.args);
    }
    forget_code(vm, function, call.args);
    let result = unknown_call(vm, name, call)?;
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
    Ok(result)
}

/// A call of a function that no package at hand defines. Calls that are written alike, with
/// arguments that can be shown, have one result.
pub fn unknown_outside_call(vm: &mut Interpreter, name: &Outside, call: Call) -> Result {
    if let Some(value) = preference(vm, name.name(), call.args) {
        return Ok(value);
    }
    let result = match call.args.iter().any(Value::is_instance) {
        true => unknown_method_call(vm, name.name(), call)?,
        false => unknown_call(vm, name.name(), call)?,
    };
    if can_reach_table(vm, call) {
        let user = vm.modules[call.context.module].coverage.package;

        let absent = match name.in_base().is_some_and(|it| INSPECTING.contains(&it)) {
            true => Vec::new(),
            false => absent_homes(vm.packages, user, name),
        };
        suspect_call(vm, name.name(), absent, call);
    }
    Ok(symbolic_call(vm, name, call).map_or(result, Value::Symbolic))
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

/// A wrapper may store its overlay in a list, for `__init__` or a caller to evaluate. Reports the
/// stored calls of wrappers that loading never evaluated.
pub fn report_stored_overlays(vm: &mut Interpreter) {
    let mut stored = Vec::new();
    for module in vm.modules.values() {
        for global in module.globals.values() {
            if let Global::Own(Value::List(list), defined) = global {
                let elements = list.elements.borrow();
                let code = elements.iter().filter(|it| matches!(it.1, Value::Code(_)));
                stored.extend(code.map(|(cond, it)| {
                    (
                        module.coverage.package,
                        vm.flow.and(*defined, *cond),
                        it.clone(),
                    )
                }));
            }
        }
    }
    let mut unread = Vec::new();
    for (package, cond, code) in stored {
        let Ok(code) = vm.budget.statement(false, || freeze(vm.rt(), &code)).0 else {
            continue;
        };
        code.walk(&mut |expr| {
            if let (("macrocall", [name, ..]), Some(place)) = (expr.parts(), expr.place())
                && name
                    .last_name()
                    .is_some_and(|it| vm.found.wrappers.contains(it))
                && !vm.found.reached.contains(&place)
            {
                unread.push((
                    Origin {
                        package,
                        place,
                        cond,
                    },
                    Subject::Reachability,
                    Cause::NotFollowed,
                ));
            }
            !expr.is_deferred()
        });
    }
    vm.found.unread.extend(unread);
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
