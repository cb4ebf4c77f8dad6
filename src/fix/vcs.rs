//! Refuses to change files that git could not bring back.

use std::path::{Path, PathBuf};

use miette::miette;
use rustc_hash::FxHashSet;

use overlay_model::tree::git;

const FILES_LISTED: usize = 10;

/// What the user accepts the risk of, under the names that `cargo fix` has for it.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "command", derive(clap::Args))]
pub struct Tolerance {
    /// Fix even if there are uncommitted changes
    #[cfg_attr(feature = "command", arg(long, requires = "fix"))]
    allow_dirty: bool,
    /// Fix even if there are staged changes
    #[cfg_attr(feature = "command", arg(long, requires = "fix"))]
    allow_staged: bool,
    /// Fix even outside a git repository
    #[cfg_attr(feature = "command", arg(long, requires = "fix"))]
    allow_no_vcs: bool,
}

pub(super) fn require_committed(
    root: &Path,
    files: &[&PathBuf],
    tolerance: Tolerance,
) -> miette::Result<()> {
    if files.is_empty() || tolerance.allow_dirty || tolerance.allow_no_vcs {
        return Ok(());
    }
    let no_vcs = |cause: String| {
        miette!(
            help = "pass `--allow-no-vcs` to fix anyway",
            "`--fix` changes files that could not be restored: {cause}"
        )
    };
    let run = |words: &str| git::output(root, &Vec::from_iter(words.split(' ')));
    let (status, ignored) = rayon::join(
        || run("status --porcelain -z --no-renames --untracked-files=all ."),
        || run("ls-files -z --others --ignored --exclude-standard --directory"),
    );
    let (status, ignored) = (status.map_err(|error| no_vcs(error.to_string()))?, ignored?);
    let ignored: FxHashSet<PathBuf> = ignored
        .split_terminator('\0')
        .map(|it| root.join(it))
        .collect();
    // A link's target is what changes.
    let real_root = root.canonicalize().unwrap_or_default();
    let target =
        |file: &Path| Some(root.join(file.canonicalize().ok()?.strip_prefix(&real_root).ok()?));
    let mut names = files
        .iter()
        .flat_map(|&file| [Some(file.clone()), target(file)])
        .flatten();
    if let Some(file) = names.find(|file| file.ancestors().any(|it| ignored.contains(it))) {
        let file = file.strip_prefix(root).unwrap_or(&file);
        return Err(no_vcs(format!("git ignores `{}`", file.display())));
    }
    let mut files: Vec<String> = (status.split_terminator('\0'))
        .filter_map(|entry| match entry.split_at_checked(3)? {
            // Checking may itself have had Cargo write one.
            ("?? ", path) if Path::new(path).ends_with("Cargo.lock") => None,
            (state, _) if state.ends_with("  ") && tolerance.allow_staged => None,
            (state, path) if state.ends_with("  ") => Some(format!("{path} (staged)")),
            (_, path) => Some(format!("{path} (dirty)")),
        })
        .collect();
    if files.is_empty() {
        return Ok(());
    }
    if files.len() > FILES_LISTED {
        let more = files.split_off(FILES_LISTED).len();
        files.push(format!("and {more} more"));
    }
    Err(miette!(
        help = "commit them, or pass `--allow-dirty` to fix anyway",
        "`--fix` changes files, and the workspace has uncommitted changes:\n{}",
        files.join("\n")
    ))
}
