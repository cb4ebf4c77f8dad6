//! Parses an item, but leaves the bodies of its functions as tokens.
//!
//! That is faster, and keeps an editor's help alive while a body is half typed.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;
use syn::{Block, Expr, ImplItem, Item, Result, Stmt, TraitItem};

/// Stands in for a body while the rest is parsed.
const PLACEHOLDER: &str = "__overlay_body";

/// A module is parsed whole, since the check on its functions reads their bodies.
pub fn item(tokens: TokenStream) -> Result<Item> {
    let mut bodies = Vec::new();
    let mut head = take_bodies(tokens, &mut bodies);
    let is_container =
        |token: &TokenTree| matches!(token, TokenTree::Ident(it) if it == "trait" || it == "impl");
    if bodies.is_empty() && head.iter().any(is_container) {
        if let Some(TokenTree::Group(members)) = head.last_mut() {
            let emptied = take_bodies(members.stream(), &mut bodies);
            *members = with_content(members, emptied.into_iter().collect());
        }
    }

    let mut item = syn::parse2(head.into_iter().collect())?;
    let mut bodies = bodies.into_iter();
    let mut restore = |block: &mut Block| {
        if let [Stmt::Expr(expr, None)] = &mut block.stmts[..] {
            if matches!(expr, Expr::Path(it) if it.path.is_ident(PLACEHOLDER)) {
                *expr = Expr::Verbatim(bodies.next().unwrap_or_default());
            }
        }
    };
    match &mut item {
        Item::Fn(function) => restore(&mut function.block),
        Item::Trait(item) => {
            for member in &mut item.items {
                if let TraitItem::Fn(function) = member {
                    function.default.iter_mut().for_each(&mut restore);
                }
            }
        }
        Item::Impl(item) => {
            for member in &mut item.items {
                if let ImplItem::Fn(function) = member {
                    restore(&mut function.block);
                }
            }
        }
        _ => {}
    }
    Ok(item)
}

/// `group`, at the same place, around other tokens.
pub fn with_content(group: &Group, content: TokenStream) -> Group {
    let mut changed = Group::new(group.delimiter(), content);
    changed.set_span(group.span());
    changed
}

/// A body is the first pair of braces after `fn name` that is not a constant argument.
fn take_bodies(tokens: TokenStream, bodies: &mut Vec<TokenStream>) -> Vec<TokenTree> {
    let mut tokens = Vec::from_iter(tokens);
    let mut in_signature = false;
    for index in 0..tokens.len() {
        match (&tokens[index], tokens.get(index + 1)) {
            (TokenTree::Ident(keyword), Some(TokenTree::Ident(_))) if keyword == "fn" => {
                in_signature = true;
            }
            (TokenTree::Punct(end), _) if end.as_char() == ';' => in_signature = false,
            (TokenTree::Group(_), Some(TokenTree::Punct(next))) if next.as_char() != '#' => {}
            (TokenTree::Group(body), _) if in_signature && body.delimiter() == Delimiter::Brace => {
                bodies.push(body.stream());
                tokens[index] = with_content(body, quote!(__overlay_body)).into();
                in_signature = false;
            }
            _ => {}
        }
    }
    tokens
}
