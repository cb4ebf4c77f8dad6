//! Functions that are defined inside a method's body.
//!
//! Julia lifts them out of the body when it defines the method. So two definitions of one local name
//! collide even if they are in the two arms of an `if`, and even if the method is never called.
//!
//! 1. Collect the scopes in the body, and the definitions in each.
//! 2. Give each definition to the outermost scope around it that defines the same name, since an
//!    inner scope assigns to the variables of an outer one.
//! 3. Record the functions that have more than one definition.

use std::collections::BTreeMap;
use std::rc::Rc;

use overlay_model::Maker;
use smol_str::{SmolStr, format_smolstr};

use super::methods::new_local_function;
use super::ordinary::{Declaration, record};
use crate::eval::{Context, Interpreter, Value};
use crate::syntax::{Expr, Signature};
use crate::term::Term;

/// Macros of Base that keep the definitions in their argument. Any other may drop one, as `@static` does.
const HINTS: &str =
    "@inline @noinline @inbounds @propagate_inbounds @views @fastmath @simd @threads @doc";

pub fn record_local_functions(vm: &mut Interpreter, method: &Expr, context: &Context) {
    let Some((signature, code)) = method.as_method().filter(|it| !it.1.is_deferred()) else {
        return;
    };
    if !vm.packages[vm.frame.package].in_workspace || vm.budget.is_guessing() {
        return;
    }
    let mut body = Body::default();
    body.add_function(signature, code, None);
    if body.definitions.len() < 2 {
        return;
    }
    // The type variables of the methods around them stand for types that are not known.
    let context = context.nested(vm.flow.live);
    for name in &body.type_variables {
        let path = format_smolstr!("#{}.{name}", vm.splices.fresh_number());
        context.declare(name, Value::Type(Rc::new(Term::Unseen(path, Vec::new()))));
    }
    for ((_, name), signatures) in body.functions().iter().filter(|it| it.1.len() > 1) {
        record_function(vm, name, signatures, &context);
    }
}

fn record_function(vm: &mut Interpreter, name: &str, signatures: &[&Expr], context: &Context) {
    let function = new_local_function(vm, name, context.target);
    for &signature in signatures {
        let Some(place) = Signature::of(signature).place else {
            continue;
        };
        let declaration = Declaration {
            signatures: vec![signature.clone()],
            callee: function.clone(),
            context: context.clone(),
            place: vm.written(place),
            maker: Maker::LocalDefinition,
        };
        record(vm, declaration);
    }
}

/// The `T` of `T`, `T <: Real` or `Int <: T <: Real`.
pub fn type_variable_name(declaration: &Expr) -> Option<&SmolStr> {
    match declaration.parts() {
        ("<:" | ">:", [name, _]) | ("comparison", [_, _, name, _, _]) | ("escape", [name]) => {
            type_variable_name(name)
        }
        _ => declaration.as_symbol(),
    }
}

/// A position in [`Body::scopes`].
type ScopeId = usize;

#[derive(Default)]
struct Body<'a> {
    scopes: Vec<Scope<'a>>,
    /// Each with its scope, its name and its signature.
    definitions: Vec<(ScopeId, &'a SmolStr, &'a Expr)>,
    type_variables: Vec<&'a SmolStr>,
}

struct Scope<'a> {
    outer: Option<ScopeId>,
    names: BTreeMap<&'a SmolStr, Use>,
}

/// What a scope does with a name. A later kind overrules an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Defines,
    /// As a parameter or with `local`, which hides an outer variable of the name.
    Declares,
    Global,
}

impl<'a> Body<'a> {
    /// The signatures of each local function.
    fn functions(&self) -> BTreeMap<(ScopeId, &'a SmolStr), Vec<&'a Expr>> {
        let mut functions: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for &(scope, name, signature) in &self.definitions {
            if let Some(owner) = self.owner(scope, name) {
                functions.entry((owner, name)).or_default().push(signature);
            }
        }
        functions
    }

    /// `None` for a global.
    fn owner(&self, scope: ScopeId, name: &SmolStr) -> Option<ScopeId> {
        let mut owner = scope;
        for id in std::iter::successors(Some(scope), |&it| self.scopes[it].outer) {
            match self.scopes[id].names.get(name) {
                Some(Use::Global) => return None,
                Some(Use::Declares) => return Some(id),
                Some(Use::Defines) => owner = id,
                None => {}
            }
        }
        Some(owner)
    }

    fn new_scope(&mut self, outer: Option<ScopeId>) -> ScopeId {
        let names = BTreeMap::new();
        self.scopes.push(Scope { outer, names });
        self.scopes.len() - 1
    }

    /// Notes the use of each name that `target` binds.
    fn bind(&mut self, target: &'a Expr, scope: ScopeId, new: Use) {
        match (target, target.parts()) {
            (Expr::Symbol(name), _) => {
                let known = self.scopes[scope].names.entry(name).or_insert(new);
                *known = new.max(*known);
            }
            (_, ("tuple" | "block", all)) => all.iter().for_each(|it| self.bind(it, scope, new)),
            (_, ("=" | "function" | "where" | "::" | "call", [first, ..])) => {
                self.bind(first, scope, new);
            }
            _ => {}
        }
    }

    fn add_function(&mut self, signature: &'a Expr, body: &'a Expr, outer: Option<ScopeId>) {
        let (scope, signature) = (self.new_scope(outer), Signature::of(signature));
        let variables = signature.variables.into_iter();
        (self.type_variables).extend(variables.filter_map(type_variable_name));
        for parameter in signature.parameters.iter().chain(&signature.keywords) {
            (parameter.pattern.into_iter()).for_each(|it| self.bind(it, scope, Use::Declares));
        }
        self.add(body, scope);
    }

    fn add(&mut self, code: &'a Expr, scope: ScopeId) {
        if code.is_deferred() {
            return;
        }
        if let Some((signature, body)) = code.as_method() {
            if let Some(callee @ Expr::Symbol(name)) = Signature::of(signature).callee {
                self.bind(callee, scope, Use::Defines);
                self.definitions.push((scope, name, signature));
            }
            return self.add_function(signature, body, Some(scope));
        }
        match code.parts() {
            ("macrocall", [name, _, .., inner]) if is_hint(name) => self.add(inner, scope),
            ("macrocall" | "quote", _) => {}
            ("->" | "function", [signature, body]) => {
                self.add_function(signature, body, Some(scope))
            }
            ("for" | "let", [bindings, body]) => {
                let inner = self.new_scope(Some(scope));
                self.bind(bindings, inner, Use::Declares);
                self.add(body, inner);
            }
            ("while" | "try" | "generator", parts) => {
                for part in parts {
                    let inner = self.new_scope(Some(scope));
                    self.add(part, inner);
                }
            }
            (keyword @ ("global" | "local"), targets) => {
                let declared = match keyword {
                    "global" => Use::Global,
                    _ => Use::Declares,
                };
                for target in targets {
                    self.bind(target, scope, declared);
                    self.add(target, scope);
                }
            }
            (_, parts) => parts.iter().for_each(|it| self.add(it, scope)),
        }
    }
}

fn is_hint(name: &Expr) -> bool {
    (name.last_name()).is_some_and(|name| HINTS.split(' ').any(|it| it == name))
}
