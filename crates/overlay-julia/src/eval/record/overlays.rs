//! `@MethodTable` and `@overlay`.

use overlay_model::{Cause, Cond, Place, Subject};

use super::signatures::read_signature;
use crate::eval::found::{Origin, Overlay, TableId, TableSource};
use crate::eval::interpret::macros::MacroCall;
use crate::eval::interpret::quoting::each_meaning;
use crate::eval::interpret::variables::set_variable;
use crate::eval::{Binding, Context, Interpreter, Result, Value};
use crate::library::is_standard;
use crate::syntax::{Expr, Signature};

pub fn declare_table(vm: &mut Interpreter, name: &Expr, place: Place, context: &Context) -> Value {
    let Some(name) = context.unescape(name).0.as_symbol() else {
        unknown_table(vm, name, place);
        return Value::Unknown;
    };
    let path = vm.modules.path_in(context.target, name);
    let origin = vm.origin(vm.written(place));
    // Declared once in each arm of a test, it is still one table.
    let id = vm.found.table(path, origin, TableSource::Declared);
    let declared = &mut vm.found.tables[id].origin.cond;
    *declared = vm.flow.or(*declared, origin.cond);
    set_variable(vm, name, Value::Table(id), context, Binding::Constant);
    Value::Table(id)
}

/// A table of a package that is not at hand is known by its path.
pub fn table_of(vm: &mut Interpreter, value: &Value, place: Place) -> Option<TableId> {
    match value {
        Value::Table(id) => Some(*id),
        Value::Outside(name) => {
            let [path] = &name.paths[..] else { return None };
            let origin = vm.origin(place);
            (!is_standard(path) && path.contains('.'))
                .then(|| vm.found.table(path.clone(), origin, TableSource::Missing))
        }
        _ => None,
    }
}

pub fn define_overlay(
    vm: &mut Interpreter,
    table: &Expr,
    definition: &Expr,
    place: Place,
    context: &Context,
) -> Result {
    vm.budget.statement_matters.set(true);
    if vm.flow.unknown_loop.is_some() {
        vm.unread(place, Subject::Loop, Cause::Computed);
        return Ok(Value::Nothing);
    }
    let value = vm.eval(table, context)?;
    vm.split(
        value,
        &mut |vm, value| match (table_of(vm, &value, vm.written(place)), value) {
            (Some(id), _) => overlay_method(vm, id, definition, place, context),
            // Julia adds the method to the global table.
            (None, Value::Nothing) => vm.eval(definition, context),
            (None, _) => {
                unknown_table(vm, table, place);
                Ok(Value::Nothing)
            }
        },
    )
}

/// Whether an override is dead, or skips an extension, does not depend on its table. So the
/// calls of a missing wrapper in one module go into a table of their own.
pub fn overlay_in_unknown_table(vm: &mut Interpreter, method: &Expr, call: MacroCall) -> Result {
    let (place, context) = (call.place, call.context);
    if vm.flow.unknown_loop.is_some() {
        return Ok(Value::Nothing);
    }
    let path = vm.modules.path_in(context.target, call.name);
    let origin = Origin {
        cond: Cond::ALWAYS,
        ..vm.origin(place)
    };
    let table = vm.found.table(path, origin, TableSource::StandIn);
    overlay_method(vm, table, method, place, context)
}

fn overlay_method(
    vm: &mut Interpreter,
    table: TableId,
    definition: &Expr,
    call: Place,
    context: &Context,
) -> Result {
    each_meaning(vm, definition, &mut |vm, definition| {
        let (definition, context) = context.unescape(definition);
        let inner = match definition.parts() {
            ("macrocall", [_, _, .., inner]) => std::slice::from_ref(inner),
            ("block", statements) => statements,
            _ => &[],
        };
        for inner in inner {
            vm.deeper(|vm| overlay_method(vm, table, inner, call, context))?;
        }
        if !inner.is_empty() {
            return Ok(Value::Nothing);
        }
        let Some((signature, body)) = definition.as_method() else {
            unknown_signature(vm, vm.splices.print(definition), call);
            return Ok(Value::Nothing);
        };
        let signature = Signature::of(signature);
        let place = vm.written(signature.place.unwrap_or(call));
        let recursion = find_recursion(vm, &signature, body).map(|it| vm.written(it));
        let reached = vm.frame.site.map_or(vm.flow.live, |(_, reached)| reached);
        read_signature(
            vm,
            &signature,
            place,
            context,
            &mut |vm, reading| match reading {
                Ok(definitions) => {
                    // Only the method with all the arguments has the body.
                    let full = definitions.len() - 1;
                    for (at, definition) in definitions.into_iter().enumerate() {
                        let recursion = recursion.filter(|_| at == full);
                        vm.found.overlays.push(Overlay {
                            definition,
                            table,
                            reached,
                            recursion,
                        });
                    }
                }
                Err(part) => unknown_signature(vm, part, place),
            },
        )
    })
}

/// On the device, a call to the overridden function finds the overlay again.
fn find_recursion(vm: &Interpreter, signature: &Signature, body: &Expr) -> Option<Place> {
    let (callee, args) = match body.parts() {
        ("block" | "return", [first, ..]) => return find_recursion(vm, signature, first),
        ("call", [callee, args @ ..]) => (callee, args),
        _ => return None,
    };
    let is_passed_on = args.len() == signature.parameters.len()
        && (args.iter().zip(&signature.parameters)).all(|(arg, parameter)| {
            !parameter.is_rest
                && parameter
                    .name()
                    .is_some_and(|it| Some(it) == arg.as_symbol())
        });
    let is_same = callee.last_name().is_some()
        && vm.splices.print(callee) == vm.splices.print(signature.callee?);
    body.place().filter(|_| is_passed_on && is_same)
}

fn unknown_table(vm: &mut Interpreter, table: &Expr, place: Place) {
    let subject = Subject::Table(vm.splices.print(table));
    vm.unread(place, subject, Cause::Computed);
}

fn unknown_signature(vm: &mut Interpreter, part: String, place: Place) {
    let subject = Subject::Signature((part != "…").then_some(part));
    vm.unread(place, subject, Cause::Computed);
}
