//! Widely used macros of other packages that define methods. What they define is known without
//! their source, which is often not at hand.

use overlay_model::Maker;

use super::base_macros::{base, base_value, generate};
use super::constructors::Struct;
use super::layouts::add_layout;
use super::methods::define;
use super::structs::declare_struct;
use crate::eval::interpret::macros::MacroCall;
use crate::eval::{Binding, Interpreter, Result, Value};
use crate::syntax::Expr;
use crate::term::root;

/// Tells whether the call was of one of these macros.
pub fn define_by_package_macro(
    vm: &mut Interpreter,
    callee: &Value,
    call: MacroCall,
) -> Result<bool> {
    let is_from = |package: &str| match callee {
        Value::Function(function) => root(&function.path) == package,
        Value::Outside(name) => name.paths.iter().any(|it| root(it) == package),
        _ => false,
    };
    // MacroTools does not export its `@forward`, and other packages export a different one.
    let is_by_using = matches!(callee, Value::Outside(name) if name.by_using);
    match (call.name.as_str(), call.args) {
        ("@with_kw" | "@with_kw_noshow", [definition]) if is_from("Parameters") => {
            with_keywords(vm, definition, call)
        }
        ("@forward", [field, functions])
            if is_from("Lazy") || (is_from("MacroTools") && !is_by_using) =>
        {
            forward(vm, field, functions, call)
        }
        _ => Ok(false),
    }
}

fn with_keywords(vm: &mut Interpreter, definition: &Expr, call: MacroCall) -> Result<bool> {
    let Some(node) = definition.as_node().filter(|it| it.head == "struct") else {
        return Ok(false);
    };
    add_layout(vm, definition, call.context);
    declare_struct(vm, node, call.context)?;
    if let Some(declared) = Struct::of(vm, node, call.context) {
        declared.define_with_kw_constructors(vm)?;
        let ty = vm.splices.embed(declared.ty.clone());
        generate(vm, declared.ty.clone(), [ty.clone()], "@with_kw", call);
        if call.name == "@with_kw" {
            generate(
                vm,
                base_value("show"),
                [base(vm, "IO"), ty],
                "@with_kw",
                call,
            );
        }
    }
    Ok(true)
}

/// `@forward T.field f, g` defines `f(::T, args...)` and the same for `g`.
fn forward(vm: &mut Interpreter, field: &Expr, functions: &Expr, call: MacroCall) -> Result<bool> {
    let (".", [ty, _]) = field.parts() else {
        return Ok(false);
    };
    let functions = match functions.parts() {
        ("tuple", functions) => functions,
        _ => std::slice::from_ref(functions),
    };
    let body = vm.splices.embed(Value::Unknown);
    for function in functions {
        let node = |head, args| Expr::node(head, args, function.place().unwrap_or(call.place));
        let (first, rest) = (
            node("::", vec![ty.clone()]),
            node("...", vec![Expr::symbol("args")]),
        );
        let signature = node("call", vec![function.clone(), first, rest]);
        define(
            vm,
            &signature,
            &body,
            call.context,
            Binding::Nearest,
            Maker::Macro("@forward"),
        )?;
    }
    Ok(true)
}
