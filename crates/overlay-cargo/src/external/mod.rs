//! Packages from git and registries: which ones they are, and where their sources lie.

mod config;
mod confirm;
mod lock;
mod resolve;
mod sources;
mod stand_in;

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(super) use config::Config;
pub(super) use lock::Lock;

use super::PackageId;
use super::dependency::Patch;
use lock::Origin;
use overlay_model::store::{self, Cache};
use stand_in::StandIn;

pub(super) struct External {
    root: PathBuf,
    offline: bool,
    config: Config,
    /// Those of the root manifest. Cargo finds those of its configuration by itself.
    patches: Vec<Patch>,
    cache: Cache,
    origins: FxHashMap<PackageId, Arc<Origin>>,
}

impl External {
    pub fn new(root: PathBuf, offline: bool, config: Config, patches: Vec<Patch>) -> External {
        External {
            cache: Cache::new(
                store::folder().map(|it| it.join("cargo")),
                (&config.home, &config.inputs),
            ),
            origins: FxHashMap::default(),
            root,
            offline,
            config,
            patches,
        }
    }

    fn stand_in<'a>(&'a self, manifest: String, seed: &'a str) -> StandIn<'a> {
        StandIn {
            manifest,
            seed,
            root: &self.root,
            home: &self.config.home,
            offline: self.offline,
        }
    }
}
