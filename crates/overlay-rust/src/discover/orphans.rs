//! Files that hold declarations, and that no module tree reaches.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use overlay_cargo::{CrateId, PackageId};
use overlay_model::{Cause, Orphaned, Subject};
use rustc_hash::{FxHashMap, FxHashSet};

use super::vocabulary::Vocabulary;
use crate::items::{ItemId, Items, ScopeKind, modules, unread};
use crate::sources::SourceId;
use crate::survey::SurveyedFile;
use crate::text::attributes::{self, split_at_commas};
use crate::text::lexer::{Cursor, flat, words};
use crate::text::outline::{Item, Shape, Surroundings, outline};
use crate::text::{self, Span};

/// An override in such a file, or an item that may hold some.
pub struct Orphan {
    pub orphaned: Orphaned,
    pub krate: CrateId,
    pub source: SourceId,
    pub name: Span,
    /// The entries of its attribute's `allow(..)`.
    pub allow: Vec<Span>,
}

/// By package.
pub(super) fn unreached_files(
    items: &Items,
    known: &Vocabulary,
    packages: &[PackageId],
) -> Vec<(PackageId, Vec<PathBuf>)> {
    let reached: FxHashSet<&Path> = modules::files(items).collect();
    // A module may reach the file through a symbolic link.
    let real =
        LazyCell::new(|| FxHashSet::from_iter(reached.iter().flat_map(|it| it.canonicalize())));
    let is_unreached = |file: &&SurveyedFile| {
        let declares = |text: &str| known.holds_declarations(file.package, text, text::code(text));
        file.may_declare()
            && !reached.contains(&*file.path)
            && file.text.as_ref().is_some_and(|text| declares(text))
            && !file.path.canonicalize().is_ok_and(|it| real.contains(&it))
    };
    let by_package = packages.iter().map(|&package| {
        let files = items.survey.files_of(package).iter().filter(is_unreached);
        (package, Vec::from_iter(files.map(|file| file.path.clone())))
    });
    by_package.filter(|it| !it.1.is_empty()).collect()
}

pub(super) fn opaque_calls(items: &Items, krate: CrateId) -> Vec<ItemId> {
    let is_opaque =
        |&id: &ItemId| items.item(id).shape == Shape::MacroCall && !items.is_expanded(id);
    (items.crates[&krate].items.iter().copied().filter(is_opaque)).collect()
}

pub(super) fn find(items: &mut Items, known: &Vocabulary, packages: &[PackageId]) -> Vec<Orphan> {
    let broken = items.unread.facts.iter().filter(|it| it.is_broken_text());
    let broken = FxHashSet::from_iter(broken.map(|it| items.project.krate(it.krate).package));
    let mut orphans = Vec::new();
    for (package, files) in unreached_files(items, known, packages) {
        // Of a dependency only the library is known, and a broken file may have the `mod`.
        if !items.project.package(package).is_member || broken.contains(&package) {
            continue;
        }
        let crates = modules::open_package(items, package);
        let (data, calls) = (
            named_as_data(items, package),
            named_in_calls(items, &crates),
        );
        for path in files {
            let relative = path.strip_prefix(&items.project.package(package).dir);
            let folders = relative.unwrap_or(&path).ancestors();
            if (folders.chain(path.file_name().map(Path::new))).any(|name| data.contains(name)) {
                continue;
            }
            let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
            let names = [module_name(&path), format!("{}/", folder.display())];
            if let Some(&call) = names.iter().find_map(|name| calls.get(name)) {
                let subject = Subject::PossibleModule(items.shown(&path));
                unread::at_name(items, call, (subject, Cause::OtherUnread)).always_matters();
            } else if let Some(&krate) = crates.first()
                && let Ok(source) = items.sources.open(&path, &items.survey, items.tree)
            {
                let text = &items.sources[source].text;
                let found = overrides_in(known, package, text, text::code(text), None);
                orphans.extend(found.into_iter().map(|(item, arguments)| {
                    let bang = if item.shape == Shape::MacroCall {
                        "!"
                    } else {
                        ""
                    };
                    let orphaned = Orphaned::UndeclaredModule {
                        item: format!("{}{bang}", item.name.of(text)),
                        module: module_name(&path),
                    };
                    Orphan {
                        orphaned,
                        krate,
                        source,
                        name: item.name,
                        allow: allow_entries(text, arguments),
                    }
                }));
            }
        }
    }
    orphans
}

/// The file names and folders that the package's strings name, as with `trybuild`'s cases or
/// `include_str!`. Those hold text that is not meant to be part of a crate.
fn named_as_data(items: &Items, package: PackageId) -> FxHashSet<PathBuf> {
    let mut names = FxHashSet::default();
    for text in items
        .survey
        .files_of(package)
        .iter()
        .flat_map(|it| &it.text)
    {
        for string in strings(text, text::code(text)).filter(|it| !it.contains("rerun-if")) {
            let path = Path::new(string.trim_start_matches('/'));
            let is_file = path.extension().is_some_and(|it| it == "rs");
            names.extend(path.file_name().filter(|_| is_file).map(PathBuf::from));
            let is_specific =
                |it: &&Path| it.components().nth(1).is_some() && !it.starts_with("src");
            names.extend((path.ancestors().take(16).filter(is_specific)).map(PathBuf::from));
        }
    }
    names
}

/// The words and the folders, as `name/`, in the macro calls that could not be expanded.
fn named_in_calls(items: &Items, crates: &[CrateId]) -> FxHashMap<String, ItemId> {
    let mut names = FxHashMap::default();
    for call in crates.iter().flat_map(|&krate| opaque_calls(items, krate)) {
        if items.scopes[items.scope_of(call)].kind == ScopeKind::Module {
            let (text, arguments) = (items.text(call), items.item(call).inside());
            let folders = strings(&text, arguments)
                .filter_map(|it| Some(format!("{}/", Path::new(it).file_name()?.display())));
            let named = words(&text, arguments).map(String::from).chain(folders);
            names.extend(named.map(|name| (name, call)));
        }
    }
    names
}

/// Each with the arguments of its attribute, which are `of_module` for the functions of a module
/// that has one.
fn overrides_in(
    known: &Vocabulary,
    package: PackageId,
    text: &str,
    span: Span,
    of_module: Option<Span>,
) -> Vec<(Item, Span)> {
    let mut found = Vec::new();
    for item in outline(text, span, Surroundings::Block).items {
        let attributes = attributes::outer(text, item.attributes).into_iter();
        let mut ours = attributes.filter(|it| known.kind(it.name, package).is_some());
        let own = ours.find(|it| words(text, it.arguments).any(|word| word == "table"));
        let own = own.map(|it| it.arguments);
        match (item.shape, item.content) {
            (Shape::Function, _) if let Some(arguments) = own.or(of_module) => {
                found.push((item, arguments))
            }
            (Shape::Module | Shape::Function, Some(body)) => {
                found.extend(overrides_in(known, package, text, body, own))
            }
            (Shape::MacroCall | Shape::Constant, _)
                if known.holds_declarations(package, text, item.proper()) =>
            {
                found.push((item, Span::default()))
            }
            _ => {}
        }
    }
    found
}

fn allow_entries(text: &str, arguments: Span) -> Vec<Span> {
    let lists = split_at_commas(text, arguments).filter_map(|argument| {
        let mut cursor = Cursor::new(text, argument);
        cursor.eat_word("allow").then(|| cursor.eat_group())?
    });
    (lists.flat_map(|list| split_at_commas(text, list.inside()))).collect()
}

fn module_name(path: &Path) -> String {
    let named = path.parent().filter(|_| path.ends_with("mod.rs"));
    let stem = named.unwrap_or(path).file_stem().unwrap_or_default();
    stem.to_string_lossy().into_owned()
}

/// What stands between the quotes of each plain string.
fn strings(text: &str, span: Span) -> impl Iterator<Item = &str> {
    flat(text, span).filter_map(|token| token.span.of(text).strip_prefix('"')?.strip_suffix('"'))
}
