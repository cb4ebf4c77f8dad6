//! Type expressions: parameters, `where` and type variables.

use std::rc::Rc;

use smol_str::SmolStr;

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
        Some(Term::Where(variable.id, Box::new([lower, upper, body])))
    })
}

pub fn applied_type(vm: &mut Interpreter, head: &Expr, args: &[Expr], context: &Context) -> Result {
    let mut values = vec![vm.eval(head, context)?];
    // `Vector{<:Real}` is short for `Vector{T} where T <: Real`.
    let mut variables = Vec::new();
    for arg in args {
        if let ("<:" | ">:", [_]) = arg.parts() {
            let variable = type_variable(vm, arg, context)?.1;
            values.push(Value::Type(Rc::new(Term::Variable(variable.id))));
            variables.push(variable);
            continue;
        }
        match spread(vm, std::slice::from_ref(arg), context)?.and_then(|it| vm.flow.certain(it)) {
            Some(more) => values.extend(more),
            None => return Ok(Value::Unknown),
        }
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
        type_value(vm.rt(), under(&variables, term))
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

pub fn with_type_variables<'e, T>(
    vm: &mut Interpreter,
    declared: impl IntoIterator<Item = &'e Expr>,
    context: &Context,
    work: impl FnOnce(&mut Interpreter, &[Variable]) -> Result<T>,
) -> Result<T> {
    let outer = vm.frame.type_variables.len();
    let mut variables = Vec::new();
    for declaration in declared {
        vm.budget.spend(variables.len())?;
        let (name, variable) = type_variable(vm, declaration, context)?;
        let value = Value::Type(Rc::new(Term::Variable(variable.id)));
        (vm.frame.type_variables).extend(name.map(|name| (name, value)));
        variables.push(variable);
    }
    let outcome = work(vm, &variables)?;
    vm.frame.type_variables.truncate(outer);
    Ok(outcome)
}

fn type_variable(
    vm: &mut Interpreter,
    declaration: &Expr,
    context: &Context,
) -> Result<(Option<SmolStr>, Variable)> {
    let (declaration, context) = context.unescape(declaration);
    let (name, lower, upper) = match declaration.parts() {
        ("<:", [name @ .., upper]) => (name.first(), None, Some(upper)),
        (">:", [name @ .., lower]) => (name.first(), Some(lower), None),
        ("comparison", [lower, _, name, _, upper]) => (Some(name), Some(lower), Some(upper)),
        _ => (Some(declaration), None, None),
    };
    let mut bound = |expr: Option<&Expr>, default| match expr {
        Some(expr) => Ok(vm.eval(expr, context)?.term()),
        None => Ok(Some(default)),
    };
    let (lower, upper) = (bound(lower, Term::BOTTOM)?, bound(upper, Term::Any)?);
    let name = name.map(|it| context.unescape(it).0.as_symbol().cloned());
    let bounds = lower.zip(upper).filter(|_| name != Some(None));
    let (id, bounds) = (vm.splices.fresh_number(), bounds.map(Into::into));
    Ok((name.flatten(), Variable { id, bounds }))
}
