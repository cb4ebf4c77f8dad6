//! Gives each constant one spelling, so that `Val{1.}` and `Val{1.0}` are one type.

use smol_str::{SmolStr, format_smolstr};

pub(super) fn canonical(text: &str) -> SmolStr {
    if let Some(members) = text.strip_prefix('(').and_then(|it| it.strip_suffix(')')) {
        let members = members.strip_suffix(',').unwrap_or(members).split(", ");
        return format_smolstr!("({},)", Vec::from_iter(members.map(canonical)).join(", "));
    }
    let spelling = match text.as_bytes() {
        [b'\'', .., b'\''] => character(&text[1..text.len() - 1]),
        [b'0'..=b'9' | b'.' | b'-', ..] => {
            let number = text.replace('_', "");
            unsigned(&number).or_else(|| float(&number))
        }
        _ => None,
    };
    spelling.unwrap_or_else(|| text.into())
}

/// The number of digits decides the type: `0x01` is a `UInt8`, and `0x001` a `UInt16`.
fn unsigned(text: &str) -> Option<SmolStr> {
    let (prefix, digits) = text.split_at_checked(2)?;
    let radix: u32 = match prefix {
        "0x" => 16,
        "0o" => 8,
        "0b" => 2,
        _ => return None,
    };
    let value = u128::from_str_radix(digits, radix).ok()?;
    // The first digit counts for the bits that it needs, and for one if it is a zero.
    let first = digits.chars().next()?.to_digit(radix)?.max(1).ilog2() + 1;
    let bits = first as usize + (digits.len() - 1) * radix.ilog2() as usize;
    let width = bits.next_power_of_two().max(8) / 4;
    Some(format_smolstr!("0x{value:0width$x}"))
}

fn float(text: &str) -> Option<SmolStr> {
    if text.contains('f') {
        let value: f32 = text.replace('f', "e").parse().ok()?;
        return Some(format_smolstr!("{value:e}").replace('e', "f").into());
    }
    let value: f64 = text
        .contains(['.', 'e', 'E'])
        .then(|| text.parse().ok())??;
    Some(format_smolstr!("{value:e}"))
}

fn character(inside: &str) -> Option<SmolStr> {
    let value = fatou_parser::parser::string_value(inside).ok()?;
    Some(format_smolstr!("'{}'", value.escape_default()))
}

#[cfg(test)]
mod tests {
    use super::canonical;

    #[test]
    fn spellings_are_equal_exactly_when_julias_values_are_identical() {
        let values: [&[&str]; 10] = [
            &["1"],
            &["1.0", "1.", "1e0", "0.1e1", "1.0_0"],
            &["1f0", "1.0f0"],
            &["0x1", "0x01", "0b1", "0o001"],
            &["0x001", "0x0001", "0b0_0000_0001"],
            &["0.0"],
            &["-0.0"],
            &["'a'", "'\\x61'", "'\\u0061'"],
            &["(1, 2.0)", "(1, 2.,)"],
            &[":a"],
        ];
        for (at, spellings) in values.iter().enumerate() {
            for (other_at, others) in values.iter().enumerate() {
                for spelling in *spellings {
                    let is_equal = canonical(spelling) == canonical(others[0]);
                    assert_eq!(is_equal, at == other_at, "{spelling} and {}", others[0]);
                }
            }
        }
    }
}
