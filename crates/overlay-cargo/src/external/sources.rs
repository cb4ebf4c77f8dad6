//! Finds the folders of external packages, and has Cargo download those that are missing.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::External;
use super::stand_in::{self, Wanted};
use crate::dependency::Remote;
use crate::graph::{Graph, PackageId, is_ours};

impl External {
    /// Where the package was last seen. The caller checks that it is still there.
    pub(crate) fn known_dir(&self, id: PackageId, graph: &Graph) -> Option<PathBuf> {
        let (package, origin) = (&graph[id], self.origins.get(&id)?);
        let version = package.version.to_string();
        let cached = self
            .cache
            .get((&package.name, &version, decoded(&origin.id)));
        cached.map(PathBuf::from)
    }

    /// The folder of each of `ids`, in order, as far as Cargo provided it.
    pub(crate) fn download(
        &self,
        ids: &[PackageId],
        graph: &Graph,
    ) -> Result<Vec<Option<PathBuf>>, String> {
        let wanted: Vec<Wanted> = (ids.iter())
            .map(|&id| Wanted {
                remote: self.origins[&id].remote.clone(),
                package: graph[id].name.clone(),
                requirement: Some(format!("={}", graph[id].version)),
                features: BTreeSet::new(),
                default_features: false,
            })
            .collect();
        let below = graph.closure(ids.iter().flat_map(|&id| graph[id].edges.clone()), |id| {
            &graph[id].edges
        });
        let below = graph.ids().filter(|id| below[id.position()]);
        let names: FxHashSet<&str> = below.map(|id| &*graph[id].name).collect();
        let reaches_overlay = ids.iter().any(|&id| graph[id].reaches_overlay);
        let patches = self.patches.iter().filter(|patch| {
            let name = patch.with.package_name();
            names.contains(name) || (reaches_overlay && is_ours(name))
        });
        let seed = ids.first().map_or("", |id| &self.origins[id].lock);
        let stand_in = self.stand_in(stand_in::manifest(&wanted, patches), seed);
        let downloaded = stand_in.download()?;
        for package in &downloaded {
            let dir = package.manifest_path.parent().and_then(Path::to_str);
            if let (Some(source), Some(dir)) = (&package.source, dir) {
                self.cache
                    .put((&package.name, &package.version, decoded(source)), dir);
            }
        }
        let dir_of = |&id: &PackageId| {
            let found = downloaded.iter().find(|it| {
                it.name == graph[id].name
                    && it.version == graph[id].version.to_string()
                    && it.source.as_deref().map(decoded) == Some(decoded(&self.origins[&id].id))
            });
            Some(found?.manifest_path.parent()?.to_owned())
        };
        Ok(ids.iter().map(dir_of).collect())
    }

    pub(crate) fn remote(&self, id: PackageId) -> Option<&Remote> {
        self.origins.get(&id).map(|origin| &origin.remote)
    }
}

/// Lock files escape the name of a branch, and `cargo metadata` does not.
fn decoded(source: &str) -> Cow<'_, str> {
    percent_encoding::percent_decode_str(source).decode_utf8_lossy()
}
