//! Finds the overlays that have no method to replace.

use std::collections::BTreeSet;
use std::io;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Assembler, Installed, Resolved};
use crate::eval::found::{Origin, TableSource};
use crate::library::is_standard;
use crate::term::{Outside, Term, last_name, root};
use overlay_model::words::{count, list};
use overlay_model::{Cause, Cond, OverrideId, Stray, Subject, Ty};

enum Verdict {
    Alive,
    /// Why, and the builds in which that is known.
    Dead(String, Cond),
    Doubtful(String),
    /// Its function is in one of these packages, none of which is at hand.
    Missing(Vec<String>),
    /// Only Julia could tell.
    Unasked,
    OtherVersion,
}

impl Assembler<'_, '_> {
    pub(super) fn add_strays(
        &mut self,
        overlays: &[(OverrideId, Resolved)],
        methods: &[Resolved],
        installed: io::Result<Installed>,
    ) {
        let mut by_function: FxHashMap<&str, Vec<&Resolved>> = FxHashMap::default();
        for method in methods {
            by_function
                .entry(&method.calls.function)
                .or_default()
                .push(method);
        }
        let (mut missing, mut of_missing, mut unasked, mut elsewhen) = (BTreeSet::new(), 0, 0, 0);
        let mut reported = FxHashSet::default();
        for (id, overlay) in overlays {
            let origin = overlay.definition.origin;
            let methods = by_function
                .get(&*overlay.calls.function)
                .map_or(&[][..], Vec::as_slice);
            let is_ours = usize::from(self.packages[origin.package].in_workspace);
            match self.verdict(*id, overlay, methods, installed.as_ref().ok()) {
                Verdict::Alive => {}
                Verdict::Dead(reason, cond) => self.add_stray(*id, origin, reason, cond),
                Verdict::Doubtful(why) if reported.insert(origin.place) => {
                    self.add_doubtful(*id, origin, why)
                }
                Verdict::Doubtful(_) => {}
                Verdict::Missing(packages) => {
                    of_missing += is_ours;
                    missing.extend(packages.into_iter().filter(|_| is_ours == 1));
                }
                Verdict::Unasked => unasked += is_ours,
                Verdict::OtherVersion => elsewhen += is_ours,
            }
        }
        let tables = self
            .found
            .tables
            .values()
            .filter(|it| it.source == TableSource::Missing);
        let unseen_tables: BTreeSet<&str> = tables.map(|it| it.path.as_str()).collect();
        let remarks = &mut self.model.remarks;
        if !unseen_tables.is_empty() {
            let tables = list(&Vec::from_iter(unseen_tables));
            remarks.push(format!(
                "what other packages put in {tables} was not read: the source is not at hand"
            ));
        }
        if of_missing > 0 {
            let packages = list(&missing.iter().map(String::as_str).collect::<Vec<_>>());
            remarks.push(format!(
                "not checked for `dead-override`: {} of functions from {packages}, whose source is not at hand; \
                 add its folder to the paths, or run `Pkg.instantiate()`",
                count(of_missing, "override"),
            ));
        }
        match installed {
            Ok(julia) if elsewhen > 0 => remarks.push(format!(
                "not checked for `dead-override`: {} for other versions than the installed Julia {}",
                count(elsewhen, "override"),
                julia.version,
            )),
            Err(error) if unasked > 0 => {
                let why = match error.kind() {
                    io::ErrorKind::NotFound => "`julia` is not installed".to_owned(),
                    _ => format!("`julia` failed ({error})"),
                };
                remarks.push(format!(
                    "{why}, so {} of Base and the standard library went unchecked for `dead-override`, \
                     and only their commonest types are known",
                    count(unasked, "override"),
                ));
            }
            _ => {}
        }
    }

    fn verdict(
        &self,
        id: OverrideId,
        overlay: &Resolved,
        methods: &[&Resolved],
        julia: Option<&Installed>,
    ) -> Verdict {
        let function = &overlay.calls.function;
        let callee = match &overlay.definition.callee {
            Term::Apply(head, _) => head,
            callee => callee,
        };
        match callee {
            Term::Function(_) => self.of_package(overlay, methods),
            Term::Outside(name) if overlay.calls.is_unseen => {
                self.undefined(id, overlay, name, julia)
            }
            _ if is_standard(function) => self.of_library(id, overlay, methods, julia),
            _ => Verdict::Alive,
        }
    }

    /// A function with no methods waits for overlays, and an overlay may add one for new types.
    /// So only a number of arguments that no method takes is a fault.
    fn of_package(&self, overlay: &Resolved, methods: &[&Resolved]) -> Verdict {
        let function = &overlay.calls.function;
        let module = function
            .rsplit_once('.')
            .and_then(|it| self.found.modules.get(it.0));
        let Some(module) = module.filter(|it| it.package != overlay.definition.origin.package)
        else {
            return Verdict::Alive;
        };
        let shape = |it: &Resolved| {
            let untyped = it.calls.types.iter().map(|ty| match ty {
                Ty::Rest { .. } => Ty::Rest {
                    each: Box::new(Ty::Any),
                    count: Box::new(Ty::Any),
                },
                _ => Ty::Any,
            });
            Ty::Tuple(untyped.collect())
        };
        let ours = shape(overlay);
        if methods.iter().any(|it| !shape(it).is_disjoint(&ours)) {
            return Verdict::Alive;
        }
        let own: Vec<_> = methods
            .iter()
            .filter(|it| it.definition.origin.package == module.package)
            .collect();
        if own.is_empty() {
            return Verdict::Alive;
        }
        let name = last_name(function);
        let examples = own.iter().map(|it| format!("{name}{}", it.definition.text));
        let has = methods_words(own.len(), &examples.take(3).collect::<Vec<_>>());
        let reason = format!(
            "no method takes {}: {has}",
            count(overlay.calls.types.len(), "argument")
        );
        match module.has_gaps
            || module.mentioned.contains(name)
            || self.found.unread_methods.contains(name)
        {
            true => Verdict::Doubtful(format!("of those that could be read, {reason}")),
            false => Verdict::Dead(reason, Cond::ALWAYS),
        }
    }

    fn undefined(
        &self,
        id: OverrideId,
        overlay: &Resolved,
        name: &Outside,
        julia: Option<&Installed>,
    ) -> Verdict {
        let open: Vec<&str> = self.library.open_paths(name).map(|it| root(it)).collect();
        let home = name
            .sought_in
            .as_ref()
            .and_then(|it| Some((it, self.found.modules.get(it)?)));
        let is_asked_of_other =
            home.is_some_and(|it| it.1.package != overlay.definition.origin.package);
        let lacks = |module: &str| format!("`{module}` does not define `{}`", name.name());
        match (home, &open[..]) {
            (Some((module, coverage)), [])
                if coverage.has_gaps || coverage.mentioned.contains(name.name()) =>
            {
                Verdict::Doubtful(format!(
                    "{} in the code that could be evaluated",
                    lacks(module)
                ))
            }
            (Some((module, _)), []) if is_asked_of_other => {
                Verdict::Dead(lacks(module), Cond::ALWAYS)
            }
            (Some((module, _)), []) => self.on_installed(id, julia, || {
                Some(format!(
                    "neither `{module}` nor Base defines `{}`",
                    name.name()
                ))
            }),
            (None, []) => self.on_installed(id, julia, || {
                Some(format!("`{}` is not defined", name.paths[0]))
            }),
            (Some((module, _)), _) if is_asked_of_other => Verdict::Doubtful(format!(
                "{}, unless it has it from {}",
                lacks(module),
                list(&open)
            )),
            _ if is_standard(&overlay.calls.function) => Verdict::Unasked,
            _ => Verdict::Missing(vec![root(&overlay.calls.function).to_owned()]),
        }
    }

    fn of_library(
        &self,
        id: OverrideId,
        overlay: &Resolved,
        methods: &[&Resolved],
        julia: Option<&Installed>,
    ) -> Verdict {
        self.on_installed(id, julia, || {
            let matches = self
                .library
                .matches(&overlay.definition.signature)
                .filter(|it| !it.any)?;
            let tuple = |it: &Resolved| Ty::Tuple(it.calls.types.clone());
            let is_apart = methods
                .iter()
                .all(|it| tuple(it).is_disjoint(&tuple(overlay)));
            is_apart.then(|| {
                format!(
                    "no method takes these arguments: {}",
                    methods_words(matches.methods, &matches.examples)
                )
            })
        })
    }

    fn on_installed(
        &self,
        id: OverrideId,
        julia: Option<&Installed>,
        reason: impl FnOnce() -> Option<String>,
    ) -> Verdict {
        let Some(julia) = julia else {
            return Verdict::Unasked;
        };
        let (builds, cond) = (&self.conditions.builds, self.model.overrides[id].cond);
        if !builds.possible(builds.and(cond, julia.cond)) {
            return Verdict::OtherVersion;
        }
        match reason() {
            None => Verdict::Alive,
            // The test may be there to keep it from this Julia.
            Some(reason) if self.conditions.is_opaque(cond) => Verdict::Doubtful(format!(
                "on Julia {}, {reason}; but it is under a test that could not be evaluated",
                julia.version
            )),
            Some(reason) => Verdict::Dead(reason, julia.cond),
        }
    }

    fn add_stray(&mut self, id: OverrideId, origin: Origin, reason: String, known_in: Cond) {
        let it = &self.model.overrides[id];
        self.model.strays.push(Stray {
            name: overlay_model::words::overridden(&self.model, it),
            table: it.table,
            unit: it.unit,
            place: origin.place,
            cond: self.conditions.builds.and(it.cond, known_in),
            waivers: Vec::new(),
            name_is_written: false,
            reason: Some(reason),
        });
    }

    fn add_doubtful(&mut self, id: OverrideId, origin: Origin, why: String) {
        let name = overlay_model::words::overridden(&self.model, &self.model.overrides[id]);
        self.add_unread(origin, Subject::Target(name), Cause::Inconclusive(why));
    }
}

fn methods_words(number: usize, examples: &[String]) -> String {
    let examples = list(&examples.iter().map(String::as_str).collect::<Vec<_>>());
    match number {
        0 => "the function has none".to_owned(),
        1 => format!("the only one is {examples}"),
        2 | 3 => format!("there are {examples}"),
        _ => format!("there are {number}, such as {examples}"),
    }
}
