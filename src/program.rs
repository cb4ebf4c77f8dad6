//! What the user types to run this program, for its help and its advice.

use std::ffi::OsString;
use std::path::Path;
use std::sync::OnceLock;

const THROUGH_CARGO: &str = "cargo overlay-lint";

static NAME: OnceLock<String> = OnceLock::new();

/// The command line, without the subcommand's name that Cargo passes on. Notes how it was run.
pub fn arguments() -> Vec<OsString> {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    if words.get(1).is_some_and(|word| word == "overlay-lint") {
        words.remove(1);
    } else if let Some(stem) = words.first().and_then(|it| Path::new(it).file_stem()) {
        NAME.get_or_init(|| stem.to_string_lossy().into_owned());
    }
    words
}

pub fn name() -> &'static str {
    NAME.get().map_or(THROUGH_CARGO, String::as_str)
}

/// For advice about a Cargo workspace, whose users can run `cargo-overlay-lint` as a subcommand.
pub fn name_for_cargo_users() -> &'static str {
    match name() {
        "cargo-overlay-lint" => THROUGH_CARGO,
        other => other,
    }
}
