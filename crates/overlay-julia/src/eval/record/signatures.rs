//! Evaluates a method's signature, for overlays and ordinary methods alike.

use std::rc::Rc;

use overlay_model::Place;

use crate::eval::found::Definition;
use crate::eval::interpret::types::{eval_type, under, with_type_variables};
use crate::eval::{Context, Interpreter, Result, Value};
use crate::syntax::{Parameter, Signature};
use crate::term::Term;

/// A signature's methods, one for each arity, or the part that could not be evaluated.
pub type Reading = std::result::Result<Vec<Definition>, String>;

/// Evaluates the types in an overlay's signature, and gives `take` what they are in each build.
pub fn read_signature(
    vm: &mut Interpreter,
    signature: &Signature,
    place: Place,
    context: &Context,
    take: &mut dyn FnMut(&mut Interpreter, Reading),
) -> Result {
    read(vm, signature, None, place, context, take)
}

/// The same for an ordinary method, whose `callee` has been evaluated.
pub fn read_method_signature(
    vm: &mut Interpreter,
    signature: &Signature,
    callee: &Value,
    place: Place,
    context: &Context,
    take: &mut dyn FnMut(&mut Interpreter, Reading),
) -> Result {
    let function = Some(callee).filter(|it| matches!(it, Value::Function(_)));
    let outer = std::mem::replace(&mut vm.frame.only_compares_types, true);
    let outcome = read(vm, signature, function, place, context, take);
    vm.frame.only_compares_types = outer;
    outcome
}

fn read(
    vm: &mut Interpreter,
    signature: &Signature,
    function: Option<&Value>,
    place: Place,
    context: &Context,
    take: &mut dyn FnMut(&mut Interpreter, Reading),
) -> Result {
    let Some(callee) = signature.callee else {
        take(vm, Err("an anonymous function".to_owned()));
        return Ok(Value::Nothing);
    };
    // `(f::Callable)(x)` is a method of the objects of a type.
    let (is_object, first) = match callee.parts() {
        ("::", [.., ty]) => (true, ty),
        _ => (false, callee),
    };
    let declared = signature.variables.iter().copied();
    with_type_variables(vm, declared, context, |vm, variables| {
        let mut values = vec![match function {
            Some(function) => function.clone(),
            None => vm.eval(first, context)?,
        }];
        for parameter in &signature.parameters {
            values.push(parameter_type(vm, parameter, context)?);
        }
        vm.split_all(&values, &mut |vm, values| {
            let terms: Vec<Term> = values.iter().map_while(Value::term).collect();
            if terms.len() < values.len() {
                let parameter = signature.parameters.get(terms.len().wrapping_sub(1));
                let part = parameter.and_then(|it| it.annotation.or(it.pattern));
                take(vm, Err(vm.splices.print(part.unwrap_or(callee))));
                return Ok(Value::Nothing);
            }
            vm.budget.spend(terms.len() * signature.arities().count())?;
            let definition = |count: usize| {
                let mut types = terms[..=count].to_vec();
                if !is_object {
                    types[0] = Term::TypeOf(Box::new(terms[0].clone()));
                }
                if count > 0 && signature.parameters[count - 1].is_rest {
                    types[count] = Term::Vararg(vec![terms[count].clone()]);
                }
                Some(Definition {
                    origin: vm.origin(place),
                    signature: under(variables, Some(Term::Tuple(types)))?,
                    callee: terms[0].clone(),
                    text: signature_text(vm, signature, count),
                })
            };
            let definitions: Option<Vec<_>> = signature.arities().map(definition).collect();
            take(vm, definitions.ok_or_else(|| "where".to_owned()));
            Ok(Value::Nothing)
        })
    })
}

fn parameter_type(vm: &mut Interpreter, parameter: &Parameter, context: &Context) -> Result {
    match (
        parameter.annotation,
        parameter.pattern.map(|it| context.unescape(it)),
    ) {
        (Some(annotation), _) => eval_type(vm, annotation, context),
        (None, Some((inner, context))) if matches!(inner.parts(), ("::", [.., _])) => {
            vm.eval(&inner.parts().1[inner.parts().1.len() - 1], context)
        }
        (None, Some((pattern, _)))
            if pattern.as_symbol().is_some() || pattern.parts().0 == "tuple" =>
        {
            Ok(Value::Type(Rc::new(Term::Any)))
        }
        _ => Ok(Value::Unknown),
    }
}

fn signature_text(vm: &Interpreter, signature: &Signature, count: usize) -> String {
    let mut text = String::from("(");
    for (at, parameter) in signature.parameters[..count].iter().enumerate() {
        text += if at == 0 { "::" } else { ", ::" };
        match parameter.annotation {
            Some(ty) => vm.splices.print_into(ty, &mut text),
            None => text += "Any",
        }
        text += if parameter.is_rest { "..." } else { "" };
    }
    text += ")";
    if signature.variables.iter().any(|it| it.as_node().is_some()) {
        let variables = signature.variables.iter().map(|it| vm.splices.print(it));
        text += &match &Vec::from_iter(variables)[..] {
            [only] => format!(" where {only}"),
            all => format!(" where {{{}}}", all.join(", ")),
        };
    }
    text
}
