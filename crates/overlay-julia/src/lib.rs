//! The Julia front end: packages' sources in, the model out.

mod assemble;
mod conditions;
mod eval;
mod library;
mod packages;
mod sources;
mod syntax;
mod term;
mod version;

use std::env;
use std::path::{Path, PathBuf};

use conditions::Conditions;
use library::{Julia, Library};
use overlay_model::Model;
use overlay_model::tree::Tree;
use sources::Sources;

/// Evaluation recurses, up to its stated limits. Only the part that is used is ever touched.
const STACK_BYTES: usize = 512 << 20;

/// What is installed on this machine.
#[derive(Clone, Debug)]
pub struct Installation {
    pub julia: PathBuf,
    /// Where Julia's answers are kept.
    pub cache: Option<PathBuf>,
    pub depots: Vec<PathBuf>,
}

impl Installation {
    pub fn from_environment() -> Installation {
        let variable = |name| {
            env::var_os(name)
                .filter(|it| !it.is_empty())
                .map(PathBuf::from)
        };
        // As in Julia, an empty entry stands for the default.
        let listed = env::var_os("JULIA_DEPOT_PATH").unwrap_or_default();
        let depots = env::split_paths(&listed).filter_map(|it| match it.strip_prefix("~") {
            _ if it.as_os_str().is_empty() => Some(dirs::home_dir()?.join(".julia")),
            Ok(in_home) => Some(dirs::home_dir()?.join(in_home)),
            Err(_) => std::path::absolute(&it).ok(),
        });
        Installation {
            julia: variable("OVERLAY_LINT_JULIA").unwrap_or_else(|| "julia".into()),
            cache: variable("OVERLAY_LINT_CACHE")
                .or_else(|| Some(dirs::cache_dir()?.join("overlay-lint"))),
            depots: depots.collect(),
        }
    }
}

/// One of the packages that were asked for.
pub struct Member {
    pub name: String,
    pub version: String,
    pub project_file: PathBuf,
}

/// Whether `dir` has a `Project.toml`.
pub fn is_project(dir: &Path, tree: &Tree) -> bool {
    packages::project_file(tree, dir).is_some()
}

/// Reads the packages in the folders `paths`, and those nested in them, as one whole.
pub fn load(
    paths: &[PathBuf],
    tree: &Tree,
    installation: &Installation,
) -> miette::Result<(Model, Vec<Member>)> {
    let julia = Julia::find(&installation.julia);
    let packages = packages::find(
        paths,
        tree,
        &installation.depots,
        julia.as_ref().ok().map(|it| &it.version),
    )?;
    let members = packages
        .values()
        .filter(|it| it.in_workspace)
        .map(|it| Member {
            name: it.name.clone(),
            version: it.version().to_owned(),
            project_file: packages::project_file(tree, &it.dir).unwrap_or_default(),
        });
    let cache = syntax::Cache::open(installation.cache.as_deref(), paths);
    let mut sources = Sources::new(tree, cache);
    let model = stacker::grow(STACK_BYTES, || {
        let (mut conditions, mut library) = (Conditions::default(), Library::built_in());
        let found = eval::evaluate(&packages, &mut sources, &conditions, &mut library);
        let installed =
            assemble::consult(&found, julia, installation, &mut conditions, &mut library);
        assemble::model(&packages, sources, &found, conditions, &library, installed)
    });
    Ok((model, members.collect()))
}
