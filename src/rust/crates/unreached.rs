//! Files that hold declarations, and that no module tree reaches.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::{Crates, EntryId, KrateId, Namespace};
use crate::cargo::PackageId;
use crate::model::{Cond, Lint};
use crate::rust::text::lexer::words;
use crate::rust::text::outline::{Context, Item, Shape, outline};
use crate::rust::text::{self, Span, attributes};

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
                        let (definitions, within) = (self.called(call), self.cond_in_build(call));
                        let definitions = self.reveal(definitions, Namespace::Macro, within);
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
        let unread: FxHashSet<_> = self
            .gaps
            .iter()
            .filter(|gap| gap.hides_modules)
            .map(|gap| self.krates[gap.krate].package)
            .collect();
        for index in self.unreached(packages) {
            let (package, path) = (
                self.survey.files[index].package,
                self.survey.files[index].path.clone(),
            );
            // Of a dependency only the library is known, and a file that does not parse may have the `mod`.
            if !self.project.package(package).is_member
                || unread.contains(&package)
                || self.is_data(package, &path)
            {
                continue;
            }
            let krates = self.krates_of(package);
            let (Some(&krate), Ok(source)) = (
                krates.first(),
                self.sources.open(&path, &self.survey, self.tree),
            ) else {
                continue;
            };
            let mut calls = krates.iter().flat_map(|&krate| self.opaque_calls(krate));
            if let Some(call) = calls.find(|&call| self.may_declare_module(call, &path)) {
                let message = format!("`{}` has overrides, and was not checked", self.shown(&path));
                let label = "this macro may make it a module, and could not be expanded".into();
                self.report_gap(call, self.item(call).name, message, label)
                    .is_suspect = true;
                continue;
            }
            let text = self.sources[source].text.clone();
            let mut found = Vec::new();
            self.overrides_in(package, &text, text::code(&text), false, &mut found);
            for item in found {
                let (name, bang) = (
                    item.name.of(&text),
                    if item.shape == Shape::MacroCall {
                        "!"
                    } else {
                        ""
                    },
                );
                let message = format!("`{name}{bang}` is in a file that no `mod` reaches");
                let help = format!(
                    "declare the module with `mod {};`, or delete the file",
                    module_name(&path)
                );
                let gap = self.push_gap(
                    krate,
                    self.sources.place(source, item.name),
                    Cond::ALWAYS,
                    message,
                    "this is never compiled".into(),
                );
                (gap.lint, gap.help, gap.is_suspect) =
                    (Lint::UnreachableOverride, Some(help), true);
            }
        }
    }

    /// Whether the package names the file or its folder in a string, as with `trybuild`'s cases.
    fn is_data(&self, package: PackageId, path: &Path) -> bool {
        let relative = path
            .strip_prefix(&self.project.package(package).dir)
            .unwrap_or(path);
        let folders = relative
            .ancestors()
            .skip(1)
            .filter(|it| !it.starts_with("src") && it.components().count() > 1);
        let mut names: Vec<String> = folders
            .map(|folder| format!("\"{}", folder.display()).replace('\\', "/"))
            .collect();
        let file = path.file_name().unwrap_or_default().display();
        names.extend([format!("/{file}\""), format!("\"{file}\"")]);
        let mut texts = self
            .survey
            .files_of(package)
            .iter()
            .filter_map(|file| file.text.as_ref());
        texts.any(|text| {
            let mut strings =
                text::lexer::flat(text, text::code(text)).map(|token| token.span.of(text));
            names.iter().any(|name| text.contains(name))
                && strings.any(|string| names.iter().any(|name| string.contains(name)))
        })
    }

    fn may_declare_module(&self, call: EntryId, path: &Path) -> bool {
        let (text, item) = (self.text(call), self.item(call));
        let folder = path
            .parent()
            .and_then(Path::file_name)
            .unwrap_or_default()
            .to_string_lossy();
        let names_folder = [format!("{folder}\""), format!("{folder}/\"")]
            .iter()
            .any(|it| item.proper().of(&text).contains(it));
        names_folder
            || words(&text, item.content.unwrap_or_default()).any(|word| word == module_name(path))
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
