//! Turns a run of items into entries, and enters their names in their scope.

use std::path::PathBuf;

use super::resolve::Binding;
use super::{Chunk, ChunkId, Crates, Entries, Entry, EntryId, KrateId, Scope, ScopeId, ScopeKind};
use crate::limits;
use crate::sources::SourceId;
use crate::text::branches::{Branch, branches};
use crate::text::imports::{NamePath, imports, to_name};
use crate::text::lexer::{Cursor, Kind, string_value, unraw, words};
use crate::text::outline::{Context, Outline, Shape, outline};
use crate::text::{self, Span, SyntaxError, attributes};
use overlay_cargo::CrateKind;
use overlay_model::tree::normalize;
use overlay_model::{Cause, Cond, Subject};

impl Crates<'_> {
    pub(super) fn new_scope(
        &mut self,
        krate: KrateId,
        parent: Option<ScopeId>,
        kind: ScopeKind,
        cond: Cond,
    ) -> ScopeId {
        self.scopes.alloc(Scope {
            krate,
            parent,
            declared_by: None,
            kind,
            cond,
            names: Default::default(),
            globs: Default::default(),
            waiting: Vec::new(),
            opaque: Vec::new(),
            is_incomplete: false,
            was_consulted: false,
        })
    }

    /// A chunk that takes the place of the macro call `entry`.
    pub(super) fn chunk_within(&mut self, entry: EntryId, cond: Cond) -> Chunk {
        let own = self.cond(entry);
        let around = self.chunk(entry);
        let cond = self.builds().and(own, cond);
        Chunk {
            parent: Some(entry),
            cond,
            depth: around.depth + 1,
            leaks_macros: true,
            ..around.clone()
        }
    }

    /// The block whose inside is `span`, within the item `entry`.
    pub fn block(&mut self, entry: EntryId, span: Span) -> Entries {
        self.block_in(entry, self.chunk(entry).source, span)
    }

    /// The same, for a block in the text `source`, which may be a macro's expansion in the item.
    pub fn block_in(&mut self, entry: EntryId, source: SourceId, span: Span) -> Entries {
        if let Some(entries) = self.blocks.get(&(entry, source, span)) {
            return entries.clone();
        }
        let item = self.item(entry);
        let is_associated =
            matches!(item.shape, Shape::Impl | Shape::Trait) && item.content == Some(span);
        let kind = if is_associated {
            ScopeKind::Associated
        } else {
            ScopeKind::Block
        };
        let cond = self.cond_in_crate(entry);
        let scope = self.new_scope(self.krate_of(entry), Some(self.scope_of(entry)), kind, cond);
        let within = self.chunk_within(entry, Cond::ALWAYS);
        let chunk = Chunk {
            source,
            scope,
            context: Context::Block,
            cond: Cond::ALWAYS,
            leaks_macros: false,
            ..within
        };
        let entries = self.collect_span(chunk, span);
        self.blocks.insert((entry, source, span), entries.clone());
        entries
    }

    pub(super) fn collect_span(&mut self, chunk: Chunk, span: Span) -> Entries {
        let outline = outline(&self.sources[chunk.source].text, span, chunk.context);
        self.collect(chunk, &outline)
    }

    pub(super) fn collect(&mut self, chunk: Chunk, outline: &Outline) -> Entries {
        let (scope, is_too_deep) = (chunk.scope, chunk.depth > limits::RECURSION);
        let chunk = self.chunks.alloc(chunk);
        if let Some(parent) = self.chunks[chunk].parent.filter(|_| is_too_deep) {
            self.abandon(parent, format!("the limit of {} levels", limits::RECURSION));
            return self.entries.alloc_many([]);
        }
        if let Some(error) = outline.errors.first() {
            self.scopes[scope].is_incomplete = true;
            self.report_syntax_error(chunk, error);
        }
        if self.scopes[scope].was_consulted {
            self.names.forget_failures();
        }
        let entry = |&item| Entry {
            chunk,
            item,
            cond: None,
            hunted: 0,
            is_override: false,
        };
        let entries = self.entries.alloc_many(outline.items.iter().map(entry));
        self.krates[self.scopes[scope].krate]
            .entries
            .extend(entries.clone());
        limits::with_stack(|| entries.clone().for_each(|entry| self.enter(entry)));
        entries
    }

    pub fn report_syntax_error(&mut self, chunk: ChunkId, error: &SyntaxError) -> &mut super::Gap {
        let Chunk {
            source,
            scope,
            cond,
            ..
        } = self.chunks[chunk];
        let krate = self.scopes[scope].krate;
        let cond = self.builds().and(self.scopes[scope].cond, cond);
        let subject = match self.sources.is_file(source) {
            true => Subject::PartOfFile,
            false => Subject::PartOfExpansion,
        };
        let place = self.sources.place(source, error.span);
        let is_suspect = self
            .surveyed(source, krate)
            .is_some_and(|file| file.may_declare());
        let gap = self.push_gap(
            krate,
            place,
            cond,
            subject,
            Cause::Syntax(error.message.clone()),
        );
        (gap.is_suspect, gap.is_broken_file) = (is_suspect, true);
        gap
    }

    fn enter(&mut self, entry: EntryId) {
        let (item, text) = (self.item(entry), self.text(entry));
        let (scope, krate) = (self.scope_of(entry), self.krate_of(entry));
        let name = unraw(item.name.of(&text));
        match item.shape {
            Shape::Function | Shape::Type | Shape::Alias | Shape::Trait | Shape::Constant => {
                self.bind(
                    scope,
                    name,
                    Binding {
                        entry,
                        import: None,
                    },
                );
            }
            Shape::Module => {
                self.bind(
                    scope,
                    name,
                    Binding {
                        entry,
                        import: None,
                    },
                );
                self.krates[krate].closed.push(entry);
                if self.has_attribute(entry, "macro_use") != Cond::NEVER {
                    self.open_module(entry);
                }
            }
            Shape::ExternCrate => {
                let name = item.content.map_or(name, |alias| unraw(alias.of(&text)));
                self.bind(
                    scope,
                    name,
                    Binding {
                        entry,
                        import: None,
                    },
                );
                if scope == self.krates[krate].root {
                    self.krates[krate].extern_crates.push(entry);
                }
            }
            Shape::Use => {
                for import in imports(&text, item.content.unwrap_or_default()) {
                    match import.name.clone() {
                        Some(name) => {
                            let import = Some(self.names.add_import(import));
                            self.bind(scope, &name, Binding { entry, import });
                        }
                        None => self.scopes[scope].globs.add(entry, import.path),
                    }
                }
            }
            Shape::MacroRules => {
                self.krates[krate]
                    .macros
                    .entry(to_name(name))
                    .or_default()
                    .push(entry);
                // An exported macro appears at the root, wherever it is defined.
                if item.attributes.of(&text).contains("macro_export") {
                    self.names.forget_failures();
                }
            }
            Shape::MacroCall => self.enter_call(entry, &text),
            Shape::ExternBlock => {
                let chunk = self.chunk_within(entry, Cond::ALWAYS);
                self.collect_span(
                    Chunk {
                        context: Context::Block,
                        ..chunk
                    },
                    item.content.unwrap_or_default(),
                );
            }
            Shape::Impl | Shape::Statement => {}
        }
    }

    fn bind(&mut self, scope: ScopeId, name: &str, binding: Binding) {
        self.scopes[scope]
            .names
            .entry(to_name(name))
            .or_default()
            .push(binding);
    }

    /// Expands the macros that need no definition, and puts off the rest.
    fn enter_call(&mut self, entry: EntryId, text: &str) {
        let item = self.item(entry);
        let (path, arguments) = (
            NamePath::read(text, item.name),
            item.content.unwrap_or_default(),
        );
        let krate = self.krate_of(entry);
        let is_standard = match &path.segments[..] {
            [name] => !self.krates[krate].macros.contains_key(name),
            segments => segments
                .first()
                .is_some_and(|first| matches!(&**first, "core" | "std")),
        };
        if let Some(branches) = branches(text, path.last(), arguments) {
            for (content, cond) in self.branch_conds(krate, self.chunk(entry).source, &branches) {
                let chunk = self.chunk_within(entry, cond);
                self.collect_span(chunk, content);
            }
        } else if is_standard && path.last() == "include" {
            self.include(entry, text, arguments);
        } else if is_standard && path.last() == "compile_error" {
            let cond = self.cond_in_crate(entry);
            self.guards.push((krate, cond));
            // A build script has its package's features, though not its target.
            let is_script =
                self.project.krate(self.krates[krate].id).kind == CrateKind::BuildScript;
            let is_about_features = words(text, item.attributes)
                .all(|it| matches!(it, "cfg" | "all" | "any" | "not" | "feature"));
            if is_script
                && is_about_features
                && let Some(library) = self.library(self.krates[krate].package)
            {
                self.guards.push((library, cond));
            }
        } else {
            let scope = self.scope_of(entry);
            self.scopes[scope].waiting.push(entry);
            return;
        }
        self.expander.done.insert(entry);
    }

    /// Each branch's content, with the builds that take it.
    pub fn branch_conds(
        &mut self,
        krate: KrateId,
        source: SourceId,
        branches: &[Branch],
    ) -> Vec<(Span, Cond)> {
        let mut remaining = Cond::ALWAYS;
        let conds = branches.iter().map(|branch| {
            let holds = branch
                .predicate
                .map_or(Cond::ALWAYS, |it| self.predicate(krate, source, it));
            let taken = self.builds().and(remaining, holds);
            remaining = self.builds().and(remaining, !holds);
            (branch.content, taken)
        });
        conds.collect()
    }

    fn include(&mut self, entry: EntryId, text: &str, arguments: Span) {
        let (name, scope) = (self.item(entry).name, self.scope_of(entry));
        let Some(path) = self.string(entry, Cursor::new(text, arguments)) else {
            self.scopes[scope].is_incomplete = true;
            if self.chunk(entry).context == Context::Module {
                self.report_gap(entry, name, Subject::Include, Cause::Generated);
            }
            return;
        };
        let including = &self.sources.files[self.place(entry, name).file].path;
        let path: PathBuf = normalize(&including.with_file_name(path));
        let Some(source) = self.open_file(entry, &path) else {
            self.scopes[scope].is_incomplete = true;
            return;
        };
        let folder = super::modules::Folder::of_file(&path, None);
        let chunk = Chunk {
            source,
            folder,
            ..self.chunk_within(entry, Cond::ALWAYS)
        };
        self.collect_span(chunk, text::code(&self.sources[source].text));
    }

    /// The value of a string literal, or of `concat!` and `env!` where no build is needed for it.
    pub(super) fn string(&self, entry: EntryId, mut cursor: Cursor) -> Option<String> {
        let text = cursor.text;
        match cursor.kind() {
            Kind::Literal => return string_value(cursor.token.span.of(text)),
            Kind::Group(b'(') => return self.string(entry, cursor.enter(cursor.token)),
            _ => {}
        }
        let call =
            crate::text::outline::item(&mut cursor).filter(|it| it.shape == Shape::MacroCall)?;
        let arguments = call.content?;
        let parts = attributes::split_at_commas(text, arguments);
        let mut parts = parts.map(|part| self.string(entry, Cursor::new(text, part)));
        match NamePath::read(text, call.name).last() {
            "concat" => parts.collect(),
            "stringify" => Cursor::new(text, arguments).eat_name().map(String::from),
            "env" if parts.next()?? == "CARGO_MANIFEST_DIR" => self
                .project
                .package(self.package_of(entry))
                .dir
                .to_str()
                .map(String::from),
            _ => None,
        }
    }
}
