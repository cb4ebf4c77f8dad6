//! Tells the functions and macros that can define overlays from those that only compute.

use rustc_hash::FxHashSet;

use super::Evaluator;
use super::definitions::FunctionId;
use super::value::Value;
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

impl Evaluator<'_, '_> {
    /// Call it when the function is called.
    pub(super) fn effect(&mut self, id: FunctionId) -> Effect {
        let effect = self.functions[id]
            .effect
            .unwrap_or_else(|| self.find_effect(id));
        self.statement.matters |= effect == Effect::Overlays;
        effect
    }

    fn find_effect(&mut self, id: FunctionId) -> Effect {
        let function = &self.functions[id];
        let evaluates = |name: &str| matches!(name, "eval" | "@eval" | "include");
        let mut seen = FxHashSet::default();
        let effect = if self.leads_to_overlay(id, MAX_CALLS, &mut seen) {
            self.found
                .wrappers
                .insert(&last_name(&function.path).into());
            Effect::Overlays
        } else if function
            .methods
            .iter()
            .any(|it| it.body.mentions(evaluates))
        {
            Effect::Evaluates
        } else {
            Effect::None
        };
        self.steps += 10 * seen.len() as u64;
        self.functions[id].effect = Some(effect);
        effect
    }

    fn leads_to_overlay(
        &self,
        id: FunctionId,
        calls_left: u32,
        seen: &mut FxHashSet<FunctionId>,
    ) -> bool {
        if calls_left == 0 || !seen.insert(id) {
            return false;
        }
        self.functions[id].methods.iter().any(|method| {
            let mut calls_one = |expr: &Expr| {
                let ("call" | "macrocall", [callee, ..]) = expr.parts() else { return false };
                let callee = callee.last_name().and_then(|it| self.own_binding(method.context.module, it));
                matches!(callee, Some(Value::Function(it)) if self.leads_to_overlay(it, calls_left - 1, seen))
            };
            self.mentions_wrapper(&method.body) || method.body.contains(&mut calls_one)
        })
    }

    pub(super) fn mentions_wrapper(&self, code: &Expr) -> bool {
        code.contains(&mut |it| match it {
            Expr::Symbol(word) => self.found.wrappers.contains(word),
            Expr::Text(word) => {
                word.starts_with('@') && !word.contains(' ') && self.found.wrappers.contains(word)
            }
            _ => false,
        })
    }
}
