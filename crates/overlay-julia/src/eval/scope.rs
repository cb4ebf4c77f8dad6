//! Variables: where a name is looked up, and what assigning to it changes.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

use super::modules::ModuleId;
use super::value::Value;
use super::{Evaluator, Result};
use crate::syntax::Expr;
use overlay_model::Cond;

#[derive(Clone)]
pub struct Context {
    /// Where global names are looked up. In an expansion it is the macro's own module.
    pub module: ModuleId,
    /// The module whose code this is, after expansion.
    pub target: ModuleId,
    scope: Option<Rc<Scope>>,
    /// What `esc` leads back to.
    caller: Option<Rc<Context>>,
}

struct Scope {
    variables: RefCell<FxHashMap<SmolStr, Value>>,
    parent: Option<Rc<Scope>>,
    born: Cond,
}

impl Context {
    pub fn top(module: ModuleId) -> Context {
        Context {
            module,
            target: module,
            scope: None,
            caller: None,
        }
    }

    pub fn nested(&self, born: Cond) -> Context {
        let scope = Scope {
            variables: RefCell::default(),
            parent: self.scope.clone(),
            born,
        };
        Context {
            scope: Some(Rc::new(scope)),
            ..self.clone()
        }
    }

    /// For what a macro of `module` returns when it is called here.
    pub fn expansion(&self, module: ModuleId, born: Cond) -> Context {
        Context {
            target: self.target,
            caller: Some(Rc::new(self.clone())),
            ..Context::top(module).nested(born)
        }
    }

    pub fn escaped(&self) -> &Context {
        self.caller.as_deref().unwrap_or(self)
    }

    /// Looks through `esc` for the code inside, and the context in which it counts.
    pub fn unescape<'a>(&'a self, expr: &'a Expr) -> (&'a Expr, &'a Context) {
        match expr.parts() {
            ("escape", [inner]) => self.escaped().unescape(inner),
            _ => (expr, self),
        }
    }

    pub fn is_global(&self) -> bool {
        self.scope.is_none()
    }

    fn scope_with(&self, name: &str) -> Option<&Scope> {
        let mut scopes = std::iter::successors(self.scope.as_deref(), |it| it.parent.as_deref());
        scopes.find(|it| it.variables.borrow().contains_key(name))
    }

    pub fn local(&self, name: &str) -> Option<Value> {
        self.scope_with(name)?.variables.borrow().get(name).cloned()
    }

    pub fn declare(&self, name: &SmolStr, value: Value) {
        if let Some(scope) = &self.scope {
            scope.variables.borrow_mut().insert(name.clone(), value);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    /// The innermost variable of the name, or else a new one.
    Nearest,
    Local,
    Global,
    Constant,
}

impl Evaluator<'_, '_> {
    pub(super) fn variable(&mut self, name: &SmolStr, context: &Context) -> Value {
        let type_variable = self.flow.type_variables.iter().rfind(|(it, _)| it == name);
        let local = type_variable
            .map(|(_, value)| value.clone())
            .or_else(|| context.local(name));
        let value = local.unwrap_or_else(|| self.global(context.module, name));
        self.narrow(value)
    }

    pub(super) fn assign(
        &mut self,
        pattern: &Expr,
        value: Value,
        context: &Context,
        binding: Binding,
    ) -> Result<()> {
        self.spend(1)?;
        let (pattern, context) = context.unescape(pattern);
        match pattern.parts() {
            ("::", [inner, _]) => self.assign(inner, value, context, binding)?,
            ("tuple", patterns) => self.destructure(patterns, value, context, binding)?,
            ("ref", [collection, key]) => {
                let (collection, key) = (self.eval(collection, context)?, self.eval(key, context)?);
                self.set_element(&collection, key, value)?;
            }
            _ => {
                if let Some(name) = pattern.as_symbol() {
                    self.set_variable(name, value, context, binding);
                }
            }
        }
        Ok(())
    }

    fn destructure(
        &mut self,
        patterns: &[Expr],
        value: Value,
        context: &Context,
        binding: Binding,
    ) -> Result<()> {
        if let [fields] = patterns
            && let ("parameters", fields) = fields.parts()
        {
            for (field, name) in fields.iter().filter_map(|it| Some((it, it.as_symbol()?))) {
                let part = self.field(value.clone(), name)?;
                self.assign(field, part, context, binding)?;
            }
            return Ok(());
        }
        for (at, pattern) in patterns.iter().enumerate() {
            let rest = match pattern.parts() {
                ("...", [rest]) => Some(rest),
                _ => None,
            };
            let part = self.split(value.clone(), &mut |this, value| {
                let parts = this.values(&value)?;
                let part = parts.and_then(|parts| match rest {
                    Some(_) => Some(Value::Tuple(parts.get(at..)?.into())),
                    None => parts.get(at).cloned(),
                });
                Ok(part.unwrap_or(Value::Unknown))
            })?;
            self.assign(rest.unwrap_or(pattern), part, context, binding)?;
        }
        Ok(())
    }

    pub(super) fn set_variable(
        &mut self,
        name: &SmolStr,
        value: Value,
        context: &Context,
        binding: Binding,
    ) {
        let scope = match binding {
            Binding::Nearest => context.scope_with(name).or(context.scope.as_deref()),
            Binding::Local => context.scope.as_deref(),
            Binding::Global | Binding::Constant => None,
        };
        if let Some(scope) = scope {
            let old = scope.variables.borrow().get(name).cloned();
            let value = self.updated(old, value, scope.born);
            scope.variables.borrow_mut().insert(name.clone(), value);
            return;
        }
        let value = match value {
            Value::Unknown if binding == Binding::Constant => Value::Symbolic(format_smolstr!(
                "{}.{name}",
                self.modules[context.target].path
            )),
            value => value,
        };
        self.set_global(context.target, name, value);
    }

    /// A variable keeps its old value in the builds that do not reach the assignment.
    pub(super) fn updated(&mut self, old: Option<Value>, new: Value, born: Cond) -> Value {
        let live = self.flow.live;
        match old {
            Some(old) if live != born => self.merge(vec![(live, new), (!live, old)]),
            _ => new,
        }
    }
}
