//! The fields of packages' structs: for making instances, and for telling which are plain bits.

use std::cell::RefCell;
use std::rc::Rc;

use overlay_model::Cond;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::methods::filed_under;
use crate::eval::interpret::calls::{STEPS_PER_GUESS, dispatch, invoke};
use crate::eval::interpret::forgetting::unknown_method_call;
use crate::eval::interpret::types::{Variable, with_type_variables};
use crate::eval::value::Object;
use crate::eval::{Call, Context, Interpreter, Method, Result, Value};
use crate::syntax::{Expr, Signature};
use crate::term::Term;

/// Each struct's definition, by its path. Few are ever looked into.
#[derive(Default)]
pub struct Layouts(FxHashMap<SmolStr, (Expr, Context)>);

struct Field<'e> {
    name: &'e SmolStr,
    ty: Option<&'e Expr>,
    default: Option<&'e Expr>,
}

/// A struct's name and type parameters.
fn header_of(definition: &Expr) -> (Option<&SmolStr>, &[Expr]) {
    let (mut header, mut parameters) = (definition.parts().1.get(1).unwrap_or(definition), &[][..]);
    while let (head @ ("<:" | "curly" | "escape"), [inner, rest @ ..]) = header.parts() {
        (header, parameters) = (inner, if head == "curly" { rest } else { parameters });
    }
    (header.as_symbol(), parameters)
}

fn body_of(definition: &Expr) -> &[Expr] {
    definition.parts().1.get(2).map_or(&[], |it| it.parts().1)
}

fn field_in(statement: &Expr) -> Option<Field<'_>> {
    match statement.parts() {
        _ if statement.as_method().is_some() => None,
        ("const" | "escape", [inner]) | ("macrocall", [_, _, .., inner]) => field_in(inner),
        ("=", [inner, default]) => field_in(inner).map(|it| Field {
            default: Some(default),
            ..it
        }),
        ("::", [inner, ty]) => field_in(inner).map(|it| Field { ty: Some(ty), ..it }),
        _ => statement.as_symbol().map(|name| Field {
            name,
            ty: None,
            default: None,
        }),
    }
}

pub fn add_layout(vm: &mut Interpreter, definition: &Expr, context: &Context) {
    if let (Some(name), _) = header_of(definition) {
        let path = vm.modules.path_in(context.target, name);
        vm.found.structs.push(path.clone());
        vm.layouts
            .0
            .insert(path, (definition.clone(), context.clone()));
    }
}

fn path_of(ty: &Term) -> Option<&SmolStr> {
    match ty.body() {
        Term::Declared(path, _) => Some(path),
        Term::Apply(head, _) => path_of(head),
        _ => None,
    }
}

/// `fieldnames(ty)`, unless a macro or a test in the struct's body may change them.
pub fn field_names(vm: &Interpreter, ty: &Term) -> Option<Value> {
    let body = body_of(&vm.layouts.0.get(path_of(ty)?)?.0).iter();
    let fields = body.filter(|it| !matches!(it, Expr::Text(_)) && it.as_method().is_none());
    let fields = fields.map(|it| field_in(it).filter(|_| it.parts().0 != "macrocall"));
    let names = fields.map(|it| Some(Value::Symbol(it?.name.clone())));
    names.collect::<Option<_>>().map(Value::Tuple)
}

/// Calls a type. Only a default constructor, or that of `@kwdef`, makes an instance whose fields are known.
pub fn construct(vm: &mut Interpreter, ty: &Rc<Term>, call: Call) -> Result {
    let layout = path_of(ty).and_then(|it| vm.layouts.0.get(it)).cloned();
    let fields: Vec<Field> = (layout.iter().flat_map(|it| body_of(&it.0)))
        .filter_map(field_in)
        .collect();
    if fields.is_empty() && call.args.is_empty() {
        if layout.is_some() {
            unknown_method_call(vm, filed_under(ty), call)?;
        }
        return Ok(Value::Singleton(ty.clone()));
    }
    let Some((definition, context)) = &layout else {
        return unknown_method_call(vm, filed_under(ty), call);
    };
    let is_inner = |it: &Expr| vm.found.wrappers.method_in(it).is_some();
    let is_rival = |it: &Rc<Method>| {
        Signature::of(&it.signature).accepts(call.args.len())
            && !definition
                .place()
                .is_some_and(|place| place.contains(it.origin.place))
    };
    let mut outer = vm.methods.named(filed_under(ty));
    outer.retain(is_rival);
    if body_of(definition).iter().any(is_inner) {
        return unknown_method_call(vm, filed_under(ty), call);
    }
    let is_positional = call.args.len() == fields.len();
    if !is_positional && !outer.is_empty() {
        let work = |vm: &mut Interpreter| {
            dispatch(vm, &outer, call.args, &mut |vm, it| {
                invoke(vm, it, call.args, call.keywords)
            })
        };
        return match vm.guess(STEPS_PER_GUESS, work)? {
            Some(Value::Unknown) | None => unknown_method_call(vm, filed_under(ty), call),
            Some(value) => Ok(value),
        };
    }
    if !outer.is_empty() || !(is_positional || call.args.is_empty()) {
        return unknown_method_call(vm, filed_under(ty), call);
    }
    let (scope, mut values) = (context.nested(vm.flow.live), Vec::new());
    for (at, field) in fields.iter().enumerate() {
        let value = match (
            call.args.get(at).or(call.keyword(field.name)),
            field.default,
        ) {
            (Some(given), _) => given.clone(),
            (None, Some(default)) => vm.eval(default, &scope)?,
            (None, None) => return Ok(Value::Unknown),
        };
        scope.declare(field.name, value.clone());
        values.push((field.name.clone(), value));
    }
    Ok(Value::Object(Rc::new(Object {
        ty: ty.clone(),
        fields: RefCell::new(values),
        born: vm.flow.live,
    })))
}

/// Evaluates the field types of the structs that overridden functions have methods for, and of theirs in turn.
pub fn find_fields(vm: &mut Interpreter) {
    let overlays = vm.found.overlays.iter();
    let overridden: FxHashSet<&str> = overlays
        .map(|it| filed_under(&it.definition.callee))
        .collect();
    let methods =
        (vm.found.methods.iter()).filter(|it| overridden.contains(filed_under(&it.callee)));
    let mut pending = Vec::new();
    methods.for_each(|it| add_structs(&it.signature, &mut pending));
    while let Some(path) = pending.pop() {
        let Some((definition, context)) = vm.layouts.0.remove(&path) else {
            continue;
        };
        let (mut types, budget) = (Vec::new(), vm.budget);
        let mut read = |vm: &mut Interpreter, _: &[Variable]| {
            for field in body_of(&definition).iter().filter_map(field_in) {
                types.push(match field.ty {
                    Some(ty) => vm.eval(ty, &context)?.term(),
                    None => Some(Term::Any),
                });
            }
            Ok(Value::Nothing)
        };
        let (package, parameters) = (
            vm.modules[context.target].coverage.package,
            header_of(&definition).1,
        );
        // Fields that were not reached are just not known to be host types.
        let _ = budget.statement(false, || {
            vm.at_top_level(package, Cond::ALWAYS, |vm| {
                vm.frame.calls = 1;
                with_type_variables(vm, parameters, &context, &mut read)
            })
        });
        types
            .iter()
            .flatten()
            .for_each(|it| add_structs(it, &mut pending));
        vm.found.fields.insert(path, types);
    }
}

fn add_structs(term: &Term, paths: &mut Vec<SmolStr>) {
    term.visit(&mut |it| {
        if let Term::Declared(path, _) = it {
            paths.push(path.clone());
        }
    });
}
