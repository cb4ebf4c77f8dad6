//! Ordinary functions, methods and macros.

use std::rc::Rc;

use la_arena::Idx;
use rustc_hash::FxHashSet;
use smol_str::{SmolStr, format_smolstr};

use super::effects::Effect;
use super::found::{Definition, DoubtKind, Origin};
use super::scope::{Binding, Context};
use super::types::under;
use super::value::Value;
use super::{Evaluator, Flow, Result};
use crate::syntax::{Expr, Parameter, Signature};
use crate::term::{Term, last_name};
use overlay_model::Place;

pub type FunctionId = Idx<Function>;

pub struct Function {
    pub path: SmolStr,
    pub methods: Vec<Rc<Method>>,
    /// Worked out when it is first called.
    pub effect: Option<Effect>,
}

pub struct Method {
    pub signature: Expr,
    pub body: Expr,
    pub context: Context,
    pub origin: Origin,
}

impl Method {
    pub fn new(signature: &Expr, body: &Expr, context: &Context, origin: Origin) -> Method {
        Method {
            signature: signature.clone(),
            body: body.clone(),
            context: context.clone(),
            origin,
        }
    }
}

/// What is made of a signature: its methods, or the part that could not be evaluated.
pub type Reading = std::result::Result<Vec<Definition>, String>;

/// The name under which a callee's methods are filed. Objects that are called have none.
pub fn filed_under(callee: &Term) -> &str {
    match callee.body() {
        Term::Outside(name) => name.name(),
        Term::Function(path) | Term::Declared(path, _) | Term::Unseen(path, _) => last_name(path),
        Term::Apply(head, _) => filed_under(head),
        _ => "",
    }
}

impl Evaluator<'_, '_> {
    pub(super) fn define(
        &mut self,
        definition: &Expr,
        context: &Context,
        binding: Binding,
    ) -> Result {
        let Some((signature, body)) = definition.as_method() else {
            return Ok(Value::Unknown);
        };
        let Signature {
            callee: Some(callee),
            place: Some(place),
            ..
        } = Signature::of(signature)
        else {
            return Ok(Value::Unknown);
        };
        let method = Rc::new(Method::new(
            signature,
            body,
            context,
            self.origin(self.written(place)),
        ));
        if callee.parts().0 == "::" {
            self.methods.entry("".into()).or_default().push(method);
            return Ok(Value::Unknown);
        }
        let callee = match callee.parts() {
            ("curly", [head, ..]) => self.eval(head, context)?,
            _ => self.callee(callee, context, binding)?,
        };
        self.split(callee, &mut |this, callee| {
            this.add_method(&callee, &method);
            Ok(callee)
        })
    }

    pub(super) fn define_macro(
        &mut self,
        signature: &Expr,
        body: &Expr,
        place: Place,
        context: &Context,
    ) -> Result {
        let name = Signature::of(signature)
            .callee
            .and_then(|it| context.unescape(it).0.as_symbol());
        if let Some(name) = name {
            let function =
                self.function_named(&format_smolstr!("@{name}"), context, Binding::Global);
            self.add_method(
                &function,
                &Rc::new(Method::new(signature, body, context, self.origin(place))),
            );
        } else if self.mentions_wrapper(signature) || self.mentions_wrapper(body) {
            self.doubt(place, DoubtKind::Macro("macro".into()));
        }
        Ok(Value::Nothing)
    }

    fn add_method(&mut self, callee: &Value, method: &Rc<Method>) {
        let Some(term) = self.term(callee) else {
            self.modules[method.context.target].coverage.has_gaps = true;
            return;
        };
        let name = SmolStr::new(filed_under(&term));
        if let Value::Function(id) = callee {
            self.functions[*id].methods.push(method.clone());
            self.functions[*id].effect = None;
            if name.starts_with('@') && self.mentions_wrapper(&method.body) {
                self.found.wrappers.insert(&name);
            }
        }
        self.methods.entry(name).or_default().push(method.clone());
    }

    /// The function that a definition adds to.
    pub(super) fn callee(&mut self, callee: &Expr, context: &Context, binding: Binding) -> Result {
        self.each_meaning(callee, &mut |this, callee| match context.unescape(callee) {
            (Expr::Symbol(name), context) => Ok(this.function_named(name, context, binding)),
            (other, context) => this.eval(other, context),
        })
    }

    fn function_named(&mut self, name: &SmolStr, context: &Context, binding: Binding) -> Value {
        let is_local = !context.is_global() && matches!(binding, Binding::Nearest | Binding::Local);
        let module = context.target;
        if is_local {
            if let Some(known @ Value::Function(_)) = context.local(name) {
                return known;
            }
        } else if self.modules[module].globals.contains_key(name) {
            return self.global(module, name);
        } else if name.starts_with(char::is_uppercase) {
            // A constructor is extended without an import.
            let used = self.global(module, name);
            if matches!(used, Value::Type(_)) || self.is_known_type(&used) {
                return used;
            }
        }
        let owner = if is_local {
            format_smolstr!("#{}.{name}", self.fresh_number())
        } else {
            name.clone()
        };
        let function = self.functions.alloc(Function {
            path: self.path_in(module, &owner),
            methods: Vec::new(),
            effect: None,
        });
        self.set_variable(name, Value::Function(function), context, binding);
        Value::Function(function)
    }

    /// Evaluates the types in a signature, and gives `take` what they are in each build.
    pub(super) fn read_signature(
        &mut self,
        signature: &Signature,
        place: Place,
        context: &Context,
        take: &mut dyn FnMut(&mut Self, Reading),
    ) -> Result {
        let Some(callee) = signature.callee else {
            take(self, Err("an anonymous function".to_owned()));
            return Ok(Value::Nothing);
        };
        let is_object = callee.parts().0 == "::";
        let first = if is_object {
            callee.parts().1.last()
        } else {
            Some(callee)
        };
        self.with_type_variables(
            signature.variables.iter().copied(),
            context,
            |this, variables| {
                let mut values = vec![this.eval(first.unwrap_or(callee), context)?];
                for parameter in &signature.parameters {
                    values.push(this.parameter_type(parameter, context)?);
                }
                this.split_all(&values, &mut |this, values| {
                    let terms: Vec<Term> = values.iter().map_while(|it| this.term(it)).collect();
                    if terms.len() < values.len() {
                        let parameter = terms
                            .len()
                            .checked_sub(1)
                            .map(|at| signature.parameters[at]);
                        let part =
                            parameter.map_or(Some(callee), |it| it.annotation.or(it.pattern));
                        take(this, Err(this.print(part.unwrap_or(callee))));
                        return Ok(Value::Nothing);
                    }
                    this.spend(terms.len() * signature.arities().count())?;
                    let definition = |count: usize| {
                        let mut types = terms[..=count].to_vec();
                        if !is_object {
                            types[0] = Term::TypeOf(Box::new(terms[0].clone()));
                        }
                        if signature.parameters[..count]
                            .last()
                            .is_some_and(|it| it.is_rest)
                        {
                            types[count] = Term::Vararg(vec![terms[count].clone()]);
                        }
                        Some(Definition {
                            origin: this.origin(place),
                            signature: under(variables, Some(Term::Tuple(types)))?,
                            callee: terms[0].clone(),
                            text: this.signature_text(signature, count),
                        })
                    };
                    let definitions: Option<Vec<Definition>> =
                        signature.arities().map(definition).collect();
                    take(this, definitions.ok_or_else(|| "where".to_owned()));
                    Ok(Value::Nothing)
                })
            },
        )
    }

    fn parameter_type(&mut self, parameter: &Parameter, context: &Context) -> Result {
        match (
            parameter.annotation,
            parameter.pattern.map(|it| context.unescape(it)),
        ) {
            (Some(annotation), _) => self.eval(annotation, context),
            (None, Some((inner, context))) if matches!(inner.parts(), ("::", [.., _])) => {
                self.eval(&inner.parts().1[inner.parts().1.len() - 1], context)
            }
            (None, Some((pattern, _)))
                if pattern.as_symbol().is_some() || pattern.parts().0 == "tuple" =>
            {
                Ok(Value::Type(Rc::new(Term::Any)))
            }
            _ => Ok(Value::Unknown),
        }
    }

    fn signature_text(&self, signature: &Signature, count: usize) -> String {
        let parameters = signature.parameters[..count].iter().map(|it| {
            let ty = it.annotation.map_or("Any".to_owned(), |it| self.print(it));
            format!("::{ty}{}", if it.is_rest { "..." } else { "" })
        });
        let parameters = parameters.collect::<Vec<_>>().join(", ");
        let is_bounded = signature.variables.iter().any(|it| it.as_node().is_some());
        let variables: Vec<String> = signature
            .variables
            .iter()
            .map(|it| self.print(it))
            .collect();
        match &variables[..] {
            _ if !is_bounded => format!("({parameters})"),
            [only] => format!("({parameters}) where {only}"),
            all => format!("({parameters}) where {{{}}}", all.join(", ")),
        }
    }

    /// Reads the ordinary methods that can bear on an overlay.
    pub(super) fn find_methods(&mut self) {
        let mut seen = FxHashSet::default();
        let names = self
            .found
            .overlays
            .iter()
            .map(|it| filed_under(&it.definition.callee))
            .chain([""]);
        let names: Vec<SmolStr> = names
            .filter(|it| seen.insert(*it))
            .map(SmolStr::new)
            .collect();
        for name in names {
            for method in self.methods.get(&name).cloned().unwrap_or_default() {
                let Origin {
                    package,
                    place,
                    cond,
                } = method.origin;
                self.flow = Flow::start(package, cond, 0);
                let mut is_read = true;
                let (outcome, _) = self.with_fresh_steps(None, |this| {
                    let signature = Signature::of(&method.signature);
                    this.read_signature(&signature, place, &method.context, &mut |this, reading| {
                        match reading {
                            Ok(definitions) => this.found.methods.extend(definitions),
                            Err(_) => is_read = false,
                        }
                    })
                });
                if outcome.is_err() || !is_read {
                    self.found.unread_methods.insert(name.clone());
                }
            }
        }
    }
}
