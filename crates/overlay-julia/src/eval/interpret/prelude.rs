//! Calls of the functions in `prelude.jl`, which are written in terms of the built-in ones.

use overlay_model::{Cause, Subject};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::calls::{STEPS_PER_GUESS, invoke, method_fit};
use crate::eval::builtins::code::relabel;
use crate::eval::modules::ModuleId;
use crate::eval::{Call, Context, Interpreter, Method, Result, Value};
use crate::syntax::{Expr, Signature, parse};

const SOURCE: &str = include_str!("prelude.jl");

/// The modules whose functions it has.
const HOMES: [&str; 3] = ["Base.", "MacroTools.", "Random."];

pub struct Prelude {
    /// Each function's paragraph, and its definitions once it has been called.
    functions: FxHashMap<&'static str, (&'static str, Option<Vec<Expr>>)>,
    module: Option<ModuleId>,
}

impl Default for Prelude {
    fn default() -> Self {
        let named = |text: &'static str| {
            let first = text.lines().find(|it| !it.starts_with('#'))?;
            let (name, _) = first.trim_start_matches("function ").split_once('(')?;
            Some((name, (text, None)))
        };
        Prelude {
            functions: SOURCE.split("\n\n").filter_map(named).collect(),
            module: None,
        }
    }
}

/// `None` if the prelude has no such method, or its result rests on something that is not known.
pub fn call_prelude(vm: &mut Interpreter, paths: &[SmolStr], call: Call) -> Result<Option<Value>> {
    let functions = &mut vm.prelude.functions;
    let mut paths = paths
        .iter()
        .filter_map(|path| HOMES.iter().find_map(|it| path.strip_prefix(it)));
    let path = paths.find(|it| functions.contains_key(it));
    let (Some((text, parsed)), Some(place)) =
        (path.and_then(|it| functions.get_mut(it)), call.expr.place())
    else {
        return Ok(None);
    };
    let definitions = parsed
        .get_or_insert_with(|| parse(place.file, text).statements)
        .clone();
    let module = *(vm.prelude.module)
        .get_or_insert_with(|| vm.modules.add_root(vm.frame.package, vm.flow.live));
    for (signature, body) in definitions.iter().filter_map(Expr::as_method) {
        let declared = Signature::of(signature);
        let is_declared = |name| declared.keywords.iter().any(|it| it.name() == Some(name));
        if !declared.accepts(call.args.len()) || !call.keywords.iter().all(|it| is_declared(&it.0))
        {
            continue;
        }
        // The prelude is in no file, so what it makes is labelled at the call.
        let (signature, body) = (relabel(signature, place), relabel(body, place));
        let method = Method::new(&signature, &body, &Context::top(module), vm.origin(place));
        match method_fit(vm, &method, call.args)? {
            Some((true, _)) => return run(vm, &method, call),
            Some((false, _)) => {}
            None => break,
        }
    }
    Ok(None)
}

fn run(vm: &mut Interpreter, method: &Method, call: Call) -> Result<Option<Value>> {
    let earlier = vm.found.overlays.len();
    let value = vm.guess(STEPS_PER_GUESS, |vm| {
        invoke(vm, method, call.args, call.keywords)
    })?;
    // A function that it was given defined overlays, and would have gone on to define more.
    if value.is_none() && vm.found.overlays.len() > earlier {
        let name = vm
            .splices
            .print(call.expr.parts().1.first().unwrap_or(call.expr));
        vm.unread(method.origin.place, Subject::Call(name), Cause::Computed);
    }
    Ok(value.filter(|it| !it.is_unknown()))
}
