//! Lines and columns from offsets, in time that does not depend on how long a line is.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::Path;

use la_arena::ArenaMap;

use super::text;
use overlay_model::{FileId, Model, Place};

/// Bytes between the points at which characters have been counted.
const BLOCK: usize = 256;

/// The model's files, each indexed when it is first needed.
pub(crate) struct Sources<'m> {
    model: &'m Model,
    base: &'m Path,
    files: ArenaMap<FileId, OnceCell<Source<'m>>>,
}

pub(crate) struct Source<'m> {
    pub name: String,
    pub text: &'m str,
    /// The first is after any BOM.
    line_starts: Vec<usize>,
    characters_before_block: Vec<usize>,
}

/// Both count from 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position {
    pub line: usize,
    pub column: usize,
}

impl<'m> Sources<'m> {
    pub fn new(model: &'m Model, base: &'m Path) -> Self {
        let files = model.files.iter().map(|(id, _)| (id, OnceCell::new()));
        Sources {
            model,
            base,
            files: files.collect(),
        }
    }

    pub fn base(&self) -> &Path {
        self.base
    }

    pub fn get(&self, id: FileId) -> &Source<'m> {
        self.files[id].get_or_init(|| {
            let file = &self.model.files[id];
            Source::new(self.name_of(&file.path), &file.text)
        })
    }

    /// Relative to the base if it is under it, and otherwise absolute.
    pub fn name_of(&self, path: &Path) -> String {
        text::slashed(path.strip_prefix(self.base).unwrap_or(path))
    }

    /// Such as `src/lib.rs:3:4`, fit for a terminal.
    pub fn locate(&self, place: Place) -> String {
        let (file, at) = (self.get(place.file), self.start(place));
        format!("{}:{}:{}", text::plain(&file.name), at.line, at.column)
    }

    pub fn start(&self, place: Place) -> Position {
        self.get(place.file).position(place.start as usize)
    }

    pub fn end(&self, place: Place) -> Position {
        self.get(place.file).position(place.end as usize)
    }
}

impl<'m> Source<'m> {
    pub(super) fn new(name: String, text: &'m str) -> Self {
        let first = text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len();
        let later = memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1);
        let counts = text.as_bytes().chunks(BLOCK).scan(0, |total, block| {
            *total += characters(block);
            Some(*total)
        });
        Source {
            name,
            text,
            line_starts: [first].into_iter().chain(later).collect(),
            characters_before_block: [0].into_iter().chain(counts).collect(),
        }
    }

    pub(super) fn position(&self, offset: usize) -> Position {
        let offset = offset.clamp(self.line_starts[0], self.text.len());
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let start = self.line_starts[line - 1];
        let column = 1 + self.characters_before(offset) - self.characters_before(start);
        Position { line, column }
    }

    fn characters_before(&self, offset: usize) -> usize {
        let in_block = &self.text.as_bytes()[offset - offset % BLOCK..offset];
        self.characters_before_block[offset / BLOCK] + characters(in_block)
    }

    /// The bytes of a line, without its line end.
    pub fn line(&self, number: usize) -> Range<usize> {
        let start = self.line_starts[number - 1];
        let end = (self.line_starts.get(number)).map_or(self.text.len(), |next| next - 1);
        start..end - usize::from(self.text[start..end].ends_with('\r'))
    }
}

fn characters(bytes: &[u8]) -> usize {
    let is_continuation = |byte: u8| byte & 0xc0 == 0x80;
    bytes.iter().filter(|&&byte| !is_continuation(byte)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters_after_the_bom() {
        let text = format!("\u{feff}é\tx\r\n{}y", "漢".repeat(1000));
        let source = Source::new(String::new(), &text);
        let at = |c| source.position(text.find(c).unwrap());
        assert_eq!(at('x'), Position { line: 1, column: 3 });
        assert_eq!(
            at('y'),
            Position {
                line: 2,
                column: 1001
            }
        );
        assert_eq!(&text[source.line(1)], "é\tx");
        assert_eq!(source.position(0), Position { line: 1, column: 1 });
    }
}
