//! Lists what a function's body mentions, in the order in which it runs.

use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, Stmt, Token};

use super::expressions::{is_comparison, is_constant, unbracketed, variable};
use super::locals::Locals;
use super::types::name;
use super::{Path, Reader, Type};
use crate::text::Span;
use crate::text::imports::Name;

#[derive(Debug, Default)]
pub struct Body {
    pub events: Vec<Event>,
    /// The blocks that declare items: the inside of each, and the one round it.
    pub blocks: Vec<(Span, Option<usize>)>,
}

#[derive(Debug)]
pub struct Event {
    pub kind: EventKind,
    pub span: Span,
    /// It is in no branch, loop or closure, or else in every branch.
    pub is_certain: bool,
    pub gates: Vec<Gate>,
    pub block: Option<usize>,
}

/// A build condition on part of a body.
#[derive(Clone, Copy, Debug)]
pub enum Gate {
    /// The inside of an attribute.
    Attribute(Span),
    /// The predicate of an `if cfg!(..)`, and whether this is the branch where it holds.
    Predicate(Span, bool),
}

#[derive(Debug)]
pub enum EventKind {
    Path(Mention),
    Method {
        name: Name,
        receiver: Option<Name>,
    },
    /// A value of this type exists at run time.
    Type(Type),
    /// What follows may be skipped.
    Escape,
    /// The next `guessed` events are its arguments, read as expressions in case it cannot be expanded.
    Macro {
        path: Path,
        arguments: Span,
        locals: Vec<Name>,
        guessed: usize,
    },
}

#[derive(Debug)]
pub struct Mention {
    /// The `T` of `<T>::f` or `<T as Trait>::f`.
    pub owner: Option<Type>,
    pub path: Path,
    /// If it is called: each argument that is just a variable.
    pub arguments: Option<Vec<Option<Name>>>,
}

impl Body {
    pub fn has_macros(&self) -> bool {
        self.events
            .iter()
            .any(|event| matches!(event.kind, EventKind::Macro { .. }))
    }
}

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
}

impl Reader {
    pub(super) fn body(self, inside: Span, statements: &[Stmt], locals: Locals) -> Body {
        let mut walker = Walker {
            reader: self,
            body: Body::default(),
            locals,
            gates: Vec::new(),
            block: None,
            macro_depth: 0,
            is_in_closure: false,
        };
        walker.statements(|| inside, statements);
        walker.body
    }
}

impl Walker {
    fn push(&mut self, kind: EventKind, span: Span) {
        self.body.events.push(Event {
            kind,
            span,
            is_certain: true,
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
            straight.filter_map(|index| match &events[index].kind {
                EventKind::Path(mention) if events[index].is_certain && mention.owner.is_none() => {
                    Some((index, &mention.path.names))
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

    fn mention(&mut self, expr: &syn::ExprPath, arguments: Option<Vec<Option<Name>>>) {
        let path = self.reader.path(&expr.path);
        if expr.qself.is_none() && path.as_name().is_some_and(|name| self.locals.has(name)) {
            return;
        }
        let (owner, span) = (
            expr.qself.as_ref().map(|it| self.reader.ty(&it.ty)),
            path.span,
        );
        self.push(
            EventKind::Path(Mention {
                owner,
                path,
                arguments,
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
            Expr::Path(it) => self.mention(it, None),
            Expr::Call(it) if let Expr::Path(callee) = unbracketed(&it.func) => {
                self.attributes(&it.attrs);
                it.args
                    .iter()
                    .for_each(|argument| self.visit_expr(argument));
                self.mention(callee, Some(it.args.iter().map(variable).collect()));
            }
            Expr::MethodCall(it) => {
                visit::visit_expr_method_call(self, it);
                let kind = EventKind::Method {
                    name: name(&it.method),
                    receiver: variable(&it.receiver),
                };
                self.push(kind, self.reader.span(it.method.span()));
            }
            Expr::Repeat(it) => self.visit_expr(&it.expr),
            Expr::If(it) => self.conditional(it),
            Expr::Let(it) => {
                self.visit_expr(&it.expr);
                self.visit_pat(&it.pat);
            }
            Expr::Match(it) => {
                self.attributes(&it.attrs);
                self.visit_expr(&it.expr);
                let starts = it.arms.iter().map(|arm| {
                    let (start, locals) = (self.body.events.len(), self.locals.mark());
                    self.gated(|walker| walker.visit_arm(arm));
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
                self.visit_expr(&it.expr);
                self.maybe(|walker| {
                    walker.visit_pat(&it.pat);
                    walker.visit_block(&it.body);
                });
            }
            Expr::Closure(_) | Expr::Async(_) => {
                let outer = std::mem::replace(&mut self.is_in_closure, true);
                self.maybe(|walker| visit::visit_expr(walker, expr));
                self.is_in_closure = outer;
            }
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
        if let Some(init) = &local.init {
            self.visit_expr(&init.expr);
            init.diverge
                .iter()
                .for_each(|(_, branch)| _ = self.maybe(|walker| walker.visit_expr(branch)));
        }
        self.visit_pat(&local.pat);
    }

    fn visit_pat(&mut self, pattern: &syn::Pat) {
        match pattern {
            syn::Pat::Type(it) => self.visit_type(&it.ty),
            syn::Pat::Guard(it) => {
                self.visit_pat(&it.pat);
                return self.visit_expr(&it.guard);
            }
            _ => {}
        }
        self.locals.visit_pat(pattern);
    }

    fn visit_type(&mut self, ty: &syn::Type) {
        let read = self.reader.ty(ty);
        let span = if let Type::Path(path) = &read {
            path.span
        } else {
            self.reader.span_of(ty)
        };
        self.push(EventKind::Type(read), span);
    }

    fn visit_lit(&mut self, literal: &syn::Lit) {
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
