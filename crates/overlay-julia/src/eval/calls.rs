//! Calls, and the choice among a function's methods.

use std::rc::Rc;

use smol_str::{SmolStr, format_smolstr};

use super::control::Jumps;
use super::definitions::{FunctionId, Method, filed_under};
use super::effects::Effect;
use super::scope::{Binding, Context};
use super::types::under;
use super::value::Value;
use super::{Evaluator, Result};
use crate::syntax::{Expr, Signature};
use crate::term::{Term, last_name};
use overlay_model::{Cond, Ty};

/// The steps that a helper gets to find its result.
const STEPS_PER_GUESS: u64 = 20_000;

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

impl Evaluator<'_, '_> {
    /// `block` is the function that follows a `do`.
    pub(super) fn call(
        &mut self,
        expr: &Expr,
        callee: &Expr,
        args: &[Expr],
        block: Option<&Expr>,
        context: &Context,
    ) -> Result {
        let (mut named, mut positional) = (Vec::new(), Vec::from_iter(block.cloned()));
        for arg in args {
            match arg.parts() {
                ("parameters", fields) => named.extend_from_slice(fields),
                ("kw", _) => named.push(arg.clone()),
                _ => positional.push(arg.clone()),
            }
        }
        let mut values = vec![self.eval(callee, context)?];
        let args = self
            .spread(&positional, context)?
            .and_then(|it| self.certain(it));
        let (Some(args), Some(keywords)) = (args, self.named_values(&named, context)?) else {
            // It may have added to its first argument.
            if let (Some(first @ Expr::Symbol(_)), Some(name)) =
                (positional.first(), callee.last_name())
            {
                let first = self.eval(first, context)?;
                self.forget_contents(name, &[first]);
            }
            return Ok(Value::Unknown);
        };
        values.extend(args);
        self.split_all(&values, &mut |this, values| {
            this.apply(
                &values[0],
                Call {
                    args: &values[1..],
                    keywords: &keywords,
                    expr,
                    context,
                },
            )
        })
    }

    pub(super) fn named_values(
        &mut self,
        fields: &[Expr],
        context: &Context,
    ) -> Result<Option<Vec<(SmolStr, Value)>>> {
        let mut values = Vec::new();
        for field in fields {
            match (field.parts(), field) {
                (("=" | "kw", [Expr::Symbol(name), value]), _)
                | (_, value @ Expr::Symbol(name)) => {
                    values.push((name.clone(), self.eval(value, context)?));
                }
                _ => return Ok(None),
            }
        }
        Ok(Some(values))
    }

    /// Calls a function that was passed to a built-in one.
    pub(super) fn apply_to(
        &mut self,
        callee: &Value,
        args: &[Value],
        expr: &Expr,
        context: &Context,
    ) -> Result {
        self.split_all(args, &mut |this, args| {
            this.apply(
                callee,
                Call {
                    args,
                    keywords: &[],
                    expr,
                    context,
                },
            )
        })
    }

    fn apply(&mut self, callee: &Value, call: Call) -> Result {
        self.deeper(|this| match callee {
            Value::Function(id) => this.call_function(*id, call),
            Value::Closure(method) => this.invoke(method, call.args, call.keywords),
            Value::Negated(inner) => {
                let value = this.apply(inner, call)?;
                this.split(value, &mut |_, it| {
                    Ok(if let Value::Truth(it) = it {
                        Value::Truth(!it)
                    } else {
                        Value::Unknown
                    })
                })
            }
            Value::Outside(name) => this.call_outside(name, call),
            Value::Type(term) => match &**term {
                Term::Apply(head, _) => match &**head {
                    Term::Outside(name) if name.in_base() == Some("Val") => {
                        Ok(Value::Singleton(term.clone()))
                    }
                    Term::Outside(name)
                        if matches!(name.name(), "Dict" | "IdDict" | "Set" | "Vector") =>
                    {
                        this.call_outside(name, call)
                    }
                    _ if call.args.is_empty() => Ok(Value::Singleton(term.clone())),
                    _ => Ok(Value::Unknown),
                },
                Term::Declared(..) if call.args.is_empty() => Ok(Value::Singleton(term.clone())),
                other => Ok(this
                    .call_by_name(filed_under(other), call)?
                    .unwrap_or(Value::Unknown)),
            },
            _ => Ok(Value::Unknown),
        })
    }

    fn call_function(&mut self, id: FunctionId, call: Call) -> Result {
        let path = self.functions[id].path.clone();
        let name = SmolStr::new(last_name(&path));
        if let Some(value) = self.call_by_name(&name, call)? {
            return Ok(value);
        }
        let methods = self.applicable(id, call.args.len())?;
        let defines = self.effect(id) != Effect::None;
        let work = |this: &mut Self| {
            this.dispatch(&methods, call.args, &mut |this, it| {
                this.invoke(it, call.args, call.keywords)
            })
        };
        let value = if defines || self.flow.is_thorough {
            let guess = self.flow.guess_until.take();
            let value = work(self)?;
            self.flow.guess_until = guess;
            Some(value)
        } else {
            self.guess(STEPS_PER_GUESS, work)?
        };
        for method in methods.iter().filter(|_| value.is_none()) {
            self.forget_changes(&method.body, &method.context);
        }
        match value {
            Some(Value::Unknown) | None if call.args.is_empty() => {
                Ok(Value::Symbolic(format_smolstr!("{path}()")))
            }
            Some(value) => Ok(value),
            None => {
                self.forget_contents(&name, call.args);
                Ok(Value::Unknown)
            }
        }
    }

    /// The methods that take `count` arguments, latest first.
    pub(super) fn applicable(&mut self, id: FunctionId, count: usize) -> Result<Vec<Rc<Method>>> {
        let all = self.functions[id].methods.iter().rev();
        let methods: Vec<_> = all
            .filter(|it| Signature::of(&it.signature).accepts(count))
            .cloned()
            .collect();
        self.spend(self.functions[id].methods.len())?;
        Ok(methods)
    }

    /// Gives `run` the method that each build would choose.
    pub(super) fn dispatch(
        &mut self,
        methods: &[Rc<Method>],
        args: &[Value],
        run: &mut dyn FnMut(&mut Self, &Method) -> Result,
    ) -> Result {
        if let [only] = methods {
            return run(self, only);
        }
        let mut fitting: Vec<(&Method, Ty)> = Vec::new();
        for method in methods {
            match self.fit(method, args)? {
                Some((true, ty)) => fitting.push((method, ty)),
                Some((false, _)) => {}
                None => return Ok(Value::Unknown),
            }
        }
        self.spend(fitting.len() * fitting.len())?;
        let narrower = |ty: &Ty| {
            fitting
                .iter()
                .filter(|it| it.1 != *ty && it.1.is_within(ty))
                .count()
        };
        let mut ranked: Vec<_> = fitting.iter().collect();
        ranked.sort_by_cached_key(|it| narrower(&it.1));
        let (mut conds, mut left) = (Vec::new(), Cond::ALWAYS);
        for (method, _) in &ranked {
            conds.push(self.here(self.and(left, method.origin.cond)));
            left = self.and(left, !method.origin.cond);
        }
        if conds.iter().all(|&it| it == Cond::NEVER) {
            return Ok(Value::Unknown);
        }
        self.fork(&conds, &mut |this, at| run(this, ranked[at].0))
    }

    /// Whether a method takes `args`, and its parameters' types.
    fn fit(&mut self, method: &Method, args: &[Value]) -> Result<Option<(bool, Ty)>> {
        let signature = Signature::of(&method.signature);
        let parameters = signature
            .parameters
            .iter()
            .chain(signature.parameters.last().into_iter().cycle());
        self.with_type_variables(
            signature.variables.iter().copied(),
            &method.context,
            |this, variables| {
                let (mut fits, mut types) = (Some(true), Vec::new());
                for (parameter, arg) in parameters.zip(args) {
                    let Some(annotation) = parameter.annotation else {
                        types.push(Ty::Any);
                        continue;
                    };
                    let of = this.eval(annotation, &method.context)?;
                    let of = this.type_value(under(variables, this.term(&of)))?;
                    match this.isa(arg, &of) {
                        Some(false) => return Ok(Some((false, Ty::Any))),
                        answer => fits = fits.and(answer),
                    }
                    types.extend(this.ty(&of));
                }
                Ok(fits.map(|it| (it, Ty::Tuple(types))))
            },
        )
    }

    /// `extra` may hold keywords, and the variables that a macro's body starts with.
    pub(super) fn invoke(
        &mut self,
        method: &Method,
        args: &[Value],
        extra: &[(SmolStr, Value)],
    ) -> Result {
        let signature = Signature::of(&method.signature);
        if !signature.accepts(args.len()) {
            return Ok(Value::Unknown);
        }
        let before = self.flow.live;
        let context = method.context.nested(before);
        let jumps = std::mem::take(&mut self.flow.jumps);
        let type_variables = std::mem::take(&mut self.flow.type_variables);
        self.bind_type_variables(&signature, args, &context);
        extra
            .iter()
            .for_each(|(name, value)| context.declare(name, value.clone()));
        let positional = signature
            .parameters
            .iter()
            .enumerate()
            .map(|(at, parameter)| {
                let rest = parameter
                    .is_rest
                    .then(|| Value::Tuple(args.get(at..).unwrap_or_default().into()));
                (parameter, rest.or_else(|| args.get(at).cloned()))
            });
        let is_given = |name| extra.iter().any(|it| Some(&it.0) == name);
        let keywords = signature
            .keywords
            .iter()
            .filter(|it| !is_given(it.name()))
            .map(|it| (it, None));
        for (parameter, given) in positional.chain(keywords) {
            let value = match (given, parameter.default) {
                (None, Some(default)) => self.eval(default, &context)?,
                (given, _) => given.unwrap_or(Value::Unknown),
            };
            self.assign(
                parameter.pattern.unwrap_or(&Expr::Nothing),
                value,
                &context,
                Binding::Local,
            )?;
        }
        let last = self.eval(&method.body, &context)?;
        let Jumps { mut returned, .. } = std::mem::replace(&mut self.flow.jumps, jumps);
        returned.push((std::mem::replace(&mut self.flow.live, before), last));
        self.flow.type_variables = type_variables;
        Ok(self.merge(returned))
    }

    /// Only `::Type{T}` and `::Val{T}` tell what `T` is.
    fn bind_type_variables(&self, signature: &Signature, args: &[Value], context: &Context) {
        let names = signature
            .variables
            .iter()
            .filter_map(|it| it.as_symbol().or_else(|| it.parts().1.first()?.as_symbol()));
        for name in names {
            let value = signature
                .parameters
                .iter()
                .zip(args)
                .find_map(|(parameter, arg)| {
                    let ("curly", [head, Expr::Symbol(inner)]) = parameter.annotation?.parts()
                    else {
                        return None;
                    };
                    match (head.as_symbol().filter(|_| inner == name)?.as_str(), arg) {
                        ("Type", _) => Some(arg.clone()),
                        ("Val", Value::Singleton(term)) => Some(match term.children().first()? {
                            Term::Literal(text) if text.starts_with(':') => {
                                Value::Symbol(text[1..].into())
                            }
                            Term::Literal(text) => Value::Int(text.parse().ok()?),
                            other => Value::Type(Rc::new(other.clone())),
                        }),
                        _ => None,
                    }
                });
            context.declare(name, value.unwrap_or(Value::Unknown));
        }
    }
}
