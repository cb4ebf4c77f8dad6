//! Functions that are defined inside a method's body.
//!
//! Julia lifts them out of the body when it defines the method. So two definitions in one scope
//! collide even if they are in the two arms of an `if`, and even if the method is never called.

use std::rc::Rc;

use overlay_model::Maker;
use smol_str::{SmolStr, format_smolstr};

use super::methods::new_local_function;
use super::ordinary::{Declaration, record};
use crate::eval::{Context, Interpreter, Value};
use crate::syntax::{Expr, Signature};
use crate::term::Term;

/// Records the local functions of a method that have more than one definition.
pub fn record_local_functions(vm: &mut Interpreter, method: &Expr, context: &Context) {
    let mut scopes = Vec::new();
    add_function_scope(method, &[], &mut scopes);
    for mut scope in scopes.into_iter().filter(|it| it.definitions.len() > 1) {
        // The type variables of the methods around them stand for types that are not known.
        let context = context.nested(vm.flow.live);
        for name in &scope.type_variables {
            let path = format_smolstr!("#{}.{name}", vm.splices.fresh_number());
            context.declare(name, Value::Type(Rc::new(Term::Unseen(path, Vec::new()))));
        }
        scope.definitions.sort_by_key(|it| it.0);
        let namesakes = scope.definitions.chunk_by(|left, right| left.0 == right.0);
        for definitions in namesakes.filter(|it| it.len() > 1) {
            let name = definitions[0].0;
            if !scope.globals.contains(&name) {
                record_function(vm, name, definitions, &context);
            }
        }
    }
}

fn record_function(vm: &mut Interpreter, name: &str, definitions: &[Local], context: &Context) {
    let function = new_local_function(vm, name, context.target);
    for (_, signature) in definitions {
        let Some(place) = Signature::of(signature).place else {
            continue;
        };
        let declaration = Declaration {
            signatures: vec![(*signature).clone()],
            callee: function.clone(),
            context: context.clone(),
            place: vm.written(place),
            maker: Maker::LocalDefinition,
        };
        record(vm, declaration);
    }
}

/// A name, and a signature that is defined for it.
type Local<'a> = (&'a SmolStr, &'a Expr);

#[derive(Default)]
struct Scope<'a> {
    type_variables: Vec<&'a SmolStr>,
    definitions: Vec<Local<'a>>,
    globals: Vec<&'a SmolStr>,
}

fn add_function_scope<'a>(method: &'a Expr, outer: &[&'a SmolStr], scopes: &mut Vec<Scope<'a>>) {
    let Some((signature, body)) = method.as_method().filter(|it| !it.1.is_deferred()) else {
        return;
    };
    let mut type_variables = outer.to_vec();
    for variable in Signature::of(signature).variables {
        type_variables.extend(type_variable_name(variable));
    }
    add_scope(body, type_variables, scopes);
}

/// The `T` of `T`, `T <: Real` or `Int <: T <: Real`.
pub fn type_variable_name(declaration: &Expr) -> Option<&SmolStr> {
    match declaration.parts() {
        ("<:" | ">:", [name, _]) | ("comparison", [_, _, name, _, _]) | ("escape", [name]) => {
            type_variable_name(name)
        }
        _ => declaration.as_symbol(),
    }
}

fn add_scope<'a>(body: &'a Expr, type_variables: Vec<&'a SmolStr>, scopes: &mut Vec<Scope<'a>>) {
    let mut scope = Scope {
        type_variables,
        ..Scope::default()
    };
    add_statement(body, &mut scope, scopes);
    if !scope.definitions.is_empty() {
        scopes.push(scope);
    }
}

fn add_statement<'a>(statement: &'a Expr, scope: &mut Scope<'a>, scopes: &mut Vec<Scope<'a>>) {
    if let Some((signature, _)) = statement.as_method() {
        let name = Signature::of(signature).callee.and_then(Expr::as_symbol);
        scope.definitions.extend(name.map(|it| (it, signature)));
        return add_function_scope(statement, &scope.type_variables, scopes);
    }
    match statement.parts() {
        _ if statement.is_deferred() => {}
        ("block" | "if" | "elseif" | "&&" | "||" | "return", parts) => {
            parts.iter().for_each(|it| add_statement(it, scope, scopes));
        }
        ("=" | "do", [_, inner]) => add_statement(inner, scope, scopes),
        // Any other macro may drop a definition, as `@static` does.
        ("macrocall", [name, _, inner]) if name.last_name().is_some_and(|it| is_hint(it)) => {
            add_statement(inner, scope, scopes);
        }
        ("for" | "while" | "let" | "->" | "function", [_, body]) | ("try", [body, ..]) => {
            add_scope(body, scope.type_variables.clone(), scopes);
        }
        ("global", names) => names.iter().for_each(|it| {
            it.walk(&mut |it| {
                scope.globals.extend(it.as_symbol());
                it.parts().0 == "tuple"
            });
        }),
        _ => {}
    }
}

fn is_hint(name: &str) -> bool {
    matches!(
        name,
        "@inline" | "@noinline" | "@inbounds" | "@propagate_inbounds"
    )
}
