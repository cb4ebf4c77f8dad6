//! A cursor over token trees. A bracketed group is one token, stepped over without being read.

use memchr::{memchr, memchr2};

use super::{Span, SyntaxError};
use crate::rust::limits;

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

type Read<T> = Result<T, (Fault, usize)>;

pub fn skip_trivia(text: &str, from: usize, limit: usize) -> usize {
    skip_space(text, from, limit, false)
}

fn skip_space(text: &str, mut at: usize, limit: usize, stop_at_fragment: bool) -> usize {
    let bytes = &text.as_bytes()[..limit];
    loop {
        at = match bytes[at..] {
            [b' ' | b'\t'..=b'\r', ..] => at + 1,
            [b'/', b'/', ..] => line_end(bytes, at),
            [b'/', b'*', ..] => match comment_end(bytes, at) {
                Ok(end) if !(stop_at_fragment && &text[at..end] == FRAGMENT_OPEN) => end,
                _ => return at,
            },
            [0xc2, 0x85, ..] => at + 2,
            [0xe2, 0x80, 0x8e | 0x8f | 0xa8 | 0xa9, ..] => at + 3,
            _ => return at,
        };
    }
}

/// Reads one token that is not a group.
fn leaf(text: &str, start: usize, limit: usize) -> Read<(Kind, usize)> {
    let bytes = &text.as_bytes()[..limit];
    let literal = |end: usize| (Kind::Literal, word_end(bytes, end));
    Ok(match bytes[start..] {
        [] => (Kind::End, start),
        [b'"', ..] => literal(string_end(bytes, start)?),
        [b'\'', ..] => match char_end(bytes, start) {
            Some(end) => literal(end),
            None if bytes[start + 1..].starts_with(b"r#") => {
                (Kind::Lifetime, word_end(bytes, start + 3))
            }
            None => (Kind::Lifetime, word_end(bytes, start + 1)),
        },
        [b'0'..=b'9', ..] => (Kind::Literal, number_end(bytes, start)),
        [b'/', b'*', ..] => return Err((Fault::Unterminated, start)),
        [first, ..] if is_word_byte(first) => {
            let end = word_end(bytes, start);
            let hashes = bytes[end..]
                .iter()
                .take(256)
                .take_while(|&&byte| byte == b'#')
                .count();
            match (&bytes[start..end], hashes, bytes.get(end + hashes)) {
                (b"r" | b"br" | b"cr", _, Some(b'"')) | (b"b" | b"c", 0, Some(b'"')) => {
                    literal(string_end(bytes, end + hashes)?)
                }
                (b"b", 0, Some(b'\'')) => literal(char_end(bytes, end).unwrap_or(end)),
                (b"r", 1, Some(&next)) if is_word_byte(next) => {
                    (Kind::Word, word_end(bytes, end + 1))
                }
                _ => (Kind::Word, end),
            }
        }
        [punct, ..] if punct.is_ascii_punctuation() && !b"`\\".contains(&punct) => {
            (Kind::Punct(punct), start + 1)
        }
        _ => return Err((Fault::Stray, start)),
    })
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn word_end(bytes: &[u8], mut at: usize) -> usize {
    loop {
        match bytes[at..] {
            [0xc2, 0x85, ..] | [0xe2, 0x80, 0x8e | 0x8f | 0xa8 | 0xa9, ..] => return at,
            [byte, ..] if is_word_byte(byte) => at += 1,
            _ => return at,
        }
    }
}

fn number_end(bytes: &[u8], start: usize) -> usize {
    let mut end = word_end(bytes, start);
    if bytes[start..end].starts_with(b"0x") {
        return end;
    }
    match bytes[end..] {
        [b'.', b'0'..=b'9', ..] => end = word_end(bytes, end + 1),
        [b'.', next, ..] if next == b'.' || is_word_byte(next) => {}
        [b'.', ..] => end += 1,
        _ => {}
    }
    match bytes[end - 1..] {
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] if !bytes[start..end].ends_with(b"size") => {
            word_end(bytes, end + 1)
        }
        _ => end,
    }
}

fn line_end(bytes: &[u8], at: usize) -> usize {
    memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |found| at + found)
}

fn comment_end(bytes: &[u8], start: usize) -> Read<usize> {
    let (mut at, mut depth) = (start + 2, 1);
    while depth > 0 {
        at += memchr2(b'*', b'/', &bytes[at..]).ok_or((Fault::Unterminated, start))?;
        (at, depth) = match bytes[at..] {
            [b'*', b'/', ..] => (at + 2, depth - 1),
            [b'/', b'*', ..] => (at + 2, depth + 1),
            _ => (at + 1, depth),
        };
    }
    Ok(at)
}

/// Whether the string is raw is told by what stands before its `quote`.
fn string_end(bytes: &[u8], quote: usize) -> Read<usize> {
    let unterminated = (Fault::Unterminated, quote);
    let hashes = bytes[..quote]
        .iter()
        .rev()
        .take_while(|&&byte| byte == b'#')
        .count();
    let is_raw = match bytes[..quote - hashes] {
        [b'r'] | [b'b' | b'c', b'r'] => true,
        [.., before, b'b' | b'c', b'r'] | [.., before, b'r'] => !is_word_byte(before),
        _ => false,
    };
    let mut at = quote + 1;
    loop {
        let rest = bytes.get(at..).ok_or(unterminated)?;
        at += 1 + memchr2(b'"', b'\\', rest).ok_or(unterminated)?;
        match (bytes[at - 1], is_raw) {
            (b'"', false) => return Ok(at),
            (b'"', true) if bytes[at..].starts_with(&bytes[quote - hashes..quote]) => {
                return Ok(at + hashes);
            }
            (_, false) => at += 1,
            (_, true) => {}
        }
    }
}

/// `None` for a lifetime.
fn char_end(bytes: &[u8], quote: usize) -> Option<usize> {
    let close = match *bytes.get(quote + 1)? {
        b'\\' => {
            quote
                + 3
                + bytes
                    .get(quote + 3..)?
                    .iter()
                    .take(32)
                    .position(|&it| it == b'\'')?
        }
        first => quote + 1 + first.leading_ones().max(1) as usize,
    };
    (bytes.get(close) == Some(&b'\'')).then_some(close + 1)
}

/// The bytes at which stepping over a group has to look closer.
static MATTERS: [bool; 256] = {
    let mut table = [false; 256];
    let (bytes, mut index) = (b"()[]{}\"'/", 0);
    while index < bytes.len() {
        table[bytes[index] as usize] = true;
        index += 1;
    }
    table
};

fn group_end(bytes: &[u8], start: usize) -> Read<usize> {
    let mut closers = [0; limits::NESTING];
    let (mut at, mut depth) = (start, 0);
    loop {
        let next = bytes[at..].iter().position(|&byte| MATTERS[byte as usize]);
        at += next.ok_or((Fault::Unclosed, start))?;
        at = match bytes[at..] {
            [open @ (b'(' | b'[' | b'{'), ..] => {
                let closer = if open == b'(' { b')' } else { open + 2 };
                *closers.get_mut(depth).ok_or((Fault::TooDeep, at))? = closer;
                depth += 1;
                at + 1
            }
            [close @ (b')' | b']' | b'}'), ..] => {
                depth -= 1;
                match closers[depth] == close {
                    true if depth == 0 => return Ok(at + 1),
                    true => at + 1,
                    false => return Err((Fault::Unopened, at)),
                }
            }
            [b'"', ..] => string_end(bytes, at)?,
            [b'\'', ..] => char_end(bytes, at).unwrap_or(at + 1),
            [b'/', b'/', ..] => line_end(bytes, at),
            [b'/', b'*', ..] => comment_end(bytes, at)?,
            _ => at + 1,
        };
    }
}

fn fragment_end(text: &str, start: usize, limit: usize) -> Read<usize> {
    let bytes = &text.as_bytes()[..limit];
    let (mut at, mut depth) = (start, 0);
    loop {
        let next = bytes[at..].iter().position(|byte| b"\"'/".contains(byte));
        at += next.ok_or((Fault::Unclosed, start))?;
        let end = match bytes[at..] {
            [b'"', ..] => string_end(bytes, at)?,
            [b'\'', ..] => char_end(bytes, at).unwrap_or(at + 1),
            [b'/', b'/', ..] => line_end(bytes, at),
            [b'/', b'*', ..] => comment_end(bytes, at)?,
            _ => at + 1,
        };
        match &text[at..end] {
            FRAGMENT_OPEN => depth += 1,
            FRAGMENT_CLOSE if depth == 1 => return Ok(end),
            FRAGMENT_CLOSE => depth -= 1,
            _ => {}
        }
        at = end;
    }
}
