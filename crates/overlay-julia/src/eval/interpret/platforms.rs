//! Calls of built-in functions whose result depends on what `Int` and its like stand for, and the
//! platforms that a package refuses.

use overlay_model::Cond;

use crate::eval::builtins::call_builtin;
use crate::eval::{Call, Interpreter, Result, Runtime, Value};
use crate::platform::Platform;

/// The functions that tell types apart.
const COMPARING: [&str; 20] = [
    "==", "===", "!=", "!==", "≡", "≢", "≠", "isequal", "<:", ">:", "in", "∈", "∉", "sizeof",
    "signed", "unsigned", "unique", "union", "setdiff", "Set",
];

/// Calls the built-in function `name`, once for each meaning that its arguments have.
pub fn call_on_each_platform(
    vm: &mut Interpreter,
    name: &str,
    call: Call,
) -> Result<Option<Value>> {
    if matches!(name, "error" | "throw") {
        refuse_platforms(vm, Cond::ALWAYS);
    }
    let differences = match COMPARING.contains(&name) {
        true => call.args.iter().fold(Platform::default(), add_differences),
        false => Platform::default(),
    };
    if differences == Platform::default() {
        return call_builtin(vm.rt(), name, call);
    }
    let platforms = Vec::from_iter(differences.combinations());
    let builds_on = |it: &Platform| vm.flow.here(it.cond(differences, vm.flow.conditions));
    let conds = Vec::from_iter(platforms.iter().map(builds_on));
    let value = vm.fork(&conds, &mut |vm, at| {
        let args = call
            .args
            .iter()
            .map(|it| on_platform(vm.rt(), it, platforms[at]));
        let args = &Vec::from_iter(args);
        Ok(call_builtin(vm.rt(), name, Call { args, ..call })?.unwrap_or(Value::Unknown))
    });
    value.map(Some)
}

/// Notes the platforms on which top-level code is sure to fail, when it does in the builds of `fails`.
/// After `Sys.WORD_SIZE == 64 || error(..)`, what `Int` is on other systems does not matter.
pub fn refuse_platforms(vm: &mut Interpreter, fails: Cond) {
    let (conditions, package) = (vm.flow.conditions, vm.frame.package);
    if vm.frame.calls > 0 || vm.frame.site.is_some() || !vm.packages[package].in_workspace {
        return;
    }
    let fails = vm.flow.and(vm.flow.live, fails);
    for platform in [conditions.is_32_bit(), conditions.is_windows()] {
        if conditions.builds.implies(platform, fails) && conditions.builds.possible(!fails) {
            vm.found.refused_platforms.push((package, platform));
        }
    }
}

/// Adds the differences between platforms that change `value` or one of its elements.
fn add_differences(known: Platform, value: &Value) -> Platform {
    let add = |known: Platform, value: &Value| match value {
        Value::Outside(name) => known.bearing_on_name(name),
        _ => known,
    };
    match value {
        Value::Tuple(all) => all.iter().fold(known, add),
        Value::List(list) => list
            .elements
            .borrow()
            .iter()
            .map(|it| &it.1)
            .fold(known, add),
        _ => add(known, value),
    }
}

/// `value`, with types of fixed size for the aliases that it is or has as elements.
fn on_platform(rt: Runtime, value: &Value, platform: Platform) -> Value {
    let fixed = |it: &Value| match it {
        Value::Outside(name) => platform
            .meaning(name)
            .map_or_else(|| it.clone(), Value::outside),
        _ => it.clone(),
    };
    match value {
        Value::Tuple(all) => Value::tuple(all.iter().map(fixed)),
        Value::List(list) => {
            let elements = list.elements.borrow();
            rt.flow.collection(
                list.kind,
                elements
                    .iter()
                    .map(|(cond, it)| (*cond, fixed(it)))
                    .collect(),
            )
        }
        _ => fixed(value),
    }
}
