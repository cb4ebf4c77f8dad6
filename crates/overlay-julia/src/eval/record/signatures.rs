//! Evaluates a method's signature, for overlays and ordinary methods alike.

use std::rc::Rc;

use overlay_model::Place;

use crate::eval::found::Definition;
use crate::eval::interpret::types::{under, with_type_variables};
use crate::eval::{Context, Interpreter, Result, Value};
use crate::syntax::{Expr, Parameter, Signature};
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
    read(vm, signature, Purpose::Overlay, place, context, take)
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
    read(
        vm,
        signature,
        Purpose::Method { callee },
        place,
        context,
        take,
    )
}

#[derive(Clone, Copy)]
enum Purpose<'a> {
    Overlay,
    /// Only equality matters, so a type that cannot be computed can stand for itself.
    Method {
        callee: &'a Value,
    },
}

fn read(
    vm: &mut Interpreter,
    signature: &Signature,
    purpose: Purpose,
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
        let mut values = vec![match purpose {
            Purpose::Method { callee } if matches!(callee, Value::Function(_)) => callee.clone(),
            _ => vm.eval(first, context)?,
        }];
        for parameter in &signature.parameters {
            let ty = parameter_type(vm, parameter, context)?;
            values.push(match (purpose, parameter.annotation) {
                (Purpose::Method { .. }, Some(written)) if ty.is_unknown() => {
                    uncomputed_type(vm, written, context)?
                }
                _ => ty,
            });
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
        (Some(annotation), _) => vm.eval(annotation, context),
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

/// A type such as `typeof(1u"m")`, as its text and what the names in it stand for. It is unknown
/// if one of those is.
fn uncomputed_type(vm: &mut Interpreter, written: &Expr, context: &Context) -> Result {
    let (written, context) = context.unescape(written);
    let (mut names, mut is_plain) = (Vec::new(), true);
    written.walk(&mut |it| match (it, it.parts().0) {
        (Expr::Symbol(_) | Expr::Value(_), _) | (_, "." | "escape") => {
            names.push(it);
            false
        }
        (_, head) => {
            is_plain &= matches!(
                head,
                "" | "call" | "curly" | "macrocall" | "tuple" | "<:" | "quote"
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
