//! The overridden functions' homes and ordinary methods.

use overlay_model::{Home, Model, Specialization, Ty, UnitId};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::Program;
use super::overrides::Overrides;
use super::resolve::Resolved;
use crate::library::is_standard;
use crate::term::{Term, last_name, root};

/// Julia's own types whose values live on the heap.
const HEAP_TYPES: [&str; 10] = [
    "Array", "BigFloat", "BigInt", "Dict", "Expr", "IO", "IdDict", "Module", "Set", "String",
];
const MAX_NESTED_STRUCTS: u32 = 4;

pub(super) fn lower(
    program: &Program,
    overrides: &Overrides,
    methods: &[Resolved],
    model: &mut Model,
) {
    let units: FxHashMap<&str, UnitId> = (program.packages.iter())
        .map(|(id, it)| (it.name.as_str(), program.units.of_package(id)))
        .collect();
    let dispatch = &mut model.dispatch;
    for (path, &function) in &overrides.functions {
        let home = match units.get(root(path)) {
            _ if is_standard(path) => Home::Language,
            Some(&unit) => Home::Unit(unit),
            None => Home::Absent,
        };
        dispatch.homes.insert(function, home);
    }
    for (id, overlay) in &overrides.all {
        let own = &program.packages[overlay.definition.origin.package].name;
        if root(&overlay.calls.function) == own
            || overlay.calls.types.iter().any(|it| is_declared_in(it, own))
        {
            dispatch.self_contained.insert(*id);
        }
    }
    let mut judged = FxHashSet::default();
    for method in methods {
        let origin = method.definition.origin;
        if let Some(&function) = overrides.functions.get(&method.calls.function) {
            for ty in &method.calls.types {
                if let Ty::Declared(it) = ty
                    && judged.insert(it.name.clone())
                    && (is_host_type(program, ty, MAX_NESTED_STRUCTS)
                        || has_only_mutable_subtypes(program, it))
                {
                    dispatch.host_types.insert(it.name.to_string());
                }
            }
            dispatch.specializations.push(Specialization {
                function,
                domain: method.domain(),
                unit: program.units.of(origin),
                place: origin.place,
                cond: program.cond(origin),
                waivers: Vec::new(),
            });
        }
    }
}

/// Whether every value of `ty` involves a type of `package`.
pub fn is_declared_in(ty: &Ty, package: &str) -> bool {
    match ty {
        Ty::Declared(it) => {
            root(it.name.trim_start_matches("typeof(")) == package
                || it.arguments.iter().any(|it| is_declared_in(it, package))
        }
        Ty::Exactly(inner) | Ty::Variable { upper: inner, .. } => is_declared_in(inner, package),
        Ty::Union(members) => {
            !members.is_empty() && members.iter().all(|it| is_declared_in(it, package))
        }
        Ty::Tuple(members) => members.iter().any(|it| is_declared_in(it, package)),
        _ => false,
    }
}

/// Whether it is certain that no value of `ty` is plain bits.
fn is_host_type(program: &Program, ty: &Ty, depth_left: u32) -> bool {
    let Ty::Declared(declared) = ty else {
        return false;
    };
    let (found, name) = (program.found, &*declared.name);
    let is_boxed = |field: &Term| match program.library.ty(field) {
        _ if matches!(field, Term::Variable(_)) => false,
        Some(Ty::Any) => true,
        Some(Ty::Declared(it))
            if it.kind == overlay_model::DeclaredKind::Abstract && &*it.name != "Core.Type" =>
        {
            true
        }
        ty => ty.is_some_and(|it| depth_left > 0 && is_host_type(program, &it, depth_left - 1)),
    };
    let fields = found.fields.get(name).into_iter().flatten().flatten();
    (is_standard(name) && HEAP_TYPES.contains(&last_name(name)))
        || found.mutable_types.contains(name)
        || is_host_type(program, &declared.parent, 0)
        || fields.into_iter().any(is_boxed)
}

/// Whether the package of an abstract type declares structs below it, and only mutable ones.
fn has_only_mutable_subtypes(program: &Program, ty: &overlay_model::Declared) -> bool {
    let is_below = |path: &&SmolStr| {
        let mut above = program
            .library
            .ty(&Term::Declared((*path).clone(), Vec::new()));
        while let Some(Ty::Declared(it)) = above {
            if it.name == ty.name {
                return true;
            }
            above = Some(it.parent.clone());
        }
        false
    };
    let is_abstract = ty.kind == overlay_model::DeclaredKind::Abstract;
    let structs =
        (program.found.structs.iter()).filter(|it| is_abstract && root(it) == root(&ty.name));
    let mut below = structs.filter(is_below).peekable();
    below.peek().is_some() && below.all(|it| program.found.mutable_types.contains(it))
}
