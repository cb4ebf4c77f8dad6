//! Refuses to change files that git could not bring back.

use std::path::Path;

use miette::miette;

use crate::tree::git;

const FILES_LISTED: usize = 10;

/// What the user accepts the risk of, under the names that `cargo fix` has for it.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Tolerance {
    /// Fix even if there are uncommitted changes
    #[arg(long, requires = "fix")]
    allow_dirty: bool,
    /// Fix even if there are staged changes
    #[arg(long, requires = "fix")]
    allow_staged: bool,
    /// Fix even outside a git repository
    #[arg(long, requires = "fix")]
    allow_no_vcs: bool,
}

pub fn require_committed(root: &Path, tolerance: Tolerance) -> miette::Result<()> {
    if tolerance.allow_dirty || tolerance.allow_no_vcs {
        return Ok(());
    }
    let no_vcs = |cause: String| {
        miette!(
            help = "pass `--allow-no-vcs` to fix anyway",
            "`--fix` changes files that could not be restored: {cause}"
        )
    };
    let arguments = [
        "status",
        "--porcelain",
        "-z",
        "--no-renames",
        "--untracked-files=all",
        ".",
    ];
    let status = git::output(root, &arguments).map_err(|error| no_vcs(error.to_string()))?;
    if git::output(root, &["check-ignore", "--quiet", "."]).is_ok() {
        return Err(no_vcs(format!("git ignores `{}`", root.display())));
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
