//! What `tables` can be asked.

use overlay_model::BuildChoice;
use overlay_model::shell::quote;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// How to print
    #[arg(long, alias = "message-format", value_enum, default_value_t)]
    pub(super) format: Format,
    #[command(flatten, next_help_heading = "What to show")]
    pub(super) detail: Detail,
    #[command(flatten, next_help_heading = "In which build (every build by default)")]
    pub(super) build: Build,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    /// A table that fits the terminal's width
    #[default]
    #[value(alias = "human")]
    Terminal,
    /// One self-contained page, with a search
    Html,
    /// A table for a page or a pull request
    Markdown,
    /// Everything, with files and lines
    Json,
    /// A diagram of how the stacks share tables
    Mermaid,
}

#[derive(Debug, Default, PartialEq, clap::Args)]
pub(super) struct Detail {
    /// Only this stack, by its column's head, its name or its path
    #[arg(long = "stack", value_name = "NAME")]
    pub stacks: Vec<String>,
    /// Only the functions that this table overrides
    #[arg(long = "table", value_name = "NAME")]
    pub tables: Vec<String>,
    /// This function's whole chain, with files and lines; NAME may have a signature
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// Only the functions that have all these words; `*` stands for any text
    #[arg(long, value_name = "PATTERN")]
    pub search: Option<String>,
    /// Only the functions on which the stacks differ
    #[arg(long)]
    pub diff: bool,
    /// Only those that one stack overrides and another leaves to the base definition
    #[arg(long)]
    pub fallback: bool,
    /// Only those with an override that is hidden, wholly or in part
    #[arg(long)]
    pub hidden: bool,
    /// Only those for which a stack has no body
    #[arg(long)]
    pub missing: bool,
    /// Every function, however many there are, private ones included
    #[arg(long)]
    pub full: bool,
}

#[derive(Debug, clap::Args)]
pub(super) struct Build {
    /// The target, such as aarch64-apple-darwin
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// The features to turn on, beside the default ones; all others are off
    #[arg(short = 'F', long, value_name = "FEATURES")]
    features: Vec<String>,
    /// Leave the default features off too
    #[arg(long)]
    no_default_features: bool,
    /// Turn on every feature of the selected members
    #[arg(long)]
    all_features: bool,
    /// The version of Julia, such as 1.11 or 1.12.5
    #[arg(long, value_name = "VERSION")]
    julia: Option<String>,
}

impl Build {
    /// `None` asks about every build. `packages` are the selected members.
    pub fn choice(&self, packages: Vec<String>) -> Option<BuildChoice> {
        let listed = self.features.iter().flat_map(|it| it.split([',', ' ']));
        let listed = listed.filter(|it| !it.is_empty()).map(String::from);
        let has_features =
            self.no_default_features || self.all_features || !self.features.is_empty();
        (has_features || self.target.is_some() || self.julia.is_some()).then(|| BuildChoice {
            packages,
            target: self.target.clone(),
            features: has_features.then(|| listed.collect()),
            default_features: !self.no_default_features,
            all_features: self.all_features,
            julia: self.julia.clone(),
        })
    }

    /// The flags as they were given, for a heading.
    pub fn words(&self) -> Option<String> {
        let mut words = Vec::new();
        words.extend(self.julia.iter().map(|it| format!("Julia {it}")));
        words.extend(self.target.iter().map(|it| format!("--target {it}")));
        words.extend((self.no_default_features).then(|| "--no-default-features".into()));
        words.extend((self.all_features).then(|| "--all-features".into()));
        words.extend((self.features.iter()).map(|it| format!("--features {}", quote(it))));
        (!words.is_empty()).then(|| words.join(" "))
    }
}
