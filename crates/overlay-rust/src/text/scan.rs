//! Finds where one token, comment or group ends.

use memchr::{memchr, memchr2};

use super::lexer::{FRAGMENT_CLOSE, FRAGMENT_OPEN, Fault, Kind};
use crate::limits;

type Read<T> = Result<T, (Fault, usize)>;

pub fn skip_trivia(text: &str, from: usize, limit: usize) -> usize {
    skip_space(text, from, limit, false)
}

pub(super) fn skip_space(text: &str, mut at: usize, limit: usize, stop_at_fragment: bool) -> usize {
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
pub(super) fn leaf(text: &str, start: usize, limit: usize) -> Read<(Kind, usize)> {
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

/// Beyond ASCII a byte may be part of a space, so only ASCII rules a word out.
pub fn is_whole_word(text: &str, word: std::ops::Range<usize>) -> bool {
    let joins =
        |at: usize| (text.as_bytes().get(at)).is_some_and(|&it| it.is_ascii() && is_word_byte(it));
    !joins(word.start.wrapping_sub(1)) && !joins(word.end)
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

pub(super) fn group_end(bytes: &[u8], start: usize) -> Read<usize> {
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

pub(super) fn fragment_end(text: &str, start: usize, limit: usize) -> Read<usize> {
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
