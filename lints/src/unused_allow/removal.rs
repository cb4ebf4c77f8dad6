//! Takes a statement, or an entry of a comma-separated list, out of Rust code, leaving every comment where it is.

use std::ops::Range;

use crate::Edit;
use overlay_model::Place;

const BLANKS: [char; 2] = [' ', '\t'];

impl Edit {
    /// Removes an entry with one of its commas. `None` if it does not stand in a list.
    pub fn removing_entry(text: &str, entry: Place) -> Option<Vec<Edit>> {
        let Range { start, end } = entry.range();
        let next = skip_trivia(text, end);
        // The comma before is the first choice, since the last arguments are those that tend to go.
        let earlier = text[..start].trim_end_matches(BLANKS).strip_suffix(',');
        let (start, end) = match (earlier, text[next..].chars().next()?) {
            (Some(earlier), ',' | ')' | '}') => (earlier.len(), end),
            (None, ',') => (start, after_blanks(text, next + 1)),
            (None, ')' | '}') => (start, end),
            _ => return None,
        };
        let (start, end) = (start as u32, end as u32);
        Some(Edit::removing(
            text,
            Place {
                start,
                end,
                ..entry
            },
        ))
    }

    /// Removes the code at `place`, and its line if nothing else is on it.
    pub fn removing(text: &str, place: Place) -> Vec<Edit> {
        let Range { start, end } = place.range();
        let before = |offset: usize| text[..offset].trim_end_matches(BLANKS);
        let after = |offset: usize| after_blanks(text, offset);
        let mut pieces = code_pieces(text, start..end);
        let rest = &text[after(end)..];
        if let Some(line_end) = ["\r\n", "\n"].into_iter().find(|it| rest.starts_with(it)) {
            // Leave neither blanks at the end of the line nor an empty line.
            let last = pieces.len() - 1;
            let blank_from = before(pieces[last].start);
            let is_emptied = matches!(blank_from, "" | "\u{feff}") || blank_from.ends_with('\n');
            let end = after(end) + if is_emptied { line_end.len() } else { 0 };
            pieces[last] = blank_from.len()..end;
        }
        let edits = pieces
            .into_iter()
            .filter(|piece| !text[piece.clone()].trim().is_empty());
        let edits = edits.map(|piece| Edit {
            place: Place {
                start: piece.start as u32,
                end: piece.end as u32,
                ..place
            },
            text: String::new(),
        });
        edits.collect()
    }
}

fn after_blanks(text: &str, offset: usize) -> usize {
    text.len() - text[offset..].trim_start_matches(BLANKS).len()
}

/// The parts of `range` between its comments; at least one, though it may be empty.
fn code_pieces(text: &str, range: Range<usize>) -> Vec<Range<usize>> {
    let mut pieces = Vec::new();
    let (mut start, mut offset) = (range.start, range.start);
    while offset < range.end {
        match comment_length(&text.as_bytes()[offset..]) {
            0 => offset += 1,
            length => {
                pieces.push(start..offset);
                offset += length;
                start = offset;
            }
        }
    }
    pieces.push(start.min(range.end)..range.end);
    pieces
}

fn skip_trivia(text: &str, mut offset: usize) -> usize {
    loop {
        offset = text.len() - text[offset..].trim_start().len();
        match comment_length(&text.as_bytes()[offset..]) {
            0 => return offset,
            length => offset += length,
        }
    }
}

/// The length of the comment that `text` starts with. A line comment has its line end.
fn comment_length(text: &[u8]) -> usize {
    if text.starts_with(b"//") {
        return memchr::memchr(b'\n', text).map_or(text.len(), |end| end + 1);
    }
    let (mut depth, mut offset) = (0, 0);
    loop {
        match &text[offset..] {
            [b'/', b'*', ..] => (depth, offset) = (depth + 1, offset + 2),
            [] => return offset,
            _ if depth == 0 => return 0,
            [b'*', b'/', ..] if depth == 1 => return offset + 2,
            [b'*', b'/', ..] => (depth, offset) = (depth - 1, offset + 2),
            _ => offset += 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Removes the part between `<` and `>`.
    fn without(marked: &str) -> String {
        let (start, end) = (marked.find('<').unwrap(), marked.find('>').unwrap() - 1);
        let mut text = marked.replace(['<', '>'], "");
        let item = Place {
            file: la_arena::Idx::from_raw(0.into()),
            start: start as u32,
            end: end as u32,
        };
        for edit in Edit::removing_entry(&text, item).unwrap().iter().rev() {
            text.replace_range(edit.place.range(), &edit.text);
        }
        text
    }

    #[test]
    fn an_item_takes_one_comma_with_it() {
        assert_eq!(without("(<a>, b)"), "(b)");
        assert_eq!(without("(a, <b>, c)"), "(a, c)");
        assert_eq!(without("(a, <b>)"), "(a)");
        assert_eq!(without("(a,<b(c)> )"), "(a )");
    }

    #[test]
    fn an_emptied_line_goes_with_its_own_line_end() {
        assert_eq!(without("(\n  a,\n  <b>,\n)"), "(\n  a,\n)");
        assert_eq!(without("(\r\n\ta,\r\n\t<b>\r\n)"), "(\r\n\ta,\r\n)");
        assert_eq!(without("(a, <b>,\n c)"), "(a,\n c)");
    }

    #[test]
    fn comments_stay() {
        assert_eq!(without("(<a> /* x, /* y */ */, b)"), "(/* x, /* y */ */b)");
        assert_eq!(without("(a, // x,\n <b>)"), "(a, // x,\n )");
        assert_eq!(without("(a,\n <b>, // x\n)"), "(a,\n // x\n)");
        assert_eq!(without("(a, <b(\n // é\n c\n)>)"), "(a// é\n)");
    }
}
