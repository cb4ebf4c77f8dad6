//! `paste!`, from the crates `paste` and `pastey`: `[<a b>]` becomes the one name `ab`.

use super::{Allowance, Expansion, Failure, Splicer};
use crate::limits;
use crate::text::Span;
use crate::text::attributes::split_at_commas;
use crate::text::lexer::{Cursor, Kind, Token, flat, string_value, unraw};

const BRACKET: Kind = Kind::Group(b'[');

pub fn paste(call: &str, arguments: Span, allowance: &mut Allowance) -> Result<Expansion, Failure> {
    let mut output = Splicer::new(call, arguments.start, allowance);
    tokens(&mut output, Cursor::with_fragments(call, arguments))?;
    output.finish(arguments.end)
}

fn tokens(output: &mut Splicer, mut cursor: Cursor) -> Result<(), Failure> {
    let mut is_after_hash = false;
    while !cursor.is_done() {
        let token = cursor.bump();
        let inner =
            |output: &mut Splicer| limits::with_stack(|| tokens(output, cursor.enter(token)));
        match token.kind {
            BRACKET if is_after_hash => attribute(output, token.inside())?,
            _ if let Some(segments) = segments_of(output.text, token) => {
                let (name, parts) = join(output.text, segments).ok_or(Failure::BadArguments)?;
                output.replace(token.span, &name.replace('-', "_"), &parts)?;
            }
            // A fragment that is one name or literal can be matched as that again.
            Kind::Fragment if flat(output.text, token.inside()).count() == 1 => {
                output.replace(
                    Span {
                        end: token.inside().start,
                        ..token.span
                    },
                    "",
                    &[],
                )?;
                inner(output)?;
                output.replace(
                    Span {
                        start: token.inside().end,
                        ..token.span
                    },
                    "",
                    &[],
                )?;
            }
            Kind::Group(_) | Kind::Fragment => inner(output)?,
            _ => {}
        }
        is_after_hash =
            token.kind == Kind::Punct(b'#') || is_after_hash && token.kind == Kind::Punct(b'!');
    }
    Ok(())
}

/// In an attribute, `key = a "b" c` becomes `key = "abc"`, at any depth of lists.
fn attribute(output: &mut Splicer, span: Span) -> Result<(), Failure> {
    let text = output.text;
    let mut cursor = Cursor::new(text, span);
    while cursor.eat_name().is_some() || cursor.eat_operator("::") {}
    if let Some(list) = cursor.eat(Kind::Group(b'(')) {
        return split_at_commas(text, list.inside()).try_for_each(|part| attribute(output, part));
    }
    if cursor.eat_operator("=") {
        let (start, mut count) = (cursor.token.span.start, 0);
        while matches!(cursor.kind(), Kind::Word | Kind::Literal)
            || cursor.operator() == ":"
            || segments_of(text, cursor.token).is_some()
        {
            (_, count) = (cursor.bump(), count + 1);
        }
        if cursor.is_done() && count > 1 {
            let (value, _) = join(text, cursor.since(start)).ok_or(Failure::BadArguments)?;
            // The marks of the fragments at its ends go with it.
            let after_key = text[..start as usize].rfind('=').unwrap_or_default() + 1;
            let replaced = Span::new(after_key, span.end as usize);
            return output.replace(
                replaced,
                &proc_macro2::Literal::string(&value).to_string(),
                &[],
            );
        }
    }
    tokens(output, Cursor::new(text, span))
}

/// What stands between `[<` and `>]`.
fn segments_of(text: &str, token: Token) -> Option<Span> {
    let mut tokens = flat(text, Some(token).filter(|it| it.kind == BRACKET)?.inside());
    let open = tokens.next().filter(|it| it.kind == Kind::Punct(b'<'))?;
    let close = tokens.last().filter(|it| it.kind == Kind::Punct(b'>'))?;
    Some(Span {
        start: open.span.end,
        end: close.span.start,
    })
}

/// The segments as one text, and where each stands. `None` where only a build could tell, as with
/// `env!`, or where the macro would fail.
fn join(text: &str, segments: Span) -> Option<(String, Vec<Span>)> {
    let (mut cursor, mut values, mut parts) = (Cursor::new(text, segments), Vec::new(), Vec::new());
    while !cursor.is_done() {
        let token = cursor.bump();
        let value = match token.kind {
            Kind::Punct(b'#') if values.is_empty() => "r#".into(),
            Kind::Punct(b':') => {
                let (last, modifier): (String, _) = (values.pop()?, cursor.eat_name()?);
                match cursor.eat(Kind::Group(b'(')) {
                    Some(list) if modifier == "replace" => {
                        let mut pair = split_at_commas(text, list.inside());
                        let mut next = || Some(join(text, pair.next()?)?.0);
                        let (from, to) = (next()?, next()?);
                        last.replace(&from, &to)
                    }
                    Some(_) => return None,
                    None => recase(&last, modifier)?,
                }
            }
            BRACKET => join(text, segments_of(text, token)?)?.0,
            _ => {
                parts.push(token.span);
                segment(token.kind, token.span.of(text))?
            }
        };
        values.push(value);
    }
    Some((values.concat(), parts))
}

fn segment(kind: Kind, written: &str) -> Option<String> {
    match kind {
        Kind::Word | Kind::Lifetime => Some(unraw(written).into()),
        Kind::Literal if written.starts_with(|it: char| it.is_ascii_digit()) => {
            Some(written.into())
        }
        Kind::Literal if written.starts_with('\'') => {
            Some(syn::parse_str::<syn::LitChar>(written).ok()?.value().into())
        }
        Kind::Literal => string_value(written),
        _ => None,
    }
}

fn recase(name: &str, modifier: &str) -> Option<String> {
    // Each character with the one before it. The first starts a word, as one after `_` does.
    let pairs = std::iter::once('_').chain(name.chars()).zip(name.chars());
    let camel = |keeps_edges: bool| {
        String::from_iter(pairs.clone().map(|pair| match pair {
            ('_', '_') if keeps_edges => "_".into(),
            (_, '_') => String::new(),
            ('_', letter) => letter.to_uppercase().to_string(),
            (before, letter) if before.is_uppercase() => letter.to_lowercase().to_string(),
            (_, letter) => letter.to_string(),
        }))
    };
    Some(match modifier {
        "lower" => name.to_lowercase(),
        "upper" => name.to_uppercase(),
        "snake" => {
            let spaced = pairs.flat_map(|(before, letter)| {
                let starts_word = letter.is_uppercase() && before != '_';
                starts_word.then_some('_').into_iter().chain([letter])
            });
            String::from_iter(spaced).to_lowercase()
        }
        "camel" | "upper_camel" => camel(false),
        "camel_edge" => camel(true),
        "lower_camel" => {
            let upper = camel(false);
            let (first, rest) = upper.split_at(upper.ceil_char_boundary(1));
            first.to_lowercase() + rest
        }
        _ => return None,
    })
}
