//! Phrases that findings and reports share.

use crate::{Domain, FunctionId, Model, Override};

/// Names past this many are counted, so that a finding's size does not grow with the workspace.
const NAMES_LISTED: usize = 8;

/// Such as `pow<f32>`.
pub fn call(model: &Model, function: FunctionId, instance: &Domain) -> String {
    format!("{}{}", model.functions[function].name, instance.text)
}

pub fn overridden(model: &Model, it: &Override) -> String {
    call(model, it.function, &it.domain)
}

/// Such as "1 table" or "3 tables".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Such as "`a`, `b` and `c`".
pub fn list(names: &[&str]) -> String {
    let listed = names.iter().take(NAMES_LISTED);
    let mut parts: Vec<String> = listed.map(|name| format!("`{name}`")).collect();
    if names.len() > NAMES_LISTED {
        parts.push(format!("{} more", names.len() - NAMES_LISTED));
    }
    match parts.split_last() {
        Some((last, earlier @ [_, ..])) => format!("{} and {last}", earlier.join(", ")),
        _ => parts.concat(),
    }
}

/// The candidate that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let distance = |candidate| (strsim::damerau_levenshtein(name, candidate), candidate);
    let (distance, candidate) = candidates.into_iter().map(distance).min()?;
    (distance <= name.len().div_ceil(3)).then_some(candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_read_as_sentences_and_stay_short() {
        assert_eq!(list(&["a"]), "`a`");
        assert_eq!(list(&["a", "b", "c"]), "`a`, `b` and `c`");
        assert!(list(&["x"; 1000]).ends_with("`x`, `x` and 992 more"));
    }
}
