//! Equality and order, and the tests that tell builds apart.

use std::mem::discriminant;

use semver::Version;
use smol_str::SmolStr;

use super::calls::Call;
use super::value::Value;
use super::{Evaluator, Result};
use crate::term::Term;
use overlay_model::Cond;

impl Evaluator<'_, '_> {
    pub(super) fn comparison(&mut self, name: &str, call: Call) -> Result<Option<Value>> {
        let not = |cond: Option<Cond>| cond.map(|it| !it);
        let constant =
            |answer: Option<bool>| answer.map(|it| if it { Cond::ALWAYS } else { Cond::NEVER });
        let mut kernel = |name| Some(self.conditions.equals("Base.Sys.KERNEL", name));
        let holds = match (name, call.args) {
            ("Sys.islinux", []) => kernel(":Linux"),
            ("Sys.isapple", []) => kernel(":Darwin"),
            ("Sys.isfreebsd", []) => kernel(":FreeBSD"),
            ("Sys.iswindows", []) => kernel(":NT"),
            ("Sys.isunix", []) => not(kernel(":NT")),
            ("==" | "===" | "≡" | "isequal", [left, right]) => self.equality(left, right)?,
            ("!=" | "!==" | "≠" | "≢", [left, right]) => not(self.equality(left, right)?),
            ("isnothing", [value]) => self.equality(value, &Value::Nothing)?,
            (">=" | "≥", [high, low]) | ("<=" | "≤", [low, high]) => self.at_least(high, low),
            ("<", [low, high]) | (">", [high, low]) => not(self.at_least(low, high)),
            ("in" | "∈", [value, among]) => self.membership(value, among)?,
            ("∉", [value, among]) => not(self.membership(value, among)?),
            ("isa", [value, of]) => constant(self.isa(value, of)),
            ("<:", [narrow, wide]) | (">:", [wide, narrow]) => {
                constant(self.is_subtype(narrow, wide))
            }
            _ => return Ok(None),
        };
        Ok(Some(holds.map_or(Value::Unknown, Value::Truth)))
    }

    fn is_subtype(&mut self, narrow: &Value, wide: &Value) -> Option<bool> {
        let (narrow, wide) = (self.ty(narrow)?, self.ty(wide)?);
        let is_within = narrow.is_within(&wide);
        (is_within || narrow.is_disjoint(&wide)).then_some(is_within)
    }

    /// The name of something that differs between builds.
    fn quantity(&self, value: &Value) -> Option<SmolStr> {
        match value {
            Value::Symbolic(text) => Some(text.clone()),
            Value::Outside(name) if self.library.meaning(name).is_none() => {
                Some(name.paths[0].clone())
            }
            _ => None,
        }
    }

    /// Whether `left >= right`.
    fn at_least(&mut self, left: &Value, right: &Value) -> Option<Cond> {
        let point = |value: &Value, after: bool| match value {
            Value::Version(version) => Some(((**version).clone(), after)),
            Value::Int(number) => Some((
                Version::new(u64::try_from(*number).ok()? + u64::from(after), 0, 0),
                false,
            )),
            _ => None,
        };
        let holds = match (left, right) {
            (Value::Int(left), Value::Int(right)) => left >= right,
            (Value::Version(left), Value::Version(right)) => left >= right,
            _ => {
                let (quantity, limit, is_reversed) = match self.quantity(left) {
                    Some(quantity) => (quantity, right, false),
                    None => (self.quantity(right)?, left, true),
                };
                let (version, strictly) = point(limit, is_reversed)?;
                self.steps += 100;
                let cond = self.conditions.at_least(&quantity, version, strictly);
                return Some(if is_reversed { !cond } else { cond });
            }
        };
        Some(if holds { Cond::ALWAYS } else { Cond::NEVER })
    }

    fn equality(&mut self, left: &Value, right: &Value) -> Result<Option<Cond>> {
        for (one, other) in [(left, right), (right, left)] {
            match (self.quantity(one), other) {
                (Some(_), Value::Int(_) | Value::Version(_)) => {
                    let both = self.at_least(one, other).zip(self.at_least(other, one));
                    return Ok(both.map(|(from, to)| self.and(from, to)));
                }
                (Some(quantity), Value::Symbol(name)) => {
                    return Ok(Some(self.conditions.equals(&quantity, &format!(":{name}"))));
                }
                (Some(quantity), Value::Text(text)) => {
                    return Ok(Some(
                        self.conditions.equals(&quantity, &format!("{text:?}")),
                    ));
                }
                _ => {}
            }
        }
        Ok(self
            .are_equal(left, right)?
            .map(|it| if it { Cond::ALWAYS } else { Cond::NEVER }))
    }

    pub(super) fn are_equal(&mut self, left: &Value, right: &Value) -> Result<Option<bool>> {
        self.deeper(|this| {
            let is_vague =
                |it: &Value| matches!(it, Value::Unknown | Value::Symbolic(_) | Value::Choice(_));
            Ok(match (left, right) {
                _ if left.is_identical(right) => Some(true),
                _ if is_vague(left) || is_vague(right) => None,
                (Value::Type(_) | Value::Outside(_), Value::Type(_) | Value::Outside(_)) => {
                    this.are_one_type(left, right)
                }
                (
                    Value::Outside(_),
                    Value::Int(_)
                    | Value::Version(_)
                    | Value::Truth(_)
                    | Value::Literal(_)
                    | Value::Tuple(_),
                )
                | (
                    Value::Int(_)
                    | Value::Version(_)
                    | Value::Truth(_)
                    | Value::Literal(_)
                    | Value::Tuple(_),
                    Value::Outside(_),
                )
                | (Value::Literal(_), Value::Int(_))
                | (Value::Int(_), Value::Literal(_)) => None,
                (Value::Truth(_), Value::Truth(_)) => {
                    left.as_bool().and(right.as_bool()).map(|_| false)
                }
                (Value::Code(a), Value::Code(b)) if a.head != b.head => Some(false),
                (Value::Code(a), Value::Code(b)) => {
                    this.are_equal(&Value::List(a.args.clone()), &Value::List(b.args.clone()))?
                }
                (Value::Tuple(_) | Value::List(_), Value::Tuple(_) | Value::List(_)) => {
                    this.have_equal_elements(left, right)?
                }
                (Value::Record(_) | Value::Dict(_) | Value::Singleton(_), _)
                    if discriminant(left) == discriminant(right) =>
                {
                    None
                }
                _ => Some(false),
            })
        })
    }

    fn have_equal_elements(&mut self, left: &Value, right: &Value) -> Result<Option<bool>> {
        let (Some(left), Some(right)) = (self.values(left)?, self.values(right)?) else {
            return Ok(None);
        };
        let mut answer = Some(left.len() == right.len());
        for (left, right) in left.iter().zip(&right) {
            match self.are_equal(left, right)? {
                Some(false) => return Ok(Some(false)),
                Some(true) => {}
                None => answer = answer.filter(|equal| !equal),
            }
        }
        Ok(answer)
    }

    /// Types that are not at hand are taken to differ if their names do.
    fn are_one_type(&mut self, left: &Value, right: &Value) -> Option<bool> {
        let mut resolved = |value: &Value| {
            self.steps += 5;
            self.library.resolve(&self.term(value)?)
        };
        match (resolved(left)?, resolved(right)?) {
            (Term::Unseen(a, _), Term::Unseen(b, _))
                if crate::term::last_name(&a) == crate::term::last_name(&b) =>
            {
                None
            }
            (Term::Declared(a, _), Term::Declared(b, _)) if a != b => Some(false),
            _ => Some(self.ty(left)? == self.ty(right)?),
        }
    }

    fn membership(&mut self, value: &Value, among: &Value) -> Result<Option<Cond>> {
        let Some(elements) = self.elements(among)? else {
            return Ok(None);
        };
        let mut holds = Some(Cond::NEVER);
        for (present, element) in &elements {
            let equal = self
                .equality(value, element)?
                .map(|it| self.and(*present, it));
            if equal == Some(Cond::ALWAYS) {
                return Ok(equal);
            }
            holds = holds
                .zip(equal)
                .map(|(earlier, equal)| self.or(earlier, equal));
        }
        Ok(holds)
    }
}
