//! The signatures of ordinary methods: when each is read, and which of them are kept.
//!
//! A signature is read where it is defined, since a global that it names may change later. Where
//! none can, a dependency's methods of its own functions are read only if they turn out to matter.
//! So are signatures that name no type, such as those of a C library's wrappers.
//! At the end, a method is kept if it bears on an overlay or could collide with another method.

use overlay_model::{Cause, Maker, Place, Subject};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::methods::filed_under;
use super::rivals::{Census, Counted};
use super::signatures::{Reading, read_method_signature};
use crate::eval::found::{Definition, Ordinary, Origin, Unexpanded};
use crate::eval::{Context, Interpreter, Stop, Value};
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
    entries: Vec<Candidate>,
    /// A local function is defined once for each place, however often that place runs.
    local_places: FxHashSet<Place>,
    /// Whether a signature was given up at a limit. One report stands for all.
    has_met_limit: bool,
}

struct Candidate {
    declaration: Declaration,
    origin: Origin,
    /// The path of its function or type, if a package at hand declares that.
    path: Option<SmolStr>,
    /// The last part of that, or of the name from outside.
    name: SmolStr,
    /// Whether it is written as `(f::Callable)(x)`. Its name is then that of the type.
    is_of_objects: bool,
    /// The package's or the extension's own module.
    home: SmolStr,
    /// The macro call around it that was not expanded, and so may make something else of it.
    under: Option<Unexpanded>,
    /// `None` until it is read.
    methods: Option<Box<[Definition]>>,
    /// Whether one of its methods names nothing that its `home` declares.
    is_foreign: bool,
}

impl Candidate {
    /// `None` if it is evaluated in a module that is not at hand, where its names mean anything.
    fn counted(&self, vm: &Interpreter) -> Option<Counted<'_>> {
        (!self.home.is_empty()).then(|| Counted {
            path: self.path.as_ref(),
            name: &self.name,
            home: &self.home,
            is_foreign: self.is_foreign,
            is_of_objects: self.is_of_objects,
            in_workspace: vm.packages[self.origin.package].in_workspace,
        })
    }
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
    let in_workspace = vm.packages[vm.frame.package].in_workspace;
    let can_wait = declaration.maker == Maker::DefaultConstructor
        || (!in_workspace && !vm.modules[declaration.context.module].has_type_in_variable)
        || declaration.signatures.iter().all(names_no_type);
    let mut entry = Candidate {
        name: callee.as_ref().map_or("", filed_under).into(),
        path,
        home: home.into(),
        is_of_objects: callee.is_none(),
        under: vm.frame.unexpanded.clone(),
        origin: vm.origin(place),
        declaration,
        methods: None,
        is_foreign: false,
    };
    let unknown_loop = vm.flow.unknown_loop.as_ref();
    let is_in_each_round = unknown_loop.is_some_and(|it| it.live == vm.flow.live);
    if !is_own || !can_wait || is_in_each_round {
        read(vm, &mut entry);
    }
    // Its signature is known, so it does not depend on the loop, and a second round overwrites it.
    if let (true, Some([method, ..])) = (is_in_each_round && in_workspace, entry.methods.as_deref())
        && entry.under.is_none()
        && !entry.path.as_deref().is_some_and(is_local)
    {
        let subject = Subject::Method(format!("{}{}", entry.name, method.text));
        let cause =
            Cause::Inconclusive("each round of a loop over unknown values defines it".into());
        vm.found.unread.push((entry.origin, subject, cause));
    }
    vm.methods.recorded.entries.push(entry);
}

fn names_no_type(signature: &Expr) -> bool {
    let ("call", [Expr::Symbol(_), parameters @ ..]) = signature.parts() else {
        return false;
    };
    (parameters.iter()).all(|it| it.as_symbol().is_some() || it.parts().0 == "parameters")
}

pub fn declared_path(callee: &Term) -> Option<&SmolStr> {
    match callee.body() {
        Term::Function(path) | Term::Declared(path, _) => Some(path),
        Term::Apply(head, _) => declared_path(head),
        _ => None,
    }
}

/// The function or type that a method for objects of the type `ty` is about.
fn called(ty: &Term) -> &Term {
    match ty.body() {
        Term::TypeOf(function) => function,
        Term::Apply(head, built) if filed_under(head) == "Type" => built.first().unwrap_or(ty),
        _ => ty,
    }
}

fn read(vm: &mut Interpreter, entry: &mut Candidate) {
    let (origin, budget) = (entry.origin, vm.budget);
    let Declaration {
        signatures,
        callee,
        context,
        ..
    } = &entry.declaration;
    let (mut methods, mut is_read) = (Vec::new(), true);
    let take = &mut |_: &mut Interpreter, reading: Reading| match reading {
        Ok(definitions) if methods.is_empty() => methods = definitions,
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
    if let Err(Stop::Limit(limit)) = outcome
        && vm.packages[origin.package].in_workspace
        && !std::mem::replace(&mut vm.methods.recorded.has_met_limit, true)
    {
        let cause = Cause::Limit(limit.into());
        vm.found.unread.push((origin, Subject::Remainder, cause));
    }
    // `(::Type{S})(x)` and `(::typeof(f))(x)` are other ways to write `S(x)` and `f(x)`.
    if let (true, Some(first)) = (entry.is_of_objects, methods.first()) {
        let callee = called(&first.callee);
        (entry.name, entry.path) = (filed_under(callee).into(), declared_path(callee).cloned());
    }
    entry.is_foreign = methods.iter().any(|it| is_foreign(it, &entry.home));
    entry.methods = Some(methods.into());
}

fn is_foreign(method: &Definition, home: &str) -> bool {
    let is_own = |it: &Term| match it {
        Term::Function(path) | Term::Declared(path, _) => root(path) == home,
        _ => false,
    };
    !method.signature.contains(&is_own)
}

/// Moves the methods that matter to what is found.
pub fn keep_methods(vm: &mut Interpreter) {
    let entries = std::mem::take(&mut vm.methods.recorded.entries);
    let overlays = vm.found.overlays.iter();
    let overridden = overlays.map(|it| filed_under(&it.definition.callee).into());
    let overridden: FxHashSet<SmolStr> = overridden.collect();
    let counted = Vec::from_iter(entries.iter().map(|it| it.counted(vm)));
    let mut census = Census::default();
    counted.iter().flatten().for_each(|it| census.add(*it));
    let may_collide = counted
        .iter()
        .map(|it| it.is_some_and(|it| census.may_collide(it)));
    let may_collide = Vec::from_iter(may_collide);
    for (number, (mut entry, may_collide)) in entries.into_iter().zip(may_collide).enumerate() {
        let name = entry.path.as_ref().unwrap_or(&entry.name);
        let may_collide = may_collide && !vm.found.with_deletions.contains(name);
        // An overlay of objects may be written with any of their types.
        let is_overridden =
            overridden.contains(&entry.name) || (entry.is_of_objects && !overridden.is_empty());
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
                under: entry.under.clone(),
            });
        }
    }
}

fn arity(method: &Definition) -> usize {
    method.signature.body().children().len()
}
