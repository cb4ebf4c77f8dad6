//! The item tree: crates, modules and items, read only as far as some question needs.
//!
//! A [`Chunk`] is a run of items from one text: a file, an inline module, a block or a macro's
//! expansion. Its items belong to a [`Scope`]. Conditions are relative to the scope unless they say
//! otherwise, so that code without `cfg` never reaches the solver.
//!
//! Nothing here resolves a path. The submodules make the tree grow: [`modules`] opens files,
//! [`collect`] enters their items, and [`macros`] puts expansions in the place of calls.

pub mod cfg;
pub mod collect;
pub mod macros;
pub mod modules;
pub mod unread;

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;
use la_arena::{Arena, Idx, IdxRange};
use overlay_cargo::{CrateId, PackageId, Project};
use overlay_model::tree::Tree;
use overlay_model::{Builds, Cond, Place};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::expand::Failure;
use crate::sources::{Origin, SourceId, Sources};
use crate::survey::{Survey, SurveyedFile};
use crate::text::imports::{Import, Name, NamePath};
use crate::text::lexer::unraw;
use crate::text::outline::{Item, Surroundings};
use crate::text::{Span, attributes};
use cfg::Cfg;

pub type ScopeId = Idx<Scope>;
pub type ChunkId = Idx<Chunk>;
pub type ItemId = Idx<ItemNode>;
pub type ItemRange = IdxRange<ItemNode>;
pub type ImportId = Idx<Rc<Import>>;

/// What has been read of one crate.
pub struct CrateItems {
    pub root: ScopeId,
    pub items: Vec<ItemId>,
    /// Every `macro_rules!`, by name.
    pub macros: FxHashMap<Name, Vec<ItemId>>,
    /// The `extern crate` items at the root.
    pub extern_crates: Vec<ItemId>,
    /// The builds that each `compile_error!` forbids.
    guards: Vec<Cond>,
    modules: modules::CrateModules,
}

pub struct Scope {
    pub krate: CrateId,
    pub parent: Option<ScopeId>,
    /// The `mod` item; `None` for a block and for the root.
    pub declared_by: Option<ItemId>,
    pub kind: ScopeKind,
    /// Relative to the crate.
    cond: Cond,
    pub bindings: FxHashMap<Name, Vec<Binding>>,
    /// The glob imports that the resolver has not yet taken.
    pub new_globs: Vec<(ItemId, NamePath)>,
    /// The macro calls that the resolver has not yet taken.
    pub new_calls: Vec<ItemId>,
    /// Some of its text could not be read, so it may have any name.
    pub is_incomplete: bool,
    /// A name has been looked up in it, so a new item may change an answer.
    pub was_consulted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Module,
    Block,
    /// The body of an `impl` or a trait, whose items no plain name reaches.
    Associated,
}

/// What gives a scope a name: an item, or one import of a `use` item.
#[derive(Clone, Copy)]
pub struct Binding {
    pub item: ItemId,
    pub import: Option<ImportId>,
}

#[derive(Clone)]
pub struct Chunk {
    pub source: SourceId,
    pub scope: ScopeId,
    /// The item that brought it in.
    pub parent: Option<ItemId>,
    pub surroundings: Surroundings,
    /// Its macros stay in scope after it ends.
    pub leaks_macros: bool,
    cond: Cond,
    folder: Rc<modules::Folder>,
    depth: u32,
    /// The macro call in a file that it comes from.
    outermost: Option<ItemId>,
}

/// An item in its place in the tree.
pub struct ItemNode {
    pub chunk: ChunkId,
    pub item: Item,
    /// For a macro call, how expanding it went. `None` until its macro is found.
    pub expansion: Option<Result<(), Failure>>,
    /// An attribute takes the item away, so that its name means nothing.
    pub is_consumed: bool,
    cond: Option<Cond>,
}

pub struct Items<'t> {
    pub tree: &'t Tree,
    pub project: Project,
    pub survey: Survey,
    pub sources: Sources,
    /// The crates that have been opened, in that order.
    pub crates: IndexMap<CrateId, CrateItems, FxBuildHasher>,
    pub scopes: Arena<Scope>,
    pub chunks: Arena<Chunk>,
    pub nodes: Arena<ItemNode>,
    pub imports: Arena<Rc<Import>>,
    pub unread: unread::Log,
    /// The `include!` calls inside blocks whose files only a build can name.
    pub generated_expressions: Vec<ItemId>,
    /// Grows whenever a name that was not found before might be found now.
    pub revision: u32,
    blocks: FxHashMap<(ItemId, SourceId, Span), ItemRange>,
    expander: macros::Expander,
    /// The outermost macro calls that went past a limit.
    abandoned: FxHashSet<ItemId>,
}

impl<'t> Items<'t> {
    pub fn new(project: Project, tree: &'t Tree) -> Self {
        Items {
            tree,
            project,
            survey: Survey::default(),
            sources: Sources::default(),
            crates: IndexMap::default(),
            scopes: Arena::new(),
            chunks: Arena::new(),
            nodes: Arena::new(),
            imports: Arena::new(),
            unread: unread::Log::default(),
            generated_expressions: Vec::new(),
            revision: 0,
            blocks: FxHashMap::default(),
            expander: macros::Expander::default(),
            abandoned: FxHashSet::default(),
        }
    }

    pub fn builds(&self) -> &Builds {
        self.project.builds()
    }

    pub fn item(&self, id: ItemId) -> Item {
        self.nodes[id].item
    }

    pub fn chunk(&self, id: ItemId) -> &Chunk {
        &self.chunks[self.nodes[id].chunk]
    }

    pub fn source_of(&self, id: ItemId) -> SourceId {
        self.chunk(id).source
    }

    pub fn scope_of(&self, id: ItemId) -> ScopeId {
        self.chunk(id).scope
    }

    pub fn crate_of(&self, id: ItemId) -> CrateId {
        self.scopes[self.scope_of(id)].krate
    }

    pub fn package_of(&self, id: ItemId) -> PackageId {
        self.project.krate(self.crate_of(id)).package
    }

    /// The whole text that the item stands in.
    pub fn text(&self, id: ItemId) -> Arc<String> {
        self.sources[self.source_of(id)].text.clone()
    }

    pub fn name(&self, id: ItemId) -> &str {
        let text = &self.sources[self.source_of(id)].text;
        unraw(self.item(id).name.of(text))
    }

    /// The path of the macro that a call names.
    pub fn callee(&self, call: ItemId) -> NamePath {
        NamePath::read(&self.text(call), self.item(call).name)
    }

    pub fn place(&self, id: ItemId, span: Span) -> Place {
        self.sources.place(self.source_of(id), span)
    }

    /// Where the name at `span` was typed, if a macro has put it into the item.
    pub fn naming_place(&self, id: ItemId, span: Span) -> Option<Place> {
        self.sources.naming_place(self.source_of(id), span)
    }

    pub fn name_place(&self, id: ItemId) -> Place {
        self.place(id, self.item(id).name)
    }

    /// Whether the item stands in a file, and not in a macro's expansion.
    pub fn is_written(&self, id: ItemId) -> bool {
        self.sources.is_file(self.source_of(id))
    }

    pub fn is_expanded(&self, call: ItemId) -> bool {
        self.nodes[call].expansion == Some(Ok(()))
    }

    /// Whether the item comes from a macro call that went past a limit, and so does not count.
    pub fn is_abandoned(&self, id: ItemId) -> bool {
        let outermost = self.chunk(id).outermost;
        outermost.is_some_and(|call| self.abandoned.contains(&call))
    }

    /// The item, the one that brought it in, and so on up to the crate's root.
    pub fn enclosing(&self, id: ItemId) -> impl Iterator<Item = ItemId> {
        std::iter::successors(Some(id), |&id| self.chunk(id).parent)
    }

    /// `scope` and the scopes round it.
    pub fn ancestors(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }

    pub fn is_within(&self, scope: ScopeId, outer: ScopeId) -> bool {
        self.ancestors(scope).any(|it| it == outer)
    }

    pub fn module_around(&self, scope: ScopeId) -> ScopeId {
        let is_module = |&it: &ScopeId| self.scopes[it].kind == ScopeKind::Module;
        self.ancestors(scope).find(is_module).unwrap_or(scope)
    }

    /// The `mod` items from the crate's root down to the item, and the item.
    pub fn path_items(&self, id: ItemId) -> Vec<ItemId> {
        let scopes = self.ancestors(self.scope_of(id));
        let mut path = vec![id];
        path.extend(scopes.filter_map(|it| self.scopes[it].declared_by));
        path.reverse();
        path
    }

    /// Such as `spirv::tables::Spirv`.
    pub fn path_of(&self, id: ItemId) -> String {
        let root = self.project.krate(self.crate_of(id)).name.clone();
        let names = self.path_items(id).into_iter().map(|it| self.name(it));
        names.fold(root, |path, name| path + "::" + name)
    }

    /// The survey's record of the item's file, if that was searched as part of the item's package.
    pub fn surveyed(&self, id: ItemId) -> Option<&SurveyedFile> {
        let Origin::File { surveyed, .. } = self.sources[self.source_of(id)].origin else {
            return None;
        };
        Some(&self.survey.files[surveyed?]).filter(|file| file.package == self.package_of(id))
    }

    /// A path as findings show it.
    pub fn shown(&self, path: &Path) -> String {
        let relative = path.strip_prefix(&self.project.root).unwrap_or(path);
        relative.display().to_string()
    }

    /// Reads the conditions in the item's text.
    pub fn cfg(&mut self, id: ItemId) -> Cfg<'_> {
        Cfg::new(self, self.crate_of(id), self.source_of(id))
    }

    /// The builds of its scope that contain the item.
    pub fn cond(&mut self, id: ItemId) -> Cond {
        if let Some(cond) = self.nodes[id].cond {
            return cond;
        }
        let (item, text) = (self.item(id), self.text(id));
        let own = match item.may_have_condition(&text) {
            true => self.cfg(id).keeps(&item.all_attributes(&text)),
            false => Cond::ALWAYS,
        };
        let cond = self.builds().and(self.chunk(id).cond, own);
        *self.nodes[id].cond.insert(cond)
    }

    pub fn cond_in_crate(&mut self, id: ItemId) -> Cond {
        let cond = self.cond(id);
        self.builds().and(self.scopes[self.scope_of(id)].cond, cond)
    }

    pub fn cond_in_build(&mut self, id: ItemId) -> Cond {
        let present = self.project.present(self.crate_of(id));
        let cond = self.cond_in_crate(id);
        self.builds().and(present, cond)
    }

    /// The builds in which the item has the attribute `name`.
    pub fn has_attribute(&mut self, id: ItemId, name: &str) -> Cond {
        let text = self.text(id);
        if !self.item(id).attributes.of(&text).contains(name) {
            return Cond::NEVER;
        }
        let attributes = attributes::outer(&text, self.item(id).attributes);
        let named = attributes.iter().filter(|it| it.name == name);
        let conds: Vec<Cond> = named.map(|it| self.cfg(id).applies(it)).collect();
        self.builds().any(conds)
    }
}
