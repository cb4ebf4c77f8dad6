//! Reads the branches of `cfg_if!` and `cfg_select!`.

use super::lexer::{Cursor, Kind};
use super::{Span, attributes, skip};

/// The first branch whose predicate holds is taken.
#[derive(Debug)]
pub struct Branch {
    /// `None` for the last resort.
    pub predicate: Option<Span>,
    pub content: Span,
}

/// `None` if `name` is neither macro, or the arguments are not of its form.
pub fn branches(text: &str, name: &str, arguments: Span) -> Option<Vec<Branch>> {
    let read = match name {
        "cfg_if" => if_branch,
        "cfg_select" => select_branch,
        _ => return None,
    };
    let mut cursor = Cursor::new(text, arguments);
    let mut branches = Vec::new();
    while !cursor.is_done() {
        branches.push(read(&mut cursor)?);
    }
    Some(branches)
}

fn if_branch(cursor: &mut Cursor) -> Option<Branch> {
    let mut predicate = None;
    cursor.eat_word("else");
    if cursor.eat_word("if") {
        cursor.eat(Kind::Punct(b'#'))?;
        let attribute = attributes::read(cursor.text, [cursor.eat_group()?.inside()]).pop()?;
        predicate = Some((attribute.name == "cfg").then_some(attribute.arguments)?);
    }
    Some(Branch {
        predicate,
        content: cursor.eat(Kind::Group(b'{'))?.inside(),
    })
}

fn select_branch(cursor: &mut Cursor) -> Option<Branch> {
    let (start, is_last_resort) = (cursor.token.span.start, cursor.word() == "_");
    while cursor.operator() != "=>" {
        (!cursor.is_done()).then(|| cursor.bump())?;
    }
    let predicate = (!is_last_resort).then(|| cursor.since(start));
    cursor.bump_tree();
    let start = cursor.token.span.start;
    let content = match cursor.eat(Kind::Group(b'{')) {
        Some(block) => block.inside(),
        None => skip::expression(cursor).map(|()| cursor.since(start))?,
    };
    cursor.eat_operator(",");
    Some(Branch { predicate, content })
}
