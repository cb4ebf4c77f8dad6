//! Tells the functions and macros that can define overlays from those that only compute.

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::budget::Budget;
use super::modules::Modules;
use super::value::{Function, Value};
use crate::syntax::Expr;
use crate::term::last_name;

/// How many calls deep a helper is looked for.
const MAX_CALLS: u32 = 6;

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    None,
    /// Its own body has an `eval` or an `include`.
    Evaluates,
    /// It leads to an overlay or a table, itself or through what it calls.
    Overlays,
}

/// The macros and functions that lead to an overlay or a table, by name.
#[derive(Default)]
pub struct Wrappers(FxHashSet<SmolStr>);

impl Wrappers {
    /// Parts of the names that such macros go by, for those whose definition is not at hand.
    const USUAL: [&str; 4] = ["overlay", "_override", "device_function", "@MethodTable"];

    pub fn insert(&mut self, name: &SmolStr) {
        self.0.insert(name.clone());
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains(name)
            || (name.starts_with('@') && Self::USUAL.iter().any(|it| name.contains(it)))
    }

    /// Whether `text` may call one of the macros.
    pub fn may_be_in(&self, text: &str) -> bool {
        memchr::memchr_iter(b'@', text.as_bytes()).any(|at| {
            let is_end = |c: char| !(c.is_alphanumeric() || matches!(c, '_' | '!' | '.'));
            let path = text[at + 1..].split(is_end).next().unwrap_or_default();
            self.contains(&smol_str::format_smolstr!(
                "@{}",
                crate::term::last_name(path)
            ))
        })
    }

    pub fn are_in(&self, code: &Expr) -> bool {
        code.contains(&mut |it| match it {
            Expr::Symbol(word) => self.contains(word),
            Expr::Text(word) => word.starts_with('@') && !word.contains(' ') && self.contains(word),
            _ => false,
        })
    }

    /// The method under macros such as `@inline`, which are taken to leave its signature alone.
    pub fn method_in<'e>(&self, expr: &'e Expr) -> Option<&'e Expr> {
        let ("macrocall", [name, _, .., inner]) = expr.parts() else {
            return expr.as_method().map(|_| expr);
        };
        let name = name.last_name()?;
        self.method_in(inner)
            .filter(|_| name != "@eval" && !self.contains(name))
    }

    /// What calling `function` can do. It is worked out at the first call.
    pub fn effect(&mut self, function: &Function, modules: &Modules, budget: &Budget) -> Effect {
        let effect = function.effect.get().unwrap_or_else(|| {
            let evaluates = |name: &str| matches!(name, "eval" | "@eval" | "include");
            let (mut seen, methods) = (FxHashSet::default(), function.methods.borrow());
            let is_wrapper = self.lead_from(function, modules, MAX_CALLS, &mut seen);
            budget.charge(10 * seen.len());
            if is_wrapper {
                self.insert(&last_name(&function.path).into());
                Effect::Overlays
            } else if methods.iter().any(|it| it.body.mentions(evaluates)) {
                Effect::Evaluates
            } else {
                Effect::None
            }
        });
        function.effect.set(Some(effect));
        (budget.statement_matters).update(|it| it || effect == Effect::Overlays);
        effect
    }

    /// A depth-first search of the call graph for a mention of a wrapper.
    fn lead_from(
        &self,
        function: &Function,
        modules: &Modules,
        calls_left: u32,
        seen: &mut FxHashSet<SmolStr>,
    ) -> bool {
        if calls_left == 0 || !seen.insert(function.path.clone()) {
            return false;
        }
        function.methods.borrow().iter().any(|method| {
            let mut calls_one = |expr: &Expr| {
                let ("call" | "macrocall", [callee, ..]) = expr.parts() else {
                    return false;
                };
                let own = |name: &SmolStr| modules.own_binding(method.context.module, name);
                let Some(Value::Function(callee)) = callee.last_name().and_then(own) else {
                    return false;
                };
                self.lead_from(&callee, modules, calls_left - 1, seen)
            };
            self.are_in(&method.body) || method.body.contains(&mut calls_one)
        })
    }
}
