//! Base's macros that define types and methods.

use super::structs::{Form, declare_type};
use crate::eval::interpret::macros::MacroCall;
use crate::eval::interpret::variables::set_variable;
use crate::eval::{Binding, Interpreter, Result, Value};
use crate::syntax::Expr;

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
    let header = Expr::node("<:", vec![name_in(header), unknown_parent], call.place);
    declare_type(vm, &header, Form::Plain, context)?;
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
