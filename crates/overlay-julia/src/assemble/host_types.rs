//! Which types cannot be a kernel's argument, because their values are not plain bits.

use overlay_model::{Declared, DeclaredKind, Ty};

use super::Program;
use crate::library::is_standard;
use crate::term::{Term, last_name, root};

/// Julia's own types whose values live on the heap.
const HEAP_TYPES: [&str; 10] = [
    "Array", "BigFloat", "BigInt", "Dict", "Expr", "IO", "IdDict", "Module", "Set", "String",
];
const MAX_NESTED_STRUCTS: u32 = 4;

pub fn is_host_only(program: &Program, ty: &Declared) -> bool {
    needs_heap(program, ty, MAX_NESTED_STRUCTS) || has_only_mutable_subtypes(program, ty)
}

/// Whether it is certain that no value of `ty` is plain bits.
fn needs_heap(program: &Program, ty: &Declared, depth_left: u32) -> bool {
    let (found, name) = (program.found, &*ty.name);
    let mut fields = found.fields.get(name).into_iter().flatten().flatten();
    (is_standard(name) && HEAP_TYPES.contains(&last_name(name)))
        || found.mutable_types.contains(name)
        || matches!(&ty.parent, Ty::Declared(parent) if needs_heap(program, parent, 0))
        || fields.any(|it| is_pointer(program, it, depth_left))
}

/// Whether a field of the type `field` points to the heap, or has a field that does.
fn is_pointer(program: &Program, field: &Term, depth_left: u32) -> bool {
    if matches!(field, Term::Variable(_)) {
        return false;
    }
    match program.library.ty(field) {
        Some(Ty::Any) => true,
        Some(Ty::Declared(it)) => {
            (it.kind == DeclaredKind::Abstract && &*it.name != "Core.Type")
                || (depth_left > 0 && needs_heap(program, &it, depth_left - 1))
        }
        _ => false,
    }
}

/// Whether the package of an abstract type declares structs below it, and only mutable ones.
fn has_only_mutable_subtypes(program: &Program, ty: &Declared) -> bool {
    if ty.kind != DeclaredKind::Abstract {
        return false;
    }
    let is_below = |path: &str| {
        let mut above = program.library.ty(&Term::Declared(path.into(), Vec::new()));
        while let Some(Ty::Declared(it)) = above {
            if it.name == ty.name {
                return true;
            }
            above = Some(it.parent.clone());
        }
        false
    };
    let structs = program.found.structs.iter();
    let mut below = structs
        .filter(|it| root(it) == root(&ty.name) && is_below(it))
        .peekable();
    below.peek().is_some() && below.all(|it| program.found.mutable_types.contains(it))
}
