//! Finds the files of crates and modules by rustc's rules, and opens those that are asked for.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use overlay_cargo::{CrateId, PackageId};
use overlay_model::tree::normalize;
use overlay_model::{Cause, Cond, Subject};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cfg::Cfg;
use super::unread;
use super::{Chunk, CrateItems, ItemId, Items, Scope, ScopeId, ScopeKind, collect};
use crate::limits;
use crate::sources::SourceId;
use crate::text::imports::Name;
use crate::text::outline::{Surroundings, outline};
use crate::text::{Span, attributes};

#[derive(Default)]
pub(super) struct CrateModules {
    opened: FxHashMap<ItemId, Rc<[(ScopeId, Cond)]>>,
    /// The `mod` items that no walk has opened.
    closed: Vec<ItemId>,
    /// The length of `closed` and the survey's progress after the last walk. Until one of them
    /// changes, another walk would open nothing.
    walked: (usize, usize),
    /// The words whose modules have been opened.
    explored: FxHashSet<Name>,
    /// Times that each file was read into the crate.
    inclusions: FxHashMap<SourceId, u32>,
}

/// Where a chunk's `mod` items look for their files.
pub(super) struct Folder {
    /// What `#[path]` is relative to.
    base: PathBuf,
    /// Where the others are. It is one level down in a file that is named after its module.
    children: PathBuf,
}

impl Folder {
    pub fn of_file(file: &Path, module: Option<&str>) -> Rc<Folder> {
        let base = file.parent().unwrap_or(file).to_owned();
        let children = module.map_or_else(|| base.clone(), |name| base.join(name));
        Rc::new(Folder { base, children })
    }
}

/// Reads the root file of a crate, and gives its scope.
pub fn open_crate(items: &mut Items, krate: CrateId) -> ScopeId {
    if let Some(known) = items.crates.get(&krate) {
        return known.root;
    }
    let root = Scope::new(krate, None, ScopeKind::Module, Cond::ALWAYS);
    let root = items.scopes.alloc(root);
    let empty = CrateItems {
        root,
        items: Vec::new(),
        macros: FxHashMap::default(),
        extern_crates: Vec::new(),
        guards: Vec::new(),
        modules: CrateModules::default(),
    };
    items.crates.insert(krate, empty);
    let path = items.project.krate(krate).root.clone();
    match items.sources.open(&path, &items.survey, items.tree) {
        Ok(source) => {
            let chunk = Chunk {
                source,
                scope: root,
                parent: None,
                surroundings: Surroundings::Module,
                leaks_macros: false,
                cond: Cond::ALWAYS,
                folder: Folder::of_file(&path, None),
                depth: 0,
                outermost: None,
            };
            fill(items, chunk, None);
        }
        Err(error) => {
            items.scopes[root].is_incomplete = true;
            let package = items.project.krate(krate).package;
            if let Some(place) = unread::manifest_place(items, package, Span::default()) {
                unread::file_error(items, krate, place, Cond::ALWAYS, &path, error);
            }
        }
    }
    root
}

/// Opens every crate of `package`.
pub fn open_package(items: &mut Items, package: PackageId) -> Vec<CrateId> {
    let crates = items.project.crates(package, items.tree);
    crates.iter().for_each(|&it| _ = open_crate(items, it));
    crates
}

/// Takes note of a `mod` item. Only `#[macro_use]` makes it matter before it is asked for.
pub(super) fn declare(items: &mut Items, module: ItemId) {
    let krate = items.crate_of(module);
    items.crates[&krate].modules.closed.push(module);
    if items.has_attribute(module, "macro_use") != Cond::NEVER {
        open(items, module);
    }
}

/// The scopes that a `mod` item stands for: more than one if `cfg_attr` picks its file.
pub fn open(items: &mut Items, module: ItemId) -> Rc<[(ScopeId, Cond)]> {
    let (text, krate) = (items.text(module), items.crate_of(module));
    if let Some(scopes) = items.crates[&krate].modules.opened.get(&module) {
        return scopes.clone();
    }
    let (mut scopes, mut remaining) = (Vec::new(), items.cond(module));
    for attribute in items.item(module).all_attributes(&text) {
        if attribute.name == "path"
            && let Some(path) = collect::string(items, module, attribute.arguments)
        {
            let applies = items.cfg(module).applies(&attribute);
            let cond = items.builds().and(remaining, applies);
            remaining = items.builds().and(remaining, !applies);
            scopes.push(open_scope(items, module, Some(&path), cond));
        }
    }
    // Where every supported build has a `path`, there is no file for the others.
    if scopes.is_empty() || remaining != Cond::NEVER && has_default_file(items, module) {
        scopes.push(open_scope(items, module, None, remaining));
    }
    let opened = items.crates[&krate].modules.opened.entry(module);
    opened.or_insert(scopes.into()).clone()
}

fn open_scope(items: &mut Items, id: ItemId, path: Option<&str>, cond: Cond) -> (ScopeId, Cond) {
    let (parent, body) = (items.scope_of(id), items.item(id).content);
    let in_crate = items.builds().and(items.scopes[parent].cond, cond);
    let scope = Scope {
        declared_by: Some(id),
        ..Scope::new(
            items.crate_of(id),
            Some(parent),
            ScopeKind::Module,
            in_crate,
        )
    };
    let scope = items.scopes.alloc(scope);
    let mut chunk = Chunk {
        scope,
        surroundings: Surroundings::Module,
        cond: Cond::ALWAYS,
        leaks_macros: items.has_attribute(id, "macro_use") != Cond::NEVER,
        ..collect::in_place_of(items, id, Cond::ALWAYS)
    };
    let target = match path {
        Some(path) => normalize(&chunk.folder.base.join(path)),
        None => stem(items, id),
    };
    if body.is_some() {
        let (base, children) = (target.clone(), target);
        chunk.folder = Rc::new(Folder { base, children });
    } else {
        let (file, name) = match path {
            Some(_) => (target, None),
            None => default_file(items, id),
        };
        chunk.folder = Folder::of_file(&file, name);
        let Some(source) = open_file(items, id, &file, in_crate) else {
            items.scopes[scope].is_incomplete = true;
            return (scope, cond);
        };
        chunk.source = source;
    }
    let inner = fill(items, chunk, body);
    (scope, items.builds().and(cond, inner))
}

/// Where a module without `#[path]` is: this with `.rs`, or this folder.
fn stem(items: &Items, module: ItemId) -> PathBuf {
    items.chunk(module).folder.children.join(items.name(module))
}

/// `name.rs` with the name, or else `name/mod.rs`.
fn default_file<'a>(items: &'a Items, module: ItemId) -> (PathBuf, Option<&'a str>) {
    let stem = stem(items, module);
    let (named, nested) = (stem.with_extension("rs"), stem.join("mod.rs"));
    let is_nested = items.survey.find(&named).is_none()
        && (items.survey.find(&nested).is_some() || items.tree.is_file(&nested));
    match is_nested {
        true => (nested, None),
        false => (named, Some(items.name(module))),
    }
}

fn has_default_file(items: &Items, module: ItemId) -> bool {
    items.item(module).content.is_some() || items.tree.is_file(&default_file(items, module).0)
}

/// Collects a module's file or inline `body`, and gives the condition of its inner attributes.
fn fill(items: &mut Items, mut chunk: Chunk, body: Option<Span>) -> Cond {
    let text = items.sources[chunk.source].text.clone();
    let outline = match body {
        Some(body) => Arc::new(outline(&text, body, Surroundings::Module)),
        None => items.sources.outline(chunk.source),
    };
    let attributes = attributes::read(&text, outline.inner_attributes.iter().copied());
    let Scope { krate, cond, .. } = items.scopes[chunk.scope];
    let inner = Cfg::new(items, krate, chunk.source).keeps(&attributes);
    items.scopes[chunk.scope].cond = items.builds().and(cond, inner);
    chunk.leaks_macros |= attributes.iter().any(|it| it.name == "macro_use");
    collect::add(items, chunk, &outline);
    inner
}

/// Opens the file that the `mod` or `include!` at `id` names in the builds of `cond`, or reports
/// why not.
pub(super) fn open_file(
    items: &mut Items,
    id: ItemId,
    path: &Path,
    cond: Cond,
) -> Option<SourceId> {
    let (krate, place) = (items.crate_of(id), items.name_place(id));
    let source = items.sources.open(path, &items.survey, items.tree);
    let source = source.map_err(|it| unread::file_error(items, krate, place, cond, path, it));
    let source = source.ok()?;
    let is_cycle = items.enclosing(id).any(|it| items.source_of(it) == source);
    let inclusions = &mut items.crates[&krate].modules.inclusions;
    let count = *inclusions
        .entry(source)
        .and_modify(|it| *it += 1)
        .or_insert(1);
    let cause = match limits::INCLUSIONS {
        _ if is_cycle => Cause::IncludeCycle,
        most if count > most => unread::limit(format!("{most} times that a crate reads one file")),
        _ => return Some(source),
    };
    let what = (Subject::File(items.shown(path)), cause);
    items.unread.add(krate, place, cond, what);
    None
}

/// Opens every module of `krate` on the way to a file that the survey wants.
pub fn open_wanted(items: &mut Items, krate: CrateId) {
    let state = |it: &Items| (it.crates[&krate].modules.closed.len(), it.survey.progress());
    if items.crates[&krate].modules.walked != state(items) {
        open_where(items, krate, leads_to_wanted);
        items.crates[&krate].modules.walked = state(items);
    }
}

/// Opens the modules of `krate` that mention `word`.
pub fn open_mentioning(items: &mut Items, krate: CrateId, word: &str) {
    if !items.crates[&krate].modules.explored.insert(word.into()) {
        return;
    }
    let package = items.project.krate(krate).package;
    if !items.survey.has_package(package) {
        let dir = items.project.package(package).dir.clone();
        items.survey.add(&[(package, dir)], items.tree, None);
    }
    items.survey.want_word(package, word);
    open_where(items, krate, |items, id| {
        items.item(id).span.of(&items.text(id)).contains(word) || leads_to_wanted(items, id)
    });
}

/// Opens the closed modules of `krate` that `opens` picks, and those that it picks inside them.
pub fn open_where(items: &mut Items, krate: CrateId, opens: impl Fn(&Items, ItemId) -> bool) {
    let mut passed = Vec::new();
    while !items.crates[&krate].modules.closed.is_empty() {
        for module in std::mem::take(&mut items.crates[&krate].modules.closed) {
            match opens(items, module) {
                true => _ = open(items, module),
                false => passed.push(module),
            }
        }
    }
    let modules = &mut items.crates[&krate].modules;
    (modules.closed, modules.walked) = (passed, Default::default());
}

/// A module whose file the survey has not seen is wanted too: it may be missing or lie elsewhere.
fn leads_to_wanted(items: &Items, module: ItemId) -> bool {
    let (item, stem, survey) = (items.item(module), stem(items, module), &items.survey);
    let Some(file) = items.surveyed(module) else {
        return true;
    };
    let is_seen = |path: PathBuf| survey.has_file(file.package, &path);
    !file.hits(item.span).is_empty()
        || survey.wants(&stem)
        || item.content.is_none()
            && !is_seen(stem.with_extension("rs"))
            && !is_seen(stem.join("mod.rs"))
}

/// The files that have been read into any crate.
pub fn files<'a>(items: &'a Items) -> impl Iterator<Item = &'a Path> {
    items.crates.iter().flat_map(|(&id, krate)| {
        let included = krate.modules.inclusions.keys();
        let included = included.map(|&source| items.sources.path(source));
        included.chain([&*items.project.krate(id).root])
    })
}
