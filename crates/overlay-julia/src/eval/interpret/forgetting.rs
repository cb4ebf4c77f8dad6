//! Makes unknown what code that is not evaluated may have changed.
//!
//! A value that stayed as it was would be a wrong answer, and a loop over it would miss overlays in
//! silence. Changes are found by their form: assignments, and calls of functions that end in `!`.

use std::rc::Rc;

use smol_str::SmolStr;

use super::expr::field_of;
use super::variables::{set_global, set_variable, variable_value};
use crate::eval::aliases::{
    alias_of, alias_of_parts, is_mutable, leads_to_mutable, mutable_within, parts_of,
};
use crate::eval::builtins::code::args_of;
use crate::eval::builtins::lists::forget_contents;
use crate::eval::effects::{Reach, reach_of_function, reach_of_methods};
use crate::eval::{Binding, Call, Context, Function, Interpreter, Method, Result, Value};
use crate::syntax::{Expr, Signature};

/// How far into a container's elements a change through it is followed.
const MAX_NESTING: u32 = 3;

/// Base's functions whose result is no view of their argument, though it may have the same elements.
const COPYING: &str = "\
    Dict IdDict Set collect copy deepcopy enumerate filter first hcat intersect last map merge \
    repeat reverse setdiff similar sort union unique vcat zip";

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
        ("call", [Expr::Symbol(callee), inner, ..]) if callee == "Ref" || callee == "view" => {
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
pub fn forget_inside(vm: &Interpreter, function: &str, value: &Value, depth: u32) {
    match (value, depth) {
        (Value::Choice(all), _) => {
            (all.iter()).for_each(|it| forget_inside(vm, function, &it.1, depth))
        }
        (Value::Alias(_), _) => forget_all(vm, function, value),
        (_, 0) => forget_own_parts(vm, function, value),
        (_, 1..=MAX_NESTING) => {
            let parts = parts_of(value);
            vm.budget.charge(parts.len());
            (parts.iter()).for_each(|it| forget_inside(vm, function, it, depth - 1));
        }
        _ => {}
    }
}

/// For `value` and all that lies inside it.
fn forget_all(vm: &Interpreter, function: &str, value: &Value) {
    for inner in Vec::from_iter(mutable_within(value)) {
        vm.budget.charge(1);
        forget_own_parts(vm, function, &inner);
    }
}

fn forget_own_parts(vm: &Interpreter, function: &str, value: &Value) {
    match value {
        Value::Object(object) => {
            for (_, field) in object.fields.borrow_mut().iter_mut() {
                *field = alias_of([&*field]);
            }
        }
        _ => forget_contents(vm.rt(), function, value),
    }
}

/// A call of `function`, whose code is not known. It may call the functions that it is given any
/// number of times, and by Julia's convention changes its argument if its name ends in `!`.
pub fn unknown_call(vm: &mut Interpreter, function: &str, call: Call) -> Result {
    let all = || call.args.iter().chain(call.keywords.iter().map(|it| &it.1));
    let result = match COPYING.split(' ').any(|it| it == function) {
        true => alias_of_parts(all()),
        false => alias_of(all()),
    };
    // `reduce(push!, ..)` changes what `push!` would.
    let is_mutator = |it: &Value| matches!(it, Value::Outside(name) if name.name().ends_with('!'));
    if call.args.iter().any(is_mutator) {
        all().for_each(|it| forget_inside(vm, function, it, 0));
    } else if let Some(first) = call.args.iter().find(|it| is_mutable(it))
        && function.ends_with('!')
    {
        forget_inside(vm, function, first, 0);
    }
    // A function among the arguments is taken to be called on the elements of the others.
    let elements = || {
        let parts = |it: &Value| match it {
            Value::Alias(held) => held.iter().flat_map(parts_of).collect(),
            other => parts_of(other),
        };
        Vec::from_iter(call.args.iter().flat_map(parts))
    };
    for arg in all() {
        match arg {
            Value::Closure(method) => {
                forget_calls(vm, &method.body, &method.context);
                forget_captured(vm, method);
                forget_arguments(vm, std::slice::from_ref(method), &elements());
            }
            Value::Function(function) => {
                forget_globals_of(vm, function);
                forget_arguments(vm, &function.methods.borrow(), &elements());
            }
            _ => {}
        }
    }
    Ok(result)
}

/// The same for a constructor, an object or a function from outside, to which packages at hand may
/// have added methods under the name `function`.
pub fn unknown_method_call(vm: &mut Interpreter, function: &str, call: Call) -> Result {
    let mut methods = vm.methods.named(function);
    vm.budget.charge(methods.len());
    methods.retain(|it| Signature::of(&it.signature).accepts(call.args.len()));
    if !methods.is_empty() {
        let reach = reach_of_methods(vm, &methods);
        forget_state(vm, &reach);
        forget_arguments(vm, &methods, call.args);
    }
    unknown_call(vm, function, call)
}

/// For what `code` would change, itself or through the functions that it calls.
pub fn forget_calls(vm: &mut Interpreter, code: &Expr, context: &Context) {
    forget_changes(vm, code, context);
    code.walk(&mut |expr| {
        if let ("call" | "broadcast", [Expr::Symbol(callee), args @ ..]) = expr.parts()
            && let Value::Function(function) = variable_value(vm, callee, context)
        {
            forget_globals_of(vm, &function);
            let args = args.iter().filter_map(|it| container_of(vm, it, context));
            let args = Vec::from_iter(args.map(|it| it.0));
            forget_arguments(vm, &function.methods.borrow(), &args);
        }
        expr.as_method().is_none()
    });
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
    let reach = reach_of_function(vm, function);
    forget_state(vm, &reach);
}

fn forget_state(vm: &mut Interpreter, reach: &Reach) {
    for method in &reach.users_of_state {
        forget_changes(vm, &method.body, &method.context);
    }
}

/// For the arguments of a call, if one of `methods` changes anything in place.
pub fn forget_arguments(vm: &mut Interpreter, methods: &[Rc<Method>], args: &[Value]) {
    if args.iter().any(leads_to_mutable) && mutates(vm, methods, &mut Vec::new()) {
        (args.iter()).for_each(|it| forget_all(vm, "a call", it));
    }
}

/// Whether one of `methods` changes anything in place, or hands a parameter to a function that does.
fn mutates(vm: &mut Interpreter, methods: &[Rc<Method>], seen: &mut Vec<SmolStr>) -> bool {
    /// The functions that one search looks into.
    const MAX_FUNCTIONS: usize = 32;
    methods.iter().any(|method| {
        let parameters = Signature::of(&method.signature).parameters;
        let is_parameter = |arg: &Expr| {
            (parameters.iter()).any(|it| it.name().is_some() && it.name() == arg.as_symbol())
        };
        method.body.contains(&mut |expr| match expr.parts() {
            _ if mutation_in(expr).is_some() => true,
            ("call", [Expr::Symbol(callee), args @ ..])
                if args.iter().any(is_parameter)
                    && seen.len() < MAX_FUNCTIONS
                    && let Value::Function(function) =
                        variable_value(vm, callee, &method.context)
                    && !seen.contains(&function.path) =>
            {
                seen.push(function.path.clone());
                mutates(vm, &function.methods.borrow(), seen)
            }
            _ => false,
        })
    })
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
