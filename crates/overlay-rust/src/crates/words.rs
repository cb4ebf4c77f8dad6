//! The words that can lead to a declaration: the attributes' names, their aliases, and the names
//! of the macros that use any of these.

use rustc_hash::FxHashMap;

use super::{Crates, EntryId, KrateId, Role};
use crate::sources::{Origin, SourceId};
use crate::survey::{Search, SurveyedFile};
use crate::text::Span;
use crate::text::imports::Name;
use crate::text::lexer::{flat, words};
use overlay_cargo::PackageId;

/// Words that declare nothing, but change which files and builds a crate has.
const SHAPING: [&str; 3] = ["compile_error", "include", "path"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum WordKind {
    Attribute,
    Macro,
    /// A procedural macro whose source mentions an attribute.
    Procedural,
    /// A macro that brings in a file which the survey may not have seen, or that forbids builds.
    Shaping,
}

#[derive(Clone, Copy)]
struct Word {
    kind: WordKind,
    round: u16,
}

pub(super) struct Words {
    /// A word with a package means something only there.
    known: FxHashMap<Name, FxHashMap<Option<PackageId>, Word>>,
    /// Learnt in this round, and not yet searched for.
    fresh: Vec<(Name, Option<PackageId>, WordKind)>,
    pub(super) round: u16,
}

impl Default for Words {
    fn default() -> Self {
        let attribute = FxHashMap::from_iter([(
            None,
            Word {
                kind: WordKind::Attribute,
                round: 1,
            },
        )]);
        let known = Role::NAMES
            .iter()
            .map(|&(name, _)| (name.into(), attribute.clone()))
            .collect();
        Words {
            known,
            fresh: Vec::new(),
            round: 1,
        }
    }
}

impl Words {
    pub(super) fn first_search() -> Search {
        Search::new(&Role::NAMES.map(|(name, _)| name), &SHAPING, 1)
    }

    pub(super) fn learn(&mut self, name: &str, package: Option<PackageId>, kind: WordKind) {
        if name != "_" {
            self.fresh.push((name.into(), package, kind));
        }
    }

    fn get(&self, name: &str, package: PackageId) -> Option<Word> {
        let scopes = self.known.get(name)?;
        scopes
            .get(&Some(package))
            .or_else(|| scopes.get(&None))
            .copied()
    }
}

impl Crates<'_> {
    /// Searches for the words learnt since the last time, and tells whether there were any.
    pub(super) fn search_fresh_words(&mut self) -> bool {
        let round = self.words.round + 1;
        let mut fresh = std::mem::take(&mut self.words.fresh);
        fresh.retain(|(name, package, kind)| {
            let scopes = self.words.known.entry(name.clone()).or_default();
            let is_upgrade =
                |known: &Word| known.kind == WordKind::Shaping && *kind != WordKind::Shaping;
            let is_new = scopes.get(package).is_none_or(is_upgrade);
            if is_new {
                scopes.insert(*package, Word { kind: *kind, round });
            }
            is_new
        });
        if fresh.is_empty() {
            return false;
        }
        self.words.round = round;
        let mut lists: FxHashMap<Option<PackageId>, [Vec<&str>; 2]> = FxHashMap::default();
        for (name, package, kind) in &fresh {
            lists.entry(*package).or_default()[usize::from(*kind == WordKind::Shaping)].push(name);
        }
        let search =
            |[declaring, shaping]: [Vec<&str>; 2]| Search::new(&declaring, &shaping, round);
        let everywhere = lists.remove(&None).map(search);
        let by_package = lists
            .into_iter()
            .filter_map(|(package, names)| Some((package?, search(names))));
        let private = fresh
            .iter()
            .filter(|it| it.1.is_some() && it.2 == WordKind::Macro);
        let mut private: Vec<&str> = private.map(|it| &*it.0).collect();
        private.sort_unstable();
        private.dedup();
        let in_exports = (!private.is_empty()).then(|| Search::new(&[], &private, round));
        self.survey
            .search(everywhere, &by_package.collect(), in_exports);
        true
    }

    /// The survey's record of a file, if that was searched for the words of `krate`.
    pub(super) fn surveyed(&self, source: SourceId, krate: KrateId) -> Option<&SurveyedFile> {
        let Origin::File {
            surveyed: Some(index),
            ..
        } = self.sources[source].origin
        else {
            return None;
        };
        Some(&self.survey.files[index]).filter(|file| file.package == self.krates[krate].package)
    }

    pub(super) fn word_kind(&self, name: &str, package: PackageId) -> Option<WordKind> {
        self.words
            .get(name, package)
            .map(|word| word.kind)
            .filter(|&kind| kind != WordKind::Shaping)
    }

    /// Whether an exported macro calls one that it leaves to its callers to define, and one of
    /// theirs declares something.
    pub(super) fn calls_callers_macro(&self, entry: EntryId, span: Span) -> bool {
        let text = self.text(entry);
        let tokens: Vec<&str> = flat(&text, span)
            .map(|token| token.span.of(&text))
            .collect();
        let declares = |name: &str| {
            self.words
                .known
                .get(name)
                .is_some_and(|it| it.values().any(|word| word.kind == WordKind::Macro))
        };
        let own = &self.krates[self.krate_of(entry)].macros;
        tokens.windows(3).any(|it| {
            it[2] == "!"
                && !matches!(it[0], ":" | "$")
                && declares(it[1])
                && !own.contains_key(it[1])
        })
    }

    /// Whether the code in `span` has `include!`, `#[path]`, a guard, or a macro that leads to one.
    pub(super) fn shapes_crate(&self, entry: EntryId, span: Span) -> bool {
        let (text, package) = (self.text(entry), self.package_of(entry));
        let tokens: Vec<&str> = flat(&text, span)
            .map(|token| token.span.of(&text))
            .collect();
        let is_shaping = |name: &str| {
            self.words
                .get(name, package)
                .is_some_and(|it| it.kind == WordKind::Shaping)
        };
        let is_call =
            |pair: &[&str]| pair[1] == "!" && (pair[0] == "include" || is_shaping(pair[0]));
        tokens.windows(2).any(is_call)
            || tokens.contains(&"compile_error") && tokens.contains(&"cfg")
            || tokens.contains(&"mod") && tokens.windows(2).any(|pair| pair == ["path", "="])
    }

    pub(super) fn is_word(&self, name: &str, krate: KrateId) -> bool {
        self.word_kind(name, self.krates[krate].package).is_some()
    }

    /// Whether `span`, in the text of `entry`, may hold a word from a round after `round`.
    pub(super) fn may_mention(&self, entry: EntryId, span: Span, round: u16) -> bool {
        let (source, krate) = (self.chunk(entry).source, self.krate_of(entry));
        match self.surveyed(source, krate) {
            Some(file) => file.hits(span).iter().any(|hit| hit.round > round),
            None => words(&self.sources[source].text, span).any(|word| {
                match self.words.get(word, self.krates[krate].package) {
                    Some(known) => known.round > round,
                    None => round == 0 && SHAPING.contains(&word),
                }
            }),
        }
    }

    /// Whether the code in `span` has a word that declares.
    pub(super) fn mentions(&self, entry: EntryId, span: Span) -> bool {
        words(&self.text(entry), span).any(|word| self.is_word(word, self.krate_of(entry)))
    }
}
