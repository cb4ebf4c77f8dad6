//! Reads whole packages in parallel and searches them for words, to tell which files matter.

use std::ffi::{OsStr, OsString};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use memchr::memmem;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::text::outline::{Outline, Surroundings, outline};
use super::text::scan::is_whole_word;
use super::text::{self, Span};
use super::word_finder::{Hit, WordFinder};
use overlay_cargo::PackageId;
use overlay_model::tree::{Found, Tree};

static EXPORT: LazyLock<memmem::Finder> = LazyLock::new(|| memmem::Finder::new("macro_export"));

pub struct SurveyedFile {
    pub path: PathBuf,
    pub package: PackageId,
    /// `None` if it could not be read; opening it says why.
    pub text: Option<Arc<String>>,
    pub outline: Option<Arc<Outline>>,
    /// Sorted.
    hits: Vec<Hit>,
    exports_macros: bool,
}

impl SurveyedFile {
    pub fn hits(&self, span: Span) -> &[Hit] {
        let start = self.hits.partition_point(|hit| hit.at < span.start);
        let length = self.hits[start..].partition_point(|hit| hit.at < span.end);
        &self.hits[start..start + length]
    }

    /// Whether it has a word, or may name a file that does.
    pub fn may_lead_to_word(&self) -> bool {
        static MODULE: LazyLock<memmem::Finder> = LazyLock::new(|| memmem::Finder::new("mod"));
        let has_module = |text: &str| {
            (MODULE.find_iter(text.as_bytes())).any(|at| is_whole_word(text, at..at + 3))
        };
        !self.hits.is_empty() || self.text.as_ref().is_none_or(|text| has_module(text))
    }

    pub fn may_declare(&self) -> bool {
        self.hits.iter().any(|hit| hit.declares)
    }

    fn make_outline(&mut self) {
        if let (Some(text), None) = (&self.text, &self.outline) {
            self.outline = Some(Arc::new(outline(
                text,
                text::code(text),
                Surroundings::Module,
            )));
        }
    }

    fn search(&mut self, search: &WordFinder) -> bool {
        let before = self.hits.len();
        self.hits.extend(
            self.text
                .iter()
                .flat_map(|text| search.find(text, Span::whole(text)).map(|it| it.1)),
        );
        self.hits.sort_unstable();
        self.hits.len() > before
    }
}

fn is_template(path: &Path) -> bool {
    const EXTENSIONS: &str = "hbs in inc j2 jinja liquid mustache template tera tmpl tpl txt";
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS.split(' ').any(|it| extension == it)
}

#[derive(Default)]
pub struct Survey {
    pub files: Vec<SurveyedFile>,
    /// The other files that may hold Rust, by their names. They are not read.
    pub templates: Vec<(PackageId, PathBuf)>,
    pub unreadable: Vec<(PackageId, PathBuf, io::Error)>,
    by_path: FxHashMap<OsString, usize>,
    by_package: FxHashMap<PackageId, Range<usize>>,
    /// The files that matter, without `.rs`, and the folders above them.
    wanted: FxHashSet<OsString>,
    /// The words whose files in a package are wanted. Each of its crates may ask.
    wanted_words: FxHashSet<(PackageId, Box<str>)>,
    progress: usize,
}

impl Survey {
    pub fn add(
        &mut self,
        packages: &[(PackageId, PathBuf)],
        tree: &Tree,
        search: Option<&WordFinder>,
    ) {
        let surveyed = packages.par_iter().map(|(package, dir)| {
            let Found {
                files,
                mut others,
                errors,
                nested,
            } = tree.files_under(dir, "rs", "Cargo.toml");
            let files = files.into_par_iter().map(|path| {
                let text = tree.read(&path).ok().map(Arc::new);
                let exports_macros = text
                    .as_ref()
                    .is_some_and(|it| EXPORT.find(it.as_bytes()).is_some());
                let mut file = SurveyedFile {
                    path,
                    package: *package,
                    text,
                    outline: None,
                    hits: Vec::new(),
                    exports_macros,
                };
                search.map(|search| file.search(search));
                file
            });
            others.retain(|it| is_template(it));
            others.sort_unstable();
            (*package, files.collect::<Vec<_>>(), others, errors, nested)
        });
        let first = self.files.len();
        for (package, files, templates, errors, nested) in surveyed.collect::<Vec<_>>() {
            // A `mod` can lead into a folder that has a manifest of its own.
            nested.iter().for_each(|folder| self.want_path(folder));
            self.by_package
                .insert(package, self.files.len()..self.files.len() + files.len());
            self.files.extend(files);
            (self.templates).extend(templates.into_iter().map(|it| (package, it)));
            self.unreadable.extend(
                errors
                    .into_iter()
                    .map(|(path, error)| (package, path, error)),
            );
        }
        let added = first..self.files.len();
        self.by_path.extend(
            added
                .clone()
                .map(|index| (self.files[index].path.clone().into(), index)),
        );
        let matters =
            |&index: &usize| self.files[index].text.is_none() || !self.files[index].hits.is_empty();
        self.want(added.filter(matters).collect());
    }

    /// Searches every file with `everywhere`, each package's files with its own search, and the
    /// files that export macros with `in_exports`.
    pub fn search(
        &mut self,
        everywhere: Option<WordFinder>,
        by_package: &FxHashMap<PackageId, WordFinder>,
        in_exports: Option<WordFinder>,
    ) {
        let found = self
            .files
            .par_iter_mut()
            .enumerate()
            .filter_map(|(index, file)| {
                let exports_macros = file.exports_macros;
                let searches = everywhere
                    .iter()
                    .chain(by_package.get(&file.package))
                    .chain(in_exports.iter().filter(|_| exports_macros));
                (searches.filter(|search| file.search(search)).count() > 0).then_some(index)
            });
        let found = found.collect();
        self.want(found);
    }

    /// Wants the files of `package` that hold `word`.
    pub fn want_word(&mut self, package: PackageId, word: &str) {
        if self.wanted_words.insert((package, word.into())) {
            self.want(self.holding(self.indices(package), word));
        }
    }

    pub fn packages_with(&self, word: &str) -> Vec<PackageId> {
        let mut packages: Vec<_> = self
            .holding(0..self.files.len(), word)
            .iter()
            .map(|&it| self.files[it].package)
            .collect();
        packages.dedup();
        packages
    }

    fn holding(&self, files: Range<usize>, word: &str) -> Vec<usize> {
        let finder = memmem::Finder::new(word);
        let holds = |text: &str| {
            finder
                .find_iter(text.as_bytes())
                .any(|at| is_whole_word(text, at..at + word.len()))
        };
        let files = files.into_par_iter().with_min_len(64);
        files
            .filter(|&index| {
                self.files[index]
                    .text
                    .as_ref()
                    .is_some_and(|text| holds(text))
            })
            .collect()
    }

    /// Outlines, in parallel, the files that a walk to the wanted ones is likely to open.
    pub fn outline_wanted(&mut self) {
        let is_wanted = |file: &&mut SurveyedFile| {
            let leads_folder = || {
                ["mod.rs", "lib.rs", "main.rs"]
                    .iter()
                    .any(|it| file.path.ends_with(it))
            };
            let is_stem = |stem: &Path| self.wanted.contains(stem.as_os_str());
            file.outline.is_none()
                && match leads_folder() {
                    true => file.path.parent().is_some_and(is_stem),
                    false => is_stem(&file.path.with_extension("")),
                }
        };
        (self.files.par_iter_mut().filter(is_wanted)).for_each(SurveyedFile::make_outline);
    }

    /// Outlines all the files of `package`, in parallel.
    pub fn outline_package(&mut self, package: PackageId) {
        let files = self.indices(package);
        self.files[files]
            .par_iter_mut()
            .for_each(SurveyedFile::make_outline);
    }

    fn want(&mut self, files: Vec<usize>) {
        for index in files {
            self.want_path(&self.files[index].path.with_extension(""));
        }
    }

    fn want_path(&mut self, stem: &Path) {
        self.progress += 1;
        for path in stem.ancestors() {
            if !self.wanted.insert(path.into()) {
                break;
            }
        }
    }

    /// Whether a wanted file is at `stem.rs` or in the folder `stem`.
    pub fn wants(&self, stem: &Path) -> bool {
        self.wanted.contains(stem.as_os_str())
    }

    /// Grows whenever more is wanted or found.
    pub fn progress(&self) -> usize {
        self.progress
    }

    pub fn has_package(&self, package: PackageId) -> bool {
        self.by_package.contains_key(&package)
    }

    /// Whether the file was searched as part of `package`.
    pub fn has_file(&self, package: PackageId, path: &Path) -> bool {
        self.find(path)
            .is_some_and(|it| self.files[it].package == package)
    }

    pub fn find(&self, path: impl AsRef<OsStr>) -> Option<usize> {
        self.by_path.get(path.as_ref()).copied()
    }

    pub fn files_of(&self, package: PackageId) -> &[SurveyedFile] {
        &self.files[self.indices(package)]
    }

    fn indices(&self, package: PackageId) -> Range<usize> {
        self.by_package.get(&package).cloned().unwrap_or_default()
    }
}
