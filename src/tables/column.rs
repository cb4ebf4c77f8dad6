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

/// A step whose condition is not in words yet.
#[derive(Clone, Copy)]
struct Candidate {
    body: Body,
    cond: Cond,
    /// Words for a further condition that is too long to spell out.
    proviso: Option<&'static str>,
}

impl Candidate {
    fn new(body: Body, cond: Cond) -> Self {
        Candidate {
            body,
            cond,
            proviso: None,
        }
    }
}

/// The builds among which the steps of one outcome are worded.
#[derive(Clone, Copy)]
struct Among {
    device: Cond,
    /// Those of the device's builds in which the outcome's winner wins.
    winning: Cond,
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
        let declared = declared(self.model, row.function).at_all;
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
        let (model, lookup, builds) = (self.model, self.lookup, &self.model.builds);
        let chain = match meaning.stack {
            Some(stack) => lookup.chain(stack, row.function, &row.instance),
            None => lookup.chain_of_table(meaning.layers[0].table, row.function, &row.instance),
        };
        let base = declared(model, row.function).with_base;
        let mut ends = vec![Candidate::new(Body::Base, base)];
        // What a lone table lacks, a stack on it may yet supply.
        ends.extend(meaning.stack.map(|_| Candidate::new(Body::Missing, !base)));
        let takers = self.takers(row, meaning);

        let device = builds.and(self.given, meaning.cond);
        let links = (chain.links.iter())
            .map(|it| (Some(it), Candidate::new(Body::Override(it.id), it.present)));
        let mut unanswered = Cond::ALWAYS;
        let mut outcomes = Vec::new();
        for (link, Candidate { body, cond, .. }) in links.chain(ends.iter().map(|&it| (None, it))) {
            let wins = link.map_or(builds.and(chain.base_wins, cond), |it| it.wins);
            let wins = builds.and(served, wins);
            let mut among_the_rest = None;
            if chain.links.len() > SPELLED_OUT {
                // With `device` spelled out, the solver never tries a build that lacks it.
                let left = builds.and(device, unanswered);
                (among_the_rest, unanswered) = self.wording.case(left, builds.and(served, cond));
            }
            let short = among_the_rest
                .filter(|_| !outcomes.is_empty())
                .map(When::otherwise);
            let Some(when) = short.or_else(|| self.wording.when(device, wins)) else {
                continue;
            };
            let winning = builds.and(device, wins);
            let among = Among { device, winning };
            let (wraps, hides) = match link {
                Some(link) => self.below(among, &chain, link, &ends),
                None => Default::default(),
            };
            let table = link.map(|it| model.overrides[it.id].table);
            let depth = meaning.layers.iter().position(|it| Some(it.table) == table);
            let above = takers
                .iter()
                .filter(|it| depth.is_none_or(|depth| it.0 < depth));
            let outcome = Outcome {
                winner: Step { body, when },
                wraps,
                hides,
                partly: self.steps(among, above.map(|it| it.1).collect()),
            };
            outcomes.push((outcome, wins));
        }
        outcomes
    }

    /// The overrides that take some of the row's calls and not all, each with its table's depth.
    fn takers(&self, row: &Row, meaning: &Meaning) -> Vec<(usize, Candidate)> {
        let (model, lookup) = (self.model, self.lookup);
        let mut found = Vec::new();
        for (depth, layer) in meaning.layers.iter().enumerate() {
            for id in lookup.taking_part(layer.table, row.function, &row.instance) {
                let seen = match meaning.stack {
                    Some(stack) => lookup.seen(stack, id),
                    None => model.overrides[id].cond,
                };
                let cond = model.builds.and(layer.cond, seen);
                found.push((depth, Candidate::new(Body::Override(id), cond)));
            }
        }
        found
    }

    /// What `link` wraps and what it hides, in the builds in which it wins.
    fn below(
        &mut self,
        among: Among,
        chain: &Chain,
        link: &Link,
        ends: &[Candidate],
    ) -> (Vec<Step>, Vec<Step>) {
        let builds = &self.model.builds;
        let (mut wraps, mut hides) = (Vec::new(), Vec::new());
        let (below, past_all) = self.lookup.below(chain, link);
        // A new run starts under each override that ends the call in some builds.
        let runs = below.chunk_by(|left, right| left.reached == right.reached);
        for (stops_above, run) in runs.enumerate() {
            for &Below { link: it, reached } in run {
                let body = Body::Override(it.id);
                let candidate = |cond, proviso| match stops_above > SPELLED_OUT {
                    true => Candidate {
                        body,
                        cond: it.present,
                        proviso: Some(proviso),
                    },
                    false => Candidate::new(body, builds.and(cond, it.present)),
                };
                wraps.push(candidate(reached, "if reached"));
                if self.lookup.can_hide(link, it) {
                    hides.push(candidate(!reached, "if not reached"));
                }
            }
        }
        wraps.extend(
            ends.iter()
                .map(|it| Candidate::new(it.body, builds.and(past_all, it.cond))),
        );
        (self.steps(among, wraps), self.steps(among, hides))
    }

    /// Words each candidate's condition, and drops those that cannot hold.
    fn steps(&mut self, among: Among, mut candidates: Vec<Candidate>) -> Vec<Step> {
        candidates.retain(|it| it.cond != Cond::NEVER);
        // Wording each of a long list anew under each winner would be cubic.
        let given =
            match candidates.len() > SPELLED_OUT && self.winner_settles_none(among, &candidates) {
                true => among.device,
                false => among.winning,
            };
        let steps = candidates.into_iter().filter_map(|it| {
            let when = self.wording.when(given, it.cond)?.provided(it.proviso);
            Some(Step {
                body: it.body,
                when,
            })
        });
        steps.collect()
    }

    /// It is so if, where the winner wins, the open conditions can all hold, and can all fail.
    fn winner_settles_none(&mut self, among: Among, candidates: &[Candidate]) -> bool {
        let builds = &self.model.builds;
        let mut open = Vec::from_iter(candidates.iter().map(|it| it.cond));
        open.retain(|&it| matches!(self.wording.when(among.device, it), Some(When::If(_))));
        let extremes = [builds.all(open.iter().copied()), !builds.any(open)];
        (extremes.iter()).all(|&it| builds.possible(builds.and(among.winning, it)))
    }
}

/// The builds that have a function.
struct Existence {
    at_all: Cond,
    with_base: Cond,
}

fn declared(model: &Model, function: FunctionId) -> Existence {
    let (builds, all) = (&model.builds, &model.functions[function].declarations);
    if all.is_empty() {
        return Existence {
            at_all: Cond::ALWAYS,
            with_base: Cond::ALWAYS,
        };
    }
    let with_body = all.iter().filter(|it| it.body.is_some());
    Existence {
        at_all: builds.any(all.iter().map(|it| it.cond)),
        with_base: builds.any(with_body.map(|it| it.cond)),
    }
}
