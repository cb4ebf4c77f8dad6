//! Questions about raw tokens, which also see into macro calls.

use proc_macro2::{Ident, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::Path;

/// Whether `token` is the punctuation mark `mark`.
pub fn is_punct(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(it) if it.as_char() == mark)
}

/// The first identifier in `tokens`, at any depth, that `wanted` accepts. One that follows `::`
/// is a member of something else, and is passed over.
pub fn find_ident(tokens: TokenStream, wanted: impl Fn(&Ident) -> bool) -> Option<Ident> {
    let mut open = vec![tokens.into_iter()];
    let mut colons = 0;
    while let Some(innermost) = open.last_mut() {
        match innermost.next() {
            Some(TokenTree::Punct(punct)) if punct.as_char() == ':' => {
                colons = match (colons, punct.spacing()) {
                    (1, _) => 2,
                    (_, Spacing::Joint) => 1,
                    _ => 0,
                };
                continue;
            }
            Some(TokenTree::Ident(ident)) if colons != 2 && wanted(&ident) => return Some(ident),
            Some(TokenTree::Group(group)) => open.push(group.stream().into_iter()),
            Some(_) => {}
            None => drop(open.pop()),
        }
        colons = 0;
    }
    None
}

/// Whether an override with this body has a `Next`, and so needs something below it.
pub fn mentions_next(body: TokenStream) -> bool {
    find_ident(body, |ident| ident == "Next").is_some()
}

/// Each `f` of a `Next::f` in `body`.
pub(crate) fn members_of_next(body: TokenStream) -> Vec<Ident> {
    let is_colon = |token: &TokenTree| matches!(token, TokenTree::Punct(it) if it.as_char() == ':');
    let mut members = Vec::new();
    let mut pending = vec![body];
    while let Some(tokens) = pending.pop() {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        for (index, token) in tokens.iter().enumerate() {
            match (&tokens[..index], token, &tokens[index + 1..]) {
                (_, TokenTree::Group(group), _) => pending.push(group.stream()),
                ([.., a, b], _, _) if is_colon(a) && is_colon(b) => {}
                (_, TokenTree::Ident(next), [a, b, TokenTree::Ident(member), ..])
                    if is_colon(a) && is_colon(b) && next == "Next" =>
                {
                    members.push(member.clone());
                }
                _ => {}
            }
        }
    }
    members
}

/// A path as messages show it, such as `kernels::Pow<f32>`.
pub fn path_text(path: &Path) -> String {
    code_text(path)
}

/// A type or a bound as messages show it, such as `Cube<R>`.
pub fn code_text(code: impl ToTokens) -> String {
    let spaced = code.to_token_stream().to_string();
    [":", "<", ">", ",", ";"]
        .iter()
        .fold(spaced, |text, mark| text.replace(&format!(" {mark}"), mark))
        .replace(":: ", "::")
        .replace("< ", "<")
}
