//! What could not be evaluated or parsed.

use overlay_model::{Cause, Model, Place, Subject};
use rustc_hash::FxHashSet;

use super::Program;
use crate::eval::found::Origin;
use crate::eval::record::stacks::HOOKS;
use crate::library::is_standard;
use crate::packages::PackageId;
use crate::sources::Sources;
use crate::term::{last_name, root};

/// After this many in one file, more say nothing new.
const MAX_FAULTS: usize = 20;

pub(super) fn lower(program: &Program, sources: &Sources, model: &mut Model) {
    let mut seen = FxHashSet::default();
    let found = program.found;
    let overlays = found.overlays.iter().map(|it| it.definition.origin);
    let with_overlays: FxHashSet<PackageId> = (overlays
        .chain(found.tables.values().map(|it| it.origin)))
    .map(|it| it.package)
    .collect();
    let evals = found
        .unknown_evals
        .iter()
        .filter(|it| with_overlays.contains(&it.package));
    let evals =
        Vec::from_iter(evals.map(|&it| (it, Subject::Call("eval".into()), Cause::Computed)));
    for (origin, subject, cause) in found.unread.iter().chain(&evals) {
        if program.conditions.builds.possible(program.cond(*origin))
            && !is_plain_macro_of_trigger(program, *origin, subject, cause)
            && seen.insert(origin.place)
        {
            (model.unread).push(program.unread(*origin, subject.clone(), cause.clone()));
        }
    }
    add_parse_errors(program, sources, model);
}

/// No command installs an extension's trigger, so extensions are checked without one as far as that
/// is certain. Where no package has a table, its macro counts only if it is used as a wrapper is.
fn is_plain_macro_of_trigger(
    program: &Program,
    origin: Origin,
    subject: &Subject,
    cause: &Cause,
) -> bool {
    let (found, package) = (program.found, &program.packages[origin.package]);
    let is_trigger = |it: &String| package.dependencies.contains_key(it) && !package.requires(it);
    let (Subject::MacroCall(name), Cause::Absent { packages, .. }) = (subject, cause) else {
        return false;
    };
    let may_be_wrapper =
        found.wrappers.contains(name) || found.given_foreign_method.contains(&origin.place);
    found.tables.is_empty() && !may_be_wrapper && packages.iter().all(is_trigger)
}

/// Any broken statement of the workspace may define a method. In a dependency, one matters only if
/// it has a word that bears on a table.
fn add_parse_errors(program: &Program, sources: &Sources, model: &mut Model) {
    let mut words = FxHashSet::from_iter(HOOKS.into_iter().chain(["include"]));
    words.extend(model.overrides.values().filter_map(|it| {
        let path = &model.functions[it.function].name;
        (!is_standard(path) && root(path) != model.units[it.unit].name).then(|| last_name(path))
    }));
    let matters = |&unread: &Place| {
        let text = sources.text(unread);
        let mut written = text.split(|c: char| !(c.is_alphanumeric() || c == '_' || c == '!'));
        program.found.wrappers.may_be_in(text) || written.any(|it| words.contains(it))
    };
    for (file, package) in program.found.files_once() {
        for fault in sources.parsed(file).faults.iter().take(MAX_FAULTS) {
            if program.packages[package].in_workspace || fault.unread.as_ref().is_none_or(matters) {
                let (origin, cause) = (
                    Origin::always(package, fault.stopped),
                    Cause::Syntax(fault.why.clone()),
                );
                let name = sources.files[file].path.file_name().unwrap_or_default();
                let subject = match fault.unread {
                    Some(_) => Subject::PartOfFile,
                    None => Subject::File(name.to_string_lossy().into()),
                };
                (model.unread).push(program.unread(origin, subject, cause));
            }
        }
    }
}

/// A label on a whole loop or block would fill the screen.
pub(super) fn label_first_lines(sources: &Sources, model: &mut Model) {
    let unread = model.unread.iter_mut().map(|it| &mut it.place);
    for place in unread.chain(model.orphans.iter_mut().map(|it| &mut it.place)) {
        let line = sources.text(*place).lines().next().unwrap_or_default();
        place.end = place.start + line.len() as u32;
    }
}
