//! Walks a function's body, and lists its [events](super::events).

use std::sync::Arc;

use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, Stmt, Token};

use super::events::{Body, Event, EventKind, Gate, Mention, Operand, Store};
use super::expressions::{is_comparison, is_constant, is_update, unbracketed, variable};
use super::locals::{Inputs, Locals, Value};
use super::types::name;
use super::values::{
    Keeping, access_to_static, float_of, keeping, keeping_by_path, static_behind, type_of,
    variable_behind,
};
use super::{Reader, Type};
use crate::text::Span;
use crate::text::imports::NamePath;

struct Walker {
    reader: Reader,
    body: Body,
    locals: Locals,
    gates: Vec<Gate>,
    block: Option<usize>,
    /// The macro calls whose arguments are being read.
    macro_depth: usize,
    /// A `return` here leaves a closure, and not the function.
    is_in_closure: bool,
    /// In an `async` function, a call runs nothing unless it is awaited.
    defers_calls: bool,
    /// What has gone into the expression that is being walked.
    met: Inputs,
}

impl Reader {
    pub(super) fn body(
        self,
        inside: Span,
        statements: &[Stmt],
        locals: Locals,
        is_async: bool,
    ) -> Body {
        let mut walker = Walker {
            reader: self,
            body: Body::default(),
            locals,
            gates: Vec::new(),
            block: None,
            macro_depth: 0,
            is_in_closure: false,
            defers_calls: is_async,
            met: Inputs::default(),
        };
        walker.statements(|| inside, statements);
        walker.body
    }
}

impl Walker {
    fn push(&mut self, kind: EventKind, span: Span) {
        let is_call = matches!(kind, EventKind::Path(_) | EventKind::Method { .. });
        self.body.events.push(Event {
            kind,
            span,
            is_certain: !(is_call && self.defers_calls),
            gates: self.gates.clone(),
            block: self.block,
        });
    }

    fn statements(&mut self, inside: impl FnOnce() -> Span, statements: &[Stmt]) {
        let (outer, locals) = (self.block, self.locals.mark());
        if statements
            .iter()
            .any(|statement| matches!(statement, Stmt::Item(_)))
        {
            self.body.blocks.push((inside(), outer));
            self.block = Some(self.body.blocks.len() - 1);
        }
        statements
            .iter()
            .for_each(|statement| self.visit_stmt(statement));
        self.block = outer;
        self.locals.leave(locals);
    }

    /// Walks a node. Its attributes, which `syn` visits first, gate the rest of it.
    fn gated(&mut self, walk: impl FnOnce(&mut Self)) {
        let gates = self.gates.len();
        walk(self);
        self.gates.truncate(gates);
    }

    /// Walks code that may not run, and gives the index of its first event.
    fn maybe(&mut self, walk: impl FnOnce(&mut Self)) -> usize {
        let (start, locals) = (self.body.events.len(), self.locals.mark());
        self.gated(walk);
        self.body.events[start..]
            .iter_mut()
            .for_each(|event| event.is_certain = false);
        self.locals.leave(locals);
        start
    }

    /// Exactly one branch runs, so a call is certain only if each branch is certain to make it.
    fn join(&mut self, starts: &[usize]) {
        let Some(&first) = starts.first() else { return };
        let events = &self.body.events;
        let ends = starts[1..].iter().copied().chain([events.len()]);
        let mut calls = starts.iter().zip(ends).map(|(&start, end)| {
            let straight = (start..end).take_while(|&it| {
                !matches!(events[it].kind, EventKind::Escape | EventKind::Macro { .. })
            });
            let certain = straight.filter(|&index| events[index].is_certain);
            certain.filter_map(|index| match &events[index].kind {
                EventKind::Path(it) if it.owner.is_none() => Some((index, (&it.path.names, None))),
                EventKind::Method { name, receiver } => {
                    Some((index, (receiver.ty.as_deref()?, Some(name))))
                }
                _ => None,
            })
        });
        let mut common: Vec<_> = calls.next().into_iter().flatten().collect();
        for branch in calls {
            let names: rustc_hash::FxHashSet<_> = branch.map(|(_, names)| names).collect();
            common.retain(|(_, it)| names.contains(it));
        }
        let common: Vec<usize> = common.into_iter().map(|(index, _)| index).collect();
        for (index, event) in self.body.events.iter_mut().enumerate().skip(first) {
            event.is_certain = common.binary_search(&index).is_ok();
        }
    }

    fn inputs_of(&mut self, walk: impl FnOnce(&mut Self)) -> Inputs {
        let before = std::mem::take(&mut self.met);
        walk(self);
        let met = self.met;
        self.met |= before;
        met
    }

    fn count_reads(&mut self, of_static: &Option<Arc<NamePath>>, count: isize) {
        self.body
            .reads
            .extend(of_static.clone().map(|it| (it, count)));
    }

    /// Walks an expression whose value a pattern will bind.
    fn evaluate(&mut self, expr: &Expr) -> Value {
        let (ty, is_reference) = type_of(&self.locals, expr).unzip();
        let of_static = access_to_static(&self.locals, expr);
        self.count_reads(&of_static, -1);
        Value {
            ty,
            is_reference: is_reference == Some(true),
            float: float_of(&self.locals, expr),
            of_static,
            inputs: self.inputs_of(|walker| walker.visit_expr(expr)),
        }
    }

    fn bind(&mut self, pattern: &syn::Pat, mut value: Value) {
        match pattern {
            syn::Pat::Type(it) => {
                self.visit_type(&it.ty);
                let declared = Value::of_type(&self.reader.ty(&it.ty));
                (value.ty, value.is_reference) = (declared.ty, declared.is_reference);
                value.float = declared.float;
                self.bind(&it.pat, value);
            }
            syn::Pat::Guard(it) => {
                self.bind(&it.pat, value);
                self.visit_expr(&it.guard);
            }
            _ => self.locals.bind(pattern, value),
        }
    }

    /// Walks a receiver or an argument.
    fn operand(&mut self, expr: &Expr) -> Operand {
        Operand {
            inputs: self.inputs_of(|walker| walker.visit_expr(expr)),
            variable: variable(expr),
            float: float_of(&self.locals, expr),
            of_static: matches!(expr, Expr::Reference(_))
                .then(|| static_behind(&self.locals, expr))
                .flatten(),
            ty: type_of(&self.locals, expr).map(|it| it.0),
        }
    }

    fn method_call(&mut self, call: &syn::ExprMethodCall) {
        self.attributes(&call.attrs);
        let (name, span) = (name(&call.method), self.reader.span(call.method.span()));
        let keeping = keeping(&name, call.args.iter());
        let target = keeping.and_then(|_| static_behind(&self.locals, &call.receiver));
        let (receiver, mut arguments) = (self.operand(&call.receiver), call.args.iter());
        let mut key = self.inputs_of(|walker| {
            (call.turbofish.iter())
                .for_each(|it| walker.visit_angle_bracketed_generic_arguments(it));
            let key = (keeping == Some(Keeping::StoresByKey)).then(|| arguments.next());
            key.into_iter()
                .flatten()
                .for_each(|it| walker.visit_expr(it));
        });
        key |= receiver.inputs;
        let is_lending = keeping == Some(Keeping::Lends);
        let value = self.inputs_of(|walker| {
            for argument in arguments {
                match argument {
                    Expr::Closure(it) if is_lending => {
                        walker.count_reads(&target, -1);
                        walker.closure(it, target.clone());
                    }
                    _ => walker.visit_expr(argument),
                }
            }
        });
        if keeping.is_some() && !is_lending {
            let reads_back = keeping == Some(Keeping::Caches);
            self.store(&call.receiver, (key, value), reads_back, span);
        }
        self.push(EventKind::Method { name, receiver }, span);
    }

    fn assignment(&mut self, it: &syn::ExprAssign) {
        self.attributes(&it.attrs);
        let value = self.inputs_of(|walker| walker.visit_expr(&it.right));
        let key = self.inputs_of(|walker| walker.visit_expr(&it.left));
        if let Expr::Path(left) = &*it.left
            && let Some(variable) =
                (left.path.get_ident()).and_then(|it| self.locals.get_mut(&name(it)))
        {
            variable.inputs |= value;
        } else {
            self.store(&it.left, (key, value), false, self.reader.span_of(&it.left));
        }
    }

    fn store(
        &mut self,
        place: &Expr,
        (key, value): (Inputs, Inputs),
        reads_back: bool,
        span: Span,
    ) {
        self.add_to_variable(place, value);
        let Some(target) = static_behind(&self.locals, place) else {
            return;
        };
        if !reads_back {
            self.body.reads.push((target.clone(), -1));
        }
        self.push(EventKind::Store(Store { target, value, key }), span);
    }

    fn add_to_variable(&mut self, place: &Expr, value: Inputs) {
        if let Some(variable) = variable_behind(&mut self.locals, place) {
            variable.inputs |= value;
        }
    }

    /// `of_static` is what its parameters give access to.
    fn closure(&mut self, it: &syn::ExprClosure, of_static: Option<Arc<NamePath>>) {
        let value = Value {
            of_static,
            ..Value::default()
        };
        self.deferred(|walker| {
            walker.attributes(&it.attrs);
            (it.inputs.iter()).for_each(|input| walker.bind(input, value.clone()));
            walker.visit_return_type(&it.output);
            walker.visit_expr(&it.body);
        });
    }

    /// Walks the code of a closure or an `async` block.
    fn deferred(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.is_in_closure, true);
        self.maybe(walk);
        self.is_in_closure = outer;
    }

    fn mention(&mut self, expr: &syn::ExprPath, arguments: Option<Vec<Operand>>) {
        let path = self.reader.path(&expr.path);
        let local = path.as_name().filter(|_| expr.qself.is_none());
        if let Some(value) = local.and_then(|name| self.locals.get(name)) {
            self.met |= value.inputs;
            return self.count_reads(&value.of_static.clone(), 1);
        }
        let (owner, span) = (
            expr.qself.as_ref().map(|it| self.reader.ty(&it.ty)),
            path.span,
        );
        let mut inputs = self.locals.inputs_of_start(&path);
        for ty in owner.iter().chain(&path.arguments) {
            inputs |= self.locals.inputs_of_type(ty);
        }
        self.met |= inputs;
        self.push(
            EventKind::Path(Mention {
                owner,
                path,
                arguments,
                inputs,
            }),
            span,
        );
    }

    fn attributes(&mut self, attributes: &[syn::Attribute]) {
        self.gates
            .extend(self.reader.conditions(attributes).map(Gate::Attribute));
    }

    fn conditional(&mut self, expr: &syn::ExprIf) {
        self.attributes(&expr.attrs);
        let (locals, predicate) = (self.locals.mark(), self.cfg_test(&expr.cond));
        self.visit_expr(&expr.cond);
        let then = self.body.events.len();
        self.gated(|walker| {
            walker
                .gates
                .extend(predicate.map(|(span, holds)| Gate::Predicate(span, holds)));
            walker.visit_block(&expr.then_branch);
        });
        self.locals.leave(locals);
        let otherwise = self.body.events.len();
        self.gates
            .extend(predicate.map(|(span, holds)| Gate::Predicate(span, !holds)));
        expr.else_branch
            .iter()
            .for_each(|(_, branch)| self.visit_expr(branch));
        if predicate.is_none() {
            self.join(&[then, otherwise]);
        }
    }

    fn cfg_test(&self, test: &Expr) -> Option<(Span, bool)> {
        match test {
            Expr::Macro(it) if it.mac.path.is_ident("cfg") => {
                Some((self.reader.inside(*it.mac.delimiter.span()), true))
            }
            Expr::Unary(it) if matches!(it.op, syn::UnOp::Not(_)) => {
                self.cfg_test(&it.expr).map(|(span, holds)| (span, !holds))
            }
            _ => None,
        }
    }

    fn escape(&mut self) {
        if !self.is_in_closure {
            self.push(EventKind::Escape, Span::default());
        }
    }

    fn expression(&mut self, expr: &Expr) {
        match expr {
            Expr::Const(_) => {}
            Expr::Cast(it) if is_constant(&it.expr) => self.visit_type(&it.ty),
            Expr::Binary(it) if is_comparison(it.op) && is_constant(expr) => {}
            Expr::Binary(it) if matches!(it.op, BinOp::And(_) | BinOp::Or(_)) => {
                self.visit_expr(&it.left);
                let right = self.body.events.len();
                self.visit_expr(&it.right);
                self.body.events[right..]
                    .iter_mut()
                    .for_each(|event| event.is_certain = false);
            }
            Expr::Binary(it) if is_update(it.op) => {
                self.attributes(&it.attrs);
                self.visit_expr(&it.left);
                let value = self.inputs_of(|walker| walker.visit_expr(&it.right));
                self.add_to_variable(&it.left, value);
            }
            Expr::Path(it) => self.mention(it, None),
            Expr::Call(it) if let Expr::Path(callee) = unbracketed(&it.func) => {
                self.attributes(&it.attrs);
                let arguments = Vec::from_iter(it.args.iter().map(|it| self.operand(it)));
                if let Some(keeping) = keeping_by_path(&callee.path, it) {
                    let mut value = Inputs::default();
                    arguments[1..].iter().for_each(|it| value |= it.inputs);
                    let (key, span) = (arguments[0].inputs, self.reader.span_of(callee));
                    self.store(&it.args[0], (key, value), keeping == Keeping::Caches, span);
                }
                self.mention(callee, Some(arguments));
            }
            Expr::MethodCall(it) => self.method_call(it),
            Expr::Assign(it) => self.assignment(it),
            Expr::Await(it) => {
                let outer = std::mem::replace(&mut self.defers_calls, false);
                visit::visit_expr_await(self, it);
                self.defers_calls = outer;
            }
            Expr::Repeat(it) => self.visit_expr(&it.expr),
            Expr::If(it) => self.conditional(it),
            Expr::Let(it) => {
                let value = self.evaluate(&it.expr);
                self.bind(&it.pat, value);
            }
            Expr::Match(it) => {
                self.attributes(&it.attrs);
                let value = self.evaluate(&it.expr);
                let starts = it.arms.iter().map(|arm| {
                    let (start, locals) = (self.body.events.len(), self.locals.mark());
                    self.gated(|walker| {
                        walker.attributes(&arm.attrs);
                        walker.bind(&arm.pat, value.clone());
                        walker.visit_expr(&arm.body);
                    });
                    self.locals.leave(locals);
                    start
                });
                let starts: Vec<usize> = starts.collect();
                self.join(&starts);
            }
            Expr::While(it) => {
                self.attributes(&it.attrs);
                self.visit_expr(&it.cond);
                self.maybe(|walker| walker.visit_block(&it.body));
            }
            Expr::ForLoop(it) => {
                self.attributes(&it.attrs);
                let value = Value {
                    ty: None,
                    float: None,
                    ..self.evaluate(&it.expr)
                };
                self.maybe(|walker| {
                    walker.bind(&it.pat, value);
                    walker.visit_block(&it.body);
                });
            }
            Expr::Closure(it) => self.closure(it, None),
            Expr::Async(it) => self.deferred(|walker| walker.visit_expr_async(it)),
            Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) | Expr::Try(_) => {
                visit::visit_expr(self, expr);
                self.escape();
            }
            _ => visit::visit_expr(self, expr),
        }
    }
}

impl Visit<'_> for Walker {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        self.attributes(std::slice::from_ref(attribute));
    }

    fn visit_block(&mut self, block: &syn::Block) {
        let reader = self.reader;
        self.statements(|| reader.inside(block.brace_token.span), &block.stmts);
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        self.gated(|walker| visit::visit_stmt(walker, statement));
    }

    fn visit_expr(&mut self, expr: &Expr) {
        self.gated(|walker| walker.expression(expr));
    }

    fn visit_field_value(&mut self, field: &syn::FieldValue) {
        self.gated(|walker| visit::visit_field_value(walker, field));
    }

    fn visit_local(&mut self, local: &syn::Local) {
        self.attributes(&local.attrs);
        let mut value = Value::default();
        if let Some(init) = &local.init {
            value = self.evaluate(&init.expr);
            init.diverge
                .iter()
                .for_each(|(_, branch)| _ = self.maybe(|walker| walker.visit_expr(branch)));
        }
        self.bind(&local.pat, value);
    }

    fn visit_type(&mut self, ty: &syn::Type) {
        let read = self.reader.ty(ty);
        self.met |= self.locals.inputs_of_type(&read);
        let span = if let Type::Path(path) = &read {
            path.span
        } else {
            self.reader.span_of(ty)
        };
        self.push(EventKind::Type(read), span);
    }

    fn visit_lit(&mut self, literal: &syn::Lit) {
        // A format string may capture variables.
        if let (syn::Lit::Str(text), 1..) = (literal, self.macro_depth) {
            for rest in text.value().split('{').skip(1) {
                self.met |= self
                    .locals
                    .inputs(rest.split(['}', ':']).next().unwrap_or_default());
            }
        }
        if literal.suffix() == "f64" {
            self.push(
                EventKind::Type(Type::Built("f64".into(), Vec::new())),
                self.reader.span(literal.span()),
            );
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let (path, index) = (self.reader.path(&call.path), self.body.events.len());
        let (span, arguments) = (path.span, self.reader.inside(*call.delimiter.span()));
        let is_text = matches!(path.names.last(), "stringify" | "cfg" | "concat");
        self.push(
            EventKind::Macro {
                path,
                arguments,
                locals: self.locals.among(call.tokens.clone()),
                guessed: 0,
            },
            span,
        );
        // Each level parses its arguments anew.
        if is_text || self.macro_depth > 8 {
            return;
        }
        self.macro_depth += 1;
        if let Ok(list) = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated) {
            self.maybe(|walker| list.iter().for_each(|argument| walker.visit_expr(argument)));
        } else if let Ok(statements) = call.parse_body_with(syn::Block::parse_within) {
            self.maybe(|walker| walker.statements(|| arguments, &statements));
        }
        self.macro_depth -= 1;
        let count = self.body.events.len() - index - 1;
        if let EventKind::Macro { guessed, .. } = &mut self.body.events[index].kind {
            *guessed = count;
        }
    }
}
