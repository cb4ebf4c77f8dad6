//! Local variables, and the hygiene of macros' expansions.

use std::cell::RefCell;
use std::rc::Rc;

use overlay_model::Cond;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::flow::Flow;
use super::modules::ModuleId;
use super::value::Value;
use crate::syntax::Expr;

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

pub struct Scope {
    variables: RefCell<FxHashMap<SmolStr, Value>>,
    /// The names of its `global` statements.
    globals: RefCell<Vec<SmolStr>>,
    parent: Option<Rc<Scope>>,
    born: Cond,
}

impl Scope {
    pub fn assign(&self, name: &SmolStr, value: Value, flow: &Flow) {
        let old = self.variables.borrow().get(name).cloned();
        let value = flow.updated(old, value, self.born);
        self.variables.borrow_mut().insert(name.clone(), value);
    }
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

    /// In an expansion, the code that is escaped is inside the new scope too.
    pub fn nested(&self, born: Cond) -> Context {
        let scope = Scope {
            variables: RefCell::default(),
            globals: RefCell::default(),
            parent: self.scope.clone(),
            born,
        };
        Context {
            scope: Some(Rc::new(scope)),
            caller: self.caller.as_ref().map(|it| Rc::new(it.nested(born))),
            ..*self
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

    /// Whether defining `name` here makes a local that hygiene does not rename.
    pub fn defines_locally(&self, name: &str) -> bool {
        self.caller.is_none() && self.scope_for(name, Binding::Nearest).is_some()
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

    /// The scope that `binding` puts `name` in, unless it is a global.
    pub fn scope_for(&self, name: &str, binding: Binding) -> Option<&Scope> {
        match binding {
            Binding::Nearest => self.scope_with(name).or_else(|| {
                let declares = |it: &Scope| it.globals.borrow().iter().any(|it| it == name);
                self.scope
                    .as_deref()
                    .filter(|_| !self.scopes().any(declares))
            }),
            Binding::Local => self.scope.as_deref(),
            Binding::Global | Binding::Constant => None,
        }
    }

    fn scopes(&self) -> impl Iterator<Item = &Scope> {
        std::iter::successors(self.scope.as_deref(), |it| it.parent.as_deref())
    }

    fn scope_with(&self, name: &str) -> Option<&Scope> {
        self.scopes()
            .find(|it| it.variables.borrow().contains_key(name))
    }

    pub fn declare_global(&self, name: &SmolStr) {
        if let Some(scope) = &self.scope {
            scope.globals.borrow_mut().push(name.clone());
        }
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
