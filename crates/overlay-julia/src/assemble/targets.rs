//! Searches for a method that each overlay replaces.
//!
//! The search depends on where the function is: in an evaluated package, whose methods are all
//! known; in Base or the standard library, which the installed Julia has answered for; or nowhere
//! that was evaluated. A search that finds nothing also says whether it saw all that bears on it.

use std::collections::BTreeSet;
use std::io;

use overlay_model::words::{count, overridden};
use overlay_model::{Candidates, Cause, Cond, Lack, Model, Subject, Ty, Unmatched, closure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Program;
use super::consult::Installed;
use super::dispatch::is_for_own_type;
use super::overrides::Overrides;
use super::resolve::Resolved;
use super::usage::Usages;
use crate::eval::absent::{absent_behind, absent_homes};
use crate::eval::found::Definition;
use crate::library::is_standard;
use crate::packages::PackageId;
use crate::sources::Sources;
use crate::term::{Outside, Term, last_name, root};

/// How a search ended.
enum Outcome {
    Found,
    Lacks {
        lack: Lack,
        known_in: Cond,
        is_complete: bool,
    },
    /// The function may be in these packages, whose sources are not at hand.
    Absent(Vec<String>),
    /// Only Julia could tell.
    Unasked,
    /// No build with the installed Julia and the dependencies at hand has the overlay.
    OtherVersion,
}

struct TargetSearch<'a> {
    program: &'a Program<'a>,
    usages: &'a Usages<'a>,
    overlay: &'a Resolved<'a>,
    /// The builds that have the overlay.
    cond: Cond,
    /// The methods of its function, in the packages that its own can load.
    methods: &'a [&'a Resolved<'a>],
    julia: Option<&'a Installed>,
}

pub(super) fn lower(
    program: &Program,
    sources: &Sources,
    overrides: &Overrides,
    methods: &[Resolved],
    installed: io::Result<Installed>,
    model: &mut Model,
) {
    let mut by_function: FxHashMap<&str, Vec<&Resolved>> = FxHashMap::default();
    for method in methods {
        let function = &method.calls.function;
        by_function.entry(function).or_default().push(method);
    }
    let builds = &program.conditions.builds;
    let at_hand = program.conditions.with_versions_at_hand();
    let usages = Usages::new(program.found, sources);
    let mut known = FxHashMap::default();
    let (mut for_other_versions, mut last_found) = (0, None);
    for (id, overlay) in &overrides.all {
        let (origin, cond) = (overlay.definition.origin, model.overrides[*id].cond);
        let known =
            (known.entry(origin.package)).or_insert_with(|| known_to(program, origin.package));
        let methods = by_function.get(&*overlay.calls.function).into_iter();
        let methods =
            (methods.flatten().copied()).filter(|it| known.contains(&it.definition.origin.package));
        let search = TargetSearch {
            program,
            usages: &usages,
            overlay,
            cond,
            methods: &Vec::from_iter(methods),
            julia: installed.as_ref().ok(),
        };
        let outcome = match builds.possible(builds.and(cond, at_hand)) {
            true if last_found.is_some_and(|it| supplies_defaults(it, overlay)) => Outcome::Found,
            true => search.run(),
            false => Outcome::OtherVersion,
        };
        let cause = match outcome {
            Outcome::Found => {
                last_found = Some(overlay);
                continue;
            }
            Outcome::Lacks {
                lack,
                known_in,
                is_complete,
            } => {
                let cond = builds.all([cond, known_in, at_hand]);
                model.dispatch.unmatched.push(Unmatched {
                    id: *id,
                    cond,
                    lack,
                    is_complete,
                });
                continue;
            }
            Outcome::OtherVersion => {
                for_other_versions += usize::from(program.packages[origin.package].in_workspace);
                continue;
            }
            Outcome::Absent(packages) => Cause::Absent {
                packages,
                detail: None,
            },
            Outcome::Unasked => match &installed {
                Err(error) => super::consult::unasked(error),
                Ok(_) => continue,
            },
        };
        let subject = Subject::Target(overridden(model, &model.overrides[*id]));
        model.unread.push(program.unread(origin, subject, cause));
    }
    if for_other_versions > 0 {
        let overrides = count(for_other_versions, "override");
        model.remarks.push(format!("not compared with any method: {overrides} for other versions of Julia or of a dependency"));
    }
}

/// `package` and all that it depends on, triggers too. A verdict rests on these alone, so that it
/// does not change with what else is being checked.
fn known_to(program: &Program, package: PackageId) -> FxHashSet<PackageId> {
    let dependencies = |id: PackageId| program.packages[id].dependencies_at_hand();
    closure([package], dependencies).into_iter().collect()
}

/// Whether `shorter` comes from a default argument of `longer`, and so calls it.
fn supplies_defaults(shorter: &Resolved, longer: &Resolved) -> bool {
    let (first, second) = (&shorter.calls, &longer.calls);
    shorter.definition.origin.place == longer.definition.origin.place
        && first.function == second.function
        && first.types.len() < second.types.len()
}

/// `signature` with `Any` for each argument whose type Julia could not build by itself. If no method
/// of Julia's matches that, none matches the signature. `None` if there is no such argument.
pub fn widened(signature: &Term) -> Option<Term> {
    let is_foreign = |it: &Term| match it {
        Term::Outside(name) => !name.paths.iter().all(|it| is_standard(it)),
        other => matches!(
            other,
            Term::Declared(..) | Term::Unseen(..) | Term::Function(_)
        ),
    };
    let is_free = |it: &Term| it.contains(&|it| is_foreign(it) || matches!(it, Term::Variable(_)));
    let (callee, arguments) = signature.body().children().split_first()?;
    let arguments = arguments.iter().map(|it| match it {
        _ if !is_free(it) => it.clone(),
        Term::Vararg(_) => Term::Vararg(Vec::new()),
        _ => Term::Any,
    });
    let has_foreign = signature.count(is_foreign) > callee.count(is_foreign);
    has_foreign.then(|| Term::Tuple([callee.clone()].into_iter().chain(arguments).collect()))
}

impl TargetSearch<'_> {
    fn run(&self) -> Outcome {
        let callee = match &self.overlay.definition.callee {
            Term::Apply(head, _) => head,
            callee => callee,
        };
        match callee {
            Term::Function(path) => self.in_package(path).unwrap_or(Outcome::Found),
            Term::Outside(name) if self.overlay.calls.is_unseen => self.unresolved(name),
            _ if is_standard(&self.overlay.calls.function) => self.in_library(),
            _ => Outcome::Found,
        }
    }

    /// Only the number of arguments is compared, because an overlay may add a method for new types.
    fn in_package(&self, path: &str) -> Option<Outcome> {
        let (module, name) = path.rsplit_once('.')?;
        let (found, ours) = (self.program.found, untyped(self.overlay));
        let module = found.modules.get(module)?;
        let methods = self.methods.iter();
        if module.package == self.overlay.definition.origin.package
            || methods.clone().any(|it| !untyped(it).is_disjoint(&ours))
        {
            return None;
        }
        let (absent, has_all_types) = self.homes_of_types();
        if !absent.is_empty() {
            return Some(Outcome::Absent(Vec::from_iter(absent)));
        }
        let own = methods.filter(|it| it.definition.origin.package == module.package);
        let shown = own
            .clone()
            .map(|it| format!("{name}{}", it.definition.text));
        let methods = Candidates {
            count: own.count(),
            examples: shown.take(3).collect(),
        };
        let arguments = self.overlay.calls.types.len();
        let usage = self.usages.of(module.package, name, arguments);
        Some(Outcome::Lacks {
            lack: Lack::Arity {
                arguments,
                methods,
                usage,
            },
            known_in: Cond::ALWAYS,
            is_complete: has_all_types
                && !module.may_define(name)
                && !found.unread_methods.contains(name),
        })
    }

    fn unresolved(&self, name: &Outside) -> Outcome {
        let (packages, origin) = (self.program.packages, self.overlay.definition.origin);
        let coverage = (name.sought_in.as_ref()).and_then(|it| self.program.found.modules.get(it));
        let user = coverage.map_or(origin.package, |it| it.package);
        let open = self.program.library.open_paths(name).map(|it| root(it));
        let (standard, others): (Vec<&str>, Vec<&str>) = open.partition(|it| is_standard(it));
        let absent = others
            .iter()
            .flat_map(|it| absent_behind(packages, user, it));
        let absent = Vec::from_iter(BTreeSet::from_iter(absent));
        if !absent.is_empty() {
            return Outcome::Absent(absent);
        }
        if !standard.is_empty() {
            return Outcome::Unasked;
        }
        let Some(module) = &name.sought_in else {
            let lack = Lack::Path(name.paths[0].to_string());
            // A package that is at hand and was not evaluated has only been searched for overlays.
            return match others.is_empty() {
                true => self.on_installed(Some(lack)),
                false => Outcome::Lacks {
                    lack,
                    known_in: Cond::ALWAYS,
                    is_complete: false,
                },
            };
        };
        let lack = Lack::Name {
            module: module.to_string(),
            name: name.name().to_owned(),
        };
        let is_complete =
            others.is_empty() && coverage.is_some_and(|it| !it.may_define(name.name()));
        // A name that the overlay's own module lacks may be in another version's Base.
        match coverage.is_some_and(|it| it.package == self.overlay.definition.origin.package) {
            true if is_complete => self.on_installed(Some(lack)),
            _ => Outcome::Lacks {
                lack,
                known_in: Cond::ALWAYS,
                is_complete,
            },
        }
    }

    fn in_library(&self) -> Outcome {
        let (library, signature) = (self.program.library, &self.overlay.definition.signature);
        let tuple = |it: &Resolved| Ty::Tuple(it.calls.types.clone());
        let is_apart = |it: &&Resolved| tuple(it).is_disjoint(&tuple(self.overlay));
        let matches = library
            .matches(signature)
            .or_else(|| library.matches(&widened(signature)?));
        // A package may give Base's function a method that only its own types have, on the device.
        let Some(matches) = matches.filter(|it| {
            !it.any
                && !is_for_own_type(self.program, self.overlay)
                && self.methods.iter().all(is_apart)
        }) else {
            return self.on_installed(None);
        };
        let (absent, is_complete) = self.homes_of_types();
        let lack = Lack::Types(Candidates {
            count: matches.methods,
            examples: matches.examples.clone(),
        });
        match self.on_installed(Some(lack)) {
            Outcome::Lacks { .. } if !absent.is_empty() => Outcome::Absent(Vec::from_iter(absent)),
            Outcome::Lacks {
                lack,
                known_in,
                is_complete: is_here,
            } => Outcome::Lacks {
                lack,
                known_in,
                is_complete: is_complete && is_here,
            },
            other => other,
        }
    }

    /// A method for a type would be in the type's package. Gives those of the arguments' packages
    /// that are absent, and whether all were evaluated in full.
    fn homes_of_types(&self) -> (BTreeSet<String>, bool) {
        let Definition {
            signature,
            origin,
            callee,
            ..
        } = self.overlay.definition;
        let Program {
            found,
            packages,
            library,
            ..
        } = self.program;
        let name = last_name(&self.overlay.calls.function);
        let (mut absent, mut is_complete) = (BTreeSet::new(), true);
        signature.visit(&mut |term| match term {
            Term::Outside(it) if term != callee && library.meaning(it).is_none() => {
                absent.extend(absent_homes(packages, origin.package, it));
                is_complete = false;
            }
            Term::Declared(path, _) => {
                let module = path.rsplit_once('.').and_then(|it| found.modules.get(it.0));
                is_complete &= module.is_none_or(|it| !it.may_define(name))
                    && !found.unread_methods.contains(name);
            }
            _ => {}
        });
        (absent, is_complete)
    }

    /// For what only the installed Julia's answers show.
    fn on_installed(&self, lack: Option<Lack>) -> Outcome {
        let (Some(julia), conditions) = (self.julia, self.program.conditions) else {
            return Outcome::Unasked;
        };
        if !(conditions.builds).possible(conditions.builds.and(self.cond, julia.cond)) {
            return Outcome::OtherVersion;
        }
        // Base has some names and methods on one platform only.
        let builds = &conditions.builds;
        let is_here = || builds.possible(builds.and(self.cond, conditions.is_host()));
        lack.map_or(Outcome::Found, |lack| Outcome::Lacks {
            lack,
            known_in: julia.cond,
            is_complete: is_here(),
        })
    }
}

fn untyped(method: &Resolved) -> Ty {
    let any = || Box::new(Ty::Any);
    let untyped = method.calls.types.iter().map(|ty| match ty {
        Ty::Rest { .. } => Ty::Rest {
            each: any(),
            count: any(),
        },
        _ => Ty::Any,
    });
    Ty::Tuple(untyped.collect())
}
