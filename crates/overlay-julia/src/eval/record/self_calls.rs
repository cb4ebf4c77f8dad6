//! What an overlay's body does with the function that it overrides.

use overlay_model::Place;

use crate::eval::Interpreter;
use crate::syntax::{Expr, Signature};

/// Base's functions that call their first argument under the same tables, or by a fixed signature.
const SAME_TABLES: [&str; 12] = [
    "all",
    "any",
    "broadcast",
    "foldl",
    "foldr",
    "foreach",
    "invoke",
    "map",
    "mapreduce",
    "ntuple",
    "reduce",
    "typeof",
];

/// A test that spares parsing most bodies. It cannot see an operator in one that is not parsed.
pub fn may_name_itself(signature: &Signature, body: &Expr) -> bool {
    let name = signature.callee.and_then(Expr::last_name);
    let word = name.filter(|it| body.is_deferred() && it.starts_with(char::is_alphabetic));
    word.is_none_or(|word| body.mentions(|it| it == word))
}

fn is_own_function(vm: &Interpreter, signature: &Signature, expr: &Expr) -> bool {
    signature.callee.is_some_and(|callee| {
        expr.last_name() == callee.last_name() && vm.splices.print(expr) == vm.splices.print(callee)
    })
}

/// Where the body starts by calling its function with its own arguments. On the device, that call
/// finds the overlay again.
pub fn find_recursion(vm: &Interpreter, signature: &Signature, body: &Expr) -> Option<Place> {
    let (callee, args) = match body.parts() {
        ("block" | "return", [first, ..]) => return find_recursion(vm, signature, first),
        ("call", [callee, args @ ..]) => (callee, args),
        _ => return None,
    };
    // A call without its keywords goes to the same method, but with other values.
    let is_passed_on = signature.keywords.is_empty()
        && args.len() == signature.parameters.len()
        && (args.iter().zip(&signature.parameters)).all(|(arg, parameter)| {
            !parameter.is_rest
                && parameter
                    .name()
                    .is_some_and(|it| Some(it) == arg.as_symbol())
        });
    let is_same = callee.last_name().is_some() && is_own_function(vm, signature, callee);
    body.place().filter(|_| is_passed_on && is_same)
}

/// Whether the body has a call such as `call_natively(f, x)`. That is how an overlay gets to the
/// ordinary methods, since Julia has nothing like `Next`.
pub fn hands_on(vm: &Interpreter, signature: &Signature, body: &Expr) -> bool {
    body.contains(&mut |expr| {
        let ("call", [callee, args @ ..]) = expr.parts() else {
            return false;
        };
        let first = args.iter().find(|it| it.parts().0 != "parameters");
        callee
            .last_name()
            .is_some_and(|it| !SAME_TABLES.contains(&it.as_str()))
            && first.is_some_and(|it| is_own_function(vm, signature, it))
    })
}
