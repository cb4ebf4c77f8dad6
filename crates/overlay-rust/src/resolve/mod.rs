//! Name resolution: what a path means, as rustc resolves it, in every build at once.
//!
//! rustc resolves all imports and expands all macros until nothing changes. Here the same is done
//! on demand, for one path:
//!
//! 1. The first segment is looked up in the lexical scopes, innermost first, and then in the
//!    preludes. Each later segment is a member of what came before.
//! 2. To look in a scope, its macro calls are expanded first, since any may define the name. Then
//!    come the scope's own items and named imports, and last its [`globs`].
//! 3. An import is resolved when it is first met, and remembered. One that is met again on its own
//!    way finds nothing. A failure is remembered only until [`Items::revision`] changes.
//!
//! Each step keeps the builds in which it holds, and the next step counts only for the builds that
//! are left. Where unread text may have the name, the answer is [`Def::Unknown`].

mod externs;
mod globs;
mod macro_scope;
mod meanings;
mod opaque;
pub mod search;

use std::rc::Rc;

use overlay_cargo::PackageId;
use overlay_model::{Builds, Cond};
use rustc_hash::FxHashMap;

pub use globs::is_visible_from;
pub use meanings::{Def, Meanings, Namespace, Outside};

use crate::expand::CRATE_PREFIX;
use crate::items::{
    Binding, ImportId, ItemId, Items, ScopeId, ScopeKind, collect, macros, modules,
};
use crate::limits;
use crate::syntax::Role;
use crate::text::attributes;
use crate::text::imports::{Name, NamePath};
use crate::text::invocations::is_standard;
use crate::text::outline::Shape;
use globs::Viewer;

/// What the resolver remembers between questions.
#[derive(Default)]
pub struct Resolutions {
    /// A failure is kept with the revision in which it happened.
    imports: FxHashMap<(ImportId, Namespace), (Meanings, Option<u32>)>,
    /// The imports being resolved, and whether a cycle has come back to each.
    underway: FxHashMap<(ImportId, Namespace), bool>,
    innermost: Option<ImportId>,
    opaque: opaque::OpaqueMacros,
    globs: globs::Globs,
    prelude: macro_scope::Prelude,
}

pub struct Resolver<'r, 't> {
    pub items: &'r mut Items<'t>,
    known: &'r mut Resolutions,
}

impl<'r, 't> Resolver<'r, 't> {
    pub fn new(items: &'r mut Items<'t>, known: &'r mut Resolutions) -> Self {
        Resolver { items, known }
    }

    fn builds(&self) -> &Builds {
        self.items.builds()
    }

    /// Resolves `path` as written in the item `at`.
    pub fn resolve(&mut self, at: ItemId, path: &NamePath, namespace: Namespace) -> Meanings {
        self.resolve_as(at, path, namespace, false)
    }

    /// The same for the path of an import.
    pub fn resolve_import(
        &mut self,
        at: ItemId,
        path: &NamePath,
        namespace: Namespace,
    ) -> Meanings {
        self.resolve_as(at, path, namespace, true)
    }

    /// Resolves a path that it is an error not to find. Where it finds nothing, that is certain.
    pub fn resolve_required(
        &mut self,
        at: ItemId,
        path: &NamePath,
        namespace: Namespace,
    ) -> Meanings {
        let meanings = self.resolve(at, path, namespace);
        let (within, missing) = (
            self.items.cond_in_build(at),
            meanings.remaining(self.builds()),
        );
        match self.builds().possible(self.builds().and(within, missing)) {
            true => opaque::warily(self, |resolver| resolver.resolve(at, path, namespace)),
            false => meanings,
        }
    }

    /// Resolves `path`, reading the dependencies that it leads into.
    pub fn resolve_fully(&mut self, at: ItemId, path: &NamePath, namespace: Namespace) -> Meanings {
        self.resolve_through(at, path, namespace, &|_| true)
    }

    /// The same, reading only the dependencies that `opens` picks.
    pub fn resolve_through(
        &mut self,
        at: ItemId,
        path: &NamePath,
        namespace: Namespace,
        opens: &dyn Fn(PackageId) -> bool,
    ) -> Meanings {
        let meanings = self.resolve(at, path, namespace);
        let within = self.items.cond_in_build(at);
        self.reveal_where(meanings, namespace, within, opens)
    }

    /// Reads the dependencies that `meanings` lead into, in the builds of `within`.
    pub fn reveal(&mut self, meanings: Meanings, namespace: Namespace, within: Cond) -> Meanings {
        self.reveal_where(meanings, namespace, within, &|_| true)
    }

    fn reveal_where(
        &mut self,
        meanings: Meanings,
        namespace: Namespace,
        within: Cond,
        opens: &dyn Fn(PackageId) -> bool,
    ) -> Meanings {
        let mut revealed = Meanings::default();
        for (def, cond) in meanings.0 {
            let mut found = Meanings::always(def.clone());
            if let Def::Foreign(foreign) = &def
                && let Outside::Closed(package) = foreign.krate
                && opens(package)
                && def.as_macro(self.items).is_none()
            {
                if !self.builds().possible(self.builds().and(within, cond)) {
                    continue;
                }
                let root = externs::open(self.items, package, foreign.is_guess);
                found = self.follow(Meanings::always(root), &foreign.path, namespace);
                found = limits::with_stack(|| self.reveal_where(found, namespace, within, opens));
            }
            revealed.add(self.builds(), found, cond);
        }
        revealed.or_else(self.builds(), Meanings::default());
        revealed
    }

    /// Reads the manifests of all the dependencies of the item's crate, since a library need not be
    /// named after its package. Tells whether one is not.
    pub fn learn_library_names(&mut self, at: ItemId) -> bool {
        let krate = self.items.crate_of(at);
        let has_changed = self.items.project.open_dependencies(krate, self.items.tree);
        self.items.revision += u32::from(has_changed);
        has_changed
    }

    /// Whether the item has an attribute that could not be resolved, and so may be one of ours.
    pub fn has_unknown_attribute(&mut self, item: ItemId) -> bool {
        let text = self.items.text(item);
        let attributes = attributes::outer(&text, self.items.item(item).attributes);
        let mut macros = attributes
            .iter()
            .filter(|it| !attributes::is_inert(&text, it.path));
        macros.any(|it| {
            let meanings =
                self.resolve_required(item, &NamePath::read(&text, it.path), Namespace::Macro);
            (meanings.0.iter()).any(|(def, _)| *def == Def::Unknown || def.absence().is_some())
        })
    }

    /// Records that a macro on or in the item, which cannot be expanded, may define names beside it.
    pub fn may_define_any_name(&mut self, item: ItemId) {
        self.known
            .opaque
            .may_define_any_name(self.items.scope_of(item));
    }

    /// Records that an attribute macro may make anything of the item.
    pub fn may_be_anything(&mut self, item: ItemId) {
        self.items.nodes[item].is_consumed = true;
        self.known
            .opaque
            .add_words(self.items, item, self.items.item(item).name);
    }

    /// The items called `name` that `scope` itself declares or imports, by macros too.
    pub fn declared_in(&mut self, scope: ScopeId, name: &str) -> Vec<ItemId> {
        self.expand_calls_in(scope);
        let bindings = self.items.scopes[scope].bindings.get(name);
        bindings.into_iter().flatten().map(|it| it.item).collect()
    }

    /// Expands the calls in `scope` whose macros are at hand.
    pub fn expand_calls_in(&mut self, scope: ScopeId) {
        while !self.items.scopes[scope].new_calls.is_empty() {
            for call in std::mem::take(&mut self.items.scopes[scope].new_calls) {
                self.expand(call);
            }
        }
    }

    /// Expands `call` if its macro is in a crate that is open.
    pub fn expand(&mut self, call: ItemId) {
        if self.items.nodes[call].expansion.is_some() {
            return;
        }
        let path = self.items.callee(call);
        let meanings = limits::with_stack(|| self.resolve(call, &path, Namespace::Macro));
        self.expand_as(call, &meanings);
        if !self.items.is_expanded(call) {
            self.known.opaque.add_call(self.items, call);
        }
    }

    /// Expands `call`, reading the dependency that has its macro if need be. Gives what it calls.
    pub fn expand_fully(&mut self, call: ItemId) -> Meanings {
        let path = self.items.callee(call);
        let mut meanings = self.resolve_fully(call, &path, Namespace::Macro);
        let is_unknown = meanings.0.is_empty() && self.items.nodes[call].expansion.is_none();
        if is_unknown && !is_standard(path.last()) && self.learn_library_names(call) {
            meanings = self.resolve_fully(call, &path, Namespace::Macro);
        }
        self.expand_as(call, &meanings);
        meanings
    }

    fn expand_as(&mut self, call: ItemId, meanings: &Meanings) {
        macros::expand_item(self.items, call, &meanings.macros(self.items));
        // A built-in macro under another name.
        for (def, _) in &meanings.0 {
            if let Def::Foreign(it) = def
                && it.krate == Outside::Standard
                && let Some(name) = it.path.last()
                && self.items.nodes[call].expansion.is_none()
            {
                collect::carry_out(self.items, call, name);
            }
        }
    }

    fn resolve_as(
        &mut self,
        at: ItemId,
        path: &NamePath,
        namespace: Namespace,
        is_import: bool,
    ) -> Meanings {
        let Some((first, rest)) = path.segments.split_first() else {
            return Meanings::default();
        };
        let (krate, crates) = (self.items.crate_of(at), &self.items.crates);
        let root = crates[&krate].root;
        let module = Def::Module(self.items.module_around(self.items.scope_of(at)));
        let is_from_root = self.items.project.krate(krate).edition == 2015;
        let leading = rest.first().map_or(namespace, |_| Namespace::Type);
        let start = match &**first {
            _ if let Some(number) = first.strip_prefix(CRATE_PREFIX)
                && let Some((_, of_macro)) =
                    number.parse().ok().and_then(|n| crates.get_index(n)) =>
            {
                Meanings::always(Def::Module(of_macro.root))
            }
            "crate" => Meanings::always(Def::Module(root)),
            "self" => Meanings::always(module),
            "super" => self.member(&module, first, Namespace::Type),
            _ if is_from_root && (is_import || path.is_global) => {
                let mut meanings = self.in_module(root, first, leading);
                let outer = self.in_preludes(at, first, leading);
                meanings.or_else(self.builds(), outer);
                meanings
            }
            _ if path.is_global => self.in_preludes(at, first, Namespace::Type),
            _ => self.in_lexical_scope(at, first, leading, is_import),
        };
        self.follow(start, rest, namespace)
    }

    fn follow(&mut self, mut meanings: Meanings, names: &[Name], namespace: Namespace) -> Meanings {
        for (index, name) in names.iter().enumerate() {
            let namespace = names.get(index + 1).map_or(namespace, |_| Namespace::Type);
            for (def, cond) in std::mem::take(&mut meanings).0 {
                let members = self.member(&def, name, namespace);
                meanings.add(self.builds(), members, cond);
            }
        }
        meanings
    }

    fn member(&mut self, owner: &Def, name: &str, namespace: Namespace) -> Meanings {
        let def = match (owner, namespace) {
            (&Def::Module(scope), _) if name == "super" => {
                let parent = self.items.scopes[scope].parent;
                parent.map(|parent| Def::Module(self.items.module_around(parent)))
            }
            (&Def::Module(scope), _) => return self.in_module(scope, name, namespace),
            (&Def::Item(item), _) => Some(Def::Member(item, name.into())),
            (Def::Overlay, Namespace::Type) => (name == "prelude").then_some(Def::Overlay),
            (Def::Overlay, Namespace::Macro) => Role::from_name(name).map(Def::Attribute),
            (Def::Foreign(foreign), _) => {
                let mut foreign = foreign.clone();
                Rc::make_mut(&mut foreign).path.push(name.into());
                Some(Def::Foreign(foreign))
            }
            (Def::Member(..) | Def::Unknown, _) => Some(Def::Unknown),
            (Def::Overlay | Def::Attribute(_), _) => None,
        };
        def.map(Meanings::always).unwrap_or_default()
    }

    fn in_lexical_scope(
        &mut self,
        at: ItemId,
        name: &str,
        namespace: Namespace,
        is_import: bool,
    ) -> Meanings {
        let mut meanings = match namespace {
            Namespace::Macro => macro_scope::in_textual_scope(self.items, at, name),
            _ => Meanings::default(),
        };
        // In an import, rustc refuses a glob that hides a crate, so there is no need to look.
        let skips_globs = is_import
            && namespace == Namespace::Type
            && externs::is_in_every_build(self.items, at, name);
        let mut next = Some(self.items.scope_of(at));
        while let Some(scope) = next.filter(|_| meanings.remaining(self.builds()) != Cond::NEVER) {
            let kind = self.items.scopes[scope].kind;
            let found = match kind {
                ScopeKind::Associated => Meanings::default(),
                _ if skips_globs => self.by_name(scope, name, namespace, None).0,
                _ => self.in_module(scope, name, namespace),
            };
            meanings.or_else(self.builds(), found);
            next = (self.items.scopes[scope].parent).filter(|_| kind != ScopeKind::Module);
        }
        if meanings.remaining(self.builds()) != Cond::NEVER {
            let outer = self.in_preludes(at, name, namespace);
            meanings.or_else(self.builds(), outer);
        }
        meanings
    }

    fn in_preludes(&mut self, at: ItemId, name: &str, namespace: Namespace) -> Meanings {
        match namespace {
            Namespace::Type => {
                let krate = self.items.crate_of(at);
                match externs::in_prelude(self.items, krate, name) {
                    found if found.0.is_empty() && self.known.opaque.is_wary() => {
                        externs::unnamed(self.items, krate)
                    }
                    found => found,
                }
            }
            Namespace::Macro => macro_scope::in_prelude(self, at, name),
            Namespace::Value => Meanings::default(),
        }
    }

    fn in_module(&mut self, scope: ScopeId, name: &str, namespace: Namespace) -> Meanings {
        let (mut meanings, remaining) = self.by_name(scope, name, namespace, None);
        if remaining != Cond::NEVER
            && let Some(globbed) = globs::look_up(self, scope, name, namespace)
        {
            meanings.or_else(self.builds(), globbed);
        }
        meanings
    }

    /// What `scope` itself declares or imports under `name`, as far as `viewer` may see it, and
    /// the builds in which that leaves room for globs.
    fn by_name(
        &mut self,
        scope: ScopeId,
        name: &str,
        namespace: Namespace,
        viewer: Option<Viewer>,
    ) -> (Meanings, Cond) {
        self.expand_calls_in(scope);
        opaque::expand_if_wary(self, scope);
        self.items.scopes[scope].was_consulted = true;
        let (mut all, mut visible) = (Meanings::default(), Meanings::default());
        let bindings = self.items.scopes[scope].bindings.get(name).cloned();
        for binding in bindings.unwrap_or_default() {
            let meanings = self.bound(binding, namespace);
            if !meanings.0.is_empty() {
                let cond = self.items.cond(binding.item);
                if viewer.is_none_or(|viewer| globs::is_visible(self, binding.item, viewer)) {
                    visible.add(self.builds(), meanings.clone(), cond);
                }
                all.add(self.builds(), meanings, cond);
            }
        }
        let is_root = self.items.scopes[scope].parent.is_none();
        // An import from a crate that has not been read may be of a module with the macro's name.
        let is_foreign = |(def, _): &(Def, Cond)| matches!(def, Def::Foreign(_) | Def::Unknown);
        if namespace == Namespace::Macro && is_root && all.0.iter().all(is_foreign) {
            let exported = macro_scope::exported(self.items, self.items.scopes[scope].krate, name);
            if !exported.0.is_empty() {
                for imported in [&mut all, &mut visible] {
                    let imports = std::mem::replace(imported, exported.clone());
                    imported.or_else(self.builds(), imports);
                }
            }
        }
        let remaining = all.remaining(self.builds());
        if self.items.scopes[scope].is_incomplete || self.known.opaque.may_define(scope, name) {
            visible.add(self.builds(), Meanings::always(Def::Unknown), remaining);
        }
        (visible, remaining)
    }

    fn bound(&mut self, Binding { item, import }: Binding, namespace: Namespace) -> Meanings {
        match (self.items.item(item).shape, namespace) {
            _ if let Some(import) = import => self.imported(item, import, namespace),
            _ if self.items.nodes[item].is_consumed => Meanings::default(),
            (Shape::Module, Namespace::Type) => {
                let scopes = modules::open(self.items, item);
                Meanings(scopes.iter().map(|it| (Def::Module(it.0), it.1)).collect())
            }
            (Shape::ExternCrate, Namespace::Type) => externs::extern_crate(self.items, item),
            (Shape::Type | Shape::Alias | Shape::Trait, Namespace::Type)
            | (Shape::Function | Shape::Constant, Namespace::Value) => {
                Meanings::always(Def::Item(item))
            }
            _ => Meanings::default(),
        }
    }

    fn imported(&mut self, at: ItemId, id: ImportId, namespace: Namespace) -> Meanings {
        let (key, import) = ((id, namespace), self.items.imports[id].clone());
        if import.is_self && namespace != Namespace::Type {
            return Meanings::default();
        }
        if let Some((meanings, failed_in)) = self.known.imports.get(&key)
            && failed_in.is_none_or(|revision| revision == self.items.revision)
        {
            return meanings.clone();
        }
        // `use a::a` does not see itself.
        if self.known.innermost == Some(id) {
            return Meanings::default();
        }
        if let Some(came_back) = self.known.underway.get_mut(&key) {
            *came_back = true;
            return Meanings::default();
        }
        self.known.underway.insert(key, false);
        let outer = self.known.innermost.replace(id);
        let meanings = limits::with_stack(|| self.resolve_as(at, &import.path, namespace, true));
        self.known.innermost = outer;
        // Imports on the cycle failed only because this one had no answer yet.
        let was_cycle = self.known.underway.remove(&key) == Some(true);
        self.items.revision += u32::from(was_cycle && !meanings.is_doubtful());
        let failed_in = meanings.is_doubtful().then_some(self.items.revision);
        self.known
            .imports
            .insert(key, (meanings.clone(), failed_in));
        meanings
    }
}
