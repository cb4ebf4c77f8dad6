//! Modules, and what a global name means in each.

use la_arena::Idx;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};

use super::found::Coverage;
use super::scope::Context;
use super::value::Value;
use super::{Evaluator, Result};
use crate::packages::PackageId;
use crate::syntax::Expr;
use crate::term::Outside;
use overlay_model::Cond;

/// Imports that one lookup may pass through.
const MAX_HOPS: usize = 256;

pub type ModuleId = Idx<Module>;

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
    pub coverage: Coverage,
}

pub enum Global {
    /// With the builds that define it.
    Own(Value, Cond),
    Imported(Value),
    /// Imported from a module at hand, which may define it only later.
    Forwarded(ModuleId, SmolStr),
}

/// One lookup.
#[derive(Default)]
struct Search {
    hops: usize,
    /// The paths that the name would have in the modules that are used but not at hand.
    elsewhere: Vec<SmolStr>,
}

impl Evaluator<'_, '_> {
    pub(super) fn new_root(&mut self, package: PackageId) -> ModuleId {
        self.new_module("".into(), None, package)
    }

    fn new_module(
        &mut self,
        path: SmolStr,
        parent: Option<ModuleId>,
        package: PackageId,
    ) -> ModuleId {
        self.modules.alloc(Module {
            path,
            parent,
            born: self.flow.live,
            globals: FxHashMap::default(),
            usings: Vec::new(),
            reexports: Vec::new(),
            exported: FxHashSet::default(),
            public: FxHashSet::default(),
            unexpanded: Vec::new(),
            coverage: Coverage {
                package,
                has_gaps: false,
                mentioned: FxHashSet::default(),
            },
        })
    }

    pub(super) fn path_in(&self, module: ModuleId, name: &str) -> SmolStr {
        match self.modules[module].path.as_str() {
            "" => name.into(),
            path => format_smolstr!("{path}.{name}"),
        }
    }

    pub(super) fn module(&mut self, name: &Expr, body: &Expr, context: &Context) -> Result {
        let Some(name) = context.unescape(name).0.as_symbol() else {
            return Ok(Value::Unknown);
        };
        let parent = context.target;
        let id = self.new_module(self.path_in(parent, name), Some(parent), self.flow.package);
        self.set_global(parent, name, Value::Module(id));
        self.set_global(id, name, Value::Module(id));
        self.modules[id].exported.insert(name.clone());
        self.statements(body.parts().1, id);
        Ok(Value::Module(id))
    }

    pub(super) fn own_binding(&self, module: ModuleId, name: &str) -> Option<Value> {
        match self.modules[module].globals.get(name)? {
            Global::Own(value, _) => Some(value.clone()),
            _ => None,
        }
    }

    pub(super) fn set_global(&mut self, module: ModuleId, name: &SmolStr, value: Value) {
        let (old, defined) = match self.modules[module].globals.get(name) {
            Some(Global::Own(old, defined)) => (Some(old.clone()), *defined),
            Some(_) => (Some(self.global(module, name)), Cond::ALWAYS),
            None => (None, Cond::NEVER),
        };
        let value = self.updated(old, value, self.modules[module].born);
        let defined = self.conditions.builds.or(defined, self.flow.live);
        self.modules[module]
            .globals
            .insert(name.clone(), Global::Own(value, defined));
    }

    pub(super) fn global(&self, module: ModuleId, name: &SmolStr) -> Value {
        self.look_up(module, name, &mut 0)
    }

    fn look_up(&self, id: ModuleId, name: &SmolStr, hops: &mut usize) -> Value {
        *hops += 1;
        let module = &self.modules[id];
        match module.globals.get(name) {
            _ if *hops > MAX_HOPS => return Value::Unknown,
            Some(Global::Own(value, _) | Global::Imported(value)) => return value.clone(),
            Some(Global::Forwarded(from, name)) => return self.look_up(*from, name, hops),
            None => {}
        }
        let mut search = Search::default();
        if let Some(exporter) = self.exporter(&module.usings, id, name, &mut search) {
            return self.look_up(exporter, name, hops);
        }
        match name.as_str() {
            "nothing" => return Value::Nothing,
            "Base" | "Core" | "Main" => return Value::outside(Outside::at(name.clone())),
            _ => {}
        }
        let paths = vec![format_smolstr!("Base.{name}")];
        let mut outside = Outside {
            paths,
            by_using: true,
            sought_in: None,
        };
        if self.library.meaning(&outside).is_none() {
            let imported = module
                .unexpanded
                .iter()
                .map(|it| format_smolstr!("{it}.{name}"));
            if name.starts_with('@') && !module.unexpanded.is_empty() {
                search.elsewhere.clear();
            }
            outside
                .paths
                .extend(search.elsewhere.into_iter().chain(imported));
            outside.sought_in = Some(module.path.clone());
        }
        Value::outside(outside)
    }

    /// The first of the `used` modules, or of those that they re-export, that exports `name`.
    fn exporter(
        &self,
        used: &[Value],
        user: ModuleId,
        name: &str,
        search: &mut Search,
    ) -> Option<ModuleId> {
        used.iter().find_map(|used| match used {
            Value::Module(id) if *id != user => {
                let module = &self.modules[*id];
                // A module can export a name that it has only through `using` the user.
                let is_circular = !module.globals.contains_key(name)
                    && module
                        .usings
                        .iter()
                        .any(|it| it.is_identical(&Value::Module(user)));
                if module.exported.contains(name) && !is_circular {
                    return Some(*id);
                }
                let may_export = module.coverage.has_gaps && !name.starts_with('@');
                search
                    .elsewhere
                    .extend(may_export.then(|| format_smolstr!("{}.{name}", module.path)));
                search.hops += module.reexports.len();
                (search.hops <= MAX_HOPS)
                    .then(|| self.exporter(&module.reexports, user, name, search))?
            }
            Value::Outside(module) => {
                let paths = module.paths.iter().map(|it| format_smolstr!("{it}.{name}"));
                search
                    .elsewhere
                    .extend(paths.take(MAX_HOPS.saturating_sub(search.elsewhere.len())));
                None
            }
            _ => None,
        })
    }

    /// What `names(module; all)` returns.
    pub(super) fn names(&self, id: ModuleId, all: bool) -> Vec<SmolStr> {
        let module = &self.modules[id];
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
