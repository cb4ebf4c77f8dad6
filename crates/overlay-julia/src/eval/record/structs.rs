//! Declarations of types.

use super::constructors::Struct;
use crate::eval::builtins::types::type_value;
use crate::eval::interpret::types::{under, with_type_variables};
use crate::eval::interpret::variables::set_variable;
use crate::eval::{Binding, Context, Interpreter, Result, Value};
use crate::syntax::{Expr, Node};
use crate::term::{Term, TypeDeclaration};

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Abstract,
    Plain,
    Mutable,
}

/// Declares the type of a `struct`, and defines its constructors.
pub fn define_struct(vm: &mut Interpreter, node: &Node, context: &Context) -> Result {
    declare_struct(vm, node, context)?;
    if let Some(declared) = Struct::of(vm, node, context) {
        declared.define_constructors(vm)?;
    }
    Ok(Value::Nothing)
}

pub fn declare_struct(vm: &mut Interpreter, node: &Node, context: &Context) -> Result {
    match &node.args[..] {
        [Expr::Bool(true), header, ..] => declare_type(vm, header, Form::Mutable, context),
        [_, header, ..] => declare_type(vm, header, Form::Plain, context),
        _ => Ok(Value::Unknown),
    }
}

pub fn declare_type(vm: &mut Interpreter, header: &Expr, form: Form, context: &Context) -> Result {
    let (header, context) = context.unescape(header);
    let (head, parent) = match header.parts() {
        ("<:", [head, parent]) => (head, Some(parent)),
        _ => (header, None),
    };
    let (name, parameters) = match head.parts() {
        ("curly", [name, parameters @ ..]) => (name, parameters),
        _ => (head, &[][..]),
    };
    let Some(name) = context.unescape(name).0.as_symbol() else {
        vm.modules[context.target].coverage.has_gaps = true;
        return Ok(Value::Nothing);
    };
    let path = vm.modules.path_in(context.target, name);
    if form == Form::Mutable {
        vm.found.mutable_types.insert(path.clone());
    }
    with_type_variables(vm, parameters, context, |vm, variables| {
        let parameters: Vec<u32> = variables.iter().map(|it| it.id).collect();
        let arguments = parameters.iter().map(|&id| Term::Variable(id)).collect();
        let whole = under(variables, Some(Term::Declared(path.clone(), arguments)));
        let whole = whole.unwrap_or_else(|| Term::Unseen(path.clone(), Vec::new()));
        let value = type_value(vm.rt(), Some(whole))?;
        set_variable(vm, name, value, context, Binding::Constant);
        let parent = match parent {
            Some(parent) => vm.eval(parent, context)?.term(),
            None => Some(Term::Any),
        };
        let is_abstract = form == Form::Abstract;
        let declaration = TypeDeclaration {
            parameters,
            is_abstract,
            parent,
        };
        vm.library.declare(path.clone(), declaration);
        Ok(Value::Nothing)
    })
}
