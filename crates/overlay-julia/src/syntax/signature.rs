//! The parts of a method's signature.

use smol_str::SmolStr;

use super::Expr;
use overlay_model::Place;

pub struct Signature<'a> {
    /// `None` for an anonymous function.
    pub callee: Option<&'a Expr>,
    pub place: Option<Place>,
    pub parameters: Vec<Parameter<'a>>,
    pub keywords: Vec<Parameter<'a>>,
    /// What follows each `where`, outermost first.
    pub variables: Vec<&'a Expr>,
}

#[derive(Clone, Copy, Default)]
pub struct Parameter<'a> {
    pub pattern: Option<&'a Expr>,
    pub annotation: Option<&'a Expr>,
    pub default: Option<&'a Expr>,
    pub is_rest: bool,
}

impl<'a> Signature<'a> {
    pub fn of(mut expr: &'a Expr) -> Self {
        let mut variables = Vec::new();
        let (callee, written) = loop {
            match expr.parts() {
                ("where", [inner, declared @ ..]) => {
                    variables.extend(declared);
                    expr = inner;
                }
                ("::", [inner, _]) if inner.is_signature() => expr = inner,
                ("escape", [inner]) => expr = inner,
                ("call", [callee, written @ ..]) => break (Some(callee), written),
                ("tuple", written) => break (None, written),
                _ => break (None, std::slice::from_ref(expr)),
            }
        };
        let (mut parameters, mut keywords) = (Vec::new(), Vec::new());
        for parameter in written {
            match parameter.parts() {
                ("parameters", written) => keywords.extend(written.iter().map(Parameter::of)),
                _ => parameters.push(Parameter::of(parameter)),
            }
        }
        Signature {
            callee,
            place: expr.place(),
            parameters,
            keywords,
            variables,
        }
    }

    /// How many arguments every call must have.
    pub fn required(&self) -> usize {
        self.parameters
            .iter()
            .take_while(|it| it.default.is_none() && !it.is_rest)
            .count()
    }

    pub fn accepts(&self, count: usize) -> bool {
        let has_rest = self.parameters.last().is_some_and(|it| it.is_rest);
        count >= self.required() && (has_rest || count <= self.parameters.len())
    }

    /// The number of parameters of each method that it defines: one more for each default.
    pub fn arities(&self) -> impl Iterator<Item = usize> {
        let all = self.parameters.len();
        (0..=all).filter(move |&count| {
            self.parameters
                .get(count)
                .is_none_or(|next| next.default.is_some())
        })
    }
}

impl<'a> Parameter<'a> {
    fn of(expr: &'a Expr) -> Self {
        match expr.parts() {
            ("kw" | "=", [inner, default]) => Parameter {
                default: Some(default),
                ..Parameter::of(inner)
            },
            ("...", [inner]) => Parameter {
                is_rest: true,
                ..Parameter::of(inner)
            },
            ("macrocall", [_, _, inner]) => Parameter::of(inner),
            ("::", [pattern @ .., annotation]) => Parameter {
                pattern: pattern.first(),
                annotation: Some(annotation),
                ..Parameter::default()
            },
            _ => Parameter {
                pattern: Some(expr),
                ..Parameter::default()
            },
        }
    }

    pub fn name(&self) -> Option<&'a SmolStr> {
        self.pattern?.as_symbol()
    }
}
