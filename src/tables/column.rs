//! Works out the cells of one device from the model's lookup.
//!
//! 1. Look up the row's chain in each of the ways in which builds declare the device.
//! 2. Each link that wins in some build is an outcome, and so is the base definition or its lack.
//! 3. Ask the lookup what that winner wraps and hides, and who takes some of its calls.
//! 4. Put each condition into words, among the builds in which it matters.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::cells::{Body, Cell, Outcome, Step};
use super::conditions::{When, Wording};
use super::devices::{Device, Kind};
use super::rows::{Index, Row};
use overlay_model::{Below, Chain, Cond, FunctionId, Layer, Link, Lookup, Model, StackId};

/// In a longer chain, a condition is not spelled out in full, since each would repeat all those
/// above it. It says "otherwise" or "if reached".
const SPELLED_OUT: usize = 6;

/// One way in which builds declare a device.
struct Meaning<'a> {
    /// `None` for a table that no stack has.
    stack: Option<StackId>,
    layers: &'a [Layer],
    /// The builds that have this meaning.
    cond: Cond,
    /// The rows that it serves, each with the builds in which it does.
    served: FxHashMap<usize, Cond>,
}

pub(super) struct Column<'a, 'm> {
    model: &'m Model,
    lookup: &'a Lookup<'a>,
    wording: &'a mut Wording<'m>,
    /// The builds that are asked about and have the device.
    given: Cond,
}

impl<'a, 'm> Column<'a, 'm> {
    pub fn new(
        model: &'m Model,
        lookup: &'a Lookup<'a>,
        wording: &'a mut Wording<'m>,
        given: Cond,
    ) -> Self {
        Column {
            model,
            lookup,
            wording,
            given,
        }
    }

    /// The cell of each row that the device serves in some build.
    pub fn cells(&mut self, device: &Device, index: &Index, rows: &[Row]) -> Vec<(usize, Cell)> {
        let model = self.model;
        let meanings = match &device.kind {
            Kind::LoneTable(table) => vec![Meaning {
                stack: None,
                layers: &device.layers,
                cond: device.cond,
                served: index.of_tables([*table].into_iter()),
            }],
            Kind::Stack(all) => Vec::from_iter(all.iter().map(|&id| Meaning {
                stack: Some(id),
                layers: &model.stacks[id].layers,
                cond: model.stacks[id].cond,
                served: index.of_stack(model, self.lookup, rows, id),
            })),
        };
        let served: BTreeSet<&usize> = meanings.iter().flat_map(|it| it.served.keys()).collect();
        let cells = (served.into_iter()).map(|&at| (at, self.cell(&rows[at], at, &meanings)));
        cells
            .filter(|(_, cell)| !cell.outcomes.is_empty())
            .collect()
    }

    /// The outcomes of all the meanings, with those that are alike as one. `at` is the row's index.
    fn cell(&mut self, row: &Row, at: usize, meanings: &[Meaning]) -> Cell {
        let builds = &self.model.builds;
        let declared = declared(self.model, row.function).0;
        let served =
            |it: &Meaning| builds.and(declared, *it.served.get(&at).unwrap_or(&Cond::NEVER));
        let anywhere = builds.any(meanings.iter().map(|it| builds.and(it.cond, served(it))));
        let is_in_every_build = self.wording.when(self.given, anywhere) == Some(When::Always);
        if let [only] = meanings {
            let outcomes = self.outcomes(row, only, served(only)).into_iter();
            return Cell {
                outcomes: outcomes.map(|it| it.0).collect(),
                is_in_every_build,
            };
        }
        let mut merged: IndexMap<Outcome, Cond> = IndexMap::new();
        for meaning in meanings {
            for (mut outcome, wins) in self.outcomes(row, meaning, served(meaning)) {
                outcome.winner.when = When::Always;
                let cond = merged.entry(outcome).or_insert(Cond::NEVER);
                *cond = builds.or(*cond, builds.and(meaning.cond, wins));
            }
        }
        merged.sort_by_key(|outcome, _| !outcome.is_override());
        let outcomes = merged.into_iter().filter_map(|(mut outcome, cond)| {
            outcome.winner.when = self.wording.when(self.given, cond)?;
            Some(outcome)
        });
        Cell {
            outcomes: outcomes.collect(),
            is_in_every_build,
        }
    }

    /// Each outcome among the builds of `served`, with the builds in which it is the one.
    fn outcomes(&mut self, row: &Row, meaning: &Meaning, served: Cond) -> Vec<(Outcome, Cond)> {
        let (model, builds) = (self.model, &self.model.builds);
        let chain = match meaning.stack {
            Some(stack) => self.lookup.chain(stack, row.function, &row.instance),
            None => {
                (self.lookup).chain_of_table(meaning.layers[0].table, row.function, &row.instance)
            }
        };
        let base = declared(model, row.function).1;
        let mut ends = vec![(Body::Base, base)];
        // What a lone table lacks, a stack on it may yet supply.
        ends.extend(meaning.stack.map(|_| (Body::Missing, !base)));
        let overlapping = self.overlapping(row, meaning);

        let given = builds.and(self.given, meaning.cond);
        let links = (chain.links.iter()).map(|it| (Some(it), Body::Override(it.id), it.present));
        let candidates = links.chain(ends.iter().map(|&(body, cond)| (None, body, cond)));
        let is_long = chain.links.len() > SPELLED_OUT;
        let mut unanswered = Cond::ALWAYS;
        let mut outcomes = Vec::new();
        for (link, body, present) in candidates {
            let own = builds.and(served, present);
            let wins = builds.and(
                served,
                link.map_or(builds.and(chain.base_wins, present), |it| it.wins),
            );
            let mut otherwise = None;
            if is_long {
                // With `given` spelled out, the solver never tries a build that lacks the device.
                let left = builds.and(given, unanswered);
                (otherwise, unanswered) = self.wording.case(left, own);
            }
            let otherwise = otherwise
                .filter(|_| !outcomes.is_empty())
                .map(|when| match when {
                    When::Always => When::If("otherwise".into()),
                    When::If(words) => When::If(format!("otherwise, if {words}").into()),
                });
            let Some(when) = otherwise.or_else(|| self.wording.when(given, wins)) else {
                continue;
            };
            let context = (given, builds.and(given, wins));
            let (wraps, hides) = match link {
                Some(link) => self.below(context, &chain, link, &ends),
                None => Default::default(),
            };
            let table = link.map(|it| model.overrides[it.id].table);
            let height = meaning.layers.iter().position(|it| Some(it.table) == table);
            let higher = overlapping
                .iter()
                .filter(|it| height.is_none_or(|height| it.0 < height));
            let partly = self.steps(context, higher.map(|it| (it.1, it.2, "")).collect());
            let winner = Step { body, when };
            let outcome = Outcome {
                winner,
                wraps,
                hides,
                partly,
            };
            outcomes.push((outcome, wins));
        }
        outcomes
    }

    /// The overrides that take some of the row's calls and not all: each with the position of its
    /// table, and the builds that have it.
    fn overlapping(&self, row: &Row, meaning: &Meaning) -> Vec<(usize, Body, Cond)> {
        let (model, lookup) = (self.model, self.lookup);
        let mut found = Vec::new();
        for (position, layer) in meaning.layers.iter().enumerate() {
            for id in lookup.taking_part(layer.table, row.function, &row.instance) {
                let seen = match meaning.stack {
                    Some(stack) => lookup.seen(stack, id),
                    None => model.overrides[id].cond,
                };
                let cond = model.builds.and(layer.cond, seen);
                found.push((position, Body::Override(id), cond));
            }
        }
        found
    }

    /// What `link` wraps and what it hides, in the builds in which it wins.
    fn below(
        &mut self,
        context: (Cond, Cond),
        chain: &Chain,
        link: &Link,
        ends: &[(Body, Cond)],
    ) -> (Vec<Step>, Vec<Step>) {
        let builds = &self.model.builds;
        let (mut wraps, mut hides) = (Vec::new(), Vec::new());
        let (below, reached) = self.lookup.below(chain, link);
        for (stops, run) in below
            .chunk_by(|left, right| left.reached == right.reached)
            .enumerate()
        {
            for &Below { link: it, reached } in run {
                let step = |cond, ending| match stops > SPELLED_OUT {
                    true => (Body::Override(it.id), it.present, ending),
                    false => (Body::Override(it.id), builds.and(cond, it.present), ""),
                };
                wraps.push(step(reached, ", if reached"));
                if self.lookup.can_hide(link, it) {
                    hides.push(step(!reached, ", if not reached"));
                }
            }
        }
        wraps.extend(
            ends.iter()
                .map(|&(body, cond)| (body, builds.and(reached, cond), "")),
        );
        (self.steps(context, wraps), self.steps(context, hides))
    }

    /// Words each candidate's condition, with its ending, and drops those that cannot hold.
    /// `context` is the builds of the device, and those of them in which the winner wins.
    fn steps(
        &mut self,
        (device, winning): (Cond, Cond),
        mut candidates: Vec<(Body, Cond, &str)>,
    ) -> Vec<Step> {
        let builds = &self.model.builds;
        candidates.retain(|it| it.1 != Cond::NEVER);
        // Asking about each under each winner would be cubic. If they can all hold together and all
        // fail together, the winner decides none, and their words under the device serve for all.
        let is_independent = candidates.len() > SPELLED_OUT && {
            let open = candidates.iter().map(|it| it.1);
            let open =
                open.filter(|&it| matches!(self.wording.when(device, it), Some(When::If(_))));
            let open = Vec::from_iter(open);
            let together = [builds.all(open.iter().copied()), !builds.any(open)];
            (together.iter()).all(|&it| builds.possible(builds.and(winning, it)))
        };
        let given = if is_independent { device } else { winning };
        let steps = candidates.into_iter().filter_map(|(body, cond, ending)| {
            let when = match (self.wording.when(given, cond)?, ending) {
                (when, "") => when,
                (When::Always, _) => When::If(ending.trim_start_matches(", ").into()),
                (When::If(words), _) => When::If(format!("{words}{ending}").into()),
            };
            Some(Step { body, when })
        });
        steps.collect()
    }
}

/// The builds in which a function is declared, and those in which it has a base definition.
fn declared(model: &Model, function: FunctionId) -> (Cond, Cond) {
    let (builds, all) = (&model.builds, &model.functions[function].declarations);
    if all.is_empty() {
        return (Cond::ALWAYS, Cond::ALWAYS);
    }
    let with_body = all.iter().filter(|it| it.body.is_some());
    (
        builds.any(all.iter().map(|it| it.cond)),
        builds.any(with_body.map(|it| it.cond)),
    )
}
