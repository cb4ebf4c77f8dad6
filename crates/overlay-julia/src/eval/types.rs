//! Type expressions and declarations.

use std::rc::Rc;

use smol_str::{SmolStr, format_smolstr};

use super::scope::{Binding, Context};
use super::value::Value;
use super::{Evaluator, Result};
use crate::syntax::Expr;
use crate::term::{Term, TypeDeclaration};
use overlay_model::Ty;

/// A type with more parts than this is unknown.
const MAX_PARTS: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Abstract,
    Plain,
    Mutable,
}

/// A type variable with its bounds.
pub struct Variable {
    pub id: u32,
    bounds: Option<[Term; 2]>,
}

/// `body` inside a `where` for each of `variables`, the first outermost.
pub fn under(variables: &[Variable], body: Option<Term>) -> Option<Term> {
    variables.iter().rev().try_fold(body?, |body, variable| {
        let [lower, upper] = variable.bounds.clone()?;
        Some(Term::Where(variable.id, Box::new([lower, upper, body])))
    })
}

impl Evaluator<'_, '_> {
    /// A value as a type or as a type's parameter.
    pub(super) fn term(&self, value: &Value) -> Option<Term> {
        let literal = |value: &Value| match value {
            Value::Int(number) => Some(format_smolstr!("{number}")),
            Value::Symbol(name) => Some(format_smolstr!(":{name}")),
            Value::Literal(text) => Some(text.clone()),
            Value::Nothing => Some("nothing".into()),
            other => other.as_bool().map(|it| format_smolstr!("{it}")),
        };
        Some(match value {
            Value::Type(term) => (**term).clone(),
            Value::Outside(name) if name.in_base() == Some("Vararg") => Term::Vararg(Vec::new()),
            Value::Outside(name) if name.in_base() == Some("Any") => Term::Any,
            Value::Outside(name) => Term::Outside((**name).clone()),
            Value::Function(id) => Term::Function(self.functions[*id].path.clone()),
            Value::Tuple(values) => {
                let values: Vec<SmolStr> = values.iter().map(literal).collect::<Option<_>>()?;
                Term::Literal(format_smolstr!("({},)", values.join(", ")))
            }
            other => Term::Literal(literal(other)?),
        })
    }

    pub(super) fn type_value(&mut self, term: Option<Term>) -> Result {
        let parts = term.as_ref().map_or(0, |it| it.count(|_| true));
        self.spend(parts)?;
        Ok(term
            .filter(|_| parts <= MAX_PARTS)
            .map_or(Value::Unknown, |it| Value::Type(Rc::new(it))))
    }

    pub(super) fn is_known_type(&self, value: &Value) -> bool {
        let is_type = |name| {
            !matches!(
                self.library.resolve(name),
                None | Some(Term::Unseen(..) | Term::Literal(_))
            )
        };
        matches!(value, Value::Outside(_)) && self.term(value).as_ref().is_some_and(is_type)
    }

    /// The type that `value` is.
    pub(super) fn ty(&mut self, value: &Value) -> Option<Ty> {
        self.steps += 20;
        self.library.ty(&self.term(value)?)
    }

    pub(super) fn applied_type(&mut self, head: &Expr, args: &[Expr], context: &Context) -> Result {
        let mut values = vec![self.eval(head, context)?];
        // `Vector{<:Real}` is short for `Vector{T} where T <: Real`.
        let mut variables = Vec::new();
        for arg in args {
            if let ("<:" | ">:", [_]) = arg.parts() {
                let variable = self.type_variable(arg, context)?.1;
                values.push(Value::Type(Rc::new(Term::Variable(variable.id))));
                variables.push(variable);
                continue;
            }
            match self
                .spread(std::slice::from_ref(arg), context)?
                .and_then(|it| self.certain(it))
            {
                Some(more) => values.extend(more),
                None => return Ok(Value::Unknown),
            }
        }
        self.split_all(&values, &mut |this, values| {
            let args: Option<Vec<Term>> = values[1..].iter().map(|it| this.term(it)).collect();
            let special = match &values[0] {
                Value::Outside(name) => name.in_base(),
                _ => None,
            };
            let term = args.and_then(|args| match special {
                Some("Union") => Some(Term::Union(args)),
                Some("Tuple") => Some(Term::Tuple(args)),
                Some("Vararg") => Some(Term::Vararg(args)),
                _ => Some(Term::Apply(Box::new(this.term(&values[0])?), args)),
            });
            this.type_value(under(&variables, term))
        })
    }

    pub(super) fn where_type(
        &mut self,
        body: &Expr,
        variables: &[Expr],
        context: &Context,
    ) -> Result {
        self.with_type_variables(variables, context, |this, variables| {
            let body = this.eval(body, context)?;
            this.split(body, &mut |this, body| {
                this.type_value(under(variables, this.term(&body)))
            })
        })
    }

    pub(super) fn with_type_variables<'e, T>(
        &mut self,
        declared: impl IntoIterator<Item = &'e Expr>,
        context: &Context,
        work: impl FnOnce(&mut Self, &[Variable]) -> Result<T>,
    ) -> Result<T> {
        let outer = self.flow.type_variables.len();
        let mut variables = Vec::new();
        for declaration in declared {
            self.spend(variables.len())?;
            let (name, variable) = self.type_variable(declaration, context)?;
            let value = Value::Type(Rc::new(Term::Variable(variable.id)));
            self.flow
                .type_variables
                .extend(name.map(|name| (name, value)));
            variables.push(variable);
        }
        let outcome = work(self, &variables)?;
        self.flow.type_variables.truncate(outer);
        Ok(outcome)
    }

    fn type_variable(
        &mut self,
        declaration: &Expr,
        context: &Context,
    ) -> Result<(Option<SmolStr>, Variable)> {
        let (declaration, context) = context.unescape(declaration);
        let (name, lower, upper) = match declaration.parts() {
            ("<:", [name @ .., upper]) => (name.first(), None, Some(upper)),
            (">:", [name @ .., lower]) => (name.first(), Some(lower), None),
            ("comparison", [lower, _, name, _, upper]) => (Some(name), Some(lower), Some(upper)),
            _ => (Some(declaration), None, None),
        };
        let mut bound = |expr: Option<&Expr>, default| {
            expr.map_or(Ok(Some(default)), |it| {
                self.eval(it, context).map(|it| self.term(&it))
            })
        };
        let (lower, upper) = (bound(lower, Term::BOTTOM)?, bound(upper, Term::Any)?);
        let name = name.map(|it| context.unescape(it).0.as_symbol().cloned());
        let bounds = lower
            .zip(upper)
            .filter(|_| name != Some(None))
            .map(Into::into);
        Ok((
            name.flatten(),
            Variable {
                id: self.fresh_number(),
                bounds,
            },
        ))
    }

    pub(super) fn declare_type(&mut self, header: &Expr, form: Form, context: &Context) -> Result {
        let (header, context) = context.unescape(header);
        let (head, parent) = match header.parts() {
            ("<:", [head, parent]) => (head, Some(parent)),
            _ => (header, None),
        };
        let (name, parameters) = match head.parts() {
            ("curly", [name, parameters @ ..]) => (name, parameters),
            _ => (head, &[][..]),
        };
        let Some(name) = context.unescape(name).0.as_symbol() else {
            self.modules[context.target].coverage.has_gaps = true;
            return Ok(Value::Nothing);
        };
        let path = self.path_in(context.target, name);
        self.found
            .mutable_types
            .extend((form == Form::Mutable).then(|| path.clone()));
        self.with_type_variables(parameters, context, |this, variables| {
            let parameters: Vec<u32> = variables.iter().map(|it| it.id).collect();
            let body = Term::Declared(
                path.clone(),
                parameters.iter().map(|&id| Term::Variable(id)).collect(),
            );
            let whole = under(variables, Some(body))
                .unwrap_or_else(|| Term::Unseen(path.clone(), Vec::new()));
            let value = this.type_value(Some(whole))?;
            this.set_variable(name, value, context, Binding::Constant);
            let parent = parent.map_or(Ok(Some(Term::Any)), |it| {
                this.eval(it, context).map(|it| this.term(&it))
            })?;
            this.library.declare(
                path,
                TypeDeclaration {
                    parameters,
                    is_abstract: form == Form::Abstract,
                    parent,
                },
            );
            Ok(Value::Nothing)
        })
    }

    /// Whether `value isa of`, if that is certain.
    pub(super) fn isa(&mut self, value: &Value, of: &Value) -> Option<bool> {
        let actual = match value {
            Value::Nothing => Term::base("Nothing"),
            Value::Truth(_) => Term::base("Bool"),
            Value::Int(_) => Term::base("Int"),
            Value::Text(_) => Term::base("String"),
            Value::Symbol(_) => Term::base("Symbol"),
            Value::Tuple(_) => Term::base("Tuple"),
            Value::Record(_) => Term::base("NamedTuple"),
            Value::List(_) => Term::base("Vector"),
            Value::Dict(_) => Term::base("Dict"),
            Value::Module(_) => Term::base("Module"),
            Value::Code(code) => {
                let is_name = matches!(code.args.elements.borrow()[..], [(_, Value::Symbol(_))]);
                Term::base(if code.head == "quote" && is_name {
                    "QuoteNode"
                } else {
                    "Expr"
                })
            }
            Value::Singleton(term) => (**term).clone(),
            Value::Type(_) | Value::Outside(_) | Value::Function(_) => {
                Term::TypeOf(Box::new(self.term(value)?))
            }
            _ => return None,
        };
        let (of, actual) = (self.ty(of)?, self.library.ty(&actual)?);
        match (actual.is_within(&of), actual.is_disjoint(&of)) {
            (true, _) => Some(true),
            // Pairs are kept as tuples, so a tuple of two may be one.
            (_, true) if !matches!(value, Value::Tuple(it) if it.len() == 2) => Some(false),
            (_, true) => self
                .library
                .ty(&Term::base("Pair"))?
                .is_disjoint(&of)
                .then_some(false),
            _ => None,
        }
    }
}
