//! Expands `macro_rules!`, and the procedural macros `paste!` and `seq!`, from text to text.
//!
//! Hygiene is left out: it applies to local variables and labels, and no finding depends on those.

mod matcher;
mod paste;
mod rules;
mod seq;
mod splice;
#[cfg(test)]
mod tests;
mod transcribe;

pub use paste::paste;
pub use rules::Rules;
pub use seq::seq;
use splice::Splicer;

use super::text::Span;
use super::text::lexer::Cursor;

/// `$crate` expands to this and the number of the macro's crate.
pub const CRATE_PREFIX: &str = "__overlay_crate_";

#[derive(Debug, Default)]
pub struct Expansion {
    pub text: String,
    /// Where each part of the text was copied from, in order.
    pub pieces: Vec<Piece>,
    /// For each name that was put together: where it starts, and a token of the call in it. In order.
    pub joined: Vec<(u32, Span)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// Where it starts in the expansion.
    pub at: u32,
    pub from: Side,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Definition,
    Call,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    NoRuleMatches,
    /// The rule's body uses a repetition in a way that rustc refuses.
    BadRepetition,
    /// The allowance ran out.
    TooLarge,
    BadDefinition,
    /// `paste!` or `seq!` would refuse its arguments, or only a build could tell what they give.
    BadArguments,
}

impl Failure {
    pub fn reason(&self) -> &'static str {
        match self {
            Failure::NoRuleMatches => "none of the macro's rules matches it",
            Failure::BadRepetition => "the macro's repetitions do not fit its variables",
            Failure::TooLarge => "it expands to more than the limit",
            Failure::BadDefinition => "the macro's definition could not be read",
            Failure::BadArguments => "its arguments could not be evaluated",
        }
    }
}

pub struct Macro<'a> {
    pub rules: &'a Rules,
    /// The text that the rules were read from.
    pub text: &'a str,
    pub krate: usize,
    pub edition: u16,
}

/// Bytes that may still be read or written.
pub struct Allowance(pub usize);

impl Allowance {
    pub fn spend(&mut self, bytes: usize) -> Result<(), Failure> {
        self.0 = self.0.saturating_sub(bytes);
        if self.0 == 0 {
            Err(Failure::TooLarge)
        } else {
            Ok(())
        }
    }
}

impl Macro<'_> {
    pub fn expand(
        &self,
        call: &str,
        arguments: Span,
        allowance: &mut Allowance,
    ) -> Result<Expansion, Failure> {
        let input = Cursor::with_fragments(call, arguments);
        for rule in &self.rules.0 {
            if let Some(captures) = matcher::bind(self, rule, input, allowance)? {
                return transcribe::transcribe(self, rule, call, &captures, allowance);
            }
        }
        Err(Failure::NoRuleMatches)
    }
}

impl Expansion {
    /// The tokens of the call that the name at `span` was put together from.
    pub fn parts(&self, span: Span) -> impl Iterator<Item = Span> {
        let first = self.joined.partition_point(|it| it.0 < span.start);
        let own = self.joined[first..]
            .iter()
            .take_while(move |it| it.0 == span.start);
        own.map(|it| it.1)
    }

    /// Where `span` was copied from, if that is one piece.
    pub fn origin(&self, span: Span) -> Option<(Side, Span)> {
        let after = self.pieces.partition_point(|piece| piece.at <= span.start);
        let piece = self.pieces[..after].last()?;
        let start = piece.span.start + (span.start - piece.at);
        let origin = Span {
            start,
            end: start + (span.end - span.start),
        };
        piece.span.contains(origin).then_some((piece.from, origin))
    }
}
