//! Copies a macro call's arguments with some ranges replaced.

use super::{Allowance, Expansion, Failure, Piece, Side};
use crate::text::Span;

pub(super) struct Splicer<'a> {
    pub text: &'a str,
    /// Where copying goes on.
    next: u32,
    allowance: &'a mut Allowance,
    output: Expansion,
}

impl<'a> Splicer<'a> {
    pub fn new(text: &'a str, start: u32, allowance: &'a mut Allowance) -> Self {
        Splicer {
            text,
            next: start,
            allowance,
            output: Expansion::default(),
        }
    }

    /// Copies up to `span`, and writes `new` in its place. `parts` are the tokens that it is made of.
    pub fn replace(&mut self, span: Span, new: &str, parts: &[Span]) -> Result<(), Failure> {
        let copied = Span {
            start: self.next,
            end: span.start,
        };
        self.allowance
            .spend(copied.of(self.text).len() + new.len() + 2)?;
        let Expansion {
            text,
            pieces,
            joined,
        } = &mut self.output;
        if !copied.is_empty() {
            pieces.push(Piece {
                at: text.len() as u32,
                from: Side::Call,
                span: copied,
            });
        }
        text.extend([copied.of(self.text), " "]);
        joined.extend(parts.iter().map(|&part| (text.len() as u32, part)));
        text.extend([new, " "]);
        self.next = span.end;
        Ok(())
    }

    /// Goes on from `offset`, without copying what lies between.
    pub fn go_to(&mut self, offset: u32) {
        self.next = offset;
    }

    pub fn finish(mut self, end: u32) -> Result<Expansion, Failure> {
        self.replace(Span { start: end, end }, "", &[])?;
        Ok(self.output)
    }
}
