//! Adds a run of items to the tree, and enters their names in their scope.
//!
//! The macros that are built into rustc are carried out at once. Other calls wait in their scope
//! until the resolver finds their definitions.

use std::rc::Rc;

use overlay_cargo::{CrateId, CrateKind};
use overlay_model::tree::normalize;
use overlay_model::{Cause, Cond, Subject};

use super::modules::{self, Folder};
use super::unread;
use super::{
    Binding, Chunk, ItemId, ItemNode, ItemRange, Items, Scope, ScopeId, ScopeKind, macros,
};
use crate::limits;
use crate::sources::SourceId;
use crate::text::branches::branches;
use crate::text::imports::{imports, to_name};
use crate::text::lexer::{unraw, words};
use crate::text::outline::{Outline, Shape, Surroundings, outline};
use crate::text::{self, Span, strings};

impl Scope {
    pub(super) fn new(
        krate: CrateId,
        parent: Option<ScopeId>,
        kind: ScopeKind,
        cond: Cond,
    ) -> Self {
        Scope {
            krate,
            parent,
            declared_by: None,
            kind,
            cond,
            bindings: Default::default(),
            new_globs: Vec::new(),
            new_calls: Vec::new(),
            is_incomplete: false,
            was_consulted: false,
        }
    }
}

/// A chunk that takes the place of the item `id` in the builds of `cond`.
pub(super) fn in_place_of(items: &mut Items, id: ItemId, cond: Cond) -> Chunk {
    let own = items.cond(id);
    Chunk {
        parent: Some(id),
        cond: items.builds().and(own, cond),
        depth: items.chunk(id).depth + 1,
        leaks_macros: true,
        ..items.chunk(id).clone()
    }
}

/// The items of a block within the item `id`. `span` is its inside, in the text `source`: the
/// item's own, or the expansion of a macro that the item calls.
pub fn block(items: &mut Items, id: ItemId, source: SourceId, span: Span) -> ItemRange {
    if let Some(known) = items.blocks.get(&(id, source, span)) {
        return known.clone();
    }
    let item = items.item(id);
    let kind = match item.shape {
        Shape::Impl | Shape::Trait if item.content == Some(span) => ScopeKind::Associated,
        _ => ScopeKind::Block,
    };
    let cond = items.cond_in_crate(id);
    let scope = Scope::new(items.crate_of(id), Some(items.scope_of(id)), kind, cond);
    let chunk = Chunk {
        source,
        scope: items.scopes.alloc(scope),
        surroundings: Surroundings::Block,
        cond: Cond::ALWAYS,
        leaks_macros: false,
        ..in_place_of(items, id, Cond::ALWAYS)
    };
    let added = add_span(items, chunk, span);
    items.blocks.insert((id, source, span), added.clone());
    added
}

pub(super) fn add_span(items: &mut Items, chunk: Chunk, span: Span) -> ItemRange {
    let outline = outline(&items.sources[chunk.source].text, span, chunk.surroundings);
    add(items, chunk, &outline)
}

pub(super) fn add(items: &mut Items, chunk: Chunk, outline: &Outline) -> ItemRange {
    if let Some(parent) = chunk.parent.filter(|_| chunk.depth > limits::RECURSION) {
        macros::abandon(items, parent, format!("{} levels", limits::RECURSION));
        return items.nodes.alloc_many([]);
    }
    let scope = &mut items.scopes[chunk.scope];
    let (krate, chunk) = (scope.krate, items.chunks.alloc(chunk));
    scope.is_incomplete |= !outline.errors.is_empty();
    items.revision += u32::from(scope.was_consulted);
    if let Some(error) = outline.errors.first() {
        unread::syntax_error(items, chunk, error);
    }
    let node = |&item| ItemNode {
        chunk,
        item,
        expansion: None,
        is_consumed: false,
        cond: None,
    };
    let added = items.nodes.alloc_many(outline.items.iter().map(node));
    items.crates[&krate].items.extend(added.clone());
    limits::with_stack(|| added.clone().for_each(|id| enter(items, id)));
    added
}

fn enter(items: &mut Items, id: ItemId) {
    let (item, text) = (items.item(id), items.text(id));
    let (scope, krate) = (items.scope_of(id), items.crate_of(id));
    let name = unraw(item.name.of(&text));
    let bind = |items: &mut Items, name: &str, import| {
        let bindings = items.scopes[scope].bindings.entry(to_name(name));
        bindings.or_default().push(Binding { item: id, import });
    };
    match item.shape {
        Shape::Function | Shape::Type | Shape::Alias | Shape::Trait | Shape::Constant => {
            bind(items, name, None);
        }
        Shape::Module => {
            bind(items, name, None);
            modules::declare(items, id);
        }
        Shape::ExternCrate => {
            let alias = item.content.map(|alias| unraw(alias.of(&text)));
            bind(items, alias.unwrap_or(name), None);
            if scope == items.crates[&krate].root {
                items.crates[&krate].extern_crates.push(id);
            }
        }
        Shape::Use => {
            for import in imports(&text, item.inside()) {
                if let Some(name) = import.name.clone() {
                    let import = items.imports.alloc(Rc::new(import));
                    bind(items, &name, Some(import));
                } else {
                    items.scopes[scope].new_globs.push((id, import.path));
                }
            }
        }
        Shape::MacroRules => {
            let definitions = items.crates[&krate].macros.entry(to_name(name));
            definitions.or_default().push(id);
            // An exported macro appears at the root, wherever it is defined.
            items.revision += u32::from(item.attributes.of(&text).contains("macro_export"));
        }
        Shape::MacroCall => enter_call(items, id),
        Shape::ExternBlock => {
            let mut chunk = in_place_of(items, id, Cond::ALWAYS);
            chunk.surroundings = Surroundings::Block;
            add_span(items, chunk, item.inside());
        }
        Shape::Impl | Shape::Statement => {}
    }
}

fn enter_call(items: &mut Items, call: ItemId) {
    let (path, scope) = (items.callee(call), items.scope_of(call));
    let macros = &items.crates[&items.crate_of(call)].macros;
    let is_built_in = match &path.segments[..] {
        _ if matches!(path.last(), "cfg_if" | "cfg_select") => true,
        [name] => !macros.contains_key(name),
        [first, ..] => matches!(&**first, "core" | "std"),
        [] => false,
    };
    if !(is_built_in && carry_out(items, call, path.last())) {
        items.scopes[scope].new_calls.push(call);
    }
}

/// Does what the built-in macro `name` does to the tree. Tells whether it is such a macro.
pub fn carry_out(items: &mut Items, call: ItemId, name: &str) -> bool {
    let (text, scope) = (items.text(call), items.scope_of(call));
    let branches = branches(&text, name, items.item(call).inside());
    if branches.is_none() && !matches!(name, "include" | "compile_error") {
        return false;
    }
    items.nodes[call].expansion = Some(Ok(()));
    if let Some(branches) = branches {
        for (content, cond) in items.cfg(call).branches(&branches) {
            let chunk = in_place_of(items, call, cond);
            add_span(items, chunk, content);
        }
    } else if name == "include" {
        items.scopes[scope].is_incomplete |= include(items, call).is_none();
    } else {
        guard(items, call);
    }
    true
}

fn guard(items: &mut Items, call: ItemId) {
    let (krate, cond) = (items.crate_of(call), items.cond_in_crate(call));
    items.crates[&krate].guards.push(cond);
    // A build script has its package's features, though not its target.
    let is_about_features = words(&items.text(call), items.item(call).attributes)
        .all(|it| matches!(it, "cfg" | "all" | "any" | "not" | "feature"));
    if items.project.krate(krate).kind == CrateKind::BuildScript
        && is_about_features
        && let Some(library) = items.project.library(items.package_of(call), items.tree)
    {
        modules::open_crate(items, library);
        items.crates[&library].guards.push(cond);
    }
}

/// `None` if the file could not be read.
fn include(items: &mut Items, call: ItemId) -> Option<ItemRange> {
    let Some(path) = string(items, call, items.item(call).inside()) else {
        match items.chunk(call).surroundings {
            Surroundings::Module => {
                _ = unread::at_name(items, call, (Subject::Include, Cause::Generated))
            }
            Surroundings::Block => items.generated_expressions.push(call),
        }
        return None;
    };
    let including = items.sources.path(items.source_of(call));
    let path = normalize(&including.with_file_name(path));
    let cond = items.cond_in_crate(call);
    let source = modules::open_file(items, call, &path, cond)?;
    let chunk = Chunk {
        source,
        folder: Folder::of_file(&path, None),
        ..in_place_of(items, call, Cond::ALWAYS)
    };
    let code = text::code(&items.sources[source].text);
    Some(add_span(items, chunk, code))
}

/// The value of a string in the item `id`, if no build is needed to tell it.
pub(super) fn string(items: &Items, id: ItemId, span: Span) -> Option<String> {
    let package = items.project.package(items.package_of(id));
    strings::evaluate(&items.text(id), span, &package.dir)
}
