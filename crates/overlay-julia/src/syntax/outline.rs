//! A quick pass before parsing. It bounds how deep the parser will recurse, and finds the
//! bodies of functions that are not worth parsing.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

#[derive(Clone, Copy, PartialEq)]
enum Opener {
    Bracket,
    Block,
    /// With the length of its delimiter.
    Text(usize),
}

struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
    /// Each with the depth outside it.
    open: Vec<(Opener, usize)>,
    /// One for each opener, and for each operator since the last separator within each.
    depth: usize,
    /// Whether the line so far ends in an operator, so that it goes on.
    continues: bool,
    /// The latest `function`: how many openers are open with it, and where its body starts.
    function: Option<(usize, Option<usize>)>,
    bodies: Vec<Range<usize>>,
}

/// The bodies of the functions that have none inside and end at the margin, or the offset at
/// which nesting passes `limit`.
pub fn scan(text: &str, limit: usize) -> Result<Vec<Range<usize>>, usize> {
    let mut scanner = Scanner {
        text: text.as_bytes(),
        at: 0,
        open: Vec::new(),
        depth: 0,
        continues: false,
        function: None,
        bodies: Vec::new(),
    };
    while let Some(&byte) = scanner.text.get(scanner.at) {
        let start = scanner.at;
        match scanner.open.last() {
            Some(&(Opener::Text(length), _)) => scanner.in_text(byte, length),
            _ => scanner.in_code(byte),
        }
        if scanner.depth > limit {
            return Err(text.floor_char_boundary(start));
        }
    }
    Ok(scanner.bodies)
}

/// Generated wrappers of C libraries are most of a back-end's source, and what they return cannot
/// be known. Their bodies become an expression of unknown value, and every offset stays as it is.
pub fn without_foreign_calls<'a>(text: &'a str, bodies: &[Range<usize>]) -> Cow<'a, str> {
    const UNKNOWN: &str = " 0im";
    static DEFINES: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let words = [
            "eval", "include", "overlay", "override", "device_", "quote", ":(", "\nend",
        ];
        AhoCorasick::new(words).expect("a few short words fit")
    });
    let mut text = Cow::Borrowed(text);
    for body in bodies {
        if text[body.clone()].contains("ccall") && !DEFINES.is_match(&text[body.clone()]) {
            let blank = " ".repeat(body.len() - UNKNOWN.len());
            text.to_mut()
                .replace_range(body.clone(), &(blank + UNKNOWN));
        }
    }
    text
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl Scanner<'_> {
    fn rest(&self) -> &[u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    fn push(&mut self, opener: Opener) {
        self.open.push((opener, self.depth));
        self.depth += 1;
    }

    fn pop(&mut self) -> Option<Opener> {
        let (opener, outside) = self.open.pop()?;
        self.depth = outside;
        Some(opener)
    }

    fn in_text(&mut self, byte: u8, delimiter: usize) {
        match byte {
            b'\\' => self.at += 1,
            b'$' if self.rest().starts_with(b"$(") => {
                self.push(Opener::Bracket);
                self.at += 1;
            }
            b'"' if self.rest().starts_with(&b"\"\"\""[..delimiter]) => {
                self.pop();
                self.at += delimiter - 1;
            }
            _ => {}
        }
        self.at += 1;
    }

    fn in_code(&mut self, byte: u8) {
        let before = self.at.checked_sub(1).map_or(b'\n', |at| self.text[at]);
        let continued = std::mem::replace(&mut self.continues, false);
        if let Some((open, start @ None)) = &mut self.function
            && byte == b'\n'
            && !continued
            && *open == self.open.len()
        {
            *start = Some(self.at + 1);
        }
        match byte {
            b' ' | b'\t' | b'\r' => self.continues = continued,
            b'\n' if continued => self.continues = true,
            b'\n' | b',' | b';' => {
                self.depth = self.open.last().map_or(0, |&(_, outside)| outside + 1)
            }
            b'#' => {
                self.continues = continued;
                return self.comment();
            }
            b'"' => {
                let length = if self.rest().starts_with(b"\"\"\"") {
                    3
                } else {
                    1
                };
                self.push(Opener::Text(length));
                self.at += length - 1;
            }
            b'\'' if matches!(self.rest(), [_, b'\\', _, b'\'', ..]) => self.at += 3,
            b'\'' if matches!(self.rest(), [_, other, b'\'', ..] if *other != b'\'') => {
                self.at += 2
            }
            b'(' | b'[' | b'{' => self.push(Opener::Bracket),
            b')' | b']' | b'}' => {
                // The `for` of a generator has no `end`.
                while self.pop() == Some(Opener::Block) {}
                self.depth += 1;
            }
            _ if is_word(byte) => return self.word(before),
            0x80..0xc0 => self.continues = continued,
            _ => {
                self.depth += 1;
                self.continues = !matches!(byte, b'!' | b'.' | b'\'' | b'`');
            }
        }
        self.at += 1;
    }

    fn word(&mut self, before: u8) {
        let length = self
            .rest()
            .iter()
            .take_while(|&&byte| is_word(byte))
            .count();
        let word = &self.text[self.at..self.at + length];
        self.at += length;
        if matches!(before, b':' | b'.' | b'@') {
            return;
        }
        match (word, self.function) {
            (b"function", _) => self.function = Some((self.open.len() + 1, None)),
            (b"end", Some((open, start))) if open == self.open.len() => {
                let body = start
                    .filter(|_| before == b'\n')
                    .map(|start| start..self.at - "\nend".len());
                self.bodies.extend(body.filter(|it| !it.is_empty()));
                self.function = None;
            }
            _ => {}
        }
        match word {
            b"begin" | b"do" | b"for" | b"function" | b"if" | b"let" | b"macro" | b"module"
            | b"baremodule" | b"quote" | b"struct" | b"try" | b"while" => self.push(Opener::Block),
            b"abstract" | b"primitive" if self.rest().starts_with(b" type") => {
                self.push(Opener::Block)
            }
            b"end" if matches!(self.open.last(), Some((Opener::Block, _))) => drop(self.pop()),
            b"elseif" => {
                if let Some((_, outside)) = self.open.last_mut() {
                    *outside += 1;
                }
            }
            b"where" | b"in" | b"isa" | b"return" | b"const" | b"global" | b"local" => {
                self.depth += 1
            }
            _ => {}
        }
    }

    fn comment(&mut self) {
        if !self.rest().starts_with(b"#=") {
            self.at += memchr::memchr(b'\n', self.rest()).unwrap_or(self.rest().len());
            return;
        }
        let mut open = 0;
        loop {
            match self.rest() {
                [b'#', b'=', ..] => (open, self.at) = (open + 1, self.at + 2),
                [b'=', b'#', ..] => (open, self.at) = (open - 1, self.at + 2),
                [] => return,
                _ => self.at += 1,
            }
            if open == 0 {
                return;
            }
        }
    }
}
