//! The path condition, which says what builds get here, and values that differ between builds.

use std::cell::RefCell;
use std::rc::Rc;

use overlay_model::{Cond, Place};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::budget::{Budget, Result, Stop};
use super::scope::Context;
use super::value::{Elements, Kind, List, Value};
use crate::conditions::Conditions;
use crate::syntax::Expr;
use crate::term::Outside;

/// A value with more alternatives than this is unknown.
const MAX_ALTERNATIVES: usize = 16;
/// Larger conditions come from computing with unknown values, and are kept from the solver.
const MAX_FORMULA: usize = 100;
const STEPS_PER_QUESTION: usize = 1000;

#[derive(Clone)]
pub struct Flow<'a> {
    pub conditions: &'a Conditions,
    pub budget: &'a Budget,
    /// What each test comes to in the builds that met it.
    narrowed: Rc<RefCell<FxHashMap<(Cond, Cond), Cond>>>,
    /// The builds that get here.
    pub live: Cond,
    pub jumps: Jumps,
    /// The outermost enclosing loop whose values are not known.
    pub unknown_loop: Option<Rc<UnknownLoop>>,
}

pub struct UnknownLoop {
    pub place: Place,
    /// What it runs over.
    pub source: Expr,
    pub context: Context,
    /// The builds in which its body starts.
    pub live: Cond,
}

/// The builds that have left the innermost loop or function early.
#[derive(Clone)]
pub struct Jumps {
    pub continued: Cond,
    pub broken: Cond,
    pub returned: Elements,
    /// The builds that are on their way from a `@goto` to each label.
    pub skipping: Vec<(SmolStr, Cond)>,
    /// The labels that have been passed.
    pub labels: Vec<(SmolStr, Place)>,
}

impl Jumps {
    /// Changes when builds leave a loop for a place other than its end.
    pub fn far_exits(&self) -> (usize, usize) {
        (self.returned.len(), self.skipping.len())
    }
}

impl Default for Jumps {
    fn default() -> Self {
        Jumps {
            continued: Cond::NEVER,
            broken: Cond::NEVER,
            returned: Vec::new(),
            skipping: Vec::new(),
            labels: Vec::new(),
        }
    }
}

impl<'a> Flow<'a> {
    pub fn new(conditions: &'a Conditions, budget: &'a Budget) -> Self {
        Flow {
            conditions,
            budget,
            narrowed: Rc::default(),
            live: Cond::ALWAYS,
            jumps: Jumps::default(),
            unknown_loop: None,
        }
    }

    /// The flow at the top of a file that the builds of `live` load.
    pub fn restarted(&self, live: Cond) -> Self {
        let narrowed = self.narrowed.clone();
        Flow {
            narrowed,
            live,
            ..Flow::new(self.conditions, self.budget)
        }
    }

    pub fn and(&self, left: Cond, right: Cond) -> Cond {
        self.conditions.builds.and(left, right)
    }

    pub fn or(&self, left: Cond, right: Cond) -> Cond {
        self.conditions.builds.or(left, right)
    }

    /// `cond`, or a constant if the builds that get here all agree on it.
    pub fn here(&self, cond: Cond) -> Cond {
        let live = self.live;
        if matches!(cond, Cond::ALWAYS | Cond::NEVER) {
            return cond;
        }
        *self
            .narrowed
            .borrow_mut()
            .entry((live, cond))
            .or_insert_with(|| {
                let builds = &self.conditions.builds;
                self.budget.charge(MAX_FORMULA);
                if !builds.is_within_size(builds.and(live, cond), MAX_FORMULA) {
                    return cond;
                }
                self.budget.charge(STEPS_PER_QUESTION);
                if !builds.possible(builds.and(live, cond)) {
                    Cond::NEVER
                } else if builds.implies(live, cond) {
                    Cond::ALWAYS
                } else {
                    cond
                }
            })
    }

    /// Drops the alternatives of builds that do not get here.
    pub fn narrow(&self, value: Value) -> Value {
        let Value::Choice(alternatives) = &value else {
            return value;
        };
        self.budget.charge(20 * alternatives.len());
        let possible = alternatives
            .iter()
            .filter(|(cond, _)| self.here(*cond) != Cond::NEVER);
        let possible = possible.cloned().collect();
        self.merge(possible)
    }

    pub fn merge(&self, alternatives: Elements) -> Value {
        let mut merged: Elements = Vec::new();
        for (outer, value) in alternatives {
            let flat = match value {
                Value::Choice(inner) => inner
                    .iter()
                    .map(|(cond, it)| (self.and(outer, *cond), it.clone()))
                    .collect(),
                value => vec![(outer, value)],
            };
            for (cond, value) in flat.into_iter().filter(|(cond, _)| *cond != Cond::NEVER) {
                let is_same = |known: &Value| {
                    known.is_identical(&value)
                        || matches!((known, &value), (Value::Unknown, Value::Unknown))
                };
                match merged.iter_mut().find(|(_, known)| is_same(known)) {
                    Some((known, _)) => *known = self.or(*known, cond),
                    None => merged.push((cond, value)),
                }
                if merged.len() > MAX_ALTERNATIVES {
                    return Value::Unknown;
                }
            }
        }
        match merged.len() {
            1 => merged.remove(0).1,
            _ => Value::Choice(merged.into()),
        }
    }

    /// A variable keeps its old value in the builds that do not reach the assignment.
    pub fn updated(&self, old: Option<Value>, new: Value, born: Cond) -> Value {
        let live = self.live;
        match old {
            Some(old) if live != born => self.merge(vec![(live, new), (!live, old)]),
            _ => new,
        }
    }

    pub fn flag(&self, scope: u32, text: &str) -> Cond {
        let (flag, is_new) = self.conditions.flag(scope, text);
        if is_new { flag } else { self.here(flag) }
    }

    /// The name under which the conditions know a constant from outside.
    pub fn quantity(&self, name: &Outside) -> SmolStr {
        let path = &name.paths[0];
        if path.starts_with("Base.Sys.") || (name.in_base() == Some(name.name()) && !name.by_using)
        {
            self.conditions.add_input(path);
        }
        path.clone()
    }

    pub fn truth(&self, value: &Value) -> Result<Cond> {
        let cond = match value {
            Value::Truth(cond) => *cond,
            Value::Choice(alternatives) => {
                let mut holds = Cond::NEVER;
                for (cond, value) in alternatives.iter() {
                    let truth = self.truth(value)?;
                    holds = self.or(holds, self.and(*cond, truth));
                }
                holds
            }
            _ if self.budget.is_guessing() => return Err(Stop::Guess),
            Value::Symbolic(text) => return Ok(self.flag(0, text)),
            Value::Outside(name) => return Ok(self.flag(0, &self.quantity(name))),
            _ => return Ok(self.conditions.unrelated("a test")),
        };
        Ok(self.here(cond))
    }

    /// The elements, if all the builds that get here have the same ones.
    pub fn certain(&self, elements: Elements) -> Option<Vec<Value>> {
        let settled = elements
            .into_iter()
            .map(|(cond, value)| (self.here(cond), value));
        let present = settled.filter(|(cond, _)| *cond != Cond::NEVER);
        present
            .map(|(cond, value)| (cond == Cond::ALWAYS).then_some(value))
            .collect()
    }

    pub fn list(&self, elements: Elements) -> Value {
        Value::List(List::of(elements, self.live))
    }

    pub fn collection(&self, kind: Kind, elements: Elements) -> Value {
        Value::List(List::of_kind(kind, elements, self.live))
    }

    pub fn tuple(&self, elements: Elements) -> Value {
        match elements.iter().all(|it| it.0 == Cond::ALWAYS) {
            true => Value::tuple(elements.into_iter().map(|it| it.1)),
            false => self.collection(Kind::Other, elements),
        }
    }

    /// `elements` in the kind of collection that `filter` or `copy` makes of `original`.
    pub fn like(&self, original: &Value, elements: Elements) -> Value {
        match original {
            Value::Tuple(_) => self.tuple(elements),
            Value::Dict(_) => Value::Dict(List::of(elements, self.live)),
            Value::List(list) if list.kind != Kind::Range => self.collection(list.kind, elements),
            Value::List(_) => self.list(elements),
            Value::Text(_) | Value::Record(_) => Value::Unknown,
            _ => self.collection(Kind::Other, elements),
        }
    }

    pub fn push(&self, list: &List, present: Cond, value: Value) {
        // A loop of unknown length adds any number of elements.
        let value = if self.unknown_loop.is_some() && list.born != self.live {
            Value::Unknown
        } else {
            value
        };
        list.elements
            .borrow_mut()
            .push((self.and(present, list.guard(self.live)), value));
    }
}
