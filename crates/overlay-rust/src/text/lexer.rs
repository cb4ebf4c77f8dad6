//! A cursor over token trees. A bracketed group is one token, stepped over without being read.

use super::scan::{fragment_end, group_end, leaf, skip_space, skip_trivia};
use super::{Span, SyntaxError};
use crate::limits;

/// An expansion puts these round each fragment that rustc treats as one token from then on. They
/// are comments, so only the macro matcher sees them.
pub const FRAGMENT_OPEN: &str = "/*⟦*/";
pub const FRAGMENT_CLOSE: &str = "/*⟧*/";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Lifetime,
    Literal,
    /// One character; see [`Cursor::operator`].
    Punct(u8),
    /// By its opening bracket.
    Group(u8),
    Fragment,
    /// Nothing can be read past this.
    Broken(Fault),
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Unclosed,
    Unopened,
    Unterminated,
    Stray,
    TooDeep,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
}

impl Token {
    /// What lies between the brackets of a group or the marks of a fragment.
    pub fn inside(self) -> Span {
        let width = if self.kind == Kind::Fragment {
            FRAGMENT_OPEN.len() as u32
        } else {
            1
        };
        Span {
            start: self.span.start + width,
            end: self.span.end - width,
        }
    }

    pub fn error(self) -> Option<SyntaxError> {
        let Kind::Broken(fault) = self.kind else {
            return None;
        };
        let message = match fault {
            Fault::Unclosed => "this bracket is never closed".into(),
            Fault::Unopened => "this bracket closes nothing".into(),
            Fault::Unterminated => "this string or comment never ends".into(),
            Fault::Stray => "this character cannot appear here".into(),
            Fault::TooDeep => format!("brackets nest deeper than the limit of {}", limits::NESTING),
        };
        Some(SyntaxError {
            span: self.span,
            message,
        })
    }
}

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub text: &'a str,
    pub token: Token,
    /// Where the token before this one ended.
    pub behind: u32,
    end: usize,
    sees_fragments: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, span: Span) -> Self {
        Self::start(text, span, false)
    }

    pub fn with_fragments(text: &'a str, span: Span) -> Self {
        Self::start(text, span, true)
    }

    fn start(text: &'a str, span: Span, sees_fragments: bool) -> Self {
        let token = Token {
            kind: Kind::Word,
            span: Span {
                start: span.start,
                end: span.start,
            },
        };
        let mut cursor = Cursor {
            text,
            token,
            behind: 0,
            end: span.end as usize,
            sees_fragments,
        };
        cursor.bump();
        cursor
    }

    /// A cursor over the inside of `group`.
    pub fn enter(&self, group: Token) -> Self {
        Self::start(self.text, group.inside(), self.sees_fragments)
    }

    pub fn kind(&self) -> Kind {
        self.token.kind
    }

    pub fn is_done(&self) -> bool {
        matches!(self.kind(), Kind::End | Kind::Broken(_))
    }

    /// From `start` to the end of the last token that was stepped over.
    pub fn since(&self, start: u32) -> Span {
        Span {
            start,
            end: self.behind.max(start),
        }
    }

    pub fn rest(&self) -> Span {
        Span {
            start: self.token.span.start,
            end: self.end as u32,
        }
    }

    /// The current word as written, or nothing. A raw identifier never equals a keyword.
    pub fn word(&self) -> &'a str {
        if self.kind() == Kind::Word {
            self.token.span.of(self.text)
        } else {
            ""
        }
    }

    /// The current punctuation, joined with what follows it as rustc joins it.
    pub fn operator(&self) -> &'a str {
        let Kind::Punct(_) = self.kind() else {
            return "";
        };
        let rest = self.rest().of(self.text);
        let length = match rest.as_bytes() {
            [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] | [b'.', b'.', b'.' | b'=', ..] => 3,
            [a @ (b':' | b'.' | b'&' | b'|' | b'<' | b'>'), b, ..] if a == b => 2,
            [b'-' | b'=', b'>', ..] | [b'<', b'-', ..] => 2,
            [a, b'=', ..] if b"=!<>+-*/%^&|".contains(a) => 2,
            _ => 1,
        };
        &rest[..length]
    }

    pub fn bump(&mut self) -> Token {
        let token = self.token;
        if !self.is_done() {
            self.behind = token.span.end;
            self.token = self.read(token.span.end as usize);
        }
        token
    }

    /// Steps over what `tt` matches: one token, with punctuation joined.
    pub fn bump_tree(&mut self) {
        for _ in 0..self.operator().len().max(1) {
            self.bump();
        }
    }

    pub fn bumped(mut self) -> Self {
        self.bump_tree();
        self
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.word() == word;
        if found {
            self.bump();
        }
        found
    }

    pub fn eat_operator(&mut self, operator: &str) -> bool {
        let found = self.operator() == operator;
        if found {
            self.bump_tree();
        }
        found
    }

    pub fn eat(&mut self, kind: Kind) -> Option<Token> {
        (self.kind() == kind).then(|| self.bump())
    }

    pub fn eat_group(&mut self) -> Option<Token> {
        matches!(self.kind(), Kind::Group(_)).then(|| self.bump())
    }

    /// Steps over an identifier and gives it without `r#`.
    pub fn eat_name(&mut self) -> Option<&'a str> {
        self.eat(Kind::Word)
            .map(|token| unraw(token.span.of(self.text)))
    }

    fn read(&self, from: usize) -> Token {
        let bytes = &self.text.as_bytes()[..self.end];
        let start = skip_space(self.text, from, self.end, self.sees_fragments);
        let read = match bytes.get(start) {
            Some(&open @ (b'(' | b'[' | b'{')) => {
                group_end(bytes, start).map(|end| (Kind::Group(open), end))
            }
            Some(b'/') if bytes[start..].starts_with(FRAGMENT_OPEN.as_bytes()) => {
                fragment_end(self.text, start, self.end).map(|end| (Kind::Fragment, end))
            }
            Some(b')' | b']' | b'}') => Err((Fault::Unopened, start)),
            _ => leaf(self.text, start, self.end),
        };
        match read {
            Ok((kind, end)) => Token {
                kind,
                span: Span::new(start, end),
            },
            Err((fault, at)) => Token {
                kind: Kind::Broken(fault),
                span: Span::new(at, at + 1),
            },
        }
    }
}

pub fn unraw(word: &str) -> &str {
    word.strip_prefix("r#").unwrap_or(word)
}

/// Every token in `span` at any depth, with each bracket as punctuation.
pub fn flat(text: &str, span: Span) -> impl Iterator<Item = Token> {
    let (mut at, limit) = (span.start as usize, span.end as usize);
    std::iter::from_fn(move || {
        let start = skip_trivia(text, at, limit);
        let (kind, end) = leaf(text, start, limit)
            .ok()
            .filter(|read| read.0 != Kind::End)?;
        at = end;
        Some(Token {
            kind,
            span: Span::new(start, end),
        })
    })
}

/// Every identifier and keyword in `span`, at any depth.
pub fn words(text: &str, span: Span) -> impl Iterator<Item = &str> {
    flat(text, span)
        .filter(|token| token.kind == Kind::Word)
        .map(|token| unraw(token.span.of(text)))
}

/// The value of a string literal.
pub fn string_value(literal: &str) -> Option<String> {
    match literal
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
    {
        Some(plain) if !plain.contains('\\') => Some(plain.to_owned()),
        _ => syn::parse_str::<syn::LitStr>(literal)
            .ok()
            .map(|string| string.value()),
    }
}
