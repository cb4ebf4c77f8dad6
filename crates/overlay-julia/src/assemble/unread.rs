//! What could not be evaluated or parsed.

use overlay_model::{Cause, Model, Place, Subject};
use rustc_hash::FxHashSet;

use super::Program;
use crate::eval::found::Origin;
use crate::eval::record::stacks::HOOKS;
use crate::library::is_standard;
use crate::sources::Sources;
use crate::term::{last_name, root};

pub(super) fn lower(program: &Program, sources: &Sources, model: &mut Model) {
    let mut seen = FxHashSet::default();
    for (origin, subject, cause) in &program.found.unread {
        if program.conditions.builds.possible(program.cond(*origin)) && seen.insert(origin.place) {
            (model.unread).push(program.unread(*origin, subject.clone(), cause.clone()));
        }
    }
    add_parse_errors(program, sources, model);
}

/// Broken code with no word that bears on a table is no concern of this tool.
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
        let parsed = sources.parsed(file);
        if let Some((place, why)) = &parsed.error
            && (parsed.unread.is_empty() || parsed.unread.iter().any(matters))
        {
            let (origin, cause) = (Origin::always(package, *place), Cause::Syntax(why.clone()));
            (model.unread).push(program.unread(origin, Subject::PartOfFile, cause));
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
