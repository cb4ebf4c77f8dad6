//! Resolves paths as rustc does, in every build at once.

use std::rc::Rc;

use la_arena::{Arena, Idx};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Crates, Def, EntryId, Foreign, KrateId, Meanings, Namespace, Role, ScopeId, ScopeKind,
};
use crate::expand::CRATE_PREFIX;
use crate::limits;
use crate::text::imports::{Import, Name, NamePath};
use crate::text::outline::Shape;
use overlay_model::Cond;

#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub entry: EntryId,
    pub import: Option<ImportId>,
}

type ImportId = Idx<Rc<Import>>;

#[derive(Default)]
pub(super) struct Names {
    imports: Arena<Rc<Import>>,
    /// A failure is kept with its generation, and counts only while that lasts.
    resolved: FxHashMap<(ImportId, Namespace), (Meanings, Option<u32>)>,
    pub(super) globbed: FxHashMap<(ScopeId, Name, Namespace), (Meanings, u32)>,
    /// The imports being resolved, and whether a cycle has come back to each.
    underway: FxHashMap<(ImportId, Namespace), bool>,
    innermost: Option<ImportId>,
    pub(super) generation: u32,
    pub(super) looking_for: FxHashSet<(KrateId, Name)>,
}

impl Names {
    pub(super) fn add_import(&mut self, import: Import) -> ImportId {
        self.imports.alloc(Rc::new(import))
    }

    pub(super) fn forget_failures(&mut self) {
        self.generation += 1;
    }
}

impl Crates<'_> {
    /// Resolves `path` as written in the item `at`.
    pub fn resolve(&mut self, at: EntryId, path: &NamePath, namespace: Namespace) -> Meanings {
        self.resolve_as(at, path, namespace, false)
    }

    pub(super) fn resolve_as(
        &mut self,
        at: EntryId,
        path: &NamePath,
        namespace: Namespace,
        is_import: bool,
    ) -> Meanings {
        let Some((first, rest)) = path.segments.split_first() else {
            return Meanings::default();
        };
        let (scope, krate) = (self.scope_of(at), self.krate_of(at));
        let root = self.krates[krate].root;
        let first_namespace = if rest.is_empty() {
            namespace
        } else {
            Namespace::Type
        };
        let of_macro = first
            .strip_prefix(CRATE_PREFIX)
            .and_then(|number| number.parse::<usize>().ok());
        let start = match (
            &**first,
            of_macro.and_then(|it| self.krates.values().nth(it)),
        ) {
            (_, Some(krate)) => Meanings::always(Def::Module(krate.root)),
            ("crate", _) => Meanings::always(Def::Module(root)),
            ("self", _) => Meanings::always(Def::Module(self.module_around(scope))),
            ("super", _) => self.member(
                &Def::Module(self.module_around(scope)),
                first,
                Namespace::Type,
            ),
            _ if self.krates[krate].edition == 2015 && (is_import || path.is_global) => {
                let mut meanings = self.in_module(root, first, first_namespace);
                let outer = self.in_preludes(at, first, first_namespace);
                meanings.or_else(self.builds(), outer);
                meanings
            }
            _ if path.is_global => self.in_extern_prelude(krate, first),
            _ => self.in_lexical_scope(at, first, first_namespace, is_import),
        };
        self.follow(start, rest, namespace)
    }

    pub(super) fn follow(
        &mut self,
        mut meanings: Meanings,
        segments: &[Name],
        namespace: Namespace,
    ) -> Meanings {
        for (index, name) in segments.iter().enumerate() {
            let namespace = if index + 1 == segments.len() {
                namespace
            } else {
                Namespace::Type
            };
            for (def, cond) in std::mem::take(&mut meanings).0 {
                let members = self.member(&def, name, namespace);
                meanings.add(self.builds(), members, cond);
            }
        }
        meanings
    }

    pub(super) fn member(&mut self, owner: &Def, name: &str, namespace: Namespace) -> Meanings {
        let def = match owner {
            &Def::Module(scope) if name == "super" => self.scopes[scope]
                .parent
                .map(|parent| Def::Module(self.module_around(parent))),
            &Def::Module(scope) => return self.in_module(scope, name, namespace),
            &Def::Item(entry) => Some(Def::Member(entry, name.into())),
            Def::Overlay if namespace == Namespace::Type => {
                (name == "prelude").then_some(Def::Overlay)
            }
            Def::Overlay => Role::from_name(name)
                .filter(|_| namespace == Namespace::Macro)
                .map(Def::Attribute),
            Def::Foreign(foreign) => {
                let mut foreign = Foreign::clone(foreign);
                foreign.path.push(name.into());
                Some(Def::Foreign(Rc::new(foreign)))
            }
            Def::Member(..) | Def::Unknown => Some(Def::Unknown),
            Def::Attribute(_) => None,
        };
        def.map(Meanings::always).unwrap_or_default()
    }

    pub(super) fn module_around(&self, scope: ScopeId) -> ScopeId {
        self.ancestors(scope)
            .find(|&it| self.scopes[it].kind == ScopeKind::Module)
            .unwrap_or(scope)
    }

    fn in_lexical_scope(
        &mut self,
        at: EntryId,
        name: &str,
        namespace: Namespace,
        is_import: bool,
    ) -> Meanings {
        let mut meanings = Meanings::default();
        if namespace == Namespace::Macro {
            meanings = self.in_textual_scope(at, name);
        }
        // In an import, rustc refuses a glob that hides a crate, so there is no need to look.
        let skips_globs =
            is_import && namespace == Namespace::Type && self.is_extern(self.krate_of(at), name);
        let mut next = Some(self.scope_of(at));
        while let Some(scope) = next.filter(|_| meanings.remaining(self.builds()) != Cond::NEVER) {
            let found = match self.scopes[scope].kind {
                ScopeKind::Associated => Meanings::default(),
                _ if skips_globs => self.by_name(scope, name, namespace, None).0,
                _ => self.in_module(scope, name, namespace),
            };
            meanings.or_else(self.builds(), found);
            next = self.scopes[scope]
                .parent
                .filter(|_| self.scopes[scope].kind != ScopeKind::Module);
        }
        if meanings.remaining(self.builds()) != Cond::NEVER {
            let outer = self.in_preludes(at, name, namespace);
            meanings.or_else(self.builds(), outer);
        }
        meanings
    }

    fn in_preludes(&mut self, at: EntryId, name: &str, namespace: Namespace) -> Meanings {
        match namespace {
            Namespace::Type => self.in_extern_prelude(self.krate_of(at), name),
            Namespace::Macro => self.in_macro_prelude(at, name),
            Namespace::Value => Meanings::default(),
        }
    }

    /// What `scope` itself declares or imports under `name`, as far as `viewer` may see it, and
    /// the builds in which that leaves room for globs.
    pub(super) fn by_name(
        &mut self,
        scope: ScopeId,
        name: &str,
        namespace: Namespace,
        viewer: Option<super::globs::Viewer>,
    ) -> (Meanings, Cond) {
        self.settle(scope);
        self.scopes[scope].was_consulted = true;
        let (mut all, mut visible) = (Meanings::default(), Meanings::default());
        for binding in self.scopes[scope]
            .names
            .get(name)
            .cloned()
            .unwrap_or_default()
        {
            let meanings = self.meanings_of(binding, namespace);
            if !meanings.0.is_empty() {
                let cond = self.cond(binding.entry);
                if viewer.is_none_or(|viewer| self.is_visible(binding.entry, viewer)) {
                    visible.add(self.builds(), meanings.clone(), cond);
                }
                all.add(self.builds(), meanings, cond);
            }
        }
        let krate = self.scopes[scope].krate;
        if namespace == Namespace::Macro && scope == self.krates[krate].root && all.0.is_empty() {
            all = self.exported_macro(krate, name);
            visible = all.clone();
        }
        let remaining = all.remaining(self.builds());
        if remaining != Cond::NEVER && self.may_hide(scope, name) {
            visible.add(self.builds(), Meanings::always(Def::Unknown), remaining);
        }
        (visible, remaining)
    }

    fn meanings_of(&mut self, binding: Binding, namespace: Namespace) -> Meanings {
        let entry = binding.entry;
        if let Some(import) = binding.import {
            return self.import(entry, import, namespace);
        }
        match (self.item(entry).shape, namespace) {
            _ if self.entries[entry].is_override => Meanings::default(),
            (Shape::Module, Namespace::Type) => Meanings(
                self.open_module(entry)
                    .iter()
                    .map(|&(scope, cond)| (Def::Module(scope), cond))
                    .collect(),
            ),
            (Shape::ExternCrate, Namespace::Type) => self.extern_crate(entry),
            (Shape::Type | Shape::Alias | Shape::Trait, Namespace::Type)
            | (Shape::Function | Shape::Constant, Namespace::Value) => {
                Meanings::always(Def::Item(entry))
            }
            _ => Meanings::default(),
        }
    }

    fn import(&mut self, entry: EntryId, id: ImportId, namespace: Namespace) -> Meanings {
        let (key, import) = ((id, namespace), self.names.imports[id].clone());
        if import.is_self && namespace != Namespace::Type {
            return Meanings::default();
        }
        if let Some((meanings, generation)) = self.names.resolved.get(&key)
            && generation.is_none_or(|generation| generation == self.names.generation)
        {
            return meanings.clone();
        }
        // `use a::a` does not see itself.
        if self.names.innermost == Some(id) {
            return Meanings::default();
        }
        if let Some(came_back) = self.names.underway.get_mut(&key) {
            *came_back = true;
            return Meanings::default();
        }
        self.names.underway.insert(key, false);
        let outer = self.names.innermost.replace(id);
        let meanings = limits::with_stack(|| self.resolve_as(entry, &import.path, namespace, true));
        self.names.innermost = outer;
        let has_failed = meanings.0.iter().all(|(def, _)| def.is_doubtful());
        if self.names.underway.remove(&key) == Some(true) && !has_failed {
            self.names.forget_failures();
        }
        self.names.resolved.insert(
            key,
            (
                meanings.clone(),
                has_failed.then_some(self.names.generation),
            ),
        );
        meanings
    }
}
