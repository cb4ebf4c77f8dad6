//! The words that can lead to a declaration: the attributes' names, their aliases, and the names
//! of the macros that use any of these.

use overlay_cargo::PackageId;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::items::{ItemId, Items};
use crate::survey::Survey;
use crate::syntax::Role;
use crate::text::Span;
use crate::text::imports::Name;
use crate::text::invocations::joins_callee;
use crate::text::lexer::{Kind, flat, unraw, words};
use crate::word_finder::WordFinder;

/// Words that declare nothing, but change which files and builds a crate has, or make up the name
/// of a macro to call.
const SHAPING: [&str; 5] = ["compile_error", "include", "path", "paste", "seq"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub enum WordKind {
    Attribute,
    Macro,
    /// A procedural macro whose source has a word as text.
    Procedural,
    /// A macro that brings in a file which the survey may not have seen, or that forbids builds.
    Shaping,
}

#[derive(Clone, Copy)]
struct Word {
    kind: WordKind,
    /// The first round that searched for it.
    round: u16,
}

pub struct Vocabulary {
    /// A word with a package means something only there.
    known: FxHashMap<Name, FxHashMap<Option<PackageId>, Word>>,
    /// Learnt in this round, and not yet searched for.
    fresh: Vec<(Name, Option<PackageId>, WordKind)>,
    round: u16,
    /// Finds all the known words.
    finder: WordFinder,
}

impl Vocabulary {
    /// The words of the first round.
    pub fn new() -> Vocabulary {
        let (names, kind, round) = (Role::NAMES.map(|it| it.0), WordKind::Attribute, 1);
        let everywhere = || FxHashMap::from_iter([(None, Word { kind, round })]);
        Vocabulary {
            known: FxHashMap::from_iter(names.map(|name| (name.into(), everywhere()))),
            fresh: Vec::new(),
            round,
            finder: WordFinder::new(&names, &SHAPING, round),
        }
    }

    pub fn finder(&self) -> &WordFinder {
        &self.finder
    }

    pub fn round(&self) -> u16 {
        self.round
    }

    pub fn learn(&mut self, name: &str, package: Option<PackageId>, kind: WordKind) {
        if name != "_" {
            self.fresh.push((name.into(), package, kind));
        }
    }

    /// Starts a new round by searching for the words just learnt. Tells whether there were any.
    pub fn next_round(&mut self, survey: &mut Survey) -> bool {
        let round = self.round + 1;
        let mut fresh = std::mem::take(&mut self.fresh);
        fresh.retain(|&(ref name, package, kind)| {
            let scopes = self.known.entry(name.clone()).or_default();
            let is_upgrade = |known: &Word| known.kind == WordKind::Shaping && kind != known.kind;
            let is_new = scopes.get(&package).is_none_or(is_upgrade);
            scopes.extend(is_new.then_some((package, Word { kind, round })));
            is_new
        });
        if fresh.is_empty() {
            return false;
        }
        self.round = round;
        let all = Vec::from_iter(self.known.keys().map(|it| &**it));
        self.finder = WordFinder::new(&all, &SHAPING, round);
        let mut lists: FxHashMap<Option<PackageId>, [Vec<&str>; 2]> = FxHashMap::default();
        for (name, package, kind) in &fresh {
            lists.entry(*package).or_default()[usize::from(*kind == WordKind::Shaping)].push(name);
        }
        let finder = |it: [Vec<&str>; 2]| WordFinder::new(&it[0], &it[1], round);
        let everywhere = lists.remove(&None).map(finder);
        let by_package = (lists.into_iter()).filter_map(|(id, names)| Some((id?, finder(names))));
        // Another package's exported macro may call a private one, and leave it to its caller.
        let private = (fresh.iter()).filter(|it| it.1.is_some() && it.2 == WordKind::Macro);
        let private: Vec<&str> = private.map(|it| &*it.0).collect();
        let in_exports = (!private.is_empty()).then(|| WordFinder::new(&[], &private, round));
        survey.search(everywhere, &by_package.collect(), in_exports);
        true
    }

    fn get(&self, name: &str, package: PackageId) -> Option<Word> {
        let scopes = self.known.get(name)?;
        scopes.get(&Some(package)).or(scopes.get(&None)).copied()
    }

    /// The words that make a dependency's macro matter if it writes them, in a fixed order. Those
    /// of the next round are among them.
    pub fn leading_words(&self) -> Vec<(&str, WordKind)> {
        let known = (self.known.iter())
            .flat_map(|(name, scopes)| scopes.values().map(|it| (&**name, it.kind)));
        let mut words = Vec::from_iter(known.chain(self.fresh.iter().map(|it| (&*it.0, it.2))));
        words.retain(|it| it.1 != WordKind::Shaping);
        words.push(("device_overlay", WordKind::Attribute));
        words.extend(["include", "path"].map(|it| (it, WordKind::Shaping)));
        words.sort_unstable_by_key(|&(name, kind)| (name, kind as u8));
        words
    }

    /// The kind of `name`, if it is a word of any kind.
    pub fn any_kind(&self, name: &str, package: PackageId) -> Option<WordKind> {
        let built_in = (SHAPING.contains(&name) && name != "path").then_some(WordKind::Shaping);
        self.get(name, package).map(|it| it.kind).or(built_in)
    }

    /// The kind of `name`, if it is a word that declares.
    pub fn kind(&self, name: &str, package: PackageId) -> Option<WordKind> {
        let kind = self.get(name, package)?.kind;
        (kind != WordKind::Shaping).then_some(kind)
    }

    /// Whether `span`, in the text of `id`, may hold a word from a round after `round`.
    pub fn may_mention(&self, items: &Items, id: ItemId, span: Span, round: u16) -> bool {
        if let Some(file) = items.surveyed(id) {
            return file.hits(span).iter().any(|hit| hit.round > round);
        }
        let (text, package) = (items.text(id), items.package_of(id));
        let mut found = self.finder.find(&text, span);
        found.any(|(word, _)| match self.get(word, package) {
            Some(known) => known.round > round,
            None => round == 0 && SHAPING.contains(&word),
        })
    }

    /// Whether the code in `span` has a word that declares.
    pub fn mentions(&self, items: &Items, id: ItemId, span: Span) -> bool {
        let package = items.package_of(id);
        words(&items.text(id), span).any(|word| self.kind(word, package).is_some())
    }

    /// Whether the code in `span` has a word that shapes. `path` does so only beside a `mod`.
    pub fn may_shape(&self, items: &Items, id: ItemId, span: Span) -> bool {
        let package = items.package_of(id);
        words(&items.text(id), span)
            .any(|word| word == "mod" || self.any_kind(word, package).is_some())
    }

    /// What the `macro_rules!` at `id` is, if its body can lead to a word.
    pub fn kind_of_macro(&self, items: &Items, id: ItemId, is_exported: bool) -> Option<WordKind> {
        let (text, body) = (items.text(id), items.item(id).inside());
        if self.mentions(items, id, body) {
            return Some(WordKind::Macro);
        }
        let tokens: Vec<&str> = flat(&text, body).map(|it| it.span.of(&text)).collect();
        let declares_somewhere = |name: &str| {
            let mut meanings = self.known.get(name).into_iter().flat_map(|it| it.values());
            meanings.any(|word| word.kind == WordKind::Macro)
        };
        let own = &items.crates[&items.crate_of(id)].macros;
        let calls_callers_macro = |it: &[&str]| {
            let is_bare_call = it[2] == "!" && !matches!(it[0], ":" | "$");
            is_bare_call && declares_somewhere(it[1]) && !own.contains_key(it[1])
        };
        if is_exported && tokens.windows(3).any(calls_callers_macro) {
            return Some(WordKind::Macro);
        }
        let is_shaping = |name| name == "include" || self.get(name, items.package_of(id)).is_some();
        let shapes = tokens
            .windows(2)
            .any(|it| matches!(it[1], "!" | "," | ")") && is_shaping(it[0]))
            || joins_callee(&text, body)
            || tokens.contains(&"compile_error") && tokens.contains(&"cfg")
            || tokens.contains(&"mod") && tokens.windows(2).any(|it| it == ["path", "="]);
        shapes.then_some(WordKind::Shaping)
    }

    /// Whether `span` has one of the attributes, or a call of a macro that leads to one.
    pub fn holds_declarations(&self, package: PackageId, text: &str, span: Span) -> bool {
        let (mut in_attribute, mut is_after_word, mut previous) = (0, false, Kind::End);
        flat(text, span).any(|token| {
            let word = (token.kind == Kind::Word).then(|| unraw(token.span.of(text)));
            let kind = word.and_then(|word| self.kind(word, package));
            let is_call = is_after_word
                && token.kind == Kind::Punct(b'!')
                && !text[token.span.end as usize..].starts_with('=');
            match token.kind {
                Kind::Punct(b'[') if in_attribute > 0 || previous == Kind::Punct(b'#') => {
                    in_attribute += 1
                }
                Kind::Punct(b']') if in_attribute > 0 => in_attribute -= 1,
                _ => {}
            }
            (is_after_word, previous) = (kind.is_some(), token.kind);
            is_call || in_attribute > 0 && kind.is_some_and(|kind| kind != WordKind::Macro)
        })
    }
}
