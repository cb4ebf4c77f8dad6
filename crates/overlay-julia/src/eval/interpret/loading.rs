//! Packages, files and modules: `using`, `import`, `include` and `module`.

use std::path::Path;

use overlay_model::{Cause, Cond, FileId, Place, Subject};
use smol_str::SmolStr;

use super::forgetting::forget_changes;
use super::variables::set_global;
use crate::eval::effects::evaluates;
use crate::eval::modules::{Global, Module, ModuleId};
use crate::eval::{Context, Interpreter, Result, Stop, Value};
use crate::packages::PackageId;
use crate::sources::beside;
use crate::syntax::Expr;
use crate::term::Outside;

#[derive(Clone, Copy, PartialEq)]
pub enum Import {
    /// `import`
    Names,
    Using,
    /// `@reexport using`
    Reexport,
}

/// The module of a package, evaluated first if need be.
pub fn load_package(vm: &mut Interpreter, id: PackageId) -> Option<Value> {
    let package = &vm.packages[id];
    let entry = package.entry.as_ref().filter(|_| package.is_read)?;
    if !vm.modules.roots.contains_idx(id) {
        let root = vm.modules.add_root(id, vm.flow.live);
        vm.modules.roots.insert(id, root);
        load_entry(vm, entry, root, Cond::ALWAYS);
    }
    vm.modules.own_binding(vm.modules.roots[id], &package.name)
}

pub fn load_entry(vm: &mut Interpreter, path: &Path, root: ModuleId, live: Cond) {
    let (file, package) = (vm.sources.open(path), vm.modules[root].coverage.package);
    vm.at_top_level(package, live, |vm| eval_file(vm, file, root));
}

fn eval_file(vm: &mut Interpreter, file: FileId, mut module: ModuleId) {
    let parsed = vm.sources.parsed(file);
    vm.found.files.push((file, vm.frame.package));
    vm.modules[module].coverage.has_gaps |= !parsed.faults.is_empty();
    let mut unread = parsed.faults.iter().filter_map(|it| it.unread);
    let is_header = |line: &str| {
        matches!(
            line.split_whitespace().next(),
            Some("module" | "baremodule")
        )
    };
    // The statements of a module that does not parse are left over, and are not the outer module's.
    if !vm.modules[module].path.is_empty()
        && unread.any(|it| vm.sources.text(it).lines().any(is_header))
    {
        module = (vm.modules).add("(unparsed)", module, vm.frame.package, vm.flow.live);
        vm.modules.tell_apart(module, |_| true);
        vm.modules[module].coverage.has_gaps = true;
    }
    vm.including.push(file);
    let outer = vm.frame.clone();
    (vm.frame.site, vm.frame.calls, vm.frame.is_thorough) = (None, 0, false);
    if let Some(unexpanded) = &mut vm.frame.unexpanded {
        unexpanded.is_in_file = true;
    }
    eval_statements(vm, &parsed.statements, module);
    vm.frame = outer;
    vm.including.pop();
}

/// Evaluates top-level statements. One that is given up does not stop the next.
fn eval_statements(vm: &mut Interpreter, statements: &[Expr], module: ModuleId) {
    let (context, budget) = (Context::top(module), vm.budget);
    for statement in statements {
        let live = vm.flow.live;
        let wrappers = &vm.found.wrappers;
        let may_define = statement.parts().0 != "module"
            && wrappers.method_in(statement).is_none()
            && (evaluates(statement) || wrappers.are_in(statement));
        let work = || vm.attempt(|vm| vm.eval(statement, &context));
        let (outcome, matters) = budget.statement(may_define, work);
        vm.flow.live = live;
        if let (Err(Stop::Limit(limit)), Some(place)) = (outcome, statement.place()) {
            vm.modules[module].coverage.has_gaps = true;
            forget_changes(vm, statement, &context);
            if matters {
                vm.unread(place, Subject::Remainder, Cause::Limit(limit.into()));
            }
        }
    }
}

pub fn eval_module(vm: &mut Interpreter, name: &Expr, body: &Expr, context: &Context) -> Result {
    let Some(name) = context.unescape(name).0.as_symbol() else {
        return Ok(Value::Unknown);
    };
    let parent = context.target;
    let id = vm.modules.add(name, parent, vm.frame.package, vm.flow.live);
    // A module that replaces another, or an extension with another's name, has its own functions.
    let builds = &vm.flow.conditions.builds;
    vm.modules
        .tell_apart(id, |born| builds.possible(builds.and(born, vm.flow.live)));
    set_global(vm, parent, name, Value::Module(id));
    set_global(vm, id, name, Value::Module(id));
    vm.modules[id].exported.insert(name.clone());
    eval_statements(vm, body.parts().1, id);
    Ok(Value::Module(id))
}

pub fn eval_import(vm: &mut Interpreter, kind: Import, items: &[Expr], into: ModuleId) -> Result {
    vm.budget.spend(items.len())?;
    for item in items {
        let imported = match item.parts() {
            (":", [from, names @ ..]) => {
                let from = import_path(vm, from, None, into).map(|(_, it)| imported_value(vm, &it));
                names
                    .iter()
                    .map(|name| import_path(vm, name, Some(from.clone()?), into))
                    .collect()
            }
            _ => vec![import_path(vm, item, None, into)],
        };
        for import in imported {
            let Some((name, global)) = import else {
                vm.modules[into].coverage.has_gaps = true;
                continue;
            };
            let is_whole_module = kind != Import::Names && item.parts().0 != ":";
            let used = is_whole_module.then(|| imported_value(vm, &global));
            let module = &mut vm.modules[into];
            if kind == Import::Reexport {
                module.exported.insert(name.clone());
                module.reexports.extend(used.clone());
            }
            module.usings.extend(used);
            bind_import(vm, into, name, global);
        }
    }
    Ok(Value::Nothing)
}

/// Each arm of a test may import the name from another place.
fn bind_import(vm: &mut Interpreter, into: ModuleId, name: SmolStr, global: Global) {
    let module = &vm.modules[into];
    let global = match module.globals.get(&name) {
        None => global,
        Some(earlier) if vm.flow.live != module.born => {
            let (old, new) = (imported_value(vm, earlier), imported_value(vm, &global));
            if old.is_identical(&new) {
                return;
            }
            Global::Imported(vm.flow.updated(Some(old), new, module.born))
        }
        Some(earlier) => {
            // Julia takes a second import of a name only if it is the same thing.
            let values = (imported_value(vm, earlier), imported_value(vm, &global));
            if let (Global::Imported(_), Value::Outside(old), Value::Outside(new)) =
                (earlier, values.0, values.1)
                && let ([old], [new]) = (&old.paths[..], &new.paths[..])
            {
                vm.library.identify(old, new);
            }
            return;
        }
    };
    vm.modules[into].globals.insert(name, global);
}

fn imported_value(vm: &Interpreter, global: &Global) -> Value {
    match global {
        Global::Own(value, _) | Global::Imported(value) => value.clone(),
        Global::Forwarded(module, name) => vm.modules.global(*module, name, vm.library),
    }
}

/// The name that a path binds, and to what. `from` is the module before the colon.
fn import_path(
    vm: &mut Interpreter,
    path: &Expr,
    from: Option<Value>,
    into: ModuleId,
) -> Option<(SmolStr, Global)> {
    if let ("as", [path, alias]) = path.parts() {
        return Some((
            alias.as_symbol()?.clone(),
            import_path(vm, path, from, into)?.1,
        ));
    }
    let parts: Vec<&SmolStr> = path
        .parts()
        .1
        .iter()
        .map(Expr::as_symbol)
        .collect::<Option<_>>()?;
    let dots = parts.iter().take_while(|it| **it == ".").count();
    let mut names = parts[dots..].iter();
    let start = match from {
        Some(from) => from,
        None if dots == 0 => package_named(vm, names.next()?),
        None => {
            let mut outward = std::iter::successors(Some(into), |&it| vm.modules[it].parent);
            Value::Module(outward.nth(dots - 1)?)
        }
    };
    let mut global = Global::Imported(start);
    for &name in names {
        global = match imported_value(vm, &global) {
            // A module cannot forward a name to itself.
            Value::Module(id) if id == into => {
                Global::Imported(vm.modules.global(id, name, vm.library))
            }
            Value::Module(id) => Global::Forwarded(id, name.clone()),
            Value::Outside(module) => Global::Imported(Value::outside(module.member(name))),
            _ => Global::Imported(Value::Unknown),
        };
    }
    Some(((*parts.last()?).clone(), global))
}

fn package_named(vm: &mut Interpreter, name: &SmolStr) -> Value {
    let package = &vm.packages[vm.frame.package];
    let id = match package.dependencies.get(name.as_str()) {
        Some(&dependency) => dependency,
        None => (package.name == name.as_str()).then_some(vm.frame.package),
    };
    if let Some(id) = id {
        let loaded = vm.found.loads.entry((vm.frame.package, id));
        let loaded = loaded.or_insert(Cond::NEVER);
        *loaded = vm.flow.or(*loaded, vm.flow.live);
    }
    id.and_then(|id| load_package(vm, id))
        .unwrap_or_else(|| Value::outside(Outside::at(name.clone())))
}

pub fn include_file(vm: &mut Interpreter, path: &Value, module: ModuleId, place: Place) -> Result {
    vm.found.reached.insert(place);
    match file_to_include(vm, path) {
        Ok(file) => {
            vm.budget.spend(vm.sources.parsed(file).statements.len())?;
            let _paused = vm.budget.pause_guess();
            eval_file(vm, file, module);
        }
        Err((subject, cause)) => {
            vm.modules[module].coverage.has_gaps = true;
            vm.unread(place, subject, cause);
        }
    }
    Ok(Value::Unknown)
}

fn file_to_include(
    vm: &mut Interpreter,
    path: &Value,
) -> std::result::Result<FileId, (Subject, Cause)> {
    let (Value::Text(path), Some(&from)) = (path, vm.including.last()) else {
        return Err((Subject::Include, Cause::Computed));
    };
    let path = beside(&vm.sources.files[from].path, path);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if !vm.sources.tree.is_file(&path) {
        return Err((Subject::File(name.into()), Cause::NoSuchFile));
    }
    match vm.sources.open(&path) {
        file if vm.including.contains(&file) => Err((Subject::Remainder, Cause::IncludeCycle)),
        file => Ok(file),
    }
}

pub fn export_names(
    vm: &mut Interpreter,
    keyword: &str,
    names: &[Expr],
    context: &Context,
) -> Result {
    vm.budget.spend(names.len())?;
    let Module {
        exported, public, ..
    } = &mut vm.modules[context.target];
    let set = if keyword == "export" {
        exported
    } else {
        public
    };
    let names = names.iter().map(|it| context.unescape(it).0);
    set.extend(names.filter_map(Expr::as_symbol).cloned());
    Ok(Value::Nothing)
}
