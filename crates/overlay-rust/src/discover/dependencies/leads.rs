//! Follows words through packages' summaries, to the macros that can lead to them.
//!
//! This goes by names alone, so it finds too much and never too little. A macro that it finds is
//! later resolved and expanded like any other, and then only its true meaning counts.

use std::collections::BTreeMap;

use overlay_model::closure;
use serde::{Deserialize, Serialize};

use super::summary::{RulesSummary, Summary};
use crate::discover::vocabulary::WordKind;
use crate::text::invocations::is_standard;

/// A package, by its position among those that are searched.
pub type Position = usize;

#[derive(Clone, Default, PartialEq, Hash, Deserialize, Serialize)]
pub struct Leads {
    pub words: BTreeMap<String, Lead>,
    /// The packages that have a word as text, or that are built from one that has.
    pub writers: BTreeMap<Position, Writing>,
}

#[derive(Clone, Copy, PartialEq, Hash, Deserialize, Serialize)]
pub struct Lead {
    pub kind: WordKind,
    /// The package that defines it, if it was found in a summary.
    pub home: Option<Position>,
}

#[derive(Clone, PartialEq, Hash, Deserialize, Serialize)]
pub struct Writing {
    pub word: String,
    pub package: Position,
    /// Relative to that package.
    pub file: String,
}

impl Leads {
    /// Adds all that follows from `summaries`. `edges` gives what each package is built from.
    pub fn follow(&mut self, summaries: &[(Position, Summary)], edges: &[Vec<Position>]) {
        loop {
            let before = self.clone();
            for (package, summary) in summaries {
                self.follow_package(*package, summary, edges);
            }
            if *self == before {
                return;
            }
        }
    }

    pub fn add(&mut self, name: &str, lead: Lead) {
        match self.words.get_mut(name) {
            Some(known) if known.kind == WordKind::Shaping && lead.kind != known.kind => {
                *known = lead
            }
            Some(_) => {}
            None => _ = self.words.insert(name.into(), lead),
        }
    }

    fn follow_package(&mut self, package: Position, summary: &Summary, edges: &[Vec<Position>]) {
        let (here, home) = (
            InPackage {
                package,
                summary,
                edges,
            },
            Some(package),
        );
        for (name, rules) in &summary.rules {
            if let Some(kind) = self.kind_of_rules(&here, rules) {
                self.add(name, Lead { kind, home });
            }
        }
        for (old, new) in &summary.renames {
            if let Some(&lead) = self.words.get(old).filter(|it| here.sees(it)) {
                self.add(new, Lead { home, ..lead });
            }
        }
        let own = self.words.iter().find_map(|(word, lead)| {
            let counts = lead.kind != WordKind::Shaping && here.may_mean(word, lead);
            let file = summary.written.get(word).filter(|_| counts)?.clone();
            Some(Writing {
                word: word.clone(),
                package,
                file,
            })
        });
        let inherited = || {
            edges[package]
                .iter()
                .find_map(|it| self.writers.get(it))
                .cloned()
        };
        if let Some(writing) = own.or_else(inherited) {
            self.writers.entry(package).or_insert(writing);
            let kind = WordKind::Procedural;
            (summary.procedural.iter()).for_each(|name| self.add(name, Lead { kind, home }));
        }
    }

    fn kind_of_rules(&self, here: &InPackage, rules: &RulesSummary) -> Option<WordKind> {
        let mut kind = None;
        for (word, lead) in &self.words {
            let is_invoked = rules.invoked.contains(word) && here.may_mean(word, lead);
            match lead.kind {
                WordKind::Shaping if is_invoked && rules.may_be_exported => kind = Some(lead.kind),
                WordKind::Shaping => {}
                _ if is_invoked || rules.names.contains(word) && here.sees(lead) => {
                    return Some(WordKind::Macro);
                }
                _ => {}
            }
        }
        kind
    }
}

/// The package in which a name stands.
struct InPackage<'a> {
    package: Position,
    summary: &'a Summary,
    edges: &'a [Vec<Position>],
}

impl InPackage<'_> {
    /// Whether the package defines the word, or depends on the one that does.
    fn sees(&self, lead: &Lead) -> bool {
        let below = || closure([self.package], |it| self.edges[it].iter().copied());
        lead.home.is_some_and(|home| below().contains(&home))
    }

    /// A macro may call one that only its caller has, unless the name means another macro here.
    fn may_mean(&self, word: &str, lead: &Lead) -> bool {
        let is_other =
            self.summary.rules.contains_key(word) || is_standard(word) && word != "include";
        !is_other || self.sees(lead)
    }
}
