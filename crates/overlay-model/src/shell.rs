//! Keeps text text in a POSIX shell.

use std::borrow::Cow;

/// Leaves lists such as `a/b,c` bare, so that a command stays easy to read.
pub fn quote(word: &str) -> Cow<'_, str> {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "_-+./,@".contains(it);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''")).into()
    }
}
