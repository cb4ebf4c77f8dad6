//! Files that hold declarations, and that no module tree reaches.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Crates, EntryId, KrateId, ScopeKind};
use crate::text::lexer::{flat, words};
use crate::text::outline::{Context, Item, Shape, outline};
use crate::text::{self, Span, attributes};
use overlay_cargo::PackageId;
use overlay_model::{Cause, Orphaned, Subject};

impl Crates<'_> {
    /// By their indices in the survey.
    fn unreached(&self, packages: &[PackageId]) -> Vec<usize> {
        let reached: FxHashSet<&Path> = self
            .krates
            .iter()
            .flat_map(|(krate, _)| self.files_of(krate))
            .collect();
        let files = packages
            .iter()
            .flat_map(|&package| self.survey.files_of(package));
        let mut files: Vec<_> = files
            .filter(|file| file.may_declare() && !reached.contains(&*file.path))
            .collect();
        files.retain(|file| {
            file.text
                .as_ref()
                .is_some_and(|text| self.holds_declarations(file.package, text, text::code(text)))
        });
        if !files.is_empty() {
            let real: FxHashSet<PathBuf> = reached
                .iter()
                .filter_map(|path| path.canonicalize().ok())
                .collect();
            files.retain(|file| {
                !file
                    .path
                    .canonicalize()
                    .is_ok_and(|path| real.contains(&path))
            });
        }
        files
            .iter()
            .filter_map(|file| self.survey.find(&file.path))
            .collect()
    }

    fn krates_of(&mut self, package: PackageId) -> Vec<KrateId> {
        self.project
            .crates(package, self.tree)
            .into_iter()
            .map(|id| self.krate(id))
            .collect()
    }

    /// Reads in full each package with an unreached file, since any macro may declare its module.
    /// Tells whether that found more items.
    pub(super) fn open_towards_unreached(&mut self, packages: &[PackageId]) -> bool {
        let before = self.entries.len();
        let mut owners: Vec<_> = self
            .unreached(packages)
            .iter()
            .map(|&it| self.survey.files[it].package)
            .collect();
        owners.dedup();
        for package in owners {
            for krate in self.krates_of(package) {
                self.open_all(krate);
                for call in self.opaque_calls(krate) {
                    if words(&self.text(call), self.item(call).proper()).any(|word| word == "mod") {
                        let definitions = self.called_anywhere(call);
                        self.expand_call(call, &definitions);
                    }
                }
            }
        }
        self.entries.len() > before
    }

    fn opaque_calls(&self, krate: KrateId) -> Vec<EntryId> {
        let calls = self.krates[krate]
            .entries
            .iter()
            .filter(|&&it| self.item(it).shape == Shape::MacroCall);
        calls
            .copied()
            .filter(|&call| !self.is_expanded(call))
            .collect()
    }

    pub(super) fn report_unreached(&mut self, packages: &[PackageId]) {
        let unread = self.gaps.iter().filter(|gap| gap.is_broken_file);
        let unread: FxHashSet<_> = unread.map(|gap| self.krates[gap.krate].package).collect();
        let files = self
            .unreached(packages)
            .into_iter()
            .map(|it| &self.survey.files[it]);
        let files: Vec<_> = files
            .map(|file| (file.package, file.path.clone()))
            .collect();
        for files in files.chunk_by(|left, right| left.0 == right.0) {
            let package = files[0].0;
            // Of a dependency only the library is known, and an unread file may have the `mod`.
            if !self.project.package(package).is_member || unread.contains(&package) {
                continue;
            }
            let krates = self.krates_of(package);
            let (data, calls) = (self.named_as_data(package), self.named_in_calls(&krates));
            for (_, path) in files {
                let relative = path
                    .strip_prefix(&self.project.package(package).dir)
                    .unwrap_or(path);
                let mut names = relative.ancestors().chain(path.file_name().map(Path::new));
                if names.any(|name| data.contains(name)) {
                    continue;
                }
                let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
                let names = [module_name(path), format!("{}/", folder.display())];
                match names.iter().find_map(|name| calls.get(name)) {
                    Some(&call) => {
                        let subject = Subject::PossibleModule(self.shown(path));
                        self.report_gap(call, self.item(call).name, subject, Cause::OtherUnread)
                            .is_suspect = true;
                    }
                    None => krates
                        .iter()
                        .take(1)
                        .for_each(|&krate| self.report_file(krate, path)),
                }
            }
        }
    }

    fn report_file(&mut self, krate: KrateId, path: &Path) {
        let Ok(source) = self.sources.open(path, &self.survey, self.tree) else {
            return;
        };
        let (text, mut found) = (self.sources[source].text.clone(), Vec::new());
        self.overrides_in(
            self.krates[krate].package,
            &text,
            text::code(&text),
            false,
            &mut found,
        );
        for item in found {
            let (name, bang) = (
                item.name.of(&text),
                if item.shape == Shape::MacroCall {
                    "!"
                } else {
                    ""
                },
            );
            let orphaned = Orphaned::UndeclaredModule {
                item: format!("{name}{bang}"),
                module: module_name(path),
            };
            self.orphans
                .push((krate, self.sources.place(source, item.name), orphaned));
        }
    }

    /// The file names and folders that the package's strings name, as with `trybuild`'s cases or
    /// `include_str!`. Those hold text that is not meant to be part of a crate.
    fn named_as_data(&self, package: PackageId) -> FxHashSet<PathBuf> {
        let mut names = FxHashSet::default();
        for text in self
            .survey
            .files_of(package)
            .iter()
            .filter_map(|file| file.text.as_ref())
        {
            for string in strings(text, text::code(text)).filter(|it| !it.contains("rerun-if")) {
                let path = Path::new(string.trim_start_matches('/'));
                let is_file = path.extension().is_some_and(|it| it == "rs");
                names.extend(path.file_name().filter(|_| is_file).map(PathBuf::from));
                let folders = path
                    .ancestors()
                    .take(16)
                    .filter(|it| it.components().nth(1).is_some());
                names.extend(
                    folders
                        .filter(|it| !it.starts_with("src"))
                        .map(PathBuf::from),
                );
            }
        }
        names
    }

    /// The words and the folders, as `name/`, in the macro calls that could not be expanded.
    fn named_in_calls(&self, krates: &[KrateId]) -> FxHashMap<String, EntryId> {
        let mut names = FxHashMap::default();
        for call in krates.iter().flat_map(|&krate| self.opaque_calls(krate)) {
            if self.scopes[self.scope_of(call)].kind == ScopeKind::Module {
                let (text, arguments) =
                    (self.text(call), self.item(call).content.unwrap_or_default());
                let folders = strings(&text, arguments)
                    .filter_map(|it| Some(format!("{}/", Path::new(it).file_name()?.display())));
                names.extend(
                    words(&text, arguments)
                        .map(String::from)
                        .chain(folders)
                        .map(|name| (name, call)),
                );
            }
        }
        names
    }

    fn overrides_in(
        &self,
        package: PackageId,
        text: &str,
        span: Span,
        all: bool,
        found: &mut Vec<Item>,
    ) {
        for item in outline(text, span, Context::Block).items {
            let attributes = attributes::outer(text, item.attributes);
            let ours = attributes.iter().find(|it| {
                self.word_kind(it.name, package).is_some()
                    && words(text, it.arguments).any(|word| word == "table")
            });
            if ours.is_some_and(|it| {
                words(text, it.arguments).any(|word| word == "unreachable_override")
            }) {
                continue;
            }
            match (item.shape, item.content) {
                (Shape::Function, _) if all || ours.is_some() => found.push(item),
                (Shape::MacroCall, _) if self.holds_declarations(package, text, item.proper()) => {
                    found.push(item)
                }
                (Shape::Module | Shape::Function, Some(body)) => {
                    self.overrides_in(package, text, body, ours.is_some(), found)
                }
                (Shape::Constant, _) if self.holds_declarations(package, text, item.proper()) => {
                    found.push(item)
                }
                _ => {}
            }
        }
    }
}

fn module_name(path: &Path) -> String {
    let named = if path.ends_with("mod.rs") {
        path.parent().unwrap_or(path)
    } else {
        path
    };
    named
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// What stands between the quotes of each plain string.
fn strings(text: &str, span: Span) -> impl Iterator<Item = &str> {
    flat(text, span).filter_map(|token| token.span.of(text).strip_prefix('"')?.strip_suffix('"'))
}
