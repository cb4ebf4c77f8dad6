//! The methods by which a back-end tells the compiler its tables.

use overlay_model::{Cause, Cond, Subject};
use rustc_hash::{FxHashMap, FxHashSet};

use super::overlays::table_of;
use crate::eval::builtins::lists::values_of;
use crate::eval::found::{Origin, Stack};
use crate::eval::interpret::calls::invoke;
use crate::eval::{Interpreter, Method, Result, Value};
use crate::syntax::{Expr, Signature};
use crate::term::{Term, root};

const COMPILER: &str = "GPUCompiler";
/// For one kind of job, the compiler asks the first of these that the back-end defines.
pub const HOOKS: [&str; 3] = ["method_table_view", "method_tables", "method_table"];

pub fn find_stacks(vm: &mut Interpreter) {
    let mut answered = FxHashMap::default();
    for hook in HOOKS {
        let mut here = Vec::new();
        for method in vm.methods.named(hook) {
            let signature = Signature::of(&method.signature);
            let [job] = signature.parameters[..] else {
                continue;
            };
            let module = &vm.modules[method.context.target].path;
            let name = job
                .annotation
                .map_or(module.to_string(), |it| vm.splices.print(it));
            let Origin { package, cond, .. } = method.origin;
            let earlier: Option<&Cond> = answered.get(&(package, name.clone()));
            let cond = vm.flow.and(cond, earlier.map_or(Cond::ALWAYS, |&it| !it));
            vm.at_top_level(package, cond, |vm| {
                vm.frame.is_thorough = true;
                let (budget, callee) = (vm.budget, signature.callee);
                let work = || vm.attempt(|vm| read_stack(vm, &method, &name, callee));
                if budget.statement(false, work).0.is_err() {
                    vm.unread(method.origin.place, Subject::Stack, Cause::Computed);
                }
            });
            here.push((method.origin, name));
        }
        for (origin, name) in here {
            let earlier = answered
                .entry((origin.package, name))
                .or_insert(Cond::NEVER);
            *earlier = vm.flow.or(*earlier, origin.cond);
        }
    }
}

fn read_stack(vm: &mut Interpreter, method: &Method, name: &str, callee: Option<&Expr>) -> Result {
    let hook = vm.eval(callee.unwrap_or(&Expr::Nothing), &method.context)?;
    let is_for_compiler = match hook.term() {
        Some(Term::Function(path)) => root(&path) == COMPILER,
        Some(Term::Outside(name)) => name.paths.iter().any(|it| root(it) == COMPILER),
        _ => false,
    };
    let place = method.origin.place;
    let result = invoke(vm, method, &[Value::Unknown], &[])?;
    vm.split(result, &mut |vm, result| {
        let layers = values_of(vm.rt(), &result)?.unwrap_or_else(|| vec![result]);
        vm.split_all(&layers, &mut |vm, layers| {
            let is_named = |it: &Value| is_for_compiler || matches!(it, Value::Table(_));
            let tables = layers
                .iter()
                .map(|it| table_of(vm, it, place).filter(|_| is_named(it)));
            match tables.collect::<Option<Vec<_>>>() {
                Some(mut tables) => {
                    let mut seen = FxHashSet::default();
                    tables.retain(|&it| seen.insert(it));
                    let module = vm.modules[method.context.target].path.clone();
                    vm.found.stacks.push(Stack {
                        name: name.to_owned(),
                        module,
                        origin: vm.origin(place),
                        tables,
                    });
                }
                None if matches!(layers, [Value::Nothing]) => {}
                None if is_for_compiler && vm.packages[vm.frame.package].name != COMPILER => {
                    vm.unread(place, Subject::Stack, Cause::Computed)
                }
                None => {}
            }
            Ok(Value::Nothing)
        })
    })
}
