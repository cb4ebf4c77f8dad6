//! The crates' modules and items, read only as far as some question needs.
//!
//! A [`Chunk`] is a run of items from one text: a file, an inline module, a block or an expansion.
//! Each item is an [`Entry`], and belongs to a [`Scope`]. Conditions here are relative to the scope
//! unless they say otherwise, so that code without `cfg` never reaches the solver.

mod collect;
mod conditions;
mod externs;
mod globs;
mod hunt;
mod macro_scope;
mod macros;
mod meanings;
mod modules;
mod resolve;
mod sites;
mod unreached;
mod walk;
mod words;

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use la_arena::{Arena, Idx, IdxRange};
use rustc_hash::{FxHashMap, FxHashSet};

pub use meanings::{Def, Foreign, Meanings, Namespace, Outside};
pub use sites::{Role, Site};

use super::sources::{SourceId, Sources};
use super::survey::Survey;
use super::text::Span;
use super::text::imports::Name;
use super::text::lexer::unraw;
use super::text::outline::{Context, Item};
use overlay_cargo::{CrateId, PackageId, Project};
use overlay_model::tree::Tree;
use overlay_model::{Builds, Cause, Cond, Orphaned, Place, Subject};

pub type KrateId = Idx<Krate>;
pub type ScopeId = Idx<Scope>;
pub type ChunkId = Idx<Chunk>;
pub type EntryId = Idx<Entry>;
pub type Entries = IdxRange<Entry>;

pub struct Krate {
    pub id: CrateId,
    pub package: PackageId,
    pub edition: u16,
    pub root: ScopeId,
    /// Every entry read so far.
    pub entries: Vec<EntryId>,
    /// The `mod` items that no walk has opened.
    closed: Vec<EntryId>,
    /// How many of those a walk has passed by, and how much the survey wanted then.
    passed: (usize, usize),
    /// Every `macro_rules!`, by name.
    macros: FxHashMap<Name, Vec<EntryId>>,
    /// The `extern crate` items at the root.
    extern_crates: Vec<EntryId>,
    /// Times that each file was read into it.
    inclusions: FxHashMap<SourceId, u32>,
}

pub struct Scope {
    pub krate: KrateId,
    pub parent: Option<ScopeId>,
    /// The `mod` item; `None` for a block and for the root.
    pub declared_by: Option<EntryId>,
    pub kind: ScopeKind,
    /// Relative to the crate.
    cond: Cond,
    names: FxHashMap<Name, Vec<resolve::Binding>>,
    globs: globs::Globs,
    /// Macro calls that nothing has needed yet.
    waiting: Vec<EntryId>,
    /// Macro calls that cannot be expanded.
    opaque: Vec<EntryId>,
    /// Some of its text could not be read, so it may have any name.
    is_incomplete: bool,
    was_consulted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Module,
    Block,
    /// The body of an `impl` or a trait, whose items no plain name reaches.
    Associated,
}

#[derive(Clone)]
pub struct Chunk {
    pub source: SourceId,
    pub scope: ScopeId,
    /// The item that brought it in.
    pub parent: Option<EntryId>,
    pub context: Context,
    cond: Cond,
    folder: Rc<modules::Folder>,
    depth: u32,
    /// Its macros stay in scope after it ends.
    leaks_macros: bool,
    /// The macro call in a file that it comes from.
    outermost: Option<EntryId>,
}

pub struct Entry {
    pub chunk: ChunkId,
    pub item: Item,
    cond: Option<Cond>,
    /// The last round of words that it was searched for.
    hunted: u16,
    /// The attribute takes the function away, so its name is free.
    pub is_override: bool,
}

/// Something that could not be read.
pub struct Gap {
    pub krate: KrateId,
    pub place: Place,
    pub subject: Subject,
    pub cause: Cause,
    /// Relative to the crate.
    pub cond: Cond,
    /// The text is known to mention overrides. Other gaps count only in packages that use them.
    pub is_suspect: bool,
    /// A file that is there could not be read, and may hold a `mod`.
    pub is_broken_file: bool,
}

pub struct Crates<'a> {
    pub tree: &'a Tree,
    pub project: Project,
    pub survey: Survey,
    pub sources: Sources,
    pub krates: Arena<Krate>,
    pub scopes: Arena<Scope>,
    pub chunks: Arena<Chunk>,
    pub entries: Arena<Entry>,
    pub sites: Vec<Site>,
    pub gaps: Vec<Gap>,
    pub orphans: Vec<(KrateId, Place, Orphaned)>,
    /// The first file of the workspace that the system refused to read.
    pub failure: Option<(PathBuf, std::io::Error)>,
    by_id: FxHashMap<CrateId, KrateId>,
    modules: FxHashMap<EntryId, Rc<[(ScopeId, Cond)]>>,
    blocks: FxHashMap<(EntryId, SourceId, Span), Entries>,
    explored: FxHashSet<(KrateId, Name)>,
    /// The builds that `compile_error!` forbids, relative to each crate.
    guards: Vec<(KrateId, Cond)>,
    words: words::Words,
    expander: macros::Expander,
    names: resolve::Names,
}

impl<'a> Crates<'a> {
    pub fn new(project: Project, tree: &'a Tree) -> Self {
        Crates {
            tree,
            project,
            survey: Survey::default(),
            sources: Sources::default(),
            krates: Arena::new(),
            scopes: Arena::new(),
            chunks: Arena::new(),
            entries: Arena::new(),
            sites: Vec::new(),
            gaps: Vec::new(),
            orphans: Vec::new(),
            failure: None,
            by_id: FxHashMap::default(),
            modules: FxHashMap::default(),
            blocks: FxHashMap::default(),
            explored: FxHashSet::default(),
            guards: Vec::new(),
            words: words::Words::default(),
            expander: macros::Expander::default(),
            names: resolve::Names::default(),
        }
    }

    pub fn builds(&self) -> &Builds {
        self.project.builds()
    }

    pub fn chunk(&self, entry: EntryId) -> &Chunk {
        &self.chunks[self.entries[entry].chunk]
    }

    pub fn item(&self, entry: EntryId) -> Item {
        self.entries[entry].item
    }

    pub fn scope_of(&self, entry: EntryId) -> ScopeId {
        self.chunk(entry).scope
    }

    pub fn krate_of(&self, entry: EntryId) -> KrateId {
        self.scopes[self.scope_of(entry)].krate
    }

    pub fn package_of(&self, entry: EntryId) -> PackageId {
        self.krates[self.krate_of(entry)].package
    }

    pub fn text(&self, entry: EntryId) -> Arc<String> {
        self.sources[self.chunk(entry).source].text.clone()
    }

    pub fn name(&self, entry: EntryId) -> &str {
        unraw(
            self.item(entry)
                .name
                .of(&self.sources[self.chunk(entry).source].text),
        )
    }

    pub fn place(&self, entry: EntryId, span: Span) -> Place {
        self.sources.place(self.chunk(entry).source, span)
    }

    /// The modules from the crate's root down to `scope`, as their `mod` items.
    pub fn modules_above(&self, scope: ScopeId) -> Vec<EntryId> {
        let mut modules: Vec<_> = self
            .ancestors(scope)
            .filter_map(|it| self.scopes[it].declared_by)
            .collect();
        modules.reverse();
        modules
    }

    /// Such as `spirv::tables::Spirv`.
    pub fn path_of(&self, entry: EntryId) -> String {
        let krate = self.project.krate(self.krates[self.krate_of(entry)].id);
        let modules = self.modules_above(self.scope_of(entry));
        let names = modules.into_iter().chain([entry]).map(|it| self.name(it));
        std::iter::once(&*krate.name)
            .chain(names)
            .collect::<Vec<_>>()
            .join("::")
    }

    /// The items called `name` that `scope` itself declares or imports, by macros too.
    pub fn declared_in(&mut self, scope: ScopeId, name: &str) -> Vec<EntryId> {
        self.settle(scope);
        let bindings = self.scopes[scope].names.get(name).into_iter().flatten();
        bindings.map(|binding| binding.entry).collect()
    }

    /// `scope` and the scopes round it.
    fn ancestors(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }

    /// Reports that what stands at `span` in the text of `entry` was not checked.
    pub fn report_gap(
        &mut self,
        entry: EntryId,
        span: Span,
        subject: Subject,
        cause: Cause,
    ) -> &mut Gap {
        let (krate, place, cond) = (
            self.krate_of(entry),
            self.place(entry, span),
            self.cond_in_crate(entry),
        );
        self.push_gap(krate, place, cond, subject, cause)
    }

    /// The same for part of a body, which may be in an expansion and under a further condition.
    pub fn report_gap_in(
        &mut self,
        entry: EntryId,
        source: SourceId,
        span: Span,
        cond: Cond,
        subject: Subject,
        cause: Cause,
    ) {
        let (krate, place, own) = (
            self.krate_of(entry),
            self.sources.place(source, span),
            self.cond_in_crate(entry),
        );
        self.push_gap(krate, place, self.builds().and(own, cond), subject, cause)
            .is_suspect = true;
    }

    fn push_gap(
        &mut self,
        krate: KrateId,
        place: Place,
        cond: Cond,
        subject: Subject,
        cause: Cause,
    ) -> &mut Gap {
        self.gaps.push_mut(Gap {
            krate,
            place,
            subject,
            cause,
            cond,
            is_suspect: false,
            is_broken_file: false,
        })
    }
}

pub fn absent(package: &str, detail: &str) -> Cause {
    Cause::Absent {
        packages: vec![package.into()],
        detail: Some(detail.into()),
    }
}
