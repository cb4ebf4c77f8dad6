//! Code as a value, and the functions that look at code and modules.
//!
//! The parser's `Expr` is immutable and shared. A macro changes its arguments, so they are
//! *thawed* into values, and its result is *frozen* back into an `Expr`.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use overlay_model::{Cond, Place};
use smol_str::{SmolStr, format_smolstr};

use super::lists::{element_at, values_of};
use super::scalars::show;
use super::types::type_function;
use crate::eval::budget::MAX_DEPTH;
use crate::eval::value::Code;
use crate::eval::value::Value::{Dict, Module, Symbol, Unknown};
use crate::eval::{Call, List, Result, Runtime, Stop, Value, always};
use crate::syntax::{Expr, with_escapes_inside};
use crate::term::{Term, last_name};

const MAX_GENERATED_NODES: u32 = 2_000_000;
/// Longer text is cut short in messages.
const MAX_PRINTED_NODES: u32 = 200;

/// What [`new_code`] takes as the head of a `QuoteNode`.
const QUOTE_NODE: &str = "QuoteNode";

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
        let mut text = String::new();
        self.print_into(expr, &mut text);
        text
    }

    pub fn print_into(&self, expr: &Expr, out: &mut String) {
        let value = |number: u32| {
            let term = self.values.borrow()[number as usize].term();
            term.map_or("…".to_owned(), |term| term.show())
        };
        match expr.as_node() {
            Some(node) if node.size > MAX_PRINTED_NODES => out.push('…'),
            _ => expr.print(&value, out),
        }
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
        head: RefCell::new(if head == QUOTE_NODE { "quote" } else { head }.into()),
        is_quote_node: head == QUOTE_NODE,
        args: OnceCell::from(List::of(always(args), rt.flow.live)),
        source: Expr::Nothing,
        place,
        born: rt.flow.live,
    }))
}

pub fn args_of<'c>(rt: Runtime, code: &'c Code) -> &'c Rc<List> {
    code.args.get_or_init(|| {
        let args = code.source.parts().1;
        rt.budget.charge(args.len());
        let mut values = always(args.iter().map(|it| thaw_in(rt, it, code.born)));
        // Julia's parser puts the body of `f(x) = 1` in a block.
        if let Some((_, body)) = code.source.as_method()
            && !matches!(body.parts().0, "block")
        {
            let block = Expr::node("block", vec![body.clone()], code.place);
            values[1].1 = thaw_in(rt, &block, code.born);
        }
        List::of(values, code.born)
    })
}

pub fn thaw(rt: Runtime, expr: &Expr) -> Value {
    thaw_in(rt, expr, rt.flow.live)
}

fn thaw_in(rt: Runtime, expr: &Expr, born: Cond) -> Value {
    match expr {
        Expr::Nothing => Value::Nothing,
        Expr::Bool(it) => Value::bool(*it),
        Expr::Int(it) => Value::Int(*it),
        Expr::Text(it) => Value::Text(it.clone().into()),
        Expr::Literal(it) => Value::Literal(it.clone().into()),
        Expr::Symbol(it) => Value::Symbol(it.clone()),
        Expr::Value(_) => rt.splices.get(expr).unwrap_or(Value::Unknown),
        Expr::Node(node) => Value::Code(Rc::new(Code {
            head: RefCell::new(node.head.clone()),
            args: OnceCell::new(),
            source: expr.clone(),
            is_quote_node: matches!(expr.parts(), ("quote", [Expr::Symbol(_)])),
            place: node.place,
            born,
        })),
    }
}

/// Makes a node of generated code. Parts are shared, so a short loop can make it huge.
pub fn generated(head: SmolStr, mut args: Vec<Expr>, place: Place) -> Result<Expr> {
    if let ("function" | "=", [signature, _]) = (head.as_str(), &mut args[..])
        && let Some(plain) = with_escapes_inside(signature)
    {
        *signature = plain;
    }
    match Expr::node(head, args, place) {
        Expr::Node(it) if it.depth > MAX_DEPTH || it.size > MAX_GENERATED_NODES => Err(
            Stop::Limit("the limit of 1,500 levels and 2,000,000 parts in generated code"),
        ),
        built => Ok(built),
    }
}

pub fn freeze(rt: Runtime, value: &Value) -> Result<Expr> {
    Ok(match value {
        Value::Nothing => Expr::Nothing,
        Value::Int(it) => Expr::Int(*it),
        Value::Text(it) => Expr::Text(it.clone().into()),
        Value::Literal(it) => Expr::Literal(it.clone().into()),
        Value::Symbol(it) => Expr::Symbol(it.clone()),
        Value::Code(code) => {
            let Some(args) = code.args.get() else {
                (rt.budget).spend(code.source.as_node().map_or(0, |it| it.size as usize / 256))?;
                return Ok(code.source.clone());
            };
            let elements = args.elements.borrow().clone();
            rt.budget.spend(elements.len() / 4)?;
            let _level = rt.budget.descend()?;
            let args = elements.iter();
            let args = args.map(|(cond, it)| freeze_element(rt, *cond, it, code.place));
            let head = code.head.borrow().clone();
            generated(head, args.collect::<Result<_>>()?, code.place)?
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
        ("QuoteNode", [value]) => Some(new_code(rt, QUOTE_NODE, [value.clone()], place)),
        ("quot", [value]) => Some(new_code(rt, "quote", [value.clone()], place)),
        ("esc", [value]) => Some(new_code(rt, "escape", [value.clone()], place)),
        ("LineNumberNode", _) => Some(Value::line_number()),
        ("remove_linenums!", [code]) => Some(code.clone()),
        ("gensym", _) => Some(rt.splices.gensym()),
        ("copy" | "deepcopy", [code @ Value::Code(_)]) => Some(thaw(rt, &freeze(rt, code)?)),
        // MacroTools' function of this name also takes types, and more heads.
        ("isexpr", [value, heads, count @ ..])
            if matches!(count, [] | [Value::Int(_)])
                && !matches!(heads, Value::Outside(_) | Value::Type(_)) =>
        {
            Some(Value::maybe(is_expr(rt, value, heads, count.first())?))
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
        ("parse" | "parseall", [Value::Text(text)]) if name.starts_with("Meta.") => {
            parse_text(rt, text, place)?.map(|it| match it.parts() {
                (_, [only]) => thaw(rt, only),
                _ => thaw(rt, &it),
            })
        }
        ("parentmodule", [Module(id)]) => rt.modules[*id].parent.map(Module),
        // An alias such as `Vector` has the name of the type that it stands for.
        ("nameof", [named @ Value::Outside(name)]) if show(rt, named).is_none() => {
            let resolved = named.term().and_then(|it| rt.library.resolve(&it));
            Some(Symbol(match resolved.as_ref().map(Term::body) {
                Some(Term::Declared(path, _)) => last_name(path).into(),
                _ => name.name().into(),
            }))
        }
        ("nameof", [Value::Type(term)]) if let Term::Declared(path, _) = term.body() => {
            Some(Symbol(last_name(path).into()))
        }
        ("nameof", [named]) => show(rt, named).map(|it| Symbol(last_name(&it).into())),
        ("Typeof", [Value::Singleton(term)]) => Some(Value::Type(term.clone())),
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
    let has_count = count.is_none_or(|it| {
        it.is_identical(&Value::Int(args_of(rt, code).elements.borrow().len() as i64))
    });
    let heads: Option<Vec<&SmolStr>> = heads.iter().map(Value::as_text).collect();
    Ok(heads.map(|it| it.contains(&&*code.head.borrow()) && has_count && !code.is_quote_node))
}

/// The statements in `text`, all labelled at `place`. `None` if it does not parse.
pub fn parse_text(rt: Runtime, text: &str, place: Place) -> Result<Option<Expr>> {
    rt.budget.spend(100 + text.len())?;
    let parsed = crate::syntax::parse(place.file, text);
    let all = Expr::node("toplevel", parsed.statements, place);
    Ok(parsed.faults.is_empty().then(|| relabel(&all, place)))
}

pub fn relabel(expr: &Expr, place: Place) -> Expr {
    let Some(node) = expr.as_node() else {
        return expr.clone();
    };
    let args = node.args.iter().map(|it| relabel(it, place));
    Expr::node(node.head.clone(), args.collect(), place)
}

pub fn split_definition(rt: Runtime, definition: &Value) -> Result<Option<Value>> {
    let mut definition = &freeze(rt, definition)?;
    while let ("macrocall", [_, _, .., inner]) = definition.parts() {
        definition = inner;
    }
    let Some((mut signature, body)) = definition.as_method() else {
        return Ok(None);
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
        ("name", thaw(rt, name)),
        ("body", thaw(rt, body)),
        ("#call", thaw(rt, signature)),
    ];
    for (key, exprs) in [
        ("args", args),
        ("kwargs", keywords),
        ("whereparams", variables),
    ] {
        let values: Vec<Value> = exprs.iter().map(|it| thaw(rt, it)).collect();
        parts.push((key, rt.flow.list(always(values))));
    }
    let pairs = parts
        .into_iter()
        .map(|(key, value)| Value::pair(Symbol(key.into()), value));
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
    let keywords = values_of(rt, &part("kwargs")?)?.filter(|it| !it.is_empty());
    let keywords = keywords.map(|it| new_code(rt, "parameters", it, place));
    let call = new_code(
        rt,
        "call",
        [name].into_iter().chain(keywords).chain(args),
        place,
    );
    let variables = values_of(rt, &part("whereparams")?)?.unwrap_or_default();
    let signature = match variables.is_empty() {
        true => call,
        false => new_code(rt, "where", [call].into_iter().chain(variables), place),
    };
    Ok(new_code(rt, "function", [signature, body], place))
}
