//! Ordinary functions, methods and macros.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use overlay_model::Place;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};

use super::signatures::{Reading, read_signature};
use crate::eval::builtins::types::is_known_type;
use crate::eval::interpret::quoting::each_meaning;
use crate::eval::interpret::variables::set_variable;
use crate::eval::{Binding, Context, Function, Interpreter, Method, Result, Value};
use crate::syntax::{Expr, Signature};
use crate::term::{Term, last_name};

/// Every ordinary method, by the name that it is [`filed_under`].
#[derive(Default)]
pub struct Methods(FxHashMap<SmolStr, Vec<Rc<Method>>>);

impl Methods {
    fn add(&mut self, name: SmolStr, method: Rc<Method>) {
        self.0.entry(name).or_default().push(method);
    }

    pub fn named(&self, name: &str) -> Vec<Rc<Method>> {
        self.0.get(name).cloned().unwrap_or_default()
    }
}

/// The name under which a callee's methods are filed. Objects that are called have none.
pub fn filed_under(callee: &Term) -> &str {
    match callee.body() {
        Term::Outside(name) => name.name(),
        Term::Function(path) | Term::Declared(path, _) | Term::Unseen(path, _) => last_name(path),
        Term::Apply(head, _) => filed_under(head),
        _ => "",
    }
}

pub fn define_method(
    vm: &mut Interpreter,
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
        vm.origin(vm.written(place)),
    ));
    if callee.parts().0 == "::" {
        vm.methods.add("".into(), method);
        return Ok(Value::Unknown);
    }
    let callee = match callee.parts() {
        ("curly", [head, ..]) => vm.eval(head, context)?,
        _ => defined_function(vm, callee, context, binding)?,
    };
    vm.split(callee, &mut |vm, callee| {
        add_method(vm, &callee, &method);
        Ok(callee)
    })
}

pub fn define_macro(
    vm: &mut Interpreter,
    signature: &Expr,
    body: &Expr,
    place: Place,
    context: &Context,
) -> Result {
    let name = Signature::of(signature)
        .callee
        .and_then(|it| context.unescape(it).0.as_symbol());
    if let Some(name) = name {
        let function = function_named(vm, &format_smolstr!("@{name}"), context, Binding::Global);
        add_method(
            vm,
            &function,
            &Rc::new(Method::new(signature, body, context, vm.origin(place))),
        );
    } else if vm.found.wrappers.are_in(signature) || vm.found.wrappers.are_in(body) {
        crate::eval::interpret::macros::macro_failed(vm, "macro", place);
    }
    Ok(Value::Nothing)
}

fn add_method(vm: &mut Interpreter, callee: &Value, method: &Rc<Method>) {
    let Some(term) = callee.term() else {
        vm.modules[method.context.target].coverage.has_gaps = true;
        return;
    };
    let name = SmolStr::new(filed_under(&term));
    if let Value::Function(function) = callee {
        function.methods.borrow_mut().push(method.clone());
        function.effect.set(None);
        if name.starts_with('@') && vm.found.wrappers.are_in(&method.body) {
            vm.found.wrappers.insert(&name);
        }
    }
    vm.methods.add(name, method.clone());
}

/// The function that a definition adds to.
pub fn defined_function(
    vm: &mut Interpreter,
    callee: &Expr,
    context: &Context,
    binding: Binding,
) -> Result {
    each_meaning(
        vm,
        callee,
        &mut |vm, callee| match context.unescape(callee) {
            (Expr::Symbol(name), context) => Ok(function_named(vm, name, context, binding)),
            (other, context) => vm.eval(other, context),
        },
    )
}

fn function_named(
    vm: &mut Interpreter,
    name: &SmolStr,
    context: &Context,
    binding: Binding,
) -> Value {
    let is_local = !context.is_global() && matches!(binding, Binding::Nearest | Binding::Local);
    let module = context.target;
    if is_local {
        if let Some(known @ Value::Function(_)) = context.local(name) {
            return known;
        }
    } else if vm.modules[module].globals.contains_key(name) {
        return vm.modules.global(module, name, vm.library);
    } else if name.starts_with(char::is_uppercase) {
        // A constructor is extended without an import.
        let used = vm.modules.global(module, name, vm.library);
        if matches!(used, Value::Type(_)) || is_known_type(vm.rt(), &used) {
            return used;
        }
    }
    let owner = if is_local {
        format_smolstr!("#{}.{name}", vm.splices.fresh_number())
    } else {
        name.clone()
    };
    let function = Value::Function(Rc::new(Function {
        path: vm.modules.path_in(module, &owner),
        methods: RefCell::default(),
        effect: Cell::default(),
    }));
    set_variable(vm, name, function.clone(), context, binding);
    function
}

/// Reads the signatures of the ordinary methods that can bear on an overlay.
pub fn find_methods(vm: &mut Interpreter) {
    let (mut seen, budget) = (FxHashSet::default(), vm.budget);
    let names = (vm.found.overlays.iter()).map(|it| filed_under(&it.definition.callee));
    let names = names.chain([""]).filter(|it| seen.insert(*it));
    for name in Vec::from_iter(names.map(SmolStr::new)) {
        for method in vm.methods.named(&name) {
            let (origin, signature) = (method.origin, Signature::of(&method.signature));
            let mut is_read = true;
            let take = &mut |vm: &mut Interpreter, reading: Reading| match reading {
                Ok(definitions) => vm.found.methods.extend(definitions),
                Err(_) => is_read = false,
            };
            let (outcome, _) = budget.statement(false, || {
                vm.at_top_level(origin.package, origin.cond, |vm| {
                    read_signature(vm, &signature, origin.place, &method.context, take)
                })
            });
            if outcome.is_err() || !is_read {
                vm.found.unread_methods.insert(name.clone());
            }
        }
    }
}
