//! Ordinary functions, methods and macros.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use overlay_model::{Maker, Place};
use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

use super::local_functions::record_local_functions;
use super::ordinary::{Declaration, Recorded, record};
use crate::eval::builtins::types::is_known_type;
use crate::eval::interpret::quoting::each_meaning;
use crate::eval::interpret::variables::set_variable;
use crate::eval::modules::ModuleId;
use crate::eval::{Binding, Context, Function, Interpreter, Method, Result, Value};
use crate::syntax::{Expr, Signature};
use crate::term::{Term, last_name};

/// Every ordinary method, by the name that it is [`filed_under`].
#[derive(Default)]
pub struct Methods {
    by_name: FxHashMap<SmolStr, Vec<Rc<Method>>>,
    pub(super) recorded: Recorded,
}

impl Methods {
    pub fn named(&self, name: &str) -> Vec<Rc<Method>> {
        self.by_name.get(name).cloned().unwrap_or_default()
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
    record_local_functions(vm, definition, context);
    define(vm, signature, body, context, binding, Maker::Definition)
}

pub(super) fn define(
    vm: &mut Interpreter,
    signature: &Expr,
    body: &Expr,
    context: &Context,
    binding: Binding,
    maker: Maker,
) -> Result {
    let Signature {
        callee: Some(callee),
        place: Some(place),
        ..
    } = Signature::of(signature)
    else {
        return Ok(Value::Unknown);
    };
    let origin = vm.origin(vm.written(place));
    let method = Rc::new(Method::new(signature, body, context, origin));
    let callee = match callee.parts() {
        // `(f::Callable)(x)` is a method of the objects of a type.
        ("::", _) => {
            file_method(vm, "".into(), Value::Unknown, &method, maker);
            return Ok(Value::Unknown);
        }
        ("curly", [head, ..]) => vm.eval(head, context)?,
        _ => each_meaning(
            vm,
            callee,
            &mut |vm, callee| match context.unescape(callee) {
                (Expr::Symbol(name), context) => Ok(extended(vm, name, context, binding)),
                (other, context) => vm.eval(other, context),
            },
        )?,
    };
    vm.split(callee, &mut |vm, callee| {
        add_made_method(vm, &callee, &method, maker);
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
    // `macro m end` declares it, for another module to add the methods.
    let name = Signature::of(signature).callee.unwrap_or(signature);
    if let Some(name) = context.unescape(name).0.as_symbol() {
        let function = function_named(vm, &format_smolstr!("@{name}"), context, Binding::Global);
        // Its signature has the name without the `@`, which outside means another function.
        if signature.as_node().is_some() && !matches!(function, Value::Outside(_)) {
            let method = Method::new(signature, body, context, vm.origin(place));
            add_method(vm, &function, &Rc::new(method));
        }
    } else if vm.found.wrappers.are_in(signature) || vm.found.wrappers.are_in(body) {
        vm.unread(
            place,
            overlay_model::Subject::MacroCall("macro".into()),
            overlay_model::Cause::Computed,
        );
    }
    Ok(Value::Nothing)
}

pub fn add_method(vm: &mut Interpreter, callee: &Value, method: &Rc<Method>) {
    add_made_method(vm, callee, method, Maker::Definition);
}

fn add_made_method(vm: &mut Interpreter, callee: &Value, method: &Rc<Method>, maker: Maker) {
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
    file_method(vm, name, callee.clone(), method, maker);
}

fn file_method(
    vm: &mut Interpreter,
    name: SmolStr,
    callee: Value,
    method: &Rc<Method>,
    maker: Maker,
) {
    let namesakes = vm.methods.by_name.entry(name).or_default();
    namesakes.push(method.clone());
    let declaration = Declaration {
        signatures: vec![method.signature.clone()],
        callee,
        context: method.context.clone(),
        place: vm.written(method.origin.place),
        maker,
    };
    record(vm, declaration);
}

/// The function that `function f end` declares.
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

/// What a method for a bare name adds to. A type that comes by `using` needs no import.
fn extended(vm: &mut Interpreter, name: &SmolStr, context: &Context, binding: Binding) -> Value {
    let is_own =
        is_local(name, context, binding) || vm.modules[context.target].declared.contains(name);
    if !is_own && name.starts_with(char::is_uppercase) {
        let used = vm.modules.global(context.target, name, vm.library);
        if matches!(used, Value::Type(_)) || is_known_type(vm.rt(), &used) {
            return used;
        }
    }
    function_named(vm, name, context, binding)
}

fn is_local(name: &str, context: &Context, binding: Binding) -> bool {
    context.scope_for(name, binding).is_some()
}

/// The function that has a name in `context`, which is made if there is none.
pub fn function_named(
    vm: &mut Interpreter,
    name: &SmolStr,
    context: &Context,
    binding: Binding,
) -> Value {
    let module = context.target;
    let function = if is_local(name, context, binding) {
        if let Some(known) = context.local(name).filter(|it| it.term().is_some()) {
            return known;
        }
        new_local_function(vm, name, module)
    } else if vm.modules[module].globals.contains_key(name) {
        return vm.modules.global(module, name, vm.library);
    } else {
        new_function(vm.modules.path_in(module, name))
    };
    set_variable(vm, name, function.clone(), context, binding);
    function
}

/// A number in its path keeps it apart from every other function of the name.
pub(super) fn new_local_function(vm: &Interpreter, name: &str, module: ModuleId) -> Value {
    let name = format_smolstr!("#{}.{name}", vm.splices.fresh_number());
    new_function(vm.modules.path_in(module, &name))
}

fn new_function(path: SmolStr) -> Value {
    Value::Function(Rc::new(Function {
        path,
        methods: RefCell::default(),
        effect: Cell::default(),
    }))
}
