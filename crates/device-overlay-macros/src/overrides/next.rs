//! Rewrites each `Next::f` in a body as a call of the layer below.

use device_overlay_syntax::{is_punct, mentions_next};
use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};

use crate::device::member_after;
use crate::parse::with_content;

pub struct Next<'a> {
    /// The path of the lower layer's function, given the user's tokens `Next` and `f`.
    pub callee: &'a dyn Fn(&Ident, &Ident) -> TokenStream,
    /// What the callee takes before the user's arguments, and a comma.
    pub marker: Option<TokenStream>,
}

impl Next<'_> {
    /// `None` if only a macro can tell what becomes of `Next`, or if there is a marker and no call
    /// to put it in.
    pub fn rewrite(&self, tokens: TokenStream) -> Option<TokenStream> {
        let tokens = Vec::from_iter(tokens);
        let (mut rest, mut output) = (&tokens[..], Vec::new());
        while let [token, after @ ..] = rest {
            let is_member =
                matches!(&output[..], [.., a, b] if is_punct(a, ':') && is_punct(b, ':'));
            if let Some((next, name, after)) = split_path(rest).filter(|_| !is_member) {
                let (turbofish, after) = after.split_at(turbofish_length(after));
                let callee = (self.callee)(next, name);
                let (call, after) = self.call(quote!(#callee #(#turbofish)*), after)?;
                output.extend(call);
                rest = after;
                continue;
            }
            output.push(match token {
                // The macro may match the very tokens that were written.
                TokenTree::Group(group) if ends_with_macro_name(&output) => {
                    if mentions_next(group.stream()) {
                        return None;
                    }
                    token.clone()
                }
                TokenTree::Group(group) => {
                    with_content(group, self.rewrite(group.stream())?).into()
                }
                TokenTree::Ident(it) if it == "Next" && !is_member => {
                    return None;
                }
                other => other.clone(),
            });
            rest = after;
        }
        Some(output.into_iter().collect())
    }

    /// The call that `after` starts with.
    fn call<'t>(
        &self,
        callee: TokenStream,
        after: &'t [TokenTree],
    ) -> Option<(TokenStream, &'t [TokenTree])> {
        let Some(marker) = &self.marker else {
            return Some((callee, after));
        };
        match after {
            [TokenTree::Group(group), after @ ..]
                if group.delimiter() == Delimiter::Parenthesis =>
            {
                let arguments = self.rewrite(group.stream())?;
                let arguments = with_content(group, quote!(#marker #arguments)).into_token_stream();
                Some((quote!(#callee #arguments), after))
            }
            _ => None,
        }
    }
}

fn ends_with_macro_name(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [.., TokenTree::Ident(_), mark] if is_punct(mark, '!'))
}

/// The two names of a `Next::f` or `<Next>::f` that `tokens` start with, and what follows it.
fn split_path(tokens: &[TokenTree]) -> Option<(&Ident, &Ident, &[TokenTree])> {
    let (next, after) = match tokens {
        [TokenTree::Ident(next), after @ ..] => (next, after),
        [open, TokenTree::Ident(next), close, after @ ..]
            if is_punct(open, '<') && is_punct(close, '>') =>
        {
            (next, after)
        }
        _ => return None,
    };
    let name = member_after(after).filter(|_| next == "Next")?;
    Some((next, name, &after[3..]))
}

/// How many tokens the `::<..>` at the start of `tokens` has, if there is one.
fn turbofish_length(tokens: &[TokenTree]) -> usize {
    if !matches!(tokens, [a, b, c, ..] if is_punct(a, ':') && is_punct(b, ':') && is_punct(c, '<'))
    {
        return 0;
    }
    let mut depth = 0;
    for (index, pair) in tokens.windows(2).enumerate() {
        if is_punct(&pair[1], '<') {
            depth += 1;
        } else if is_punct(&pair[1], '>') && !is_punct(&pair[0], '-') {
            depth -= 1;
            if depth == 0 {
                return index + 2;
            }
        }
    }
    0
}
