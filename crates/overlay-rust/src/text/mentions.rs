//! Finds the macros and attributes that a text mentions, without reading it as Rust. It may be a
//! string or a template.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::scan::{is_whole_word, is_word_byte};

/// These count wherever they stand, since a program may put the attribute together from parts.
/// `overridable` is also an English word, and so counts only as an attribute.
const UNMISTAKABLE: [&str; 4] = [
    "device_overlay",
    "device_override",
    "overlay_stack",
    "overlay_table",
];

static FINDER: LazyLock<AhoCorasick> =
    LazyLock::new(|| AhoCorasick::new(UNMISTAKABLE).expect("four short words"));

/// The last name of each path that is followed by `!` and a bracket, or that stands in an attribute
/// or its `cfg_attr` or `derive`, and the names of `device-overlay` and its attributes.
pub fn mentions(text: &str) -> impl Iterator<Item = &str> {
    let mut found = Vec::new();
    for at in memchr::memchr2_iter(b'!', b'#', text.as_bytes()) {
        let after = text[at + 1..].trim_ascii_start();
        if text.as_bytes()[at] == b'!' && after.starts_with(['(', '[', '{']) {
            found.push(last_name(text[..at].trim_ascii_end()));
        } else if let Some(inside) = after.strip_prefix('[') {
            in_attribute(inside, &mut found);
        }
    }
    // Most strings are shorter than any of the names.
    if text.len() >= "overlay_stack".len() {
        let names = FINDER
            .find_iter(text)
            .filter(|it| is_whole_word(text, it.range()));
        found.extend(names.map(|it| &text[it.range()]));
    }
    found.into_iter().filter(|it| !it.is_empty())
}

fn in_attribute<'a>(inside: &'a str, found: &mut Vec<&'a str>) {
    let (name, rest) = path_at_start(inside);
    found.push(name);
    if matches!(name, "cfg_attr" | "derive") {
        let list = rest.split([']', '#']).next().unwrap_or_default();
        found.extend(list.split([',', '(']).map(|it| path_at_start(it).0));
    }
}

/// The last name of the path that `text` starts with, and what follows it.
fn path_at_start(text: &str) -> (&str, &str) {
    let rest = text.trim_start_matches(|it: char| {
        is_in_name(it) || ":$".contains(it) || it.is_ascii_whitespace()
    });
    (
        last_name(text[..text.len() - rest.len()].trim_ascii_end()),
        rest,
    )
}

/// Nothing for a macro's variable.
fn last_name(text: &str) -> &str {
    let before = text.trim_end_matches(is_in_name);
    match before.ends_with('$') {
        true => "",
        false => &text[before.len()..],
    }
}

fn is_in_name(it: char) -> bool {
    !it.is_ascii() || is_word_byte(it as u8)
}
