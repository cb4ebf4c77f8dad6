//! Base's functions, as far as code that generates definitions uses them.

pub mod code;
pub mod compare;
pub mod dictionaries;
pub mod lists;
pub mod patterns;
pub mod scalars;
pub mod types;

use overlay_model::tree::Tree;
use smol_str::SmolStr;

use super::budget::{Budget, Result};
use super::flow::Flow;
use super::modules::Modules;
use super::scope::Context;
use super::value::Value;
use crate::library::Library;
use crate::syntax::Expr;
use code::{Splices, combine_definition, split_definition};
use lists::values_of;

/// What built-in functions can see. With it they cannot run code or define anything.
#[derive(Clone, Copy)]
pub struct Runtime<'a> {
    pub budget: &'a Budget,
    pub flow: &'a Flow<'a>,
    pub modules: &'a Modules,
    pub library: &'a Library,
    pub splices: &'a Splices,
    pub tree: &'a Tree,
}

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub args: &'a [Value],
    pub keywords: &'a [(SmolStr, Value)],
    pub expr: &'a Expr,
    pub context: &'a Context,
}

impl Call<'_> {
    pub fn keyword(&self, name: &str) -> Option<&Value> {
        self.keywords.iter().find(|it| it.0 == name).map(|it| &it.1)
    }
}

/// The result of Base's function `name`, if it is one of those that are known for such arguments.
pub fn call_builtin(rt: Runtime, name: &str, call: Call) -> Result<Option<Value>> {
    // A keyword that is ignored would give a wrong answer.
    if !call.keywords.is_empty() && !matches!(name, "names" | "readdir" | "Meta.parse") {
        return Ok(None);
    }
    for family in [
        compare::comparison,
        lists::list_function,
        lists::list_mutation,
        code::reflection,
        scalars::scalar_function,
        scalars::text_function,
        scalars::path_function,
    ] {
        if let Some(value) = family(rt, name, call)? {
            return Ok(Some(value));
        }
    }
    Ok(None)
}

/// Functions of other packages that are known by name, whether or not they are at hand.
pub fn call_by_name(rt: Runtime, name: &str, call: Call) -> Result<Option<Value>> {
    match (name, call.args, call.expr.place()) {
        ("splitdef", [definition], _) if call.keywords.is_empty() => {
            split_definition(rt, definition)
        }
        ("combinedef", [parts @ Value::Dict(_)], Some(place)) => {
            combine_definition(rt, parts, place).map(Some)
        }
        _ => table_view(rt, name, call.args),
    }
}

/// A view of tables is kept as a tuple of them, highest first.
pub fn table_view(rt: Runtime, name: &str, args: &[Value]) -> Result<Option<Value>> {
    let layers = match (name, args) {
        (
            "StackedMethodTable" | "OverlayMethodTable" | "get_method_table_view",
            [_world, layers @ ..],
        ) => layers,
        ("CachedMethodTable", layers) => layers,
        ("InternalMethodTable", _) => &[],
        _ => return Ok(None),
    };
    let mut tables = Vec::new();
    for layer in layers {
        tables.extend(values_of(rt, layer)?.unwrap_or_else(|| vec![layer.clone()]));
    }
    Ok(Some(Value::tuple(tables)))
}
