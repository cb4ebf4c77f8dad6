//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::styling::{AnsiColor, Styles};
use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, ColorChoice, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::check::Request;
use crate::fix::Tolerance;
use crate::program;
use crate::report::Format;
use crate::selector::Selector;
use crate::tables;
use overlay_lints::Level;

const FOR_CARGO: &str = "Cargo workspaces";
const STYLES: Styles = Styles::styled()
    .header(AnsiColor::BrightGreen.on_default().bold())
    .usage(AnsiColor::BrightGreen.on_default().bold())
    .literal(AnsiColor::BrightCyan.on_default().bold())
    .placeholder(AnsiColor::Cyan.on_default());

/// Finds collisions between GPU back-ends' override tables, in Julia packages and Cargo workspaces,
/// for every version, feature and target, without building
#[derive(Parser)]
#[command(
    name = "cargo-overlay-lint",
    bin_name = program::name(),
    version,
    styles = STYLES,
    subcommand_precedence_over_arg = true,
    disable_help_subcommand = true,
    args_override_self = true,
    after_help = "Exit status: 0 if nothing is denied, 1 if something is, 2 if the check could not run."
)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Julia packages, or folders in Cargo workspaces [default: the current folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print findings
    #[arg(long, value_enum, default_value_t, value_name = "FORMAT")]
    pub message_format: Format,
    /// Apply the suggestions that keep the program's meaning
    #[arg(long, conflicts_with = "staged")]
    pub fix: bool,
    #[command(flatten)]
    pub tolerance: Tolerance,
    /// Print no summary
    #[arg(short, long, global = true)]
    pub quiet: bool,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN")]
    color: Option<ColorChoice>,
    #[command(
        flatten,
        next_help_heading = "Levels (a lint, `warnings` or `all`; the last one wins)"
    )]
    level_flags: LevelFlags,
    #[command(flatten, next_help_heading = "What to check")]
    selection: Selection,
    /// The level flags, in the order in which they were given.
    #[arg(skip)]
    pub levels: Vec<(Selector, Level)>,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Show which body each function runs on each device
    Tables {
        /// Julia packages, or folders in one Cargo workspace [default: the current folder]
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        options: tables::Options,
    },
    /// Print a lint's page, or list the lints
    Explain { lint: Option<String> },
    /// Set up a git hook that checks what is about to be committed
    InstallHook {
        /// A folder in the workspace [default: the current folder]
        path: Option<PathBuf>,
    },
}

#[derive(Args)]
struct LevelFlags {
    /// Do not report LINT
    #[arg(short = 'A', long, value_name = "LINT")]
    allow: Vec<Selector>,
    /// Report LINT as a warning
    #[arg(short = 'W', long, value_name = "LINT")]
    warn: Vec<Selector>,
    /// Report LINT as an error
    #[arg(short = 'D', long, value_name = "LINT")]
    deny: Vec<Selector>,
}

#[derive(Args)]
struct Selection {
    /// Report only what involves this member
    #[arg(short, long, global = true, value_name = "SPEC")]
    package: Vec<String>,
    /// Report for every member, which is the default
    #[arg(long, global = true, alias = "all")]
    workspace: bool,
    /// Leave out what involves only this member
    #[arg(long, global = true, value_name = "SPEC")]
    exclude: Vec<String>,
    /// Check what is in git's index, not the work tree
    #[arg(long, global = true)]
    staged: bool,
    /// Path to Cargo.toml
    #[arg(long, global = true, value_name = "FILE", help_heading = FOR_CARGO)]
    manifest_path: Option<PathBuf>,
    /// Do not use the network
    #[arg(long, global = true, help_heading = FOR_CARGO)]
    offline: bool,
    /// Do not let Cargo change Cargo.lock
    #[arg(long, global = true, help_heading = FOR_CARGO)]
    locked: bool,
    /// Both --locked and --offline
    #[arg(long, global = true, help_heading = FOR_CARGO)]
    frozen: bool,
    /// Editors and habit pass these. They ask for what is done anyway.
    #[arg(long, global = true, hide = true, alias = "keep-going")]
    all_targets: bool,
    /// The same for the check. `tables` has a flag of its own with this name.
    #[arg(long, global = true, hide = true)]
    all_features: bool,
}

impl Arguments {
    /// Prints help or a usage error itself, and then exits.
    pub fn read() -> Self {
        let mut words = program::arguments();
        // Clippy takes levels after `--`, where they would otherwise be paths.
        let is_level = |word: &OsString| {
            let flags = ["-A", "-W", "-D", "--allow", "--warn", "--deny"];
            (flags.iter()).any(|flag| word.as_encoded_bytes().starts_with(flag.as_bytes()))
        };
        if let Some(dashes) = words.iter().position(|word| word == "--")
            && words.get(dashes + 1).is_some_and(is_level)
        {
            words.remove(dashes);
        }
        let matches = Self::command().get_matches_from(words);
        let mut arguments = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        let checks_only = ["fix", "message_format", "allow", "warn", "deny"];
        let is_given = |&id: &&str| matches.value_source(id) == Some(ValueSource::CommandLine);
        if let (Some(command), Some(id)) = (
            matches.subcommand_name(),
            checks_only.into_iter().find(is_given),
        ) {
            let message = format!("`--{}` does not go with `{command}`", id.replace('_', "-"));
            Self::command()
                .error(ErrorKind::ArgumentConflict, message)
                .exit();
        }
        arguments.levels = arguments.level_flags.in_order(&matches);
        arguments
    }

    pub fn color(&self) -> ColorChoice {
        let of_cargo = || std::env::var("CARGO_TERM_COLOR").ok()?.parse().ok();
        self.color.or_else(of_cargo).unwrap_or_default()
    }

    pub fn request(&self) -> Request {
        let it = &self.selection;
        let of_command = match &self.command {
            Some(Command::Tables { paths, .. }) => paths,
            Some(Command::InstallHook { path }) => path.as_slice(),
            _ => &[],
        };
        let mut paths = [it.manifest_path.as_slice(), &self.paths, of_command].concat();
        if paths.is_empty() {
            paths.push(".".into());
        }
        Request {
            paths,
            offline: it.offline || it.frozen,
            locked: it.locked || it.frozen,
            staged: it.staged,
            packages: if it.workspace {
                Vec::new()
            } else {
                it.package.clone()
            },
            excluded: it.exclude.clone(),
            targets: self.message_format == Format::Json,
            texts: Default::default(),
        }
    }
}

impl LevelFlags {
    fn in_order(&self, matches: &ArgMatches) -> Vec<(Selector, Level)> {
        let flags = [
            ("allow", &self.allow, Level::Allow),
            ("warn", &self.warn, Level::Warn),
            ("deny", &self.deny, Level::Deny),
        ];
        let mut given = Vec::new();
        for (id, selectors, level) in flags {
            let positions = matches.indices_of(id).into_iter().flatten();
            given.extend(positions.zip(selectors.iter().map(|&selector| (selector, level))));
        }
        given.sort_unstable();
        given.into_iter().map(|(_, setting)| setting).collect()
    }
}
