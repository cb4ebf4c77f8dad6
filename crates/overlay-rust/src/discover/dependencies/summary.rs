//! Reduces the source of a package, with the files that it includes, to the names that its macros
//! could write out. A summary does not depend on any vocabulary, so it can be kept for good.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memchr::memmem;
use overlay_model::tree::{self, Tree, normalize};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::survey::Survey;
use crate::text::imports::imports;
use crate::text::lexer::{Cursor, Kind, flat, words};
use crate::text::mentions::mentions;
use crate::text::scan::skip_trivia;
use crate::text::{self, Span, outline, skip, strings};
use crate::word_finder::WordFinder;

/// Change this with any change to what a summary holds, since summaries are cached.
pub const FORMAT: u32 = 3;

#[derive(Default, Deserialize, Serialize)]
pub struct Summary {
    pub rules: BTreeMap<String, RulesSummary>,
    /// Each `use old as new`.
    pub renames: BTreeSet<(String, String)>,
    /// The names of its procedural macros.
    pub procedural: BTreeSet<String>,
    /// What is mentioned in text that a program may write out, with the first file that does so:
    /// in a string, in the arguments of a macro such as `quote!`, or in a file included as text.
    pub written: BTreeMap<String, String>,
    pub guards: Vec<Guard>,
}

/// A `compile_error!` whose attributes name a feature, or that starts a file, whose module's may.
#[derive(Clone, Deserialize, Serialize)]
pub struct Guard {
    pub features: BTreeSet<String>,
    /// Relative to the package.
    pub file: String,
}

/// All the `macro_rules!` of one name.
#[derive(Default, Deserialize, Serialize)]
pub struct RulesSummary {
    /// The macros and attributes that the bodies mention.
    pub invoked: BTreeSet<String>,
    /// Every name in the bodies, since any may be handed to another macro to call.
    pub names: BTreeSet<String>,
    pub may_be_exported: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ReadAs {
    Code,
    Text,
}

/// What a file has to have, to add to what a summary says about `words`.
pub fn finder_for<'a>(words: impl Iterator<Item = &'a str>) -> WordFinder {
    let others = [
        "include_str",
        "include_bytes",
        "proc_macro_attribute",
        "proc_macro_derive",
        "proc_macro",
    ];
    let shaping = ["compile_error", "include", "path"];
    let words = words.filter(|it| !shaping.contains(it));
    WordFinder::new(&Vec::from_iter(words.chain(others)), &shaping, 0)
}

/// `survey` spares reading a file twice. With `only`, the summary is quicker to make, and complete
/// only for the words that it finds.
pub fn summarize(
    dir: &Path,
    tree: &Tree,
    survey: &Survey,
    only: Option<&WordFinder>,
) -> io::Result<Summary> {
    let found = tree.files_under(dir, "rs", "Cargo.toml");
    if let Some((_, error)) = found.errors.into_iter().next() {
        return Err(error);
    }
    let mut summarizer = Summarizer {
        dir,
        summary: Summary::default(),
        pending: Vec::new(),
        computed_includes: Vec::new(),
        macro_makers: BTreeSet::new(),
    };
    let built = found.files.into_iter().rev().filter(|it| is_built(dir, it));
    summarizer
        .pending
        .extend(built.map(|it| (it, ReadAs::Code)));
    let (mut seen, mut texts) = (FxHashSet::default(), Vec::new());
    while let Some((path, read_as)) = summarizer.pending.pop() {
        if seen.insert((path.clone(), read_as))
            && let Some(text) = read(&path, tree, survey)?
        {
            summarizer.add_rules(&text);
            if only.is_none_or(|it| it.find(&text, Span::whole(&text)).next().is_some()) {
                summarizer.read_file(&path, &text, read_as);
            }
            texts.push(text);
        }
        // A build script may make such a file from any file of the package.
        for read_as in std::mem::take(&mut summarizer.computed_includes) {
            if seen.insert((dir.to_owned(), read_as)) {
                let is_new =
                    |it: &PathBuf| read_as == ReadAs::Text || it.extension() != Some("rs".as_ref());
                let files = all_files(dir, dir, tree)?.into_iter().filter(is_new);
                summarizer
                    .pending
                    .extend(files.map(|it| (it, ReadAs::Text)));
            }
        }
    }
    texts
        .iter()
        .for_each(|text| summarizer.add_made_macros(text));
    Ok(summarizer.summary)
}

/// `None` for what can be no Rust: a file that is missing, binary or huge.
fn read(path: &Path, tree: &Tree, survey: &Survey) -> io::Result<Option<Arc<String>>> {
    if let Some(text) = survey
        .find(path)
        .and_then(|it| survey.files[it].text.clone())
    {
        return Ok(Some(text));
    }
    match tree.read(path) {
        Ok(text) => Ok(Some(text.into())),
        Err(error) => match error.kind() {
            ErrorKind::NotFound | ErrorKind::InvalidData => Ok(None),
            ErrorKind::FileTooLarge if path.extension() != Some("rs".as_ref()) => Ok(None),
            _ if tree.is_dir(path) => Ok(None),
            _ => Err(error),
        },
    }
}

/// Tests, examples and benchmarks are no part of what other packages get, unless code names them.
fn is_built(package: &Path, path: &Path) -> bool {
    let relative = path.strip_prefix(package).unwrap_or(path);
    let others = ["tests", "examples", "benches", "target"];
    !others.iter().any(|it| relative.starts_with(it))
}

/// Without documentation, hidden files, links to folders and other packages.
fn all_files(package: &Path, dir: &Path, tree: &Tree) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for (name, kind) in tree.list(dir)? {
        let path = dir.join(&name);
        if name.starts_with('.') || name.ends_with(".md") || !is_built(package, &path) {
            continue;
        }
        if kind == tree::Kind::File {
            files.push(path);
        } else if !path.is_symlink() && !tree.is_file(&path.join("Cargo.toml")) {
            files.extend(all_files(package, &path, tree)?);
        }
    }
    Ok(files)
}

struct Summarizer<'a> {
    dir: &'a Path,
    summary: Summary,
    pending: Vec<(PathBuf, ReadAs)>,
    /// The includes whose file only a build can name.
    computed_includes: Vec<ReadAs>,
    /// The macros that define a macro under a name which they are given.
    macro_makers: BTreeSet<String>,
}

impl Summarizer<'_> {
    fn read_file(&mut self, path: &Path, text: &str, read_as: ReadAs) {
        let end_of_code = match read_as {
            ReadAs::Code => self.read_code(path, text),
            ReadAs::Text => 0,
        };
        self.add_written(path, &text[end_of_code..]);
    }

    /// Gives the offset from which on the text is not Rust.
    fn read_code(&mut self, path: &Path, text: &str) -> usize {
        let code = text::code(text);
        // The ends of the last macro call, and of the last attribute that holds documentation.
        let (mut call_end, mut doc_end, mut end) = (0, 0, code.start);
        let mut recent = [""; 2];
        // Those named since the last statement or item ended.
        let mut features = Vec::new();
        for token in flat(text, code) {
            let (start, written) = (token.span.start, token.span.of(text));
            let cursor = || Cursor::new(text, Span { start, ..code });
            match (recent, written) {
                (["feature", "="], _) => features.push(written.trim_matches('"')),
                (_, ";" | "}") => features.clear(),
                (_, "compile_error") if !features.is_empty() || recent == [""; 2] => {
                    let features = features.drain(..).map(String::from).collect();
                    let file = self.relative(path);
                    self.summary.guards.push(Guard { features, file });
                }
                _ if start < doc_end => {}
                _ if token.kind == Kind::Literal && start >= call_end => {
                    self.add_written(path, written)
                }
                ([name, "!"], "(" | "[" | "{") if is_name(name) => {
                    let group = cursor().eat_group();
                    if let Some(group) = group.filter(|_| start >= call_end) {
                        self.add_written(path, group.span.of(text));
                        call_end = group.span.end;
                    }
                    match (name, group) {
                        ("include", Some(it)) => {
                            self.include(path, text, it.inside(), ReadAs::Code)
                        }
                        ("include_str" | "include_bytes", Some(it)) => {
                            self.include(path, text, it.inside(), ReadAs::Text)
                        }
                        _ => {}
                    }
                }
                (["[" | ",", "doc"], "=") => {
                    let mut value = cursor().bumped();
                    doc_end = skip::expression(&mut value).map_or(0, |()| value.behind);
                }
                (["[" | ",", "path"], "=") if cursor().bumped().kind() == Kind::Literal => {
                    let file = cursor().bumped().token.span;
                    if file.of(text).ends_with(".rs\"") || recent[0] == "[" {
                        self.include(path, text, file, ReadAs::Code);
                    }
                }
                (_, "use") => self.add_renames(cursor()),
                ([_, "[" | ","], "proc_macro" | "proc_macro_attribute" | "proc_macro_derive") => {
                    self.add_procedural(
                        written,
                        text,
                        Span {
                            start: token.span.end,
                            ..code
                        },
                    )
                }
                _ => {}
            }
            (recent, end) = ([recent[1], written], token.span.end);
        }
        skip_trivia(text, end as usize, text.len())
    }

    fn add_written(&mut self, path: &Path, text: &str) {
        for name in mentions(text) {
            if !self.summary.written.contains_key(name) {
                let file = self.relative(path);
                self.summary.written.insert(name.into(), file);
            }
        }
    }

    fn relative(&self, path: &Path) -> String {
        let relative = path.strip_prefix(self.dir).unwrap_or(path);
        relative.display().to_string()
    }

    fn include(&mut self, from: &Path, text: &str, argument: Span, read_as: ReadAs) {
        match strings::evaluate(text, argument, self.dir) {
            Some(name) => self
                .pending
                .push((normalize(&from.with_file_name(name)), read_as)),
            None => self.computed_includes.push(read_as),
        }
    }

    fn add_renames(&mut self, mut at_use: Cursor) {
        let item = outline::item(&mut at_use);
        for import in item.iter().flat_map(|it| imports(at_use.text, it.inside())) {
            let old = import.path.last();
            if let Some(new) = import.name.filter(|it| **it != *old && **it != *"_") {
                self.summary.renames.insert((old.into(), new.into()));
            }
        }
    }

    /// `rest` is the text after the name of the `attribute`.
    fn add_procedural(&mut self, attribute: &str, text: &str, rest: Span) {
        if !rest
            .of(text)
            .trim_ascii_start()
            .starts_with([']', '(', ')'])
        {
            return;
        }
        let mut words = words(text, rest);
        let name = match attribute {
            "proc_macro_derive" => words.next(),
            _ => words.skip_while(|&it| it != "fn").nth(1),
        };
        self.summary.procedural.extend(name.map(String::from));
    }

    /// This searches plain text, because a build script may have the macro in a string.
    fn add_rules(&mut self, text: &str) {
        let mut may_be_exported = None;
        for at in memmem::find_iter(text.as_bytes(), "macro_rules") {
            let line = text[..at].rsplit('\n').next().unwrap_or_default();
            let mut cursor = Cursor::new(text, Span::new(at, text.len()));
            let is_definition = !line.trim_ascii_start().starts_with("//")
                && cursor.eat_word("macro_rules")
                && cursor.eat_operator("!");
            let Some(name) = is_definition.then(|| cursor.eat_name()).flatten() else {
                continue;
            };
            // Escaped quotes keep the end of the body from being found.
            let body = cursor
                .eat_group()
                .map_or(cursor.since(at as u32).to(Span::whole(text)), |it| {
                    it.inside()
                });
            let rules = self.summary.rules.entry(name.into()).or_default();
            rules
                .invoked
                .extend(mentions(body.of(text)).map(String::from));
            rules.names.extend(
                FxHashSet::from_iter(words(text, body))
                    .into_iter()
                    .map(String::from),
            );
            rules.may_be_exported |=
                *may_be_exported.get_or_insert_with(|| text.contains("macro_export"));
            if rules.names.contains("macro_rules") {
                self.macro_makers.insert(name.into());
            }
        }
    }

    /// Takes each name in a call of a macro maker for a macro that leads where the maker does.
    fn add_made_macros(&mut self, text: &str) {
        for maker in &self.macro_makers {
            for at in memmem::find_iter(text.as_bytes(), maker) {
                let mut cursor = Cursor::new(text, Span::new(at, text.len()));
                let is_call = cursor.eat_word(maker) && cursor.eat_operator("!");
                let Some(arguments) = is_call.then(|| cursor.eat_group()).flatten() else {
                    continue;
                };
                for name in words(text, arguments.inside()).filter(|it| is_name(it)) {
                    let made = self.summary.rules.entry(name.into()).or_default();
                    made.invoked.insert(maker.clone());
                    made.invoked
                        .extend(mentions(arguments.span.of(text)).map(String::from));
                }
            }
        }
    }
}

fn is_name(token: &str) -> bool {
    token.ends_with(|it: char| it == '_' || it.is_alphanumeric()) && !skip::is_reserved(token)
}
