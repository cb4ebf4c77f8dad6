//! A quick pass over a file before it is parsed, which follows only strings, comments, brackets
//! and block keywords.
//!
//! It has three jobs:
//!
//! 1. Bound the nesting, because the parser recurses.
//! 2. Find the plain function bodies, whose parsing can be [deferred](super::deferred).
//! 3. Respell the valid Julia that the parser would misread, in ways that keep its meaning:
//!
//! | written | given to the parser |
//! | --- | --- |
//! | `mutable` or `where` as a name, `@.` in a list of names, and the dots of `:...` | another name |
//! | spaces other than ASCII's, a lone carriage return, a comment within brackets | plain spaces |
//! | a line break between `:` and `)` or `,` | a plain space |
//! | `import Base.(+)` | `import Base.:+` |

use std::borrow::Cow;
use std::ops::Range;

use fatou_parser::parser::is_ident_continue;

use super::comments::MARKER;
use super::names;

#[derive(Default)]
pub struct Outline {
    /// In the order of the text. None is inside another.
    pub plain_functions: Vec<PlainFunction>,
    /// Text that the parser is to see as this character, repeated.
    respellings: Vec<(Range<usize>, &'static str)>,
}

/// A `function` block whose body has no definition, interpolation, quotation, `eval`, `include`,
/// import or directive.
pub struct PlainFunction {
    /// From `function` to `end`.
    pub whole: Range<usize>,
    /// The lines between the signature and `end`.
    pub body: Range<usize>,
}

impl Outline {
    /// Fails with the offset at which nesting passes `limit`.
    pub fn of(text: &str, limit: usize) -> Result<Outline, usize> {
        let mut scanner = Scanner {
            text,
            ..Scanner::default()
        };
        while let Some(&byte) = text.as_bytes().get(scanner.at) {
            let start = scanner.at;
            match scanner.open.last().map(|it| it.opener) {
                Some(Opener::Text(quotes)) => scanner.in_text(quotes),
                _ => scanner.in_code(byte),
            }
            if scanner.depth > limit {
                return Err(text.floor_char_boundary(start));
            }
        }
        Ok(scanner.outline)
    }

    /// What to give the parser: `text` respelt, and with the plain bodies blank. Every offset stays
    /// as it is.
    pub fn masked<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        let bodies = self.plain_functions.iter().map(|it| (it.body.clone(), " "));
        for (range, character) in self.respellings.iter().cloned().chain(bodies) {
            let filling = character.repeat(range.len());
            text.to_mut().replace_range(range, &filling);
        }
        text
    }
}

/// As in Julia, where a carriage return alone ends no line.
fn is_space(character: char) -> bool {
    character == '\u{feff}'
        || character.is_whitespace() && !matches!(character, '\u{2028}' | '\u{2029}')
}

#[derive(Clone, Copy, PartialEq)]
enum Opener {
    Bracket,
    Block,
    Text(Quotes),
}

#[derive(Clone, Copy, PartialEq)]
struct Quotes {
    delimiter: &'static [u8],
    interpolates: bool,
}

struct Open {
    opener: Opener,
    /// The scanner's fields of the same names, as they were outside.
    depth: usize,
    may_be_signature: bool,
}

/// The latest `function`, while it is open.
struct OpenFunction {
    start: usize,
    /// How many openers are open, with its own.
    level: usize,
    body_start: Option<usize>,
}

#[derive(Default)]
struct Scanner<'a> {
    text: &'a str,
    at: usize,
    open: Vec<Open>,
    /// One for each opener, and for each operator since the last separator within each.
    depth: usize,
    /// Whether the line so far ends in an operator, so that it goes on.
    continues: bool,
    /// Whether the statement so far has a call or an operator, so that `=` may define a method.
    may_be_signature: bool,
    /// Whether the line so far has a `using` or an `import`, and no `;` after it.
    is_in_import: bool,
    /// `None` once its body is known not to be plain.
    function: Option<OpenFunction>,
    outline: Outline,
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn is_followed_by(&self, word: &str) -> bool {
        let rest = self.text.get(self.at..).unwrap_or_default();
        rest.trim_start_matches(is_space).starts_with(word)
    }

    fn previous(&self) -> Option<char> {
        self.text.get(..self.at)?.chars().next_back()
    }

    fn push(&mut self, opener: Opener) {
        self.open.push(Open {
            opener,
            depth: self.depth,
            may_be_signature: std::mem::take(&mut self.may_be_signature),
        });
        self.depth += 1;
    }

    fn pop(&mut self) -> Option<Opener> {
        let open = self.open.pop()?;
        (self.depth, self.may_be_signature) = (open.depth, open.may_be_signature);
        Some(open.opener)
    }

    fn body_is_not_plain(&mut self) {
        self.function.take_if(|it| it.body_start.is_some());
    }

    fn in_text(&mut self, quotes: Quotes) {
        let special = memchr::memchr3(b'\\', b'$', quotes.delimiter[0], self.rest());
        self.at += special.unwrap_or(self.rest().len());
        self.at += match self.rest() {
            [b'\\', ..] => 2,
            [b'$', b'(', ..] if quotes.interpolates => {
                self.push(Opener::Bracket);
                2
            }
            rest if rest.starts_with(quotes.delimiter) => {
                self.pop();
                quotes.delimiter.len()
            }
            _ => 1,
        };
    }

    fn in_code(&mut self, byte: u8) {
        match byte {
            b' ' | b'\t' => return self.at += 1,
            b'\r' if self.rest().starts_with(b"\r\n") => return self.at += 1,
            b'#' => return self.comment(),
            b'\n' => return self.newline(),
            _ if !byte.is_ascii_graphic() && self.skip_odd_space() => return,
            _ => self.continues = false,
        }
        match byte {
            b'"' | b'`' => return self.open_text(byte),
            b'\'' => return self.apostrophe(),
            b',' | b';' => {
                self.is_in_import &= byte == b',';
                self.separator();
            }
            b'(' | b'[' | b'{' => self.push(Opener::Bracket),
            b')' | b']' | b'}' => {
                // The `for` of a generator has no `end`.
                while self.pop() == Some(Opener::Block) {}
                self.depth += 1;
                self.may_be_signature |= byte == b')';
            }
            b'0'..=b'9' => return self.number(),
            _ if byte != b'!' && self.word_length() > 0 => return self.word(),
            _ => return self.operator(byte),
        }
        self.at += 1;
    }

    fn respell(&mut self, start: usize, length: usize, character: &'static str) {
        (self.outline.respellings).push((start..start + length, character));
    }

    fn is_in_brackets(&self) -> bool {
        (self.open.last()).is_some_and(|it| it.opener == Opener::Bracket)
    }

    fn respell_operator(&mut self) {
        match self.rest() {
            [b':', b'.', b'.', b'.', ..] => self.respell(self.at + 1, 3, "_"),
            [b':', rest @ ..] if self.is_in_brackets() => {
                let next = rest.trim_ascii_start();
                if let [b')' | b',', ..] = next {
                    self.respell(self.at + 1, rest.len() - next.len(), " ");
                }
            }
            [b'@', b'.', b',' | b'\r' | b'\n', ..] => self.respell(self.at + 1, 1, "_"),
            [b'.', b'(', rest @ ..] if self.is_in_import => {
                if let Some(length) = rest.iter().take(8).position(|&it| it == b')') {
                    self.respell(self.at + 1, 1, ":");
                    self.respell(self.at + 2 + length, 1, " ");
                }
            }
            _ => {}
        }
    }

    fn skip_odd_space(&mut self) -> bool {
        let next = self.text.get(self.at..).and_then(|it| it.chars().next());
        let Some(space) = next.filter(|&it| is_space(it)) else {
            return false;
        };
        self.respell(self.at, space.len_utf8(), " ");
        self.at += space.len_utf8();
        true
    }

    fn newline(&mut self) {
        self.at += 1;
        self.is_in_import = false;
        if self.continues {
            return;
        }
        self.separator();
        if let Some(function) = &mut self.function
            && function.level == self.open.len()
        {
            function.body_start.get_or_insert(self.at);
        }
    }

    fn separator(&mut self) {
        self.depth = self.open.last().map_or(0, |it| it.depth + 1);
        self.may_be_signature = false;
    }

    fn open_text(&mut self, quote: u8) {
        let triple: &[u8] = if quote == b'"' { b"\"\"\"" } else { b"```" };
        let length = if self.rest().starts_with(triple) {
            3
        } else {
            1
        };
        let has_prefix = self.previous().is_some_and(is_ident_continue);
        self.push(Opener::Text(Quotes {
            delimiter: &triple[..length],
            interpolates: quote == b'"' && !has_prefix,
        }));
        self.at += length;
    }

    /// It is the adjoint operator straight after an operand, and otherwise opens a character.
    fn apostrophe(&mut self) {
        let ends_operand = |it: char| it != '!' && is_ident_continue(it) || ")]}'\"".contains(it);
        if self.previous().is_some_and(ends_operand) {
            self.depth += 1;
            return self.at += 1;
        }
        self.at += if self.rest().starts_with(b"'\\") {
            3
        } else {
            2
        };
        let close = self.rest().iter().take(10).position(|&it| it == b'\'');
        self.at += close.map_or(0, |at| at + 1);
    }

    fn operator(&mut self, byte: u8) {
        self.respell_operator();
        let is_assignment = || {
            let is_part = |it: char| "=<>!+-*/\\^%&|:÷⊻".contains(it);
            !matches!(self.rest(), [_, b'=' | b'>', ..]) && !self.previous().is_some_and(is_part)
        };
        match byte {
            b'=' if is_assignment() => {
                if std::mem::take(&mut self.may_be_signature) {
                    self.body_is_not_plain();
                }
            }
            b'$' => self.body_is_not_plain(),
            b':' if self.rest().starts_with(b":(") => self.body_is_not_plain(),
            b'.' | b':' | b'@' => {}
            _ => self.may_be_signature = true,
        }
        self.depth += 1;
        self.continues = byte != b'.';
        self.at = self.text.ceil_char_boundary(self.at + 1);
    }

    fn is_digit(&self, ahead: usize) -> bool {
        self.rest().get(ahead).is_some_and(u8::is_ascii_digit)
    }

    fn number(&mut self) {
        loop {
            self.at += match self.rest() {
                [b'0'..=b'9' | b'_', ..] => 1,
                [b'.' | b'e' | b'f', ..] if self.is_digit(1) => 1,
                [b'e' | b'f', b'-' | b'+', ..] if self.is_digit(2) => 2,
                _ => return,
            };
        }
    }

    fn word_length(&self) -> usize {
        let rest = self.text.get(self.at..).unwrap_or_default();
        let length = names::leading_word(rest).len();
        // In `a!=b`, the `!` belongs to the operator.
        let takes_bang = rest[..length].ends_with('!') && rest[length..].starts_with('=');
        length - usize::from(takes_bang)
    }

    fn word(&mut self) {
        let (start, before) = (self.at, self.previous());
        self.at += self.word_length();
        let word = &self.text[start..self.at];
        match word {
            "eval" | "include" | "include_string" => self.body_is_not_plain(),
            "mutable" if !self.is_followed_by("struct") => self.respell(start, 1, "_"),
            "where" if self.is_followed_by("=") => self.respell(start, 1, "_"),
            // After these, a keyword is a symbol, a field or a macro.
            _ if matches!(before, Some(':' | '.' | '@')) => {}
            _ => self.keyword(word, start),
        }
    }

    fn keyword(&mut self, word: &str, start: usize) {
        match word {
            "function" => {
                self.push(Opener::Block);
                self.function = Some(OpenFunction {
                    start,
                    level: self.open.len(),
                    body_start: None,
                });
            }
            "begin" | "do" | "for" | "if" | "let" | "try" | "while" => self.push(Opener::Block),
            "macro" | "module" | "baremodule" | "quote" | "struct" => self.open_declaration(),
            "abstract" | "primitive" if self.is_followed_by("type") => {
                self.open_declaration();
            }
            "end"
                if self
                    .open
                    .last()
                    .is_some_and(|it| it.opener == Opener::Block) =>
            {
                self.close_function(start);
                self.pop();
            }
            // Each `elseif` nests inside the one before it.
            "elseif" => self
                .open
                .last_mut()
                .into_iter()
                .for_each(|it| it.depth += 1),
            "using" | "import" | "export" => {
                self.is_in_import = word != "export";
                self.body_is_not_plain();
            }
            "const" | "global" => {
                self.depth += 1;
                self.body_is_not_plain();
            }
            "where" | "in" | "isa" => (self.depth, self.continues) = (self.depth + 1, true),
            "return" | "local" => self.depth += 1,
            _ => {}
        }
    }

    fn open_declaration(&mut self) {
        self.body_is_not_plain();
        self.push(Opener::Block);
    }

    /// The scanner's count of blocks is trusted only where the indentation agrees with it.
    fn close_function(&mut self, end: usize) {
        let function = self.function.take_if(|it| it.level == self.open.len());
        let Some((start, Some(body_start))) = function.map(|it| (it.start, it.body_start)) else {
            return;
        };
        let before_end = self.text[..end].trim_end_matches([' ', '\t']);
        if !before_end.ends_with('\n') || before_end.len() <= body_start {
            return;
        }
        let line = &self.text[self.text[..start].rfind('\n').map_or(0, |at| at + 1)..];
        let indentation = line.len() - line.trim_start_matches([' ', '\t']).len();
        if indentation == end - before_end.len() {
            self.outline.plain_functions.push(PlainFunction {
                whole: start..self.at,
                body: body_start..before_end.len() - 1,
            });
        }
    }

    fn comment(&mut self) {
        if !self.rest().starts_with(b"#=") {
            let line = self.text[self.at..].split('\n').next().unwrap_or_default();
            let comment = line.trim_end_matches('\r');
            if comment.contains(MARKER) {
                self.body_is_not_plain();
            } else if self.is_in_brackets() {
                self.respell(self.at, comment.len(), " ");
            }
            for at in memchr::memchr_iter(b'\r', comment.as_bytes()) {
                self.respell(self.at + at, 1, " ");
            }
            return self.at += line.len();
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
