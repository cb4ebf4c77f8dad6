//! Modules, and what a global name means in each.

use std::cell::RefCell;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use la_arena::{Arena, ArenaMap, Idx};
use overlay_model::Cond;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};
use smol_str::{SmolStr, format_smolstr};

use super::found::Coverage;
use super::value::Value;
use crate::library::Library;
use crate::packages::PackageId;
use crate::term::{Outside, dotted};

/// Imports that one lookup may pass through.
const MAX_HOPS: usize = 256;

pub type ModuleId = Idx<Module>;

/// The paths of modules whose exports are not all known.
type OpenModules<'a> = SmallVec<[&'a SmolStr; 32]>;

pub struct Module {
    pub path: SmolStr,
    pub parent: Option<ModuleId>,
    pub born: Cond,
    pub globals: FxHashMap<SmolStr, Global>,
    pub usings: Vec<Value>,
    /// Modules whose exports it exports too.
    pub reexports: Vec<Value>,
    pub exported: FxHashSet<SmolStr>,
    pub public: FxHashSet<SmolStr>,
    /// Packages that are not at hand, and whose macros may have imported anything.
    pub unexpanded: Vec<SmolStr>,
    /// Counts the assignments that replaced a global, after which a test may come out differently.
    pub reassignments: u32,
    /// Whether a global that is not a constant has held a type.
    pub has_type_in_variable: bool,
    /// The names that `global` declared, which are its own even before they have a value.
    pub declared: FxHashSet<SmolStr>,
    pub coverage: Coverage,
    /// What each name that it does not define last came to. Thousands of signatures share one.
    outside: RefCell<FxHashMap<SmolStr, Arc<Outside>>>,
}

impl Module {
    /// A name that is Base's, or else may be in one of the `open` modules.
    fn outside_name<'a>(
        &'a self,
        name: &SmolStr,
        mut open: OpenModules<'a>,
        library: &Library,
    ) -> Arc<Outside> {
        let outside = |homes: &[&str], sought_in| {
            let paths = homes.iter().map(|home| match *home {
                "" => name.clone(),
                _ => dotted(home, name),
            });
            Arc::new(Outside {
                paths: paths.collect(),
                by_using: true,
                sought_in,
            })
        };
        let mut known = self.outside.borrow_mut();
        let known = (known.entry(name.clone())).or_insert_with(|| outside(&["Base"], None));
        if known.sought_in.is_none() && library.meaning(known).is_some() {
            return known.clone();
        }
        // A package whose macro was not expanded here is the likeliest home of another macro.
        if name.starts_with('@') && !self.unexpanded.is_empty() {
            open.clear();
        }
        let others = open.into_iter().take(MAX_HOPS).chain(&self.unexpanded);
        let mut homes: SmallVec<[&str; 32]> = smallvec!["Base"];
        homes.extend(others.map(SmolStr::as_str));
        // The part of the module that was not evaluated may define it.
        if self.coverage.has_gaps && !name.starts_with('@') {
            homes.push(&self.path);
        }
        let earlier = (known.paths.iter()).map(|it| &it[..it.len().saturating_sub(name.len() + 1)]);
        if known.sought_in.is_none() || !earlier.eq(homes.iter().copied()) {
            *known = outside(&homes, Some(self.path.clone()));
        }
        known.clone()
    }
}

pub enum Global {
    /// With the builds that define it.
    Own(Value, Cond),
    Imported(Value),
    /// Imported from a module at hand, which may define it only later.
    Forwarded(ModuleId, SmolStr),
}

#[derive(Default)]
pub struct Modules {
    all: Arena<Module>,
    /// The modules that were declared with each path.
    namesakes: FxHashMap<SmolStr, Vec<ModuleId>>,
    /// The scope in which each loaded package's own module is defined.
    pub roots: ArenaMap<PackageId, ModuleId>,
}

impl Index<ModuleId> for Modules {
    type Output = Module;

    fn index(&self, id: ModuleId) -> &Module {
        &self.all[id]
    }
}

impl IndexMut<ModuleId> for Modules {
    fn index_mut(&mut self, id: ModuleId) -> &mut Module {
        &mut self.all[id]
    }
}

impl Modules {
    /// A nameless module, in which a package's or an extension's entry file is evaluated.
    pub fn add_root(&mut self, package: PackageId, born: Cond) -> ModuleId {
        self.all.alloc(Module {
            path: "".into(),
            parent: None,
            born,
            globals: FxHashMap::default(),
            usings: Vec::new(),
            reexports: Vec::new(),
            exported: FxHashSet::default(),
            public: FxHashSet::default(),
            unexpanded: Vec::new(),
            reassignments: 0,
            outside: RefCell::default(),
            declared: FxHashSet::default(),
            has_type_in_variable: false,
            coverage: Coverage {
                package,
                has_gaps: false,
                has_unexpanded_macros: false,
                mentioned: FxHashSet::default(),
            },
        })
    }

    pub fn add(
        &mut self,
        name: &str,
        parent: ModuleId,
        package: PackageId,
        born: Cond,
    ) -> ModuleId {
        let id = self.add_root(package, born);
        (self[id].path, self[id].parent) = (self.path_in(parent, name), Some(parent));
        id
    }

    /// Numbers the path of a new module if it can be in one build with an earlier one of that path.
    pub fn tell_apart(&mut self, id: ModuleId, can_meet: impl Fn(Cond) -> bool) {
        let earlier = self.namesakes.entry(self.all[id].path.clone()).or_default();
        if earlier.iter().any(|&it| can_meet(self.all[it].born)) {
            self.all[id].path = format_smolstr!("{}({})", self.all[id].path, earlier.len() + 1);
        }
        earlier.push(id);
    }

    pub fn values(&self) -> impl Iterator<Item = &Module> {
        self.all.values()
    }

    pub fn coverage(&self) -> FxHashMap<SmolStr, Coverage> {
        let each = |it: &Module| (it.path.clone(), it.coverage.clone());
        self.values().map(each).collect()
    }

    pub fn path_in(&self, module: ModuleId, name: &str) -> SmolStr {
        match self[module].path.as_str() {
            "" => name.into(),
            path => dotted(path, name),
        }
    }

    pub fn own_binding(&self, module: ModuleId, name: &str) -> Option<Value> {
        match self[module].globals.get(name)? {
            Global::Own(value, _) => Some(value.clone()),
            _ => None,
        }
    }

    pub fn global(&self, module: ModuleId, name: &SmolStr, library: &Library) -> Value {
        self.look_up(module, name, library, &mut 0)
    }

    /// Like [`Modules::global`], but only for a name that some module at hand binds.
    pub fn bound(&self, id: ModuleId, name: &SmolStr, library: &Library) -> Option<Value> {
        let exports = |used: &Value| match used {
            Value::Module(it) => {
                self[*it].exported.contains(name) || !self[*it].reexports.is_empty()
            }
            _ => false,
        };
        (self[id].globals.contains_key(name) || self[id].usings.iter().any(exports))
            .then(|| self.global(id, name, library))
    }

    /// Julia's order: the module's own names and imports, its `using`s, then Base. A name that is
    /// not found keeps the paths that it would have in the modules that are not at hand.
    fn look_up(&self, id: ModuleId, name: &SmolStr, library: &Library, hops: &mut usize) -> Value {
        *hops += 1;
        let module = &self[id];
        match module.globals.get(name) {
            _ if *hops > MAX_HOPS => return Value::Unknown,
            Some(Global::Own(value, _) | Global::Imported(value)) => return value.clone(),
            Some(Global::Forwarded(from, name)) => return self.look_up(*from, name, library, hops),
            None => {}
        }
        let mut open = OpenModules::new();
        if let Some(exporter) = self.exporter(&module.usings, id, name, &mut open, &mut 0) {
            return self.look_up(exporter, name, library, hops);
        }
        match name.as_str() {
            "nothing" => return Value::Nothing,
            "Base" | "Core" | "Main" => return Value::outside(Outside::at(name.clone())),
            _ => {}
        }
        Value::Outside(module.outside_name(name, open, library))
    }

    /// The first of the `used` modules, or of those that they re-export, that exports `name`. Adds
    /// to `open` the paths of the ones on the way whose exports are not all known.
    fn exporter<'a>(
        &'a self,
        used: &'a [Value],
        user: ModuleId,
        name: &str,
        open: &mut OpenModules<'a>,
        hops: &mut usize,
    ) -> Option<ModuleId> {
        used.iter().find_map(|used| match used {
            Value::Module(id) if *id != user => {
                let module = &self[*id];
                // A module can export a name that it has only through `using` the user.
                let is_circular = || {
                    !module.globals.contains_key(name)
                        && module
                            .usings
                            .iter()
                            .any(|it| it.is_identical(&Value::Module(user)))
                };
                if module.exported.contains(name) && !is_circular() {
                    return Some(*id);
                }
                if module.coverage.has_gaps && !name.starts_with('@') {
                    open.push(&module.path);
                }
                *hops += module.reexports.len();
                (*hops <= MAX_HOPS)
                    .then(|| self.exporter(&module.reexports, user, name, open, hops))?
            }
            Value::Outside(module) => {
                open.extend(module.paths.iter());
                None
            }
            _ => None,
        })
    }

    /// What `names(module; all)` returns.
    pub fn names(&self, id: ModuleId, all: bool) -> Vec<SmolStr> {
        let module = &self[id];
        let own = module
            .globals
            .iter()
            .filter(|(_, it)| all && matches!(it, Global::Own(..)));
        let names = own
            .map(|(name, _)| name)
            .chain(&module.exported)
            .chain(&module.public);
        let mut names: Vec<SmolStr> = names.cloned().collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}
