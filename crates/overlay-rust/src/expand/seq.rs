//! `seq!(N in 0..4 { .. })`, from the crate `seq-macro`: repeats its body, or each `#( .. )*` in it,
//! with `N` replaced by a number and `name~N` by one name.

use std::ops::Range;

use super::{Allowance, Expansion, Failure, Splicer};
use crate::text::Span;
use crate::text::lexer::{Cursor, Kind, Token, flat, unraw};

pub fn seq(call: &str, arguments: Span, allowance: &mut Allowance) -> Result<Expansion, Failure> {
    let (counter, body) = header(call, arguments).ok_or(Failure::BadArguments)?;
    let mut sections = Vec::new();
    find_sections(Cursor::new(call, body), &mut sections);
    if sections.is_empty() {
        sections.push((body, body));
    }
    let mut output = Splicer::new(call, body.start, allowance);
    for (whole, template) in sections {
        output.replace(whole, "", &[])?;
        let tokens: Vec<Token> = flat(call, template).collect();
        for value in counter.values.clone() {
            output.go_to(template.start);
            counter.substitute(&mut output, &tokens, value)?;
            // A line comment at the end must not swallow the next round.
            output.replace(
                Span {
                    start: template.end,
                    ..template
                },
                "\n",
                &[],
            )?;
        }
        output.go_to(whole.end);
    }
    output.finish(body.end)
}

struct Counter<'a> {
    name: &'a str,
    values: Range<u64>,
    notation: Notation<'a>,
}

/// How the bounds are written, and so how each value is.
#[derive(Clone, Copy)]
enum Notation<'a> {
    Character,
    Integer {
        /// Such as `0x`.
        prefix: &'a str,
        /// Shorter numbers are padded with zeros.
        width: usize,
        is_upper: bool,
        suffix: &'a str,
    },
    Byte,
}

fn header(text: &str, arguments: Span) -> Option<(Counter<'_>, Span)> {
    let mut cursor = Cursor::new(text, arguments);
    let name = cursor.eat_name()?;
    cursor.eat_word("in").then_some(())?;
    let (start, first) = bound(cursor.eat(Kind::Literal)?.span.of(text))?;
    let is_inclusive = cursor.eat_operator("..=");
    (is_inclusive || cursor.eat_operator("..")).then_some(())?;
    let (end, last) = bound(cursor.eat(Kind::Literal)?.span.of(text))?;
    let notation = match (first, last) {
        (
            Notation::Integer {
                prefix,
                width,
                is_upper,
                suffix,
            },
            Notation::Integer {
                width: end_width,
                is_upper: end_is_upper,
                suffix: end_suffix,
                ..
            },
        ) => Notation::Integer {
            prefix,
            width: width.min(end_width),
            is_upper: is_upper || end_is_upper,
            suffix: if suffix.is_empty() {
                end_suffix
            } else {
                suffix
            },
        },
        _ => first,
    };
    let values = start..end.checked_add(is_inclusive.into())?;
    let body = cursor.eat(Kind::Group(b'{'))?.inside();
    (cursor.is_done()).then_some((
        Counter {
            name,
            values,
            notation,
        },
        body,
    ))
}

fn bound(literal: &str) -> Option<(u64, Notation<'_>)> {
    match syn::parse_str(literal).ok()? {
        syn::Lit::Char(it) => Some((it.value().into(), Notation::Character)),
        syn::Lit::Byte(it) => Some((it.value().into(), Notation::Byte)),
        syn::Lit::Int(it) => {
            let (number, suffix) = literal.split_at(literal.len() - it.suffix().len());
            let has_prefix = ["0x", "0o", "0b"].iter().any(|it| number.starts_with(it));
            let (prefix, digits) = number.split_at(if has_prefix { 2 } else { 0 });
            let notation = Notation::Integer {
                prefix,
                width: digits.chars().filter(|&it| it != '_').count(),
                is_upper: digits.contains(char::is_uppercase),
                suffix,
            };
            Some((it.base10_parse().ok()?, notation))
        }
        _ => None,
    }
}

/// Each `#( .. )*`, with its inside.
fn find_sections(mut cursor: Cursor, sections: &mut Vec<(Span, Span)>) {
    while !cursor.is_done() {
        let token = cursor.bump();
        let mut after = cursor;
        if token.kind == Kind::Punct(b'#')
            && let Some(group) = after.eat(Kind::Group(b'('))
            && let Some(star) = after.eat(Kind::Punct(b'*'))
        {
            sections.push((token.span.to(star.span), group.inside()));
            cursor = after;
        } else if let Kind::Group(_) = token.kind {
            find_sections(cursor.enter(token), sections);
        }
    }
}

impl Counter<'_> {
    fn substitute(
        &self,
        output: &mut Splicer,
        tokens: &[Token],
        value: u64,
    ) -> Result<(), Failure> {
        let (text, (in_name, literal)) = (output.text, self.spell(value)?);
        let is_counter =
            |token: &Token| token.kind == Kind::Word && token.span.of(text) == self.name;
        let mut rest = tokens;
        loop {
            rest = match rest {
                [] => return Ok(()),
                [token, rest @ ..] if is_counter(token) => {
                    output.replace(token.span, &literal, &[])?;
                    rest
                }
                [stem, tilde, counter, rest @ ..]
                    if stem.kind == Kind::Word
                        && tilde.kind == Kind::Punct(b'~')
                        && is_counter(counter) =>
                {
                    // In two steps, which keeps the mark of a fragment that ends after the stem.
                    let name = format!("{}{in_name}", unraw(stem.span.of(text)));
                    output.replace(stem.span, &name, &[stem.span])?;
                    output.replace(tilde.span.to(counter.span), "", &[])?;
                    rest
                }
                [_, rest @ ..] => rest,
            };
        }
    }

    /// The value as part of a name, and as a literal.
    fn spell(&self, value: u64) -> Result<(String, String), Failure> {
        let letter = || {
            u32::try_from(value)
                .ok()
                .and_then(char::from_u32)
                .ok_or(Failure::BadArguments)
        };
        Ok(match self.notation {
            Notation::Character => {
                let literal = proc_macro2::Literal::character(letter()?);
                (letter()?.into(), literal.to_string())
            }
            Notation::Byte => (letter()?.into(), value.to_string()),
            Notation::Integer {
                prefix,
                width,
                is_upper,
                suffix,
            } => {
                let digits = match prefix {
                    "0b" => format!("{value:0width$b}"),
                    "0o" => format!("{value:0width$o}"),
                    "0x" if is_upper => format!("{value:0width$X}"),
                    "0x" => format!("{value:0width$x}"),
                    _ => format!("{value:0width$}"),
                };
                (digits.clone(), format!("{prefix}{digits}{suffix}"))
            }
        })
    }
}
