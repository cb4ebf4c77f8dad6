//! Reports the macros that are given the name of a file with declarations, which no module has.
//! A procedural macro can read such a file while it runs.

use std::path::{Path, PathBuf};

use overlay_cargo::PackageId;
use overlay_model::{Cause, Cond, Subject};
use rustc_hash::{FxHashMap, FxHashSet};

use super::orphans;
use super::vocabulary::Vocabulary;
use crate::items::{Items, modules};
use crate::text::imports::NamePath;
use crate::text::invocations::{Form, invocations, is_standard};
use crate::text::lexer::{Cursor, Kind, string_value};
use crate::text::{self, Span};

pub(super) fn report(items: &mut Items, known: &Vocabulary, packages: &[PackageId]) {
    let mut templates = FxHashMap::from_iter(orphans::unreached_files(items, known, packages));
    let reached: FxHashSet<&Path> = modules::files(items).collect();
    for (package, path) in &items.survey.templates {
        let declares = |text: String| {
            let mut words = known.finder().find(&text, Span::whole(&text));
            words.any(|(word, _)| known.kind(word, *package).is_some())
        };
        if packages.contains(package)
            && !reached.contains(&**path)
            && items.tree.read(path).is_ok_and(declares)
        {
            templates.entry(*package).or_default().push(path.clone());
        }
    }
    for &package in packages {
        if let Some(templates) = templates.get(&package) {
            report_in_package(items, package, templates);
        }
    }
}

fn report_in_package(items: &mut Items, package: PackageId, templates: &[PathBuf]) {
    let names = FxHashMap::from_iter(
        templates
            .iter()
            .filter_map(|it| Some((it.file_name()?.to_str()?, it))),
    );
    let mut found = Vec::new();
    for file in items.survey.files_of(package) {
        let Some(text) = file
            .text
            .as_ref()
            .filter(|text| names.keys().any(|it| text.contains(it)))
        else {
            continue;
        };
        for (callee, name, template) in named_files(text) {
            let template = template.rsplit('/').next().and_then(|it| names.get(it));
            found.extend(template.map(|it| (file.path.clone(), callee, name, items.shown(it))));
        }
    }
    let Some(&krate) = items.project.crates(package, items.tree).first() else {
        return;
    };
    for (file, callee, name, template) in found {
        if let Ok(source) = items.sources.open(&file, &items.survey, items.tree) {
            let cause =
                Cause::MacroFailed(format!("it may read `{template}`, which has declarations"));
            let place = items.sources.place(source, callee);
            (items.unread).add(
                krate,
                place,
                Cond::ALWAYS,
                (Subject::MacroCall(name), cause),
            );
        }
    }
}

/// Each string among the arguments of a macro that is not a standard one, with the macro's path and
/// its name as findings show it.
fn named_files(text: &str) -> Vec<(Span, String, String)> {
    let mut found = Vec::new();
    for it in invocations(text, text::code(text)) {
        let path = NamePath::read(text, it.path);
        let mut cursor = Cursor::new(text, Span::new(it.path.end as usize, text.len()));
        cursor.eat_operator("!");
        let Some(arguments) = cursor.eat_group().filter(|_| !is_standard(path.last())) else {
            continue;
        };
        let name = format!(
            "{}{}",
            path.last(),
            if it.form == Form::Call { "!" } else { "" }
        );
        // What stands in brackets of its own belongs to code that the macro is given.
        let mut inside = cursor.enter(arguments);
        let literals = std::iter::from_fn(|| (!inside.is_done()).then(|| inside.bump()));
        let strings = literals
            .filter(|it| it.kind == Kind::Literal)
            .filter_map(|it| string_value(it.span.of(text)));
        found.extend(strings.map(|string| (it.path, name.clone(), string)));
    }
    found
}
