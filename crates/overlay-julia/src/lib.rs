//! The Julia front end: packages' sources in, the model out.

mod assemble;
mod conditions;
mod eval;
mod library;
mod packages;
mod platform;
mod sources;
mod syntax;
mod term;
mod version;

use std::env;
use std::path::PathBuf;

pub use packages::{package_around, project_file};

use conditions::Conditions;
use library::{Julia, Library};
use overlay_model::memory::discard;
use overlay_model::tree::Tree;
use overlay_model::{Model, waiting};
use sources::Sources;

/// Evaluation recurses, up to its stated limits. Only the part that is used is ever touched.
const STACK_BYTES: usize = 512 << 20;

/// What is installed on this machine.
#[derive(Clone, Debug)]
pub struct Installation {
    pub julia: PathBuf,
    /// Where Julia's answers and parsed files are kept.
    pub cache: Option<PathBuf>,
    pub depots: Vec<PathBuf>,
    /// The folder of the active project, whose manifest is used if it loads a package being checked.
    pub project: Option<PathBuf>,
}

impl Installation {
    pub fn from_environment() -> Installation {
        let variable = |name| {
            env::var_os(name)
                .filter(|it| !it.is_empty())
                .map(PathBuf::from)
        };
        let julia = variable("OVERLAY_LINT_JULIA").unwrap_or_else(|| "julia".into());
        let depots = packages::depots::from_environment(&julia);
        Installation {
            project: variable("JULIA_PROJECT")
                .and_then(|it| packages::depots::project(&depots, &it)),
            cache: overlay_model::store::folder(),
            julia,
            depots,
        }
    }
}

/// One of the packages that were asked for.
pub struct Member {
    pub name: String,
    pub version: String,
    pub project_file: PathBuf,
}

/// Reads the packages in the folders `paths`, and those nested in them, as one whole.
pub fn load(
    paths: &[PathBuf],
    tree: &Tree,
    installation: &Installation,
) -> miette::Result<(Model, Vec<Member>)> {
    let mut julia = Julia::find(&installation.julia);
    if let Ok(julia) = &mut julia {
        julia.start_early(installation.cache.as_deref());
    }
    let mut packages = packages::find(
        paths,
        tree,
        installation,
        julia.as_ref().ok().map(|it| &it.version),
    )?;
    // Of the libraries whose types packages often dispatch on, only this one is slow to load.
    let slow = "SparseArrays";
    if let Ok(julia) = &mut julia
        && (packages.values()).any(|it| it.in_workspace && it.requires(slow))
    {
        julia.ask_ahead(|questions| questions.name(&slow.into()));
    }
    let members = packages
        .values()
        .filter(|it| it.in_workspace)
        .map(|it| Member {
            name: it.name.clone(),
            version: it.version().to_owned(),
            project_file: project_file(tree, &it.dir).unwrap_or_default(),
        });
    let members = Vec::from_iter(members);
    let cache = syntax::Cache::open(installation.cache.as_deref(), paths);
    let mut sources = Sources::new(tree, cache);
    let model = stacker::grow(STACK_BYTES, || {
        let mut evaluate = |packages: &_| {
            let (conditions, mut library) = (Conditions::default(), Library::built_in());
            let ask_ahead = |overlays: &[_]| {
                if let Ok(julia) = &mut julia {
                    julia.ask_ahead(|it| assemble::ask_about_overlays(overlays, it));
                }
            };
            let found = waiting("the Julia sources to be read", || {
                eval::evaluate(packages, &mut sources, &conditions, &mut library, ask_ahead)
            });
            (found, conditions, library)
        };
        let mut evaluated = evaluate(&packages);
        let further = assemble::possible_victims(&packages, &evaluated.0, tree);
        if !further.is_empty() {
            // They give new meanings to the names that were taken from them.
            further
                .into_iter()
                .for_each(|it| packages[it].is_read = true);
            evaluated = evaluate(&packages);
        }
        let (found, conditions, mut library) = evaluated;
        let installed = assemble::consult(
            &packages,
            &found,
            julia,
            installation,
            &conditions,
            &mut library,
        );
        let model = assemble::model(&packages, sources, &found, conditions, &library, installed);
        discard((found, library));
        model
    });
    Ok((model, members))
}
