//! The variables in scope, whose names are no paths to anything else.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use syn::visit::{self, Visit};

use super::types::{Path, Type, name};
use crate::text::imports::{Name, NamePath};

/// A set of the things that a function is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inputs(u32);

impl Inputs {
    /// `self`, `Self`, `Next`, and the parameters of the `impl` round an override.
    pub const DEVICE: Inputs = Inputs(1);
    /// The function's own type parameters.
    pub const TYPES: Inputs = Inputs(2);

    /// Parameters past the thirtieth are not followed.
    pub fn parameter(index: usize) -> Inputs {
        Inputs(4u32.unbounded_shl(index as u32))
    }

    pub fn meets(self, other: Inputs) -> bool {
        self.0 & other.0 != 0
    }
}

impl std::ops::BitOrAssign for Inputs {
    fn bitor_assign(&mut self, other: Inputs) {
        self.0 |= other.0;
    }
}

/// What can be told about a value without type inference.
#[derive(Clone, Debug, Default)]
pub struct Value {
    /// The type whose methods it has, the constant that it is, or the function that returned it.
    pub ty: Option<Arc<NamePath>>,
    /// It is a reference to `ty`, so one `*` does not change its type.
    pub is_reference: bool,
    /// `f32` or `f64`, if it is one.
    pub float: Option<&'static str>,
    /// What went into it.
    pub inputs: Inputs,
    /// The `static` that it gives access to, as a lock's guard does.
    pub of_static: Option<Arc<NamePath>>,
}

#[derive(Default)]
pub(super) struct Locals {
    in_order: Vec<Name>,
    /// The innermost is last.
    values: FxHashMap<Name, Vec<Value>>,
}

impl Locals {
    pub fn add(&mut self, name: Name, value: Value) {
        self.values.entry(name.clone()).or_default().push(value);
        self.in_order.push(name);
    }

    /// Adds the names that `pattern` binds when it is matched with `value`.
    pub fn bind(&mut self, pattern: &syn::Pat, mut value: Value) {
        if !matches!(pattern, syn::Pat::Ident(it) if it.subpat.is_none()) {
            (value.ty, value.float) = (None, None);
        }
        let locals = self;
        Binder { locals, value }.visit_pat(pattern);
    }

    /// Adds type parameters, so that what is made from them can be followed as well.
    pub fn add_types<'a>(&mut self, names: impl IntoIterator<Item = &'a Name>, inputs: Inputs) {
        for name in names {
            self.add(
                name.clone(),
                Value {
                    inputs,
                    ..Value::default()
                },
            );
        }
    }

    /// What went into the variable or the type that is called `name`.
    pub fn inputs(&self, name: &str) -> Inputs {
        match name {
            "Self" | "Next" => Inputs::DEVICE,
            _ => self.get(name).map(|it| it.inputs).unwrap_or_default(),
        }
    }

    pub fn inputs_of_type(&self, ty: &Type) -> Inputs {
        let (mut inputs, parts) = match ty {
            Type::Path(path) => (self.inputs_of_start(path), &path.arguments[..]),
            Type::Built(_, parts) => (Inputs::default(), &parts[..]),
            _ => return Inputs::default(),
        };
        parts
            .iter()
            .for_each(|it| inputs |= self.inputs_of_type(it));
        inputs
    }

    /// A path may start with a type, or with a module that has a variable's name.
    pub fn inputs_of_start(&self, path: &Path) -> Inputs {
        match path.first().starts_with(char::is_uppercase) {
            true => self.inputs(path.first()),
            false => Inputs::default(),
        }
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.values.get(name)?.last()
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Value> {
        self.values.get_mut(name)?.last_mut()
    }

    pub fn mark(&self) -> usize {
        self.in_order.len()
    }

    /// Ends the scope of those added since `mark`.
    pub fn leave(&mut self, mark: usize) {
        for name in self.in_order.drain(mark..) {
            self.values.get_mut(&name).and_then(Vec::pop);
        }
    }

    /// Those that `tokens` mention. By hygiene, a macro can reach no others.
    pub fn among(&self, tokens: proc_macro2::TokenStream) -> Vec<(Name, Value)> {
        let (mut found, mut pending) = (Vec::new(), vec![tokens]);
        while let Some(tokens) = pending.pop() {
            for token in tokens {
                match token {
                    proc_macro2::TokenTree::Group(group) => pending.push(group.stream()),
                    proc_macro2::TokenTree::Ident(it) => {
                        let name = name(&it);
                        found.extend(self.get(&name).cloned().map(|value| (name, value)));
                    }
                    _ => {}
                }
            }
        }
        found
    }
}

struct Binder<'a> {
    locals: &'a mut Locals,
    value: Value,
}

impl Visit<'_> for Binder<'_> {
    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        self.locals.add(name(&pattern.ident), self.value.clone());
        visit::visit_pat_ident(self, pattern);
    }
}
