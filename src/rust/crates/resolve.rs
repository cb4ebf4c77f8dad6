//! Resolves paths as rustc does, in every build at once.

use std::rc::Rc;

use la_arena::{Arena, Idx};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Crates, EntryId, KrateId, Role, ScopeId, ScopeKind};
use crate::cargo::{CrateKind, PackageId};
use crate::model::{Builds, Cond};
use crate::rust::expand::CRATE_PREFIX;
use crate::rust::limits;
use crate::rust::text::imports::{Import, Name, NamePath};
use crate::rust::text::outline::Shape;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    Type,
    Value,
    Macro,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Def {
    Module(ScopeId),
    Item(EntryId),
    /// Something that belongs to a type or trait.
    Member(EntryId, Name),
    /// The crate `device-overlay`, which is never read.
    Overlay,
    Attribute(Role),
    Foreign(Rc<Foreign>),
    /// Text that could not be read may define it.
    Unknown,
}

/// A path into a crate that has not been read.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Foreign {
    pub krate: Outside,
    pub path: Vec<Name>,
    /// It comes through a glob, so it may not exist.
    pub is_guess: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Outside {
    Standard,
    Procedural(PackageId),
    /// [`Crates::reveal`] reads it.
    Closed(PackageId),
    /// By package name, with the reason.
    Unavailable(Name, Rc<str>),
}

/// What a path means, and in which builds.
#[derive(Clone, Debug, Default)]
pub struct Meanings(pub Vec<(Def, Cond)>);

impl Meanings {
    pub fn always(def: Def) -> Meanings {
        Meanings(vec![(def, Cond::ALWAYS)])
    }

    pub(super) fn add(&mut self, builds: &Builds, other: Meanings, within: Cond) {
        for (def, cond) in other.0 {
            let cond = builds.and(within, cond);
            match self.0.iter_mut().find(|known| known.0 == def) {
                _ if cond == Cond::NEVER => {}
                Some(known) => known.1 = builds.or(known.1, cond),
                None => self.0.push((def, cond)),
            }
        }
    }

    /// The builds in which it has no certain meaning.
    pub fn remaining(&self, builds: &Builds) -> Cond {
        !builds.any(
            self.0
                .iter()
                .filter(|(def, _)| !def.is_doubtful())
                .map(|&(_, cond)| cond),
        )
    }

    /// Adds `other` for the builds that have no certain meaning yet, where it displaces doubts.
    pub(super) fn or_else(&mut self, builds: &Builds, other: Meanings) {
        self.add(builds, other, self.remaining(builds));
        let remaining = self.remaining(builds);
        self.0.retain_mut(|(def, cond)| {
            if def.is_doubtful() {
                *cond = builds.and(*cond, remaining);
            }
            *cond != Cond::NEVER
        });
    }
}

impl Def {
    pub fn is_doubtful(&self) -> bool {
        matches!(self, Def::Unknown) || matches!(self, Def::Foreign(foreign) if foreign.is_guess)
    }

    fn outside(krate: Outside) -> Def {
        Def::Foreign(Rc::new(Foreign {
            krate,
            path: Vec::new(),
            is_guess: false,
        }))
    }
}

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

    fn follow(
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

    /// Reads the dependencies that `meanings` lead into, in the builds of `within`.
    pub fn reveal(&mut self, meanings: Meanings, namespace: Namespace, within: Cond) -> Meanings {
        let mut revealed = Meanings::default();
        for (def, cond) in meanings.0 {
            let mut found = Meanings::always(def.clone());
            if let Def::Foreign(foreign) = &def
                && let Outside::Closed(package) = foreign.krate
            {
                if !self.builds().possible(self.builds().and(within, cond)) {
                    continue;
                }
                let root = match self.project.open(package, self.tree) {
                    Ok(()) => self.package_root(package),
                    Err(reason) => {
                        let krate = Outside::Unavailable(
                            self.project.package(package).name.as_str().into(),
                            reason.into(),
                        );
                        Def::Foreign(Rc::new(Foreign {
                            krate,
                            path: Vec::new(),
                            is_guess: foreign.is_guess,
                        }))
                    }
                };
                found = self.follow(Meanings::always(root), &foreign.path, namespace);
                found = limits::with_stack(|| self.reveal(found, namespace, within));
            }
            revealed.add(self.builds(), found, cond);
        }
        revealed.or_else(self.builds(), Meanings::default());
        revealed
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

    fn is_extern(&mut self, krate: KrateId, name: &str) -> bool {
        let externs = self.project.externs(self.krates[krate].id);
        matches!(name, "std" | "core")
            || externs
                .iter()
                .any(|it| it.name == name && it.cond == Cond::ALWAYS)
    }

    fn in_extern_prelude(&mut self, krate: KrateId, name: &str) -> Meanings {
        let mut meanings = Meanings::default();
        for entry in self.krates[krate].extern_crates.clone() {
            if self
                .item(entry)
                .content
                .is_some_and(|alias| alias.of(&self.text(entry)) == name)
            {
                let (found, cond) = (self.extern_crate(entry), self.cond(entry));
                meanings.add(self.builds(), found, cond);
            }
        }
        let dependency = self.dependency(krate, name);
        meanings.or_else(self.builds(), dependency);
        meanings
    }

    pub(super) fn extern_crate(&mut self, entry: EntryId) -> Meanings {
        let (krate, name) = (self.krate_of(entry), Name::from(self.name(entry)));
        match &*name {
            "self" => Meanings::always(Def::Module(self.krates[krate].root)),
            _ => self.dependency(krate, &name),
        }
    }

    fn dependency(&mut self, krate: KrateId, name: &str) -> Meanings {
        let mut meanings = Meanings::default();
        for found in self
            .project
            .externs(self.krates[krate].id)
            .iter()
            .filter(|it| it.name == name)
        {
            let def = match found.package {
                _ if matches!(
                    &*found.package_name,
                    "device-overlay" | "device-overlay-macros"
                ) =>
                {
                    Def::Overlay
                }
                Some(package) if self.project.is_open(package) => self.package_root(package),
                Some(package) => Def::outside(Outside::Closed(package)),
                None => Def::outside(Outside::Unavailable(
                    found.package_name.as_str().into(),
                    "Cargo could not resolve it".into(),
                )),
            };
            meanings.add(self.builds(), Meanings::always(def), found.cond);
        }
        if matches!(name, "std" | "core" | "alloc" | "proc_macro") {
            meanings.or_else(
                self.builds(),
                Meanings::always(Def::outside(Outside::Standard)),
            );
        }
        meanings
    }

    fn package_root(&mut self, package: PackageId) -> Def {
        match self.project.library(package, self.tree) {
            Some(id) if self.project.krate(id).kind == CrateKind::ProcMacro => {
                Def::outside(Outside::Procedural(package))
            }
            Some(id) => {
                let krate = self.krate(id);
                Def::Module(self.krates[krate].root)
            }
            None => Def::Unknown,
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
