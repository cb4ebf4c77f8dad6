//! Which `cfg` options a build script may set for its package, as far as its text shows.

use crate::declared::Declared;
use crate::dependency::DependencyKind;

/// What follows `cargo:` or `cargo::` in a line that sets an option.
const INSTRUCTION: &str = "rustc-cfg=";

/// Options that rustc or its tools set. A script sets one of them only if it says so.
const BUILT_IN: [&str; 9] = [
    "clippy",
    "debug_assertions",
    "doc",
    "docsrs",
    "doctest",
    "miri",
    "overflow_checks",
    "panic",
    "target_feature",
];

pub(crate) struct BuildScript {
    /// The options that it spells out, each with its value.
    named: Vec<(String, OptionValue)>,
    /// Whether it may set others: by names that it computes, or in code outside its file.
    may_set_others: bool,
}

enum OptionValue {
    None,
    Written(String),
    Computed,
}

impl BuildScript {
    /// `text` is `None` if the script could not be read.
    pub fn new(text: Option<&str>, package: &Declared) -> BuildScript {
        let text = text.unwrap_or(INSTRUCTION);
        let helpers = package
            .dependencies
            .iter()
            .filter(|it| it.kind == DependencyKind::Build);
        let helpers = Vec::from_iter(helpers.map(|it| it.name.replace('-', "_")));
        let leads_elsewhere = |word: &str| {
            matches!(word, "mod" | "include" | "include_str") || helpers.iter().any(|it| it == word)
        };
        let mut script = BuildScript {
            named: Vec::new(),
            may_set_others: text.split(|it| !is_in_name(it)).any(leads_elsewhere),
        };
        for rest in text.split(INSTRUCTION).skip(1) {
            let (name, rest) = rest.split_at(rest.find(|it| !is_in_name(it)).unwrap_or(rest.len()));
            script.may_set_others |= name.is_empty();
            script.named.push((name.to_owned(), value(rest)));
        }
        script
    }

    /// `is_declared_feature` says that the option is a feature which the manifest has.
    pub fn may_set(&self, name: &str, value: Option<&str>, is_declared_feature: bool) -> bool {
        let is_named = self.named.iter().any(|(its_name, its_value)| {
            its_name == name
                && match its_value {
                    OptionValue::None => value.is_none(),
                    OptionValue::Written(written) => value == Some(written),
                    OptionValue::Computed => true,
                }
        });
        is_named
            || match name {
                "feature" => self.may_set_others && !is_declared_feature,
                _ => !BUILT_IN.contains(&name),
            }
    }
}

/// From what follows an option's name in a string literal, such as `=\"fast\"");`.
fn value(rest: &str) -> OptionValue {
    let Some(rest) = rest.trim_start_matches(' ').strip_prefix('=') else {
        return OptionValue::None;
    };
    let quoted = rest.trim_start_matches([' ', '\\']).strip_prefix('"');
    let written = quoted.and_then(|it| it.split(['\\', '"']).next());
    let is_plain =
        |it: &&str| !it.is_empty() && it.chars().all(|it| is_in_name(it) || "-+.".contains(it));
    written
        .filter(is_plain)
        .map_or(OptionValue::Computed, |it| {
            OptionValue::Written(it.to_owned())
        })
}

fn is_in_name(it: char) -> bool {
    it.is_alphanumeric() || it == '_'
}
