//! Names from packages that are not at hand: which spellings stand for one thing.
//!
//! After `using A, B`, a bare name may be `A`'s or `B`'s. It is certainly the same as in a module
//! that uses `A` alone: that module shows that `A` exports it, and Julia refuses a name that two
//! packages export with different meanings. Anything beyond that is a guess, and is marked as one.

use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

use super::Library;
use crate::term::Outside;

#[derive(Default)]
pub(super) struct Uses {
    /// How often each path may have been meant.
    votes: FxHashMap<SmolStr, u64>,
    /// For each name that comes by `using`, the different ways in which modules get it.
    by_using: FxHashMap<SmolStr, Vec<Outside>>,
    /// Paths that are known to be other names for a path.
    aliases: FxHashMap<SmolStr, SmolStr>,
}

/// What a name with no known meaning is taken to be.
pub(super) struct Identity {
    /// In the spelling under which uses are compared.
    pub path: SmolStr,
    /// The paths between which it was a guess. Uses with equal candidates are still one thing.
    pub candidates: Option<SmolStr>,
}

impl Library {
    /// Counts the uses of a name, so that all of them can be given one meaning.
    pub fn vote(&mut self, name: &Outside, uses: u64) {
        if self.meaning(name).is_some() {
            return;
        }
        // A name that is written with its module says more than one that may be anywhere.
        let weight = if name.paths.len() == 1 { 1000 } else { 1 };
        for path in name.paths.iter() {
            *self.uses.votes.entry(path.clone()).or_default() += weight * uses;
        }
        if name.by_using {
            let known = self.uses.by_using.entry(name.name().into()).or_default();
            if !known.iter().any(|it| it.paths == name.paths) {
                known.push(name.clone());
            }
        }
    }

    /// Notes that two paths are one binding, as when a module imports a name from both.
    pub fn identify(&mut self, kept: &SmolStr, other: &SmolStr) {
        let (kept, other) = (self.unaliased(kept).clone(), self.unaliased(other).clone());
        if kept != other {
            self.uses.aliases.insert(other, kept);
        }
    }

    fn unaliased<'a>(&'a self, mut path: &'a SmolStr) -> &'a SmolStr {
        while let Some(next) = self.uses.aliases.get(path) {
            path = next;
        }
        path
    }

    /// The paths that a name with no known meaning can still have.
    pub fn open_paths<'a>(
        &self,
        name: &'a Outside,
    ) -> impl DoubleEndedIterator<Item = &'a SmolStr> {
        name.paths.iter().filter(|path| self.has(path).is_none())
    }

    pub(super) fn identity(&self, name: &Outside) -> Identity {
        let mut candidates = self.fewest_candidates(name);
        let likeliest = (candidates.iter().rev()).max_by_key(|it| self.uses.votes.get(**it));
        let path = match (likeliest, &name.sought_in) {
            (Some(path), _) => {
                let path = self.unaliased(path);
                let in_base =
                    (path.strip_prefix("Base.Math.")).or_else(|| path.strip_prefix("Core."));
                in_base.map_or_else(|| path.clone(), |it| format_smolstr!("Base.{it}"))
            }
            (None, Some(module)) => format_smolstr!("{module}.{}", name.name()),
            (None, None) => name.paths[0].clone(),
        };
        candidates.sort_unstable();
        let words = || Vec::from_iter(candidates.iter().map(|it| it.as_str())).join(" or ");
        Identity {
            path,
            candidates: (candidates.len() > 1).then(|| words().into()),
        }
    }

    /// The open paths of the module that gets the name in the fewest of the ways that `name` has.
    fn fewest_candidates<'a>(&'a self, name: &'a Outside) -> Vec<&'a SmolStr> {
        let own: Vec<&SmolStr> = self.open_paths(name).collect();
        let others = self.uses.by_using.get(name.name());
        let narrower = (others.into_iter().flatten().filter(|_| own.len() > 1))
            .map(|it| Vec::from_iter(self.open_paths(it)))
            .filter(|paths| !paths.is_empty() && paths.iter().all(|it| own.contains(it)))
            .min_by_key(Vec::len);
        narrower.unwrap_or(own)
    }
}
