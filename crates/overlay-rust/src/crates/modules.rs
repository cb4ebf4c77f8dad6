//! Finds and opens the files of crates and modules, by rustc's rules.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::{Chunk, Crates, EntryId, Krate, KrateId, ScopeId, ScopeKind};
use crate::limits;
use crate::sources::SourceId;
use crate::text::lexer::Cursor;
use crate::text::outline::{Context, outline};
use crate::text::{Span, attributes};
use overlay_cargo::{CrateId, PackageId};
use overlay_model::tree::normalize;
use overlay_model::{Cause, Cond, Place, Subject};

/// Where a chunk's `mod` items look for their files.
pub(super) struct Folder {
    /// What `#[path]` is relative to.
    base: PathBuf,
    /// Where the others are. It is one level down in a file that is named after its module.
    pub children: PathBuf,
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
        for attribute in self.item(entry).all_attributes(&text) {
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
        let cause = match *inclusions > limits::INCLUSIONS {
            _ if is_cycle => Cause::IncludeCycle,
            true => Cause::Limit(format!(
                "the limit of {} times that a crate reads one file",
                limits::INCLUSIONS
            )),
            false => return Some(source),
        };
        self.report_gap(entry, name, Subject::File(self.shown(path)), cause);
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
        let subject = Subject::File(self.shown(path));
        let cause = match error.kind() {
            ErrorKind::NotFound => Cause::NoSuchFile,
            ErrorKind::InvalidData | ErrorKind::FileTooLarge => Cause::Io(error.to_string()),
            _ if !self.project.package(self.krates[krate].package).is_member => {
                Cause::Io(error.to_string())
            }
            _ => {
                self.failure.get_or_insert((path.to_owned(), error));
                return;
            }
        };
        let exists = error.kind() != ErrorKind::NotFound;
        let gap = self.push_gap(krate, place, cond, subject, cause);
        (gap.is_suspect, gap.is_broken_file) = (exists, exists);
    }

    pub fn shown(&self, path: &Path) -> String {
        path.strip_prefix(&self.project.root)
            .unwrap_or(path)
            .display()
            .to_string()
    }
}
