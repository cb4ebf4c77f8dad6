//! Code as a value, and the functions that look at code and modules.
//!
//! The parser's `Expr` is immutable and shared. A macro changes its arguments, so they are
//! *thawed* into values, and its result is *frozen* back into an `Expr`.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use overlay_model::{Cond, Place};
use smol_str::{SmolStr, format_smolstr};

use super::lists::{element_at, values_of};
use super::scalars::show;
use super::types::type_function;
use crate::eval::modules::Global;
use crate::eval::value::Code;
use crate::eval::value::Value::{Dict, Module, Symbol, Unknown};
use crate::eval::{Call, List, Result, Runtime, Value, always};
use crate::library::is_standard;
use crate::syntax::Expr;
use crate::term::last_name;

/// Longer text is cut short in messages.
const MAX_PRINTED_NODES: u32 = 200;

/// Every Julia since 1.9 has these.
const ALWAYS_DEFINED: [&str; 3] = [
    "Base.get_extension",
    "Base.Experimental.@overlay",
    "Base.Experimental.@MethodTable",
];

/// The values that were interpolated into code, which [`Expr::Value`] refers to by number.
#[derive(Default)]
pub struct Splices {
    values: RefCell<Vec<Value>>,
    counter: Cell<u32>,
}

impl Splices {
    pub fn embed(&self, value: Value) -> Expr {
        let mut values = self.values.borrow_mut();
        values.push(value);
        Expr::Value(values.len() as u32 - 1)
    }

    /// What `expr` stands for, if it is an interpolated value.
    pub fn get(&self, expr: &Expr) -> Option<Value> {
        let Expr::Value(number) = expr else {
            return None;
        };
        Some(self.values.borrow()[*number as usize].clone())
    }

    /// Whether `expr` is an interpolated value that is not known.
    pub fn is_hole(&self, expr: &Expr) -> bool {
        self.get(expr).is_some_and(|it| it.is_unknown())
    }

    pub fn print(&self, expr: &Expr) -> String {
        if expr.as_node().is_some_and(|it| it.size > MAX_PRINTED_NODES) {
            return "…".to_owned();
        }
        expr.print(&|number| {
            let term = self.values.borrow()[number as usize].term();
            term.map_or("…".to_owned(), |term| term.show())
        })
    }

    /// For generated names and type variables.
    pub fn fresh_number(&self) -> u32 {
        self.counter.update(|it| it + 1);
        self.counter.get()
    }

    pub fn gensym(&self) -> Value {
        Symbol(format_smolstr!("##{}", self.fresh_number()))
    }
}

pub fn new_code(
    rt: Runtime,
    head: &str,
    args: impl IntoIterator<Item = Value>,
    place: Place,
) -> Value {
    Value::Code(Rc::new(Code {
        head: head.into(),
        args: List::of(always(args), rt.flow.live),
        place,
    }))
}

pub fn thaw(rt: Runtime, expr: &Expr) -> Result {
    Ok(match expr {
        Expr::Nothing => Value::Nothing,
        Expr::Bool(it) => Value::bool(*it),
        Expr::Int(it) => Value::Int(*it),
        Expr::Text(it) => Value::Text(it.clone()),
        Expr::Literal(it) => Value::Literal(it.clone()),
        Expr::Symbol(it) => Value::Symbol(it.clone()),
        Expr::Value(_) => rt.splices.get(expr).unwrap_or(Value::Unknown),
        Expr::Node(node) => {
            let _level = rt.budget.descend()?;
            let args = node.args.iter().map(|it| thaw(rt, it));
            let args: Vec<Value> = args.collect::<Result<_>>()?;
            new_code(rt, &node.head, args, node.place)
        }
    })
}

pub fn freeze(rt: Runtime, value: &Value) -> Result<Expr> {
    Ok(match value {
        Value::Nothing => Expr::Nothing,
        Value::Int(it) => Expr::Int(*it),
        Value::Text(it) => Expr::Text(it.clone()),
        Value::Literal(it) => Expr::Literal(it.clone()),
        Value::Symbol(it) => Expr::Symbol(it.clone()),
        Value::Code(code) => {
            let elements = code.args.elements.borrow().clone();
            rt.budget.spend(elements.len() / 4)?;
            let _level = rt.budget.descend()?;
            let args = elements.iter();
            let args = args.map(|(cond, it)| freeze_element(rt, *cond, it, code.place));
            Expr::node(code.head.clone(), args.collect::<Result<_>>()?, code.place)
        }
        other => other
            .as_bool()
            .map_or_else(|| rt.splices.embed(other.clone()), Expr::Bool),
    })
}

/// A part that only some builds have goes under an `if`.
pub fn freeze_element(rt: Runtime, cond: Cond, value: &Value, place: Place) -> Result<Expr> {
    let expr = freeze(rt, value)?;
    if cond == Cond::ALWAYS {
        return Ok(expr);
    }
    let test = rt.splices.embed(Value::Truth(cond));
    Ok(Expr::node("if", vec![test, expr], place))
}

pub fn reflection(rt: Runtime, name: &str, call: Call) -> Result<Option<Value>> {
    let Some(place) = call.expr.place() else {
        return Ok(None);
    };
    Ok(match (name.trim_start_matches("Meta."), call.args) {
        ("Expr", [Symbol(head), args @ ..]) => Some(new_code(rt, head, args.to_vec(), place)),
        ("QuoteNode" | "quot", [value]) => Some(new_code(rt, "quote", [value.clone()], place)),
        ("esc", [value]) => Some(new_code(rt, "escape", [value.clone()], place)),
        ("LineNumberNode", _) => Some(Value::Nothing),
        ("remove_linenums!", [code]) => Some(code.clone()),
        ("gensym", _) => Some(rt.splices.gensym()),
        ("copy" | "deepcopy", [code @ Value::Code(_)]) => Some(thaw(rt, &freeze(rt, code)?)?),
        ("isexpr", [value, heads, count @ ..]) => {
            Some(Value::maybe(is_expr(rt, value, heads, count.first())?))
        }
        ("isdefined" | "isdefinedglobal" | "hasproperty", [of, Symbol(name)]) => {
            is_defined(rt, of, name)
        }
        ("isexported", [Module(id), Symbol(name)]) => {
            Some(Value::bool(rt.modules[*id].exported.contains(name)))
        }
        ("names", [Module(id)]) => {
            let all = call.keyword("all").and_then(Value::as_bool) == Some(true);
            let names = rt.modules.names(*id, all);
            rt.budget.spend(names.len())?;
            Some(rt.flow.list(always(names.into_iter().map(Symbol))))
        }
        ("parentmodule", [Module(id)]) => rt.modules[*id].parent.map(Module),
        ("nameof", [named]) => show(rt, named).map(|it| Symbol(last_name(&it).into())),
        ("typeof" | "Typeof", [Value::Singleton(term)]) => Some(Value::Type(term.clone())),
        (name, [of]) => type_function(rt, name, of)?,
        _ => None,
    })
}

fn is_expr(
    rt: Runtime,
    value: &Value,
    heads: &Value,
    count: Option<&Value>,
) -> Result<Option<bool>> {
    let Value::Code(code) = value else {
        return Ok((!value.is_unknown()).then_some(false));
    };
    let heads = values_of(rt, heads)?.unwrap_or_else(|| vec![heads.clone()]);
    let has_count = count
        .is_none_or(|it| it.is_identical(&Value::Int(code.args.elements.borrow().len() as i64)));
    let heads: Option<Vec<&SmolStr>> = heads.iter().map(Value::as_text).collect();
    Ok(heads.map(|it| it.contains(&&code.head) && has_count))
}

fn is_defined(rt: Runtime, of: &Value, name: &SmolStr) -> Option<Value> {
    let path = match of {
        Module(id) => {
            return match rt.modules[*id].globals.get(name) {
                Some(Global::Own(_, defined)) => Some(Value::Truth(*defined)),
                None if matches!(rt.modules.global(*id, name, rt.library), Value::Outside(_)) => {
                    None
                }
                _ => Some(Value::bool(true)),
            };
        }
        Value::Outside(module) => module.member(name).paths.swap_remove(0),
        _ => return None,
    };
    let is_known = ALWAYS_DEFINED.contains(&&*path) || rt.library.has(&path) == Some(true);
    Some(match is_standard(&path) {
        _ if is_known => Value::bool(true),
        true => Value::Truth(rt.flow.conditions.defined(&path)),
        false => Value::Symbolic(format_smolstr!("isdefined({path})")),
    })
}

pub fn split_definition(rt: Runtime, definition: &Value) -> Result<Option<Value>> {
    let mut definition = &freeze(rt, definition)?;
    while let ("macrocall", [_, _, .., inner]) = definition.parts() {
        definition = inner;
    }
    let Some((mut signature, body)) = definition.as_method() else {
        return Ok(Some(Unknown));
    };
    let mut variables = Vec::new();
    while let ("where" | "::", [inner, declared @ ..]) = signature.parts() {
        variables.extend(declared.iter().filter(|_| signature.parts().0 == "where"));
        signature = inner;
    }
    let [name, args @ ..] = signature.parts().1 else {
        return Ok(None);
    };
    let (keywords, args): (Vec<&Expr>, Vec<&Expr>) =
        args.iter().partition(|it| it.parts().0 == "parameters");
    let keywords = keywords.iter().flat_map(|it| it.parts().1).collect();
    let mut parts = vec![
        ("name", thaw(rt, name)?),
        ("body", thaw(rt, body)?),
        ("#call", thaw(rt, signature)?),
    ];
    for (key, exprs) in [
        ("args", args),
        ("kwargs", keywords),
        ("whereparams", variables),
    ] {
        let values: Vec<Value> = exprs.iter().map(|it| thaw(rt, it)).collect::<Result<_>>()?;
        parts.push((key, rt.flow.list(always(values))));
    }
    let pairs = parts
        .into_iter()
        .map(|(key, value)| Value::tuple([Symbol(key.into()), value]));
    Ok(Some(Dict(List::of(always(pairs), rt.flow.live))))
}

pub fn combine_definition(rt: Runtime, parts: &Value, place: Place) -> Result {
    let part = |key: &str| element_at(rt, parts, &Symbol(key.into()));
    let (name, body, args) = (part("name")?, part("body")?, part("args")?);
    // The signature keeps its place in the user's text.
    let place = match part("#call")? {
        Value::Code(call) => call.place,
        _ => place,
    };
    let Some(args) = values_of(rt, &args)? else {
        return Ok(Unknown);
    };
    let call = new_code(rt, "call", [name].into_iter().chain(args), place);
    let variables = values_of(rt, &part("whereparams")?)?.unwrap_or_default();
    let signature = new_code(rt, "where", [call].into_iter().chain(variables), place);
    Ok(new_code(rt, "function", [signature, body], place))
}
