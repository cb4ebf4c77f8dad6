//! Reads a workspace: its manifests, Cargo's configuration and the lock file.

use std::env;
use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::external::{self, Context, LOCK_FILE_NAME, Lock, Sources};
use crate::graph::Graph;
use crate::packages::Packages;
use crate::profiles::Profiles;
use crate::workspace::{self, Root, Roots};
use crate::{Request, Setting};
use overlay_model::tree::Tree;

pub(crate) struct Loaded {
    pub root: PathBuf,
    pub settings: Vec<Setting>,
    pub remarks: Vec<String>,
    pub profiles: Profiles,
    pub packages: Packages,
}

/// All that is known without the lock file.
struct Local {
    root: Root,
    settings: Vec<Setting>,
    profiles: Profiles,
    cx: Context,
    roots: Roots,
    graph: Graph,
}

/// The root folder of the workspace that `start` is in.
pub fn find_root(start: &Path, tree: &Tree) -> miette::Result<PathBuf> {
    let start = workspace::nearest_manifest(start, tree)?;
    Ok(Roots::default().find(&start, tree)?.dir)
}

pub(crate) fn load(request: &Request, tree: &Tree) -> miette::Result<Loaded> {
    let start = workspace::nearest_manifest(&request.start, tree)?;
    // The lock file is as long as all manifests together, so it is read beside them. It is nearly
    // always the nearest one.
    let nearest = (start.ancestors().map(|dir| dir.join(LOCK_FILE_NAME))).find(|it| it.is_file());
    let (local, lock) = rayon::join(
        || read_local(&start, request, tree),
        || nearest.as_ref().map(|path| Lock::read(path, tree)),
    );
    let mut local = local?;
    let path = external::lock_path(&local.root.dir, &local.cx.config);
    let lock = lock.filter(|_| nearest.as_ref() == Some(&path));
    let lock = lock.unwrap_or_else(|| Lock::read(&path, tree));
    let locked = request.locked.then_some(&*path);
    external::add_external_packages(&local.cx, &mut local.graph, lock, locked, tree)?;
    Ok(Loaded {
        remarks: Vec::from_iter(workspace::misplaced_settings(&local.graph, &local.root)),
        root: local.root.dir,
        settings: local.settings,
        profiles: local.profiles,
        packages: Packages::new(local.graph, local.roots, Sources::new(local.cx)),
    })
}

fn read_local(start: &Path, request: &Request, tree: &Tree) -> miette::Result<Local> {
    let mut roots = Roots::default();
    let root = roots.find(start, tree)?;
    let mut config = Config::read(&working_dir(&request.start, start, &root.dir))?;
    let manifest = roots.manifest(&root)?;
    let settings = std::mem::take(&mut manifest.settings);
    let mut patches = config.unless_shadowed(std::mem::take(&mut manifest.patches));
    let resolver = manifest.resolver.take();
    let mut profiles = std::mem::take(&mut config.profiles);
    profiles.add_below(std::mem::take(&mut manifest.profiles));

    let overrides = config
        .override_dirs
        .iter()
        .flat_map(|it| external::packages_under(it));
    let overrides = Vec::from_iter(overrides.map(|it| it.1));
    let all_patches = config.patches.iter_mut().chain(&mut patches).collect();
    let graph = workspace::load(&root, start, all_patches, &overrides, &mut roots, tree)?;
    let heeds_rust_version = match resolver {
        Some(version) => !matches!(&*version, "1" | "2"),
        // The root package's edition chooses the resolver.
        None => {
            let package = graph
                .ids()
                .map(|id| &graph[id])
                .find(|it| it.dir == root.dir);
            package.and_then(|it| it.declared.as_ref()?.edition) >= Some(2024)
        }
    };
    Ok(Local {
        root,
        settings,
        profiles,
        cx: Context::new(config, patches, heeds_rust_version, request.offline),
        roots,
        graph,
    })
}

/// Where the user's own Cargo would run, which decides the configuration that applies. A folder
/// is checked as from within. A manifest is checked as from here, if this is in its workspace.
fn working_dir(asked: &Path, package_dir: &Path, root: &Path) -> PathBuf {
    let dir = match std::path::absolute(asked) {
        Ok(asked) if asked.is_dir() => Some(overlay_model::tree::normalize(&asked)),
        _ => env::current_dir().ok().filter(|it| it.starts_with(root)),
    };
    // In a staged check, a folder need not be on disk.
    let on_disk = || {
        package_dir
            .ancestors()
            .find(|it| it.is_dir())
            .unwrap_or(root)
            .to_owned()
    };
    dir.unwrap_or_else(on_disk)
}
