//! `@MethodTable` and `@overlay`.

use overlay_model::{Cause, Place, Subject};

use super::self_calls::{find_recursion, hands_on, may_name_itself};
use super::signatures::read_signature;
use crate::eval::builtins::code::thaw;
use crate::eval::found::{Overlay, TableId, TableSource, Unexpanded};
use crate::eval::interpret::expansion::{annotated_code, beyond_evaluation, under_unexpanded};
use crate::eval::interpret::quoting::each_meaning;
use crate::eval::interpret::variables::set_variable;
use crate::eval::{Binding, Context, Interpreter, Result, Value};
use crate::library::is_standard;
use crate::syntax::{Expr, Signature};

pub fn declare_table(vm: &mut Interpreter, name: &Expr, place: Place, context: &Context) -> Value {
    let Some(name) = context.unescape(name).0.as_symbol() else {
        vm.unread(
            place,
            Subject::Table(vm.splices.print(name)),
            Cause::Computed,
        );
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

/// `@overlay table definition`
pub fn define_overlay(
    vm: &mut Interpreter,
    table: &Expr,
    definition: &Expr,
    place: Place,
    context: &Context,
) -> Result {
    in_table(vm, table, place, context, &mut |vm, table| match table {
        Some(table) => overlay_methods(vm, table, definition, place, context),
        None => vm.eval(definition, context),
    })
}

/// `@overlay` expands to a method whose function is `Expr(:overlay, table, name)`, and some
/// wrappers build that by themselves.
pub fn has_overlay_head(definition: &Expr) -> bool {
    let mut callee = definition.as_method().map_or(definition, |it| it.0);
    while let ("where" | "::" | "call" | "escape", [inner, ..]) = callee.parts() {
        callee = inner;
    }
    callee.parts().0 == "overlay"
}

pub fn define_by_overlay_head(
    vm: &mut Interpreter,
    definition: &Expr,
    context: &Context,
) -> Result {
    let (Some((signature, body)), Some(place)) = (definition.as_method(), definition.place())
    else {
        return Ok(Value::Unknown);
    };
    let mut signature = Signature::of(signature);
    let (head, of_head) = context.unescape(signature.callee.unwrap_or(definition));
    let [table, name] = head.parts().1 else {
        return Ok(Value::Unknown);
    };
    signature.callee = Some(name);
    in_table(vm, table, place, of_head, &mut |vm, table| match table {
        Some(table) => add_overlay(vm, table, &signature, body, place, context),
        None => Ok(Value::Nothing),
    })
}

/// Runs `work` on each table that `table` is in some build. `nothing` is the global table.
fn in_table(
    vm: &mut Interpreter,
    table: &Expr,
    place: Place,
    context: &Context,
    work: &mut dyn FnMut(&mut Interpreter, Option<TableId>) -> Result,
) -> Result {
    vm.budget.statement_matters.set(true);
    if vm.flow.unknown_loop.is_some() {
        vm.unread(place, Subject::Loop, Cause::Computed);
        return Ok(Value::Nothing);
    }
    // Julia takes a bare name of a table for the name of the function that is being defined.
    if let (Expr::Symbol(name), context) = context.unescape(table)
        && context.defines_locally(name)
    {
        let why = format!(
            "in a loop, `let` or `try`, this makes a local function `{name}`: write `global {name}` first"
        );
        let subject = Subject::MacroCall("@overlay".into());
        vm.unread(place, subject, Cause::MacroFailed(why));
        return Ok(Value::Nothing);
    }
    // An overlay counts even if the guess that led here is given up later.
    let _paused = vm.budget.pause_guess();
    let value = vm.eval(table, context)?;
    vm.split(
        value,
        &mut |vm, value| match (table_of(vm, &value, vm.written(place)), value) {
            (id @ Some(_), _) | (id, Value::Nothing) => work(vm, id),
            _ => {
                let cause = vm.why_unknown(table, context);
                vm.unread(place, Subject::Table(vm.splices.print(table)), cause);
                Ok(Value::Nothing)
            }
        },
    )
}

/// Finds the methods in what `@overlay` was given at `call`.
fn overlay_methods(
    vm: &mut Interpreter,
    table: TableId,
    code: &Expr,
    call: Place,
    context: &Context,
) -> Result {
    let _level = vm.budget.descend()?;
    each_meaning(vm, code, &mut |vm, code| {
        let (code, context) = context.unescape(code);
        if let Some((signature, body)) = code.as_method() {
            return add_overlay(vm, table, &Signature::of(signature), body, call, context);
        }
        if let Some(inner) = annotated_code(vm, code, context)? {
            return overlay_methods(vm, table, &inner, call, context);
        }
        match (code.parts(), code.place()) {
            (("block", statements @ [_, ..]), _) => {
                for statement in statements {
                    overlay_methods(vm, table, statement, call, context)?;
                }
            }
            (("macrocall", [name, _, .., inner]), Some(place)) => {
                let written = name.last_name().cloned().unwrap_or_default();
                let cause = match vm.why_unknown(name, context) {
                    absent @ Cause::Absent { .. } => absent,
                    _ if matches!(vm.eval(name, context)?, Value::Function(_)) => {
                        beyond_evaluation()
                    }
                    _ => Cause::MacroNotFound,
                };
                vm.unread(place, Subject::MacroCall(written.to_string()), cause);
                let around = Unexpanded {
                    name: written,
                    place,

                    is_in_file: false,
                };
                under_unexpanded(vm, around, |vm| {
                    overlay_methods(vm, table, inner, call, context)
                })?;
            }
            _ if matches!(thaw(vm.rt(), code), Value::Singleton(_)) => {}
            _ => unknown_signature(vm, vm.splices.print(code), call, Cause::Computed),
        }
        Ok(Value::Nothing)
    })
}

fn add_overlay(
    vm: &mut Interpreter,
    table: TableId,
    signature: &Signature,
    body: &Expr,
    call: Place,
    context: &Context,
) -> Result {
    let place = vm.written(signature.place.unwrap_or(call));
    let searched = Some(body).filter(|it| may_name_itself(signature, it));
    let recursion = searched
        .and_then(|it| find_recursion(vm, signature, it))
        .map(|it| vm.written(it));
    let hands_on = searched.is_some_and(|it| hands_on(vm, signature, it));
    let reached = vm.frame.site.map_or(vm.flow.live, |(_, reached)| reached);
    read_signature(
        vm,
        signature,
        place,
        context,
        &mut |vm, reading| match reading {
            Ok(definitions) => {
                // Only the method with all the arguments has the body.
                let full = definitions.len() - 1;
                for (at, definition) in definitions.into_iter().enumerate() {
                    vm.found.overlays.push(Overlay {
                        definition,
                        table,
                        reached,
                        recursion: recursion.filter(|_| at == full),
                        hands_on,
                        takes_keywords: !signature.keywords.is_empty(),
                        under: vm.frame.unexpanded.clone(),
                    });
                }
            }
            Err(part) => {
                let types = signature.parameters.iter().filter_map(|it| it.annotation);
                let types = types.chain(signature.variables.iter().copied()).cloned();
                let cause = vm.why_unknown(&Expr::node("tuple", types.collect(), place), context);
                unknown_signature(vm, part, place, cause);
            }
        },
    )
}

fn unknown_signature(vm: &mut Interpreter, part: String, place: Place, cause: Cause) {
    vm.unread(
        place,
        Subject::Signature((part != "…").then_some(part)),
        cause,
    );
}
