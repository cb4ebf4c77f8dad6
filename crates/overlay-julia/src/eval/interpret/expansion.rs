//! Expands packages' macros, and makes what it can of the calls that cannot be expanded.
//!
//! 1. Search the macro's source. One that leads to an overlay is a *wrapper*.
//! 2. Run its body: a wrapper's to the end, any other's as a guess with few steps.
//! 3. Evaluate the code that it returns.
//! 4. If that code is not known in full, evaluate the definitions in the arguments as they are
//!    written. The call is reported if the macro is a wrapper or needs a package that is absent.

use std::rc::Rc;

use overlay_model::{Cause, Subject};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::branches::condition_of;
use super::calls::{applicable, dispatch, invoke};
use super::forgetting::{forget_calls, forget_globals_of};
use super::macros::{MacroCall, is_standard_macro};
use super::quoting::each_code;
use super::unfollowed::suspect;
use crate::eval::absent::absent_cause;
use crate::eval::builtins::code::{new_code, thaw};
use crate::eval::effects::{Effect, Wrappers, effect_of, evaluates, reach_of_function};
use crate::eval::found::Unexpanded;
use crate::eval::modules::{Global, ModuleId};
use crate::eval::record::methods::function_named;
use crate::eval::{Binding, Context, Function, Interpreter, Result, Value};

use crate::syntax::{Expr, Signature};
use crate::term::last_name;

/// The steps that a macro which leads to no overlay gets to expand.
const STEPS_PER_GUESS: u64 = 250_000;
/// After this many failed guesses, the calls of a macro or a function are not tried.
pub const MAX_FAILURES: u32 = 8;

/// A macro is a function whose first two parameters say where it is called.
pub fn with_implicit_parameters(signature: &Expr) -> Expr {
    let (head, parts, place) = match (signature.parts(), signature.place()) {
        ((head, parts @ [_, ..]), Some(place)) => (head, parts, place),
        _ => return signature.clone(),
    };
    let start = match head {
        "call" => vec![
            parts[0].clone(),
            Expr::symbol("__source__"),
            Expr::symbol("__module__"),
        ],
        _ => vec![with_implicit_parameters(&parts[0])],
    };
    Expr::node(head, [&start, &parts[1..]].concat(), place)
}

/// Runs the macro's body on its arguments, and gives `take` the code that it returns in each build.
/// The code is a value that is not known where the body could not be followed.
fn expand(
    vm: &mut Interpreter,
    function: &Rc<Function>,
    call: MacroCall,
    take: &mut dyn FnMut(&mut Interpreter, &Expr, ModuleId) -> Result,
) -> Result {
    let is_wrapper = effect_of(vm, function) == Effect::Overlays;
    let mut args = vec![Value::line_number(), Value::Module(call.context.target)];
    args.extend(call.args.iter().map(|it| thaw(vm.rt(), it)));
    let methods = applicable(vm, function, args.len())?;
    let failures = vm.failed_guesses.get(&function.path).copied().unwrap_or(0);
    if failures >= MAX_FAILURES && !is_wrapper {
        return Ok(Value::Unknown);
    }
    dispatch(vm, &methods, &args, &mut |vm, method| {
        let run = |vm: &mut Interpreter| invoke(vm, method, &args, &[]);
        let was_thorough = std::mem::replace(&mut vm.frame.is_thorough, is_wrapper);
        let code = match is_wrapper {
            true => {
                let _paused = vm.budget.pause_guess();
                Some(run(vm)?)
            }
            false => vm.guess(STEPS_PER_GUESS, run)?,
        };
        vm.frame.is_thorough = was_thorough;
        if code.is_none() || failures > 0 {
            let failures = if code.is_none() { failures + 1 } else { 0 };
            vm.failed_guesses.insert(function.path.clone(), failures);
        }
        each_code(vm, code.unwrap_or(Value::Unknown), &mut |vm, code| {
            take(vm, code, method.context.module)
        })
    })
}

pub fn package_macro(vm: &mut Interpreter, function: &Rc<Function>, call: MacroCall) -> Result {
    let is_wrapper = effect_of(vm, function) == Effect::Overlays;
    let has_definition = call
        .args
        .iter()
        .any(|it| has_definition(&vm.found.wrappers, it));
    let outer_site = vm.frame.site;
    vm.frame.site = outer_site.or(Some((call.place, vm.flow.live)));
    let reported = vm.found.unread.len();
    let (mut is_expanded, mut has_holes) = (false, false);
    let value = expand(vm, function, call, &mut |vm, code, home| {
        let is_whole = !has_hole(vm, code);
        has_holes |= !is_whole;
        // The definitions as they are written say more than an expansion with parts missing.
        if vm.splices.is_hole(code) || (!is_whole && has_definition && !is_wrapper) {
            return Ok(Value::Unknown);
        }
        is_expanded = true;
        let context = call.context.expansion(home, vm.flow.live);
        // Hygiene renames the functions in a block, but not one that is the whole expansion.
        if let Some((signature, _)) = code.as_method()
            && let Some(Expr::Symbol(name)) = Signature::of(signature).callee
        {
            let function = function_named(vm, name, &Context::top(home), Binding::Global);
            context.declare(name, function);
        }
        vm.eval(code, &context)
    })?;
    vm.frame.site = outer_site;
    if is_expanded && !has_holes {
        return Ok(value);
    }
    if vm.frame.calls > 0 && !is_wrapper {
        return eval_arguments(vm, call);
    }
    vm.modules[call.context.target]
        .coverage
        .has_unexpanded_macros = true;
    forget_globals_of(vm, function);
    let absent = absent_cause(reach_of_function(vm, function).absent.iter().cloned());
    let is_suspect = is_wrapper || absent.is_some();
    if is_suspect && vm.found.unread.len() == reported {
        let cause = absent.unwrap_or_else(beyond_evaluation);
        let subject = Subject::MacroCall(call.name.to_string());
        suspect(vm, call.place, subject, cause);
    }
    match is_expanded {
        true => Ok(value),
        false => eval_unexpanded(vm, call),
    }
}

pub fn beyond_evaluation() -> Cause {
    Cause::MacroFailed("the macro's body is beyond what is evaluated here".into())
}

/// Whether a part of `code` that could bear on a definition is not known. A method's body, defaults,
/// keywords and names of parameters cannot.
fn has_hole(vm: &Interpreter, code: &Expr) -> bool {
    match (code.as_method(), code.parts()) {
        _ if code.as_node().is_none_or(|it| !it.has_value) => vm.splices.is_hole(code),
        (Some((signature, _)), _) => {
            let signature = Signature::of(signature);
            let types = (signature.parameters.iter()).filter_map(|it| it.annotation.or(it.pattern));
            let parts = signature.callee.into_iter().chain(signature.variables);
            parts.chain(types).any(|it| has_hole(vm, it))
        }
        (_, ("macrocall", [name, _, args @ ..])) => {
            has_hole(vm, name) || args.iter().any(|it| has_hole(vm, it))
        }
        (_, (_, parts)) => parts.iter().any(|it| has_hole(vm, it)),
    }
}

fn has_definition(wrappers: &Wrappers, code: &Expr) -> bool {
    match code.parts() {
        ("block", statements) => statements.iter().any(|it| has_definition(wrappers, it)),
        _ => {
            is_declaration(code)
                || evaluates(code)
                || wrappers.method_in(code).is_some()
                || wrappers.are_in(code)
        }
    }
}

fn is_declaration(code: &Expr) -> bool {
    code.as_method().is_some()
        || matches!(
            code.parts().0,
            "struct"
                | "abstract"
                | "primitive"
                | "using"
                | "import"
                | "export"
                | "public"
                | "const"
                | "macro"
                | "module"
                | "macrocall"
        )
}

/// A macro whose source could not be searched.
pub fn suspect_macro(vm: &mut Interpreter, call: MacroCall, cause: Cause) -> Result {
    if vm.frame.calls > 0 {
        return eval_arguments(vm, call);
    }
    if call
        .args
        .iter()
        .any(|it| is_foreign_method(vm, it, call.context))
    {
        vm.found.given_foreign_method.insert(vm.written(call.place));
    }
    // What looks like a macro in another's arguments may be only a word of that one's language.
    let is_in_arguments = vm
        .frame
        .unexpanded
        .as_ref()
        .is_some_and(|it| !it.is_in_file);
    if !(is_in_arguments && cause == Cause::MacroNotFound) || vm.found.wrappers.contains(call.name)
    {
        suspect(
            vm,
            call.place,
            Subject::MacroCall(call.name.to_string()),
            cause,
        );
    }
    eval_unexpanded(vm, call)
}

/// Whether `code` defines a method for a function that is qualified or imported.
fn is_foreign_method(vm: &Interpreter, code: &Expr, context: &Context) -> bool {
    let (code, context) = context.unescape(code);
    let method = vm.found.wrappers.method_in(code).and_then(Expr::as_method);
    match method.and_then(|(signature, _)| Signature::of(signature).callee) {
        Some(Expr::Symbol(name)) => {
            let global = vm.modules[context.target].globals.get(name);
            matches!(global, Some(Global::Imported(_) | Global::Forwarded(..)))
        }
        callee => callee.is_some(),
    }
}

/// Evaluates the definitions in the arguments of a package's macro, which may drop or change them.
pub fn eval_unexpanded(vm: &mut Interpreter, call: MacroCall) -> Result {
    vm.modules[call.context.target]
        .coverage
        .has_unexpanded_macros |= vm.frame.calls == 0;
    let unexpanded = Unexpanded {
        name: call.name.clone(),
        place: call.place,
        is_in_file: false,
    };
    under_unexpanded(vm, unexpanded, |vm| eval_arguments(vm, call))
}

pub fn under_unexpanded(
    vm: &mut Interpreter,
    unexpanded: Unexpanded,
    work: impl FnOnce(&mut Interpreter) -> Result,
) -> Result {
    let outer = vm.frame.unexpanded.replace(unexpanded);
    let value = work(vm);
    vm.frame.unexpanded = outer;
    value
}

/// A macro's arguments may be in a language of its own, so only what defines things is evaluated.
pub fn eval_arguments(vm: &mut Interpreter, call: MacroCall) -> Result {
    for arg in call.args {
        let (arg, context) = call.context.unescape(arg);
        if let ("block" | "toplevel", args) = arg.parts() {
            vm.deeper(|vm| {
                eval_arguments(
                    vm,
                    MacroCall {
                        args,
                        context,
                        ..call
                    },
                )
            })?;
        } else if vm.frame.calls == 0 && has_definition(&vm.found.wrappers, arg) {
            vm.eval(arg, context)?;
        } else {
            forget_calls(vm, arg, context);
            if vm.frame.calls == 0 {
                add_names_in(arg, &mut vm.modules[context.target].coverage.mentioned);
            }
        }
    }
    Ok(Value::Unknown)
}

pub fn add_names_in(expr: &Expr, names: &mut FxHashSet<SmolStr>) {
    expr.walk(&mut |it| {
        names.extend(it.as_symbol().cloned());
        !it.is_deferred()
    });
}

/// The code that a macro around a definition stands for, in the caller's own terms. `None` unless
/// the macro is one of Base's, which keep the signature, or returns one piece of escaped code.
pub fn annotated_code(
    vm: &mut Interpreter,
    expr: &Expr,
    context: &Context,
) -> Result<Option<Expr>> {
    let (("macrocall", [name, _, args @ ..]), Some(place)) = (expr.parts(), expr.place()) else {
        return Ok(None);
    };
    let function = match vm.eval(name, context)? {
        Value::Outside(name)
            if is_standard_macro(&name)
                && !vm.found.wrappers.contains(name.name())
                && name.name() != "@eval" =>
        {
            return Ok(args.last().cloned());
        }
        Value::Function(function) if effect_of(vm, &function) != Effect::Overlays => function,
        _ => return Ok(None),
    };
    let (name, mut results) = (&last_name(&function.path).into(), Vec::new());
    expand(
        vm,
        &function,
        MacroCall {
            name,
            args,
            place,
            context,
        },
        &mut |vm, code, _| {
            results.push(match code.parts() {
                ("escape", [inner]) if !has_hole(vm, inner) => Some(inner.clone()),
                _ => None,
            });
            Ok(Value::Nothing)
        },
    )?;
    Ok(results.pop().flatten().filter(|_| results.is_empty()))
}

/// As much of `macroexpand` as a wrapper needs to find the definitions in its argument.
pub fn macroexpand(vm: &mut Interpreter, expr: &Expr, context: &Context) -> Result {
    let _level = vm.budget.descend()?;
    match (expr.parts(), expr.place()) {
        (("block", statements), Some(place)) => {
            let statements = statements.iter().map(|it| macroexpand(vm, it, context));
            let statements: Vec<Value> = statements.collect::<Result<_>>()?;
            Ok(new_code(vm.rt(), "block", statements, place))
        }
        (("macrocall", [name, _, inner]), _)
            if name.last_name().is_some_and(|it| it == "@static") =>
        {
            expand_static(vm, inner, context)
        }
        _ => match annotated_code(vm, expr, context)? {
            Some(inner) => macroexpand(vm, &inner, context),
            None => Ok(thaw(vm.rt(), expr)),
        },
    }
}

fn expand_static(vm: &mut Interpreter, conditional: &Expr, context: &Context) -> Result {
    let ("if" | "elseif", [test, arms @ ..]) = conditional.parts() else {
        return macroexpand(vm, conditional, context);
    };
    let holds = condition_of(vm, test, context)?;
    vm.fork(&[holds, !holds], &mut |vm, at| match arms.get(at) {
        Some(arm) => vm.deeper(|vm| expand_static(vm, arm, context)),
        None => Ok(Value::Nothing),
    })
}
