//! The methods by which a back-end tells the compiler its tables.

use overlay_model::{Cause, Cond, Subject};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::overlays::table_of;
use crate::eval::builtins::lists::values_of;
use crate::eval::found::{Origin, Stack};
use crate::eval::interpret::calls::invoke;
use crate::eval::{Call, Interpreter, Method, Result, Stop, Value};
use crate::packages::PackageId;
use crate::syntax::{Expr, Signature};
use crate::term::{last_name, root};

const COMPILER: &str = "GPUCompiler";
/// For one kind of job, the compiler asks the first of these that the back-end defines.
pub const HOOKS: [&str; 3] = ["method_table_view", "method_tables", "method_table"];
/// The argument that a hook is called with.
const JOB: &str = "job";
/// Stands for the tables of another job, whose own back-end declares them.
const FORWARDED: &str = "the tables of another job";

pub fn find_stacks(vm: &mut Interpreter) {
    // By package and kind of job, the builds in which an earlier hook has answered.
    let mut answered: FxHashMap<(PackageId, SmolStr), Cond> = FxHashMap::default();
    for hook in HOOKS {
        let earlier = answered.clone();
        for method in vm.methods.named(hook) {
            let Some(job) = job_of(vm, &method) else {
                continue;
            };
            let Origin {
                package,
                place,
                cond,
            } = method.origin;
            let key = (package, job.clone());
            let live = vm
                .flow
                .and(cond, !*earlier.get(&key).unwrap_or(&Cond::NEVER));
            let all = answered.entry(key).or_insert(Cond::NEVER);
            *all = vm.flow.or(*all, cond);
            vm.at_top_level(package, live, |vm| {
                (vm.frame.is_thorough, vm.frame.job) = (true, Some(job.clone()));
                let budget = vm.budget;
                let work = || vm.attempt(|vm| read_stack(vm, &method, &job));
                if let (Err(Stop::Limit(limit)), _) = budget.statement(true, work) {
                    vm.unread(place, Subject::Stack, Cause::Limit(limit.into()));
                }
            });
        }
    }
}

/// The type of a hook's one parameter, as written.
fn job_of(vm: &Interpreter, method: &Method) -> Option<SmolStr> {
    let [job] = Signature::of(&method.signature).parameters[..] else {
        return None;
    };
    let module = || vm.modules[method.context.target].path.clone();
    Some(
        job.annotation
            .map_or_else(module, |it| vm.splices.print(it).into()),
    )
}

/// The name of the compiler's function that `callee` is.
fn compilers_function(callee: &Value) -> Option<&str> {
    let path = match callee {
        Value::Function(function) => Some(&function.path).filter(|it| root(it) == COMPILER),
        Value::Outside(name) => name.paths.iter().find(|it| root(it) == COMPILER),
        _ => None,
    };
    path.map(|it| last_name(it))
}

/// One hook may call another for the same job, or hand on to the hooks of a job that it wraps.
pub fn call_hook(vm: &mut Interpreter, callee: &Value, call: Call) -> Result<Option<Value>> {
    let Some(hook) = compilers_function(callee).filter(|it| HOOKS.contains(it)) else {
        return Ok(None);
    };
    if !matches!(call.args, [Value::Symbolic(job)] if job == JOB) {
        return Ok(Some(Value::Symbolic(FORWARDED.into())));
    }
    let mut methods = vm.methods.named(hook);
    methods.retain(|it| it.origin.package == vm.frame.package && job_of(vm, it) == vm.frame.job);
    match &methods[..] {
        [only] => invoke(vm, only, call.args, &[]).map(Some),
        _ => Ok(None),
    }
}

fn read_stack(vm: &mut Interpreter, method: &Method, job: &str) -> Result {
    let callee = Signature::of(&method.signature).callee;
    let hook = vm.eval(callee.unwrap_or(&Expr::Nothing), &method.context)?;
    // Another package's function of the name counts only where it returns tables.
    let is_for_compiler = compilers_function(&hook).is_some();
    let place = method.origin.place;
    let result = invoke(vm, method, &[Value::Symbolic(JOB.into())], &[])?;
    vm.split(result, &mut |vm, result| {
        let layers = values_of(vm.rt(), &result)?.unwrap_or_else(|| vec![result]);
        vm.split_all(&layers, &mut |vm, layers| {
            let is_named = |it: &Value| is_for_compiler || matches!(it, Value::Table(_));
            let tables = (layers.iter()).map(|it| is_named(it).then(|| table_of(vm, it, place))?);
            match (tables.collect::<Option<Vec<_>>>(), layers) {
                (Some(mut tables), _) => {
                    let mut seen = FxHashSet::default();
                    tables.retain(|&it| seen.insert(it));
                    let module = vm.modules[method.context.target].path.clone();
                    vm.found.stacks.push(Stack {
                        name: job.to_owned(),
                        module,
                        origin: vm.origin(place),
                        tables,
                    });
                }
                (None, [Value::Nothing]) => {}
                (None, [Value::Symbolic(text)]) if text == FORWARDED => {}
                (None, _) if is_for_compiler && vm.packages[vm.frame.package].name != COMPILER => {
                    let cause = vm.why_unknown(&method.body, &method.context);
                    vm.unread(place, Subject::Stack, cause);
                }
                (None, _) => {}
            }
            Ok(Value::Nothing)
        })
    })
}
