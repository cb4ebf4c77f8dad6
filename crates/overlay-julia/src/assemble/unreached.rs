//! Overrides that are written down, and that evaluation never got to.
//!
//! This is the safety net under the evaluator. It searches the evaluated files for what was neither
//! reached nor ruled out: calls of wrapper macros, `include`s of files with such calls, and uses of
//! functions that defined an overlay elsewhere. Then it searches the packages' other files, which
//! nothing includes.

use std::path::{Path, PathBuf};

use overlay_model::{Cause, FileId, Model, Orphaned, Place, Subject};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::Program;
use crate::eval::found::{Found, Origin};
use crate::packages::PackageId;
use crate::sources::{Sources, beside};
use crate::syntax::Expr;

struct Sweep<'a, 'tree> {
    found: &'a Found,
    sources: &'a mut Sources<'tree>,
    /// The statements and macro calls that are already reported as unread.
    given_up: FxHashSet<Place>,
}

pub(super) fn lower(program: &Program, sources: &mut Sources, model: &mut Model) {
    let found = program.found;
    let given_up = found.unread.iter().map(|it| it.0.place).collect();
    let mut sweep = Sweep {
        found,
        sources,
        given_up,
    };
    // In these packages, the file that includes another may be one that was not read.
    let hides_includes = |it: &Subject| {
        matches!(
            it,
            Subject::Include | Subject::Loop | Subject::Remainder | Subject::File(_)
        )
    };
    let unsure = found.unread.iter().filter(|it| hides_includes(&it.1));
    let mut unsure: FxHashSet<PackageId> = unsure.map(|it| it.0.package).collect();
    let mut included = FxHashSet::default();
    for (file, package) in found.files_once() {
        let definers = sweep.uses_of_definers(file, package);
        for place in [sweep.calls(file), sweep.includes(file), definers].concat() {
            let origin = Origin::always(package, place);
            (model.unread).push(program.unread(origin, Subject::Reachability, Cause::NotFollowed));
        }
        sweep.add_included(sweep.sources.files[file].path.clone(), &mut included);
        unsure.extend(sweep.may_hide_include(file).then_some(package));
    }
    for (id, package) in program.packages.iter() {
        if !package.in_workspace || package.entry.is_none() || unsure.contains(&id) {
            continue;
        }
        let files = package.source_files(sweep.sources.tree);
        for path in files.iter().filter(|it| !included.contains(*it)) {
            let orphaned = match path.starts_with(package.dir.join("ext")) {
                true => Orphaned::UnlistedExtension,
                false => Orphaned::NotIncluded,
            };
            let Some(origin) = sweep.first_call(path).map(|it| Origin::always(id, it)) else {
                continue;
            };
            match sweep.may_load_any_file(id) {
                true => model.unread.push(program.unread(
                    origin,
                    Subject::Reachability,
                    Cause::NotFollowed,
                )),
                false => model.orphans.push(program.orphan(origin, orphaned)),
            }
        }
    }
}

impl Sweep<'_, '_> {
    fn may_hide_include(&self, file: FileId) -> bool {
        let may_include = |it: Place| self.sources.text(it).contains("include");
        (self.sources.parsed(file).faults.iter()).any(|it| it.unread.is_none_or(may_include))
    }

    /// Whether the package has an `evalfile`, or an `include` of a computed path that was not reached.
    fn may_load_any_file(&self, package: PackageId) -> bool {
        let is_open = &mut |expr: &Expr| match (expr.parts(), expr.place()) {
            (("call", [callee, .., path]), Some(place)) => {
                match callee.last_name().map(SmolStr::as_str) {
                    Some("include") => {
                        !matches!(path, Expr::Text(_)) && !self.found.reached.contains(&place)
                    }
                    name => name == Some("evalfile"),
                }
            }
            _ => false,
        };
        let mut files = self.found.files_once().filter(|it| it.1 == package);
        files.any(|(file, _)| {
            let text = &self.sources.files[file].text;
            (text.contains("include") || text.contains("evalfile"))
                && self
                    .sources
                    .parsed(file)
                    .statements
                    .iter()
                    .any(|it| it.contains(is_open))
        })
    }

    /// Adds `path` and all that it plainly includes.
    fn add_included(&mut self, path: PathBuf, paths: &mut FxHashSet<PathBuf>) {
        let mut pending = vec![path];
        while let Some(path) = pending.pop() {
            if !paths.contains(&path) && self.sources.tree.is_file(&path) {
                let file = self.sources.open(&path);
                let parsed = self.sources.parsed(file);
                pending.extend(parsed.includes.iter().map(|it| beside(&path, it)));
                paths.insert(path);
            }
        }
    }

    fn first_call(&mut self, path: &Path) -> Option<Place> {
        let text = self.sources.tree.read(path).ok()?;
        let file = (self.found.wrappers.may_be_in(&text)).then(|| self.sources.open(path))?;
        self.calls(file).first().copied()
    }

    fn is_settled(&self, expr: &Expr) -> bool {
        (expr.place())
            .is_none_or(|it| self.found.ruled_out.contains(&it) || self.given_up.contains(&it))
    }

    /// The calls of wrapper macros in `file` that were not reached.
    fn calls(&self, file: FileId) -> Vec<Place> {
        let is_wrapper = |name: &SmolStr| self.found.wrappers.contains(name);
        let mut calls = Vec::new();
        if !self
            .found
            .wrappers
            .may_be_in(&self.sources.files[file].text)
        {
            return calls;
        }
        for statement in &self.sources.parsed(file).statements {
            statement.walk(&mut |expr| {
                let Some(node) = expr.as_node().filter(|it| it.has_macro) else {
                    return false;
                };
                match expr.parts() {
                    _ if self.is_settled(expr) => false,
                    ("macro", _) => false,
                    // Without `eval`, a function can only return code to a macro.
                    _ if let Some((_, body)) = expr.as_method() => {
                        !body.is_deferred() && body.mentions(|it| matches!(it, "eval" | "@eval"))
                    }
                    ("macrocall", [name, ..]) if name.last_name().is_some_and(is_wrapper) => {
                        let is_reached = self.found.reached.contains(&node.place);
                        calls.extend((!is_reached).then_some(node.place));
                        is_reached
                    }
                    _ => true,
                }
            });
        }
        calls
    }

    /// The calls in `file` that were not reached, and that call or pass on a defining function.
    fn uses_of_definers(&self, file: FileId, package: PackageId) -> Vec<Place> {
        let text = &self.sources.files[file].text;
        let definers = self
            .found
            .definers
            .iter()
            .filter(|it| it.0 == package && text.contains(&*it.1));
        let names = Vec::from_iter(definers.map(|it| &it.1));
        let mut uses = Vec::new();
        let parsed = self.sources.parsed(file);
        let mut pending = Vec::from_iter(parsed.statements.iter().filter(|_| !names.is_empty()));
        while let Some(expr) = pending.pop() {
            let is_name = |word: &str| names.iter().any(|it| *it == word);
            if self.is_settled(expr) || (expr.is_deferred() && !expr.mentions(is_name)) {
                continue;
            }
            let (head, parts) = expr.parts();
            let is_definer = |it: &Expr| it.last_name().is_some_and(|it| names.contains(&it));
            if matches!(head, "call" | "broadcast") && parts.iter().any(is_definer) {
                uses.extend(expr.place().filter(|it| !self.found.reached.contains(it)));
            }
            match expr.as_method() {
                _ if matches!(head, "macro" | "quote") => {}
                Some((_, body)) => pending.push(body),
                None => pending.extend(parts),
            }
        }
        uses
    }

    /// The `include`s in `file` that were not reached, and that lead to a call of a wrapper macro.
    fn includes(&mut self, file: FileId) -> Vec<Place> {
        let (parsed, mut calls) = (self.sources.parsed(file), Vec::new());
        for statement in (parsed.statements.iter()).filter(|_| !parsed.includes.is_empty()) {
            statement.walk(&mut |expr| {
                let is_open = !expr.is_deferred() && !self.is_settled(expr);
                let place = (expr.place()).filter(|it| is_open && !self.found.reached.contains(it));
                calls.extend(place.and_then(|place| Some((place, expr.included_path()?))));
                is_open
            });
        }
        calls.retain(|(_, path)| {
            let mut paths = FxHashSet::default();
            self.add_included(beside(&self.sources.files[file].path, path), &mut paths);
            paths.iter().any(|path| {
                let file = self.sources.open(path);
                (self.found.wrappers).may_be_in(&self.sources.files[file].text)
            })
        });
        calls.into_iter().map(|(place, _)| place).collect()
    }
}
