//! Keeps users' text from being taken for anything but text.

use std::borrow::Cow;
use std::fmt::Write;
use std::path::Path;

use anstyle::{AnsiColor, Style};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

/// Characters that a terminal acts on, or that reorder the text around them.
pub(crate) fn is_active(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with each active character written as its Rust escape.
pub(crate) fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return text.into();
    }
    let mut escaped = String::new();
    for c in text.chars() {
        match is_active(c) {
            true => escaped.extend(c.escape_default()),
            false => escaped.push(c),
        }
    }
    escaped.into()
}

pub(crate) fn disarm(text: &mut String) {
    if let Cow::Owned(escaped) = plain(text) {
        *text = escaped;
    }
}

/// One line of JSON. The active characters that JSON lets stand in a string are escaped as well.
pub(crate) fn json_line(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_string(value).expect("it has only strings as keys");
    if !json.contains(is_active) {
        return json + "\n";
    }
    let mut escaped = String::new();
    for c in json.chars() {
        match is_active(c) {
            true => write!(escaped, "\\u{:04x}", c as u32).expect("strings take any text"),
            false => escaped.push(c),
        }
    }
    escaped + "\n"
}

/// A path as a URI: `file:` if it is absolute, and otherwise a relative reference.
pub(crate) fn uri(path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'-')
        .remove(b'_');
    let encoded = percent_encode(path.as_bytes(), ESCAPED);
    match (Path::new(path).is_absolute(), path.starts_with('/')) {
        (false, _) => encoded.to_string(),
        (true, true) => format!("file://{encoded}"),
        (true, false) => format!("file:///{encoded}").replacen("%3A", ":", 1),
    }
}

/// A path with `/` between its parts on every system.
pub(crate) fn slashed(path: &Path) -> String {
    (path.to_string_lossy()).replace(std::path::MAIN_SEPARATOR, "/")
}

pub(crate) fn styled(text: &str, style: Style, color: bool) -> String {
    let style = if color { style } else { Style::new() };
    format!("{style}{text}{style:#}")
}

/// A line of progress as Cargo prints it, with its verb aligned to the right.
pub(crate) fn status(verb: &str, text: &str, color: bool) -> String {
    let style = AnsiColor::BrightGreen.on_default().bold();
    format!(
        "{} {}\n",
        styled(&format!("{verb:>12}"), style, color),
        plain(text)
    )
}
