//! Function bodies that are parsed when they are first looked into.
//!
//! Most of a package's text is bodies that loading never runs. Those that the
//! [outline](super::outline) finds plain are left as text, and parsed on demand, so that readers
//! of an [`Expr`] see no difference but in time.

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use fatou_parser::parser::is_ident_continue;

use super::{Expr, names, parse};
use overlay_model::Place;

/// The arguments of a node.
pub struct Args(Stored);

enum Stored {
    Parsed(Box<[Expr]>),
    Deferred(Box<DeferredBody>),
}

pub(super) struct DeferredBody {
    file_text: Arc<String>,
    /// From `function` to `end`.
    pub function: Place,
    statements: OnceLock<Vec<Expr>>,
}

impl Args {
    pub(super) fn parsed(args: Vec<Expr>) -> Args {
        Args(Stored::Parsed(args.into()))
    }

    pub(super) fn deferred(file_text: &Arc<String>, function: Place) -> Args {
        Args(Stored::Deferred(Box::new(DeferredBody {
            file_text: file_text.clone(),
            function,
            statements: OnceLock::new(),
        })))
    }

    pub(super) fn as_deferred(&self) -> Option<&DeferredBody> {
        match &self.0 {
            Stored::Parsed(_) => None,
            Stored::Deferred(body) => Some(body),
        }
    }
}

impl Deref for Args {
    type Target = [Expr];

    fn deref(&self) -> &[Expr] {
        match &self.0 {
            Stored::Parsed(args) => args,
            Stored::Deferred(body) => {
                (body.statements).get_or_init(|| parse::body(&body.file_text, body.function))
            }
        }
    }
}

impl<'a> IntoIterator for &'a Args {
    type Item = &'a Expr;
    type IntoIter = std::slice::Iter<'a, Expr>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl fmt::Debug for Args {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.deref().fmt(formatter)
    }
}

impl DeferredBody {
    /// False only if no name in the text at `place` passes `test`.
    pub fn may_mention(&self, place: Place, test: &impl Fn(&str) -> bool) -> bool {
        let text = &self.file_text[place.range()];
        // A command is a call of a macro whose name is not written.
        if text.contains('`') {
            return true;
        }
        let mut end = 0;
        while let Some(gap) = text[end..].find(is_ident_continue) {
            let start = end + gap;
            end = start + names::leading_word(&text[start..]).len();
            let is_macro = text[..start].ends_with('@');
            let (word, rest) = (&text[start - usize::from(is_macro)..end], &text[end..]);
            // The name is spelt in pieces in `@Module.name`, `var"name"` and `name"text"`.
            let is_in_pieces = match rest.as_bytes() {
                [b'.', ..] => is_macro,
                [b'"', ..] => word == "var" || test(&format!("@{}_str", names::normalize(word))),
                _ => false,
            };
            if is_in_pieces || may_hold_name(word, test) {
                return true;
            }
        }
        false
    }
}

/// A run of a name's characters may have more than the name in it: `2x`, `!x`, `x!=y`.
fn may_hold_name(word: &str, test: &impl Fn(&str) -> bool) -> bool {
    const MAX_PREFIX: usize = 64;
    let passes = |name: &str| {
        let name = names::normalize(name);
        test(&name) || name.strip_suffix('!').is_some_and(test)
    };
    match word.as_bytes() {
        [b'0'..=b'9' | b'!', ..] => word
            .char_indices()
            .take(MAX_PREFIX)
            .any(|(at, _)| passes(&word[at..])),
        [.., last] if *last != b'!' && word.is_ascii() => test(word),
        _ => passes(word),
    }
}
