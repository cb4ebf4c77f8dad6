//! Steps over one type, expression or pattern, to find where it ends without building it.
//!
//! Each function returns `None` if no such thing starts at the cursor. They accept all that rustc
//! accepts and a little more, and none recurses.

use super::lexer::{Cursor, Kind};

const PAREN: Kind = Kind::Group(b'(');
const BRACKET: Kind = Kind::Group(b'[');
const BRACE: Kind = Kind::Group(b'{');

/// Keywords that cannot start a path.
pub fn is_reserved(word: &str) -> bool {
    matches!(
        word,
        "_" | "as"
            | "break"
            | "const"
            | "continue"
            | "else"
            | "enum"
            | "extern"
            | "false"
            | "fn"
            | "for"
            | "if"
            | "impl"
            | "in"
            | "let"
            | "loop"
            | "match"
            | "mod"
            | "move"
            | "mut"
            | "pub"
            | "ref"
            | "return"
            | "static"
            | "struct"
            | "trait"
            | "true"
            | "type"
            | "unsafe"
            | "use"
            | "where"
            | "while"
    )
}

/// Steps over `<..>` if it starts here.
pub fn angles(cursor: &mut Cursor) -> Option<()> {
    let mut depth = 0;
    loop {
        match cursor.kind() {
            Kind::Punct(b'<') => depth += 1,
            _ if depth == 0 => return Some(()),
            Kind::Punct(b'-') if cursor.operator() == "->" => _ = cursor.bump(),
            Kind::Punct(b'>') => depth -= 1,
            Kind::Punct(b';') | Kind::End | Kind::Broken(_) => return None,
            _ => {}
        }
        cursor.bump();
        if depth == 0 {
            return Some(());
        }
    }
}

/// In a type, `<` opens arguments by itself; elsewhere only after `::`.
fn path_in(cursor: &mut Cursor, is_type: bool) -> Option<()> {
    if cursor.kind() == Kind::Punct(b'<') {
        angles(cursor)?;
    }
    cursor.eat_operator("::");
    loop {
        match cursor.kind() {
            Kind::Punct(b'<') => {}
            Kind::Word if !is_reserved(cursor.word()) => _ = cursor.bump(),
            _ => return None,
        }
        if is_type && cursor.operator() != "<="
            || cursor.text[..cursor.behind as usize].ends_with(':')
        {
            angles(cursor)?;
        }
        if !cursor.eat_operator("::") {
            return Some(());
        }
    }
}

pub fn path(cursor: &mut Cursor) -> Option<()> {
    if cursor.kind() == Kind::Word || cursor.operator() == "::" {
        path_in(cursor, true)
    } else {
        None
    }
}

/// Steps over `!(..)` after a path.
fn macro_arguments(cursor: &mut Cursor) -> bool {
    let found = cursor.operator() == "!" && matches!(cursor.bumped().kind(), Kind::Group(_));
    if found {
        *cursor = cursor.bumped().bumped();
    }
    found
}

pub fn ty(cursor: &mut Cursor) -> Option<()> {
    type_with(cursor, true)
}

fn type_with(cursor: &mut Cursor, takes_plus: bool) -> Option<()> {
    let mut in_bounds = false;
    loop {
        match (cursor.kind(), cursor.word()) {
            (Kind::Punct(b'&' | b'*'), _) => {
                cursor.bump();
                cursor.eat(Kind::Lifetime);
                _ = cursor.eat_word("mut") || cursor.eat_word("const");
                continue;
            }
            (Kind::Punct(b'?'), _) | (_, "unsafe" | "extern" | "for" | "impl" | "dyn") => {
                in_bounds |= matches!(cursor.word(), "impl" | "dyn");
                let is_binder = cursor.word() == "for";
                cursor.bump();
                cursor.eat(Kind::Literal);
                if is_binder {
                    angles(cursor)?;
                }
                continue;
            }
            (Kind::Lifetime, _) if in_bounds => _ = cursor.bump(),
            (_, "use") if in_bounds => {
                cursor.bump();
                angles(cursor)?;
            }
            (PAREN | BRACKET | Kind::Fragment | Kind::Punct(b'!'), _) | (_, "_") => {
                _ = cursor.bump()
            }
            _ => {
                if !cursor.eat_word("fn") {
                    path_in(cursor, true)?;
                }
                if !macro_arguments(cursor)
                    && cursor.eat(PAREN).is_some()
                    && cursor.eat_operator("->")
                {
                    continue;
                }
            }
        }
        if !(takes_plus && cursor.eat_operator("+")) {
            return Some(());
        }
        in_bounds = true;
    }
}

pub fn literal(cursor: &mut Cursor) -> Option<()> {
    cursor.eat_operator("-");
    let found = cursor.kind() == Kind::Literal || matches!(cursor.word(), "true" | "false");
    found.then(|| _ = cursor.bump())
}

pub fn visibility(cursor: &mut Cursor) {
    if cursor.eat_word("pub") && cursor.kind() == PAREN {
        let inside = cursor.enter(cursor.token);
        let is_short =
            matches!(inside.word(), "crate" | "self" | "super") && inside.bumped().is_done();
        if is_short || inside.word() == "in" {
            cursor.bump();
        }
    }
}

pub fn pattern(cursor: &mut Cursor, takes_or: bool) -> Option<()> {
    if takes_or {
        cursor.eat_operator("|");
    }
    loop {
        while cursor.kind() == Kind::Punct(b'&') || matches!(cursor.word(), "ref" | "mut") {
            cursor.bump();
        }
        match (cursor.kind(), cursor.word()) {
            (Kind::Punct(b'.'), _) => {}
            (PAREN | BRACKET | Kind::Fragment, _) | (_, "_") => _ = cursor.bump(),
            (Kind::Literal | Kind::Punct(b'-'), _) | (_, "true" | "false") => literal(cursor)?,
            _ => {
                path_in(cursor, false)?;
                _ = macro_arguments(cursor)
                    || cursor.eat(PAREN).or_else(|| cursor.eat(BRACE)).is_some();
            }
        }
        if cursor.operator().starts_with("..") {
            cursor.bump_tree();
            let mut bound = *cursor;
            if literal(&mut bound)
                .or_else(|| path_in(&mut bound, false))
                .is_some()
            {
                *cursor = bound;
            }
        }
        if !(cursor.eat_operator("@") || takes_or && cursor.eat_operator("|")) {
            return Some(());
        }
    }
}

pub fn expression(cursor: &mut Cursor) -> Option<()> {
    // Each `if`, `match`, `while` or `for` whose block is still to come.
    let mut awaited_blocks = 0;
    loop {
        if !operand(cursor, &mut awaited_blocks)? {
            continue;
        }
        loop {
            match (cursor.kind(), cursor.operator()) {
                (PAREN | BRACKET, _) | (_, "?") => _ = cursor.bump(),
                (BRACE, _) if awaited_blocks > 0 => {
                    awaited_blocks -= 1;
                    cursor.bump();
                    if cursor.eat_word("else") && cursor.eat(BRACE).is_none() {
                        break;
                    }
                }
                (_, ".") => {
                    cursor.bump();
                    cursor
                        .eat(Kind::Literal)
                        .map(drop)
                        .or_else(|| path_in(cursor, false))?;
                }
                (Kind::Word, _) if cursor.eat_word("as") => type_with(cursor, false)?,
                (_, "..") if !starts_operand(&cursor.bumped(), awaited_blocks) => {
                    cursor.bump_tree()
                }
                (_, "" | "," | ";" | "=>" | ":" | "::" | "->" | "!" | "#" | "$" | "@" | "~") => {
                    return (awaited_blocks == 0).then_some(());
                }
                _ => {
                    cursor.bump_tree();
                    break;
                }
            }
        }
    }
}

fn starts_operand(cursor: &Cursor, awaited_blocks: u32) -> bool {
    match cursor.kind() {
        BRACE => awaited_blocks == 0,
        Kind::Punct(punct) => {
            b"-!*&|<".contains(&punct) || matches!(cursor.operator(), "::" | "..")
        }
        _ => !cursor.is_done() && !matches!(cursor.word(), "as" | "else" | "in"),
    }
}

/// Steps over an operand and gives `true`, or over something that precedes one and gives `false`.
fn operand(cursor: &mut Cursor, awaited_blocks: &mut u32) -> Option<bool> {
    let (kind, word, operator) = (cursor.kind(), cursor.word(), cursor.operator());
    if kind == Kind::Word && !is_reserved(word) && word != "async"
        || matches!(operator, "<" | "<<" | "::")
    {
        path_in(cursor, false)?;
        if !macro_arguments(cursor) && *awaited_blocks == 0 {
            cursor.eat(BRACE);
        }
        return Some(true);
    }
    cursor.bump_tree();
    Some(match (kind, word, operator) {
        (Kind::Literal | Kind::Group(_) | Kind::Fragment, ..) | (_, "true" | "false" | "_", _) => {
            true
        }
        (Kind::Lifetime, ..) => cursor.eat_operator(":").then_some(false)?,
        (_, "if" | "match" | "while", _) => {
            *awaited_blocks += 1;
            false
        }
        (_, "for" | "let", _) => {
            *awaited_blocks += u32::from(word == "for");
            pattern(cursor, true)?;
            (cursor.eat_word("in") || cursor.eat_operator("=")).then_some(false)?
        }
        (_, "return" | "break" | "continue", _) | (.., ".." | "..=") => {
            cursor.eat(Kind::Lifetime);
            word == "continue" || !starts_operand(cursor, *awaited_blocks)
        }
        (_, "loop" | "unsafe" | "const" | "async" | "move" | "mut", _) => false,
        (.., "&" | "&&") => {
            if cursor.word() == "raw" && matches!(cursor.bumped().word(), "const" | "mut") {
                cursor.bump();
            }
            false
        }
        (.., "-" | "!" | "*") => false,
        (.., "#") => cursor.eat(BRACKET).map(|_| false)?,
        (.., "|" | "||") => {
            while operator == "|" && cursor.eat(Kind::Punct(b'|')).is_none() {
                (!cursor.is_done()).then(|| cursor.bump())?;
            }
            if cursor.eat_operator("->") {
                ty(cursor)?;
            }
            false
        }
        _ => return None,
    })
}
