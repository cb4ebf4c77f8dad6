//! Phrases that findings and reports share.

use crate::model::{Domain, FunctionId, Model, Override};

/// Names past this many are counted, so that a finding's size does not grow with the workspace.
const NAMES_LISTED: usize = 8;

/// Such as `pow<f32>`.
pub(crate) fn call(model: &Model, function: FunctionId, instance: &Domain) -> String {
    format!("{}{}", model.functions[function].name, instance.text)
}

pub(crate) fn overridden(model: &Model, it: &Override) -> String {
    call(model, it.function, &it.domain)
}

/// Such as "1 table" or "3 tables".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Such as "`a`, `b` and `c`".
pub(crate) fn list(names: &[&str]) -> String {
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

/// The candidate that `name` is most likely a misspelling or an old form of.
pub(crate) fn nearest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let name = name.to_lowercase();
    let near = candidates.into_iter().filter_map(|candidate| {
        let other = candidate.to_lowercase();
        let distance = strsim::osa_distance(&name, &other);
        let (shorter, longer) = match name.len() < other.len() {
            true => (&name, &other),
            false => (&other, &name),
        };
        let is_part = shorter.len() >= 3 && longer.contains(shorter.as_str());
        (is_part || distance <= (longer.len() / 3).max(1)).then_some((distance, candidate))
    });
    near.min().map(|(_, candidate)| candidate)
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

    #[test]
    fn only_a_near_name_is_suggested() {
        let names = ["sqrt", "hypot", "local_index"];
        assert_eq!(nearest("sqtr", names), Some("sqrt"));
        assert_eq!(nearest("get_local_index", names), Some("local_index"));
        assert_eq!(nearest("barrier", names), None);
    }
}
