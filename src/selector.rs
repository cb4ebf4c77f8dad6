//! The names that can be given a level.

use std::str::FromStr;

use overlay_lints::Lint;
use overlay_model::words;

/// What `-A`, `-W` and `-D`, and the keys in a manifest, can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Selector {
    All,
    /// Whatever is a warning once the other levels are set.
    Warnings,
    One(Lint),
}

impl Selector {
    /// `other_keys` may be offered as what a misspelt name meant.
    pub fn parse(name: &str, other_keys: &[&str]) -> Result<Self, String> {
        match (name, Lint::from_name(name)) {
            ("all", _) => Ok(Selector::All),
            ("warnings", _) => Ok(Selector::Warnings),
            (_, Some(lint)) => Ok(Selector::One(lint)),
            (_, None) => Err(unknown_lint(
                name,
                &[&["all", "warnings"], other_keys].concat(),
            )),
        }
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Selector::parse(name, &[])
    }
}

/// Says that `name` is neither a lint nor one of `groups`, and what may have been meant.
pub fn unknown_lint(name: &str, groups: &[&str]) -> String {
    let names = Lint::ALL.iter().map(|lint| lint.name());
    let advice = match words::nearest(&name.replace('_', "-"), names.chain(groups.iter().copied()))
    {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("`{} explain` lists them", crate::program::name()),
    };
    format!("there is no lint named `{name}`; {advice}")
}
