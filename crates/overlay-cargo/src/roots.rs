//! Reads each manifest once, and finds the workspace that it belongs to.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use miette::bail;
use rustc_hash::FxHashMap;

use crate::declared::Declared;
use crate::manifest::{FILE_NAME, Manifest, WorkspaceTable};
use overlay_model::tree::{Tree, normalize};

#[derive(Default)]
pub(super) struct Manifests {
    by_dir: Mutex<FxHashMap<PathBuf, Arc<Manifest>>>,
}

/// A workspace's root, or a package that stands alone.
pub(super) struct Root {
    pub dir: PathBuf,
    pub manifest: Arc<Manifest>,
}

impl Root {
    pub fn workspace(&self) -> Option<&WorkspaceTable> {
        self.manifest.workspace.as_ref()
    }
}

impl Manifests {
    pub fn package(&self, dir: &Path, tree: &Tree) -> miette::Result<Declared> {
        Declared::new(self.get(dir, tree)?, dir, || self.root(dir, tree))
    }

    /// The nearest workspace that does not exclude the manifest in `dir`.
    pub fn root(&self, dir: &Path, tree: &Tree) -> miette::Result<Root> {
        let at = |dir: &Path| {
            let (manifest, dir) = (self.get(dir, tree)?, dir.to_owned());
            miette::Result::<Root>::Ok(Root { dir, manifest })
        };
        let has_manifest = |dir: &Path| tree.is_file(&dir.join(FILE_NAME));
        for ancestor in dir.ancestors().filter(|&it| it == dir || has_manifest(it)) {
            let mut root = at(ancestor)?;
            let named = root
                .manifest
                .package
                .as_ref()
                .and_then(|it| it.workspace.as_ref());
            if let (None, Some(named)) = (root.workspace(), named) {
                let named = normalize(&ancestor.join(named));
                if !has_manifest(&named) || at(&named)?.workspace().is_none() {
                    let (manifest, named) = (ancestor.join(FILE_NAME), named.display());
                    bail!(
                        "`{}` names `{named}` as its workspace, but there is none",
                        manifest.display()
                    );
                }
                root = at(&named)?;
            }
            if root
                .workspace()
                .is_some_and(|it| ancestor == dir || !it.excludes(&root.dir, dir))
            {
                return Ok(root);
            }
        }
        at(dir)
    }

    fn get(&self, dir: &Path, tree: &Tree) -> miette::Result<Arc<Manifest>> {
        let by_dir = || self.by_dir.lock().expect("no holder panics");
        if let Some(known) = by_dir().get(dir) {
            return Ok(known.clone());
        }
        let manifest = Arc::new(Manifest::read(dir, tree)?);
        by_dir().insert(dir.to_owned(), manifest.clone());
        Ok(manifest)
    }
}
