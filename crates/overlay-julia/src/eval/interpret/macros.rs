//! Macro calls: Base's that matter here, and packages' own, whose bodies are evaluated.

use std::path::Path;
use std::rc::Rc;

use overlay_model::{Cause, Place, Subject};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::branches::{condition_of, rule_out};
use super::callbacks::eval_in;
use super::calls::{applicable, dispatch, invoke};
use super::loading::{Import, eval_import};
use super::quoting::{each_code, interpolate};
use super::variables::{forget_changes, set_variable};
use crate::eval::builtins::code::{new_code, thaw};
use crate::eval::effects::Effect;
use crate::eval::found::Found;
use crate::eval::record::base_macros::{define_enum, defining_macro};
use crate::eval::record::overlays::{declare_table, define_overlay, overlay_in_unknown_table};
use crate::eval::{Binding, Context, Function, Interpreter, Method, Result, Value};
use crate::library::is_standard;
use crate::syntax::{Expr, Node};
use crate::term::{Outside, last_name, root};

/// The steps that a macro which leads to no overlay gets to expand.
const STEPS_PER_GUESS: u64 = 250_000;

/// Base's macros that stand for their last argument.
const TRANSPARENT: &str = "@static @inline @noinline @inbounds @doc @__doc__ @time @show \
    @assume_effects @propagate_inbounds @nospecialize @generated @constprop @pure";

#[derive(Clone, Copy)]
pub struct MacroCall<'a> {
    /// The name under which the macro was defined, such as `@inline`.
    pub name: &'a SmolStr,
    pub args: &'a [Expr],
    pub place: Place,
    pub context: &'a Context,
}

pub fn macro_call(vm: &mut Interpreter, node: &Node, context: &Context) -> Result {
    let ([written, _, args @ ..], place) = (&node.args[..], node.place) else {
        return Ok(Value::Unknown);
    };
    let callee = vm.eval(written, context)?;
    vm.found.reached.insert(place);
    vm.split(callee, &mut |vm, callee| {
        let name = &match &callee {
            Value::Function(function) => SmolStr::new(last_name(&function.path)),
            Value::Outside(name) => name.name().into(),
            _ => written.last_name().cloned().unwrap_or_default(),
        };
        let call = MacroCall {
            name,
            args,
            place,
            context,
        };
        match (well_known_macro(vm, call)?, &callee) {
            (Some(value), _) => Ok(value),
            (_, Value::Function(function)) => package_macro(vm, function, call),
            (_, Value::Outside(outside)) => outside_macro(vm, outside, call),
            _ if vm.found.wrappers.contains(name) => {
                macro_failed(vm, name, place);
                Ok(Value::Unknown)
            }
            _ => eval_unexpanded(vm, call),
        }
    })
}

/// Macros that mean the same in every package that has one of the name.
fn well_known_macro(vm: &mut Interpreter, call: MacroCall) -> Result<Option<Value>> {
    match (call.name.as_str(), call.args) {
        ("@reexport", [statement]) => reexport(vm, statement, call.context)?,
        ("@enum" | "@cenum", _) => define_enum(vm, call)?,
        ("@v_str" | "@sv_str", [Expr::Text(text)]) => {
            let version = crate::version::parse(text).map(Rc::new);
            return Ok(Some(version.map_or(Value::Unknown, Value::Version)));
        }
        ("@public", names) => {
            rule_out(vm, names);
            let public = &mut vm.modules[call.context.target].public;
            names.iter().for_each(|it| add_names_in(it, public));
        }
        _ => return Ok(None),
    }
    Ok(Some(Value::Nothing))
}

fn add_names_in(expr: &Expr, names: &mut FxHashSet<SmolStr>) {
    expr.walk(&mut |it| {
        names.extend(it.as_symbol().cloned());
        true
    });
}

fn reexport(vm: &mut Interpreter, statement: &Expr, context: &Context) -> Result<()> {
    match statement.parts() {
        ("block", statements) => statements
            .iter()
            .try_for_each(|it| reexport(vm, it, context))?,
        ("using" | "import", items) => {
            drop(eval_import(vm, Import::Reexport, items, context.target)?)
        }
        _ => {
            let defined = vm.eval(statement, context)?;
            let module = &mut vm.modules[context.target];
            module.usings.push(defined.clone());
            module.reexports.push(defined);
        }
    }
    Ok(())
}

fn outside_macro(vm: &mut Interpreter, outside: &Outside, call: MacroCall) -> Result {
    if let Some(value) = defining_macro(vm, call)? {
        return Ok(value);
    }
    let (place, context) = (call.place, call.context);
    let file = || &vm.sources.files[place.file].path;
    let text = |path: &Path| Value::Text(path.to_string_lossy().into());
    match (call.name.as_str(), call.args) {
        ("@overlay" | "@consistent_overlay", [table, definition]) => {
            define_overlay(vm, table, definition, place, context)
        }
        ("@MethodTable", [name]) => Ok(declare_table(vm, name, place, context)),
        ("@eval", [module @ .., code]) => {
            let module = module
                .first()
                .map_or(Ok(Value::Module(context.target)), |it| vm.eval(it, context))?;
            let code = interpolate(vm, code, context)?;
            eval_in(vm, &module, &code, context)
        }
        ("@raw_str", [text]) => vm.eval(text, context),
        ("@__MODULE__", []) => Ok(Value::Module(context.target)),
        ("@__FILE__", []) => Ok(text(file())),
        ("@__DIR__", []) => Ok(file().parent().map_or(Value::Unknown, text)),
        ("@gensym", names) => {
            for name in names.iter().filter_map(Expr::as_symbol) {
                let symbol = vm.splices.gensym();
                set_variable(vm, name, symbol, context, Binding::Nearest);
            }
            Ok(Value::Nothing)
        }
        (known, [.., last]) if TRANSPARENT.split(' ').any(|it| it == known) => {
            vm.eval(last, context)
        }
        _ => absent_macro(vm, outside, call),
    }
}

fn absent_macro(vm: &mut Interpreter, outside: &Outside, call: MacroCall) -> Result {
    let homes = outside.paths.iter().filter(|it| !is_standard(it));
    let packages: Vec<SmolStr> = homes.map(|it| root(it).into()).collect();
    if !vm.found.wrappers.contains(call.name) {
        if call.args.is_empty() && outside.paths.len() == 1 {
            let known = &mut vm.modules[call.context.target].unexpanded;
            known.extend(packages.into_iter().find(|it| !known.contains(it)));
        }
        return eval_unexpanded(vm, call);
    }
    rule_out(vm, call.args);
    let packages: Vec<String> = packages.iter().map(ToString::to_string).collect();
    let cause = match packages.is_empty() {
        true => Cause::MacroNotFound,
        false => Cause::Absent {
            packages,
            detail: None,
        },
    };
    vm.unread(call.place, Subject::MacroCall(call.name.to_string()), cause);
    match (call.name.as_str(), call.args) {
        ("@device_override", [method]) if vm.found.wrappers.method_in(method).is_some() => {
            overlay_in_unknown_table(vm, method, call)
        }
        // This kind defines an ordinary method too.
        (name, _) if name.contains("device_function") => eval_unexpanded(vm, call),
        _ => Ok(Value::Unknown),
    }
}

/// Runs the macro's body on its arguments, then evaluates the code that it returns.
fn package_macro(vm: &mut Interpreter, function: &Function, call: MacroCall) -> Result {
    let (methods, context) = (applicable(vm, function, call.args.len())?, call.context);
    let wrappers = &mut vm.found.wrappers;
    let is_wrapper = wrappers.effect(function, &vm.modules, vm.budget) == Effect::Overlays;
    if !is_wrapper && (call.args.last()).is_some_and(|it| wrappers.method_in(it).is_some()) {
        return eval_unexpanded(vm, call);
    }
    let values = call.args.iter().map(|it| thaw(vm.rt(), it));
    let values: Vec<Value> = values.collect::<Result<_>>()?;
    let given = [
        ("__module__".into(), Value::Module(context.target)),
        ("__source__".into(), Value::Nothing),
    ];
    let (outer_site, was_thorough) = (vm.frame.site, vm.frame.is_thorough);
    vm.frame.site = outer_site.or(Some((call.place, vm.flow.live)));
    let size = |it: &Found| it.overlays.len() + it.tables.len() + it.unread.len();
    let (before, mut is_expanded, mut has_holes) = (size(&vm.found), false, false);
    let value = dispatch(vm, &methods, &values, &mut |vm, method: &Method| {
        let expand = |vm: &mut Interpreter| invoke(vm, method, &values, &given);
        vm.frame.is_thorough = is_wrapper;
        let code = match is_wrapper {
            true => Some(expand(vm)?),
            false => vm.guess(STEPS_PER_GUESS, expand)?,
        };
        vm.frame.is_thorough = was_thorough;
        each_code(vm, code.unwrap_or(Value::Unknown), &mut |vm, code| {
            is_expanded |= !vm.splices.is_hole(code);
            has_holes |= code.has_value(&|it| vm.splices.is_hole(it));
            let inside = context.expansion(method.context.module, vm.flow.live);
            vm.eval(code, &inside)
        })
    })?;
    if is_wrapper && (has_holes || !is_expanded) && size(&vm.found) == before {
        macro_failed(vm, call.name, call.place);
    }
    vm.frame.site = outer_site;
    match is_expanded {
        true => Ok(value),
        false => eval_unexpanded(vm, call),
    }
}

/// Makes what it can of the arguments of a macro that is not expanded.
fn eval_unexpanded(vm: &mut Interpreter, call: MacroCall) -> Result {
    let context = call.context;
    let outer = vm.frame.unexpanded.replace(call.name.clone());
    for arg in call.args {
        match (vm.found.wrappers.method_in(arg), arg.parts().0) {
            (Some(method), _) => drop(vm.eval(method, context)?),
            (_, "struct" | "abstract" | "using" | "import" | "export" | "public" | "const") => {
                drop(vm.eval(arg, context)?)
            }
            _ if context.is_global() => {
                forget_changes(vm, arg, context);
                let size = arg.as_node().map_or(0, |it| it.size as usize);
                vm.budget.spend(size / 16)?;
                add_names_in(arg, &mut vm.modules[context.target].coverage.mentioned);
            }
            _ => {}
        }
    }
    vm.frame.unexpanded = outer;
    Ok(Value::Unknown)
}

/// As much of `macroexpand` as a wrapper needs to find the definitions in its argument.
pub fn macroexpand(vm: &mut Interpreter, expr: &Expr, context: &Context) -> Result {
    if let Some(method) = vm.found.wrappers.method_in(expr) {
        return thaw(vm.rt(), method);
    }
    vm.deeper(|vm| match (expr.parts(), expr.place()) {
        (("block", statements), Some(place)) => {
            let statements: Vec<Value> = statements
                .iter()
                .map(|it| macroexpand(vm, it, context))
                .collect::<Result<_>>()?;
            Ok(new_code(vm.rt(), "block", statements, place))
        }
        (("macrocall", [name, _, inner]), _)
            if name.last_name().is_some_and(|it| it == "@static") =>
        {
            expand_static(vm, inner, context)
        }
        _ => thaw(vm.rt(), expr),
    })
}

fn expand_static(vm: &mut Interpreter, conditional: &Expr, context: &Context) -> Result {
    let ("if" | "elseif", [test, arms @ ..]) = conditional.parts() else {
        return macroexpand(vm, conditional, context);
    };
    let holds = condition_of(vm, test, context)?;
    vm.fork(&[holds, !holds], &mut |vm, at| {
        arms.get(at).map_or(Ok(Value::Nothing), |arm| {
            vm.deeper(|vm| expand_static(vm, arm, context))
        })
    })
}

pub fn macro_failed(vm: &mut Interpreter, name: &str, place: Place) {
    let cause = Cause::MacroFailed("the macro's body is beyond what is evaluated here".into());
    vm.unread(place, Subject::MacroCall(name.into()), cause);
}
