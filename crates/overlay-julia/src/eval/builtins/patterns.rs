//! The patterns of MacroTools' `@capture`, with which many macros take their arguments apart.

use smol_str::SmolStr;

use super::code::{args_of, thaw};
use super::compare::are_equal;
use super::lists::values_of;
use super::types::isa;
use crate::eval::{Runtime, Value, always};
use crate::syntax::Expr;
use crate::term::Outside;

/// What a name in a pattern stands for.
enum Hole<'a> {
    /// `x_`
    One,
    /// `xs__`
    Many,
    /// `x_Symbol_call`: a value of one of these types, or code with one of these heads.
    Typed(&'a str),
}

/// The variable that a name in a pattern binds, which is empty for `_` and `__`.
fn hole(pattern: &Expr) -> Option<(&str, Hole<'_>)> {
    let name = pattern.as_symbol().filter(|it| !it.ends_with("_str"))?;
    let name = name.trim_start_matches('@');
    match (name.strip_suffix("__"), name.strip_suffix('_')) {
        (Some(name), _) => Some((name, Hole::Many)),
        (_, Some(name)) => Some((name, Hole::One)),
        _ => (name.split_once('_')).map(|(name, kinds)| (name, Hole::Typed(kinds))),
    }
}

pub fn variables_in(pattern: &Expr) -> Vec<SmolStr> {
    let mut names = Vec::new();
    pattern.walk(&mut |it| {
        names.extend(hole(it).filter(|it| !it.0.is_empty()).map(|it| it.0.into()));
        true
    });
    names
}

pub struct Matcher<'a> {
    pub rt: Runtime<'a>,
    pub bound: Vec<(SmolStr, Value)>,
}

impl Matcher<'_> {
    /// `None` if that rests on a part of `value` that is not known.
    pub fn matches(&mut self, pattern: &Expr, value: &Value) -> Option<bool> {
        let _level = self.rt.budget.descend().ok()?;
        match (pattern.parts(), hole(pattern)) {
            (("block", [only]), _) => return self.matches(only, value),
            (("call", [Expr::Symbol(or), alternatives @ ..]), _) if or == "|" => {
                let earlier = self.bound.len();
                for alternative in alternatives {
                    if self.matches(alternative, value)? {
                        return Some(true);
                    }
                    self.bound.truncate(earlier);
                }
                return Some(false);
            }
            (_, Some((name, Hole::One))) => return self.bind(name, value.clone()),
            _ => {}
        }
        let (head, args) = self.parts(value)?;
        match (pattern.parts(), hole(pattern), (head.as_str(), &args[..])) {
            (.., ("block", [only])) => self.matches(pattern, only),
            (_, Some((name, Hole::Typed(kinds))), _) => {
                for kind in kinds.split('_') {
                    let ty = Value::outside(Outside::of_base(kind));
                    if head == kind
                        || (kind.starts_with(char::is_uppercase) && isa(self.rt, value, &ty)?)
                    {
                        return self.bind(name, value.clone());
                    }
                }
                Some(false)
            }
            (_, Some((name, _)), ("block", _)) => self.bind(name, self.rt.flow.list(always(args))),
            (_, Some((name, _)), _) => self.bind(name, self.rt.flow.list(always([value.clone()]))),
            (("", _), ..) => are_equal(self.rt, &thaw(self.rt, pattern), value).ok()?,
            (("block", patterns), _, (head, _)) if head != "block" => {
                self.match_all(patterns, std::slice::from_ref(value))
            }
            (("=" | "kw", patterns), _, ("=" | "kw", _)) => self.match_all(patterns, &args),
            ((wanted, patterns), ..) => Some(wanted == head && self.match_all(patterns, &args)?),
        }
    }

    /// The head and the arguments. What is not code has an empty head.
    fn parts(&self, value: &Value) -> Option<(SmolStr, Vec<Value>)> {
        match value {
            Value::Code(code) => {
                let args = Value::List(args_of(self.rt, code).clone());
                Some((code.head.borrow().clone(), values_of(self.rt, &args).ok()??))
            }
            Value::Choice(_) => None,
            _ if value.is_unknown() => None,
            _ => Some(Default::default()),
        }
    }

    fn match_all(&mut self, patterns: &[Expr], mut values: &[Value]) -> Option<bool> {
        for (at, pattern) in patterns.iter().enumerate() {
            let (matches, rest) = match (hole(pattern), values) {
                (Some((name, Hole::Many)), _) => {
                    let later = patterns.len() - at - 1;
                    let (taken, rest) = values.split_at(values.len().saturating_sub(later));
                    (
                        self.bind(name, self.rt.flow.list(always(taken.to_vec())))?,
                        rest,
                    )
                }
                (_, [first, rest @ ..]) => (self.matches(pattern, first)?, rest),
                _ => (false, values),
            };
            if !matches {
                return Some(false);
            }
            values = rest;
        }
        Some(values.is_empty())
    }

    /// A variable that occurs twice stands for equal code.
    fn bind(&mut self, name: &str, value: Value) -> Option<bool> {
        if let Some((_, earlier)) = self
            .bound
            .iter()
            .find(|it| it.0 == name && !name.is_empty())
        {
            return are_equal(self.rt, earlier, &value).ok()?;
        }
        self.bound.push((name.into(), value));
        Some(true)
    }
}
