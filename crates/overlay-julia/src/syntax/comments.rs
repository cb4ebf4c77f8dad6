//! Comments of the form `# overlay-lint: allow(lint, ..) hides(Table, ..)`.

use fatou_parser::syntax::{SyntaxKind, SyntaxNode, SyntaxToken};
use rowan::{TextRange, TextSize};

use super::cst::Origin;
use super::names;
use overlay_model::Place;

pub(super) const MARKER: &str = "overlay-lint:";

pub struct Directive {
    pub comment: Place,
    /// The statement that starts on its line, or else on the next line of code.
    pub covers: Place,
    /// `None` if the comment is malformed.
    pub entries: Option<Vec<WaivedName>>,
}

pub struct WaivedName {
    pub hides: bool,
    pub name: String,
    pub place: Place,
}

pub fn directives(root: &SyntaxNode, origin: Origin) -> Vec<Directive> {
    let marks = memchr::memmem::find_iter(origin.text.as_bytes(), MARKER);
    let directive = |at: usize| {
        let comment = token_at(root, at).filter(|it| it.kind() == SyntaxKind::COMMENT)?;
        let (start, end) = (
            comment.text_range().start().into(),
            comment.text_range().end().into(),
        );
        let is_first_word = origin.text[start..at]
            .trim_start_matches('#')
            .trim()
            .is_empty();
        is_first_word.then(|| Directive {
            comment: origin.place(start, end),
            covers: covered(root, origin, start).unwrap_or(origin.place(start, start)),
            entries: entries(origin, at + MARKER.len(), end),
        })
    };
    marks.filter_map(directive).collect()
}

fn token_at(root: &SyntaxNode, at: usize) -> Option<SyntaxToken> {
    let range = TextRange::at(TextSize::try_from(at).ok()?, 1.into());
    root.covering_element(range).into_token()
}

fn covered(root: &SyntaxNode, origin: Origin, comment: usize) -> Option<Place> {
    let mut start = origin.text[..comment].rfind('\n').map_or(0, |at| at + 1);
    for line in origin.text[start..].split_inclusive('\n') {
        let code = line.trim_start();
        if code.is_empty() || code.starts_with('#') {
            start += line.len();
            continue;
        }
        start += line.len() - code.len();
        let statement = (token_at(root, start)?.parent_ancestors())
            .take_while(|it| usize::from(it.text_range().start()) == start)
            .take_while(|it| !matches!(it.kind(), SyntaxKind::BLOCK | SyntaxKind::ROOT))
            .last()?;
        return Some(origin.place(start, statement.text_range().end().into()));
    }
    None
}

/// Text after the last bracket is the author's reason.
fn entries(origin: Origin, start: usize, end: usize) -> Option<Vec<WaivedName>> {
    let mut entries = Vec::new();
    let mut rest = &origin.text[start..end];
    loop {
        rest = rest.trim_start_matches(|it: char| it.is_whitespace() || it == ',');
        let Some((kind @ ("allow" | "hides"), list)) = rest.split_once('(') else {
            return (!entries.is_empty()).then_some(entries);
        };
        let mut at = end - list.len();
        let (list, after) = list.split_once(')')?;
        for written in list.split(',') {
            let name = written.trim();
            let start = at + written.len() - written.trim_start().len();
            if !name.is_empty() {
                let place = origin.place(start, start + name.len());
                entries.push(WaivedName {
                    hides: kind == "hides",
                    name: names::normalize(name).into(),
                    place,
                });
            }
            at += written.len() + 1;
        }
        rest = after;
    }
}
