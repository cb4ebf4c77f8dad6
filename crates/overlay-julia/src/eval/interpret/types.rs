//! Type expressions: parameters, `where` and type variables.

use std::rc::Rc;
use std::sync::Arc;

use smol_str::format_smolstr;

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
        .position(|it| matches!(context.unescape(it).0.parts(), ("<:" | ">:", [_])))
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
    let mut values = vec![eval_type(vm, head, context)?];
    for arg in args {
        if arg.parts().0 != "..." {
            values.push(eval_type(vm, arg, context)?);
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
        Some(expr) => eval_type(vm, expr, context),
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

/// Evaluates a type or a type's parameter. In an ordinary method's signature only equality matters,
/// so there one that cannot be computed stands for itself.
pub fn eval_type(vm: &mut Interpreter, written: &Expr, context: &Context) -> Result {
    match vm.eval(written, context)? {
        value if !vm.frame.only_compares_types || vm.frame.calls > 0 => Ok(value),
        Value::Singleton(ty) => type_value(vm.rt(), Some(instance(&ty))),
        value if value.is_unknown() => uncomputed_type(vm, written, context),
        value => Ok(value),
    }
}

fn instance(ty: &Term) -> Term {
    Term::Unseen("instance".into(), vec![ty.clone()])
}

/// Whether `written` has one value wherever it stands, which `rand(Int)` and `@__LINE__` have not.
/// The type of a call's result is taken to be the same each time.
fn is_repeatable(written: &Expr) -> bool {
    const PURE: [&str; 16] = [
        "+",
        "-",
        "*",
        "/",
        "//",
        "^",
        "÷",
        "complex",
        "dimension",
        "float",
        "real",
        "signed",
        "sizeof",
        "unit",
        "unsigned",
        "widen",
    ];
    let is_pure = |name: &str| {
        PURE.contains(&name) || name.ends_with("type") || name.starts_with(char::is_uppercase)
    };
    match written.parts() {
        ("call", [callee, ..]) if callee.last_name().is_some_and(|it| it == "typeof") => true,
        ("call", [callee, ..]) if callee.last_name().is_some_and(|it| !is_pure(it)) => false,
        ("macrocall", [name, ..]) => (name.last_name())
            .is_some_and(|it| it.ends_with("_str") || is_pure(it.trim_start_matches('@'))),
        (_, parts) => parts.iter().all(is_repeatable),
    }
}

/// A type such as `typeof(1u"m")`, as its text and what the names in it stand for. It is unknown
/// if one of those is.
fn uncomputed_type(vm: &mut Interpreter, written: &Expr, context: &Context) -> Result {
    let (written, context) = context.unescape(written);
    let (mut names, mut is_plain) = (Vec::new(), is_repeatable(written));
    written.walk(&mut |it| match (it, it.parts().0) {
        (Expr::Symbol(_) | Expr::Value(_), _) | (_, "." | "escape") => {
            names.push(it);
            false
        }
        (_, head) => {
            is_plain &= matches!(
                head,
                "" | "call" | "curly" | "macrocall" | "tuple" | "<:" | "quote" | "braces" | "::"
            );
            // What is interpolated into a quotation does not show in its text.
            is_plain &= head != "quote" || !it.has_value(&|_| true);
            head != "quote"
        }
    });
    let mut meanings = Vec::new();
    for name in names {
        meanings.push(match vm.eval(name, context)? {
            // A constant is what it is, but two calls of one function may give two things.
            Value::Symbolic(path) if !path.contains('(') => Some(Term::Unseen(path, Vec::new())),
            Value::Symbolic(call)
                if let Some(name) = name.as_symbol().filter(|it| context.local(it).is_none()) =>
            {
                let path = vm.modules.path_in(context.module, name);
                Some(Term::Unseen(format_smolstr!("{path} = {call}"), Vec::new()))
            }
            Value::Singleton(ty) => Some(instance(&ty)),
            value => value.term(),
        });
    }
    let meanings: Option<Vec<Term>> = meanings.into_iter().collect();
    let text = vm.splices.print(written).into();
    let term = meanings
        .filter(|_| is_plain)
        .map(|it| Term::Unseen(text, it));
    Ok(term.map_or(Value::Unknown, |it| Value::Type(Rc::new(it))))
}
