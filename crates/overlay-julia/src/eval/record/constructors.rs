//! The constructors that come with a `struct`.

use overlay_model::{Maker, Place};

use super::local_functions::type_variable_name;
use super::ordinary::{Declaration, record};
use crate::eval::{Context, Interpreter, Result, Value};
use crate::syntax::{Expr, Node, Signature};

/// A `struct` whose type has been declared.
pub struct Struct<'a> {
    name: &'a Expr,
    parameters: &'a [Expr],
    statements: &'a [Expr],
    pub ty: Value,
    place: Place,
    context: &'a Context,
}

impl<'a> Struct<'a> {
    pub fn of(vm: &mut Interpreter, node: &'a Node, context: &'a Context) -> Option<Struct<'a>> {
        let [_, header, body] = &node.args[..] else {
            return None;
        };
        let head = match header.parts() {
            ("<:", [head, _]) => head,
            _ => header,
        };
        let (name, parameters) = match head.parts() {
            ("curly", [name, parameters @ ..]) => (name, parameters),
            _ => (head, &[][..]),
        };
        let symbol = context.unescape(name).0.as_symbol()?;
        let ty = vm.modules.own_binding(context.target, symbol)?;
        Some(Struct {
            name,
            parameters,
            statements: body.parts().1,
            ty: Some(vm.flow.narrow(ty)).filter(|it| matches!(it, Value::Type(_)))?,
            place: vm.written(node.place),
            context,
        })
    }

    /// Julia makes the default constructors only for a body that has nothing but fields.
    pub fn define_constructors(&self, vm: &mut Interpreter) -> Result<()> {
        if self.code().next().is_none() {
            self.define_defaults(vm);
        }
        self.define_inner(vm)
    }

    fn code(&self) -> impl Iterator<Item = &'a Expr> {
        (self.statements.iter()).filter(|it| field(it).is_none() && !matches!(it, Expr::Text(_)))
    }

    fn define_inner(&self, vm: &mut Interpreter) -> Result<()> {
        for statement in self.code().filter(|it| self.is_global_method(it)) {
            vm.eval(statement, self.context)?;
        }
        Ok(())
    }

    /// What Parameters.jl's `@with_kw` makes instead. It leaves out the parameters' bounds.
    pub fn define_with_kw_constructors(&self, vm: &mut Interpreter) -> Result<()> {
        let names = self.parameters.iter().filter_map(type_variable_name);
        let unbounded = Struct {
            parameters: &Vec::from_iter(names.cloned().map(Expr::Symbol)),
            ty: self.ty.clone(),
            ..*self
        };
        unbounded.define_keyword_constructors(vm, "@with_kw");
        if self.code().next().is_none() {
            let anything = self.fields().map(|_| Expr::symbol("_")).collect();
            let signature = unbounded.signature(vm, true, anything);
            self.record(vm, vec![signature], Maker::Macro("@with_kw"));
        }
        self.define_inner(vm)
    }

    /// What `@kwdef` adds.
    pub fn define_keyword_constructors(&self, vm: &mut Interpreter, maker: &'static str) {
        if self.fields().next().is_some() {
            let mut signatures = vec![self.signature(vm, false, Vec::new())];
            if !self.parameters.is_empty() {
                signatures.push(self.signature(vm, true, Vec::new()));
            }
            self.record(vm, signatures, Maker::Macro(maker));
        }
    }

    fn fields(&self) -> impl Iterator<Item = &'a Expr> {
        self.statements.iter().filter_map(field)
    }

    /// One takes the fields' own types, and one takes anything and converts it.
    fn define_defaults(&self, vm: &mut Interpreter) {
        let anything = self.fields().map(|_| Expr::symbol("_")).collect();
        let mut signatures = vec![self.signature(vm, true, anything)];
        if self.fields_give_parameters() {
            signatures.push(self.signature(vm, false, self.fields().cloned().collect()));
        }
        self.record(vm, signatures, Maker::DefaultConstructor);
    }

    /// Whether each parameter is in a field's type, or in the bound of a later parameter.
    fn fields_give_parameters(&self) -> bool {
        self.parameters.iter().enumerate().all(|(at, parameter)| {
            let Some(name) = type_variable_name(parameter) else {
                return false;
            };
            let types = self.fields().filter_map(|it| it.parts().1.last());
            let mut places = types.chain(&self.parameters[at + 1..]);
            places.any(|it| it.mentions(|it| it == name))
        })
    }

    /// `S(arguments...)` or `S{T}(arguments...)`, with a `where` for the parameters.
    fn signature(&self, vm: &Interpreter, with_parameters: bool, arguments: Vec<Expr>) -> Expr {
        let node = |head, first, rest: Vec<Expr>| {
            Expr::node(head, [vec![first], rest].concat(), self.place)
        };
        let mut callee = vm.splices.embed(self.ty.clone());
        if self.parameters.is_empty() {
            return node("call", callee, arguments);
        }
        if with_parameters {
            let names = self.parameters.iter().map(type_variable_name);
            let names = names.map(|it| it.map_or(Expr::Nothing, |it| Expr::Symbol(it.clone())));
            callee = node("curly", callee, names.collect());
        }
        let call = node("call", callee, arguments);
        node("where", call, self.parameters.to_vec())
    }

    fn record(&self, vm: &mut Interpreter, signatures: Vec<Expr>, maker: Maker) {
        let declaration = Declaration {
            signatures,
            callee: self.ty.clone(),
            context: self.context.clone(),
            place: self.place,
            maker,
        };
        record(vm, declaration);
    }

    /// A function with any other bare name is local to the body.
    fn is_global_method(&self, statement: &Expr) -> bool {
        let name = |expr| self.context.unescape(expr).0.as_symbol();
        match (statement.as_method(), statement.parts()) {
            (Some((signature, _)), _) => Signature::of(signature).callee.is_some_and(|callee| {
                let head = match callee.parts() {
                    ("curly", [head, ..]) => head,
                    _ => callee,
                };
                name(head).is_none() || name(head) == name(self.name)
            }),
            (_, ("macrocall", [_, _, .., inner])) => self.is_global_method(inner),
            (_, ("if" | "elseif", [_, parts @ ..]) | ("block", parts)) => {
                parts.iter().all(|it| self.is_global_method(it))
            }
            (_, ("global", [inner])) => inner.as_method().is_some(),
            _ => false,
        }
    }
}

/// The `x` or `x::T` of a statement that declares a field.
fn field(statement: &Expr) -> Option<&Expr> {
    match statement.parts() {
        _ if statement.as_method().is_some() => None,
        ("const", [inner]) | ("=", [inner, _]) => field(inner),
        ("macrocall", [name, _, inner]) if name.last_name()? == "@atomic" => field(inner),
        ("escape", [inner]) => field(inner)
            .filter(|it| std::ptr::eq(*it, inner))
            .and(Some(statement)),
        ("::", [_, _]) => Some(statement),
        _ => statement.as_symbol().and(Some(statement)),
    }
}
