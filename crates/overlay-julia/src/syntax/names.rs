//! The one spelling that Julia's parser gives to names that look alike.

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
