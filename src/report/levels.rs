//! Which findings are allowed, warned of or denied.

use std::str::FromStr;

use overlay_lints::{Level, Lint};
use overlay_model::words;

/// What `-A`, `-W` and `-D`, and the keys in a manifest, can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Selector {
    All,
    /// Whatever is a warning once the other levels are set.
    Warnings,
    One(Lint),
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match (name, Lint::from_name(name)) {
            ("all", _) => Ok(Selector::All),
            ("warnings", _) => Ok(Selector::Warnings),
            (_, Some(lint)) => Ok(Selector::One(lint)),
            (_, None) => Err(unknown_lint(name, &["all", "warnings"])),
        }
    }
}

/// Says that `name` is neither a lint nor one of `groups`, and what may have been meant.
pub(super) fn unknown_lint(name: &str, groups: &[&str]) -> String {
    let names = Lint::ALL.iter().map(|lint| lint.name());
    let advice = match words::nearest(&name.replace('_', "-"), names.chain(groups.iter().copied()))
    {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => "`cargo overlay-lint explain` lists them".into(),
    };
    format!("there is no lint named `{name}`; {advice}")
}

#[derive(Clone, Debug)]
pub struct Levels {
    lints: Vec<Level>,
    warnings: Level,
}

impl Levels {
    /// The default levels, changed by each setting in turn.
    pub fn new(settings: impl IntoIterator<Item = (Selector, Level)>) -> Self {
        let mut levels = Levels {
            lints: Lint::ALL.iter().map(|lint| lint.default_level()).collect(),
            warnings: Level::Warn,
        };
        for (selector, level) in settings {
            match selector {
                Selector::All => levels.lints.fill(level),
                Selector::Warnings => levels.warnings = level,
                Selector::One(lint) => levels.lints[lint as usize] = level,
            }
        }
        levels
    }

    pub fn of(&self, lint: Lint) -> Level {
        match self.lints[lint as usize] {
            Level::Warn => self.warnings,
            level => level,
        }
    }
}
