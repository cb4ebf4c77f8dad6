//! Searches source for what running it could lead to, without running it.
//!
//! This is a reachability search over names. It starts from some code, and goes on to the methods
//! of every function and macro that the code names, in any module at hand. It errs towards finding
//! too much, so that code which it clears can be passed over when it cannot be evaluated.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};

use super::absent::absent_homes;
use super::interpret::Interpreter;
use super::modules::ModuleId;
use super::scope::Context;
use super::value::{Function, Method, Value};
use crate::packages::PackageId;
use crate::syntax::Expr;
use crate::term::last_name;

/// Base's macros that make tables and overlays.
const PRIMITIVES: [&str; 3] = ["@overlay", "@consistent_overlay", "@MethodTable"];
/// The function with which those macros rewrite a definition.
const INTERNAL: &str = "overlay_def!";
/// Parts of the names that wrappers go by. Such a name raises suspicion; lacking one clears nothing.
const USUAL: [&str; 3] = ["overlay", "_override", "device_function"];

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    None,
    /// Its own body has an `eval` or an `include`.
    Evaluates,
    /// It leads to an overlay or a table, itself or through what it calls.
    Overlays,
}

/// What a search met.
#[derive(Clone, Default)]
pub struct Reach {
    pub has_overlay: bool,
    /// The packages that it names and that are not at hand, so that the search stopped there.
    pub absent: BTreeSet<String>,
    /// The methods that name a global collection or object, or say `global`, and so may change one.
    pub users_of_state: Vec<Rc<Method>>,
}

/// The macros and functions that lead to an overlay or a table.
#[derive(Default)]
pub struct Wrappers {
    names: FxHashSet<SmolStr>,
    /// By function, what a search that went through it met, if that was no overlay.
    cleared: FxHashMap<SmolStr, Rc<Reach>>,
}

/// Whether `test` holds for a part of `code` outside the plain function bodies, which are slow to
/// look into and have no quotation, `eval` or `include`.
pub fn has_part(code: &Expr, test: &mut impl FnMut(&Expr) -> bool) -> bool {
    !code.is_deferred() && (test(code) || code.parts().1.iter().any(|it| has_part(it, test)))
}

/// Whether `code` has an `eval`, an `include` or the like.
pub fn evaluates(code: &Expr) -> bool {
    let is_evaluator =
        |it: &SmolStr| matches!(&**it, "eval" | "@eval" | "include" | "include_string");
    has_part(code, &mut |it| it.as_symbol().is_some_and(is_evaluator))
}

impl Wrappers {
    pub fn insert(&mut self, name: &SmolStr) {
        // A function that was cleared may name this one, which was not defined then.
        if self.names.insert(name.clone()) {
            self.cleared.clear();
        }
    }

    pub fn contains(&self, name: &str) -> bool {
        self.names.contains(name)
            || name == INTERNAL
            || (name.starts_with('@')
                && (PRIMITIVES.contains(&name) || USUAL.iter().any(|it| name.contains(it))))
    }

    /// Whether `text` may call one of the macros.
    pub fn may_be_in(&self, text: &str) -> bool {
        memchr::memchr_iter(b'@', text.as_bytes()).any(|at| {
            let is_end = |c: char| !(c.is_alphanumeric() || matches!(c, '_' | '!' | '.'));
            let path = text[at + 1..].split(is_end).next().unwrap_or_default();
            self.contains(&format_smolstr!("@{}", last_name(path)))
        })
    }

    /// Whether `code` names a wrapper, also in a string, or builds an `Expr(:overlay, ..)`.
    pub fn are_in(&self, code: &Expr) -> bool {
        let is_overlay =
            |it: &Expr| it.parts().0 == "quote" && it.last_name().is_some_and(|it| it == "overlay");
        has_part(code, &mut |it| match (it, it.parts()) {
            (Expr::Symbol(word), _) => self.contains(word),
            // A string that starts with a macro or with `Base` may be code. Others are prose.
            (Expr::Text(text), _) => {
                text.trim_start().starts_with(['@', 'B']) && self.may_be_in(text)
            }
            (_, ("call", [Expr::Symbol(function), head, ..])) => {
                function == "Expr" && is_overlay(head)
            }
            _ => false,
        })
    }

    /// The method under any macros that are not wrappers.
    pub fn method_in<'e>(&self, expr: &'e Expr) -> Option<&'e Expr> {
        let ("macrocall", [name, _, .., inner]) = expr.parts() else {
            return expr.as_method().map(|_| expr);
        };
        let name = name.last_name()?;
        self.method_in(inner)
            .filter(|_| name != "@eval" && !self.contains(name))
    }
}

/// What calling `function` can do. It is worked out at the first call.
pub fn effect_of(vm: &mut Interpreter, function: &Rc<Function>) -> Effect {
    let effect = function.effect.get().unwrap_or_else(|| {
        // It has a new method, which an earlier search through it did not see.
        if vm.frame.calls == 0 {
            vm.found.wrappers.cleared.remove(&function.path);
        }
        if reach_of_function(vm, function).has_overlay {
            let name = last_name(&function.path).into();
            vm.found.wrappers.names.insert(name);
            Effect::Overlays
        } else if (function.methods.borrow().iter()).any(|it| evaluates(&it.body)) {
            Effect::Evaluates
        } else {
            Effect::None
        }
    });
    function.effect.set(Some(effect));
    (vm.budget.statement_matters).update(|it| it || effect == Effect::Overlays);
    effect
}

pub fn reach_of_function(vm: &mut Interpreter, function: &Rc<Function>) -> Rc<Reach> {
    if let Some(known) = vm.found.wrappers.cleared.get(&function.path) {
        return known.clone();
    }
    let mut search = ReachSearch::default();
    search.meet(vm, &Value::Function(function.clone()), vm.frame.package);
    search.finish(vm)
}

pub fn reach_of_methods(vm: &mut Interpreter, methods: &[Rc<Method>]) -> Rc<Reach> {
    let mut search = ReachSearch::default();
    search.pending.extend_from_slice(methods);
    search.finish(vm)
}

pub fn reach_of_code(vm: &mut Interpreter, code: &Expr, context: &Context) -> Rc<Reach> {
    let mut search = ReachSearch::default();
    search.read(vm, code, context);
    search.finish(vm)
}

#[derive(Default)]
struct ReachSearch {
    reach: Reach,
    seen: FxHashSet<SmolStr>,
    /// The results of earlier searches that are already part of `reach`.
    merged: FxHashSet<*const Reach>,
    /// The modules whose `using`s are already part of `reach`.
    modules: FxHashSet<ModuleId>,
    pending: Vec<Rc<Method>>,
}

impl ReachSearch {
    fn finish(mut self, vm: &mut Interpreter) -> Rc<Reach> {
        while let Some(method) = self.pending.pop().filter(|_| !self.reach.has_overlay) {
            if self.read(vm, &method.body, &method.context) {
                self.reach.users_of_state.push(method);
            }
        }
        let reach = Rc::new(self.reach);
        for path in self.seen.into_iter().filter(|_| !reach.has_overlay) {
            (vm.found.wrappers.cleared.entry(path)).or_insert_with(|| reach.clone());
        }
        reach
    }

    /// Follows the names in `code`. Tells whether it may change a global.
    fn read(&mut self, vm: &Interpreter, code: &Expr, context: &Context) -> bool {
        self.reach.has_overlay |= vm.found.wrappers.are_in(code);
        let names = RefCell::new(FxHashSet::default());
        // Answering no to every name lists them all, and leaves a plain body unparsed.
        code.mentions(|name| {
            names.borrow_mut().insert(SmolStr::new(name));
            false
        });
        let names = names.into_inner();
        vm.budget.charge(names.len() / 8);
        let package = vm.modules[context.module].coverage.package;
        // A name may be written after any module that the code names.
        let (mut modules, mut searched) = (vec![context.module], 0);
        // A body that is not parsed gives its keywords as names.
        let mut uses_state =
            names.contains("global") || has_part(code, &mut |it| it.parts().0 == "global");
        while let Some(&module) = modules.get(searched) {
            searched += 1;
            for name in &names {
                let local = context.local(name).filter(|_| module == context.module);
                match local.or_else(|| vm.modules.bound(module, name, vm.library)) {
                    Some(Value::Module(id)) if !modules.contains(&id) => modules.push(id),
                    Some(Value::List(_) | Value::Dict(_) | Value::Object(_) | Value::Alias(_)) => {
                        uses_state = true
                    }
                    Some(value) => self.meet(vm, &value, vm.modules[module].coverage.package),
                    None => {}
                }
            }
        }
        // Any other name may come from a package that the module uses.
        if self.modules.insert(context.module) {
            for used in &vm.modules[context.module].usings {
                self.meet(vm, used, package);
            }
        }
        uses_state
    }

    fn merge(&mut self, earlier: &Rc<Reach>) {
        if !self.merged.insert(Rc::as_ptr(earlier)) {
            return;
        }
        self.reach.absent.extend(earlier.absent.iter().cloned());
        let users = &mut self.reach.users_of_state;
        for method in &earlier.users_of_state {
            if !users.iter().any(|it| Rc::ptr_eq(it, method)) {
                users.push(method.clone());
            }
        }
    }

    fn meet(&mut self, vm: &Interpreter, value: &Value, package: PackageId) {
        match value {
            Value::Function(function) if self.seen.insert(function.path.clone()) => {
                match vm.found.wrappers.cleared.get(&function.path) {
                    Some(known) => self.merge(known),
                    None => self
                        .pending
                        .extend(function.methods.borrow().iter().cloned()),
                }
            }
            Value::Outside(name) => {
                self.reach
                    .absent
                    .extend(absent_homes(vm.packages, package, name))
            }
            Value::Choice(all) => all.iter().for_each(|it| self.meet(vm, &it.1, package)),
            _ => {}
        }
    }
}
