//! Type expressions: parameters, `where` and type variables.

use std::rc::Rc;
use std::sync::Arc;

use super::expr::spread;
use crate::eval::builtins::types::type_value;
use crate::eval::{Context, Interpreter, Result, Value};
use crate::syntax::Expr;
use crate::term::Term;

/// A type variable with its bounds.
pub struct Variable {
    pub id: u32,
    bounds: Option<[Term; 2]>,
}

/// `body` inside a `where` for each of `variables`, the first outermost.
pub fn under(variables: &[Variable], body: Option<Term>) -> Option<Term> {
    variables.iter().rev().try_fold(body?, |body, variable| {
        let [lower, upper] = variable.bounds.clone()?;
        Some(Term::Where(variable.id, Arc::new([lower, upper, body])))
    })
}

pub fn applied_type(vm: &mut Interpreter, head: &Expr, args: &[Expr], context: &Context) -> Result {
    // `Vector{<:Real}` is short for `Vector{T} where T <: Real`.
    if let Some(at) = args
        .iter()
        .position(|it| matches!(it.parts(), ("<:" | ">:", [_])))
    {
        return with_type_variables(vm, [&args[at]], context, |vm, variables| {
            let mut args = args.to_vec();
            args[at] = vm
                .splices
                .embed(Value::Type(Rc::new(Term::Variable(variables[0].id))));
            let body = vm.deeper(|vm| applied_type(vm, head, &args, context))?;
            vm.split(body, &mut |vm, body| {
                type_value(vm.rt(), under(variables, body.term()))
            })
        });
    }
    let mut values = vec![vm.eval(head, context)?];
    match spread(vm, args, context)?.and_then(|it| vm.flow.certain(it)) {
        Some(more) => values.extend(more),
        None => return Ok(Value::Unknown),
    }
    vm.split_all(&values, &mut |vm, values| {
        let args: Option<Vec<Term>> = values[1..].iter().map(|it| it.term()).collect();
        let special = match &values[0] {
            Value::Outside(name) => name.in_base(),
            _ => None,
        };
        let term = args.and_then(|args| match special {
            Some("Union") => Some(Term::Union(args)),
            Some("Tuple") => Some(Term::Tuple(args)),
            Some("Vararg") => Some(Term::Vararg(args)),
            _ => Some(Term::Apply(Box::new(values[0].term()?), args)),
        });
        type_value(vm.rt(), term)
    })
}

pub fn where_type(
    vm: &mut Interpreter,
    body: &Expr,
    variables: &[Expr],
    context: &Context,
) -> Result {
    with_type_variables(vm, variables, context, |vm, variables| {
        let body = vm.eval(body, context)?;
        vm.split(body, &mut |vm, body| {
            type_value(vm.rt(), under(variables, body.term()))
        })
    })
}

/// Runs `work` with the `declared` variables in scope, once for each meaning of their bounds.
pub fn with_type_variables<'e>(
    vm: &mut Interpreter,
    declared: impl IntoIterator<Item = &'e Expr>,
    context: &Context,
    mut work: impl FnMut(&mut Interpreter, &[Variable]) -> Result,
) -> Result {
    bind_variables(
        vm,
        &Vec::from_iter(declared),
        &mut Vec::new(),
        context,
        &mut work,
    )
}

fn bind_variables(
    vm: &mut Interpreter,
    declared: &[&Expr],
    bound: &mut Vec<Variable>,
    outer: &Context,
    work: &mut dyn FnMut(&mut Interpreter, &[Variable]) -> Result,
) -> Result {
    let Some(declaration) = declared.get(bound.len()) else {
        return work(vm, bound);
    };
    let _level = vm.budget.descend()?;
    vm.budget.spend(bound.len())?;
    let (declaration, context) = outer.unescape(declaration);
    let (name, lower, upper) = match declaration.parts() {
        ("<:", [name @ .., upper]) => (name.first(), None, Some(upper)),
        (">:", [name @ .., lower]) => (name.first(), Some(lower), None),
        ("comparison", [lower, _, name, _, upper]) => (Some(name), Some(lower), Some(upper)),
        _ => (Some(declaration), None, None),
    };
    let mut value = |expr: Option<&Expr>, default| match expr {
        Some(expr) => vm.eval(expr, context),
        None => Ok(Value::Type(Rc::new(default))),
    };
    let bounds = [value(lower, Term::BOTTOM)?, value(upper, Term::Any)?];
    // `Some(None)` is a name that is not a plain symbol.
    let name = name.map(|it| context.unescape(it).0.as_symbol().cloned());
    vm.split_all(&bounds, &mut |vm, bounds| {
        let bounds = (bounds[0].term().zip(bounds[1].term())).filter(|_| name != Some(None));
        let (id, in_scope) = (vm.splices.fresh_number(), vm.frame.type_variables.len());
        let value = Value::Type(Rc::new(Term::Variable(id)));
        (vm.frame.type_variables).extend(name.clone().flatten().map(|name| (name, value)));
        bound.push(Variable {
            id,
            bounds: bounds.map(Into::into),
        });
        let outcome = bind_variables(vm, declared, bound, outer, work);
        bound.pop();
        vm.frame.type_variables.truncate(in_scope);
        outcome
    })
}
