//! Reads Rust's tokens and the outline of its items straight from text.
//!
//! This is many times faster than parsing, because it only steps over function bodies. It serves
//! to find the few items that `syn` then parses. Files and macro expansions are read alike.

pub mod attributes;
pub mod branches;
pub mod imports;
pub mod invocations;
pub mod lexer;
pub mod mentions;
pub mod outline;
pub mod scan;
pub mod skip;
pub mod strings;
#[cfg(test)]
mod tests;

/// A range of bytes in one text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Span {
        Span {
            start: start as u32,
            end: end as u32,
        }
    }

    pub fn whole(text: &str) -> Span {
        Span::new(0, text.len())
    }

    pub fn of(self, text: &str) -> &str {
        &text[self.start as usize..self.end as usize]
    }

    pub fn to(self, last: Span) -> Span {
        Span {
            start: self.start,
            end: last.end,
        }
    }

    pub fn is_empty(self) -> bool {
        self.start >= self.end
    }

    pub fn contains(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub span: Span,
    pub message: String,
}

impl SyntaxError {
    pub fn new(span: Span, message: impl Into<String>) -> SyntaxError {
        SyntaxError {
            span,
            message: message.into(),
        }
    }
}

/// The part of a file that is Rust: what follows any BOM and shebang.
pub fn code(text: &str) -> Span {
    let rest = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut start = text.len() - rest.len();
    if rest.starts_with("#!") {
        let after = scan::skip_trivia(text, start + 2, text.len());
        if !text[after..].starts_with('[') {
            start += rest.find('\n').unwrap_or(rest.len());
        }
    }
    Span::new(start, text.len())
}
