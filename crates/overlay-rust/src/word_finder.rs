//! Finds a set of whole words in plain text. Comments and strings count, so a hit only means "look
//! closer".

use std::ops::Range;

use aho_corasick::{AhoCorasick, Input, MatchKind, packed};

use crate::text::Span;
use crate::text::invocations::joins_callee;
use crate::text::lexer::Cursor;
use crate::text::scan::{is_whole_word, skip_trivia};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hit {
    pub at: u32,
    /// The round of searching that found it.
    pub round: u16,
    /// The word may declare something, and does not only shape the module tree.
    pub declares: bool,
}

pub struct WordFinder {
    searcher: Searcher,
    /// The words before this index declare.
    declaring: usize,
    round: u16,
}

enum Searcher {
    /// For a few words the automaton may choose to look for a byte such as `_`, which it takes for
    /// rare. In Rust that is twenty times slower than this.
    Simd(packed::Searcher),
    Automaton(AhoCorasick),
}

impl WordFinder {
    pub fn new(declaring: &[&str], shaping: &[&str], round: u16) -> WordFinder {
        let words = declaring.iter().chain(shaping);
        let mut simd = packed::Config::new()
            .match_kind(packed::MatchKind::LeftmostLongest)
            .builder();
        let automaton = || {
            let built = AhoCorasick::builder()
                .match_kind(MatchKind::LeftmostLongest)
                .build(words.clone());
            Searcher::Automaton(built.expect("the words come from files of limited size"))
        };
        WordFinder {
            searcher: simd
                .extend(words.clone())
                .build()
                .map_or_else(automaton, Searcher::Simd),
            declaring: declaring.len(),
            round,
        }
    }

    pub fn find<'a>(&'a self, text: &'a str, span: Span) -> impl Iterator<Item = (&'a str, Hit)> {
        let mut rest = span.start as usize..span.end as usize;
        let matches = std::iter::from_fn(move || {
            let found = match &self.searcher {
                Searcher::Simd(it) => it.find_in(text, rest.clone().into()),
                Searcher::Automaton(it) => it.find(Input::new(text).span(rest.clone())),
            }?;
            rest.start = found.end();
            Some(found)
        });
        matches.filter_map(move |found| {
            let declares = found.pattern().as_usize() < self.declaring;
            let is_hit =
                is_whole_word(text, found.range()) && (declares || shapes(text, found.range()));
            let hit = Hit {
                at: found.start() as u32,
                round: self.round,
                declares,
            };
            is_hit.then(|| (&text[found.range()], hit))
        })
    }
}

/// Tells `#[path = ..]`, `include!` and their like from the many other uses of these words.
fn shapes(text: &str, word: Range<usize>) -> bool {
    let limit = text.len().min(text.ceil_char_boundary(word.end + 512));
    let after = skip_trivia(text, word.end, limit);
    let next = &text[after..];
    match &text[word.clone()] {
        // After a `t` it is a variable: `let path` or `mut path`.
        "path" => next.starts_with('=') && !text[..word.start].trim_end().ends_with(['t', '.']),
        _ if next.starts_with("as ") => true,
        "paste" | "seq" => {
            next.starts_with('!') && {
                let arguments = Cursor::new(text, Span::new(after + 1, text.len())).eat_group();
                arguments.is_some_and(|it| joins_callee(text, it.inside()))
            }
        }
        // A macro is called, or handed to another macro.
        _ => next.starts_with(['!', ',', ')', ']', '}']),
    }
}
