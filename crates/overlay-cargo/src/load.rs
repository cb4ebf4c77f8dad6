//! Reads a workspace: its manifests, Cargo's configuration and the lock file.

use std::env;
use std::path::{Path, PathBuf};

use miette::IntoDiagnostic;

use crate::config::Config;
use crate::dependency::Patch;
use crate::external::{self, CargoSetup, LOCK_FILE_NAME, Lock, SourceFolders};
use crate::graph::Graph;
use crate::packages::Packages;
use crate::profiles::Profiles;
use crate::roots::{Manifests, Root};
use crate::{Request, workspace};
use overlay_model::tree::{Tree, normalize};

pub(crate) struct Loaded {
    pub root: PathBuf,
    pub remarks: Vec<String>,
    pub profiles: Profiles,
    pub packages: Packages,
}

/// The root folder of the workspace that the manifest in `dir` belongs to.
pub fn find_root(dir: &Path, tree: &Tree) -> miette::Result<PathBuf> {
    Ok(Manifests::default().root(dir, tree)?.dir)
}

pub(crate) fn load(request: &Request, tree: &Tree) -> miette::Result<Loaded> {
    let start = normalize(&std::path::absolute(&request.start).into_diagnostic()?);
    let manifests = Manifests::default();
    // The lock file is as long as all manifests together, so it is read beside them. It is nearly
    // always the nearest one.
    let nearest = (start.ancestors().map(|dir| dir.join(LOCK_FILE_NAME))).find(|it| it.is_file());
    let (local, lock) = rayon::join(
        || read_local(&start, request.offline, &manifests, tree),
        || nearest.as_ref().map(|path| Lock::read(path, tree)),
    );
    let (root, mut cx, mut graph) = local?;
    let path = external::lock_path(&root.dir, &cx.config);
    let lock = lock.filter(|_| nearest.as_ref() == Some(&path));
    let lock = lock.unwrap_or_else(|| Lock::read(&path, tree));
    let locked = request.locked.then_some(&*path);
    external::add_external_packages(&cx, &mut graph, lock, locked, tree)?;
    let mut profiles = std::mem::take(&mut cx.config.profiles);
    profiles.0.push(root.manifest.profile.clone());
    Ok(Loaded {
        remarks: Vec::from_iter(workspace::misplaced_settings(&graph, &root)),
        root: root.dir,
        profiles,
        packages: Packages::new(graph, manifests, SourceFolders::new(cx)),
    })
}

/// All that is known without the lock file.
fn read_local(
    start: &Path,
    offline: bool,
    manifests: &Manifests,
    tree: &Tree,
) -> miette::Result<(Root, CargoSetup, Graph)> {
    let root = manifests.root(start, tree)?;
    let mut config = Config::read(&working_dir(start, &root.dir))?;
    let patches = Patch::all(&root.manifest.patch, &root.manifest.replace, &root.dir);
    let mut patches = config.unless_shadowed(patches);
    let overrides = config
        .override_dirs
        .iter()
        .flat_map(|it| external::packages_under(it));
    let overrides = Vec::from_iter(overrides.map(|it| it.1));
    let all_patches = config.patches.iter_mut().chain(&mut patches).collect();
    let graph = workspace::load(&root, start, all_patches, &overrides, manifests, tree)?;
    let cx = CargoSetup::new(config, patches, heeds_rust_version(&root, &graph), offline);
    Ok((root, cx, graph))
}

/// Whether the resolver is 3 or later. If none is named, the root package's edition chooses it.
fn heeds_rust_version(root: &Root, graph: &Graph) -> bool {
    let package = graph.members().find(|&id| graph[id].dir == root.dir);
    let package = package.and_then(|id| graph[id].declared.as_ref());
    let named = root.workspace().and_then(|it| it.resolver.as_deref());
    match named.or(package.and_then(|it| it.package().resolver.as_deref())) {
        Some(version) => !matches!(version, "1" | "2"),
        None => package.is_some_and(|it| it.edition >= 2024),
    }
}

/// Where the user's own Cargo would run, which decides the configuration that applies: here, if
/// this is in the workspace, and otherwise in the folder that is checked.
fn working_dir(start: &Path, root: &Path) -> PathBuf {
    let here = env::current_dir().ok().filter(|it| it.starts_with(root));
    // In a staged check, a folder need not be on disk.
    let on_disk = || start.ancestors().find(|it| it.is_dir()).unwrap_or(root);
    here.unwrap_or_else(|| on_disk().to_owned())
}
