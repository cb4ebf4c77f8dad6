//! Reading, declaring and assigning variables.

use overlay_model::Cond;
use smol_str::{SmolStr, format_smolstr};

use super::expr::{field_of, index_scope};
use super::forgetting::forget_inside;
use super::types::where_type;
use crate::eval::aliases::alias_of_parts;
use crate::eval::builtins::code::args_of;
use crate::eval::builtins::lists::{elements_of, replace_elements, set_element, values_of};

use crate::eval::modules::{Global, ModuleId};
use crate::eval::record::methods::define_method;
use crate::eval::{Binding, Context, Interpreter, Result, Value, always};
use crate::syntax::Expr;

pub fn variable_value(vm: &mut Interpreter, name: &SmolStr, context: &Context) -> Value {
    let type_variable = vm.frame.type_variables.iter().rfind(|(it, _)| it == name);
    let local = type_variable
        .map(|(_, value)| value.clone())
        .or_else(|| context.local(name));
    let value = local.unwrap_or_else(|| vm.modules.global(context.module, name, vm.library));
    vm.flow.narrow(value)
}

pub fn assignment(
    vm: &mut Interpreter,
    pattern: &Expr,
    value: &Expr,
    context: &Context,
    binding: Binding,
) -> Result {
    // `Alias{T} = Vector{T}` is short for `Alias = Vector{T} where T`.
    let (pattern, value) = match pattern.parts() {
        ("curly", [name, variables @ ..]) => (name, where_type(vm, value, variables, context)?),
        _ => (pattern, vm.eval(value, context)?),
    };
    assign(vm, pattern, value.clone(), context, binding)?;
    Ok(value)
}

pub fn eval_declaration(
    vm: &mut Interpreter,
    keyword: &str,
    inner: &Expr,
    context: &Context,
) -> Result {
    let binding = match keyword {
        "const" => Binding::Constant,
        "global" => Binding::Global,
        _ => Binding::Local,
    };
    let (inner, context) = context.unescape(inner);
    match inner.parts() {
        _ if inner.as_method().is_some() => define_method(vm, inner, context, binding),
        ("=", [pattern, value]) => assignment(vm, pattern, value, context, binding),
        ("const" | "global", [inner]) => eval_declaration(vm, "const", inner, context),
        (update, [pattern, change])
            if let (Some(operator), Some(place)) = (update.strip_suffix('='), inner.place()) =>
        {
            let operands = vec![Expr::symbol(operator), pattern.clone(), change.clone()];
            assignment(
                vm,
                pattern,
                &Expr::node("call", operands, place),
                context,
                binding,
            )
        }
        _ if binding == Binding::Local => {
            assign(vm, inner, Value::error(), context, binding)?;
            Ok(Value::Nothing)
        }
        _ => {
            let names = match inner.parts() {
                ("tuple", names) => names,
                _ => std::slice::from_ref(inner),
            };
            for name in names.iter().filter_map(Expr::as_symbol) {
                context.declare_global(name);
                vm.modules[context.target].declared.insert(name.clone());
            }
            Ok(Value::Nothing)
        }
    }
}

pub fn let_block(vm: &mut Interpreter, bindings: &Expr, body: &Expr, context: &Context) -> Result {
    let inner = context.nested(vm.flow.live);
    let bindings = match bindings.parts() {
        ("block", bindings) => bindings,
        _ => std::slice::from_ref(bindings),
    };
    for binding in bindings {
        eval_declaration(vm, "local", binding, &inner)?;
    }
    vm.eval(body, &inner)
}

pub fn assign(
    vm: &mut Interpreter,
    pattern: &Expr,
    value: Value,
    context: &Context,
    binding: Binding,
) -> Result<()> {
    vm.budget.spend(1)?;
    let (pattern, context) = context.unescape(pattern);
    match pattern.parts() {
        ("::", [inner, _]) => assign(vm, inner, value, context, binding)?,
        ("tuple", patterns) => destructure(vm, patterns, value, context, binding)?,
        ("ref", [of, keys @ ..]) => {
            let of = vm.eval(of, context)?;
            vm.split(of, &mut |vm, of| {
                match &vm.eval_all(keys, &index_scope(vm, &of, context))?[..] {
                    [key] if !of.is_unknown() => {
                        set_element(vm.rt(), &of, key.clone(), value.clone())?
                    }
                    _ => forget_inside(vm, "setindex!", &of, 0),
                }
                Ok(Value::Nothing)
            })?;
        }
        (".", parts @ [_, _]) => {
            let parts = vm.eval_all(parts, context)?;
            vm.split_all(&parts, &mut |vm, parts| {
                set_field(vm, &parts[0], &parts[1], value.clone())
            })?;
        }
        _ => {
            if let Some(name) = pattern.as_symbol() {
                set_variable(vm, name, value, context, binding);
            }
        }
    }
    Ok(())
}

fn destructure(
    vm: &mut Interpreter,
    patterns: &[Expr],
    value: Value,
    context: &Context,
    binding: Binding,
) -> Result<()> {
    if let [fields] = patterns
        && let ("parameters", fields) = fields.parts()
    {
        for (field, name) in fields.iter().filter_map(|it| Some((it, it.as_symbol()?))) {
            let part = field_of(vm, value.clone(), name)?;
            assign(vm, field, part, context, binding)?;
        }
        return Ok(());
    }
    for (at, pattern) in patterns.iter().enumerate() {
        let rest = match pattern.parts() {
            ("...", [rest]) => Some(rest),
            _ => None,
        };
        let part = vm.split(value.clone(), &mut |vm, value| {
            let parts = values_of(vm.rt(), &value)?;
            let part = parts.and_then(|parts| match rest {
                Some(_) => Some(Value::Tuple(parts.get(at..)?.into())),
                None => parts.get(at).cloned(),
            });
            Ok(part.unwrap_or_else(|| alias_of_parts([&value])))
        })?;
        assign(vm, rest.unwrap_or(pattern), part, context, binding)?;
    }
    Ok(())
}

pub fn set_variable(
    vm: &mut Interpreter,
    name: &SmolStr,
    value: Value,
    context: &Context,
    binding: Binding,
) {
    if let Some(scope) = context.scope_for(name, binding) {
        return scope.assign(name, value, &vm.flow);
    }
    vm.modules[context.target].has_type_in_variable |= binding != Binding::Constant
        && matches!(value, Value::Type(_) | Value::Outside(_) | Value::Choice(_));
    // A global's first value can go by the global's name, since a later one replaces that too.
    let is_first = !vm.modules[context.target].globals.contains_key(name);
    let value = match value {
        Value::Unknown if binding == Binding::Constant || is_first => Value::Symbolic(
            format_smolstr!("{}.{name}", vm.modules[context.target].path),
        ),
        value => value,
    };
    set_global(vm, context.target, name, value);
}

pub fn set_global(vm: &mut Interpreter, module: ModuleId, name: &SmolStr, value: Value) {
    let (old, defined) = match vm.modules[module].globals.get(name) {
        Some(Global::Own(old, defined)) => (Some(old.clone()), *defined),
        Some(_) => (
            Some(vm.modules.global(module, name, vm.library)),
            Cond::ALWAYS,
        ),
        None => (None, Cond::NEVER),
    };
    vm.modules[module].reassignments += u32::from(defined == Cond::ALWAYS);
    let value = vm.flow.updated(old, value, vm.modules[module].born);
    let defined = vm.flow.conditions.builds.or(defined, vm.flow.live);
    vm.modules[module]
        .globals
        .insert(name.clone(), Global::Own(value, defined));
}

fn set_field(vm: &mut Interpreter, of: &Value, name: &Value, value: Value) -> Result {
    let (rt, Value::Symbol(name)) = (vm.rt(), name) else {
        return Ok(Value::Nothing);
    };
    match (of, name.as_str(), &value) {
        (Value::Module(module), ..) => set_global(vm, *module, name, value),
        (Value::Alias(_), ..) => forget_inside(vm, "setproperty!", of, 0),
        (Value::Object(object), ..) => {
            for (_, field) in object
                .fields
                .borrow_mut()
                .iter_mut()
                .filter(|it| it.0 == *name)
            {
                *field = rt
                    .flow
                    .updated(Some(field.clone()), value.clone(), object.born);
            }
        }
        (Value::Code(code), "head", Value::Symbol(head)) if code.born == rt.flow.live => {
            // Code whose arguments were never asked for would go back to its source, with the old head.
            args_of(rt, code);
            code.head.replace(head.clone());
        }
        (Value::Code(code), ..) => {
            let args = elements_of(rt, &value)?.filter(|_| name == "args");
            replace_elements(
                rt,
                args_of(rt, code),
                args.unwrap_or_else(|| always([Value::Unknown])),
            );
        }
        _ => {}
    }
    Ok(Value::Nothing)
}
