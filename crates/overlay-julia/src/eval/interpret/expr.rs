//! Evaluates each form of expression, or hands it to the part that does.

use std::rc::Rc;

use overlay_model::{Cause, Cond, Subject};
use smol_str::format_smolstr;

use super::branches::{branch, eval_block, jump, try_block};
use super::callbacks::eval_broadcast;
use super::calls::{eval_call, named_values};
use super::expansion::with_implicit_parameters;
use super::forgetting::forget_changes;
use super::loading::{Import, eval_import, eval_module, export_names};
use super::loops::{eval_generator, for_loop, while_loop};
use super::macros::macro_call;
use super::quoting::{each_meaning, interpolate};
use super::types::{applied_type, where_type};
use super::variables::{assign, assignment, eval_declaration, let_block, variable_value};
use crate::eval::aliases::alias_of_parts;
use crate::eval::builtins::code::{args_of, thaw};
use crate::eval::builtins::lists::{concatenate, element_at, elements_of, length_of};
use crate::eval::builtins::scalars::{join_shown, show};
use crate::eval::builtins::types::is_known_type;
use crate::eval::record::layouts::add_layout;
use crate::eval::record::methods::{define_macro, define_method, defined_function};
use crate::eval::record::overlays::{define_by_overlay_head, has_overlay_head};
use crate::eval::record::structs::{Form, declare_type, define_struct};
use crate::eval::{Binding, Context, Interpreter, List, Method, Result, Value};
use crate::syntax::{Expr, Node};

pub fn eval_form(vm: &mut Interpreter, expr: &Expr, context: &Context) -> Result {
    match expr {
        Expr::Symbol(name) => Ok(variable_value(vm, name, context)),
        Expr::Node(_) if expr.as_method().is_some() => match has_overlay_head(expr) {
            true => define_by_overlay_head(vm, expr, context),
            false => define_method(vm, expr, context, Binding::Nearest),
        },
        Expr::Node(node) => compound(vm, expr, node, context),
        Expr::Value(_) => each_meaning(vm, expr, &mut |vm, expr| match expr {
            Expr::Value(_) => Ok(thaw(vm.rt(), expr)),
            code => vm.eval(code, context),
        }),
        literal => Ok(thaw(vm.rt(), literal)),
    }
}

/// One arm for each head of Julia's `Expr`.
fn compound(vm: &mut Interpreter, expr: &Expr, node: &Node, context: &Context) -> Result {
    let module = context.target;

    let call_of = |operator: &Expr, left: &Expr, right: &Expr| {
        let args = vec![operator.clone(), left.clone(), right.clone()];
        Expr::node("call", args, node.place)
    };
    match (node.head.as_str(), &node.args[..]) {
        ("block" | "toplevel", statements) => eval_block(vm, statements, context),
        ("call", [Expr::Symbol(dotted), args @ ..])
            if let Some(operator) = dotted.strip_prefix('.').filter(|it| *it != ".") =>
        {
            eval_broadcast(vm, expr, &Expr::symbol(operator), args, context)
        }
        ("call", [callee, args @ ..]) => eval_call(vm, expr, callee, args, None, context),
        ("do", [call, function]) => match call.parts() {
            ("call", [callee, args @ ..]) => {
                eval_call(vm, call, callee, args, Some(function), context)
            }
            ("macrocall", args) => {
                let args = [
                    &args[..2.min(args.len())],
                    std::slice::from_ref(function),
                    args.get(2..).unwrap_or_default(),
                ]
                .concat();
                vm.eval(
                    &Expr::node("macrocall", args, call.place().unwrap_or(node.place)),
                    context,
                )
            }
            _ => Ok(Value::Unknown),
        },
        ("broadcast", [function, args @ ..]) => eval_broadcast(vm, expr, function, args, context),
        ("macrocall", _) => macro_call(vm, node, context),
        ("escape", [inner]) => vm.eval(inner, context.escaped()),
        ("quote", [inner]) => {
            let code = interpolate(vm, inner, context)?;
            Ok(thaw(vm.rt(), &code))
        }
        ("=", [pattern, value]) => assignment(vm, pattern, value, context, Binding::Nearest),
        (".=", [part, value]) if matches!(part.parts(), ("ref", [_, key]) if key.parts().0 == "call") => {
            assignment(vm, part, value, context, Binding::Nearest)
        }
        ("const" | "global" | "local", [inner]) => eval_declaration(vm, &node.head, inner, context),
        ("global" | "local", names) => {
            let names = Expr::node("tuple", names.to_vec(), node.place);
            eval_declaration(vm, &node.head, &names, context)
        }
        ("+=" | "-=" | "*=" | "|=", [pattern, change]) => {
            let changed = call_of(&Expr::symbol(&node.head[..1]), pattern, change);
            assignment(vm, pattern, &changed, context, Binding::Nearest)
        }
        (".", [of, field]) => {
            let of = vm.eval(of, context)?;
            let field = vm.eval(field, context)?;
            vm.split(field, &mut |vm, field| match field {
                Value::Symbol(name) => field_of(vm, of.clone(), &name),
                _ => Ok(Value::Unknown),
            })
        }
        ("ref", [of, keys @ ..]) => indexing(vm, of, keys, context),
        ("tuple", items) => tuple_literal(vm, items, context),
        ("vect", items) => vector_literal(vm, items, context),
        ("vcat", items) => {
            let parts = vm.eval_all(items, context)?;
            vm.split_all(&parts, &mut |vm, parts| concatenate(vm.rt(), parts))
        }
        ("comprehension", [generator]) => Ok(match vm.eval(generator, context)? {
            Value::List(made) => vm.flow.list(made.elements.take()),
            other => other,
        }),
        ("generator", [element, ranges @ ..]) => eval_generator(vm, element, ranges, context),
        ("string", parts) => {
            let parts = vm.eval_all(parts, context)?;
            vm.split_all(&parts, &mut |vm, parts| {
                Ok(join_shown(vm.rt(), parts, "")?.map_or(Value::Unknown, Value::Text))
            })
        }
        ("if" | "elseif", [test, then, otherwise @ ..]) => {
            let arms = [Some(then), otherwise.first()];
            branch(vm, test, arms, Value::Nothing, context)
        }
        ("&&", [test, then]) => branch(vm, test, [Some(then), None], Value::bool(false), context),
        ("||", [test, other]) => branch(vm, test, [None, Some(other)], Value::bool(true), context),
        ("comparison", [left, operator, right]) => {
            vm.eval(&call_of(operator, left, right), context)
        }
        ("comparison", [left, operator, right, ..]) => {
            let later = Expr::node("comparison", node.args[2..].to_vec(), node.place);
            let both = vec![call_of(operator, left, right), later];
            vm.eval(&Expr::node("&&", both, node.place), context)
        }
        (head @ ("<:" | ">:"), [left, right]) => {
            vm.eval(&call_of(&Expr::symbol(head), left, right), context)
        }
        ("for", [ranges, body]) => match ranges.parts() {
            ("block", ranges) => for_loop(vm, ranges, body, context),
            _ => for_loop(vm, std::slice::from_ref(ranges), body, context),
        },
        ("while", [test, body]) => while_loop(vm, test, body, context),
        ("continue" | "break" | "return", value) => jump(vm, &node.head, value.first(), context),
        ("let", [bindings, body]) => let_block(vm, bindings, body, context),
        ("try", [body, clauses @ ..]) => try_block(vm, body, clauses, context),
        ("::", [value, _]) => vm.eval(value, context),
        ("curly", [head, args @ ..]) => applied_type(vm, head, args, context),
        ("where", [body, variables @ ..]) => where_type(vm, body, variables, context),
        ("->" | "function", [signature, body]) => {
            let method = Method::new(signature, body, context, vm.origin(node.place));
            Ok(Value::Closure(Rc::new(method)))
        }
        ("function", [name]) => defined_function(vm, name, context, Binding::Nearest),
        ("macro", [signature, body]) => {
            let signature = with_implicit_parameters(signature);
            define_macro(vm, &signature, body, node.place, context)
        }
        ("struct", _) => {
            add_layout(vm, expr, context);
            define_struct(vm, node, context)
        }
        ("primitive", [header, ..]) => declare_type(vm, header, Form::Plain, context),
        ("abstract", [header]) => declare_type(vm, header, Form::Abstract, context),
        ("module", [_, name, body]) => eval_module(vm, name, body, context),
        ("using", items) => eval_import(vm, Import::Using, items, module),
        ("import", items) => eval_import(vm, Import::Names, items, module),
        (head @ ("export" | "public"), names) => export_names(vm, head, names, context),
        ("error", _) => {
            // Only here does it show that a plain function's body does not parse.
            if vm.frame.is_thorough {
                let cause = Cause::Syntax("parsing stopped here".into());
                vm.unread(node.place, Subject::PartOfFile, cause);
            }
            vm.modules[module].coverage.has_gaps = true;
            Ok(Value::Unknown)
        }
        (head, [pattern, _]) if head.ends_with('=') => {
            assign(vm, pattern, Value::Unknown, context, Binding::Nearest)?;
            forget_changes(vm, expr, context);
            Ok(Value::Unknown)
        }
        _ => {
            forget_changes(vm, expr, context);
            Ok(Value::Unknown)
        }
    }
}

fn vector_literal(vm: &mut Interpreter, items: &[Expr], context: &Context) -> Result {
    let elements = spread(vm, items, context)?;
    Ok(elements.map_or(Value::Unknown, |it| Value::List(List::of(it, vm.flow.live))))
}

fn tuple_literal(vm: &mut Interpreter, items: &[Expr], context: &Context) -> Result {
    let fields = match items {
        [only] if only.parts().0 == "parameters" => only.parts().1,
        [first, ..] if matches!(first.parts().0, "=" | "kw") => items,
        _ => {
            let elements = spread(vm, items, context)?;
            return Ok(elements.map_or(Value::Unknown, |it| vm.flow.tuple(it)));
        }
    };
    Ok(named_values(vm, fields, context)?.map_or(Value::Unknown, |it| Value::Record(it.into())))
}

/// The values of `items`, with those that end in `...` spread out.
pub fn spread(
    vm: &mut Interpreter,
    items: &[Expr],
    context: &Context,
) -> Result<Option<Vec<(Cond, Value)>>> {
    let mut elements = Vec::with_capacity(items.len());
    for item in items {
        let ("...", [inner]) = item.parts() else {
            elements.push((Cond::ALWAYS, vm.eval(item, context)?));
            continue;
        };
        let inner = vm.eval(inner, context)?;
        let Some(more) = elements_of(vm.rt(), &inner)? else {
            return Ok(None);
        };
        elements.extend(more);
    }
    Ok(Some(elements))
}

fn indexing(vm: &mut Interpreter, of: &Expr, keys: &[Expr], context: &Context) -> Result {
    let of = match (of.parts(), keys) {
        ((".", [code, _]), [key])
            if of.last_name().is_some_and(|it| it == "args") && counts_line_numbers(key) =>
        {
            let code = vm.eval(code, context)?;
            if let Value::Code(code) = &code
                && code.source.parts().0 == "block"
            {
                return Ok(Value::Unknown);
            }
            field_of(vm, code, &"args".into())?
        }
        _ => vm.eval(of, context)?,
    };
    if matches!(of, Value::Type(_)) || is_known_type(vm.rt(), &of) {
        // `Float64[1, 2]` converts its elements.
        let is_number = |it: &Expr| matches!(it, Expr::Int(_));
        let converts = keys.iter().any(is_number)
            && show(vm.rt(), &of).is_some_and(|it| it.starts_with("Float"));
        return match converts {
            true => Ok(Value::Unknown),
            false => vector_literal(vm, keys, context),
        };
    }
    vm.split(of, &mut |vm, of| {
        let inner = index_scope(vm, &of, context);
        match &vm.eval_all(keys, &inner)?[..] {
            [key] => vm.split(key.clone(), &mut |vm, key| element_at(vm.rt(), &of, &key)),
            _ => Ok(alias_of_parts([&of])),
        }
    })
}

/// Julia's blocks have a line number before each statement, and these have none. An index such as
/// `2` or `2:2:end` may be written for either, so what it picks from a block is not known.
fn counts_line_numbers(key: &Expr) -> bool {
    match key.parts() {
        ("call", [_, _, Expr::Int(2), _]) => true,
        _ => matches!(key, Expr::Int(at) if at % 2 == 0),
    }
}

pub fn field_of(vm: &mut Interpreter, of: Value, name: &smol_str::SmolStr) -> Result {
    vm.split(of, &mut |vm, of| {
        let value = match (&of, name.as_str()) {
            (Value::Module(module), _) => Some(vm.modules.global(*module, name, vm.library)),
            (Value::Outside(outer), "WORD_SIZE") if outer.in_base() == Some("Sys") => {
                let is_narrow = vm.flow.conditions.is_32_bit();
                Some(vm.flow.merge(vec![
                    (!is_narrow, Value::Int(64)),
                    (is_narrow, Value::Int(32)),
                ]))
            }
            (Value::Object(object), _) => {
                (object.fields.borrow().iter()).find_map(|it| (it.0 == *name).then(|| it.1.clone()))
            }
            (Value::Alias(_), _) => Some(of.clone()),
            (Value::Outside(outer), _) => Some(Value::outside(outer.member(name))),
            (Value::Symbolic(text), _) if text.len() < 200 => {
                let field = format_smolstr!("{text}.{name}");
                if vm.flow.conditions.is_input(text) {
                    vm.flow.conditions.add_input(&field);
                }
                Some(Value::Symbolic(field))
            }
            (Value::Record(fields), _) => fields
                .iter()
                .find(|it| it.0 == *name)
                .map(|it| it.1.clone()),
            (Value::Pair(pair), "first") => Some(pair[0].clone()),
            (Value::Pair(pair), "second") => Some(pair[1].clone()),
            (Value::Code(code), "head") => Some(Value::Symbol(code.head.borrow().clone())),
            (Value::Code(code), "args") => Some(Value::List(args_of(vm.rt(), code).clone())),
            (Value::Code(code), "value") => args_of(vm.rt(), code)
                .elements
                .borrow()
                .first()
                .map(|it| it.1.clone()),
            (Value::Version(version), "major") => Some(Value::Int(version.major as i64)),
            (Value::Version(version), "minor") => Some(Value::Int(version.minor as i64)),
            (Value::Version(version), "patch") => Some(Value::Int(version.patch as i64)),
            _ => None,
        };
        Ok(vm.flow.narrow(value.unwrap_or(Value::Unknown)))
    })
}

/// The scope inside the brackets of `of[..]`, where `begin` and `end` are indices.
pub fn index_scope(vm: &Interpreter, of: &Value, context: &Context) -> Context {
    let inner = context.nested(vm.flow.live);
    let last = length_of(vm.rt(), of).map(|it| Value::Int(it as i64));
    inner.declare(&"begin".into(), Value::Int(1));
    inner.declare(&"end".into(), last.unwrap_or(Value::Unknown));
    inner
}
