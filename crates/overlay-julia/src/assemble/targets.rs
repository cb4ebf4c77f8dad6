//! Searches for a method that each overlay replaces.

use std::io;

use overlay_model::words::{count, overridden};
use overlay_model::{Candidates, Cause, Cond, Lack, Model, Subject, Ty, Unmatched};
use rustc_hash::FxHashMap;

use super::Program;
use super::consult::Installed;
use super::overrides::Overrides;
use super::resolve::Resolved;
use crate::library::is_standard;
use crate::term::{Outside, Term, root};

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
    /// No build on the installed Julia has the overlay.
    OtherVersion,
}

struct TargetSearch<'a> {
    program: &'a Program<'a>,
    overlay: &'a Resolved<'a>,
    /// The builds that have the overlay.
    cond: Cond,
    /// The packages' methods of its function.
    methods: &'a [&'a Resolved<'a>],
    julia: Option<&'a Installed>,
}

pub(super) fn lower(
    program: &Program,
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
    let mut for_other_versions = 0;
    for (id, overlay) in &overrides.all {
        let (origin, cond) = (overlay.definition.origin, model.overrides[*id].cond);
        let methods = by_function.get(&*overlay.calls.function);
        let search = TargetSearch {
            program,
            overlay,
            cond,
            methods: methods.map_or(&[], Vec::as_slice),
            julia: installed.as_ref().ok(),
        };
        let cause = match (search.run(), &installed) {
            (
                Outcome::Lacks {
                    lack,
                    known_in,
                    is_complete,
                },
                _,
            ) => {
                let cond = program.conditions.builds.and(cond, known_in);
                let unmatched = Unmatched {
                    id: *id,
                    cond,
                    lack,
                    is_complete,
                };
                model.dispatch.unmatched.push(unmatched);
                continue;
            }
            (Outcome::OtherVersion, _) => {
                for_other_versions += usize::from(program.packages[origin.package].in_workspace);
                continue;
            }
            (Outcome::Absent(packages), _) => Cause::Absent {
                packages,
                detail: None,
            },
            (Outcome::Unasked, Err(error)) => super::consult::unasked(error),
            (Outcome::Found | Outcome::Unasked, _) => continue,
        };
        let subject = Subject::Target(overridden(model, &model.overrides[*id]));
        model.unread.push(program.unread(origin, subject, cause));
    }
    if let (Ok(julia), 1..) = (installed, for_other_versions) {
        let overrides = count(for_other_versions, "override");
        model.remarks.push(format!("not compared with the methods of the installed Julia {}: {overrides} for other versions", julia.version));
    }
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
            _ if is_standard(&self.overlay.calls.function) => self.on_installed(self.in_library()),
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
        let own = methods.filter(|it| it.definition.origin.package == module.package);
        let shown = own
            .clone()
            .map(|it| format!("{name}{}", it.definition.text));
        let methods = Candidates {
            count: own.count(),
            examples: shown.take(3).collect(),
        };
        let arguments = self.overlay.calls.types.len();
        Some(Outcome::Lacks {
            lack: Lack::Arity { arguments, methods },
            known_in: Cond::ALWAYS,
            is_complete: !module.may_define(name) && !found.unread_methods.contains(name),
        })
    }

    fn unresolved(&self, name: &Outside) -> Outcome {
        let open = self.program.library.open_paths(name).map(|it| root(it));
        let (standard, absent): (Vec<&str>, Vec<&str>) = open.partition(|it| is_standard(it));
        if !absent.is_empty() {
            return Outcome::Absent(absent.into_iter().map(String::from).collect());
        }
        if !standard.is_empty() {
            return Outcome::Unasked;
        }
        let Some(module) = &name.sought_in else {
            return self.on_installed(Some(Lack::Path(name.paths[0].to_string())));
        };
        let lack = Lack::Name {
            module: module.to_string(),
            name: name.name().to_owned(),
        };
        let coverage = self.program.found.modules.get(module);
        let is_complete = coverage.is_some_and(|it| !it.may_define(name.name()));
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

    fn in_library(&self) -> Option<Lack> {
        let matches = (self.program.library).matches(&self.overlay.definition.signature)?;
        let tuple = |it: &Resolved| Ty::Tuple(it.calls.types.clone());
        let is_apart = |it: &&Resolved| tuple(it).is_disjoint(&tuple(self.overlay));
        (!matches.any && self.methods.iter().all(is_apart)).then(|| {
            Lack::Types(Candidates {
                count: matches.methods,
                examples: matches.examples.clone(),
            })
        })
    }

    /// For what only the installed Julia's answers show.
    fn on_installed(&self, lack: Option<Lack>) -> Outcome {
        let (Some(julia), conditions) = (self.julia, self.program.conditions) else {
            return Outcome::Unasked;
        };
        if !(conditions.builds).possible(conditions.builds.and(self.cond, julia.cond)) {
            return Outcome::OtherVersion;
        }
        // A test that was not evaluated may be there to keep it from this Julia.
        lack.map_or(Outcome::Found, |lack| Outcome::Lacks {
            lack,
            known_in: julia.cond,
            is_complete: !conditions.is_opaque(self.cond),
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
