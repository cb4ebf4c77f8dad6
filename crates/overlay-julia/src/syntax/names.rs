//! Where a name ends, and the one spelling that Julia's parser gives to names that look alike.

use fatou_parser::parser::is_ident_continue;
use smol_str::SmolStr;
use unicode_normalization::UnicodeNormalization;

/// Replaces six confusable characters, and then composes to Unicode's form NFC.
pub fn normalize(name: &str) -> SmolStr {
    if name.is_ascii() {
        return name.into();
    }
    let usual = |character| match character {
        '\u{025b}' => 'ε',
        '\u{00b5}' => 'μ',
        '\u{00b7}' | '\u{0387}' => '⋅',
        '\u{2212}' => '-',
        '\u{210f}' => 'ħ',
        other => other,
    };
    name.chars().map(usual).nfc().collect()
}

/// The characters at the start of `text` that can be part of a name.
pub fn leading_word(text: &str) -> &str {
    // Most names are ASCII, and a loop over bytes is several times faster.
    let is_plain = |it: &u8| it.is_ascii_alphanumeric() || *it == b'_';
    let plain = text.bytes().take_while(is_plain).count();
    let rest = text[plain..].trim_start_matches(is_ident_continue);
    &text[..text.len() - rest.len()]
}
