//! A cursor over the parser's tree that skips spaces and comments.

use fatou_parser::syntax::{JuliaLanguage, SyntaxKind};
use rowan::{GreenNodeData, Language, NodeOrToken};

use overlay_model::{FileId, Place};

/// The text that was parsed, and where it starts in its file.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub file: FileId,
    pub text: &'a str,
    pub offset: usize,
}

impl<'a> Origin<'a> {
    pub fn of_file(file: FileId, saved: &'a str) -> Self {
        let text = saved.strip_prefix('\u{feff}').unwrap_or(saved);
        let offset = saved.len() - text.len();
        Origin { file, text, offset }
    }

    pub fn place(&self, start: usize, end: usize) -> Place {
        Place {
            file: self.file,
            start: (self.offset + start) as u32,
            end: (self.offset + end) as u32,
        }
    }
}

/// A node or a token.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub kind: SyntaxKind,
    pub start: usize,
    pub end: usize,
    node: Option<&'a GreenNodeData>,
}

impl<'a> Item<'a> {
    pub fn root(node: &'a GreenNodeData) -> Self {
        Item {
            kind: SyntaxKind::ROOT,
            start: 0,
            end: node.text_len().into(),
            node: Some(node),
        }
    }

    pub fn is_node(&self) -> bool {
        self.node.is_some()
    }

    pub fn children(self) -> impl Iterator<Item = Item<'a>> {
        use SyntaxKind::{BLOCK_COMMENT, COMMENT, NEWLINE, WHITESPACE};
        let mut end = self.start;
        let children = self.node.into_iter().flat_map(GreenNodeData::children);
        children
            .map(move |child| {
                let start = end;
                end += usize::from(child.text_len());
                let node = match child {
                    NodeOrToken::Node(node) => Some(node),
                    NodeOrToken::Token(_) => None,
                };
                Item {
                    kind: JuliaLanguage::kind_from_raw(child.kind()),
                    start,
                    end,
                    node,
                }
            })
            .filter(|item| !matches!(item.kind, WHITESPACE | NEWLINE | COMMENT | BLOCK_COMMENT))
    }

    pub fn nodes(self) -> impl Iterator<Item = Item<'a>> {
        self.children().filter(Item::is_node)
    }

    /// The children, without brackets and separators.
    pub fn operands(self) -> impl Iterator<Item = Item<'a>> {
        use SyntaxKind::{COMMA, LBRACE, LBRACKET, LPAREN, RBRACE, RBRACKET, RPAREN, SEMICOLON};
        self.children().filter(|item| {
            !matches!(
                item.kind,
                LPAREN | RPAREN | LBRACKET | RBRACKET | LBRACE | RBRACE | COMMA | SEMICOLON
            )
        })
    }
}
