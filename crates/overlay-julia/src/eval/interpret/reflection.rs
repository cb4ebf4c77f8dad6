//! Tests of what is defined, and of which versions are loaded.

use overlay_model::{Cond, Place};
use smol_str::{SmolStr, format_smolstr};

use crate::eval::modules::{Global, ModuleId};
use crate::eval::record::layouts::field_names;
use crate::eval::record::methods::filed_under;
use crate::eval::record::ordinary::declared_path;
use crate::eval::{Call, Interpreter, Result, Value};
use crate::library::is_standard;

/// Every Julia since 1.9 has these.
const ALWAYS_DEFINED: [&str; 3] = [
    "Base.get_extension",
    "Base.Experimental.@overlay",
    "Base.Experimental.@MethodTable",
];

pub fn reflect(vm: &mut Interpreter, name: &str, call: Call) -> Result<Option<Value>> {
    Ok(match (name, call.args) {
        ("isdefined" | "isdefinedglobal" | "hasproperty", [of, Value::Symbol(name)]) => {
            is_defined(vm, of, name)
        }
        ("methods" | "which", [function, ..]) => {
            (call.expr.place()).inspect(|&place| note_lookup(vm, function, place));
            None
        }
        ("fieldnames", [Value::Type(ty)]) => field_names(vm, ty),
        ("pkgdir", [Value::Module(id), parts @ ..]) => {
            let folder = vm.packages[vm.modules[*id].coverage.package].dir.clone();
            let path = (parts.iter()).try_fold(folder, |path, it| Some(path.join(it.as_text()?)));
            path.map(|it| Value::Text(it.to_string_lossy().into()))
        }
        ("pkgversion", [of]) => {
            let (name, version) = match of {
                Value::Module(id) => {
                    let package = &vm.packages[vm.modules[*id].coverage.package];
                    (
                        package.name.as_str(),
                        crate::version::parse(package.version()),
                    )
                }
                Value::Outside(name) => (name.name(), None),
                _ => return Ok(None),
            };
            let quantity = format_smolstr!("pkgversion({name})");
            match version {
                Some(version) => vm.flow.conditions.add_version_at_hand(&quantity, version),
                None => vm.flow.conditions.add_input(&quantity),
            }
            Some(Value::Symbolic(quantity))
        }
        _ => None,
    })
}

/// A file that names `delete_method` looks a function's methods up to delete some of them. Which
/// ones is not known, so a later definition may overwrite nothing.
pub fn note_lookup(vm: &mut Interpreter, function: &Value, place: Place) {
    let text = &vm.sources.files[place.file].text;
    vm.budget.charge(text.len() / 1024);
    if let Some(function) = function.term().filter(|_| text.contains("delete_method")) {
        let name = declared_path(&function).map_or(filed_under(&function), |it| it);
        vm.found.with_deletions.insert(name.into());
    }
}

pub fn is_defined(vm: &Interpreter, of: &Value, name: &SmolStr) -> Option<Value> {
    let path = match of {
        Value::Module(id) => return is_in_module(vm, *id, name).map(Value::Truth),
        Value::Outside(module) => module.member(name).paths[0].clone(),
        _ => return None,
    };
    let is_known = ALWAYS_DEFINED.contains(&&*path) || vm.library.has(&path) == Some(true);
    Some(match is_standard(&path) {
        _ if is_known => Value::bool(true),
        true => Value::Truth(vm.flow.conditions.defined(&path)),
        false => Value::Symbolic(format_smolstr!("isdefined({path})")),
    })
}

fn is_in_module(vm: &Interpreter, id: ModuleId, name: &SmolStr) -> Option<Cond> {
    let (module, conditions) = (&vm.modules[id], vm.flow.conditions);
    let outside = match (
        module.globals.get(name),
        vm.modules.global(id, name, vm.library),
    ) {
        (Some(Global::Own(_, defined)), _) => return Some(*defined),
        (None, Value::Outside(outside)) if outside.sought_in.is_some() => outside,
        _ => return Some(Cond::ALWAYS),
    };
    if module.coverage.package != vm.frame.package {
        let path = vm.modules.path_in(id, name);
        return (!module.coverage.may_define(name))
            .then(|| conditions.defined_in_other_version(&path));
    }
    (outside.paths.len() == 1 && !module.coverage.may_define(name))
        .then(|| conditions.defined_by_base(name))
}
