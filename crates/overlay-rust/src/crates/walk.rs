//! Decides which modules to open: those on the way to a word, or all of them.

use std::path::{Path, PathBuf};

use super::{Crates, EntryId, KrateId};
use crate::text::Span;
use crate::text::lexer::words;
use crate::text::outline::Shape;

impl Crates<'_> {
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
