//! Finds and opens the files of crates and modules, by rustc's rules.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::{Chunk, Crates, EntryId, Krate, KrateId, ScopeId, ScopeKind};
use crate::cargo::{CrateId, PackageId};
use crate::model::{Cond, Place};
use crate::rust::limits;
use crate::rust::sources::SourceId;
use crate::rust::text::lexer::{Cursor, words};
use crate::rust::text::outline::{Context, Shape, outline};
use crate::rust::text::{Span, attributes};
use crate::tree::normalize;

/// Where a chunk's `mod` items look for their files.
pub(super) struct Folder {
    /// What `#[path]` is relative to.
    base: PathBuf,
    /// Where the others are. It is one level down in a file that is named after its module.
    children: PathBuf,
}

impl Folder {
    pub(super) fn of_file(file: &Path, module: Option<&str>) -> Rc<Folder> {
        let base = file.parent().unwrap_or(file).to_owned();
        let children = module.map_or_else(|| base.clone(), |name| base.join(name));
        Rc::new(Folder { base, children })
    }
}

impl Crates<'_> {
    /// The library of an open package.
    pub fn library(&mut self, package: PackageId) -> Option<KrateId> {
        self.project
            .library(package, self.tree)
            .map(|id| self.krate(id))
    }

    pub fn krate(&mut self, id: CrateId) -> KrateId {
        if let Some(&krate) = self.by_id.get(&id) {
            return krate;
        }
        let target = self.project.krate(id);
        let (package, edition, path) = (target.package, target.edition, target.root.clone());
        let krate = KrateId::from_raw((self.krates.len() as u32).into());
        let root = self.new_scope(krate, None, ScopeKind::Module, Cond::ALWAYS);
        let (entries, closed, passed, extern_crates) = Default::default();
        let (macros, inclusions) = Default::default();
        self.krates.alloc(Krate {
            id,
            package,
            edition,
            root,
            entries,
            closed,
            passed,
            macros,
            extern_crates,
            inclusions,
        });
        self.by_id.insert(id, krate);
        match self.sources.open(&path, &self.survey, self.tree) {
            Ok(source) => {
                let folder = Folder::of_file(&path, None);
                let (context, cond) = (Context::Module, Cond::ALWAYS);
                let chunk = Chunk {
                    source,
                    scope: root,
                    parent: None,
                    context,
                    cond,
                    folder,
                    depth: 0,
                    leaks_macros: false,
                    outermost: None,
                };
                self.fill_module(chunk, None);
            }
            Err(error) => {
                self.scopes[root].is_incomplete = true;
                if let Some(place) = self.manifest_place(package, Span::default()) {
                    self.report_unread(krate, place, Cond::ALWAYS, &path, error);
                }
            }
        }
        krate
    }

    pub fn manifest_place(&mut self, package: PackageId, span: Span) -> Option<Place> {
        let source = self.sources.open(
            &self.project.package(package).manifest,
            &self.survey,
            self.tree,
        );
        Some(self.sources.place(source.ok()?, span))
    }

    /// The scopes that a `mod` item stands for: more than one if `cfg_attr` picks its file.
    pub fn open_module(&mut self, entry: EntryId) -> Rc<[(ScopeId, Cond)]> {
        if let Some(scopes) = self.modules.get(&entry) {
            return scopes.clone();
        }
        let (text, source, krate) = (
            self.text(entry),
            self.chunk(entry).source,
            self.krate_of(entry),
        );
        let mut remaining = self.cond(entry);
        let mut scopes = Vec::new();
        for attribute in attributes::outer(&text, self.item(entry).attributes) {
            if attribute.name == "path"
                && let Some(path) = self.string(entry, Cursor::new(&text, attribute.arguments))
            {
                let applies = self.applies(krate, source, &attribute);
                let cond = self.builds().and(remaining, applies);
                remaining = if applies == Cond::ALWAYS {
                    Cond::NEVER
                } else {
                    self.builds().and(remaining, !applies)
                };
                scopes.push(self.open_scope(entry, Some(&path), cond));
            }
        }
        // Where every supported build has a `path`, there is no file for the others.
        if scopes.is_empty() || remaining != Cond::NEVER && self.has_default_file(entry) {
            scopes.push(self.open_scope(entry, None, remaining));
        }
        self.modules.entry(entry).or_insert(scopes.into()).clone()
    }

    fn open_scope(&mut self, entry: EntryId, path: Option<&str>, cond: Cond) -> (ScopeId, Cond) {
        let (parent, krate) = (self.scope_of(entry), self.krate_of(entry));
        let in_crate = self.builds().and(self.scopes[parent].cond, cond);
        let scope = self.new_scope(krate, Some(parent), ScopeKind::Module, in_crate);
        self.scopes[scope].declared_by = Some(entry);
        let leaks_macros = self.has_attribute(entry, "macro_use") != Cond::NEVER;
        let within = self.chunk_within(entry, Cond::ALWAYS);
        let mut chunk = Chunk {
            scope,
            context: Context::Module,
            cond: Cond::ALWAYS,
            leaks_macros,
            ..within
        };
        let body = self.item(entry).content;
        let name = self.name(entry);
        let target = path.map_or_else(
            || chunk.folder.children.join(name),
            |path| normalize(&chunk.folder.base.join(path)),
        );
        if body.is_some() {
            chunk.folder = Rc::new(Folder {
                base: target.clone(),
                children: target,
            });
        } else {
            let (file, module) = match path {
                Some(_) => (target, None),
                None => self.module_file(&target, name),
            };
            chunk.folder = Folder::of_file(&file, module);
            let gaps = self.gaps.len();
            let Some(source) = self.open_file(entry, &file) else {
                self.gaps[gaps..]
                    .iter_mut()
                    .for_each(|gap| gap.cond = in_crate);
                self.scopes[scope].is_incomplete = true;
                return (scope, cond);
            };
            chunk.source = source;
        }
        let inner = self.fill_module(chunk, body);
        (scope, self.builds().and(cond, inner))
    }

    fn has_default_file(&self, entry: EntryId) -> bool {
        let stem = self.chunk(entry).folder.children.join(self.name(entry));
        self.item(entry).content.is_some() || self.tree.is_file(&self.module_file(&stem, "").0)
    }

    /// `name.rs` with the name, or else `name/mod.rs`.
    fn module_file<'n>(&self, stem: &Path, name: &'n str) -> (PathBuf, Option<&'n str>) {
        let (named, nested) = (stem.with_extension("rs"), stem.join("mod.rs"));
        let is_nested = self.survey.find(&named).is_none()
            && (self.survey.find(&nested).is_some() || self.tree.is_file(&nested));
        if is_nested {
            (nested, None)
        } else {
            (named, Some(name))
        }
    }

    /// Collects a module's file or inline `body`, and gives the condition of its inner attributes.
    fn fill_module(&mut self, mut chunk: Chunk, body: Option<Span>) -> Cond {
        let text = self.sources[chunk.source].text.clone();
        let outline = match body {
            Some(body) => Arc::new(outline(&text, body, Context::Module)),
            None => self.sources.outline(chunk.source),
        };
        let attributes = attributes::read(&text, outline.inner_attributes.iter().copied());
        let inner = self.cfg(self.scopes[chunk.scope].krate, chunk.source, &attributes);
        self.scopes[chunk.scope].cond = self.builds().and(self.scopes[chunk.scope].cond, inner);
        chunk.leaks_macros |= attributes
            .iter()
            .any(|attribute| attribute.name == "macro_use");
        self.collect(chunk, &outline);
        inner
    }

    /// Opens the file that the `mod` or `include!` at `entry` names, or reports why not.
    pub(super) fn open_file(&mut self, entry: EntryId, path: &Path) -> Option<SourceId> {
        let (krate, name) = (self.krate_of(entry), self.item(entry).name);
        let source = match self.sources.open(path, &self.survey, self.tree) {
            Ok(source) => source,
            Err(error) => {
                let (place, cond) = (self.place(entry, name), self.cond_in_crate(entry));
                self.report_unread(krate, place, cond, path, error);
                return None;
            }
        };
        let mut around = std::iter::successors(Some(entry), |&entry| self.chunk(entry).parent);
        let is_cycle = around.any(|entry| self.chunk(entry).source == source);
        let inclusions = self.krates[krate].inclusions.entry(source).or_default();
        *inclusions += 1;
        let label = match *inclusions > limits::INCLUSIONS {
            _ if is_cycle => "the file leads back to itself".into(),
            true => format!(
                "the crate reads the file more often than the limit of {}",
                limits::INCLUSIONS
            ),
            false => return Some(source),
        };
        let message = format!("`{}` was not read again", self.shown(path));
        self.report_gap(entry, name, message, label);
        None
    }

    fn report_unread(
        &mut self,
        krate: KrateId,
        place: Place,
        cond: Cond,
        path: &Path,
        error: std::io::Error,
    ) {
        let message = format!("`{}` was not checked", self.shown(path));
        let label = match error.kind() {
            ErrorKind::NotFound => "there is no such file".into(),
            ErrorKind::InvalidData | ErrorKind::FileTooLarge => error.to_string(),
            _ if !self.project.package(self.krates[krate].package).is_member => error.to_string(),
            _ => {
                self.failure.get_or_insert((path.to_owned(), error));
                return;
            }
        };
        let exists = error.kind() != ErrorKind::NotFound;
        let gap = self.push_gap(krate, place, cond, message, label);
        (gap.is_suspect, gap.hides_modules) = (exists, exists);
    }

    pub fn shown(&self, path: &Path) -> String {
        path.strip_prefix(&self.project.root)
            .unwrap_or(path)
            .display()
            .to_string()
    }

    /// Opens every module of `krate` on the way to a file that the survey wants.
    pub(super) fn walk(&mut self, krate: KrateId) {
        let state = |crates: &Self| (crates.krates[krate].closed.len(), crates.survey.progress());
        if self.krates[krate].passed != state(self) {
            self.open_modules(krate, Self::leads_somewhere);
            self.krates[krate].passed = state(self);
        }
    }

    fn open_modules(&mut self, krate: KrateId, opens: impl Fn(&Self, EntryId) -> bool) {
        let mut passed = Vec::new();
        while !self.krates[krate].closed.is_empty() {
            for entry in std::mem::take(&mut self.krates[krate].closed) {
                if opens(self, entry) {
                    self.open_module(entry);
                } else {
                    passed.push(entry);
                }
            }
        }
        self.krates[krate].closed = passed;
        self.krates[krate].passed = Default::default();
    }

    fn leads_somewhere(&self, entry: EntryId) -> bool {
        let (item, chunk, name) = (self.item(entry), self.chunk(entry), self.name(entry));
        let stem = chunk.folder.children.join(name);
        let Some(file) = self.surveyed(chunk.source, self.krate_of(entry)) else {
            return true;
        };
        if !file.hits(item.span).is_empty() || self.survey.wants(&stem) {
            return true;
        }
        let is_known = |path: PathBuf| {
            self.survey
                .find(path)
                .is_some_and(|it| self.survey.files[it].package == file.package)
        };
        item.content.is_none()
            && !is_known(stem.with_extension("rs"))
            && !is_known(stem.join("mod.rs"))
    }

    /// Opens the modules of `krate` that mention `word`.
    pub fn explore(&mut self, krate: KrateId, word: &str) {
        if !self.explored.insert((krate, word.into())) {
            return;
        }
        let package = self.krates[krate].package;
        if !self.survey.has_package(package) {
            self.survey.add(
                &[(package, self.project.package(package).dir.clone())],
                self.tree,
                None,
            );
        }
        self.survey.want_word(package, word);
        self.open_modules(krate, |crates, entry| {
            crates
                .item(entry)
                .span
                .of(&crates.text(entry))
                .contains(word)
                || crates.leads_somewhere(entry)
        });
    }

    /// The items of `krate` whose code has `word`. A macro call is replaced by what it expands to.
    pub fn entries_with(&mut self, krate: KrateId, word: &str) -> Vec<EntryId> {
        self.explore(krate, word);
        let (mut found, mut next, mut macros) = (Vec::new(), 0, Vec::new());
        while let Some(&entry) = self.krates[krate].entries.get(next) {
            next += 1;
            let (item, text) = (self.item(entry), self.text(entry));
            let has = |word: &str| {
                item.span.of(&text).contains(word) && words(&text, item.span).any(|it| it == word)
            };
            match item.shape {
                Shape::MacroCall if has(word) || macros.iter().any(|it: &String| has(it)) => {
                    self.expand_if_possible(entry)
                }
                Shape::MacroRules if has(word) => {
                    macros.push(self.name(entry).to_owned());
                    self.explore(krate, &macros[macros.len() - 1]);
                }
                Shape::Module if has(word) => _ = self.open_module(entry),
                _ => {}
            }
            if !self.is_expanded(entry) && has(word) {
                found.push(entry);
            }
        }
        found
    }

    /// The crates of the searched packages that may have `word`.
    pub fn crates_with(&mut self, word: &str) -> Vec<KrateId> {
        let mut krates = Vec::new();
        for package in self.survey.packages_with(word) {
            krates.extend(
                self.project
                    .crates(package, self.tree)
                    .into_iter()
                    .map(|id| self.krate(id)),
            );
        }
        krates
    }

    /// Opens every module of `krate`, and expands every macro call among their items.
    pub fn open_all(&mut self, krate: KrateId) {
        let mut settled = 0;
        loop {
            self.open_modules(krate, |_, _| true);
            let Some(&entry) = self.krates[krate].entries.get(settled) else {
                return;
            };
            self.settle(self.scope_of(entry));
            if matches!(
                self.item(entry).shape,
                Shape::Function | Shape::Constant | Shape::Impl | Shape::Trait | Shape::Statement
            ) {
                self.descend(entry, 0);
            }
            settled += 1;
        }
    }

    /// The files that have been read into `krate`.
    pub fn files_of(&self, krate: KrateId) -> impl Iterator<Item = &Path> {
        let sources = self.krates[krate].inclusions.keys();
        let files = sources.map(|&source| {
            &*self.sources.files[self.sources.place(source, Span::default()).file].path
        });
        files.chain([&*self.project.krate(self.krates[krate].id).root])
    }
}
