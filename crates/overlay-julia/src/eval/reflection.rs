//! Functions that look at modules, types and code.

use std::rc::Rc;

use smol_str::{SmolStr, format_smolstr};

use super::calls::Call;
use super::modules::Global;
use super::scope::Context;
use super::value::Value::{Code, Dict, Module, Outside, Symbol, Unknown};
use super::value::{List, Value, always};
use super::{Evaluator, Result};
use crate::library::is_standard;
use crate::syntax::Expr;
use crate::term::{self, Term, last_name};
use overlay_model::Place;

/// Every Julia since 1.9 has these.
const ALWAYS_DEFINED: [&str; 3] = [
    "Base.get_extension",
    "Base.Experimental.@overlay",
    "Base.Experimental.@MethodTable",
];

impl Evaluator<'_, '_> {
    pub(super) fn gensym(&mut self) -> Value {
        Symbol(format_smolstr!("##{}", self.fresh_number()))
    }

    /// Evaluates `code` at the top of `module`.
    pub(super) fn eval_in(&mut self, module: &Value, code: &Expr, context: &Context) -> Result {
        let module = match module {
            Module(id) => *id,
            Outside(name) => {
                // Only what the code adds to other modules can matter, so an empty one will do.
                let stand_in = self.new_root(self.flow.package);
                self.modules[stand_in].usings.push(Outside(name.clone()));
                stand_in
            }
            _ => context.target,
        };
        if matches!(code, Expr::Value(at) if self.embedded[*at as usize].is_unknown()) {
            self.modules[module].coverage.has_gaps = true;
        }
        let type_variables = std::mem::take(&mut self.flow.type_variables);
        let value = self.eval(code, &Context::top(module))?;
        self.flow.type_variables = type_variables;
        Ok(value)
    }

    pub(super) fn reflection(&mut self, name: &str, call: Call) -> Result<Option<Value>> {
        let Some(place) = call.expr.place() else {
            return Ok(None);
        };
        let context = call.context;
        Ok(match (name.trim_start_matches("Meta."), call.args) {
            ("Expr", [Symbol(head), args @ ..]) => Some(self.code(head, args.to_vec(), place)),
            ("QuoteNode" | "quot", [value]) => Some(self.code("quote", [value.clone()], place)),
            ("esc", [value]) => Some(self.code("escape", [value.clone()], place)),
            ("LineNumberNode", _) => Some(Value::Nothing),
            ("remove_linenums!", [code]) => Some(code.clone()),
            ("gensym", _) => Some(self.gensym()),
            ("copy" | "deepcopy", [code @ Code(_)]) => {
                let frozen = self.freeze(code)?;
                Some(self.thaw(&frozen)?)
            }
            ("macroexpand", [module, code]) => {
                let frozen = self.freeze(code)?;
                Some(self.expand(
                    &frozen,
                    &if let Module(id) = module {
                        Context::top(*id)
                    } else {
                        context.clone()
                    },
                )?)
            }
            ("isexpr", [value, heads, count @ ..]) => {
                Some(Value::maybe(self.is_expr(value, heads, count.first())?))
            }
            ("eval", [module @ .., code]) => {
                let module = module.first().cloned().unwrap_or(Module(context.module));
                let code = self.freeze(code)?;
                Some(self.eval_in(&module, &code, context)?)
            }
            ("include", [Module(module), path]) => Some(self.include(path, *module, place)?),
            ("include", [path]) => Some(self.include(path, context.module, place)?),
            ("include", _) => Some(self.include(&Unknown, context.module, place)?),
            ("GlobalRef" | "getfield" | "getproperty" | "getglobal", [of, Symbol(name)]) => {
                Some(self.field(of.clone(), name)?)
            }
            ("isdefined" | "isdefinedglobal" | "hasproperty", [of, Symbol(name)]) => {
                self.is_defined(of, name)
            }
            ("isexported", [Module(id), Symbol(name)]) => {
                Some(Value::bool(self.modules[*id].exported.contains(name)))
            }
            ("names", [Module(id)]) => {
                let names = self.names(
                    *id,
                    call.keyword("all").and_then(Value::as_bool) == Some(true),
                );
                self.spend(names.len())?;
                Some(self.list(always(names.into_iter().map(Symbol))))
            }
            ("parentmodule", [Module(id)]) => self.modules[*id].parent.map(Module),
            ("nameof", [named]) => self.show(named).map(|it| Symbol(last_name(&it).into())),
            ("typeof" | "Typeof", [Value::Singleton(term)]) => Some(Value::Type(term.clone())),
            (name, [of]) => self.type_function(name, of)?,
            _ => None,
        })
    }

    fn type_function(&mut self, name: &str, of: &Value) -> Result<Option<Value>> {
        if !matches!(
            name,
            "typeof" | "Typeof" | "Val" | "sizeof" | "uniontypes" | "signed" | "unsigned"
        ) {
            return Ok(None);
        }
        let Some(term) = self.term(of) else {
            return Ok(None);
        };
        let in_base =
            |name: &str| Outside(Rc::new(term::Outside::at(format_smolstr!("Base.{name}"))));
        Ok(match name {
            "Val" => Some(Value::Singleton(Rc::new(Term::Apply(
                Box::new(Term::base("Val")),
                vec![term],
            )))),
            "sizeof" => self
                .show(of)
                .and_then(|it| self.library.bytes(&it))
                .map(Value::Int),
            "signed" | "unsigned" => self.show(of).and_then(|it| {
                let integer = Some(it.trim_start_matches('U'))
                    .filter(|it| it.starts_with("Int") && self.library.bytes(it).is_some())?;
                Some(in_base(&format!(
                    "{}{integer}",
                    if name == "signed" { "" } else { "U" }
                )))
            }),
            "uniontypes" => {
                let mut pending = Vec::from_iter(
                    self.library
                        .resolve(&term)
                        .filter(|it| matches!(it, Term::Union(_))),
                );
                let (is_union, mut members) = (!pending.is_empty(), Vec::new());
                while let Some(term) = pending.pop() {
                    match term {
                        Term::Union(inner) => pending.extend(inner.into_iter().rev()),
                        member => members.push(self.type_value(Some(member))?),
                    }
                }
                is_union.then(|| self.list(always(members)))
            }
            "typeof" if self.is_known_type(of) || matches!(of, Value::Type(_)) => None,
            _ => Some(self.type_value(Some(Term::TypeOf(Box::new(term))))?),
        })
    }

    fn is_expr(
        &mut self,
        value: &Value,
        heads: &Value,
        count: Option<&Value>,
    ) -> Result<Option<bool>> {
        let Code(code) = value else {
            return Ok((!value.is_unknown()).then_some(false));
        };
        let heads = self.values(heads)?.unwrap_or_else(|| vec![heads.clone()]);
        let has_count = count.is_none_or(|it| {
            it.is_identical(&Value::Int(code.args.elements.borrow().len() as i64))
        });
        let heads: Option<Vec<&SmolStr>> = heads.iter().map(Value::as_text).collect();
        Ok(heads.map(|it| it.contains(&&code.head) && has_count))
    }

    fn is_defined(&mut self, of: &Value, name: &SmolStr) -> Option<Value> {
        match of {
            Module(id) => match (self.modules[*id].globals.get(name), self.global(*id, name)) {
                (Some(Global::Own(_, defined)), _) => Some(Value::Truth(*defined)),
                (None, Outside(_)) => None,
                _ => Some(Value::bool(true)),
            },
            Outside(module) => {
                let path = module.member(name).paths.swap_remove(0);
                Some(
                    if ALWAYS_DEFINED.contains(&&*path) || self.library.has(&path) == Some(true) {
                        Value::bool(true)
                    } else if is_standard(&path) {
                        Value::Truth(self.conditions.defined(&path))
                    } else {
                        Value::Symbolic(format_smolstr!("isdefined({path})"))
                    },
                )
            }
            _ => None,
        }
    }

    /// Functions of other packages that are known by name, whether or not they are at hand.
    pub(super) fn call_by_name(&mut self, name: &str, call: Call) -> Result<Option<Value>> {
        match (name, call.args, call.expr.place()) {
            ("splitdef", [definition], _) => self.split_definition(definition),
            ("combinedef", [parts @ Dict(_)], Some(place)) => {
                self.combine_definition(parts, place).map(Some)
            }
            _ => self.table_view(name, call.args),
        }
    }

    fn split_definition(&mut self, definition: &Value) -> Result<Option<Value>> {
        let definition = self.freeze(definition)?;
        let Some((mut signature, body)) = self.annotated(&definition).and_then(Expr::as_method)
        else {
            return Ok(Some(Unknown));
        };
        let mut variables = Vec::new();
        while let ("where" | "::", [inner, declared @ ..]) = signature.parts() {
            variables.extend(declared.iter().filter(|_| signature.parts().0 == "where"));
            signature = inner;
        }
        let [name, args @ ..] = signature.parts().1 else {
            return Ok(None);
        };
        let (keywords, args): (Vec<&Expr>, Vec<&Expr>) =
            args.iter().partition(|it| it.parts().0 == "parameters");
        let keywords = keywords.iter().flat_map(|it| it.parts().1).collect();
        let mut parts = vec![
            ("name", self.thaw(name)?),
            ("body", self.thaw(body)?),
            ("#call", self.thaw(signature)?),
        ];
        for (key, exprs) in [
            ("args", args),
            ("kwargs", keywords),
            ("whereparams", variables),
        ] {
            let values: Vec<Value> = exprs
                .iter()
                .map(|it| self.thaw(it))
                .collect::<Result<_>>()?;
            parts.push((key, self.list(always(values))));
        }
        let pairs = parts
            .into_iter()
            .map(|(key, value)| Value::tuple([Symbol(key.into()), value]));
        Ok(Some(Dict(List::of(always(pairs), self.flow.live))))
    }

    fn combine_definition(&mut self, parts: &Value, place: Place) -> Result {
        let mut part = |key: &str| self.element(parts, &Symbol(key.into()));
        let (name, body, args, variables) = (
            part("name")?,
            part("body")?,
            part("args")?,
            part("whereparams")?,
        );
        let place = if let Code(call) = part("#call")? {
            call.place
        } else {
            place
        };
        let Some(args) = self.values(&args)? else {
            return Ok(Unknown);
        };
        let call = self.code("call", [name].into_iter().chain(args), place);
        let variables = self.values(&variables)?.unwrap_or_default();
        let signature = self.code("where", [call].into_iter().chain(variables), place);
        Ok(self.code("function", [signature, body], place))
    }
}
