//! Searches the dependencies that the survey leaves out, for macros that can lead to a word.
//!
//! A macro that is not expanded is passed over only because of this search. It has three phases:
//!
//! 1. Take every package that a package which can name the attributes is built from.
//! 2. Reduce each to a [`summary`]. What is not on this machine is downloaded, or else is absent.
//! 3. In each round of discovery, follow the vocabulary through the summaries to more words
//!    ([`leads`]).
//!
//! A published package never changes. Its summary is cached under its checksum, and what follows
//! from all those summaries under all the checksums. So a usual run opens no published package.

mod leads;
mod summary;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;

use indexmap::IndexSet;
use overlay_cargo::{CrateKind, PackageId};
use overlay_model::store::{self, Cache};
use overlay_model::{Cause, closure, waiting};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::vocabulary::{Vocabulary, WordKind};
use crate::items::Items;
use crate::word_finder::WordFinder;
use leads::{Lead, Leads, Position};
pub use summary::Guard;
use summary::{Summary, summarize};

pub struct Dependencies {
    packages: IndexSet<PackageId, FxBuildHasher>,
    /// What each package is built from.
    edges: Vec<Vec<Position>>,
    /// Those that can be reached without going through a trusted package.
    needed: FxHashSet<Position>,
    published: Published,
    /// The packages that can be edited, and so are read in every run.
    editable: Vec<Position>,
    /// Those without a summary.
    absent: BTreeSet<Position>,
    guards: BTreeMap<Position, Vec<Guard>>,
    leads: Leads,
    cache: Cache,
}

struct Published {
    positions: Vec<Position>,
    /// Of their checksums and of all the edges.
    digest: u64,
    /// Loaded when the cache lacks an answer.
    summaries: Option<Vec<(Position, Summary)>>,
}

impl Dependencies {
    pub fn new(items: &mut Items, exposed: &[PackageId]) -> Self {
        let project = &items.project;
        let mut packages = IndexSet::from_iter(exposed.iter().copied());
        let mut edges: Vec<Vec<Position>> = Vec::new();
        let mut needed = Vec::from_iter(0..packages.len());
        while let Some(&id) = packages.get_index(edges.len()) {
            let mut position =
                |id| (!project.package(id).is_ours()).then(|| packages.insert_full(id).0);
            // Those of tests matter only to the package's own crates.
            if edges.len() < exposed.len() {
                needed.extend(
                    project
                        .dependencies(id)
                        .iter()
                        .copied()
                        .filter_map(&mut position),
                );
            }
            edges.push(
                project
                    .package(id)
                    .built_from()
                    .into_iter()
                    .filter_map(position)
                    .collect(),
            );
        }
        let package = |at: Position| project.package(packages[at]);
        let is_needed = |&at: &Position| at < exposed.len() || !project.trusts(&package(at).name);
        let needed = closure(needed.into_iter().filter(is_needed), |at| {
            edges[at].iter().copied().filter(is_needed)
        });
        let is_published = |&at: &Position| {
            package(at).content_id().is_some() && !items.survey.has_package(packages[at])
        };
        let (positions, editable): (Vec<_>, Vec<_>) = (0..packages.len()).partition(is_published);
        let keys = Vec::from_iter(
            positions
                .iter()
                .map(|&at| (at, summary_key(items, packages[at]))),
        );
        let published = Published {
            digest: store::digest((keys, &edges)),
            positions,
            summaries: None,
        };
        let folder = store::folder().map(|it| it.join("macros"));
        let mut dependencies = Dependencies {
            packages,
            edges,
            needed,
            published,
            editable: Vec::new(),
            absent: BTreeSet::new(),
            guards: BTreeMap::new(),
            leads: Leads::default(),
            cache: Cache::new(folder, summary::FORMAT),
        };
        dependencies.editable = dependencies.unread_by_discovery(items, editable);
        dependencies.take_stock(items);
        dependencies
    }

    /// Discovery itself reads the `macro_rules!` of a surveyed package. Such a package needs a
    /// summary only if it may run as part of a procedural macro.
    fn unread_by_discovery(
        &self,
        items: &mut Items,
        mut positions: Vec<Position>,
    ) -> Vec<Position> {
        let mut is_start = |&at: &Position| {
            let id = self.packages[at];
            !items.survey.has_package(id)
                || (items.project.library(id, items.tree))
                    .is_some_and(|it| items.project.krate(it).kind == CrateKind::ProcMacro)
        };
        let start = Vec::from_iter((0..self.packages.len()).filter(&mut is_start));
        let wanted = closure(start, |at| self.edges[at].iter().copied());
        positions.retain(|it| wanted.contains(it));
        positions
    }

    fn follow_editable(&mut self, items: &mut Items) {
        if self.editable.is_empty() {
            return;
        }
        let finder = summary::finder_for(self.leads.words.keys().map(String::as_str));
        let mut summaries = self.summarize(items, &self.editable.clone(), Some(&finder));
        for (at, summary) in &mut summaries {
            if items.survey.has_package(self.packages[*at]) {
                summary.renames.clear();
                (summary.rules.values_mut()).for_each(|it| *it = Default::default());
            } else if !summary.guards.is_empty() {
                self.guards.insert(*at, std::mem::take(&mut summary.guards));
            }
        }
        self.leads.follow(&summaries, &self.edges);
    }

    /// Finds which published packages are absent, and the guards of the others. The disk is asked
    /// only about the packages that were absent last time.
    fn take_stock(&mut self, items: &mut Items) {
        let key = ("stock", self.published.digest);
        match self.recall::<(Vec<Position>, _)>(key) {
            Some((absent, guards)) if self.locate(items, &absent).is_empty() => {
                self.absent.extend(absent);
                self.guards = guards;
            }
            _ if self.published.positions.is_empty() => {}
            _ => {
                self.load_published(items);
                let summaries = self.published.summaries.iter().flatten();
                let guarded = summaries.filter(|it| !it.1.guards.is_empty());
                self.guards = guarded.map(|(at, it)| (*at, it.guards.clone())).collect();
                self.keep(key, &(&self.absent, &self.guards));
            }
        }
    }

    fn load_published(&mut self, items: &mut Items) {
        if self.published.summaries.is_some() {
            return;
        }
        let positions = self.published.positions.iter();
        let keys = Vec::from_iter(positions.map(|&at| (at, summary_key(items, self.packages[at]))));
        let (mut summaries, missing): (Vec<_>, Vec<_>) =
            keys.into_par_iter()
                .partition_map(|(at, key)| match self.recall(key) {
                    Some(summary) => rayon::iter::Either::Left((at, summary)),
                    None => rayon::iter::Either::Right(at),
                });
        for (at, summary) in self.summarize(items, &missing, None) {
            self.keep(summary_key(items, self.packages[at]), &summary);
            summaries.push((at, summary));
        }
        summaries.sort_unstable_by_key(|it| it.0);
        summaries
            .iter()
            .for_each(|it| _ = self.absent.remove(&it.0));
        self.published.summaries = Some(summaries);
    }

    /// Those of `positions` that are on this machine, once the needed ones have been downloaded.
    fn locate(
        &self,
        items: &mut Items,
        positions: &[Position],
    ) -> Vec<(Position, std::path::PathBuf)> {
        let needed = positions.iter().filter(|it| self.needed.contains(it));
        items.project.fetch(
            &Vec::from_iter(needed.map(|&at| self.packages[at])),
            items.tree,
        );
        let dir =
            |&at: &Position| Some((at, items.project.source_dir(self.packages[at], items.tree)?));
        positions.iter().filter_map(dir).collect()
    }

    /// Notes those that cannot be read as absent.
    fn summarize(
        &mut self,
        items: &mut Items,
        positions: &[Position],
        only: Option<&WordFinder>,
    ) -> Vec<(Position, Summary)> {
        let located = self.locate(items, positions);
        let (tree, survey) = (items.tree, &items.survey);
        let summaries = located
            .into_par_iter()
            .filter_map(|(at, dir)| Some((at, summarize(&dir, tree, survey, only).ok()?)));
        let summaries: Vec<_> = waiting("the search of the dependencies' macros", || {
            summaries.collect()
        });
        self.absent.extend(positions);
        summaries
            .iter()
            .for_each(|it| _ = self.absent.remove(&it.0));
        summaries
    }

    fn recall<T: DeserializeOwned>(&self, key: impl Hash) -> Option<T> {
        serde_json::from_str(&self.cache.get(key)?).ok()
    }

    fn keep(&self, key: impl Hash, answer: &impl Serialize) {
        if let Ok(text) = serde_json::to_string(answer) {
            self.cache.put(key, &text);
        }
    }

    /// Teaches `words` the macros of the dependencies that can lead to one of them.
    pub fn teach(&mut self, items: &mut Items, words: &mut Vocabulary) {
        let mut followed = self.leads.clone();
        for (name, kind) in words.leading_words() {
            self.leads.add(name, Lead { kind, home: None });
        }
        while self.leads != followed {
            self.follow_published(items);
            followed = self.leads.clone();
            self.follow_editable(items);
        }
        for (name, lead) in self.leads.words.iter().filter(|it| it.1.home.is_some()) {
            words.learn(name, None, lead.kind);
        }
    }

    fn follow_published(&mut self, items: &mut Items) {
        if self.published.positions.is_empty() {
            return;
        }
        let question = self.leads.clone();
        if let Some(answer) = self.recall((self.published.digest, &self.absent, &question)) {
            self.leads = answer;
            return;
        }
        self.load_published(items);
        self.leads.follow(
            self.published.summaries.as_deref().unwrap_or_default(),
            &self.edges,
        );
        self.keep(
            (self.published.digest, &self.absent, &question),
            &self.leads,
        );
    }

    /// Why a program that is built from `package` may write a word, if it may.
    pub fn writing(&self, items: &Items, package: PackageId) -> Option<Cause> {
        let writing = self
            .leads
            .writers
            .get(&self.packages.get_index_of(&package)?)?;
        let name = |id| items.project.package(id).name.clone();
        Some(Cause::WritesWord {
            package: name(package),
            word: writing.word.clone(),
            file: format!("{}/{}", name(self.packages[writing.package]), writing.file),
        })
    }

    /// Whether the build script of `package` may write a word into a file.
    pub fn script_may_write(&self, items: &Items, package: PackageId) -> bool {
        let Some(at) = self.packages.get_index_of(&package) else {
            return false;
        };
        let finder = summary::finder_for(self.leads.words.keys().map(String::as_str));
        let Ok(summary) = summarize(
            &items.project.package(package).dir,
            items.tree,
            &items.survey,
            Some(&finder),
        ) else {
            return true;
        };
        let declares = |word: &String| {
            self.leads
                .words
                .get(word)
                .is_some_and(|it| it.kind != WordKind::Shaping)
        };
        summary.written.keys().any(declares)
            || self.edges[at]
                .iter()
                .any(|it| self.leads.writers.contains_key(it))
    }

    pub fn guards(&self) -> BTreeMap<PackageId, &[Guard]> {
        let by_id = self
            .guards
            .iter()
            .map(|(&at, it)| (self.packages[at], &it[..]));
        by_id.collect()
    }

    /// The packages that could not be searched, and that nobody vouches for.
    pub fn unsearched(&self, items: &Items) -> FxHashSet<PackageId> {
        let absent = self.absent.iter().filter(|it| self.needed.contains(it));
        // One that reaches `device-overlay` is reported whether or not a macro comes from it.
        let is_reported = |&id: &PackageId| {
            items.project.package(id).reaches_overlay || items.survey.has_package(id)
        };
        absent
            .map(|&at| self.packages[at])
            .filter(|it| !is_reported(it))
            .collect()
    }

    /// `packages`, and the needed ones whose macros may come from them. What only a build script
    /// uses can give a package no macro, unless that package runs as part of a procedural macro.
    pub fn built_on(&self, items: &Items, packages: &FxHashSet<PackageId>) -> FxHashSet<PackageId> {
        let mut dependents = vec![Vec::new(); self.edges.len()];
        let editable = FxHashSet::from_iter(&self.editable);
        for &at in &self.needed {
            let package = items.project.package(self.packages[at]);
            for &below in &self.edges[at] {
                if editable.contains(&at) || !package.needs_only_to_build(self.packages[below]) {
                    dependents[below].push(at);
                }
            }
        }
        let start = packages
            .iter()
            .filter_map(|it| self.packages.get_index_of(it));
        let found = closure(start, |at| dependents[at].iter().copied());
        found.into_iter().map(|at| self.packages[at]).collect()
    }
}

/// One commit holds many packages, hence the name.
fn summary_key<'a>(items: &'a Items, id: PackageId) -> (Option<&'a str>, &'a str) {
    let package = items.project.package(id);
    (package.content_id(), &package.name)
}
