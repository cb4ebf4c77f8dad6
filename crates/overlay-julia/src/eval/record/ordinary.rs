//! The signatures of ordinary methods: when each is read, and which of them are kept.
//!
//! A signature is read where it is defined, since a global that it names may change later. Those
//! that name no type, such as a C library's wrappers, are read only if they turn out to matter.
//! At the end, a method is kept if it bears on an overlay or could collide with another method.

use overlay_model::{Maker, Place};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::methods::filed_under;
use super::signatures::{Reading, read_method_signature};
use crate::eval::found::{Definition, Ordinary, Origin};
use crate::eval::{Context, Interpreter, Value};
use crate::syntax::{Expr, Signature};
use crate::term::{Term, root};

/// One definition in the source. Its methods never overwrite each other.
pub struct Declaration {
    pub signatures: Vec<Expr>,
    /// What the signatures' callee stands for, without its type parameters.
    pub callee: Value,
    pub context: Context,
    pub place: Place,
    pub maker: Maker,
}

#[derive(Default)]
pub struct Recorded {
    entries: Vec<Entry>,
    /// A local function is defined once for each place, however often that place runs.
    local_places: FxHashSet<Place>,
}

struct Entry {
    declaration: Declaration,
    origin: Origin,
    /// The path of its function or type, if a package at hand declares that.
    path: Option<SmolStr>,
    /// The last part of that, or of the name from outside.
    name: SmolStr,
    /// The package's or the extension's own module.
    home: SmolStr,
    /// A macro that was not expanded may make something else of it.
    is_certain: bool,
    /// `None` until it is read.
    methods: Option<Vec<Definition>>,
    /// Whether one of its methods names nothing that its `home` declares.
    is_foreign: bool,
}

/// Whether a function's path is that of a local function.
fn is_local(path: &str) -> bool {
    let number = path.split_once(".#").map(|it| it.1);
    number.is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()))
}

pub fn record(vm: &mut Interpreter, declaration: Declaration) {
    let (callee, place) = (declaration.callee.term(), declaration.place);
    let path = callee.as_ref().and_then(declared_path).cloned();
    let recorded = &mut vm.methods.recorded;
    if path.as_deref().is_some_and(is_local) && !recorded.local_places.insert(place) {
        return;
    }
    let home = root(&vm.modules[declaration.context.target].path);
    let is_own = path.as_ref().is_some_and(|it| root(it) == home);
    let can_wait = declaration.maker == Maker::DefaultConstructor
        || declaration.signatures.iter().all(names_no_type);
    let mut entry = Entry {
        name: callee.as_ref().map_or("", filed_under).into(),
        path,
        home: home.into(),
        // With no home, it is evaluated in a module that is not at hand.
        is_certain: vm.frame.unexpanded.is_none() && !home.is_empty(),
        origin: vm.origin(place),
        declaration,
        methods: None,
        is_foreign: false,
    };
    if !is_own || !can_wait {
        read(vm, &mut entry);
    }
    vm.methods.recorded.entries.push(entry);
}

fn names_no_type(signature: &Expr) -> bool {
    let ("call", [Expr::Symbol(_), parameters @ ..]) = signature.parts() else {
        return false;
    };
    (parameters.iter()).all(|it| it.as_symbol().is_some() || it.parts().0 == "parameters")
}

fn declared_path(callee: &Term) -> Option<&SmolStr> {
    match callee.body() {
        Term::Function(path) | Term::Declared(path, _) => Some(path),
        Term::Apply(head, _) => declared_path(head),
        _ => None,
    }
}

fn read(vm: &mut Interpreter, entry: &mut Entry) {
    let (origin, budget) = (entry.origin, vm.budget);
    let Declaration {
        signatures,
        callee,
        context,
        ..
    } = &entry.declaration;
    let (mut methods, mut is_read) = (Vec::new(), true);
    let take = &mut |_: &mut Interpreter, reading: Reading| match reading {
        Ok(definitions) => methods.extend(definitions),
        Err(_) => is_read = false,
    };
    let (outcome, _) = budget.statement(false, || {
        vm.at_top_level(origin.package, origin.cond, |vm| {
            signatures.iter().try_for_each(|it| {
                let signature = Signature::of(it);
                read_method_signature(vm, &signature, callee, origin.place, context, take).map(drop)
            })
        })
    });
    if outcome.is_err() || !is_read {
        vm.found.unread_methods.insert(entry.name.clone());
    }
    // `(::Type{S})(x)` and `(::typeof(f))(x)` are other ways to write `S(x)` and `f(x)`.
    if let (true, Some(first)) = (entry.name.is_empty(), methods.first()) {
        first
            .callee
            .visit(&mut |it| entry.path = entry.path.take().or(declared_path(it).cloned()));
    }
    entry.is_foreign = methods.iter().any(|it| is_foreign(it, &entry.home));
    entry.methods = Some(methods);
}

fn is_foreign(method: &Definition, home: &str) -> bool {
    let is_own = |it: &Term| match it {
        Term::Function(path) | Term::Declared(path, _) => root(path) == home,
        _ => false,
    };
    method.signature.count(is_own) == 0
}

/// Counts that tell which methods could have a rival, without comparing signatures.
#[derive(Default)]
struct Census {
    /// Declarations in the workspace, for each function or type that is at hand.
    in_workspace: FxHashMap<SmolStr, u32>,
    /// For each name: the homes of its methods, and those of its foreign methods.
    homes: FxHashMap<SmolStr, [Homes; 2]>,
}

#[derive(Default)]
enum Homes {
    #[default]
    None,
    One(SmolStr),
    Several,
}

impl Homes {
    fn add(&mut self, home: &SmolStr) {
        *self = match self.has_other_than(home) {
            true => Homes::Several,
            false => Homes::One(home.clone()),
        };
    }

    fn has_other_than(&self, home: &str) -> bool {
        match self {
            Homes::None => false,
            Homes::One(only) => only != home,
            Homes::Several => true,
        }
    }
}

impl Census {
    fn add(&mut self, entry: &Entry, in_workspace: bool) {
        if let Some(path) = entry.path.as_ref().filter(|_| in_workspace) {
            *self.in_workspace.entry(path.clone()).or_default() += 1;
        }
        let [all, foreign] = self.homes.entry(entry.name.clone()).or_default();
        all.add(&entry.home);
        if entry.is_foreign {
            foreign.add(&entry.home);
        }
    }

    /// Of two modules' methods with one signature, the one that is loaded later is foreign.
    fn may_collide(&self, entry: &Entry, in_workspace: bool) -> bool {
        let [all, foreign] = &self.homes[&entry.name];
        let has_company = |path| entry.name.is_empty() || self.in_workspace[path] > 1;
        (in_workspace && (entry.is_foreign || entry.path.as_ref().is_none_or(has_company)))
            || foreign.has_other_than(&entry.home)
            || (entry.is_foreign && all.has_other_than(&entry.home))
    }
}

/// Moves the methods that matter to what is found.
pub fn keep_methods(vm: &mut Interpreter) {
    let entries = std::mem::take(&mut vm.methods.recorded.entries);
    let overlays = vm.found.overlays.iter();
    let overridden = overlays.map(|it| filed_under(&it.definition.callee).into());
    let mut overridden: FxHashSet<SmolStr> = overridden.collect();
    // Objects that are called have no name to tell them apart by.
    overridden.extend((!overridden.is_empty()).then(SmolStr::default));
    let packages = vm.packages;
    let in_workspace = |it: &Entry| packages[it.origin.package].in_workspace;
    let mut census = Census::default();
    for entry in entries.iter().filter(|it| it.is_certain) {
        census.add(entry, in_workspace(entry));
    }
    for (number, mut entry) in entries.into_iter().enumerate() {
        let is_overridden = overridden.contains(&entry.name);
        let may_collide = entry.is_certain && census.may_collide(&entry, in_workspace(&entry));
        if entry.methods.is_none() && (is_overridden || may_collide) {
            read(vm, &mut entry);
        }
        let methods = entry.methods.unwrap_or_default();
        if is_overridden {
            vm.found.methods.extend(methods.iter().cloned());
        }
        let longest = methods.iter().map(arity).max();
        for definition in methods.into_iter().filter(|_| may_collide) {
            let maker = match entry.declaration.maker {
                Maker::Definition if Some(arity(&definition)) < longest => Maker::DefaultArgument,
                maker => maker,
            };
            vm.found.ordinary.push(Ordinary {
                is_foreign: is_foreign(&definition, &entry.home),
                definition,
                home: entry.home.clone(),
                declaration: number as u32,
                maker,
            });
        }
    }
}

fn arity(method: &Definition) -> usize {
    method.signature.body().children().len()
}
