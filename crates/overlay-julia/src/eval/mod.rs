//! Works out what loading the packages would define, without running them.
//!
//! It follows top-level code, macros and helper functions as far as constants go, and touches
//! nothing outside itself. What it cannot know is [`Value::Unknown`]. Both arms of a test that
//! depends on the build are followed, each under its condition.

mod builtins;
mod calls;
mod collections;
mod compare;
mod control;
mod definitions;
mod dictionaries;
mod effects;
mod expr;
pub mod found;
mod imports;
mod loops;
mod macros;
mod modules;
mod overlays;
mod quote;
mod reflection;
mod scope;
mod stacks;
mod types;
mod value;

use std::path::Path;
use std::rc::Rc;

use la_arena::{Arena, ArenaMap};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::conditions::Conditions;
use super::library::Library;
use super::packages::{Package, PackageId};
use super::sources::Sources;
use super::syntax::Expr;
use definitions::{Function, Method};
use found::{Doubt, DoubtKind, Found, Origin, TableId};
use modules::{Module, ModuleId};
use overlay_model::{Cond, FileId, Place};
use scope::Context;
use value::Value;

const STEPS_PER_STATEMENT: u64 = 2_000_000;
/// A statement gets only this many until it shows that it has to do with overlays.
const STEPS_PER_PLAIN_STATEMENT: u64 = 300_000;
/// All statements together get this many steps, and more for each byte of source.
const STEPS_PER_RUN: u64 = 10_000_000;
const STEPS_PER_BYTE: u64 = 4;
/// Expressions, calls, expansions and files that are being evaluated at once.
const MAX_DEPTH: u32 = 1500;

/// Why evaluation was given up.
enum Stop {
    /// A guess at what a helper returns has led nowhere.
    Guess,
    Limit(&'static str),
}

type Result<T = Value> = std::result::Result<T, Stop>;

/// Where evaluation stands. It is put back when evaluation is given up.
#[derive(Clone)]
struct Flow {
    package: PackageId,
    /// The builds that get here.
    live: Cond,
    jumps: control::Jumps,
    depth: u32,
    /// The step at which the guess that is under way is given up.
    guess_until: Option<u64>,
    /// Inside code that leads to overlays, helpers are followed to the end.
    is_thorough: bool,
    /// The range of an enclosing loop whose values are not known.
    blind_loop: Option<Place>,
    /// The outermost macro call that is being expanded, and the builds that reach it.
    site: Option<(Place, Cond)>,
    type_variables: Vec<(SmolStr, Value)>,
}

impl Flow {
    fn start(package: PackageId, live: Cond, depth: u32) -> Flow {
        Flow {
            package,
            live,
            jumps: control::Jumps::default(),
            depth,
            guess_until: None,
            is_thorough: false,
            blind_loop: None,
            site: None,
            type_variables: Vec::new(),
        }
    }
}

/// The steps of the statement that is being evaluated.
#[derive(Default)]
struct Budget {
    start: u64,
    matters: bool,
    statement: Option<Expr>,
}

struct Evaluator<'a, 'tree> {
    packages: &'a Arena<Package>,
    sources: &'a mut Sources<'tree>,
    conditions: &'a mut Conditions,
    library: &'a mut Library,
    found: Found,
    flow: Flow,
    modules: Arena<Module>,
    /// The scope in which each package's own module is defined.
    roots: ArenaMap<PackageId, ModuleId>,
    functions: Arena<Function>,
    /// Every ordinary method, by its function's name.
    methods: FxHashMap<SmolStr, Vec<Rc<Method>>>,
    tables_by_path: FxHashMap<SmolStr, TableId>,
    /// What [`Expr::Value`] refers to.
    embedded: Vec<Value>,
    /// What each test comes to in the builds that met it.
    narrowed: FxHashMap<(Cond, Cond), Cond>,
    including: Vec<FileId>,
    counter: u32,
    steps: u64,
    statement: Budget,
    run_until: u64,
}

pub fn evaluate(
    packages: &Arena<Package>,
    sources: &mut Sources,
    conditions: &mut Conditions,
    library: &mut Library,
) -> Found {
    let read = || packages.iter().filter(|(_, package)| package.is_read);
    let Some((first, _)) = read().next() else {
        return Found::default();
    };
    let mut extensions = Vec::new();
    for (id, package) in read() {
        let is_at_hand =
            |name: &String| package.dependencies.get(name).is_some_and(Option::is_some);
        let all = package.extensions(sources.tree).into_iter();
        extensions.extend(
            all.filter(|it| package.in_workspace || it.triggers.iter().all(is_at_hand))
                .map(|it| (id, it)),
        );
    }
    let entries = read().filter_map(|(_, package)| package.entry.clone());
    sources.prefetch(
        entries
            .chain(extensions.iter().map(|(_, it)| it.entry.clone()))
            .collect(),
    );
    let bytes: usize = sources.files.values().map(|file| file.text.len()).sum();
    let mut evaluator = Evaluator {
        packages,
        sources,
        conditions,
        library,
        found: Found::default(),
        flow: Flow::start(first, Cond::ALWAYS, 0),
        modules: Arena::new(),
        roots: ArenaMap::new(),
        functions: Arena::new(),
        methods: FxHashMap::default(),
        tables_by_path: FxHashMap::default(),
        embedded: Vec::new(),
        narrowed: FxHashMap::default(),
        including: Vec::new(),
        counter: 0,
        steps: 0,
        statement: Budget::default(),
        run_until: STEPS_PER_RUN + STEPS_PER_BYTE * bytes as u64,
    };
    for (id, _) in read() {
        evaluator.load(id);
    }
    for (id, extension) in &extensions {
        let weak = extension
            .triggers
            .iter()
            .filter(|it| !packages[*id].requires(it));
        let triggers: Vec<Cond> = weak.map(|it| evaluator.conditions.trigger(it)).collect();
        let live = evaluator.conditions.builds.all(triggers);
        let root = evaluator.new_root(*id);
        evaluator.entry(&extension.entry, root, live);
    }
    evaluator.find_stacks();
    evaluator.find_methods();
    evaluator.found.modules = evaluator
        .modules
        .into_iter()
        .map(|(_, it)| (it.path, it.coverage))
        .collect();
    evaluator.found
}

impl Evaluator<'_, '_> {
    /// The module of a package, evaluated first if need be.
    fn load(&mut self, id: PackageId) -> Option<Value> {
        let package = &self.packages[id];
        let entry = package.entry.as_ref().filter(|_| package.is_read)?;
        if !self.roots.contains_idx(id) {
            let root = self.new_root(id);
            self.roots.insert(id, root);
            self.entry(entry, root, Cond::ALWAYS);
        }
        self.own_binding(self.roots[id], &package.name)
    }

    fn entry(&mut self, path: &Path, root: ModuleId, live: Cond) {
        let start = Flow::start(self.modules[root].coverage.package, live, self.flow.depth);
        let outer = std::mem::replace(&mut self.flow, start);
        let file = self.sources.open(path);
        self.file(file, root);
        self.flow = outer;
    }

    fn file(&mut self, file: FileId, module: ModuleId) {
        let parsed = self.sources.parsed(file);
        self.found.files.push((file, self.flow.package));
        self.modules[module].coverage.has_gaps |= parsed.error.is_some();
        self.including.push(file);
        let site = self.flow.site.take();
        self.statements(&parsed.statements, module);
        self.flow.site = site;
        self.including.pop();
    }

    /// A statement that is given up costs only itself.
    fn statements(&mut self, statements: &[Expr], module: ModuleId) {
        let context = Context::top(module);
        for statement in statements {
            let live = self.flow.live;
            let (outcome, matters) =
                self.with_fresh_steps(Some(statement), |this| this.eval(statement, &context));
            self.flow.live = live;
            if let (Err(Stop::Limit(limit)), Some(place)) = (outcome, statement.place()) {
                self.modules[module].coverage.has_gaps = true;
                self.forget_changes(statement, &context);
                if matters || self.may_define(statement) {
                    self.doubt(place, DoubtKind::Limit(limit));
                }
            }
        }
    }

    fn may_define(&self, statement: &Expr) -> bool {
        self.mentions_wrapper(statement) || statement.mentions(|name| name == "include")
    }

    /// Also tells whether `work` was seen to have to do with overlays.
    fn with_fresh_steps<T>(
        &mut self,
        statement: Option<&Expr>,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> (Result<T>, bool) {
        let start = self.steps;
        let fresh = Budget {
            start,
            matters: false,
            statement: statement.cloned(),
        };
        let mut outer = std::mem::replace(&mut self.statement, fresh);
        let outcome = self.attempt(work);
        outer.start += self.steps - start;
        (
            outcome,
            std::mem::replace(&mut self.statement, outer).matters,
        )
    }

    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let before = self.flow.clone();
        work(self).inspect_err(|_| self.flow = before)
    }

    /// Gives `work` a few steps to find a value without meeting a test that it cannot decide.
    fn guess(
        &mut self,
        steps: u64,
        work: impl FnOnce(&mut Self) -> Result,
    ) -> Result<Option<Value>> {
        let outcome = self.attempt(|this| {
            let outer = this.flow.guess_until;
            this.flow.guess_until = outer.or(Some(this.steps + steps));
            let value = work(this)?;
            this.flow.guess_until = outer;
            Ok(value)
        });
        match outcome {
            Err(Stop::Guess) => Ok(None),
            other => other.map(Some),
        }
    }

    fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps as u64;
        let used = self.steps - self.statement.start;
        if used > STEPS_PER_PLAIN_STATEMENT
            && let Some(statement) = self.statement.statement.take()
        {
            self.statement.matters |= self.may_define(&statement);
        }
        let allowed = if self.statement.matters {
            STEPS_PER_STATEMENT
        } else {
            STEPS_PER_PLAIN_STATEMENT
        };
        match self.steps {
            now if now > self.run_until => Err(Stop::Limit("the limit on steps for the whole run")),
            _ if used > allowed => Err(Stop::Limit(
                "the limit of 2,000,000 steps for one statement",
            )),
            now if self.flow.guess_until.is_some_and(|it| now > it) => Err(Stop::Guess),
            _ => Ok(()),
        }
    }

    fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.spend(1)?;
        if self.flow.depth >= MAX_DEPTH {
            let limit = Stop::Limit("the limit of 1,500 nested expressions, calls and expansions");
            return Err(self.flow.guess_until.map_or(limit, |_| Stop::Guess));
        }
        self.flow.depth += 1;
        let outcome = work(self);
        self.flow.depth -= 1;
        outcome
    }

    fn fresh_number(&mut self) -> u32 {
        self.counter += 1;
        self.counter
    }

    fn origin(&self, place: Place) -> Origin {
        Origin {
            package: self.flow.package,
            place,
            cond: self.flow.live,
        }
    }

    /// `place` if the user wrote it inside the macro call that is being expanded, or else that call.
    fn written(&self, place: Place) -> Place {
        match self.flow.site {
            Some((site, _)) if !site.contains(place) => site,
            _ => place,
        }
    }

    fn doubt(&mut self, place: Place, kind: DoubtKind) {
        let (place, kind) = match self.flow.blind_loop {
            Some(range) => (range, DoubtKind::Loop),
            None => (self.written(place), kind),
        };
        self.found.doubts.push(Doubt {
            origin: self.origin(place),
            kind,
        });
    }
}
