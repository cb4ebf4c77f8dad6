//! Evaluates each form of expression, or hands it to the part that does.

use std::rc::Rc;

use smol_str::format_smolstr;

use super::definitions::Method;
use super::imports::Import;
use super::scope::{Binding, Context};
use super::types::Form;
use super::value::{List, Value, always};
use super::{Evaluator, Result};
use crate::syntax::{Expr, Node};
use overlay_model::Cond;

impl Evaluator<'_, '_> {
    pub(super) fn eval(&mut self, expr: &Expr, context: &Context) -> Result {
        self.deeper(|this| match expr {
            Expr::Symbol(name) => Ok(this.variable(name, context)),
            Expr::Node(_) if expr.as_method().is_some() => {
                this.define(expr, context, Binding::Nearest)
            }
            Expr::Node(node) => this.compound(expr, node, context),
            Expr::Value(_) => this.each_meaning(expr, &mut |this, expr| match expr {
                Expr::Value(_) => this.thaw(expr),
                code => this.eval(code, context),
            }),
            literal => this.thaw(literal),
        })
    }

    fn compound(&mut self, expr: &Expr, node: &Node, context: &Context) -> Result {
        let module = context.target;
        match (node.head.as_str(), &node.args[..]) {
            ("block" | "toplevel", statements) => self.block(statements, context),
            ("call", [callee, args @ ..]) => self.call(expr, callee, args, None, context),
            ("do", [call, function]) => match call.parts() {
                ("call", [callee, args @ ..]) => {
                    self.call(call, callee, args, Some(function), context)
                }
                _ => Ok(Value::Unknown),
            },
            ("broadcast", [callee, values]) => {
                let args = [self.eval(callee, context)?, self.eval(values, context)?];
                let is_text = matches!(args[1], Value::Text(_));
                if is_text {
                    Ok(Value::Unknown)
                } else {
                    self.map(&args[0], args[1].clone(), expr, context)
                }
            }
            ("macrocall", [name, _, args @ ..]) => self.macro_call(node, name, args, context),
            ("escape", [inner]) => self.eval(inner, context.escaped()),
            ("quote", [inner]) => {
                let code = self.interpolate(inner, context)?;
                self.thaw(&code)
            }
            ("=", [pattern, value]) => self.assignment(pattern, value, context, Binding::Nearest),
            ("const" | "global" | "local", [inner]) => self.declaration(&node.head, inner, context),
            ("+=" | "-=" | "*=" | "|=", [pattern, change]) => {
                let args = vec![
                    Expr::symbol(&node.head[..1]),
                    pattern.clone(),
                    change.clone(),
                ];
                self.assignment(
                    pattern,
                    &Expr::node("call", args, node.place),
                    context,
                    Binding::Nearest,
                )
            }
            (".", [of, field]) => {
                let of = self.eval(of, context)?;
                let field = self.eval(field, context)?;
                self.split(field, &mut |this, field| match field {
                    Value::Symbol(name) => this.field(of.clone(), &name),
                    _ => Ok(Value::Unknown),
                })
            }
            ("ref", [of, keys @ ..]) => self.indexing(of, keys, context),
            ("tuple", items) => self.tuple(items, context),
            ("vect", items) => self.vector(items, context),
            ("vcat", items) => {
                let parts = self.eval_all(items, context)?;
                self.split_all(&parts, &mut |this, parts| this.concatenate(parts))
            }
            ("comprehension", [generator]) => self.eval(generator, context),
            ("generator", [element, ranges @ ..]) => self.generator(element, ranges, context),
            ("string", parts) => {
                let parts = self.eval_all(parts, context)?;
                self.split_all(&parts, &mut |this, parts| {
                    Ok(this.join(parts, "")?.map_or(Value::Unknown, Value::Text))
                })
            }
            ("if" | "elseif", [test, then, otherwise @ ..]) => {
                let holds = self.test(test, context)?;
                self.branch(
                    holds,
                    [Some(then), otherwise.first()],
                    Value::Nothing,
                    context,
                )
            }
            ("&&", [test, then]) => {
                let holds = self.test(test, context)?;
                self.branch(holds, [Some(then), None], Value::bool(false), context)
            }
            ("||", [test, otherwise]) => {
                let holds = self.test(test, context)?;
                self.branch(holds, [None, Some(otherwise)], Value::bool(true), context)
            }
            ("comparison", [left, operator, right, rest @ ..]) => {
                let pair = Expr::node(
                    "call",
                    vec![operator.clone(), left.clone(), right.clone()],
                    node.place,
                );
                let later = Expr::node("comparison", node.args[2..].to_vec(), node.place);
                self.eval(
                    &if rest.is_empty() {
                        pair
                    } else {
                        Expr::node("&&", vec![pair, later], node.place)
                    },
                    context,
                )
            }
            ("<:" | ">:", [left, right]) => {
                let args = vec![Expr::Symbol(node.head.clone()), left.clone(), right.clone()];
                self.eval(&Expr::node("call", args, node.place), context)
            }
            ("for", [ranges, body]) => match ranges.parts() {
                ("block", ranges) => self.for_loop(ranges, body, context),
                _ => self.for_loop(std::slice::from_ref(ranges), body, context),
            },
            ("while", [test, body]) => self.while_loop(test, body, context),
            ("continue" | "break" | "return", value) => {
                self.jump(&node.head, value.first(), context)
            }
            ("let", [bindings, body]) => self.let_block(bindings, body, context),
            ("try", [body, ..]) => self.eval(body, &context.nested(self.flow.live)),
            ("::", [value, _]) => self.eval(value, context),
            ("curly", [head, args @ ..]) => self.applied_type(head, args, context),
            ("where", [body, variables @ ..]) => self.where_type(body, variables, context),
            ("->" | "function", [signature, body]) => Ok(Value::Closure(Rc::new(Method::new(
                signature,
                body,
                context,
                self.origin(node.place),
            )))),
            ("function", [name]) => self.callee(name, context, Binding::Nearest),
            ("macro", [signature, body]) => self.define_macro(signature, body, node.place, context),
            ("struct", [Expr::Bool(true), header, ..]) => {
                self.declare_type(header, Form::Mutable, context)
            }
            ("struct", [_, header, ..]) | ("primitive", [header, ..]) => {
                self.declare_type(header, Form::Plain, context)
            }
            ("abstract", [header]) => self.declare_type(header, Form::Abstract, context),
            ("module", [_, name, body]) => self.module(name, body, context),
            ("using", items) => self.import(Import::Using, items, module),
            ("import", items) => self.import(Import::Names, items, module),
            (head @ ("export" | "public"), names) => {
                self.spend(names.len())?;
                let module = &mut self.modules[module];
                let set = if head == "export" {
                    &mut module.exported
                } else {
                    &mut module.public
                };
                set.extend(
                    names
                        .iter()
                        .filter_map(|it| context.unescape(it).0.as_symbol())
                        .cloned(),
                );
                Ok(Value::Nothing)
            }
            ("error", _) => {
                self.modules[module].coverage.has_gaps = true;
                Ok(Value::Unknown)
            }
            (head, [pattern, _]) if head.ends_with('=') => {
                self.assign(pattern, Value::Unknown, context, Binding::Nearest)?;
                Ok(Value::Unknown)
            }
            _ => Ok(Value::Unknown),
        }
    }

    pub(super) fn eval_all(&mut self, exprs: &[Expr], context: &Context) -> Result<Vec<Value>> {
        exprs.iter().map(|it| self.eval(it, context)).collect()
    }

    fn assignment(
        &mut self,
        pattern: &Expr,
        value: &Expr,
        context: &Context,
        binding: Binding,
    ) -> Result {
        // `Alias{T} = Vector{T}` is short for `Alias = Vector{T} where T`.
        let (pattern, value) = match pattern.parts() {
            ("curly", [name, variables @ ..]) => {
                (name, self.where_type(value, variables, context)?)
            }
            _ => (pattern, self.eval(value, context)?),
        };
        self.assign(pattern, value.clone(), context, binding)?;
        Ok(value)
    }

    fn declaration(&mut self, keyword: &str, inner: &Expr, context: &Context) -> Result {
        let binding = match keyword {
            "const" => Binding::Constant,
            "global" => Binding::Global,
            _ => Binding::Local,
        };
        let (inner, context) = context.unescape(inner);
        match inner.parts() {
            _ if inner.as_method().is_some() => self.define(inner, context, binding),
            ("=", [pattern, value]) => self.assignment(pattern, value, context, binding),
            ("const" | "global", [inner]) => self.declaration("const", inner, context),
            _ if binding == Binding::Local => {
                self.assign(inner, Value::error(), context, binding)?;
                Ok(Value::Nothing)
            }
            _ => Ok(Value::Nothing),
        }
    }

    fn let_block(&mut self, bindings: &Expr, body: &Expr, context: &Context) -> Result {
        let inner = context.nested(self.flow.live);
        let bindings = match bindings.parts() {
            ("block", bindings) => bindings,
            _ => std::slice::from_ref(bindings),
        };
        for binding in bindings {
            self.declaration("local", binding, &inner)?;
        }
        self.eval(body, &inner)
    }

    fn jump(&mut self, keyword: &str, value: Option<&Expr>, context: &Context) -> Result {
        let value = value.map_or(Ok(Value::Nothing), |it| self.eval(it, context))?;
        let live = std::mem::replace(&mut self.flow.live, Cond::NEVER);
        match keyword {
            "continue" => self.flow.jumps.continued = self.or(self.flow.jumps.continued, live),
            "break" => self.flow.jumps.broken = self.or(self.flow.jumps.broken, live),
            _ => self.flow.jumps.returned.push((live, value)),
        }
        Ok(Value::error())
    }

    fn vector(&mut self, items: &[Expr], context: &Context) -> Result {
        let elements = self.spread(items, context)?;
        Ok(elements.map_or(Value::Unknown, |it| {
            Value::List(List::of(it, self.flow.live))
        }))
    }

    fn tuple(&mut self, items: &[Expr], context: &Context) -> Result {
        let fields = match items {
            [only] if only.parts().0 == "parameters" => only.parts().1,
            [first, ..] if matches!(first.parts().0, "=" | "kw") => items,
            _ => {
                return Ok(match self.spread(items, context)? {
                    Some(all) if all.iter().all(|it| it.0 == Cond::ALWAYS) => {
                        Value::tuple(all.into_iter().map(|it| it.1))
                    }
                    Some(some) => Value::List(List::of(some, self.flow.live)),
                    None => Value::Unknown,
                });
            }
        };
        Ok(self
            .named_values(fields, context)?
            .map_or(Value::Unknown, |it| Value::Record(it.into())))
    }

    /// The values of `items`, with those that end in `...` spread out.
    pub(super) fn spread(
        &mut self,
        items: &[Expr],
        context: &Context,
    ) -> Result<Option<Vec<(Cond, Value)>>> {
        let mut elements = Vec::new();
        for item in items {
            let more = match item.parts() {
                ("...", [inner]) => {
                    let inner = self.eval(inner, context)?;
                    self.elements(&inner)?
                }
                _ => Some(always([self.eval(item, context)?])),
            };
            let Some(more) = more else { return Ok(None) };
            elements.extend(more);
        }
        Ok(Some(elements))
    }

    fn indexing(&mut self, of: &Expr, keys: &[Expr], context: &Context) -> Result {
        let of = self.eval(of, context)?;
        if matches!(of, Value::Type(_)) || self.is_known_type(&of) {
            return self.vector(keys, context);
        }
        self.split(of, &mut |this, of| {
            let inner = context.nested(this.flow.live);
            inner.declare(&"begin".into(), Value::Int(1));
            inner.declare(
                &"end".into(),
                this.length(&of)
                    .map_or(Value::Unknown, |it| Value::Int(it as i64)),
            );
            match &this.eval_all(keys, &inner)?[..] {
                [key] => this.split(key.clone(), &mut |this, key| this.element(&of, &key)),
                _ => Ok(Value::Unknown),
            }
        })
    }

    pub(super) fn field(&mut self, of: Value, name: &smol_str::SmolStr) -> Result {
        self.split(of, &mut |this, of| {
            let value = match (&of, name.as_str()) {
                (Value::Module(module), _) => Some(this.global(*module, name)),
                (Value::Outside(outer), _) => Some(Value::outside(outer.member(name))),
                (Value::Symbolic(text), _) if text.len() < 200 => {
                    Some(Value::Symbolic(format_smolstr!("{text}.{name}")))
                }
                (Value::Record(fields), _) => fields
                    .iter()
                    .find(|it| it.0 == *name)
                    .map(|it| it.1.clone()),
                (Value::Tuple(pair), "first") => pair.first().cloned(),
                (Value::Tuple(pair), "second") => pair.get(1).cloned(),
                (Value::Code(code), "head") => Some(Value::Symbol(code.head.clone())),
                (Value::Code(code), "args") => Some(Value::List(code.args.clone())),
                (Value::Code(code), "value") => {
                    code.args.elements.borrow().first().map(|it| it.1.clone())
                }
                (Value::Version(version), "major") => Some(Value::Int(version.major as i64)),
                (Value::Version(version), "minor") => Some(Value::Int(version.minor as i64)),
                (Value::Version(version), "patch") => Some(Value::Int(version.patch as i64)),
                _ => None,
            };
            Ok(this.narrow(value.unwrap_or(Value::Unknown)))
        })
    }
}
