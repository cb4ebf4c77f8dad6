//! Finds the folders of external packages, and has Cargo download those that are missing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use semver::{Comparator, Op, Version};

use super::link::Origin;
use super::stand_in::{Sketch, StandIn};
use super::{CargoSetup, Lifetime, home};
use crate::config::Supplier;
use crate::dependency::{Dependency, Remote, Source};
use crate::graph::{Graph, Package, PackageId, is_ours};
use overlay_model::closure;

pub(crate) struct SourceFolders {
    cx: CargoSetup,
    /// Where Cargo unpacks the default registry's packages.
    crates_io: Vec<PathBuf>,
}

impl SourceFolders {
    pub fn new(cx: CargoSetup) -> SourceFolders {
        let crates_io = home::crates_io_folders(&cx.config.home);
        SourceFolders { cx, crates_io }
    }

    /// The package's folder, if it can be found without Cargo.
    pub fn find(&self, package: &Package) -> Option<PathBuf> {
        let (cx, origin) = (&self.cx, package.origin.as_ref()?);
        let (name, version) = (&package.name, &package.version);
        let recalled = || {
            let dir: PathBuf = cx.recall(question(package, origin))?;
            dir.join(crate::manifest::FILE_NAME)
                .is_file()
                .then_some(dir)
        };
        match cx.config.supplier(&origin.remote) {
            Supplier::Vendored(dir) => cx.vendored().find(dir, name, version).or_else(recalled),
            Supplier::Remote(Remote::CratesIo) => {
                let mut dirs = self
                    .crates_io
                    .iter()
                    .map(|it| it.join(format!("{name}-{version}")));
                dirs.find(|it| it.join(home::UNPACKED).is_file())
                    .or_else(recalled)
            }
            Supplier::Remote(Remote::Git { url, .. }) => recalled().or_else(|| {
                let checkout = home::checkout(&cx.config.home, &url, origin.entry().commit()?)?;
                let mut packages = home::packages_under(&checkout);
                packages.retain(|it| it.0 == *name);
                // Of several with one name, Cargo has to say which it takes.
                let [(_, dir)] = packages.try_into().ok()?;
                cx.keep(question(package, origin), &dir, Lifetime::Unlimited);
                Some(dir)
            }),
            _ => recalled(),
        }
    }

    /// The folder of each of `ids`, or the reason why there is none.
    pub fn download(
        &mut self,
        ids: &[PackageId],
        graph: &Graph,
    ) -> Vec<(PackageId, Result<PathBuf, String>)> {
        let mut results = Vec::new();
        // One failure fails a whole run of Cargo, so each source gets a run of its own.
        let mut by_source: BTreeMap<&Remote, Vec<PackageId>> = BTreeMap::new();
        for &id in ids {
            let Some(origin) = &graph[id].origin else {
                continue;
            };
            match self.obstacle(&graph[id], origin) {
                Some(cause) => results.push((id, Err(cause))),
                None => by_source.entry(&origin.remote).or_default().push(id),
            }
        }
        for ids in by_source.into_values() {
            let together = self.download_together(&ids, graph);
            for (id, result) in ids.iter().copied().zip(together) {
                // A package that may hold overrides must not be lost through another's failure.
                let is_retried = result.is_err() && ids.len() > 1 && graph[id].reaches_overlay;
                let alone = is_retried.then(|| self.download_together(&[id], graph).remove(0));
                results.push((id, alone.unwrap_or(result)));
            }
        }
        results
    }

    /// Why Cargo would fail, where that is known without running it.
    fn obstacle(&self, package: &Package, origin: &Origin) -> Option<String> {
        let cx = &self.cx;
        if !cx.is_remote_registry(&origin.remote) {
            return cx.clone_obstacle(&cx.clone_needed(&origin.remote)?);
        }
        if home::has_archive(&cx.config.home, &package.name, &package.version) {
            None
        } else if cx.offline {
            Some("it has not been downloaded, and the run is offline".to_owned())
        } else {
            cx.recall(("failure", question(package, origin)))
        }
    }

    /// `ids` are external packages from one source.
    fn download_together(
        &mut self,
        ids: &[PackageId],
        graph: &Graph,
    ) -> Vec<Result<PathBuf, String>> {
        let packages = Vec::from_iter(
            ids.iter()
                .filter_map(|&id| Some((&graph[id], graph[id].origin.as_ref()?))),
        );
        let wanted = packages.iter().enumerate();
        let wanted = Vec::from_iter(
            wanted.map(|(position, (package, origin))| exactly(package, origin, position)),
        );
        // A patch that these packages do not need could only make Cargo fail.
        let direct = ids.iter().flat_map(|&id| graph[id].edges.iter().copied());
        let below = closure(direct, |id| graph[id].edges.iter().copied());
        let names = FxHashSet::from_iter(below.iter().map(|&id| &*graph[id].name));
        let reaches_overlay = packages.iter().any(|it| it.0.reaches_overlay);
        let patches = self.cx.patches.iter().filter(|patch| {
            let name = patch.with.package_name();
            names.contains(name) || (reaches_overlay && is_ours(name))
        });
        let version = Version::new(0, 0, 0);
        let stand_in = StandIn {
            packages: vec![Sketch {
                id: None,
                name: "overlay-lint-stand-in",
                version: &version,
                rust_version: None,
                is_member: true,
                dependencies: wanted.iter().collect(),
                features: &[],
            }],
            patches: patches.collect(),
            configured_patches: &[],
            heeds_rust_version: false,
        };
        let downloaded = self.cx.cargo().download(&stand_in, &packages[0].1.lock);
        if let Err(cause) = &downloaded {
            self.cx.note_failure(&packages[0].1.remote, cause);
        }
        self.crates_io = home::crates_io_folders(&self.cx.config.home);
        let dir_of = |&(package, origin): &(&Package, &Origin)| {
            let provided = downloaded.iter().flatten().find(|it| {
                // After `#` comes the commit. Before it, Cargo spells a branch in two ways.
                let source = it.source.as_ref().and_then(|it| it.rsplit('#').next());
                (&it.name, &it.version) == (&package.name, &package.version)
                    && source == origin.entry().commit_or_source()
            });
            let dir = provided
                .and_then(|it| it.manifest_path.parent())
                .map(Path::to_owned);
            dir.iter().for_each(|dir| {
                self.cx
                    .keep(question(package, origin), dir, Lifetime::Unlimited)
            });
            // Cargo may have got this package before it failed on another.
            dir.or_else(|| self.find(package))
                .ok_or_else(|| match &downloaded {
                    Ok(_) => "Cargo did not provide the locked version".to_owned(),
                    Err(cause) => {
                        // Spares the next runs the wait, unless the package may hold overrides.
                        if !package.reaches_overlay && !self.cx.offline {
                            self.cx.keep(
                                ("failure", question(package, origin)),
                                cause,
                                Lifetime::Short,
                            );
                        }
                        cause.clone()
                    }
                })
        };
        packages.iter().map(dir_of).collect()
    }
}

fn question<'a>(package: &'a Package, origin: &'a Origin) -> impl std::hash::Hash {
    (
        "folder",
        &package.name,
        &package.version,
        &origin.entry().source,
    )
}

/// A dependency on this very version, with no features.
fn exactly(package: &Package, origin: &Origin, position: usize) -> Dependency {
    let version = &package.version;
    let requirement = Comparator {
        op: Op::Exact,
        major: version.major,
        minor: Some(version.minor),
        patch: Some(version.patch),
        pre: version.pre.clone(),
    };
    Dependency {
        renames: Some(package.name.clone()),
        source: Source::Remote(Remote::clone(&origin.remote)),
        requirement: Some([requirement].into_iter().collect()),
        default_features: false,
        ..Dependency::named(format!("d{position}"), 0..0)
    }
}
