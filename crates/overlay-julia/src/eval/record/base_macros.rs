//! Base's macros that define types and methods.

use overlay_model::Maker;

use super::constructors::Struct;
use super::methods::define;
use super::ordinary::{Declaration, record};
use super::structs::{Form, declare_type};
use crate::eval::interpret::macros::MacroCall;
use crate::eval::interpret::variables::set_variable;
use crate::eval::{Binding, Interpreter, Result, Value};
use crate::syntax::Expr;
use crate::term::Outside;

/// `None` if the call is not of one of these macros.
pub fn defining_macro(vm: &mut Interpreter, call: MacroCall) -> Result<Option<Value>> {
    match (call.name.as_str(), call.args) {
        ("@kwdef", [definition]) => define_with_keywords(vm, definition, call)?,
        ("@deprecate", [old, _, export @ ..]) => deprecate(vm, old, export.first(), call)?,
        ("@deprecate_binding", [Expr::Symbol(old), new, export @ ..]) => {
            let value = vm.eval(new, call.context)?;
            set_variable(vm, old, value, call.context, Binding::Constant);
            if matches!(export.first(), None | Some(Expr::Bool(true))) {
                (vm.modules[call.context.target].exported).insert(old.clone());
            }
        }
        ("@irrational", [Expr::Symbol(name), ..]) => define_irrational(vm, name, call),
        ("@MIME_str", [Expr::Text(name)]) => {
            let parameter = vm.splices.embed(Value::Symbol(name.clone().into()));
            let ty = Expr::node("curly", vec![base(vm, "MIME"), parameter], call.place);
            return vm.eval(&ty, call.context).map(Some);
        }
        _ => return Ok(None),
    }
    Ok(Some(Value::Nothing))
}

fn define_with_keywords(vm: &mut Interpreter, definition: &Expr, call: MacroCall) -> Result<()> {
    vm.eval(definition, call.context)?;
    let (definition, context) = call.context.unescape(definition);
    let node = definition.as_node().filter(|it| it.head == "struct");
    if let Some(defined) = node.and_then(|it| Struct::of(vm, it, context)) {
        defined.define_keyword_constructors(vm, "@kwdef");
    }
    Ok(())
}

/// `@deprecate old(x) new(x)` defines that method, and `@deprecate old new` one for any arguments.
fn deprecate(
    vm: &mut Interpreter,
    old: &Expr,
    export: Option<&Expr>,
    call: MacroCall,
) -> Result<()> {
    let node = |head, args| Expr::node(head, args, call.place);
    let signature = match call.context.unescape(old).0.parts().0 {
        "call" | "where" => old.clone(),
        _ => node(
            "call",
            vec![old.clone(), node("...", vec![Expr::symbol("args")])],
        ),
    };
    let body = vm.splices.embed(Value::Unknown);
    let maker = Maker::Macro("@deprecate");
    define(vm, &signature, &body, call.context, Binding::Global, maker)?;
    let name = crate::syntax::Signature::of(&signature).callee;
    if let (Some(Expr::Symbol(name)), None | Some(Expr::Bool(true))) = (name, export) {
        vm.modules[call.context.target]
            .exported
            .insert(name.clone());
    }
    Ok(())
}

fn define_irrational(vm: &mut Interpreter, name: &smol_str::SmolStr, call: MacroCall) {
    let parameter = vm.splices.embed(Value::Symbol(name.clone()));
    let ty = Expr::node("curly", vec![base(vm, "Irrational"), parameter], call.place);
    for target in ["Float64", "Float32", "BigFloat"] {
        generate(vm, base_value(target), [ty.clone()], "@irrational", call);
    }
    set_variable(vm, name, Value::Unknown, call.context, Binding::Constant);
}

/// Records a method of `callee` for arguments of these types.
pub fn generate(
    vm: &mut Interpreter,
    callee: Value,
    types: impl IntoIterator<Item = Expr>,
    maker: &'static str,
    call: MacroCall,
) {
    let mut signature = vec![vm.splices.embed(callee.clone())];
    signature.extend(
        types
            .into_iter()
            .map(|it| Expr::node("::", vec![it], call.place)),
    );
    let declaration = Declaration {
        signatures: vec![Expr::node("call", signature, call.place)],
        callee,
        context: call.context.clone(),
        place: vm.written(call.place),
        maker: Maker::Macro(maker),
    };
    record(vm, declaration);
}

pub fn base_value(name: &str) -> Value {
    Value::outside(Outside::of_base(name))
}

pub fn base(vm: &Interpreter, name: &str) -> Expr {
    vm.splices.embed(base_value(name))
}

fn define_enum_methods(vm: &mut Interpreter, name: &Expr, call: MacroCall) -> Result<()> {
    let ty = vm.eval(name, call.context)?;
    let of_type = vec![base(vm, "Type"), vm.splices.embed(ty.clone())];
    let of_type = Expr::node("curly", of_type, call.place);
    generate(vm, ty, [base(vm, "Integer")], "@enum", call);
    for function in ["typemin", "typemax", "instances", "Enums.namemap"] {
        generate(vm, base_value(function), [of_type.clone()], "@enum", call);
    }
    Ok(())
}

pub fn define_enum(vm: &mut Interpreter, call: MacroCall) -> Result<()> {
    let ([header, members @ ..], context) = (call.args, call.context) else {
        return Ok(());
    };
    // The name in `Name::Int8` or `member = 1`.
    let name_in = |expr: &Expr| {
        let parts = context.unescape(expr).0.parts().1;
        parts.first().unwrap_or(expr).clone()
    };
    let unknown_parent = vm.splices.embed(Value::Unknown);
    let name = name_in(header);
    let header = Expr::node("<:", vec![name.clone(), unknown_parent], call.place);
    declare_type(vm, &header, Form::Plain, context)?;
    if call.name == "@enum" {
        define_enum_methods(vm, &name, call)?;
    }
    let members = match members {
        [block] if block.parts().0 == "block" => block.parts().1,
        _ => members,
    };
    vm.budget.spend(members.len())?;
    for member in members.iter().map(name_in) {
        if let Some(name) = member.as_symbol() {
            let value = Value::Literal(vm.modules.path_in(context.target, name));
            set_variable(vm, name, value, context, Binding::Constant);
        }
    }
    Ok(())
}
