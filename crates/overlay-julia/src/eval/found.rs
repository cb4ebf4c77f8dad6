//! What evaluation finds.

use la_arena::{Arena, Idx};
use overlay_model::{Cause, Cond, FileId, Place, Subject};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::effects::Wrappers;
use crate::packages::PackageId;
use crate::term::Term;

pub type TableId = Idx<Table>;

#[derive(Default)]
pub struct Found {
    pub tables: Arena<Table>,
    tables_by_path: FxHashMap<SmolStr, TableId>,
    pub overlays: Vec<Overlay>,
    /// The ordinary methods of functions that have the name of an overridden one.
    pub methods: Vec<Definition>,
    /// The ordinary methods that could collide with another, in the order of their definitions.
    pub ordinary: Vec<Ordinary>,
    /// The builds in which a package loads one of its dependencies.
    pub loads: FxHashMap<(PackageId, PackageId), Cond>,
    /// The platforms on which a package stops its own loading with an error.
    pub refused_platforms: Vec<(PackageId, Cond)>,
    pub stacks: Vec<Stack>,
    /// What could not be evaluated, and why.
    pub unread: Vec<(Origin, Subject, Cause)>,
    /// The `eval`s of unknown code whose source was searched and names no overlay. The code may still
    /// come out of a collection, so they count in a package that has tables or overlays.
    pub unknown_evals: Vec<Origin>,
    /// The unread macro calls that are given a method of another module's function, as a wrapper is.
    pub given_foreign_method: FxHashSet<Place>,
    /// The extensions of dependencies, which only a package that loads their triggers answers for.
    pub extensions: Vec<LoadedExtension>,
    /// The types of the fields of the structs that bear on an overlay. `None` where not known.
    pub fields: FxHashMap<SmolStr, Vec<Option<Term>>>,
    pub files: Vec<(FileId, PackageId)>,
    pub modules: FxHashMap<SmolStr, Coverage>,
    /// Functions with an ordinary method whose signature could not be evaluated, by name.
    pub unread_methods: FxHashSet<SmolStr>,
    /// Functions that may have lost a method to `Base.delete_method`: by path, or by name if from outside.
    pub with_deletions: FxHashSet<SmolStr>,
    pub structs: Vec<SmolStr>,
    pub mutable_types: FxHashSet<SmolStr>,
    pub wrappers: Wrappers,
    /// The functions that defined an overlay when a package called them, by name.
    pub definers: FxHashSet<(PackageId, SmolStr)>,
    /// The macro calls, `include`s and calls of defining functions that were evaluated.
    pub reached: FxHashSet<Place>,
    /// The code that no build runs.
    pub ruled_out: FxHashSet<Place>,
}

impl Found {
    /// The evaluated files. One that is included twice comes once.
    pub fn files_once(&self) -> impl Iterator<Item = (FileId, PackageId)> {
        let mut seen = FxHashSet::default();
        (self.files.iter().copied()).filter(move |it| seen.insert(it.0))
    }

    /// The table at `path`, which is added if it is new.
    pub fn table(&mut self, path: SmolStr, origin: Origin, source: TableSource) -> TableId {
        let entry = self.tables_by_path.entry(path.clone());
        *entry.or_insert_with(|| {
            self.tables.alloc(Table {
                path,
                origin,
                source,
            })
        })
    }
}

#[derive(Clone, Copy)]
pub struct Origin {
    pub package: PackageId,
    pub place: Place,
    pub cond: Cond,
}

impl Origin {
    pub fn always(package: PackageId, place: Place) -> Origin {
        let cond = Cond::ALWAYS;
        Origin {
            package,
            place,
            cond,
        }
    }
}

pub struct Table {
    pub path: SmolStr,
    /// Its first use, if its package is not at hand.
    pub origin: Origin,
    pub source: TableSource,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TableSource {
    Declared,
    /// It is named, and its package is not at hand.
    Missing,
}

#[derive(Clone)]
pub struct Definition {
    pub origin: Origin,
    /// A tuple of the callee's type and the arguments', inside its `where`s.
    pub signature: Term,
    pub callee: Term,
    /// The arguments' types as written, such as `(::Float32, ::Any...)`.
    pub text: String,
}

pub struct Ordinary {
    pub definition: Definition,
    /// The same for the methods that one evaluation of one definition makes.
    pub declaration: u32,
    pub maker: overlay_model::Maker,
    /// The package's or the extension's own module.
    pub home: SmolStr,
    /// Whether it names nothing that `home` declares.
    pub is_foreign: bool,
    /// The macro call around it that was not expanded, and so may drop or change it.
    pub under: Option<Unexpanded>,
}

pub struct Overlay {
    pub definition: Definition,
    pub table: TableId,
    /// The builds that reach the macro call, whichever way it then expands.
    pub reached: Cond,
    /// Where it starts by calling itself with its own arguments.
    pub recursion: Option<Place>,
    /// Whether it passes its own function to another, which may run the ordinary method.
    pub hands_on: bool,
    pub takes_keywords: bool,
    /// The macro call around it that was not expanded, and so may drop or change it.
    pub under: Option<Unexpanded>,
}

#[derive(Clone)]
pub struct Unexpanded {
    pub name: SmolStr,
    pub place: Place,
    /// Whether the code is in a file that the macro's argument includes, and not in the argument itself.
    pub is_in_file: bool,
}

pub struct LoadedExtension {
    pub package: PackageId,
    pub triggers: Vec<PackageId>,
    pub files: Vec<FileId>,
}

pub struct Stack {
    pub name: String,
    pub module: SmolStr,
    pub origin: Origin,
    pub tables: Vec<TableId>,
}

/// How sure it is that a module has no names but those that were seen.
#[derive(Clone)]
pub struct Coverage {
    pub package: PackageId,
    /// Code that could define anything was not evaluated.
    pub has_gaps: bool,
    /// A package's macro was not expanded, and may have defined names that it made up.
    pub has_unexpanded_macros: bool,
    /// Names given to macros that were not expanded.
    pub mentioned: FxHashSet<SmolStr>,
}

impl Coverage {
    /// Whether code that was not evaluated may define `name` or add a method to it.
    pub fn may_define(&self, name: &str) -> bool {
        self.has_gaps || self.has_unexpanded_macros || self.mentioned.contains(name)
    }
}
