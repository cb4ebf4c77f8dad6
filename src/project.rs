//! Tells which kind of project a path is in.

use std::path::{Path, PathBuf};

use miette::{IntoDiagnostic, bail};

use overlay_model::tree::{Tree, normalize};

/// The nearest folder with a manifest decides, and it may have both kinds.
pub struct Projects {
    pub folder: PathBuf,
    /// The folder's `Project.toml`.
    pub julia: Option<PathBuf>,
    pub is_cargo: bool,
}

/// `path` is a folder or a file. A manifest names its own kind of project alone.
pub fn around(path: &Path, tree: &Tree) -> miette::Result<Projects> {
    let start = normalize(&std::path::absolute(path).into_diagnostic()?);
    let shown = start.display();
    let place = if tree.is_staged() {
        " in git's index"
    } else {
        ""
    };
    if !(start.is_dir() || tree.is_dir(&start) || tree.is_file(&start)) {
        bail!(
            help = "if a command was meant, `--help` lists them",
            "`{shown}` does not exist{place}"
        );
    }
    for folder in start.ancestors() {
        let julia = crate::julia::project_file(tree, folder);
        let cargo = Some(folder.join("Cargo.toml")).filter(|it| tree.is_file(it));
        let [names_julia, names_cargo] = [&julia, &cargo].map(|it| it.as_ref() == Some(&start));
        if julia.is_some() || cargo.is_some() {
            return Ok(Projects {
                folder: folder.to_owned(),
                julia: julia.filter(|_| !names_cargo),
                is_cargo: cargo.is_some() && !names_julia,
            });
        }
    }
    bail!("there is no `Project.toml` or `Cargo.toml`{place} in `{shown}` or above it")
}
