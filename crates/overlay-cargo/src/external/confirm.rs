//! Confirms that a lock file has what the manifests' features need.
//!
//! A lock file does not record features. Turning one on can give a locked package a dependency,
//! and the commit that does so is the one that a hook has to judge.

use std::collections::BTreeSet;
use std::fs;

use super::External;
use super::lock::{self, Lock};
use super::stand_in::{self, Wanted};
use crate::dependency::{Remote, Source};
use crate::graph::Graph;
use overlay_model::store::digest;

impl External {
    /// Adds to `lock` what Cargo would add for `wanted`. Returns the cause of a failure.
    pub(super) fn confirm(
        &self,
        lock: &mut Lock,
        mut wanted: BTreeSet<Wanted>,
        graph: &Graph,
    ) -> Result<(), String> {
        // A clone that failed leaves a folder in `git/db`, but none here.
        let clones = fs::read_dir(self.config.home.join("git/checkouts"))
            .into_iter()
            .flatten()
            .flatten();
        let clones: Vec<String> = clones
            .map(|it| it.file_name().to_string_lossy().to_lowercase())
            .collect();
        // This question is not worth a clone, least of all from a host that may be out of reach.
        let is_at_hand = |remote: &Remote| {
            let Remote::Git { url, .. } = remote else {
                return true;
            };
            let name = url.trim_end_matches('/').rsplit('/').next().unwrap_or(url);
            let name = name.trim_end_matches(".git").to_lowercase();
            clones
                .iter()
                .any(|it| it.rsplit_once('-').is_some_and(|it| it.0 == name))
        };
        wanted.retain(|it| is_at_hand(&it.remote));
        let mut patches = self.config.patches.iter().chain(&self.patches);
        let lacks_patch =
            patches.any(|it| matches!(&it.with.source, Source::Remote(it) if !is_at_hand(it)));
        if wanted.is_empty() || lacks_patch {
            return Ok(());
        }

        let patches = stand_in::manifest([], &self.patches);
        let key = digest((&wanted, patches, &lock.text, self.patched_manifests(graph)));
        let parse = |text: &str| {
            Lock::parse(lock::FILE_NAME.as_ref(), text.into()).map_err(|error| error.to_string())
        };
        // An empty answer says that there is nothing to add, and saves reading a second lock file.
        match self.cache.get(key) {
            Some(text) => lock.merge(parse(&text)?),
            None => {
                let manifest = stand_in::manifest(&wanted, &self.patches);
                let text = self.stand_in(manifest, &lock.text).resolve()?;
                let later = parse(&text)?;
                if lock.covers(&later) {
                    self.cache.put(key, "");
                } else {
                    self.cache.put(key, &text);
                    lock.merge(later);
                }
            }
        }
        Ok(())
    }
}
