//! Makes unknown what code that is not evaluated may have changed.
//!
//! A value that stayed as it was would be a wrong answer, and a loop over it would miss overlays in
//! silence. Changes are found by their form: assignments, and calls of functions that end in `!`.

use std::rc::Rc;

use smol_str::SmolStr;

use super::expr::field_of;
use super::variables::{set_global, set_variable, variable_value};
use crate::eval::builtins::code::args_of;
use crate::eval::builtins::lists::forget_contents;
use crate::eval::effects::reach_of_function;
use crate::eval::{Binding, Call, Context, Function, Interpreter, Method, Result, Value};
use crate::syntax::Expr;

/// How far into a container's elements a change through it is followed.
const MAX_NESTING: u32 = 3;

/// A change that one expression makes in place.
struct Mutation<'e> {
    /// The function that makes it, such as `push!`.
    function: &'e str,
    target: &'e Expr,
}

fn is_assignment(head: &str) -> bool {
    head.ends_with('=')
}

fn mutation_in(expr: &Expr) -> Option<Mutation<'_>> {
    let (function, target) = match expr.parts() {
        ("call" | "broadcast", [callee, args @ ..]) => {
            let name = callee.last_name().filter(|it| it.ends_with('!'))?.as_str();
            // `filter!(f, list)` changes its second argument, and most functions their first.
            let is_second = matches!(name, "filter!" | "map!" | "replace!") && args.len() > 1;
            (name, args.get(usize::from(is_second))?)
        }
        (head, [target, _]) if is_assignment(head) => match target.parts() {
            ("ref" | ".", [container, ..]) => ("setindex!", container),
            _ if head.starts_with('.') => ("setindex!", target),
            _ => return None,
        },
        _ => return None,
    };
    Some(Mutation { function, target })
}

/// For the globals, collections and objects that `code` would change.
pub fn forget_changes(vm: &mut Interpreter, code: &Expr, context: &Context) {
    code.walk(&mut |expr| {
        vm.budget.charge(1);
        if let Some(Mutation { function, target }) = mutation_in(expr)
            && let Some((value, depth)) = container_of(vm, target, context)
        {
            forget_inside(vm, function, &value, depth);
        }
        if let ("global", declared) = expr.parts() {
            for name in declared.iter().flat_map(|it| assigned_globals(it, code)) {
                set_global(vm, context.target, name, Value::Unknown);
            }
        }
        expr.as_method().is_none()
    });
}

/// The names in a `global` statement that it assigns to, or that the rest of `code` does.
fn assigned_globals<'e>(declared: &'e Expr, code: &Expr) -> Vec<&'e SmolStr> {
    fn names(pattern: &Expr) -> Vec<&SmolStr> {
        match pattern.parts() {
            ("tuple", patterns) => patterns.iter().flat_map(names).collect(),
            _ => Vec::from_iter(pattern.as_symbol()),
        }
    }
    fn assigned(expr: &Expr) -> Vec<&SmolStr> {
        match expr.parts() {
            (head, [pattern, _]) if is_assignment(head) => names(pattern),
            _ => Vec::new(),
        }
    }
    let mut later = names(declared);
    later.retain(|name| code.contains(&mut |it| assigned(it).contains(name)));
    [assigned(declared), later].concat()
}

/// A named value that holds `target`, and how many levels down.
fn container_of(vm: &mut Interpreter, target: &Expr, context: &Context) -> Option<(Value, u32)> {
    match target.parts() {
        ("ref", [container, ..]) => {
            container_of(vm, container, context).map(|(value, depth)| (value, depth + 1))
        }
        ("call", [Expr::Symbol(callee), inner]) if callee == "Ref" => {
            container_of(vm, inner, context)
        }
        (".", [of, _]) => match container_of(vm, of, context)? {
            (of, 0) => Some((field_of(vm, of, target.last_name()?).ok()?, 0)),
            (of, depth) => Some((of, depth + 1)),
        },
        _ => Some((variable_value(vm, target.as_symbol()?, context), 0)),
    }
}

/// For everything that lies `depth` levels inside `value`.
fn forget_inside(vm: &Interpreter, function: &str, value: &Value, depth: u32) {
    let parts = match (value, depth) {
        (Value::Choice(all), _) => {
            return all
                .iter()
                .for_each(|it| forget_inside(vm, function, &it.1, depth));
        }
        (Value::Object(object), 0) => {
            return object
                .fields
                .borrow_mut()
                .iter_mut()
                .for_each(|it| it.1 = Value::Unknown);
        }
        (_, 0) => return forget_contents(vm.rt(), function, value),
        _ if depth > MAX_NESTING => return,
        (Value::List(list), _) => {
            Vec::from_iter(list.elements.borrow().iter().map(|it| it.1.clone()))
        }
        (Value::Dict(pairs), _) => {
            let pairs = pairs.elements.borrow();
            Vec::from_iter(
                pairs
                    .iter()
                    .filter_map(|it| Some(it.1.as_entry()?[1].clone())),
            )
        }
        (Value::Tuple(all), _) => all.to_vec(),
        (Value::Record(fields), _) => Vec::from_iter(fields.iter().map(|it| it.1.clone())),
        (Value::Object(object), _) => {
            Vec::from_iter(object.fields.borrow().iter().map(|it| it.1.clone()))
        }
        _ => return,
    };
    vm.budget.charge(parts.len());
    parts
        .iter()
        .for_each(|it| forget_inside(vm, function, it, depth - 1));
}

fn is_mutable(value: &&Value) -> bool {
    matches!(value, Value::List(_) | Value::Dict(_) | Value::Object(_))
}

/// A call of `function`, whose code is not known. It may call the functions that it is given any
/// number of times, and by Julia's convention changes its argument if its name ends in `!`.
pub fn unknown_call(vm: &mut Interpreter, function: &str, call: Call) -> Result {
    // `reduce(push!, ..)` changes what `push!` would.
    let is_mutator = |it: &Value| matches!(it, Value::Outside(name) if name.name().ends_with('!'));
    if call.args.iter().any(is_mutator) {
        let all = call.args.iter().chain(call.keywords.iter().map(|it| &it.1));
        all.for_each(|it| forget_inside(vm, function, it, 0));
    } else if let Some(first) = call.args.iter().find(is_mutable)
        && function.ends_with('!')
    {
        forget_inside(vm, function, first, 0);
    }
    for arg in call.args {
        match arg {
            Value::Closure(method) => {
                forget_changes(vm, &method.body, &method.context);
                forget_captured(vm, method);
            }
            Value::Function(function) => forget_globals_of(vm, function),
            _ => {}
        }
    }
    Ok(Value::Unknown)
}

/// For the enclosing function's variables that a closure assigns to.
fn forget_captured(vm: &mut Interpreter, closure: &Method) {
    closure.body.walk(&mut |expr| {
        if let (head, [Expr::Symbol(name), _]) = expr.parts()
            && is_assignment(head)
            && closure.context.local(name).is_some()
        {
            set_variable(vm, name, Value::Unknown, &closure.context, Binding::Nearest);
        }
        true
    });
}

/// For the globals that `function`, or anything that it names, may change.
pub fn forget_globals_of(vm: &mut Interpreter, function: &Rc<Function>) {
    for method in &reach_of_function(vm, function).users_of_state {
        forget_changes(vm, &method.body, &method.context);
    }
}

/// For the arguments of a function at hand, if one of its methods changes anything in place.
pub fn forget_arguments(vm: &mut Interpreter, function: &Function, args: &[Value]) {
    let mut mutable = args.iter().filter(is_mutable).peekable();
    let mutates = |it: &Rc<Method>| it.body.contains(&mut |it| mutation_in(it).is_some());
    if mutable.peek().is_some() && function.methods.borrow().iter().any(mutates) {
        mutable.for_each(|it| forget_inside(vm, "a call", it, 0));
    }
}

/// For the code that a function at hand is given, if one of its methods changes code in place.
pub fn forget_code(vm: &mut Interpreter, function: &Function, args: &[Value]) {
    let changes_code = &mut |it: &Expr| {
        // `push!(x.args, ..)`, `x.args[1] = ..` or `x.args = ..`
        mutation_in(it).is_some_and(|change| {
            let parts = [change.target, &it.parts().1[0]];
            parts.iter().any(|it| it.mentions(|it| it == "args"))
        })
    };
    for arg in args {
        if let Value::Code(code) = arg
            && (function.methods.borrow().iter()).any(|it| it.body.contains(changes_code))
        {
            forget_contents(
                vm.rt(),
                "a call",
                &Value::List(args_of(vm.rt(), code).clone()),
            );
        }
    }
}
