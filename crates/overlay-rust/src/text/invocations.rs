//! Lists the places in a text that may run a macro: calls, attributes and derives.

use super::lexer::{Kind, Token, flat};
use super::{Span, attributes, skip};

/// These take their arguments as text.
pub const QUOTING: [&str; 5] = [
    "stringify",
    "quote",
    "quote_spanned",
    "parse_quote",
    "parse_quote_spanned",
];

/// Whether the standard library's prelude has a macro or a derive of this name.
pub fn is_standard(name: &str) -> bool {
    const NAMES: &str = "assert assert_eq assert_ne cfg cfg_select column compile_error concat dbg \
        debug_assert debug_assert_eq debug_assert_ne env eprint eprintln file format format_args \
        include include_bytes include_str is_x86_feature_detected line matches module_path \
        option_env panic print println stringify thread_local todo try unimplemented unreachable \
        vec write writeln Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd";
    NAMES.split(' ').any(|it| it == name)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Call,
    Derive,
    Attribute,
    /// An attribute that may only be a note to a derive or to an attribute macro before it.
    Helper,
    /// A call of a macro's variable: `$name!(..)`.
    Variable,
}

#[derive(Clone, Copy, Debug)]
pub struct Invocation {
    pub form: Form,
    pub path: Span,
    /// The path starts with `$crate`, and `path` at the `crate`.
    pub is_from_macros_crate: bool,
}

/// What the paths directly inside a pair of brackets are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum List {
    Code,
    Attributes,
    /// The inside of `cfg_attr(..)`, up to its first comma.
    Predicate,
    Derives,
    /// Text, or the arguments of a built-in attribute.
    Inert,
}

/// Goes through the tokens once, and keeps a stack of what the open brackets hold.
pub fn invocations(text: &str, span: Span) -> Vec<Invocation> {
    let tokens: Vec<Token> = flat(text, span).collect();
    let is = |at: usize, punct: u8| {
        tokens
            .get(at)
            .is_some_and(|it| it.kind == Kind::Punct(punct))
    };
    let (mut found, mut lists, mut list) = (Vec::new(), Vec::new(), List::Code);
    // What the brackets after the last path will hold.
    let mut next_list = None;
    let (mut at, mut has_derive, mut has_attribute) = (0, false, false);
    while let Some(token) = tokens.get(at) {
        let Some(end) = path_end(text, &tokens, at) else {
            let before = |steps: usize, punct| is(at.wrapping_sub(steps), punct);
            match token.kind {
                Kind::Punct(open @ (b'(' | b'[' | b'{')) => {
                    let is_attribute =
                        open == b'[' && (before(1, b'#') || before(1, b'!') && before(2, b'#'));
                    lists.push(list);
                    list = match (next_list.take(), list) {
                        (_, List::Inert | List::Predicate) => List::Inert,
                        _ if is_attribute => List::Attributes,
                        (next, outer) => next.unwrap_or(outer),
                    };
                }
                Kind::Punct(b')' | b']' | b'}') => list = lists.pop().unwrap_or(List::Code),
                Kind::Punct(b',') if list == List::Predicate => list = List::Attributes,
                _ => {}
            }
            at += 1;
            continue;
        };
        let (path, name) = (
            token.span.to(tokens[end - 1].span),
            tokens[end - 1].span.of(text),
        );
        let has_list = |at: usize| b"([{".iter().any(|&open| is(at, open));
        let starts_element = b"([,$".iter().any(|&it| is(at.wrapping_sub(1), it));
        let (form, inside) = match list {
            List::Inert | List::Predicate => (None, list),
            _ if is(end, b'!') && has_list(end + 1) => match name {
                _ if QUOTING.contains(&name) => (Some(Form::Call), List::Inert),
                _ => (Some(Form::Call), List::Code),
            },
            List::Attributes if starts_element => match name {
                "cfg_attr" => (None, List::Predicate),
                "derive" => (None, List::Derives),
                _ if attributes::is_inert(text, path) => (None, List::Inert),
                _ if end == at + 1 && (has_derive || has_attribute && lists.len() > 1) => {
                    (Some(Form::Helper), List::Code)
                }
                _ => (Some(Form::Attribute), List::Code),
            },
            List::Derives if starts_element => (Some(Form::Derive), list),
            _ => (None, list),
        };
        has_derive |= form == Some(Form::Derive);
        has_attribute |= form == Some(Form::Attribute);
        next_list = has_list(end + usize::from(is(end, b'!'))).then_some(inside);
        let is_variable = is(at.wrapping_sub(1), b'$');
        let is_from_macros_crate = is_variable && token.span.of(text) == "crate";
        let form = match is_variable && !is_from_macros_crate {
            true => (form == Some(Form::Call)).then_some(Form::Variable),
            false => form,
        };
        found.extend(form.map(|form| Invocation {
            form,
            path,
            is_from_macros_crate,
        }));
        at = end;
    }
    found
}

/// Whether `span` calls a macro whose name `paste!` or `seq!` puts together: `[<a b>]!` or `a~N!`.
pub fn joins_callee(text: &str, span: Span) -> bool {
    let code = span.of(text);
    let follows_bracket = |at: usize| code[..at].trim_end().ends_with([']', '/']);
    if !code.contains('~') && !memchr::memchr_iter(b'!', code.as_bytes()).any(follows_bracket) {
        return false;
    }
    let mut recent = [Kind::End; 2];
    flat(text, span).any(|token| {
        let [first, second] = recent;
        recent = [second, token.kind];
        token.kind == Kind::Punct(b'!')
            && matches!(
                (first, second),
                (Kind::Punct(b'>'), Kind::Punct(b']')) | (Kind::Punct(b'~'), Kind::Word)
            )
    })
}

/// Whether `span` has a `macro_rules!`, or a `mod` whose items are in another file.
pub fn defines_macro_or_module(text: &str, span: Span) -> bool {
    let code = span.of(text);
    if !code.contains("mod") && !code.contains("macro_rules") {
        return false;
    }
    let mut recent = [""; 2];
    flat(text, span).any(|token| {
        let (first, written) = (recent[0], token.span.of(text));
        recent = [recent[1], written];
        written == "macro_rules" || first == "mod" && written == ";"
    })
}

/// Every path in `span`, at any depth.
pub fn paths(text: &str, span: Span) -> impl Iterator<Item = Span> {
    let (tokens, mut at) = (Vec::from_iter(flat(text, span)), 0);
    std::iter::from_fn(move || {
        let (start, end) =
            (at..tokens.len()).find_map(|it| Some((it, path_end(text, &tokens, it)?)))?;
        at = end;
        Some(tokens[start].span.to(tokens[end - 1].span))
    })
}

/// The index after the path that starts at `start`, if one does.
fn path_end(text: &str, tokens: &[Token], start: usize) -> Option<usize> {
    let kind = |at: usize| tokens.get(at).map(|it| it.kind);
    let is_name = |at| kind(at) == Some(Kind::Word) && !skip::is_reserved(tokens[at].span.of(text));
    let continues =
        |at: usize| [at, at + 1].map(kind) == [Some(Kind::Punct(b':')); 2] && is_name(at + 2);
    let mut end = start + usize::from(is_name(start));
    while continues(end) {
        end += 3;
    }
    (end > start).then_some(end)
}
