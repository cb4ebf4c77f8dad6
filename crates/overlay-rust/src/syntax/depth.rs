//! Bounds the depth of a syntax tree before it is built, since `syn` recurses to build, visit and
//! drop it.

use crate::limits;
use crate::text::lexer::{Kind, flat};
use crate::text::{Span, SyntaxError, skip};

/// Stack for one level of the tree, with a margin of more than twice what was measured.
const FRAME: usize = if cfg!(debug_assertions) {
    48 << 10
} else {
    12 << 10
};
/// The levels that a pair of brackets counts for.
const BRACKET: usize = 2;

/// The inside of one pair of brackets.
#[derive(Default)]
struct Level {
    /// Operators and keywords since the last point at which no expression or type was open.
    run: usize,
    /// The deepest that brackets in the run went.
    below: usize,
    /// After `<` or `|` a comma may be inside a type or a closure, so it does not end the run.
    spans_commas: bool,
    deepest: usize,
}

impl Level {
    fn depth(&self) -> usize {
        self.deepest.max(self.run + self.below)
    }

    fn restart(&mut self) {
        *self = Level {
            deepest: self.depth(),
            ..Level::default()
        };
    }
}

pub(super) fn with_stack_for<T>(
    text: &str,
    span: Span,
    work: impl FnOnce() -> T,
) -> Result<T, SyntaxError> {
    let needed = (depth(text, span)? + 16) * FRAME;
    Ok(stacker::maybe_grow(needed, needed, work))
}

fn depth(text: &str, span: Span) -> Result<usize, SyntaxError> {
    let (mut outer, mut level, mut previous) = (Vec::new(), Level::default(), Kind::End);
    for token in flat(text, span) {
        let word = if token.kind == Kind::Word {
            token.span.of(text)
        } else {
            ""
        };
        let starts_statement =
            token.kind == Kind::Punct(b'#') || !matches!(word, "" | "as" | "else" | "in");
        if previous == Kind::Punct(b'}') && starts_statement {
            level.restart();
        }
        match token.kind {
            Kind::Punct(b'(' | b'[' | b'{') => outer.push(std::mem::take(&mut level)),
            Kind::Punct(b')' | b']' | b'}') => {
                let inner = std::mem::replace(&mut level, outer.pop().unwrap_or_default());
                level.below = level.below.max(inner.depth() + BRACKET);
                level.run += 1;
            }
            Kind::Punct(b';') => level.restart(),
            Kind::Punct(b',') if !level.spans_commas => level.restart(),
            Kind::Punct(b'>')
                if previous == Kind::Punct(b'=')
                    && !text[..token.span.start as usize].ends_with(">=") =>
            {
                level.restart()
            }
            Kind::Punct(punct) => {
                level.spans_commas |= matches!(punct, b'<' | b'|');
                level.run += 1;
            }
            _ => {
                level.run += usize::from(
                    skip::is_reserved(word)
                        || matches!(word, "async" | "become" | "box" | "dyn" | "yield"),
                )
            }
        }
        if level.depth() > limits::EXPRESSION {
            let message = format!(
                "this has more operators than the limit of {}",
                limits::EXPRESSION
            );
            return Err(SyntaxError::new(token.span, message));
        }
        previous = token.kind;
    }
    Ok(level.depth())
}
