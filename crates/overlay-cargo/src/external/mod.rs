//! Packages from git and registries: which ones they are, and where their sources lie.
//!
//! [`resolve`] gets a lock file that is up to date, [`link`] adds its packages to the graph, and
//! [`sources`] finds or downloads them.

mod cargo;
mod home;
mod link;
mod lock;
mod resolve;
mod sources;
mod stand_in;

use std::hash::Hash;
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(super) use cargo::lock_path;
pub(super) use home::{UNPACKED, packages_under};
pub(super) use link::Origin;
pub(super) use lock::{FILE_NAME as LOCK_FILE_NAME, Lock};
pub(super) use resolve::add_external_packages;
pub(super) use sources::SourceFolders;

use crate::config::{Config, Supplier};
use crate::dependency::{Patch, Remote};
use cargo::Cargo;
use home::Vendored;
use overlay_model::store::{self, Cache};

/// How long an answer that depends on the state of a server is used again.
const SERVER_ANSWER_LIFETIME: Duration = Duration::from_secs(10 * 60);

/// What every run of Cargo shares: its configuration, the patches, and the cache of its answers.
pub(super) struct CargoSetup {
    pub config: Config,
    /// Those of the root manifest.
    pub patches: Vec<Patch>,
    pub heeds_rust_version: bool,
    offline: bool,
    /// Both cost reading files, and a workspace without external packages needs neither.
    vendored: OnceLock<Vendored>,
    cache: OnceLock<Cache>,
}

/// How long an answer stays true, if its question stays the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lifetime {
    None,
    /// Until a server changes, which only asking it again would show.
    Short,
    Unlimited,
}

#[derive(Deserialize, Serialize)]
struct Kept<T> {
    /// When the answer was given, if its lifetime is short.
    since: Option<SystemTime>,
    answer: T,
}

impl CargoSetup {
    pub fn new(
        config: Config,
        patches: Vec<Patch>,
        heeds_rust_version: bool,
        offline: bool,
    ) -> CargoSetup {
        CargoSetup {
            offline: offline || config.offline == Some(true),
            config,
            patches,
            heeds_rust_version,
            vendored: OnceLock::new(),
            cache: OnceLock::new(),
        }
    }

    fn cargo(&self) -> Cargo<'_> {
        Cargo {
            config: &self.config,
            offline: self.offline,
        }
    }

    /// Those that take precedence come first.
    fn all_patches(&self) -> impl Iterator<Item = &Patch> {
        self.config.patches.iter().chain(&self.patches)
    }

    fn vendored(&self) -> &Vendored {
        self.vendored.get_or_init(|| Vendored::read(&self.config))
    }

    fn cache(&self) -> &Cache {
        self.cache.get_or_init(|| {
            let folder = store::folder().map(|it| it.join("cargo"));
            Cache::new(
                folder,
                (&self.config.home, &self.config.inputs, self.vendored()),
            )
        })
    }

    fn recall<T: DeserializeOwned>(&self, question: impl Hash) -> Option<T> {
        let kept: Kept<T> = serde_json::from_str(&self.cache().get(question)?).ok()?;
        let is_recent =
            |since: SystemTime| since.elapsed().is_ok_and(|it| it < SERVER_ANSWER_LIFETIME);
        kept.since.is_none_or(is_recent).then_some(kept.answer)
    }

    fn keep(&self, question: impl Hash, answer: impl Serialize, lifetime: Lifetime) {
        let since = (lifetime == Lifetime::Short).then(SystemTime::now);
        if let (true, Ok(text)) = (
            lifetime != Lifetime::None,
            serde_json::to_string(&Kept { since, answer }),
        ) {
            self.cache().put(question, &text);
        }
    }

    /// Whether packages from `remote` come from a registry on the network.
    fn is_remote_registry(&self, remote: &Remote) -> bool {
        match self.config.supplier(remote) {
            Supplier::Remote(Remote::CratesIo) => true,
            Supplier::Remote(Remote::Index(url)) => !url.contains("file:"),
            _ => false,
        }
    }

    /// The git repository that Cargo would have to clone to get packages from `remote`.
    fn clone_needed(&self, remote: &Remote) -> Option<String> {
        match self.config.supplier(remote) {
            Supplier::Remote(Remote::Git { url, .. })
                if !home::has_clone(&self.config.home, &url) =>
            {
                Some(url)
            }
            _ => None,
        }
    }

    /// Why cloning `url` is not worth trying.
    fn clone_obstacle(&self, url: &str) -> Option<String> {
        match self.offline {
            true => Some("it has not been fetched, and the run is offline".to_owned()),
            false => self.recall(("clone", url)),
        }
    }

    /// Spares the next runs the wait for a server that does not answer.
    fn note_failure(&self, remote: &Remote, cause: &str) {
        if let Some(url) = self
            .clone_needed(remote)
            .filter(|it| !it.starts_with("file:"))
        {
            self.keep(("clone", &*url), cause, Lifetime::Short);
        }
    }
}
