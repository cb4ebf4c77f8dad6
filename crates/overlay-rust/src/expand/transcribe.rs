//! Writes out a rule's body with its variables replaced.

use std::fmt::Write;

use super::matcher::Capture;
use super::rules::{Fragment, Part, Rule};
use super::{Allowance, CRATE_PREFIX, Expansion, Failure, Macro, Piece, Side};
use crate::text::Span;
use crate::text::lexer::{Cursor, FRAGMENT_CLOSE, FRAGMENT_OPEN, Kind};

struct Writer<'a> {
    definition: &'a Macro<'a>,
    rule: &'a Rule,
    call: &'a str,
    /// Each variable's capture in the current round of the repetitions that the writer is in.
    captures: Vec<&'a Capture>,
    allowance: &'a mut Allowance,
    output: Expansion,
}

pub(super) fn transcribe(
    definition: &Macro,
    rule: &Rule,
    call: &str,
    captures: &[Capture],
    allowance: &mut Allowance,
) -> Result<Expansion, Failure> {
    let captures = captures.iter().collect();
    let mut writer = Writer {
        definition,
        rule,
        call,
        captures,
        allowance,
        output: Expansion::default(),
    };
    writer.parts(&rule.body)?;
    Ok(writer.output)
}

impl Writer<'_> {
    fn parts(&mut self, parts: &[Part]) -> Result<(), Failure> {
        for part in parts {
            match part {
                Part::Text(span) => self.copy(Side::Definition, *span)?,
                Part::Crate => {
                    _ = write!(self.output.text, "{CRATE_PREFIX}{} ", self.definition.krate)
                }
                Part::Variable(variable) => self.variable(*variable)?,
                Part::Repetition {
                    parts,
                    separator,
                    variables,
                } => self.repetition(parts, *separator, variables)?,
            }
        }
        Ok(())
    }

    fn repetition(
        &mut self,
        parts: &[Part],
        separator: Option<Span>,
        variables: &[usize],
    ) -> Result<(), Failure> {
        let repeated = variables
            .iter()
            .filter_map(|&variable| match self.captures[variable] {
                whole @ Capture::Many(rounds) => Some((variable, whole, rounds)),
                _ => None,
            });
        let repeated: Vec<_> = repeated.collect();
        let count = repeated.first().ok_or(Failure::BadRepetition)?.2.len();
        if repeated.iter().any(|(.., rounds)| rounds.len() != count) {
            return Err(Failure::BadRepetition);
        }
        for round in 0..count {
            if let Some(separator) = separator.filter(|_| round > 0) {
                self.copy(Side::Definition, separator)?;
            }
            for &(variable, _, rounds) in &repeated {
                self.captures[variable] = &rounds[round];
            }
            self.parts(parts)?;
        }
        for (variable, whole, _) in repeated {
            self.captures[variable] = whole;
        }
        Ok(())
    }

    fn variable(&mut self, variable: usize) -> Result<(), Failure> {
        let span = match self.captures[variable] {
            Capture::Many(_) => return Err(Failure::BadRepetition),
            Capture::Documentation(text) => {
                self.output.text.extend([text, " "]);
                return Ok(());
            }
            Capture::One(span) => *span,
        };
        let fragment = self.rule.variables[variable].fragment;
        if matches!(
            fragment,
            Fragment::Identifier | Fragment::Lifetime | Fragment::Tree
        ) {
            return self.copy(Side::Call, span);
        }
        let first = Cursor::with_fragments(self.call, span);
        let is_one_token = first.token.span == span;
        if is_one_token && first.kind() == Kind::Fragment {
            return self.copy(Side::Call, span);
        }
        // Brackets keep `$a < $b` readable; after a block they could turn a statement into a call.
        let is_bracketed =
            fragment == Fragment::Expression && !is_one_token && !span.of(self.call).ends_with('}');
        let (open, close) = if is_bracketed { ("(", ")") } else { ("", "") };
        self.output.text.extend([FRAGMENT_OPEN, open]);
        self.copy(Side::Call, span)?;
        self.output.text.extend([close, FRAGMENT_CLOSE, " "]);
        Ok(())
    }

    fn copy(&mut self, from: Side, span: Span) -> Result<(), Failure> {
        let text = span.of(if from == Side::Call {
            self.call
        } else {
            self.definition.text
        });
        self.allowance.spend(text.len() + 1)?;
        if !text.is_empty() {
            self.output.pieces.push(Piece {
                at: self.output.text.len() as u32,
                from,
                span,
            });
            self.output.text.extend([text, " "]);
        }
        Ok(())
    }
}
